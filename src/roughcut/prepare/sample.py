"""A bounded sample of rows that depends on their content alone, never on their order."""

from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from roughcut.arrays import Array, Floats, Integers, place_in_stratum
from roughcut.errors import check_count
from roughcut.kernels.workers import Workers
from roughcut.prepare.reservoir import fill_reservoir, rows_per_drawn, sample_size, share_out
from roughcut.table.table import TARGET, WEIGHT, Columns, MemoryTable, Table, only_part

_MOST_ROWS, _LEAST_ROWS, _MOST_CELLS = 5000, 100, 1 << 22
_RARE_ROWS = 50


class Sample(NamedTuple):
    """Distinct rows in a random order, so that any first few are a sample too.

    ``copies`` counts the table's rows that equal each one, and ``weight`` is their mean sample
    weight. ``stands_for`` is the inverse of the chance that the row was drawn. Rows that differ
    only in their target share an ``identity``. ``positions`` are places in the table.
    """

    table: MemoryTable
    copies: Integers
    weight: Floats
    stands_for: Floats
    identity: Array
    positions: Integers

    def positions_of(self, rows: Integers, n_rows: int) -> Integers:
        """Place some of these rows. Repeats go anywhere: side by side they would be a series."""
        anywhere = np.random.default_rng(0).integers(n_rows, size=rows.size)
        return np.where(np.bincount(rows)[rows] > 1, anywhere, self.positions[rows])


def draw_sample(
    table: Table, columns: Columns, most_rows: int, seed: int, *, by_class: bool = False
) -> Sample:
    """Draw the distinct rows with the lowest hashes of ``columns``, target and group.

    With ``by_class``, classes get equal room, so a rare one is taken whole.
    """
    room_asked = (0, most_rows) if by_class else (most_rows, 0)
    held = fill_reservoir(table, columns, seed, *room_asked)
    strata = held.table.classes() * by_class
    sizes = table.class_sizes if by_class else np.array([table.n_rows])
    room = share_out(np.bincount(strata, minlength=sizes.size), most_rows)
    beyond = place_in_stratum(strata) - room[strata]
    drawn = np.flatnonzero(beyond < 0)
    # A rare class reaches higher hashes; spread it evenly, or a row's place would betray its class.
    drawn = drawn[np.argsort((beyond[drawn] + 0.5) / room[strata[drawn]], kind="stable")]
    copies = held.copies[drawn]
    drawn_rows = np.bincount(strata[drawn], copies, room.size)
    stands_for = np.ones(room.size)
    for row in np.flatnonzero(beyond == 0).tolist():
        own = strata[row]
        stands_for[own] = rows_per_drawn(room[own], drawn_rows[own], held.hashes[row], sizes[own])
    rows, weight = replace(held.table.take(drawn), workers=table.workers), held.weights[drawn]
    return Sample(
        rows,
        copies,
        weight / copies,
        stands_for[strata[drawn]],
        held.identity[drawn],
        held.positions[drawn],
    )


def first_rows(table: MemoryTable, most_rows: int) -> MemoryTable:
    """Take the first rows of each class, rare classes whole, and weigh them for the rest."""
    if table.n_rows <= most_rows:
        return table
    classes, weights = table.classes(), table.row_weights()
    drawn, weights = first_of_each(classes, weights, most_rows)
    return table.take(drawn).with_row_data(WEIGHT, weights)


def first_of_each(classes: Integers, weights: Floats, most_rows: int) -> tuple[Integers, Floats]:
    """Do ``first_rows`` on arrays. Classes are spread evenly, so that no place betrays one."""
    places, room = place_in_stratum(classes), share_out(np.bincount(classes), most_rows)[classes]
    drawn = np.flatnonzero(places < room)
    drawn = drawn[np.argsort((places[drawn] + 0.5) / room[drawn], kind="stable")]
    whole, part = np.bincount(classes, weights), np.bincount(classes[drawn], weights[drawn])
    return drawn, weights[drawn] * whole[classes[drawn]] / part[classes[drawn]]


def representative_rows(table: Table, columns: Columns, seed: int = 0) -> MemoryTable:
    """Return all rows if they are at hand, or else a sample with repeated rows in proportion."""
    if whole := only_part(table):
        return whole
    size = sample_size(columns)
    sample = draw_sample(table, columns, size, seed)
    repeats = np.maximum(np.round(sample.copies * min(size / table.n_rows, 1)), 1)
    return sample.table.take(np.repeat(np.arange(repeats.size), repeats.astype(np.intp)))


def take_excerpt(whole: Table, scale: int = 1) -> MemoryTable | None:
    """Copy rows at random into a table that shares no memory with the caller's, without a pass.

    Rows are drawn by position, from all or from a sample that was drawn before. If that misses a
    rare class, classes get equal room and weights that undo it.
    """
    earlier = (representative_rows(whole, list(x), seed) for x, seed in list(whole.samples))
    if (table := only_part(whole) or next(earlier, None)) is None:
        return None
    size = scale * min(max(_MOST_CELLS // table.n_columns, _LEAST_ROWS), _MOST_ROWS)
    rows, stands_for = (
        _draw(table, size) if table.n_rows > size else (np.arange(table.n_rows), None)
    )
    excerpt = table.copy(rows)
    if stands_for is not None:
        excerpt = excerpt.with_vectors({WEIGHT: excerpt.store.vectors.get(WEIGHT, 1) * stands_for})
    return replace(excerpt, workers=Workers())


def _draw(table: MemoryTable, size: int) -> tuple[Integers, Floats | None]:
    rng = np.random.default_rng(0)
    rows = np.sort(rng.choice(table.n_rows, size, replace=False, shuffle=False))
    n_classes = len(table.target.classes) if table.target else 0
    if not n_classes:
        return rows, None
    drawn = np.bincount(table.values([TARGET], rows)[0].astype(np.intp), minlength=n_classes)
    if drawn.min() >= min(_RARE_ROWS, size / n_classes / 4):
        return rows, None
    classes, sizes = table.classes(), table.class_sizes
    room = share_out(sizes, size)
    rows = np.flatnonzero(rng.random(table.n_rows) < (room / np.maximum(sizes, 1))[classes])
    return rows, (sizes / np.maximum(room, 1))[classes[rows]]


def seed_of(random_state: Any) -> int:
    """Return a seed for a number, None (0) or a NumPy generator.

    A generator is left as it was, so that every step of a fit, and every fit, gets one seed.
    """
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(deepcopy(random_state).bytes(3))
    check_count("random_state", random_state, 0, optional=True)
    return int(random_state or 0) % 2**32
