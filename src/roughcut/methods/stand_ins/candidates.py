"""A bounded sample of the usable columns, and a quick look for the few worth a mapping."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
from roughcut.kernels.workers import spans
from roughcut.measures.partition import Partition
from roughcut.methods.stand_ins.scales import Predictor, Response
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.coded import CodedTable
from roughcut.prepare.counting.counts import code_rows
from roughcut.prepare.sample import draw_sample
from roughcut.table.privacy import values_in
from roughcut.table.schema import Schema
from roughcut.table.store import Store
from roughcut.table.table import MemoryTable, Table

_MOST_ROWS, _LEAST_ROWS, _MOST_CELLS = 4096, 512, 1 << 22
_CACHED_CELLS = 1 << 16
_ALL_PAIRS_UP_TO = 256
_PAIR_LEADERS = 8
_MOST_PAIRED_LEVELS = 64


class Candidates:
    """The ``values`` of ``columns`` in a sample of rows. A column is its place among those.

    They are coded by ``schema``, in which a rare label is a missing value, so no mapping holds one.
    """

    def __init__(self, table: Table, schema: Schema, columns: Integers, seed: int) -> None:
        most = int(np.clip(_MOST_CELLS // columns.size, _LEAST_ROWS, _MOST_ROWS))
        sample = draw_sample(table, columns, most, seed)
        # The sample holds equal rows once; put them back in proportion.
        ends = np.cumsum(sample.copies)
        picks = np.linspace(0, ends[-1], min(ends[-1], most), endpoint=False)
        rows = sample.table.take(np.searchsorted(ends, picks, side="right"))
        self.columns, self.values = columns, values_in(schema, rows, columns.tolist())
        own = list(enumerate(columns.tolist()))
        self.kinds = [schema.kinds[column] for _, column in own]
        labels = {place: schema.labels[column] for place, column in own if column in schema.labels}
        by_place = Schema([schema.names[x] for _, x in own], schema.named, self.kinds, labels)
        row_data = {x: rows.values([x])[0] for x in rows.store.vectors if x < 0}
        store = Store(self.values.T, row_data)
        self.table = MemoryTable(by_place, store, rows.n_rows, rows.workers, rows.target)
        self._unmasked = rows
        self._sources: dict[tuple[int, bool], Predictor] = {}

    def source(self, place: int, *, paired: bool) -> Predictor:
        """Return a column on its axis, which is coarser if it is one of two."""
        if (place, paired) not in self._sources:
            n_knots = round(self.table.n_rows ** (1 / 3) * (0.55 if paired else 1.3))
            source = Predictor.of(self.values[place], self.kinds[place], max(n_knots, 4))
            self._sources[place, paired] = source
        return self._sources[place, paired]

    def has_few_levels(self, place: int) -> bool:
        """Tell whether a column's categories, if any, are few enough to serve in a pair."""
        return bool(self._coded.n_levels[place] <= _MOST_PAIRED_LEVELS)

    def has_value(self, place: int) -> Flags:
        """Flag the rows in which a column has a value, if only a rare label."""
        return ~np.isnan(self._unmasked.values([int(self.columns[place])])[0])

    def equal(self, first: int, second: int) -> bool:
        """Tell whether two columns hold the same values."""
        pair = self.columns[[first, second]].tolist()
        labels = [self._unmasked.schema.labels.get(column) for column in pair]
        values = self._unmasked.values(pair)
        return labels[0] == labels[1] and np.array_equal(values[0], values[1], equal_nan=True)

    def informative(
        self, classes: Integers, allowed: Flags, count: int, given: int | None = None
    ) -> list[int]:
        """Return the columns that say the most about ``classes``, beyond chance."""
        coded = self._coded.with_classes(Partition(classes, int(classes.max()) + 1))
        return _best(coded.information([] if given is None else [given]).excess, allowed, count)

    def correlated(self, response: Response, allowed: Flags, count: int) -> list[int]:
        """Return the columns that come nearest to the response on a straight line."""
        return _best(np.square(self._unit @ response.scores).sum(axis=1), allowed, count)

    def linear_pairs(self, response: Response, allowed: Flags, count: int) -> list[tuple[int, int]]:
        """Return the pairs that come nearest to the response on a plane."""
        alone = self._unit @ response.scores
        strength = np.square(alone).sum(axis=1)
        if allowed.size <= _ALL_PAIRS_UP_TO:
            leaders = np.flatnonzero(allowed)
            overlap = self._correlations[leaders]
        else:
            leaders = np.array(_best(strength, allowed, _PAIR_LEADERS), np.intp)
            overlap = self._unit[leaders] @ self._unit.T
        both = strength[leaders, None] + strength - 2 * overlap * (alone[leaders] @ alone.T)
        apart = 1 - overlap**2
        both = np.where((apart > 1e-9) & allowed, both / np.maximum(apart, 1e-9), 0)
        partners = both.argmax(axis=1)
        order = _best(both.max(axis=1), np.ones(leaders.size, bool), 2 * count)
        pairs = [sorted((int(leaders[x]), int(partners[x]))) for x in order]
        return list(dict.fromkeys((first, second) for first, second in pairs))[:count]

    @cached_property
    def _coded(self) -> CodedTable:
        rows = replace(self.table, target=None)
        return code_rows(rows, fit_bins(rows, np.arange(self.columns.size), "frequency", None))

    @cached_property
    def _unit(self) -> Floats:
        """Return the columns centred and of length 1; 0 for NaNs and for unordered columns."""
        unit = np.empty_like(self.values)
        self.table.workers.map(
            lambda part: np.copyto(unit[part], _to_unit(self.values[part])),
            spans(len(unit), _CACHED_CELLS // unit.shape[1]),
            4 * unit.size,
        )
        unit[self._coded.bins.nominal & (self._coded.bins.n_bins > 2)] = 0
        return unit

    @cached_property
    def _correlations(self) -> Floats:
        return self._unit @ self._unit.T


def _to_unit(values: Floats) -> Floats:
    known = np.isfinite(values)
    unit = np.where(known, values, 0)
    unit /= np.maximum(np.abs(unit).max(axis=1, keepdims=True), 1e-300)
    unit -= unit.sum(axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
    unit *= known
    lengths = np.linalg.norm(unit, axis=1, keepdims=True)
    return unit / np.where(lengths > 1e-13, lengths, np.inf)


def _best(merits: Floats, allowed: Flags, count: int) -> list[int]:
    places = np.flatnonzero(allowed & (merits > 0))
    if places.size > count:
        places = places[merits[places] >= np.partition(merits[places], -count)[-count]]
    return places[np.argsort(-merits[places], kind="stable")[:count]].tolist()
