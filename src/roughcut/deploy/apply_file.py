"""Streams a file through a selection. Cells that are there go out as they came."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from roughcut.deploy.rebuild import announce, apply_patches, find_patches, needed_names
from roughcut.deploy.series import map_parts
from roughcut.errors import InputError, list_some
from roughcut.files.options import ReadOptions
from roughcut.files.read import scan_file
from roughcut.files.record import Record
from roughcut.files.write import write_table
from roughcut.results.selection import Selection
from roughcut.sources.cells.options import loose_name
from roughcut.sources.frames import locate_columns, take_named
from roughcut.table.schema import Kind


class Applied(NamedTuple):
    """How the file was read, the ``columns`` written, and what was ``rebuilt`` from what."""

    record: Record
    columns: list[str]
    rebuilt: dict[str, list[str]]
    messages: list[str]


class Request(NamedTuple):
    """Whether to rebuild absent columns and to fill NaNs, and other columns to ``carry`` along."""

    stand_ins: bool = False
    fill_cells: bool = False
    carry: Sequence[str] = ()


def apply_to_file(
    result: Selection, source: Path, how: ReadOptions, output: Path, request: Request
) -> Applied:
    """Write the kept columns of ``source``, whose kinds are those at fit, to ``output``."""
    if not result.kept:
        raise InputError("The saved selector keeps no column, so there is nothing to write.")
    reading = scan_file(source, _as_at_fit(result, how, request))
    present = list(reading.record.kinds)
    result = _named_like(result, reading.frame)
    at_fit = _respellings(result, present)
    if at_fit:
        in_file = {name: spelled for spelled, name in at_fit.items()}
        names = [in_file.get(str(name), name) for name in result.schema.names]
        result = replace(result, schema=replace(result.schema, names=names))
    kept = [str(result.schema.names[column]) for column in result.support]
    if (absent := [name for name in kept if name not in present]) and not request.stand_ins:
        hint = " Pass --stand-ins to rebuild from other columns." if result.stand_ins else ""
        raise InputError(f"The table lacks {list_some(absent)}, which the selector keeps.{hint}")
    needed = [str(x) for x in needed_names(result, set(present), fill_cells=request.fill_cells)]
    carried = [reading.record.find(name, "--carry") for name in request.carry]
    carried = [name for name in dict.fromkeys(carried) if name not in kept]
    written = [*carried, *(name for name in kept if name in present)]
    used: dict[int, set[int]] = {}

    def patch(part: pl.DataFrame) -> pl.DataFrame:
        values, cells = part[:, : len(needed)], part[:, len(needed) :]
        values.columns, cells.columns = needed, written
        patches = list(find_patches(result, values, fill_cells=request.fill_cells))
        for column, _, rows, ranks in patches:
            if rows is None:
                used.setdefault(column, set()).update(ranks)
        # Where no cell is carried over, the values give the part its height.
        patched = apply_patches(result, cells if written else values, patches)
        return pl.DataFrame([*(cells[name] for name in carried), *patched.get_columns()])

    rows = reading.to_write(written, output)
    if absent or request.fill_cells:
        sides = [_numbered(take_named(reading.frame, needed), "value"), _numbered(rows, "cell")]
        rows = map_parts(pl.concat(sides[: 1 + bool(written)], how="horizontal"), patch)
    write_table(rows.rename(at_fit, strict=False) if at_fit else rows, output)
    offered = result.stand_ins or {}
    rebuilt = {
        str(result.schema.names[column]): list(map(str, offered[column][min(ranks)].columns))
        for column, ranks in used.items()
    }
    messages = [f"Column {spelled!r} was taken for {name!r}." for spelled, name in at_fit.items()]
    columns = [at_fit.get(name, name) for name in (*carried, *kept)]
    return Applied(reading.record, columns, rebuilt, messages + announce(result, used))


def _as_at_fit(result: Selection, how: ReadOptions, request: Request) -> ReadOptions:
    schema = result.schema
    if not schema.named:
        return how
    columns = _columns_used(result) if request.stand_ins or request.fill_cells else result.kept
    kinds = dict.fromkeys(request.carry, str(Kind.CATEGORY))
    for column in columns:
        kind, labels = schema.kinds[column], schema.labels.get(column)
        numbered = kind != Kind.BOOLEAN and labels and not isinstance(labels[0], str)
        kinds[str(schema.names[column])] = str(Kind.NUMBER if numbered else kind)
    codes = {str(schema.names[column]): found for column, found in schema.gap_codes.items()}
    return replace(how, kinds=kinds, missing_values={**codes, **how.missing_values})


def _named_like(result: Selection, frame: pl.LazyFrame) -> Selection:
    """Spell the names as a file does. A selector fitted on an array takes the file's own."""
    schema = result.schema
    if not schema.named:
        locate_columns(frame, schema.names, False, [], result.method)
    names = list(map(str, schema.names)) if schema.named else frame.collect_schema().names()
    return replace(result, schema=replace(schema, names=list(names), named=True))


def _respellings(result: Selection, present: list[str]) -> dict[str, str]:
    """Match names that differ only in case or spaces, lest a column be taken for lost."""
    names = list(map(str, result.schema.names))
    strangers, absent = set(present).difference(names), set(names).difference(present)
    alike = defaultdict(list)
    for name in sorted(strangers | absent):
        alike[loose_name(name)].append(name)
    found = {}
    for name in sorted(absent.intersection(names[x] for x in _columns_used(result))):
        group = alike[loose_name(name)]
        if spelled := [other for other in group if other in strangers]:
            if len(group) > 2:
                raise InputError(
                    f"The table's {list_some(spelled)} may or may not be {name!r}. Rename it."
                )
            found[spelled[0]] = name
    return found


def _columns_used(result: Selection) -> set[int]:
    offered = (one for found in (result.stand_ins or {}).values() for one in found)
    return set(result.kept).union(*(one.sources for one in offered))


def _numbered(frame: pl.LazyFrame, prefix: str) -> pl.LazyFrame:
    width = len(frame.collect_schema())
    return frame.select(pl.nth(place).alias(f"{prefix}{place}") for place in range(width))
