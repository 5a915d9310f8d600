"""Whether a stand-in helps the boosted model of the target, fitted with the real column."""

from collections.abc import Sequence

import numpy as np

from roughcut.arrays import Floats
from roughcut.results.stand_ins import Cost
from roughcut.scoring.folds import Fold, Units
from roughcut.scoring.metrics import choose_metric
from roughcut.scoring.models import Learner
from roughcut.table.table import TARGET, MemoryTable

_FEW_ROWS = 1000
# In standard errors: a one-sided test at 10%.
_SIGNIFICANT = 1.28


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
        self._truth, self._weights = table.values([TARGET])[0], table.row_weights()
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
            gains = self._losses(filled) - self._losses(found)
            verdicts.append((cost, cost.rebuilt > cost.plain and self._is_significant(gains)))
        return verdicts

    def _predict(self, table: MemoryTable) -> Floats:
        pairs = zip(self._models, self._folds, strict=True)
        found = np.concatenate([model.predict(table.take(fold.test)) for model, fold in pairs])
        return found[np.argsort(np.concatenate([fold.test for fold in self._folds]))]

    def _score(self, predictions: Floats) -> float:
        return round(float(self._metric.score(predictions, self._truth, self._weights)), 6)

    def _losses(self, predictions: Floats) -> Floats:
        """Return squared errors, which one confident mistake sways less than it does log loss."""
        if predictions.ndim == 1:
            return ((predictions - self._truth) / np.ptp(self._truth)) ** 2
        truth = self._truth[:, None] == np.arange(predictions.shape[1])
        return np.square(predictions - truth).sum(axis=1)

    def _is_significant(self, gains: Floats) -> bool:
        weighted = gains * self._weights
        return bool(weighted.mean() > _SIGNIFICANT * weighted.std() / np.sqrt(gains.size))
