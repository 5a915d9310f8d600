import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from roughcut import FuzzyCMeans, InputError, RoughcutWarning
from tests.naive import rough as naive


@pytest.mark.parametrize(("n_rows", "m"), [(50, 2.0), (50, 1.5), (2500, 2.0), (2500, 3.0)])
@pytest.mark.parametrize("shape", [np.positive, np.exp, np.round, lambda x: 1 / x])
def test_one_column_equals_the_plain_iteration(shape, n_rows, m):
    x = shape(np.random.default_rng(0).normal(size=n_rows))
    centers, memberships = naive.column_cmeans(x, 3, m)
    fitted = FuzzyCMeans(3, m=m).fit(x[:, None])
    np.testing.assert_allclose(fitted.cluster_centers_, centers, atol=1e-7 * np.ptp(x))
    np.testing.assert_allclose(fitted.membership_, memberships, atol=1e-7)


@pytest.mark.parametrize("m", [1.3, 2.0])
def test_many_columns_equal_the_plain_iteration(m):
    X, _ = load_iris(return_X_y=True)
    centers, memberships = naive.cmeans(X, X[[0, 60, 120]], m)
    fitted = FuzzyCMeans(3, m=m).fit(X)
    order = np.argsort(fitted.cluster_centers_[:, 0])
    np.testing.assert_allclose(fitted.cluster_centers_[order], centers, atol=1e-7)
    np.testing.assert_allclose(fitted.predict_proba(X)[:, order], memberships, atol=1e-7)


@pytest.mark.parametrize("width", [1, 2])
def test_clusters_are_no_more_than_the_distinct_rows_and_own_them_wholly(width):
    fitted = FuzzyCMeans(4).fit(np.tile([[1.0], [5.0], [1.0]], width))
    np.testing.assert_allclose(fitted.membership_, [[1, 0], [0, 1], [1, 0]], atol=1e-12)
    assert FuzzyCMeans().fit(np.ones((3, width))).membership_.tolist() == [[1]] * 3


def test_bad_input_and_an_early_end_are_reported():
    with pytest.raises(InputError, match="Column 'b' is NaN or inf in row 2"):
        FuzzyCMeans().fit(pd.DataFrame({"a": [1, 2], "b": [1, None]}))
    with pytest.raises(InputError, match="m must be"):
        FuzzyCMeans(m=1).fit([[1], [2]])
    with pytest.warns(RoughcutWarning, match="max_iter=2"):
        FuzzyCMeans(max_iter=2).fit([[1], [2], [4]])


def test_rows_taken_in_parts_give_the_same_clusters_on_any_threads(monkeypatch):
    rng = np.random.default_rng(0)
    X = np.sort(rng.normal(size=(3001, 2)) + 4 * rng.integers(3, size=(3001, 1)), axis=0)
    whole = FuzzyCMeans(3).fit(X)
    monkeypatch.setattr("roughcut.measures.cmeans._WORK_PER_PART", 1)
    monkeypatch.setattr("roughcut.kernels.workers._LEAST_PARALLEL_WORK", 1)
    one, two = (FuzzyCMeans(3, n_jobs=n_jobs).fit(X) for n_jobs in (1, 2))
    np.testing.assert_allclose(one.membership_, whole.membership_, atol=1e-8)
    np.testing.assert_array_equal(two.membership_, one.membership_)


def test_many_rows_end_where_the_plain_iteration_does_and_a_tiny_far_cluster_is_found():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(70_000, 2)) + 3 * rng.integers(2, size=(70_000, 1))
    X[-3:] += 1000
    centers, memberships = naive.cmeans(X, np.array([[0.0, 0], [3, 3], [999, 999]]), 2.0)
    fitted = FuzzyCMeans(3).fit(X)
    order = np.argsort(fitted.cluster_centers_[:, 0])
    np.testing.assert_allclose(fitted.cluster_centers_[order], centers, atol=1e-6)
    np.testing.assert_allclose(fitted.membership_[:, order], memberships, atol=1e-7)


def test_a_distinct_row_that_the_sample_misses_still_gets_a_cluster():
    X = np.repeat([[0.0, 0], [1e-3, 0], [1, 1]], [40_000, 1, 30_000], axis=0)
    assert sorted(np.bincount(FuzzyCMeans(3).fit(X).labels_)) == [1, 30_000, 40_000]
