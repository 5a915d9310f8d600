"""Where a page's dots and bars go, as shares of the width and height, so that any width serves."""

import math
from collections.abc import Callable, Collection
from typing import NamedTuple

from roughcut.report.words import format_number, rate
from roughcut.results.dossier import Breakdown, Curve, Level, Pair, Score
from roughcut.table.schema import Name

_MARGIN = 0.02


class Dot(NamedTuple):
    """A score's place, measured from the top left."""

    score: Score
    x: float
    y: float


class Plot(NamedTuple):
    """A size curve laid out. A tick is a place and a label."""

    dots: list[Dot]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    all_columns: float


class Bar(NamedTuple):
    """One level's bar, in parts of these ``widths``; ``share`` is its share of the rows."""

    label: str
    start: float
    widths: list[float]
    figure: str
    share: float


class Card(NamedTuple):
    """One column's bars, where the figure of all rows lies, and whom it acts together with."""

    name: Name
    rows: list[Bar]
    mark: float | None
    partners: list[Name]


class PairCard(NamedTuple):
    """A pair's cells, each as a figure and a shade from 0 to 1."""

    pair: Pair
    rows: list[list[tuple[str, float]]]


def lay_out_curve(curve: Curve) -> Plot:
    """Place the scores between round ticks."""
    values = [score.mean for score in (*curve.points, curve.all_columns)]
    low, high = min(values), max(values)
    # A narrow axis would make noise look like a trend. An error has the target's units.
    least = 0.2 * (abs(low) or 1) if curve.metric.startswith("neg_") else 0.2
    padding = max(least - (high - low), 0) / 2
    low, high = low - padding, min(high + padding, max(1, high))
    step = _round_step((high - low) / 6)
    first, last = math.floor(low / step + 0.05), math.ceil(high / step - 0.05)
    widest = max(curve.n_kept, 1)

    def down(value: float) -> float:
        return (last - value / step) / (last - first)

    def across(size: int) -> float:
        return _MARGIN + (1 - 2 * _MARGIN) * size / widest

    form = "z.1f" if 0.1 <= step < 10 else "z.2f" if 0.01 <= step < 10 else "z.3g"
    return Plot(
        [Dot(point, across(point.size), down(point.mean)) for point in curve.points],
        [(across(x), f"{x:,}") for x in range(0, widest + 1, math.ceil(_round_step(widest / 12)))],
        [(down(tick * step), format(tick * step, form)) for tick in range(first, last + 1)],
        down(curve.all_columns.mean),
    )


def figure_speller(breakdown: Breakdown) -> Callable[[float], str]:
    """Return a format with enough digits to tell the target's figures apart."""
    if breakdown.classes:
        return rate
    figures = [x.figures[0] for own in breakdown.columns.values() for x in own] + breakdown.overall
    spread, size = max(figures) - min(figures), max(map(abs, figures))
    if not 1e-12 * size < spread < size / 10:
        return format_number
    return f"{{:,.{max(1 - math.floor(math.log10(spread)), 0)}f}}".format


def lay_out_cards(breakdown: Breakdown, leaks: Collection[Name]) -> list[Card]:
    """Scale the bars alike on all cards. Leaks have their own scale, or they would dwarf the rest.

    A class's share is drawn from zero, and a mean from that of all rows.
    """
    single, spell = len(breakdown.overall) == 1, figure_speller(breakdown)
    overall = breakdown.overall[0]
    origin = 0 if breakdown.classes else overall

    def card(name: Name, levels: list[Level]) -> Card:
        alike = (own for x, own in breakdown.columns.items() if (x in leaks) == (name in leaks))
        figures = [origin, overall, *(level.figures[0] for own in alike for level in own)]
        low, high = min(figures), max(figures)

        def place(value: float) -> float:
            return (value - low) / ((high - low) or 1)

        def bar(level: Level) -> Bar:
            if not single:
                return Bar(level.label, 0, level.figures, "", level.share)
            start, end = sorted([place(origin), place(level.figures[0])])
            return Bar(level.label, start, [end - start], spell(level.figures[0]), level.share)

        partners = [x for pair in breakdown.pairs if name in pair.names for x in pair.names]
        mark = place(overall) if single else None
        return Card(name, list(map(bar, levels)), mark, [x for x in partners if x != name])

    return [card(*entry) for entry in breakdown.columns.items()]


def lay_out_pairs(breakdown: Breakdown) -> list[PairCard]:
    """Shade each pair's cells from its lowest figure to its highest."""
    spell = figure_speller(breakdown)

    def grid(pair: Pair) -> PairCard:
        known = [x for row in pair.cells for x in row if x is not None] or [0]
        low, span = min(known), (max(known) - min(known)) or 1
        cells = [
            [("", 0) if x is None else (spell(x), (x - low) / span) for x in row]
            for row in pair.cells
        ]
        return PairCard(pair, cells)

    return list(map(grid, breakdown.pairs))


def _round_step(least: float) -> float:
    unit = 10.0 ** math.floor(math.log10(least))
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= least)
