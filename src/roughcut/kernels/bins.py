"""Finding cut points in sorted columns, and turning values into bin numbers."""

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.jit import inlined, kernel


@kernel
def frequency_edges(
    ordered: Floats, before: Integers, n_cut: int, edges: Integers, n_values: Integers
) -> None:
    """Find where ``n_cut`` bins of equal size begin in each sorted column (missing values last).

    Equal values share a bin, and the bins after a heavy tie share what is left equally. If
    ``edges`` has room for every value, each gets its own bin. Unused edges stay as they were.
    An entry may stand for many rows: ``before`` counts the rows ahead of each, and then all.
    """
    for column in range(ordered.shape[0]):
        values = ordered[column]
        present = distinct = 0
        for row in range(values.size):
            present += values[row] == values[row]
        for row in range(1, present):
            distinct += values[row] != values[row - 1]
        n_values[column] = distinct + (present > 0)
        one_each = distinct < edges.shape[1]
        n_bins = edges.shape[1] if one_each else n_cut
        start = 0
        for number in range(n_bins):
            if start >= present:
                break
            edges[column, number] = start
            first = before[start]
            wanted = first + (before[present] - first) / (n_bins - number)
            row = first + 1 if one_each or wanted < first + 1 else int(wanted + 0.5)
            low, high = start, present
            while low < high:
                middle = (low + high + 1) // 2
                low, high = (middle, high) if before[middle] <= row else (low, middle - 1)
            high += before[high] < row
            while high < present and values[high] == values[high - 1]:
                high += 1
            while start < low < present and values[low] == values[low - 1]:
                low -= 1
            start = low if low > start and wanted - before[low] < before[high] - wanted else high


@kernel
def assign_bins(
    values: Floats, cuts: Floats, n_cuts: Integers, gap_codes: Integers, codes: Integers
) -> None:
    """Count the cuts at or below each value. A column with ``n_cuts`` -1 holds codes already."""
    for column in range(values.shape[0]):
        row_values, row_codes, missing_code = values[column], codes[column], gap_codes[column]
        if n_cuts[column] < 0:
            for row in range(row_values.size):
                row_codes[row] = row_values[row] if row_values[row] >= 0 else missing_code
        elif n_cuts[column] <= 32:
            # Narrowing a comparison to a byte costs more than making it, so five share that.
            for number in range(0, max(n_cuts[column], 1), 5):
                own = cuts[column, number : n_cuts[column]]
                a, b, c, d, e = _cut(own, 0), _cut(own, 1), _cut(own, 2), _cut(own, 3), _cut(own, 4)
                for row in range(row_values.size):
                    x = row_values[row]
                    passed = (x >= a) + (x >= b) + (x >= c) + (x >= d) + (x >= e)
                    if number:
                        row_codes[row] += passed
                    else:
                        row_codes[row] = passed if x == x else missing_code
        else:
            for row in range(row_values.size):
                low, width, x = 0, n_cuts[column], row_values[row]
                while width > 1:
                    half = width // 2
                    low += half * (x >= cuts[column, low + half])
                    width -= half
                row_codes[row] = low + (x >= cuts[column, low]) if x == x else missing_code


@inlined
def _cut(cuts: Floats, number: int) -> float:
    """Past the last cut, return one that no value reaches."""
    return cuts[number] if number < cuts.size else np.nan
