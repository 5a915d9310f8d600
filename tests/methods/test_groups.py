import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.metrics import adjusted_rand_score, silhouette_score

from benchmarks.groups import planted_groups
from roughcut import AttributeClustering, Discretizer, InputError, RoughcutWarning, pairwise
from tests.naive import groups as naive
from tests.paths import EXAMPLES


@pytest.fixture
def grades():
    return pd.read_csv(EXAMPLES / "grades-standin.csv")


def test_the_buying_example_gives_the_printed_figures():
    frame = pd.read_csv(EXAMPLES / "buying-computers-standin.csv")
    assert pairwise(frame, "relative_dependency")[0, 3] == pytest.approx(3 / 5)
    fitted = AttributeClustering.as_published(1).fit(frame[["Age", "Children"]])
    assert fitted.avg_intra_distance_ == 2


def test_the_grades_example_gives_the_printed_groups(grades):
    assert pairwise(grades, "dependency_distance")[0, 1:] == pytest.approx(
        [5 / 3, 5 / 3, 16 / 7, 10 / 7, 2, 12 / 7, 4 / 3]
    )
    fitted = AttributeClustering.as_published(n_clusters=2, init=["DM", "DS"]).fit(grades)
    assert fitted.groups_ == {"AL": ["AL", "DM", "PR", "CA"], "DS": ["DS", "JAVA", "C++", "DB"]}
    assert fitted.avg_intra_distance_ == pytest.approx(739 / 504)
    assert fitted.avg_intra_similarity_ == pytest.approx(83 / 120)
    assert fitted.result_.details["total_distance"] == pytest.approx(739 / 84)
    assert fitted.converged_


def test_the_search_matches_its_definition_cycles_included():
    cycles = 0
    binned = Discretizer().fit_transform(load_breast_cancer().data)[:, :14]
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X = binned[:200] if seed % 2 else rng.integers(rng.integers(3, 8, 14), size=(16, 14))
        start = rng.choice(14, rng.integers(1, 5), replace=False).tolist()
        centres, owners, converged = naive.most_neighbors_first(X.tolist(), start)
        fitted = AttributeClustering.as_published(init=start).fit(X)
        assert sorted(fitted.selected_) == centres
        assert [fitted.selected_[label] for label in fitted.labels_] == owners
        assert fitted.converged_ == converged
        cycles += not converged
        if len(start) > 1:
            matrix = pairwise(X, "dependency_distance") - np.eye(14)
            assert fitted.result_.details["silhouette"] == pytest.approx(
                silhouette_score(matrix, owners, metric="precomputed")
            )
    assert cycles


@pytest.mark.parametrize(("binning", "printed"), [("width", 3.03), ("frequency", 7.40)])
def test_wdbc_gives_the_known_distance(binning, printed):
    X = load_breast_cancer().data
    method = AttributeClustering.as_published(6, binning=binning, n_init=1)
    found = [method.set_params(random_state=x).fit(X).avg_intra_distance_ for x in range(100)]
    assert np.mean(found) == pytest.approx(printed, abs=0.15)


@pytest.mark.parametrize("noise", [0.1, 0.3, 0.5])
@pytest.mark.parametrize("n_rows", [500, 5000])
def test_planted_groups_are_found_without_their_number(n_rows, noise):
    frame, truth = planted_groups(n_rows, noise=noise)
    assert adjusted_rand_score(truth, AttributeClustering().fit(frame).labels_) >= 0.95


def test_the_number_of_groups_is_found_among_many_columns():
    frame, truth = planted_groups(1000, n_groups=37)
    assert adjusted_rand_score(truth, AttributeClustering().fit(frame).labels_) == 1


