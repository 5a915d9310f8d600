"""Writes files whole or not at all."""

import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
lazy import gzip

lazy import polars as pl

from roughcut.errors import InputError, RoughcutWarning, list_some
from roughcut.progress import advance

_TABLE_ENDINGS = (".csv", ".csv.gz", ".tsv", ".tsv.gz", ".parquet")
_FORMULA = r"^\s*(=[^<>=]|[-+@].*[A-Za-z].*[(|!])"
_drafts: set[Path] = set()


def check_destination(path: Path, inputs: Sequence[Path] = ()) -> None:
    """Refuse, before any work is done, a path that cannot be written or is an input."""
    if path.is_dir():
        raise InputError(f"{str(path)!r} is a folder; name a file to write.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {str(path.parent)!r} to write {path.name!r} in.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{str(path)!r} is the input; choose another file to write.")
    if any(source.resolve() in path.resolve().parents for source in inputs):
        raise InputError(f"{str(path)!r} is in the input folder; choose a place outside it.")


def check_table_destination(path: Path, inputs: Sequence[Path] = ()) -> None:
    """Refuse a path that ``write_table`` could not write."""
    check_destination(path, inputs)
    if not path.name.lower().endswith(_TABLE_ENDINGS):
        raise InputError(f"{path.name!r} must end in one of {', '.join(_TABLE_ENDINGS)}.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft beside ``path``, which takes its place only if the block ends well."""
    check_destination(path)
    path = path.resolve()
    draft = path.with_name(f".{os.urandom(6).hex()}.part")
    _drafts.add(draft)
    try:
        draft.touch(path.stat().st_mode & 0o777 if path.exists() else 0o666)
        yield draft
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r}: {error.strerror or error}.") from error
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)


def discard_drafts() -> None:
    """Delete the files being written, for a process that must end without unwinding."""
    for draft in list(_drafts):
        draft.unlink(missing_ok=True)


def write_table(frame: Any, path: Path) -> None:
    """Write a polars frame in the format that the path's ending names. A lazy one streams."""

    check_table_destination(path)
    advance("Writing")
    name = path.name.lower()
    lazy = isinstance(frame, pl.LazyFrame)
    with replacing(path) as draft:
        if name.endswith(".parquet"):
            (frame.sink_parquet if lazy else frame.write_parquet)(draft)
            return
        separator = "\t" if ".tsv" in name[-7:] else ","
        # Alone on its line, an empty cell would be skipped as an empty line.
        gap = '""' if len(frame.collect_schema()) == 1 else ""
        runnable: set[str] = set()
        watch = partial(_watch_formulas, runnable)
        frame = frame.map_batches(watch, streamable=True) if lazy else watch(frame)
        try:
            with gzip.open(draft, "wb", 6) if name.endswith(".gz") else draft.open("wb") as stream:
                write = frame.sink_csv if lazy else frame.write_csv
                write(stream, separator=separator, null_value=gap)
        except pl.exceptions.ComputeError as error:
            raise InputError(
                f"Cannot write {path.name!r}: {error}. Write Parquet instead."
            ) from error
    if runnable:
        warnings.warn(
            f"Text in {list_some(sorted(runnable))} starts like a formula. It is written as it "
            f"came, so import {path.name!r} into a spreadsheet as text rather than opening it.",
            RoughcutWarning,
            stacklevel=2,
        )


def _watch_formulas(found: set[str], frame: Any) -> Any:
    """Pass rows on, noting the columns with a name or cell that a spreadsheet would run."""

    for column in frame:
        text = column.dtype in (pl.String, pl.Categorical, pl.Enum)
        if re.match(_FORMULA, column.name) or (
            text and column.alias("").cast(pl.String).str.contains(_FORMULA).any()
        ):
            found.add(column.name)
    return frame
