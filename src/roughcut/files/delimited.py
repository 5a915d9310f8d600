"""Reads CSV and its kin, at once or as a stream.

The head of the file suggests which columns are bare numbers or ISO dates. polars parses those
directly and so checks the guess on every row; only the other columns pass through text.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import polars as pl

from roughcut.files.cells import Grid
from roughcut.files.dialect import (
    SEPARATORS,
    find_dialect,
    head_lines,
    rewritten,
    rows_are_full,
)
from roughcut.files.layout import find_layout, usual_width
from roughcut.files.limits import check_shape, memory_size
from roughcut.files.options import ReadOptions
from roughcut.files.reading import Reading
from roughcut.files.record import Record
from roughcut.files.source import FileSource
from roughcut.progress import advance
from roughcut.sources.cells import traits as t
from roughcut.sources.cells.cell_format import CellFormat

_BLOCK_CELLS = 1 << 22
_MOST_HEAD_CELLS = 1 << 20
_NARROW = 100
# polars reads a path in small pieces, each with an array for every column. Past this width, those
# outweigh the file.
_MOST_PIECED_COLUMNS = 25_000
_MOST_LINES_COUNTED = 500_000
_PADDED = "^0[0-9]+$"
_FAILURE = (pl.exceptions.PolarsError, pl.exceptions.PanicException)


class _WrongGuessError(Exception):
    """A column is not what its first rows suggested."""


class _IrregularError(Exception):
    """The file's syntax needs the careful parser."""


def read_delimited(source: FileSource, how: ReadOptions, *, lazy: bool) -> Reading[Any]:
    """Read delimited text. With ``lazy``, all rows are checked but, as a rule, none is held."""
    text = _Delimited(source, how)
    lazy = lazy and not text.held
    if not text.plainly_irregular:
        try:
            return text.read(lazy)
        except (_IrregularError, *_FAILURE):
            pass
    text.rewrite()
    return text.read(lazy)


