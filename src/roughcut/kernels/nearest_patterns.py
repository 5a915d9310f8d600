"""Exact search for the nearest patterns, which skips runs of leaves by their bounding boxes.

Patterns are int16 points. On the first ``n_lines`` axes two are ``|a - b|`` apart, and on the
others the axis's cost if they differ; the sum must stay below ``FAR``. Points lie ``LANES`` to a
*run*, ``points[run, axis, lane]``, and a run has one class. The runs' boxes lie likewise.
"""

from typing import Any

import numpy as np

from roughcut.arrays import Integers
from roughcut.kernels.jit import kernel
from roughcut.kernels.simd import equal_bits, load, popcount, spread, store

LANES = 32
FAR = 32767
_N_STAGES = 3


@kernel
def _measure(lows: Integers, highs: Integers, run: int, probe: Integers, n_lines: int) -> Any:
    """Return the distances from a query to a vector of boxes; a point is a box of no width.

    ``probe[0, axis]`` holds the query's value in every lane, and ``probe[1, axis]`` the cost.
    """
    n_axes = probe.shape[1]
    total, one = spread(np.int16(0)), spread(np.int16(1))
    for axis in range(n_lines):
        own, position = load(probe, axis * LANES), (run * n_axes + axis) * LANES
        total = total + (max(load(lows, position), own) - min(load(highs, position), own))
    for axis in range(n_lines, n_axes):
        own, position = load(probe, axis * LANES), (run * n_axes + axis) * LANES
        apart = max(load(lows, position), own) - min(load(highs, position), own)
        total = total + min(apart, one) * load(probe, (n_axes + axis) * LANES)
    return total


@kernel
def _within(distances: Any, limit: int) -> int:
    return equal_bits(min(distances, spread(np.int16(limit))), distances)


@kernel
def find_nearest(
    points: Integers,
    sizes: Integers,
    boxes: Integers,
    class_starts: Integers,
    probe: Integers,
    n_lines: int,
    queries: Integers,
    n_rows: int,
    found: Integers,
    ends: Integers,
) -> int:
    """List the points within the least radius that holds ``n_rows``, and each class's nearest.

    ``sizes`` counts each point's rows (0 for padding), and class ``c`` owns the runs
    ``class_starts[c]:class_starts[c + 1]``. ``found`` gets (point, distance, class), and
    ``ends[query]`` where the query's entries end, its least distance and its radius.
    Returns the number of queries done, which is fewer if ``found`` might overflow.
    """
    n_classes, lows, highs = class_starts.size - 1, boxes[0], boxes[1]
    bounds, distances = np.empty((lows.shape[0] + 1) * LANES, np.int16), np.empty(LANES, np.int16)
    # A zero, then the distances of the nearest rows so far, in order.
    ladder, nearest_of = np.empty(n_rows + LANES, np.int16), np.empty(n_classes, np.int64)
    filled = ladder[0] = 0
    for query in range(queries.shape[0]):
        if filled + sizes.size > found.shape[0]:
            return query
        for axis in range(probe.shape[1]):
            store(probe, axis * LANES, spread(queries[query, axis]))
        for shelf in range(lows.shape[0]):
            store(bounds, shelf * LANES, _measure(lows, highs, shelf, probe, n_lines))
        for rung in range(1, n_rows + 1, LANES):
            store(ladder, rung, spread(np.int16(FAR - 1)))
        first, radius = filled, FAR - 1
        # Near boxes go first, since what they hold rules most of the others out.
        for stage in range(_N_STAGES + 1):
            for label in range(n_classes):
                start, stop = class_starts[label], class_starts[label + 1]
                if stage == 0:
                    least = 1 << 62
                    for run in range(start, stop):
                        least = min(least, int(bounds[np.uint64(run)]) << 32 | run)
                    start, nearest_of[label] = least & 0xFFFFFFFF, FAR - 1
                    stop = start + (least < 1 << 62)
                limit = max(radius, nearest_of[label])
                for shelf in range(start, stop, LANES):
                    reach = limit * stage // _N_STAGES if stage else limit
                    runs = _within(load(bounds, shelf), reach) & (1 << min(stop - shelf, LANES)) - 1
                    while runs:
                        run = shelf + popcount((runs & -runs) - 1)
                        runs &= runs - 1
                        bounds[run] = FAR
                        measured = _measure(points, points, run, probe, n_lines)
                        store(distances, 0, measured)
                        lanes = _within(measured, limit)
                        while lanes:
                            lane = popcount((lanes & -lanes) - 1)
                            point, distance = run * LANES + lane, distances[lane]
                            found[filled, 0], found[filled, 1] = point, distance
                            found[filled, 2] = label
                            filled += sizes[point] > 0
                            for _ in range(min(sizes[point], n_rows)):
                                for rung in range((n_rows - 1) // LANES * LANES, -1, -LANES):
                                    lowered = min(load(ladder, rung + 1), spread(distance))
                                    store(ladder, rung + 1, max(load(ladder, rung), lowered))
                            radius = ladder[n_rows]
                            nearest_of[label] = min(nearest_of[label], distance)
                            limit = max(radius, nearest_of[label])
                            lanes &= (lanes - 1) & _within(measured, limit)
        seen, filled = filled, first
        for entry in range(first, seen):
            point, distance, label = found[entry, 0], found[entry, 1], found[entry, 2]
            found[filled, 0], found[filled, 1], found[filled, 2] = point, distance, label
            filled += distance <= max(radius, nearest_of[label])
        ends[query, 0], ends[query, 1], ends[query, 2] = filled, ladder[1], radius
    return queries.shape[0]
