"""How a command opens a table that may be large: in memory, as a stream, or on a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

lazy from distributed import Client

from roughcut.errors import InputError
from roughcut.files.limits import memory_size
from roughcut.files.options import ReadOptions
from roughcut.files.read import is_large, read_file, scan_file
from roughcut.files.reading import Reading
from roughcut.progress import advance
from roughcut.sources.frames import is_lazy
from roughcut.sources.stream import reading_errors
from roughcut.table.table import BYTES_PER_CELL, refuse_whole
lazy from roughcut.sources.parts import spread_over_dask

_CONNECT_SECONDS = 10
# Of a table this short, a stream's sample would hold nearly every row anyway.
_LEAST_STREAMED_ROWS = 50_000


def open_table(file: Path, how: ReadOptions, scheduler: str | None = None) -> Reading[Any]:
    """Read a file, or only scan it if it is large or bound for a cluster."""
    if not (scheduler or is_large(file)):
        return read_file(file, how, sparse=True)
    reading = scan_file(file, how, sparse=not scheduler)
    short = (reading.record.n_rows or 0) < _LEAST_STREAMED_ROWS and file.is_file()
    loads = short and not scheduler and is_lazy(reading.frame) and _fits(reading)
    return _loaded(reading) if loads else reading


def in_memory(reading: Reading[Any], who: str) -> Reading[Any]:
    """Load a scanned table for something that needs all rows, or say what it would take."""
    if not is_lazy(reading.frame):
        return reading
    if not _fits(reading):
        advice = f"The limit is {memory_size() / 2e9:,.1f} GB, half the memory; pass fewer rows."
        refuse_whole(who, *_shape(reading), advice)
    return _loaded(reading)


def fit_reading(
    estimator: Any, reading: Reading[Any], scheduler: str | None, *y: Any, **row_data: Any
) -> Any:
    """Fit an estimator wherever the table and the method allow, and return it."""
    method = getattr(estimator, "selector", None) or estimator
    if not method._streams:
        who = type(method).__name__
        if scheduler:
            refuse_whole(who, *_shape(reading), "Leave out --scheduler.")
        reading = in_memory(reading, who)
    with _cluster(scheduler):
        return estimator.fit(reading.frame, *y, **row_data)


def _shape(reading: Reading[Any]) -> tuple[int, int]:
    return reading.record.n_rows or 0, len(reading.record.kinds)


def _fits(reading: Reading[Any]) -> bool:
    return BYTES_PER_CELL * prod(_shape(reading)) <= memory_size() // 2


def _loaded(reading: Reading[Any]) -> Reading[Any]:
    with reading_errors():
        return replace(reading, frame=reading.frame.collect())


@contextmanager
def _cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install 'roughcut[dask]'.") from error
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}). Give it as tcp://HOST:PORT."
        ) from error
    with client, spread_over_dask():
        if not client.nthreads():
            advance("Waiting for the cluster's first worker")
            client.wait_for_workers(1)
        yield
