"""Keeps polars from panicking at a stored time zone such as +05:30.

Its only switch for that is an environment variable, which is put back as soon as the work is done.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Lock
lazy import base64

lazy import polars as pl

lazy from roughcut.files.source import FileSource

_SWITCH = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
_ONE_READER = Lock()


@contextmanager
def allowing_offsets() -> Iterator[None]:
    """Turn the switch on. A lazy frame needs it for as long as it is in use."""
    before = os.environ.get(_SWITCH)
    os.environ[_SWITCH] = "1"
    try:
        yield
    finally:
        if before is None:
            os.environ.pop(_SWITCH, None)
        else:
            os.environ[_SWITCH] = before


@contextmanager
def allowing_offsets_of(files: Sequence[FileSource], format: str) -> Iterator[None]:
    """Turn the switch on only if one of these Parquet or Arrow files needs it."""
    if any(re.search(rb"\x06\0\0\0[-+]\d\d:\d\d\0", _arrow_schema(x, format)) for x in files):
        with _ONE_READER, allowing_offsets():
            yield
    else:
        yield


def _arrow_schema(file: FileSource, format: str) -> bytes:
    if format != "Parquet":
        return file.start(1 << 16)
    with suppress(pl.exceptions.PolarsError):  # reading will name the fault
        return base64.b64decode(pl.read_parquet_metadata(file.data).get("ARROW:schema", ""))
    return b""
