"""Each class's nearest rows to some queries, by a sum of capped differences."""

from typing import Any

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.jit import inlined, kernel
from roughcut.kernels.simd import less_bits, load, popcount, spread, store

LANES = 8
RUN = 4 * LANES


@inlined
def _apart(here: Any, there: Any, cap: Any) -> Any:
    return min(max(here - there, there - here), cap)


@kernel
def find_least_distances(
    runs: Floats, classes: Integers, caps: Floats, queries: Floats, least: Floats
) -> None:
    """Lower the rising ``least[query, class]`` by the distances to ``runs[run, axis, row]``.

    ``classes[run]`` holds a run's class and how many of its rows are not padding. Runs go first, so
    that one stays in cache for all queries.
    """
    n_axes, last = runs.shape[1], least.shape[2] - 1
    found = np.empty(RUN)
    for run in range(len(runs)):
        label, size = classes[run]
        for query in range(len(queries)):
            first = second = third = fourth = spread(0.0)
            for axis in range(n_axes):
                here, cap = spread(queries[query, axis]), spread(caps[axis])
                at = (run * n_axes + axis) * RUN
                first = first + _apart(here, load(runs, at), cap)
                second = second + _apart(here, load(runs, at + LANES), cap)
                third = third + _apart(here, load(runs, at + 2 * LANES), cap)
                fourth = fourth + _apart(here, load(runs, at + 3 * LANES), cap)
            bound = spread(least[query, label, last])
            near = less_bits(first, bound) | less_bits(second, bound) << LANES
            near |= less_bits(third, bound) << 2 * LANES | less_bits(fourth, bound) << 3 * LANES
            near &= (1 << size) - 1
            store(found, 0, first)
            store(found, LANES, second)
            store(found, 2 * LANES, third)
            store(found, 3 * LANES, fourth)
            while near:
                distance, slot = found[popcount((near & -near) - 1)], last
                near &= near - 1
                if distance < least[query, label, last]:
                    while slot and least[query, label, slot - 1] > distance:
                        least[query, label, slot] = least[query, label, slot - 1]
                        slot -= 1
                    least[query, label, slot] = distance
