"""Places the rows of a mixed table, old and new, where a sum of differences is their distance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
from roughcut.table.table import MemoryTable

# Further than this many ranges out, a value is as unlike as can be.
_FURTHEST = 1e6
_MISSING_APART = 0.25


@dataclass(frozen=True)
class Axes:
    """An axis for each of ``columns``, and one more for each number that was ever missing.

    A number runs from 0 to 1, and lies at its median if missing. Categories are 0 or 1 apart.
    """

    columns: Integers
    nominal: Flags
    flagged: Integers
    lows: Floats
    half_spans: Floats
    medians: Floats

    @classmethod
    def of(cls, table: MemoryTable, columns: Integers) -> Self:
        """Measure the columns' finite values."""
        nominal, values = table.schema.nominal[columns], table.values(columns)
        flagged = np.flatnonzero(np.isnan(values).any(axis=1) & ~nominal)
        finite = np.isfinite(values)
        ordered = np.sort(np.where(finite, values, np.nan))
        places = np.maximum(finite.sum(axis=1, keepdims=True) - 1, 0) * [0, 1, 2] // 2
        lows, medians, highs = np.nan_to_num(np.take_along_axis(ordered, places, 1)).T
        half_spans = np.where(nominal | (highs == lows), 0.5, highs / 2 - lows / 2)
        medians = np.where(nominal, -1, medians)
        return cls(columns, nominal, flagged, lows, half_spans, medians)

    def locate(self, values: Floats, weights: Floats) -> Floats:
        """Turn ``values[column, row]`` into ``points[axis, row]``, by the columns' weights."""
        missing = np.isnan(values)
        halves = np.where(missing, self.medians[:, None], values) / 2 - self.lows[:, None] / 2
        with np.errstate(over="ignore"):
            points = (halves / self.half_spans[:, None]).clip(-_FURTHEST, _FURTHEST)
        flags = _MISSING_APART * missing[self.flagged]
        return np.vstack((points * weights[:, None], flags * weights[self.flagged, None]))

    def caps(self, weights: Floats) -> Floats:
        """Return how far apart two rows can be on each axis."""
        return np.append(np.where(self.nominal, weights, np.inf), np.ones(self.flagged.size))
