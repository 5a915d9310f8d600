"""The held-out scores that a report shows: those of the fit, or else of the selection repeated."""

from copy import copy
from math import ceil
from typing import Any

from roughcut.errors import InputError
from roughcut.kernels.workers import Workers
from roughcut.methods.auto.remarks import holdout_of
from roughcut.methods.auto.settings import MOST_VERIFIED_CLASSES, SMALL_FOLDS, TEST_ROWS
from roughcut.methods.base import Selector
from roughcut.methods.relevance.table import MOST_TESTED_COLUMNS
from roughcut.progress import advance
from roughcut.results.dossier import Curve, Score
from roughcut.results.selection import Holdout, Reason, Selection
from roughcut.scoring.boosting import BOOSTED
from roughcut.scoring.folds import Fold, Units, time_folds
from roughcut.scoring.holdout import Attempt, score_attempts
from roughcut.scoring.jobs import run_jobs
from roughcut.scoring.metrics import choose_metric
from roughcut.scoring.scorer import Scorer
from roughcut.table.table import TIME, MemoryTable

_MOST_SIZES = 12


def scores_of_fit(selector: Any, result: Selection) -> tuple[Holdout, Curve] | None:
    """Return the scores that the fit measured on held-out rows, if it did."""
    if not (result.holdout and result.curve):
        return None
    model = getattr(selector, "model", None)
    name = BOOSTED if model in (None, "boosted") else "the model that the selector was given"
    points = [Score(*point) for point in enumerate(result.curve.scores)]
    return result.holdout, _curve(result, result.holdout, points, f"The model is {name}.")


def measure_scores(selector: Any, result: Selection, table: MemoryTable) -> tuple[Holdout, Curve]:
    """Select again without some rows of ``table``, and score on those; or say why that fails."""
    assert table.target is not None
    _check_feasible(selector, result, table)
    (folds, split), n_kept = _folds(table), len(result.kept)
    source = f"The model is {BOOSTED}, over {split}."
    n_jobs = selector.n_jobs
    choices = [result.kept] * len(folds)
    if selector._supervised and result.kept:
        excluded = [j for j, x in enumerate(result.verdicts) if x.reason == Reason.EXCLUDED]
        again = copy(selector).set_params(exclude=[result.schema.names[j] for j in excluded])
        source += " The selection was made again each time, without the held-out rows."
        if again.n_features is None and getattr(again, "together", None) is None:
            # On fewer rows fewer columns are significant, so it would stop too soon.
            again.min_features = n_kept
        tasks = [(again, table.take(fold.train)) for fold in folds]
        choices = run_jobs("Selecting again", _select, tasks, Workers(n_jobs).n_threads, "threads")
    advance("Scoring held-out rows")
    scorers = [Scorer(table, fold) for fold in folds]
    attempts = [Attempt(kept, x, x.test) for kept, x in zip(choices, scorers, strict=True)]
    metric, n_sizes = choose_metric(table.target), min(n_kept, _MOST_SIZES)
    with Workers(n_jobs) as workers:
        found = score_attempts(attempts, result.usable, n_sizes, metric, workers)
    if found is None:
        raise InputError("No fold holds two different targets.")
    holdout = holdout_of(metric.name, found)
    points = list(map(Score, [*range(n_sizes), n_kept], found.by_size))
    return holdout, _curve(result, holdout, points, source)


def _curve(result: Selection, holdout: Holdout, points: list[Score], source: str) -> Curve:
    everything = Score(len(result.verdicts), holdout.all)
    return Curve(holdout.metric, points, len(result.kept), source, everything)


def _check_feasible(selector: Any, result: Selection, table: MemoryTable) -> None:
    if not isinstance(selector, Selector):
        cause = f"{result.method} chose the columns with all rows in view"
    elif table.several:
        raise InputError("For several targets, only a verified fit measures one.")
    elif len(result.usable) > MOST_TESTED_COLUMNS:
        cause = "Selecting again among so many columns would take several times as long as the fit"
    elif table.class_sizes.size > MOST_VERIFIED_CLASSES:
        cause = f"A model of over {MOST_VERIFIED_CLASSES} classes would take too long"
    else:
        return
    raise InputError(f"{cause}; compare() measures one.")


def _folds(table: MemoryTable) -> tuple[list[Fold], str]:
    """Hold out as many rows as the default selector does, and say how."""
    if table.has(TIME):
        folds, split = time_folds(table.values([TIME])[0], SMALL_FOLDS)[::-1], "folds split by time"
    else:
        units = Units.of(table)
        folds, split = units.folds(SMALL_FOLDS, 0)[::-1], f"folds of {units.kind}"
    return folds[: ceil(TEST_ROWS / folds[0].test.size)], split


def _select(selector: Selector, rows: MemoryTable) -> list[int]:
    return copy(selector).fit_table(rows).result_.kept
