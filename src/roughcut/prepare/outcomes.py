"""Reads a target of more than one column: censored times, or several targets."""

from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from roughcut.arrays import Flags, Floats
from roughcut.errors import InputError, list_some
from roughcut.kernels.workers import Workers
from roughcut.measures.survival import RiskSets
from roughcut.prepare.target import (
    check_same_order,
    read_input,
    read_with_codes,
    target_codes,
    with_target,
)
from roughcut.sources.column import blank_codes, read_vector
from roughcut.sources.frames import (
    column_names,
    is_lazy,
    library_of,
    require_in_memory,
    split_columns,
    split_off,
)
from roughcut.sources.memory import as_table
from roughcut.sources.text import read_target
from roughcut.table.schema import CLASSIFICATION, REGRESSION, SURVIVAL, Kind, Target
from roughcut.table.table import FOLLOW_UP, SEVERAL, TARGET, MemoryTable, Table

_MOST_TARGETS = 50
_EVENT_WORDS = dict.fromkeys(("0", "false", "no", "alive", "living", "censored"), 0.0)
_EVENT_WORDS |= dict.fromkeys(("1", "true", "yes", "dead", "died", "deceased", "event"), 1.0)
_HOW = "pass y=[time, event], as two names or two columns (--target TIME --event EVENT)"


class Outcomes(NamedTuple):
    """Each column of ``y`` by name, as a vector or as its name in ``X``; and what they are for."""

    columns: dict[str, Any]
    task: str


def find_outcomes(data: Any, y: Any, task: str) -> Outcomes | None:
    """Split ``y`` into its columns; None if it is a single target."""
    fields = y.dtype.names if isinstance(y, np.ndarray) else None
    columns = {name: y[name] for name in fields} if fields else _columns_of(data, y)
    if len(fields or ()) == 2 and task == "auto" and any(y.dtype[x].kind == "b" for x in columns):
        task = SURVIVAL
    if task == SURVIVAL and len(columns) != 2:
        raise InputError(f"Survival needs a time and an event: {_HOW}.")
    if len(columns) > _MOST_TARGETS:
        raise InputError(f"y has {len(columns):,} columns; the limit is {_MOST_TARGETS} targets.")
    return Outcomes(columns, task) if len(columns) > 1 or _is_name(y, columns) else None


def _is_name(y: Any, columns: dict[str, Any]) -> bool:
    return isinstance(y, list | tuple) and any(isinstance(x, str) for x in columns.values())


def _columns_of(data: Any, y: Any) -> dict[str, Any]:
    if (names := column_names(y)) is not None:
        return {} if is_lazy(y) else dict(zip(map(str, names), split_columns(y), strict=True))
    if isinstance(y, list | tuple) and y:
        # A list as long as the table holds a value for each row.
        by_row = len(y) == getattr(data, "shape", [None])[0] if not is_lazy(data) else False
        if all(isinstance(x, str) for x in y):
            present = set(column_names(data) or ())
            if present.isdisjoint(y) or (by_row and (len(set(y)) < len(y) or set(y) - present)):
                return {}
            if len(set(y)) < len(y):
                raise InputError(f"y names a column twice: {list_some(y)}.")
            return {name: name for name in y}
        if not by_row and all(np.ndim(x) == 1 and len(x) > len(y) for x in y):
            named = {str(getattr(x, "name", None) or f"y{j}"): x for j, x in enumerate(y)}
            return named if len(named) == len(y) else {f"y{j}": x for j, x in enumerate(y)}
        y = np.array(y, object) if np.ndim(y[0]) == 1 else y
    if library_of(y) == "numpy" and isinstance(y, np.ndarray) and y.ndim == 2:
        return {f"y{j}": x for j, x in enumerate(y.T)}
    return {}


def without_outcomes(data: Any, outcomes: Outcomes) -> tuple[Any, dict[str, Any]]:
    """Take the outcomes that are named out of the frame, and return all as vectors."""
    vectors = {}
    for name, given in outcomes.columns.items():
        data, vectors[name] = split_off(data, given)
    return data, vectors


def read_any(
    data: Any,
    workers: Workers,
    y: Any = None,
    task: str = "auto",
    *,
    categorical: Any = None,
    missing_values: Any = None,
    **row_data: Any,
) -> Table:
    """Do ``read_input``, where ``y`` may also hold censored times or several targets."""
    if (outcomes := find_outcomes(data, y, task)) is None:
        options = {"categorical": categorical, "missing_values": missing_values}
        return read_input(data, workers, y, task, **options, **row_data)
    require_in_memory(data, "A target of several columns")
    codes = {}
    for name, given in outcomes.columns.items():
        check_same_order(data, y=given, **row_data)
        missing_values, *codes[name] = target_codes(data, given, missing_values)
    row_data = {role: split_off(data, x, f"named in {role}")[1] for role, x in row_data.items()}
    data, vectors = without_outcomes(data, outcomes)
    table = as_table(data, workers, categorical=categorical, missing_values=missing_values)
    return with_outcomes(table, Outcomes(vectors, outcomes.task), codes, **row_data)


