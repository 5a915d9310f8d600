"""Reads one column of any library as numbers. The only place that decides a column's kind."""

import sys
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from itertools import count
from numbers import Real
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np
lazy import polars as pl

from roughcut.arrays import Array, Integers
from roughcut.errors import InputError
from roughcut.sources.frames import column_names, is_lazy, library_of, split_columns
from roughcut.table.privacy import Digest
from roughcut.table.schema import Kind, Label

# Whole numbers beyond this do not survive as floats, and are codes rather than measurements.
_LARGEST_EXACT = 2**53
# But these are the nanoseconds from 1970 to the years 2001 and 2039, and those of a minute.
_FIRST_MOMENT, _LAST_MOMENT, _MINUTE = 10**18, 22 * 10**17, 6 * 10**10
_SHORT_WORDS = frozenset({"y", "n", "no", "ja", "si", "ok", "t", "f", "m"})


class Column(NamedTuple):
    """Values as numbers (see ``Kind``), with the labels that codes stand for.

    Labels of plain text (``is_text``), unlike declared categories, may turn out to be values.
    """

    kind: Kind
    values: Array
    labels: list[Label] | None = None
    is_text: bool = False

    @property
    def codes(self) -> Integers:
        """Return each row's place among the labels; -1 for a missing value."""
        return np.fmax(self.values, -1, dtype=np.float64).astype(np.intp)


def read_column(series: Any) -> Column:
    """Read a pandas, polars or Arrow series, or a one-dimensional array."""
    library = library_of(series)
    if library == "pandas":
        own = sys.modules["pandas"].Series
        return _from_pandas(series if isinstance(series, own) else own(series, copy=False))
    if library == "numpy":
        return _from_numpy(series)

    if library == "polars":
        return _from_polars(series.alias(""))  # its methods read a name like ^a$ as a pattern
    if getattr(series.type, "ordered", False):  # polars would forget the order
        whole = series.combine_chunks() if hasattr(series, "chunks") else series
        codes = whole.indices.cast("int32").fill_null(-1).to_numpy()
        return Column(Kind.ORDERED, _with_missing(codes), as_labels(whole.dictionary.to_pylist()))
    if getattr(series.type, "tz", None):  # polars refuses a zone such as +05:30
        series = series.cast(f"timestamp[{series.type.unit}]")
    return _from_polars(pl.Series(series))


def holds_plain_numbers(values: Array) -> bool:
    """Tell whether an array's values are all measurements, which float64 can hold."""
    if values.dtype.kind in "iu" and values.itemsize == 8 and values.size:
        return _are_measurements(int(values.min()), int(values.max()))
    return values.dtype.kind in "iuf"


def as_category(column: Column) -> Column:
    """Treat a column's values as unordered labels."""
    if column.labels is not None:
        return column._replace(kind=Kind.CATEGORY) if column.kind == Kind.ORDERED else column
    present = ~np.isnan(column.values)
    distinct, found = np.unique(column.values[present], return_inverse=True)
    codes = np.full(present.size, -1)
    codes[present] = found
    labels = [int(value) if float(value).is_integer() else value for value in distinct.tolist()]
    return Column(Kind.CATEGORY, _with_missing(codes), labels)


def blank_codes(column: Column, gap_codes: Sequence[Any]) -> Column:
    """Turn special codes, such as -999 or "unknown", into missing values."""
    if column.labels is not None:
        spelled = {str(code) for code in gap_codes}
        labels = [x for x in column.labels if x not in gap_codes and str(x) not in spelled]
        return column if column.kind == Kind.BOOLEAN else relabel(column, labels)
    numbers = np.array([x for code in gap_codes if (x := _as_number(code)) is not None])
    if column.values.dtype.kind == "f":
        numbers = numbers.astype(column.values.dtype)  # -99.9 differs between float widths
    special = np.isin(column.values, numbers)
    if not special.any():
        return column
    return column._replace(values=np.where(special, np.nan, column.values))


def relabel(column: Column, labels: list[Label]) -> Column:
    """Code a column by other labels. A value that is not among them becomes a missing value."""
    column = column if column.labels is not None else as_category(column)
    positions: dict[Label, int] = {}
    if column.labels and not isinstance(column.labels[0], str):
        # A reader that saw only digits has made 7 of "007". Undo that where it is unambiguous.
        numbers = [_as_number(label) for label in labels]
        counts = Counter(numbers)
        positions = {x: code for code, x in enumerate(numbers) if x is not None and counts[x] == 1}
    positions |= {str(label): code for code, label in enumerate(labels)}
    positions |= {label: code for code, label in enumerate(labels)}
    mapping = [positions.get(x, positions.get(str(x), -1)) for x in column.labels or []]
    return Column(
        column.kind, _with_missing(np.array([*mapping, -1])[column.codes]), labels, column.is_text
    )


