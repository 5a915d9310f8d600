from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_wine

from roughcut import (
    FuzzyRoughSelector,
    InputError,
    ReductSelector,
    RoughcutWarning,
    dependency,
    lower_approximation,
    positive_region,
    upper_approximation,
)
from tests.naive import rough as naive

MEASURES = ["entropy", "gini", "positive_region", "relative_dependency"]
published = ReductSelector.as_published
either_selector = pytest.mark.parametrize("kind", [FuzzyRoughSelector, ReductSelector])


def discrete(seed, n_rows=80):
    """Columns of 2 to 20 levels; odd seeds repeat rows under another class."""
    rng = np.random.default_rng(seed)
    X = rng.integers([2, 3, 2, 4, 20, 3, 2, 3], size=(n_rows, 8))
    y = (X[:, 0] + X[:, 1] + (rng.random(n_rows) < 0.2)) % 3
    if seed % 2:
        X[:6] = X[6:12]
    return X, y


@pytest.mark.parametrize("tolerance", [0, 0.2])
@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(("seed", "n_rows"), [(0, 80), (1, 80), (2, 30), (3, 900)])
def test_reducts_equal_the_twin(seed, n_rows, measure, tolerance):
    X, y = discrete(seed, n_rows)
    expected = naive.greedy_reduct(X, y, measure, tolerance)
    assert published(measure, tolerance=tolerance).fit(X, y).selected_ == expected


@pytest.mark.parametrize("measure", MEASURES)
def test_without_a_target_every_row_is_its_own_class(measure):
    X, _ = discrete(1)
    expected = naive.greedy_reduct(X, range(len(X)), measure)
    assert published(measure, supervised=False).fit(X).selected_ == expected
    if measure == "entropy":
        assert len(np.unique(X[:, expected], axis=0)) == len(np.unique(X, axis=0))


@pytest.mark.parametrize("measure", ["entropy", "positive_region", "relative_dependency"])
def test_blocks_taken_in_parts_give_the_same_reduct(measure, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(900, 9))
    y = (X[:, :4].sum(axis=1) + (rng.random(900) < 0.02)) % 3
    whole = ReductSelector.as_published(measure=measure).fit(X, y).result_
    monkeypatch.setattr("roughcut.measures.blocks._ROWS_PER_SPLIT", 20)
    monkeypatch.setattr("roughcut.measures.blocks._ROWS_PER_CALL", 7)
    monkeypatch.setattr("roughcut.kernels.workers._LEAST_PARALLEL_WORK", 1)
    parts = ReductSelector.as_published(measure=measure, n_jobs=2).fit(X, y).result_
    assert (parts.kept, parts.details) == (whole.kept, whole.details)
    assert [x.score for x in parts.verdicts] == pytest.approx([x.score for x in whole.verdicts])


def test_wide_tables_and_many_levels_equal_the_twin():
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(600, 70)), rng.integers(2, size=600)
    X[:, 3], X[:, 68] = rng.integers(500, size=600), np.where(rng.random(600) < 0.9, y, 2)
    assert published("gini").fit(X, y).selected_ == naive.greedy_reduct(X, y, "gini")


@pytest.mark.parametrize("tolerance", [0, 0.1])
@pytest.mark.parametrize("seed", range(6))
def test_the_core_and_the_smallest_reduct_equal_brute_force(seed, tolerance):
    X, y = discrete(seed, 50)
    X[:, 4] %= 3
    subsets = (x for size in range(9) for x in combinations(range(8), size))
    smallest = next(x for x in subsets if naive.is_reduct(X, y, x, "positive_region", tolerance))
    core = [j for j in range(8) if not naive.is_reduct(X, y, {*range(8)} - {j}, "positive_region")]
    fitted = published(search="exact", tolerance=tolerance).fit(X, y)
    assert len(fitted.selected_) == len(smallest)
    assert naive.is_reduct(X, y, fitted.selected_, "positive_region", tolerance)
    assert fitted.core_ == published(n_features=1).fit(X, y).core_ == core


