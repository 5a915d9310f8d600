"""The range and the missing values of each column. Profiles of blocks of rows merge into one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
lazy from roughcut.kernels.ranges import profile_block


@dataclass(frozen=True)
class Profile:
    """``low`` and ``high`` cover finite values only, and are inf and -inf where there are none."""

    low: Floats
    high: Floats
    missing: Integers
    minus_infinities: Integers
    plus_infinities: Integers

    @classmethod
    def of(cls, values: Floats) -> Self:
        """Profile a fresh columns x rows block."""
        low, high = np.empty((2, len(values)))
        unusual = np.empty((3, len(values)), np.int64)
        profile_block(values, low, high, unusual)
        return cls(low, high, *unusual)

    @classmethod
    def merge(cls, *parts: Self) -> Self:
        """Combine the profiles of blocks of rows."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.minimum.reduce([part.low for part in parts]),
            np.maximum.reduce([part.high for part in parts]),
            np.sum([part.missing for part in parts], axis=0),
            np.sum([part.minus_infinities for part in parts], axis=0),
            np.sum([part.plus_infinities for part in parts], axis=0),
        )

    @property
    def absent(self) -> Integers:
        """Count each column's values that are not finite."""
        return self.missing + self.minus_infinities + self.plus_infinities

    @property
    def constant(self) -> Flags:
        """Flag the columns with one value throughout. A missing value counts as a value."""
        counts = (self.missing, self.minus_infinities, self.plus_infinities)
        n_unusual = np.count_nonzero(counts, axis=0)
        return n_unusual + (self.low <= self.high) + (self.low < self.high) <= 1
