"""The table whose rows are never all in memory: a polars LazyFrame or a Dask DataFrame."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from operator import add, attrgetter
from typing import Any

import numpy as np

from roughcut.arrays import Array, Floats, Integers
from roughcut.errors import InputError, list_some, unknown_column
from roughcut.kernels.workers import Workers
from roughcut.sources.column import read_column
from roughcut.sources.first_pass import ColumnProfile, FirstPass, take_first_pass
from roughcut.sources.frames import column_names, library_of, split_columns, take_named
from roughcut.sources.memory import read_missing_codes
from roughcut.sources.part_reader import PartReader
from roughcut.sources.parts import SPREAD, Source
from roughcut.sources.text import find_target, find_values, known_labels, with_text_values
from roughcut.table.profile import Profile
from roughcut.table.schema import MOST_LABELS, Kind, Name, Schema, Target, find_columns
from roughcut.table.table import GROUP, TARGET, TIME, WEIGHT, Columns, Kept, MemoryTable, Merge
lazy from roughcut.sources.on_dask import Partitioned, Sliced
lazy from roughcut.sources.stream import Streamed

_HEAD_ROWS, _HEAD_CELLS = 8192, 1 << 21
_PARAMETERS = {TARGET: "y", WEIGHT: "sample_weight", GROUP: "groups", TIME: "time"}


class LazyTable:
    """A ``Table`` that answers by passes over the parts of its ``source``."""

    def __init__(
        self, source: Source, reader: PartReader, first_pass: FirstPass, first_rows: Any
    ) -> None:
        self._source, self.reader, self.first_pass = source, reader, first_pass
        self._first_rows = first_rows
        self.schema, self.crowded, self.workers = reader.schema, reader.crowded, source.workers
        self.n_rows, self.n_columns = first_pass.n_usable, len(self.schema.names)
        self.target: Target | None = None
        self.class_sizes: Integers = np.array([self.n_rows])
        self.samples: dict[Any, Any] = {}
        self._readable = [j for j in range(self.n_columns) if j not in self.crowded]
        self._profile: Profile | None = None
        self._figures: dict[str, int] = {"kinds, ranges, missing values and screening": self.n_rows}

    def set_target(self, target: Target, distinct: Floats, counts: Integers) -> None:
        """Say, before any other pass, what the target's ``distinct`` values stand for."""
        self.target = target
        self.class_sizes = counts if target.classes else self.class_sizes
        class_values = distinct if target.classes else None
        self.reader = replace(self.reader, target=target, class_values=class_values)

    @cached_property
    def head(self) -> MemoryTable:
        frame = take_named(self._first_rows, self.reader.names(self._readable))
        return self.reader.read(frame, self._readable, self.workers)

    @property
    def profile(self) -> Profile:
        if self._profile is None:
            self.fold(attrgetter("n_rows"), add, self._readable)
        assert self._profile is not None
        return self._profile

    @property
    def notes(self) -> list[str]:
        figures = self._figures.items()
        whole = "; ".join(name for name, n_rows in figures if n_rows == self.n_rows)
        return [f"The table was read in parts. From all {self.n_rows:,} rows: {whole}."] + [
            f"From a sample of {n_rows:,} rows, drawn from the whole table: {name}."
            for name, n_rows in figures
            if n_rows != self.n_rows
        ]

    def note(self, figures: str, n_rows: int | None = None) -> None:
        self._figures[figures] = self.n_rows if n_rows is None else n_rows

    def fold[Result](
        self, function: Callable[[MemoryTable], Result], merge: Merge[Result], columns: Columns
    ) -> Result:
        wanted = self._checked(columns)
        if self._profile is not None or len(wanted) < len(self._readable):
            return self._fold(function, merge, wanted)
        # The first pass that reads every column profiles them on the way.
        result, profile = self._fold(
            partial(_profiled, function), partial(_merge_both, merge), wanted
        )
        crowded = list(self.crowded)
        profile.low[crowded], profile.high[crowded], profile.missing[crowded] = 0, MOST_LABELS, 0
        self._profile = profile
        return result

    def keep(self, function: Callable[[MemoryTable], list[Array]], columns: Columns) -> Kept:
        wanted = self._checked(columns)
        step = partial(self.reader.step, function, wanted)
        return self._source.keep(step, self.reader.names(wanted))

    def _fold[Result](
        self, function: Callable[[MemoryTable], Result], merge: Merge[Result], columns: list[int]
    ) -> Result:
        step = partial(self.reader.step, function, columns)
        result = self._source.fold(step, merge, self.reader.names(columns))
        if result is None:
            raise InputError("The table changed while it was read: its rows are gone.")
        return result

    def _checked(self, columns: Columns) -> list[int]:
        wanted = [int(column) for column in columns if column >= 0]
        if crowded := [self.schema.names[j] for j in wanted if j in self.crowded]:
            raise InputError(
                f"A table that is read in parts may have {MOST_LABELS:,} categories in a column, "
                f"but there are more in {list_some(crowded)}. Leave those columns out."
            )
        return list(dict.fromkeys(wanted))


