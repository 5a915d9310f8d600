"""Reassigns rows to the cluster in which their values are likeliest, columns taken one by one."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
lazy from scipy.special import gammaln

from roughcut.arrays import Flags, Floats, Integers, starts_of
from roughcut.kernels.likelihood import LANES, likeliest_clusters, move_rows
from roughcut.kernels.workers import spans
from roughcut.measures.information import count_log_count
from roughcut.prepare.bins import Bins
from roughcut.prepare.counting.coded import CodedTable

# Each cluster is smoothed with this many rows per value, spread as in the whole table.
_SMOOTHING = 0.5
# Among more values than this each is rare, and a row's own count would hold it in any cluster.
_FEW_VALUES = 16
# A split leaves one side without some value, and that zero would keep rows from ever returning.
# So the first round also smooths each cluster by this share of its size.
_STRAY_SHARE = 0.1
_SETTLED_SHARE = 0.001
_TASK_WORK = 1 << 19


def code_starts(bins: Bins) -> Integers:
    """Stack all columns' codes, with one each for a missing value and for an unseen category."""
    return starts_of(bins.n_bins + 2)


@dataclass(frozen=True)
class ClusterCounts:
    """``counts[starts[column] + code, cluster]``, and the clusters' ``sizes``."""

    starts: Integers
    counts: Integers

    @classmethod
    def of(cls, coded: CodedTable, labels: Integers, n_clusters: int) -> Self:
        """Count a labelled table."""
        starts = code_starts(coded.bins)
        tally = cls(starts, np.zeros((starts[-1], n_clusters), np.int64))
        tally.add(coded, np.arange(coded.n_rows), labels, 1)
        return tally

    @property
    def sizes(self) -> Integers:
        """Count each cluster's rows."""
        return self.counts[: self.starts[1]].sum(axis=0)

    def add(self, coded: CodedTable, rows: Integers, clusters: Integers, step: int) -> None:
        """Put rows into their clusters, or with a ``step`` of -1 take them out."""
        coded.workers.map(
            lambda part: move_rows(
                coded.storage,
                coded.stored[part],
                self.starts[part],
                rows,
                clusters,
                step,
                self.counts,
            ),
            spans(coded.stored.size, _TASK_WORK // max(rows.size, 1)),
            rows.size * coded.stored.size,
        )

    def likelihood(self) -> float:
        """Return the log-likelihood of the rows and their labels, in nats, up to a constant."""
        n_columns = self.starts.size - 1
        return float(
            count_log_count(self.counts).sum() - (n_columns - 1) * count_log_count(self.sizes).sum()
        )

    def evidence(self) -> float:
        """Return the same with the clusters' shares integrated out, which charges for each."""

        (shares, smoothing), sizes = self._prior(), self.sizes
        seen = shares > 0
        by_code, by_column = (shares * smoothing)[seen, None], smoothing[self.starts[:-1], None]
        values = (gammaln(self.counts[seen] + by_code) - gammaln(by_code)).sum()
        values -= (gammaln(sizes + by_column) - gammaln(by_column)).sum()
        labels = gammaln(sizes + 1).sum() + gammaln(sizes.size) - gammaln(sizes.sum() + sizes.size)
        return values + labels + gammaln(sizes.size + 1)  # the order of clusters is arbitrary

    def _prior(self) -> tuple[Floats, Floats]:
        """Return each code's share of all rows, and the rows of smoothing in its column."""
        shares = self.counts.sum(axis=1) / self.sizes.sum()
        n_values = np.add.reduceat(shares > 0, self.starts[:-1], dtype=np.int64)
        per_value = _SMOOTHING * np.maximum(n_values / _FEW_VALUES, 1) ** 2
        return shares, np.repeat(per_value * n_values, np.diff(self.starts))

    def weights(self, stray_share: float) -> Floats:
        """Return ln(share in the cluster / share in all) by code, then the clusters' ln(size)."""
        (shares, smoothing), sizes = self._prior(), self.sizes
        seen = np.flatnonzero(shares)
        shares, smoothing = shares[seen, None], smoothing[seen, None] + stray_share * sizes
        weights = np.zeros((len(self.counts) + 1, -(-sizes.size // LANES) * LANES), np.float32)
        lift = (self.counts[seen] / shares + smoothing) / (sizes + smoothing)
        weights[seen, : sizes.size], weights[-1, : sizes.size] = np.log(lift), np.log(sizes)
        return weights


@dataclass(frozen=True)
class NaiveBayes:
    """Labels rows by ``weights``. A cluster that would have emptied is ``held`` to its rule."""

    weights: Floats
    held: Flags

    def label(self, coded: CodedTable, leaves: Integers) -> Integers:
        """Return the clusters of rows whose rules lead to ``leaves``."""
        labels, starts = np.empty(coded.n_rows, np.int32), code_starts(coded.bins)
        row_work = coded.stored.size * self.weights.shape[1] // LANES
        coded.workers.map(
            lambda rows: likeliest_clusters(
                coded.storage,
                coded.stored,
                starts,
                self.weights,
                self.held.size,
                rows.start,
                labels[rows],
            ),
            spans(coded.n_rows, max(256, _TASK_WORK // row_work)),
            coded.n_rows * row_work,
        )
        return np.where(self.held[leaves], leaves, labels) if self.held.any() else labels


class Assignment(NamedTuple):
    """Rows' ``labels``, their ``tally``, and the ``model`` that gives exactly these labels."""

    labels: Integers
    tally: ClusterCounts
    model: NaiveBayes


def reassign(
    coded: CodedTable, leaves: Integers, labels: Integers, n_clusters: int, rounds: int
) -> Assignment:
    """Improve ``labels`` for at most ``rounds``. ``leaves`` is where the rules lead."""
    tally = ClusterCounts.of(coded, labels, n_clusters)
    held = np.zeros(n_clusters, bool)
    for done in range(rounds):
        model = NaiveBayes(tally.weights(0 if done else _STRAY_SHARE), held)
        found, model = _label_leaving_none_empty(model, coded, leaves)
        moved = np.flatnonzero(found != labels)
        tally.add(coded, moved, labels[moved], -1)
        tally.add(coded, moved, found[moved], 1)
        labels, held = found, model.held
        if moved.size <= _SETTLED_SHARE * coded.n_rows:
            break
    return Assignment(labels, tally, model)


def carry_over(sample: ClusterCounts, coded: CodedTable, leaves: Integers) -> Integers:
    """Label all rows by the tally of a sample."""
    model = NaiveBayes(sample.weights(0), np.zeros(sample.sizes.size, bool))
    return _label_leaving_none_empty(model, coded, leaves)[0]


def _label_leaving_none_empty(
    model: NaiveBayes, coded: CodedTable, leaves: Integers
) -> tuple[Integers, NaiveBayes]:
    labels = model.label(coded, leaves)
    while (emptied := np.bincount(labels, minlength=model.held.size) == 0).any():
        model = replace(model, held=model.held | emptied)
        labels = np.where(model.held[leaves], leaves, labels)
    return labels, model
