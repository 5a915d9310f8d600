"""What a user can say about a file, where the file itself leaves doubt."""

import re
from dataclasses import dataclass
from typing import NamedTuple, Self

from roughcut.errors import InputError, check_choice, check_count
from roughcut.sources.cells.options import CellOptions

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
_RANGE = re.compile(r"([A-Z]{1,5})([1-9][0-9]{0,9})?:([A-Z]{1,5})([1-9][0-9]{0,9})?")


class CellRange(NamedTuple):
    """A block of cells, counted from 0 with its ends included. No ``bottom`` is the last row."""

    top: int
    left: int
    bottom: int | None
    right: int

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a range as spreadsheets write it: A3:H200, A3:H or A:H."""
        if found := _RANGE.fullmatch(re.sub(r"[$\s]", "", str(text)).upper()):
            top, bottom = int(found[2] or 1) - 1, int(found[4]) - 1 if found[4] else None
            left, right = column_number(found[1]), column_number(found[3])
            if left <= right and (bottom is None or top <= bottom):
                return cls(top, left, bottom, right)
        raise InputError(f"--range takes the table's corners, such as A3:H200, not {text!r}.")

    def __str__(self) -> str:
        bottom = "" if self.bottom is None else self.bottom + 1
        return f"{column_letters(self.left)}{self.top + 1}:{column_letters(self.right)}{bottom}"


def column_number(letters: str) -> int:
    """Count a spreadsheet's columns from 0: A is 0 and AA is 26."""
    return sum((ord(x) - 64) * int(26**k) for k, x in enumerate(reversed(letters))) - 1


def column_letters(number: int) -> str:
    """Undo ``column_number``."""
    return (column_letters(number // 26 - 1) if number >= 26 else "") + chr(65 + number % 26)


@dataclass(frozen=True, kw_only=True)
class ReadOptions(CellOptions):
    """The options of ``read_table``. Whatever is left at None is found from the file."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    skip_footer: int | None = None
    range: str | None = None
    transpose: bool = False
    # For ``apply``: a row that can be read as data is never skipped as empty, units or totals.
    every_row: bool = False
    # For ``apply``: keep a sample of a long text file, whose rows are all gone over anyway.
    sampled: bool = False

    def __post_init__(self) -> None:
        check_count("--skip-rows", self.skip_rows, 0, optional=True)
        check_count("--skip-footer", self.skip_footer, 0, optional=True)
        if self.range is not None:
            CellRange.parse(self.range)
            if self.skip_rows is not None:
                raise InputError("--range says where the table starts, so leave out --skip-rows.")
        if self.decimal is not None:
            check_choice("--decimal", self.decimal, (".", ","))
        if self.separator is not None:
            mark = _SEPARATOR_NAMES.get(self.separator, self.separator)
            if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
                raise InputError(f"--separator takes one character or 'tab', not {mark!r}.")
            object.__setattr__(self, "separator", mark)

    def refuse_layout(self, format: str) -> None:
        """Refuse to say where a table lies in a format that holds nothing but the table."""
        for name in ("range", "skip_footer", "transpose"):
            if getattr(self, name):
                option = name.replace("_", "-")
                raise InputError(f"--{option} is for text and workbooks, not for {format}.")


AS_FOUND = ReadOptions()
