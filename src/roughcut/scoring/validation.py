"""Compares sets of columns by a model's scores on the validation rows of some folds."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from roughcut.arrays import Floats
from roughcut.kernels.workers import spans
from roughcut.prepare.sample import first_rows
from roughcut.scoring.folds import Fold
from roughcut.scoring.metrics import Metric, row_losses
from roughcut.scoring.models import BoostedModel
from roughcut.scoring.scorer import Scorer
from roughcut.table.table import GROUP, TARGET, MemoryTable

_MOST_SHUFFLED_ROWS, _SHUFFLED_TOGETHER = 6000, 12
# The share of a fit's rounds that look for what a model has left unexplained.
_RESIDUAL_SHARE = 0.4


class Validation:
    """One scorer for each fold. Their fits run side by side."""

    def __init__(self, table: MemoryTable, folds: list[Fold], model: Any, metric: Metric) -> None:
        self.scorers = [Scorer(table, fold, model) for fold in folds]
        self.metric, self._workers = metric, table.workers
        self._rows = table.take(np.concatenate([fold.test for fold in folds]))

    def prepare(self, *sets: Iterable[int]) -> None:
        """Fit these sets of columns, all at once."""
        tasks = [(x, key) for key in dict.fromkeys(map(frozenset, sets)) for x in self.scorers]
        self._workers.map(lambda task: task[0].predictions(task[1]), tasks, np.inf)

    def score(self, columns: list[int]) -> float:
        """Return the mean over the folds that have a score."""
        self.prepare(columns)
        scores = np.array([x.score(columns, self.metric) for x in self.scorers])
        return np.nan if np.isnan(scores).all() else float(np.nanmean(scores))

    def lead(self, columns: list[int], others: list[int]) -> float:
        """Return by how many standard errors ``columns`` have a lower loss than ``others``."""
        self.prepare(columns, others)
        weights = self._rows.row_weights()
        saved = self._losses(others) - self._losses(columns)
        deviations = (saved - np.average(saved, weights=weights)) * weights
        if self._rows.has(GROUP):
            groups = np.unique(self._rows.groups(), return_inverse=True)[1]
            deviations = np.bincount(groups, deviations)
        return float(saved @ weights / (np.linalg.norm(deviations) or np.inf))

    def importances(self, columns: list[int], shuffled: list[int]) -> dict[int, float]:
        """Return how much the loss of the model of ``columns`` rises as each is shuffled."""
        self.prepare(columns)
        most = _MOST_SHUFFLED_ROWS // len(self.scorers)
        few = {x: first_rows(x.test, most) for x in self.scorers}

        def rise(task: tuple[Scorer, list[int]]) -> Floats:
            scorer, some = task
            rows, model = few[scorer], scorer.model(columns)
            truth, weights = rows.values([TARGET])[0], rows.row_weights()
            plain, *others = (
                row_losses(x, truth) @ weights for x in model.predict_shuffled(rows, some)
            )
            return np.array(others) - plain

        parts = [shuffled[part] for part in spans(len(shuffled), _SHUFFLED_TOGETHER)]
        rises = self._workers.map(rise, [(x, part) for x in self.scorers for part in parts], np.inf)
        total = np.concatenate(rises).reshape(len(self.scorers), -1).sum(axis=0)
        return dict(zip(shuffled, total.tolist(), strict=True))

    def rankings(self, kept: list[int], everything: list[int]) -> list[list[int]]:
        """Rank the other columns: by what they add to ``kept``, and by their use among all."""
        others = [column for column in everything if column not in kept]
        self.prepare(kept, everything)

        def gains(scorer: Scorer) -> Floats:
            model, whole = scorer.model(kept), scorer.model(everything)
            assert isinstance(model, BoostedModel)
            assert isinstance(whole, BoostedModel)
            onward = BoostedModel(scorer.learner, whole.columns, model.raw(), _RESIDUAL_SHARE)
            return np.array([[x.gains.get(j, 0) for j in others] for x in (onward, whole)])

        if self.scorers[0].learner.estimator is None:
            merits = np.sum(self._workers.map(gains, self.scorers, np.inf), axis=0)
        else:
            merits = np.array([list(self.importances(everything, others).values())])
        return [[others[at] for at in np.argsort(-x, kind="stable")] for x in merits]

    def _losses(self, columns: list[int]) -> Floats:
        return np.concatenate([row_losses(x.predictions(columns), x.truth) for x in self.scorers])
