"""Builds a MemoryTable from whatever the caller passed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from roughcut.arrays import Array
from roughcut.errors import InputError
from roughcut.kernels.workers import Workers
from roughcut.sources.cells.options import EVERY_COLUMN
from roughcut.sources.column import (
    Column,
    as_category,
    blank_codes,
    holds_plain_numbers,
    read_column,
    recognised,
    relabel,
    spelled_like,
)
from roughcut.sources.frames import (
    as_matrix,
    column_at,
    column_names,
    is_sparse,
    library_of,
    locate_columns,
    require_in_memory,
    split_columns,
    take_columns,
)
from roughcut.sources.sparse import by_columns, dense_column, sparse_table
from roughcut.sources.text import find_values, read_as_at_fit, with_text_values, without_marks
from roughcut.table.schema import Kind, Name, Schema, as_list, find_columns
from roughcut.table.store import Store
from roughcut.table.table import MemoryTable

# A frame's matrix may be a copy, which only many short columns repay.
_LEAST_COLUMNS, _MOST_ROWS = 64, 20_000
_POLARS_NUMBERS = frozenset(
    {"Float32", "Float64", *(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64))}
)


def as_table(
    data: Any, workers: Workers, *, categorical: Any = None, missing_values: Any = None
) -> MemoryTable:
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
        table = sparse_table(data, workers, labelled, read_missing_codes(names, missing_values))
        return replace(table, schema=replace(table.schema, names=names, named=named))
    matrix, others = split_numbers(data)
    columns = {position: read_column(series) for position, series in others.items()}

    def column(position: int) -> Column:
        return (
            columns[position]
            if matrix is None or position in columns
            else Column(Kind.NUMBER, matrix[:, position])
        )

    gap_codes = read_missing_codes(names, missing_values)
    for position, codes in gap_codes.items():
        columns[position] = blank_codes(column(position), codes)
    for position in find_columns(names, categorical, "categorical"):
        columns[position] = as_category(column(position))._replace(is_text=False)
    found = find_values({names[j]: x.labels or [] for j, x in columns.items() if x.is_text})
    parsed = {j: found[names[j]] for j in columns if names[j] in found}
    columns = {
        j: parsed[j].read(x) if j in parsed else without_marks(x) for j, x in columns.items()
    }
    for position in parsed.keys() & gap_codes:  # -999 is also written -999.0
        columns[position] = blank_codes(columns[position], gap_codes[position])
    kinds = [Kind.NUMBER] * len(names)
    for position, read in columns.items():
        kinds[position] = read.kind
    labels = {j: read.labels for j, read in columns.items() if read.labels is not None}
    store = Store(matrix, {j: read.values for j, read in columns.items()})
    schema = with_text_values(Schema(names, named, kinds, labels, gap_codes), parsed)
    return MemoryTable(schema, store, n_rows, workers)


def conform(
    data: Any,
    schema: Schema,
    columns: Sequence[int],
    workers: Workers,
    owner: str,
    *,
    mark_unseen: bool = False,
) -> MemoryTable:
    """Read ``columns`` of new rows as they were read at fit.

    An unseen category is a missing value. With ``mark_unseen``, an unordered one gets the code
    after a missing value's.
    """
    require_in_memory(data, owner)
    data, positions = locate_columns(data, schema.names, schema.named, columns, owner)
    matrix = None
    if is_sparse(data):
        in_place = positions == list(columns) and data.shape[1] == len(schema.names)
        if in_place and not (schema.labels or schema.gap_codes):
            return replace(sparse_table(data, workers, [], {}), schema=schema)
        stored = by_columns(take_columns(data, positions), {})
        series = {j: dense_column(stored, place) for place, j in enumerate(columns)}
    else:
        matrix, series = _split_as_at_fit(data, positions, columns, schema)
    vectors = {}
    for position, values in series.items():
        column = read_column(values)
        if codes := schema.gap_codes.get(position):
            column = blank_codes(column, codes)
        if position in schema.labels:
            column = without_marks(column, schema.labels[position])
            if column.labels:
                column = column._replace(
                    labels=spelled_like(column.labels, schema.labels[position])
                )
            column = recognised(column, schema.labels[position])
            given, column = column.values, relabel(column, schema.labels[position])
            if mark_unseen and schema.nominal[position]:
                unseen = np.isnan(column.values) & ~np.isnan(given)
                marked = np.where(unseen, len(schema.labels[position]) + 1, column.values)
                column = column._replace(values=marked)
        elif column.kind in (Kind.CATEGORY, Kind.ORDERED) and column.labels:
            name, kind = schema.names[position], schema.kinds[position]
            column = read_as_at_fit(column, name, kind, schema.notations.get(position))
            column = blank_codes(column, codes) if codes else column
        vectors[position] = column.values
    return MemoryTable(schema, Store(matrix, vectors), data.shape[0], workers)


def _split_as_at_fit(
    data: Any, positions: list[int], columns: Sequence[int], schema: Schema
) -> tuple[Array | None, dict[int, Any]]:
    """Return plain numbers as a matrix in their places at fit, and the other columns one by one."""
    places = zip(columns, positions, strict=True)
    if isinstance(data, np.ndarray):
        if np.ma.isMaskedArray(data) or not holds_plain_numbers(data):
            return None, {j: data[:, position] for j, position in places}
        matrix, series = data, {}
    elif not is_short_and_wide(data.shape[0], len(positions)):
        return None, {j: column_at(data, position) for j, position in places}
    else:
        if 2 * len(positions) < data.shape[1]:  # polars takes many columns slowly
            data, positions = take_columns(data, positions), list(range(len(positions)))
        block, others = split_numbers(data)
        series = {j: others[at] for j, at in zip(columns, positions, strict=True) if at in others}
        if block is None:
            return None, series
        matrix = block
        if positions != list(columns) or block.shape[1] != len(schema.names):
            matrix = np.zeros((len(block), len(schema.names)), block.dtype, order="F")
            matrix[:, columns] = block[:, positions]
    coded = (schema.labels.keys() | schema.gap_codes.keys()).intersection(columns)
    return matrix, {j: matrix[:, j] for j in sorted(coded)} | series


def read_missing_codes(names: list[Name], missing_values: Any) -> dict[int, list[Any]]:
    """Return the codes that stand for a missing value, by the position of their column."""
    if missing_values is None:
        return {}
    if not isinstance(missing_values, Mapping):
        return dict.fromkeys(range(len(names)), as_list(missing_values))
    named = dict(missing_values)
    shared = [] if EVERY_COLUMN in names else as_list(named.pop(EVERY_COLUMN, []))
    own = zip(find_columns(names, list(named), "missing_values"), named.values(), strict=False)
    every = dict.fromkeys(range(len(names)) if shared else (), shared)
    return every | {position: as_list(codes) + shared for position, codes in own}


def is_short_and_wide(n_rows: int, width: int) -> bool:
    """Tell whether so many columns of a frame are better read as one matrix."""
    return width >= _LEAST_COLUMNS and 0 < n_rows < _MOST_ROWS


def split_numbers(data: Any) -> tuple[Array | None, dict[int, Any]]:
    """Return a matrix of full width or None, and by position the columns that it does not hold."""
    if isinstance(data, np.ndarray):
        plain = not np.ma.isMaskedArray(data) and holds_plain_numbers(data)
        return (data, {}) if plain else (None, dict(enumerate(data.T)))
    others, block = _commonest_numbers(data)
    if block is None:
        return None, dict(enumerate(split_columns(data)))
    if not others:
        return block, {}
    matrix = np.zeros(data.shape, block.dtype, order="F")
    matrix[:, np.delete(np.arange(data.shape[1]), others)] = block
    return matrix, dict(zip(others, split_columns(take_columns(data, others)), strict=True))


def _commonest_numbers(frame: Any) -> tuple[list[int], Array | None]:
    """If most columns have one type of number, return the others' positions and those columns."""
    library, (n_rows, width) = library_of(frame), frame.shape
    if library == "pyarrow" or not is_short_and_wide(n_rows, width):
        return [], None
    types = frame.dtypes.tolist() if library == "pandas" else list(map(type, frame.dtypes))
    counts = Counter(types)
    usual, count = counts.most_common(1)[0]
    if library == "pandas":
        plain = isinstance(usual, np.dtype) and usual.kind in "iuf"
    else:
        plain = usual.__name__ in _POLARS_NUMBERS
    if not plain or 2 * count <= width:
        return [], None
    others = []
    if count < width:
        rare = counts.keys() - {usual}
        differs = np.array([x in rare for x in types])
        others = np.flatnonzero(differs).tolist()
        frame = take_columns(frame, np.flatnonzero(~differs).tolist())
    block = frame.to_numpy()
    # polars turns whole numbers with missing values into floats, which may round them.
    whole = library == "polars" and "Int" in usual.__name__
    rounded = whole and (abs(block) + 1 == abs(block)).any()
    return others, block if holds_plain_numbers(block) and not rounded else None
