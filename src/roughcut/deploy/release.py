"""Readies a selection to leave the fit: rare labels go, and what new rows are held to is added."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from roughcut.deploy.baseline import Baselines
from roughcut.deploy.series import storage_of
from roughcut.prepare.sample import representative_rows
from roughcut.results.selection import Reason, Selection
from roughcut.table.privacy import find_rare, without_rare
from roughcut.table.table import MemoryTable, Table, only_part

_PRIVATE = (Reason.IDENTIFIER, Reason.FREE_TEXT, Reason.EXCLUDED)


def released(result: Selection, table: Table, data: Any) -> Selection:
    """Return the result of a fit on ``table``, which was read from ``data``, fit to be stored."""
    # A label that is common in a sample is common, so a table in parts needs no further pass.
    rows = _rows_at_hand(table, result.usable)
    result = with_common_labels(result, rows, result.usable)
    return with_baselines(result, table, data)


def with_common_labels(result: Selection, table: Table, columns: Collection[int]) -> Selection:
    """Keep the labels of ``columns`` that enough rows of ``table`` have, and no others."""
    shown = {j for j in columns if result.verdicts[j].reason not in _PRIVATE}
    schema = without_rare(table.schema, find_rare(table, sorted(shown)))
    return replace(result, schema=schema.without_labels(schema.labels.keys() - shown))


def with_baselines(result: Selection, table: Table, data: Any) -> Selection:
    """Add the kept columns' types, and the baselines of those and of their stand-ins' columns."""
    if not (columns := result.needed):
        return result
    baselines = Baselines(result.schema, _rows_at_hand(table, columns), columns)
    types = storage_of(data, result.selected) if result.schema.named else []
    return replace(result, baselines=baselines, storage=dict(zip(result.kept, types, strict=False)))


def _rows_at_hand(table: Table, columns: list[int]) -> MemoryTable:
    drawn = (list(x) for x, seed in table.samples if not seed and set(columns) <= set(x))
    return only_part(table) or representative_rows(table, next(drawn, columns))
