"""Scores sets of columns on the held-out rows of a fold."""

from collections.abc import Iterable
from typing import Any

from roughcut.arrays import Floats
from roughcut.scoring.folds import Fold
from roughcut.scoring.metrics import Metric
from roughcut.scoring.models import BoostedModel, GivenModel, Learner
from roughcut.table.table import MemoryTable


class Scorer:
    """Trains a model on a fold's training rows, and scores it on the ``test`` rows.

    ``model`` is any scikit-learn estimator; by default boosted trees. Each set of columns is fitted
    once.
    """

    def __init__(self, table: MemoryTable, fold: Fold, model: Any = None) -> None:
        self.learner, self.test = Learner(table.take(fold.train), model), table.take(fold.test)
        self.truth, self.weights = self.test.truth(), self.test.row_weights()
        self._models: dict[frozenset[int], BoostedModel | GivenModel] = {}
        self._predictions: dict[frozenset[int], Floats] = {}

    def model(self, columns: Iterable[int]) -> BoostedModel | GivenModel:
        """Return the model of these columns, which can predict any rows with the same schema."""
        key = frozenset(columns)
        if key not in self._models:
            self._models[key] = self.learner.fit(list(key))
        return self._models[key]

    def predictions(self, columns: Iterable[int]) -> Floats:
        """Return what the model of these columns predicts for the test rows."""
        key = frozenset(columns)
        if key not in self._predictions:
            self._predictions[key] = self.model(key).predict(self.test)
        return self._predictions[key]

    def score(self, columns: Iterable[int], metric: Metric) -> float:
        """Score these columns. None score as the best constant does."""
        return metric.score(self.predictions(columns), self.truth, self.weights)
