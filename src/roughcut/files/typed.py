"""Completes the reading of a format whose columns come with types."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from roughcut.errors import InputError
from roughcut.files.limits import check_shape
from roughcut.files.options import ReadOptions
from roughcut.files.reading import Reading, kinds_of
from roughcut.files.record import Record
from roughcut.sources.cells.cell_format import conversions
from roughcut.sources.cells.kinds import KindInference, locator
from roughcut.sources.cells.profile import CellProfile
from roughcut.sources.stream import batches


def read_typed(
    scan: pl.LazyFrame, record: Record, how: ReadOptions, *, lazy: bool, guess_kinds: bool = False
) -> Reading[Any]:
    """Read a scan, and tidy its labels as those of CSV. ``guess_kinds`` finds values in them."""
    how.refuse_layout(record.format)
    schema = scan.collect_schema()
    names, n_rows = schema.names(), scan.select(pl.len()).collect().item()
    if not names:
        raise InputError("It has no columns.")
    frame: Any = scan
    if not lazy:
        check_shape(n_rows, len(names), 8, "Pass a polars scan of it to a selector instead.")
        frame = scan.collect()
    cells = frame.lazy()

    profile = CellProfile([j for j, dtype in enumerate(schema.dtypes()) if dtype == pl.String])
    if profile.positions:
        for block in _text_blocks(scan, profile.positions) if lazy else [frame]:
            profile.add(block)
    locate = locator(lambda: cells, lambda row: f"row {row + 1:,}")
    inference = KindInference(names, how, locate, default=None if guess_kinds else "text")
    formats = inference.settle(profile)
    if steps := conversions(formats):
        frame = frame.with_columns(steps)
    notes = record.notes + inference.notes
    record = replace(record, n_rows=n_rows, kinds=kinds_of(frame), notes=notes)
    return Reading(frame, record, lambda: cells, {names[j]: x for j, x in formats.items()})


def _text_blocks(scan: pl.LazyFrame, positions: list[int]) -> Iterator[pl.DataFrame]:
    """Read only the columns at ``positions``, and yield them in their places among empty ones."""
    names = scan.collect_schema().names()
    for block in batches(scan.select(pl.nth(positions))):
        blank = pl.Series(dtype=pl.Null).clear(block.height)
        yield pl.DataFrame([block[x] if x in block else blank.alias(x) for x in names])