class _Delimited:
    def __init__(self, source: FileSource, how: ReadOptions) -> None:
        self.source, self.how = source, how
        lines = head_lines(source, how.skip_rows or 0)
        self.dialect, skipped = find_dialect(lines, how)
        numbered = list(self.dialect.rows(lines, skipped))
        separator = self.dialect.separator
        rows = [row[:-1] if separator == " " and row[-1:] == [""] else row for _, row in numbered]
        del rows[max(_MOST_HEAD_CELLS // (usual_width(rows) + 1), 20) :]
        self.layout = find_layout(rows, how)
        self.head = [row for row in rows[self.layout.start :] if any(x.strip() for x in row)]
        self.skipped = numbered[self.layout.start][0] - 1
        self.width = self.least = len(self.layout.names)
        while self.least - 1 in self.layout.spare:
            self.least -= 1
        text = "".join(lines)
        self.plainly_irregular = bool(
            any(len(row) != self.width for row in self.head[:-1])
            or separator == " "
            or source.end(5).rstrip().endswith(f'{separator}"'.encode())  # polars would panic
            or source.end(5).rstrip().endswith(b'\n"')
            or ("\r" in text and re.search("\r(?!\n)", text))
            or (self.dialect.spaced and any(b' "' in piece for piece in source.pieces()))
            or text.startswith(("x^", "x\x01"))  # polars would take these for zlib data
            or (text.startswith("x") and not text[:2].isascii())
        )
        # What polars reads: the file itself, or else the rewritten rows.
        self._data, self._separator, self._above = source.data, separator, self.skipped
        self._checked, self._shown = False, 0
        self.held = self.width > _MOST_PIECED_COLUMNS and source.size < memory_size() / 16
        if self.held:
            self._data = source.start(source.size)

    def rewrite(self) -> None:
        """Check every row, and let polars read a regular copy."""
        self._data = rewritten(self.source, self.dialect, self.skipped, self.width, self.least)
        self._separator, self._above, self._checked = ",", 1, True

    def read(self, lazy: bool) -> Reading[Any]:
        """Read with the types that the head suggests; failing that, with those that hold."""
        dtypes, marks = self._guess()
        try:
            return self._read_as(dtypes, marks, lazy)
        except (_WrongGuessError, *_FAILURE):
            return self._read_as(self._revise(dtypes), {}, lazy)

    def _scan(self, dtypes: list[Any], marks: dict[str, str] | None = None) -> pl.LazyFrame:
        return pl.scan_csv(
            self._data,
            has_header=False,
            separator=self._separator,
            skip_lines=self._above,
            schema=dict(zip(self.layout.names, dtypes, strict=True)),
            null_values=marks or None,
            decimal_comma=bool(self._with_commas(dtypes)),
            glob=False,
        )

    def _with_commas(self, dtypes: list[Any]) -> list[int]:
        """Return the columns that polars reads with a decimal comma."""
        return [j for j, x in enumerate(dtypes) if x is pl.Float64] * (self._shown == t.COMMA)

    def _scan_cells(self) -> pl.LazyFrame:
        cells = self._scan([pl.String] * self.width)
        return cells.select(pl.all().str.strip_chars_start(" ")) if self.dialect.spaced else cells

    def _guess(self) -> tuple[list[Any], dict[str, str]]:
        """Return a type for each column, and the one mark for NaNs that some of them use."""
        names, traits = self.layout.names, self.layout.traits
        dtypes = np.full(self.width, pl.String, object)
        if traits.shape[1] != self.width:
            return dtypes.tolist(), {}
        missing = traits & t.MISSING > 0
        every = np.bitwise_and.reduce(np.where(missing, -1, traits), axis=0)
        some = np.bitwise_or.reduce(traits, axis=0)
        open_ = ~missing.all(axis=0) & (some & (t.PADDED | t.SPACED) == 0)
        self._shown = _decimal_marks(traits)
        if self._shown == t.POINT and self.how.decimal != ",":
            fractions = open_ & (every & t.BARE_POINT > 0) & (some & t.HAS_POINT > 0)
            dtypes[fractions] = pl.Float64
        elif self._shown == t.COMMA and self._separator != ",":
            dtypes[open_ & (every & (t.BARE_COMMA | t.POINT) == t.BARE_COMMA)] = pl.Float64
        dtypes[open_ & (every & t.INTEGER > 0)] = pl.Int64
        dtypes[open_ & (every & t.ISO > 0) & (some & t.TIMED == 0)] = pl.Date
        dtypes[open_ & (every & t.ISO > 0) & (every & t.TIMED > 0)] = pl.Datetime("us")
        told, mark = self.how.declared(names), "," if self._shown == t.COMMA else "."
        for j, name in enumerate(names if told else ()):
            guessed = "number" if dtypes[j].is_numeric() else "date"
            other_mark = dtypes[j] is pl.Float64 and self.how.decimal_in(name) not in (None, mark)
            if told.get(name, guessed) != guessed or other_mark:
                dtypes[j] = pl.String
        found: dict[int, set[str]] = defaultdict(set)
        for i, j in np.argwhere((traits & t.MARK > 0) & open_).tolist():
            found[j].add(self.head[i][j])
        # polars takes one mark a column. A file's only mark may yet turn up in any of them.
        only = marks if len(marks := set().union(*found.values())) == 1 else set()
        marks_by_name = {}
        for j in range(self.width) if found else ():
            own = found.get(j, only)
            if len(own) > 1:
                dtypes[j] = pl.String
            elif own and dtypes[j] is not pl.String:
                marks_by_name[names[j]] = min(own)
        return dtypes.tolist(), marks_by_name

    def _revise(self, dtypes: list[Any]) -> list[Any]:
        """Keep a number type only where it holds in every row."""
        guessed = [j for j, dtype in enumerate(dtypes) if dtype.is_numeric()]
        fits = {pl.Float64: np.ones(len(guessed), bool), pl.Int64: np.ones(len(guessed), bool)}
        for block in self._blocks(self._scan_cells()) if guessed else ():
            cells = pl.concat([block.to_series(j) for j in guessed])
            for dtype, fit in fits.items():
                lost = cells.cast(dtype, strict=False).is_null() & cells.is_not_null()
                fit &= ~lost.to_numpy().reshape(len(guessed), -1).any(axis=1)
            fits[pl.Int64] &= ~_any_in_column(cells, _PADDED, len(guessed))
            fits[pl.Float64] &= ~_any_in_column(cells, _PADDED + "|^[0-9]{19,}$", len(guessed))
        revised: list[Any] = [pl.String] * self.width
        for j, number, whole in zip(guessed, *fits.values(), strict=True):
            if whole or (number and self._shown == t.POINT):
                revised[j] = pl.Int64 if whole else pl.Float64
        return revised

    def _read_as(self, dtypes: list[Any], marks: dict[str, str], lazy: bool) -> Reading[Any]:
        text = [j for j, dtype in enumerate(dtypes) if dtype is pl.String]
        grid = Grid(self.layout, self.how, self._scan_cells, self._line, self._prose(text))
        grid.blank_lines = self._blank_lines
        frame: Any = self._scan(dtypes, marks)
        if self.dialect.spaced and text:
            frame = frame.with_columns(pl.nth(text).str.strip_chars_start(" "))
        if lazy:
            grid.take(self._verified(self._blocks(frame), dtypes), text)
        else:
            advance("Reading")
            self._check_size()
            (frame,) = self._verified([frame.collect()], dtypes)
            grid.take([frame], text)
        if marks and grid.empty_rows:  # they may be rows of marks, which are not empty
            raise _WrongGuessError
        separator = self.dialect.separator
        inference = grid.inference()
        inference.usual_point = separator != ";"
        inference.seen = self._shown if any(dtype is pl.Float64 for dtype in dtypes) else 0
        inference.parsed = dict.fromkeys(
            self._with_commas(dtypes), CellFormat("number", decimal=",")
        )
        form = [*self.source.form, SEPARATORS.get(separator, f"separator {separator!r}")]
        skipped = self.skipped - self.layout.has_header
        return grid.finish(
            frame, Record(self.source.name, "CSV", None, {}, form, skipped), inference
        )

    def _check_size(self) -> None:
        """Refuse a wide file of so many empty or short lines that padding them would not fit."""
        if self.width > _NARROW:
            pieces = (np.frombuffer(piece, np.uint8) for piece in self.source.pieces())
            n_lines = sum(int(np.count_nonzero(piece == ord("\n"))) for piece in pieces)
            check_shape(n_lines, self.width, 8, "The command line streams a file that large.")

    def _blocks(self, frame: pl.LazyFrame) -> Iterator[pl.DataFrame]:
        n_rows = 0
        for block in frame.collect_batches(chunk_size=max(_BLOCK_CELLS // self.width, 1)):
            n_rows += block.height
            advance("Checking rows", n_rows)
            yield block

    def _verified(
        self, blocks: Iterable[pl.DataFrame], dtypes: list[Any]
    ) -> Iterator[pl.DataFrame]:
        """Pass blocks on, watching for what polars lets through: short rows and leading zeros."""
        digits = self.layout.traits[:, : self.width] >> t.DIGITS_SHIFT
        widest = digits.max(axis=0)
        # A smaller number under a long run of equally wide ones may have lost leading zeros.
        alike = (widest >= 3) & ((digits == widest) | (digits == 0)).all(axis=0)
        watched = [j for j in np.flatnonzero(alike).tolist() if dtypes[j] is pl.Int64]
        suspects, complete, n_rows = set(), True, 0
        for block in blocks:
            for j in watched:
                lowest: Any = block.to_series(j).min()
                if lowest is not None and 0 <= lowest < 10 ** (int(widest[j]) - 1):
                    suspects.add(j)
            complete &= not block.to_series(self.least - 1).has_nulls()
            n_rows += block.height
            yield block
        if n_rows > len(self.head):
            self._rule_out(_PADDED, sorted(suspects))
            # Among decimal commas polars takes 1.234 for a fraction, but it means thousands.
            commas = self._with_commas(dtypes)
            if commas and any(b"." in piece for piece in self.source.pieces()):
                self._rule_out(r"\.", commas)
        if not (complete or self._checked):
            if not rows_are_full(self.source, self._separator, self.skipped, self.width):
                raise _IrregularError
            self._checked = True

    def _rule_out(self, pattern: str, columns: list[int]) -> None:
        if columns:
            found = self._scan_cells().select(pl.nth(columns).str.contains(pattern).any())
            if any(found.collect(engine="streaming").row(0)):
                raise _WrongGuessError

    def _prose(self, text: list[int]) -> set[int]:
        """Find the columns of keys or free text, which a survey of all rows could only confirm."""
        if len(self.head) < 900 or self.layout.traits.shape[1] != self.width:
            return set()
        wordy = (self.layout.traits & (t.VALUE | t.MISSING) == 0).all(axis=0)
        told = self.how.declared(self.layout.names)
        return {
            j
            for j in text
            if wordy[j]
            and self.layout.names[j] not in told
            and len({row[j] for row in self.head}) > 0.99 * len(self.head)
        }

    def _blank_lines(self, empty: list[int]) -> list[int]:
        """Tell blank lines from rows of empty cells. In a single column, both are rows."""
        starts = [b"\n" + x.encode() for x in (self.dialect.separator, '""', " ")]
        if self.width == 1:
            return []
        if not any(x in b"\n" + piece for piece in self.source.pieces() for x in starts):
            return empty
        rows, wanted = self.dialect.rows(self.source.lines(), self.skipped), set(empty)
        return [i for i, (_, row) in enumerate(rows) if len(row) < 2 and i in wanted]

    def _line(self, row: int) -> str:
        if row > _MOST_LINES_COUNTED:
            return ""
        rows = self.dialect.rows(self.source.lines(), self.skipped)
        return "".join(f" (line {line:,})" for line, _ in islice(rows, row, row + 1))


def _decimal_marks(traits: Any) -> int:
    """Return the readings that the columns of numbers demand."""
    every = np.bitwise_and.reduce(np.where(traits & t.MISSING, -1, traits), axis=0) & t.NUMBER
    return int(np.bitwise_or.reduce(every[every != t.NUMBER], initial=0))


def _any_in_column(cells: pl.Series, pattern: str, n_columns: int) -> Any:
    return (
        cells.str.contains(pattern).fill_null(False).to_numpy().reshape(n_columns, -1).any(axis=1)
    )
