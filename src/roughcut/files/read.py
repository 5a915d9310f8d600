"""Reads a table from a file. The format is found from the content, not from the name."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl

from roughcut.errors import InputError
from roughcut.files.arff import is_arff, read_arff
from roughcut.files.columnar import read_columnar
from roughcut.files.delimited import read_delimited
from roughcut.files.excel import read_excel
from roughcut.files.folder import read_folder
from roughcut.files.options import AS_FOUND, ReadOptions
from roughcut.files.reading import Reading
from roughcut.files.source import FileSource, open_source
from roughcut.table.schema import as_list

_COLUMNAR = {b"PAR1": "Parquet", b"ARROW1": "Arrow", b"\xff\xff\xff\xff": "Arrow stream"}
_LARGE_BYTES = 1 << 28
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    path: str | PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    skip_rows: int | None = None,
    decimal: str | None = None,
    day_first: bool | None = None,
    categorical: str | Sequence[str] = (),
    missing_values: Mapping[str, Any] | None = None,
) -> pl.DataFrame:
    r"""Read CSV, Excel, Parquet, Arrow, ARFF or KEEL as a polars frame.

    The separator, the header and each column's kind are found from the file. What the file
    leaves in doubt raises an ``InputError`` that names the option to settle it.

    Parameters
    ----------
    path : str or path
        The file, which may be compressed, or a folder of Parquet files; ``"-"`` is standard input.
    sheet : str or int, optional
        A workbook's sheet, by name or counting from 1.
    encoding : str, optional
        The encoding of text that is not UTF-8.
    separator : str, optional
        The character between cells.
    header : bool, optional
        Whether the table's first row holds names. If given, no row is skipped as units.
    skip_rows : int, optional
        How many lines stand above the table.
    decimal : {".", ","}, optional
        The decimal mark, for columns that could be read either way.
    day_first : bool, optional
        Whether 01/02/2024 is in February, for columns that could be read either way.
    categorical : str or list of str
        Columns of text to read as labels, exactly as spelled.
    missing_values : dict, optional
        Further words for a missing value among numbers or dates, such as ``{"age": ["unknown"]}``.

    Returns
    -------
    polars.DataFrame or polars.LazyFrame
        The table, with each column in its own type.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "prices.csv")
    ...     _ = path.write_text("Price list\n\ncode;price\n007;1.234,50\n012;N/A\n")
    ...     read_table(path).to_dicts()
    [{'code': '007', 'price': 1234.5}, {'code': '012', 'price': None}]
    """
    how = ReadOptions(
        None if sheet is None else str(sheet),
        encoding,
        separator,
        header,
        skip_rows,
        decimal=decimal,
        day_first=day_first,
        categorical=as_list(categorical),
        missing_values={name: as_list(codes) for name, codes in (missing_values or {}).items()},
    )
    return read_file(Path(path), how).frame


def read_file(path: Path, how: ReadOptions = AS_FOUND) -> Reading[pl.DataFrame]:
    """Read a whole file into memory."""
    return _read(path, how, lazy=False)


def scan_file(path: Path, how: ReadOptions = AS_FOUND) -> Reading[pl.LazyFrame]:
    """Check every row and settle the kinds in bounded memory, and return a lazy frame.

    Workbooks, ARFF files and very wide text files that fit are read whole all the same.
    """
    reading = _read(path, how, lazy=True)
    return replace(reading, frame=reading.frame.lazy())


def is_large(path: Path) -> bool:
    """Tell whether a table is better streamed: a folder, or over 256 MB on disk or as numbers."""
    with suppress(OSError, pl.exceptions.PolarsError):  # reading will name the fault
        if not path.is_file():
            return path.is_dir()
        if path.stat().st_size > _LARGE_BYTES:
            return True
        if FileSource(path.name, path).start(4) == b"PAR1":
            scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
            n_cells = scan.select(pl.len()).collect().item() * len(scan.collect_schema())
            return 8 * n_cells > _LARGE_BYTES
    return False


def _read(path: Path, how: ReadOptions, *, lazy: bool) -> Reading[Any]:
    if str(path) != "-" and not path.exists():
        raise InputError(f"There is no file {str(path)!r}.")
    title = "standard input" if str(path) == "-" else repr(str(path))
    try:
        if path.is_dir():
            return read_folder(path, how, lazy=lazy)
        source = open_source(path)
        start = source.start(256)
        if start.startswith(_WORKBOOKS):
            return read_excel(source, how)
        if how.sheet is not None:
            raise InputError("It is no workbook, so leave out --sheet.")
        for magic, format in _COLUMNAR.items():
            if start.startswith(magic) and b"\0" in start:  # a gene in a header may be PAR1
                return read_columnar(source, format, how, lazy=lazy)
        source = source.recoded(how.encoding)
        if is_arff(source):
            return read_arff(source)
        reading = read_delimited(source, how, lazy=lazy)
        may_be_escaped = any(b"'" in piece for piece in source.pieces())
        return reading.unescaped() if may_be_escaped else reading
    except InputError as error:
        raise InputError(f"Cannot read {title}. {error}") from error.__cause__
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"Cannot read {title}: {cause}") from error
