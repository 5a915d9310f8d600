"""Passes over columns x rows blocks that skip missing values and infinities."""

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.jit import kernel
from roughcut.kernels.simd import load, spread, store

_LANES = 8


@kernel
def scale_rows(values: Floats, low: Floats, high: Floats, centre: Floats, blank: float) -> None:
    """Map each column from ``low..high`` to 0..1, less its centre. NaN becomes ``blank``."""
    for column in range(values.shape[0]):
        own = values[column]
        shrink = 1.0 if high[column] - low[column] < np.inf else 0.5
        start, shift = low[column] * shrink, centre[column]
        span = high[column] * shrink - start
        for row in range(own.size):
            value = own[row]
            own[row] = (value * shrink - start) / span - shift if abs(value) < np.inf else blank


@kernel
def central_sums(scaled: Floats, sums: Floats) -> None:
    """Write each column's count, mean, and summed powers 2 to 4 about it. Missing values are NaN.

    The mean is taken off the values in place.
    """
    n_rows, zero = scaled.shape[1], spread(0.0)
    whole = n_rows - n_rows % _LANES
    lanes, tail = np.empty((3, _LANES)), np.full(_LANES, np.nan)
    for column in range(scaled.shape[0]):
        own, count = scaled[column], 0
        for row in range(n_rows):
            count += own[row] == own[row]
        for row in range(whole, n_rows):
            tail[row - whole] = own[row]
        # Vector max and min give their second argument for a NaN, so a missing value adds nothing.
        first = max(load(tail, 0), zero)
        for row in range(0, whole, _LANES):
            first = first + max(load(own, row), zero)
        store(lanes, 0, first)
        mean = lanes[0].sum() / max(count, 1)
        second = third = fourth = zero
        for row in range(0, n_rows, _LANES):
            away = (load(own, row) if row < whole else load(tail, 0)) - spread(mean)
            away = max(away, zero) + min(away, zero)
            squares = away * away
            second, third = second + squares, third + squares * away
            fourth = fourth + squares * squares
        store(lanes, 0, second)
        store(lanes, _LANES, third)
        store(lanes, 2 * _LANES, fourth)
        for row in range(n_rows):
            own[row] -= mean
        sums[0, column], sums[1, column] = count, mean
        for power in range(3):
            sums[2 + power, column] = lanes[power].sum()


@kernel
def add_histograms(scaled: Floats, n_bins: Integers, counts: Integers) -> None:
    """Count the values from 0 to 1 in equal bins, and all others last in ``counts``."""
    places = np.empty(scaled.shape[1], np.uint32)
    outside = counts.shape[1] - 1.0
    for column in range(scaled.shape[0]):
        own, tally, size = scaled[column], counts[column], float(n_bins[column])
        for row in range(own.size):
            value = own[row]
            inside = (value >= 0.0) & (value <= 1.0)
            places[row] = np.int32(min(value * size, size - 1.0) if inside else outside)
        for row in range(own.size):
            tally[places[row]] += 1


@kernel
def sift(
    values: Floats, low: Floats, high: Floats, below: Integers, above: Floats, n_inside: Integers
) -> None:
    """Move each column's values from ``low`` to ``high`` to its front, and set ``n_inside``.

    Counts the values ``below`` that range, and keeps the least one ``above`` it. Missing values
    must be NaN.
    """
    inside = np.zeros(-(-values.shape[1] // 8) * 8, np.uint8)
    eights = inside.view(np.uint64)
    for column in range(values.shape[0]):
        own, start, stop = values[column], low[column], high[column]
        # Numbers that are not negative sort as their bits do, and whole numbers reduce in SIMD.
        bits, least = own.view(np.int64), above[column : column + 1].view(np.int64)
        nearest, count = least[0], 0
        for row in range(own.size):
            count += own[row] < start
            inside[row] = (own[row] >= start) & (own[row] <= stop)
            nearest = min(nearest, bits[row] if own[row] > stop else 0x7FF0000000000000)
        below[column] += count
        least[0] = nearest
        kept = np.uint64(0)
        for eight in range(eights.size):
            if eights[eight]:
                for row in range(8 * eight, min(8 * eight + 8, own.size)):
                    own[kept] = own[row]
                    kept += np.uint64(inside[row])
        n_inside[column] = kept
