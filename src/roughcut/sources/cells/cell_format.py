"""How numbers, dates and labels are written, as polars expressions that also work lazily."""

from collections import defaultdict
from collections.abc import Mapping
from functools import reduce
from typing import Literal, NamedTuple

import polars as pl

MISSING_MARKS = (
    *("?", "na", "n/a", "n.a.", "nan", "-nan", "nat", "<na>", "null", "<null>", "(null)", "\\n"),
    *("none", "-", "--", "–", "—", ".", ".."),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
    *("#spill!", "#calc!", "#field!", "#blocked!", "#connect!", "#busy!", "#unknown!"),
)

_LOOKALIKES = dict(
    zip("−–\xa0\u202f\u2009’０１２３４５６７８９．，－％", "--   '0123456789.,-%", strict=True)
)
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|kr|zł)"
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTH = rf"({_MONTHS.replace(' ', '|')})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_DAY, _YEAR = r"([0-9]{1,2})(?:st|nd|rd|th)?", r"([0-9]{4}|[0-9]{2})\b"
_TIMES = ("", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p")
_ZONED_TIMES = (" %H:%M%#z", " %H:%M:%S%.f%#z")
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? "
_CENTURY_YEAR = "((?:19|20)[0-9]{2})"
MONTH_IN_DIGITS = rf"^(?:{_CENTURY_YEAR}[-/][0-9]{{2}}|[0-9]{{1,2}}[-/]{_CENTURY_YEAR})$"
DATE_START = (
    rf"(?i){MONTH_IN_DIGITS}|^(?:{_WEEKDAY})?"
    r"(?:[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]|[0-9]{1,2}[-/][0-9]{1,2}[-/][0-9]{2}"
    r"|[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{4}|[0-9]{2}\.[0-9]{2}\.[0-9]{2}"
    rf"|{_DAY}[-/. ]+{_MONTH}[-/, ]+[0-9]|{_MONTH}[-/ ]+[0-9])"
)
# 10:30, 3:04 PM, 26:00:00, pandas' "1 days 02:00:00", and ISO 8601's PT1H30M.
_CLOCK, _HALF = r"(?i)^(?:-?[0-9]+ days?,? \+?|-)?[0-9]{1,6}:[0-5][0-9]", " ?[ap]m"
_ISO_DURATION = r"(?i)^P(?:([0-9]+)D)?T\B(?:([0-9]+)H)?(?:([0-9]+)M)?(?:([0-9]+(?:\.[0-9]+)?)S)?$"
SHORT_CLOCK = rf"{_CLOCK}(?:{_HALF})?$"
LONG_CLOCK = rf"{_CLOCK}:[0-5][0-9](?:\.[0-9]+)?(?:{_HALF})?$|{_ISO_DURATION}"


class CellFormat(NamedTuple):
    """How to turn a column's text into values.

    A column that is not ``ornate`` holds bare numbers or ISO dates, which convert much faster.
    """

    holds: Literal["whole", "number", "date", "moment", "duration", "boolean", "label"]
    ornate: bool = False
    decimal: str = "."
    day_first: bool = False
    spaced: bool = False
    missing: tuple[str, ...] = ()
    merged: tuple[tuple[str, str], ...] = ()
    categorical: bool = False  # labels that a selector would take for values if they were text

    def convert(self, text: pl.Expr) -> pl.Expr:
        """Return the values. What cannot be converted becomes null, so check that beforehand."""
        text = text.str.strip_chars() if self.spaced else text
        text = pl.when(~text.is_in(self.missing)).then(text) if self.missing else text
        text = text.replace(dict(self.merged)) if self.merged else text
        if self.holds == "label":
            return text.cast(pl.Categorical) if self.categorical else text
        if self.holds == "boolean":
            truths = {"true": True, "false": False}
            return text.str.to_lowercase().replace_strict(truths, default=None)
        if self.holds == "duration":
            return as_duration(text)
        if self.holds == "date" and not self.ornate:
            return text.str.to_date("%F", strict=False)
        if self.holds in ("date", "moment"):
            moments = as_moment(text, self.day_first)
            return moments.dt.date() if self.holds == "date" else moments
        dtype = pl.Int64 if self.holds == "whole" else pl.Float64
        if self.ornate:
            return as_number(text, self.decimal).cast(dtype)
        bare = text.str.replace(",", ".", literal=True) if self.decimal == "," else text
        values = bare.cast(dtype, strict=False)
        return values if self.holds == "whole" else values.fill_nan(None)

    def with_decimal_point(self, text: pl.Expr) -> pl.Expr:
        """Respell numbers as any reader takes them: digit for digit, if only their marks differ."""
        point, marks = (r"\.", "[, ']") if self.decimal == "." else (",", "[. ']")
        if not self.ornate:
            return text if self.decimal == "." else text.str.replace(",", ".", literal=True)
        digits = text.str.replace_all(f"([0-9]){marks}", "$1").str.replace(point, ".")
        value = self.convert(text)
        plain = (digits.cast(pl.Float64, strict=False) == value).fill_null(False)
        respelled = value.cast(pl.String).fill_null(text)
        return pl.when(plain).then(digits).otherwise(respelled).name.keep()


def conversions(formats: Mapping[int, CellFormat]) -> list[pl.Expr]:
    """Return the expressions that convert the columns at these positions, for ``with_columns``."""
    alike = defaultdict(list)
    for position, spelling in formats.items():
        if spelling != CellFormat("label"):
            alike[spelling].append(position)
    return [spelling.convert(pl.nth(group)).name.keep() for spelling, group in alike.items()]


def as_number(text: pl.Expr, decimal: str) -> pl.Expr:
    """Read numbers such as -1.5e3, $1,234.50, 1.234,5 €, 12 %, (7) or 7-; null for other text."""
    point, group = (r"\.", ",") if decimal == "." else (",", r"\.")
    grouped = "|".join(f"(?:{mark}[0-9]{{3}})+" for mark in (group, " ", "'"))
    lakhs = f"(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}" if decimal == "." else grouped
    whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{grouped}|{lakhs}))"
    exponent = "(?:[eE][-+]?[0-9]+)?"
    body = f"(?:{whole}(?:{point}[0-9]*)?|{point}[0-9]+){exponent}"
    amount = f"(?:{_CURRENCY} ?)?{body}(?: ?(?:{_CURRENCY}|%))?"
    signed = rf"[-+] ?{amount}|{amount}-?|\({amount}\)|{_CURRENCY} ?(?:[-+]{body}|\({body}\))"

    text = text.str.replace_many(_LOOKALIKES)
    digits = (
        text.str.extract(f"[.,]?[0-9][0-9.,' ]*{exponent}", 0)
        .str.replace_all(f"[{group}' ]", "")
        .str.replace(",", ".", literal=True)
    )
    scale = pl.when(text.str.contains("%", literal=True)).then(pl.lit("e-2")).otherwise(pl.lit(""))
    sign = pl.when(text.str.contains("^[^0-9]*[-(]|-$")).then(-1.0).otherwise(1.0)
    return (
        pl.when(text.str.contains(f"^(?:{signed})$"))
        .then((digits + scale).cast(pl.Float64, strict=False) * sign)
        .when(text.str.contains("(?i)^[-+]?inf(inity)?$"))
        .then(text.cast(pl.Float64, strict=False))
    )


