"""Cuts columns into bins: equal frequency, equal width or Fayyad-Irani MDL."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from roughcut.arrays import Flags, Floats, Integers, starts_of
from roughcut.errors import InputError, check_choice, check_count
from roughcut.kernels.bins import assign_bins, frequency_edges
from roughcut.measures.mdl import mdl_edges
from roughcut.prepare.distinct import tally_discrete
from roughcut.prepare.sample import representative_rows
from roughcut.table.schema import Name
from roughcut.table.table import TARGET, Columns, MemoryTable, Table, only_part

STRATEGIES = ("frequency", "width", "mdl")
MOST_BINS = 1024
_MOST_DEFAULT_BINS = 10
_TARGET_BINS = 5


@dataclass(frozen=True)
class Bins:
    """How ``columns`` become codes: 0 to ``n_bins - 1``, and ``n_bins`` for a missing value.

    Arrays have one entry per column. A value's bin is the number of its column's ``cuts`` at or
    below it. Where ``exact``, each bin is one of the column's ``values``. A ``nominal`` column
    has no cuts: its categories are its bins.
    """

    columns: Integers
    n_bins: Integers
    has_missing: Flags
    nominal: Flags
    exact: Flags
    cuts: Floats
    values: Floats

    @property
    def n_levels(self) -> Integers:
        """Count the codes that the fitted rows use."""
        return self.n_bins + self.has_missing

    def subset(self, places: Integers) -> Bins:
        """Return the bins of the columns at these places."""
        return Bins(*(field[places] for field in vars(self).values()))

    def cut_points(self, place: int) -> Floats:
        """Return the cuts of the column at a place in ``columns``."""
        return self.cuts[place, : 0 if self.nominal[place] else max(self.n_bins[place] - 1, 0)]

    def encode(self, values: Floats, part: slice = slice(None), dtype: Any = np.int32) -> Integers:
        """Code a columns x rows block of ``columns[part]``."""
        codes = np.empty(values.shape, dtype)
        n_cuts = np.where(self.nominal[part], -1, np.maximum(self.n_bins[part] - 1, 0))
        assign_bins(values, self.cuts[part], n_cuts, self.n_bins[part], codes)
        return codes

    def describe(self, names: list[Name]) -> CutPoints:
        """Return the cut points of each column that was really cut, by name."""
        cut = ~self.nominal & ~self.exact
        n_cuts = np.maximum(self.n_bins[cut] - 1, 0)
        own = [names[column] for column in self.columns[cut].tolist()]
        return CutPoints(own, self.cuts[cut, : n_cuts.max(initial=0)], n_cuts)


class CutPoints(Mapping[Name, list[float]]):
    """Lists of cuts that are made on request: making all would be half of a wide table's fit."""

    def __init__(self, names: list[Name], cuts: Floats, n_cuts: Integers) -> None:
        self._names, self._cuts, self._n_cuts = names, cuts, n_cuts

    def __getitem__(self, name: Name) -> list[float]:
        place = self._places[name]
        return self._cuts[place, : self._n_cuts[place]].tolist()

    def __iter__(self) -> Iterator[Name]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(dict(self))

    @cached_property
    def _places(self) -> dict[Name, int]:
        return {name: place for place, name in enumerate(self._names)}


