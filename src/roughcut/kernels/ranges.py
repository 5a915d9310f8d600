"""Each column's finite ends, and its gaps, -inf and inf in the three rows of ``unusual``."""

import numpy as np

from roughcut.arrays import Array, Floats, Integers
from roughcut.kernels.jit import kernel
from roughcut.kernels.simd import lane_sum, largest, load, spread

_LANES = 8


@kernel
def profile_block(values: Floats, low: Floats, high: Floats, unusual: Integers) -> None:
    """Profile ``values[column, row]``."""
    n_rows, zero = values.shape[1], spread(0.0)
    whole, tail = n_rows - n_rows % _LANES, np.empty(_LANES)
    for column in range(values.shape[0]):
        for lane in range(_LANES if whole < n_rows else 0):
            tail[lane] = values[column, min(whole + lane, n_rows - 1)]
        least, most, spoilt = spread(np.inf), spread(-np.inf), zero
        for row in range(0, n_rows, _LANES):
            own = load(values, column * n_rows + row) if row < whole else load(tail, 0)
            nought = own - own  # NaN unless finite, and vector min and max then keep the second
            least, most, spoilt = min(own + nought, least), max(own + nought, most), spoilt + nought
        low[column], high[column] = 0.0 - largest(zero - least), largest(most)
        gaps = minus = plus = 0
        for row in range(0 if lane_sum(spoilt) == 0.0 else n_rows):
            value = values[column, row]
            gaps += value != value
            minus += value == -np.inf
            plus += value == np.inf
        unusual[0, column], unusual[1, column], unusual[2, column] = gaps, minus, plus


@kernel
def profile_matrix(matrix: Array, low: Floats, high: Floats, unusual: Integers) -> None:
    """Profile ``matrix[row, column]``, on top of what the results hold."""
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
