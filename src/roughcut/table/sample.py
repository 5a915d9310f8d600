"""A bounded sample of rows that depends on their content alone, never on their order."""

from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from roughcut.arrays import Array, Floats, Integers, place_in_stratum
from roughcut.kernels.hashing import hash_rows, hash_sparse_rows
from roughcut.table.schema import Schema
from roughcut.table.sparse import SparseTable
from roughcut.table.table import GROUP, TARGET, Columns, Table
from roughcut.table.target import CLASSIFICATION

MARGIN, SPARE_ROWS = 1.5, 30
_MOST_COPIED_CELLS = 1 << 23


class Sample(NamedTuple):
    """Distinct rows in a random order, so that any first few are a sample too.

    ``copies`` counts the table's rows that equal each one, and ``weight`` is their mean sample
    weight. ``stands_for`` is the inverse of the chance that the row was drawn. Rows that differ
    only in their target share an ``identity``.
    """

    table: Table
    copies: Integers
    weight: Floats
    stands_for: Floats
    identity: Array


class Distinct(NamedTuple):
    """One of each set of equal ``rows``, by rising hash, with the set's size and total weight."""

    rows: Integers
    hashes: Array
    copies: Integers
    weights: Floats


def draw_sample(
    table: Table, columns: Columns, most_rows: int, seed: int, *, by_class: bool = False
) -> Sample:
    """Draw the distinct rows with the lowest hashes of ``columns``, target and group.

    With ``by_class``, classes get equal room, so a rare one is taken whole.
    """
    from roughcut.table.large.table import LargeTable

    if isinstance(table, LargeTable):
        return table.draw(columns, most_rows, seed, by_class=by_class)
    identity = row_hashes(table, identity_columns(table, columns), seed)
    hashes = identity + row_hashes(table, [TARGET], seed) if table.target else identity
    strata = strata_of(table, by_class=by_class)
    sizes = np.bincount(strata)
    # Hashes are uniform, so unless many rows repeat, only the low ones need sorting.
    room = share_out(sizes, most_rows)
    shares = first_shares(sizes, room)
    rows = np.flatnonzero(hashes <= hash_limits(shares)[strata])
    distinct = collapse(hashes[rows], None, table.weights(rows))
    distinct = distinct._replace(rows=rows[distinct.rows])
    found = np.bincount(strata[distinct.rows], minlength=sizes.size)
    if rows.size < table.n_rows and np.any(np.where(shares < 1, found <= room, found < sizes)):
        distinct = collapse(hashes, None, table.weights())
    return draw_distinct(table, distinct, identity, strata, sizes, most_rows)


def first_shares(sizes: Integers, room: Integers) -> Floats:
    """Return the share of each stratum that all but surely holds more rows than its ``room``."""
    return np.minimum(MARGIN * (room + SPARE_ROWS) / np.maximum(sizes, 1), 1)


def hash_limits(shares: Floats) -> Array:
    """Return the highest hash within each of these shares of the rows."""
    return np.array([min(int(x * 2.0**64), 2**64 - 1) for x in shares.tolist()], np.uint64)


def draw_distinct(
    table: Table,
    distinct: Distinct,
    identity: Array,
    strata: Integers,
    stratum_rows: Integers,
    most_rows: int,
) -> Sample:
    """Draw from distinct rows, which need hold only one more of each stratum than is drawn."""
    strata = strata[distinct.rows]
    room = share_out(np.bincount(strata, minlength=stratum_rows.size), most_rows)
    beyond = place_in_stratum(strata) - room[strata]
    drawn = np.flatnonzero(beyond < 0)
    # A rare class reaches higher hashes; spread it evenly, or a row's place would betray its class.
    drawn = drawn[np.argsort((beyond[drawn] + 0.5) / room[strata[drawn]], kind="stable")]
    copies = distinct.copies[drawn]
    drawn_rows = np.bincount(strata[drawn], copies, room.size)
    stands_for = np.ones(room.size)
    for row in np.flatnonzero(beyond == 0).tolist():
        own = strata[row]
        stands_for[own] = rows_per_drawn(
            room[own], drawn_rows[own], distinct.hashes[row], stratum_rows[own]
        )
    rows, weight = distinct.rows[drawn], distinct.weights[drawn] / copies
    # A sample is read again and again, and rows that lie far apart are slow to read.
    scattered = 4 * rows.size <= table.n_rows and rows.size * table.n_columns <= _MOST_COPIED_CELLS
    own = table.copy(rows) if scattered else table.take(rows)
    return Sample(own, copies, weight, stands_for[strata[drawn]], identity[rows])