def fit_bins(
    table: Table, columns: Columns, strategy: str, n_bins: int | None, *, keep_values: bool = True
) -> Bins:
    """Find bins for ``columns``. With ``keep_values``, a column of few values keeps them all.

    Without ``n_bins``, up to 10 values are kept, and other columns get ``default_bins``.
    """
    check_choice("binning", strategy, STRATEGIES)
    check_count("n_bins", n_bins, 2, optional=True)
    n_cut = n_bins or (_MOST_DEFAULT_BINS if strategy == "mdl" else default_bins(table.n_rows))
    n_bins = n_bins or _MOST_DEFAULT_BINS
    if n_bins > MOST_BINS:
        raise InputError(f"n_bins can be at most {MOST_BINS:,}, not {n_bins:,}.")
    if strategy == "mdl" and table.target is None:
        raise InputError("MDL binning requires y to be passed, but the target y is None.")
    columns = np.asarray(columns, dtype=np.intp)
    nominal = table.schema.nominal[columns]
    has_missing = table.profile.missing[columns] > 0
    bins = _blank_bins(columns, has_missing, nominal, n_bins)
    bins.n_bins[nominal] = [len(table.schema.labels[j]) for j in columns[nominal].tolist()]
    todo = ~nominal
    whole = only_part(table)
    if keep_values and whole and (ready := whole.small_integers):
        few = todo & (ready.n_values[columns] <= n_bins)
        kept = ready.values[columns[few], :n_bins]
        bins.values[few, : kept.shape[1]] = kept
        bins.cuts[few, : kept.shape[1] - 1] = _between(kept[:, :-1], kept[:, 1:])
        bins.n_bins[few], bins.exact[few] = ready.n_values[columns[few]], True
        todo &= ~few
    places: Integers = np.flatnonzero(todo)
    if not places.size:
        return bins
    rows = whole or representative_rows(table, columns)
    if not whole:
        counted = _cut_by_counts(table, rows, bins, places, n_cut)
        if strategy != "frequency":
            bins.exact[places] &= keep_values
            counted = bins.exact[places]
        places = places[~counted]
    elif strategy == "width" and keep_values:
        places = _keep_few_values(whole, bins, places, n_cut)
    if strategy == "width":
        _cut_by_width(table, bins, places, n_cut)
    elif places.size:
        table.note("the cut points of continuous columns", rows.n_rows)
        _cut_by_order(rows, bins, places, n_cut)
        if strategy == "mdl":
            _cut_by_classes(rows, bins, places[~(bins.exact[places] & keep_values)])
    return bins


def _cut_by_order(table: MemoryTable, bins: Bins, places: Integers, n_cut: int) -> None:
    def cut(ordered: Floats, before: Integers, part: slice) -> None:
        _cut_by_frequency(ordered, before, bins, places[part], n_cut)

    table.map_sorted(cut, bins.columns[places])


def default_bins(n_rows: int) -> int:
    """Return as many bins as leave the table of two columns and the class well filled."""
    return int(np.clip(round(n_rows ** (1 / 3) / 1.5), 3, _MOST_DEFAULT_BINS))


def class_codes(table: MemoryTable) -> tuple[Integers, int]:
    """Return each row's class and the number of classes. A numeric target is cut into five."""
    assert table.target is not None
    values = table.values([TARGET])
    if table.target.classes:
        return values[0].astype(np.int32), len(table.target.classes)
    bins = target_bins(table, [])
    return bins.encode(values)[0], int(bins.n_bins[0])


def target_bins(table: Table, columns: Columns) -> Bins:
    """Return the bins that turn the target into classes.

    A table that is read in parts has a numeric target cut on its sample of ``columns``.
    """
    assert table.target is not None
    nominal, place = np.array([bool(table.target.classes)]), np.arange(1)
    bins = _blank_bins(np.array([TARGET]), np.zeros(1, bool), nominal, _TARGET_BINS)
    if nominal[0]:
        bins.n_bins[0] = len(table.target.classes)
        return bins
    rows = representative_rows(table, columns)
    if rows.n_rows == table.n_rows or not _cut_by_counts(table, rows, bins, place, _TARGET_BINS)[0]:
        table.note("the cut points of the target", rows.n_rows)
        _cut_by_order(rows, bins, place, _TARGET_BINS)
    return bins


