"""Applies a selection to new rows in which kept columns, or single cells, are missing."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
from roughcut.deploy.check import check_columns, present_names
from roughcut.deploy.plan import GUESSED, RepairPlan, announce, make_plan
from roughcut.deploy.series import build_series, fill_series, join_series, map_parts
from roughcut.errors import InputError
from roughcut.kernels.workers import Workers, spans
from roughcut.results.selection import Selection
from roughcut.results.stand_ins import StandIn
from roughcut.sources.column import Column, as_category, blank_codes, read_column, spelled_like
from roughcut.sources.frames import (
    column_at,
    column_names,
    is_lazy,
    is_sparse,
    library_of,
    locate_columns,
    take_columns,
    take_named,
)
from roughcut.sources.memory import conform
from roughcut.sources.text import without_marks
from roughcut.table.schema import Kind, Name, Schema

_BLOCK_ROWS = 1 << 14


class Patch(NamedTuple):
    """A new ``column`` for the kept one at ``position``: for all of it, or only for some ``rows``.

    ``used`` holds the ranks of the stand-ins that gave them.
    """

    position: int
    column: Column
    rows: Flags | None
    used: set[int]


def kept_columns(result: Selection, data: Any) -> Any:
    """Return the kept columns of new rows, untouched and in their order at fit."""
    schema = result.schema
    return take_columns(
        *locate_columns(data, schema.names, schema.named, result.support, result.method)
    )


def rebuild(result: Selection, data: Any, *, fill_cells: bool) -> tuple[Any, list[str]]:
    """Return the kept columns, and a sentence on each that was absent or broken.

    A lazy frame is read to be checked, and stays lazy.
    """
    if fill_cells and is_sparse(data):
        raise InputError("fill_cells does not take sparse input; pass X.toarray().")
    check, present = partial(check_columns, result, data), present_names(result, data)
    plan = make_plan(
        result, present, check, fill_cells=fill_cells, whole_columns=not is_sparse(data)
    )
    if not is_lazy(data):
        patches = list(find_patches(result, data, plan))
        used = {patch.position: patch.used for patch in patches if patch.rows is None}
        return apply_patches(result, data, patches), announce(result, plan, used)
    messages = announce(result, plan, {column: {0} for column in plan.lost})
    if not plan.stand_ins:
        return kept_columns(result, data), messages
    needed = take_named(data, plan.needed(result)) if result.schema.named else data
    return map_parts(needed, partial(_rebuild_part, result, plan)), messages


def find_patches(result: Selection, data: Any, plan: RepairPlan) -> Iterator[Patch]:
    """Work out the lost columns, and the missing values of the others that the plan has."""
    for position, stand_ins in plan.stand_ins.items():
        if position in plan.lost:
            yield _rebuild(result, data, position, stand_ins, None)
        elif (missing := _missing(result, data, position)).any():
            patch = _rebuild(result, data, position, stand_ins, missing)
            if patch.rows is not None and patch.rows.any():
                yield patch
        elif _is_untyped(data, result.schema.names[position]):
            # No rows: a stream takes its types from such a part, and its NaNs are yet to be filled.
            column = _as_column(result.schema, position, np.empty(0))
            yield Patch(position, column, np.empty(0, bool), set())


def apply_patches(result: Selection, data: Any, patches: list[Patch]) -> Any:
    """Return the kept columns with the patches in place. Nothing else is touched."""
    if not patches:
        return kept_columns(result, data)
    schema, library = result.schema, library_of(data)
    if by_position := not schema.named or column_names(data) is None:
        data = kept_columns(result, data)
    names = (column_names(data) or result.support) if by_position else None
    names = names or [schema.names[column] for column in result.support]
    new = {}
    for position, column, rows, _ in patches:
        place = result.support.index(position)
        name, storage = names[place], result.storage.get(position, "Unknown")
        if library == "numpy":
            rows = np.ones(len(data), bool) if rows is None else rows
            data[:, place] = fill_series(data[:, place], rows, column, storage)
        elif rows is None:
            new[name] = build_series(column, storage, library)
        else:
            new[name] = fill_series(data[name], rows, column, storage)
    return data if library == "numpy" else join_series(data, names, new)


def _is_untyped(data: Any, name: Name) -> bool:
    return library_of(data) == "polars" and str(data.schema.get(name)) == "Null"


def _rebuild_part(result: Selection, plan: RepairPlan, part: Any) -> Any:
    return apply_patches(result, part, list(find_patches(result, part, plan)))


def _as_column(schema: Schema, position: int, values: Floats) -> Column:
    """Return rebuilt values as a column, with NaNs spelled as the lost column spelled them."""
    labels, codes = schema.labels.get(position), schema.gap_codes.get(position)
    if codes and labels is None and np.isnan(values).any():
        code = read_column(np.array(codes[:1], dtype=object))
        if code.labels is None:
            values = np.where(np.isnan(values), code.values[0], values)
    return Column(schema.kinds[position], values, labels)


def _read(schema: Schema, data: Any, position: int) -> Column:
    """Read a present column with its own labels, whether or not they were seen at fit."""
    data, [at] = locate_columns(data, schema.names, schema.named, [position], "")
    column = read_column(data[:, at] if isinstance(data, np.ndarray) else column_at(data, at))
    codes = schema.gap_codes.get(position)
    return blank_codes(column, codes) if codes else column


def _missing(result: Selection, data: Any, position: int) -> Flags:
    return np.isnan(_read(result.schema, data, position).values)


def _with_copied_labels(
    schema: Schema, data: Any, position: int, stand_ins: list[StandIn]
) -> Schema:
    """Let a copy of a category hand on the labels that are not stored, being rare or new."""
    if schema.kinds[position] != Kind.CATEGORY:
        return schema
    copies = [stand_in.sources[0] for stand_in in stand_ins if stand_in.is_copy]
    known = schema.labels[position]
    found = (without_marks(as_category(_read(schema, data, x)), known).labels for x in copies)
    labels = [x for some in found for x in spelled_like(some or [], known)]
    if known and {isinstance(x, str) for x in labels} != {isinstance(known[0], str)}:
        return schema  # a reader has taken codes for numbers, or the other way round
    extended = list(dict.fromkeys([*known, *labels]))
    return replace(schema, labels=schema.labels | dict.fromkeys([position, *copies], extended))


def _rebuild(
    result: Selection, data: Any, position: int, stand_ins: list[StandIn], wanted: Flags | None
) -> Patch:
    """Give all rows, or those ``wanted``, the value of the best stand-in that can answer."""
    schema = _with_copied_labels(result.schema, data, position, stand_ins)
    todo = None if wanted is None else np.flatnonzero(wanted)
    values, used = np.full(len(data), np.nan), set()
    for rank, stand_in in enumerate(stand_ins):
        rebuilt, answered = _ask(schema, data, stand_in, todo, absent=wanted is None)
        if not rank or answered.any():
            used.add(rank)
        if todo is None:  # the best one guesses for the other rows, in case no later one can answer
            values, todo = rebuilt, np.flatnonzero(~answered)
        else:
            values[todo[answered]], todo = rebuilt[answered], todo[~answered]
        if not todo.size:
            break
    else:
        used.add(GUESSED)
    rows = None if wanted is None else ~np.isnan(values)
    return Patch(position, _as_column(schema, position, values), rows, used)


def _ask(
    schema: Schema, data: Any, stand_in: StandIn, rows: Integers | None, *, absent: bool
) -> tuple[Floats, Flags]:
    """Return a stand-in's values for some rows, and flag those for which it had evidence.

    What a missing value means was learnt for an ``absent`` column. For single cells it would be a
    guess.
    """
    readable = stand_in.reads_gaps if absent else ()
    copies_missing = stand_in.duplicate and bool(readable)
    mark_unseen = bool(readable) and not copies_missing
    table = conform(
        data, schema, stand_in.sources, Workers(), "a stand-in", mark_unseen=mark_unseen
    )
    table = table if rows is None else table.take(rows)
    rebuilt, answered = np.empty(table.n_rows), np.ones(table.n_rows, bool)
    for part in spans(table.n_rows, _BLOCK_ROWS):
        sources = table.values(stand_in.sources, part)
        rebuilt[part] = stand_in.mapping(sources)
        for source, given in zip(stand_in.sources, sources, strict=True):
            if source not in readable:
                answered[part] &= np.isfinite(given)
            if mark_unseen and source in schema.labels:
                answered[part] &= ~(given > len(schema.labels[source]))
    return rebuilt, answered if copies_missing else answered & ~np.isnan(rebuilt)
