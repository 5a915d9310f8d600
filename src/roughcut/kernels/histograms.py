"""Counting, ordering and numbering rows by their codes, one row at a time."""

import numpy as np

from roughcut.arrays import Integers
from roughcut.kernels.jit import kernel


@kernel
def count_codes(codes: Integers, counts: Integers) -> None:
    """Add each row to ``counts[code]``."""
    for row in range(codes.size):
        counts[np.uint32(codes[row])] += 1


@kernel
def order_by_code(codes: Integers, places: Integers, order: Integers) -> None:
    """Write each row at the next free place of its code, using ``places`` up."""
    for row in range(codes.size):
        code = np.uint32(codes[row])
        order[places[code]] = row
        places[code] += np.uint64(1)


@kernel
def count_pairs(codes: Integers, keys: Integers, counts: Integers) -> None:
    """Add each row to ``counts[code, key]``."""
    for row in range(codes.size):
        counts[np.uint32(codes[row]), np.uint32(keys[row])] += 1


@kernel
def count_columns(
    codes: Integers, columns: Integers, starts: Integers, keys: Integers, counts: Integers
) -> None:
    """Add each row of ``codes[columns[j]]`` to ``counts[starts[j] + code, key]``."""
    for place in range(columns.size):
        own, table = codes[columns[place]], counts[starts[place] :]
        for row in range(keys.size):
            table[np.uint32(own[row]), np.uint32(keys[row])] += 1


def number_pairs(first: Integers, second: Integers) -> tuple[Integers, int]:
    """Number the distinct pairs of codes in order of appearance, and say how many there are."""
    slot_bits = int(2 * first.size).bit_length()
    numbers = np.empty(first.size, np.int32)
    pairs = first.astype(np.int64) << 32 | second
    return numbers, _number(pairs, np.full(1 << slot_bits, -1, np.int32), slot_bits, numbers)


@kernel
def _number(pairs: Integers, slots: Integers, slot_bits: int, numbers: Integers) -> int:
    """Each number's pair moves to that place in ``pairs``, which has been read by then."""
    count = 0
    for row in range(pairs.size):
        pair = pairs[row]
        slot = np.int64(
            np.uint64(pair) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - slot_bits)
        )
        while slots[slot] >= 0 and pairs[slots[slot]] != pair:
            slot = (slot + 1) & (slots.size - 1)
        if slots[slot] < 0:
            slots[slot], pairs[count] = count, pair
            count += 1
        numbers[row] = slots[slot]
    return count
