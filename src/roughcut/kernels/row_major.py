"""Gathers columns of a large row-major matrix, reading it in the order in which it is stored."""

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
