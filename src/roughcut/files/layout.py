"""Where a table lies in a text file or sheet: one block of cells under a header.

Above it may stand titles (``header.py``), below it notes and totals (``footer.py``), and beside it
stray cells. All those are left out. A second table is refused.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np

from roughcut.errors import InputError, list_some
from roughcut.files.header import Head, Rows, distinct_names, header_names, is_blank
from roughcut.files.options import CellRange, ReadOptions
from roughcut.sources.cells import traits as t

_INDEX_NAME = re.compile(r"|Unnamed: 0(\.\d+)?|__index_level_\d+__")
LEAST_TABLE_ROWS = 4
_SAMPLED_ROWS = 12


class SeveralTablesError(InputError):
    """There is more than one table. The rows of ``places`` count from the first that was seen."""

    def __init__(self, places: list[CellRange]) -> None:
        self.places = places


@dataclass(frozen=True)
class Layout:
    """A table among the rows of a ``head``: from row ``top``, with ``header`` and ``data`` rows.

    ``given`` holds the names as they stand. ``spare`` columns have none, and belong to the table
    only if they hold something. Those ``beside`` it, and an ``index``, never do.
    """

    head: Head
    top: int
    header: list[int]
    data: list[int]
    given: list[str]
    names: list[str]
    spare: list[int]
    beside: list[int]
    index: list[int]
    notes: list[str]


def find_layout(rows: Rows, tail: Rows, how: ReadOptions) -> Layout:
    """Lay out the first rows, given a few last ones. Ragged rows are for the caller to refuse."""
    head = Head(rows)
    top, header = head.find_header(how)
    width, first = head.width, header[-1] + 1 if header else top
    data = [
        i
        for i, row in enumerate(rows[first:], first)
        if not is_blank(row) or (how.every_row and width in (1, len(row)))
    ]
    if not data:
        raise InputError("It has a header but no rows.")
    used = head.cells[data].any(axis=0)
    given = header_names([rows[i] for i in header]) if header else [""] * len(rows[top])
    if re.fullmatch(r"# \S+", given[0]) and not any(x.startswith("#") for x in given[1:]):
        given[0] = given[0][2:]  # as numpy.savetxt writes a header
    if len(given) < width and not used[len(given) :].any():
        given += [""] * (width - len(given))
    elif len(given) == width - 1 and header and head.numbers_rows(data, 0, ordered=True):
        given.insert(0, "")  # as R writes row names
    while len(given) > width and not given[-1]:
        given.pop()

    apart = bool(header) and len(given) == width and how.range is None
    beside = _columns_beside(head, top, given, tail) if apart else []
    spare = [j for j, name in enumerate(given[:width]) if not name and not used[j]]
    if not header:
        spare = [j for j in spare if not used[j:].any() or not used[:j].any()]
    outside = {*spare, *beside}
    left = next((j for j in range(width) if j not in outside), 0)
    nameless = header and len(given) > left + 1 and _INDEX_NAME.fullmatch(given[left])
    index = [left] if nameless and head.numbers_rows(data, left) else []

    names, notes = distinct_names(given), []
    if len(header) > 1:
        kept = " ".join(names)
        skipped = [x for i in header for x in rows[i][:50] if x.strip() not in kept]
        rest = f" Skipped in it: {list_some(skipped, 4)}." if skipped else ""
        notes.append(f"The header has {len(header)} rows.{rest}")
    if index:
        notes.append("The first column has no name and is left out as a saved index.")
    if renamed := [new for old, new in zip(given, names, strict=True) if old and old != new]:
        notes.append(f"Repeated names are numbered: {list_some(renamed, 4)}.")
    return Layout(head, top, header, data, given, names, spare, beside, index, notes)


def _columns_beside(head: Head, top: int, given: list[str], tail: Rows) -> list[int]:
    """Return the columns of stray cells. Empty columns part the table from another, if any."""
    if all(given):
        return []
    cells, named = head.cells[top:], np.array(given) != ""
    in_use = cells.any(axis=0)
    runs = [list(x) for used, x in groupby(range(head.width), in_use.__getitem__) if used]
    main = max(runs, key=lambda run: cells[:, run].sum())
    places, names, shapes = [], [], set()
    for run in runs:
        rows = top + np.flatnonzero(cells[:, run].any(axis=1))
        solid = len(rows) >= max(LEAST_TABLE_ROWS, 0.8 * (rows[-1] - rows[0]))
        if run is main or (solid and head.words[rows[0], run].sum() >= max(2, len(run) - 1)):
            short = rows[-1] < 0.9 * head.filled[-1]
            places.append(CellRange(rows[0], run[0], rows[-1] if short else None, run[-1]))
            shapes.add((rows[0], short or all(is_blank(x[run[0] : run[-1] + 1]) for x in tail)))
            names += [given[j] for j in run if given[j]]
    # Groups of columns with the same rows and different names are one table with spacers.
    if len(shapes) > 1 or (len(places) > 1 and len(set(names)) < len(names)):
        raise SeveralTablesError(places)
    sparse = cells.sum(axis=0) < cells.any(axis=1).sum() / 2
    for run in runs:
        if run is not main and sparse[run].all() and head.values[top, run].any():
            named[run] = False  # a little sum that starts in the header's row
    inside = np.flatnonzero(named | ~sparse)
    return [j for j in range(head.width) if inside.size and not inside[0] <= j <= inside[-1]]


@dataclass
class _Stretch:
    """Rows with several cells each, up to an empty row or a title, and the first few of them."""

    top: int
    bottom: int
    rows: list[Sequence[str]] = field(default_factory=list)

    def has_header(self) -> bool:
        """Tell whether a row of only words stands above a column of values."""
        if len(self.rows) < LEAST_TABLE_ROWS or any(x[:1].isdigit() for x in self.rows[0]):
            return False
        traits = t.traits_of_rows(self.rows, len(self.rows[0]))
        words, below = traits[0] & (t.VALUE | t.MISSING) == 0, traits[1:] & t.VALUE > 0
        return not (traits[0] & t.VALUE).any() and bool((words & below.all(axis=0)).any())


def stacked_tables(rows: Iterable[Sequence[str]], layout: Layout) -> list[CellRange]:
    """Return the places of the tables that stand above one another, the layout's among them."""
    header = layout.head.rows[layout.header[0]] if layout.header else None
    stretches: list[_Stretch] = []
    for i, row in enumerate(rows):
        if len(row) - row.count("") < 2:
            continue
        if not stretches or stretches[-1].bottom < i - 1 or row == header or i == layout.top:
            stretches.append(_Stretch(i, i))
        stretches[-1].bottom = i
        if len(stretches[-1].rows) < _SAMPLED_ROWS:
            stretches[-1].rows.append(row)
    places: list[CellRange] = []
    for x in stretches:
        filled = [j for row in x.rows for j, cell in enumerate(row) if cell]
        left, right = min(filled), max(filled)
        if x.top < layout.top:  # a short list of settings and their values is no table
            starts = (right - left > 1 or len(x.rows) == _SAMPLED_ROWS) and x.has_header()
        else:
            first = not places or places[-1].top < layout.top
            starts = first or x.rows[0] == header or (x.top > layout.data[0] and x.has_header())
        if starts:
            places.append(CellRange(x.top, left, x.bottom, right))
        elif places and left <= places[-1].left:
            places[-1] = places[-1]._replace(bottom=x.bottom)
    return places
