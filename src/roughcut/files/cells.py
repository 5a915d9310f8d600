"""From a grid of cells under a header to a typed table. CSV and Excel share this."""

import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from itertools import chain, islice

import polars as pl

from roughcut.errors import InputError
from roughcut.files.layout import Layout
from roughcut.files.options import ReadOptions
from roughcut.files.reading import Reading, kinds_of
from roughcut.files.record import Record
from roughcut.sources.cells.cell_format import CellFormat, as_number, conversions
from roughcut.sources.cells.kinds import KindInference, Locator
from roughcut.sources.cells.options import SURE_MISSING
from roughcut.sources.cells.profile import CellProfile

_TOTAL = re.compile(r"(?i)\s*((grand )?totals?|sum|summe|gesamt):?\s*")


@dataclass
class Grid:
    """Takes in a table's rows block by block, and then types them.

    Columns that a block holds as text are surveyed, except the ``prose``; others are typed already.
    """

    layout: Layout
    how: ReadOptions
    scan_cells: Callable[[], pl.LazyFrame]
    place: Callable[[int], str]  # where in the file a row stands
    prose: Collection[int] = ()
    # Of the rows with nothing in them, those that do not even have cells.
    blank_lines: Callable[[list[int]], list[int]] = lambda _: []
    n_rows: int = 0
    empty_rows: list[int] = field(default_factory=list)
    has_totals: bool = False

    def take(self, blocks: Iterable[pl.DataFrame], text: list[int]) -> None:
        """CellProfile all rows."""
        self._profile = CellProfile([j for j in text if j not in self.prose])
        self._unused = set(self.layout.spare)
        blocks = iter(blocks)
        first = list(islice(blocks, 2))
        # A table too long for one block did not come from a spreadsheet.
        if len(first) == 1 and not self.how.every_row:
            first = [self._without_totals(first[0])]
        for block in chain(first, blocks):
            self.empty_rows += (_empty_rows(block) + self.n_rows).to_list()
            self._unused -= {j for j in self._unused if not _blank(block.to_series(j)).all()}
            self._profile.add(block)
            self.n_rows += block.height
        if self.how.every_row and self.empty_rows:
            self.empty_rows = self.blank_lines(self.empty_rows)

    def _without_totals(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Drop a last row that is called a total and does hold a column's sum."""
        last = frame.height - 1
        while last > 1 and _blank(frame.to_series(0).slice(last, 1))[0]:
            if frame.height - last > 20 or not len(_empty_rows(frame.slice(last, 1))):
                break
            last -= 1
        label = next((x for x in frame[last, :2].row(0) if x), None) if last > 1 else None
        if not isinstance(label, str) or not _TOTAL.fullmatch(label):
            return frame
        text = pl.all().cast(pl.String).str.strip_chars()
        for decimal in ".,":
            numbers = frame[: last + 1, :50].select(as_number(text, decimal).name.keep())
            totals = numbers[:last].sum().row(0), numbers.row(last)
            if any(x and y and abs(x - y) <= 1e-3 * abs(y) for x, y in zip(*totals, strict=True)):
                self.has_totals = True
                return frame[:last]
        return frame

    def finish[Frame: (pl.DataFrame, pl.LazyFrame)](
        self, frame: Frame, record: Record, inference: KindInference
    ) -> Reading[Frame]:
        """Convert the text in ``frame``, which holds the rows taken, and complete the record."""
        n_rows = self.n_rows - len(self.empty_rows)
        if not n_rows:
            raise InputError("It has a header but no rows.")
        left_out = self._unused | ({0} if self.layout.has_index else set())
        self._profile.positions = [j for j in self._profile.positions if j not in left_out]
        formats = inference.settle(self._profile)
        formats |= dict.fromkeys(self.prose, CellFormat("label", spaced=True, missing=SURE_MISSING))
        frame = frame.head(self.n_rows) if self.has_totals else frame
        if steps := conversions(formats):
            frame = frame.with_columns(steps)
        frame = self._trimmed(frame, left_out)
        # A frame's own lists are much quicker than its schema, which 20,000 columns feel.
        typed = frame if isinstance(frame, pl.DataFrame) else frame.collect_schema().to_frame()
        notes = [*record.notes, *self.layout.notes, *inference.notes]
        if self.has_totals:
            notes.append("The last row is skipped as a row of totals.")
        record = Record(
            record.name,
            record.format,
            n_rows,
            kinds_of(typed.columns, typed.dtypes),
            record.form + ([] if self.layout.has_header else ["no header"]),
            record.skipped_lines + len(self.empty_rows) + self.has_totals,
            notes,
            self.layout.has_header,
            self.layout.has_units or self.has_totals,
        )
        return Reading(
            frame,
            record,
            lambda: self._trimmed(self.scan_cells().head(self.n_rows), left_out),
            {self.layout.names[j]: x for j, x in (inference.parsed | formats).items()},
        )

    def inference(self) -> KindInference:
        """Return a inference of these columns."""
        return KindInference(self.layout.names, self.how, locator(self.scan_cells, self._row))

    def _row(self, row: int) -> str:
        return f"row {row + 1 - sum(x < row for x in self.empty_rows):,}{self.place(row)}"

    def _trimmed[Frame: (pl.DataFrame, pl.LazyFrame)](
        self, frame: Frame, left_out: set[int]
    ) -> Frame:
        if self.empty_rows and self.empty_rows[0] == self.n_rows - len(self.empty_rows):
            frame = frame.head(self.empty_rows[0])
        elif self.empty_rows:
            index = "#" * (max(map(len, self.layout.names)) + 1)
            numbered = frame.with_row_index(index)
            frame = numbered.filter(~pl.col(index).is_in(self.empty_rows)).drop(index)
        return frame.drop(pl.selectors.by_index(sorted(left_out))) if left_out else frame


def locator(scan_cells: Callable[[], pl.LazyFrame], name_row: Callable[[int], str]) -> Locator:
    """Return a function that finds the first of some texts in a column."""

    def locate(column: int, texts: list[str]) -> tuple[str, str]:
        cells = scan_cells().select(pl.nth(column).str.strip_chars().alias("text"))
        wanted = pl.col("text").is_in([text.strip() for text in texts])
        row, text = cells.with_row_index().filter(wanted).head(1).collect().row(0)
        return name_row(row), text

    return locate


def _blank(column: pl.Series) -> pl.Series:
    column = column.alias("")  # its methods read a name like ^a$ as a pattern
    if column.dtype != pl.String:
        return column.is_null()
    return (column.str.strip_chars() == "").fill_null(True)


def _empty_rows(block: pl.DataFrame) -> pl.Series:
    """Return the positions of the rows with nothing in them."""
    some = [block.to_series(j) for j in range(min(block.width, 50))]
    rows = _blank(next((x for x in some if x.dtype != pl.String), some[0])).arg_true()
    for position in range(block.width):
        if rows.is_empty():
            break
        rows = rows.filter(_blank(block.to_series(position).gather(rows)))
    return rows.cast(pl.Int64)
