"""From numbers back to a column of a frame: the reverse of ``column.py``."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
lazy import narwhals as nw
lazy import pandas as pd
lazy import polars as pl

from roughcut.arrays import Array, Flags
from roughcut.sources.column import Column, read_column
from roughcut.sources.frames import is_sparse, library_of, take_named
from roughcut.table.schema import Kind, Name

_NUMBERS = ("Int", "UInt", "Float")
_ROWS_SHOWING_TYPE = 100


def storage_of(frame: Any, names: Sequence[Name]) -> list[str]:
    """Name these columns' types, as in "Int32", "Categorical" or "Datetime us Europe/Oslo"."""
    if is_sparse(frame):
        return ["Float64"] * len(names)
    if library_of(frame) == "dask":
        frame = frame._meta
    elif library_of(frame) == "pyarrow":
        frame = frame.schema.empty_table()  # Narwhals takes no record batch
    elif library_of(frame) == "pandas":
        frame = frame.head(_ROWS_SHOWING_TYPE)
    found = []
    for dtype in nw.from_native(take_named(frame, names)).collect_schema().values():
        details = (getattr(dtype, detail, None) for detail in ("time_unit", "time_zone"))
        found.append(" ".join([type(dtype).__name__, *filter(None, details)]))
    return found


def build_series(column: Column, storage: str, library: str) -> Any:
    """Return a column as a series of a library, or an array, in a type named by ``storage_of``."""
    if library == "pandas":
        return _to_pandas(column, storage)
    if library == "numpy":
        if column.labels is not None:
            return np.array([*column.labels, None], dtype=object)[column.codes]
        return _moments(column, "M") if column.kind == Kind.DATE else column.values
    series = _to_polars(column, storage)
    if library == "polars":
        return series
    array = series.to_arrow()
    return array.cast("string") if storage == "String" else array


def fill_series(series: Any, rows: Flags, column: Column, storage: str) -> Any:
    """Return a series with ``column`` in some ``rows``, and otherwise as it was."""
    library = library_of(series)
    new = build_series(column, storage, "polars" if library == "pyarrow" else library)
    if library == "numpy":
        return np.where(rows, np.rint(new) if series.dtype.kind in "iu" else new, series)
    if rows.all() or np.isnan(read_column(series).values).all():
        # A column of nothing but missing values has whatever type its reader guessed.
        return build_series(column, storage, library)
    if library == "pandas":
        return _fill_pandas(series, rows, new[rows])

    old = pl.Series(series).alias("")
    new = new.round() if old.dtype.is_integer() and new.dtype.is_float() else new
    if isinstance(old.dtype, pl.Enum):
        new = new.cast(pl.String)
    filled = new.cast(old.dtype, strict=False).zip_with(pl.Series(rows), old)
    return filled if library == "polars" else filled.to_arrow().cast(series.type)


def join_series(frame: Any, names: Sequence[Name], new: Mapping[Name, Any]) -> Any:
    """Return the columns ``names``: from ``new``, or else from the frame."""
    library = library_of(frame)
    if library == "pandas":
        joined = take_named(frame, [name for name in names if name not in new])
        for place, name in enumerate(names):
            if name in new:
                values = new[name]
                # A series must first be aligned, but from an array of objects pandas infers a type.
                plain = values.dtype != object
                joined.insert(place, name, values.array if plain else values.set_axis(frame.index))
        return joined
    columns = {name: new[name] if name in new else frame[name] for name in names}
    return type(frame)(columns) if library == "polars" else type(frame).from_pydict(columns)


def map_parts(lazy: Any, function: Callable[[Any], Any]) -> Any:
    """Apply a function of frames, which treats each row by itself, to a LazyFrame or Dask frame."""
    if library_of(lazy) == "dask":
        return lazy.map_partitions(function, meta=function(lazy._meta))
    schema = function(lazy.collect_schema().to_frame()).schema
    whole = {"predicate_pushdown": False, "projection_pushdown": False}
    return lazy.map_batches(
        lambda part: function(part).cast(schema), schema=schema, streamable=True, **whole
    )


def _moments(column: Column, kind: str) -> Any:
    """Return seconds as NumPy's dates ("M") or durations ("m")."""
    missing = np.isnan(column.values)
    ticks = np.rint(np.where(missing, 0, column.values) * 1e6).astype(np.int64)
    ticks[missing] = np.iinfo(np.int64).min
    return ticks.view(f"{kind}8[us]")


def _to_polars(column: Column, storage: str) -> Any:

    name, *details = storage.split()
    dtype = getattr(pl, name, pl.Float64)
    if column.labels is not None:
        series = pl.Series([*column.labels, None], strict=False).gather(column.codes)
        if series.dtype == pl.String and name in ("Categorical", "Enum"):
            return series.cast(pl.Enum(list(map(str, column.labels))) if name == "Enum" else dtype)
    elif column.kind == Kind.DATE:
        series = pl.Series(_moments(column, "M"))
        if name != "Datetime":
            return series.cast(pl.Date) if name == "Date" else series
        unit, *zone = details
        zone = ["UTC" if ":" in x else x for x in zone]  # polars has no zones such as +05:30
        return _in_unit(series.dt.convert_time_zone(zone[0]) if zone else series, unit)
    elif name == "Duration":
        return _in_unit(pl.Series(_moments(column, "m")), details[0])
    elif name == "Time":
        return (pl.Series(column.values, nan_to_null=True) * 1e9).cast(pl.Int64).cast(pl.Time)
    else:
        series = pl.Series(column.values, nan_to_null=True)
    numeric = name.startswith(_NUMBERS) and series.dtype.is_numeric()
    return series.cast(dtype, strict=False) if numeric else series


def _in_unit(series: Any, unit: str) -> Any:
    return series.dt.cast_time_unit("ms" if unit == "s" else unit)  # polars has no seconds


def _to_pandas(column: Column, storage: str) -> Any:

    name, *details = storage.split()
    if column.labels is not None:
        if name in ("Categorical", "Enum"):
            ordered = column.kind == Kind.ORDERED
            return pd.Series(pd.Categorical.from_codes(column.codes, column.labels, ordered))
        series = pd.Series(pd.Series(column.labels).array.take(column.codes, allow_fill=True))
    elif column.kind == Kind.DATE:
        series = pd.Series(_moments(column, "M"))
        series = series.dt.as_unit(details[0]) if details else series
        return series.dt.tz_localize("UTC").dt.tz_convert(details[1]) if details[1:] else series
    elif name == "Duration":
        return pd.Series(_moments(column, "m")).dt.as_unit(details[0])
    else:
        return pd.Series(_narrowed(column.values, name), copy=False)
    numeric = isinstance(series.dtype, np.dtype) and series.dtype.kind in "iuf"
    return pd.Series(_narrowed(series.to_numpy(), name)) if numeric else series


def _narrowed(values: Array, name: str) -> Array:
    """Return numbers in the type that is named, if it can hold them. No integer holds NaN."""
    if not name.startswith(_NUMBERS) or name.endswith("128"):
        return values
    with np.errstate(all="ignore"):
        narrow = values.astype(name.lower(), copy=False)
    return narrow if name.startswith("Float") or np.array_equal(narrow, values) else values


def _fill_pandas(series: Any, rows: Flags, new: Any) -> Any:
    if series.dtype.name == "category":
        new = new.astype(object)
        series = series.cat.add_categories(new[~new.isin(series.cat.categories)].unique())
    elif series.dtype.kind in "iu" and new.dtype.kind == "f":
        new = new.round()
    series = series.copy()
    series.iloc[np.flatnonzero(rows)] = new.astype(series.dtype).array
    return series
