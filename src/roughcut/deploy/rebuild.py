"""Applies a selection to new rows in which kept columns, or single cells, are missing."""

import sys
from collections.abc import Collection, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
from roughcut.deploy.series import build_series, fill_series, join_series, map_parts
from roughcut.errors import InputError, list_some
from roughcut.kernels.workers import Workers, spans
from roughcut.results.selection import Selection
from roughcut.results.stand_ins import StandIn
from roughcut.sources.column import Column, blank_codes, read_column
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
from roughcut.table.schema import Name

_BLOCK_ROWS = 1 << 14
# Ranks after every stand-in, and marks that some row had a missing value in all of them.
_GUESSED = sys.maxsize


class Patch(NamedTuple):
    """New ``values`` for a kept column: for all of it, or only for some ``rows``.

    ``used`` holds the ranks of the stand-ins that gave them.
    """

    column: int
    values: Floats
    rows: Flags | None
    used: set[int]


def kept_columns(result: Selection, data: Any) -> Any:
    """Return the kept columns of new rows, untouched and in their order at fit."""
    schema = result.schema
    return take_columns(
        *locate_columns(data, schema.names, schema.named, result.support, result.method)
    )


def rebuild(result: Selection, data: Any, *, fill_cells: bool) -> tuple[Any, list[str]]:
    """Return the kept columns, and a sentence on each that was absent. A lazy frame stays lazy."""
    if fill_cells and is_sparse(data):
        raise InputError("fill_cells does not take sparse input; pass X.toarray().")
    if not is_lazy(data):
        patches = list(find_patches(result, data, fill_cells=fill_cells))
        used = {patch.column: patch.used for patch in patches if patch.rows is None}
        return apply_patches(result, data, patches), announce(result, used)
    present = present_names(result, data)
    absent = available_stand_ins(result, present, fill_cells=False)
    used = {column: {min(stand_ins)} for column, stand_ins in absent.items()}
    if not used and not fill_cells:
        return kept_columns(result, data), []
    needed = take_named(data, needed_names(result, present, fill_cells=fill_cells))
    return map_parts(needed, partial(_rebuild_part, result, fill_cells)), announce(result, used)


def needed_names(result: Selection, present: Collection[Name], *, fill_cells: bool) -> list[Name]:
    """Name the present columns that are kept, or that may have to stand in."""
    needed = [name for name in result.selected if name in present]
    for stand_ins in available_stand_ins(result, present, fill_cells=fill_cells).values():
        needed += [result.schema.names[x] for one in stand_ins.values() for x in one.sources]
    return list(dict.fromkeys(needed))


def available_stand_ins(
    result: Selection, present: Collection[Name], *, fill_cells: bool
) -> dict[int, dict[int, StandIn]]:
    """Return, by rank, the present stand-ins of each kept column that may need some.

    An absent column with none is refused.
    """
    names, offered = result.schema.names, result.stand_ins or {}
    available = {
        column: {
            rank: x
            for rank, x in enumerate(offered.get(column, []))
            if all(names[source] in present for source in x.sources)
        }
        for column in result.kept
        if fill_cells or names[column] not in present
    }
    if lost := [x for x in available if names[x] not in present and not available[x]]:
        options = " or ".join(stand_in.title for stand_in in offered.get(lost[0], []))
        why = f"its stand-ins are absent too: {options}" if options else "it has no stand-in"
        others = f" Nor can {list_some([names[x] for x in lost[1:]])}." if lost[1:] else ""
        raise InputError(
            f"The table lacks {names[lost[0]]!r}, which cannot be rebuilt, as {why}.{others}"
        )
    return available


def announce(result: Selection, used: dict[int, set[int]]) -> list[str]:
    """Say from which of their stand-ins, given by rank, absent columns were rebuilt."""
    messages = []
    for column, ranks in used.items():
        offered = (result.stand_ins or {})[column]
        first, *others = (
            f"{offered[x].title} (fidelity {offered[x].fidelity:.2f})"
            for x in sorted(ranks - {_GUESSED})
        )
        rest = f", and where that has missing values from {' or '.join(others)}" if others else ""
        message = f"{result.schema.names[column]!r} is absent; it was rebuilt from {first}{rest}."
        if _GUESSED in ranks:
            message += " Some rows have a missing value or an unseen category in every stand-in."
        messages.append(message)
    return messages


