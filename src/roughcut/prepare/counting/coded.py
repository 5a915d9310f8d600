"""The counting core: columns as codes, and every count table that a measure asks of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from roughcut.arrays import Floats, Integers, starts_of
from roughcut.kernels.cell_sums import sum_tables, sum_thin_table
from roughcut.kernels.histograms import count_columns, count_pairs
from roughcut.kernels.workers import Workers, spans
from roughcut.measures.bit_sets import BitSets
from roughcut.measures.class_sums import ClassSums, SortedRows
from roughcut.measures.information import Information
from roughcut.measures.partition import Partition
from roughcut.prepare.bins import Bins
from roughcut.progress import advance
from roughcut.table.table import MemoryTable

# Bit sets cost levels x cells / 512 steps a row against a histogram's one.
MOST_SET_LEVELS = 16
_MOST_SET_CELLS = 128
_TILE_LEVELS = 256
_MOST_DENSE_LEVELS = 64
# On fewer rows, a histogram is done before the sets are packed.
_LEAST_SET_ROWS = 512
# A table with more cells than this, and than rows, is not worth making.
_FEW_CELLS = 1 << 14

# Some columns, where their levels start, and their count tables, one below the other.
Tables = tuple[Integers, Integers, Integers]


class Cells(NamedTuple):
    """Where ``size`` rows lie in a ``block`` of any column and a ``level`` of one column."""

    block: Integers
    level: Integers
    size: Integers


class Plan(NamedTuple):
    """``jobs`` that count columns against a key, the ``thin`` ones left out, and its ``sizes``."""

    jobs: list[Callable[[], Tables]]
    thin: Integers
    sizes: Integers


@dataclass(frozen=True)
class CodedTable:
    """Columns as codes, numbered by their place in ``bins.columns``, and the rows' classes.

    ``storage[stored[j], :n_rows]`` holds column ``j``. Without a target there is one class.
    """

    bins: Bins
    storage: Integers
    stored: Integers
    classes: Partition
    workers: Workers

    @property
    def n_rows(self) -> int:
        """Count the rows."""
        return self.classes.codes.size

    @cached_property
    def n_levels(self) -> Integers:
        """Count each column's codes. Some may be unused."""
        return self.bins.n_levels

    @cached_property
    def class_sizes(self) -> Integers:
        """Count each class's rows."""
        return self.classes.sizes()

    def column(self, column: int) -> Partition:
        """Return one column's codes."""
        codes = self.storage[self.stored[column], : self.n_rows]
        return Partition(codes, int(self.n_levels[column]))

    def partition(self, columns: Sequence[int]) -> Partition:
        """Number the rows so that those which agree on all ``columns`` share a number."""
        joint = Partition.undivided(self.n_rows)
        for column in columns:
            joint = joint.refine(self.column(column))
        return joint

    def subset(self, columns: Integers, rows: Integers | None = None) -> Self:
        """Return the coded table of some columns and, if given, some rows."""
        bins = self.bins.subset(columns)
        if rows is None:
            return replace(self, bins=bins, stored=self.stored[columns])
        stored = self.stored[columns]
        storage = np.empty((columns.size, rows.size), self.storage.dtype)

        def take(part: slice) -> None:
            np.take(self.storage[stored[part]], rows, axis=1, out=storage[part], mode="clip")

        self.workers.map(take, spans(columns.size, (1 << 21) // self.n_rows), storage.size)
        classes = Partition(self.classes.codes[rows], self.classes.size)
        return type(self)(bins, storage, np.arange(columns.size), classes, self.workers)

    def with_classes(self, classes: Partition) -> Self:
        """Return the same columns with other classes, without packing their bit sets again."""
        other = replace(self, classes=classes)
        if self.n_rows >= _LEAST_SET_ROWS:
            vars(other)["_tiles"] = self._tiles
        return other

    def of_class(self, label: int) -> Self:
        """Return the coded table of one class's rows."""
        return self.subset(np.arange(self.stored.size), np.flatnonzero(self.classes.codes == label))

    def fold[Result](
        self, function: Callable[[CodedTable], Result], merge: Callable[[Result, Result], Result]
    ) -> Result:
        """Call ``function`` on the table, which is its own only part."""
        return function(self)

    def cross(self, other: CodedTable | None = None) -> Integers:
        """Count rows per (level here, level there), for columns of up to ``MOST_SET_LEVELS``.

        Without ``other``, the table is crossed with itself, and only tiles on or above the diagonal
        are filled.
        """
        right = other or self
        starts, right_starts = starts_of(self.n_levels), starts_of(right.n_levels)
        counts = np.zeros((starts[-1], right_starts[-1]), np.int64)
        right_tiles = right._tiles

        def count(first: int) -> None:
            own, sets = self._tiles[first]
            rows = slice(starts[own[0]], starts[own[-1] + 1])
            for columns, right_sets in right_tiles[0 if other else first :]:
                levels = slice(right_starts[columns[0]], right_starts[columns[-1] + 1])
                counts[rows, levels] = sets.tables(right_sets)

        self.workers.map(count, range(len(self._tiles)), self._work * right.n_levels.size)
        return counts

    def tables(self, key: Partition) -> Integers:
        """Return the columns' dense count tables, one below the other: levels x ``key.size``."""
        places = starts_of(self.n_levels)
        stacked = np.empty((places[-1], key.size), np.int64)

        def fill(count: Callable[[], Tables]) -> None:
            columns, starts, counts = count()
            shifts = np.repeat(places[columns] - starts[:-1], self.n_levels[columns])
            stacked[shifts + np.arange(shifts.size)] = counts

        self.workers.map(fill, self._plan(key, None).jobs, self._work)
        return stacked

    def class_tables(self) -> Integers:
        """Return the columns' tables against the class, one below the other."""
        return self.tables(self.classes)

    def cells(self, column: int) -> Cells:
        """Return the occupied cells of a column's tables with all columns, itself included."""
        key, starts, parts = self.column(column), starts_of(self.n_levels), []
        dense = (self.n_levels <= _MOST_DENSE_LEVELS) & (key.size <= _MOST_DENSE_LEVELS)
        if dense.any():
            counts = self._narrow.tables(key)
            own, level = np.nonzero(counts)
            blocks = np.flatnonzero(np.repeat(dense, self.n_levels))
            parts.append((blocks[own], level, counts[own, level]))
        for other in np.flatnonzero(~dense).tolist():
            pairs = self.column(other).codes * np.int64(key.size) + key.codes
            cells, counts = np.unique(pairs, return_counts=True)
            parts.append((cells // key.size + starts[other], cells % key.size, counts))
        return Cells(*map(np.concatenate, zip(*parts, strict=True)))

    def information(self, given: Sequence[int] | Partition = ()) -> Information:
        """Measure each column's information about the class, once ``given`` is known."""
        strata = given if isinstance(given, Partition) else self.partition(given)
        n_classes, n_columns = self.classes.size, self.n_levels.size
        most_cells = max(self.n_rows, _FEW_CELLS)
        ordered = cache(partial(SortedRows.of, strata, self.classes))

        def from_dense(count: Callable[[], Tables]) -> None:
            columns, starts, counts = count()
            of = np.tile(np.arange(strata.size), len(counts))
            sums.add(columns, counts.reshape(-1, n_classes), of, starts * strata.size)

        def from_rows(rows: SortedRows, column: int) -> None:
            sums.add_thin(column, self.column(column), rows)

        thin: Integers = np.arange(n_columns)
        if strata.size * n_classes > most_cells:
            sums = ClassSums.of_rows(ordered(), n_columns)
        else:
            jobs, thin, sizes = self._plan(strata.cross(self.classes), most_cells)
            sums = ClassSums.of_table(sizes.reshape(-1, n_classes), n_columns)
            self.workers.map(from_dense, jobs, self._work)
        if thin.size:
            self.workers.map(
                partial(from_rows, ordered()), thin.tolist(), 4 * thin.size * self.n_rows
            )
        return sums.information()

    def pair_sums(self, *, occupied: bool = False) -> Floats:
        """Sum ``count * ln(count)``, or count the occupied cells, for all pairs of columns."""
        sums = np.empty((self.n_levels.size, self.n_levels.size))

        def write(left: Integers, right: Integers, part: Floats) -> None:
            if left[-1] - left[0] == left.size - 1 and right[-1] - right[0] == right.size - 1:
                rows, columns = slice(left[0], left[-1] + 1), slice(right[0], right[-1] + 1)
                sums[rows, columns], sums[columns, rows] = part, part.T
            else:
                sums[np.ix_(left, right)], sums[np.ix_(right, left)] = part, part.T

        def from_sets(first: int) -> None:
            left, left_sets = self._tiles[first]
            for right, right_sets in self._tiles[first:]:
                part = np.empty((left.size, right.size))
                counts = left_sets.tables(right_sets)
                sum_tables(counts, left_sets.starts, right_sets.starts, occupied, part)
                if right is left:  # both triangles from one, so that rounding is symmetric too
                    part = np.triu(part) + np.triu(part, 1).T
                write(left, right, part)
            advance("Counting pairs", first + 1, len(self._tiles))

        def from_rows(left: int) -> None:
            own = self.column(left)
            lines = cache(own.blocks)
            for right in np.flatnonzero(few | (np.arange(few.size) >= left)).tolist():
                other = self.column(right)
                if own.size * other.size <= max(self.n_rows, 4096):
                    counts = np.zeros((own.size, other.size), np.int64)
                    count_pairs(own.codes, other.codes, counts)
                    part, flat = np.empty((1, 1)), counts.reshape(1, -1)
                    sum_tables(flat, np.arange(2), np.array([0, flat.size]), occupied, part)
                    total = part[0, 0]
                else:
                    total = sum_thin_table(*lines(), *other, occupied)
                sums[left, right] = sums[right, left] = total

        few = self.n_levels <= MOST_SET_LEVELS
        work = self._work * few.size
        self.workers.map(from_sets, range(len(self._tiles)), work)
        self.workers.map(from_rows, np.flatnonzero(~few).tolist(), work * (self.n_rows > 5000))
        return sums

    @cached_property
    def _narrow(self) -> Self:
        return self.subset(np.flatnonzero(self.n_levels <= _MOST_DENSE_LEVELS))

    @property
    def _work(self) -> int:
        return self.n_levels.size * self.n_rows // 4

    @cached_property
    def _tiles(self) -> list[tuple[Integers, BitSets]]:
        """Pack the columns of few levels, in tiles whose tables fit in cache."""
        few = np.flatnonzero(self.n_levels <= MOST_SET_LEVELS)
        levels = max(32, min(_TILE_LEVELS, (1 << 25) // self.n_rows))
        width = levels // int(self.n_levels[few].max(initial=1))

        def pack(part: slice) -> tuple[Integers, BitSets]:
            columns = few[part]
            own = self.storage, self.stored[columns], self.n_levels[columns]
            return columns, BitSets.pack(*own, self.n_rows, self.workers)

        return self.workers.map(pack, spans(few.size, width), self._work)

    def _plan(self, key: Partition, most_cells: int | None) -> Plan:
        """Plan the tables against ``key`` that have at most so many cells."""

        def from_sets(columns: Integers, sets: BitSets) -> Tables:
            return columns, sets.starts, np.ascontiguousarray(key_sets.tables(sets).T)

        def from_rows(columns: Integers) -> Tables:
            starts = starts_of(self.n_levels[columns])
            counts = np.zeros((starts[-1], key.size), np.int64)
            count_columns(self.storage, self.stored[columns], starts, keys, counts)
            return columns, starts, counts

        jobs: list[Callable[[], Tables]] = []
        left = np.ones(self.n_levels.size, bool)
        if key.size <= _MOST_SET_CELLS and self.n_rows >= _LEAST_SET_ROWS and self._tiles:
            one = key.codes[None], np.arange(1), np.array([key.size])
            key_sets = BitSets.pack(*one, self.n_rows, self.workers)
            jobs += [partial(from_sets, *tile) for tile in self._tiles]
            left = self.n_levels > MOST_SET_LEVELS
        dense = left & (self.n_levels * key.size <= (most_cells or np.inf))
        sizes, columns = key_sets.margins if jobs else key.sizes(), np.flatnonzero(dense)
        keys = key.codes.astype(np.int32, copy=False) if columns.size else key.codes
        largest = max(self.n_rows, key.size * int(self.n_levels[columns].max(initial=1)))
        jobs += [
            partial(from_rows, columns[part]) for part in spans(columns.size, (1 << 18) // largest)
        ]
        return Plan(jobs, np.flatnonzero(left & ~dense), sizes)


def encode(table: MemoryTable, bins: Bins) -> Integers:
    """Return ``codes[column, row]``, as bytes if those hold NaN and an unseen category too."""
    dtype = np.uint8 if bins.n_bins.max(initial=0) < 255 else np.int32
    codes = np.empty((bins.columns.size, table.n_rows), dtype)

    def fill(values: Floats, rows: slice) -> None:
        codes[:, rows] = bins.encode(values, dtype=dtype)

    table.map_blocks(fill, bins.columns)
    return codes
