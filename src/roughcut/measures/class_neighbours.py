"""How far new rows belong to each class's fuzzy-rough approximations, by its nearest rows."""

from typing import Any

import numpy as np

from roughcut.arrays import Floats, Integers, read_only, stable_order, starts_of
from roughcut.kernels.class_neighbours import RUN, find_least_distances
from roughcut.measures.fuzzy_sets import owa_weights


class ClassNeighbours:
    """Holds ``points[axis, row]``, which differ by at most ``caps[axis]``, class by class."""

    def __init__(self, points: Floats, caps: Floats, classes: Integers) -> None:
        self.sizes, self._caps = np.bincount(classes), caps
        n_runs = -(-self.sizes // RUN)
        labels = np.repeat(np.arange(n_runs.size), n_runs)
        done = RUN * (np.arange(labels.size) - starts_of(n_runs)[labels])
        self._classes = np.column_stack((labels, np.minimum(self.sizes[labels] - done, RUN)))
        slots = (starts_of(self.sizes)[labels] + done)[:, None] + np.arange(RUN)
        rows = stable_order(classes).take(slots, mode="clip")
        self._runs = np.ascontiguousarray(points[:, rows].transpose(1, 0, 2))

    def least_distances(self, queries: Floats, count: int) -> Floats:
        """Return so many for ``queries[axis, query]``, as queries x classes x ranks; at most 1."""
        least = np.ones((queries.shape[1], self.sizes.size, count))
        # A copy, since a model may come back from disk read-only, which would compile anew.
        classes, caps = self._classes.copy(), self._caps.copy()
        find_least_distances(read_only(self._runs), classes, caps, queries.T.copy(), least)
        return least

    def memberships(self, least: Floats, owa: Any) -> Floats:
        """Return the mean of each class's upper and lower approximation, as queries x classes.

        The upper is how near its own rows are, and the lower how far those of the others.
        """
        count = owa_weights(owa).size
        least = least[:, :, :count]
        inside, outside = (
            np.array(
                [np.pad(x := owa_weights(owa, size), (0, count + 1 - x.size)) for size in sizes]
            )
            for sizes in (self.sizes.tolist(), (self.sizes.sum() - self.sizes).tolist())
        )
        upper = 1 - (least * inside[:, :count]).sum(axis=2)
        # A class has at most half of these, so the rest are the nearest of the others.
        pooled = least.reshape(len(least), -1)
        order = np.argsort(pooled, axis=1)[:, : 2 * count]
        labels = np.arange(self.sizes.size)[:, None]
        foreign = order[:, None] // count != labels
        weights = foreign * outside[labels, np.minimum(foreign.cumsum(axis=2) - 1, count)]
        lower = (weights * np.take_along_axis(pooled, order, 1)[:, None]).sum(axis=2)
        return (upper + lower) / 2