def with_outcomes(
    table: MemoryTable, outcomes: Outcomes, codes: dict[str, Any] | None = None, **row_data: Any
) -> MemoryTable:
    """Attach the outcomes. Rows that lack any of them leave."""
    columns, task = outcomes
    codes = codes or dict.fromkeys(columns, ([], []))
    if task == SURVIVAL:
        return _with_survival(table, columns, codes, row_data)
    alone, known = {}, np.ones(table.n_rows, bool)

    def read(name: str, blanked: Any) -> MemoryTable:
        try:
            return with_target(table, columns[name], task, blanked, known=known, **row_data)
        except InputError as error:
            raise InputError(f"With the target {name!r}: {error}") from error

    for name in columns:
        alone[name] = own = read_with_codes(partial(read, name), *codes[name])
        known = known if own.rows is None else np.isin(np.arange(table.n_rows), own.rows)
    # Which classes there are depends on the rows that stay.
    parts = [read(name, _target(own).codes) for name, own in alone.items()]
    targets = [replace(_target(x), name=name) for name, x in zip(columns, parts, strict=True)]
    vectors = {SEVERAL - number: x.store.vectors[TARGET] for number, x in enumerate(parts)}
    several = targets if len(targets) > 1 else ()
    joint = replace(targets[0], name=", ".join(columns), several=several)
    return replace(parts[0].with_vectors(vectors), target=joint)


def _with_survival(
    table: MemoryTable, columns: dict[str, Any], codes: dict[str, Any], row_data: dict[str, Any]
) -> MemoryTable:
    found = {name: _numbers(name, x, table.n_rows, *codes[name]) for name, x in columns.items()}
    time, event = found
    if not _stray(found[time]).any() and _stray(found[event]).any():  # as in scikit-survival
        time, event = event, time
    times, events = found[time], found[event]
    for name, wrong, rule in (
        (event, _stray(events), "1 or true for an event, and 0 or false where censored"),
        (time, (times < 0) | np.isinf(times), "a finite time that is not negative"),
    ):
        if wrong.any():
            row = int(wrong.argmax())
            raise InputError(
                f"{name!r} must hold {rule}, but is {found[name][row]:g} in row {row + 1:,}."
            )
    ranks = np.unique(times, return_inverse=True)[1] + 1.0
    follow_up = np.where(np.isnan(times), np.nan, ranks * (2 * events - 1))
    if np.count_nonzero(follow_up > 0) < 2 or np.unique(follow_up[~np.isnan(follow_up)]).size < 2:
        raise InputError(f"{event!r} marks too few events at different times to learn from.")
    table = with_target(table, follow_up, REGRESSION, **row_data).with_vectors(
        {FOLLOW_UP: follow_up}
    )
    weights = table.row_weights()
    sets = RiskSets(table.truth(), weights)
    excess = (sets.events - sets.at(np.zeros(table.n_rows)).expected) / weights
    target = replace(_target(table), name=f"{time}, {event}", task=SURVIVAL)
    return replace(table.with_row_data(TARGET, excess), target=target)


def _numbers(name: str, vector: Any, n_rows: int, own: list[Any], shared: list[Any]) -> Floats:
    column = read_target(name, read_vector(vector, repr(name), n_rows)[1], REGRESSION)
    words = [str(label).strip().lower() for label in column.labels or ()]
    if words and set(words) <= _EVENT_WORDS.keys():
        return np.array([*map(_EVENT_WORDS.get, words), np.nan])[column.codes]
    if column.kind not in (Kind.NUMBER, Kind.BOOLEAN):
        held = "dates" if column.kind == Kind.DATE else f"categories ({list_some(words)})"
        raise InputError(
            f"{name!r} holds {held}. Survival needs the length of each row's follow-up, and 1 for "
            "an event or 0 where censored."
        )
    # A 0 that marks missing measurements elsewhere still means censored here.
    codes = own + [x for x in shared if x not in (0, 1)]
    return (blank_codes(column, codes) if codes else column).values.astype(float)


def _stray(events: Floats) -> Flags:
    return (events != 0) & (events != 1) & ~np.isnan(events)


def _target(table: MemoryTable) -> Target:
    assert table.target is not None
    return table.target


def leak_targets(table: MemoryTable) -> list[MemoryTable]:
    """Return the table once for each thing that a leak could give away."""
    if not table.has(FOLLOW_UP):
        return table.by_target()
    follow_up, event = table.truth(), Target(None, CLASSIFICATION, ["censored", "event"], 0)
    views = [table.with_row_data(TARGET, np.abs(follow_up))]
    if follow_up.min() < 0 < follow_up.max():
        views.append(replace(table.with_row_data(TARGET, (follow_up > 0) * 1.0), target=event))
    return views
