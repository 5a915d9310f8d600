"""Rows kept in blocks of indiscernible ones, and the disorder of their classes.

Block ``i`` is ``rows[starts[i]:starts[i + 1]]``, sorted by class, with ``labels`` alongside.
A *cell* is the part of a block that shares one value of a candidate column.
"""

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.jit import inlined, kernel
from roughcut.kernels.simd import load, spread, store

PANEL = 64

# LOOSE_BOUNDARY is the boundary under variable precision, and only ``score_column`` measures it.
ENTROPY, GINI, BOUNDARY, CONFLICTS, CELLS, CASES, LOOSE_BOUNDARY = range(7)


@kernel
def _disorder(measure: int, size: float, size_log: float, classes: float) -> float:
    """Measure a cell. ``classes`` sums ``_term`` over its class counts, or is the largest."""
    if measure == ENTROPY:
        return size_log - classes
    if measure == GINI:
        return size - classes / max(size, 1.0)
    if measure == BOUNDARY:
        return size if classes < size * size else 0.0
    if measure == LOOSE_BOUNDARY:
        return size if classes < size_log else 0.0
    if measure == CONFLICTS:
        return size * size - classes
    return min(size, 1.0) if measure == CELLS else classes


@kernel
def _term(measure: int, count: float, count_log: float) -> float:
    if measure == ENTROPY:
        return count_log
    return min(count, 1.0) if measure == CASES else count * count


@inlined
def _gathered(codes: Integers, rows: Integers) -> Integers:
    """In a loop of their own, many reads from a long column wait for memory at once."""
    levels = np.empty(rows.size, codes.dtype)
    for place in range(rows.size):
        levels[place] = codes[np.uint32(rows[place])]
    return levels


@kernel
def score_column(
    codes: Integers,
    n_levels: int,
    rows: Integers,
    labels: Integers,
    starts: Integers,
    measure: int,
    distinct: bool,
    logs: Floats,
) -> float:
    """Sum the disorder of the cells of one column. With ``distinct``, each row is a class.

    ``logs[n]`` is ``n ln n`` for entropy; for the loose boundary, the rows of one class that settle
    a cell of n. Other measures pass a single 0.
    """
    sizes, counts = np.zeros(n_levels, np.int64), np.zeros(n_levels, np.int64)
    classes, used = np.zeros(n_levels), np.empty(n_levels + 1, np.int64)
    in_run = np.empty(n_levels + 1, np.int64)
    total, last, levels = 0.0, logs.size - 1, _gathered(codes, rows)
    for block in range(starts.size - 1):
        place, stop, n_used = starts[block], starts[block + 1], 0
        while place < stop:
            label, n_in_run = labels[place], 0
            while place < stop and labels[place] == label:
                level = np.uint32(levels[place])
                in_run[n_in_run] = level
                n_in_run += counts[level] == 0
                counts[level] += 1
                place += 1
            for level in in_run[:n_in_run]:
                count = counts[level]
                used[n_used] = level
                n_used += sizes[level] == 0
                sizes[level] += count
                if measure == LOOSE_BOUNDARY:
                    classes[level] = max(classes[level], count)
                else:
                    classes[level] += _term(measure, float(count), logs[min(count, last)])
                counts[level] = 0
        for level in used[:n_used]:
            size = sizes[level]
            within = size * _term(measure, 1.0, 0.0) if distinct else classes[level]
            total += _disorder(measure, float(size), logs[min(size, last)], within)
            sizes[level], classes[level] = 0, 0.0
    return total


