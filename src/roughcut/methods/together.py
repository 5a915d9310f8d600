"""Declared sets of columns that are kept or dropped as one, and count as one."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from roughcut.arrays import Integers
from roughcut.errors import InputError, list_some
from roughcut.methods.search import Outcome, Problem
from roughcut.results.selection import Reason, Selection, Verdict
from roughcut.table.schema import Kind, Name, Schema, as_list
from roughcut.table.table import MemoryTable, all_rows

# Columns that between them take no more values than this, or than dummies do, are one category.
_FEW_JOINT_VALUES = 16


def declared_sets(together: Any, schema: Schema, exclude: Any) -> list[list[int]]:
    """Return the positions in each set. One flat list is one set; a dict's values are the sets."""
    if together is None:
        return []
    given = list(together.values()) if isinstance(together, Mapping) else as_list(together)
    given = [given] if all(as_list(x) == [x] for x in given) else given
    sets = [found for x in given if (found := schema.find(x, "together"))]
    times = Counter(schema.names[column] for members in sets for column in members)
    if repeated := [name for name, count in times.items() if count > 1]:
        raise InputError(f"together has {list_some(repeated)} in two sets; join those sets.")
    if excluded := [name for name in as_list(exclude) if name in times]:
        raise InputError(f"{list_some(excluded)} cannot be both in together and in exclude.")
    return sets


def leaders_of(sets: list[list[int]], columns: Integers) -> Integers:
    """Return, for each of ``columns``, the place of the first of its set among them."""
    leaders = np.arange(columns.size)
    for members in sets:
        places = np.flatnonzero(np.isin(columns, members))
        leaders[places] = places[:1]
    return leaders


def select_sets(
    select: Callable[[Problem], Outcome], problem: Problem, sets: list[list[int]]
) -> Outcome:
    """Select with each set counted once. ``completed`` adds the members that were screened out."""
    if not sets or not problem.columns.size:
        return select(problem)
    leaders, rows = leaders_of(sets, problem.columns), all_rows(problem.table)
    stands_for = np.arange(leaders.size)
    for leader in np.flatnonzero(np.bincount(leaders) > 1).tolist():
        if joined := _as_category(rows, problem.columns[leaders == leader]):
            rows, stands_for[leaders == leader] = joined, leader
    places = np.unique(stands_for)
    required = list(dict.fromkeys(stands_for[problem.required].tolist()))
    narrowed = replace(problem, table=rows, required=required).among(places)
    outcome = _counting_once(select, narrowed, leaders[places])
    outcome = outcome.widened(places, [Verdict(Reason.IRRELEVANT, "")] * leaders.size)
    outcome = replace(outcome, verdicts=[outcome.verdicts[place] for place in stands_for])
    members = [
        np.flatnonzero(leaders == x).tolist() for x in np.flatnonzero(np.bincount(leaders) > 1)
    ]
    return _with_members(outcome, members, problem.name)


def _as_category(rows: MemoryTable, columns: Integers) -> MemoryTable | None:
    """Put the columns' joint value in place of the first, if there are few such values."""
    codes = np.zeros(rows.n_rows, np.intp)
    for column in columns.tolist():
        own = np.unique(rows.values([column])[0], return_inverse=True)[1]
        codes = np.unique(codes * (own.max() + 1) + own, return_inverse=True)[1]
        if codes.max() >= max(_FEW_JOINT_VALUES, columns.size + 2):
            return None
    first, kinds = int(columns[0]), list(rows.schema.kinds)
    kinds[first] = Kind.CATEGORY
    labels = dict(rows.schema.labels)
    labels[first] = list(range(codes.max() + 1))
    joined = rows.with_row_data(first, codes.astype(float))
    return replace(joined, schema=replace(rows.schema, kinds=kinds, labels=labels))


def _counting_once(
    select: Callable[[Problem], Outcome], problem: Problem, units: Integers
) -> Outcome:
    """Select again with more room, until as many sets are kept as were asked for."""
    wanted = problem.min_features if problem.n_features is None else problem.n_features
    asked, n_required = problem, len(problem.required)
    problem = replace(problem, n_features=problem.n_features and max(wanted, n_required))
    while True:
        outcome = select(problem)
        lacking = min(wanted, np.unique(units).size) - np.unique(units[outcome.kept]).size
        size = len(outcome.kept) + lacking
        if lacking <= 0 or size <= max(problem.n_features or 0, problem.min_features):
            at_size = problem.n_features and outcome.stop == problem.stop_at(problem.n_features)
            return replace(outcome, stop=asked.stop_at(wanted)) if at_size else outcome
        problem = replace(problem, min_features=size, n_features=problem.n_features and size)


def completed(result: Selection, sets: list[list[int]]) -> Selection:
    """Keep all of a set of which any column is kept, even those that screening set aside."""
    if not sets:
        return result
    names, without = result.schema.names, result.without_leaks
    if without is not None:
        leaks = _whole(result.schema.find(result.leaks, "leaks"), sets)
        without = [
            names[j] for j in _whole(result.schema.find(without, "leaks"), sets) if j not in leaks
        ]
    return replace(_with_members(result, sets, names.__getitem__), without_leaks=without)


def _whole(columns: list[int], sets: list[list[int]]) -> list[int]:
    set_of = {j: members for members in sets for j in members}
    return list(dict.fromkeys(x for j in columns for x in (j, *set_of.get(j, ()))))


def _with_members[T: (Outcome, Selection)](
    found: T, sets: list[list[int]], name: Callable[[int], Name]
) -> T:
    kept, verdicts, curve = _whole(found.kept, sets), list(found.verdicts), found.curve
    for members in sets:
        chosen = [j for j in found.kept if j in members]
        for column in set(members).difference(chosen) if chosen else ():
            if verdicts[column].reason != Reason.REQUIRED:
                note = f"It is kept together with {name(chosen[0])!r}."
                verdicts[column] = Verdict(Reason.SELECTED, note)
    if curve:  # a set's score is reached with its last column
        sizes = [len(_whole(found.kept[:size], sets)) for size in range(len(curve.scores))]
        steps = np.searchsorted(sizes, np.arange(len(kept) + 1), side="right") - 1
        curve = curve._replace(scores=[curve.scores[step] for step in steps])
    return replace(found, kept=kept, verdicts=verdicts, curve=curve)
