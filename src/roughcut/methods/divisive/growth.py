"""Grows trees split by split, and picks the one to keep."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
from roughcut.methods.divisive.counts import ClusterCounts
from roughcut.methods.divisive.informative import InformativeSplitter
from roughcut.methods.divisive.mixture import Mixture
from roughcut.methods.divisive.reassign import reassign
from roughcut.methods.divisive.tree import BestSplit, Split, leaves_of
from roughcut.prepare.counting.coded import CodedTable
from roughcut.progress import advance

MOST_FOUND = 50
_OPENINGS = 8
_OPENING_ROUNDS, _SPLIT_ROUNDS, _SETTLING_ROUNDS = 6, 3, 10
# Small tables grow a tree from every opening, and large ones from the best two.
_TREE_WORK = 4_000_000
# Twice the clusters must explain 19% more. On real tables the evidence alone rises without end.
_THRIFT = 0.25
_PATIENCE = 3
# The steps are short NumPy calls, which threads repay only when there is far more to do.
_NUMPY_OVERHEAD = 8

# Takes a cluster's members and the rows that meet its rule.
type SplitFinder = Callable[[Flags, Flags], BestSplit | None]


@dataclass(frozen=True)
class Stage:
    """A tree, the ``leaves`` to which its rules send the rows, and the rows' ``labels``.

    Questions are put to ``coded``, and ``mixture`` models the same rows.
    """

    coded: CodedTable
    mixture: Mixture
    splits: list[Split]
    leaves: Integers
    labels: Integers

    @classmethod
    def of(cls, coded: CodedTable, mixture: Mixture, splits: list[Split]) -> Self:
        """Send the rows down a tree."""
        leaves = leaves_of(splits, coded)
        return cls(coded, mixture, splits, leaves, leaves)

    @property
    def size(self) -> int:
        """Count the clusters."""
        return len(self.splits) + 1

    @cached_property
    def tally(self) -> ClusterCounts:
        """Count the values in each cluster."""
        return ClusterCounts.of(self.coded, self.labels, self.size)

    def divide(self, split: Split, rounds: int) -> Self:
        """Split a cluster and its rule, then reassign all rows for at most ``rounds``."""
        yes = split.takes(self.coded)
        leaves, labels = (
            np.where(yes & (old == split.leaf), self.size, old)
            for old in (self.leaves, self.labels)
        )
        if rounds:
            # By counts alone: while clusters are mixed, a covariance would explain them away.
            labels = reassign(Mixture(self.coded), leaves, labels, self.size + 1, rounds).labels
        return replace(self, splits=[*self.splits, split], leaves=leaves, labels=labels)


def grow_to(
    stage: Stage, best_split: SplitFinder, n_clusters: int | None, rounds: int = 0
) -> Stage:
    """Grow to a size or until nothing can be split. Without a size, to the one of most merit."""
    best, most_merit = stage, _merits(stage) if n_clusters is None else np.zeros(1)
    later = _grow(stage, best_split, rounds)
    while stage.size < (n_clusters or min(MOST_FOUND, best.size + _PATIENCE)):
        advance("Splitting clusters", stage.size, n_clusters)
        if (grown := next(later, None)) is None:
            break
        stage = grown
        if n_clusters is not None:
            best = stage
        elif ((merit := _merits(stage)) > most_merit).all():
            best, most_merit = stage, merit
    return best


def search(root: Stage, n_clusters: int | None, *, moving: bool) -> Stage:
    """Grow informative trees from several first splits, and keep the likeliest.

    With ``moving``, rows are reassigned after each split. Otherwise a rule's stray rows would
    draw the next split towards a cluster that exists already.
    """
    coded = root.coded
    if n_clusters == 1:
        return root
    splitter = InformativeSplitter(coded)
    opened: dict[bytes, Stage] = {}
    work = (n_clusters or 8) * (coded.n_rows * coded.n_levels.size + splitter.leaf_cost)
    for stage in coded.workers.map(
        lambda question: root.divide(Split(0, question), _OPENING_ROUNDS * moving),
        splitter.openings(_OPENINGS),
        work // _NUMPY_OVERHEAD,
    ):
        halves = (stage.labels == stage.labels[0]).tobytes()
        opened.setdefault(halves, stage)
    ranked = sorted(opened.values(), key=lambda stage: -stage.tally.likelihood())
    trees = coded.workers.map(
        lambda stage: grow_to(stage, splitter.best_split, n_clusters, _SPLIT_ROUNDS * moving),
        ranked[: max(2, _TREE_WORK // work)],
        work // _NUMPY_OVERHEAD,
    )
    if n_clusters is None:
        best = max([root, *trees], key=lambda stage: _merits(stage).min())
    else:
        best = max([root, *trees], key=lambda stage: (stage.size, stage.tally.likelihood()))
    if not moving or best is root:
        return best
    labels = reassign(Mixture(coded), best.leaves, best.labels, best.size, _SETTLING_ROUNDS).labels
    if root.mixture.measurements:
        labels = root.mixture.relax(labels, best.size)
        labels = reassign(root.mixture, best.leaves, labels, best.size, _SETTLING_ROUNDS).labels
    return _with_closer_rules(replace(best, labels=labels), splitter)


def _with_closer_rules(stage: Stage, splitter: InformativeSplitter) -> Stage:
    """Clusters drift from the questions that began them; ask those that part them best now."""
    # Undoing the splits from the last one back shows in which leaf each row belonged before it.
    homes = [np.arange(stage.size)]
    for new in range(stage.size - 1, 0, -1):
        homes.insert(0, np.where(homes[0] == new, stage.splits[new - 1].leaf, homes[0]))
    splits, leaves = [], np.zeros_like(stage.leaves)
    for new, (leaf, _, _) in enumerate(stage.splits, start=1):
        here, home = leaves == leaf, homes[new][stage.labels]
        splits.append(
            Split(leaf, *splitter.separating(here & (home == new), here & (home == leaf)))
        )
        leaves[here & splits[-1].takes(stage.coded)] = new
    closer = np.sum(leaves == stage.labels) > np.sum(stage.leaves == stage.labels)
    if closer and np.bincount(leaves, minlength=stage.size).all():
        return replace(stage, splits=splits, leaves=leaves)
    return stage


def _grow(stage: Stage, best_split: SplitFinder, rounds: int) -> Iterator[Stage]:
    best_splits: dict[int, BestSplit | None] = {}
    unasked, stale = list(range(stage.size)), set[int]()
    while True:
        for leaf in unasked:
            best_splits[leaf] = best_split(stage.labels == leaf, stage.leaves == leaf)
            stale.discard(leaf)
        found_splits = [(found, leaf) for leaf, found in best_splits.items() if found]
        if not found_splits:
            return
        best, leaf = max(found_splits, key=lambda entry: entry[0].priority)
        unasked = [leaf]
        if leaf not in stale:  # its members may have changed since it was asked
            unasked.append(stage.size)
            stage = stage.divide(Split(leaf, best.question), rounds)
            stale = set(best_splits) if rounds else set()
            yield stage


def _merits(stage: Stage) -> Floats:
    """Return the evidence for a stage over that for one cluster, discounted by its size.

    Counts would take correlated measurements for clusters, and the mixture the ties of a single
    column. So there is a figure from each, and a stage must do better by both.
    """
    evidence, mixture = [stage.tally.evidence_over_one()], stage.mixture
    if mixture.measurements:
        tally = reassign(mixture, stage.leaves, stage.labels, stage.size, _OPENING_ROUNDS).tally
        evidence.append(mixture.evidence(tally))
    return np.array(evidence) / stage.size**_THRIFT