def rows_per_drawn(n_drawn: int, drawn_rows: float, next_hash: int, n_rows: int) -> float:
    """Estimate the distinct rows for each one drawn, without a count of them all.

    The share of the rows that was drawn is exact if none repeat. The share of the hashes that was
    used takes over where the two disagree, as they do if a few rows have most of the copies.
    """
    by_rows, by_hash = n_rows / drawn_rows, 2.0**64 / (float(next_hash) + 1)
    return float(by_rows if abs(by_rows / by_hash - 1) < 4 / np.sqrt(n_drawn) else by_hash)


def identity_columns(table: Table, columns: Columns) -> list[int]:
    """Return what tells rows apart, the target aside."""
    return [*map(int, columns), *([GROUP] if table.has(GROUP) else [])]


def strata_of(table: Table, *, by_class: bool) -> Integers:
    """Return each row's class, if there are classes and they are asked for; else 0."""
    if by_class and table.target and table.target.task == CLASSIFICATION:
        return table.values([TARGET])[0].astype(np.intp)
    return np.zeros(table.n_rows, np.intp)


def row_hashes(table: Table, columns: Columns, seed: int) -> Array:
    """Hash each row's values in ``columns``, whatever the order of those."""
    salts = salts_for(table.schema, columns, seed)
    hashes, dense = np.zeros(table.n_rows, np.uint64), np.asarray(columns, dtype=np.intp)
    if isinstance(table, SparseTable) and (plain := table.plain(dense)).any():
        part = table.entries[:, dense[plain]]
        places = part.indices.astype(np.intp), part.indptr.astype(np.intp)
        hash_sparse_rows(part.data, *places, salts[plain], hashes)
        dense, salts = dense[~plain], salts[~plain]
    table.map_blocks(lambda values, rows: hash_rows(values, salts, hashes[rows]), dense)
    return hashes


def salts_for(schema: Schema, columns: Columns, seed: int) -> Array:
    """Salt each column by its rank among these, so that adding another column changes no hash."""
    numbers = np.asarray(columns, dtype=np.intp)
    order = np.argsort(np.where(numbers < 0, numbers, schema.tie_rank[np.maximum(numbers, 0)]))
    ranks = np.argsort(order)
    key = f"{seed} {numbers.min(initial=0)}".encode()
    entropy = int.from_bytes(blake2b(key, digest_size=8).digest())
    return np.random.default_rng(entropy).integers(2**64, size=ranks.size, dtype=np.uint64)[ranks]


def share_out(sizes: Integers, total: int) -> Integers:
    """Give strata equal room, passing on what the small ones cannot use."""
    ordered = np.sort(sizes)
    equal_share = (total - np.cumsum(ordered) + ordered) // np.arange(sizes.size, 0, -1)
    too_big = ordered > equal_share
    return np.minimum(sizes, max(equal_share[too_big][0], 1)) if too_big.any() else sizes


def collapse(hashes: Array, copies: Integers | None, weights: Floats | None) -> Distinct:
    """Join the rows of equal hash. None stands for one copy each, or a weight of one each."""
    order = np.argsort(hashes)
    ordered = hashes[order]
    opens = np.ones(order.size, bool)
    opens[1:] = ordered[1:] != ordered[:-1]
    starts = np.flatnonzero(opens)
    sizes = np.diff(starts, append=order.size)
    sizes = sizes if copies is None else np.add.reduceat(copies[order], starts)
    totals = sizes.astype(float) if weights is None else np.add.reduceat(weights[order], starts)
    return Distinct(order[starts], ordered[starts], sizes, totals)
