"""Whether a stand-in helps the boosted model of the target, fitted with the real column."""

from collections.abc import Sequence

import numpy as np

from roughcut.arrays import Floats
from roughcut.results.stand_ins import Cost
from roughcut.scoring.folds import Fold, Units
from roughcut.scoring.metrics import choose_metric
from roughcut.scoring.models import Learner, row_weights
from roughcut.table.table import TARGET, MemoryTable

_FEW_ROWS = 1000
# In standard errors.
_CLEARLY_CLOSER, _LIKELY_BETTER = 3, 1.28


def deal_folds(table: MemoryTable, seed: int) -> list[Fold]:
    """Return folds that hold out each row once; none if the rows cannot be parted."""
    units = Units.of(table)
    n_folds = min(5 if table.n_rows < _FEW_ROWS else 3, units.strata.size)
    return units.folds(n_folds, seed) if n_folds > 1 else []


class TargetModel:
    """Models of the target on the kept columns, one for each fold."""

    def __init__(self, table: MemoryTable, kept: list[int], folds: list[Fold]) -> None:
        assert table.target is not None
        self._table, self._folds, self._metric = table, folds, choose_metric(table.target)
        self._truth, self._weights = table.values([TARGET])[0], row_weights(table)
        n_classes = len(table.target.classes)
        if n_classes:
            self._outcomes = np.eye(n_classes)[self._truth.astype(np.intp)]
        else:  # in units of its range, or squares of huge values would overflow
            self._outcomes = self._truth = self._truth / np.abs(self._truth).max()
            self._table = table = table.with_vectors({TARGET: self._truth})
        self._models = table.workers.map(
            lambda fold: Learner(table.take(fold.train)).fit(kept), folds, np.inf
        )
        self._real = self._predict(table) if folds else None

    def compare(
        self, column: int, plain: float, rebuilt: Sequence[Floats]
    ) -> list[tuple[Cost | None, bool]]:
        """Return the cost of each way to rebuild a column, and whether it beats the plain fill."""
        if self._real is None:
            return [(None, False)] * len(rebuilt)
        real, table = self._real, self._table
        filled = self._predict(table.with_vectors({column: np.full(table.n_rows, plain)}))
        verdicts: list[tuple[Cost | None, bool]] = []
        for values in rebuilt:
            exact = np.array_equal(values, table.values([column])[0], equal_nan=True)
            found = real if exact else self._predict(table.with_vectors({column: values}))
            cost = Cost(self._metric.key, *map(self._score, (real, found, filled)))
            # The real column's predictions are a far less noisy yardstick than the target is.
            closer = _distances(filled, real) - _distances(found, real)
            better = _distances(filled, self._outcomes) - _distances(found, self._outcomes)
            no_luck = self._z(closer) > _CLEARLY_CLOSER or self._z(better) > _LIKELY_BETTER
            verdicts.append((cost, no_luck and cost.rebuilt > cost.plain))
        return verdicts

    def _predict(self, table: MemoryTable) -> Floats:
        pairs = zip(self._models, self._folds, strict=True)
        found = np.concatenate([model.predict(table.take(fold.test)) for model, fold in pairs])
        return found[np.argsort(np.concatenate([fold.test for fold in self._folds]))]

    def _score(self, predictions: Floats) -> float:
        return round(float(self._metric.score(predictions, self._truth, self._weights)), 6)

    def _z(self, gains: Floats) -> float:
        weighted = gains * self._weights
        return float(weighted.sum() / (weighted.std() * np.sqrt(gains.size) or np.inf))


def _distances(predictions: Floats, others: Floats) -> Floats:
    """Return squared distances, which one confident mistake sways less than it does log loss."""
    return np.square(predictions - others).reshape(len(others), -1).sum(axis=1)
