"""Turns a table's columns into plain numbers for a model, learning from training rows only."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.table.schema import Kind
from roughcut.table.table import TARGET, MemoryTable

_MOST_INDICATORS, _MOST_TREE_CATEGORIES = 16, 64
_MOST_OUTCOMES = 8
_PRIOR_ROWS, _PARTS = 5, 5
_DAY, _YEAR = 86_400, 365.2425

# From a column's values, and whether they are those of the training rows, to terms x rows.
type Coder = Callable[[Floats, bool], Floats]


class Design(NamedTuple):
    """Rows x terms, the place of each term's column, and the terms that are category codes."""

    matrix: Floats
    owners: Integers
    categorical: Integers


class Encoding:
    """Terms for trees, or for any other model.

    Trees take numbers, missing values and a few categories as they are, and a date also by its
    weekday, hour and season. Others get standard scores, with the median and an indicator where a
    value is missing, and indicators for the commonest categories. A column of many categories
    becomes the target's mean among *other* training rows of that value.
    """

    def __init__(self, train: MemoryTable, *, for_trees: bool) -> None:
        self._train, self._for_trees = train, for_trees
        self._coders: dict[int, Coder] = {}

    def design(self, columns: Sequence[int], rows: MemoryTable | None = None) -> Design:
        """Encode ``columns`` of some rows with the same schema; by default the training rows."""
        schema, values = self._train.schema, (rows or self._train).values(columns)
        extra, owners, categorical = [], list(range(len(columns))), []
        for place, column in enumerate(columns):
            nominal = schema.nominal[column]
            if self._for_trees and nominal and len(schema.labels[column]) <= _MOST_TREE_CATEGORIES:
                categorical.append(place)
            elif not self._for_trees or nominal or schema.kinds[column] == Kind.DATE:
                values[place], *more = self._coder(column)(values[place], rows is None)
                extra += more
                owners += [place] * len(more)
        matrix = np.vstack([values, *extra]) if extra else values
        return Design(matrix.T, np.array(owners), np.array(categorical, np.intp))

    def _coder(self, column: int) -> Coder:
        if column not in self._coders:
            known = self._train.values([column])[0]
            if self._train.schema.nominal[column]:
                self._coders[column] = self._category(known, len(self._train.schema.labels[column]))
            else:
                self._coders[column] = _calendar if self._for_trees else _number(known)
        return self._coders[column]

    def _category(self, known: Floats, n_labels: int) -> Coder:
        counts = np.bincount(_codes(known))
        n_seen = np.count_nonzero(counts)
        few = (n_seen <= _MOST_INDICATORS and not self._for_trees) or self._train.target is None
        n_shown = 0 if self._for_trees else 1 if n_seen <= 2 else min(n_seen, _MOST_INDICATORS)
        shown = np.argsort(-counts, kind="stable")[:n_shown]
        parts = np.random.default_rng(0).integers(_PARTS, size=known.size)
        means = (
            [] if few else [_means(_codes(known), parts, n_labels + 1, y) for y in self._outcomes]
        )

        def code(values: Floats, training: bool) -> Floats:
            codes, part = _codes(values), parts if training else _PARTS
            return np.vstack(
                [codes == shown[:, None], *(x[part, codes] for x in means)], dtype=float
            )

        return code

    @cached_property
    def _outcomes(self) -> Floats:
        assert self._train.target is not None
        if not self._train.target.classes:
            return self._train.values([TARGET])
        classes = self._train.classes()
        commonest = np.argsort(-np.bincount(classes), kind="stable")
        return (classes == commonest[: np.clip(commonest.size - 1, 1, _MOST_OUTCOMES), None]) * 1.0


def _codes(values: Floats) -> Integers:
    return np.nan_to_num(values, nan=-1).astype(np.intp) + 1


def _means(codes: Integers, parts: Integers, n_codes: int, outcome: Floats) -> Floats:
    """Return each code's shrunken mean outcome without each part, and lastly with all."""
    sums, counts = (
        np.bincount(parts * n_codes + codes, weights, (_PARTS + 1) * n_codes).reshape(-1, n_codes)
        for weights in (_number(outcome)(outcome, True)[0], None)
    )
    return (sums.sum(axis=0) - sums) / (counts.sum(axis=0) - counts + _PRIOR_ROWS)


def _calendar(seconds: Floats, _: bool) -> Floats:
    days = np.where(np.isfinite(seconds), seconds, np.nan) / _DAY
    return np.array([seconds, (np.floor(days) + 3) % 7, days % 1, days % _YEAR])


def _number(known: Floats) -> Coder:
    """Standardise by the ``known`` values. NaN gets their median, and infinities their ends."""
    finite = known[np.isfinite(known)]
    low, middle, high = np.quantile(finite / 2, [0, 0.5, 1]) if finite.size else (0, 0, 0)
    incomplete = np.isnan(known).any()

    def scaled(values: Floats) -> Floats:  # or squares of huge values would overflow
        filled = np.nan_to_num(values / 2, nan=middle, neginf=low, posinf=high)
        return (filled - middle) / (high - low or 1)

    mean, spread = scaled(known).mean(), scaled(known).std() or 1
    return lambda x, _: np.array([(scaled(x) - mean) / spread, *[np.isnan(x)] * int(incomplete)])
