"""Every column's reason as one table, for the page and for a spreadsheet."""

import gzip
from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import polars as pl

from roughcut.errors import InputError
from roughcut.files.formulas import escaped
from roughcut.files.workbook import as_workbook
from roughcut.results.relevance import ColumnRelevance
from roughcut.results.selection import Selection
from roughcut.table.schema import Name

FIGURES = ("p_value", "q_value", "mutual_information", "auc", "information_value")
# Past this many rows a workbook is slow to make, and plain text swells the page.
_MOST_UNPACKED = 10_000
_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class Download(NamedTuple):
    """A file inside the page."""

    name: str
    address: str


def reasons_table(
    result: Selection, relevance: Mapping[Name, ColumnRelevance] | None
) -> pl.DataFrame:
    """Return the rows of ``explain`` with leaks and relevance, kept columns and rare reasons first.

    Names are text. A figure that no column has is left out.
    """
    names, size = result.schema.names, len(result.verdicts)
    reasons, notes, scores, covers = zip(*result.verdicts, strict=True)
    text = pl.Series([str(x).encode(errors="backslashreplace").decode() for x in names])
    ranks = pl.repeat(None, size, dtype=pl.Int64, eager=True)
    ranks.scatter(result.kept, range(1, len(result.kept) + 1))
    columns = {
        "column": text,
        "kind": pl.Series(result.schema.kinds, dtype=pl.String),
        "kept": ranks.is_not_null(),
        "rank": ranks,
        "score": pl.Series(scores, dtype=pl.Float64, strict=False),
        "reason": pl.Series(reasons, dtype=pl.String),
        "covered_by": text.gather(pl.Series(covers, dtype=pl.UInt32)),
        "note": pl.Series(notes, dtype=pl.String),
    }
    if result.leaks:
        for title, own in (("leak", result.leaks), ("kept_without_leaks", result.without_leaks)):
            columns[title] = pl.Series(list(map(set(own or ()).__contains__, names)))
    if relevance:
        blank = ColumnRelevance()
        figures = zip(*(relevance.get(name, blank) for name in names), strict=True)
        for title, values in zip(FIGURES, figures, strict=False):
            if any(x is not None for x in values):
                columns[title] = pl.Series(values, dtype=pl.Float64, strict=False)
    second = ["kept_without_leaks"] * bool(result.leaks)
    order = [
        "rank",
        *(~pl.col(x) for x in second),
        pl.len().over("reason"),
        "reason",
        -pl.col("score"),
    ]
    return pl.DataFrame(columns).sort(order, nulls_last=True, maintain_order=True)


def downloads(reasons: pl.DataFrame) -> Iterator[Download]:
    """Yield files that hold every row."""
    # Without the mark at its start, Excel misreads any name that is not ASCII.
    text = ("\ufeff" + escaped(reasons).write_csv()).encode()
    if reasons.height > _MOST_UNPACKED:
        yield _download("reasons.csv.gz", "application/gzip", gzip.compress(text, 3, mtime=0))
        return
    yield _download("reasons.csv", "text/csv", text)
    with suppress(InputError):  # a name too long for a cell
        yield _download("reasons.xlsx", _WORKBOOK, as_workbook(reasons.columns, [reasons]))


def _download(name: str, kind: str, content: bytes) -> Download:
    return Download(name, f"data:{kind};base64,{b64encode(content).decode()}")
