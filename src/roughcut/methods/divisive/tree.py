"""A tree of two-way splits: its parts, and sending rows down it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from roughcut.arrays import Flags, Integers
from roughcut.prepare.bins import Bins
from roughcut.prepare.counting.coded import CodedTable


class Question(NamedTuple):
    """Is a column's code from ``low`` to ``high``?"""

    column: int
    low: int
    high: int

    def holds(self, codes: Integers) -> Flags:
        """Answer for each of the column's codes."""
        return (codes >= self.low) & (codes <= self.high)

    def passing(self, bins: Bins) -> Flags:
        """Flag the codes that answer yes: the bins, a missing value and an unseen category."""
        return self.holds(np.arange(bins.n_bins[self.column] + 2))


class Split(NamedTuple):
    """The rows of ``leaf`` that give ``answer`` become the next leaf. A tree is a list of these."""

    leaf: int
    question: Question
    answer: bool = True

    def takes(self, coded: CodedTable) -> Flags:
        """Flag the rows, of any leaf, that give the answer."""
        return self.question.holds(coded.column(self.question.column).codes) == self.answer


class BestSplit(NamedTuple):
    """A leaf's best split. The leaf with the highest ``priority`` is split first."""

    priority: tuple[float, ...]
    question: Question


def leaves_of(splits: Sequence[Split], coded: CodedTable) -> Integers:
    """Return each row's leaf."""
    leaves = np.zeros(coded.n_rows, np.min_scalar_type(len(splits)))
    for new, split in enumerate(splits, start=1):
        going = (leaves == split.leaf) & split.takes(coded)
        leaves += going * leaves.dtype.type(new - split.leaf)
    return leaves.astype(np.int32)
