"""Ranks of sorted columns."""

from roughcut.arrays import Floats, Integers
from roughcut.kernels.jit import kernel


@kernel
def rank_rows(
    values: Floats, order: Integers, present: Integers, ranks: Floats, shares: Floats
) -> None:
    """Write each row's mid-rank, from -1 to 1, and the share of rows that hold its value.

    ``order`` sorts each column, whose first ``present`` entries are not missing values. Missing
    values get rank 0.
    """
    n_rows = values.shape[1]
    for column in range(values.shape[0]):
        own, rows, count = values[column], order[column], present[column]
        start = 0
        while start < n_rows:
            stop = start + 1 if start < count else n_rows
            while stop < count and own[rows[stop]] == own[rows[start]]:
                stop += 1
            rank = (start + stop) / count - 1.0 if start < count else 0.0
            for place in range(start, stop):
                ranks[column, rows[place]] = rank
                shares[column, rows[place]] = (stop - start) / n_rows
            start = stop


@kernel
def rank_among_first(values: Floats, order: Integers, n_first: int) -> None:
    """Replace each value by twice its mid-rank among the first rows, and NaN by the middle.

    ``order`` sorts each column, missing values last.
    """
    n_rows = values.shape[1]
    for column in range(values.shape[0]):
        start = below = 0
        while start < n_rows:
            value, stop, equal = values[column, order[column, start]], start, 0
            while stop < n_rows and values[column, order[column, stop]] == value:
                equal += order[column, stop] < n_first
                stop += 1
            rank = 2 * below + equal
            if stop == start:  # a missing value does not equal itself
                rank, stop = below, n_rows
            for place in range(start, stop):
                values[column, order[column, place]] = rank
            start, below = stop, below + equal
