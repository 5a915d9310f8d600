"""Turns a table's columns into plain numbers for a model, learning from training rows only."""

from itertools import compress

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.ranks import rank_among_first
from roughcut.scoring.folds import Fold
from roughcut.table.schema import REGRESSION
from roughcut.table.table import TARGET, MemoryTable

_MOST_INDICATORS = 16
_LEAST_SHARE = 0.01
_MOST_OUTCOMES = 8
_PRIOR_ROWS = 5
_PARTS = 5


class Encoding:
    """Terms for the rows of a fold, training rows first. Each column is encoded once.

    A number is standardised, or with ``ranked`` replaced by its rank; its missing values get the
    median and an indicator. A category gets indicators for its commonest values and, if it has more
    and the table has a target, the target's mean among *other* training rows of that value.
    """

    def __init__(self, table: MemoryTable, fold: Fold, *, ranked: bool) -> None:
        self._table, self._ranked = table.take(np.concatenate(fold)), ranked
        self._n_train = fold.train.size
        self._terms: dict[int, Floats] = {}

    def terms(self, columns: list[int]) -> Floats:
        """Return terms x rows."""
        if new := [column for column in columns if column not in self._terms]:
            self._table.map_columns(lambda values, part: self._add(new[part], values), new)
        return np.concatenate([self._terms[column] for column in columns])

    def matrices(self, columns: list[int]) -> tuple[Floats, Floats]:
        """Return rows x terms for the training rows and for the test rows."""
        matrix = self.terms(columns).T
        return matrix[: self._n_train], matrix[self._n_train :]

    def _add(self, columns: list[int], values: Floats) -> None:
        nominal = self._table.schema.nominal[columns]
        for place in np.flatnonzero(nominal).tolist():
            codes = np.nan_to_num(values[place], nan=-1).astype(np.intp) + 1
            self._terms[columns[place]] = self._category(codes).astype(np.float32)
        numbers, n_train = values[~nominal] if nominal.any() else values, self._n_train
        missing = np.isnan(numbers)
        incomplete = np.count_nonzero(missing[:, :n_train], axis=1)
        if self._ranked:
            rank_among_first(numbers, np.argsort(numbers, axis=1), n_train)
        else:
            _standardise(numbers, n_train)
        blocks = list(numbers.astype(np.float32)[:, None])
        for at in np.flatnonzero(incomplete).tolist():
            blocks[at] = np.vstack([blocks[at], missing[at]])
        self._terms.update(zip(compress(columns, ~nominal), blocks, strict=True))

    def _category(self, codes: Integers) -> Floats:
        counts = np.bincount(codes[: self._n_train])
        n_seen = np.count_nonzero(counts)
        commonest = np.argsort(-counts, kind="stable")
        shown = commonest[: 1 if n_seen <= 2 else min(n_seen, _MOST_INDICATORS)]
        indicators = (codes == shown[:, None]).astype(float)
        if n_seen <= _MOST_INDICATORS or self._table.target is None:
            return indicators
        if self._ranked:  # a tree would only chip rare values off one by one; the means hold them
            indicators = indicators[counts[shown] >= _LEAST_SHARE * self._n_train]
        means = [self._means(codes, outcome) for outcome in self._outcomes()]
        # Trees can single out any value by its code, which serves the classes that get no mean.
        return np.vstack(
            [indicators, *means, *([codes] if self._ranked and len(means) > 1 else [])]
        )

    def _outcomes(self) -> Floats:
        assert self._table.target is not None
        y = self._table.values([TARGET], slice(0, self._n_train))[0]
        if self._table.target.task == REGRESSION:
            return y[None]
        commonest = np.argsort(-np.bincount(y.astype(np.intp)), kind="stable")
        return (y == commonest[: min(max(commonest.size - 1, 1), _MOST_OUTCOMES), None]) * 1.0

    def _means(self, codes: Integers, outcome: Floats) -> Floats:
        outcome = (outcome - outcome.mean()) / (outcome.std() or 1)
        size, train = codes.max() + 1, codes[: self._n_train]
        parts = np.full(codes.size, _PARTS)
        parts[: train.size] = np.random.default_rng(0).integers(_PARTS, size=train.size)
        cells = parts[: train.size] * size + train
        sums, counts = (
            np.bincount(cells, weights, (_PARTS + 1) * size).reshape(-1, size)
            for weights in (outcome, None)
        )
        means = (sums.sum(axis=0) - sums) / (counts.sum(axis=0) - counts + _PRIOR_ROWS)
        return means[parts, codes]


def _standardise(values: Floats, n_train: int) -> None:
    """Scale in place by the training rows. NaNs get their median, and infinities their ends."""
    for place in np.flatnonzero(~np.isfinite(values).all(axis=1)).tolist():
        train = values[place, :n_train]
        known = train[np.isfinite(train)]
        low, middle, high = np.quantile(known, [0, 0.5, 1]) if known.size else (0, 0, 0)
        np.nan_to_num(values[place], copy=False, nan=middle, neginf=low, posinf=high)
    train = values[:, :n_train]
    low, high = train.min(axis=1, keepdims=True), train.max(axis=1, keepdims=True)
    values -= low
    values /= np.where(high > low, high - low, 1)  # or squares of huge values would overflow
    values -= train.mean(axis=1, keepdims=True)
    values /= np.where(high > low, train.std(axis=1, keepdims=True), 1)
