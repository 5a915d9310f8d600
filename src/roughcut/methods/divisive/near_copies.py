"""Finds measurements that all but repeat another, and so would agree on any cut of one cloud."""

import numpy as np
lazy from scipy.stats import rankdata

from roughcut.arrays import Floats, Integers, unit_range
from roughcut.kernels.workers import spans
from roughcut.prepare.screening import SetAside
from roughcut.table.table import MemoryTable

PROBE_ROWS = 256
# Fewer than 14 clusters along a diagonal stay below this by their ranks.
_LEAST_CORRELATION = 0.995
_LEAST_SHARED_ROWS = 10
_BLOCK_COLUMNS = 256


def find_near_copies(table: MemoryTable, columns: Integers, rows: Integers) -> dict[int, SetAside]:
    """Set aside each of ``columns`` that follows an earlier one on these rows.

    Values and ranks must both agree: clusters far apart correlate the values alone, and zeros in
    the same rows the ranks alone.
    """
    values = table.values(columns, rows)
    values[np.isinf(values)] = np.nan
    forms = unit_range(values), rankdata(values, axis=1, nan_policy="omit")
    copies: dict[int, SetAside] = {}
    for part in spans(columns.size, _BLOCK_COLUMNS):
        near = np.tri(part.stop - part.start, part.stop, part.start - 1, bool)
        for form in forms:
            if near.any():
                near &= _squared_correlations(form[part], form[: part.stop]) > _LEAST_CORRELATION**2
        for place, earlier in np.argwhere(near).tolist():
            if (twin := int(columns[earlier])) not in copies:
                note = f"It all but repeats {table.schema.names[twin]!r}."
                copies.setdefault(int(columns[part][place]), SetAside("duplicate", note, twin))
    return copies


def _squared_correlations(left: Floats, right: Floats) -> Floats:
    """Take each pair of columns on the rows that both have."""
    (x, has_x), (y, has_y) = ((np.nan_to_num(z), 1.0 - np.isnan(z)) for z in (left, right))
    if has_x.all() and has_y.all():
        x, y = (z - z.mean(axis=1, keepdims=True) for z in (x, y))
        return (x @ y.T) ** 2 / (np.outer((x * x).sum(axis=1), (y * y).sum(axis=1)) + 1e-300)
    n, sum_x, sum_y = has_x @ has_y.T, x @ has_y.T, has_x @ y.T
    spreads = (n * (x**2 @ has_y.T) - sum_x**2) * (n * (has_x @ (y**2).T) - sum_y**2)
    usable = (n >= _LEAST_SHARED_ROWS) & (spreads > 1e-9)
    return (n * (x @ y.T) - sum_x * sum_y) ** 2 / np.where(usable, spreads, np.inf)
