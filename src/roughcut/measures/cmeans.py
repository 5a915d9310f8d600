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

_SUMMARY_SLICES = 256
_MOST_CORRECTIONS, _MOST_SETBACKS = 40, 2
_WORK_PER_CALL, _WORK_PER_PART, _LEAST_PART_ROWS = 1 << 24, 1 << 20, 1024


class Rule(NamedTuple):
    """The fuzzifier ``m``, and when to stop: no membership moves by ``tol``, or steps run out."""

    m: float = 2.0
    tol: float = TOLERANCE
    most_steps: int = MOST_STEPS


class Clusters(NamedTuple):
    """``centers[cluster, axis]``, and how they were reached."""

    centers: Floats
    n_steps: int
    converged: bool


class _Part(NamedTuple):
    """Some rows as ``points[axis, row]``, padded to whole vectors."""

    n_rows: int
    points: Floats
    weights: Floats
    memberships: Floats

    @classmethod
    def of(cls, points: Floats, weights: Floats | float, n_clusters: int) -> Self:
        n_rows = points.shape[1]
        width = -(-n_rows // LANES) * LANES
        padded, masses = np.empty((len(points), width)), np.zeros(width)
        padded[:, :n_rows], padded[:, n_rows:], masses[:n_rows] = points, points[:, -1:], weights
        return cls(n_rows, padded, masses, np.zeros((n_clusters, width)))


class Points:
    """Rows of about unit size, in parts that threads share. ``read`` gives some as axes x rows."""

    def __init__(
        self,
        read: Callable[[slice], Floats],
        n_rows: int,
        centers: Floats,
        weights: Floats | None = None,
        workers: Workers | None = None,
    ) -> None:
        self._workers, self._work = workers or Workers(), centers.size * n_rows

        def part(rows: slice) -> _Part:
            return _Part.of(read(rows), 1 if weights is None else weights[rows], len(centers))

        height = max(_WORK_PER_PART // centers.size, _LEAST_PART_ROWS)
        self._parts = self._workers.map(part, spans(n_rows, height), self._work)

    @classmethod
    def of(cls, points: Floats, centers: Floats, weights: Floats | None = None) -> Self:
        """Take ``points[axis, row]``, to be clustered from ``centers`` or others of their shape."""
        return cls(lambda rows: points[:, rows], points.shape[1], centers, weights)

    def iterate(self, centers: Floats, rule: Rule, drift: Floats | None = None) -> Clusters:
        """Alternate memberships and centres. ``drift`` is added to the centres at each step."""
        drift = np.zeros_like(centers) if drift is None else drift
        # Several parts must meet after each step; a single one need only let Ctrl-C through.
        most_at_once = 1 + _WORK_PER_CALL // self._work if len(self._parts) == 1 else 1
        n_steps, move = 0, np.inf
        while n_steps < rule.most_steps and move >= rule.tol:
            allowed = rule._replace(most_steps=min(rule.most_steps - n_steps, most_at_once))
            step = partial(_iterate, centers, allowed, drift, not n_steps)
            found, masses, taken, moves = zip(
                *self._workers.map(step, self._parts, self._work), strict=True
            )
            shares = np.array(masses)[:, :, None] + 1e-300
            centers = (found * (shares / shares.sum(axis=0))).sum(axis=0)
            n_steps, move = n_steps + taken[0], max(moves)
        return Clusters(centers, n_steps, move < rule.tol)

    def step(self, centers: Floats, m: float) -> Floats:
        """Return the centres one step on."""
        return self.iterate(centers, Rule(m, 0.0, 1)).centers

    def memberships(self, centers: Floats, m: float) -> Floats:
        """Return clusters x rows."""
        self.step(centers, m)
        return np.hstack([part.memberships[:, : part.n_rows] for part in self._parts])


def _iterate(
    centers: Floats, rule: Rule, drift: Floats, afresh: bool, part: _Part
) -> tuple[Floats, Floats, int, float]:
    """Return a part's new centres, the mass behind each, the steps taken and the last move."""
    if afresh:
        part.memberships.fill(0)
    centers, masses = centers.copy(), np.empty(len(centers))
    how = float(rule.m), float(rule.tol), int(rule.most_steps), drift
    done = iterate_cmeans(part.points, part.weights, *how, centers, part.memberships, masses)
    return centers, masses, *done


def settle(points: Points, summary: Points | None, centers: Floats, rule: Rule) -> Clusters:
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


def cluster_column(values: Floats, n_clusters: int, rule: Rule) -> tuple[Clusters, Floats]:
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
