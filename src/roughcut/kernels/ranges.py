"""Each column's finite ends, and its NaNs, -inf and inf in the three rows of ``unusual``."""

import numpy as np

from roughcut.arrays import Floats, Integers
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
        missing = minus = plus = 0
        for row in range(0 if lane_sum(spoilt) == 0.0 else n_rows):
            value = values[column, row]
            missing += value != value
            minus += value == -np.inf
            plus += value == np.inf
        unusual[0, column], unusual[1, column], unusual[2, column] = missing, minus, plus
