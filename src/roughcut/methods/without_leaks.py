"""The second answer: what a method selects without the columns that give the target away."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roughcut.methods.search import Outcome, Problem
from roughcut.prepare.leaks import find_leaks
from roughcut.prepare.outcomes import leak_targets
from roughcut.results.selection import Reason, Verdict
from roughcut.table.table import MemoryTable

_MOST_ROUNDS = 4


class BothAnswers(NamedTuple):
    """The ``outcome``, and by place the suspects and the selection without them."""

    outcome: Outcome
    suspects: list[int]
    without: list[int] | None


def select_with_and_without_leaks(
    select: Callable[[Problem], Outcome], problem: Problem, rows: MemoryTable
) -> BothAnswers:
    """Select again for as long as a kept column is a suspect: one leak may hide another."""
    first = last = select(problem)
    columns, suspects, warnings = problem.columns.tolist(), list[int](), []
    for _ in range(_MOST_ROUNDS):
        kept = [columns[place] for place in last.kept]
        found = {tuple(x.columns): x for view in leak_targets(rows) for x in find_leaks(view, kept)}
        if not (leaks := found.values()):
            break
        suspects += dict.fromkeys(columns.index(j) for leak in leaks for j in leak.columns)
        warnings += [leak.message for leak in leaks]
        rest = np.delete(np.arange(len(columns)), suspects)
        free = replace(problem, required=[x for x in problem.required if x not in suspects])
        last = select(free.among(rest)).widened(rest, first.verdicts)
    if not suspects:
        return BothAnswers(first, [], None)
    verdicts = [
        x if place in first.kept or place in suspects else _beside_leaks(last.verdicts[place])
        for place, x in enumerate(first.verdicts)
    ]
    notes = list(first.notes)
    if scores := last.holdout:
        notes.append(f"Without the leaks, the held-out {scores.metric} is {scores.kept:.3f}.")
    outcome = replace(first, verdicts=verdicts, notes=notes, warnings=first.warnings + warnings)
    return BothAnswers(outcome, suspects, last.kept)


def _beside_leaks(verdict: Verdict) -> Verdict:
    if verdict.reason == Reason.SELECTED:
        note = "It adds too little beside a suspected leak, but is kept without the leaks."
        return Verdict(Reason.WEAK, note, verdict.score)
    if verdict.reason == Reason.IRRELEVANT:
        return verdict
    return verdict._replace(note=f"Without the suspected leaks: {verdict.note}")
