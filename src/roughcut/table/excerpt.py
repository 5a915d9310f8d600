"""A bounded copy of some of a table's rows, cheap enough to take at every fit."""

from dataclasses import replace

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.workers import Workers
from roughcut.table.sample import share_out
from roughcut.table.table import TARGET, WEIGHT, Table

_MOST_ROWS, _LEAST_ROWS, _MOST_CELLS = 5000, 100, 1 << 22
_RARE_ROWS = 50


def take_excerpt(whole: Table, scale: int = 1) -> Table | None:
    """Copy rows at random into a table that shares no memory with the caller's.

    Rows are drawn by position, which unlike ``draw_sample`` takes no pass over the table. If
    that misses a rare class, classes get equal room and weights that undo it.
    """
    if (table := whole.at_hand()) is None:
        return None
    size = scale * min(max(_MOST_CELLS // table.n_columns, _LEAST_ROWS), _MOST_ROWS)
    rows, stands_for = (
        _draw(table, size) if table.n_rows > size else (np.arange(table.n_rows), None)
    )
    excerpt = table.copy(rows)
    if stands_for is not None:
        excerpt.store.vectors[WEIGHT] = excerpt.store.vectors.get(WEIGHT, 1) * stands_for
    return replace(excerpt, workers=Workers())


def _draw(table: Table, size: int) -> tuple[Integers, Floats | None]:
    rng = np.random.default_rng(0)
    rows = np.sort(rng.choice(table.n_rows, size, replace=False, shuffle=False))
    n_classes = len(table.target.classes) if table.target else 0
    if not n_classes:
        return rows, None
    drawn = np.bincount(table.values([TARGET], rows)[0].astype(np.intp), minlength=n_classes)
    if drawn.min() >= min(_RARE_ROWS, size / n_classes / 4):
        return rows, None
    classes = table.values([TARGET])[0].astype(np.intp)
    sizes = np.bincount(classes, minlength=n_classes)
    room = share_out(sizes, size)
    rows = np.flatnonzero(rng.random(table.n_rows) < (room / np.maximum(sizes, 1))[classes])
    return rows, (sizes / np.maximum(room, 1))[classes[rows]]
