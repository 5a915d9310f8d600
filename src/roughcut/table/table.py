"""The table that every method works on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.workers import Workers, spans
from roughcut.table.profile import Profile
from roughcut.table.schema import Schema
from roughcut.table.small_integers import SmallIntegers, code_small_integers
from roughcut.table.store import Store, for_kernels
from roughcut.table.target import Target

Result = TypeVar("Result")
Columns = Sequence[int] | Integers

# Values that go with each row can be asked for like columns, under these numbers.
TARGET, WEIGHT, GROUP = -1, -2, -3

_BLOCK_CELLS = 1 << 17
_SLAB_CELLS = 1 << 19


@dataclass(frozen=True)
class Table:
    """Columns as numbers (see ``Kind``), read in pieces from the caller's own memory.

    ``rows`` picks the stored rows that belong to the table; None stands for all.
    """

    schema: Schema
    store: Store
    n_rows: int
    workers: Workers
    target: Target | None = None
    rows: Integers | None = None

    @property
    def n_columns(self) -> int:
        """Count the input columns."""
        return len(self.schema.names)

    def has(self, column: int) -> bool:
        """Tell whether ``TARGET``, ``WEIGHT`` or ``GROUP`` is there."""
        return column in self.store.vectors

    def take(self, rows: Integers) -> Self:
        """Return the table of these rows. Nothing is copied."""
        return replace(self, n_rows=rows.size, rows=rows if self.rows is None else self.rows[rows])

    def copy(self, rows: Integers) -> Self:
        """Return the table of these rows, in memory of its own."""
        store = self.store.copy_rows(rows if self.rows is None else self.rows[rows], self.workers)
        return replace(self, store=store, n_rows=rows.size, rows=None)

    def values(self, columns: Columns, rows: slice | Integers | None = None) -> Floats:
        """Return a fresh columns x rows array."""
        rows = slice(0, self.n_rows) if rows is None else rows
        return self.store.gather(columns, rows if self.rows is None else self.rows[rows])

    def weights(self, rows: Integers | None = None) -> Floats | None:
        """Return the rows' sample weights; None if none were given."""
        return self.values([WEIGHT], rows)[0] if self.has(WEIGHT) else None

    def groups(self) -> Floats:
        """Label each row by its group. A row whose group is missing forms one of its own."""
        labels = self.values([GROUP])[0]
        return np.where(np.isnan(labels), -1 - np.arange(labels.size), labels)

    def map_blocks(
        self, function: Callable[[Floats, slice], Result], columns: Columns
    ) -> list[Result]:
        """Call ``function(values, rows)`` on cache-sized blocks of rows, on all threads."""
        width = max(1, len(columns))
        least = self.store.least_rows
        height = max(_BLOCK_CELLS // width, min(least, (1 << 23) // width))
        height |= 1  # columns a power of two apart would compete for one cache set
        return self.workers.map(
            lambda rows: function(self.values(columns, rows), rows),
            spans(self.n_rows, height),
            self.n_rows * width,
        )

    def map_columns(
        self, function: Callable[[Floats, slice], Result], columns: Columns
    ) -> list[Result]:
        """Call ``function(values, part)`` on a few whole columns, ``columns[part]``, at a time."""
        # Row-major input is read a cache line at a time, whatever is asked for.
        least = min(8, len(columns) // 8) if self.store.matrix is not None else 1
        return self.workers.map(
            lambda part: function(self.values(columns[part]), part),
            spans(len(columns), max(least, _SLAB_CELLS // self.n_rows)),
            4 * self.n_rows * len(columns),
        )

    def fold(
        self,
        function: Callable[["Table"], Result],
        merge: Callable[[Result, Result], Result],
        columns: Columns,
    ) -> Result:
        """Call ``function`` on each part of the table, and ``merge`` the results in order.

        A table in memory is its own only part. One that is streamed or on a cluster has many,
        which hold just ``columns`` and the row data; ``function`` must be fit to travel to them.
        """
        return function(self)

    def at_hand(self) -> "Table | None":
        """Return the rows, or a fair sample of them, if that takes no further pass."""
        return self

    def note(self, figures: str, n_rows: int | None = None) -> None:
        """Record that ``figures`` come from a sample of ``n_rows``, or else from all rows."""

    @property
    def notes(self) -> list[str]:
        """Say, if the table is read in parts, which figures come from all rows."""
        return []

    @cached_property
    def small_integers(self) -> SmallIntegers | None:
        """Return ready codes, if every column holds a few whole numbers."""
        if self.rows is not None:
            return None
        return code_small_integers(self.store, self.n_rows, self.n_columns, self.workers)

    @cached_property
    def profile(self) -> Profile:
        """Return each column's range and gaps."""
        if ready := self.small_integers:
            none = np.zeros(self.n_columns, np.int64)
            return Profile(ready.values[:, 0], np.nanmax(ready.values, axis=1), none, none, none)
        matrix = for_kernels(self.store.matrix)
        if matrix is not None and self.rows is None and not self.store.overrides:
            pieces = [matrix[x] for x in spans(self.n_rows, _SLAB_CELLS // self.n_columns + 256)]
            return Profile.merge(self.workers.map(Profile.of_rows, pieces, matrix.size))
        if self.store.matrix is None and self.rows is None and self.n_rows >= _BLOCK_CELLS // 4:
            vectors = [self.store.vectors[column] for column in range(self.n_columns)]
            return Profile.of_vectors(vectors, self.workers)
        blocks = self.map_blocks(lambda values, _: Profile.of(values), np.arange(self.n_columns))
        return Profile.merge(blocks)
