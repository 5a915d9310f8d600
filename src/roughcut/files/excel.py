"""Reads a sheet of a workbook as text, to be laid out and typed as CSV is."""

import io
import re
import zipfile
import zlib
from typing import Any

import polars as pl
lazy import fastexcel

from roughcut.errors import InputError, list_some
from roughcut.files.delimited import read_grid
from roughcut.files.dialect import Dialect
from roughcut.files.grid import Grid
from roughcut.files.limits import check_shape
from roughcut.files.options import ReadOptions, column_number
from roughcut.files.reading import Reading
from roughcut.files.source import FileSource
from roughcut.sources.cells.options import loose_name

_CELL_BYTES = 64
_GLANCE = 200
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
# Excel counts days from 1900 or 1904, so a duration comes as a date soon after.
_EARLY_DATE = r"^(1899|190[0-6])-[0-9]{2}-[0-9]{2} "
_MOST_DURATION_DAYS = 1000


def read_excel(source: FileSource, how: ReadOptions) -> Reading[pl.DataFrame]:
    """Read the sheet that ``how`` names, or the only one that holds a table."""
    try:
        # From bytes, the format is found by content and not by the file's ending.
        book = fastexcel.read_excel(_checked_bytes(source))
        sheet = _named_sheet(book, how.sheet) if how.sheet is not None else _only_table(book)
        cells = _cells(book, sheet)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"It is damaged, locked or no workbook ({cause}).") from error
    above = min(how.skip_rows or 0, cells.height)
    text = "\n" * above + cells.slice(above).write_csv(include_header=False)
    rows = FileSource(source.name, text.encode(), source.form)
    grid = Grid(rows, how, Dialect(","), " (row {:,} of the sheet)")
    if not how.sheet and (others := [name for name in book.sheet_names if name != sheet]):
        grid.notes.append(f"--sheet reads another: {list_some(others)}.")
    return read_grid(grid, "Excel", f"sheet {sheet!r}", lazy=False)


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
    """Return a sheet as text, from its cell A1."""

    def load(dtype: str) -> Any:
        return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype)

    def stacked(dtype: str) -> pl.Series:
        return pl.concat(load(dtype).to_polars())

    sheet = load("string")
    if not sheet.height:
        raise InputError("It is empty.")
    text, exact = pl.concat(sheet.to_polars()), stacked("float")
    # fastexcel's own text rounds numbers to nine decimals.
    rounded = (exact.is_not_nan() & (text.cast(pl.Float64, strict=False) != exact)).fill_null(False)
    text = exact.cast(pl.String).zip_with(rounded, text)
    if text.str.contains("[0-9],[0-9]").any():
        # Beside decimal commas, 1.234 would be read as thousands. Only numbers load as booleans.
        stored = stacked("boolean").is_not_null()
        text = text.str.replace(r"^(-?[1-9]\d{0,2})\.(\d{3})$", "$1${2}e-3").zip_with(stored, text)
    if text.str.contains(_EARLY_DATE).any():
        text = _with_durations(text, stacked("duration"), sheet.height)
    text = text.str.replace(r"^([0-9]{4}-[0-9]{2}-[0-9]{2}) 00:00:00$", "$1")
    margin = [text.clear(sheet.height)] * sheet.available_columns()[0].absolute_index
    columns = margin + [text.slice(j * sheet.height, sheet.height) for j in range(sheet.width)]
    return pl.DataFrame({str(j): column for j, column in enumerate(columns)})


def _with_durations(text: pl.Series, lengths: pl.Series, height: int) -> pl.Series:
    """Write as 26:30:00 the cells of each column whose dates are all too early to be meant."""
    length, column = pl.col("length"), pl.int_range(pl.len()) // height
    short = length.dt.total_days().max().over(column) < _MOST_DURATION_DAYS
    rest = (pl.datetime(2000, 1, 1) + length).dt.strftime(":%M:%S%.f")
    clock = length.dt.total_hours().cast(pl.String) + rest
    cells = pl.DataFrame({"text": text, "length": lengths})
    return cells.select(pl.coalesce(pl.when(short).then(clock), "text")).to_series()


def _checked_bytes(source: FileSource) -> bytes:
    """Refuse a sheet of far-flung cells, and turn errors that fastexcel cannot read into #N/A."""
    if source.start(2) != b"PK":
        return source.start(-1)
    with source.open() as packed, zipfile.ZipFile(packed) as archive:
        mended = {}
        for name in filter(_SHEET.fullmatch, archive.namelist()):
            xml = archive.read(name)
            if extent := re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', xml[:4096]):
                width = column_number(extent[1].decode()) + 1
                check_shape(int(extent[2]), width, _CELL_BYTES, "Clear any stray cells.")
            if b"<v>#" in xml:
                mended[name] = re.sub(rb"<v>#[A-Z_]+!</v>", b"<v>#N/A</v>", xml)
        if not mended:
            return source.start(-1)
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as book:
            for name in archive.namelist():
                book.writestr(name, mended.get(name) or archive.read(name))
        return copy.getvalue()