def present_names(result: Selection, data: Any) -> set[Name]:
    """Name the columns of new rows. Without names to go by, all must be there."""
    names = column_names(data) if result.schema.named else None
    return set(result.schema.names if names is None else names)


def find_patches(result: Selection, data: Any, *, fill_cells: bool) -> Iterator[Patch]:
    """Work out the absent kept columns and, if asked, the NaNs in those that are present."""
    present = present_names(result, data)
    for column, stand_ins in available_stand_ins(result, present, fill_cells=fill_cells).items():
        if result.schema.names[column] not in present:
            values, used = _rebuild(result, data, stand_ins, None)
            yield Patch(column, values, None, used)
        elif stand_ins and (missing := _missing(result, data, column)).any():
            values, used = _rebuild(result, data, stand_ins, missing)
            if not np.isnan(values).all():
                yield Patch(column, values, ~np.isnan(values), used)
        elif stand_ins and _is_untyped(data, result.schema.names[column]):
            # No rows: a stream takes its types from such a part, and its NaNs are yet to be filled.
            yield Patch(column, np.empty(0), np.empty(0, bool), set())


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
    for position, values, rows, _ in patches:
        place = result.support.index(position)
        name, storage = names[place], result.storage.get(position, "Unknown")
        column = _as_column(result, position, values)
        if rows is None:
            new[name] = build_series(column, storage, library)
        elif library == "numpy":
            data[:, place] = fill_series(data[:, place], rows, column, storage)
        else:
            new[name] = fill_series(data[name], rows, column, storage)
    return data if library == "numpy" else join_series(data, names, new)


def _is_untyped(data: Any, name: Name) -> bool:
    return library_of(data) == "polars" and str(data.schema.get(name)) == "Null"


def _rebuild_part(result: Selection, fill_cells: bool, part: Any) -> Any:
    return rebuild(result, part, fill_cells=fill_cells)[0]


def _as_column(result: Selection, position: int, values: Floats) -> Column:
    """Return rebuilt values as a column, with NaNs spelled as the lost column spelled them."""
    schema = result.schema
    labels, codes = schema.labels.get(position), schema.gap_codes.get(position)
    if codes and labels is None and np.isnan(values).any():
        code = read_column(np.array(codes[:1], dtype=object))
        if code.labels is None:
            values = np.where(np.isnan(values), code.values[0], values)
    return Column(schema.kinds[position], values, labels)


def _missing(result: Selection, data: Any, position: int) -> Flags:
    """Flag a present column's missing values. A category that was not seen at fit is not one."""
    schema = result.schema
    data, [at] = locate_columns(data, schema.names, schema.named, [position], "")
    column = read_column(data[:, at] if isinstance(data, np.ndarray) else column_at(data, at))
    if position in schema.gap_codes:
        column = blank_codes(column, schema.gap_codes[position])
    return np.isnan(column.values)


def _rebuild(
    result: Selection, data: Any, stand_ins: dict[int, StandIn], wanted: Flags | None
) -> tuple[Floats, set[int]]:
    """Give each row the value of the best stand-in that can answer; NaN if not ``wanted``."""
    best, absent = min(stand_ins), wanted is None
    todo = None if wanted is None else np.flatnonzero(wanted)
    values, used = np.full(len(data), np.nan), set()
    for rank, stand_in in stand_ins.items():
        rebuilt, answered = _ask(result, data, stand_in, todo, absent=absent)
        if rank == best or answered.any():
            used.add(rank)
        if todo is None:  # the best one guesses for the other rows, in case no later one can answer
            values, todo = rebuilt, np.flatnonzero(~answered)
        else:
            values[todo[answered]], todo = rebuilt[answered], todo[~answered]
        if not todo.size:
            return values, used
    return values, used | {_GUESSED}


def _ask(
    result: Selection, data: Any, stand_in: StandIn, rows: Integers | None, *, absent: bool
) -> tuple[Floats, Flags]:
    """Return a stand-in's values for some rows, and flag those for which it had evidence.

    What a missing value means was learnt for an ``absent`` column. For single cells it would be a
    guess.
    """
    schema, readable = result.schema, stand_in.reads_gaps if absent else ()
    copies_missing = stand_in.duplicate and bool(readable)
    mark_unseen = bool(readable) and not copies_missing
    table = conform(
        data, schema, stand_in.sources, Workers(), result.method, mark_unseen=mark_unseen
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
