"""Sparse input gives what its dense form gives, without ever being dense as a whole."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse

import roughcut
from roughcut.prepare.counting import sparse as sparse_coded


@pytest.fixture
def planted():
    """Mostly zeros, with NaNs, a copy, an empty column and a full one. Columns 0 and 1 matter."""
    rng = np.random.default_rng(0)
    X = np.where(rng.random((400, 12)) < 0.25, rng.normal(size=(400, 12)).round(1), 0)
    y = (X[:, 0] != 0) | (X[:, 1] > 0)
    X[:, 2], X[:, 3], X[:, 4], X[:, 5] = X[:, 0], 0, rng.integers(1, 4, 400), X[:, 5].round()
    X[::9, 6], X[::7, 7] = np.nan, -99.9
    return X, np.where(np.arange(400) % 50, y, np.nan)


@pytest.mark.parametrize("few_cells", [0, 1 << 22])
@pytest.mark.parametrize(
    "name", ["InformationSelector", "IntervalSelector", "ReductSelector", "AttributeClustering"]
)
@pytest.mark.parametrize(
    "options", [{}, {"categorical": [5], "missing_values": {7: -99.9, 8: 0}}], ids=["", "options"]
)
def test_sparse_and_dense_agree(planted, monkeypatch, name, options, few_cells):
    monkeypatch.setattr(sparse_coded, "_FEW_CELLS", few_cells)
    monkeypatch.setattr(sparse_coded, "_LEAST_DENSITY", 1)
    X, y = planted
    dense = getattr(roughcut, name)(**options).fit(X, y)
    fitted = getattr(roughcut, name)(**options).fit(sparse.csr_array(X), y)
    assert fitted.selected_ == dense.selected_ != []
    assert fitted.explain().equals(dense.explain())


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_transform_stays_sparse_and_the_input_untouched(planted, form):
    X, y = planted
    matrix = form(X)
    selector = roughcut.InformationSelector(missing_values=-99.9).fit(matrix, y)
    kept = selector.transform(matrix)
    assert sorted(selector.selected_) == [0, 1]
    np.testing.assert_array_equal(kept.toarray(), X[:, :2])
    np.testing.assert_array_equal(matrix.toarray(), X)
    assert (selector.inverse_transform(kept)[:, :2] != kept).nnz == 0


def test_memory_grows_with_the_entries(planted):
    roughcut.InformationSelector().fit(sparse.csr_array(planted[0]), planted[1])
    rng, n_rows, n_columns = np.random.default_rng(0), 100_000, 2000
    X = sparse.random_array((n_rows, n_columns), density=0.001, format="csr", random_state=rng)
    y = X[:, [7, 1500]].sum(axis=1) > 0
    tracemalloc.start()
    selected = roughcut.InformationSelector(n_features=2).fit(X, y).selected_
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sorted(selected) == [7, 1500]
    assert peak < n_rows * n_columns / 4  # a quarter of a byte for each cell
