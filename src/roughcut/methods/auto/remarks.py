"""Adds to an outcome what held-out rows and later rows have shown."""

import math

from roughcut.methods.auto.search import OUT_OF_TIME
from roughcut.methods.auto.settings import LEAST_VERIFIED_ROWS
from roughcut.methods.auto.several import Aim, mean_scores
from roughcut.methods.auto.verify import allowed_loss
from roughcut.methods.search import Outcome, Problem
from roughcut.prepare.dependence import date_columns
from roughcut.prepare.drift import drift_messages
from roughcut.prepare.sample import first_rows
from roughcut.results.selection import Holdout, SizeCurve
from roughcut.scoring.holdout import HeldOutScores
from roughcut.table.table import TIME, MemoryTable, all_rows


def add_scores(
    outcome: Outcome,
    rows: MemoryTable,
    aims: list[Aim],
    scores: list[HeldOutScores],
    tolerance: float | None,
    *,
    capped: bool,
) -> None:
    """Set the curve and the holdout, and say where a target falls short of the tolerance."""
    assert rows.target is not None
    name, mean = " and ".join(dict.fromkeys(x.metric.name for x in aims)), mean_scores(scores)
    name = f"mean {name}" if rows.several else name
    outcome.curve = SizeCurve(name, mean.by_size, mean.all)
    outcome.holdout = holdout_of(name, mean)
    for target, aim, own in zip(rows.target.several or [rows.target], aims, scores, strict=True):
        holdout = holdout_of(aim.metric.name, own)
        if rows.several:
            outcome.details.setdefault("targets", {})[target.name] = holdout._asdict()
            holdout = holdout._replace(metric=f"{holdout.metric} for {target.name!r}")
            outcome.notes.append(
                f"The held-out {holdout.metric} is {holdout.kept:.3f}, and {own.all:.3f} with all."
            )
        if not (rows.several and capped):
            allowed = allowed_loss(tolerance, aim.metric, own.all)
            _add_shortfall(outcome, holdout, allowed, capped=capped)


def holdout_of(metric: str, scores: HeldOutScores) -> Holdout:
    """Return the scores of the kept columns, of all and of none, as a result holds them."""
    return Holdout(metric, scores.by_size[-1], scores.all, scores.by_size[0], *scores[2:])


def _add_shortfall(outcome: Outcome, holdout: Holdout, allowed: float, *, capped: bool) -> None:
    loss = holdout.all - holdout.kept
    if loss > allowed + (0 if capped else 2 * (holdout.standard_error or math.inf)):
        asked_for = capped and outcome.stop != OUT_OF_TIME
        (outcome.notes if asked_for else outcome.warnings).append(
            f"On held-out rows the selection's {holdout.metric} is {loss:.3g} below that of all "
            f"columns, where the tolerance is {allowed:.2g}."
        )


def add_drift(outcome: Outcome, problem: Problem, kept: list[int]) -> None:
    """Name kept columns whose effect changes: a warning by declared time, a note by any date."""
    rows = first_rows(all_rows(problem.table), LEAST_VERIFIED_ROWS)
    if rows.has(TIME):
        outcome.warnings += drift_messages(rows, kept, TIME, "time")
        return
    for date in date_columns(rows, problem.columns):
        outcome.notes += drift_messages(rows, kept, date, repr(rows.schema.names[date]))
