"""Extremely randomised trees (Geurts, Ernst and Wehenkel, 2006) that are used once.

The rows to be predicted go down a tree while it grows, so no tree is ever stored. A node tries
sixteen neighbouring terms at once, from a random one on. So ``terms[row, term]`` must be in a
random order, and go on for ``LANES`` more that repeat it from the start.
"""

from typing import Any, NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.jit import inlined, kernel
from roughcut.kernels.simd import at_most, less_bits, load, popcount, spread, store

LANES = 16


class Lesson(NamedTuple):
    """The training rows of one tree. A row adds its ``amount`` to its ``output``'s sum."""

    rows: Integers
    outputs: Integers
    amounts: Floats
    weights: Floats


@inlined
def _draw(state: int, count: Any) -> tuple[int, int]:
    """Step a congruential generator; return its state and a number below ``count``."""
    state = state * 6364136223846793005 + 1442695040888963407
    return state, (((state >> 33) & 0x7FFFFFFF) * count) >> 31


@inlined
def _filled(number: Any) -> Any:
    return spread(np.float32(number))


@inlined
def _tally(lesson: Lesson, start: int, stop: int, sums: Floats) -> tuple[float, bool]:
    """Add a node's rows to ``sums``; return their weight, and whether they all agree."""
    _, outputs, amounts, weights = lesson
    total, amount, pure = 0.0, 0.0, True
    for at in range(start, stop):
        total += weights[at]
        pure &= (outputs[at] == outputs[start]) & (
            amounts[at] * weights[start] == amounts[start] * weights[at]
        )
        if sums.size == 1:  # a register is several times quicker than memory
            amount += amounts[at]
        else:
            sums[outputs[at]] += amounts[at]
    sums[0] += amount
    return total, pure


@inlined
def _ends(terms: Floats, term: int, rows: Integers, start: int, stop: int, state: int) -> Any:
    """Return, for each term, two values of a node to cut between; and the next state."""
    state, one = _draw(state, np.int64(stop - start))
    state, other = _draw(state, np.int64(stop - start))
    first = load(terms, rows[start + np.uint64(one)] * terms.shape[1] + term)
    second = load(terms, rows[start + np.uint64(other)] * terms.shape[1] + term)
    low, high = min(first, second), max(first, second)
    if less_bits(low, high) != (1 << LANES) - 1:  # two rows that differ spare a pass
        least, most, tied = low, high, at_most(high, low)
        for at in range(start, stop):
            values = load(terms, rows[at] * terms.shape[1] + term)
            least, most = min(least, values), max(most, values)
        low, high = low + tied * (least - low), high + tied * (most - high)
    return low, high, state


@kernel
def grow_tree(
    terms: Floats,
    lesson: Lesson,
    queries: Integers,
    least_leaf: int,
    n_tried: int,
    lots: Floats,
    state: int,
    votes: Floats,
) -> None:
    """Add each query's leaf means to ``votes``, whose rows are the last of ``terms``.

    Of ``n_tried`` random cuts, a node takes that of least squared error (for classes, Gini's).
    ``lots`` are uniform numbers and ``state`` is a seed. ``lesson`` and ``queries`` are reordered.
    """
    rows, outputs, amounts, weights = lesson
    width, first_query, n_outputs = terms.shape[1], len(terms) - len(votes), votes.shape[1]
    n_terms, zero = width - LANES, _filled(0)
    sums, met = np.zeros(n_outputs), np.empty(n_outputs, np.uint32)
    left, lanes = np.empty(n_outputs * LANES, np.float32), np.empty(2 * LANES, np.float32)
    waiting = np.empty((rows.size + 1, 4), np.uint64)
    waiting[0, 0], waiting[0, 1], waiting[0, 2], waiting[0, 3] = 0, rows.size, 0, queries.size
    n_waiting = 1
    while n_waiting:
        n_waiting -= 1
        start, stop = waiting[n_waiting, 0], waiting[n_waiting, 1]
        first, last = waiting[n_waiting, 2], waiting[n_waiting, 3]
        total, pure = _tally(lesson, start, stop, sums)
        size, n_met = np.int64(stop - start), 0
        for output in range(n_outputs):  # of many classes, a deep node holds few
            met[n_met] = output
            n_met += sums[output] != 0
        best, best_term, best_cut, tried = np.float32(-1), -1, np.float32(0), 0
        state, origin = _draw(state, n_terms)
        for passed in range(0, 0 if pure or size < 2 * least_leaf else n_terms, LANES):
            term = origin + passed - n_terms * (origin + passed >= n_terms)
            low, high, state = _ends(terms, term, rows, start, stop, state)
            state, lot = _draw(state, lots.size - LANES)
            cuts = low + (high - low) * load(lots, lot)
            count = weight = surplus = zero
            for place in range(n_met):
                store(left, met[place] * LANES, zero)
            mean = np.float32(sums[0] / total)
            for at in range(start, stop):
                below = at_most(load(terms, rows[at] * width + term), cuts)
                count, weight = count + below, weight + below * spread(weights[at])
                if n_outputs == 1:  # taken from the mean, lest rounding swallow a small spread
                    surplus = surplus + below * spread(amounts[at] - mean * weights[at])
                else:
                    own = outputs[at] * LANES
                    store(left, own, load(left, own) + below * spread(amounts[at]))
            here = there = surplus * surplus
            for place in range(n_met if n_outputs > 1 else 0):
                part = load(left, met[place] * LANES)
                rest = _filled(sums[met[place]]) - part
                here, there = here + part * part, there + rest * rest
            store(lanes, 0, here / weight + there / (_filled(total) - weight))
            store(lanes, LANES, cuts)
            smaller = min(count, _filled(size) - count)
            allowed = less_bits(_filled(least_leaf - 1), smaller)
            varied = less_bits(zero, smaller) & ((1 << min(LANES, n_terms - passed)) - 1)
            while varied and tried < n_tried * (1 + (best_term < 0)):
                lane = popcount((varied & -varied) - 1)
                varied, tried = varied & (varied - 1), tried + 1
                if allowed >> lane & 1 and lanes[lane] > best:
                    best, best_term, best_cut = lanes[lane], term + lane, lanes[LANES + lane]
            if tried >= n_tried * (1 + (best_term < 0)):
                break
        for place in range(n_met):
            share, sums[met[place]] = sums[met[place]] / total, 0
            for at in range(first, last if best_term < 0 else first):
                votes[queries[at] - first_query, met[place]] += share
        if best_term < 0:
            continue
        middle, between, term = np.uint64(start), np.uint64(first), np.uint64(best_term)
        for at in range(start, stop):  # swapping every row leaves no branch to mispredict
            goes_left = np.uint64(terms[rows[at], term] <= best_cut)
            rows[at], rows[middle] = rows[middle], rows[at]
            outputs[at], outputs[middle] = outputs[middle], outputs[at]
            amounts[at], amounts[middle] = amounts[middle], amounts[at]
            weights[at], weights[middle] = weights[middle], weights[at]
            middle += goes_left
        for at in range(first, last):
            goes_left = np.uint64(terms[queries[at], term] <= best_cut)
            queries[at], queries[between] = queries[between], queries[at]
            between += goes_left
        for side in (start, middle, first, between), (middle, stop, between, last):
            for place in range(4):
                waiting[n_waiting, place] = side[place]
            n_waiting += int(side[2] < side[3])  # a branch that no query reaches need not grow
