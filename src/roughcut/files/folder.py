"""Reads a folder of Parquet files as one table, as Hive, Spark, Dask and pandas write them."""

import re
from pathlib import Path
from typing import Any

import polars as pl

from roughcut.errors import InputError, list_some
from roughcut.files.columnar import read_stored, scan_parquet
from roughcut.files.options import ReadOptions
from roughcut.files.reading import Reading
from roughcut.files.record import Record
from roughcut.files.source import FileSource
from roughcut.files.zones import allowing_offsets_of

_ENDINGS = (".parquet", ".parq", ".pq")
# In these, a log says which of the files still count.
_LOGS = {"_delta_log": "Delta", "metadata/*.metadata.json": "Iceberg", ".hoodie": "Hudi"}
_WIDENING = pl.ScanCastOptions(
    integer_cast=["upcast", "allow-float"],
    float_cast="upcast",
    datetime_cast=["upcast", "downcast"],
)


def read_folder(folder: Path, how: ReadOptions, *, lazy: bool) -> Reading[Any]:
    """Read the Parquet files at any depth. Folders named ``key=value`` add a column."""
    folder = folder.resolve()
    paths = sorted(
        (x for x in folder.rglob("*") if x.is_file() and not _is_hidden(x.relative_to(folder))),
        key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)),
    )
    root = folder
    while "=" in root.name:  # one partition of such a table holds removed files too
        root = root.parent
    for log, name in _LOGS.items():
        if any(folder.rglob(log)) or any(root.glob(log)):
            raise InputError(
                f"It holds a table in {name} format, whose files may include deleted rows. "
                "Export it as plain Parquet, or pass a polars scan of it to a selector."
            )
    parts = [path for path in paths if _is_parquet(path)]
    if not parts:
        raise InputError("It is a folder without Parquet files; name a file, or a folder of those.")
    others = sorted(path.name for path in set(paths) - set(parts))
    form = [f"{len(parts):,} file(s)", *([f"{len(others):,} left out"] if others else [])]
    notes = [f"Left out as no Parquet: {list_some(others, 3)}."] if others else []
    record = Record(folder.name, "Parquet", None, {}, form, notes=notes)
    files = [FileSource(x.name, x) for x in parts]
    with allowing_offsets_of(files, "Parquet"):
        return read_stored(_scan(folder, parts), files, record, how, lazy=lazy)


def _scan(folder: Path, parts: list[Path]) -> pl.LazyFrame:
    keys = [key for path in parts for key in _keys(path.parent.relative_to(folder)).items()]
    stored = _common_schema(parts)
    scan = pl.scan_parquet(
        parts,
        glob=False,
        hive_partitioning=bool(keys),
        hive_schema={key: pl.String for key, x in keys if re.fullmatch(r"0\d{2,}", x)} or None,
        schema=stored,
        cast_options=_WIDENING,
    )
    # polars also takes keys from the folders above this one.
    return scan.drop(_keys(folder).keys() - dict(keys) - set(stored)) if keys else scan


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() in _ENDINGS or FileSource(path.name, path).start(4) == b"PAR1"


def _is_hidden(path: Path) -> bool:
    return any(part.startswith((".", "_")) and "=" not in part for part in path.parts)


def _keys(path: Path) -> dict[str, str]:
    return dict(part.split("=", 1) for part in path.parts if "=" in part)


def _common_schema(files: list[Path]) -> pl.Schema:
    """Widen types across files: a writer may narrow one that is empty or small."""
    schemas: list[pl.Schema] = []
    for path in files:
        try:
            schemas.append(scan_parquet(path).collect_schema())
        except pl.exceptions.PolarsError as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"Its file {path.name!r} is cut off or damaged ({cause}).") from error
        if differing := sorted(set(schemas[-1]) ^ set(schemas[0])):
            raise InputError(
                f"Column {differing[0]!r} is in only one of {files[0].name!r} and {path.name!r}."
            )
    distinct = {tuple(schema.items()): schema for schema in schemas}.values()
    return pl.concat([x.to_frame() for x in distinct], how="diagonal_relaxed").schema
