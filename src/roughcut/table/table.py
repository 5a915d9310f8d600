"""What every method may ask of a table, and the table in memory that each of its parts is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha1
from typing import Any, NoReturn, Protocol, Self

import numpy as np

from roughcut.arrays import Array, Floats, Integers
from roughcut.errors import InputError
from roughcut.kernels.workers import Workers, spans
from roughcut.table.profile import Profile
from roughcut.table.schema import Schema, Target
from roughcut.table.small_integers import SmallIntegers, code_small_integers
from roughcut.table.store import Store
lazy from roughcut.kernels.hashing import hash_rows

type Columns = Sequence[int] | Integers
type Merge[Result] = Callable[[Result, Result], Result]
# Work on one part, with the threads that are there. None means that the part holds no rows.
type Step[Result] = Callable[[Any, Workers], Result | None]

# Values that go with each row can be asked for like columns, under these numbers.
# TIME was declared by the user; ORDER is there if rows depend on those just before them in it.
TARGET, WEIGHT, GROUP, TIME, ORDER = -1, -2, -3, -4, -5
# For survival, FOLLOW_UP is the rank of the row's time, from 1 up, and negative if it is censored.
# TARGET then holds its events less those expected, which steps for numeric targets can work on.
# Several targets lie at SEVERAL and downwards, and the first is TARGET too.
FOLLOW_UP, SEVERAL = -6, -7

# The frame at eight bytes a cell, and as much again for codes, ranks and working arrays.
BYTES_PER_CELL = 16
_BLOCK_CELLS = 1 << 17
_SLAB_CELLS = 1 << 19


class Kept(Protocol):
    """Arrays made from each part and put by, to be gone over again without reading the table."""

    def fold[Result](self, step: Step[Result], merge: Merge[Result]) -> Result | None:
        """Call ``step`` on each part's arrays, and merge the results in the parts' order."""


class Table(Protocol):
    """Rows in one or many parts, which share a schema and the codes of its categories."""

    @property
    def schema(self) -> Schema: ...
    @property
    def n_rows(self) -> int: ...
    @property
    def n_columns(self) -> int: ...
    @property
    def workers(self) -> Workers: ...
    @property
    def target(self) -> Target | None: ...

    @property
    def head(self) -> MemoryTable:
        """Return the first rows, which are at hand. Of a table in memory, that is all."""

    @property
    def profile(self) -> Profile:
        """Return each column's range and missing values."""

    @property
    def class_sizes(self) -> Integers:
        """Count each class's rows; without classes, all rows as one."""

    @property
    def crowded(self) -> frozenset[int]:
        """Return the columns that have too many categories to be coded."""

    @property
    def samples(self) -> dict[Any, Any]:
        """Return where drawn rows are kept, so that drawing them again takes no pass."""

    @property
    def notes(self) -> list[str]:
        """Say, if the table is read in parts, which figures come from all rows."""

    def note(self, figures: str, n_rows: int | None = None) -> None:
        """Record that ``figures`` come from a sample of ``n_rows``, or else from all rows."""

    def fold[Result](
        self, function: Callable[[MemoryTable], Result], merge: Merge[Result], columns: Columns
    ) -> Result:
        """Call ``function`` on each part, and ``merge`` the results in order.

        A part may hold just ``columns`` and the row data, and ``function`` may have to be pickled.
        """

    def keep(self, function: Callable[[MemoryTable], list[Array]], columns: Columns) -> Kept:
        """Put by the arrays that ``function`` makes of each part."""


def only_part(table: Table) -> MemoryTable | None:
    """Return all rows if they are at hand, as they are in memory and in a short stream."""
    return table.head if table.head.n_rows == table.n_rows else None


def all_rows(table: Table, who: str = "This method") -> MemoryTable:
    """Return all rows, or refuse with the memory that they would take."""
    advice = "Pass a frame in memory."
    return only_part(table) or refuse_whole(who, table.n_rows, table.n_columns, advice)


