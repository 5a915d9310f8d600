"""Finds pairs of columns that are informative about the class only together."""

from typing import NamedTuple

import numpy as np

from roughcut.arrays import Integers
from roughcut.measures.information import count_log_count
from roughcut.measures.significance import bonferroni
from roughcut.prepare.counting.coded import MOST_SET_LEVELS
from roughcut.prepare.counting.counts import Counts

# Pairs of bit sets x rows that one search for pairs may count, and the columns it may pair.
PAIR_BUDGET = 4e10
MOST_PAIRED_COLUMNS = 1000
_PAIRS_TESTED = 8


class PairSearch(NamedTuple):
    """Significant pairs, best first, and how many columns the budget allowed to be paired."""

    pairs: list[tuple[int, int]]
    n_paired: int
    n_offered: int

    @property
    def notes(self) -> list[str]:
        """Say so if the budget ran out."""
        if self.n_paired == self.n_offered:
            return []
        return [
            f"The search for pairs hit its budget: it paired {self.n_paired:,} of "
            f"{self.n_offered:,} columns."
        ]


def find_pairs(coded: Counts, columns: Integers) -> PairSearch:
    """Find pairs that are informative about the class only together, as in XOR.

    ``columns`` come most promising first; those past the budget are left out.
    """
    # A column with so many levels leaves the cells of its pairs too thin to test.
    columns = columns[coded.n_levels[columns] <= MOST_SET_LEVELS]
    sets = np.cumsum(coded.n_levels[columns] - 1)
    affordable = sets**2 / 2 * max(coded.n_rows, 1000 * coded.class_sizes.size) <= PAIR_BUDGET
    paired = columns[affordable][:MOST_PAIRED_COLUMNS]
    if paired.size < 2:
        return PairSearch([], paired.size, columns.size)
    part = coded.subset(paired)
    g = -part.pair_sums() - count_log_count(coded.class_sizes).sum()
    for label in np.flatnonzero(coded.class_sizes).tolist():
        g += part.of_class(label).pair_sums()
    g = 2 * (g + count_log_count(np.array(coded.n_rows)))
    synergy = g - np.diag(g)[:, None] - np.diag(g)
    freedom = np.outer(part.n_levels - 1, part.n_levels - 1).clip(1) * (coded.class_sizes.size - 1)
    surprise = np.triu((synergy - freedom) / np.sqrt(freedom), 1)
    least = np.sort(surprise.max(axis=1))[-_PAIRS_TESTED:][0]  # enough pairs reach this
    best = np.flatnonzero((surprise >= least) & (surprise > 0))
    best = best[np.argsort(-surprise.flat[best], kind="stable")[:_PAIRS_TESTED]]
    alpha = bonferroni(paired.size * (paired.size - 1))
    pairs = []
    for first, second in zip(*np.unravel_index(best, g.shape), strict=True):
        two = part.subset(np.array([first, second]))
        if max(two.information([0]).p_value[1], two.information([1]).p_value[0]) < alpha:
            pairs.append((int(paired[first]), int(paired[second])))
    return PairSearch(pairs, paired.size, columns.size)
