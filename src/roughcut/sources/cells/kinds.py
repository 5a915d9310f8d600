"""Settles each text column's kind from a profile of all its cells, or says what is in doubt."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import polars as pl

from roughcut.errors import InputError, list_some, warn
from roughcut.sources.cells import traits as t
from roughcut.sources.cells.cell_format import CellFormat
from roughcut.sources.cells.options import SURE_MISSING, USUAL_MISSING, CellOptions
from roughcut.sources.cells.profile import CellProfile, ProfileGroup
from roughcut.sources.column import case_matters

# Finds the first row in which a column holds one of some texts: ("row 7 (line 8)", the text).
Locator = Callable[[int, list[str]], tuple[str, str]]

_FEW_VALUES = 12
_MOST_WARNINGS = 5
_FEW_WORDS = 3
_LONGEST_SHOWN = 200


class _Family(NamedTuple):
    """Numbers, dates or times, with two readings and the bits of a cell where they differ."""

    name: str
    first: int
    second: int
    two_way: int
    doubt: str = ""
    options: str = ""


_NUMBERS = _Family(
    "number",
    t.POINT,
    t.COMMA,
    t.HAS_POINT | t.HAS_COMMA,
    "whether its mark is for decimals or thousands",
    "--decimal . or --decimal ,",
)
_DATES = _Family(
    "date",
    t.DAY_FIRST,
    t.MONTH_FIRST,
    t.TWO_WAY,
    "whether day or month comes first",
    "--day-first or --month-first",
)
_TIMES = _Family("time", t.LONG_TIME, t.SHORT_TIME, 0)
_FAMILIES = [_NUMBERS, _DATES, _TIMES]


def locator(scan_cells: Callable[[], pl.LazyFrame], name_row: Callable[[int], str]) -> Locator:
    """Return a function that finds the first of some texts in a column."""

    def locate(column: int, texts: list[str]) -> tuple[str, str]:
        cells = scan_cells().select(pl.nth(column).str.strip_chars().alias("text"))
        wanted = pl.col("text").is_in([text.strip() for text in texts])
        row, text = cells.with_row_index().filter(wanted).head(1).collect().row(0)
        return name_row(row), text

    return locate


@dataclass
class KindInference:
    """Decides kinds. ``seen`` holds the readings (``POINT``, ...) that some column demands.

    ``usual_point`` lets 1.234 pass as a decimal when nothing speaks against it. With the
    ``default`` "text", no kind is guessed.
    ``parsed`` has the formats of columns that came as values and so need no profile.
    """

    names: Sequence[str]
    how: CellOptions
    locate: Locator
    usual_point: bool = True
    seen: int = 0
    default: str | None = None
    parsed: dict[int, CellFormat] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _doubts: int = 0

    def settle(self, seen: CellProfile) -> dict[int, CellFormat]:
        """Return the format of each profiled column."""
        found, lookalikes = seen.groups(), seen.lookalikes()
        declared = self.how.declared(self.names)
        filled, families = {}, {}
        for j in seen.positions:
            codes = self.how.missing_words(self.names[j])
            filled[j] = _filled(found[j], codes)
            families[j] = self._family(j, filled[j], declared.get(self.names[j], self.default))
        for j, family in families.items():
            if family and len(fits := _readings(filled[j], family)) == 1:
                self.seen |= fits[0]

        formats = {}
        for j, family in families.items():
            kind = declared.get(self.names[j], self.default)
            own = family and self._as_values(j, filled[j], family)
            if not own or (kind is None and self._may_be_lists(j, filled[j])):
                own = self._as_labels(j, found[j], filled[j], kind, lookalikes.get(j))
                named = kind == "category" and not self.how.kinds and _any(filled[j]) & t.VALUE
                own = own._replace(categorical=bool(family or named))
            formats[j] = own._replace(spaced=bool(_any(found[j]) & t.SPACED))
        self._note(dict(sorted((self.parsed | formats).items())), found)
        return formats

    def _family(self, j: int, filled: list[ProfileGroup], kind: str | None) -> _Family | None:
        """Tell whether a column holds numbers, dates or times."""
        if kind not in (None, "number", "date") or (kind is None and not _any(filled) & t.VALUE):
            return None
        possible = {"number": [_NUMBERS, _TIMES], "date": [_DATES]}.get(kind or "", _FAMILIES)
        family = max(possible, key=lambda x: _size(filled, x.first | x.second))
        if kind is None and _are_codes(filled):
            return None
        if _readings(filled, family):
            return family
        best = max(family.first, family.second, key=lambda reading: _size(filled, reading))
        strays = [group for group in filled if not group.traits & best]
        values = [group for group in filled if group.traits & (family.first | family.second)]
        if kind is None and _all(values) & t.DOUBTFUL:
            return None
        return self._with_strays(j, filled, family, values, strays, kind)

    def _with_strays(
        self,
        j: int,
        filled: list[ProfileGroup],
        family: _Family,
        values: list[ProfileGroup],
        strays: list[ProfileGroup],
        kind: str | None,
    ) -> _Family | None:
        """Refuse or warn of words among values."""
        concern = "refuse" if kind else _concern(values, strays)
        name = self.names[j]
        if concern is None or not self.how.matters(name):
            return None
        if concern == "warn" and self._doubts >= _MOST_WARNINGS:
            self.notes.append(f"Column {name!r} mixes {family.name}s and words: read as labels.")
            return None
        place, text = self.locate(j, [text for group in strays for text in group.texts])
        others = f" and {_size(strays) - 1:,} more such cell(s)" if _size(strays) > 1 else ""
        shown = text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."
        found = f"Column {name!r} holds {family.name}s, but {shown!r} in {place}{others}"
        as_missing = f"pass --missing {f'{name}={shown}'!r} to make it a missing value"
        if concern == "refuse":
            as_labels = "" if kind else f", or --categorical {name!r} to read labels"
            above = " If that row is the header, set --skip-rows." * place.startswith("row 1 ")
            raise InputError(f"{found}. Correct it, or {as_missing}{as_labels}.{above}")
        self._warn(f"{found}, so it is read as labels. Otherwise, {as_missing}.")
        return None

    def _may_be_lists(self, j: int, filled: list[ProfileGroup]) -> bool:
        """Tell a few labels such as "2,10" and "2,1" among columns that have decimal points."""
        few = sum(group.distinct for group in filled) <= _FEW_VALUES
        odd = self.seen & t.POINT and _readings(filled, _NUMBERS) == [t.COMMA]
        name = self.names[j]
        if not (few and odd) or self.how.decimal or not self.how.matters(name):
            return False
        self._warn(
            f"Column {name!r} has commas where others have decimal points, so it is read as "
            "labels. Pass --decimal , to read numbers."
        )
        return True

    def _as_values(self, j: int, filled: list[ProfileGroup], family: _Family) -> CellFormat | None:
        reading = self._reading(j, filled, family)
        every, some = _all(filled), _any(filled)
        if reading is None:
            return None
        if family is _TIMES:
            return CellFormat("duration")
        if family is _DATES:
            holds: Literal["moment", "date"] = "moment" if some & t.TIMED else "date"
            return CellFormat(holds, not every & t.ISO, day_first=reading == t.DAY_FIRST)
        bare, mark = (
            (t.BARE_POINT, t.HAS_POINT) if reading == t.POINT else (t.BARE_COMMA, t.HAS_COMMA)
        )
        whole = filled and (every & t.INTEGER or not some & (mark | t.SCALED))
        decimal = "." if reading == t.POINT else ","
        return CellFormat("whole" if whole else "number", not every & bare, decimal)

    def _reading(self, j: int, filled: list[ProfileGroup], family: _Family) -> int | None:
        """Choose a reading: by the column itself, the user's word, or the rest of the file."""
        fits = _readings(filled, family)
        if len(fits) == 1 or not _any(filled) & family.two_way:
            return fits[0]
        how, numbers = self.how, family is _NUMBERS
        only_points = numbers and not _any(filled) & t.HAS_COMMA
        decimal = how.decimal_in(self.names[j])
        first = (decimal and decimal == ".") if numbers else how.day_first_in(self.names[j])
        if first is not None:
            return family.first if first else family.second
        if (shown := self.seen & (family.first | family.second)) in fits:
            return shown
        if only_points and self.usual_point:
            return t.POINT
        if how.matters(self.names[j]):
            texts = [text for x in filled if x.traits & family.two_way for text in x.texts]
            self._ambiguous(j, family, texts)
        return None

    def _ambiguous(self, j: int, family: _Family, texts: list[str]) -> None:
        place, text = self.locate(j, texts)
        raise InputError(
            f"{text!r} in column {self.names[j]!r}, {place}, is ambiguous: "
            f"nothing in the file settles {family.doubt}. Pass {family.options} to say which."
        )

    def _as_labels(
        self,
        j: int,
        found: list[ProfileGroup],
        filled: list[ProfileGroup],
        kind: str | None,
        lookalikes: list[list[str]] | None,
    ) -> CellFormat:
        if filled and _all(filled) & t.TRUTH and kind in (None, "boolean"):
            return CellFormat("boolean")
        marks = _marks(found)
        if kind is None and not filled and marks <= set(SURE_MISSING):
            return CellFormat("number")
        labels = CellFormat("label", missing=tuple(sorted(marks & set(SURE_MISSING))))
        name = self.names[j]
        if not lookalikes or kind not in (None, "text") or not self.how.matters(name):
            return labels
        shown = f"Column {name!r} has labels that are spelled alike: {list_some(lookalikes[0])}."
        if all(case_matters(x) for x, *_ in lookalikes):
            self._warn(f"{shown} Codes so short are kept apart; respell them if they are one.")
            return labels
        self._warn(f"{shown} They are read as one; --categorical {name!r} keeps them apart.")
        return labels._replace(merged=tuple((x, main) for main, *rest in lookalikes for x in rest))

    def _warn(self, message: str) -> None:
        self._doubts += 1
        if self._doubts <= _MOST_WARNINGS:
            warn(message)
        else:
            self.notes.append(message)

    def _note(self, formats: dict[int, CellFormat], found: dict[int, list[ProfileGroup]]) -> None:
        def note(sentence: str, wanted: Callable[[CellFormat, list[ProfileGroup]], object]) -> None:
            if names := [self.names[j] for j, x in formats.items() if wanted(x, found[j])]:
                self.notes.append(sentence.format(list_some(names, 4)))

        note("Decimal commas in {}.", lambda x, _: x.decimal == ",")
        note("Days come first in {}.", lambda x, held: x.day_first and _any(held) & t.TWO_WAY)
        note(
            "Months come first in {}.",
            lambda x, held: x.holds != "label" and not x.day_first and _any(held) & t.TWO_WAY,
        )
        note(
            "Codes with leading zeros are labels in {}.",
            lambda x, held: x.holds == "label" and _any(held) & t.PADDED,
        )
        note(
            "Spaces around labels are ignored in {}.", lambda x, _: x.holds == "label" and x.spaced
        )
        note(
            "Words such as NA are labels in {}; --missing COLUMN=WORD makes one a missing value.",
            lambda x, held: x.holds == "label" and (_marks(held) & USUAL_MISSING) - set(x.missing),
        )


