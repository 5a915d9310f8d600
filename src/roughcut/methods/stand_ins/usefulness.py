"""Whether a stand-in helps the boosted model of the target, fitted with the real column."""

from collections.abc import Sequence

import numpy as np

from roughcut.arrays import Flags, Floats
from roughcut.results.stand_ins import Cost
from roughcut.scoring.folds import Fold, Units
from roughcut.scoring.metrics import choose_metric
from roughcut.scoring.models import Learner
from roughcut.table.table import MemoryTable

_FEW_ROWS = 1000
# In standard errors.
_CLEAR, _LIKELY = 3, 1.28
_BLOCKS = 16
_ALL = slice(None)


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
        self._truth, self._weights = table.truth(), table.row_weights()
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
            helps = cost.rebuilt > cost.plain and (
                _is_closer(found, filled, real) or self._scores_higher(found, filled)
            )
            verdicts.append((cost, helps))
        return verdicts

    def _predict(self, table: MemoryTable) -> Floats:
        pairs = zip(self._models, self._folds, strict=True)
        found = np.concatenate([model.predict(table.take(fold.test)) for model, fold in pairs])
        return found[np.argsort(np.concatenate([fold.test for fold in self._folds]))]

    def _score(self, predictions: Floats, rows: Flags | slice = _ALL) -> float:
        score = self._metric.score(predictions[rows], self._truth[rows], self._weights[rows])
        return round(float(score), 6)

    def _scores_higher(self, found: Floats, filled: Floats) -> bool:
        """Test the gain in score, with a standard error from leaving out blocks of rows."""
        blocks = np.arange(len(found)) % _BLOCKS
        gains = [
            self._score(found, blocks != x) - self._score(filled, blocks != x)
            for x in range(_BLOCKS)
        ]
        return bool(np.mean(gains) > _LIKELY * np.std(gains) * np.sqrt(_BLOCKS - 1))


def _is_closer(found: Floats, filled: Floats, real: Floats) -> bool:
    """Test against the real column's predictions, a far less noisy yardstick than the target."""
    unit = np.ptp(real) or 1  # or squares of huge values would overflow
    far, near = (
        np.square((x - real) / unit).reshape(len(x), -1).sum(axis=1) for x in (filled, found)
    )
    return bool((far - near).mean() > _CLEAR * (far - near).std() / np.sqrt(len(real)))
