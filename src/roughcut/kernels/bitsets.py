"""Count tables from bit sets: one bit per row, one set per level, AND and popcount.

Sets are stored eight to a *panel*, ``bits[panel, word, lane]``, so that one vector holds the
same 64 rows of eight sets. A column's last level has no set; margins give its counts.
"""

import numpy as np

from roughcut.arrays import Integers
from roughcut.kernels.jit import kernel
from roughcut.kernels.simd import equal_bits, load, popcount, spread, store

PANEL = 8
_CACHED_WORDS = 512


@kernel
def pack_sets(
    codes: Integers,
    columns: Integers,
    levels: Integers,
    start: int,
    stop: int,
    bits: Integers,
    sizes: Integers,
) -> None:
    """Fill set ``s`` with the rows where the byte ``codes[columns[s]]`` is ``levels[s]``.

    Only the words ``start:stop`` are filled, and ``sizes`` gets their numbers of rows.
    """
    n_rows = codes.shape[1]
    for slot in range(columns.size):
        panel, lane = slot // PANEL, slot % PANEL
        column, level = columns[slot], levels[slot]
        wanted = spread(np.uint8(level))
        size = 0
        for word in range(start, min(stop, n_rows // 64)):
            members = equal_bits(load(codes, column * n_rows + 64 * word), wanted)
            bits[panel, np.uint64(word), lane] = members
            size += popcount(members)
        if 64 * stop > n_rows:
            members = 0
            for row in range(n_rows - n_rows % 64, n_rows):
                if codes[column, row] == level:
                    members |= 1 << (row % 64)
            bits[panel, n_rows // 64, lane] = members
            size += popcount(members)
        sizes[slot] = size


@kernel
def count_overlaps(left: Integers, right: Integers, overlaps: Integers) -> None:
    """Count the rows shared by each left and each right set.

    ``overlaps`` has a row per left set, rounded up to four, and a column per right lane.
    """
    n_words, width = left.shape[1], overlaps.shape[1]
    for start in range(0, max(n_words, 1), _CACHED_WORDS):
        words = range(np.uint64(start), np.uint64(min(start + _CACHED_WORDS, n_words)))
        for panel in range(right.shape[0]):
            for slot in range(0, overlaps.shape[0], 4):
                own, lane, corner = slot // PANEL, slot % PANEL, slot * width + panel * PANEL
                first = second = third = fourth = spread(np.int64(0))
                if start:
                    first, second = load(overlaps, corner), load(overlaps, corner + width)
                    third = load(overlaps, corner + 2 * width)
                    fourth = load(overlaps, corner + 3 * width)
                for word in words:
                    others = load(right, (panel * n_words + np.int64(word)) * PANEL)
                    first = first + popcount(others & spread(left[own, word, lane]))
                    second = second + popcount(others & spread(left[own, word, lane + 1]))
                    third = third + popcount(others & spread(left[own, word, lane + 2]))
                    fourth = fourth + popcount(others & spread(left[own, word, lane + 3]))
                store(overlaps, corner, first)
                store(overlaps, corner + width, second)
                store(overlaps, corner + 2 * width, third)
                store(overlaps, corner + 3 * width, fourth)


@kernel
def complete_tables(
    overlaps: Integers,
    left_starts: Integers,
    left_margins: Integers,
    right_starts: Integers,
    right_margins: Integers,
    counts: Integers,
) -> None:
    """Write the count table of every left with every right column, side by side.

    Column ``j`` of a side owns the levels ``starts[j]:starts[j + 1]`` of ``counts`` and of
    its margins. Its sets therefore begin at ``starts[j] - j``.
    """
    one = np.uint64(1)  # unsigned positions spare Numba's check for negative ones
    for left in range(left_starts.size - 1):
        rest = counts[left_starts[left + 1] - 1]
        for level in range(rest.size):
            rest[level] = right_margins[level]
        for left_level in range(left_starts[left], left_starts[left + 1] - 1):
            source, row = overlaps[left_level - left], counts[left_level]
            slot = place = np.uint64(0)
            for right in range(1, right_starts.size):
                remaining = left_margins[left_level]
                last = np.uint64(right_starts[right] - 1)
                while place < last:
                    row[place] = source[slot]
                    remaining -= source[slot]
                    slot += one
                    place += one
                row[place] = remaining
                place += one
            for level in range(rest.size):
                rest[level] -= row[level]
