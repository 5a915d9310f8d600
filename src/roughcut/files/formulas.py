"""Keeps text from running as a formula when a spreadsheet opens a CSV file, and undoes that."""

from collections.abc import Callable, Collection

import polars as pl

# "=" starts a formula unless it compares, as in "=<5". So does a sign before a call, an operator or
# a cell's address; "-ve" and "+/-" are only labels.
_FORMULA = (
    r"\s*(?:=+[^<>=]|[-+@](?s:.*)[[:alnum:]](?s:.*)[-+*/^&=(|!]|[-+]\$?[A-Z]{1,3}\$?[0-9]+\s*$)"
)


def escaped[Frame: (pl.DataFrame, pl.LazyFrame)](
    frame: Frame, numbers: Collection[str] = ()
) -> Frame:
    """Put an apostrophe before each cell and name that is a formula, or looks like one escaped.

    The columns of ``numbers`` are known to hold none, and are not searched.
    """
    return _respelled(frame, _escape, numbers)


def restored[Frame: (pl.DataFrame, pl.LazyFrame)](frame: Frame) -> Frame:
    """Undo ``escaped``."""
    return _respelled(frame, _restore)


def restored_names(names: list[str]) -> list[str]:
    """Return column names as ``restored`` leaves them."""
    return _apply(names, _restore)


def _escape(text: pl.Expr) -> pl.Expr:
    return pl.when(_runs(text)).then("'" + text).otherwise(text)


def _restore(text: pl.Expr) -> pl.Expr:
    return pl.when(_runs(text)).then(text.str.strip_prefix("'")).otherwise(text)


def _runs(text: pl.Expr) -> pl.Expr:
    # A number such as -1e-5 also has a sign before an operator.
    return text.str.contains(f"^'*{_FORMULA}") & ~text.str.contains(
        r"^\s*[-+][0-9.]+[eE][-+]\d+\s*$"
    )


def _apply(names: list[str], change: Callable[[pl.Expr], pl.Expr]) -> list[str]:
    return pl.select(change(pl.lit(pl.Series(names, dtype=pl.String)))).to_series().to_list()


def _respelled[Frame: (pl.DataFrame, pl.LazyFrame)](
    frame: Frame, change: Callable[[pl.Expr], pl.Expr], skipped: Collection[str] = ()
) -> Frame:
    text = pl.selectors.string() | pl.selectors.categorical() | pl.selectors.enum()
    names = frame.collect_schema().names()
    text -= pl.selectors.by_index([j for j, name in enumerate(names) if name in skipped])
    frame = frame.with_columns(change(text.as_expr().cast(pl.String)).name.keep())
    return frame.rename({x: y for x, y in zip(names, _apply(names, change), strict=True) if x != y})
