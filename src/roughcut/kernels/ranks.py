"""Ranks of sorted columns."""

from roughcut.arrays import Floats, Integers
from roughcut.kernels.jit import kernel


@kernel
def rank_rows(values: Floats, order: Integers, present: Integers, ranks: Floats) -> None:
    """Write each row's mid-rank, from -1 to 1.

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
            start = stop
