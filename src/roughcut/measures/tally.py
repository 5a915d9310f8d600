"""Distinct keys with their counts, in bounded memory."""

from typing import NamedTuple, Self

import numpy as np

from roughcut.arrays import Array, Integers


class Tally(NamedTuple):
    """The lowest keys in rising order, each with its exact count.

    One key more than ``most`` is held, which shows that there were too many.
    """

    keys: Array
    counts: Integers
    most: int

    @classmethod
    def of(cls, keys: Array, most: int) -> Self:
        """Tally the keys of one part."""
        distinct, counts = np.unique(keys, return_counts=True)
        return cls(distinct[: most + 1].copy(), counts[: most + 1].copy(), most)

    @property
    def whole(self) -> bool:
        """Tell whether every key is here."""
        return self.keys.size <= self.most

    def merge(self, other: Self) -> Self:
        """Add the tally of other rows."""
        if np.array_equal(self.keys, other.keys):
            return self._replace(counts=self.counts + other.counts)
        keys = np.concatenate([self.keys, other.keys])
        order = np.argsort(keys, kind="stable")  # two sorted runs merge in linear time
        keys, counts = keys[order], np.concatenate([self.counts, other.counts])[order]
        starts = np.flatnonzero(np.concatenate(([True], keys[1:] != keys[:-1])))
        kept = slice(self.most + 1)
        return type(self)(keys[starts][kept], np.add.reduceat(counts, starts)[kept], self.most)


def merge_tallies(first: list[Tally], second: list[Tally]) -> list[Tally]:
    """Merge two lists of tallies, entry by entry."""
    return [one.merge(other) for one, other in zip(first, second, strict=True)]
