"""What each cell could be, as bits. Finding the header and settling kinds both start here."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from roughcut.arrays import Flags, Integers
from roughcut.sources.cells.cell_format import (
    DATE_START,
    LONG_CLOCK,
    MISSING_MARKS,
    MONTH_IN_DIGITS,
    SHORT_CLOCK,
    as_moment,
    as_number,
)

EMPTY = 1 << 0
MARK = 1 << 1  # one of MISSING_MARKS
SPACED = 1 << 2  # has spaces around it
TRUTH = 1 << 3
POINT = 1 << 4  # a number, if the decimal mark is a point
COMMA = 1 << 5  # a number, if it is a comma
BARE_POINT = 1 << 6  # such a number without other signs or marks
BARE_COMMA = 1 << 7
HAS_POINT = 1 << 8
HAS_COMMA = 1 << 9
INTEGER = 1 << 10  # a bare one that fits 64 bits
SCALED = 1 << 11  # need not be whole even without a decimal mark: 1e-3, 5%
PADDED = 1 << 12  # digits that start with a needless zero
DAY_FIRST = 1 << 13  # a date, if the day comes first
MONTH_FIRST = 1 << 14
TWO_WAY = 1 << 15  # and another date if it does not
TIMED = 1 << 16
ISO = 1 << 17
SHORT_YEAR = 1 << 18  # as in 25-03-04, which among ISO dates may also start with its year
DOUBTFUL = 1 << 19  # a month such as 2011-12, which may also be a season or a code
SHORT_TIME = 1 << 20  # hours and minutes
LONG_TIME = 1 << 21  # with seconds; beside it, 59:30 may be minutes and seconds
DIGITS_SHIFT = 22  # the bits from here up count the digits of a cell that has nothing else

MISSING = EMPTY | MARK
NUMBER = POINT | COMMA
DATE = DAY_FIRST | MONTH_FIRST
TIME = SHORT_TIME | LONG_TIME
VALUE = NUMBER | DATE | TIME | TRUTH

_RAW, _TEXT = pl.col("raw"), pl.col("text")


def traits_of(cells: pl.Series) -> Integers:
    """Return each cell's bits. Costly tests run only on the cells that cheap ones leave open."""
    frame = cells.fill_null("").to_frame("raw").with_columns(text=_RAW.str.strip_chars())
    length = _TEXT.str.len_bytes()
    traits = _bits(
        frame,
        {
            EMPTY: length == 0,
            SPACED: length != _RAW.str.len_bytes(),
            BARE_POINT | POINT: _TEXT.cast(pl.Float64, strict=False).is_not_nan(),
            HAS_POINT: _TEXT.str.contains(".", literal=True),
        },
    )

    def examine(wanted: Flags, tests: dict[int, pl.Expr]) -> None:
        if wanted.any():
            traits[wanted] |= _bits(frame.filter(wanted), tests)

    fractions = traits & (POINT | HAS_POINT) == POINT | HAS_POINT
    examine(fractions, {COMMA: _TEXT.str.contains(r"^[-+]?[1-9][0-9]{0,2}\.[0-9]{3}$")})
    digits = _TEXT.str.contains("^[0-9]+$")
    examine(
        traits & (POINT | HAS_POINT) == POINT,
        {
            COMMA | BARE_COMMA: length > 0,
            INTEGER: _TEXT.cast(pl.Int64, strict=False).is_not_null(),
            SCALED: _TEXT.str.contains("[eEiI]") | (length > 18),
            PADDED: digits & _TEXT.str.starts_with("0") & (length > 1),
            1 << DIGITS_SHIFT: digits * length.clip(0, 31),
        },
    )
    bare = BARE_COMMA | COMMA | HAS_COMMA
    examine(traits & (EMPTY | POINT) == 0, {bare: _TEXT.str.contains("^[-+]?[0-9]+,[0-9]+$")})
    examine(traits & bare == bare, {POINT: _TEXT.str.contains("^[-+]?[1-9][0-9]{0,2},[0-9]{3}$")})
    lower = _TEXT.str.to_lowercase()
    open_ = traits & (EMPTY | NUMBER) == 0
    examine(
        open_,
        {
            MARK: lower.is_in(MISSING_MARKS),
            TRUTH: lower.is_in(["true", "false"]),
            SHORT_TIME: _TEXT.str.contains(SHORT_CLOCK),
            LONG_TIME: _TEXT.str.contains(LONG_CLOCK),
            # For now, these two only pick the cells that deserve a closer look.
            NUMBER: _TEXT.str.contains(r"^\D{0,6}\d[\d.,．，'’\seE+−-]*\D{0,6}$")
            & ~_TEXT.str.contains(r"^[a-jl-yA-Z]+[-_ ]?\d+$")
            | _TEXT.str.contains("^(USD|EUR|GBP|CHF)|^−[iI]nf"),
            DATE: _TEXT.str.contains(DATE_START),
        },
    )
    dated = traits & DATE > 0
    numbered = open_ & (traits & NUMBER > 0) & ~dated
    traits[dated | numbered] &= ~(NUMBER | DATE)
    examine(numbered, _number_tests())
    examine(dated, _date_tests())
    traits[traits & NUMBER == 0] &= ~(HAS_POINT | HAS_COMMA | SCALED | BARE_COMMA)
    return traits


def traits_of_rows(rows: Sequence[Sequence[str]], width: int) -> Integers:
    """Return the bits of some rows, each cut or padded to ``width``."""
    cells: list[str] = []
    for row in rows:
        cells += row[:width]
        cells += [""] * (width - len(row))
    return traits_of(pl.Series(cells, dtype=pl.String)).reshape(len(rows), width)


def _number_tests() -> dict[int, pl.Expr]:
    return {
        POINT: as_number(_TEXT, ".").is_not_null(),
        COMMA: as_number(_TEXT, ",").is_not_null(),
        BARE_COMMA: _TEXT.str.contains("^[-+]?[0-9]*,[0-9]+([eE][-+]?[0-9]+)?$"),
        HAS_POINT: _TEXT.str.contains("[.．]"),
        HAS_COMMA: _TEXT.str.contains("[,，]"),
        SCALED: _TEXT.str.contains("[%％eEiI]") | (_TEXT.str.len_chars() > 18),
    }


def _date_tests() -> dict[int, pl.Expr]:
    day_first, month_first = as_moment(_TEXT, True), as_moment(_TEXT, False)
    return {
        DAY_FIRST: day_first.is_not_null(),
        MONTH_FIRST: month_first.is_not_null(),
        TWO_WAY: day_first != month_first,
        TIMED: _TEXT.str.contains(":", literal=True),
        SHORT_YEAR: _TEXT.str.contains(r"^[0-9]{2}-[0-9]{2}-[0-9]{2}\b"),
        DOUBTFUL: _TEXT.str.contains(MONTH_IN_DIGITS),
        ISO: _TEXT.str.contains(
            r"^[0-9]{4}-[0-9]{2}-[0-9]{2}([ T][0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]{1,6})?)?$"
        ),
    }


def _bits(frame: pl.DataFrame, tests: dict[int, pl.Expr]) -> Integers:
    results = frame.lazy().select(
        test.cast(pl.Int32).fill_null(0).alias(str(bits)) for bits, test in tests.items()
    )
    traits = np.zeros(frame.height, np.int32)
    for bits, passed in zip(tests, results.collect(), strict=True):
        traits |= passed.to_numpy() * bits
    return traits
