"""Sums over the cells of count tables, from which entropies and chance levels follow."""

import math
from typing import NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.jit import kernel

_SMALL_COUNTS = np.arange(4096.0)
_COUNT_LOG_COUNT = _SMALL_COUNTS * np.log(np.maximum(_SMALL_COUNTS, 1))
_LOG_FACTORIAL = np.array([math.lgamma(count + 1) for count in range(1024)])

# From this expected count on, a cell's share of G is within 0.1% of its large-sample series.
_WELL_FILLED = 20.0


class Strata(NamedTuple):
    """The rows of each class that stratum ``s`` holds: ``members[starts[s]:starts[s + 1]]``.

    Columns share the expected G of small cells, ``known[firsts[s] + size]``, which is 0 until one
    has needed it. Larger sizes read the next stratum's size 0, which stays so. Threads that race
    for an entry write the same number.
    """

    members: Integers
    starts: Integers
    freedoms: Integers
    firsts: Integers
    known: Floats


@kernel
def count_log_count(count: int) -> float:
    """Return ``count * ln(count)``, which is 0 for an empty cell."""
    if count < _COUNT_LOG_COUNT.size:
        return _COUNT_LOG_COUNT[np.uint64(count)]
    return count * math.log(count)


@kernel
def sum_tables(
    counts: Integers, left_starts: Integers, right_starts: Integers, occupied: bool, sums: Floats
) -> None:
    """Sum ``count * ln(count)``, or count the occupied cells, in each of a grid of tables."""
    totals = np.empty(counts.shape[1])
    for left in range(left_starts.size - 1):
        for level in range(totals.size):
            totals[level] = 0.0
        for left_level in range(left_starts[left], left_starts[left + 1]):
            row = counts[left_level]
            if occupied:
                for level in range(totals.size):
                    totals[level] += row[level] > 0
            else:
                for level in range(totals.size):
                    totals[level] += count_log_count(row[level])
        for right in range(right_starts.size - 1):
            total = 0.0
            for level in range(right_starts[right], right_starts[right + 1]):
                total += totals[np.uint64(level)]
            sums[left, right] = total


@kernel
def sum_thin_table(
    order: Integers, starts: Integers, codes: Integers, n_codes: int, occupied: bool
) -> float:
    """Do ``sum_tables`` for a table with more cells than rows, one line of it at a time.

    Line ``j`` counts the ``codes`` of the rows ``order[starts[j]:starts[j + 1]]``.
    """
    line, total = np.zeros(n_codes, np.uint32), 0.0
    for block in range(starts.size - 1):
        for place in range(starts[block], starts[block + 1]):
            line[np.uint32(codes[order[place]])] += 1
        for place in range(starts[block], starts[block + 1]):
            code = np.uint32(codes[order[place]])
            count, line[code] = int(line[code]), 0
            total += count > 0 if occupied else count_log_count(count)
    return total


@kernel
def _log_choose(total: int, chosen: int) -> float:
    if total < _LOG_FACTORIAL.size:
        return _LOG_FACTORIAL[total] - _LOG_FACTORIAL[chosen] - _LOG_FACTORIAL[total - chosen]
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


@kernel
def expected_g(size: int, by_class: Integers) -> float:
    """Return the mean of ``2 Σ count·ln(count / expected)`` in a cell, if classes are shuffled.

    The cell's rows are drawn without replacement from a stratum that holds ``by_class``.
    """
    n_rows = 0
    for members in by_class:
        n_rows += members
    total = 0.0
    for members in by_class:
        if members == 0 or members == n_rows or size == n_rows:
            continue
        share, others = members / n_rows, n_rows - members
        mean = size * share
        if mean >= _WELL_FILLED:
            spread = (1.0 - share) * (n_rows - size) / (n_rows - 1)
            skew = (1.0 - 2.0 * share) * (n_rows - 2 * size) / (n_rows - 2)
            total += spread * (1.0 + (spread / 2.0 - skew / 3.0) / mean)
            continue
        least, log_mean = max(0, size - others), math.log(mean)
        ways = _log_choose(members, least) + _log_choose(others, size - least)
        probability = math.exp(ways - _log_choose(n_rows, size))
        for count in range(least, min(size, members) + 1):
            # Adding mean - count, which averages 0, keeps rounding in ``probability`` harmless.
            total += 2.0 * probability * (count_log_count(count) - count * log_mean + mean - count)
            if count > mean and probability < 1e-12:
                break
            probability *= (
                (members - count) / (count + 1) * (size - count) / (others - size + count + 1)
            )
    return total


@kernel
def _learn_g(strata: Strata, stratum: int, size: int) -> float:
    members, starts, _, firsts, known = strata
    expected = expected_g(size, members[starts[stratum] : starts[stratum + 1]])
    if firsts[stratum] + size < firsts[stratum + 1]:
        known[firsts[stratum] + size] = expected
    return expected


@kernel
def sum_class_counts(
    counts: Integers, of_cell: Integers, starts: Integers, strata: Strata, sums: Floats
) -> None:
    """Summarise ``counts[cell, class]`` for each column, which owns ``starts[j]:starts[j + 1]``.

    Adds to the four rows of ``sums``: size·ln(size) of the cells, count·ln(count) of their
    classes, their expected G in their stratum ``of_cell``, and their degrees of freedom.
    """
    _, _, freedoms, firsts, known = strata
    for column in range(starts.size - 1):
        for cell in range(starts[column], starts[column + 1]):
            size = int(np.int64(0))  # for a plain 0, Numba compiles the callees twice
            for label in range(counts.shape[1]):
                size += counts[cell, label]
                sums[1, column] += count_log_count(counts[cell, label])
            sums[0, column] += count_log_count(size)
            stratum = of_cell[cell]
            if size and freedoms[stratum]:
                expected = known[min(firsts[stratum] + size, firsts[stratum + 1])]
                sums[2, column] += expected or _learn_g(strata, stratum, size)
                sums[3, column] += freedoms[stratum]


@kernel
def sum_thin_cells(
    codes: Integers, n_levels: int, runs: Integers, starts: Integers, strata: Strata
) -> tuple[float, float, float, float]:
    """Return the sums of ``sum_class_counts`` for one column, without making its table.

    The rows are sorted by stratum, each of which begins at its entry in ``starts``, and within
    that into ``runs`` of one class.
    """
    sizes, used = np.zeros(n_levels, np.int64), np.empty(n_levels + 1, np.uint32)
    counts, counted_runs = np.zeros(n_levels, np.int64), np.zeros(n_levels, np.int64)
    _, _, freedoms, firsts, known = strata
    cells = classes = total_g = freedom = 0.0
    for stratum in range(starts.size - 1):
        n_used = np.uint64(0)
        for row in range(starts[stratum], starts[stratum + 1]):
            level = np.uint32(codes[row])
            used[n_used] = level
            n_used += np.uint64(sizes[level] == 0)
            sizes[level] += 1
            finished = counts[level] * (counted_runs[level] != runs[row])
            classes += count_log_count(finished)
            counts[level], counted_runs[level] = counts[level] - finished + 1, runs[row]
        for place in range(n_used):
            size, sizes[used[place]] = sizes[used[place]], 0
            cells += count_log_count(size)
            expected = known[np.uint64(min(firsts[stratum] + size, firsts[stratum + 1]))]
            total_g += expected or (_learn_g(strata, stratum, size) if freedoms[stratum] else 0.0)
        freedom += n_used * freedoms[stratum]
    for last in range(n_levels):
        classes += count_log_count(counts[last])
    return cells, classes, total_g, freedom
