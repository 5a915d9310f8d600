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
from roughcut.files.columnar import read_columnar, scan_parquet
from roughcut.files.delimited import read_delimited
from roughcut.files.excel import read_excel
from roughcut.files.folder import read_folder
from roughcut.files.json_lines import is_json, read_json_lines
from roughcut.files.libsvm import is_libsvm, read_libsvm
from roughcut.files.options import AS_FOUND, ReadOptions
from roughcut.files.reading import Reading
from roughcut.files.source import FileSource, open_source
from roughcut.files.statistical import read_statistical, statistical_format
from roughcut.sources.cells.options import EVERY_COLUMN
from roughcut.sources.frames import is_sparse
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
    skip_footer: int | None = None,
    range: str | None = None,
    transpose: bool = False,
    decimal: str | None = None,
    day_first: bool | None = None,
    categorical: str | Sequence[str] = (),
    missing_values: Any = None,
) -> pl.DataFrame:
    r"""Read a table from a file, as a polars frame.

    It takes CSV, Excel, Parquet, Arrow, JSON Lines, SPSS, Stata, SAS, ARFF, KEEL and libsvm. The
    format, the table's place and each column's kind are found from the file. What the file leaves
    in doubt raises an ``InputError`` that names the option to settle it.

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
    skip_footer : int, optional
        How many rows stand below the table.
    range : str, optional
        The table's cells with its header, such as ``"A3:H200"``, or ``"A3:H"`` to the last row.
    transpose : bool, default=False
        Whether each column is a sample, as in tables of gene expression.
    decimal : {".", ","}, optional
        The decimal mark, for columns that could be read either way.
    day_first : bool, optional
        Whether 01/02/2024 is in February, for columns that could be read either way.
    categorical : str or list of str
        Columns of text to read as labels, exactly as spelled.
    missing_values : scalar, list or dict, optional
        Further codes for a missing value: in all columns, or as in ``{"age": ["unknown"]}``.

    Returns
    -------
    polars.DataFrame
        The table, with each column in its own type. A libsvm file gives a SciPy sparse array
        with ``columns``, which the selectors take as they take a frame.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "prices.csv")
    ...     _ = path.write_text("Price list\n\ncode;price\n007;1.234,50\n012;N/A\n")
    ...     read_table(path).to_dicts()
    [{'code': '007', 'price': 1234.5}, {'code': '012', 'price': None}]
    """
    if not isinstance(missing_values, Mapping):
        missing_values = {} if missing_values is None else {EVERY_COLUMN: missing_values}
    how = ReadOptions(
        sheet=None if sheet is None else str(sheet),
        encoding=encoding,
        separator=separator,
        header=header,
        skip_rows=skip_rows,
        skip_footer=skip_footer,
        range=range,
        transpose=transpose,
        decimal=decimal,
        day_first=day_first,
        categorical=as_list(categorical),
        missing_values={name: as_list(codes) for name, codes in missing_values.items()},
    )
    reading = read_file(Path(path), how, sparse=True)
    if missing_values:
        reading = reading.with_missing({x: how.missing_words(x) for x in reading.record.kinds})
    return reading.frame


def read_file(
    path: Path, how: ReadOptions = AS_FOUND, *, sparse: bool = False
) -> Reading[pl.DataFrame]:
    """Read a whole file into memory. With ``sparse``, a libsvm file stays a sparse matrix."""
    return _read(path, how, lazy=False, sparse=sparse)


def scan_file(
    path: Path, how: ReadOptions = AS_FOUND, *, sparse: bool = False
) -> Reading[pl.LazyFrame]:
    """Check every row and settle the kinds in bounded memory, and return a lazy frame.

    Formats other than CSV, JSON Lines, Parquet and Arrow are read whole all the same.
    """
    reading = _read(path, how, lazy=True, sparse=sparse)
    return reading if is_sparse(reading.frame) else replace(reading, frame=reading.frame.lazy())


def is_large(path: Path) -> bool:
    """Tell whether a table is better streamed: a folder, or over 256 MB on disk or as numbers."""
    with suppress(OSError, pl.exceptions.PolarsError):  # reading will name the fault
        if not path.is_file():
            return path.is_dir()
        if path.stat().st_size > _LARGE_BYTES:
            return True
        if FileSource(path.name, path).start(4) == b"PAR1":
            scan = scan_parquet(path)
            n_cells = scan.select(pl.len()).collect().item() * len(scan.collect_schema())
            return 8 * n_cells > _LARGE_BYTES
    return False


def _read(path: Path, how: ReadOptions, *, lazy: bool, sparse: bool) -> Reading[Any]:
    if str(path) != "-" and not path.exists():
        raise InputError(f"There is no file {str(path)!r}.")
    title = "standard input" if str(path) == "-" else repr(str(path))
    try:
        if path.is_dir():
            return read_folder(path, how, lazy=lazy)
        return _read_source(open_source(path), how, lazy, sparse)
    except InputError as error:
        raise InputError(f"Cannot read {title}. {error}") from error.__cause__
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise InputError(f"Cannot read {title}: {cause}") from error


def _read_source(source: FileSource, how: ReadOptions, lazy: bool, sparse: bool) -> Reading[Any]:
    start = source.start(256)
    if start.startswith(_WORKBOOKS):
        return read_excel(source, how)
    if how.sheet is not None:
        raise InputError("It is no workbook, so leave out --sheet.")
    for magic, format in _COLUMNAR.items():
        if start.startswith(magic) and b"\0" in start:  # a gene in a header may be PAR1
            return read_columnar(source, format, how, lazy=lazy)
    if program := statistical_format(source):
        return read_statistical(source, program, how)
    source = source.recoded(how.encoding)
    if is_json(source):
        return read_json_lines(source, how, lazy=lazy)
    if is_arff(source):
        return read_arff(source, how)
    if how.separator is None and is_libsvm(source):
        return read_libsvm(source, how, sparse=sparse)
    return read_delimited(source, how, lazy=lazy)
