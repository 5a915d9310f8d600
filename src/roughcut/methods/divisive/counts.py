"""How often each value occurs in each cluster, and how likely that makes the clusters."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
lazy from scipy.sparse import csr_array
lazy from scipy.special import gammaln

from roughcut.arrays import Floats, Integers, starts_of
from roughcut.kernels.likelihood import LANES, move_rows
from roughcut.kernels.workers import spans
from roughcut.measures.information import count_log_count
from roughcut.prepare.bins import Bins
from roughcut.prepare.counting.coded import CodedTable

# Each cluster is smoothed with this many rows per value, spread as in the whole table.
_SMOOTHING = 0.5
# Among more values than this each is rare, and a row's own count would hold it in any cluster.
_FEW_VALUES = 16
TASK_WORK = 1 << 19


def code_indicators(coded: CodedTable, starts: Integers, values: Floats) -> Any:
    """Return a sparse rows x codes matrix, with a code's entry in ``values`` where a row has it."""
    n_rows, n_columns = coded.n_rows, coded.n_levels.size
    codes = (coded.storage[coded.stored, :n_rows].T + starts[:-1]).ravel()
    return csr_array(
        (values[codes], codes, np.arange(n_rows + 1) * n_columns), (n_rows, values.size)
    )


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
            spans(coded.stored.size, TASK_WORK // max(rows.size, 1)),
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

    def evidence_over_one(self) -> float:
        """Return by how much the ``evidence`` exceeds that for a single cluster."""
        undivided = ClusterCounts(self.starts, self.counts.sum(axis=1, keepdims=True))
        return self.evidence() - undivided.evidence()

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
