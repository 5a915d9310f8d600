"""A table over a SciPy sparse matrix. Only the pieces that are asked for become dense."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
lazy from scipy.sparse import csc_array, hstack

from roughcut.arrays import Array, Floats, Integers
from roughcut.errors import InputError
from roughcut.kernels.workers import Workers
from roughcut.sources.column import Column, as_category, blank_codes
from roughcut.table.profile import Profile
from roughcut.table.schema import Kind, Schema
from roughcut.table.store import Store
from roughcut.table.table import MemoryTable, canonical, digest
lazy from roughcut.kernels.hashing import hash_sparse_rows


def by_columns(matrix: Any, gap_codes: Mapping[int, Sequence[Any]]) -> Any:
    """Copy a matrix to float64 CSC with no repeated entry or stored zero, and blank its NaNs."""

    if matrix.dtype.kind == "c":
        raise InputError("Complex data not supported: split it into real and imaginary parts.")
    stored = csc_array(matrix, dtype=np.float32 if matrix.dtype == np.float32 else float, copy=True)
    stored.sum_duplicates()
    stored.eliminate_zeros()
    for column, codes in gap_codes.items():
        values = stored.data[stored.indptr[column] : stored.indptr[column + 1]]
        values[:] = blank_codes(Column(Kind.NUMBER, values), codes).values
    stored.data = stored.data.astype(float, copy=False)
    return stored


def dense_column(stored: Any, column: int) -> Floats:
    """Return one column of a CSC matrix."""
    entries = slice(stored.indptr[column], stored.indptr[column + 1])
    values = np.zeros(stored.shape[0], stored.dtype)
    values[stored.indices[entries]] = stored.data[entries]
    return values


@dataclass(frozen=True)
class SparseStore(Store):
    """A store whose matrix comes from ``by_columns``."""

    matrix: Any

    def copy_rows(self, rows: Integers) -> Store:
        store: Any = super().copy_rows(rows)
        store.matrix.sort_indices()
        return store

    def _copy_matrix(self, columns: Integers, rows: slice | Integers, out: Floats) -> None:
        height, width = self.matrix.shape
        if (
            columns.size * height <= out.shape[1] * width
        ):  # cut first along the side that keeps less
            self.matrix[:, columns][rows].T.toarray(out=out)
        else:
            self._by_rows[rows][:, columns].T.toarray(out=out)

    @cached_property
    def _by_rows(self) -> Any:
        return self.matrix.tocsr()


@dataclass(frozen=True)
class SparseTable(MemoryTable):
    """A table that answers from its entries alone where it can."""

    store: SparseStore

    def entries(self, columns: Integers) -> Any:
        if not (spelled := self.store.is_vector(columns)).any():
            return self._stored[:, columns]
        parts = [self._stored[:, columns[~spelled]], csc_array(self.values(columns[spelled]).T)]
        return hstack(parts, "csc")[:, np.argsort(np.argsort(spelled, kind="stable"))]

    def map_sorted(
        self, function: Callable[[Floats, Integers, slice], None], columns: Integers
    ) -> None:
        entries = self.entries(columns)
        for place, values in enumerate(np.split(entries.data, entries.indptr[1:-1])):
            n_zeros = self.n_rows - values.size
            ordered = np.sort(np.append(values, 0.0) if n_zeros else values)
            before = np.arange(ordered.size + 1)
            before[np.searchsorted(ordered, 0) + 1 :] += max(n_zeros - 1, 0)
            function(ordered[None], before, slice(place, place + 1))

    def hashes(self, columns: Integers, salts: Array) -> Array:
        entries, hashes = self.entries(columns), np.zeros(self.n_rows, np.uint64)
        places = entries.indices.astype(np.intp), entries.indptr.astype(np.intp)
        hash_sparse_rows(entries.data, *places, salts, hashes)
        return hashes

    def digests(
        self, columns: Integers, form: Callable[[Floats], Array] | None = None
    ) -> list[bytes]:
        if form:
            return super().digests(columns, form)
        entries = self.entries(columns)
        rows, values = entries.indices, canonical(entries.data)
        own = map(slice, entries.indptr[:-1].tolist(), entries.indptr[1:].tolist())
        return [digest(rows[x].tobytes() + values[x].tobytes()) for x in own]

    @cached_property
    def small_integers(self) -> None:
        return None

    @cached_property
    def profile(self) -> Profile:
        entries = self.entries(np.arange(self.n_columns))
        values, sizes = entries.data, np.diff(entries.indptr)
        owners, finite = np.repeat(np.arange(self.n_columns), sizes), np.isfinite(values)
        low, high = (np.where(sizes < self.n_rows, 0.0, end) for end in (np.inf, -np.inf))
        np.minimum.at(low, owners[finite], values[finite])
        np.maximum.at(high, owners[finite], values[finite])
        unusual = (np.isnan(values), values == -np.inf, values == np.inf)
        counts = (np.bincount(owners[mark], minlength=self.n_columns) for mark in unusual)
        return Profile(low, high, *counts)

    @cached_property
    def _stored(self) -> Any:
        matrix = self.store.matrix
        return matrix if self.rows is None else matrix[self.rows].sorted_indices()


def sparse_table(
    matrix: Any, workers: Workers, categorical: Sequence[int], gap_codes: dict[int, list[Any]]
) -> SparseTable:
    """Wrap a matrix. Only categories, and columns whose zeros are NaNs, are spelled out."""
    stored = by_columns(matrix, gap_codes)
    zero = Column(Kind.NUMBER, np.zeros(1))
    incomplete = [
        j for j, codes in gap_codes.items() if np.isnan(blank_codes(zero, codes).values[0])
    ]
    columns = {j: Column(Kind.NUMBER, dense_column(stored, j)) for j in {*incomplete, *categorical}}
    columns |= {j: blank_codes(columns[j], [0]) for j in incomplete}
    columns |= {j: as_category(columns[j]) for j in categorical}
    n_rows, n_columns = stored.shape
    kinds = [columns[j].kind if j in columns else Kind.NUMBER for j in range(n_columns)]
    labels = {j: column.labels for j, column in columns.items() if column.labels is not None}
    schema = Schema(list(range(n_columns)), False, kinds, labels, gap_codes)
    store = SparseStore(stored, {j: column.values for j, column in columns.items()})
    return SparseTable(schema, store, n_rows, workers)
