"""Fuzzy c-means on arrays (Bezdek, 1981)."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from roughcut.arrays import Floats
from roughcut.kernels.cmeans import LANES, iterate_cmeans
from roughcut.kernels.workers import Workers, spans

TOLERANCE = 1e-9
MOST_STEPS = 10_000

_SUMMARY_SLICES = 256
_WORK_PER_CALL, _WORK_PER_PART, _LEAST_PART_ROWS = 1 << 24, 1 << 21, 1024


class Clusters(NamedTuple):
    """``centers[cluster, axis]`` and ``memberships[cluster, row]``."""

    centers: Floats
    memberships: Floats
    n_steps: int
    converged: bool


def cluster_points(
    points: Floats,
    centers: Floats,
    m: float,
    tol: float,
    most_steps: int,
    weights: Floats | None = None,
    drift: Floats | None = None,
    workers: Workers | None = None,
) -> Clusters:
    """Iterate on ``points[axis, row]``, which should be of about unit size, from ``centers``."""
    n_rows = points.shape[1]
    weights = np.ones(n_rows) if weights is None else weights
    drift = np.zeros_like(centers) if drift is None else drift
    workers, work = workers or Workers(), centers.size * n_rows
    parts = workers.map(
        lambda rows: _Part.of(points[:, rows], weights[rows], len(centers)),
        spans(n_rows, max(_WORK_PER_PART // centers.size, _LEAST_PART_ROWS)),
        work,
    )
    # Several parts must meet after each step; a single one need only let Ctrl-C through.
    most_at_once = 1 + _WORK_PER_CALL // work if len(parts) == 1 else 1
    n_steps, move = 0, np.inf
    while n_steps < most_steps and move >= tol:
        allowed = min(int(most_steps) - n_steps, most_at_once)
        step = partial(_iterate, centers, float(m), float(tol), allowed, drift)
        found, masses, taken, moves = zip(*workers.map(step, parts, work), strict=True)
        shares = np.array(masses)[:, :, None] + 1e-300
        centers = (found * (shares / shares.sum(axis=0))).sum(axis=0)
        n_steps, move = n_steps + taken[0], max(moves)
    memberships = np.hstack([part.memberships[:, : part.n_rows] for part in parts])
    return Clusters(centers, memberships, n_steps, move < tol)


class _Part(NamedTuple):
    """Some rows, padded to whole vectors."""

    n_rows: int
    points: Floats
    weights: Floats
    memberships: Floats

    @classmethod
    def of(cls, points: Floats, weights: Floats, n_clusters: int) -> Self:
        n_rows = weights.size
        width = -(-n_rows // LANES) * LANES
        padded, masses = np.empty((len(points), width)), np.zeros(width)
        padded[:, :n_rows], padded[:, n_rows:], masses[:n_rows] = points, points[:, -1:], weights
        return cls(n_rows, padded, masses, np.zeros((n_clusters, width)))


def _iterate(
    centers: Floats, m: float, tol: float, most_steps: int, drift: Floats, part: _Part
) -> tuple[Floats, Floats, int, float]:
    """Return a part's new centres, the mass behind each, the steps taken and the last move."""
    centers, masses = centers.copy(), np.empty(len(centers))
    how = m, tol, most_steps, drift
    done = iterate_cmeans(part.points, part.weights, *how, centers, part.memberships, masses)
    return centers, masses, *done


def cluster_column(
    values: Floats,
    n_clusters: int,
    m: float = 2.0,
    tol: float = TOLERANCE,
    most_steps: int = MOST_STEPS,
) -> Clusters:
    """Cluster values from 0 to 1, starting at the midpoints of equal slices of that range.

    There are no more clusters than distinct values. A long column is first solved on a summary,
    corrected for what the summary gets wrong, which leaves a few steps on all the rows.
    """
    ordered = np.sort(values)
    firsts = np.flatnonzero(np.concatenate(([True], ordered[1:] != ordered[:-1])))
    n_clusters = min(n_clusters, firsts.size)
    centers = (np.arange(n_clusters)[:, None] + 0.5) / n_clusters
    if values.size <= 8 * _SUMMARY_SLICES:
        return cluster_points(values[None], centers, m, tol, most_steps)
    exact = firsts.size <= 4 * _SUMMARY_SLICES
    if not exact:  # slices of equal count serve the bulk, and of equal width the tails
        cuts = np.arange(_SUMMARY_SLICES) / _SUMMARY_SLICES
        firsts = np.union1d((cuts * values.size).astype(int), np.searchsorted(ordered, cuts))
    sizes = np.diff(firsts, append=values.size).astype(np.float64)
    summary = (np.add.reduceat(ordered, firsts) / sizes)[None]
    found = cluster_points(summary, centers, m, tol / 16, most_steps, sizes)
    n_steps = found.n_steps
    for _ in range(0 if exact else 2):
        drift = cluster_points(values[None], found.centers, m, tol, 1).centers
        drift -= cluster_points(summary, found.centers, m, tol, 1, sizes).centers
        found = cluster_points(summary, found.centers, m, tol / 16, most_steps, sizes, drift)
    found = cluster_points(values[None], found.centers, m, tol, most_steps)
    return found._replace(n_steps=min(n_steps + found.n_steps, most_steps))
