"""Every condition that a rule may hold, and how many of some rows meet each."""

from collections.abc import Sequence

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
from roughcut.methods.divisive.counts import ClusterCounts, code_starts
from roughcut.prepare.counting.coded import CodedTable

# The numbers of a rule's conditions.
type Premise = list[int]


class Conditions:
    """Numbers each category, threshold and missing value as a range of codes; then negations."""

    def __init__(self, coded: CodedTable) -> None:
        self._coded, self._starts, bins = coded, code_starts(coded.bins), coded.bins
        columns = np.repeat(np.arange(bins.n_bins.size), np.diff(self._starts))
        codes, n_bins = np.arange(columns.size) - self._starts[columns], bins.n_bins[columns]
        nominal, has_missing = bins.nominal[columns], bins.has_missing[columns]
        kinds = (
            (nominal & (codes < n_bins) | has_missing & (codes == n_bins), codes, codes),
            (~nominal & (codes < n_bins - 1), 0 * codes, codes),
            # A negation takes the missing values along, so this puts them on the other side.
            (~nominal & has_missing & (codes > 0) & (codes < n_bins), codes, n_bins - 1),
        )
        self._ranges = np.hstack([np.array([columns, *ends])[:, own] for own, *ends in kinds]).T
        columns, lows, highs = self._ranges.T
        self._ends = self._starts[columns] + lows, self._starts[columns] + highs + 1
        self.size = 2 * len(self._ranges)

    def count(self, rows: Integers) -> Floats:
        """Count the rows that meet each condition."""
        tally = ClusterCounts(self._starts + 1, np.zeros((self._starts[-1] + 1, 1), np.int64))
        tally.add(self._coded, rows, np.zeros(rows.size, np.int32), 1)
        below = tally.counts.ravel().cumsum()
        within = below[self._ends[1]] - below[self._ends[0]]
        return np.concatenate((within, rows.size - within), dtype=np.float32)

    def meeting(self, premise: Sequence[int], rows: Integers) -> Integers:
        """Return those of the rows that meet all these conditions."""
        storage, stored = self._coded.storage, self._coded.stored
        for condition in premise:
            negated, place = divmod(condition, len(self._ranges))
            column, low, high = self._ranges[place].tolist()
            codes = storage[stored[column]].take(rows)
            within = (codes >= low) & (codes <= high)
            rows = rows.compress(~within if negated else within)
        return rows

    def allowed(self, premise: Premise) -> dict[int, Flags]:
        """Flag, by column, the codes that pass: its bins, a missing value, an unseen category."""
        bins, allowed = self._coded.bins, dict[int, Flags]()
        for condition in premise:
            negated, place = divmod(condition, len(self._ranges))
            column, low, high = self._ranges[place].tolist()
            codes = np.arange(bins.n_bins[column] + 2)
            passing = ((codes >= low) & (codes <= high)) != negated
            if not bins.nominal[column] or bins.n_bins[column] == 2:
                # The rule will read "x >= 3" or "x = b", so nothing new may meet it.
                passing[-2:] &= [bins.has_missing[column], low == bins.n_bins[column]]
            allowed[column] = allowed.get(column, passing) & passing
        return allowed
