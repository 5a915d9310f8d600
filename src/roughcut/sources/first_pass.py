"""The first pass over a large table: its rows, its categories and its target.

Only the target and the columns whose type leaves their kind open are read.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from roughcut.errors import InputError
from roughcut.kernels.workers import Workers
from roughcut.sources.column import (
    Column,
    as_category,
    as_labels,
    blank_codes,
    check_weights,
    read_column,
)
from roughcut.sources.frames import split_columns
from roughcut.sources.parts import Source
from roughcut.sources.text import TextValues
from roughcut.table.schema import MOST_CLASSES, MOST_LABELS, Kind, Label, Name

_EXAMPLES = 200


class ColumnProfile(NamedTuple):
    """The kinds and the categories that parts of a column have shown.

    A ``crowded`` column has more than ``MOST_LABELS`` categories, and keeps a few as examples.
    """

    kinds: frozenset[Kind]
    labels: list[Label]
    crowded: bool = False
    is_text: bool = False

    @classmethod
    def of(cls, column: Column) -> Self:
        """Describe one part. A part that is all missing values says nothing about the kind."""
        silent = column.labels is None and np.isnan(column.values).all()
        kinds = frozenset(() if silent else [column.kind])
        return cls(kinds, column.labels or [], is_text=column.is_text)._bounded()

    def merge(self, other: Self) -> Self:
        """Add what other parts have shown."""
        kinds = self.kinds | other.kinds
        if self.crowded or other.crowded:
            return (self if self.crowded else other)._replace(kinds=kinds)
        if kinds == {Kind.ORDERED} and self.labels and other.labels not in ([], self.labels):
            kinds = frozenset([Kind.CATEGORY])  # the parts disagree on the order
        labels = list(dict.fromkeys(self.labels + other.labels))
        return type(self)(kinds, labels, is_text=self.is_text or other.is_text)._bounded()

    def conclude(self) -> tuple[Kind, list[Label] | None]:
        """Return the kind and the labels that the whole column would get in memory."""
        kind = next(iter(self.kinds), Kind.NUMBER)
        if kind == Kind.CATEGORY:
            return kind, sorted(set(as_labels(self.labels)))
        return kind, self.labels or None

    def _bounded(self) -> Self:
        if len(self.labels) <= MOST_LABELS:
            return self
        return self._replace(labels=self.labels[:: len(self.labels) // _EXAMPLES], crowded=True)


class FirstPass(NamedTuple):
    """``outcomes`` counts usable rows by target; past the limit on classes, only some."""

    n_rows: int
    n_weighted: int
    n_usable: int
    columns: dict[Name, ColumnProfile]
    outcomes: Counter[Label]


def take_first_pass(
    source: Source,
    names: list[Name],
    categorical: Collection[Name],
    gap_codes: dict[Name, list[Any]],
    target: Name | None,
    weight: Name | None,
    target_values: TextValues | None = None,
) -> FirstPass:
    """Look at every row of the columns ``names``, which include the target and the weights."""
    if names:
        counter = _PartProfiler(names, set(categorical), gap_codes, target, weight, target_values)
        first_pass = source.fold(counter.count, counter.merge, names)
    else:
        n_rows = source.count_rows()
        first_pass = FirstPass(n_rows, n_rows, n_rows, {}, Counter())
    if first_pass is None or not first_pass.n_rows:
        raise InputError("The table has no rows.")
    # Numbers in one part and text in another are all labels, as they would be in memory.
    if mixed := [name for name, seen in first_pass.columns.items() if len(seen.kinds) > 1]:
        counter = replace(counter, categorical={*categorical, *mixed})
        first_pass = source.fold(counter.count, counter.merge, names)
        assert first_pass is not None
    return first_pass


@dataclass(frozen=True)
class _PartProfiler:
    names: list[Name]
    categorical: set[Name]
    gap_codes: dict[Name, list[Any]]
    target: Name | None
    weight: Name | None
    target_values: TextValues | None  # how to read a target that is text
    # Spares the later parts of a stream the listing of an identifier's values.
    crowded: dict[Name, ColumnProfile] = field(default_factory=dict)

    def count(self, frame: Any, workers: Workers) -> FirstPass:
        series = dict(zip(self.names, split_columns(frame), strict=True))
        roles: dict[Name, Column] = {}

        def look(name: Name) -> ColumnProfile:
            if name in self.crowded and name not in (self.target, self.weight):
                return self.crowded[name]
            column = read_column(series[name])
            if name == self.target and self.target_values and column.labels is not None:
                column = self.target_values.read(column)
            if name in self.gap_codes:
                column = blank_codes(column, self.gap_codes[name])
            if name in self.categorical:
                column = as_category(column)._replace(kind=Kind.CATEGORY)
            if name in (self.target, self.weight):
                roles[name] = column
            return ColumnProfile.of(column)

        seen = workers.map(look, self.names, len(frame) * len(series))
        columns = dict(zip(self.names, seen, strict=True))
        if self.target is None:
            return FirstPass(len(frame), len(frame), len(frame), columns, Counter())
        target = roles[self.target]
        values = target.values
        if self.weight is not None:
            values = values[check_weights(roles[self.weight], whole=False) > 0]
        present = values[~np.isnan(values)]
        distinct, counts = np.unique(present, return_counts=True)
        kept = (np.arange(distinct.size) <= MOST_CLASSES) | np.isinf(distinct)
        found = distinct[kept].tolist()
        labels = found if target.labels is None else [target.labels[int(x)] for x in found]
        outcomes = Counter(dict(zip(labels, counts[kept].tolist(), strict=True)))
        return FirstPass(len(frame), values.size, present.size, columns, outcomes)

    def merge(self, first: FirstPass, second: FirstPass) -> FirstPass:
        columns = {name: first.columns[name].merge(second.columns[name]) for name in self.names}
        self.crowded.update({name: seen for name, seen in columns.items() if seen.crowded})
        outcomes = first.outcomes + second.outcomes
        if len(outcomes) > MOST_CLASSES + 1:
            kept = [*list(outcomes)[: MOST_CLASSES + 1], -np.inf, np.inf]
            outcomes = Counter({x: outcomes[x] for x in kept if x in outcomes})
        return FirstPass(
            first.n_rows + second.n_rows,
            first.n_weighted + second.n_weighted,
            first.n_usable + second.n_usable,
            columns,
            outcomes,
        )
