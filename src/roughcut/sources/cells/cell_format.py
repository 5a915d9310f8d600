"""How numbers, dates and labels are spelled, as polars expressions that also work lazily."""

from collections import defaultdict
from collections.abc import Mapping
from functools import reduce
from typing import Literal, NamedTuple

import polars as pl

# NaNs in any column. The others are NaNs among numbers and dates, but labels among labels.
SURE_MISSING = ("", "?", "#N/A")
MISSING_MARKS = (
    *("?", "na", "n/a", "n.a.", "nan", "-nan", "nat", "<na>", "null", "<null>", "(null)", "\\n"),
    *("none", "-", "--", "–", "—", ".", ".."),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)

_LOOKALIKES = dict(
    zip("−–\xa0\u202f\u2009’０１２３４５６７８９．，－％", "--   '0123456789.,-%", strict=True)
)
_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|kr|zł)"
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_MONTH = rf"({_MONTHS.replace(' ', '|')})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_DAY, _YEAR = r"([0-9]{1,2})(?:st|nd|rd|th)?", r"([0-9]{4}|[0-9]{2})\b"
_TIMES = ("", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p")
DATE_START = (
    r"(?i)^(?:[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]|[0-9]{1,2}[-/][0-9]{1,2}[-/][0-9]{2}"
    r"|[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{4}|[0-9]{2}\.[0-9]{2}\.[0-9]{2}"
    rf"|{_DAY}[-/. ]+{_MONTH}[-/, ]+[0-9]|{_MONTH}[-/ ]+[0-9])"
)


class CellFormat(NamedTuple):
    """How to turn a column's text into values.

    A column that is not ``ornate`` holds bare numbers or ISO dates, which convert much faster.
    """

    holds: Literal["whole", "number", "date", "moment", "boolean", "label"]
    ornate: bool = False
    decimal: str = "."
    day_first: bool = False
    spaced: bool = False
    missing: tuple[str, ...] = ()
    merged: tuple[tuple[str, str], ...] = ()

    def convert(self, text: pl.Expr) -> pl.Expr:
        """Return the values. What cannot be converted becomes null, so check that beforehand."""
        text = text.str.strip_chars() if self.spaced else text
        text = pl.when(~text.is_in(self.missing)).then(text) if self.missing else text
        text = text.replace(dict(self.merged)) if self.merged else text
        if self.holds == "label":
            return text
        if self.holds == "boolean":
            truths = {"true": True, "false": False}
            return text.str.to_lowercase().replace_strict(truths, default=None)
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
        .str.replace(r"^([0-9]{4})[/.]([0-9]{1,2})[/.]", "$1-$2-")
        .str.replace(
            rf"^([0-9]{{1,2}})[-/.]([0-9]{{1,2}})[-/.]{_YEAR}",
            "$3-$2-$1" if day_first else "$3-$1-$2",
        )
        .str.replace(rf"^{_DAY}[-/. ]+{_MONTH}[-/, ]+{_YEAR}", "$3-$2-$1")
        .str.replace(rf"^{_MONTH}[-/ ]+{_DAY}[-/, ]+{_YEAR}", "$3-$1-$2")
        .str.replace_many(numbered)
        .str.replace_many({"t": " ", ",": "", " utc": "+00", "z": "+00"})
        .str.replace(r"^([0-6][0-9]-)", "20$1")
        .str.replace(r"^([7-9][0-9]-)", "19$1")
    )
    local = [iso.str.to_datetime(f"%F{x}", time_unit="us", strict=False) for x in _TIMES]
    zoned = iso.str.to_datetime("%F %H:%M:%S%.f%#z", time_unit="us", strict=False)
    # Not coalesce: given several columns at once, it would mix them.
    return reduce(pl.Expr.fill_null, [*local, zoned.dt.replace_time_zone(None)])
