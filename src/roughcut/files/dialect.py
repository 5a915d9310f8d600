"""The syntax of delimited text: finds the separator, and holds every row to its length.

polars parses the file, but pads short rows in silence and takes only regular quoting. For any other
file, Python's slower ``csv`` module goes through the rows, and either names the faulty line or
rewrites the file for polars.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import accumulate, islice

import numpy as np

from roughcut.errors import InputError
from roughcut.files.header import COMMENT, is_blank, usual_width
from roughcut.files.limits import check_shape, check_unpacked
from roughcut.files.options import CellRange, ReadOptions
from roughcut.files.source import FileSource, not_text
from roughcut.sources.cells.profile import LONGEST_CELL

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "pipes", ",": "commas"}
_HEAD_ROWS, _HEAD_CELLS, _HEAD_CHARACTERS = 1000, 60_000, 1 << 22
_TAIL_BYTES = 1 << 15
_MOST_FOOTER_ROWS = 50


@dataclass(frozen=True)
class Dialect:
    """A separator, and whether spaces follow it."""

    separator: str
    spaced: bool = False

    @property
    def regular(self) -> Dialect:
        """Return the dialect in which such rows are written for polars."""
        return Dialect("\t" if self.separator == " " else self.separator)

    def rows(
        self, lines: Iterable[str], skipped: int = 0, *, strict: bool = False
    ) -> Iterator[tuple[int, list[str]]]:
        """Yield the rows after ``skipped`` lines, each with the number of its first line."""
        lines = islice(lines, skipped, None)
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            skipinitialspace=self.spaced,
            strict=strict,
        )
        line = skipped + 1
        try:
            with _long_cells():
                for row in reader:
                    yield line, row
                    line = skipped + reader.line_num + 1
        except csv.Error as error:
            if "limit" in str(error):
                cause = f"has a cell longer than the limit of {LONGEST_CELL:,} characters"
            elif "end of data" in str(error):
                cause = "opens a quote that never closes; the file may be cut off"
            else:
                cause = 'has text after a closing quote; a quote within quotes is written ""'
            raise InputError(f"Line {line:,} {cause}.") from error


def head_lines(source: FileSource, skipped: int) -> list[str]:
    """Return enough lines to find the dialect and the layout."""
    lines: list[str] = []
    size = n_lines = n_long = n_cells = 0
    for number, line in enumerate(source.lines(), 1):
        lines.append(line)
        if number <= skipped:
            continue
        if line.count("\0") * 4 > len(line) > 3:
            raise not_text(f"Line {number:,}")
        size += len(line)
        if n_lines or not COMMENT.match(line):
            width = max(map(line.count, SEPARATORS)) + 1
            n_lines, n_long, n_cells = n_lines + 1, n_long + (width > 2), n_cells + width
        if (
            n_long >= _HEAD_ROWS
            or n_lines >= 2 * _HEAD_ROWS
            or (n_cells >= _HEAD_CELLS and n_long > 5)
        ):
            break
        if size > _HEAD_CHARACTERS and number >= skipped + 5:
            break
    return lines


def last_rows(source: FileSource, dialect: Dialect, least: int) -> list[tuple[int, list[str]]]:
    """Return the last rows, as a rule more than ``least``, each with the byte where it starts."""
    tail = source.end(_TAIL_BYTES * (least + 1))
    lines = tail.splitlines(keepends=True)
    starts = list(accumulate(map(len, lines), initial=source.size - len(tail)))
    first = 0
    if len(tail) < source.size:  # start at a whole line that no quote runs into
        quotes = accumulate((x.count(b'"') for x in lines), initial=tail.count(b'"'))
        first = next((i for i, n in enumerate(quotes) if i and n % 2 == 0), len(lines))
    rows = dialect.rows((x.decode(errors="replace") for x in lines), first)
    return [(starts[line - 1], row) for line, row in rows]


def find_dialect(lines: list[str], skipped: int, how: ReadOptions) -> tuple[Dialect, int]:
    """Return the dialect, and how many lines at the top are no rows in it."""
    separator = how.separator
    if skipped < len(lines) and (told := re.match(r'(?i)"?sep=([ -~\t])"?\W*$', lines[skipped])):
        skipped, separator = skipped + 1, separator or told[1]
    if how.skip_rows is None:  # of a run of comments, only the last can be the header
        while [bool(COMMENT.match(x)) for x in lines[skipped : skipped + 2]] == [True, True]:
            skipped += 1
    text = "".join(lines[skipped:])
    if separator is None:
        present = [mark for mark in SEPARATORS if mark in text]
        scores = {mark: _regularity(lines[skipped:], mark) for mark in present}
        separator = _best(scores, text)
        # A tab may stand before just the last of some columns that spaces align.
        padded = separator == "\t" and len(re.findall(r"\d\.?  +-?\d", text)) > len(lines) / 2
        if padded or scores.get(separator, 0) < 0.3:
            numbers = len(re.findall(r"(?<!\S)-?[\d.]+(?!\S)", text))
            aligned = numbers > len(text.split()) / 2 and _regularity(lines[skipped:], " ") > 0.9
            separator = " " if aligned else separator
        elif separator == "," and _one_column_of_decimals(lines[skipped:]):
            separator = ";"
    spaced = separator == " " or 2 * text.count(f"{separator} ") > text.count(separator)
    return Dialect(separator, spaced), skipped


def cropped(source: FileSource, dialect: Dialect, area: CellRange) -> tuple[FileSource, int, int]:
    """Return a range under as many empty lines, and count the rows below and columns beside it."""
    rows, n_below, beside = list[list[str]](), 0, set()
    check_shape(source.size, 1, 32, "Cut the table out first; a whole file can be streamed.")
    for _, row in islice(dialect.rows(source.lines()), area.top, None):
        if area.bottom is not None and len(rows) > area.bottom - area.top:
            n_below += 1
            continue
        rows.append(row[area.left : area.right + 1])
        beside |= {j for j, cell in enumerate(row) if cell and not area.left <= j <= area.right}
    width = max(map(len, rows), default=0)
    if all(map(is_blank, rows)):
        raise InputError(f"There is nothing in --range {area}.")
    check_shape(len(rows), width, 8, "Narrow the range.")
    padded = (row + [""] * (width - len(row)) if row else row for row in rows)
    data = b"\n" * area.top + _written(padded, dialect)
    return replace(source, data=data), n_below, len(beside)


def rewritten(source: FileSource, dialect: Dialect, skipped: int, width: int, least: int) -> bytes:
    """Return the rows as regular CSV after one empty line, or refuse the first faulty one."""

    def full_rows() -> Iterator[list[str]]:
        for line, row in dialect.rows(source.lines(), skipped, strict=True):
            if len(row) != width and is_blank(row):
                row = []
            elif not least <= len(row) <= width:
                raise InputError(
                    f"Line {line:,} has {len(row):,} cell(s) where the table has {least:,}. "
                    f"The file is ragged or cut off{_footer_advice(source, dialect, line, width)}. "
                    "If the table was not found, set --range or --separator."
                )
            yield row + [""] * (width - len(row))

    return b"\n" + _written(full_rows(), dialect)


def _footer_advice(source: FileSource, dialect: Dialect, line: int, width: int) -> str:
    rest = [row for _, row in islice(dialect.rows(source.lines(), line - 1), _MOST_FOOTER_ROWS)]
    if len(rest) == _MOST_FOOTER_ROWS or any(len(row) == width for row in rest):
        return ""
    n_rows = max(n for n, row in enumerate(rest, 1) if n == 1 or not is_blank(row))
    return f"; if a footer starts there, pass --skip-footer {n_rows}"


def _written(rows: Iterable[list[str]], dialect: Dialect) -> bytes:
    text, unchecked = io.StringIO(), 0
    writer = csv.writer(text, delimiter=dialect.regular.separator)
    for row in rows:
        if (unchecked := unchecked + writer.writerow(row)) > 1 << 24:
            check_unpacked(text.tell(), "Save it as regular CSV, which can be streamed.")
            unchecked = 0
    return text.getvalue().encode()


def rows_are_full(source: FileSource, separator: str, skipped: int, width: int) -> bool:
    """Tell whether the separators add up, given that no row has too many."""
    n_separators = n_rows = 0
    quoted = False
    for piece in source.pieces(skipped):
        codes = np.frombuffer(piece if piece.endswith(b"\n") else piece + b"\n", np.uint8)
        separators, ends = codes == ord(separator), codes == ord("\n")
        if quoted or b'"' in piece:
            outside = np.logical_xor.accumulate(codes == ord('"')) == quoted
            separators, ends, quoted = separators & outside, ends & outside, not outside[-1]
        stops = np.flatnonzero(ends)
        lengths = np.diff(stops, prepend=-1) - 1 - (codes[stops - 1] == ord("\r"))
        n_separators += int(np.count_nonzero(separators))
        n_rows += int(np.count_nonzero(lengths > 0))
    return not quoted and n_separators == n_rows * (width - 1)


def _regularity(lines: list[str], separator: str) -> float:
    """Return the share of rows that a separator cuts into the usual number of cells, if several."""
    rows = [row for _, row in Dialect(separator, True).rows(lines) if row]
    width = usual_width(rows)
    # A cell that keeps its quotes was cut in the wrong place.
    regular = (len(row) == width and '"' not in row[0][-1:] for row in rows)
    near = (len(row) > 1 and abs(len(row) - width) <= 1 for row in rows)
    return (0.2 * sum(regular) + 0.8 * sum(near)) / len(rows) if width > 1 else 0.0


def _best(scores: dict[str, float], text: str) -> str:
    """Of the separators that fit best, take the commonest. A comma in a number does not count."""
    top = max(scores.values(), default=0)
    best = [mark for mark, score in scores.items() if score == top] or [","]
    if len(best) == 1:
        return best[0]
    return max(best, key=re.sub(r"(?<=\d),(?=\d)", "", text).count)


def _one_column_of_decimals(lines: list[str]) -> bool:
    cells = (re.fullmatch(r"(-?\d+(,\d+)?)?\s*", line) for line in lines[1:])
    return "," not in lines[0] and " " not in lines[0] and all(cells)


@contextmanager
def _long_cells() -> Iterator[None]:
    before = csv.field_size_limit(LONGEST_CELL)
    try:
        yield
    finally:
        csv.field_size_limit(before)
