"""Finding cut points in sorted columns, and turning values into bin numbers."""

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.jit import kernel


@kernel
def frequency_edges(
    ordered: Floats, before: Integers, n_cut: int, edges: Integers, n_values: Integers
) -> None:
    """Find where ``n_cut`` bins of equal size begin in each sorted column (gaps last).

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
        row_values, row_codes = values[column], codes[column]
        if n_cuts[column] < 0:
            for row in range(row_values.size):
                row_codes[row] = row_values[row] if row_values[row] >= 0 else 0
        elif n_cuts[column] <= 32:
            for row in range(row_values.size):
                row_codes[row] = 0
            # Narrowing a comparison to a byte costs more than making it, so four share that.
            for number in range(0, n_cuts[column], 4):
                own = cuts[column, number : n_cuts[column]]
                first, second = own[0], own[1] if own.size > 1 else np.nan
                third = own[2] if own.size > 2 else np.nan
                fourth = own[3] if own.size > 3 else np.nan
                for row in range(row_values.size):
                    value = row_values[row]
                    lower = np.int64(value >= first) + np.int64(value >= second)
                    row_codes[row] += lower + np.int64(value >= third) + np.int64(value >= fourth)
        else:
            for row in range(row_values.size):
                low, width = 0, n_cuts[column]
                while width > 1:
                    half = width // 2
                    low += half * (row_values[row] >= cuts[column, low + half])
                    width -= half
                row_codes[row] = low + (row_values[row] >= cuts[column, low])
        gap_code = gap_codes[column]
        for row in range(row_values.size):
            row_codes[row] = gap_code if np.isnan(row_values[row]) else row_codes[row]
