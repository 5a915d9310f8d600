"""From count tables by class to information, wherever the counting was done."""

from collections.abc import Callable

import numpy as np

from roughcut.arrays import Integers, starts_of
from roughcut.kernels.cell_sums import Strata, sum_class_counts, sum_thin_cells
from roughcut.measures.information import Information
from roughcut.table.partition import Partition

# Larger cells seldom share a size.
_MOST_REMEMBERED_SIZE = 1024


class ClassSums:
    """Gathers each column's sums, given the rows of each stratum and class in ``by_class``."""

    def __init__(self, by_class: Integers, n_columns: int) -> None:
        by_class = np.ascontiguousarray(by_class, np.int64)
        n_strata, n_classes = by_class.shape
        ones = np.ones(n_classes, np.int64)  # summing short rows is slow
        sizes, freedom = by_class @ ones, (by_class > 0) @ ones - 1
        starts = starts_of(np.minimum(sizes, _MOST_REMEMBERED_SIZE) + 1)
        self._n_rows = int(sizes.sum())
        self._strata = Strata(by_class, freedom, starts, np.zeros(starts[-1] + 1))
        self._sums = np.zeros((4, n_columns + 1))
        self.add(np.array([-1]), by_class, np.arange(n_strata), np.array([0, n_strata]))

    def add(self, columns: Integers, counts: Integers, strata: Integers, starts: Integers) -> None:
        """Take in ``counts[cell, class]``; ``columns[j]`` owns ``starts[j]:starts[j + 1]``."""
        part = np.zeros((4, columns.size))
        sum_class_counts(counts, strata, starts, self._strata, part)
        self._sums[:, columns] = part

    def adder(self, key: Partition) -> Callable[[int, Partition], None]:
        """Return a way to take in a column itself, if its table with ``key`` would be mostly empty.

        ``key`` is the strata crossed with the classes.
        """
        order, starts = key.blocks()
        rows, starts = order.astype(np.intp), starts[:: self._strata.by_class.shape[1]].copy()
        keys = key.codes.take(rows).astype(np.int32, copy=False)

        def add(column: int, own: Partition) -> None:
            codes = own.codes.take(rows)
            self._sums[:, column] = sum_thin_cells(codes, own.size, keys, starts, self._strata)

        return add

    def information(self) -> Information:
        """Return the measures of all columns."""
        return Information.from_sums(self._sums[:, :-1], self._sums[:, -1], self._n_rows)
