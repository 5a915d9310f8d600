"""From rows counted by class to information, wherever the counting was done."""

from typing import NamedTuple, Self

import numpy as np

from roughcut.arrays import Integers, starts_of
from roughcut.kernels.cell_sums import Strata, sum_class_counts, sum_thin_cells
from roughcut.measures.information import Information, count_log_count
from roughcut.measures.partition import Partition

# Larger cells seldom share a size.
_MOST_REMEMBERED_SIZE = 1024


class SortedRows(NamedTuple):
    """``rows`` by stratum and then class, each with the number of its run of both.

    ``starts`` says where each stratum begins, and ``runs`` ends with their number.
    """

    rows: Integers
    runs: Integers
    starts: Integers

    @classmethod
    def of(cls, strata: Partition, classes: Partition) -> Self:
        """Sort the rows in time and memory that do not grow with strata x classes."""
        by_class = classes.blocks()[0]
        order, starts = Partition(strata.codes.take(by_class), strata.size).blocks()
        rows = by_class.take(order).astype(np.intp)
        labels, opens = classes.codes.take(rows), np.zeros(rows.size + 1, bool)
        opens[1:-1], opens[starts] = labels[1:] != labels[:-1], True
        return cls(rows, np.cumsum(opens, dtype=np.int32) - 1, starts)


class ClassSums:
    """Gathers each column's sums, given the ``members`` of the ``Strata``."""

    def __init__(self, members: Integers, starts: Integers, n_columns: int) -> None:

        def by_stratum(counts: Integers) -> Integers:
            before = starts_of(counts)[starts]
            return before[1:] - before[:-1]

        sizes, freedoms = by_stratum(members), np.maximum(by_stratum(np.sign(members)) - 1, 0)
        firsts = starts_of(np.minimum(sizes, _MOST_REMEMBERED_SIZE) + 1)
        self._strata = Strata(members, starts, freedoms, firsts, np.zeros(firsts[-1] + 1))
        self._given = [
            count_log_count(sizes).sum(),
            count_log_count(members).sum(),
            0,
            freedoms.sum(),
        ]
        self._n_rows, self._sums = int(sizes.sum()), np.zeros((4, n_columns))

    @classmethod
    def of_table(cls, by_class: Integers, n_columns: int) -> Self:
        """Start from the rows counted ``by_class[stratum, class]``."""
        starts = np.arange(0, by_class.size + 1, by_class.shape[1])
        return cls(by_class.astype(np.int64).ravel(), starts, n_columns)

    @classmethod
    def of_rows(cls, ordered: SortedRows, n_columns: int) -> Self:
        """Start from the rows themselves."""
        members = np.bincount(ordered.runs[:-1])
        return cls(members, ordered.runs[ordered.starts].astype(np.int64), n_columns)

    def add(self, columns: Integers, counts: Integers, strata: Integers, starts: Integers) -> None:
        """Take in ``counts[cell, class]``; ``columns[j]`` owns ``starts[j]:starts[j + 1]``."""
        part = np.zeros((4, columns.size))
        sum_class_counts(counts, strata, starts, self._strata, part)
        self._sums[:, columns] = part

    def add_thin(self, column: int, own: Partition, ordered: SortedRows) -> None:
        """Take in a column itself, whose table would be mostly empty."""
        rows, runs, starts = ordered
        self._sums[:, column] = sum_thin_cells(
            own.codes.take(rows), own.size, runs, starts, self._strata
        )

    def information(self) -> Information:
        """Return the measures of all columns."""
        return Information.from_sums(self._sums, np.array(self._given), self._n_rows)