def as_moment(text: pl.Expr, day_first: bool) -> pl.Expr:
    """Read dates with or without a time, in UTC if they name an offset; null for other text."""
    numbered = {f"-{name}-": f"-{n}-" for n, name in enumerate(_MONTHS.split(), 1)}
    iso = (
        text.str.to_lowercase()
        .str.replace(f"^{_WEEKDAY}", "")
        .str.replace(rf"^{_CENTURY_YEAR}[-/]([0-9]{{2}})$", "$1-$2-1")
        .str.replace(rf"^([0-9]{{1,2}})[-/]{_CENTURY_YEAR}$", "$2-$1-1")
        .str.replace(rf"^{_MONTH}[-/ ]+{_CENTURY_YEAR}$", "$2-$1-1")
        .str.replace(r"^([0-9]{4})[/.]([0-9]{1,2})[/.]", "$1-$2-")
        .str.replace(
            rf"^([0-9]{{1,2}})[-/.]([0-9]{{1,2}})[-/.]{_YEAR}",
            "$3-$2-$1" if day_first else "$3-$1-$2",
        )
        .str.replace(rf"^{_DAY}[-/. ]+{_MONTH}[-/, ]+{_YEAR}", "$3-$2-$1")
        .str.replace(rf"^{_MONTH}[-/ ]+{_DAY}[-/, ]+{_YEAR}", "$3-$1-$2")
        .str.replace_many(numbered)
        .str.replace_many({"t": " ", ",": "", " utc": "+00", " gmt": "+00", "z": "+00"})
        .str.replace(r"^([0-6][0-9]-)", "20$1")
        .str.replace(r"^([7-9][0-9]-)", "19$1")
    )
    local = [iso.str.to_datetime(f"%F{x}", time_unit="us", strict=False) for x in _TIMES]
    zoned = [
        iso.str.to_datetime(f"%F{x}", time_unit="us", strict=False).dt.replace_time_zone(None)
        for x in _ZONED_TIMES
    ]
    # Not coalesce: given several columns at once, it would mix them.
    return reduce(pl.Expr.fill_null, [*local, *zoned])


def as_duration(text: pl.Expr) -> pl.Expr:
    """Read lengths of time, and times of day as the time since midnight; null for other text."""
    clock = text.str.replace(_ISO_DURATION, "0$1 days 0$2:0$3:0$4").str.to_lowercase()
    days, hours, minutes, seconds = (
        clock.str.extract(part).cast(pl.Float64, strict=False).fill_null(0)
        for part in ("^(-?[0-9]+) d", "([0-9]+):", ":([0-9]+)", ":[0-9]+:([0-9.]+)")
    )
    afternoon = clock.str.ends_with("pm").cast(pl.Int8)
    hours = pl.when(clock.str.ends_with("m")).then(hours % 12 + 12 * afternoon).otherwise(hours)
    sign = pl.when(clock.str.contains("^-[0-9]+:")).then(-1e6).otherwise(1e6)
    ticks = (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * sign
    valid = text.str.contains(f"{SHORT_CLOCK}|{LONG_CLOCK}")
    return pl.when(valid).then(ticks.round().cast(pl.Int64, strict=False).cast(pl.Duration("us")))