@dataclass(frozen=True)
class MemoryTable:
    """A ``Table`` of one part: columns as numbers (see ``Kind``), in the caller's own memory.

    ``rows`` picks the stored rows that belong to the table; None stands for all.
    """

    schema: Schema
    store: Store
    n_rows: int
    workers: Workers
    target: Target | None = None
    rows: Integers | None = None
    crowded: frozenset[int] = frozenset()

    @property
    def n_columns(self) -> int:
        return len(self.schema.names)

    @property
    def head(self) -> Self:
        return self

    @cached_property
    def profile(self) -> Profile:
        if ready := self.small_integers:
            none = np.zeros(self.n_columns, np.int64)
            return Profile(ready.values[:, 0], np.nanmax(ready.values, axis=1), none, none, none)
        blocks = self.map_blocks(lambda values, _: Profile.of(values), np.arange(self.n_columns))
        return Profile.merge(*blocks)

    @cached_property
    def class_sizes(self) -> Integers:
        return np.bincount(self.classes(), minlength=len(self.target.classes) if self.target else 0)

    @cached_property
    def samples(self) -> dict[Any, Any]:
        return {}

    @property
    def notes(self) -> list[str]:
        return []

    def note(self, figures: str, n_rows: int | None = None) -> None:
        pass

    def fold[Result](
        self, function: Callable[[MemoryTable], Result], merge: Merge[Result], columns: Columns
    ) -> Result:
        return function(self)

    def keep(self, function: Callable[[MemoryTable], list[Array]], columns: Columns) -> Kept:
        return _Held(function(self), self.workers)

    def has(self, column: int) -> bool:
        """Tell whether row data, such as ``WEIGHT``, are there."""
        return column in self.store.vectors

    def take(self, rows: Integers) -> Self:
        """Return the table of these rows. Nothing is copied."""
        return replace(self, n_rows=rows.size, rows=rows if self.rows is None else self.rows[rows])

    def copy(self, rows: Integers) -> Self:
        """Return the table of these rows, in memory of its own."""
        store = self.store.copy_rows(rows if self.rows is None else self.rows[rows])
        return replace(self, store=store, n_rows=rows.size, rows=None)

    def with_vectors(self, vectors: dict[int, Array]) -> Self:
        """Return the table with these columns or row data, which cover all stored rows."""
        return replace(self, store=replace(self.store, vectors=self.store.vectors | vectors))

    def with_row_data(self, role: int, values: Array) -> Self:
        """Return the table with one value for each of its rows. Repeats of a row share theirs."""
        if self.rows is None:
            return self.with_vectors({role: values})
        stored = np.zeros(self.rows.max() + 1, values.dtype)
        stored[self.rows] = values
        return self.with_vectors({role: stored})

    def values(self, columns: Columns, rows: slice | Integers | None = None) -> Floats:
        """Return a fresh columns x rows array."""
        rows = slice(0, self.n_rows) if rows is None else rows
        return self.store.gather(columns, rows if self.rows is None else self.rows[rows])

    def classes(self) -> Integers:
        """Return each row's class; 0 where the table has none."""
        if self.target and self.target.classes:
            return self.values([TARGET])[0].astype(np.intp)
        return np.zeros(self.n_rows, np.intp)

    def truth(self) -> Floats:
        """Return what predictions are scored against."""
        return self.values([FOLLOW_UP if self.has(FOLLOW_UP) else TARGET])[0]

    @property
    def several(self) -> range:
        """Return where each of several targets lies; nothing if there is just one."""
        return range(SEVERAL, SEVERAL - len(self.target.several if self.target else ()), -1)

    def by_target(self) -> list[Self]:
        """Return the table once for each of its targets."""
        targets = zip(self.several, self.target.several if self.target else (), strict=True)
        return [
            replace(self.with_vectors({TARGET: self.store.vectors[role]}), target=target)
            for role, target in targets
        ] or [self]

    def weights(self, rows: Integers | None = None) -> Floats | None:
        """Return the rows' sample weights; None if none were given."""
        return self.values([WEIGHT], rows)[0] if self.has(WEIGHT) else None

    def row_weights(self) -> Floats:
        """Return the rows' sample weights; 1 each if none were given."""
        return self.values([WEIGHT])[0] if self.has(WEIGHT) else np.ones(self.n_rows)

    def groups(self) -> Floats:
        """Label each row by its group. A row whose group is missing forms one of its own."""
        labels = self.values([GROUP])[0]
        return np.where(np.isnan(labels), -1 - np.arange(labels.size), labels)

    def map_blocks[Result](
        self, function: Callable[[Floats, slice], Result], columns: Columns
    ) -> list[Result]:
        """Call ``function(values, rows)`` on cache-sized blocks of rows, on all threads."""
        width = max(1, len(columns))
        height = max(_BLOCK_CELLS // width, min(self.store.least_rows, (1 << 23) // width))
        height |= 1  # columns a power of two apart would compete for one cache set
        return self.workers.map(
            lambda rows: function(self.values(columns, rows), rows),
            spans(self.n_rows, height),
            self.n_rows * width,
        )

    def map_columns[Result](
        self, function: Callable[[Floats, slice], Result], columns: Columns
    ) -> list[Result]:
        """Call ``function(values, part)`` on a few whole columns, ``columns[part]``, at a time."""
        # Row-major input is read a cache line at a time, whatever is asked for.
        least = min(8, len(columns) // 8) if self.store.matrix is not None else 1
        return self.workers.map(
            lambda part: function(self.values(columns[part]), part),
            spans(len(columns), max(least, _SLAB_CELLS // max(self.n_rows, 1))),
            4 * self.n_rows * len(columns),
        )

    def map_sorted(
        self, function: Callable[[Floats, Integers, slice], None], columns: Integers
    ) -> None:
        """Call ``function(ordered, before, part)`` on the sorted values of ``columns[part]``.

        ``before`` counts the rows before each value, so that one value can stand for many rows.
        """

        def sort(values: Floats, part: slice) -> None:
            values.sort(axis=1)
            function(values, before, part)

        before = np.arange(self.n_rows + 1)
        self.map_columns(sort, columns)

    def hashes(self, columns: Integers, salts: Array) -> Array:
        """Hash each row's values in ``columns``, each with its salt."""
        hashes = np.zeros(self.n_rows, np.uint64)
        self.map_blocks(lambda values, rows: hash_rows(values, salts, hashes[rows]), columns)
        return hashes

    def digests(
        self, columns: Integers, form: Callable[[Floats], Array] | None = None
    ) -> list[bytes]:
        """Return a digest of each column's values, or of their ``form``."""

        def of_some(values: Floats, _: slice) -> list[bytes]:
            return [digest(column.data) for column in (form or canonical)(values)]

        return [x for some in self.map_columns(of_some, columns) for x in some]

    def entries(self, columns: Integers) -> Any:
        """Return ``columns`` as a SciPy CSC matrix if they are stored sparse, and else None."""
        return None

    @cached_property
    def small_integers(self) -> SmallIntegers | None:
        """Return ready codes, if every column holds a few whole numbers."""
        if self.rows is not None:
            return None
        return code_small_integers(self.store, self.n_rows, self.n_columns, self.workers)


@dataclass(frozen=True)
class _Held:
    arrays: list[Array]
    workers: Workers

    def fold[Result](self, step: Step[Result], merge: Merge[Result]) -> Result | None:
        return step(self.arrays, self.workers)


def canonical(values: Floats) -> Floats:
    """Give zeros and missing values one bit pattern each."""
    return np.where(np.isnan(values), np.nan, values + 0.0)


def digest(data: Any) -> bytes:
    """Return a hash by which some bytes can be compared."""
    return sha1(data, usedforsecurity=False).digest()


def refuse_whole(who: str, n_rows: int, n_columns: int, advice: str) -> NoReturn:
    """Refuse a large table to a method that needs all rows at once, saying what they would take."""
    size = BYTES_PER_CELL * n_rows * n_columns
    amount = f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 0.1):,.1f} MB"
    raise InputError(
        f"{who} needs all rows in memory at once: about {amount} for {n_rows:,} rows of "
        f"{n_columns:,} columns. {advice}"
    )