def open_lazy(
    data: Any,
    workers: Workers,
    y: Any = None,
    task: str = "auto",
    target_codes: Sequence[Any] = (),
    *,
    categorical: Any = None,
    missing_values: Any = None,
    sample_weight: Any = None,
    groups: Any = None,
    time: Any = None,
) -> LazyTable:
    """Make the first pass over a lazy table. Row data are column names or vectors."""
    source, names = _source_of(data, workers), column_names(data) or []
    roles: dict[int, Name] = {}
    for role, given in ((TARGET, y), (WEIGHT, sample_weight), (GROUP, groups), (TIME, time)):
        if isinstance(given, str) and given not in names:
            raise unknown_column(
                given, names, "the target" if role == TARGET else _PARAMETERS[role]
            )
        if given is not None:
            roles[role] = given if isinstance(given, str) else f"\0{_PARAMETERS[role]}"
            if not isinstance(given, str):
                source = source.joined(given, str(roles[role]), _PARAMETERS[role])
    names = [name for name in names if name not in roles.values()]
    if not names:
        raise InputError("X has 0 feature(s) while a minimum of 1 is required.")
    gap_codes = read_missing_codes(names, missing_values)
    gap_codes |= {len(names): list(target_codes)} if target_codes else {}
    wide_names = [*names, *roles.values()]
    labelled = [names[j] for j in find_columns(names, categorical, "categorical")]
    labelled += [roles[GROUP]] if GROUP in roles else []

    head = source.head(min(_HEAD_ROWS, _HEAD_CELLS // len(names) + 1))
    series = dict(zip(column_names(head) or [], split_columns(head), strict=True))
    settled = source.settled().difference(labelled, roles.values())
    first_pass = take_first_pass(
        source,
        [name for name in series if name not in settled],
        labelled,
        {wide_names[column]: codes for column, codes in gap_codes.items()},
        roles.get(TARGET),
        roles.get(WEIGHT),
    )
    text = {
        name: x.conclude()[1] or []
        for name, x in first_pass.columns.items()
        if x.is_text and name not in labelled
    }
    found = find_values({name: text[name] for name in (*names, roles.get(TIME)) if name in text})
    if (target := roles.get(TARGET)) in text:
        values, marks = find_target(target, text[target], task)
        found |= {target: values} if values else {}
        if values or marks:  # the rows of each outcome must be counted again
            own = [roles[role] for role in (TARGET, WEIGHT) if role in roles]
            again = take_first_pass(
                source,
                own,
                [],
                {target: [*marks, *target_codes]},
                target,
                roles.get(WEIGHT),
                values,
            )
            first_pass = again._replace(columns=first_pass.columns | again.columns)
    seen = [first_pass.columns.get(name) or _by_type(series[name]) for name in wide_names]
    kinds, labels = zip(*(column.conclude() for column in seen), strict=True)
    listed = {
        j: known_labels(x) if j < len(names) and kinds[j] == Kind.CATEGORY else x
        for j, x in enumerate(labels)
        if x is not None
    }
    parsed = {j: found[name] for j, name in enumerate(wide_names) if name in found}
    wide = with_text_values(Schema(wide_names, True, list(kinds), listed, gap_codes), parsed)
    schema = _first_columns(wide, len(names))
    places = {role: len(names) + place for place, role in enumerate(roles)}
    if GROUP in places and seen[places[GROUP]].crowded:
        del wide.labels[places[GROUP]]
    crowded = frozenset(j for j in range(len(names)) if seen[j].crowded and j not in parsed)
    if TIME in places and wide.kinds[places[TIME]] == Kind.CATEGORY:
        raise InputError(f"time must hold dates or numbers, not {wide.labels[places[TIME]][0]!r}.")
    reader = PartReader(schema, wide, places, crowded)
    return LazyTable(source, reader, first_pass, head)


def _first_columns(schema: Schema, width: int) -> Schema:
    parts: list[Any] = [
        {j: x for j, x in by_position.items() if j < width}
        for by_position in (schema.labels, schema.gap_codes, schema.notations)
    ]
    return Schema(schema.names[:width], True, schema.kinds[:width], *parts)


def _by_type(series: Any) -> ColumnProfile:
    column = read_column(series)
    return ColumnProfile(frozenset([column.kind]), column.labels or [])


def _source_of(data: Any, workers: Workers) -> Source:
    if library_of(data) == "dask":
        return Partitioned(data, workers)
    return Sliced(data, workers) if SPREAD.get() else Streamed(data, workers)


def _profiled[Result](
    function: Callable[[MemoryTable], Result], part: MemoryTable
) -> tuple[Result, Profile]:
    return function(part), part.profile


def _merge_both[Result](
    merge: Merge[Result], first: tuple[Result, Profile], second: tuple[Result, Profile]
) -> tuple[Result, Profile]:
    return merge(first[0], second[0]), Profile.merge(first[1], second[1])
