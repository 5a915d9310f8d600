"""The block of cells in delimited text that holds the table, in a form that polars can scan."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import polars as pl

from roughcut.errors import InputError, list_some
from roughcut.files.dialect import (
    Dialect,
    cropped,
    find_dialect,
    head_lines,
    last_rows,
    rewritten,
    rows_are_full,
)
from roughcut.files.footer import count_footer
from roughcut.files.header import is_blank, usual_width
from roughcut.files.layout import LEAST_TABLE_ROWS, SeveralTablesError, find_layout, stacked_tables
from roughcut.files.limits import check_unpacked, memory_size
from roughcut.files.options import CellRange, ReadOptions
from roughcut.files.source import FileSource

POLARS_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException)

_MOST_HEAD_CELLS = 1 << 20
# polars reads a path in small pieces, each with an array for every column. Past this width, those
# outweigh the file.
_MOST_PIECED_COLUMNS = 25_000
# To improve a refusal, Python's slow parser goes through no more than this.
_MOST_ROWS_SEARCHED, _MOST_BYTES_SEARCHED = 500_000, 1 << 26


class Grid:
    """A table in text, without the rows above and below it.

    A ``dialect`` is given for text that we wrote ourselves, whose rows ``row_name`` then names.
    """

    def __init__(
        self,
        source: FileSource,
        how: ReadOptions,
        dialect: Dialect | None = None,
        row_name: str | None = None,
    ) -> None:
        self.source, self.how, self._row_name = source, how, row_name
        self._skipped, self._left = how.skip_rows or 0, 0
        self.n_below = self.n_beside = 0
        self.notes: list[str] = []
        area = CellRange.parse(how.range) if how.range else None
        if dialect is None:
            skipped = area.top if area else self._skipped
            dialect, skipped = find_dialect(head_lines(source, skipped), skipped, how)
            self._skipped = skipped
        self.dialect = self.found_dialect = dialect
        if area:
            self.source, self.n_below, self.n_beside = cropped(source, dialect, area)
            self.dialect, self._skipped, self._left = dialect.regular, area.top, area.left
        if how.skip_footer is None:
            self._lay_out()
        n_footer = how.skip_footer
        if n_footer is None and (area is None or area.bottom is None):
            tail = self.layout.head.rows if self._complete else [x for _, x in self._tail]
            n_footer = count_footer(
                tail, self.layout, complete=self._complete, every_row=how.every_row
            )
            if n_footer >= LEAST_TABLE_ROWS:
                self.refuse_other_tables()
        self.has_footer = bool(n_footer)
        if n_footer:
            self._cut(n_footer, named=how.skip_footer is None)
        if n_footer or how.skip_footer is not None:
            self._lay_out()
        if len(stacked_tables(self.layout.head.rows, self.layout)) > 1:
            self.refuse_other_tables()

        self.width = self._least = len(self.layout.names)
        while self._least - 1 in self.layout.spare:
            self._least -= 1
        self.is_rewritten = False
        self.is_held = self.width > _MOST_PIECED_COLUMNS and source.size < memory_size() / 16
        self._data = self.source.start(-1) if self.is_held else self.source.data
        if not self._starts_regular():
            self._rewrite()

    def _lay_out(self) -> None:
        self._lines = head_lines(self.source, self._skipped)
        numbered = list(self.dialect.rows(self._lines, self._skipped))
        rows = [row for _, row in numbered]
        del rows[max(_MOST_HEAD_CELLS // (usual_width(rows) + 1), 20) :]
        n_bytes = len("".join(self._lines).encode())
        self._complete = len(rows) == len(numbered) and n_bytes + 3 >= self.source.size  # a BOM
        self._tail = last_rows(self.source, self.dialect, 1)
        last = [x for _, x in self._tail if len(x) - x.count("") > 1][-20:]
        # The first row of a table on its side may well be its classes.
        how = replace(self.how, header=True) if self.how.transpose else self.how
        try:
            self.layout = find_layout(rows, last, how)
        except SeveralTablesError as error:
            raise self._several(error.places) from None
        self.n_above = numbered[self.layout.data[0]][0] - 1

    def _cut(self, n_rows: int, *, named: bool) -> None:
        """Leave out the last rows. Empty ones at the very end count only if we found them."""
        tail = last_rows(self.source, self.dialect, n_rows)
        if not named:
            n_rows += next((n for n, (_, x) in enumerate(reversed(tail)) if not is_blank(x)), 0)
        if n_rows >= len(tail):
            raise InputError(f"--skip-footer {self.how.skip_footer} leaves no rows.")
        end = tail[-n_rows][0]
        check_unpacked(end, "Delete the footer; a file without one can be streamed.")
        self.source = replace(self.source, data=self.source.start(end))
        self.n_below += n_rows
        if named:
            firsts = [next(filter(str.strip, x))[:40] for _, x in tail[-n_rows:] if not is_blank(x)]
            self.notes.append(
                f"Skipped under the table: {list_some(firsts, 3)}. --skip-footer 0 keeps them."
            )

    def refuse_other_tables(self) -> None:
        """Refuse a file in which several tables stand above one another."""
        whole = self.source.size < _MOST_BYTES_SEARCHED
        rows = (x for _, x in self._rows(self._skipped)) if whole else self.layout.head.rows
        if len(places := stacked_tables(rows, self.layout)) > 1:
            last = places[-1] if whole else places[-1]._replace(bottom=None)
            raise self._several([*places[:-1], last])

    def _several(self, places: list[CellRange]) -> InputError:
        down, across = self._skipped, self._left
        ranges = [
            str(CellRange(top + down, left + across, end and end + down, right + across))
            for top, left, end, right in places
        ]
        longest = max(places, key=lambda x: (x.bottom or math.inf) - x.top)
        return InputError(
            f"It holds {len(ranges)} tables, each under a header of its own: "
            f"{list_some(ranges)}. Choose one, as in --range {ranges[places.index(longest)]}."
        )

    def _starts_regular(self) -> bool:
        """Tell whether the first rows are in the one syntax that polars reads."""
        text, rows = "".join(self._lines), self.layout.head.rows
        return not (
            any(len(rows[i]) != self.width for i in self.layout.data[:-1])
            or self.dialect.separator == " "
            or self.source.end(5).rstrip().endswith((b'\n"', f'{self.separator}"'.encode()))
            or ("\r" in text and re.search("\r(?!\n)", text))
            or (self.dialect.spaced and any(b' "' in piece for piece in self.source.pieces()))
            or text.startswith(("x^", "x\x01"))  # polars would take these for zlib data
            or (text.startswith("x") and not text[:2].isascii())
        )

    @cached_property
    def _rows_are_full(self) -> bool:
        return self.is_rewritten or rows_are_full(
            self.source, self.separator, self.n_above, self.width
        )

    def has_short_rows(self, block: pl.DataFrame) -> bool:
        """Tell whether polars has padded rows, which shows only as nulls in the last column."""
        return block.to_series(self._least - 1).has_nulls() and not self._rows_are_full

    def make_regular(self) -> None:
        """Refuse the first faulty row, if there is one, and rewrite what polars cannot parse."""
        if self.is_rewritten:
            return
        try:
            self.scan_cells().select(pl.all().null_count()).collect(engine="streaming")
        except POLARS_ERRORS:
            self._rewrite()
        else:
            if not self._rows_are_full:
                self._rewrite()

    def _rewrite(self) -> None:
        self._data = rewritten(self.source, self.dialect, self.n_above, self.width, self._least)
        self.is_rewritten = self._rows_are_full = True

    @property
    def separator(self) -> str:
        """Return the separator of the text that polars reads."""
        return self.dialect.regular.separator

    def scan(self, dtypes: list[Any], **options: Any) -> pl.LazyFrame:
        """Scan the rows under the header."""
        cells = pl.scan_csv(
            self._data,
            has_header=False,
            separator=self.separator,
            skip_lines=1 if self.is_rewritten else self.n_above,
            schema=dict(zip(self.layout.names, dtypes, strict=True)),
            glob=False,
            **options,
        )
        text = pl.selectors.string().as_expr()
        return cells.with_columns(text.str.strip_chars_start(" ")) if self.dialect.spaced else cells

    def scan_cells(self) -> pl.LazyFrame:
        """Scan the rows as text."""
        return self.scan([pl.String] * self.width)

    def transposed(self) -> Grid:
        """Return the table turned on its side."""
        self.make_regular()
        check_unpacked(self.source.size * 8, "Save it with one sample a row, to be streamed.")
        cells = self.scan_cells().filter(pl.any_horizontal(pl.all().is_not_null())).collect()
        # With the separator to end each line, a column is written as a row.
        form: dict[str, Any] = dict.fromkeys(("separator", "line_terminator"), self.separator)
        lines = [""]
        for name, column in zip(self.layout.given, cells, strict=True):
            row = pl.Series([name or None], dtype=pl.String).append(column)
            if row.count():
                lines.append(row.to_frame().write_csv(include_header=False, **form)[:-1])
        text = "\n".join([*lines, ""]).encode()
        source = FileSource(self.source.name, text, (*self.source.form, "transposed"))
        how = replace(self.how, transpose=False, range=None, skip_rows=1, skip_footer=0)
        how = replace(how, header=how.header is not False)
        grid = Grid(source, how, self.dialect.regular, "")
        grid.found_dialect, grid.notes = self.found_dialect, self.notes
        grid.n_below, grid.n_beside = self.n_above + self.n_below - 2, self.n_beside
        return grid

    def place(self, row: int) -> str:
        """Say where in the file a row of data stands."""
        if self._row_name is not None:
            return self._row_name.format(self._skipped + self.layout.data[0] + row + 1)
        rows = islice(self._rows(self.n_above), row, row + 1) if row < _MOST_ROWS_SEARCHED else ()
        return "".join(f" (line {line:,})" for line, _ in rows)

    def blank_lines(self, empty_rows: list[int]) -> list[int]:
        """Tell blank lines from rows of empty cells. In a single column, both are rows."""
        if self.width == 1:
            return []
        starts = [b"\n" + x.encode() for x in (self.dialect.separator, '""', " ")]
        if not any(x in b"\n" + piece for piece in self.source.pieces() for x in starts):
            return empty_rows
        rows, wanted = self._rows(self.n_above), set(empty_rows)
        return [i for i, (_, row) in enumerate(rows) if len(row) < 2 and i in wanted]

    def _rows(self, skipped: int) -> Iterator[tuple[int, list[str]]]:
        return self.dialect.rows(self.source.lines(), skipped)
