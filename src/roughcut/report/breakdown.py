"""The target by the categories or ranges of a column."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from roughcut.arrays import Flags, Floats
from roughcut.prepare.bins import fit_bins
from roughcut.report.words import format_number
from roughcut.results.dossier import Breakdown, Level
from roughcut.table.privacy import LEAST_ROWS
from roughcut.table.schema import Kind
from roughcut.table.table import TARGET, WEIGHT, MemoryTable

_N_RANGES = 6
_MOST_CATEGORIES = 8
_MOST_CLASSES = 7


def break_down(table: MemoryTable, columns: list[int]) -> Breakdown:
    """Average the target within each level of each column, if that has enough rows."""
    weight = table.values([WEIGHT])[0] if table.has(WEIGHT) else np.ones(table.n_rows)
    classes, outcomes = _outcomes(table, weight)

    def level(label: str, rows: Flags) -> Level:
        mass = weight[rows].sum()
        figures = outcomes[:, rows] @ (weight[rows] / mass)
        return Level(label, float(mass / weight.sum()), figures.tolist())

    levels = {
        table.schema.names[column]: [
            level(*x) for x in _levels(table, column) if x[1].sum() >= LEAST_ROWS
        ]
        for column in columns
    }
    return Breakdown(classes, level("", weight > 0).figures, levels)


def _outcomes(table: MemoryTable, weight: Floats) -> tuple[list[str], Floats]:
    """Return the classes to show and their indicators; of two classes, only the rarer."""
    assert table.target is not None
    y, classes = table.values([TARGET]), table.target.classes
    if not classes:
        return [], y
    order = np.argsort(-np.bincount(y[0].astype(np.intp), weight, len(classes)), kind="stable")
    room = _MOST_CLASSES - (len(classes) > _MOST_CLASSES)
    shown = order[1:] if len(classes) == 2 else np.sort(order[:room])
    names, outcomes = [str(classes[x]) for x in shown], (y == shown[:, None]) * 1.0
    if len(classes) <= _MOST_CLASSES:
        return names, outcomes
    rest = f"{len(classes) - room:,} other classes"
    return [*names, rest], np.vstack([outcomes, 1 - outcomes.sum(axis=0)])


def _levels(table: MemoryTable, column: int) -> Iterator[tuple[str, Flags]]:
    values, labels = table.values([column])[0], table.schema.labels.get(column)
    present, kind = ~np.isnan(values), table.schema.kinds[column]
    distinct, counts = np.unique(values[present], return_counts=True)

    def spell(numbers: Floats) -> list[str]:
        if labels is not None:
            return [str(labels[int(code)]) for code in numbers]
        return _spell_dates(numbers) if kind == Kind.DATE else _spell_numbers(numbers)

    few, rare = distinct.size <= _MOST_CATEGORIES, (counts < LEAST_ROWS).any()
    if few and not rare:
        yield from zip(spell(distinct), values == distinct[:, None], strict=True)
    elif few or table.schema.nominal[column] or (labels and rare):
        common = np.argsort(-counts, kind="stable")[: _MOST_CATEGORIES - 1]
        shown = distinct[common[counts[common] >= LEAST_ROWS]]  # or it would name its rows
        shown = shown if table.schema.nominal[column] else np.sort(shown)
        yield from zip(spell(shown), values == shown[:, None], strict=True)
        yield f"({distinct.size - shown.size:,} others)", present & ~np.isin(values, shown)
    else:
        cuts = fit_bins(table, [column], "frequency", _N_RANGES).cut_points(0)
        starts = distinct[np.searchsorted(distinct, cuts)]
        words = spell(starts)
        between = [f"{low} to < {high}" for low, high in pairwise(words)]
        if kind == Kind.NUMBER and np.all(distinct == distinct.round()) and all(abs(starts) < 1e4):
            words = [f"{start:.0f}" for start in starts]
            between = [
                f"{a:.0f}" + (f" to {b - 1:.0f}" if b - a > 1 else "") for a, b in pairwise(starts)
            ]
        ranges = [f"< {words[0]}", *between, f"≥ {words[-1]}"] if words else ["(any value)"]
        place = np.searchsorted(starts, values, "right")
        yield from ((label, present & (place == at)) for at, label in enumerate(ranges))
    yield "(missing)", ~present


def _spell_numbers(numbers: Floats) -> list[str]:
    """Use the fewest digits that tell the numbers apart."""
    for digits in range(3, 18):
        words = [format_number(number, digits) for number in numbers.tolist()]
        if len(set(words)) == len(words):
            break
    return words


def _spell_dates(seconds: Floats) -> list[str]:
    moments = seconds.astype("datetime64[s]")
    days = np.datetime_as_string(moments, "D")
    return (days if np.unique(days).size == days.size else moments.astype(str)).tolist()
