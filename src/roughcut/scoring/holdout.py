"""Scores a selection on rows that took no part in choosing it."""

from typing import Any, NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.workers import Workers
from roughcut.scoring.metrics import Metric
from roughcut.scoring.models import BoostedModel, Learner
from roughcut.scoring.scorer import Scorer
from roughcut.table.table import GROUP, MemoryTable

_N_BATCHES = 20
# The curve boosts on from each size to the next, with this many fits' rounds for all sizes.
_CURVE_FITS = 2


class Attempt(NamedTuple):
    """Columns, best first, with a scorer and ``test`` rows that had no part in their choice."""

    kept: list[int]
    scorer: Scorer
    test: MemoryTable


class HeldOutScores(NamedTuple):
    """Mean scores over attempts. ``by_size`` runs from no column to the kept ones."""

    by_size: list[float]
    all: float
    standard_error: float | None
    n_rows: int


def score_attempts(
    attempts: list[Attempt], everything: list[int], size: int, metric: Metric, workers: Workers
) -> HeldOutScores | None:
    """Score each attempt's columns, its first 0 to ``size - 1`` of them, and ``everything``."""
    truths = [(x.test.truth(), x.test.row_weights()) for x in attempts]

    def predict(task: tuple[Attempt, list[int] | None]) -> list[Floats]:
        attempt, columns = task
        if columns is None:
            return _by_size(attempt.scorer.learner, attempt.test, attempt.kept, size)
        return [attempt.scorer.model(columns).predict(attempt.test)]

    # Where attempts share their test rows, the curve of one is as good as that of all.
    n_curves = 1 if attempts[0].test is attempts[-1].test else len(attempts)
    tasks: list[tuple[Attempt, list[int] | None]] = [(x, None) for x in attempts[:n_curves]]
    tasks += [(x, columns) for x in attempts for columns in (x.kept, everything)]
    found = workers.map(predict, tasks, np.inf)
    curves, kept, whole = found[:n_curves], found[n_curves::2], found[n_curves + 1 :: 2]

    def mean(predictions: list[Floats], rows: list[Any] | None = None) -> float:
        parts = zip(predictions, truths, rows or [slice(None)] * len(attempts), strict=False)
        scores = [metric.score(x[at], y[at], weights[at]) for x, (y, weights), at in parts]
        known = [score for score in scores if not np.isnan(score)]
        return float(np.mean(known)) if known else np.nan

    ours, reference = [x[0] for x in kept], [x[0] for x in whole]
    by_size = [*(mean(list(step)) for step in zip(*curves, strict=True)), mean(ours)]
    if np.isnan(by_size).any():
        return None
    batches = [_batches(x.test) for x in attempts]
    rests = [[np.flatnonzero(x != out) for x in batches] for out in np.unique(np.hstack(batches))]
    jackknife = np.array([mean(ours, x) - mean(reference, x) for x in rests if all(map(len, x))])
    error = jackknife.std() * np.sqrt(jackknife.size - 1) if jackknife.size > 1 else np.nan
    n_rows = sum(x.test.n_rows for x in attempts[:n_curves])
    return HeldOutScores(
        by_size, mean(reference), None if np.isnan(error) else float(error), n_rows
    )


def _by_size(learner: Learner, test: MemoryTable, order: list[int], size: int) -> list[Floats]:
    """Predict from the first 0 to ``size - 1`` columns."""
    if learner.estimator is not None or not np.ptp(learner.y):
        return [learner.fit(order[:count]).predict(test) for count in range(size)]
    constant = BoostedModel(learner, [])
    start, raws = constant.raw(), [constant.raw(test)]
    for count in range(1, size):
        model = BoostedModel(learner, order[:count], start, min(_CURVE_FITS / size, 1))
        start = start + model.raw() if count < size - 1 else start
        raws.append(raws[-1] + model.raw(test))
    return [constant.predictions(raw) for raw in raws[:size]]


def _batches(rows: MemoryTable) -> Integers:
    if rows.has(GROUP):
        return np.unique(rows.groups(), return_inverse=True)[1] % _N_BATCHES
    return np.arange(rows.n_rows) % _N_BATCHES