def test_unrelated_columns_stand_alone_however_many_their_values():
    frame, truth = planted_groups(2000, n_groups=3)
    rng = np.random.default_rng(1)
    frame = frame.assign(a=rng.normal(size=2000), zip=rng.integers(600, size=2000).astype(str))
    fitted = AttributeClustering().fit(frame)
    assert adjusted_rand_score([*truth, 3, 4], fitted.labels_) == 1
    assert adjusted_rand_score(truth, AttributeClustering(3).fit(frame).labels_[:15]) == 1
    alone = AttributeClustering().fit(rng.normal(size=(300, 80)))
    assert alone.n_clusters_ == 80
    assert np.isnan(alone.avg_intra_distance_)


def test_a_duplicate_joins_its_twin_and_other_screened_columns_get_no_group(raw_table, in_library):
    frame = raw_table[0]
    fitted = AttributeClustering(exclude="joined").fit(in_library(frame))
    label = dict(zip(frame, fitted.labels_, strict=True))
    assert {x for x in frame if label[x] == -1} == {"row", "ref", "remark", "site", "joined"}
    assert label["plan_code"] == label["plan"]
    assert fitted.groups_["plan"] == ["plan", "plan_code"]
    assert fitted.groups_["spend"] == ["spend", "income"]  # income has missing values
    assert fitted.n_clusters_ == 4


def test_ties_go_to_the_cheaper_column_also_among_copies(raw_table):
    frame = raw_table[0].assign(noise_copy=raw_table[0]["noise"])
    fitted = AttributeClustering(costs={"spend": 5, "noise": 1}).fit(frame)
    assert {"income", "noise_copy"} <= set(fitted.selected_)
    assert not {"spend", "noise"} & set(fitted.selected_)


def test_costs_count_in_every_group():
    signals = np.random.default_rng(0).normal(size=(1000, 6))
    X = np.c_[signals, signals**2]
    for cheap in (range(6), range(6, 12)):
        costs = [column not in cheap for column in range(12)]
        assert AttributeClustering(costs=costs).fit(X).selected_ == list(cheap)


def test_keep_pins_a_centre_and_min_features_adds_groups():
    frame, truth = planted_groups(500, n_groups=3)
    fitted = AttributeClustering(keep="g1_squared").fit(frame)
    assert fitted.selected_[0] == "g1_squared"
    assert adjusted_rand_score(truth, fitted.labels_) == 1
    assert AttributeClustering(min_features=5).fit(frame).n_clusters_ >= 5


def test_frequent_centres_can_represent_the_groups():
    X = load_breast_cancer().data
    usual = AttributeClustering.as_published(3, n_init=50).fit(X)
    frequent = AttributeClustering.as_published(3, n_init=50, representatives="frequent").fit(X)
    shares = usual.centre_frequency_
    assert shares.sum() == pytest.approx(3)
    assert sorted(shares[frequent.selected_]) == sorted(shares)[-3:]


@pytest.mark.usefixtures("eager_threads")
def test_column_order_constants_and_threads_change_nothing():
    frame = pd.DataFrame(make_classification(20_000, 70, n_redundant=30, random_state=0)[0])
    frame = frame.add_prefix("x")
    first = AttributeClustering(n_jobs=1).fit(frame)
    second = AttributeClustering(n_jobs=2).fit(frame.iloc[:, ::-1].assign(a=1))
    assert first.groups_ == second.groups_


def test_a_saturated_distance_is_reported():
    with pytest.warns(RoughcutWarning, match="saturated: in 9[34]%"):
        AttributeClustering.as_published(3, n_bins=3).fit(load_breast_cancer().data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 9}, "only 8 feature"),
        ({"n_clusters": 0}, "n_clusters must be"),
        ({"n_clusters": 1, "keep": ["PR", "CA"]}, "keep asks for 2"),
        ({"n_clusters": 3, "init": ["PR", "CA"]}, "name 2 different columns"),
        ({"init": ["PR"], "exclude": "PR"}, "cannot be a centre"),
        ({"metric": "cosine"}, "metric must be one of"),
        ({"costs": [1, 2]}, "costs must"),
        ({"costs": {"Java": 1}}, "Did you mean 'JAVA'"),
    ],
)
def test_bad_options_are_named(grades, options, message):
    with pytest.raises(InputError, match=message):
        AttributeClustering(**options).fit(grades)
