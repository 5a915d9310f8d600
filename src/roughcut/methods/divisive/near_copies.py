"""Finds measurements that all but repeat another, and so would agree on any cut of one cloud."""

from collections.abc import Iterator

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
_MOST_PAIRED, _SET_COLUMNS, _DEALS = 4096, 128, 8


def find_near_copies(table: MemoryTable, columns: Integers, rows: Integers) -> dict[int, SetAside]:
    """Set aside each of ``columns`` that follows an earlier one on these rows.

    Values and ranks must both agree: clusters far apart correlate the values alone, and zeros in
    the same rows the ranks alone.
    """
    values = table.values(columns, rows)
    values[np.isinf(values)] = np.nan
    forms = unit_range(values), rankdata(values, axis=1, nan_policy="omit")
    pairs = {pair for places in _likely_sets(forms[1]) for pair in _near_pairs(forms, places)}
    copies: dict[int, SetAside] = {}
    for later, earlier in sorted(pairs):
        if (twin := int(columns[earlier])) not in copies:
            note = f"It all but repeats {table.schema.names[twin]!r}."
            copies.setdefault(int(columns[later]), SetAside("duplicate", note, twin))
    return copies


def _likely_sets(ranks: Floats) -> Iterator[Integers]:
    """Yield all places or, of very many, those that lie alike towards some random planes.

    One plane parts two near copies once in thirty times at most, so some deal leaves them together.
    """
    if len(ranks) <= _MOST_PAIRED:
        yield np.arange(len(ranks))
        return
    middles = (np.count_nonzero(~np.isnan(ranks), axis=1, keepdims=True) + 1) / 2
    centred, rng = np.nan_to_num(ranks - middles), np.random.default_rng(0)
    n_planes = (len(ranks) // _SET_COLUMNS).bit_length() + 1
    for _ in range(_DEALS):
        sides = centred @ rng.normal(size=(ranks.shape[1], n_planes)) > 0
        keys = (sides ^ sides[:, :1]) @ (1 << np.arange(n_planes))  # a mirror image is a copy too
        order = np.argsort(keys, kind="stable")
        yield from np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)


def _near_pairs(forms: tuple[Floats, Floats], places: Integers) -> Iterator[tuple[int, int]]:
    for part in spans(places.size, _BLOCK_COLUMNS):
        near = np.tri(part.stop - part.start, part.stop, part.start - 1, bool)
        for form in forms:
            if near.any():
                found = _squared_correlations(form[places[part]], form[places[: part.stop]])
                near &= found > _LEAST_CORRELATION**2
        later, earlier = np.nonzero(near)
        yield from zip(places[part][later].tolist(), places[earlier].tolist(), strict=True)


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
