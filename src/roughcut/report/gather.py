"""Gathers the evidence for a fitted selector."""

from dataclasses import replace
from typing import Any

from roughcut.errors import InputError
from roughcut.kernels.workers import Workers
from roughcut.methods.base import Selector
from roughcut.methods.groups.selector import AttributeClustering
from roughcut.methods.relevance.table import relevance_by_name
from roughcut.methods.stand_ins.search import find_stand_ins
from roughcut.prepare.sample import take_excerpt
from roughcut.prepare.target import with_target
from roughcut.progress import advance
from roughcut.report.breakdown import break_down
from roughcut.report.curve import curve_of_search, measure_curve
from roughcut.report.groups import map_groups
from roughcut.report.origin import origin_of
from roughcut.report.pages import SelectionReport
from roughcut.results.dossier import Dossier
from roughcut.results.selection import Selection
from roughcut.results.stand_ins import MOST_SHOWN
from roughcut.sources.frames import require_in_memory, split_off
from roughcut.sources.memory import conform
from roughcut.table.table import MemoryTable

_MOST_DESCRIBED = 24
# Rows passed on purpose get more room than those that every fit sets aside.
_GIVEN_SCALE = 4


def selection_report(
    selector: Any, table: MemoryTable | None, row_data: str, X: Any, y: Any, groups: Any
) -> SelectionReport:
    """Measure what the report shows: on ``X``, or else on the ``table`` that ``fit`` set aside."""
    result: Selection = selector.result_
    notes = []
    if X is not None:
        table = _read_again(result, X, y, groups)
        notes.append(f"Scores and charts come from {table.n_rows:,} rows passed to report.")
    elif table and table.n_rows < result.n_rows:
        notes.append(
            f"Scores and charts come from a random sample of {table.n_rows:,} rows; "
            "a model that learns from all rows may score higher."
        )
    method = getattr(selector, "selector_", selector)  # a wrapper's choice is that of its selector
    dossier = Dossier(
        result,
        origin_of(selector, ("X, y" if result.task else "X") + row_data),
        curve=curve_of_search(result),
        stand_ins=None if result.stand_ins is None else result.stand_ins_by_name,
        relevance=relevance_by_name(result, table),
    )
    if table is None:
        note = "No rows were at hand, as after loading; report(path, X, y) adds scores and charts."
        return SelectionReport(replace(dossier, notes=[note]))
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
    dossier = replace(
        dossier,
        curve=curve,
        breakdown=break_down(table, result.kept[:_MOST_DESCRIBED]) if table.target else None,
        groups=map_groups(result, table, grouped=isinstance(method, AttributeClustering)),
        notes=notes,
    )
    return SelectionReport(dossier)


def _read_again(result: Selection, X: Any, y: Any, groups: Any) -> MemoryTable:
    require_in_memory(X, "report")
    X, y = split_off(X, y)
    columns = range(len(result.schema.names))
    table = conform(X, result.schema, columns, Workers(), "the report")
    if result.task:
        if y is None:
            raise InputError("The report needs y along with X.")
        table = with_target(table, y, result.task, groups=groups)
    return take_excerpt(table, _GIVEN_SCALE) or table
