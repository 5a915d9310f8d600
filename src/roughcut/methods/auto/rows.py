"""The sampled rows as evidence: what each weighs, and which rows may not judge each other."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.prepare.repeats import natural_repeats
from roughcut.prepare.sample import Sample
from roughcut.table.schema import REGRESSION
from roughcut.table.table import GROUP, TARGET


@dataclass(frozen=True)
class WeightedRows:
    """``outcome`` is a class number, or the standardised numeric target if ``n_classes`` is 0.

    A row is ``repeats`` independent rows and weighs ``weight`` in all. Weights are scaled so that
    sums over them vary as sums over that many unweighted rows would.
    """

    outcome: Floats
    n_classes: int
    row_weight: Floats
    repeats: Floats
    groups: Integers
    grouped: bool

    @classmethod
    def of(cls, sample: Sample, columns: Integers) -> Self:
        """Weigh a sample that was drawn by ``columns``."""
        table = sample.table
        assert table.target is not None
        repeats = natural_repeats(sample, columns)
        row_weight = repeats * sample.weight / sample.weight.max() * sample.stands_for
        outcome = table.values([TARGET])[0]
        n_classes = len(table.target.classes)
        if table.target.task == REGRESSION:
            outcome = _standardised(outcome, row_weight)
            surprise = np.ones(row_weight.size)
        else:
            shares = np.bincount(outcome.astype(np.intp), row_weight, n_classes) / row_weight.sum()
            surprise = 1 - 2 * shares[outcome.astype(np.intp)] + shares @ shares + 1e-12
        row_weight *= (row_weight @ surprise) / (row_weight**2 / repeats @ surprise)
        if table.has(GROUP):
            labels = table.groups()
        else:
            labels = np.where(
                repeats > 1, np.arange(row_weight.size, dtype=np.uint64), sample.identity
            )
        groups = np.unique(labels, return_inverse=True)[1]
        # Labels and hashes may both run with the target; the order of groups must not.
        groups = np.random.default_rng(0).permutation(groups.max() + 1)[groups]
        return cls(outcome, n_classes, row_weight, repeats, groups, table.has(GROUP))

    @cached_property
    def classes(self) -> Integers:
        """Return the class numbers; all 0 for a numeric target."""
        return (self.outcome * (self.n_classes > 0)).astype(np.intp)

    @cached_property
    def shares(self) -> Floats:
        """Return each class's share of the weight."""
        return np.bincount(self.classes, self.row_weight, self.n_classes) / self.row_weight.sum()

    @cached_property
    def row_shares(self) -> Floats:
        """Return each row's share of the weight."""
        return (self.row_weight / self.size).astype(np.float32)

    @cached_property
    def size(self) -> float:
        """Return the number of unweighted rows that the rows are worth."""
        return float(self.row_weight.sum())

    @cached_property
    def null_loss(self) -> float:
        """Return the loss of the best constant: entropy in nats, or half the variance."""
        shares = self.shares[self.shares > 0]
        return max(float(-shares @ np.log(shares)), 1e-9) if self.n_classes else 0.5

    def clustering(self, values: Floats) -> Floats:
        """Return the correlation of each series of centred ``values`` between rows of a group."""
        order = np.argsort(self.groups, kind="stable")
        firsts = np.flatnonzero(np.diff(self.groups[order], prepend=-1))
        sums = np.add.reduceat(values[:, order] * self.repeats[order], firsts, axis=1)
        squares = values**2 @ self.repeats + 1e-12
        return np.clip((np.vecdot(sums, sums) / squares - 1) / max(self.mates, 1e-9), 0, 1)

    @cached_property
    def mates(self) -> float:
        """Return how many other rows share a row's group, on average."""
        sizes = np.bincount(self.groups, self.repeats)
        return float(sizes @ sizes / sizes.sum() - 1) if self.grouped else 0.0


def _standardised(values: Floats, row_weight: Floats) -> Floats:
    """Scale to unit variance, after drawing in the few wild values that would decide alone."""
    values = values / (np.abs(values).max() or 1)
    low, high = np.quantile(values, [0.02, 0.98])
    if high > low:
        values = np.clip(values, 2 * low - high, 2 * high - low)
    values = values - np.average(values, weights=row_weight)
    return values / (np.sqrt(np.average(values**2, weights=row_weight)) or 1)
