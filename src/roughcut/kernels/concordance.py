"""Counts concordant pairs with a Fenwick tree."""

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.jit import kernel


@kernel
def count_concordant(lasted: Integers, levels: Integers, weights: Floats) -> tuple[float, float]:
    """Weigh the pairs in which an event has a higher level than a later row, and all such pairs.

    ``lasted`` falls, and is even for an event. Equal levels count half.
    """
    tree, equal = np.zeros(levels.size + 1), np.zeros(levels.size)
    right = pairs = later = 0.0
    n_later = 0
    for row in range(lasted.size):
        while lasted[n_later] > lasted[row]:
            node = levels[n_later] + 1
            while node < tree.size:
                tree[node] += weights[n_later]
                node += node & -node
            equal[levels[n_later]] += weights[n_later]
            later += weights[n_later]
            n_later += 1
        if lasted[row] % 2 == 0:
            node, lower = levels[row], equal[levels[row]] / 2
            while node > 0:
                lower += tree[node]
                node -= node & -node
            right += weights[row] * lower
            pairs += weights[row] * later
    return right, pairs
