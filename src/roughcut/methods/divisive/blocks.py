"""The blocks of equal value that columns cut the rows into, and how they overlap."""

from operator import add

import numpy as np

from roughcut.arrays import Array, Floats, Integers, starts_of
from roughcut.prepare.counting.coded import CodedTable
from roughcut.prepare.counting.counts import Counts


class ValueBlocks:
    """All blocks in one numbering: column ``j`` owns ``starts[j]:starts[j + 1]``."""

    def __init__(self, coded: Counts) -> None:
        self.coded = coded
        self.starts = starts_of(coded.n_levels)
        self.sizes = coded.fold(_block_sizes, add)
        self.n_blocks = self.by_column(self.sizes > 0)

    def own(self, column: int) -> slice:
        """Return the numbers of a column's blocks."""
        return slice(self.starts[column], self.starts[column + 1])

    def by_column(self, per_block: Array) -> Floats:
        """Sum a figure over each column's blocks."""
        return np.add.reduceat(per_block, self.starts[:-1], dtype=np.float64)

    def approximate(self, by: int) -> tuple[Array, Floats]:
        """Return the size of each block's lower approximation by a column, and its accuracy."""
        block, level, count = self.coded.cells(by)
        whole = self.sizes[self.own(by)][level]
        lower = np.bincount(block, whole * (count == whole), self.sizes.size)
        return lower, lower / np.maximum(np.bincount(block, whole, self.sizes.size), 1)

    def similarities(self, column: int) -> Floats:
        """Return the mean share of columns on which two rows of each block agree; NaN for one."""
        _, level, count = self.coded.cells(column)
        sizes = self.sizes[self.own(column)]
        agreeing = np.bincount(level, count * (count - 1.0), sizes.size)
        with np.errstate(invalid="ignore"):
            return (agreeing / (sizes * (sizes - 1.0) * self.n_blocks.size))[sizes > 0]

    def mean_similarity(self, column: int, lone_rows: float | None = None) -> float:
        """Average the ``similarities``. A block of one row counts as ``lone_rows``, if given."""
        by_block = self.similarities(column)
        if lone_rows is not None:
            by_block = np.nan_to_num(by_block, nan=lone_rows)
        return np.nan if np.isnan(by_block).all() else float(np.nanmean(by_block))


def _block_sizes(coded: CodedTable) -> Integers:
    return coded.tables(coded.partition([]))[:, 0]
