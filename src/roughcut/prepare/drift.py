"""Finds columns whose effect on the target fades or turns round as time goes on."""

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
from roughcut.prepare.values import cells_of, mid_ranks
from roughcut.table.table import TARGET, MemoryTable

_LATEST_SHARE, _LEAST_ROWS, _N_CELLS = 0.2, 30, 6
# Less than this share of the earlier effect is left, by so many standard errors.
_FADED, _LEAST_ERRORS = 1 / 3, 4


def drift_messages(table: MemoryTable, columns: list[int], time: int, by: str) -> list[str]:
    """Name the ``columns`` whose effect in earlier rows is gone from the latest fifth."""
    times = table.values([time])[0]
    known = np.flatnonzero(~np.isnan(times))
    if known.size < 5 * _LEAST_ROWS:
        return []
    table, late = table.take(known), mid_ranks(times[known]) > 1 - _LATEST_SHARE
    if min(late.sum(), (~late).sum()) < _LEAST_ROWS:
        return []
    outcomes = mid_ranks(table.values([TARGET])[0])[None]
    if table.target and table.target.classes:
        outcomes = table.classes() == np.argsort(-table.class_sizes, kind="stable")[:8, None]
    outcomes = np.array([_centred(outcome * 1.0, late) for outcome in outcomes])
    messages = []
    for column in (column for column in columns if column != time):
        cells = cells_of(table.values([column])[0], table.schema.nominal[column], _N_CELLS)
        products = sum(_centred(_earlier_effect(cells, x, late), late) * x for x in outcomes)
        before, after = np.asarray(products)[~late], np.asarray(products)[late]
        error = np.sqrt(before.var() / before.size + after.var() / after.size)
        if after.mean() < min(_FADED * before.mean(), before.mean() - _LEAST_ERRORS * error):
            turns = after.mean() < -2 * after.std() / np.sqrt(after.size)
            name = table.schema.names[column]
            messages.append(
                f"The effect of {name!r} {'turns round' if turns else 'fades'}"
                f" in the latest fifth of the rows by {by}, so it may not hold for new rows."
            )
    return messages


def _earlier_effect(cells: Integers, outcome: Floats, late: Flags) -> Floats:
    """Return the mean outcome of the other earlier rows in each row's cell."""
    early = ~late * 1.0
    sums = np.bincount(cells, outcome * early)[cells] - outcome * early
    return sums / (np.bincount(cells, early)[cells] - early + 5)


def _centred(values: Floats, late: Flags) -> Floats:
    return values - np.where(late, values[late].mean(), values[~late].mean())
