"""Fuzzy lower approximations by nearest-neighbour search, with no rows x rows matrix.

Everything is a *distance*, 1 - R. A row's membership of a lower approximation is the least
``I(R(x, y), A(y))`` over rows y, which grows with the distance, so a box of rows that lies
farther than the best so far is skipped. All arithmetic is float64: pruning is the only short cut.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.jit import kernel
from roughcut.kernels.simd import largest, less_bits, load, popcount, spread, store

LANES = 8
LEAF_GROUPS = 4
# Coordinates this far apart are wholly unlike under every shape.
FAR = 10.0

LINEAR, GAUSSIAN, EQUIVALENCE, GIVEN = range(4)
LUKASIEWICZ, MINIMUM, PRODUCT = range(3)

_SERIES = tuple(1 / math.factorial(power) for power in range(12, 0, -1))


class Form(NamedTuple):
    """The connectives of one search.

    ``shape`` turns a difference of coordinates into a distance, and ``decision`` does the same
    for targets; with ``GIVEN`` they are the memberships of the set to approximate.
    """

    shape: int
    t_norm: int
    kleene_dienes: bool
    decision: int
    a: float
    b: float


class Tree(NamedTuple):
    """Boxes eight to a group: ``lows[group, axis, lane]``, with the target as the last axis.

    The first ``n_row_groups`` hold single rows, ``LEAF_GROUPS`` to a leaf, and the last is the
    root. ``children`` names the first group inside each box, or is -1 for padding.
    """

    lows: Floats
    highs: Floats
    children: Integers
    n_row_groups: int


@kernel
def _distance(apart: Any, lesser: Any, shape: int, form: Form) -> Any:
    one = spread(1.0)
    near = min(apart, one)
    if shape == LINEAR:
        return near
    if shape == EQUIVALENCE:
        near = near / (spread(form.a) * (one - near) + near + spread(form.b) * lesser)
    else:
        # 1 - exp(-t²/2), from the series at 1/256 of the exponent and eight doublings.
        small = min(apart * apart, spread(FAR * FAR)) * spread(-1 / 512)
        near = spread(0.0)
        for coefficient in _SERIES:
            near = (near + spread(coefficient)) * small
        for _ in range(8):
            near = near * (near + spread(2.0))
        near = spread(0.0) - near
    return min(max(near, apart - spread(FAR - 1)), one)


@kernel
def _combine(first: Any, second: Any, form: Form) -> Any:
    """Apply the t-norm. A sum is left uncapped, since only values below 1 are ever kept."""
    if form.t_norm == LUKASIEWICZ:
        return first + second
    if form.t_norm == MINIMUM:
        return max(first, second)
    return spread(1.0) - (spread(1.0) - first) * (spread(1.0) - second)


@kernel
def _imply(distance: Any, belongs: Any, form: Form) -> Any:
    return max(distance, belongs) if form.kleene_dienes else distance + belongs


@kernel
def search_tree(
    tree: Tree,
    tiles: Floats,
    weights: Floats,
    owa: Floats,
    form: Form,
    start: int,
    stop: int,
    out: Floats,
) -> int:
    """Find the memberships of rows ``start:stop`` with each candidate added to the tree's columns.

    Candidates come eight to a tile, ``tiles[tile, row, coordinate, lane]``, and results go to
    ``out[row, tile, lane]``. One walk serves them all. A membership is the average of the least
    implications by ``owa``; if those are several, ``weights`` counts each row's copies. Without
    ``owa``, it is the weighted sum of what each row leaves short of 1. Returns the work done.
    """
    lows, highs, children, n_row_groups = tree
    n_tiles, n_rows, depth, _ = tiles.shape
    n_axes = lows.shape[1] - 1
    summing, n_least = owa.size == 0, owa.size if owa.size > 1 else 0
    plain = form.shape == LINEAR and form.t_norm == LUKASIEWICZ
    plain_tiles = plain and owa.size == 1 and depth == 1 and not form.kleene_dienes
    least = np.empty(n_tiles * n_least * LANES)  # rising, for each tile
    own, bounds = np.empty(n_axes + 1), np.empty(n_tiles)
    waiting, reaches = np.empty(128, np.int64), np.empty(128)
    near = np.empty(LEAF_GROUPS * LANES, np.int64)
    found = np.empty((3, LEAF_GROUPS * LANES))  # implication, distance, membership
    zero, one = spread(0.0), spread(1.0)
    work = 0
    for row in range(start, stop):
        for axis in range(n_axes + 1):
            own[axis] = lows[row // LANES, axis, row % LANES]
        for tile in range(n_tiles):
            store(out, (row * n_tiles + tile) * LANES, zero if summing else one)
            bounds[tile] = 1.0
        for slot in range(least.size):
            least[slot] = 1.0
        bound, target = 1.0, spread(own[n_axes])
        waiting[0], reaches[0], n_waiting = lows.shape[0] - 1, 0.0, 1
        while n_waiting:
            n_waiting -= 1
            first, reach = waiting[n_waiting], reaches[n_waiting]
            if reach >= bound:
                continue
            leaf = first < n_row_groups
            tops = lows if leaf else highs
            within = 0
            for part in range(LEAF_GROUPS if leaf else 1):
                corner = (first + part) * (n_axes + 1) * LANES
                belongs = load(lows, corner + n_axes * LANES)
                if form.decision != GIVEN:
                    apart = max(target - belongs, load(tops, corner + n_axes * LANES) - target)
                    belongs = one - _distance(apart, zero, form.decision, form)
                distance = zero
                for column in range(0, n_axes, depth):
                    apart = lesser = zero
                    for axis in range(column, column + depth):
                        here, at = spread(own[axis]), corner + axis * LANES
                        there = min(max(here, load(lows, at)), load(tops, at))
                        lesser = min(here, there)
                        apart = apart + (max(here, there) - lesser)
                    if plain:
                        distance = distance + apart
                    else:
                        distance = _combine(
                            distance, _distance(apart, lesser, form.shape, form), form
                        )
                    if column % 16 == 15 and not less_bits(distance, spread(bound)):
                        break
                implied = _imply(distance, belongs, form)
                within |= less_bits(implied, spread(bound)) << (part * LANES)
                store(found, part * LANES, implied)
                store(found, (LEAF_GROUPS + part) * LANES, distance)
                store(found, (2 * LEAF_GROUPS + part) * LANES, belongs)
            work += 4 * n_axes + 16
            n_near = popcount(within)
            for place in range(n_near):
                near[place] = popcount((within & -within) - 1)
                within &= within - 1
            if not leaf:
                # The nearest box goes on top, so that the bounds tighten early.
                base = n_waiting
                for place in range(n_near):
                    child, reach = children[first, near[place]], found[0, near[place]]
                    if child < 0:
                        continue
                    slot = n_waiting
                    while slot > base and reaches[slot - 1] < reach:
                        waiting[slot], reaches[slot] = waiting[slot - 1], reaches[slot - 1]
                        slot -= 1
                    waiting[slot], reaches[slot] = child, reach
                    n_waiting += 1
                continue
            if n_near == 0:
                continue
            bound = 0.0
            for tile in range(n_tiles):
                if bounds[tile] > reach:
                    work += 2 * n_near * depth
                    best = load(out, (row * n_tiles + tile) * LANES)
                    mine = (tile * n_rows + row) * depth * LANES
                    theirs = (tile * n_rows + first * LANES) * depth * LANES
                    if plain_tiles:
                        here = load(tiles, mine)
                        for place in range(n_near):
                            lane = np.uint64(near[place])
                            there = load(tiles, theirs + near[place] * LANES)
                            apart = max(here - there, there - here)
                            best = min(best, apart + spread(found[0, lane]))
                    for place in range(0 if plain_tiles else n_near):
                        lane = np.uint64(near[place])
                        apart = lesser = zero
                        for axis in range(depth):
                            here = load(tiles, mine + axis * LANES)
                            there = load(tiles, theirs + (near[place] * depth + axis) * LANES)
                            lesser = min(here, there)
                            apart = apart + (max(here, there) - lesser)
                        distance = _distance(apart, lesser, form.shape, form)
                        distance = _combine(spread(found[1, lane]), distance, form)
                        implied = _imply(distance, spread(found[2, lane]), form)
                        if summing:
                            weight = spread(weights[first * LANES + near[place]])
                            best = best + weight * max(one - implied, zero)
                        elif n_least:
                            for _ in range(min(int(weights[first * LANES + near[place]]), n_least)):
                                carried = implied
                                for slot in range(tile * n_least, (tile + 1) * n_least):
                                    held = load(least, slot * LANES)
                                    best, carried = min(held, carried), max(held, carried)
                                    store(least, slot * LANES, best)
                        else:
                            best = min(best, implied)
                    store(out, (row * n_tiles + tile) * LANES, best)
                    bounds[tile] = 1.0 if summing else largest(best)
                bound = max(bound, bounds[tile])
        for tile in range(n_tiles if n_least else 0):
            short = zero
            for rank in range(n_least):
                held = load(least, (tile * n_least + rank) * LANES)
                short = short + spread(owa[rank]) * (one - held)
            store(out, (row * n_tiles + tile) * LANES, max(one - short, zero))
    return work


@kernel
def measure_pairs_apart(
    points: Floats, rows: Integers, shape: int, form: Form, out: Floats
) -> None:
    """Write the distance of each of ``rows`` from all ``points[coordinate]``, in whole vectors."""
    depth, n_points = points.shape
    for place in range(rows.size):
        for other in range(0, n_points, LANES):
            apart = lesser = spread(0.0)
            for axis in range(depth):
                here = spread(points[axis, rows[place]])
                there = load(points, axis * n_points + other)
                lesser = min(here, there)
                apart = apart + (max(here, there) - lesser)
            store(out, place * n_points + other, _distance(apart, lesser, shape, form))


@kernel
def sweep_columns(
    values: Floats, order: Integers, classes: Floats, form: Form, out: Floats
) -> None:
    """Write each row's distance to the nearest of another class, in each column alone.

    ``order`` sorts ``values[column]``; that row lies just outside the row's run of one class.
    """
    n_rows = values.shape[1]
    beside = np.empty((3, n_rows + LANES))
    for column in range(values.shape[0]):
        rows, own = order[column], values[column]
        below, above = -2 * FAR, own[rows[-1]] + 2 * FAR
        for place in range(n_rows):
            row, before = rows[place], rows[max(place - 1, 0)]
            value = own[before]
            below = value if classes[row] != classes[before] else below
            beside[0, place], beside[1, place] = own[row], below
        for place in range(n_rows - 1, -1, -1):
            after = min(place + 1, n_rows - 1)
            value = beside[0, after]
            above = value if classes[rows[place]] != classes[rows[after]] else above
            beside[2, place] = above
        for place in range(0, n_rows, LANES):
            here, lower = load(beside, place), load(beside, n_rows + LANES + place)
            upper = load(beside, 2 * (n_rows + LANES) + place)
            down = _distance(here - lower, lower, form.shape, form)
            store(beside, place, min(down, _distance(upper - here, here, form.shape, form)))
        for place in range(n_rows):
            out[column, rows[place]] = beside[0, place]
