"""Gathers, in one pass, the rows of a large table from which its samples are drawn.

Hashes are uniform and the rows were counted, so it is known beforehand below which hash the wanted
rows lie. Each part hands over only those: in all, half as many again as the sample holds.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from roughcut.arrays import Array, Floats, Integers
from roughcut.kernels.hashing import hash_rows
from roughcut.table.profile import Profile
from roughcut.table.sample import (
    MARGIN,
    SPARE_ROWS,
    Distinct,
    Sample,
    collapse,
    draw_distinct,
    first_shares,
    hash_limits,
    identity_columns,
    row_hashes,
    salts_for,
    share_out,
    strata_of,
)
from roughcut.table.table import TARGET, Table


class Rows(NamedTuple):
    """Distinct rows by rising hash, with ``values[column, row]`` and their summed weights."""

    hashes: Array
    identity: Array
    copies: Integers
    weights: Floats
    values: Floats

    def distinct(self) -> "Rows":
        """Order the rows by hash, and join those that are equal."""
        rows, hashes, copies, weights = collapse(self.hashes, self.copies, self.weights)
        return Rows(hashes, self.identity[rows], copies, weights, self.values.take(rows, axis=1))


@dataclass(frozen=True)
class Pool:
    """The rows with the lowest hashes, overall and in each class."""

    table: Table
    rows: Rows
    class_sizes: list[int]
    most_by_class: int

    def draw(self, most_rows: int, *, by_class: bool) -> Sample:
        """Draw as from all the distinct rows."""
        rows = self.rows
        distinct = Distinct(np.arange(rows.hashes.size), rows.hashes, rows.copies, rows.weights)
        sizes = np.array(self.class_sizes if by_class else [sum(self.class_sizes)])
        strata = strata_of(self.table, by_class=by_class)
        return draw_distinct(self.table, distinct, rows.identity, strata, sizes, most_rows)


@dataclass(frozen=True)
class Net:
    """Catches the ``shares`` of each class's rows that hash lowest.

    It must hold more than ``most_rows`` distinct rows, and than ``most_by_class`` shared out.
    """

    columns: list[int]
    seed: int
    shares: Floats
    most_rows: int
    most_by_class: int

    @classmethod
    def cast(
        cls, columns: list[int], seed: int, sizes: list[int], most_rows: int, most_by_class: int
    ) -> Self:
        """Return the net that is wide enough unless many rows repeat."""
        by_class = first_shares(np.array(sizes), share_out(np.array(sizes), most_by_class))
        shares = np.maximum(by_class, min(MARGIN * most_rows / sum(sizes), 1))
        return cls(columns, seed, shares, most_rows, most_by_class)

    @property
    def limits(self) -> Array:
        """Return the highest hash that is caught in each class."""
        return hash_limits(self.shares)

    def widened(self, pool: Pool) -> Self | None:
        """Return a wider net if repeated rows left the pool short; None if it has enough."""
        found = np.bincount(strata_of(pool.table, by_class=True), minlength=self.shares.size)
        partly = self.shares < 1
        room = share_out(np.where(partly, found + self.most_by_class, found), self.most_by_class)
        lack = np.where(partly & (found <= room), (room + SPARE_ROWS) / (found + 1), 0)
        shares = np.maximum(self.shares, MARGIN * lack * self.shares)
        overall = np.count_nonzero(pool.rows.hashes <= self.limits.min())
        if overall <= self.most_rows:
            least = MARGIN * self.shares.min() * (self.most_rows + 1) / (overall + 1)
            shares = np.maximum(shares, least)
        shares = np.minimum(shares, 1)
        return None if np.array_equal(shares, self.shares) else replace(self, shares=shares)


class Catch(NamedTuple):
    """What a net caught in some parts and, if asked for, their profile."""

    chunks: list[Rows]
    profile: Profile | None

    @classmethod
    def of(
        cls, net: Net, columns: list[int], roles: list[int], profiled: bool, part: Table
    ) -> Self:
        """Hash and profile one part, a block at a time, while each block is in cache."""
        hashed = identity_columns(part, net.columns)
        others = sorted(set(columns) - set(hashed)) if profiled else []
        salts = salts_for(part.schema, hashed, net.seed)
        identity = np.zeros(part.n_rows, np.uint64)

        def survey(values: Floats, rows: slice) -> Profile:
            hash_rows(values[: salts.size], salts, identity[rows])
            return Profile.of(values if profiled else values[:0])

        profile = Profile.merge(part.map_blocks(survey, [*hashed, *others]))
        hashes = identity + row_hashes(part, [TARGET], net.seed) if part.target else identity
        caught = np.flatnonzero(hashes <= net.limits[strata_of(part, by_class=True)])
        found = collapse(hashes[caught], None, part.weights(caught))
        rows = caught[found.rows]
        values = part.values([*columns, *roles], rows)
        chunk = Rows(found.hashes, identity[rows], found.copies, found.weights, values)
        if not profiled:
            return cls([chunk], None)
        places = np.argsort([*hashed, *others])[-len(columns) :]
        return cls([chunk], Profile(*(field[places] for field in vars(profile).values())))

    def merge(self, other: "Catch") -> "Catch":
        """Add the catch of other parts. Chunks are joined each time their rows have doubled."""
        profiles = [x for x in (self.profile, other.profile) if x]
        both = Catch(self.chunks + other.chunks, Profile.merge(profiles) if profiles else None)
        sizes = [chunk.hashes.size for chunk in both.chunks]
        return both._replace(chunks=[both.rows()]) if sum(sizes) > 2 * max(sizes) else both

    def rows(self) -> Rows:
        """Return all that was caught."""
        if len(self.chunks) == 1:
            return self.chunks[0]
        fields = zip(*self.chunks, strict=True)
        return Rows(*(np.concatenate(field, axis=-1) for field in fields)).distinct()
