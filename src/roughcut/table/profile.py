"""The range and the gaps of each column. Profiles of blocks of rows merge into one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut.arrays import Array, Flags, Floats, Integers, read_only
from roughcut.kernels.ranges import profile_block, profile_matrix
from roughcut.kernels.workers import Workers, spans

_PIECE_ROWS = 1 << 19


@dataclass(frozen=True)
class Profile:
    """``low`` and ``high`` cover finite values only, and are inf and -inf where there are none."""

    low: Floats
    high: Floats
    gaps: Integers
    minus_infinities: Integers
    plus_infinities: Integers

    @classmethod
    def of(cls, values: Array) -> Self:
        """Profile a columns x rows block."""
        frozen = read_only(np.require(values, np.float64, ["C", "A"]))
        return cls._by(profile_block, frozen, len(values))

    @classmethod
    def of_rows(cls, matrix: Array) -> Self:
        """Profile a rows x columns block where it lies."""
        return cls._by(profile_matrix, matrix, matrix.shape[1])

    @classmethod
    def _by(cls, measure: Callable[..., None], values: Array, n_columns: int) -> Self:
        low, high = np.full(n_columns, np.inf), np.full(n_columns, -np.inf)
        unusual = np.zeros((3, n_columns), np.int64)
        measure(values, low, high, unusual)
        return cls(low, high, *unusual)

    @classmethod
    def of_vectors(cls, vectors: Sequence[Array], workers: Workers) -> Self:
        """Profile long columns where they lie."""

        def profile(vector: Array) -> Profile:
            return cls.merge([cls.of(vector[None, x]) for x in spans(len(vector), _PIECE_ROWS)])

        parts = workers.map(profile, vectors, len(vectors) * len(vectors[0]))
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """Combine the profiles of blocks of rows."""
        if len(parts) == 1:
            return parts[0]
        return cls(
            np.min([part.low for part in parts], axis=0),
            np.max([part.high for part in parts], axis=0),
            np.sum([part.gaps for part in parts], axis=0),
            np.sum([part.minus_infinities for part in parts], axis=0),
            np.sum([part.plus_infinities for part in parts], axis=0),
        )

    @property
    def absent(self) -> Integers:
        """Count each column's values that are not finite."""
        return self.gaps + self.minus_infinities + self.plus_infinities

    @property
    def constant(self) -> Flags:
        """Flag the columns with one value throughout. A gap counts as a value."""
        counts = (self.gaps, self.minus_infinities, self.plus_infinities)
        n_unusual = np.count_nonzero(counts, axis=0)
        return n_unusual + (self.low <= self.high) + (self.low < self.high) <= 1
