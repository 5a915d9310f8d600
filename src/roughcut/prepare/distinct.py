"""What all the rows of a table say about the distinct values of its columns."""

from collections.abc import Sequence
from functools import partial
from itertools import compress

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
from roughcut.measures.tally import Tally, merge_tallies
from roughcut.prepare.reservoir import row_hashes, rows_per_drawn
from roughcut.table.schema import MOST_LABELS
from roughcut.table.table import MemoryTable, Table

# A column with no more values than this is discrete, and is cut just as in memory.
MOST_VALUES = 4096
# Distinct values are counted exactly up to here, which covers every column of categories.
MOST_COUNTED = MOST_LABELS + 1


def tally_discrete(table: Table, sample: MemoryTable, columns: Integers) -> dict[int, Tally]:
    """Count the values, missing ones aside, of those of ``columns`` that are discrete."""
    suspects, some = columns.tolist(), sample.take(np.arange(min(sample.n_rows, 4 * MOST_VALUES)))
    suspects = list(compress(suspects, (tally.whole for tally in _tally_values(suspects, some))))
    if not suspects:
        return {}
    tallies = table.fold(partial(_tally_values, suspects), merge_tallies, suspects)
    return {column: x for column, x in zip(suspects, tallies, strict=True) if x.whole}


def count_distinct(table: Table, groups: Sequence[Sequence[int]]) -> list[int]:
    """Count the distinct rows of each group of columns, a missing value being one more value.

    Past ``MOST_COUNTED`` the count is an estimate from the lowest hashes, good to about 1%. It is
    the number of rows just when none of those repeats.
    """
    if not groups:
        return []
    columns = [column for group in groups for column in group]
    tallies = table.fold(partial(_tally_hashes, groups), merge_tallies, columns)
    return [_estimate(tally, table.n_rows) for tally in tallies]


def count_whole_values(table: Table, columns: Integers) -> tuple[Integers, int]:
    """Count each column's distinct values, missing ones aside; 0 for a column with fractions.

    Also return the count up to which that is exact.
    """
    if not columns.size:
        return columns, 0
    head = table.head
    counts = np.concatenate(head.map_columns(lambda values, _: _count_whole(values), columns))
    if head.n_rows == table.n_rows or not counts.any():
        return counts, head.n_rows
    suspects = columns[counts > 0]
    fractions, tallies = table.fold(partial(_whole_values, suspects), _merge_whole, suspects)
    present = (table.n_rows - table.profile.missing[suspects]).tolist()
    counts[counts > 0] = np.where(fractions, 0, list(map(_estimate, tallies, present)))
    return counts, MOST_COUNTED


def _count_whole(values: Floats) -> Integers:
    values.sort(axis=1)
    rises = np.count_nonzero(values[:, 1:] > values[:, :-1], axis=1)
    return np.where((values > np.floor(values)).any(axis=1), 0, rises + 1)


def _estimate(tally: Tally, n_rows: int) -> int:
    if tally.whole:
        return tally.keys.size
    drawn_rows = int(tally.counts[:-1].sum())
    return round(tally.most * rows_per_drawn(tally.most, drawn_rows, tally.keys[-1], n_rows))


def _tally_values(columns: list[int], part: MemoryTable) -> list[Tally]:
    def tally(values: Floats, _: slice) -> list[Tally]:
        return [Tally.of(column[~np.isnan(column)], MOST_VALUES) for column in values]

    return [found for some in part.map_columns(tally, columns) for found in some]


def _tally_hashes(groups: Sequence[Sequence[int]], part: MemoryTable) -> list[Tally]:
    return [Tally.of(row_hashes(part, group, 0), MOST_COUNTED) for group in groups]


def _whole_values(columns: Integers, part: MemoryTable) -> tuple[Flags, list[Tally]]:
    fractions, tallies = [], []
    for column in columns.tolist():
        values = part.values([column])[0]
        fractions.append((values > np.floor(values)).any())
        tallies.append(Tally.of(row_hashes(part, [column], 0)[~np.isnan(values)], MOST_COUNTED))
    return np.array(fractions), tallies


def _merge_whole(
    first: tuple[Flags, list[Tally]], second: tuple[Flags, list[Tally]]
) -> tuple[Flags, list[Tally]]:
    return first[0] | second[0], merge_tallies(first[1], second[1])
