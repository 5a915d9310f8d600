"""Greedy descents of a trie that is stored as sorted patterns: a node is a run of them."""

import numpy as np

from roughcut.arrays import Flags, Integers
from roughcut.kernels.jit import kernel


@kernel
def _first_above(values: Integers, start: int, stop: int, value: int) -> int:
    while start < stop:
        middle = (start + stop) // 2
        if values[middle] > value:
            stop = middle
        else:
            start = middle + 1
    return start


@kernel
def _rows_of(tally: Integers, label: int, start: int, stop: int, held: int, held_label: int) -> int:
    """Count a class's rows in a run of leaves, without the held-out row."""
    keys, before, n_leaves = tally[0], tally[1], tally.shape[1] - 1
    first = _first_above(keys, 0, n_leaves, label * n_leaves + start - 1)
    last = _first_above(
        keys, first, min(first + stop - start, n_leaves), label * n_leaves + stop - 1
    )
    return before[last] - before[first] - (label == held_label and start <= held < stop)


@kernel
def descend(
    levels: Integers,
    labels: Integers,
    before: Integers,
    tally: Integers,
    nominal: Flags,
    queries: Integers,
    held_out: Integers,
    barred: Integers,
    found: Integers,
) -> None:
    """Follow each query's nearest children, entering none whose rows are all of its barred class.

    ``levels[level, leaf]`` are the patterns, whose leaves come preferred class first, and
    ``before`` sums their rows. ``tally`` has the sorted keys ``label * n_leaves + leaf`` and
    the rows before each. One row of the leaf ``held_out`` is left out; -1 is no leaf or class.
    ``found[query]`` gets the leaf reached (-1 if none), its rows and its strength.
    """
    depth, n_leaves = levels.shape
    path = np.empty((depth, 2), np.int64)
    for query in range(queries.shape[0]):
        held, bar = held_out[query], barred[query]
        held_label = labels[held] if held >= 0 else -1
        start, stop = 0, n_leaves
        for level in range(depth):
            codes, wanted = levels[level], queries[query, level]
            least, most, child, end = 1 << 62, 0, start, stop
            while child < end:
                after = _first_above(codes, child + 1, end, codes[child])
                apart = int(
                    codes[child] != wanted if nominal[level] else abs(codes[child] - wanted)
                )
                rows = before[after] - before[child] - (child <= held < after)
                better = rows > 0 and (apart < least or (apart == least and rows > most))
                if better and (
                    bar < 0 or _rows_of(tally, bar, child, after, held, held_label) < rows
                ):
                    least, most, start, stop = apart, rows, child, after
                child = after
            path[level, 0], path[level, 1] = start, stop
        best, most, strength = -1, 0, 0
        for leaf in range(start, stop):
            rows = before[leaf + 1] - before[leaf] - (leaf == held)
            if labels[leaf] != bar and rows > most:
                best, most = leaf, rows
        for level in range(depth if best >= 0 else 0):
            start, stop = path[level, 0], path[level, 1]
            rows = before[stop] - before[start] - (start <= held < stop)
            if _rows_of(tally, labels[best], start, stop, held, held_label) == rows:
                strength = depth - level
                break
        found[query, 0], found[query, 1], found[query, 2] = best, most, strength
