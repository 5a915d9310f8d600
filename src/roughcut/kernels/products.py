"""Sums over the rows of a few long series, ``[series, row]``.

BLAS would repack such operands for little reuse, and NumPy holds the GIL if the result is small.
"""

from typing import Any

import numpy as np

from roughcut.arrays import Floats
from roughcut.kernels.jit import inlined, summing_kernel

_CACHED_ROWS = 1280


@inlined
def _grown(sums: Any, own: float, others: Any) -> Any:
    return sums[0] + own * others[0], sums[1] + own * others[1], sums[2] + own * others[2]


@summing_kernel
def add_products(
    left: Floats, right: Floats, weights: Floats, upper: bool, start: int, stop: int, sums: Floats
) -> None:
    """Add ``Σ weights[k] · left[i] · right[j]`` over the rows ``start:stop`` to ``sums[k, i, j]``.

    With ``upper``, entries below the diagonal are undefined. Four by three sums at a time fill
    the sixteen registers of AVX2.
    """
    zero, last_left, last_right = left.dtype.type(0), len(left) - 1, len(right) - 1
    for first in range(start, stop, _CACHED_ROWS):
        rows = range(np.uint64(first), np.uint64(min(first + _CACHED_ROWS, stop)))
        for k in range(len(weights)):
            for i in range(0, len(left), 4):
                i1, i2, i3 = min(i + 1, last_left), min(i + 2, last_left), min(i + 3, last_left)
                for j in range(i if upper else 0, len(right), 3):
                    j1, j2 = min(j + 1, last_right), min(j + 2, last_right)
                    a = b = c = d = (zero, zero, zero)
                    for row in rows:
                        w = weights[k, row]
                        others = w * right[j, row], w * right[j1, row], w * right[j2, row]
                        a, b = _grown(a, left[i, row], others), _grown(b, left[i1, row], others)
                        c, d = _grown(c, left[i2, row], others), _grown(d, left[i3, row], others)
                    for down, three in enumerate((a, b, c, d)):
                        for across, total in enumerate(three):
                            if i + down <= last_left and j + across <= last_right:
                                sums[k, i + down, j + across] += total


@summing_kernel
def add_squares(values: Floats, weights: Floats, start: int, stop: int, sums: Floats) -> None:
    """Add ``Σ weights · values[i]²`` over the rows ``start:stop`` to ``sums[i]``."""
    for i in range(len(values)):
        total = values.dtype.type(0)
        for row in range(np.uint64(start), np.uint64(stop)):
            total += weights[row] * values[i, row] * values[i, row]
        sums[i] += total