class LabelInference(KindInference):
    """The inference for a frame's distinct labels. It refuses only what differs from the fit.

    A frame comes with no options for reading. So a few words among many values are taken for
    missing ones and put in ``words``, and a column in doubt stays as labels, each with a warning.
    """

    def __init__(self, names: Sequence[str], how: CellOptions) -> None:
        super().__init__(names, how, lambda _, texts: ("", texts[0]))
        self.words: dict[int, list[str]] = {}

    def _family(self, j: int, filled: list[ProfileGroup], kind: str | None) -> _Family | None:
        # Without counts, one leading zero marks codes. So do more digits than a float holds.
        digits = max((group.traits >> t.DIGITS_SHIFT for group in filled), default=0)
        if kind is None and (digits > 15 or (digits >= 3 and _any(filled) & t.PADDED)):
            return None
        return super()._family(j, filled, kind)

    def _with_strays(
        self,
        j: int,
        filled: list[ProfileGroup],
        family: _Family,
        values: list[ProfileGroup],
        strays: list[ProfileGroup],
        kind: str | None,
    ) -> _Family | None:
        name, words = self.names[j], sorted(text for group in strays for text in group.texts)
        if kind:
            raise InputError(
                f"Column {name!r} held a {kind} at fit, but now holds {words[-1]!r}. "
                "Correct it, or name it in missing_values at fit."
            )
        if _size(values) <= _FEW_VALUES:
            return None
        found = f"Column {name!r} holds {family.name}s as text, and also {list_some(words, 3)}"
        if len(words) > _FEW_WORDS or _any(strays) & t.VALUE:
            if _concern(values, strays) == "refuse":
                self._warn(f"{found}, so it is read as labels. Otherwise, use missing_values.")
            return None
        self._warn(f"{found}, read as missing. Name the column in categorical to read labels.")
        self.words[j] = words
        filled[:] = values
        return family

    def _ambiguous(self, j: int, family: _Family, texts: list[str]) -> None:
        doubt = f"Column {self.names[j]!r} holds {texts[0]!r}, and nothing settles {family.doubt}"
        if self.how.kinds:
            raise InputError(f"{doubt}. Convert it to {family.name}s.")
        self._warn(f"{doubt}, so it is read as labels. Otherwise, convert it to {family.name}s.")

    def _as_labels(self, *_: Any) -> CellFormat:
        return CellFormat("label")


