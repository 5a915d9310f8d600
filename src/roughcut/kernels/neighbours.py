"""Votes of a row's neighbours, never counting rows of its own group.

Two rows are ``min((a - b)², cap)`` apart on a column, so categories, placed far
from each other, all differ by the cap. ``places`` is columns x rows and ``metric`` holds each
column's weight and cap. Rows come in 64s; padding has group -1. ``rows`` holds each one's weight
and outcome.
"""

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.jit import kernel
from roughcut.kernels.simd import less_bits, load, popcount, spread, store

LANES = 16
# A candidate is tried at these multiples of the least weight; squaring gives each from the last.
WEIGHT_STEPS = (1, 2, 4, 8)
_BARRED = 1e4


@kernel
def measure_distances(
    places: Floats, metric: Floats, groups: Floats, query: int, distances: Floats, least: Floats
) -> None:
    """Write each row's distance from a query, and the two least of each lane."""
    one, barred = spread(np.float32(1)), spread(np.float32(_BARRED))
    own_group = spread(groups[query])
    for row in range(0, groups.size, LANES):
        group = load(groups, row)
        apart = min((group - own_group) * (group - own_group), min(group + one, one))
        store(distances, row, (one - apart) * barred)
    for column in range(places.shape[0]):
        own = spread(places[column, query])
        weight, cap = spread(metric[column, 0]), spread(metric[column, 1])
        for row in range(0, groups.size, LANES):
            apart = load(places, column * groups.size + row) - own
            store(distances, row, load(distances, row) + weight * min(apart * apart, cap))
    first = second = barred
    for row in range(0, groups.size, LANES):
        distance = load(distances, row)
        first, second = min(first, distance), min(second, max(first, distance))
    store(least, 0, first)
    store(least, LANES, second)


@kernel
def draw_neighbours(
    places: Floats,
    metric: Floats,
    groups: Floats,
    lots: Floats,
    queries: Integers,
    found: Integers,
    nearness: Floats,
) -> None:
    """Pick a bounded set of each query's neighbours that weighs as all of them do.

    At a distance ``x`` beyond the nearest, a row counts ``(1 - x/32)^32``: near ``exp(-x)``, by
    multiplications alone. Near rows are all taken. Far ones are drawn by ``lots`` (two a row, from
    0 to 1) in proportion to their weight, and stand for the rest. The last of ``found`` counts
    the picks; ``nearness`` gets each one's weight and ``x``.
    """
    n_rows, most = groups.size, found.shape[1]
    distances, weights = np.empty(n_rows, np.float32), np.empty(n_rows, np.float32)
    lanes = np.empty(2 * LANES, np.float32)
    one, floor, step = spread(np.float32(1)), spread(np.float32(0.25)), spread(np.float32(1 / 32))
    for number in range(queries.size):
        measure_distances(places, metric, groups, queries[number], distances, lanes)
        nearest = np.float32(_BARRED / 2)
        for lane in range(LANES):
            nearest = lanes[lane] if lanes[lane] < nearest else nearest
        totals = spread(np.float32(0))
        for row in range(0, n_rows, LANES):
            weight = max(one - (load(distances, row) - spread(nearest)) * step, floor)
            for _ in range(5):
                weight = weight * weight
            store(weights, row, weight)
            totals = totals + weight
        store(lanes, 0, totals)
        total = np.float32(0)
        for lane in range(LANES):
            total += lanes[lane]
        unit = np.float32((total / (0.8 * most) if n_rows >= most else 0.0) + 1e-3)
        count, shift = 0, queries[number] * 7919 % n_rows
        for start in range(0, n_rows, 4 * LANES):
            picks = 0
            for row in range(0, 4 * LANES, LANES):
                bar = load(lots, shift + start + row) * spread(unit)
                picks |= less_bits(bar, load(weights, start + row)) << row
            while picks and count < most - 1:
                pick = np.uint64(start + popcount((picks & -picks) - 1))
                picks &= picks - 1
                found[number, count] = pick
                nearness[number, count, 0] = weights[pick] if weights[pick] > unit else unit
                nearness[number, count, 1] = distances[pick] - nearest
                count += 1
        found[number, most - 1] = count


@kernel
def vote_with_candidates(
    candidates: Floats,
    caps: Floats,
    rows: Floats,
    by_class: bool,
    queries: Integers,
    found: Integers,
    nearness: Floats,
    votes: Floats,
) -> None:
    """Sum the neighbours' weights, and their weighted outcomes, with each candidate added.

    ``candidates`` is blocks x rows x 16 columns, scaled so that a squared difference is x/n at
    the least weight. ``by_class`` turns the outcome
    into whether it equals the query's. ``votes[query, block, step, 0]`` gets the weights and
    ``[..., 1]`` the outcomes. One more block tries no column, but tightens the present ones by
    the factors in the last sixteen ``caps``.
    """
    n_blocks, n_rows = candidates.shape[0], candidates.shape[1]
    masses, outcomes = np.empty(found.shape[1], np.float32), np.empty(found.shape[1], np.float32)
    zero, one, floor = spread(np.float32(0)), spread(np.float32(1)), spread(np.float32(0.3))
    for block in range(n_blocks + 1):
        cap = load(caps, block * LANES)
        for number in range(queries.size):
            query, count = queries[number], found[number, found.shape[1] - 1]
            for pick in range(count):
                row = np.uint32(found[number, pick])
                masses[pick] = nearness[number, pick, 0] * rows[row, 0]
                outcomes[pick] = rows[row, 1] == rows[query, 1] if by_class else rows[row, 1]
            own = load(candidates, (block * n_rows + query) * LANES) if block < n_blocks else zero
            w1 = w2 = w3 = w4 = o1 = o2 = o3 = o4 = zero
            for pick in range(count):
                if block < n_blocks:
                    apart = load(candidates, (block * n_rows + found[number, pick]) * LANES) - own
                    near = max(one - min(apart * apart, cap), floor)
                else:
                    near = max(one - spread(nearness[number, pick, 1]) * cap, floor)
                mass, outcome = spread(masses[pick]), spread(masses[pick] * outcomes[pick])
                near = near * near
                near = near * near
                w1, o1 = w1 + near * mass, o1 + near * outcome
                near = near * near
                w2, o2 = w2 + near * mass, o2 + near * outcome
                near = near * near
                w3, o3 = w3 + near * mass, o3 + near * outcome
                near = near * near
                w4, o4 = w4 + near * mass, o4 + near * outcome
            start = (number * (n_blocks + 1) + block) * 8 * LANES
            for sums in (w1, o1, w2, o2, w3, o3, w4, o4):
                store(votes, start, sums)
                start += LANES
