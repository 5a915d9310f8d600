"""A stand-in's model on many columns, as plain data: a linear part, and trees on what that left."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.errors import InputError
from roughcut.results.mapping import Output
lazy from roughcut.kernels.trees import add_leaves


class Term(NamedTuple):
    """One input of a model, made from the column at ``place`` among the stand-in's own.

    A ``"number"`` is kept from ``low`` to ``high`` and standardised; a missing value gives 0.
    A ``"level"`` is 1 where the column equals ``centre``, and ``"missing"`` where it has no value.
    """

    place: int
    kind: Literal["number", "level", "missing"]
    centre: float = 0
    unit: float = 1
    low: float = 0
    high: float = 0

    def of(self, values: Floats) -> Floats:
        """Return the term for a column's values."""
        if self.kind == "number":
            scaled = (np.clip(values, self.low, self.high) - self.centre) / self.unit
            return np.where(np.isnan(values), 0, scaled)
        return 1.0 * (values == self.centre if self.kind == "level" else np.isnan(values))


class TreeSum(NamedTuple):
    """``intercept``, plus ``weights`` times the terms, plus one leaf of each tree.

    Nodes are listed tree by tree, each before its left and then its right branch. A node sends
    left the rows whose term (``splits``; -1 for a leaf) is at most its entry in ``values``.
    """

    intercept: float
    weights: list[float]
    splits: list[int]
    values: list[float]


@dataclass(frozen=True)
class Ensemble:
    """Gives one of the ``scores`` for each output, which ``output`` turns into a value.

    A single score may first be moved along a ``stretch``: two lists, to interpolate from and to.
    """

    terms: list[Term]
    scores: list[TreeSum]
    output: Output
    stretch: list[list[float]] | None = None

    def __call__(self, values: Floats) -> Floats:
        """Map a columns x rows block of a stand-in's columns onto the lost column."""
        rows = np.column_stack([term.of(values[term.place]) for term in self.terms])
        found = np.array([x.intercept + np.einsum("rt,t->r", rows, x.weights) for x in self.scores])
        for out, nodes in zip(found, self._nodes, strict=True):
            if nodes[0].size:
                add_leaves(rows, *nodes, out)
        return self.output.decide(stretched(found.T, self.stretch))

    @cached_property
    def _nodes(self) -> list[tuple[Integers, Integers, Floats, Integers]]:
        return [_linked(score, len(self.terms)) for score in self.scores]


def stretched(scores: Floats, stretch: list[list[float]] | None) -> Floats:
    """Interpolate scores between the points of a ``stretch``, if there is one."""
    return np.interp(scores, stretch[0], stretch[1]) if stretch else scores


def _linked(score: TreeSum, n_terms: int) -> tuple[Integers, Integers, Floats, Integers]:
    """Return the roots, terms, values and right branches, checked: a kernel trusts its indices."""
    roots, right, after_leaf = [], np.zeros(len(score.splits), np.intp), True
    open_nodes: list[int] = []
    for node, term in enumerate(score.splits):
        if after_leaf and open_nodes:
            right[open_nodes.pop()] = node
        elif after_leaf:
            roots.append(node)
        if not (after_leaf := term < 0):
            open_nodes.append(node)
    if open_nodes or max(score.splits, default=-1) >= n_terms or len(score.values) != right.size:
        raise InputError("A stand-in's trees are damaged. Fit and save the selector again.")
    splits, values = np.array(score.splits, np.intp), np.array(score.values, np.float64)
    return np.array(roots, np.intp), splits, values, right
