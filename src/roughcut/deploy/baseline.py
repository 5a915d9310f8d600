"""Summarises a column at fit, and counts new values in the same bins."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.results.checks import Baseline
from roughcut.table.privacy import LEAST_ROWS, values_in
from roughcut.table.schema import Kind, Schema
from roughcut.table.table import MemoryTable

_MOST_ROWS, _LEAST_ROWS, _MOST_CELLS = 10_000, 100, 1 << 22
_MOST_LABELS = 20
_DECILES, _QUARTILES = np.linspace(0, 1, 11), np.linspace(0, 1, 5)
_LARGEST = 1e300


class Baselines(Mapping[int, Baseline]):
    """The baselines of some columns, made on request: a wide fit would spend its time on them.

    Until then it holds a sample of their values. A pickle or a copy holds only the baselines.
    """

    def __init__(self, schema: Schema, table: MemoryTable, columns: Sequence[int]) -> None:
        most = int(np.clip(_MOST_CELLS // max(len(columns), 1), _LEAST_ROWS, _MOST_ROWS))
        self._is_whole = table.n_rows <= most
        if not self._is_whole:
            table = table.take(np.sort(np.random.default_rng(0).choice(table.n_rows, most, False)))
        values = values_in(schema, table, columns)
        for place, column in enumerate(columns):
            if column in schema.labels:  # a rare label counts as an unseen one
                rare = np.isnan(values[place]) & ~np.isnan(table.values([column])[0])
                values[place, rare] = np.inf
        self._schema = schema
        self._held: dict[int, Floats | Baseline] = dict(zip(columns, values, strict=True))

    def __getitem__(self, column: int) -> Baseline:
        held = self._held[column]
        if isinstance(held, Baseline):
            return held
        if (labels := self._schema.labels.get(column)) is not None:
            made = _of_labels(held, len(labels), self._is_whole)
        else:
            made = _of_numbers(held, self._schema.kinds[column])
        self._held[column] = made
        return made

    def __iter__(self) -> Iterator[int]:
        return iter(self._held)

    def __len__(self) -> int:
        return len(self._held)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def count_values(baseline: Baseline, values: Floats, n_labels: int | None) -> Integers:
    """Count values as ``baseline.counts`` does. Codes from ``n_labels`` up are unseen labels."""
    points = np.array(baseline.points)
    missing = np.count_nonzero(np.isnan(values))
    if n_labels is not None:
        by_code = np.bincount(values[values < n_labels].astype(np.intp), minlength=n_labels)
        own = by_code[points.astype(np.intp)]
        bins = np.append(own, by_code.sum() - own.sum())
    else:
        low, high = baseline.limits or (-np.inf, np.inf)
        bins = np.diff(np.sort(values).searchsorted([low, *points, np.nextafter(high, np.inf)]))
    return np.append(bins, [values.size - missing - bins.sum(), missing])


def _of_labels(codes: Floats, n_labels: int, is_whole: bool) -> Baseline:
    sizes = np.bincount(codes[codes < n_labels].astype(np.intp), minlength=n_labels)
    common = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_LABELS]).tolist()
    counts = count_values(Baseline(common, None, []), codes, n_labels)
    # Had any one of their rows been new, these labels would have been unseen (Good-Turing).
    counts[-2] += is_whole * sizes[sizes == LEAST_ROWS].sum()
    return Baseline(common, None, counts.tolist())


def _of_numbers(values: Floats, kind: Kind) -> Baseline:
    ordered = np.sort(values[np.abs(values) < _LARGEST])
    if not ordered.size:
        return Baseline([], None, count_values(Baseline([], None, []), values, None).tolist())
    # The extremes belong to single rows, so the range leaves out a few at each end.
    trim = min(LEAST_ROWS - 1, (ordered.size - 1) // 2)
    inner = ordered[trim : ordered.size - trim]
    # Quartiles of the distinct values matter where one value, such as 0, fills most rows.
    edges = np.union1d(
        np.quantile(inner, _DECILES, method="nearest"),
        np.quantile(np.unique(inner), _QUARTILES, method="nearest"),
    )
    apart = np.diff(edges, prepend=-np.inf, append=np.inf)
    room = np.minimum(apart[:-1], apart[1:]) if edges.size > 1 else np.abs(edges) + (edges == 0)
    steps = 10 ** np.floor(np.log10(np.maximum(room / 4, 1 / _LARGEST)))
    # Cuts lie half a step from a round number: they give no value away, and no tie falls on one.
    rounded = np.rint(edges / steps) * steps
    sizes = ordered.searchsorted(edges, "right") - ordered.searchsorted(edges)
    set_apart = (sizes > max(LEAST_ROWS, ordered.size / 20)) | (edges == edges[0])
    cuts = np.union1d(rounded + 0.55 * steps, (rounded - 0.55 * steps)[set_apart])
    points = [float(f"{cut:.12g}") for cut in cuts.tolist()]
    low, high = points[0], points[-1]
    # A tenth of the least positive value is implausible too, as is a whole range beyond the ends.
    reach = high - low
    limits = [
        max(low - reach, low / 10) if low > 0 else low - reach,
        min(high + reach, high / 10) if high < 0 else high + reach,
    ]
    plausible = None if kind == Kind.DATE else [float(f"{x:.12g}") for x in limits]
    blank = Baseline(points, plausible, [])
    return blank._replace(counts=count_values(blank, values, None).tolist())
