import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score

from roughcut import DivisiveClustering
from roughcut.kernels.workers import Workers
from roughcut.methods.divisive.measurements import FINE_BINS
from roughcut.methods.divisive.mixture import Mixture
from roughcut.methods.divisive.near_copies import find_near_copies
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.counts import code_rows
from roughcut.sources.memory import as_table
from tests.naive import clustering as naive


def test_the_discriminants_and_their_gain_match_their_definitions():
    X, y = make_blobs([90, 60, 30], 4, cluster_std=5, random_state=0)
    X[::9, 0] = np.nan
    table = as_table(X, Workers())
    coded = code_rows(table, fit_bins(table, np.arange(4), "frequency", FINE_BINS))
    mixture = Mixture.of(coded, np.arange(4))
    found, tally = mixture.measurements, mixture.tally(y, 3)
    scores = np.take_along_axis(found.scores, coded.storage, 1).T
    expected, gain = naive.discriminants(scores, y, found.trust)
    weights = np.zeros((len(tally.counts) + 1, 3))
    found.add_weights(tally, weights)
    rows = weights[coded.storage + tally.starts[:-1, None]].sum(axis=0) + weights[-1]
    np.testing.assert_allclose(rows, expected, atol=1e-9)
    assert found.gain(tally) == pytest.approx(gain)


@pytest.mark.parametrize("noise", [0, 3, 10])
def test_correlated_measurements_of_one_cloud_are_one_cluster(noise):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(3000, 4))).add_prefix("x")
    minutes = rng.normal(180, 50, 3000).round(1)
    charge = (0.17 * (minutes + rng.normal(0, noise, 3000))).round(2)
    model = DivisiveClustering().fit(frame.assign(minutes=minutes, charge=charge))
    assert model.n_clusters_ == 1
    assert list(model.result_.set_aside) == ["minutes"] * (noise < 10)


def test_near_copies_do_not_outvote_the_clusters():
    rng = np.random.default_rng(0)
    y, size = rng.integers(2, size=600), rng.lognormal(size=600)
    copies = (size[:, None] * [1, 2.54, -0.3, 12]).round(3)
    copies[::7, 1] = np.nan
    model = DivisiveClustering(2).fit(np.c_[copies, rng.normal(4 * y[:, None], 1, (600, 2))])
    assert list(model.result_.set_aside) == [1, 2, 3]
    assert adjusted_rand_score(y, model.labels_) > 0.95


def test_clusters_along_a_diagonal_and_shared_zeros_are_no_copies():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    for X in (
        rng.normal(100 * y[:, None], 1, (400, 2)),
        rng.lognormal(3, 0.3, (400, 2)) * y[:, None],
    ):
        model = DivisiveClustering(2).fit(X)
        assert not model.result_.set_aside
        assert adjusted_rand_score(y, model.labels_) > 0.95


@pytest.mark.parametrize(
    "table", [load_iris(return_X_y=True), make_blobs([900, 70, 30], 4, random_state=1)]
)
def test_the_order_of_values_finds_long_and_small_clusters(table):
    X, y = table
    model = DivisiveClustering(3).fit(X)
    assert adjusted_rand_score(y, model.labels_) > 0.85
    np.testing.assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.usefixtures("eager_threads")
def test_a_sample_of_measurements_is_blind_to_order_and_threads():
    X, y = make_blobs(20_000, 12, centers=4, cluster_std=4, random_state=0)
    X[::50, 0], X[::70, 1] = np.nan, np.inf
    frame = pd.DataFrame(X).add_prefix("x")
    first = DivisiveClustering(4, n_jobs=1).fit_predict(frame)
    second = DivisiveClustering(4, n_jobs=2).fit_predict(frame.iloc[::-1, ::-1])
    np.testing.assert_array_equal(first, second[::-1])
    assert adjusted_rand_score(y, first) > 0.95


def test_near_copies_among_very_many_columns_are_those_that_all_pairs_show(monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 600))
    X[:, 500:] = X[:, :100] * rng.choice([-3, 2], 100) + rng.normal(size=(80, 100)) / 10
    X[rng.random(X.shape) < 0.01] = np.nan
    arguments = as_table(X, Workers()), np.arange(600), np.arange(80)
    expected = find_near_copies(*arguments)
    monkeypatch.setattr("roughcut.methods.divisive.near_copies._MOST_PAIRED", 100)
    assert find_near_copies(*arguments) == expected
    assert len(expected) > 80
