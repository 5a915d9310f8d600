"""A division of the rows into numbered blocks, as one column or several together give."""

from typing import NamedTuple, Self

import numpy as np

from roughcut.arrays import Integers, stable_order, starts_of
from roughcut.kernels.histograms import count_pairs, number_pairs


class Partition(NamedTuple):
    """A number below ``size`` for each row. Some numbers may be unused."""

    codes: Integers
    size: int

    @classmethod
    def undivided(cls, n_rows: int) -> Self:
        """Give all rows one number."""
        return cls(np.zeros(n_rows, np.int32), 1)

    def blocks(self) -> tuple[Integers, Integers]:
        """Return the rows in the order of their numbers, and where each number's rows start."""
        starts = starts_of(np.bincount(self.codes, minlength=self.size))
        return stable_order(self.codes).astype(np.uint32), starts.astype(np.uint64)

    def refine(self, other: "Partition") -> "Partition":
        """Split further by another partition, hashing if the product would outgrow the rows."""
        if self.size == 1:
            return other
        if self.size * other.size <= max(self.codes.size, 4096):
            return self._product(other)
        codes, first_rows = number_pairs(self.codes, other.codes)
        return Partition(codes, first_rows.size)

    def cross(self, other: "Partition") -> tuple[Integers, "Partition"]:
        """Count the rows in each pair of blocks, and number the rows by their pair."""
        counts = np.zeros((self.size, other.size), np.int64)
        count_pairs(self.codes, other.codes, counts)
        return counts, self._product(other)

    def _product(self, other: "Partition") -> "Partition":
        codes = np.multiply(self.codes, other.size, dtype=np.int32)
        codes += other.codes
        return Partition(codes, self.size * other.size)
