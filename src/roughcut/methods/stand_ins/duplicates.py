"""Exact stand-ins: the columns that screening found to repeat a kept one, in every row."""

from collections import defaultdict
from functools import partial

import numpy as np

from roughcut.arrays import Floats
from roughcut.results.mapping import Axis, Mapping
from roughcut.results.selection import Selection
from roughcut.table.privacy import recode
from roughcut.table.schema import Schema
from roughcut.table.table import MemoryTable, Table


def twins_of(result: Selection, columns: list[int]) -> dict[int, list[int]]:
    """Return, for each of ``columns``, the others of its set of copies."""
    families = defaultdict(list)
    for column in result.schema.tie_order.tolist():
        families[result.original(column)].append(column)
    return {kept: [x for x in families[result.original(kept)] if x != kept] for kept in columns}


def translate_twins(
    table: Table, schema: Schema, pairs: list[tuple[int, int]]
) -> dict[tuple[int, int], Mapping]:
    """Map each (lost, twin) pair: a plain copy, or a recoding read from all rows.

    A recoding covers only the labels of ``schema``, which leaves out the rare ones.
    """
    mappings = {pair: Mapping() for pair in pairs}
    recoded = [pair for pair in pairs if _recoded(table.schema, *pair)]
    if not recoded:
        return mappings

    columns = [column for pair in recoded for column in pair]
    meetings = table.fold(partial(_meetings, recoded), _merge_meetings, columns)
    for pair, both in zip(recoded, meetings, strict=True):
        labels = [table.schema.labels.get(column) for column in pair]
        if labels[0] == labels[1] and np.array_equal(both[0], both[1], equal_nan=True):
            continue
        lost, twin = (
            values if own is None else recode(values, own, schema.labels[column])
            for values, own, column in zip(both, labels, pair, strict=True)
        )
        stored = (np.isnan([lost, twin]) == np.isnan(both)).all(axis=0)
        known, for_missing = stored & ~np.isnan(twin), lost[stored & np.isnan(twin)]
        values = [*lost[known].tolist(), np.nan, *(for_missing.tolist() or [np.nan])]
        cells = [[None if np.isnan(value) else value] for value in values]
        mappings[pair] = Mapping([Axis("levels", twin[known].tolist())], cells)
    return mappings


def _recoded(schema: Schema, lost: int, twin: int) -> bool:
    """Tell whether twins may differ in their codes. Equal labels may still have been swapped."""
    return bool(schema.nominal[lost] or schema.nominal[twin])


def _meetings(pairs: list[tuple[int, int]], part: MemoryTable) -> list[Floats]:
    return [_one_of_each(part.values(pair)) for pair in pairs]


def _merge_meetings(first: list[Floats], second: list[Floats]) -> list[Floats]:
    return [_one_of_each(np.hstack(both)) for both in zip(first, second, strict=True)]


def _one_of_each(values: Floats) -> Floats:
    """Keep one row of the table for each value of the second column."""
    return values[:, np.unique(values[1], return_index=True)[1]]
