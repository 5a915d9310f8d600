"""Count tables of any table: each part is coded once and counted in memory, and counts add."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from math import prod
from operator import add
from typing import Protocol, Self

import numpy as np

from roughcut.arrays import Array, Floats, Integers, starts_of
from roughcut.errors import InputError
from roughcut.kernels.cell_sums import sum_tables
from roughcut.kernels.workers import Workers
from roughcut.measures.class_sums import ClassSums
from roughcut.measures.information import Information
from roughcut.measures.partition import Partition
from roughcut.measures.tally import Tally, merge_tallies
from roughcut.prepare.bins import Bins, class_codes, target_bins
from roughcut.prepare.counting.coded import MOST_SET_LEVELS, Cells, CodedTable, encode
from roughcut.prepare.counting.sparse import SparseCoded, is_worth_keeping_sparse
from roughcut.progress import advance
from roughcut.table.table import TARGET, Kept, MemoryTable, Merge, Table, only_part

# A larger table travels as its occupied cells, of which one pass may gather the second number.
_MOST_DENSE_CELLS, _MOST_OCCUPIED_CELLS = 1 << 17, 1 << 24
# Pairs are counted between blocks of so many levels: 32 MB of counts a pass.
_BLOCK_LEVELS = 2048


class Counts(Protocol):
    """What can be counted whether the rows lie in one part or many; see ``CodedTable``."""

    @property
    def bins[Result](self) -> Bins: ...
    @property
    def workers(self) -> Workers: ...
    @property
    def n_rows(self) -> int: ...
    @property
    def n_levels(self) -> Integers: ...
    @property
    def class_sizes(self) -> Integers: ...
    def subset(self, columns: Integers) -> Self: ...
    def of_class(self, label: int) -> Self: ...
    def fold[Result](
        self, function: Callable[[CodedTable], Result], merge: Merge[Result]
    ) -> Result: ...
    def class_tables(self) -> Integers: ...
    def information(self, given: Sequence[int] = ()) -> Information: ...
    def pair_sums(self, *, occupied: bool = False) -> Floats: ...
    def cells(self, column: int) -> Cells: ...


def count_table(table: Table, bins: Bins) -> Counts:
    """Code every part of a table by these bins, ready to be counted."""
    table.note("count tables and the scores built on them")
    if whole := only_part(table):
        return code_rows(whole, bins)
    classes = target_bins(table, bins.columns) if table.target else None
    n_classes = int(classes.n_bins[0]) if classes else 1
    kept = table.keep(partial(_code_part, bins, classes), bins.columns)
    sizes = kept.fold(lambda part, _: np.bincount(part[1], minlength=n_classes), add)
    if sizes is None or sizes.sum() != table.n_rows:
        raise InputError("The table changed while it was read: its rows differ in number.")
    return CodedParts(bins, kept, np.arange(bins.columns.size), sizes, table.workers)


def code_rows(table: MemoryTable, bins: Bins) -> CodedTable:
    """Code rows in memory by these bins."""
    classes = Partition(*class_codes(table)) if table.target else Partition.undivided(table.n_rows)
    if (entries := table.entries(bins.columns)) is not None and is_worth_keeping_sparse(entries):
        return SparseCoded.code(entries, bins, classes, table.workers)
    ready = table.small_integers
    if ready and np.all(
        (bins.exact | bins.nominal) & (bins.n_bins == ready.n_values[bins.columns])
    ):
        return CodedTable(bins, ready.codes, bins.columns, classes, table.workers)
    return CodedTable(
        bins, encode(table, bins), np.arange(bins.columns.size), classes, table.workers
    )


@dataclass(frozen=True)
class CodedParts:
    """``Counts`` summed over parts whose codes lie in ``kept``; with ``only``, of one class."""

    bins: Bins
    kept: Kept
    stored: Integers
    class_sizes: Integers
    workers: Workers
    only: int | None = None

    @cached_property
    def n_levels(self) -> Integers:
        return self.bins.n_levels

    @property
    def n_rows(self) -> int:
        return int(self.class_sizes.sum())

    def subset(self, columns: Integers) -> Self:
        return replace(self, bins=self.bins.subset(columns), stored=self.stored[columns])

    def of_class(self, label: int) -> Self:
        sizes = self.class_sizes * (np.arange(self.class_sizes.size) == label)
        return replace(self, class_sizes=sizes, only=label)

    def class_tables(self) -> Integers:
        return self.fold(CodedTable.class_tables, add)

    def fold[Result](
        self, function: Callable[[CodedTable], Result], merge: Merge[Result]
    ) -> Result:
        step = partial(_on_part, self.bins, self.stored, self.class_sizes.size, self.only, function)
        result = self.kept.fold(step, merge)
        assert result is not None
        return result

    def information(self, given: Sequence[int] = ()) -> Information:
        n_classes, n_columns = self.class_sizes.size, self.n_levels.size
        n_strata = prod(self.n_levels[list(given)].tolist())
        joint = self._joint(list(given), np.arange(n_columns), n_classes)
        strata, by_class = _by_cell(joint.pop(), n_classes)
        sums = ClassSums.of_table(by_class, n_columns)
        for column, tally in enumerate(joint):
            cells, counts = _by_cell(tally, n_classes)
            of = np.searchsorted(strata, cells % n_strata)
            sums.add(np.array([column]), counts, of, np.array([0, cells.size]))
        return sums.information()

    def pair_sums(self, *, occupied: bool = False) -> Floats:
        sums = np.empty((self.n_levels.size, self.n_levels.size))
        few = self.n_levels <= MOST_SET_LEVELS
        members = np.flatnonzero(few)
        numbers = np.cumsum(self.n_levels[members]) // _BLOCK_LEVELS
        blocks = [members[numbers == number] for number in np.unique(numbers)]
        for first, left in enumerate(blocks):
            advance("Counting pairs", first, len(blocks))
            for right in blocks[first:]:
                counts = self.fold(partial(_cross, left, right), add)
                part = np.empty((left.size, right.size))
                starts = starts_of(self.n_levels[left]), starts_of(self.n_levels[right])
                sum_tables(counts, *starts, occupied, part)
                if right is left:
                    part = np.triu(part) + np.triu(part, 1).T
                sums[np.ix_(left, right)], sums[np.ix_(right, left)] = part, part.T
        for own in np.flatnonzero(~few).tolist():
            others = np.flatnonzero(few | (np.arange(few.size) >= own))
            cells = [tally.counts for tally in self._joint([own], others, 1)[:-1]]
            part, starts_ = np.empty((1, others.size)), starts_of(np.array([x.size for x in cells]))
            sum_tables(np.concatenate(cells)[None], np.arange(2), starts_, occupied, part)
            sums[own, others] = sums[others, own] = part[0]
        return sums

    def cells(self, column: int) -> Cells:
        size, starts = self.n_levels[column], starts_of(self.n_levels)
        tallies = self._joint([column], np.arange(self.n_levels.size), 1)[:-1]
        keys = np.concatenate(
            [x.keys + start * size for x, start in zip(tallies, starts, strict=False)]
        )
        counts = np.concatenate([tally.counts for tally in tallies])
        block, level = np.divmod(keys[counts > 0], size)
        return Cells(block, level, counts[counts > 0])

    def _joint(self, given: list[int], columns: Integers, n_classes: int) -> list[Tally]:
        """Count each column by ``given`` and class, and last ``given`` by class alone."""
        n_keys = prod(self.n_levels[given].tolist()) * n_classes
        n_sparse = int(np.sum(self.n_levels[columns] > _MOST_DENSE_CELLS // n_keys))
        most = max(_MOST_OCCUPIED_CELLS // max(n_sparse, 1), _MOST_DENSE_CELLS)
        if n_keys * int(self.n_levels.max()) < 2**63:
            count = partial(_count_joint, given, columns, n_classes, most)
            tallies = self.fold(count, merge_tallies)
            if all(tally.whole for tally in tallies):
                return tallies
        raise InputError(
            f"A count table of this table would have more than {most:,} occupied cells. "
            f"Leave out the columns with the most categories (up to {self.n_levels.max():,})."
        )


def _code_part(bins: Bins, classes: Bins | None, part: MemoryTable) -> list[Array]:
    if classes is None:
        return [encode(part, bins), np.zeros(part.n_rows, np.uint8)]
    return [encode(part, bins), classes.encode(part.values([TARGET]))[0].astype(np.uint16)]


def _on_part[Result](
    bins: Bins,
    stored: Integers,
    n_classes: int,
    only: int | None,
    function: Callable[[CodedTable], Result],
    arrays: list[Array],
    workers: Workers,
) -> Result | None:
    codes, classes = np.require(arrays[0], requirements=["C", "W"]), arrays[1].astype(np.int32)
    part = CodedTable(bins, codes, stored, Partition(classes, n_classes), workers)
    part = part if only is None else part.of_class(only)
    return function(part) if part.n_rows else None


def _cross(left: Integers, right: Integers, part: CodedTable) -> Integers:
    return part.subset(left).cross(None if left[0] == right[0] else part.subset(right))


def _count_joint(
    given: list[int], columns: Integers, n_classes: int, most: int, part: CodedTable
) -> list[Tally]:
    """Tally cells numbered by level, then stratum, then class; the same in every part."""
    keys, n_keys = np.zeros(part.n_rows, np.int64), 1
    for codes, size in [*map(part.column, given), *([part.classes] if n_classes > 1 else [])]:
        keys, n_keys = keys * size + codes, n_keys * size
    is_dense = part.n_levels[columns] <= _MOST_DENSE_CELLS // n_keys
    dense = columns[is_dense]
    tables = []
    if dense.size:
        stacked = part.subset(dense).tables(Partition(keys.astype(np.int32), n_keys))
        tables = np.split(stacked, np.cumsum(part.n_levels[dense])[:-1])
    tallies = {
        column: Tally(np.arange(counts.size), counts.ravel(), most)
        for column, counts in zip(dense.tolist(), tables, strict=True)
    }
    for column in columns[~is_dense].tolist():
        tallies[column] = Tally.of(part.column(column).codes * np.int64(n_keys) + keys, most)
    alone = (
        Tally(np.arange(n_keys), tables[0].sum(axis=0), most) if tables else Tally.of(keys, most)
    )
    return [*(tallies[column] for column in columns.tolist()), alone]


def _by_cell(tally: Tally, n_classes: int) -> tuple[Integers, Integers]:
    """Return the cells of a tally, and their counts by class."""
    cells, places = np.unique(tally.keys // n_classes, return_inverse=True)
    counts = np.zeros((cells.size, n_classes), np.int64)
    counts[places, tally.keys % n_classes] = tally.counts
    return cells, counts
