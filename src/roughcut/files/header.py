"""Finds a table's header among the first rows of a text file or sheet, and names the columns."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from roughcut.errors import InputError
from roughcut.files.limits import check_width
from roughcut.files.options import ReadOptions
from roughcut.sources.cells import traits as t

type Rows = Sequence[Sequence[str]]

COMMENT = re.compile(r"\s*(#|//|%)(\s|#|$)")
_MOST_COMPARED = 200
_MOST_HEADER_ROWS = 4


def is_blank(row: Sequence[str]) -> bool:
    """Tell whether a row has nothing in it."""
    return not any(map(str.strip, row))


def usual_width(rows: Rows) -> int:
    """Return the length of row that accounts for most cells."""
    cells: Counter[int] = Counter()
    for row in rows:
        if row and not COMMENT.match(row[0]):
            cells[len(row)] += len(row)
    width = max(cells, key=cells.__getitem__) if cells else max(map(len, rows), default=0)
    check_width(width)
    return width


def _counts_columns(row: Sequence[str]) -> bool:
    """Tell the 0, 1, 2 of a frame that was saved without names."""
    return len(row) > 1 and all(cell == str(j) for j, cell in enumerate(row))


def header_names(header: Rows) -> list[str]:
    """Take the names from the one header row that has them all, or else join the rows."""
    width = max(map(len, header))
    rows = [[*map(str.strip, row), *[""] * (width - len(row))] for row in header]
    if len(rows) > 1 and _counts_columns(header[0]):
        del rows[0]
    if len(rows) == 1:
        return rows[0]
    named = [any(cells) for cells in zip(*rows, strict=True)]
    whole = [row for row in rows if list(map(bool, row)) == named]
    best = max(whole, key=lambda row: len(set(row)), default=[])
    if len(set(best) - {""}) >= 0.75 * sum(named):
        return best
    names = rows[0]
    for lower in rows[1:]:
        for j in range(1, width):  # a merged cell is stored in the first of its columns
            names[j] = names[j] or (lower[j] and names[j - 1])
        counts = Counter(names)
        names = [
            name if name and counts[name] == 1 else f"{name} {part}".strip()
            for name, part in zip(names, lower, strict=True)
        ]
    return names


def distinct_names(given: Sequence[str]) -> list[str]:
    """Call a nameless third column ``column_3``, and the second ``x`` ``x_2``."""
    taken, names = set(given), []
    if len(taken) == len(given) and "" not in taken:
        return list(given)
    repeats: dict[str, int] = {}
    for position, name in enumerate(given, 1):
        if not name or name in repeats:
            name = stem = name or f"column_{position}"
            while name in taken:
                repeats[stem] = repeats.get(stem, 1) + 1
                name = f"{stem}_{repeats[stem]}"
            taken.add(name)
        repeats.setdefault(name, 1)
        names.append(name)
    return names


class Head:
    """The first rows. Their lower half, the ``body``, shows what data look like."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self.width = rows, usual_width(rows)
        self.filled = [i for i, row in enumerate(rows) if not is_blank(row)]
        if not self.filled:
            raise InputError("It is empty.")
        full = [i for i in self.filled if len(rows[i]) == self.width] or self.filled
        self.body = full[len(full) // 2 :]
        self.traits = t.traits_of_rows(rows, self.width)
        self.cells = self.traits & t.EMPTY == 0
        self.n_filled = self.cells.sum(axis=1)
        # Above a column of numbers, a date is a name like any other.
        numbers = self.traits & t.NUMBER > 0
        dates = self.traits & (t.DATE | t.TIME) > 0
        of_numbers = numbers[self.body].any(axis=0) & ~dates[self.body].any(axis=0)
        self.values = (self.traits & t.VALUE > 0) & ~(dates & of_numbers)
        self.words = (self.traits & t.MISSING == 0) & ~self.values
        self.typed = self.values[self.body].sum(axis=0) > self.words[self.body].sum(axis=0)

    def find_header(self, how: ReadOptions) -> tuple[int, list[int]]:
        """Return the table's first row, and the rows of its header."""
        top_is_given = how.skip_rows is not None or how.range is not None
        top = self.filled[0] if top_is_given else self._find_top(how.header)
        known = bool(how.kinds) and any(map(how.matters, self.rows[top]))
        numbered = _counts_columns(self.rows[top]) and any(
            self._names_values(i) for i in self.filled if i == top + 1
        )
        if not (known or numbered or self._holds_names(top) if how.header is None else how.header):
            return top, []
        header = [top]
        for i in [i for i in self.filled[:-1] if i > top][: _MOST_HEADER_ROWS - 1]:
            if how.header or not self._continues_header(header[-1], i, how.every_row):
                break
            header.append(i)
        if how.header is None and not top_is_given and self._has_groups_above(top):
            header.insert(0, top - 1)
        return header[0], header

    def _find_top(self, header: bool | None) -> int:
        """Return the table's first full row, passing over titles and comments."""
        usual = np.median(self.n_filled[self.body])
        n_used = np.flatnonzero(self.cells[self.body].any(axis=0)).max(initial=0) + 1
        above = []
        for i, after in zip(self.filled, [*self.filled[1:], None], strict=True):
            row = self.rows[i]
            fits = len(row) >= n_used and not any(row[self.width :])
            if after is None:
                break
            if COMMENT.match(row[0]) and (not fits or self._tops(after, 0)):
                continue
            if fits and not usual > self.n_filled[i] <= max(2, usual / 2):
                break
            above.append(i)
        if header is False or not self._holds_names(i):
            # With no header here, a row above may be a short header or a sparse row of data.
            return next((k for k in above if not self._is_title(k, header)), i)
        if after is None:
            return i
        # A title may have as many commas as the table has, but stands apart or is spaced as prose.
        spaced = (self.traits[[i, after]] & t.SPACED).any(axis=1).tolist()
        if (after > i + 1 or spaced == [True, False]) and self.n_filled[after] >= self.n_filled[i]:
            return after if self._names_values(after) and not self._recurring(after) else i
        return i

    def _continues_header(self, above: int, i: int, every_row: bool) -> bool:
        """Tell a further row of names, questions or units from the first row of data."""
        upper = [cell.strip() for cell in self.rows[above]]
        if every_row and not (self.typed.any() and self.words[i, self.typed].all()):
            return False
        if self._holds_units(i) or (self.typed.any() and self._tops(i, len(set(upper) - {""}))):
            return True
        spans = (
            len({x for x, y in zip(upper, self.typed, strict=False) if x and y}) < self.typed.sum()
        )
        return spans and self._are_years(i) and not self._are_years(self.body[-1])

    def _has_groups_above(self, top: int) -> bool:
        """Tell whether the row above has the names that this one lacks, as merged cells do."""
        if not top or self.n_filled[top - 1] < 2 or self.values[top - 1].any():
            return False
        lacking = self.cells[self.body].any(axis=0) & ~self.cells[top] & self.cells[top - 1]
        if self.cells[top - 1, : self.n_filled[top - 1]].all():  # it may be a title over an index
            lacking[0] &= not self.numbers_rows(self.body, 0)
        names = [cell for cell in self.rows[top] if cell]
        return bool(lacking.any() or len(set(names)) <= len(names) / 2)

    def _are_years(self, i: int) -> bool:
        cells = (cell for cell, typed in zip(self.rows[i], self.typed, strict=False) if typed)
        return all(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells)

    def _holds_names(self, i: int) -> bool:
        """Tell a header from a row of data."""
        words, values = self.words[i, self.typed].sum(), self.values[i, self.typed].sum()
        recurring = self._recurring(i)
        if not values:
            return bool(words) or recurring is None or recurring < 0.8
        if words:
            return not recurring and (words > 1 or values == 1 or recurring == 0 or self._axis(i))
        return not recurring and self._axis(i, backed=recurring == 0)

    def _holds_units(self, i: int) -> bool:
        """Tell a row of units from a first row of data with a stray word."""
        if self.typed.any() and all(cell.strip() in ("", "-") for cell in self.rows[i]):
            return True
        n_words = self.words[i, self.typed].sum()
        if not n_words or self.values[i].any() or self._recurring(i):
            return False
        bracketed = any(re.fullmatch(r"\s*[(\[].*[)\]]\s*", cell) for cell in self.rows[i])
        return bool(n_words > 1 or bracketed or not self.words[i, ~self.typed].any())

    def numbers_rows(self, rows: list[int], column: int, *, ordered: bool = False) -> bool:
        """Tell whether a column could be an index: all different, and no measurement."""
        cells = [self.rows[i][column].strip() for i in rows if column < len(self.rows[i])]
        if (self.traits[rows, column] & t.INTEGER).all():
            numbers = list(map(int, cells))
            if ordered:
                return len(cells) > 1 and numbers == sorted(set(numbers))
            return numbers[:3] == [0, 1, 2] or len(set(numbers)) == len(cells)
        return bool(self.words[rows, column].all()) and 1 < len(set(cells)) == len(cells)

    def _is_title(self, i: int, header: bool | None) -> bool:
        row = self.rows[i]
        if len(row) == self.width and not self.words[i, self.typed].any() and self.values[i].any():
            return False
        return header is False or (sum(bool(x.strip()) for x in row) == 1 and bool(row[0].strip()))

    def _tops(self, i: int, n_names: int) -> bool:
        """Tell whether a row is a better header than one above it with so many names."""
        if not self.typed.any():
            return not n_names and self._holds_names(i)
        more = len(set(self.rows[i]) - {""}) > n_names
        return more and self._names_values(i) and not self._recurring(i)

    def _names_values(self, i: int) -> bool:
        """Tell whether a row has words, and no values, above the columns of values."""
        return bool(self.words[i, self.typed].any() and not self.values[i, self.typed].any())

    def _recurring(self, i: int) -> float | None:
        """Return the share of a row's labels that come again, among columns that repeat theirs."""
        below = [self.rows[k] for k in self.filled if k > i and len(self.rows[k]) == self.width]
        again = []
        for j in np.flatnonzero(self.words[i] & ~self.typed)[:_MOST_COMPARED].tolist():
            labels = {row[j].strip() for row in below}
            if (found := self.rows[i][j].strip() in labels) or 2 * len(labels) <= len(below):
                again.append(found)
        return sum(again) / len(again) if again else None

    def _axis(self, i: int, *, backed: bool = True) -> bool:
        """Tell whether a row's numbers name columns, as 0, 1, 2, years and wavelengths do."""
        columns = np.flatnonzero(self.values[i] & self.typed)[:_MOST_COMPARED].tolist()
        rows = [i, *(k for k in self.body[-20:] if k > i and len(self.rows[k]) == self.width)]
        cells = pl.Series([self.rows[k][j].strip() for k in rows for j in columns])
        numbers = cells.cast(pl.Float64, strict=False).to_numpy().reshape(len(rows), -1)
        numbers = np.where(np.isfinite(numbers), numbers, np.nan).clip(-1e300, 1e300)
        steps = np.diff(numbers)
        ordered: Any = (steps > 0).all(axis=1) | (steps < 0).all(axis=1)
        even = ordered & np.isclose(steps, steps[:, :1]).all(axis=1)
        years: Any = ((numbers >= 1900) & (numbers <= 2100)).all(axis=1)
        if (
            min(numbers.shape) < 2
            or not ordered[0]
            or (numbers[1:] == numbers[0]).any(axis=0).all()
        ):
            return False
        if years[0] and (even[0] or len(columns) > 2) and not years[1:].any():
            return True
        counts = len(columns) >= 3 and numbers[0, :2].tolist() == [0, 1]
        if even[0] and (counts or len(columns) >= 5) and not even[1:].all():
            return True
        apart = (numbers[0] > numbers[1:]).all() or (numbers[0] < numbers[1:]).all()
        unlike = (len(columns) >= 3 and ordered[1:].mean() < 0.5) or (apart and len(rows) > 5)
        return bool(backed and unlike)
