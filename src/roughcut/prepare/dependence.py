"""Notices rows that depend on each other: repeated subjects, near copies and series.

Each kind proposes *mates* for some rows, and *strangers* that are alike in all but the supposed
bond: the row with the next key, the next nearest row, a row somewhat further on. Rows depend on
each other if mates are more alike than strangers, both in the target and in the columns. Sorting
makes mates alike too, but no more than strangers.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components
lazy from scipy.spatial import KDTree

from roughcut.arrays import Floats, Integers, place_in_stratum
from roughcut.kernels.workers import spans
from roughcut.prepare.screening import is_named_like_key
from roughcut.prepare.values import mid_ranks, robust_scores
from roughcut.table.schema import Kind
from roughcut.table.table import GROUP, ORDER, TARGET, TIME, MemoryTable

_LEAST_ROWS, _LEAST_UNITS, _UNITS_PER_CLASS = 40, 15, 4
_MOST_PAIRS, _MOST_COMPARED, _MOST_KEYS, _MOST_DATES = 1500, 200, 12, 2
_N_PROBES, _GLANCED_ROWS, _MOST_MATES, _MOST_DIMENSIONS = 250, 50_000, 300, 24
# The target's likeness must reach this, and so many standard errors.
_LEAST_LIKENESS, _LEAST_ERRORS = 0.25, 4
_ADVICE = "If the rows are independent, pass groups=False (--groups none)."


class Pairs(NamedTuple):
    """Rows, and a partner for each."""

    first: Integers
    second: Integers


def with_dependence(
    table: MemoryTable, columns: Integers, positions: Integers | None = None
) -> tuple[MemoryTable, list[str]]:
    """Give dependent rows a ``GROUP``, and a series its ``ORDER`` too, and say what was found.

    ``positions`` are the rows' places in the user's table, if they have been shuffled since.
    """
    if table.has(GROUP) or table.target is None or table.n_rows < _LEAST_ROWS or not columns.size:
        return table, []
    compared = _spread(columns, _MOST_COMPARED)
    for find in (_subjects, _near_copies):
        for units, message in find(table, compared):
            sizes = np.bincount(units)
            enough = max(_LEAST_UNITS, _UNITS_PER_CLASS * len(table.target.classes))
            if sizes.size >= enough and sizes.max() < table.n_rows / 4:
                return table.with_row_data(GROUP, units.astype(float)), [f"{message} {_ADVICE}"]
    for times, where in _orders(table, columns, positions):
        if _is_series(table, compared, np.argsort(times, kind="stable")):
            blocks = np.floor(mid_ranks(times) * np.clip(table.n_rows // 5, 10, 40))
            message = (
                f"Rows that are close in {where} depend on each other, so stretches of them were "
                "tested and held out together. Declare their order with time= (--time), or their "
                f"subjects with groups= (--groups). {_ADVICE}"
            )
            table = table.with_row_data(GROUP, blocks).with_row_data(ORDER, times)
            return table, [] if table.has(TIME) else [message]
    return table, []


def _subjects(table: MemoryTable, columns: Integers) -> Iterator[tuple[Integers, str]]:
    """Try columns as keys: an identifier, or any column that a join has repeated."""
    schema, n_rows = table.schema, table.n_rows
    # Among so many rows, even subjects that come just twice give hundreds of pairs.
    size = min(max(int(24 * n_rows**0.5), 4000), n_rows)
    probe = np.random.default_rng(0).choice(n_rows, size, replace=False)
    if table.rows is not None:  # natural repeats were drawn as one row, and so share its key
        probe = probe[np.sort(np.unique(table.rows[probe], return_index=True)[1])]
    for key in _keys(table, columns):
        values = table.values([key], probe)[0]
        order = np.argsort(values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
        opens = np.append(True, values[order[1:]] != values[order[:-1]])[: order.size]
        if not 2 * _LEAST_UNITS < opens.sum() + _LEAST_UNITS < order.size:
            continue
        rows, places = probe[order], place_in_stratum(np.cumsum(opens))
        mates = np.flatnonzero((places > 0) & (places < 4))
        strangers = np.flatnonzero(opens[1:-1] & ~opens[2:]) + 1
        pairs = [Pairs(rows[at], rows[at - 1]) for at in (mates, strangers)]
        if schema.nominal[key]:  # labels have no neighbours, so any other will do
            pairs[1] = Pairs(rows, np.roll(rows, rows.size // 2))
        if not (target := _target_likeness(table, *pairs)):
            continue
        others = _likeness(
            table, columns[columns != key], *(_within_class(table, x) for x in pairs)
        )
        n_fixed = np.count_nonzero(others > 0.8) + 2 * is_named_like_key(schema.names[key])
        if 2 * np.count_nonzero(others > 0.5) >= max(others.size, 3) or (
            target > 0.8 and n_fixed >= 2
        ):
            keyed = table.with_row_data(GROUP, table.values([key])[0])
            units = np.unique(keyed.groups(), return_inverse=True)[1]
            name = schema.names[key]
            message = (
                f"Rows that share their {name!r} repeat one subject, so they were tested and held "
                "out as a group. Declare the subjects with groups= (--groups)."
            )
            if units.max() < 0.85 * n_rows:
                yield units, message


def _keys(table: MemoryTable, columns: Integers) -> list[int]:
    schema = table.schema
    labelled = [j for j, labels in schema.labels.items() if len(labels) >= _LEAST_UNITS]
    labelled.sort(key=lambda j: (-len(schema.labels[j]), schema.tie_rank[j]))
    named = [j for j in schema.tie_order[:1000].tolist() if is_named_like_key(schema.names[j])]
    numbers = _spread(columns[~schema.nominal[columns]], _MOST_KEYS).tolist()
    return list(dict.fromkeys(named[:_MOST_KEYS] + labelled[:_MOST_KEYS] + numbers))


def _near_copies(table: MemoryTable, columns: Integers) -> Iterator[tuple[Integers, str]]:
    """Look for a jump in the distances from a row to its nearest others."""
    n_rows, numbers = table.n_rows, columns[~table.schema.nominal[columns]]
    glance = np.random.default_rng(0).choice(n_rows, min(_GLANCED_ROWS, n_rows), replace=False)
    probes = glance[:_N_PROBES]
    ordered = np.sort(table.values(numbers, probes))
    n_values = np.count_nonzero(ordered[:, 1:] > ordered[:, :-1], axis=1)
    numbers = _spread(numbers[n_values >= _LEAST_UNITS], _MOST_DIMENSIONS)
    if numbers.size < 3:
        return
    # A few probes among some of the rows settle it for most tables.
    few = np.arange(probes.size // 5)
    if _jumps(_nearest(_points(table, numbers, glance), few)[1]).any(axis=1).mean() < 1 / 10:
        return
    points = _points(table, numbers, None)
    nearest, logs = _nearest(points, probes)
    jumps = _jumps(logs)
    if (copied := np.flatnonzero(jumps.any(axis=1))).size < probes.size / 6:
        return
    last, rows = jumps[copied].argmax(axis=1), probes[copied]
    mates, strangers = (Pairs(rows, nearest[copied, last + step]) for step in (0, 1))
    if _target_likeness(table, mates, strangers) > 0.5:
        radius = np.exp(np.median(logs[copied, last] + logs[copied, last + 1]) / 2)
        found = KDTree(points).query(points, 8, eps=1, distance_upper_bound=radius)[1]
        row, rank = np.nonzero(found < n_rows)
        links = coo_array((np.ones(row.size), (row, found[row, rank])), shape=(n_rows, n_rows))
        message = (
            "Many rows are near copies of others, as from oversampling or repeated subjects, so "
            "they were tested and held out in groups. Select before you oversample, or declare the "
            "subjects with groups= (--groups)."
        )
        yield connected_components(links, directed=False)[1], message


def _points(table: MemoryTable, columns: Integers, rows: Integers | None) -> Floats:
    return robust_scores(table.values(columns, rows)).T.astype(np.float32)


def _jumps(logs: Floats) -> Floats:
    """Return the steps between logarithms of distances, with 0 where chance explains one."""
    # In d dimensions, a step of more than t has the probability e^-dt.
    dimensions = np.log(2) / max(np.median(logs[:, -1] - logs[:, logs.shape[1] // 2 - 1]), 0.05)
    steps = np.diff(logs, axis=1)
    return steps * (steps > 4 / dimensions)


def _nearest(points: Floats, probes: Integers) -> tuple[Integers, Floats]:
    """Return each probe's nearest other rows in order, and the logarithms of their distances."""
    n_nearest = min(_MOST_MATES, len(points) // 10) + 2
    nearest, squares = [], np.vecdot(points, points)
    for part in spans(probes.size, (1 << 21) // len(points)):
        apart = squares - 2 * points[probes[part]] @ points.T
        apart[np.arange(len(apart)), probes[part]] = np.inf
        nearest.append(np.argpartition(apart, n_nearest)[:, :n_nearest])
    found = np.concatenate(nearest)
    distances = np.linalg.norm(points[found] - points[probes, None], axis=2)
    order = np.argsort(distances, kind="stable")
    return np.take_along_axis(found, order, 1), np.log(np.sort(distances) + 0.02)


def _orders(
    table: MemoryTable, columns: Integers, positions: Integers | None
) -> Iterator[tuple[Floats, str]]:
    if table.has(TIME):
        yield table.values([TIME])[0], "time"
        return
    yield (np.arange(table.n_rows) if positions is None else positions) * 1.0, "the table's order"
    for date in date_columns(table, columns):
        yield table.values([date])[0], f"time ({table.schema.names[date]!r})"


def date_columns(table: MemoryTable, columns: Integers) -> list[int]:
    """Return the first few dates among ``columns``."""
    return columns[table.schema.of_kind(Kind.DATE)[columns]][:_MOST_DATES].tolist()


def _is_series(table: MemoryTable, columns: Integers, order: Integers) -> bool:
    assert table.target is not None
    steps = np.diff(table.values([TARGET], order)[0])
    # Sorted by the target, every stretch has values of its own, and none could be held out.
    if steps.min() >= 0 or steps.max() <= 0 or np.count_nonzero(steps) < len(table.target.classes):
        return False
    lag = max(order.size // 15, 8)
    at = np.arange(order.size - lag)
    mates, strangers = (Pairs(order[at], order[at + step]) for step in (1, lag))
    if not (target := _target_likeness(table, mates, strangers)):
        return False
    values = table.values(columns, _spread(order, _MOST_PAIRS))
    before, after = values[:, :-1], values[:, 1:]
    unsorted = columns[(before < after).any(axis=1) & (before > after).any(axis=1)]
    mates, strangers = _within_class(table, mates), _within_class(table, strangers)
    # By Bartlett's formula, this product inflates a test statistic by half.
    return target * _proven_likeness(table, unsorted, mates, strangers) > 0.2


def _within_class(table: MemoryTable, pairs: Pairs) -> Pairs:
    """Where mates share a class, every column that is informative about it is alike in them too."""
    classes = table.classes()
    same = classes[pairs.first] == classes[pairs.second]
    return Pairs(pairs.first[same], pairs.second[same])


def _target_likeness(table: MemoryTable, mates: Pairs, strangers: Pairs) -> float:
    """Return the target's likeness, or 0 unless it is both large and significant."""
    return _proven_likeness(table, np.array([TARGET]), mates, strangers)


def _proven_likeness(
    table: MemoryTable, columns: Integers, mates: Pairs, strangers: Pairs
) -> float:
    if min(mates.first.size, strangers.first.size) < _LEAST_UNITS - 1:
        return 0
    near, far = _differences(table, columns, mates, strangers)
    error = np.sqrt(near.var(axis=1) / near.shape[1] + far.var(axis=1) / far.shape[1])
    closer, apart = far.mean(axis=1) - near.mean(axis=1), far.mean(axis=1)
    proven = closer > np.maximum(_LEAST_LIKENESS * apart, _LEAST_ERRORS * error)
    return float((closer[proven] / apart[proven]).max(initial=0))


def _likeness(table: MemoryTable, columns: Integers, mates: Pairs, strangers: Pairs) -> Floats:
    """Return by what share mates differ less than strangers do, in each column that varies."""
    near, far = _differences(table, columns, mates, strangers)
    varied = np.count_nonzero(far, axis=1) >= _LEAST_UNITS / 2
    return 1 - near[varied].mean(axis=1) / far[varied].mean(axis=1)


def _differences(table: MemoryTable, columns: Integers, *pairs: Pairs) -> list[Floats]:
    """Return columns x pairs of squared differences; for labels, whether they differ."""
    assert table.target is not None
    sides = [_spread(side, _MOST_PAIRS) for pair in pairs for side in pair]
    values = table.values(columns, np.concatenate(sides))
    nominal = np.where(
        columns < 0, bool(table.target.classes), table.schema.nominal[columns.clip(0)]
    )
    values = np.where(nominal[:, None], np.nan_to_num(values, nan=-1), robust_scores(values))
    parts = np.split(values, np.cumsum([side.size for side in sides])[:-1], axis=1)
    squares = ((first - second) ** 2 for first, second in zip(parts[::2], parts[1::2], strict=True))
    return [np.where(nominal[:, None], x > 0, x) for x in squares]


def _spread(items: Integers, most: int) -> Integers:
    """Take at most so many, evenly."""
    return items if items.size <= most else items[np.arange(most) * items.size // most]
