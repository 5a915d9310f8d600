"""Tells frames from arrays, and moves whole columns in and out of them untouched."""

import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.util import find_spec
from os import PathLike
from typing import Any

import numpy as np
lazy import narwhals as nw
lazy import pandas as pd
lazy import polars as pl

from roughcut.arrays import Integers
from roughcut.errors import InputError, list_some, unknown_column
from roughcut.table.schema import Name
from roughcut.table.table import refuse_whole


def library_of(data: Any) -> str:
    """Name the library that made a frame or series, without importing any."""
    kind: type = type(data)
    return _library_of_type(kind)


@lru_cache(256)
def _library_of_type(kind: type) -> str:
    for module, classes in (
        ("pandas", ("DataFrame", "Series", "Index", "Categorical")),
        ("polars", ("DataFrame", "Series", "LazyFrame")),
        ("pyarrow", ("Table", "RecordBatch", "Array", "ChunkedArray")),
        ("dask.dataframe", ("DataFrame", "Series")),
    ):
        loaded = sys.modules.get(module)
        if loaded and issubclass(kind, tuple(getattr(loaded, name) for name in classes)):
            return module.partition(".")[0]
    return "numpy"


def is_lazy(data: Any) -> bool:
    """Tell whether this is a polars LazyFrame or a Dask collection, which are read in parts."""
    library = library_of(data)
    return library == "dask" or (library == "polars" and hasattr(data, "collect"))


def is_sparse(data: Any) -> bool:
    """Tell whether this is a SciPy sparse matrix or array."""
    return hasattr(type(data), "tocsc")


def column_names(data: Any) -> list[Name] | None:
    """Return a frame's column names, or None for anything that is not a frame."""
    library = library_of(data)
    if library == "polars" and is_lazy(data):
        return data.collect_schema().names()
    names = getattr(data, "column_names" if library == "pyarrow" else "columns", None)
    if is_sparse(data):
        return names
    if library == "numpy" or names is None or (library == "dask" and data.ndim == 1):
        return None
    names = names.tolist() if library in ("pandas", "dask") else names
    if len(set(names)) < len(names):
        repeated = [name for name, count in Counter(names).items() if count > 1]
        raise InputError(f"Column names are repeated: {list_some(repeated)}. Rename them.")
    return names


def as_matrix(data: Any) -> Any:
    """Return anything array-like as a two-dimensional array. Sparse stays sparse."""
    try:
        matrix = data if np.ma.isMaskedArray(data) or is_sparse(data) else np.asarray(data)
    except ValueError as error:
        raise InputError("The rows of X differ in length.") from error
    if matrix.dtype.kind in "US" and isinstance(data, list | tuple):
        matrix = np.array(data, dtype=object)  # or the numbers in mixed rows would become text
    if matrix.ndim == 0:
        hint = " Read a file with roughcut.read_table." * isinstance(data, str | PathLike)
        raise InputError(f"X must be a frame or an array, not {type(data).__name__}.{hint}")
    if matrix.ndim != 2:
        raise InputError(
            f"X must be a table of rows and columns, but has shape {matrix.shape}. "
            "Reshape your data: for a single column, use X.reshape(-1, 1)."
        )
    return matrix


def locate_columns(
    data: Any, names: Sequence[Name], named: bool, columns: Sequence[int], owner: str
) -> tuple[Any, list[int]]:
    """Find columns of the fitted table (``names``) in new data: by name if both are frames.

    Returns the data as a frame or matrix, and the columns' positions in it.
    """
    present = None if isinstance(data, np.ndarray) else column_names(data)
    if named and present is not None:
        positions = {name: position for position, name in enumerate(present)}
        absent = [names[column] for column in columns if names[column] not in positions]
        if absent:
            raise InputError(f"The table lacks {list_some(absent)}, which {owner} needs.")
        return data, [positions[names[column]] for column in columns]
    data = as_matrix(data) if present is None else data
    width = data.shape[1] if present is None else len(present)
    if width != len(names):
        raise InputError(
            f"X has {width} features, but {owner} is expecting {len(names)} features "
            "as input. Without column names, it needs the full width."
        )
    return data, list(columns)


