"""Gathers the evidence for a fitted selector. What the fit measured is not measured again."""

from dataclasses import replace
from typing import Any

from roughcut.errors import InputError
from roughcut.kernels.workers import Workers
from roughcut.methods.groups.selector import AttributeClustering
from roughcut.methods.relevance.table import MOST_TESTED_COLUMNS, relevance_by_name
from roughcut.prepare.outcomes import find_outcomes, with_outcomes, without_outcomes
from roughcut.prepare.sample import take_excerpt
from roughcut.prepare.target import with_target
from roughcut.progress import advance
from roughcut.report.breakdown import break_down
from roughcut.report.groups import find_groups, map_groups
from roughcut.report.origin import origin_of
from roughcut.report.pages import SelectionReport
from roughcut.report.scores import measure_scores, scores_of_fit
from roughcut.results.dossier import Dossier
from roughcut.results.selection import Selection, groups_of
from roughcut.sources.frames import require_in_memory, split_off
from roughcut.sources.memory import conform
from roughcut.table.schema import CLASSIFICATION, REGRESSION, SURVIVAL
from roughcut.table.table import MemoryTable

_MOST_DESCRIBED = 24
# Rows passed on purpose get more room than those that every fit sets aside.
_GIVEN_SCALE = 4
_TASKS = (CLASSIFICATION, REGRESSION, SURVIVAL)


def selection_report(
    selector: Any, table: MemoryTable | None, row_data: str, X: Any, y: Any, groups: Any
) -> SelectionReport:
    """Measure what the fit did not: on ``X``, or else on the ``table`` that it set aside."""
    result: Selection = selector.result_
    table = table if X is None else _read_again(result, X, y, groups)
    method = getattr(selector, "selector_", selector)  # a wrapper's choice is that of its selector
    scores, notes = scores_of_fit(method, result), []
    measured = "Charts" if scores or not result.task else "Scores and charts"
    if table is None:
        notes.append(
            f"No rows were at hand, as after loading; report(path, X, y) adds {measured.lower()}."
        )
    elif X is not None:
        notes.append(f"{measured} come from {table.n_rows:,} rows passed to report.")
    elif table.n_rows < result.n_rows:
        notes.append(f"{measured} come from a random sample of {table.n_rows:,} rows.")
    if table and table.target and not scores:
        try:
            scores = measure_scores(method, result, table)
        except InputError as error:
            notes.append(f"There is no held-out score. {error}")
    holdout, curve = scores or (None, None)
    advance("Describing columns")
    dossier = Dossier(
        result,
        origin_of(selector, ("X, y" if result.task else "X") + row_data),
        curve=curve,
        holdout=holdout,
        stand_ins=None if result.stand_ins is None else result.stand_ins_by_name,
        notes=notes,
        relevance=relevance_by_name(selector, table),
    )
    if result.task and not dossier.relevance and len(result.usable) > MOST_TESTED_COLUMNS:
        notes.append("The columns are too many to test here; relevance() gives their p-values.")
    if isinstance(method, AttributeClustering):
        dossier = replace(dossier, members=[x.members for x in groups_of(result)])
    elif table:
        dossier = replace(dossier, members=find_groups(result, table))
    if table:
        dossier = replace(dossier, groups=map_groups(result, table, dossier.members))
    if table and table.target:
        weighted = X is None and "sample_weight" in row_data
        breakdown = break_down(table, _described(result))._replace(weighted=weighted)
        dossier = replace(dossier, breakdown=breakdown)
    return SelectionReport(dossier)


def _described(result: Selection) -> list[int]:
    """Return the first columns of the selection, and of that without leaks."""
    second = result.schema.find(result.without_leaks, "leaks")
    return list(dict.fromkeys(result.kept[:_MOST_DESCRIBED] + second[:_MOST_DESCRIBED]))


def _read_again(result: Selection, X: Any, y: Any, groups: Any) -> MemoryTable:
    require_in_memory(X, "report")
    outcomes = find_outcomes(X, y, result.task if result.task in _TASKS else "auto")
    X, y = without_outcomes(X, outcomes) if outcomes else split_off(X, y)
    columns = range(len(result.schema.names))
    table = conform(X, result.schema, columns, Workers(), "the report")
    if outcomes and result.task:
        table = with_outcomes(table, outcomes._replace(columns=y), groups=groups)
    elif result.task:
        if y is None:
            raise InputError("The report needs y along with X.")
        table = with_target(table, y, result.task, groups=groups)
    return take_excerpt(table, _GIVEN_SCALE) or table
