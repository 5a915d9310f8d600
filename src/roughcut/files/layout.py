"""Finds the table in the first rows of a text file or sheet: its header, names and start."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from roughcut.arrays import Integers
from roughcut.errors import InputError, list_some
from roughcut.files.limits import check_width
from roughcut.files.options import ReadOptions
from roughcut.sources.cells import traits as t

Rows = Sequence[Sequence[str]]

COMMENT = re.compile(r"\s*(#|//|%)(\s|#|$)")
_INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)?|__index_level_\d+__")
_MOST_COMPARED = 200


@dataclass(frozen=True)
class Layout:
    """Where a table lies among rows. The data start at row ``start``, and have ``traits``.

    ``spare`` columns have no name, and belong to the table only if they hold something.
    """

    names: list[str]
    start: int
    has_header: bool
    has_index: bool
    spare: list[int]
    traits: Integers
    notes: list[str]
    has_units: bool = False


def head_is_full(n_rows: int, n_cells: int) -> bool:
    """Tell whether this many rows, and this many cells in them, will do to find a layout."""
    return n_rows >= 1000 or (n_cells >= 60_000 and n_rows >= 4)


def usual_width(rows: Rows) -> int:
    """Return the length of row that accounts for most cells."""
    cells: Counter[int] = Counter()
    for row in rows:
        if row and not COMMENT.match(row[0]):
            cells[len(row)] += len(row)
    return max(cells, key=cells.__getitem__) if cells else max(map(len, rows), default=0)


def find_layout(rows: Rows, how: ReadOptions) -> Layout:
    """Lay out the head of a file. Rows of the wrong length are left for the caller to refuse."""
    if not any(cell.strip() for row in rows for cell in row):
        raise InputError("It is empty.")
    width = usual_width(rows)
    check_width(width)
    head = _Head(rows, width)
    top = head.filled[0] if how.skip_rows is not None else head.find_top(how.header)
    names_at_fit = bool(how.kinds) and any(map(how.matters, rows[top]))
    has_header = (names_at_fit or head.holds_names(top)) if how.header is None else how.header
    listed = [i for i, row in enumerate(rows) if len(row) == width or width == 1]
    data = sorted({*head.filled, *listed}) if how.every_row else head.filled
    below = [i for i in data if i >= top + has_header]
    if not below:
        raise InputError("It has a header but no rows.")
    notes, units, set_filled = [], [], set(head.filled)
    may_skip = has_header and how.header is None and len(below) > 1
    if how.every_row:
        may_skip &= bool(head.typed.any() and head.words[below[0], head.typed].all())
    if may_skip and head.holds_units(below[0]):
        units = [cell for cell in rows[below.pop(0)] if cell.strip()]
        notes.append(f"The row under the header is skipped as units: {list_some(units, 4)}.")

    given = [cell.strip() for cell in rows[top]] if has_header else [""] * len(rows[top])
    if re.fullmatch(r"# \S+", given[0]) and not any(x.startswith("#") for x in given[1:]):
        given[0] = given[0][2:]  # as numpy.savetxt writes a header
    traits = head.traits[[i for i in below if i in set_filled] or below]
    used = (traits & t.EMPTY == 0).any(axis=0)
    if len(given) < width and not used[len(given) :].any():
        given += [""] * (width - len(given))
    elif len(given) == width - 1 and has_header and head.numbers_rows(below, ordered=True):
        given.insert(0, "")  # as R writes row names
    while len(given) > width and not given[-1]:
        given.pop()
    has_index = bool(
        has_header
        and len(given) > 1
        and _INDEX_NAME.fullmatch(given[0])
        and head.numbers_rows(below, ordered=False)
    )
    if has_index:
        notes.append("The first column has no name and is left out as a saved index.")
    names = distinct_names(given)
    if renamed := [new for old, new in zip(given, names, strict=True) if old and old != new]:
        notes.append(f"Repeated names are numbered: {list_some(renamed, 4)}.")
    spare = [j for j, name in enumerate(given[:width]) if not name and not used[j]]
    if not has_header:
        spare = [j for j in spare if not used[j:].any()]
    return Layout(names, below[0], has_header, has_index, spare, traits, notes, bool(units))


def distinct_names(given: Sequence[str]) -> list[str]:
    """Call a nameless third column ``column_3``, and the second ``x`` ``x_2``."""
    taken, names = set(given), []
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


class _Head:
    """The first rows. Their lower half shows what data look like."""

    def __init__(self, rows: Rows, width: int) -> None:
        self.rows, self.width = rows, width
        self.traits = t.traits_of_rows(rows, width)
        self.values = self.traits & t.VALUE > 0
        self.words = self.traits & (t.VALUE | t.MISSING) == 0
        self.n_filled = (self.traits & t.EMPTY == 0).sum(axis=1)
        self.filled = [i for i, row in enumerate(rows) if any(cell.strip() for cell in row)]
        full = [i for i in self.filled if len(rows[i]) == width] or self.filled
        self.body = full[len(full) // 2 :]
        self.typed = self.values[self.body].sum(axis=0) > self.words[self.body].sum(axis=0)

    def find_top(self, header: bool | None) -> int:
        """Return the table's first row, passing over titles, comments and names of groups."""
        usual = np.median(self.n_filled[self.body])
        n_used = (
            np.flatnonzero((self.traits[self.body] & t.EMPTY == 0).any(axis=0)).max(initial=0) + 1
        )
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
        if header is False or not self.holds_names(i):
            # With no header here, a row above may be a short header, or data with many NaNs.
            return next((k for k in above if not self._is_title(k, header)), i)
        if after is None:
            return i
        # A title may have as many commas as the table has, but stands apart or is spaced as prose.
        spaced = (self.traits[[i, after]] & t.SPACED).any(axis=1).tolist()
        if (after > i + 1 or spaced == [True, False]) and self.n_filled[after] >= self.n_filled[i]:
            return after if self._names_values(after) and not self._recurring(after) else i
        return after if self._tops(after, len(set(row) - {""})) else i

    def holds_names(self, i: int) -> bool:
        """Tell a header from a row of data."""
        words, values = self.words[i, self.typed].sum(), self.values[i, self.typed].sum()
        recurring = self._recurring(i)
        if not values:
            return bool(words) or recurring is None or recurring < 0.8
        if words:
            return not recurring and (words > 1 or values == 1 or recurring == 0 or self._axis(i))
        return not recurring and self._axis(i, backed=recurring == 0)

    def holds_units(self, i: int) -> bool:
        """Tell a row of units from a first row of data with a stray word."""
        if self.typed.any() and all(cell.strip() in ("", "-") for cell in self.rows[i]):
            return True
        n_words = self.words[i, self.typed].sum()
        if not n_words or self.values[i].any() or self._recurring(i):
            return False
        bracketed = any(re.fullmatch(r"\s*[(\[].*[)\]]\s*", cell) for cell in self.rows[i])
        return bool(n_words > 1 or bracketed or not self.words[i, ~self.typed].any())

    def numbers_rows(self, rows: list[int], *, ordered: bool) -> bool:
        """Tell whether the first column could be an index: all different, and no measurement."""
        cells = [self.rows[i][0].strip() for i in rows]
        if (self.traits[rows, 0] & t.INTEGER).all():
            numbers = pl.Series(cells).cast(pl.Int64).to_list()
            if ordered:
                return len(cells) > 1 and numbers == sorted(set(numbers))
            return numbers[:3] == [0, 1, 2] or len(set(numbers)) == len(cells)
        return bool(self.words[rows, 0].all()) and 1 < len(set(cells)) == len(cells)

    def _is_title(self, i: int, header: bool | None) -> bool:
        row = self.rows[i]
        if len(row) == self.width and not self.words[i, self.typed].any() and self.values[i].any():
            return False
        return header is False or (sum(bool(x.strip()) for x in row) == 1 and bool(row[0].strip()))

    def _tops(self, i: int, n_names: int) -> bool:
        """Tell whether a row is a better header than one above it with so many names."""
        if not self.typed.any():
            return not n_names and self.holds_names(i)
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
        if even[0] and years[0] and not years[1:].any():
            return True
        counts = len(columns) >= 3 and numbers[0, :2].tolist() == [0, 1]
        if even[0] and (counts or len(columns) >= 5) and not even[1:].all():
            return True
        apart = (numbers[0] > numbers[1:]).all() or (numbers[0] < numbers[1:]).all()
        unlike = (len(columns) >= 3 and ordered[1:].mean() < 0.5) or (apart and len(rows) > 5)
        return bool(backed and unlike)
