"""The target by the categories or ranges of a column, and of two that act together."""

from collections.abc import Iterator
from itertools import combinations, islice, pairwise
from math import comb
from typing import NamedTuple

import numpy as np
lazy from scipy.special import chdtrc

from roughcut.arrays import Flags, Floats, Integers
from roughcut.measures.significance import bonferroni
from roughcut.measures.survival import RiskSets
from roughcut.prepare.bins import fit_bins
from roughcut.report.words import format_number
from roughcut.results.dossier import Breakdown, Level, Pair
from roughcut.table.privacy import LEAST_ROWS
from roughcut.table.schema import SURVIVAL, Kind
from roughcut.table.table import TARGET, MemoryTable

_N_RANGES = 6
_MOST_CATEGORIES = 8
_MOST_CLASSES = 7
_MOST_PAIRS = 6
# With fewer rows, a pair's numbers are cut in halves, and not in quarters.
_ROWS_FOR_QUARTERS = 200


class _Coded(NamedTuple):
    labels: list[str]
    codes: Integers


def break_down(table: MemoryTable, columns: list[int]) -> Breakdown:
    """Average the target within each level of each column, if that has enough rows."""
    assert table.target is not None
    weight = exposure = table.row_weights()
    classes, outcomes = _outcomes(table, weight)
    if table.target.task == SURVIVAL:
        risks = RiskSets(table.truth(), weight)
        exposure = risks.at(np.zeros(table.n_rows)).expected + 1e-12 * weight
        outcomes = (risks.events / exposure)[None]

    def figures(rows: Flags) -> list[float]:
        if rows.sum() < LEAST_ROWS or not (mass := exposure[rows].sum()):
            return []
        return (outcomes[:, rows] @ (exposure[rows] / mass)).tolist()

    names = table.schema.names
    levels = {
        names[column]: [
            Level(label, float(weight[rows].sum() / weight.sum()), found)
            for label, rows in _levels(table, column, _N_RANGES)
            if (found := figures(rows))
        ]
        for column in columns
    }
    coded, pairs = [_coded(table, column) for column in columns], []
    for a, b, figure in islice(_interactions(coded, outcomes, exposure), _MOST_PAIRS):
        down, across = coded[a], coded[b]
        cells = [
            [figures((down.codes == i) & (across.codes == j)) for j in range(len(across.labels))]
            for i in range(len(down.labels))
        ]
        shown = [[x[figure] if x else None for x in row] for row in cells]
        both = names[columns[a]], names[columns[b]]
        pairs.append(Pair(both, (down.labels, across.labels), figure, shown))
    overall = (outcomes @ (exposure / exposure.sum())).tolist()
    first = table.target.several[0].name if table.several else None
    return Breakdown(classes, overall, levels, pairs, first_target=first)


def _coded(table: MemoryTable, column: int) -> _Coded:
    """Number a column's coarse levels. The rows of a level that is too small come last."""
    n_ranges = 4 if table.n_rows >= _ROWS_FOR_QUARTERS else 2
    levels = {x: rows for x, rows in _levels(table, column, n_ranges) if rows.sum() >= LEAST_ROWS}
    return _Coded(list(levels), np.argmax([*levels.values(), np.full(table.n_rows, True)], axis=0))


def _interactions(
    coded: list[_Coded], outcomes: Floats, weight: Floats
) -> Iterator[tuple[int, int, int]]:
    """Yield pairs that add more together than one of them shows alone, and for which outcome."""
    weight = weight / weight.sum()
    centred = outcomes - (outcomes @ weight)[:, None]
    centred /= np.abs(centred).max(axis=1, keepdims=True) + 1e-300  # or squares might overflow
    terms = centred * weight
    noise = np.square(terms).sum(axis=1) + 1e-300

    def chi_square(codes: Integers) -> Floats:
        sums = np.array([np.bincount(codes, x) for x in terms])
        return (sums**2 / np.bincount(codes, weight).clip(1e-300)).sum(axis=1) / noise

    alone, found = [chi_square(x.codes) for x in coded], []
    alpha = bonferroni(comb(len(coded), 2) * len(outcomes))
    for a, b in combinations(range(len(coded)), 2):
        freedom = [max(len(coded[x].labels) - 1, 0) for x in (a, b)]
        joint = chi_square(coded[a].codes * (len(coded[b].labels) + 1) + coded[b].codes)
        gains, both = joint - alone[a] - alone[b], freedom[0] * freedom[1]
        figure = int(gains.argmax())
        weaker, flatter = min((alone[x].sum() - freedom[x == b] * gains.size, x) for x in (a, b))
        excess = gains.sum() - both * gains.size
        # Where one of them is flat, its own levels add to what chance gives the pair.
        p_value = chdtrc(both + max(freedom), max(gains[figure], 0))
        if both and excess > weaker and p_value < alpha:
            found.append((-excess, a, b, figure, flatter))
    explained: set[int] = set()
    for _, a, b, figure, flatter in sorted(found):
        if flatter not in explained:
            explained |= {a, b}
            yield a, b, figure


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


def _levels(table: MemoryTable, column: int, n_ranges: int) -> Iterator[tuple[str, Flags]]:
    values, labels = table.values([column])[0], table.schema.labels.get(column)
    present, kind = ~np.isnan(values), table.schema.kinds[column]
    distinct, counts = np.unique(values[present], return_counts=True)

    def spell(numbers: Floats) -> list[str]:
        if labels is not None:
            return [str(labels[int(code)]) for code in numbers]
        return spell_dates(numbers) if kind == Kind.DATE else _spell_numbers(numbers)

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
        cuts = fit_bins(table, [column], "frequency", n_ranges).cut_points(0)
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


def spell_dates(seconds: Floats) -> list[str]:
    """Write moments as days, or with their times if days do not tell them apart."""
    moments = seconds.astype("datetime64[s]")
    days = np.datetime_as_string(moments, "D")
    return (days if np.unique(days).size == days.size else moments.astype(str)).tolist()
