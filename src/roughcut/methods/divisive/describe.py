"""Describes a finished tree: each cluster's rule, and the traits that set it apart."""

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
from roughcut.methods.divisive.counts import ClusterCounts
from roughcut.methods.divisive.growth import Stage
from roughcut.methods.divisive.tree import Question
from roughcut.methods.wording import Wording
from roughcut.prepare.bins import Bins
from roughcut.results.clustering import Branch, Cluster, Trait

_MOST_TRAITS, _MOST_TRIED = 5, 100
_LEAST_CONTRAST = 0.05


def describe(
    stage: Stage, tally: ClusterCounts, numbers: Integers, wording: Wording
) -> tuple[list[Cluster], list[Branch]]:
    """Return the clusters and the tree. ``numbers`` holds each leaf's label."""
    ruled = np.bincount(stage.leaves, minlength=stage.size)
    moved = np.bincount(stage.labels[stage.labels != stage.leaves], minlength=stage.size)
    # What each split's two sides hold, found by undoing the splits from the last one back.
    sides, later = {}, {leaf: list[int]() for leaf in range(stage.size)}
    for new in range(stage.size - 1, 0, -1):
        leaf = stage.splits[new - 1].leaf
        sides[new] = int(ruled[new]), int(ruled[leaf])
        ruled[leaf] += ruled[new]
        later[leaf].insert(0, new)
    rules, tree = {0: "all rows"}, []
    # Each entry: a split, an answer to it, its depth and the codes allowed above it.
    waiting = [(new, yes, 0, dict[int, Flags]()) for new in later[0][:1] for yes in (False, True)]
    while waiting:
        new, yes, depth, allowed = waiting.pop()
        leaf, question, answer = stage.splits[new - 1]
        leaf, column = new if yes == answer else leaf, question.column
        codes = question.passing(stage.coded.bins) == yes
        allowed = allowed | {column: allowed.get(column, True) & codes}
        below = [other for other in later[leaf] if other > new][:1]
        label = None if below else int(numbers[leaf])
        text = wording.condition(column, codes)
        tree.append(Branch(depth, wording.name(column), text, sides[new][yes != answer], label))
        waiting += [(other, side, depth + 1, allowed) for other in below for side in (False, True)]
        if not below:
            rules[leaf] = " and ".join(wording.condition(*each) for each in allowed.items())
    traits, sizes = _Traits(tally, stage.coded.bins, wording), tally.sizes
    clusters = [
        Cluster(label, int(sizes[leaf]), rules[leaf], int(moved[leaf]), traits.of(leaf))
        for label, leaf in enumerate(np.argsort(numbers).tolist())
    ]
    return clusters, tree


class _Traits:
    """Finds each column's value or range that is most overrepresented in a cluster."""

    def __init__(self, tally: ClusterCounts, bins: Bins, wording: Wording) -> None:
        self._tally, self._bins, self._wording = tally, bins, wording
        self._totals, self._sizes = tally.counts.sum(axis=1), tally.sizes

    def of(self, leaf: int) -> list[Trait]:
        starts, size = self._tally.starts, self._sizes[leaf]
        inside = self._tally.counts[:, leaf] / size
        if size == self._sizes.sum():
            return []
        outside = (self._totals - self._tally.counts[:, leaf]) / (self._sizes.sum() - size)
        # No set of a column's values can show more contrast than this.
        bound = np.add.reduceat(np.maximum(inside - outside, 0), starts[:-1])
        traits: list[Trait] = []
        least = _LEAST_CONTRAST
        for column in np.argsort(-bound, kind="stable")[:_MOST_TRIED].tolist():
            if bound[column] < least:
                break
            own = slice(starts[column], starts[column + 1])
            question = self._sharpest(column, inside[own] - outside[own])
            codes = question.passing(self._bins)
            share, elsewhere = (float(shares[own][codes].sum()) for shares in (inside, outside))
            if share - elsewhere >= least:
                text = self._wording.condition(column, codes)
                traits.append(Trait(self._wording.name(column), text, min(share, 1.0), elsewhere))
                traits.sort(key=lambda trait: trait.elsewhere - trait.share)
                if len(traits) >= _MOST_TRAITS:
                    least = traits[_MOST_TRAITS - 1].share - traits[_MOST_TRAITS - 1].elsewhere
        return traits[:_MOST_TRAITS]

    def _sharpest(self, column: int, contrast: Floats) -> Question:
        best = int(contrast.argmax())
        if self._bins.nominal[column]:
            return Question(column, best, best)
        running = np.concatenate(([0], np.cumsum(contrast[:-2])))
        stop = int(np.argmax(running - np.minimum.accumulate(running)))
        start = stop - int(running[stop::-1].argmin())
        if running[stop] - running[start] <= contrast[best]:
            return Question(column, best, best)
        return Question(column, start, stop - 1)
