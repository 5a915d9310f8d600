"""The iteration of fuzzy c-means, eight rows at a time."""

import numpy as np

from roughcut.arrays import Floats
from roughcut.kernels.jit import kernel
from roughcut.kernels.simd import largest, load, spread, store

LANES = 8


@kernel
def scale_points(points: Floats, origin: Floats, unit: float) -> None:
    """Halve ``points[axis, row]``, take ``origin`` off, and divide by ``unit``."""
    for axis in range(points.shape[0]):
        own, start = points[axis], origin[axis]
        for row in range(own.size):
            # Farther out, squares would overflow, and all centres are equally near anyway.
            own[row] = min(max((own[row] / 2 - start) / unit, -1e100), 1e100)


@kernel
def iterate_cmeans(
    points: Floats,
    weights: Floats,
    m: float,
    tol: float,
    most_steps: int,
    drift: Floats,
    centers: Floats,
    memberships: Floats,
    masses: Floats,
) -> tuple[int, float]:
    """Update ``memberships[cluster, row]``, then ``centers[cluster, axis]``, until they rest.

    ``points[axis, row]`` is padded to whole vectors with weight 0. ``drift`` is added to each
    new centre, and ``masses`` gets the weight behind it. Returns the steps taken and the largest
    move of a membership in the last.
    """
    n_axes, n_rows = points.shape
    n_clusters = centers.shape[0]
    pulls, sums = np.empty((n_clusters, LANES)), np.empty((n_clusters, n_axes + 1, LANES))
    zero = spread(0.0)
    steps, move = 0, np.inf
    while steps < most_steps and move >= tol:
        for at in range(0, sums.size, LANES):
            store(sums, at, zero)
        moves = zero
        for row in range(0, n_rows, LANES):
            nearest = spread(np.inf)
            for cluster in range(n_clusters):
                square = spread(1e-200)  # a point on a centre belongs to it wholly
                for axis in range(n_axes):
                    apart = load(points, axis * n_rows + row) - spread(centers[cluster, axis])
                    square = square + apart * apart
                store(pulls, cluster * LANES, square)
                nearest = min(nearest, square)
            total = zero
            for cluster in range(n_clusters):
                store(pulls, cluster * LANES, nearest / load(pulls, cluster * LANES))
                for lane in range(0 if m == 2.0 else LANES):
                    pulls[cluster, lane] **= 1.0 / (m - 1.0)
                total = total + load(pulls, cluster * LANES)
            share = spread(1.0) / total
            for cluster in range(n_clusters):
                member = load(pulls, cluster * LANES) * share
                before = load(memberships, cluster * n_rows + row)
                moves = max(moves, max(member - before, before - member))
                store(memberships, cluster * n_rows + row, member)
                weight = member * member
                if m != 2.0:
                    for lane in range(LANES):
                        pulls[cluster, lane] = memberships[cluster, row + lane] ** m
                    weight = load(pulls, cluster * LANES)
                weight = weight * load(weights, row)
                at = cluster * (n_axes + 1) * LANES
                for axis in range(n_axes):
                    moment = weight * load(points, axis * n_rows + row)
                    store(sums, at + axis * LANES, load(sums, at + axis * LANES) + moment)
                store(sums, at + n_axes * LANES, load(sums, at + n_axes * LANES) + weight)
        for cluster in range(n_clusters):
            for axis in range(n_axes + 1):
                for lane in range(1, LANES):
                    sums[cluster, axis, 0] += sums[cluster, axis, lane]
            mass = masses[cluster] = sums[cluster, n_axes, 0]
            for axis in range(n_axes if mass > 0.0 else 0):
                centers[cluster, axis] = sums[cluster, axis, 0] / mass + drift[cluster, axis]
        steps, move = steps + 1, largest(moves)
    return steps, move
