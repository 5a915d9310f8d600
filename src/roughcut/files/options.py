"""What a user can say about a file, where the file itself leaves doubt."""

from dataclasses import dataclass

from roughcut.errors import InputError, check_choice, check_count
from roughcut.sources.cells.options import CellOptions
from roughcut.sources.cells.options import names_in as names_in

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True)
class ReadOptions(CellOptions):
    """The options of ``read_table``. Whatever is left at None is found from the file."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    header: bool | None = None
    skip_rows: int | None = None
    # For ``apply``: a row that can be read as data is never skipped as empty, units or totals.
    every_row: bool = False

    def __post_init__(self) -> None:
        check_count("--skip-rows", self.skip_rows, 0, optional=True)
        if self.decimal is not None:
            check_choice("--decimal", self.decimal, (".", ","))
        if self.separator is not None:
            mark = _SEPARATOR_NAMES.get(self.separator, self.separator)
            if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
                raise InputError(f"--separator takes one character or 'tab', not {mark!r}.")
            object.__setattr__(self, "separator", mark)


AS_FOUND = ReadOptions()