def test_an_exact_search_beats_the_greedy_one_and_refuses_a_large_table():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(300, 200))
    y = X[:, 11] ^ X[:, 17] ^ X[:, 19]
    X[:, :8] = rng.integers(9, size=(300, 8))
    assert len(published().fit(X[:, :20], y).selected_) > 3
    assert published(search="exact").fit(X[:, :20], y).selected_ == [11, 17, 19]
    with pytest.raises(InputError, match="past its limit"):
        published(search="exact").fit(X[:, 20:], y)


@pytest.mark.parametrize("measure", MEASURES)
def test_parity_is_found_across_its_plateau(measure):
    X = np.array(list(product([0, 1], repeat=5)))
    assert published(measure).fit(X, X[:, 1] ^ X[:, 3] ^ X[:, 4]).selected_ == [1, 3, 4]
    X = np.random.default_rng(0).integers(2, size=(500, 8))
    assert sorted(ReductSelector(measure).fit(X, X[:, 1] ^ X[:, 3] ^ X[:, 4]).selected_) == [
        1,
        3,
        4,
    ]


@either_selector
def test_the_default_finds_a_noisy_xor_and_nothing_else(kind):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(600, 20))
    y = X[:, 7] ^ X[:, 12] ^ (rng.random(600) < 0.1)
    assert sorted(kind().fit(X, y).selected_) == [7, 12]
    assert kind().fit(X, rng.permutation(y)).selected_ == []


@either_selector
@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
def test_the_default_leaves_shuffled_copies_alone(kind, load):
    X, y = load(return_X_y=True)
    picks = []
    for seed in range(10):
        copies = np.random.default_rng(seed).permuted(X, axis=0)
        picks += kind().fit(np.hstack([X, copies]), y).selected_
    assert len(picks) >= 30
    assert np.mean(np.array(picks) >= X.shape[1]) <= 0.05


def test_crisp_approximations_of_a_small_table():
    frame = pd.DataFrame({"sky": ["sun", "sun", None, None, "rain"], "wind": [1, 2, 1, 1, 1]})
    play = np.array([True, False, True, True, False])
    assert lower_approximation(frame, play, "sky").tolist() == [0, 0, 1, 1, 0]
    assert upper_approximation(frame, play, "sky").tolist() == [1, 1, 1, 1, 0]
    assert [dependency(frame, play, x) for x in ([], "wind", "sky", None)] == [0, 0.2, 0.6, 1]
    region = positive_region(frame, ["y", None, "y", "n", "n"], "sky")
    np.testing.assert_array_equal(region, [1, np.nan, 0, 0, 1])
    with pytest.raises(InputError, match="concept must hold flags"):
        lower_approximation(frame, frame.wind)


@pytest.mark.parametrize(
    ("method", "expected"), [("frfs", "cb"), ("t-frfs", "c"), ("c-frfs", "cb"), ("reduct", "ab")]
)
def test_the_command_line_runs_the_papers_forms(cli, request, method, expected):
    six = request.path.parents[2] / "examples/fuzzy-rough-six.csv"
    result = cli("select", six, "-t", "q", "--method", method, "--as-published", "--json").json
    assert sorted(result["selected"]) == sorted(expected)


def test_the_command_line_sets_any_parameter_and_needs_no_target(cli, request):
    six = ("select", request.path.parents[2] / "examples/fuzzy-rough-six.csv", "--json", "--method")
    settings = ("--set", "stop=full", "--set", "a=0.001", "--set", "t-norm=lukasiewicz")
    assert cli(*six, "c-frfs", "-t", "q", "--as-published", *settings).json["selected"] == [*"cba"]
    assert cli(*six, "unlabelled-reduct").json["selected"] == ["a", "b"]
    run = cli(*six, "reduct", "-t", "q", "--set", "t_norm=min")
    assert run.status == 2
    assert "not 't_norm'" in run.err


@pytest.mark.parametrize("measure", ["positive_region", "relative_dependency"])
def test_columns_that_are_significant_stay_although_no_block_is_pure(measure):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(500, 12))
    y = X[:, 3] ^ (rng.random(500) < 0.2)
    assert ReductSelector(measure).fit(X, y).selected_ == [3]
    with pytest.warns(RoughcutWarning) as caught:
        ReductSelector(measure).fit(X[:, 3:5], y)
    assert "Use measure='entropy'" in str(caught[0].message)
