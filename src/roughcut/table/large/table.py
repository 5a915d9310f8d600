"""The table whose rows are never all in memory."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NoReturn

import numpy as np

from roughcut.arrays import Array, Integers
from roughcut.errors import InputError, list_some
from roughcut.table.frames import take_named
from roughcut.table.large.census import MOST_LABELS
from roughcut.table.large.pool import Catch, Net, Pool
from roughcut.table.large.reader import OnTable, PartReader
from roughcut.table.large.source import Kept, Merge, Result, Source
from roughcut.table.profile import Profile
from roughcut.table.sample import Sample
from roughcut.table.store import Store
from roughcut.table.table import Columns, Table

# Room for the classes of a sample that nobody has asked for yet; see ``foresee``.
_LIKELY_ROWS = 20_000
_MOST_SAMPLE_ROWS, _SAMPLE_CELLS = 1 << 16, 1 << 23
# The frame at eight bytes a cell, and as much again for codes, ranks and working arrays.
BYTES_PER_CELL = 16


def refuse_whole(who: str, n_rows: int, n_columns: int, advice: str) -> NoReturn:
    """Refuse a large table to a method that needs all rows at once, saying what they would take."""
    size = BYTES_PER_CELL * n_rows * n_columns
    amount = f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{max(size / 1e6, 0.1):,.1f} MB"
    raise InputError(
        f"{who} needs all rows in memory at once: about {amount} for {n_rows:,} rows of "
        f"{n_columns:,} columns. {advice}"
    )


@dataclass(frozen=True, kw_only=True)
class LargeTable(Table):
    """A table that answers by passes over its parts: ``fold``, ``profile`` and samples.

    ``crowded`` columns have too many categories to be coded. ``figures`` gathers, for the result's
    notes, how many rows stand behind each kind of figure.
    """

    source: Source
    reader: PartReader
    head: Any
    crowded: frozenset[int]
    class_sizes: list[int]
    figures: dict[str, int] = field(default_factory=dict)
    _pools: dict[tuple[frozenset[int], int], Pool] = field(default_factory=dict)

    def has(self, column: int) -> bool:
        return column in self.reader.roles

    def take(self, rows: Integers) -> NoReturn:
        self._refuse()

    def values(self, columns: Columns, rows: slice | Integers | None = None) -> NoReturn:
        self._refuse()

    def map_blocks(self, function: Any, columns: Columns) -> NoReturn:
        self._refuse()

    def fold(
        self, function: Callable[[Table], Result], merge: Merge[Result], columns: Columns
    ) -> Result:
        step = self._step(function, columns)
        result = self.source.fold(step, merge, self.reader.names(step.columns))
        if result is None:
            raise InputError("The table changed while it was read: its rows are gone.")
        return result

    def keep(self, function: Callable[[Table], list[Array]], columns: Columns) -> Kept:
        """Put by the arrays that ``function`` makes of each part."""
        step = self._step(function, columns)
        return self.source.keep(step, self.reader.names(step.columns))

    @cached_property
    def small_integers(self) -> None:
        return None

    @cached_property
    def profile(self) -> Profile:
        columns = self._readable
        return self._widen(self.fold(partial(_profile, columns), _merge_profiles, columns))

    def foresee(self, columns: Columns, seed: int = 0) -> None:
        """Let the pass for the profile also draw the samples of ``columns``, if it is still due.

        A wrong guess costs one more pass and changes no result.
        """
        if "profile" not in vars(self) and len(columns):
            self._pool(columns, seed, _LIKELY_ROWS)

    def draw(self, columns: Columns, most_rows: int, seed: int, *, by_class: bool) -> Sample:
        """Draw what ``draw_sample`` would draw from the table in memory."""
        return self._pool(columns, seed, most_rows).draw(most_rows, by_class=by_class)

    def uniform_sample(self, columns: Columns) -> Sample:
        """Return the largest sample that the pass for the profile has drawn."""
        return self._pool(columns, 0, _LIKELY_ROWS).draw(sample_size(columns), by_class=False)

    def miniature(self, columns: Columns) -> Table:
        """Return a uniform sample as a table, with repeated rows in proportion."""
        size, sample = sample_size(columns), self.uniform_sample(columns)
        repeats = np.maximum(np.round(sample.copies * min(size / self.n_rows, 1)), 1)
        return sample.table.take(np.repeat(np.arange(repeats.size), repeats.astype(np.intp)))

    def at_hand(self) -> Table | None:
        return next((self.miniature(list(x)) for x, seed in self._pools if seed == 0), None)

    def glimpse(self) -> Table:
        """Return some rows that are at hand. They may rule things out, and must decide nothing."""
        for pool in self._pools.values():
            return pool.table
        frame = take_named(self.head, self.reader.names(self._readable))
        return self._filled(self.reader.read(frame, self._readable, self.workers))

    def note(self, figures: str, n_rows: int | None = None) -> None:
        self.figures[figures] = self.n_rows if n_rows is None else n_rows

    @property
    def notes(self) -> list[str]:
        figures = {"kinds, ranges, gaps and screening": self.n_rows} | self.figures
        whole = "; ".join(name for name, n_rows in figures.items() if n_rows == self.n_rows)
        return [f"The table was read in parts. From all {self.n_rows:,} rows: {whole}."] + [
            f"From a sample of {n_rows:,} rows, drawn from the whole table: {name}."
            for name, n_rows in figures.items()
            if n_rows != self.n_rows
        ]

    @cached_property
    def _readable(self) -> list[int]:
        return [column for column in range(self.n_columns) if column not in self.crowded]

    def _step(self, function: Callable[[Table], Result], columns: Columns) -> OnTable[Result]:
        return OnTable(self.reader, self._checked(columns), function)

    def _checked(self, columns: Columns) -> list[int]:
        wanted = [int(column) for column in columns if column >= 0]
        if crowded := [self.schema.names[j] for j in wanted if j in self.crowded]:
            raise InputError(
                f"A table that is read in parts may have {MOST_LABELS:,} categories in a column, "
                f"but there are more in {list_some(crowded)}. Leave those columns out."
            )
        return list(dict.fromkeys(wanted))

    def _pool(self, columns: Columns, seed: int, most_rows: int) -> Pool:
        wanted = self._checked(columns)
        key = frozenset(wanted), seed
        size = max(sample_size(columns), most_rows)
        if key in self._pools and self._pools[key].most_by_class >= most_rows:
            return self._pools[key]
        roles = list(self.reader.roles)
        net: Net | None = Net.cast(wanted, seed, self.class_sizes, size, most_rows)
        while net:
            haul = partial(Catch.of, net, self._readable, roles, "profile" not in vars(self))
            catch = self.fold(haul, Catch.merge, self._readable)
            if catch.profile:
                vars(self)["profile"] = self._widen(catch.profile)
            rows = catch.rows()
            store = Store(None, dict(zip([*self._readable, *roles], rows.values, strict=True)))
            table = Table(self.schema, store, rows.hashes.size, self.workers, self.target)
            pool = Pool(self._filled(table), rows, self.class_sizes, most_rows)
            net = net.widened(pool)
        self._pools[key] = pool
        return pool

    def _filled(self, table: Table) -> Table:
        """Let the crowded columns of some rows read as gaps."""
        n_stored = len(next(iter(table.store.vectors.values()), ()))
        table.store.vectors.update(dict.fromkeys(self.crowded, np.full(n_stored, np.nan)))
        return table

    def _widen(self, profile: Profile) -> Profile:
        """Add the crowded columns to the profile of the others."""
        n_columns = self.n_columns
        counts = np.zeros((3, n_columns), np.int64)
        wide = Profile(np.zeros(n_columns), np.full(n_columns, float(MOST_LABELS)), *counts)
        for own, known in zip(vars(wide).values(), vars(profile).values(), strict=True):
            own[self._readable] = known
        return wide

    def _refuse(self) -> NoReturn:
        refuse_whole("This method", self.n_rows, self.n_columns, "Pass a frame in memory.")


def sample_size(columns: Columns) -> int:
    """Return the most distinct rows that stand for a table of these columns."""
    return int(np.clip(_SAMPLE_CELLS // max(len(columns), 1), _LIKELY_ROWS, _MOST_SAMPLE_ROWS))


def _profile(columns: Sequence[int], part: Table) -> Profile:
    return Profile.merge(part.map_blocks(lambda values, _: Profile.of(values), columns))


def _merge_profiles(first: Profile, second: Profile) -> Profile:
    return Profile.merge([first, second])