def _concern(values: list[ProfileGroup], strays: list[ProfileGroup]) -> str | None:
    """Weigh words among values: mistakes ("refuse"), labels such as 3+ ("warn"), or just text."""
    n_values, n_strays = _size(values), _size(strays)
    distinct, words = (sum(group.distinct for group in groups) for groups in (values, strays))
    mostly = n_values > n_strays
    if distinct <= _FEW_VALUES and n_values >= 2 * distinct:
        mistakes = n_strays <= max(1, n_values / 100) and mostly
    else:
        mistakes = n_strays <= n_values / 4 or (
            words <= _FEW_WORDS and (mostly or distinct > _FEW_VALUES)
        )
    return "refuse" if mistakes else "warn" if mostly else None


def _are_codes(filled: list[ProfileGroup]) -> bool:
    """Tell postcodes such as 00501, and keys too long for 64 bits, from amounts."""
    widths = {group.traits >> t.DIGITS_SHIFT for group in filled}
    if not filled or max(widths) < 3:
        return False
    padded = _size(filled, t.PADDED)
    if 0 not in widths and not _all(filled) & t.INTEGER:
        return True
    return padded > 0 and (len(widths) == 1 or padded >= max(2, _size(filled) / 10))


def _filled(groups: list[ProfileGroup], codes: Sequence[str]) -> list[ProfileGroup]:
    """Leave out missing values, and let no date of a doubtful form pass among ISO dates."""
    filled = [x for group in groups if (x := _without(group, codes)).size]
    if not _any(filled) & t.ISO:
        return filled
    return [x._replace(traits=0) if x.traits & t.SHORT_YEAR else x for x in filled]


def _without(group: ProfileGroup, codes: Sequence[str]) -> ProfileGroup:
    if group.traits & t.MISSING:
        return group._replace(size=0)
    if not codes:
        return group
    texts = [text for text in group.texts if text.strip() not in codes]
    gone = len(group.texts) - len(texts)
    size = group.size if gone < group.distinct else 0
    return ProfileGroup(group.traits, size, group.distinct - gone, texts)


def _readings(filled: list[ProfileGroup], family: _Family) -> list[int]:
    return [reading for reading in (family.first, family.second) if _all(filled) & reading]


def _marks(groups: Iterable[ProfileGroup]) -> set[str]:
    return {text.strip() for group in groups if group.traits & t.MISSING for text in group.texts}


def _size(groups: Iterable[ProfileGroup], bits: int | None = None) -> int:
    return sum(group.size for group in groups if bits is None or group.traits & bits)


def _any(groups: Iterable[ProfileGroup]) -> int:
    bits = 0
    for group in groups:
        bits |= group.traits
    return bits


def _all(groups: Iterable[ProfileGroup]) -> int:
    bits = -1
    for group in groups:
        bits &= group.traits
    return bits
