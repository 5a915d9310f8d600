"""Reads Parquet and Arrow files. Their types stand; only their labels are tidied as in CSV."""

import io
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from roughcut.files.cells import locator
from roughcut.files.limits import check_shape
from roughcut.files.options import ReadOptions
from roughcut.files.reading import Reading, kinds_of
from roughcut.files.record import Record
from roughcut.files.source import FileSource
from roughcut.sources.cells.cell_format import conversions
from roughcut.sources.cells.kinds import KindInference
from roughcut.sources.cells.profile import CellProfile
from roughcut.sources.stream import batches


def read_columnar(source: FileSource, format: str, how: ReadOptions, *, lazy: bool) -> Reading[Any]:
    """Read a file whose format is "Parquet", "Arrow" or "Arrow stream"."""
    if format == "Parquet":
        scan = pl.scan_parquet(source.data, glob=False, hive_partitioning=False)
    elif format == "Arrow":
        scan = pl.scan_ipc(source.data, glob=False, hive_partitioning=False)
    else:
        scan = pl.read_ipc_stream(io.BytesIO(source.start(-1))).lazy()
    return read_typed(scan, Record(source.name, format, None, {}, list(source.form)), how, lazy)


def read_typed(scan: pl.LazyFrame, record: Record, how: ReadOptions, lazy: bool) -> Reading[Any]:
    """Read a scan of typed columns, and complete its record."""
    schema, notes = scan.collect_schema(), []
    if index := [name for name in schema if name.startswith("__index_level_")]:
        scan, notes = scan.drop(index), ["A saved pandas index is left out."]
        schema = scan.collect_schema()
    names, n_rows = schema.names(), scan.select(pl.len()).collect().item()
    frame: Any = scan
    if not lazy:
        check_shape(n_rows, len(names), 8, "Pass polars.scan_parquet(path) to a selector instead.")
        frame = scan.collect()
    cells = frame.lazy()

    seen = CellProfile([j for j, dtype in enumerate(schema.dtypes()) if dtype == pl.String])
    if seen.positions:
        for block in _text_blocks(scan, seen.positions) if lazy else [frame]:
            seen.add(block)
    inference = KindInference(
        names, how, locator(lambda: cells, lambda i: f"row {i + 1:,}"), default="text"
    )
    formats = inference.settle(seen)
    if steps := conversions(formats):
        frame = frame.with_columns(steps)
    kinds = kinds_of(names, frame.collect_schema().dtypes())
    record = replace(record, n_rows=n_rows, kinds=kinds, notes=notes + inference.notes)
    return Reading(frame, record, lambda: cells, {names[j]: x for j, x in formats.items()})


def _text_blocks(scan: pl.LazyFrame, positions: list[int]) -> Iterator[pl.DataFrame]:
    """Read only the columns at ``positions``, and yield them in their places among empty ones."""
    names = scan.collect_schema().names()
    for block in batches(scan.select(pl.nth(positions))):
        blank = pl.Series(dtype=pl.Null).clear(block.height)
        yield pl.DataFrame([block[x] if x in block else blank.alias(x) for x in names])
