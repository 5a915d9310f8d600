"""A division of the rows into numbered blocks, as one column or several together give."""

from typing import NamedTuple, Self

import numpy as np

from roughcut.arrays import Integers, starts_of
from roughcut.kernels.histograms import count_codes, number_pairs, order_by_code


class Partition(NamedTuple):
    """A number below ``size`` for each row. Some numbers may be unused."""

    codes: Integers
    size: int

    @classmethod
    def undivided(cls, n_rows: int) -> Self:
        """Give all rows one number."""
        return cls(np.zeros(n_rows, np.int32), 1)

    def sizes(self) -> Integers:
        """Count each number's rows."""
        sizes = np.zeros(self.size, np.int64)
        count_codes(self.codes, sizes)
        return sizes

    def blocks(self) -> tuple[Integers, Integers]:
        """Return the rows in the order of their numbers, and where each number's rows start."""
        order = np.empty(self.codes.size, np.uint32)
        starts = starts_of(self.sizes()).astype(np.uint64)
        order_by_code(self.codes, starts.copy(), order)
        return order, starts

    def refine(self, other: Partition) -> Partition:
        """Split further by another partition, hashing if the product would outgrow the rows."""
        if self.size == 1 or self.size * other.size <= max(self.codes.size, 4096):
            return self.cross(other)
        return Partition(*number_pairs(self.codes, other.codes))

    def cross(self, other: Partition) -> Partition:
        """Give every pair of blocks a number: ``own * other.size + other's``."""
        if self.size == 1:
            return other
        size = self.size * other.size
        dtype = np.uint8 if size < 256 else np.int32
        codes = np.multiply(self.codes, other.size, dtype=dtype, casting="unsafe")
        codes += other.codes.astype(dtype, copy=False)
        return Partition(codes, size)
