"""Guesses from a table's first rows which columns are bare numbers or ISO dates.

polars parses those directly, many times faster than through text, and so checks the guess on
every row. ``checked`` watches for the little that polars lets through.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import polars as pl

from roughcut.files.grid import Grid
from roughcut.files.header import is_blank
from roughcut.sources.cells import traits as t

_LONG_BYTES, _MANY_ROWS = 1 << 24, 900


class WrongGuessError(Exception):
    """Later rows are not what the first ones suggested."""


@dataclass
class Guess:
    """A type for each column; the one ``marks`` for a missing value and the ``dates`` of some.

    ``decimal`` is the reading, ``POINT`` or ``COMMA``, that the columns of fractions demand.
    """

    grid: Grid
    dtypes: list[Any]
    decimal: int = 0
    marks: dict[str, str] = field(default_factory=dict)
    dates: dict[int, str] = field(default_factory=dict)

    @classmethod
    def all_text(cls, grid: Grid) -> Self:
        """Guess nothing."""
        return cls(grid, [pl.String] * grid.width)

    @classmethod
    def from_head(cls, grid: Grid) -> Self:
        """Guess from the first rows."""
        layout, how = grid.layout, grid.how
        rows = [layout.head.rows[i] for i in layout.data]
        traits = layout.head.traits[layout.data]
        if traits.shape[1] != grid.width:
            return cls.all_text(grid)
        missing = traits & t.MISSING > 0
        every = np.bitwise_and.reduce(np.where(missing, -1, traits), axis=0)
        some = np.bitwise_or.reduce(traits, axis=0)
        open_ = ~missing.all(axis=0) & (some & (t.PADDED | t.SPACED) == 0)
        open_[layout.beside] = False
        readings = every & t.NUMBER
        decimal = int(np.bitwise_or.reduce(readings[readings != t.NUMBER], initial=0))

        dtypes = np.full(grid.width, pl.String, object)
        if decimal == t.POINT and how.decimal != ",":
            dtypes[open_ & (every & t.BARE_POINT > 0) & (some & t.HAS_POINT > 0)] = pl.Float64
        elif decimal == t.COMMA and grid.separator != ",":
            dtypes[open_ & (every & (t.BARE_COMMA | t.POINT) == t.BARE_COMMA)] = pl.Float64
        dtypes[open_ & (every & t.INTEGER > 0)] = pl.Int64
        dtypes[open_ & (every & t.ISO > 0) & ((every ^ some) & t.TIMED == 0)] = pl.Date
        told, mark = how.declared(layout.names), "," if decimal == t.COMMA else "."
        for j, name in enumerate(layout.names if told else ()):
            guessed = "date" if dtypes[j] is pl.Date else "number"
            other_mark = dtypes[j] is pl.Float64 and how.decimal_in(name) not in (None, mark)
            if told.get(name, guessed) != guessed or other_mark or _is_unread(grid, name):
                dtypes[j] = pl.String

        found: dict[int, set[str]] = defaultdict(set)
        for i, j in np.argwhere((traits & t.MARK > 0) & open_).tolist():
            found[j].add(rows[i][j])
        # polars takes one mark a column. A file's only mark may yet turn up in any of them, and
        # if a long file has shown none, the likeliest is R's.
        every_mark = set().union(*found.values()) or ({"NA"} if len(rows) >= _MANY_ROWS else set())
        only, marks = every_mark if len(every_mark) == 1 else set(), {}
        for j in range(grid.width) if every_mark else ():
            if len(own := found.get(j, only)) > 1:
                dtypes[j] = pl.String
            elif own and dtypes[j] is not pl.String:
                marks[layout.names[j]] = min(own)
        dates = {
            j: _iso_format([row[j] for row, no in zip(rows, missing[:, j], strict=True) if not no])
            for j, dtype in enumerate(dtypes)
            if dtype is pl.Date
        }
        return cls(grid, dtypes.tolist(), decimal * (pl.Float64 in set(dtypes)), marks, dates)

    def columns(self, dtype: Any) -> list[int]:
        """Return the positions of the columns of a type."""
        return [j for j, own in enumerate(self.dtypes) if own is dtype]

    @property
    def with_commas(self) -> list[int]:
        """Return the columns that polars reads with a decimal comma."""
        return self.columns(pl.Float64) if self.decimal == t.COMMA else []

    def has_marks(self) -> bool:
        """Tell whether any of the marks may stand in the file."""
        marks = {mark.encode() for mark in self.marks.values()}
        return any(mark in piece for mark in marks for piece in self.grid.source.pieces())

    def free_text(self) -> set[int]:
        """Find the columns of keys or prose, which a profile of all rows could only confirm."""
        layout = self.grid.layout
        rows = [x for i in layout.data if not is_blank(x := layout.head.rows[i])]
        unread = {j for j, name in enumerate(layout.names) if _is_unread(self.grid, name)}
        if len(rows) < _MANY_ROWS or any(len(row) != self.grid.width for row in rows):
            return unread
        wordy = layout.head.words[layout.data].all(axis=0)
        told = self.grid.how.declared(layout.names)
        return unread | {
            j
            for j in self.columns(pl.String)
            if wordy[j]
            and layout.names[j] not in told
            and len({row[j] for row in rows}) > 0.99 * len(rows)
        }

    def scan(self) -> pl.LazyFrame:
        """Scan the rows in these types. The CSV parser's own dates would be in any format."""
        dtypes = [pl.String if dtype is pl.Date else dtype for dtype in self.dtypes]
        frame = self.grid.scan(
            dtypes, null_values=self.marks or None, decimal_comma=bool(self.with_commas)
        )
        dates = [
            pl.nth(j).str.strptime(pl.Date if x == "%F" else pl.Datetime("us"), x, cache=False)
            for j, x in self.dates.items()
        ]
        return frame.with_columns(dates) if dates else frame

    def checked(self, blocks: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """Pass blocks on, watching for short rows, leading zeros and years of two digits."""
        layout = self.grid.layout
        digits = layout.head.traits[layout.data, : self.grid.width] >> t.DIGITS_SHIFT
        widest = digits.max(axis=0)
        # A smaller number under a long run of equally wide ones may have lost leading zeros.
        alike = (widest >= 3) & ((digits == widest) | (digits == 0)).all(axis=0)
        watched = [j for j in np.flatnonzero(alike).tolist() if self.dtypes[j] is pl.Int64]
        suspects, n_rows = set(), 0
        for block in blocks:
            lowest: dict[int, Any] = {j: block.to_series(j).min() for j in (*watched, *self.dates)}
            suspects |= {j for j in watched if 0 <= (lowest[j] or 0) < 10 ** (int(widest[j]) - 1)}
            early = any(lowest[j] and lowest[j].year < 1000 for j in self.dates)
            if early or self.grid.has_short_rows(block):
                raise WrongGuessError
            n_rows += block.height
            yield block
        if n_rows > len(layout.data):
            self._rule_out("^0[0-9]+$", sorted(suspects))
            # Among decimal commas polars takes 1.234 for a fraction, but it means thousands.
            if self.with_commas and any(b"." in piece for piece in self.grid.source.pieces()):
                self._rule_out(r"\.", self.with_commas)

    def _rule_out(self, pattern: str, columns: list[int]) -> None:
        if columns:
            found = self.grid.scan_cells().select(pl.nth(columns).str.contains(pattern).any())
            if any(found.collect(engine="streaming").row(0)):
                raise WrongGuessError


def _is_unread(grid: Grid, name: str) -> bool:
    """Tell a column of a long file that ``apply`` does not need, and so leaves as text."""
    how = grid.how
    return how.sampled and grid.source.size > _LONG_BYTES and not how.matters(name)


def _iso_format(cells: list[str]) -> str:
    if len(cells[0]) == len("2024-01-31"):
        return "%F"
    return f"%F{cells[0][10]}%H:%M:%S" + "%.f" * any("." in cell for cell in cells)
