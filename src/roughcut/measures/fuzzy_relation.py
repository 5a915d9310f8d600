"""Fuzzy similarity of rows, as coordinates in which it depends on a difference alone."""

from dataclasses import dataclass

import numpy as np

from roughcut.arrays import Flags, Floats
from roughcut.errors import check_between, check_choice, check_count
from roughcut.kernels import fuzzy
from roughcut.kernels.fuzzy import FAR, Form
from roughcut.measures.cmeans import Iteration, cluster_column

SHAPES = {
    "triangular": fuzzy.LINEAR,
    "linear": fuzzy.LINEAR,
    "gaussian": fuzzy.GAUSSIAN,
    "fcm": fuzzy.EQUIVALENCE,
}
T_NORMS = {"lukasiewicz": fuzzy.LUKASIEWICZ, "min": fuzzy.MINIMUM, "product": fuzzy.PRODUCT}
IMPLICATORS = ("lukasiewicz", "kleene_dienes")


@dataclass(frozen=True)
class Relation:
    """How columns make rows alike, how columns combine, and how "alike, so same class" is read."""

    relation: str = "triangular"
    t_norm: str = "lukasiewicz"
    implicator: str = "lukasiewicz"
    c: int = 3
    a: float = 0.5
    b: float = 0.0
    membership: str = "vector"

    def __post_init__(self) -> None:
        check_choice("relation", self.relation, SHAPES)
        check_choice("t_norm", self.t_norm, T_NORMS)
        check_choice("implicator", self.implicator, IMPLICATORS)
        check_choice("membership", self.membership, ("vector", "largest"))
        check_count("c", self.c, 2)
        check_between("a", self.a, 1e-12, 1e12)
        check_between("b", self.b, 0, 1e12)

    @property
    def depth(self) -> int:
        """Count the coordinates of one column. Of two memberships, one tells the other."""
        whole = self.relation == "fcm" and self.membership == "vector"
        return self.c if whole and self.c > 2 else 1

    def form(self, decision: int) -> Form:
        """Return the connectives as the kernels take them."""
        a, b = float(self.a), float(self.b)
        if self.membership == "vector":  # two vectors overlap by 1 - t, so b only adds to a
            a, b = a + b, 0.0
        kleene_dienes = self.implicator == "kleene_dienes"
        return Form(SHAPES[self.relation], T_NORMS[self.t_norm], kleene_dienes, decision, a, b)

    def embed(self, values: Floats, nominal: Flags) -> Floats:
        """Turn ``values[column, row]`` into coordinates ``[column, coordinate, row]``.

        A category, a missing value or an infinity is placed far from everything but its equals.
        """
        coordinates = np.zeros((len(values), self.depth, values.shape[1]))
        finite = np.isfinite(values)
        batch = finite.all(axis=1) & ~nominal & (self.relation != "fcm")
        if batch.any():
            coordinates[batch, 0] = self._scale(values if batch.all() else values[batch])
        for column in np.flatnonzero(~batch).tolist():
            own, present, out = values[column], finite[column], coordinates[column]
            rows = slice(None) if present.all() else present
            if nominal[column]:
                out[0, rows] = own[rows] * 2 * FAR
            elif present.any():
                placed = self._place(own[rows])
                out[: len(placed), rows] = placed
            odd = own[~present]
            out[0, ~present] = out.max() + 2 * FAR * (1 + (odd > 0) + 2 * (odd < 0))
        return coordinates

    def _scale(self, values: Floats) -> Floats:
        scaled = _unit_range(values)
        if self.relation != "linear" and values.shape[1] > 1:
            deviation = scaled.std(axis=1, ddof=1, keepdims=True)
            scaled /= np.where(deviation > 0, deviation, 1)
        return scaled

    def _place(self, values: Floats) -> Floats:
        if self.relation != "fcm":
            return self._scale(values[None])
        memberships = cluster_column(_unit_range(values), self.c, Iteration())[1]
        if self.membership == "largest":
            return memberships.max(axis=0, keepdims=True)
        return memberships[:1] if self.depth == 1 else memberships / 2


def _unit_range(values: Floats) -> Floats:
    """Scale finite values to run from 0 to 1 along the last axis, without overflow."""
    halves = values / 2
    halves -= np.fmin.reduce(halves, axis=-1, keepdims=True)
    span = np.fmax.reduce(halves, axis=-1, keepdims=True)
    halves /= np.where(span > 0, span, 1)
    return halves
