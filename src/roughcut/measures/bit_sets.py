"""Columns as bit sets, and their count tables."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from roughcut.arrays import Integers, starts_of
from roughcut.kernels.bitsets import PANEL, complete_tables, count_overlaps, pack_sets
from roughcut.kernels.workers import Workers, spans

_WORDS_PER_CALL = 2048


@dataclass(frozen=True)
class BitSets:
    """A tile of columns. Column ``j`` owns ``margins[starts[j]:starts[j + 1]]``."""

    bits: Integers
    starts: Integers
    margins: Integers

    @classmethod
    def pack(
        cls, codes: Integers, columns: Integers, n_levels: Integers, n_rows: int, workers: Workers
    ) -> Self:
        """Pack ``codes[columns]``, which have ``n_levels`` levels each."""
        if codes.dtype != np.uint8:
            codes, columns = codes[columns].astype(np.uint8), np.arange(columns.size)
        starts = starts_of(n_levels)
        slot_starts = starts - np.arange(starts.size)
        owners = np.repeat(np.arange(columns.size), n_levels - 1)
        levels = np.arange(owners.size) - slot_starts[owners]
        bits = np.empty((-(-owners.size // PANEL), -(-n_rows // 64), PANEL), np.int64)
        sources = columns[owners]

        def pack(words: slice) -> Integers:
            bits[-1:, words] = 0
            found = np.empty(owners.size, np.int64)
            pack_sets(codes, sources, levels, words.start, words.stop, bits, found)
            return found

        parts = workers.map(pack, spans(bits.shape[1], _WORDS_PER_CALL), bits.size)
        sizes = sum(parts, np.zeros(owners.size, np.int64))
        margins = np.empty(starts[-1], np.int64)
        margins[np.arange(owners.size) + owners] = sizes
        margins[starts[1:] - 1] = n_rows - np.diff(starts_of(sizes)[slot_starts])
        return cls(bits, starts, margins)

    def tables(self, other: Self) -> Integers:
        """Count rows per (level here, level there), for all columns of both tiles."""
        n_sets = self.margins.size - self.starts.size + 1
        overlaps = np.empty((-(-n_sets // 4) * 4, len(other.bits) * PANEL), np.int64)
        count_overlaps(self.bits, other.bits, overlaps)
        counts = np.empty((self.margins.size, other.margins.size), np.int64)
        complete_tables(overlaps, self.starts, self.margins, other.starts, other.margins, counts)
        return counts
