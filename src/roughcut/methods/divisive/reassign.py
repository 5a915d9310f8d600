"""Reassigns rows to the cluster in which their values are likeliest."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
from roughcut.kernels.likelihood import LANES, likeliest_clusters
from roughcut.kernels.workers import spans
from roughcut.methods.divisive.counts import TASK_WORK, ClusterCounts, code_starts
from roughcut.methods.divisive.mixture import Mixture
from roughcut.prepare.counting.coded import CodedTable

# A split leaves one side without some value, and that zero would keep rows from ever returning.
# So the first round also smooths each cluster by this share of its size.
_STRAY_SHARE = 0.1
_SETTLED_SHARE = 0.001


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
            spans(coded.n_rows, max(256, TASK_WORK // row_work)),
            coded.n_rows * row_work,
        )
        return np.where(self.held[leaves], leaves, labels) if self.held.any() else labels


class Assignment(NamedTuple):
    """Rows' ``labels``, their ``tally``, and the ``model`` that gives exactly these labels."""

    labels: Integers
    tally: ClusterCounts
    model: NaiveBayes


def reassign(
    mixture: Mixture, leaves: Integers, labels: Integers, n_clusters: int, rounds: int
) -> Assignment:
    """Improve ``labels`` for at most ``rounds``. ``leaves`` is where the rules lead."""
    coded, tally = mixture.coded, mixture.tally(labels, n_clusters)
    held = np.zeros(n_clusters, bool)
    for done in range(rounds):
        model = NaiveBayes(mixture.weights(tally, 0 if done else _STRAY_SHARE), held)
        found, model = _label_leaving_none_empty(model, coded, leaves)
        moved = np.flatnonzero(found != labels)
        tally.add(coded, moved, labels[moved], -1)
        tally.add(coded, moved, found[moved], 1)
        labels, held = found, model.held
        if moved.size <= _SETTLED_SHARE * coded.n_rows:
            break
    return Assignment(labels, tally, model)


def carry_over(sample: Mixture, labels: Integers, coded: CodedTable, leaves: Integers) -> Integers:
    """Label all rows by the ``labels`` of a sample."""
    tally = sample.tally(labels, int(labels.max()) + 1)
    model = NaiveBayes(sample.weights(tally, 0), np.zeros(tally.sizes.size, bool))
    return _label_leaving_none_empty(model, coded, leaves)[0]


def _label_leaving_none_empty(
    model: NaiveBayes, coded: CodedTable, leaves: Integers
) -> tuple[Integers, NaiveBayes]:
    labels = model.label(coded, leaves)
    while (emptied := np.bincount(labels, minlength=model.held.size) == 0).any():
        model = replace(model, held=model.held | emptied)
        labels = np.where(model.held[leaves], leaves, labels)
    return labels, model
