"""Builds a Table from whatever the caller passed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from roughcut.arrays import Flags
from roughcut.errors import InputError, unknown_column
from roughcut.kernels.workers import Workers
from roughcut.table.column import (
    Column,
    as_category,
    blank_codes,
    holds_plain_numbers,
    read_column,
    relabel,
)
from roughcut.table.frames import (
    as_matrix,
    column_at,
    column_names,
    drop_column,
    is_lazy,
    is_sparse,
    locate_columns,
    take_columns,
)
from roughcut.table.labels import spelled_like
from roughcut.table.numbers import is_short_and_wide, split_numbers
from roughcut.table.schema import Kind, Name, Schema, as_list, find_columns
from roughcut.table.sparse import by_columns, dense_column, sparse_table
from roughcut.table.store import Store
from roughcut.table.table import GROUP, TARGET, WEIGHT, Table
from roughcut.table.target import check_weights, read_target, read_vector


def read_input(
    data: Any,
    workers: Workers,
    y: Any = None,
    task: str = "auto",
    *,
    categorical: Any = None,
    missing_values: Any = None,
    **row_data: Any,
) -> Table:
    """Read any table, lazy ones too, with its target if ``y`` is or names one."""
    options = {"categorical": categorical, "missing_values": missing_values}
    if is_lazy(data):
        from roughcut.table.large.opening import open_large

        return open_large(data, workers, y, task, **options, **row_data)
    data, y = split_target(data, y)
    table = as_table(data, workers, **options)
    return table if y is None else with_target(table, y, task, **row_data)


def as_table(
    data: Any, workers: Workers, *, categorical: Any = None, missing_values: Any = None
) -> Table:
    """Read a frame or array. Plain numbers stay in the caller's memory."""
    require_in_memory(data, "This method")
    names = column_names(data)
    named = names is not None
    if names is None:
        data = as_matrix(data)
        names = list(range(data.shape[1]))
    n_rows = data.shape[0]
    if not names:
        raise InputError(
            f"X has 0 feature(s) (shape=({n_rows}, 0)) while a minimum of 1 is required."
        )
    if not n_rows:
        raise InputError("The table has no rows.")
    if is_sparse(data):
        labelled = find_columns(names, categorical, "categorical")
        return sparse_table(data, workers, labelled, read_gap_codes(names, missing_values))
    matrix, others = split_numbers(data)
    columns = {position: read_column(series) for position, series in others.items()}

    def column(position: int) -> Column:
        return (
            columns[position]
            if matrix is None or position in columns
            else Column(Kind.NUMBER, matrix[:, position])
        )

    gap_codes = read_gap_codes(names, missing_values)
    for position, codes in gap_codes.items():
        columns[position] = blank_codes(column(position), codes)
    for position in find_columns(names, categorical, "categorical"):
        columns[position] = as_category(column(position))
    kinds = [Kind.NUMBER] * len(names)
    for position, read in columns.items():
        kinds[position] = read.kind
    labels = {j: read.labels for j, read in columns.items() if read.labels is not None}
    store = Store(matrix, {j: read.values for j, read in columns.items()})
    return Table(Schema(names, named, kinds, labels, gap_codes), store, n_rows, workers)


def require_in_memory(data: Any, who: str) -> None:
    """Refuse a lazy table to something that needs all rows at once, saying what they would take."""
    if is_lazy(data):
        from roughcut.table.large.opening import refuse_lazy

        refuse_lazy(data, who)


def split_target(data: Any, target: Any) -> tuple[Any, Any]:
    """If ``target`` is a column's name, take that column out of the frame."""
    names = column_names(data)
    if names is None or not isinstance(target, str):
        return data, target
    if target not in names:
        raise unknown_column(target, names, "the target")
    if len(names) == 1:
        raise InputError(f"The table has no column besides {target!r}.")
    position = names.index(target)
    return drop_column(data, position), take_columns(data, [position])


