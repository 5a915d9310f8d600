"""Fuzzy positive regions of a set of columns, and of that set with each candidate added."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np

from roughcut.arrays import Floats, Integers, repeated_values
from roughcut.kernels.fuzzy import LANES, LEAF_GROUPS, Form, Tree, search_tree, sweep_columns
from roughcut.kernels.hashing import hash_rows
from roughcut.kernels.kd_order import order_points
from roughcut.kernels.workers import Workers, spans
from roughcut.progress import advance

_LEAF = LEAF_GROUPS * LANES
# A subtree of so many rows fits in cache, and is one thread's task.
_BRANCH = 512 * _LEAF
_MOST_WALKED_TOGETHER = 64 * LANES
_MOST_SEPARATED_CLASSES = 4
# What a row costs in building a tree, in the units of ``search_tree``.
_WORK_TO_BUILD = 200
_TRIAL_ROWS = 32
_WORK_PER_CALL = 20_000_000


@dataclass(frozen=True)
class Space:
    """Rows as ``coordinates[column, coordinate, row]``, with a target for each.

    ``n_classes`` is 0 unless the targets are class numbers. ``owa`` weighs each row's least
    implications, the very least first.
    """

    coordinates: Floats
    targets: Floats
    n_classes: int
    form: Form
    owa: Floats
    workers: Workers

    def unsettled(self, rows: Integers, region: Floats) -> Integers:
        """Return the rows that further columns can still move.

        A row that reached 1 has no row of another class within reach, so it is nobody's nearest
        either, and takes no further part.
        """
        return rows[region < 1]

    def region(self, columns: Sequence[int], rows: Integers, *, summing: bool = False) -> Floats:
        """Return the lower approximation that ``columns`` give, among ``rows`` alone.

        With ``summing``, a row gets its total similarity to rows of other classes instead.
        """
        out = np.empty(rows.size)
        self._alone(columns, rows, summing, out)
        return out

    def regions(
        self, columns: Sequence[int], candidates: Integers, rows: Integers, *, summing: bool = False
    ) -> Floats:
        """Return ``region`` with each candidate added in turn, as candidates x rows."""
        out = np.empty((candidates.size, rows.size))
        simple = self.coordinates.shape[1] == self.owa.size == 1
        if simple and self.n_classes and not columns and not summing:
            self._sweep(candidates, rows, out)
            return out
        if candidates.size == 1:
            self._alone([*columns, candidates[0]], rows, summing, out[0])
            return out
        tree = _RowTree(self, self._points(columns, rows), rows, np.ones(rows.size), summing)

        def alone(place: int) -> float:
            advance("Trying columns", place, candidates.size)
            return self._alone([*columns, candidates[place]], rows, summing, out[place])

        def together(part: slice) -> None:
            # Where many rows tie on ``columns``, a tree for each candidate prunes far better.
            walk, others = _Walk(tree, candidates[part]), range(part.start + 1, part.stop)
            if walk.work > 2 * _WORK_TO_BUILD * out[part].size and (
                len(others) * alone(part.start) < walk.work
            ):
                self.workers.map(alone, others, walk.work)
            else:
                walk.run(out[part])

        self.workers.map(together, spans(candidates.size, _MOST_WALKED_TOGETHER), 10 * out.size)
        return out

    def _points(self, columns: Sequence[int], rows: Integers) -> Floats:
        """Stack the columns' coordinates and the target. No columns are as one constant."""
        depth = self.coordinates.shape[1]
        points = np.zeros((max(len(columns), 1) * depth + 1, rows.size))
        for place, column in enumerate(columns):
            points[place * depth : (place + 1) * depth] = self.coordinates[column].take(rows, 1)
        points[-1] = self.targets[rows]
        return points

    def _alone(self, columns: Sequence[int], rows: Integers, summing: bool, out: Floats) -> float:
        """Walk a tree of the distinct rows, however heavy the ties, and return the work."""
        points = self._points(columns, rows)
        hashes = np.zeros(rows.size, np.uint64)
        salts = np.random.default_rng(0).integers(2**64, size=len(points), dtype=np.uint64)
        hash_rows(points, salts, hashes)
        kinds: Integers | slice = slice(None)
        distinct, copies = rows, np.ones(rows.size, np.intp)
        if repeated_values(hashes).size:
            _, kinds, copies = np.unique(hashes, return_inverse=True, return_counts=True)
            examples = np.empty(copies.size, np.intp)
            examples[kinds] = np.arange(rows.size)
            points, distinct = points.take(examples, 1), rows[examples]
        found = np.empty((1, copies.size))
        walk = _Walk(_RowTree(self, points, distinct, copies, summing), None)
        walk.run(found)
        out[:] = found[0, kinds]
        return walk.work + _WORK_TO_BUILD * rows.size

    def _sweep(self, candidates: Integers, rows: Integers, out: Floats) -> None:
        classes = self.targets[rows]

        def sweep(part: slice) -> None:
            values = self.coordinates[candidates[part], 0].take(rows, 1)
            sweep_columns(values, np.argsort(values), classes, self.form, out[part])

        self.workers.map(sweep, spans(candidates.size, (1 << 14) // rows.size), 10 * out.size)


class _RowTree:
    """Some rows in the order of a k-d tree, padded to whole leaves, and its boxes."""

    def __init__(
        self, space: Space, points: Floats, rows: Integers, copies: Floats | Integers, summing: bool
    ) -> None:
        self.space, self.owa = space, space.owa[: 0 if summing else None]
        order, edges = np.arange(rows.size), [0, rows.size]
        if 0 < space.n_classes <= _MOST_SEPARATED_CLASSES:  # a row then skips its whole class
            members = [np.flatnonzero(points[-1] == label) for label in range(space.n_classes)]
            order = np.concatenate(members)
            edges = np.cumsum([0, *map(len, members)]).tolist()
        _order(points[:-1] if space.n_classes else points, order, edges, space.workers)
        self.places = np.empty(rows.size, np.intp)
        self.places[order] = np.arange(rows.size)
        padded = _pad(order, _LEAF)
        self.rows, self.boxes = rows[padded], _bound(points, padded, space.workers)
        self.weights = np.zeros(0 if self.owa.size == 1 else padded.size)
        if self.weights.size:
            self.weights[: order.size] = copies[order]


class _Walk:
    """Every row's search of a tree, for some candidates or none. A trial estimates its ``work``."""

    def __init__(self, tree: _RowTree, candidates: Integers | None) -> None:
        space, n_rows = tree.space, tree.places.size
        n_tiles = 1 if candidates is None else -(-candidates.size // LANES)
        tiles = np.zeros((n_tiles, tree.rows.size, space.coordinates.shape[1], LANES))

        def lay_out(job: tuple[int, slice]) -> None:
            assert candidates is not None
            (tile, part), (_, depth, length) = job, space.coordinates.shape
            columns = candidates[tile * LANES : (tile + 1) * LANES]
            starts = (columns * depth + np.arange(depth)[:, None]) * length
            cells = space.coordinates.take(starts[..., None] + tree.rows[part])
            tiles[tile, part, :, : columns.size] = cells.transpose(2, 0, 1)

        if candidates is not None:
            jobs = product(range(n_tiles), spans(tree.rows.size, _BRANCH // 2))
            space.workers.map(lay_out, jobs, tiles.size)
        self._tree, self._tiles, self._found = tree, tiles, np.empty((n_rows, n_tiles * LANES))
        trial = np.linspace(0, n_rows, 2 * _TRIAL_ROWS, endpoint=False, dtype=int)[1::2].tolist()
        self.work: float = n_rows * _WORK_TO_BUILD
        if n_rows > 64 * _TRIAL_ROWS:
            self.work = n_rows * sum(self._search(slice(x, x + 1)) for x in trial) / _TRIAL_ROWS

    def run(self, out: Floats) -> None:
        """Fill ``out[candidate, row]``."""
        places, n_rows = self._tree.places, len(self._found)
        size = min(int(_WORK_PER_CALL * n_rows / self.work), max(128, n_rows // 16))
        self._tree.space.workers.map(self._search, spans(n_rows, size), 4 * self.work)

        def put_back(part: slice) -> None:
            out[:, part] = self._found.take(places[part], 0)[:, : len(out)].T

        self._tree.space.workers.map(put_back, spans(n_rows, (1 << 15) // len(out)), out.size)

    def _search(self, part: slice) -> int:
        tree, form = self._tree, self._tree.space.form
        return search_tree(
            tree.boxes,
            self._tiles,
            tree.weights,
            tree.owa,
            form,
            part.start,
            part.stop,
            self._found,
        )


def _pad(items: Integers, multiple: int) -> Integers:
    return np.concatenate((items, np.full(-items.size % multiple, items[-1])))


def _order(axes: Floats, order: Integers, edges: list[int], workers: Workers) -> None:
    """Arrange each run of ``order`` as a k-d tree: first into branches, then each of those."""

    def finish(ends: tuple[int, int]) -> None:
        rows, offset = order[slice(*ends)], ends[0] % _BRANCH
        own = np.arange(-offset, rows.size)  # the offset keeps the leaves aligned
        order_points(axes.take(rows, 1), own, offset, own.size, _LEAF)
        rows[:] = rows[own[offset:]]

    work = 20 * order.size
    workers.map(lambda ends: order_points(axes, order, *ends, _BRANCH), pairwise(edges), work)
    workers.map(finish, pairwise(sorted({*edges, *range(0, order.size, _BRANCH)})), work)


def _bound(points: Floats, order: Integers, workers: Workers) -> Tree:
    """Bound the leaves of the ordered points by boxes, and those by boxes, eight at a time."""
    n_row_groups, n_axes = order.size // LANES, len(points)
    counts = [order.size // _LEAF]
    while counts[-1] > LANES:
        counts.append(-(-counts[-1] // LANES))
    firsts = np.cumsum([0, n_row_groups, *(-(-count // LANES) for count in counts)]).tolist()
    lows, highs = np.empty((2, firsts[-1], n_axes, LANES))  # rows need no highs
    children = np.full((firsts[-1], LANES), -1)
    low, high = np.empty((2, n_axes, counts[0]))

    def grouped(boxes: Floats) -> Floats:
        return boxes.reshape(n_axes, -1, LANES).transpose(1, 0, 2)

    def fill(part: slice) -> None:
        own = points.take(order[part], 1)
        lows[part.start // LANES : part.stop // LANES] = grouped(own)
        leaves, starts = (
            slice(part.start // _LEAF, part.stop // _LEAF),
            np.arange(0, own.shape[1], _LEAF),
        )
        low[:, leaves] = np.minimum.reduceat(own, starts, axis=1)
        high[:, leaves] = np.maximum.reduceat(own, starts, axis=1)

    workers.map(fill, spans(order.size, _BRANCH), 4 * points.size)
    for level, count in enumerate(counts):
        groups, boxes = slice(firsts[level + 1], firsts[level + 2]), _pad(np.arange(count), LANES)
        lows[groups], highs[groups] = grouped(low[:, boxes]), grouped(high[:, boxes])
        step = 1 if level else LEAF_GROUPS
        children[groups].flat[:count] = firsts[level] + step * np.arange(count)
        low = np.minimum.reduceat(low, np.arange(0, count, LANES), axis=1)
        high = np.maximum.reduceat(high, np.arange(0, count, LANES), axis=1)
    return Tree(lows, highs, children, n_row_groups)