@kernel
def score_panel(
    panel: Integers,
    n_levels: int,
    rows: Integers,
    labels: Integers,
    starts: Integers,
    measure: int,
    distinct: bool,
    logs: Floats,
) -> Floats:
    """Do ``score_column`` for 64 columns of few levels at once: the bytes ``panel[row]``."""
    cells = n_levels * PANEL
    sizes, counts, classes = np.zeros(cells, np.int32), np.zeros(cells, np.int32), np.zeros(cells)
    tally, totals = np.empty(cells, np.uint8), np.zeros(cells)
    zero, alone = spread(np.uint8(0)), _term(measure, 1.0, 0.0)
    for block in range(starts.size - 1):
        place, stop = starts[block], starts[block + 1]
        while place < stop:
            label, end = labels[place], place + 1
            while end < min(stop, place + 255) and labels[end] == label:
                end += 1
            # Sums of min(code, level) differ by the rows above a level, even as bytes wrap.
            above, before = spread(np.uint8(end - place)), zero
            for level in range(n_levels):
                cap, capped = spread(np.uint8(level + 1)), zero
                for at in range(np.uint64(place), np.uint64(end)):
                    capped = capped + min(load(panel, np.int64(rows[at]) * PANEL), cap)
                store(tally, level * PANEL, above - (capped - before))
                above, before = capped - before, capped
            for cell in range(cells):
                counts[cell] += tally[cell]
            place = end
            if place < stop and labels[place] == label:
                continue
            if measure == ENTROPY:
                for cell in range(cells):
                    classes[cell] += logs[np.uint32(counts[cell])]
            else:
                for cell in range(cells):
                    classes[cell] += _term(measure, float(counts[cell]), 0.0)
            for cell in range(cells):
                sizes[cell] += counts[cell]
                counts[cell] = 0
        for cell in range(cells if distinct else 0):
            classes[cell] = sizes[cell] * alone
        if measure == ENTROPY:
            for cell in range(cells):
                totals[cell] += logs[np.uint32(sizes[cell])] - classes[cell]
        else:
            for cell in range(cells):
                totals[cell] += _disorder(measure, float(sizes[cell]), 0.0, classes[cell])
        for cell in range(cells):
            sizes[cell], classes[cell] = 0, 0.0
    return totals


@kernel
def split_blocks(
    codes: Integers,
    n_levels: int,
    rows: Integers,
    labels: Integers,
    starts: Integers,
    drop_pure: bool,
    new_rows: Integers,
    new_labels: Integers,
    new_starts: Integers,
) -> int:
    """Write the cells as blocks, less single rows and, if asked, cells of one class.

    Returns their number. The new rows and labels need one spare place at the end.
    """
    sizes, used = np.zeros(n_levels, np.int32), np.empty(n_levels + 1, np.int32)
    cursors, steps = np.empty(n_levels, np.uint32), np.empty(n_levels, np.uint32)
    firsts, lasts = np.empty(n_levels, np.int32), np.empty(n_levels, np.int32)
    n_blocks = filled = 0
    levels = _gathered(codes, rows)
    for block in range(starts.size - 1):
        start, stop = np.uint64(starts[block]), np.uint64(starts[block + 1])
        n_used = np.uint64(0)
        for place in range(start, stop):
            level = np.uint32(levels[place])
            size, label = sizes[level], labels[place]
            used[n_used] = level
            n_used += np.uint64(size == 0)
            sizes[level], lasts[level] = size + 1, label
            if size == 0:
                firsts[level] = label
        for place in range(n_used):
            level = np.uint32(used[place])
            stays = firsts[level] != lasts[level] if drop_pure else sizes[level] > 1
            cursors[level], steps[level] = filled if stays else rows.size, stays
            new_starts[n_blocks] = filled
            n_blocks += stays
            filled += stays * sizes[level]
            sizes[level] = 0
        for place in range(start, stop):
            level = np.uint32(levels[place])
            cursor = cursors[level]
            new_rows[cursor], new_labels[cursor] = rows[place], labels[place]
            cursors[level] = cursor + steps[level]
    new_starts[n_blocks] = filled
    return n_blocks


@kernel
def pack_panel(codes: Integers, columns: Integers, start: int, stop: int, words: Integers) -> None:
    """Copy rows of up to 64 byte columns into a panel, seen as eight ``words`` a row."""
    packed = np.empty(512, np.int64)
    for first in range(start, stop, packed.size):
        size = min(packed.size, stop - first)
        for word in range(8):
            for row in range(size):
                packed[row] = 0
            for byte in range(min(8, columns.size - 8 * word)):
                column = codes[columns[8 * word + byte], first : first + size]
                for row in range(size):
                    packed[row] |= np.int64(column[row]) << (8 * byte)
            for row in range(size):
                words[np.uint64(first + row), word] = packed[row]
