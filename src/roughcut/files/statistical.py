"""Reads the files of SPSS, Stata and SAS, in which declared missing values come as nulls."""

import re
from pathlib import Path
from typing import Any

import polars as pl
lazy import pyreadstat

from roughcut.errors import InputError, list_some
from roughcut.files.limits import check_shape
from roughcut.files.options import ReadOptions
from roughcut.files.reading import Reading
from roughcut.files.record import Record
from roughcut.files.source import FileSource
from roughcut.files.typed import read_typed

# Each format's first bytes, and pyreadstat's function for it.
FORMATS = {
    "SPSS": (rb"\$FL[23]", "read_sav"),
    "Stata": (rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00", "read_dta"),
    "SAS": (rb"\x00{12}\xc2\xea\x81\x60", "read_sas7bdat"),
    "SAS transport": (rb"HEADER RECORD\*{7}LIB", "read_xport"),
}
_CELL_BYTES = 48  # pyreadstat makes a Python object of each
_TRANSPORT_RECORD = 80


def statistical_format(source: FileSource) -> str | None:
    """Name the format, if it is one of these."""
    start = source.start(32)
    return next((name for name, (magic, _) in FORMATS.items() if re.match(magic, start)), None)


def read_statistical(source: FileSource, format: str, how: ReadOptions) -> Reading[pl.DataFrame]:
    """Read a file. Value labels take the place of codes, unless only a few numbers have one."""
    # pyreadstat reads these without their last rows, or labels, and says nothing.
    if (format == "SAS transport" and source.size % _TRANSPORT_RECORD) or (
        source.start(11) == b"<stata_dta>" and b"</stata_dta>" not in source.end(64)
    ):
        raise InputError(f"It is a {format} file that is cut off.")
    _, about = _read(source, FORMATS[format][1], how, metadataonly=True)
    n_rows = about.number_rows or source.size // (8 * about.number_columns or 1)
    check_shape(n_rows, about.number_columns, _CELL_BYTES, "Export it as Parquet, to be streamed.")
    frame, about = _read(source, FORMATS[format][1], how)
    labels = about.variable_value_labels | (_catalog(source, about, how) if format == "SAS" else {})
    steps, partly = [], []
    for name, own in labels.items():
        codes = frame[name].drop_nulls().unique().sort().to_list()
        measure = about.variable_measure.get(name)
        if set(codes) - {""} <= own.keys() or frame[name].dtype == pl.String:
            steps.append(_labelled(frame[name], own, codes, ordered=measure == "ordinal"))
        elif own.keys() & codes:
            partly.append(name)
    notes = [f"Only some values have labels in {list_some(partly, 4)}, which stay numbers."]
    record = Record(source.name, format, None, {}, list(source.form), notes=notes if partly else [])
    return read_typed(frame.with_columns(steps).lazy(), record, how, lazy=False)


def _read(source: FileSource, function: str, how: ReadOptions, **options: Any) -> Any:
    read = getattr(pyreadstat, function)
    try:
        with source.open() as stream:
            data = source.data if isinstance(source.data, Path) else stream
            return read(data, encoding=how.encoding, output_format="polars", **options)
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        OverflowError,
    ) as error:
        raise InputError(f"It is cut off, damaged or in another --encoding ({error}).") from error


def _catalog(source: FileSource, about: Any, how: ReadOptions) -> dict[str, dict[Any, str]]:
    """Return the value labels that SAS keeps in a file beside the table."""
    if isinstance(source.data, Path):
        for path in (
            source.data.with_suffix(".sas7bcat"),
            source.data.with_name("formats.sas7bcat"),
        ):
            if path.is_file():
                sets = _read(FileSource(path.name, path), "read_sas7bcat", how)[1].value_labels
                return {name: sets[x] for name, x in about.variable_to_label.items() if x in sets}
    return {}


def _labelled(
    column: pl.Series, labels: dict[Any, str], codes: list[Any], *, ordered: bool
) -> pl.Series:
    texts = [labels.get(code, str(code)) or None for code in codes]
    dtype = pl.Enum(list(dict.fromkeys(filter(None, texts)))) if ordered else pl.Categorical()
    return column.replace_strict(codes, texts, default=None, return_dtype=pl.String).cast(dtype)
