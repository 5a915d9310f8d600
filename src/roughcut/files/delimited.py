"""From the cells of a text file or sheet to a typed table, at once or as a stream."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import Any

import numpy as np
import polars as pl

from roughcut.errors import InputError, list_some
from roughcut.files.dialect import SEPARATORS
from roughcut.files.grid import POLARS_ERRORS, Grid
from roughcut.files.guess import Guess, WrongGuessError
from roughcut.files.limits import check_shape
from roughcut.files.options import ReadOptions, column_letters
from roughcut.files.reading import Reading, kinds_of
from roughcut.files.record import Record
from roughcut.files.source import FileSource
from roughcut.files.thinning import ThinnedRows
from roughcut.progress import advance
from roughcut.sources.cells.cell_format import CellFormat, conversions
from roughcut.sources.cells.kinds import KindInference, locator
from roughcut.sources.cells.options import SURE_MISSING
from roughcut.sources.cells.profile import CellProfile

_BLOCK_CELLS = 1 << 22
_NARROW = 100
_FREE_TEXT = CellFormat("label", spaced=True, missing=SURE_MISSING)


def read_delimited(source: FileSource, how: ReadOptions, *, lazy: bool) -> Reading[Any]:
    """Read CSV and its kin. With ``lazy``, all rows are checked but, as a rule, none is held."""
    grid = Grid(source, how)
    separator = grid.found_dialect.separator
    form = SEPARATORS.get(separator, f"separator {separator!r}")
    reading = read_grid(grid, "CSV", form, lazy=lazy)
    if isinstance(frame := reading.frame, pl.DataFrame):  # spares a second pass over the file
        labels = (j for j, kind in enumerate(reading.record.kinds.values()) if kind == "category")
        texts = [pl.Series(frame.columns), *(frame.to_series(j).cast(pl.String) for j in labels)]
        may_be_escaped = pl.concat(texts).alias("").str.starts_with("'").any()
    else:
        may_be_escaped = any(b"'" in piece for piece in source.pieces())
    return reading.unescaped() if may_be_escaped else reading


def read_grid(grid: Grid, format: str, form: str, *, lazy: bool) -> Reading[Any]:
    """Read in the types that the first rows suggest or, if later ones differ, through text."""
    try:
        table = grid.transposed() if grid.how.transpose else grid
        lazy = lazy and not table.is_held
        try:
            return _read_as(Guess.from_head(table), format, form, lazy)
        except (WrongGuessError, *POLARS_ERRORS):
            table.make_regular()
            return _read_as(Guess.all_text(table), format, form, lazy)
    except InputError:
        grid.refuse_other_tables()  # which would be the cause of a ragged row or a stray word
        raise


def _read_as(guess: Guess, format: str, form: str, lazy: bool) -> Reading[Any]:
    grid, layout = guess.grid, guess.grid.layout
    frame: Any = guess.scan()
    if not lazy:
        advance("Reading")
        _check_size(grid)
        frame = frame.collect()
    free_text, outside = guess.free_text(), {*layout.beside, *layout.index}
    profile = CellProfile([j for j in guess.columns(pl.String) if j not in free_text | outside])
    n_rows, empty, n_cells = 0, list[int](), Counter[int]()
    thinned = ThinnedRows(grid.width)
    for block in guess.checked(_blocks(frame, grid.width) if lazy else [frame]):
        profile.add(block)
        if grid.how.sampled:
            thinned.add(block)
        empty += (_empty_rows(block, layout.beside) + n_rows).to_list()
        for j in {*layout.spare, *layout.beside}:
            n_cells[j] += int((~_blank(block.to_series(j))).sum())
        n_rows += block.height
    if empty and grid.how.every_row:
        empty = grid.blank_lines(empty)
    if empty and guess.has_marks():  # they may be rows of marks, which are not empty
        raise WrongGuessError
    if n_rows == len(empty):
        raise InputError("It has a header but no rows.")
    outside |= {j for j in layout.spare if not n_cells[j]}
    profile.positions = [j for j in profile.positions if j not in outside]

    def name_row(row: int) -> str:
        return f"row {row + 1 - sum(x < row for x in empty):,}{grid.place(row)}"

    inference = KindInference(
        layout.names,
        grid.how,
        locator(grid.scan_cells, name_row),
        usual_point=grid.found_dialect.separator != ";",
        seen=guess.decimal,
        parsed=dict.fromkeys(guess.with_commas, CellFormat("number", decimal=",")),
    )
    formats = inference.settle(profile) | dict.fromkeys(free_text, _FREE_TEXT)
    trim = _trimmer(layout.names, n_rows, empty, outside)
    frame = trim(frame.with_columns(steps) if (steps := conversions(formats)) else frame)
    notes = [*layout.notes, *grid.notes, *inference.notes]
    if strays := [column_letters(j) for j in layout.beside if n_cells[j]]:
        notes.append(f"Left out beside the table: the cells in column {list_some(strays)}.")
    record = Record(
        grid.source.name,
        format,
        n_rows - len(empty),
        kinds_of(frame),
        [*grid.source.form, form, *([] if layout.header else ["no header"])],
        skipped_lines=grid.n_above - bool(layout.header) + len(empty) + grid.n_below,
        notes=notes,
        has_header=bool(layout.header),
        has_annotations=len(layout.header) > 1 or grid.has_footer,
        skipped_columns=len(strays) + len(layout.index) + grid.n_beside,
    )
    by_name = {layout.names[j]: x for j, x in (inference.parsed | formats).items()}
    # A few blank lines among so many rows do a sample no harm.
    sample = thinned.rows() if len(empty) < n_rows / 1000 else None
    if sample is not None:
        sample = _trimmer(layout.names, 0, [], outside)(sample.with_columns(steps))
    return Reading(frame, record, lambda: trim(grid.scan_cells()), by_name, sample)


def _check_size(grid: Grid) -> None:
    """Refuse a wide file of so many empty or short lines that padding them would not fit."""
    if grid.width > _NARROW:
        pieces = (np.frombuffer(piece, np.uint8) for piece in grid.source.pieces())
        n_lines = sum(int(np.count_nonzero(piece == ord("\n"))) for piece in pieces)
        check_shape(n_lines, grid.width, 8, "The command line streams a file that large.")


def _blocks(frame: pl.LazyFrame, width: int) -> Iterator[pl.DataFrame]:
    n_rows = 0
    for block in frame.collect_batches(chunk_size=max(_BLOCK_CELLS // width, 1)):
        n_rows += block.height
        advance("Checking rows", n_rows)
        yield block


def _trimmer(
    names: list[str], n_rows: int, rows: list[int], columns: set[int]
) -> Callable[[Any], Any]:
    """Return a function that leaves these rows and columns out of a frame."""

    def trim(frame: Any) -> Any:
        if rows and rows[0] == n_rows - len(rows):
            frame = frame.head(rows[0])
        elif rows:
            index = "#" * (max(map(len, names)) + 1)
            frame = frame.with_row_index(index).filter(~pl.col(index).is_in(rows)).drop(index)
        return frame.drop(pl.selectors.by_index(sorted(columns))) if columns else frame

    return trim


def _blank(column: pl.Series) -> pl.Series:
    column = column.alias("")  # its methods read a name like ^a$ as a pattern
    if column.dtype != pl.String:
        return column.is_null()
    return (column.str.strip_chars() == "").fill_null(True)


def _empty_rows(block: pl.DataFrame, ignored: Collection[int]) -> pl.Series:
    """Return the positions of the rows with nothing in them."""
    some = [block.to_series(j) for j in range(block.width)[:50] if j not in ignored]
    first = next((x for x in some if x.dtype != pl.String), some[0] if some else None)
    rows = pl.int_range(block.height, eager=True) if first is None else _blank(first).arg_true()
    for j in range(block.width):
        if rows.is_empty():
            break
        if j not in ignored:
            rows = rows.filter(_blank(block.to_series(j).gather(rows)))
    return rows.cast(pl.Int64)
