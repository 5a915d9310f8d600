"""The range and the gaps of each column. Profiles of blocks of rows merge into one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut.arrays import Array, Flags, Floats, Integers
from roughcut.kernels.row_major import profile_columns
from roughcut.kernels.workers import Workers, spans

_CACHED_ROWS = 1 << 18


@dataclass(frozen=True)
class Profile:
    """``low`` and ``high`` cover finite values only, and are inf and -inf where there are none."""

    low: Floats
    high: Floats
    gaps: Integers
    minus_infinities: Integers
    plus_infinities: Integers

    @classmethod
    def of(cls, values: Floats) -> Self:
        """Profile a columns x rows block."""
        low, high = values.min(axis=1), values.max(axis=1)
        unusual = np.zeros((3, len(values)), np.int64)
        rough = np.flatnonzero(~np.isfinite(low) | ~np.isfinite(high))
        if rough.size:
            part = values[rough]
            marks = (np.isnan(part), part == -np.inf, part == np.inf)
            unusual[:, rough] = [np.count_nonzero(mark, axis=1) for mark in marks]
            if unusual[1:].any():
                part[np.isinf(part)] = np.nan
            low[rough] = np.fmin.reduce(part, axis=1, initial=np.inf)
            high[rough] = np.fmax.reduce(part, axis=1, initial=-np.inf)
        return cls(low, high, *unusual)

    @classmethod
    def of_rows(cls, matrix: Array) -> Self:
        """Profile a rows x columns block where it lies."""
        low, high = np.full(matrix.shape[1], np.inf), np.full(matrix.shape[1], -np.inf)
        unusual = np.zeros((3, matrix.shape[1]), np.int64)
        profile_columns(matrix, low, high, unusual)
        return cls(low, high, *unusual)

    @classmethod
    def of_vectors(cls, vectors: Sequence[Array], workers: Workers) -> Self:
        """Profile long columns where they lie."""
        pieces = spans(len(vectors[0]), _CACHED_ROWS)

        def profile(vector: Array) -> Profile:
            ends = np.array([(vector[x].min(), vector[x].max()) for x in pieces], np.float64)
            if np.isfinite(ends).all():
                return cls.of(ends.reshape(1, -1))
            return cls.merge([cls.of(vector[None, x].astype(np.float64)) for x in pieces])

        parts = workers.map(profile, vectors, len(vectors) * len(vectors[0]))
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @classmethod
    def merge(cls, parts: Sequence[Self]) -> Self:
        """Combine the profiles of blocks of rows."""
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
