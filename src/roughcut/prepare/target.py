"""Gives a table its target, and decides whether that holds classes or numbers."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from roughcut.arrays import Array, Flags
from roughcut.errors import InputError, check_choice
from roughcut.kernels.workers import Workers
from roughcut.prepare.values import missing_code
from roughcut.sources.cells.options import EVERY_COLUMN
from roughcut.sources.column import (
    Column,
    as_category,
    blank_codes,
    check_times,
    check_weights,
    read_vector,
)
from roughcut.sources.frames import column_names, is_lazy, library_of, split_off
from roughcut.sources.lazy import LazyTable, open_lazy
from roughcut.sources.memory import as_table
from roughcut.sources.text import read_target
from roughcut.table.schema import CLASSIFICATION, MOST_CLASSES, REGRESSION, Kind, Target, as_list
from roughcut.table.table import GROUP, TARGET, TIME, WEIGHT, MemoryTable, Table

_ALWAYS_CLASSES = 20
_MOST_PROBED = 20_000


def read_input(
    data: Any,
    workers: Workers,
    y: Any = None,
    task: str = "auto",
    *,
    categorical: Any = None,
    missing_values: Any = None,
    **row_data: Any,
) -> Table:
    """Read any table, lazy ones too, with its target if ``y`` is or names one.

    Each of the ``row_data`` holds a value for each row, or names a column.
    """
    check_same_order(data, y=y, **row_data)
    missing_values, own_codes, shared_codes = target_codes(data, y, missing_values)
    options = {"categorical": categorical, "missing_values": missing_values}
    if is_lazy(data):

        def read(codes: list[Any]) -> Table:
            lazy = open_lazy(data, workers, y, task, codes, **options, **row_data)
            return lazy if y is None else _with_counted_target(lazy, y, task, codes)

    else:
        vectors = {role: split_off(data, x, f"named in {role}")[1] for role, x in row_data.items()}
        columns, outcomes = split_off(data, y)
        whole = as_table(columns, workers, **options)

        def read(codes: list[Any]) -> Table:
            return whole if y is None else with_target(whole, outcomes, task, codes, **vectors)

    return read_with_codes(read, own_codes, shared_codes)


def read_with_codes[T: Table](
    read: Callable[[list[Any]], T], own_codes: list[Any], shared_codes: list[Any]
) -> T:
    """Call ``read`` with the codes for a missing target: those declared, and one plain to see."""
    try:
        table = read(own_codes + shared_codes)
    except InputError:  # as when 0 marks missing measurements, and is also one of two classes
        if not shared_codes:
            raise
        table = read(own_codes)
    code = _plain_code(table)
    return table if code is None else read([*own_codes, *shared_codes, code])


def check_same_order(data: Any, **vectors: Any) -> None:
    """Refuse a pandas vector that has the table's row labels in another order."""
    for role, vector in vectors.items() if library_of(data) == "pandas" else ():
        if library_of(vector) != "pandas" or not hasattr(vector, "index"):
            continue
        ours, theirs = data.index, vector.index
        same_rows = len(ours) == len(theirs) and not ours.equals(theirs) and ours.isin(theirs).all()
        if same_rows and theirs.isin(ours).all():
            raise InputError(
                f"{role} has the index of X in another order. To pair rows by label, pass "
                f"{role}.loc[X.index]; by position, {role}.to_numpy()."
            )


def target_codes(data: Any, y: Any, missing_values: Any) -> tuple[Any, list[Any], list[Any]]:
    """Split ``missing_values``: for the other columns, for the target, and for any column."""
    if not isinstance(missing_values, Mapping):
        shared = isinstance(y, str) and missing_values is not None
        return missing_values, [], as_list(missing_values) if shared else []
    name = y if isinstance(y, str) else getattr(y, "name", None)
    if not isinstance(name, str) or (name is not y and name in (column_names(data) or ())):
        return missing_values, [], []
    others = dict(missing_values)
    everywhere = as_list(others.get(EVERY_COLUMN, [])) if name is y else []
    return others, as_list(others.pop(name, [])), everywhere


