"""Fuzzy similarity of rows, as coordinates in which it depends on a difference alone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from roughcut.arrays import Flags, Floats, unit_range
from roughcut.errors import InputError, check_between, check_choice, check_count
from roughcut.kernels import fuzzy
from roughcut.kernels.fuzzy import FAR, Form
from roughcut.measures.cmeans import Iteration, cluster_column
from roughcut.measures.fuzzy_sets import memberships_in, owa_weights

type Connective = Callable[[Floats, Floats], Floats]


class TNorm(NamedTuple):
    """A t-norm's ``number`` in the kernels, and the same on arrays."""

    number: int
    join: Connective


SHAPES = {
    "triangular": fuzzy.LINEAR,
    "linear": fuzzy.LINEAR,
    "gaussian": fuzzy.GAUSSIAN,
    "fcm": fuzzy.EQUIVALENCE,
}
T_NORMS = {
    "lukasiewicz": TNorm(fuzzy.LUKASIEWICZ, lambda x, y: np.maximum(x + y - 1, 0)),
    "min": TNorm(fuzzy.MINIMUM, np.minimum),
    "product": TNorm(fuzzy.PRODUCT, np.multiply),
}
IMPLICATORS: dict[str, Connective] = {
    "lukasiewicz": lambda x, y: np.minimum(1 - x + y, 1),
    "kleene_dienes": lambda x, y: np.maximum(1 - x, y),
    "zadeh": lambda x, y: np.maximum(1 - x, np.minimum(x, y)),
    "mamdani": np.minimum,
}


@dataclass(frozen=True)
class Relation:
    """How columns make rows alike, how columns combine, and how "alike, so same class" is read."""

    relation: str | Connective = "triangular"
    t_norm: str = "lukasiewicz"
    implicator: str = "lukasiewicz"
    c: int = 3
    a: float = 0.5
    b: float = 0.0
    membership: str = "vector"
    partitions: Mapping[Any, Sequence[Any]] | None = None
    owa: int | Sequence[float] = 1

    def __post_init__(self) -> None:
        if not callable(self.relation):
            check_choice("relation", self.relation, SHAPES)
        check_choice("t_norm", self.t_norm, T_NORMS)
        check_choice("implicator", self.implicator, IMPLICATORS)
        check_choice("membership", self.membership, ("vector", "largest"))
        check_count("c", self.c, 2)
        check_between("a", self.a, 1e-12, 1e12)
        check_between("b", self.b, 0, 1e12)
        owa_weights(self.owa)
        partitions = self.partitions or {}
        if not isinstance(partitions, Mapping) or not all(
            isinstance(sets, list | tuple) and len(sets) > 1 for sets in partitions.values()
        ):
            raise InputError("partitions must be a dict of a list of 2 or more sets for a column.")
        if partitions and self.relation == "gaussian":
            raise InputError("partitions cannot be combined with relation='gaussian'.")

    @property
    def shape(self) -> int:
        """Return how a difference of coordinates becomes a distance."""
        return fuzzy.LINEAR if callable(self.relation) else SHAPES[self.relation]

    @property
    def needs_all_pairs(self) -> bool:
        """Tell whether a far row may matter more than a near one, so that none can be skipped."""
        return callable(self.relation) or self.implicator in ("zadeh", "mamdani")

    @property
    def depth(self) -> int:
        """Count the coordinates of one column. Of two clusters' memberships, one is enough."""
        if self._by_largest:
            return 1
        own = max(map(len, (self.partitions or {}).values()), default=1)
        return max(own, self.c if self.relation == "fcm" and self.c > 2 else 1)

    @property
    def _by_largest(self) -> bool:
        return self.relation == "fcm" and self.membership == "largest"

    def form(self, decision: int) -> Form:
        """Return the connectives as the kernels take them."""
        a, b = float(self.a), float(self.b)
        if self.membership == "vector":  # two vectors overlap by 1 - t, so b only adds to a
            a, b = a + b, 0.0
        kleene_dienes = self.implicator == "kleene_dienes"
        return Form(self.shape, T_NORMS[self.t_norm].number, kleene_dienes, decision, a, b)

    def embed(self, values: Floats, nominal: Flags, partitions: Sequence[Any]) -> Floats:
        """Turn ``values[column, row]`` into coordinates ``[column, coordinate, row]``.

        A category, a missing value or an infinity is placed far from everything but its equals.
        ``partitions`` has each column's own fuzzy sets, or None.
        """
        coordinates = np.zeros((len(values), self.depth, values.shape[1]))
        finite = np.isfinite(values)
        batch = finite.all(axis=1) & ~nominal & (self.relation != "fcm")
        batch &= [sets is None for sets in partitions]
        if batch.any():
            coordinates[batch, 0] = self._scale(values if batch.all() else values[batch])
        for column in np.flatnonzero(~batch).tolist():
            own, present, out = values[column], finite[column], coordinates[column]
            rows = slice(None) if present.all() else present
            if nominal[column]:
                out[0, rows] = own[rows] * 2 * FAR
            elif present.any():
                placed = self._place(own[rows], partitions[column])
                out[: len(placed), rows] = placed
            odd = own[~present]
            out[0, ~present] = out.max() + 2 * FAR * (1 + (odd > 0) + 2 * (odd < 0))
        return coordinates

    def _scale(self, values: Floats) -> Floats:
        scaled = unit_range(values)
        if self.relation != "linear" and values.shape[1] > 1:
            deviation = scaled.std(axis=1, ddof=1, keepdims=True)
            scaled /= np.where(deviation > 0, deviation, 1)
        return scaled

    def _place(self, values: Floats, partition: Sequence[Any] | None) -> Floats:
        if partition:
            memberships = memberships_in(partition, values)
        elif self.relation == "fcm":
            memberships = cluster_column(unit_range(values), self.c, Iteration())[1]
        else:
            return self._scale(values[None])
        if self._by_largest:
            return memberships.max(axis=0, keepdims=True)
        return memberships[:1] if self.depth == 1 else memberships / 2
