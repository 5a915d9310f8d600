"""Ordered columns of many values, whose clusters are centres that share one covariance."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from roughcut.arrays import Flags, Floats, Integers, unit_range
from roughcut.kernels.workers import spans
from roughcut.methods.divisive.counts import ClusterCounts
from roughcut.prepare.bins import Bins, fit_bins
from roughcut.prepare.counting.coded import CodedTable
from roughcut.table.table import MemoryTable

FINE_BINS = 32
# More columns are taken as uncorrelated, which is what a trust near 0 comes to.
_MOST_CORRELATED, _LEAST_TRUST = 512, 1e-3
# More columns keep their few bins and are counted, as fine bins would take too much memory.
_MOST_MEASURED = 10_000
_BLOCK_ROWS = 4096


def is_measured(bins: Bins) -> Flags:
    """Flag the columns with too many ordered values to keep a bin for each."""
    measured = ~bins.nominal & ~bins.exact & (bins.n_bins > 1)
    return measured & (np.count_nonzero(measured) <= _MOST_MEASURED)


def finer_bins(table: MemoryTable, bins: Bins, places: Integers) -> Bins:
    """Return the same bins, but with ``FINE_BINS`` for the columns at these places."""
    fine = fit_bins(table, bins.columns[places], "frequency", FINE_BINS)
    widening = (0, 0), (0, max(FINE_BINS - bins.values.shape[1], 0))
    cuts, values = (np.pad(x, widening, constant_values=np.nan) for x in (bins.cuts, bins.values))
    n_bins, exact = bins.n_bins.copy(), bins.exact.copy()
    cuts[places], values[places] = np.nan, np.nan
    cuts[places, : FINE_BINS - 1], values[places, :FINE_BINS] = fine.cuts, fine.values
    n_bins[places], exact[places] = fine.n_bins, fine.exact
    return replace(bins, n_bins=n_bins, exact=exact, cuts=cuts, values=values)


@dataclass(frozen=True)
class Measurements:
    """The columns at ``places``: ``scores[column, bin]`` stands for the stacked code in ``codes``.

    ``correlation`` is that of the scores on ``n_rows``, or None if the columns are too many.
    """

    places: Integers
    codes: Integers
    scores: Floats
    correlation: Floats | None
    n_rows: int
    shrinkage: float = 0.02

    @classmethod
    def of(cls, coded: CodedTable, places: Integers, starts: Integers) -> Self:
        """Score the bins of these columns, and measure their correlations."""
        rows = coded.storage[coded.stored[places], : coded.n_rows]
        bins, slots = coded.bins.subset(places), np.arange(FINE_BINS + 1)
        counts = np.array([np.bincount(own, minlength=slots.size) for own in rows])
        scores = _scores(bins, counts * (slots < bins.n_bins[:, None]))
        codes = starts[places, None] + np.minimum(slots, bins.n_bins[:, None])
        if places.size > _MOST_CORRELATED:
            return cls(places, codes, scores, None, coded.n_rows)
        scatter = np.zeros((places.size, places.size))
        for part in spans(coded.n_rows, _BLOCK_ROWS):
            values = np.take_along_axis(scores, rows[:, part], 1)
            scatter += values @ values.T
        return cls(places, codes, scores, scatter / coded.n_rows, coded.n_rows)

    @property
    def trust(self) -> float:
        """Return the share at which the covariance is taken. The identity makes up the rest."""
        if self.correlation is None:
            return _LEAST_TRUST
        return (1 - self.shrinkage) * self.n_rows / (self.n_rows + self.places.size)

    @cached_property
    def precision(self) -> Floats | None:
        """Invert the shrunk covariance of all rows."""
        if self.correlation is None:
            return None
        identity = np.eye(self.places.size)
        return np.linalg.inv(identity + self.trust * (self.correlation - identity))

    def gain(self, tally: ClusterCounts) -> float:
        """Return the log-likelihood that the clusters' centres add, in nats."""
        return -tally.sizes.sum() / (2 * self.trust) * np.linalg.slogdet(self._fit(tally)[2])[1]

    def charge(self, tally: ClusterCounts) -> float:
        """Return what the centres of all clusters but one cost by Schwarz's criterion."""
        sizes = np.maximum(tally.sizes, 1)
        return len(self.codes) / 2 * (np.log(sizes).sum() - np.log(sizes.sum()))

    def add_weights(self, tally: ClusterCounts, weights: Floats) -> None:
        """Add the linear discriminants to ``weights[code, cluster]`` and its last row."""
        centres, slopes, within = self._fit(tally)
        slopes = slopes @ np.linalg.inv(within)
        weights[self.codes] += self.scores[:, :, None] * slopes[:, None]
        weights[-1] -= (centres * slopes).sum(axis=0) / 2

    def _fit(self, tally: ClusterCounts) -> tuple[Floats, Floats, Floats]:
        """Return the centres, the same times ``precision``, and the share of scatter left within.

        The covariance within clusters is that of all rows less that of the centres, so a matrix
        of clusters x clusters is all that is left to invert.
        """
        sizes = tally.sizes
        sums = np.einsum("cb,cbk->ck", self.scores, tally.counts[self.codes])
        centres = sums / np.maximum(sizes, 1)
        slopes = centres if self.precision is None else self.precision @ centres
        return centres, slopes, np.eye(sizes.size) - self.trust * sums.T @ slopes / sizes.sum()


def _scores(bins: Bins, counts: Integers) -> Floats:
    """Score each bin halfway between its rank and its value; a missing value gets the mean, 0.

    Values alone would let a long tail make clusters, and ranks alone close the space between them.
    """

    def standardized(scores: Floats) -> Floats:
        weights = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        scores = scores - (weights * scores).sum(axis=1, keepdims=True)
        deviation = np.sqrt((weights * scores**2).sum(axis=1, keepdims=True))
        return scores / np.where(deviation > 1e-9, deviation, np.inf)

    # The outer bins lie at their inner cuts, so that no outlier sets the scale.
    last = np.maximum(bins.n_bins[:, None] - 2, 0)
    edges = np.take_along_axis(bins.cuts, np.clip(np.arange(-1, FINE_BINS + 1), 0, last), 1)
    edges = unit_range(np.nan_to_num(edges))
    values, ranks = edges[:, :-1] + edges[:, 1:], counts.cumsum(axis=1) - counts / 2
    scores = standardized(standardized(values) + standardized(ranks))
    return scores * (np.arange(FINE_BINS + 1) < bins.n_bins[:, None])