def _plain_code(table: Table) -> float | None:
    """Return a value of the target that plainly stands for a missing one, such as -999."""
    if table.target is None or not all(type(x) in (int, float) for x in table.target.classes):
        return None
    head = table.head
    values = head.values([TARGET], np.arange(0, head.n_rows, head.n_rows // _MOST_PROBED + 1))[0]
    if table.target.classes:
        values = np.array(table.target.classes, float)[values.astype(np.intp)]
    return missing_code(values)


def with_times(table: MemoryTable, time: Any) -> MemoryTable:
    """Attach each row's time."""
    name, column = read_vector(time, "time", table.n_rows)
    return table.with_vectors({TIME: check_times(read_target(name or "time", column, "auto"))})


def with_groups(table: MemoryTable, groups: Any) -> MemoryTable:
    """Attach the label of each row's patient, device or other group."""
    codes = as_category(read_vector(groups, "groups", table.n_rows)[1]).values
    return table.with_vectors({GROUP: codes})


def with_target(
    table: MemoryTable,
    y: Any,
    task: str = "auto",
    codes: Sequence[Any] = (),
    *,
    sample_weight: Any = None,
    groups: Any = None,
    time: Any = None,
    known: Flags | bool = True,
) -> MemoryTable:
    """Attach the target. Rows without one, with one of its ``codes``, or of weight 0, leave.

    So do those for which another target is not ``known``.
    """
    table = table if time is None else with_times(table, time)
    table = table if groups is None else with_groups(table, groups)
    weighted = np.ones(table.n_rows, bool)
    if sample_weight is not None:
        weights = check_weights(read_vector(sample_weight, "sample_weight", table.n_rows)[1])
        table, weighted = table.with_vectors({WEIGHT: weights}), weights > 0
    name, column = read_vector(y, "y", table.n_rows)
    column = read_target(name or "y", column, task)
    column = blank_codes(column, codes) if codes else column
    values = column.values
    present = weighted & ~np.isnan(values) & known
    distinct, counts = _tally(values[present])
    n_missing = int(np.count_nonzero(weighted & ~present))
    found = column._replace(values=distinct)
    target = infer_target(name, found, counts, task, n_missing, values, present)
    numbered = distinct.dtype.kind in "iu" and distinct[0] == 0 and distinct[-1] < distinct.size
    if target.classes and not numbered:
        values = np.searchsorted(distinct, values)
    table = replace(table.with_vectors({TARGET: values}), target=replace(target, codes=codes))
    return table if present.all() else table.take(np.flatnonzero(present))


def _with_counted_target(table: LazyTable, y: Any, task: str, blanked: list[Any]) -> LazyTable:
    """Infer the target from the counts of the first pass."""
    first_pass, reader = table.first_pass, table.reader
    if not first_pass.n_weighted:
        raise InputError("Every sample_weight is zero, which leaves no rows.")
    kind, labels = first_pass.columns[reader.wide.names[reader.roles[TARGET]]].conclude()
    found = list(first_pass.outcomes)
    if len(found) > MOST_CLASSES and (kind == Kind.CATEGORY or task == CLASSIFICATION):
        raise InputError(
            f"The target has more than {MOST_CLASSES:,} classes, which is the limit. "
            "If it is numeric, pass it as numbers with task 'regression'."
        )
    codes = {key: code for code, label in enumerate(labels or []) for key in (str(label), label)}
    values = np.array(found if labels is None else [codes.get(x, codes.get(str(x))) for x in found])
    distinct, places = np.unique(values, return_inverse=True)
    counts = np.bincount(places, list(first_pass.outcomes.values())).astype(np.int64)
    name = y if isinstance(y, str) else getattr(y, "name", None)
    name = str(name) if isinstance(name, Hashable) and name not in (None, "") else None
    n_missing = first_pass.n_weighted - first_pass.n_usable
    target = infer_target(name, Column(kind, distinct, labels), counts, task, n_missing)
    table.set_target(replace(target, codes=blanked), distinct, counts)
    return table


def infer_target(
    name: str | None,
    column: Column,
    counts: Array,
    task: str,
    n_missing: int,
    values: Array | None = None,
    present: Flags | None = None,
) -> Target:
    """Describe a target from a ``column`` of its distinct values and their ``counts``.

    With the rows' ``values`` and which are ``present``, an error can name its row.
    """
    check_choice("task", task, ("auto", CLASSIFICATION, REGRESSION))
    title = "The target" if name is None else f"The target {name!r}"
    distinct = column.values
    if distinct.size == 0:
        raise InputError(f"{title} is missing in every row.")
    if distinct.size == 1:
        only = distinct[0].item() if column.labels is None else column.labels[int(distinct[0])]
        raise InputError(f"{title} has only one class ({only!r}), so there is nothing to predict.")
    if task == "auto":
        numeric = column.labels is None and not _looks_like_classes(distinct, counts)
        task = REGRESSION if numeric else CLASSIFICATION
    if task == REGRESSION:
        if column.kind == Kind.CATEGORY:
            raise InputError(f"{title} holds categories, so task cannot be 'regression'.")
        if np.isinf(distinct).any():
            row = "some row"
            if values is not None:
                row = f"row {np.flatnonzero(np.isinf(values) & present)[0] + 1:,}"
            raise InputError(f"{title} is infinite in {row}; correct or blank it.")
        return Target(name, task, [], n_missing)
    if distinct.size > MOST_CLASSES:
        raise InputError(
            f"{title} has {distinct.size:,} classes; the limit is {MOST_CLASSES:,}. "
            "If it is numeric, pass it as numbers with task 'regression'."
        )
    labels = as_category(Column(column.kind, distinct)).labels or []
    classes = labels if column.labels is None else [column.labels[int(x)] for x in distinct]
    return Target(name, task, classes, n_missing)


def _tally(values: Array) -> tuple[Array, Array]:
    if values.dtype.kind in "iu" and values.size and 0 <= values.min() <= values.max() < 1 << 16:
        counts = np.bincount(values.astype(np.intp, copy=False))
        return np.flatnonzero(counts), counts[counts > 0]
    return np.unique(values, return_counts=True)


def _looks_like_classes(distinct: Array, counts: Array) -> bool:
    if distinct.size == 2:
        return True
    if np.any(distinct != np.round(distinct)) or counts.max() == 1:
        return False
    if distinct.size <= _ALWAYS_CLASSES:
        return bool(counts.mean() >= 2)
    # Many numbered classes are each well filled; a count or an age thins out at its ends.
    return bool(distinct.size <= 200 and counts.min() >= max(4, counts.mean() / 4))
