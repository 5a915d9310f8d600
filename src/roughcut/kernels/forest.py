"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006) that are used once.

The rows to be predicted go down a tree while it grows, so no tree is ever stored.
"""

from typing import NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.jit import inlined, kernel


class Lesson(NamedTuple):
    """The training rows of one tree. A row adds its ``amount`` to its ``output``'s sum."""

    rows: Integers
    outputs: Integers
    amounts: Floats
    weights: Floats


@inlined
def _draw_cut(values: Floats, rows: Integers) -> float:
    """Return a cut with rows on both sides; infinity if they all have one value."""
    low = values[rows[int(np.random.random() * rows.size)]]  # noqa: NPY002
    high = values[rows[int(np.random.random() * rows.size)]]  # noqa: NPY002
    if low == high:  # two rows that differ spare a pass
        for row in rows:
            low, high = min(low, values[row]), max(high, values[row])
    cut = low + (high - low) * np.random.random()  # noqa: NPY002
    return cut if min(low, high) <= cut < max(low, high) else np.inf


@kernel
def grow_tree(
    terms: Floats,
    lesson: Lesson,
    queries: Integers,
    least_leaf: int,
    n_tried: int,
    seed: int,
    votes: Floats,
) -> None:
    """Add each query's leaf means to ``votes``, whose rows are the last of ``terms[term, row]``.

    Of ``n_tried`` random cuts, a node takes that of least squared error (for classes, Gini's).
    ``lesson`` and ``queries`` are reordered.
    """
    np.random.seed(seed)  # noqa: NPY002 (Numba's own state, one for each thread)
    first_query, n_outputs = terms.shape[1] - len(votes), votes.shape[1]
    sums, left, order = np.empty(n_outputs), np.empty(n_outputs), np.arange(len(terms))
    met = np.empty(n_outputs, np.uint32)
    waiting = [(0, lesson.rows.size, 0, queries.size)]
    while waiting:
        start, stop, first, last = waiting.pop()
        rows, outputs = lesson.rows[start:stop], lesson.outputs[start:stop]
        amounts, weights = lesson.amounts[start:stop], lesson.weights[start:stop]
        total, pure = 0.0, True
        for output in range(n_outputs):
            sums[output] = 0
        for at in range(rows.size):
            sums[outputs[at]] += amounts[at]
            total += weights[at]
            pure &= (outputs[at] == outputs[0]) & (
                amounts[at] * weights[0] == amounts[0] * weights[at]
            )
        n_met = 0
        for output in range(n_outputs):  # of many classes, a deep node holds few
            met[n_met] = output
            n_met += n_outputs == 1 or sums[output] != 0
        present = met[:n_met]
        best, best_term, best_cut, tried = -1.0, -1, 0.0, 0
        for place in range(0 if pure or rows.size < 2 * least_leaf else order.size):
            other = place + int(np.random.random() * (order.size - place))  # noqa: NPY002
            order[place], order[other] = order[other], order[place]
            values = terms[order[place]]
            cut = _draw_cut(values, rows)
            if cut == np.inf:
                continue
            count, weight, amount = 0, 0.0, 0.0
            for output in present:
                left[output] = 0
            for at in range(rows.size):
                below = values[rows[at]] <= cut
                count += below
                weight += weights[at] * below
                if n_outputs == 1:  # a register is several times quicker than memory
                    amount += amounts[at] * below
                else:
                    left[outputs[at]] += amounts[at] * below
            left[0] += amount
            if least_leaf <= count <= rows.size - least_leaf:
                here = there = 0.0
                for output in present:
                    here += left[output] * left[output]
                    there += (sums[output] - left[output]) * (sums[output] - left[output])
                merit = here / weight + there / (total - weight)
                if merit > best:
                    best, best_term, best_cut = merit, order[place], cut
            tried += 1
            if tried >= n_tried and (best_term >= 0 or tried >= 2 * n_tried):
                break
        if best_term < 0:
            for query in queries[first:last]:
                for output in present:
                    votes[query - first_query, output] += sums[output] / total
            continue
        values, middle, between = terms[best_term], 0, first
        for at in range(rows.size):  # swapping every row leaves no branch to mispredict
            below = values[rows[at]] <= best_cut
            rows[at], rows[middle] = rows[middle], rows[at]
            outputs[at], outputs[middle] = outputs[middle], outputs[at]
            amounts[at], amounts[middle] = amounts[middle], amounts[at]
            weights[at], weights[middle] = weights[middle], weights[at]
            middle += below
        for at in range(first, last):
            below = values[queries[at]] <= best_cut
            queries[at], queries[between] = queries[between], queries[at]
            between += below
        if between > first:
            waiting.append((start, start + middle, first, between))
        if between < last:
            waiting.append((start + middle, stop, between, last))
