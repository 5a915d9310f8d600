"""Scores sets of columns on the held-out rows of a fold."""

from collections.abc import Iterable
from typing import Any

import numpy as np
lazy from sklearn.base import clone

from roughcut.arrays import Array, Floats
from roughcut.errors import check_choice
from roughcut.measures.auc import auc
from roughcut.scoring.encoding import Encoding
from roughcut.scoring.folds import Fold
from roughcut.scoring.forest import forest_predictions
from roughcut.table.schema import REGRESSION, Target
from roughcut.table.table import TARGET, MemoryTable

METRIC_NAMES = {
    "auc": "AUC",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "r2": "R²",
    "purity": "purity",
}


def choose_metric(target: Target, wanted: str | None = None) -> str:
    """Return AUC for two classes, accuracy for more and R² for numbers, or check ``wanted``."""
    fitting = ["accuracy", "balanced_accuracy"] if target.task != REGRESSION else ["r2"]
    if len(target.classes) == 2:
        fitting.insert(0, "auc")
    if wanted is None:
        return fitting[0]
    check_choice("For this target, metric", wanted, fitting)
    return wanted


class Scorer:
    """Trains a model on a fold's training rows, and scores it on the test rows.

    ``model`` is any scikit-learn estimator; by default a forest, which needs no tuning.
    """

    def __init__(self, table: MemoryTable, fold: Fold, model: Any = None, seed: int = 0) -> None:
        assert table.target is not None
        self._target, self._model, self._seed = table.target, model, seed
        self._tie_rank, self._workers = table.schema.tie_rank, table.workers
        self._encoding = Encoding(table, fold, ranked=model is None)
        self._y, self._truth = (table.values([TARGET], rows)[0] for rows in fold)
        self._weight, self._test_weight = map(table.weights, fold)
        self._known: dict[frozenset[int], dict[str, float]] = {}

    def scores(self, columns: Iterable[int]) -> dict[str, float]:
        """Return each metric that fits the target; NaN where the test rows leave it undefined.

        No columns score as the best constant prediction. Their order makes no difference.
        """
        key = frozenset(columns)
        if key not in self._known:
            self._known[key] = self._measure(*self._predict(sorted(key, key=self._tie_rank.item)))
        return self._known[key]

    def _predict(self, columns: list[int]) -> tuple[Floats, Floats]:
        """Return the predictions, and a value that rises with the odds of the second class."""

        regression = self._target.task == REGRESSION
        if not columns or self._y.min() == self._y.max():
            if regression:
                constant = np.average(self._y, weights=self._weight)
            else:
                constant = np.bincount(self._y.astype(np.intp), self._weight).argmax()
            return (np.full(self._truth.size, float(constant)),) * 2
        if self._model is None:
            return self._by_forest(columns)
        train, test = self._encoding.matrices(columns)
        model = clone(self._model)
        weights = {} if self._weight is None else {"sample_weight": self._weight}
        model.fit(train, self._y if regression else self._y.astype(np.intp), **weights)
        if len(self._target.classes) != 2:
            return (model.predict(test),) * 2
        if not hasattr(model, "predict_proba"):
            return model.predict(test), getattr(model, "decision_function", model.predict)(test)
        return model.predict(test), model.predict_proba(test)[:, 1]

    def _by_forest(self, columns: list[int]) -> tuple[Array, Floats]:
        n_classes = len(self._target.classes)
        lesson = self._encoding.terms(columns), self._y, n_classes, self._weight
        found = forest_predictions(*lesson, self._seed, self._workers)
        if n_classes > 2:
            return (found.argmax(axis=1).astype(float),) * 2
        return (found[:, 0] > 0.5 if n_classes else found[:, 0]), found[:, 0]

    def _measure(self, predicted: Floats, odds: Floats) -> dict[str, float]:
        # scikit-learn's metrics spend longer checking their input than a small model takes to fit.
        truth = self._truth
        weight = np.ones(truth.size) if self._test_weight is None else self._test_weight
        varied = truth.min() < truth.max()
        if self._target.task == REGRESSION:
            spread = weight @ (truth - np.average(truth, weights=weight)) ** 2
            return {
                "r2": float(1 - weight @ (truth - predicted) ** 2 / spread) if varied else np.nan
            }
        classes = truth.astype(np.intp)
        sizes = np.bincount(classes, weight)
        hits = np.bincount(classes, (predicted == truth) * weight)
        scores = {
            "accuracy": float(hits.sum() / sizes.sum()),
            "balanced_accuracy": float(np.mean(hits[sizes > 0] / sizes[sizes > 0])),
        }
        if len(self._target.classes) == 2:
            scores["auc"] = auc(odds, truth, weight) if varied else np.nan
        return scores