def with_groups(table: Table, groups: Any) -> Table:
    """Attach the label of each row's patient, device or other group."""
    codes = as_category(read_vector(groups, "groups", table.n_rows)[1]).values
    return replace(table, store=replace(table.store, vectors={**table.store.vectors, GROUP: codes}))


def with_target(
    table: Table, y: Any, task: str = "auto", *, sample_weight: Any = None, groups: Any = None
) -> Table:
    """Attach the target. Rows without one, or of weight 0, leave the table."""
    table = table if groups is None else with_groups(table, groups)
    vectors = dict(table.store.vectors)
    wanted: Flags | None = None
    if sample_weight is not None:
        vectors[WEIGHT] = check_weights(
            read_vector(sample_weight, "sample_weight", table.n_rows)[1]
        )
        wanted = vectors[WEIGHT] > 0
    name, column = read_vector(y, "y", table.n_rows)
    target, vectors[TARGET], present = read_target(name, column, task, wanted)
    table = replace(table, store=replace(table.store, vectors=vectors), target=target)
    return table if present.all() else table.take(np.flatnonzero(present))


def conform(
    data: Any,
    schema: Schema,
    columns: Sequence[int],
    workers: Workers,
    owner: str,
    *,
    mark_unseen: bool = False,
) -> Table:
    """Read ``columns`` of new rows as they were read at fit.

    An unseen category is a gap. With ``mark_unseen``, an unordered one gets the code after a gap's.
    """
    require_in_memory(data, owner)
    data, positions = locate_columns(data, schema.names, schema.named, columns, owner)
    if isinstance(data, np.ndarray):
        as_before = not (schema.labels or schema.gap_codes or np.ma.isMaskedArray(data))
        if as_before and holds_plain_numbers(data):
            return Table(schema, Store(data), len(data), workers)
        series = [data[:, position] for position in positions]
    elif is_sparse(data):
        if not (schema.labels or schema.gap_codes):
            return replace(sparse_table(data, workers, [], {}), schema=schema)
        stored = by_columns(take_columns(data, positions), {})
        series = [dense_column(stored, place) for place in range(len(positions))]
    elif not is_short_and_wide(data.shape[0], len(positions)):
        series = [column_at(data, position) for position in positions]
    else:
        matrix, others = split_numbers(take_columns(data, positions))
        by_place = others if matrix is None else dict(enumerate(matrix.T)) | others
        series = list(by_place.values())
    vectors = {}
    for position, values in zip(columns, series, strict=True):
        column = read_column(values)
        if position in schema.gap_codes:
            column = blank_codes(column, schema.gap_codes[position])
        if position in schema.labels:
            if column.labels:
                column = column._replace(
                    labels=spelled_like(column.labels, schema.labels[position])
                )
            given, column = column.values, relabel(column, schema.labels[position])
            if mark_unseen and schema.nominal[position]:
                unseen = np.isnan(column.values) & ~np.isnan(given)
                marked = np.where(unseen, len(schema.labels[position]) + 1, column.values)
                column = column._replace(values=marked)
        elif column.kind in (Kind.CATEGORY, Kind.ORDERED) and column.labels:
            raise InputError(
                f"Column {schema.names[position]!r} held a {schema.kinds[position]} at fit, "
                f"but now holds {column.labels[-1]!r}."
            )
        vectors[position] = column.values
    return Table(schema, Store(None, vectors), data.shape[0], workers)


def read_gap_codes(names: list[Name], missing_values: Any) -> dict[int, list[Any]]:
    """Return the codes that stand for a gap, by the position of their column."""
    if missing_values is None:
        return {}
    if not isinstance(missing_values, Mapping):
        return dict.fromkeys(range(len(names)), as_list(missing_values))
    positions = find_columns(names, list(missing_values), "missing_values")
    return dict(zip(positions, map(as_list, missing_values.values()), strict=False))
