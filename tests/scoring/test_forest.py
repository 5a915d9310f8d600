import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits
from sklearn.ensemble import ExtraTreesRegressor

from roughcut.kernels.forest import LANES, Lesson, grow_tree
from roughcut.kernels.ranks import rank_among_first
from roughcut.kernels.workers import Workers
from roughcut.scoring.forest import forest_predictions


def predict(X, y, new, n_classes, weights=None, n_jobs=1):
    terms = np.vstack([X, new]).T.astype(np.float32, order="C")
    with Workers(n_jobs) as workers:
        return forest_predictions(terms, y.astype(float), n_classes, weights, 0, workers)


@pytest.mark.parametrize(
    ("load", "n_classes", "leaf"),
    [(load_diabetes, 0, 2), (load_breast_cancer, 2, 3), (load_digits, 10, 2)],
)
def test_it_predicts_about_what_scikit_learns_forest_does(load, n_classes, leaf):
    X, y = load(return_X_y=True)
    X = X.argsort(axis=0).argsort(axis=0) if n_classes < 10 else X
    wanted = np.eye(n_classes)[y] if n_classes > 2 else y
    twin = ExtraTreesRegressor(
        64, min_samples_leaf=leaf, max_features=int(2 * X.shape[1] ** 0.5), random_state=0
    )
    expected = twin.fit(X[::2], wanted[::2]).predict(X[1::2])
    found = predict(X[::2], y[::2], X[1::2], n_classes).reshape(expected.shape)
    assert np.mean((found - expected) ** 2) < 0.04 * wanted.var()


@pytest.mark.parametrize(("n_terms", "n_varied"), [(3, 3), (1, 1), (3, 1), (16, 1), (40, 1)])
@pytest.mark.parametrize("n_outputs", [1, 5])
def test_a_tree_with_leaves_of_one_row_gives_its_rows_their_own_targets(
    n_terms, n_varied, n_outputs
):
    rng = np.random.default_rng(0)
    X = np.zeros((200, n_terms), np.float32)
    X[:, -n_varied:] = rng.normal(size=(200, n_varied))  # the terms that vary must be found
    y, weights = np.float32([rng.normal(size=200), rng.uniform(1, 9, 200)])
    outputs = rng.integers(n_outputs, size=200, dtype=np.uint16)
    terms = np.vstack([X, X]).take(np.arange(n_terms + LANES) % n_terms, axis=1)
    rows, votes = np.arange(200, dtype=np.uint32), np.zeros((200, n_outputs))
    lesson = Lesson(rows.copy(), outputs.copy(), weights * y, weights.copy())
    grow_tree(terms, lesson, rows + 200, 1, 2, rng.random(99, np.float32), 0, votes)
    np.testing.assert_allclose(votes, np.eye(n_outputs)[outputs] * y[:, None])


def test_ranks_count_only_the_first_rows():
    values = np.random.default_rng(0).choice([-np.inf, 0, 1, 2.5, 7, np.inf, np.nan], (30, 12))
    first = values[:, None, :8]
    expected = 2 * (first < values[..., None]).sum(2) + (first == values[..., None]).sum(2)
    expected = np.where(np.isnan(values), (~np.isnan(first)).sum(2), expected)
    rank_among_first(values, np.argsort(values, axis=1), 8)
    np.testing.assert_array_equal(values, expected)


def test_rows_that_no_cut_parts_get_their_weighted_shares():
    found = predict(np.zeros((3, 2)), np.arange(3), np.zeros((1, 2)), 3, np.array([1.0, 2, 5]))
    np.testing.assert_allclose(found, [[0.125, 0.25, 0.625]])


def test_threads_and_the_origin_of_a_numeric_target_change_nothing():
    X, y = load_diabetes(return_X_y=True)
    plain = predict(X, y, X, 0)
    np.testing.assert_array_equal(predict(X, y, X, 0, n_jobs=2), plain)
    np.testing.assert_allclose(predict(X, y + 1e12, X, 0) - 1e12, plain, atol=1e-3)
