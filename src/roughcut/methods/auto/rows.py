"""The rows of the quick search: their outcomes, weights and groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.prepare.values import is_heavy_tailed, normal_scores
from roughcut.table.table import FOLLOW_UP, GROUP, TARGET, MemoryTable


@dataclass(frozen=True)
class WeightedRows:
    """``outcome`` is a class number, or the standardised numeric target if ``n_classes`` is 0.

    Weights are scaled so that sums over them vary as sums over that many unweighted rows would.
    Unless the rows are ``grouped``, each is a group of its own.
    """

    outcome: Floats
    n_classes: int
    row_weight: Floats
    groups: Integers
    grouped: bool
    follow_up: Floats | None = None

    @classmethod
    def of(cls, table: MemoryTable) -> Self:
        """Weigh rows that come in random order."""
        assert table.target is not None
        weights, outcome = table.row_weights(), table.values([TARGET])[0]
        if n_classes := len(table.target.classes):
            shares = np.bincount(table.classes(), weights, n_classes) / weights.sum()
            surprise = 1 - 2 * shares[table.classes()] + shares @ shares + 1e-12
        else:
            outcome, surprise = _standardised(outcome, weights), np.ones(weights.size)
        weights *= (weights @ surprise) / (weights**2 @ surprise)
        groups = np.arange(weights.size)
        if table.has(GROUP):
            groups = np.unique(table.groups(), return_inverse=True)[1]
        # Labels may run with the target; the order of groups must not.
        groups = np.random.default_rng(0).permutation(groups.max() + 1)[groups]
        follow_up = table.truth() if table.has(FOLLOW_UP) else None
        return cls(outcome, n_classes, weights, groups, table.has(GROUP), follow_up)

    @property
    def least_squares(self) -> bool:
        """Tell whether the loss is the squared error."""
        return not self.n_classes and self.follow_up is None

    @cached_property
    def classes(self) -> Integers:
        """Return the class numbers; all 0 for a numeric target."""
        return (self.outcome * (self.n_classes > 0)).astype(np.intp)

    @cached_property
    def shares(self) -> Floats:
        """Return each class's share of the weight."""
        return np.bincount(self.classes, self.row_weight, self.n_classes) / self.size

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
        if self.follow_up is not None:  # the variance of a log hazard, for each event
            return max(float(self.row_shares @ (self.follow_up > 0)), 1e-9) / 2
        shares = self.shares[self.shares > 0]
        return max(float(-shares @ np.log(shares)), 1e-9) if self.n_classes else 0.5

    def clustering(self, values: Floats) -> Floats:
        """Return the correlation of each series of centred ``values`` between rows of a group."""
        order = np.argsort(self.groups, kind="stable")
        firsts = np.flatnonzero(np.diff(self.groups[order], prepend=-1))
        sums = np.add.reduceat(values[:, order], firsts, axis=1)
        squares = np.vecdot(values, values) + 1e-12
        return np.clip((np.vecdot(sums, sums) / squares - 1) / max(self.mates, 1e-9), 0, 1)

    @cached_property
    def mates(self) -> float:
        """Return how many other rows share a row's group, on average."""
        sizes = np.bincount(self.groups)
        return float(sizes @ sizes / sizes.sum() - 1)


def _standardised(values: Floats, weights: Floats) -> Floats:
    values = normal_scores(values) if is_heavy_tailed(values) else values
    values = values / (np.abs(values).max() or 1)
    values = values - np.average(values, weights=weights)
    return values / (np.sqrt(np.average(values**2, weights=weights)) or 1)
