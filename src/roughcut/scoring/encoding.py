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


class Scaling(NamedTuple):
    """Each column's figures over its training rows, of halved values so that no range overflows."""

    low: Floats
    middle: Floats
    high: Floats
    mean: Floats
    spread: Floats
    incomplete: Floats

    @classmethod
    def of(cls, known: Floats) -> Scaling:
        """Measure columns x rows."""
        finite = np.isfinite(known)
        ordered, last = np.sort(np.where(finite, known / 2, np.inf)), finite.sum(axis=1) - 1
        places = np.stack([0 * last, last // 2, (last + 1) // 2, last], axis=1)
        low, below, above, high = np.nan_to_num(np.take_along_axis(ordered, places, 1).T, posinf=0)
        ones, incomplete = np.ones(len(known)), np.isnan(known).any(axis=1) * 1.0
        plain = cls(low, below / 2 + above / 2, high, 0 * ones, ones, incomplete)
        scaled = plain.standardised(known)
        spread = scaled.std(axis=1)
        return plain._replace(mean=scaled.mean(axis=1), spread=np.where(spread > 0, spread, 1))

    def standardised(self, values: Floats) -> Floats:
        """Return standard scores. NaN gets the median, and infinities the ends."""
        low, middle, high, mean, spread, _ = (x[:, None] for x in self)
        halves = values / 2
        if not (finite := np.isfinite(halves)).all():
            halves = np.where(
                finite, halves, np.where(np.isnan(halves), middle, halves.clip(low, high))
            )
        return ((halves - middle) / np.where(high > low, high - low, 1) - mean) / spread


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
        self._scales = np.full((len(Scaling._fields), train.n_columns), np.nan)

    def design(self, columns: Sequence[int], rows: MemoryTable | None = None) -> Design:
        """Encode ``columns`` of some rows with the same schema; by default the training rows."""
        schema, values = self._train.schema, (rows or self._train).values(columns)
        nominal = schema.nominal[list(columns)]
        extra, owners, categorical = [], list(range(len(columns))), []
        if not self._for_trees and (numbers := np.flatnonzero(~nominal)).size:
            scale = self._scale(np.array(columns)[numbers])
            extra += list(np.isnan(values[numbers[scale.incomplete > 0]]))
            owners += numbers[scale.incomplete > 0].tolist()
            values[numbers] = scale.standardised(values[numbers])
        for place, column in enumerate(columns):
            few = len(schema.labels.get(column, ())) <= _MOST_TREE_CATEGORIES
            if self._for_trees and nominal[place] and few:
                categorical.append(place)
            elif nominal[place] or (self._for_trees and schema.kinds[column] == Kind.DATE):
                coder = self._coder(column) if nominal[place] else _calendar
                values[place], *more = coder(values[place], rows is None)
                extra += more
                owners += [place] * len(more)
        matrix = np.vstack([values, *extra]) if extra else values
        return Design(matrix.T, np.array(owners), np.array(categorical, np.intp))

    def _scale(self, columns: Integers) -> Scaling:
        if (new := columns[np.isnan(self._scales[0, columns])]).size:
            self._scales[:, new] = Scaling.of(self._train.values(new))
        return Scaling(*self._scales[:, columns])

    def _coder(self, column: int) -> Coder:
        if column not in self._coders:
            known, labels = self._train.values([column])[0], self._train.schema.labels[column]
            self._coders[column] = self._category(known, len(labels))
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
        for weights in (Scaling.of(outcome[None]).standardised(outcome[None])[0], None)
    )
    return (sums.sum(axis=0) - sums) / (counts.sum(axis=0) - counts + _PRIOR_ROWS)


def _calendar(seconds: Floats, _: bool) -> Floats:
    days = np.where(np.isfinite(seconds), seconds, np.nan) / _DAY
    return np.array([seconds, (np.floor(days) + 3) % 7, days % 1, days % _YEAR])
