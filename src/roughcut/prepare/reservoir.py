"""Gathers, in one pass over the parts, the rows from which a table's samples are drawn.

Hashes are uniform and the rows were counted, so it is known beforehand below which hash the wanted
rows lie. Each part hands over only those: in all, half as many again as the sample holds.
"""

from dataclasses import replace
from functools import partial
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from roughcut.arrays import Array, Floats, Integers
from roughcut.table.store import Store
from roughcut.table.table import GROUP, TARGET, TIME, WEIGHT, Columns, MemoryTable, Table, only_part

_MARGIN, _SPARE_ROWS = 1.5, 30
_MOST_COPIED_CELLS = 1 << 23
# Rows that stand for a table in many parts.
LEAST_SAMPLE_ROWS, _MOST_SAMPLE_ROWS, _SAMPLE_CELLS = 20_000, 1 << 16, 1 << 23


class Reservoir(NamedTuple):
    """Distinct rows by rising hash, each with its number of ``copies`` and their summed weights.

    Rows that differ only in their target share an ``identity``. ``positions`` has the place in the
    table of each row's first copy.
    """

    table: MemoryTable
    hashes: Array
    identity: Array
    copies: Integers
    weights: Floats
    positions: Integers

    def collapsed(self) -> Reservoir:
        """Order the rows by hash, and join those that are equal."""
        order = np.argsort(self.hashes, kind="stable")
        ordered = self.hashes[order]
        opens = np.ones(order.size, bool)
        opens[1:] = ordered[1:] != ordered[:-1]
        starts = np.flatnonzero(opens)
        rows = order[starts]
        copies, weights = (np.add.reduceat(x[order], starts) for x in (self.copies, self.weights))
        table, first = self.table.take(rows), self.positions[rows]
        return Reservoir(table, ordered[starts], self.identity[rows], copies, weights, first)


# The number of rows that were gone through, and what was taken from them.
type _Gathered = tuple[int, list[Reservoir]]