def recognised(column: Column, known: Sequence[Label]) -> Column:
    """Replace the labels of new rows that a pickled model holds only as digests."""
    if not (digests := {label for label in known if isinstance(label, Digest)}):
        return column
    column = column if column.labels is not None else as_category(column)
    labels = [y if (y := Digest.of(x)) in digests else x for x in column.labels or ()]
    return column._replace(labels=labels)


def _from_numpy(values: Array) -> Column:
    if np.ma.isMaskedArray(values):
        values = np.where(np.ma.getmaskarray(values), np.array(None), np.ma.getdata(values))
    kind = values.dtype.kind
    if kind == "c":
        raise InputError("Complex data not supported: split it into real and imaginary parts.")
    if holds_plain_numbers(values):
        return Column(Kind.NUMBER, values)
    if kind == "b":
        return Column(Kind.BOOLEAN, values.view(np.uint8), [False, True])
    if kind == "M":
        return Column(Kind.DATE, (values - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    if kind == "m":
        return Column(Kind.NUMBER, values / np.timedelta64(1, "s"))
    cells = values.tolist()
    try:
        return _from_cells(cells)
    except TypeError:  # cells that hold lists or dicts
        return _from_cells([x if isinstance(x, Hashable) else str(x) for x in cells])


def _from_cells(cells: list[Any]) -> Column:
    numbers: dict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(numbers.__getitem__, cells), np.intp, len(cells))
    return _from_distinct(codes, list(numbers))


def _from_pandas(series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _from_numpy(series.to_numpy())
    if dtype.name == "category":
        codes, labels = series.cat.codes.to_numpy(), series.cat.categories.tolist()
        if dtype.ordered:
            return Column(Kind.ORDERED, _with_missing(codes), as_labels(labels))
        return _from_labels(codes, labels)
    if dtype.name.startswith("period"):
        return _from_numpy(series.dt.to_timestamp().to_numpy())
    if dtype.kind in "iuf":
        if holds_plain_numbers(series.dropna().to_numpy(getattr(dtype, "numpy_dtype", None))):
            return Column(Kind.NUMBER, series.to_numpy(np.float64, na_value=np.nan))
    elif dtype.kind == "M" and hasattr(dtype, "tz"):
        return _from_numpy(series.dt.tz_convert(None).to_numpy())
    try:
        codes, distinct = series.factorize()
    except TypeError, NotImplementedError:  # cells that hold lists or dicts
        return _from_numpy(series.to_numpy(object))
    return _from_distinct(codes, distinct.tolist())


def _from_polars(series: Any) -> Column:
    dtype = series.dtype
    if dtype == pl.String or dtype == pl.Categorical:
        text = series.cast(pl.String)
        ordered = _from_polars(text.cast(pl.Enum(text.drop_nulls().unique().sort())))
        return ordered._replace(kind=Kind.CATEGORY, is_text=dtype == pl.String)
    if dtype == pl.Enum:
        codes = series.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
        return Column(Kind.ORDERED, _with_missing(codes), dtype.categories.to_list())
    if dtype == pl.Boolean:
        return Column(Kind.BOOLEAN, series.cast(pl.UInt8).to_numpy(), [False, True])
    if dtype == pl.Time:
        return Column(Kind.NUMBER, series.to_physical().to_numpy() / 1e9)
    if dtype.is_decimal() or dtype == pl.Null:
        return Column(Kind.NUMBER, series.cast(pl.Float64).to_numpy())
    if dtype.is_integer() and _are_measurements(series.min() or 0, series.max() or 0):
        return Column(
            Kind.NUMBER,
            (series.cast(pl.Int64) if dtype in (pl.Int128, pl.UInt128) else series).to_numpy(),
        )
    if dtype.is_float() or dtype.is_temporal():
        return _from_numpy(series.to_numpy())
    return _from_numpy(np.fromiter(series.to_list(), dtype=object, count=len(series)))


def _from_distinct(codes: Integers, distinct: list[Any]) -> Column:
    """Read Python objects, given as their distinct values and a code per row (-1: NaN)."""
    if set(map(type, distinct)) == {str}:  # the usual case, and far quicker
        order = sorted(range(len(distinct)), key=distinct.__getitem__)
        mapping = np.append(np.argsort(order), -1)
        return Column(Kind.CATEGORY, _with_missing(mapping[codes]), sorted(distinct), True)
    present = [value for value in distinct if not _is_missing(value)]
    labels: list[Label] | None = None
    if present and all(isinstance(value, bool | np.bool_) for value in present):
        kind, labels = Kind.BOOLEAN, [False, True]
    elif present and all(isinstance(value, date | np.datetime64) for value in present):
        kind = Kind.DATE
    elif all(_is_measurement(value) for value in present):
        kind = Kind.NUMBER
    else:
        column = _from_labels(codes, distinct)
        return column._replace(is_text=isinstance((column.labels or [0])[0], str))
    numbers = [np.nan if _is_missing(value) else _as_number(value) for value in distinct]
    return Column(kind, np.array([*numbers, np.nan], dtype=np.float64)[codes], labels)


def _from_labels(codes: Integers, distinct: list[Any]) -> Column:
    """Code by sorted label, so that the order of rows cannot show in the codes."""
    present = [code for code, value in enumerate(distinct) if not _is_missing(value)]
    spelled = as_labels([distinct[code] for code in present])
    labels = sorted(set(spelled))
    positions = {label: code for code, label in enumerate(labels)}
    mapping = np.full(len(distinct) + 1, -1)
    mapping[present] = [positions[label] for label in spelled]
    return Column(Kind.CATEGORY, _with_missing(mapping[codes]), labels)


def as_labels(values: list[Any]) -> list[Label]:
    """Keep values that are all numbers as they are, and spell out any others."""
    plain = [value.item() if isinstance(value, np.generic) else value for value in values]
    if all(isinstance(value, int | float) for value in plain):
        return plain
    return [str(value) for value in plain]


def _with_missing(codes: Integers) -> Array:
    if not codes.size or codes.min() >= 0:
        return codes.astype(np.int32, copy=False)
    values = codes.astype(np.float32 if codes.max() < 2**24 else np.float64)
    values[codes < 0] = np.nan
    return values


def _is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def _is_measurement(value: Any) -> bool:
    if isinstance(value, int | np.integer):
        return abs(int(value)) <= _LARGEST_EXACT
    return isinstance(value, Real | Decimal | timedelta)


def _as_number(value: Any) -> float | None:
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp()
    if isinstance(value, date | np.datetime64):
        return float((np.datetime64(value) - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    if isinstance(value, timedelta):
        return value.total_seconds()
    try:
        return float(value)
    except TypeError, ValueError:
        return None


def case_matters(label: str) -> bool:
    """Tell a code of a letter or two, such as the genotypes AA, Aa and aa, from a word."""
    return len(label) <= 2 and label.lower() not in _SHORT_WORDS


def spelled_like(labels: list[Label], known: Sequence[Label]) -> list[Label]:
    """Respell each label that differs from just one known label only in case or outer spaces."""
    strangers = {label for label in set(labels).difference(known) if isinstance(label, str)}
    if not strangers:
        return labels
    keys = [_key(str(label)) for label in known]
    counts = Counter(keys)
    by_key = {key: label for key, label in zip(keys, known, strict=True) if counts[key] == 1}
    return [by_key.get(_key(str(x)), x) if x in strangers else x for x in labels]


def _key(label: str) -> str:
    label = normalize("NFC", label.strip())
    return label if case_matters(label) else label.lower()


def read_vector(data: Any, role: str, n_rows: int) -> tuple[str | None, Column]:
    """Read something with one value per row, and return its name and column."""
    if is_lazy(data):
        data = data.compute() if library_of(data) == "dask" else data.collect()
    if column_names(data) is not None:
        series = split_columns(data)
        if len(series) != 1:
            raise InputError(f"{role} must be one column, but has {len(series)}.")
        data = series[0]
    elif library_of(data) == "numpy":
        array = np.asanyarray(data)
        if array.dtype.kind in "US" and isinstance(data, list | tuple):
            array = np.array(data, dtype=object)  # or a NaN among text would become "nan"
        data = array[:, 0] if array.ndim == 2 and array.shape[1] == 1 else array
        if data.ndim == 0:
            raise InputError(f"{role} must hold one value for each row, not just {data.item()!r}.")
        if data.dtype.names:
            raise InputError(f"{role} must be one column, but has the fields {data.dtype.names}.")
        if data.ndim != 1:
            raise InputError(f"{role} must be one column, but has shape {data.shape}.")
    if len(data) != n_rows:
        raise InputError(f"X has {n_rows:,} rows but {role} has {len(data):,}; they must match.")
    name = getattr(data, "name", None)
    return (None if name in (None, "") else str(name)), read_column(data)


def check_weights(column: Column, *, whole: bool = True) -> Array:
    """Return valid sample weights: those of the ``whole`` table, or of some part of it."""
    if column.kind not in (Kind.NUMBER, Kind.BOOLEAN):
        raise InputError("sample_weight must hold numbers.")
    bad = np.flatnonzero(~np.isfinite(column.values) | (column.values < 0))
    if bad.size:
        row = f"row {bad[0] + 1:,}" if whole else "some row"
        raise InputError(
            f"sample_weight must be finite and not negative, but is {column.values[bad[0]]} "
            f"in {row}."
        )
    if whole and not column.values.any():
        raise InputError("Every sample_weight is zero, which leaves no rows.")
    return column.values


def check_times(column: Column) -> Array:
    """Return valid times."""
    if column.kind == Kind.CATEGORY:
        raise InputError(f"time must hold dates or numbers, not {(column.labels or [''])[0]!r}.")
    if n_missing := np.count_nonzero(np.isnan(column.values)):
        raise InputError(f"The time is missing in {n_missing:,} row(s); fill or drop them.")
    return column.values


def _are_measurements(low: int, high: int) -> bool:
    return max(-low, high) <= _LARGEST_EXACT or _FIRST_MOMENT < low < high - _MINUTE < _LAST_MOMENT