def _blank_bins(columns: Integers, has_missing: Flags, nominal: Flags, n_bins: int) -> Bins:
    count = columns.size
    cuts, values = np.full((count, n_bins - 1), np.nan), np.full((count, n_bins), np.nan)
    return Bins(
        columns,
        np.zeros(count, np.int64),
        has_missing,
        nominal,
        np.zeros(count, bool),
        cuts,
        values,
    )


def _cut_by_counts(
    table: Table, sample: MemoryTable, bins: Bins, places: Integers, n_cut: int
) -> Flags:
    """Cut the discrete columns by their values' counts over all rows, and flag them."""
    tallies = tally_discrete(table, sample, bins.columns[places])
    counted = np.isin(bins.columns[places], list(tallies))
    for place in places[counted].tolist():
        tally = tallies[bins.columns[place]]
        # The missing value at the end serves a column that has no value at all.
        ordered, before = np.append(tally.keys, np.nan), starts_of(np.append(tally.counts, 0))
        _cut_by_frequency(ordered[None], before, bins, np.array([place]), n_cut)
    return counted


def _cut_by_frequency(
    ordered: Floats, before: Integers, bins: Bins, places: Integers, n_cut: int
) -> None:
    most = bins.values.shape[1]
    edges, n_values = np.full((len(ordered), most), -1), np.empty(len(ordered), np.int64)
    frequency_edges(ordered, before, n_cut, edges, n_values)
    firsts = np.where(edges >= 0, np.take_along_axis(ordered, edges, axis=1), np.nan)
    lasts = np.take_along_axis(ordered, np.maximum(edges[:, 1:] - 1, 0), axis=1)
    bins.cuts[places], bins.values[places] = _between(lasts, firsts[:, 1:]), firsts
    bins.n_bins[places], bins.exact[places] = (edges >= 0).sum(axis=1), n_values <= most


def _keep_few_values(table: MemoryTable, bins: Bins, places: Integers, n_cut: int) -> Integers:
    """Give the columns of few values a bin for each, and return the places of the others."""
    most = bins.values.shape[1]
    # A glance at a few rows shows that most columns have too many values to keep.
    glance = np.sort(table.values(bins.columns[places], slice(0, min(table.n_rows, 8 * most))))
    few = places[np.count_nonzero(glance[:, 1:] > glance[:, :-1], axis=1) < most]
    _cut_by_order(table, bins, few, n_cut)
    return places[~bins.exact[places]]


def _cut_by_width(table: Table, bins: Bins, places: Integers, n_cut: int) -> None:
    low, high = (end[bins.columns[places], None] for end in (table.profile.low, table.profile.high))
    with np.errstate(all="ignore"):
        step = high / n_cut - low / n_cut
        cuts = low + step * np.arange(1, n_cut)
        # Rounding makes a cut such as 0.30000000000000004 the 0.3 that the data holds.
        scale = 10.0 ** (11 - np.floor(np.log10(step)))
        cuts = np.where(np.abs(cuts * scale) < 2**52, np.round(cuts * scale) / scale, cuts)
    bins.cuts[places, : n_cut - 1] = cuts
    bins.n_bins[places] = np.where(step[:, 0] > 0, n_cut, 1)


def _cut_by_classes(table: MemoryTable, bins: Bins, places: Integers) -> None:
    classes = class_codes(table)[0]

    def cut(block: Floats, part: slice) -> None:
        for values, place in zip(block, places[part], strict=True):
            order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
            ordered = values[order]
            edges = mdl_edges(ordered, classes[order], most=bins.cuts.shape[1])
            bins.cuts[place, : edges.size] = _between(ordered[edges - 1], ordered[edges])
            bins.n_bins[place], bins.exact[place] = edges.size + 1, False

    table.map_columns(cut, bins.columns[places])


def _between(lower: Floats, upper: Floats) -> Floats:
    """Return a cut above ``lower`` and at most ``upper``: halfway where floats allow."""
    with np.errstate(invalid="ignore"):
        halfway = lower / 2 + upper / 2
    return np.where(halfway > lower, halfway, upper)
