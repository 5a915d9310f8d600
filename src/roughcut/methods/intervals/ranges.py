"""Puts intervals into words: the value ranges that point to one class."""

from typing import Any

import numpy as np

from roughcut.methods.intervals.relevance import Intervals, Relevance
from roughcut.prepare.bins import Bins
from roughcut.table.schema import Kind, Label, Schema

Range = dict[str, Any]

_MOST_NOTED = 3
_LATEST_SECONDS = 1e15


def find_ranges(
    intervals: Intervals, relevance: Relevance, schema: Schema, classes: list[Label]
) -> dict[int, list[Range]]:
    """List semi-exclusive intervals by their column's place. Neighbours of one class merge."""
    bins, counted = intervals.coded.bins, np.flatnonzero(relevance.exclusive)
    ranges: dict[int, list[Range]] = {}
    if not counted.size:
        return ranges
    owners, leaders = intervals.owners[counted], intervals.leaders[counted]
    codes = counted - intervals.starts[owners]
    opens = bins.nominal[owners] | (codes == bins.n_bins[owners]) | (codes == 0)
    opens[1:] |= (np.diff(counted) != 1) | (np.diff(leaders) != 0)
    firsts = np.flatnonzero(np.append(True, opens[1:]))
    lasts = np.append(firsts[1:], counted.size) - 1
    rows = np.add.reduceat(intervals.sizes[counted], firsts)
    class_rows = np.add.reduceat(intervals.counts[counted, leaders], firsts)
    found = np.array(
        [owners[firsts], codes[firsts], codes[lasts], leaders[firsts], rows, class_rows]
    )
    for place, first, last, leader, size, own in found.T.tolist():
        ranges.setdefault(place, []).append(
            describe_span(bins, schema, place, first, last)
            | {"class": classes[leader], "class_rows": own, "rows": size}
        )
    return ranges


def describe_span(bins: Bins, schema: Schema, place: int, first: int, last: int) -> Range:
    """Word a run of a column's intervals. It holds ``low <= value < high``; None is no bound."""
    column, n_bins = int(bins.columns[place]), bins.n_bins[place]
    if first == n_bins:
        return {"range": "a missing value", "low": None, "high": None}
    if bins.nominal[place]:
        return {"range": repr(schema.labels[column][first]), "low": None, "high": None}
    low = float(bins.cuts[place, first - 1]) if first else None
    high = float(bins.cuts[place, last]) if last + 1 < n_bins else None

    def spell(value: float) -> str:
        if column in schema.labels:
            labels = schema.labels[column]
            return repr(labels[min(int(np.ceil(value)), len(labels) - 1)])
        if schema.kinds[column] == Kind.DATE and abs(value) < _LATEST_SECONDS:
            return str(np.datetime64(round(value), "s")).removesuffix("T00:00:00")
        # Large numbers, such as years or times, need the digits that tell their cuts apart.
        digits = 5
        close = [other for other in marks if 0 < abs(other - value) <= 1e-3 * abs(value)]
        while digits < 17 and any(f"{x:.{digits}g}" == f"{value:.{digits}g}" for x in close):
            digits += 1
        return (
            f"{value:.{digits}g}" if not 1e5 <= abs(value) < 1e15 or digits > 5 else f"{value:.0f}"
        )

    marks = (bins.values if bins.exact[place] else bins.cuts)[place].tolist()
    if bins.exact[place]:
        text = " to ".join(spell(marks[code]) for code in sorted({first, last}))
    elif low is None:
        text = "any value" if high is None else f"below {spell(high)}"
    else:
        text = f"{spell(low)} or more" if high is None else f"{spell(low)} to below {spell(high)}"
    return {"range": text, "low": low, "high": high}


def tell_ranges(ranges: list[Range]) -> str:
    """Say where the largest few ranges point."""
    largest = sorted(ranges, key=lambda found: -found["rows"])[:_MOST_NOTED]
    parts = [
        f"{x['range']} points to {x['class']!r} ({x['class_rows']:,} of {x['rows']:,} rows)"
        for x in largest
    ]
    if len(ranges) > len(largest):
        parts.append(f"and {len(ranges) - len(largest):,} more")
    return "; ".join(parts)
