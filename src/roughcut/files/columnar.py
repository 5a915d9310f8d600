"""Reads Parquet and Arrow files, with what pandas means by the types that polars lacks."""

import io
import json
import re
from collections.abc import Iterable
from dataclasses import replace
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl
lazy from pyarrow import ipc, parquet

from roughcut.errors import warn
from roughcut.files.options import ReadOptions
from roughcut.files.reading import Reading
from roughcut.files.record import Record
from roughcut.files.source import FileSource
from roughcut.files.typed import read_typed
from roughcut.files.zones import allowing_offsets_of

_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
_PERIODS = {"Y": "y", "Q": "q", "M": "mo", "W": "w", "D": "d", "h": "h", "min": "m", "s": "s"}


def read_columnar(source: FileSource, format: str, how: ReadOptions, *, lazy: bool) -> Reading[Any]:
    """Read a file whose format is "Parquet", "Arrow" or "Arrow stream"."""
    record = Record(source.name, format, None, {}, list(source.form))
    with allowing_offsets_of([source], format):
        if format == "Parquet":
            scan = scan_parquet(source.data)
        elif format == "Arrow":
            scan = pl.scan_ipc(source.data, glob=False, hive_partitioning=False)
        else:
            scan = pl.read_ipc_stream(io.BytesIO(source.start(-1))).lazy()
        return read_stored(scan, [source], record, how, lazy=lazy)


def scan_parquet(data: Path | bytes) -> pl.LazyFrame:
    """Scan one Parquet file."""
    return pl.scan_parquet(data, glob=False, hive_partitioning=False)


def read_stored(
    scan: pl.LazyFrame, files: list[FileSource], record: Record, how: ReadOptions, *, lazy: bool
) -> Reading[Any]:
    """Read a scan of ``files`` without a saved index, and with periods, zones and orders."""
    schema, steps = scan.collect_schema(), []
    categories = [name for name, dtype in schema.items() if isinstance(dtype, pl.Categorical)]
    orders = _orders(files, record.format, categories) if categories else {}
    for j, (name, dtype) in enumerate(schema.items()):
        if name in orders:
            steps.append(pl.nth(j).cast(pl.String).cast(pl.Enum(orders[name])))
        elif isinstance(dtype, pl.Datetime) and ":" in (dtype.time_zone or ""):
            steps.append(pl.nth(j).dt.convert_time_zone("UTC"))
        elif isinstance(dtype, pl.BaseExtension) and dtype.ext_name() == "pandas.period":
            unit = _PERIODS.get(json.loads(dtype.ext_metadata() or "")["freq"].partition("-")[0])
            count = pl.nth(j).ext.storage()
            start = pl.datetime(1970, 1, 1).dt.offset_by(count.cast(pl.String) + unit)
            steps.append(start.alias(name) if unit else count)
    scan = scan.with_columns(steps) if steps else scan
    if index := list(filter(_INDEX.fullmatch, schema)):
        notes = [*record.notes, "A saved pandas index is left out."]
        scan, record = scan.drop(index), replace(record, notes=notes, skipped_columns=len(index))
    return read_typed(scan, record, how, lazy=lazy)


def _orders(files: list[FileSource], format: str, names: list[str]) -> dict[str, list[str]]:
    """Return the categories of the columns that are ordered, and alike in every file."""
    if not find_spec("pyarrow"):
        stored = pl.read_parquet_metadata(files[0].data) if format == "Parquet" else {}
        if '"ordered": true' in stored.get("pandas", ""):
            warn("The order of categories is lost. To keep it, install roughcut's extra 'arrow'.")
        return {}
    found: dict[str, set[tuple[str, ...]]] = {}
    for source in files:
        with source.open() as stream:
            for batch in _first_rows(stream, format, names):
                for name in set(names) & set(batch.schema.names):
                    if getattr(batch[name].type, "ordered", False):
                        found.setdefault(name, set()).add(tuple(batch[name].dictionary.to_pylist()))
        if not found:
            break
    return {name: list(min(orders)) for name, orders in found.items() if len(orders) == 1}


def _first_rows(stream: Any, format: str, names: list[str]) -> Iterable[Any]:
    """Yield some rows for each dictionary: one for a row group of Parquet, or an Arrow batch."""
    if format == "Parquet":
        file = parquet.ParquetFile(stream)
        for group in range(file.num_row_groups):
            yield from islice(file.iter_batches(1, [group], names), 1)
    elif format == "Arrow":
        file = ipc.open_file(stream)
        yield from map(file.get_batch, range(file.num_record_batches)[-1:])
    else:
        yield from ipc.open_stream(stream)
