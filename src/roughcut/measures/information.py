"""Entropy, information about the class, and how much of it chance alone would give."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from roughcut.arrays import Array, Floats
from roughcut.measures.significance import g_test

# Sums that are equal but for their order differ by fewer bits than this.
_ROUNDING = 1e-12


def count_log_count(counts: Array) -> Floats:
    """Return ``count * ln(count)`` for whole counts; an empty cell gives 0."""
    return counts * np.log(np.maximum(counts, 1))


def entropy(counts: Array) -> float:
    """Return the Shannon entropy of a table of counts, in bits.

    Examples
    --------
    >>> entropy(np.array([4, 4, 0]))
    1.0
    """
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())


def entropy_from_sum(sums: Floats, n_rows: int) -> Floats:
    """Turn sums of ``count * ln(count)`` over ``n_rows`` rows into entropies, in bits."""
    return (n_rows * math.log(n_rows) - sums) * (1 / (n_rows * math.log(2)))


@dataclass(frozen=True)
class Information:
    """For each column X, with Y the class and Z the given columns, in bits.

    ``bits`` is I(X; Y | Z), ``entropy`` is H(X | Z) and ``open_bits`` is H(Y | Z).
    """

    bits: Floats
    entropy: Floats
    open_bits: float
    expected_g: Floats
    freedom: Floats
    n_rows: int

    @classmethod
    def from_sums(cls, columns: Floats, given: Floats, n_rows: int) -> Self:
        """Build from ``sum_class_counts`` of each column joined with Z, and of Z alone."""
        cells, by_class, expected, freedom = columns - given[:, None]
        per_bit = n_rows * math.log(2)
        bits, entropy = (
            np.where(x > _ROUNDING * per_bit, x / per_bit, 0) for x in (by_class - cells, -cells)
        )
        return cls(bits, entropy, (given[0] - given[1]) / per_bit, expected, freedom, n_rows)

    @property
    def excess(self) -> Floats:
        """Return ``bits`` less what shuffled classes would give on average."""
        return self.bits - self.expected_g / (2 * self.n_rows * math.log(2))

    @cached_property
    def p_value(self) -> Floats:
        """Return the probability of this many bits if X said nothing about Y, given Z."""
        return g_test(2 * self.n_rows * math.log(2) * self.bits, self.expected_g, self.freedom)
