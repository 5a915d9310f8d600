"""Held-out scores by the number of columns, with the selection repeated inside each fold."""

from typing import Any

import numpy as np
from sklearn.base import clone

from roughcut.errors import InputError
from roughcut.kernels.workers import Workers
from roughcut.methods.auto.selector import AutoSelector
from roughcut.results.dossier import Curve, Score
from roughcut.results.selection import Selection
from roughcut.scoring.boosting import BOOSTED
from roughcut.scoring.folds import Fold, Units, mean_and_error
from roughcut.scoring.jobs import run_jobs
from roughcut.scoring.metrics import Metric, choose_metric
from roughcut.scoring.scorer import Scorer
from roughcut.table.table import MemoryTable

_N_FOLDS = 5
_MOST_SIZES = 7


def measure_curve(selector: Any, result: Selection, table: MemoryTable) -> Curve:
    """Score ``result`` on a table. Without a ``selector`` to refit, the scores are optimistic."""
    assert table.target is not None
    metric, n_kept, usable = choose_metric(table.target), len(result.kept), result.usable
    folds, split = Units.of(table).repeated_folds(_N_FOLDS, 0, 1)
    sizes = _sizes(n_kept, len(usable) if selector else n_kept)
    tasks = [(selector, table, fold, metric, sizes, result.kept, usable) for fold in folds]
    n_jobs = Workers(getattr(selector, "n_jobs", None)).n_threads
    by_fold = run_jobs("Scoring for the report", _score_fold, tasks, n_jobs, prefer="threads")
    *points, optimistic, everything = (
        Score(size, *mean_and_error(scores, folds))
        for size, scores in zip(
            [*sizes, n_kept, len(usable)], zip(*by_fold, strict=True), strict=True
        )
    )
    if np.isnan(everything.mean):
        raise InputError("No fold holds two different targets.")
    source = f"The scores are those of {BOOSTED}, over {split}."
    nested, name = selector is not None, metric.name
    return Curve(
        name, points, n_kept, nested, source, everything, optimistic.mean if nested else None
    )


def curve_of_search(result: Selection) -> Curve | None:
    """Return the scores that the search itself recorded, if it did."""
    if result.curve is None:
        return None
    points = [Score(size, score, np.nan) for size, score in enumerate(result.curve.scores)]
    source = "The scores are those that the search recorded."
    return Curve(result.curve.metric, points, len(result.kept), False, source)


def _sizes(n_kept: int, most: int) -> list[int]:
    """Return a few sizes up to ``n_kept``, and two beyond it that show what more would give."""
    within = np.arange(n_kept + 1.0)
    if n_kept > _MOST_SIZES:
        within = np.linspace(1, n_kept**0.5, _MOST_SIZES) ** 2
    beyond = [min(n_kept + step * max(2, n_kept // 3), most) for step in (1, 2)]
    return sorted({0, n_kept, *np.rint(within).astype(int).tolist(), *beyond})


def _score_fold(
    selector: Any,
    table: MemoryTable,
    fold: Fold,
    metric: Metric,
    sizes: list[int],
    kept: list[int],
    usable: list[int],
) -> list[float]:
    order = _rank(selector, table.take(fold.train), sizes[-1]) if selector else kept
    scorer = Scorer(table, fold)
    return [scorer.score(x, metric) for x in (*(order[:size] for size in sizes), kept, usable)]


def _rank(selector: Any, table: MemoryTable, size: int) -> list[int]:
    """Return the columns that the selector chooses by itself, then those it would add."""
    selector = clone(selector)
    if isinstance(selector, AutoSelector):  # a size only lets the same search go on
        return selector.set_params(n_features=size).fit_table(table).result_.kept
    own = selector.fit_table(table).result_.kept
    if len(own) >= size:
        return own
    names = [table.schema.names[column] for column in own]
    more = selector.set_params(n_features=size, keep=names).fit_table(table).result_.kept
    return list(dict.fromkeys(own + more))
