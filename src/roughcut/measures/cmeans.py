"""Fuzzy c-means on arrays (Bezdek, 1981)."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from roughcut.arrays import Floats
from roughcut.kernels.cmeans import LANES, iterate_cmeans
from roughcut.kernels.workers import Workers, spans

TOLERANCE = 1e-9
MOST_STEPS = 10_000

_CACHED_CELLS = 1 << 17
_SUMMARY_SLICES = 256
_MOST_CORRECTIONS, _MOST_SETBACKS = 40, 2
_WORK_PER_CALL, _WORK_PER_PART, _LEAST_PART_ROWS = 1 << 24, 1 << 20, 1024


class Iteration(NamedTuple):
    """The fuzzifier ``m``, and when to stop: no membership moves by ``tol``, or steps run out."""

    m: float = 2.0
    tol: float = TOLERANCE
    most_steps: int = MOST_STEPS


class Clusters(NamedTuple):
    """``centers[cluster, axis]``, and how they were reached."""

    centers: Floats
    n_steps: int
    converged: bool


class Points:
    """Rows of about unit size, in parts that threads share. ``read`` gives some as axes x rows.

    The parts are equally long and hold whole vectors; their padding weighs nothing.
    """

    def __init__(
        self,
        read: Callable[[slice], Floats],
        n_rows: int,
        centers: Floats,
        weights: Floats | None = None,
        workers: Workers | None = None,
    ) -> None:
        self._workers, self._work = workers or Workers(), centers.size * n_rows
        n_clusters, n_axes = centers.shape
        n_parts = -(-n_rows // max(_WORK_PER_PART // centers.size, _LEAST_PART_ROWS))
        height = -(-n_rows // (n_parts * LANES)) * LANES
        self._parts = spans(n_rows, height)
        # One large array gets large pages, which fresh memory needs far fewer of.
        self._points = np.empty((len(self._parts), n_axes, height))
        self._weights = np.zeros((len(self._parts), height))
        self._memberships = np.empty((len(self._parts), n_clusters, height))

        def fill(number: int) -> None:
            first, stop = self._parts[number].start, self._parts[number].stop
            points, size = self._points[number], stop - first
            for rows in spans(size, _CACHED_CELLS // n_axes + LANES):
                points[:, rows] = read(slice(first + rows.start, first + rows.stop))
            points[:, size:] = points[:, size - 1, None]
            self._weights[number, :size] = 1 if weights is None else weights[first:stop]

        self._map(fill)

    @classmethod
    def of(cls, points: Floats, centers: Floats, weights: Floats | None = None) -> Self:
        """Take ``points[axis, row]``, to be clustered from ``centers`` or others of their shape."""
        return cls(lambda rows: points[:, rows], points.shape[1], centers, weights)

    def iterate(self, centers: Floats, rule: Iteration, drift: Floats | None = None) -> Clusters:
        """Alternate memberships and centres. ``drift`` is added to the centres at each step."""
        drift = np.zeros_like(centers) if drift is None else drift
        # Several parts must meet after each step; a single one need only let Ctrl-C through.
        most_at_once = 1 + _WORK_PER_CALL // self._work if len(self._parts) == 1 else 1
        n_steps, move = 0, np.inf
        while n_steps < rule.most_steps and move >= rule.tol:
            allowed = rule._replace(most_steps=min(rule.most_steps - n_steps, most_at_once))
            step = partial(self._iterate, centers, allowed, drift, not n_steps)
            found, masses, taken, moves = zip(*self._map(step), strict=True)
            shares = np.array(masses)[:, :, None] + 1e-300
            centers = (found * (shares / shares.sum(axis=0))).sum(axis=0)
            n_steps, move = n_steps + taken[0], max(moves)
        return Clusters(centers, n_steps, move < rule.tol)

    def step(self, centers: Floats, m: float) -> Floats:
        """Return the centres one step on."""
        return self.iterate(centers, Iteration(m, 0.0, 1)).centers

    def memberships(self, centers: Floats, m: float) -> Floats:
        """Return clusters x rows."""
        self.step(centers, m)
        *whole, last = self._memberships
        return np.hstack([*whole, last[:, : self._parts[-1].stop - self._parts[-1].start]])

    def _map[Result](self, function: Callable[[int], Result]) -> list[Result]:
        return self._workers.map(function, range(len(self._parts)), self._work)

    def _iterate(
        self, centers: Floats, rule: Iteration, drift: Floats, afresh: bool, number: int
    ) -> tuple[Floats, Floats, int, float]:
        """Return a part's new centres, the mass behind each, the steps taken and the last move."""
        memberships = self._memberships[number]
        if afresh:
            memberships.fill(0)
        centers, masses = centers.copy(), np.empty(len(centers))
        points, weights = self._points[number], self._weights[number]
        how = float(rule.m), float(rule.tol), int(rule.most_steps), drift
        return centers, masses, *iterate_cmeans(points, weights, *how, centers, memberships, masses)


def settle(points: Points, summary: Points | None, centers: Floats, rule: Iteration) -> Clusters:
    """Iterate until the memberships of ``points`` rest.

    Most steps are taken on the ``summary``, corrected again and again for what it gets wrong.
    """
    if summary is None:
        return points.iterate(centers, rule)
    finely = rule._replace(tol=rule.tol / 16)
    tried, n_steps, _ = summary.iterate(centers, finely)
    least, setbacks = np.inf, 0
    for _ in range(_MOST_CORRECTIONS):
        stepped = points.step(tried, rule.m)
        miss = np.abs(stepped - tried).max()
        centers, least = (stepped, miss) if miss < least else (centers, least)
        setbacks += miss > least
        if miss <= finely.tol or setbacks > _MOST_SETBACKS:
            break
        tried = summary.iterate(tried, finely, stepped - summary.step(tried, rule.m)).centers
    found = points.iterate(centers, rule)
    return found._replace(n_steps=min(n_steps + found.n_steps, rule.most_steps))


def cluster_column(values: Floats, n_clusters: int, rule: Iteration) -> tuple[Clusters, Floats]:
    """Cluster values from 0 to 1, starting at the midpoints of equal slices of that range.

    There are no more clusters than distinct values. Also returns the memberships.
    """
    ordered = np.sort(values)
    firsts = np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1])))
    n_clusters = min(n_clusters, firsts.size)
    centers = (np.arange(n_clusters)[:, None] + 0.5) / n_clusters
    points, summary = Points.of(values[None], centers), None
    if values.size > 8 * _SUMMARY_SLICES:
        if firsts.size > 4 * _SUMMARY_SLICES:
            # Slices of equal count serve the bulk, and of equal width the tails.
            cuts = np.arange(_SUMMARY_SLICES) / _SUMMARY_SLICES
            firsts = np.union1d((cuts * values.size).astype(int), np.searchsorted(ordered, cuts))
        sizes = np.diff(firsts, append=values.size).astype(np.float64)
        summary = Points.of((np.add.reduceat(ordered, firsts) / sizes)[None], centers, sizes)
    found = settle(points, summary, centers, rule)
    return found, points.memberships(found.centers, rule.m)
