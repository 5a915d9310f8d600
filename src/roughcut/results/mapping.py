"""A table that maps one or two columns onto a lost one, as plain data.

Values are numbers throughout, as in a ``Table``: categories are codes and missing values are NaN.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers

# With so few points, comparing with each is several times quicker than a search.
_MOST_COMPARED = 32


class Blend(NamedTuple):
    """Each row as a weighted mean of a few of ``size`` slots. The arrays are few x rows."""

    slots: Integers
    weights: Floats
    size: int

    def cross(self, other: Blend) -> Blend:
        """Return the blend on the grid of both, numbered row by row."""
        shape = (len(self.slots) * len(other.slots), self.slots.shape[1])
        return Blend(
            (self.slots[:, None] * other.size + other.slots).reshape(shape),
            (self.weights[:, None] * other.weights).reshape(shape),
            self.size * other.size,
        )

    def read(self, table: Floats) -> Floats:
        """Look each row up in a slots x outputs table."""
        return np.einsum("sro,sr->ro", table.take(self.slots, axis=0), self.weights)


class Axis(NamedTuple):
    """A column's slots: one for each of the rising ``points``, and a last one for missing values.

    ``"knots"`` are interpolated between and level off beyond the ends, where a ``"line"`` runs on.
    ``"levels"`` must match exactly; other values share a slot before that of the missing values.
    """

    scale: Literal["knots", "line", "levels"]
    points: list[float]

    def locate(self, values: Floats) -> Blend:
        """Place values on the axis."""
        points = np.array(self.points, dtype=np.float64)
        count = points.size
        if self.scale == "levels":
            slots = _count_reached(points[1:], values)
            slots[np.append(points, np.nan).take(slots) != values] = count
            slots[np.isnan(values)] = count + 1
            return Blend(slots[None], np.ones((1, values.size)), count + 2)
        if self.scale == "knots":
            values = np.minimum(np.maximum(values, points[0]), points[-1])
        lower = _count_reached(points[1:-1], values)
        share = (values - points.take(lower)) / (points[1:] - points[:-1]).take(lower)
        missing = ~np.isfinite(share)
        slots = np.array([lower, lower + 1])
        if missing.any():
            share[missing], slots[:, missing] = 0, count
        return Blend(slots, np.array([1 - share, share]), count + 1)


def _count_reached(points: Floats, values: Floats) -> Integers:
    """Count the rising points that each value reaches. For NaN, any count may come back."""
    if points.size > _MOST_COMPARED:
        return np.searchsorted(points, values, side="right")
    return (values >= points[:, None]).sum(axis=0, dtype=np.uint8).astype(np.intp)


class Output(NamedTuple):
    """How a mapping's scores become values of the lost column.

    Several scores vote among the ``choices``. A single one is moved to the nearest of those, if
    there are any, kept from ``low`` to ``high``, and rounded to a multiple of ``step``.
    """

    choices: Sequence[float] = ()
    low: float | None = None
    high: float | None = None
    step: float | None = None

    def decide(self, scores: Floats) -> Floats:
        """Turn rows x outputs scores into one value a row."""
        choices = np.array(self.choices, dtype=np.float64)
        if scores.shape[1] > 1:
            return choices[scores.argmax(axis=1)]
        values = scores[:, 0]
        if choices.size:
            return choices[np.searchsorted(choices[:-1] / 2 + choices[1:] / 2, values)]
        if self.low is not None:
            values = np.clip(values, self.low, self.high)
        if self.step and self.step < 1:  # 3 / 10 is the 0.3 that the data holds; 3 * 0.1 is not
            return np.rint(values / self.step) / round(1 / self.step)
        return np.rint(values / self.step) * self.step if self.step else values


@dataclass(frozen=True)
class Mapping:
    """A ``table`` of scores with a row for each cell on the grid of ``axes``; or else a copy.

    None in the table gives a missing value.
    """

    axes: list[Axis] = field(default_factory=list)
    table: list[list[float | None]] = field(default_factory=list, repr=False)
    output: Output = field(default_factory=Output)

    def __call__(self, values: Floats) -> Floats:
        """Map a columns x rows block of a stand-in's columns onto the lost column."""
        if not self.axes:
            return values[0].copy()
        blend = self.axes[0].locate(values[0])
        if len(self.axes) == 2:
            blend = blend.cross(self.axes[1].locate(values[1]))
        if len(blend.slots) == 1:  # no row falls between cells
            return self._decided.take(blend.slots[0])
        return self.output.decide(blend.read(self._scores))

    @cached_property
    def _scores(self) -> Floats:
        return np.array(self.table, dtype=np.float64)

    @cached_property
    def _decided(self) -> Floats:
        return self.output.decide(self._scores)