def take_columns(frame: Any, positions: Sequence[int]) -> Any:
    """Return a frame or matrix of the same library with only these columns."""
    if isinstance(frame, np.ndarray):
        by_row = frame.flags.c_contiguous  # each way is some three times faster on its layout
        return frame.take(np.array(positions, np.intp), axis=1) if by_row else frame[:, positions]
    if is_sparse(frame):
        part = (frame if frame.format == "csc" else frame.tocsr())[:, list(positions)]
        names = column_names(frame)
        return frame.of(part, [names[position] for position in positions]) if names else part
    library = library_of(frame)
    if library == "pandas":
        return frame.take(positions, axis=1)
    if library == "dask":
        return frame[[frame.columns[position] for position in positions]]
    if library == "polars" and not (len(positions) or is_lazy(frame)):
        return type(frame)(height=frame.height)  # selecting nothing would lose the rows
    if is_lazy(frame) or (library == "polars" and "" in frame):  # indexing would name that column
        return frame.select(pl.nth(*positions) if len(positions) else [])
    return frame[:, list(positions)] if library == "polars" else frame.select(list(positions))


def drop_column(frame: Any, position: int) -> Any:
    """Return a frame without one column."""
    if library_of(frame) == "polars" and not is_lazy(frame):
        rest = frame.clone()  # naming all the others would take a second for 500,000
        rest.drop_in_place(frame.to_series(position).name)
        return rest
    width = len(column_names(frame) or ())
    return take_columns(frame, [*range(position), *range(position + 1, width)])


def take_rows(data: Any, rows: Integers) -> Any:
    """Return these rows of a frame, series or array, in its own library."""
    library = library_of(data)
    if library in ("pandas", "pyarrow"):
        return data.take(rows)
    if is_sparse(data):
        part = data.tocsr()[rows]
        return data.of(part, names) if (names := column_names(data)) else part
    if isinstance(data, list | tuple):
        return [data[row] for row in rows.tolist()]
    return (data if library == "polars" else np.asanyarray(data))[rows]


def take_named(frame: Any, names: Sequence[Name]) -> Any:
    """Take columns by name. polars' own ``select`` would read "*" or "^a$" as a pattern."""
    positions = {name: position for position, name in enumerate(column_names(frame) or [])}
    return take_columns(frame, [positions[name] for name in names])


def split_columns(frame: Any) -> list[Any]:
    """Return a frame's columns as series of its own library."""
    frame = frame.to_polars() if is_sparse(frame) else frame
    library = library_of(frame)
    if library == "pandas":
        return [series for _, series in frame.items()]
    return frame.get_columns() if library == "polars" else frame.columns


def column_at(frame: Any, position: int) -> Any:
    """Return one column of a frame as a series of its own library."""
    library = library_of(frame)
    if library == "pandas":
        return frame[frame.columns[position]]  # takes half the time of iloc
    return frame.to_series(position) if library == "polars" else frame.column(position)


def make_frame(columns: Mapping[str, Any], library: str, types: Mapping[str, type]) -> Any:
    """Build a frame of a library (polars for "numpy"). ``types`` holds str, int, float or bool."""

    dtypes = {str: nw.String(), int: nw.Int64(), float: nw.Float64(), bool: nw.Boolean()}
    if library in ("pandas", "dask"):
        # Text stays as objects and whole numbers nullable, so that a missing value changes no type.
        native = {str: object, int: "Int64", float: "float64", bool: "bool"}
        return pd.DataFrame({x: pd.Series(columns[x], dtype=native[types[x]]) for x in columns})
    schema = {name: dtypes[types[name]] for name in columns}
    backend: Any = "polars" if library == "numpy" else library
    return nw.from_dict(dict(columns), schema, backend=backend).to_native()


def to_pandas(frame: Any) -> Any:
    """Convert a polars or Arrow frame in memory, with each column in a type of its own."""

    if library_of(frame) == "pyarrow":
        return frame.to_pandas(ignore_metadata=True)
    if frame.width and find_spec("pyarrow"):
        return frame.to_pandas()
    return pd.DataFrame({x.name: x.to_numpy() for x in frame}, index=range(frame.height))


def split_off(data: Any, given: Any, role: str = "the target") -> tuple[Any, Any]:
    """If ``given`` is a column's name, take that column out of the frame."""
    names = column_names(data)
    if names is None or not isinstance(given, str):
        return data, given
    if given not in names:
        raise unknown_column(given, names, role)
    if len(names) == 1:
        raise InputError(f"The table has no column besides {given!r}.")
    position = names.index(given)
    return drop_column(data, position), take_columns(data, [position])


def require_in_memory(data: Any, who: str) -> None:
    """Refuse a lazy table to something that needs all rows at once, saying what they would take."""
    if not is_lazy(data):
        return
    on_dask = library_of(data) == "dask"
    method = "compute" if on_dask else "collect"
    advice = f"If that fits, pass X.{method}(); if not, pass a sample of the rows."
    n_rows = len(data) if on_dask else data.select(pl.len()).collect(engine="streaming").item()
    refuse_whole(who, n_rows, len(column_names(data) or []), advice)
