"""Compares sets of columns by a model's scores on the validation rows of some folds."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from roughcut.arrays import Floats
from roughcut.prepare.clustered import memory_inflation
from roughcut.scoring.folds import Fold
from roughcut.scoring.metrics import Metric, row_losses
from roughcut.scoring.models import BoostedModel
from roughcut.scoring.scorer import Scorer
from roughcut.table.table import GROUP, MemoryTable

# The share of a fit's rounds that look for what a model has left unexplained.
_RESIDUAL_SHARE = 0.4


class Validation:
    """One scorer for each fold. Their fits run side by side."""

    def __init__(self, table: MemoryTable, folds: list[Fold], model: Any, metric: Metric) -> None:
        self.scorers = [Scorer(table, fold, model) for fold in folds]
        self.metric, self._workers = metric, table.workers
        self._inflation = memory_inflation(table)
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
        error = np.linalg.norm(deviations) * self._inflation**0.5
        return float(saved @ weights / (error or np.inf))

    def importances(self, columns: list[int]) -> dict[int, float]:
        """Return each column's importance in the models of ``columns``, summed over folds."""
        self.prepare(columns)
        found = self._workers.map(
            lambda x: x.model(columns).importances(x.test), self.scorers, np.inf
        )
        return {column: sum(x.get(column, 0) for x in found) for column in columns}

    def rankings(self, kept: list[int], everything: list[int]) -> list[list[int]]:
        """Rank the other columns by their use among all; for trees, first by what they add."""
        others = [column for column in everything if column not in kept]
        self.prepare(kept, everything)

        def added(scorer: Scorer) -> list[float]:
            model, columns = scorer.model(kept), scorer.model(everything).columns
            assert isinstance(model, BoostedModel)
            onward = BoostedModel(scorer.learner, columns, model.raw(), _RESIDUAL_SHARE)
            gains = onward.importances(scorer.test)
            return [gains.get(column, 0) for column in others]

        merits = [np.array([*map(self.importances(everything).__getitem__, others)])]
        if self.scorers[0].learner.estimator is None:
            merits.insert(0, np.sum(self._workers.map(added, self.scorers, np.inf), axis=0))
        return [[others[at] for at in np.argsort(-x, kind="stable")] for x in merits]

    def _losses(self, columns: list[int]) -> Floats:
        return np.concatenate([row_losses(x.predictions(columns), x.test) for x in self.scorers])
