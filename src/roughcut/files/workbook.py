"""Writes a table as an Excel workbook, in which every label is a string."""

import io
import math
from collections.abc import Iterable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from traceback import clear_frames
from typing import Any

import polars as pl
lazy import xlsxwriter

from roughcut.errors import InputError

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_575, 16_384, 32_767
_MOST_DIGITS = 15
# Excel's calendar starts in 1900, and gives that year a leap day.
_FIRST_YEAR = 1901
_TIME_FORMATS = {
    date: "yyyy-mm-dd",
    datetime: "yyyy-mm-dd hh:mm:ss",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


def as_workbook(names: list[str], parts: Iterable[pl.DataFrame]) -> bytes:
    """Return a file of one sheet. A value that Excel would change is written as text."""
    if len(names) > _MOST_COLUMNS:
        raise _too_large(f"{_MOST_COLUMNS:,} columns")
    packed = io.BytesIO()
    try:
        with xlsxwriter.Workbook(packed, {"constant_memory": True, "use_zip64": True}) as book:
            sheet = book.add_worksheet()
            formats = {x: book.add_format({"num_format": y}) for x, y in _TIME_FORMATS.items()}
            for column, name in enumerate(names):
                sheet.write_string(0, column, name)
            for row, values in enumerate((x for part in parts for x in part.iter_rows()), 1):
                if row > _MOST_ROWS:
                    raise _too_large(f"{_MOST_ROWS:,} rows")
                for column, value in enumerate(values):
                    if value is None or value != value:
                        continue
                    if _is_native(value):
                        sheet.write(row, column, value, formats.get(type(value)))
                    elif len(text := str(value)) <= _LONGEST_TEXT:
                        sheet.write_string(row, column, text)
                    else:
                        place = f"row {row:,} of {names[column]!r} has {len(text):,}"
                        raise _too_large(f"{_LONGEST_TEXT:,} characters in a cell, but {place}")
    except xlsxwriter.exceptions.FileCreateError as error:
        clear_frames(error.args[0].__traceback__)  # lets its open archive close now, and quietly
        raise error.args[0] from error
    return packed.getvalue()


def _is_native(value: Any) -> bool:
    if isinstance(value, int):
        return abs(value) < 10**_MOST_DIGITS
    if isinstance(value, float | Decimal):
        return math.isfinite(value)
    if isinstance(value, date):
        return value.year >= _FIRST_YEAR and getattr(value, "tzinfo", None) is None
    return isinstance(value, time | timedelta)


def _too_large(limit: str) -> InputError:
    return InputError(f"A sheet holds at most {limit}. Write CSV or Parquet instead.")
