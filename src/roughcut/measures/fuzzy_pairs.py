"""Fuzzy positive regions from every pair of rows, where a tree could skip none.

A tree needs the implication to grow with the distance between coordinates. That fails for a
relation given as a function, and for Zadeh's and Mamdani's implicators.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.errors import InputError
from roughcut.kernels.fuzzy import GIVEN, LANES, measure_pairs_apart
from roughcut.kernels.workers import spans
from roughcut.measures.fuzzy_regions import Space
from roughcut.measures.fuzzy_relation import IMPLICATORS, T_NORMS, Relation
from roughcut.progress import advance

_BLOCK_PAIRS = 1 << 16


@dataclass(frozen=True)
class PairSpace(Space):
    """``numbers`` holds, by column, the values that the relation's function compares."""

    relation: Relation
    numbers: Mapping[int, Floats]

    def unsettled(self, rows: Integers, region: Floats) -> Integers:
        return rows

    def region(self, columns: Sequence[int], rows: Integers, *, summing: bool = False) -> Floats:
        return self._regions(columns, [[]], rows, summing)[0]

    def regions(
        self, columns: Sequence[int], candidates: Integers, rows: Integers, *, summing: bool = False
    ) -> Floats:
        return self._regions(columns, candidates[:, None].tolist(), rows, summing)

    def _regions(
        self, columns: Sequence[int], additions: list[list[int]], rows: Integers, summing: bool
    ) -> Floats:
        out, n_rows = np.empty((len(additions), rows.size)), self.targets.size
        join, imply = T_NORMS[self.relation.t_norm].join, IMPLICATORS[self.relation.implicator]

        def narrowed(alike: Floats, more: Sequence[int], own: Integers) -> Floats:
            return reduce(join, (self._alike(column, own) for column in more), alike)

        for part in spans(rows.size, _BLOCK_PAIRS // n_rows):
            advance("Comparing rows", part.start, rows.size)
            own, belongs = rows[part], self.targets
            if self.form.decision != GIVEN:
                belongs = self._similarity(self.targets[None], own, self.form.decision)
            shared = narrowed(np.ones((own.size, n_rows)), columns, own)
            for found, added in zip(out, additions, strict=True):
                short = 1 - imply(narrowed(shared, added, own), belongs)
                if summing:
                    found[part] = short.sum(axis=1)
                else:
                    worst = np.partition(short, -self.owa.size)[:, -self.owa.size :]
                    found[part] = 1 - np.sort(worst) @ self.owa[::-1]
        return out

    def _similarity(self, coordinates: Floats, own: Integers, shape: int) -> Floats:
        n_rows = coordinates.shape[1]
        padded = np.pad(coordinates, ((0, 0), (0, -n_rows % LANES)))
        distances = np.empty((own.size, padded.shape[1]))
        measure_pairs_apart(padded, own, shape, self.form, distances)
        return 1 - distances[:, :n_rows]

    def _alike(self, column: int, own: Integers) -> Floats:
        alike = self._similarity(self.coordinates[column], own, self.form.shape)
        if (values := self.numbers.get(column)) is not None:
            finite = np.isfinite(values)
            x, y = values[own][finite[own], None], values[finite]
            if x.size:
                alike[np.ix_(finite[own], finite)] = self._given(x, y)
        return alike

    def _given(self, x: Floats, y: Floats) -> Floats:
        assert callable(self.relation.relation)
        wanted = (
            "relation(x, y) gets arrays of shapes (m, 1) and (n,), and must return "
            "m x n similarities from 0 to 1"
        )
        try:
            alike = np.asarray(self.relation.relation(x, y), np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"{wanted}; it raised {error!r}.") from error
        if alike.shape != (x.size, y.size) or not np.all((alike >= 0) & (alike <= 1)):
            raise InputError(f"{wanted}.")
        return alike
