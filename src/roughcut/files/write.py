"""Writes files whole or not at all."""

import io
import os
import stat
import sys
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, cast
lazy import gzip

lazy import polars as pl

from roughcut.errors import InputError
from roughcut.progress import advance
lazy from roughcut.files.formulas import escaped
lazy from roughcut.files.workbook import as_workbook

_TYPED_ENDINGS = (".parquet", ".xlsx")
_TABLE_ENDINGS = (".csv", ".csv.gz", ".tsv", ".tsv.gz", *_TYPED_ENDINGS)
_drafts: set[Path] = set()


def check_destination(path: Path, inputs: Sequence[Path] = ()) -> None:
    """Refuse, before any work is done, a path that cannot be written or is an input."""
    if path.is_dir():
        raise InputError(f"{str(path)!r} is a folder; name a file to write.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {str(path.parent)!r} to write {path.name!r} in.")
    if any(_is_same_file(path, source) for source in inputs):
        raise InputError(f"{str(path)!r} is the input; choose another file to write.")
    if any(source.resolve() in path.resolve().parents for source in inputs):
        raise InputError(f"{str(path)!r} is in the input folder; choose a place outside it.")


def _is_same_file(path: Path, source: Path) -> bool:
    with suppress(OSError):  # one of them is not there, or standard input is no file
        found = os.fstat(sys.stdin.fileno()) if str(source) == "-" else source.stat()
        return os.path.samestat(path.stat(), found)
    return False


def holds_types(path: Path) -> bool:
    """Tell whether a destination stores numbers and dates as such, and not as text."""
    return path.name.lower().endswith(_TYPED_ENDINGS)


def check_table_destination(path: Path, inputs: Sequence[Path] = ()) -> None:
    """Refuse a path that ``write_table`` could not write."""
    check_destination(path, inputs)
    if not path.name.lower().endswith(_TABLE_ENDINGS):
        raise InputError(f"{path.name!r} must end in one of {', '.join(_TABLE_ENDINGS)}.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft beside ``path``, which takes its place only if the block ends well.

    A pipe or a device cannot be replaced, and is yielded itself.
    """
    check_destination(path)
    try:
        if path.exists() and not path.is_file():
            yield path
        else:
            yield from _drafted(path.resolve())
    except OSError as error:
        raise InputError(f"Cannot write {str(path)!r}: {error.strerror or error}.") from error


def _drafted(path: Path) -> Iterator[Path]:
    draft = path.with_name(f".{os.urandom(6).hex()}.part")
    old = path.stat() if path.exists() else None
    _drafts.add(draft)
    try:
        draft.touch(0o600 if old else 0o666)
        yield draft
        if old:
            with suppress(OSError, AttributeError):  # not a member of its group, or Windows
                os.chown(draft, -1, old.st_gid)
            draft.chmod(stat.S_IMODE(old.st_mode))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)


def discard_drafts() -> None:
    """Delete the files being written, for a process that must end without unwinding."""
    for draft in list(_drafts):
        draft.unlink(missing_ok=True)


def write_table(
    frame: Any, path: Path, *, raw_cells: bool = False, numbers: Collection[str] = ()
) -> None:
    """Write a polars frame in the format that the path's ending names. A lazy one streams.

    In CSV, text that a spreadsheet would run is escaped, unless ``raw_cells`` is set. ``numbers``
    names columns whose text need not be searched for that.
    """
    check_table_destination(path)
    advance("Writing")
    rows = frame.lazy() if raw_cells or holds_types(path) else escaped(frame.lazy(), numbers)
    with replacing(path) as draft, draft.open("wb") as file:
        stream: Any = _Watched(file)
        try:
            _encode(rows, stream, path.name.lower())
        except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            if stream.failure or getattr(error, "errno", None):
                raise stream.failure or error from None
            cause = str(error).partition("\n")[0]
            raise InputError(f"Cannot read the rows for {path.name!r}: {cause}") from error


def _encode(frame: pl.LazyFrame, stream: IO[bytes], name: str) -> None:
    schema = frame.collect_schema()
    if name.endswith(".parquet"):
        frame.sink_parquet(stream)
    elif name.endswith(".xlsx"):
        stream.write(as_workbook(schema.names(), frame.collect_batches()))
    elif nested := [x for x, dtype in schema.items() if dtype.is_nested() or dtype == pl.Binary]:
        raise InputError(f"CSV cannot hold the column {nested[0]!r}. Write Parquet instead.")
    elif name.endswith(".gz"):
        # Without a name of its own, the header would hold the draft's.
        with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
            _encode(frame, cast("IO[bytes]", packed), name.removesuffix(".gz"))
    else:
        frame.sink_csv(
            stream,
            separator="\t" if name.endswith(".tsv") else ",",
            # Alone on its line, an empty cell would be skipped as an empty line.
            null_value='""' if len(schema) == 1 else "",
        )


class _Watched(io.RawIOBase):
    """Notes why a write failed. polars reports that just as it does a damaged input."""

    failure: OSError | None = None

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        try:
            return self._file.write(data)
        except OSError as error:
            self.failure = error
            raise