def sample_size(columns: Columns) -> int:
    """Return the most distinct rows that stand for a table of these columns."""
    return int(np.clip(_SAMPLE_CELLS // max(len(columns), 1), LEAST_SAMPLE_ROWS, _MOST_SAMPLE_ROWS))


def fill_reservoir(
    table: Table, columns: Columns, seed: int, n_uniform: int = 0, n_by_class: int = 0
) -> Reservoir:
    """Return enough rows for a uniform sample, and for one in which classes get equal room."""
    key = frozenset(map(int, columns)), seed
    uniform_held, by_class_held, held = table.samples.get(key, (-1, -1, None))
    if uniform_held >= n_uniform and by_class_held >= n_by_class:
        return held
    if not only_part(table):  # a pass is dear, so it also serves the samples that usually follow
        n_uniform = max(n_uniform, sample_size(columns))
        n_by_class = max(n_by_class, LEAST_SAMPLE_ROWS)
    sizes = table.class_sizes
    by_class = (share_out(sizes, n_by_class) + _SPARE_ROWS) / np.maximum(sizes, 1)
    wider = np.minimum(_MARGIN * np.maximum(by_class, n_uniform / table.n_rows), 1)
    read = np.union1d(np.delete(np.arange(table.n_columns), list(table.crowded)), list(key[0]))
    shares = np.zeros(sizes.size)
    while (wider > shares).any():
        shares = wider
        lowest = partial(_lowest_rows, list(key[0]), seed, _hash_limits(shares))
        held = _joined(table.fold(lowest, _merge, read)[1])
        wider = _widened(shares, held, n_uniform, n_by_class)
    table.samples[key] = n_uniform, n_by_class, held
    return held


def _hash_limits(shares: Floats) -> Array:
    """Return the highest hash within each of these shares of the rows."""
    return np.array([min(int(x * 2.0**64), 2**64 - 1) for x in shares.tolist()], np.uint64)


def _widened(shares: Floats, held: Reservoir, n_uniform: int, n_by_class: int) -> Floats:
    """Return larger shares of each class where repeated rows left the reservoir short."""
    found, partly = held.table.class_sizes, shares < 1
    room = share_out(np.where(partly, found + n_by_class, found), n_by_class)
    lack = np.where(partly & (found <= room), (room + _SPARE_ROWS) / (found + 1), 0)
    wider = np.maximum(shares, _MARGIN * lack * shares)
    overall = np.count_nonzero(held.hashes <= _hash_limits(shares).min())
    if overall <= n_uniform:
        wider = np.maximum(wider, _MARGIN * shares.min() * (n_uniform + 1) / (overall + 1))
    return np.minimum(wider, 1)


def _lowest_rows(columns: list[int], seed: int, limits: Array, part: MemoryTable) -> _Gathered:
    identity = row_hashes(part, [*columns, *filter(part.has, (GROUP, TIME))], seed)
    hashes = (
        identity + row_hashes(part, part.several or [TARGET], seed) if part.target else identity
    )
    rows = np.flatnonzero(hashes <= limits[part.classes()])
    # A sample is read again and again, and rows that lie far apart are slow to read.
    scattered = 4 * rows.size <= part.n_rows and rows.size * part.n_columns <= _MOST_COPIED_CELLS
    own, copies = part.copy(rows) if scattered else part.take(rows), np.ones(rows.size, np.intp)
    weights = part.values([WEIGHT], rows)[0] if part.has(WEIGHT) else np.ones(rows.size)
    found = Reservoir(own, hashes[rows], identity[rows], copies, weights, rows)
    return part.n_rows, [found.collapsed()]


def _merge(first: _Gathered, second: _Gathered) -> _Gathered:
    """Join the parts' rows each time they have doubled, so that each is copied a few times."""
    parts = first[1] + [x._replace(positions=x.positions + first[0]) for x in second[1]]
    sizes = [part.hashes.size for part in parts]
    return first[0] + second[0], [_joined(parts)] if sum(sizes) > 2 * max(sizes) else parts


def _joined(parts: list[Reservoir]) -> Reservoir:
    if len(parts) == 1:
        return parts[0]
    tables, *fields = zip(*parts, strict=True)
    columns = list(tables[0].store.vectors)
    values = np.concatenate([table.values(columns) for table in tables], axis=1)
    store = Store(None, dict(zip(columns, values, strict=True)))
    table = replace(tables[0], store=store, n_rows=values.shape[1], rows=None)
    return Reservoir(table, *map(np.concatenate, fields)).collapsed()


def rows_per_drawn(n_drawn: int, drawn_rows: float, next_hash: int, n_rows: int) -> float:
    """Estimate the distinct rows for each one drawn, without a count of them all.

    The share of the rows that was drawn is exact if none repeat. The share of the hashes that was
    used takes over where the two disagree, as they do if a few rows have most of the copies.
    """
    by_rows, by_hash = n_rows / drawn_rows, 2.0**64 / (float(next_hash) + 1)
    return float(by_rows if abs(by_rows / by_hash - 1) < 4 / np.sqrt(n_drawn) else by_hash)


def row_hashes(table: MemoryTable, columns: Columns, seed: int) -> Array:
    """Hash each row's values in ``columns``, whatever the order of those.

    A column is salted by its rank among these, so that adding one to the table changes no hash.
    """
    numbers = np.asarray(columns, dtype=np.intp)
    by_name = np.where(numbers < 0, numbers, table.schema.tie_rank[np.maximum(numbers, 0)])
    key = f"{seed} {numbers.min(initial=0)}".encode()
    rng = np.random.default_rng(int.from_bytes(blake2b(key, digest_size=8).digest()))
    salts = rng.integers(2**64, size=numbers.size, dtype=np.uint64)
    return table.hashes(numbers, salts[np.argsort(np.argsort(by_name))])


def share_out(sizes: Integers, total: int) -> Integers:
    """Give strata equal room, passing on what the small ones cannot use."""
    ordered = np.sort(sizes)
    equal_share = (total - np.cumsum(ordered) + ordered) // np.arange(sizes.size, 0, -1)
    too_big = ordered > equal_share
    return np.minimum(sizes, max(equal_share[too_big][0], 1)) if too_big.any() else sizes
