"""Count tables of a sparse table, in time and memory that grow with its entries alone."""

import math
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
lazy from scipy.sparse import csc_array

from roughcut.arrays import Integers, starts_of
from roughcut.kernels.workers import Workers, spans
from roughcut.measures.partition import Partition
from roughcut.prepare.bins import Bins
from roughcut.prepare.counting.coded import CodedTable, Plan, Tables
from roughcut.sources.sparse import dense_column

# Up to these, a byte for every cell is little memory, and bit sets count faster.
_FEW_CELLS = 1 << 22
_LEAST_DENSITY = 0.05
_JOB_CELLS = 1 << 20


def is_worth_keeping_sparse(entries: Any) -> bool:
    """Tell whether these columns are too many, and too empty, for a byte a cell."""
    n_cells = math.prod(entries.shape)
    return bool(n_cells > _FEW_CELLS and entries.nnz < _LEAST_DENSITY * n_cells)


class SparseCoded(CodedTable):
    """A cell's code is its column's ``usual`` one, that of zero, plus its entry in ``shifts``."""

    shifts: Any
    usual: Integers

    def __init__(
        self, bins: Bins, shifts: Any, usual: Integers, classes: Partition, workers: Workers
    ) -> None:
        vars(self).update(bins=bins, shifts=shifts, usual=usual, classes=classes, workers=workers)
        vars(self)["stored"] = np.arange(usual.size)

    @classmethod
    def code(cls, entries: Any, bins: Bins, classes: Partition, workers: Workers) -> Self:
        """Code the entries of a CSC matrix."""
        usual = bins.encode(np.zeros((bins.columns.size, 1)))[:, 0]
        shifts = [
            bins.encode(values[None], slice(place, place + 1))[0] - usual[place]
            for place, values in enumerate(np.split(entries.data, entries.indptr[1:-1]))
        ]
        matrix = csc_array((np.concatenate(shifts), entries.indices, entries.indptr), entries.shape)
        return cls(bins, matrix, usual, classes, workers)

    @cached_property
    def storage(self) -> Integers:
        """Spell every code out, for the methods that walk through rows."""
        dtype = np.uint8 if self.n_levels.max(initial=0) < 256 else np.int32
        codes = np.empty((self.usual.size, self.n_rows), dtype)
        for part in spans(self.usual.size, _JOB_CELLS // max(self.n_rows, 1)):
            codes[part] = self.shifts[:, part].T.toarray() + self.usual[part, None]
        return codes

    def column(self, column: int) -> Partition:
        codes = dense_column(self.shifts, column) + self.usual[column]
        return Partition(codes, int(self.n_levels[column]))

    def subset(self, columns: Integers, rows: Integers | None = None) -> Self:
        bins = self.bins.subset(columns)
        shifts, classes = self.shifts[:, columns], self.classes
        if rows is not None:
            shifts, classes = shifts[rows], Partition(classes.codes[rows], classes.size)
        return type(self)(bins, shifts, self.usual[columns], classes, self.workers)

    def with_classes(self, classes: Partition) -> Self:
        return type(self)(self.bins, self.shifts, self.usual, classes, self.workers)

    def _plan(self, key: Partition, most_cells: int | None) -> Plan:
        margin = key.sizes()

        def count(columns: Integers) -> Tables:
            starts, part = starts_of(self.n_levels[columns]), self.shifts[:, columns]
            usual = starts[:-1] + self.usual[columns]
            levels = np.repeat(usual, np.diff(part.indptr)) + part.data
            cells = levels * key.size + key.codes[part.indices]
            counts = np.bincount(cells, minlength=starts[-1] * key.size).reshape(-1, key.size)
            counts[usual] += margin - np.add.reduceat(counts, starts[:-1])
            return columns, starts, counts

        dense = self.n_levels * key.size <= (most_cells or np.inf)
        columns = np.flatnonzero(dense)
        largest = key.size * int(self.n_levels[columns].max(initial=1))
        size = _JOB_CELLS // max(largest, self.shifts.nnz // self.usual.size)
        parts = spans(columns.size, size)
        return Plan([partial(count, columns[x]) for x in parts], np.flatnonzero(~dense), margin)
