"""What a cluster is taken to be: shares of each category, and a centre among the measurements."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
lazy from scipy.special import softmax

from roughcut.arrays import Floats, Integers
from roughcut.methods.divisive.counts import ClusterCounts, code_indicators, code_starts
from roughcut.methods.divisive.measurements import Measurements
from roughcut.prepare.counting.coded import CodedTable

# Clusters first take shape as nearly round, and only then as long as the covariance allows.
_SHRINKAGES = (0.4, 0.1, 0.02)
_SOFT_ROUNDS = 15
_SETTLED_SHARE = 1e-3


@dataclass(frozen=True)
class Mixture:
    """Scores a tally of ``coded``, in which the measured columns have fine bins.

    ``pooled`` maps each code to the one it is counted under. Of a measurement, only whether it is
    missing is counted; its value goes to ``measurements``.
    """

    coded: CodedTable
    pooled: Integers | None = None
    measurements: Measurements | None = None

    @classmethod
    def of(cls, coded: CodedTable, measured: Integers) -> Self:
        """Take the columns at the places ``measured`` by their order."""
        starts = code_starts(coded.bins)
        pooled = np.arange(starts[-1])
        for start, n_bins in zip(starts[measured], coded.bins.n_bins[measured], strict=True):
            pooled[start : start + n_bins] = start
        return cls(coded, pooled, Measurements.of(coded, measured, starts))

    def of_rows(self, rows: Integers) -> Self:
        """Return the mixture of a sample."""
        coded = self.coded.subset(np.arange(self.coded.n_levels.size), rows)
        return self.of(coded, self.measurements.places) if self.measurements else type(self)(coded)

    def tally(self, labels: Integers, n_clusters: int) -> ClusterCounts:
        """Count the codes in each cluster."""
        return ClusterCounts.of(self.coded, labels, n_clusters)

    def evidence(self, tally: ClusterCounts) -> float:
        """Return the evidence for these clusters over that for one, which charges for each."""
        found = self._counted(tally).evidence_over_one()
        if self.measurements:
            found += self.measurements.gain(tally) - self.measurements.charge(tally)
        return found

    def weights(self, tally: ClusterCounts, stray_share: float) -> Floats:
        """Return what each code adds to a row's score for each cluster, then where it starts."""
        weights = self._counted(tally).weights(stray_share)
        if self.measurements:
            weights[:-1] = weights[self.pooled]
            self.measurements.add_weights(tally, weights[:, : tally.sizes.size])
        return weights

    def relax(self, labels: Integers, n_clusters: int) -> Integers:
        """Improve ``labels`` by expectation-maximization, in which rows belong by degree.

        The clusters keep their shares, or the largest would swallow those that overlap it.
        """
        assert self.measurements
        starts, belonging = code_starts(self.coded.bins), np.eye(n_clusters)[labels]
        members = code_indicators(self.coded, starts, np.ones(starts[-1]))
        prior = np.log(belonging.sum(axis=0))
        for shrinkage in _SHRINKAGES:
            shrunk = replace(self, measurements=replace(self.measurements, shrinkage=shrinkage))
            for _ in range(_SOFT_ROUNDS):
                tally = ClusterCounts(starts, members.T @ (belonging + 1e-12))
                weights = shrunk.weights(tally, 0)[:, :n_clusters]
                scores = members @ weights[:-1] + weights[-1] + prior - np.log(tally.sizes)
                before, belonging = belonging, softmax(scores, axis=1)
                if np.abs(belonging - before).sum() < _SETTLED_SHARE * labels.size:
                    break
        relaxed = belonging.argmax(axis=1).astype(labels.dtype)
        return relaxed if np.bincount(relaxed, minlength=n_clusters).all() else labels

    def _counted(self, tally: ClusterCounts) -> ClusterCounts:
        if self.pooled is None:
            return tally
        firsts = np.flatnonzero(self.pooled == np.arange(self.pooled.size))
        counts = np.zeros_like(tally.counts)
        counts[firsts] = np.add.reduceat(tally.counts, firsts)
        return replace(tally, counts=counts)
