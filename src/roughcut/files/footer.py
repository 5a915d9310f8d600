"""Finds the notes, totals and other summaries under a table."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from roughcut.files.header import COMMENT, Rows, is_blank
from roughcut.files.layout import Layout
from roughcut.sources.cells.cell_format import as_number

_MOST_SUMMED_COLUMNS = 50
_MOST_SUMMARIES = 20
_NUMBER = re.compile(r"[-+]?[.,]?\d[.,\d]*")
_LEAST_ROWS = 10  # for an empty first cell to stand out
_NOTE = re.compile(
    r"(?i)[*©]|```|(sources?|notes?|quelle)\b|[^\W\d][\w ]*:\s|\(?\d+ (rows?|records?)\b"
)
_TOTAL = re.compile(r"(?i)((grand )?totals?|sum|summe|gesamt):?")
_MEAN = re.compile(r"(?i)(mean|average|avg|mittelwert):?")
_OTHER_SUMMARY = re.compile(r"(?i)(median|min|max|minimum|maximum|count|std|stdev|sd):?")


def count_footer(tail: Rows, layout: Layout, *, complete: bool, every_row: bool) -> int:
    """Count the last rows that are no data. With ``complete``, the layout has seen all rows.

    A row that is plainly a note or a sum starts a footer, and so does an empty row, if only
    sparse rows and named summaries follow.
    """
    head = layout.head
    usual = np.flatnonzero(head.cells[layout.data].mean(axis=0) > 0.5).tolist() or [0]
    keyed = (
        len(layout.data) >= _LEAST_ROWS and head.cells[layout.data[:_LEAST_ROWS], usual[0]].all()
    )
    n_footer = n_summaries = 0
    seen = False
    for n, row in enumerate(reversed(tail[layout.data[0] + 1 if complete else 1 :]), 1):
        if is_blank(row):
            double_spaced = n + 2 <= len(tail) and is_blank(tail[-n - 2]) > is_blank(tail[-n - 1])
            n_footer = n if seen and not double_spaced else n_footer
            continue
        seen, cells = True, [*map(str.strip, row), *[""] * (head.width - len(row))]
        label, key = next(filter(None, cells)), cells[usual[0]]
        n_absent = sum(not cells[j] for j in usual)
        prose = any(map(str.isalpha, label)) and not any(map(_NUMBER.fullmatch, cells))
        no_row = prose and len(row) != head.width
        sparse = no_row or (2 * n_absent >= len(usual) and (prose or n_absent > 1))
        misplaced = prose and head.typed[usual[0]] and " " in key and not key[0].isdigit()
        is_note = sparse and (misplaced or COMMENT.match(label) or _NOTE.match(label))
        if every_row and not (is_note or no_row):
            break
        if is_note or (not no_row and (key or keyed) and _sums_up(cells, key, layout, n, complete)):
            n_footer = n
        elif not (sparse or _names_summary(label) or (keyed and not key)):
            break
        if (n_summaries := n_summaries + (not prose)) > _MOST_SUMMARIES:
            break
    return n_footer


def _names_summary(label: str) -> bool:
    return any(x.fullmatch(label) for x in (_TOTAL, _MEAN, _OTHER_SUMMARY))


def _sums_up(row: Sequence[str], key: str, layout: Layout, from_end: int, complete: bool) -> bool:
    """Tell whether a row holds a column's sum or mean, as far as the first rows can show."""
    head, label = layout.head, key or next(x for x in row if x)
    is_mean = bool(_MEAN.fullmatch(label))
    if not (is_mean or _TOTAL.fullmatch(label) or (complete and not key)):
        return False
    end = len(head.rows) - from_end * complete
    above = [head.rows[i] for i in layout.data if i < end and len(head.rows[i]) == head.width]
    if is_mean and not complete:
        return not any(label in x for x in above)
    above = [x for x in above if not _names_summary(next(filter(None, x), "").strip())]
    columns = np.flatnonzero(head.typed)[:_MOST_SUMMED_COLUMNS].tolist()
    if len(above) < 2 or not columns:
        return False
    cells = pl.DataFrame({"text": [x[j].strip() for x in (*above, row) for j in columns]})
    for decimal in ".,":
        numbers = cells.select(as_number(pl.first(), decimal)).to_numpy().reshape(-1, len(columns))
        numbers = np.nan_to_num(numbers, posinf=0, neginf=0).clip(-1e300, 1e300)
        last, expected = numbers[-1], numbers[:-1].sum(axis=0) / (len(above) if is_mean else 1)
        # An unnamed sum must also stand out, or a column of one 1 among zeros would pass.
        telling = (expected != 0) & (is_mean | (np.count_nonzero(numbers[:-1], axis=0) > 1))
        if not key and not is_mean:
            telling &= abs(last) > 2 * abs(numbers[:-1]).max(axis=0)
        close = np.isclose(last, expected, 5e-3 if is_mean else 1e-3, 0)
        if (telling & (close if complete else abs(last) > abs(expected))).any():
            return True
    return False
