"""How a column enters a mapping, and how it is aimed at."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
from roughcut.results.mapping import Axis, Blend, Output
from roughcut.table.schema import NOMINAL_KINDS, Kind

_MOST_CLASSES = 32
_MOST_CHOICES = 16
_DAY = 86_400.0
# The prior variance of a slope, in units of the noise: all but free.
_SLOPE = 10.0


@dataclass(frozen=True)
class Predictor:
    """A column on an ``axis``, with the prior covariance of the scores in its slots.

    That is ``straight``, plus ``bent`` times a strength that held-out rows choose.
    """

    axis: Axis
    blend: Blend
    straight: Floats
    bent: Floats

    @classmethod
    def of(cls, values: Floats, kind: Kind, n_knots: int, *, line: bool = False) -> Self:
        """Put knots at quantiles, or give the most frequent categories a slot each."""
        present = values[np.isfinite(values)]
        distinct, counts = np.unique(present, return_counts=True)
        if kind in NOMINAL_KINDS or distinct.size < 2:
            frequent = np.sort(np.argsort(-counts, kind="stable")[: 2 * n_knots])
            axis = Axis("levels", distinct[frequent].tolist())
            size = frequent.size + 2
            return cls(axis, axis.locate(values), np.zeros((size, size)), np.eye(size))
        knots = _knots(np.repeat(distinct, counts), distinct, 2 if line else n_knots)
        axis = Axis("line" if line else "knots", knots.tolist())
        reach = np.abs(distinct).max()  # squares of the values themselves may overflow
        slope = np.append((knots / reach - (present / reach).mean()) / (present / reach).std(), 0)
        apart = np.abs(np.subtract.outer(*2 * [np.linspace(0, 4, knots.size)]))
        bent = np.eye(knots.size + 1)
        bent[:-1, :-1] = (1 + apart) * np.exp(-apart)
        return cls(axis, axis.locate(values), _SLOPE * np.outer(slope, slope), bent)


@dataclass(frozen=True)
class Response:
    """A column to be predicted. ``scores`` is rows x outputs, centred, and 0 where not ``known``.

    ``plain`` is the median or the mode: what would fill it if nothing stood in.
    """

    values: Floats
    known: Flags
    nominal: bool
    scores: Floats
    centre: Floats
    spread: float
    output: Output
    plain: float

    @classmethod
    def of(cls, values: Floats, kind: Kind) -> Self | None:
        """Return None for a column without two different values."""
        known = np.isfinite(values)
        present = values[known]
        distinct, counts = np.unique(present, return_counts=True)
        if distinct.size < 2:
            return None
        nominal = kind in NOMINAL_KINDS or distinct.size == 2
        plain = distinct[counts.argmax()] if nominal else np.quantile(present, 0.5, method="lower")
        targets = present[:, None]
        if nominal and distinct.size > 2:
            choices = distinct[np.sort(np.argsort(-counts, kind="stable")[:_MOST_CLASSES])]
            output, targets = Output(choices.tolist()), (targets == choices).astype(np.float64)
        elif (
            kind == Kind.ORDERED or nominal or distinct.size <= min(_MOST_CHOICES, known.sum() / 4)
        ):
            output = Output(distinct.tolist())
        else:
            low, high = rounded_range(distinct)
            output = Output((), low, high, _step(distinct, kind))
        reach = np.abs(targets).max()
        centre = (targets / reach).mean(axis=0) * reach
        spread = float(np.sqrt((targets / reach).var(axis=0).sum()) * reach)
        scores = np.zeros((values.size, centre.size))
        scores[known] = (targets - centre) / spread
        return cls(values, known, nominal, scores, centre, spread, output, float(plain))

    def unscale(self, scores: Floats) -> Floats:
        """Put scores back on the column's own scale."""
        return scores * self.spread + self.centre

    def losses(self, predicted: Floats) -> Floats:
        """Return the squared error of each known row, or 1 for a wrong category."""
        truth, predicted = self.values[self.known], predicted[self.known]
        return (
            1.0 * (predicted != truth) if self.nominal else ((predicted - truth) / self.spread) ** 2
        )

    @property
    def baseline(self) -> float:
        """Return the mean loss of the best constant."""
        return float(np.mean(self.values[self.known] != self.plain)) if self.nominal else 1

    def error(self, predicted: Floats) -> float:
        """Return the squared error, or the mistakes, as a share of those of the best constant."""
        return float(self.losses(predicted).mean() / self.baseline)

    def classes(self, values: Floats, most: int = 5) -> Integers:
        """Number the rows by their category, or by the quantile of ``values``; NaNs come last."""
        if self.nominal:
            cuts = np.array(self.output.choices)
        else:
            ordered = np.sort(values[self.known])
            cuts = np.unique(ordered[np.arange(1, most) * (ordered.size - 1) // most])
            if cuts[0] == ordered[-1]:  # nearly all rows hold the largest value
                cuts = np.nextafter(cuts, -np.inf)
        return np.where(self.known, np.searchsorted(cuts, values), cuts.size + 1).astype(np.int32)


def rounded_range(distinct: Floats) -> list[float]:
    """Return round numbers just beyond the least and the greatest of some rising values."""
    return _knots(distinct, distinct, 2).tolist()


def _step(distinct: Floats, kind: Kind) -> float | None:
    """Return the unit in which a column was recorded: days, whole numbers, tenths, ..."""
    if kind == Kind.DATE and not (distinct % _DAY).any():
        return _DAY
    if np.abs(distinct).max() < 1e15:
        for digits in range(7):
            if np.array_equal(distinct.round(digits), distinct):
                return 1 / 10**digits
    return None


def _knots(ordered: Floats, distinct: Floats, count: int) -> Floats:
    """Return quantiles, rounded so that they give away no row's value."""
    if distinct.size <= count:
        return distinct
    shares = np.linspace(0, 1, count)
    knots = np.unique(ordered[np.rint(shares * (ordered.size - 1)).astype(np.intp)])
    if count == 2:
        knots = distinct[[0, -1]]
    elif knots.size < count:  # a value that fills many rows has used up several
        spare = np.linspace(0, distinct.size - 1, count - knots.size + 2).astype(np.intp)
        knots = np.union1d(knots, distinct[spare])
    apart = np.diff(knots)
    room = np.minimum(np.append(apart, np.inf), np.append(np.inf, apart))
    digits = 1 - np.floor(np.log10(room)).astype(int)
    rounded = np.array([round(x, n) for x, n in zip(knots.tolist(), digits.tolist(), strict=True)])
    # The ends move outwards, so that every row lies between them.
    rounded[0] -= (rounded[0] > knots[0]) * 10.0 ** -float(digits[0])
    rounded[-1] += (rounded[-1] < knots[-1]) * 10.0 ** -float(digits[-1])
    return rounded
