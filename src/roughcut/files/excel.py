"""Reads a sheet of a workbook as a grid of cells, to be laid out and typed like CSV."""

import re
import zipfile
from functools import cache
from typing import Any

import polars as pl
lazy import fastexcel

from roughcut.errors import InputError, list_some
from roughcut.files.cells import Grid
from roughcut.files.layout import find_layout, head_is_full
from roughcut.files.limits import check_shape
from roughcut.files.options import ReadOptions
from roughcut.files.reading import Reading
from roughcut.files.record import Record
from roughcut.files.source import FileSource
from roughcut.sources.cells.options import loose_name

_CELL_BYTES = 64
_GLANCE = 200


def read_excel(source: FileSource, how: ReadOptions) -> Reading[pl.DataFrame]:
    """Read the sheet that ``how`` names, or the only one that holds a table."""

    try:
        _check_extent(source)
        # From bytes, the format is found by content and not by the file's ending.
        book = fastexcel.read_excel(source.start(-1))
        sheet = _named_sheet(book, how.sheet) if how.sheet is not None else _only_table(book)
        cells = _cells(book, sheet)
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"It is damaged, locked or no workbook ({cause}).") from error

    above = how.skip_rows or 0
    rows: list[list[str]] = []
    for row in cells.slice(above).iter_rows():
        rows.append([cell or "" for cell in row])
        if head_is_full(len(rows), len(rows) * cells.width) and len(rows) >= 20:
            break
    layout = find_layout(rows, how)
    above += layout.start
    cells = cells.slice(above)
    cells.columns = layout.names
    grid = Grid(layout, how, cells.lazy, lambda row: f" (row {above + row + 1:,} of the sheet)")
    grid.take([cells], list(range(cells.width)))
    others = [name for name in book.sheet_names if name != sheet]
    notes = [f"--sheet reads another: {list_some(others)}."] if others and not how.sheet else []
    form = [*source.form, f"sheet {sheet!r}"]
    record = Record(source.name, "Excel", None, {}, form, above - layout.has_header, notes)

    @cache
    def stored_as_numbers() -> pl.DataFrame:
        # Read as booleans, numbers have a value and text has none.
        truths = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="boolean")
        return truths.to_polars().slice(above).select(pl.all().is_not_null())

    def has_stored_fraction(column: int) -> bool:
        fractions = cells.to_series(column).str.contains(".", literal=True)
        return bool((stored_as_numbers().to_series(column) & fractions).any())

    inference = grid.inference()
    inference.sure_point = has_stored_fraction
    return grid.finish(cells, record, inference)


def _named_sheet(book: Any, wanted: str) -> str:
    names: list[str] = book.sheet_names
    matches = [x for x in names if x == wanted] or [
        x for x in names if loose_name(x) == loose_name(wanted)
    ]
    if matches:
        return matches[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(f"It has no sheet {wanted!r}. --sheet takes {list_some(names, 30)}.")


def _only_table(book: Any) -> str:
    """Pass over hidden sheets, empty ones, and those with only scattered notes."""
    if len(book.sheet_names) == 1:
        return book.sheet_names[0]
    used, tables = [], []
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, dtypes="string", n_rows=_GLANCE)
        if sheet.visible == "visible" and sheet.height:
            used.append(name)
            filled = sheet.to_polars().select(pl.sum_horizontal(pl.all().is_not_null()))
            counts = filled.to_series().to_numpy()
            if (counts > max(1, sheet.width / 2)).sum() > max(1, (counts > 0).sum() / 2):
                tables.append(name)
    for candidates in (tables, used):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(f"Choose one of its sheets with --sheet: {list_some(book.sheet_names, 30)}.")


def _cells(book: Any, name: str) -> pl.DataFrame:
    """Return a sheet as text. fastexcel's own text rounds numbers to nine decimals."""
    text, numbers = (
        book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()
        for dtype in ("string", "float")
    )
    if text.is_empty():
        return text
    shown, exact = pl.col("shown"), pl.col("exact")
    stacked = pl.DataFrame({"shown": pl.concat(text), "exact": pl.concat(numbers)})
    cells = stacked.select(
        pl.when(exact.is_not_nan() & (shown.cast(pl.Float64, strict=False) != exact))
        .then(exact.cast(pl.String))
        .otherwise(shown.str.replace(r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$", "$1"))
    ).to_series()
    height = text.height
    return pl.DataFrame({x: cells.slice(j * height, height) for j, x in enumerate(text.columns)})


def _check_extent(source: FileSource) -> None:
    """Refuse a sheet whose far-flung cells would be expanded into too large a grid."""
    if source.start(2) != b"PK":
        return
    with source.open() as packed, zipfile.ZipFile(packed) as archive:
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as sheet:
                    extent = re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
                if extent:
                    width = sum((x - 64) * 26**k for k, x in enumerate(reversed(extent[1])))
                    check_shape(int(extent[2]), width, _CELL_BYTES, "Clear any stray cells.")
