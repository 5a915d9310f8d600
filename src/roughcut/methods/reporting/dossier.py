"""Gathers the evidence for a fitted selector."""

from dataclasses import replace
from typing import Any

from roughcut.errors import InputError
from roughcut.kernels.workers import Workers
from roughcut.methods.base import Selector
from roughcut.methods.groups.selector import AttributeClustering
from roughcut.methods.reporting.breakdown import break_down
from roughcut.methods.reporting.curve import curve_of_search, measure_curve
from roughcut.methods.reporting.groups import map_groups
from roughcut.methods.reporting.origin import origin_of
from roughcut.methods.stand_ins.search import find_stand_ins
from roughcut.progress import advance
from roughcut.results.dossier import Dossier
from roughcut.results.selection import Selection
from roughcut.results.stand_ins import MOST_SHOWN
from roughcut.table.convert import conform, require_in_memory, split_target, with_target
from roughcut.table.excerpt import take_excerpt
from roughcut.table.table import Table

_MOST_DESCRIBED = 24
# Rows passed on purpose get more room than those that every fit sets aside.
_GIVEN_SCALE = 4


def gather(selector: Any, X: Any = None, y: Any = None, groups: Any = None) -> Dossier:
    """Measure what the report shows: on ``X``, or else on the rows that ``fit`` set aside."""
    result: Selection = selector.result_
    table, notes = selector._excerpt, []
    if X is not None:
        table = _read_again(result, X, y, groups)
        notes.append(f"Scores and charts come from {table.n_rows:,} rows passed to report.")
    elif table and table.n_rows < result.n_rows:
        notes.append(
            f"Scores and charts come from a random sample of {table.n_rows:,} rows; "
            "a model that learns from all rows may score higher."
        )
    method = getattr(selector, "selector_", selector)  # a wrapper's choice is that of its selector
    row_data = "".join(f", {name}={name}" for name in getattr(method, "_row_data_given", ()))
    dossier = Dossier(
        result,
        origin_of(selector, ("X, y" if result.task else "X") + row_data),
        curve=curve_of_search(result),
        stand_ins=None if result.stand_ins is None else result.stand_ins_by_name,
    )
    if table is None:
        note = "No rows were at hand, as after loading; report(path, X, y) adds scores and charts."
        return replace(dossier, notes=[note])
    curve = None
    if table.target:
        repeatable = isinstance(method, Selector) and method._supervised
        try:
            curve = measure_curve(method if repeatable else None, result, table)
        except InputError as error:
            notes.append(f"There is no held-out score. {error}")
    advance("Describing columns")
    if dossier.stand_ins is None:
        found = find_stand_ins(table, result, result.kept[:MOST_SHOWN], (), 0)
        if len(result.kept) > MOST_SHOWN:
            notes.append(f"Stand-ins were sought for the first {MOST_SHOWN} kept columns only.")
        dossier = replace(dossier, stand_ins=replace(result, stand_ins=found).stand_ins_by_name)
    return replace(
        dossier,
        curve=curve,
        breakdown=break_down(table, result.kept[:_MOST_DESCRIBED]) if table.target else None,
        groups=map_groups(result, table, grouped=isinstance(method, AttributeClustering)),
        notes=notes,
    )


def _read_again(result: Selection, X: Any, y: Any, groups: Any) -> Table:
    require_in_memory(X, "report")
    X, y = split_target(X, y)
    columns = range(len(result.schema.names))
    table = conform(X, result.schema, columns, Workers(), "the report")
    if result.task:
        if y is None:
            raise InputError("The report needs y along with X.")
        table = with_target(table, y, result.task, groups=groups)
    return take_excerpt(table, _GIVEN_SCALE) or table
