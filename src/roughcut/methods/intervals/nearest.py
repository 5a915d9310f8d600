"""The repaired search: the truly nearest patterns, of every class, vote by their distance."""

import numpy as np

from roughcut.arrays import Integers, aligned_empty, stable_order, starts_of
from roughcut.kernels.nearest_patterns import FAR, LANES, find_nearest
from roughcut.methods.intervals.metric import IntervalMetric
from roughcut.methods.intervals.trie import Trie, Votes

# A pattern at the edge of the neighbourhood has exp(-DECAY) of the nearest one's say.
DECAY = 3.5
# Even if no run can be skipped, a batch takes a fraction of a second.
_BATCH_CELLS, _MOST_QUERIES = 1 << 32, 1024
_SORTED_LEVELS = 6


class NearestSearch:
    """Holds each class's leaves as points, in the trie's order, with a box around each run."""

    def __init__(
        self, trie: Trie, metric: IntervalMetric, n_classes: int, n_neighbors: int
    ) -> None:
        self.metric, self._n_neighbors = metric, min(n_neighbors, int(trie.sizes.sum()))
        members = np.bincount(trie.labels, minlength=n_classes)
        self._class_starts = starts_of(-(-members // LANES))
        room = np.diff(self._class_starts) * LANES
        slots = np.arange(room.sum()) - np.repeat(self._class_starts[:-1] * LANES, room)
        last = np.repeat(members - 1, room)
        by_class = stable_order(trie.labels)
        # A class's last run is filled up with copies that stand for no rows.
        self._leaves = by_class[np.minimum(slots, last) + np.repeat(starts_of(members)[:-1], room)]
        self._sizes = np.where(slots <= last, trie.sizes[self._leaves], 0)
        points = metric.locate(np.take(trie.levels, self._leaves, axis=1))
        self._points = _in_lanes(points)
        runs = np.arange(0, points.shape[1], LANES)
        ends = (end.reduceat(points, runs, axis=1) for end in (np.minimum, np.maximum))
        self._boxes = _in_lanes(np.array(list(ends)))
        self.batch = int(np.clip(_BATCH_CELLS // points.size, 1, _MOST_QUERIES))

    def votes(self, codes: Integers) -> Votes:
        """Find the patterns of the nearest rows, with all their ties, and each class's nearest."""
        # Queries in the trie's order visit the same runs in turn, which keeps those in cache.
        order = np.lexsort(codes[_SORTED_LEVELS - 1 :: -1].astype(np.uint16))
        queries = self.metric.locate(codes).T[order].copy(order="C")
        costs = [axis.cost for axis in self.metric.axes]
        probe = aligned_empty((2, len(costs), LANES), np.int16)
        probe[1] = [[cost or 0] for cost in costs]
        index = (self._points, self._sizes, self._boxes, self._class_starts)
        job = (*index, probe, costs.count(None))
        found = np.empty((self._sizes.size + 64 * len(queries), 3), np.int32)
        ends = np.empty((len(queries), 3), np.int64)
        parts, done = [], 0
        while done < len(queries):
            count = find_nearest(*job, queries[done:], self._n_neighbors, found, ends[done:])
            stops = ends[done : done + count, 0]
            owners = np.repeat(np.arange(done, done + count), np.diff(stops, prepend=0))
            parts.append(np.vstack([owners, found[: stops[-1], :2].T]))
            done += count
        owners, points, distances = np.concatenate(parts, axis=1)
        least, radius = ends[owners, 1], ends[owners, 2]
        nearness = np.exp(-DECAY * (distances - least) / np.maximum(radius - least, 1))
        figures = {"distance": distances / FAR}
        return Votes(order[owners], self._leaves[points], self._sizes[points] * nearness, figures)


def _in_lanes(points: Integers) -> Integers:
    """Lay ``points[..., axis, point]`` out as ``[..., run, axis, lane]``."""
    padding = np.zeros((*points.shape[:-1], -points.shape[-1] % LANES), np.int16)
    runs = np.concatenate([points, padding], axis=-1).reshape(*points.shape[:-1], -1, LANES)
    laid = aligned_empty(runs.swapaxes(-2, -3).shape, np.int16)
    laid[:] = runs.swapaxes(-2, -3)
    return laid
