"""A table over a SciPy sparse matrix. Only the pieces that are asked for become dense."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha1
from typing import Any

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
from roughcut.errors import InputError
from roughcut.kernels.workers import Workers
from roughcut.table.column import Column, as_category, blank_codes
from roughcut.table.profile import Profile
from roughcut.table.schema import Kind, Schema
from roughcut.table.store import Store
from roughcut.table.table import Table


def by_columns(matrix: Any, gap_codes: Mapping[int, Sequence[Any]]) -> Any:
    """Copy a matrix to float64 CSC with no repeated entry or stored zero, and blank its gaps."""
    from scipy.sparse import csc_array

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


@dataclass(frozen=True, kw_only=True)
class SparseStore(Store):
    """A matrix from ``by_columns``. As ever, a vector overrides it."""

    stored: Any

    def gather(self, columns: Sequence[int] | Integers, rows: slice | Integers) -> Floats:
        wanted = np.asarray(columns, dtype=np.intp)
        own, picked = self._overridden(wanted), np.maximum(wanted, 0)
        n_rows = rows.stop - rows.start if isinstance(rows, slice) else rows.size
        height, width = self.stored.shape
        if len(own) == wanted.size:
            values = np.empty((wanted.size, n_rows))
        elif wanted.size * height <= n_rows * width:  # cut first along the side that keeps less
            values = self.stored[:, picked][rows].T.toarray(order="C")
        else:
            values = self._by_rows[rows][:, picked].T.toarray(order="C")
        for place in own:
            values[place] = self.vectors[wanted[place]][rows]
        return values

    def copy_rows(self, rows: Integers, workers: Workers) -> "SparseStore":
        stored = self.stored[rows].sorted_indices()
        return SparseStore(vectors=super().copy_rows(rows, workers).vectors, stored=stored)

    @cached_property
    def _by_rows(self) -> Any:
        return self.stored.tocsr()


@dataclass(frozen=True)
class SparseTable(Table):
    """A table that answers from its entries alone where it can."""

    store: SparseStore

    @cached_property
    def entries(self) -> Any:
        """Return the table's rows as CSC. It does not hold for columns that are not ``plain``."""
        if self.rows is None:
            return self.store.stored
        return self.store.stored[self.rows].sorted_indices()

    def plain(self, columns: Integers) -> Flags:
        """Flag the columns that no vector overrides."""
        return ~np.isin(columns, list(self.store.vectors))

    def digests(self, columns: Integers) -> list[bytes]:
        """Return digests that are equal for equal columns, all of which must be ``plain``."""
        starts, rows, values = self.entries.indptr, self.entries.indices, self.entries.data
        values = np.where(np.isnan(values), np.nan, values)
        spans = map(slice, starts[columns].tolist(), starts[columns + 1].tolist())
        return [
            sha1(rows[x].tobytes() + values[x].tobytes(), usedforsecurity=False).digest()
            for x in spans
        ]

    def ordered(self, column: int) -> tuple[Floats, Integers]:
        """Return a plain column sorted, with one zero for all, and the rows before each value."""
        values = self.entries.data[self.entries.indptr[column] : self.entries.indptr[column + 1]]
        n_zeros = self.n_rows - values.size
        ordered = np.sort(np.append(values, 0.0) if n_zeros else values)
        before = np.arange(ordered.size + 1)
        before[np.searchsorted(ordered, 0) + 1 :] += max(n_zeros - 1, 0)
        return ordered, before

    @cached_property
    def small_integers(self) -> None:
        return None

    @cached_property
    def profile(self) -> Profile:
        values, sizes = self.entries.data, np.diff(self.entries.indptr)
        owners, finite = np.repeat(np.arange(self.n_columns), sizes), np.isfinite(values)
        low, high = (np.where(sizes < self.n_rows, 0.0, end) for end in (np.inf, -np.inf))
        np.minimum.at(low, owners[finite], values[finite])
        np.maximum.at(high, owners[finite], values[finite])
        unusual = (np.isnan(values), values == -np.inf, values == np.inf)
        counts = (np.bincount(owners[mark], minlength=self.n_columns) for mark in unusual)
        profile = Profile(low, high, *counts)
        for column in (column for column in self.store.vectors if column >= 0):
            own = Profile.of(self.values([column]))
            for whole, part in zip(vars(profile).values(), vars(own).values(), strict=True):
                whole[column] = part[0]
        return profile


def sparse_table(
    matrix: Any, workers: Workers, categorical: Sequence[int], gap_codes: dict[int, list[Any]]
) -> SparseTable:
    """Wrap a matrix. Only categories, and columns whose zeros are gaps, are spelled out."""
    stored = by_columns(matrix, gap_codes)
    zero = Column(Kind.NUMBER, np.zeros(1))
    gappy = [j for j, codes in gap_codes.items() if np.isnan(blank_codes(zero, codes).values[0])]
    columns = {j: Column(Kind.NUMBER, dense_column(stored, j)) for j in {*gappy, *categorical}}
    columns |= {j: blank_codes(columns[j], [0]) for j in gappy}
    columns |= {j: as_category(columns[j]) for j in categorical}
    n_rows, n_columns = stored.shape
    kinds = [columns[j].kind if j in columns else Kind.NUMBER for j in range(n_columns)]
    labels = {j: column.labels for j, column in columns.items() if column.labels is not None}
    schema = Schema(list(range(n_columns)), False, kinds, labels, gap_codes)
    store = SparseStore(None, {j: column.values for j, column in columns.items()}, stored=stored)
    return SparseTable(schema, store, n_rows, workers)
