"""Passes over a large row-major matrix that read it in the order in which it is stored."""

import numpy as np

from roughcut.arrays import Array, Floats, Integers
from roughcut.kernels.jit import kernel

# One cache line is being written for each column of a strip.
_STRIP = 64


@kernel
def gather_columns(matrix: Array, rows: Integers | None, columns: Integers, out: Floats) -> None:
    """Fill ``out[column, row]``; None stands for all rows. A negative column reads as column 0."""
    for first in range(0, columns.size, _STRIP):
        target = out[first : first + _STRIP]
        strip = np.empty(len(target), np.uint64)
        for column in range(strip.size):
            strip[column] = max(columns[first + column], 0)
        for place in range(out.shape[1]):
            row = matrix[place] if rows is None else matrix[rows[place]]
            for column in range(strip.size):
                target[column, place] = row[strip[column]]


@kernel
def profile_columns(matrix: Array, low: Floats, high: Floats, unusual: Integers) -> None:
    """Widen ``low`` and ``high`` by the finite values; count gaps, -inf and inf in ``unusual``."""
    gaps, minus, plus = unusual[0], unusual[1], unusual[2]
    for place in range(matrix.shape[0]):
        row, n_unusual = matrix[place], 0
        for column in range(row.size):
            value = np.float64(row[column])
            finite = abs(value) < np.inf
            low[column] = value if finite & (value < low[column]) else low[column]
            high[column] = value if finite & (value > high[column]) else high[column]
            n_unusual += not finite
        for column in range(row.size if n_unusual else 0):
            gaps[column] += row[column] != row[column]
            minus[column] += row[column] == -np.inf
            plus[column] += row[column] == np.inf
