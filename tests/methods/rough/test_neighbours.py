import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification

from roughcut import FuzzyRoughClassifier, InputError
from roughcut.kernels.workers import Workers
from roughcut.methods.rough.classifier import FuzzyNeighbours
from roughcut.prepare.target import read_input
from tests.naive.classifiers import frnn


def falling(count):
    return lambda n: range(min(count, n), 0, -1)


@pytest.mark.parametrize(
    ("owa", "weights"), [(20, falling(20)), (1, falling(1)), ([1, 0, 3], lambda n: [1, 0, 3][:n])]
)
@pytest.mark.parametrize("sizes", [[70, 64], [100, 33, 2, 1], [5, 4]])
def test_memberships_equal_the_dense_twin(sizes, owa, weights):
    rng = np.random.default_rng(0)
    y = rng.permutation(np.repeat(range(len(sizes)), sizes))
    X, new = rng.normal(size=(y.size, 5)).round(1), rng.normal(0, 3, size=(150, 5))
    X[:, 0] = 1
    ranges = np.where(np.ptp(X, axis=0) > 0, np.ptp(X, axis=0), 1)
    distances = (np.abs(new[:, None] - X) / ranges).mean(axis=2)
    found = FuzzyRoughClassifier.as_published(owa=owa).fit(X, y).memberships(new)
    np.testing.assert_allclose(found, frnn(distances, y, weights), atol=1e-12)


def test_categories_and_missing_values_have_their_distances():
    frame = pd.DataFrame({"plan": ["a", "c", None], "age": [20, np.nan, 40]})
    new = pd.DataFrame({"plan": ["a", None, "z"], "age": [np.nan, 30, 40]})
    plans = [[0, 1, 1], [1, 1, 0], [1, 1, 1]]
    ages = [[0.25, 0, 1.25], [0.5, 0.75, 0.5], [1, 1.25, 0]]  # the lower median fills in
    found = FuzzyRoughClassifier.as_published().fit(frame, [0, 1, 2]).memberships(new)
    np.testing.assert_allclose(found, frnn(np.add(plans, ages) / 2, np.arange(3), falling(20)))


def test_a_row_is_not_its_own_neighbour():
    X, y = make_classification(60, 4, random_state=0)
    table = read_input(X, Workers(), y)
    found = FuzzyNeighbours.of(table, np.arange(4), np.ones(4)).memberships(table, [5], own=True)
    distances = (np.abs(X[:, None] - X) / np.ptp(X, axis=0)).mean(axis=2) + np.eye(60)
    np.testing.assert_allclose(found[0], frnn(distances, y, falling(5)), atol=1e-12)


def test_the_default_weighs_noise_down_but_keeps_columns_that_only_work_together():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1200, 30))
    for columns, y in ((X, X[:, 0] + X[:, 1] > 0), (X[:, :3], X[:, 0] * X[:, 1] > 0)):
        model = FuzzyRoughClassifier().fit(columns[:600], y[:600])
        assert model.score(columns[600:], y[600:]) > 0.9


@pytest.mark.parametrize("options", [{"owa": 0}, {"owa": 2.5}, {"weighting": "gini"}])
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=f"^{next(iter(options))} must be"):
        FuzzyRoughClassifier(**options).fit([[0], [1]], [0, 1])
