"""What is remembered of the rows at fit, and how new rows compare, as plain data."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from roughcut.sources.frames import make_frame
from roughcut.table.schema import Name


class Baseline(NamedTuple):
    """A column's ``counts`` at fit: in each bin, then of implausible and of missing values.

    For numbers and dates, ``points`` are the cuts between bins, and what lies beyond ``limits`` is
    implausible. For labels they are the codes with a bin of their own, the other known labels share
    one, and unseen labels are the implausible ones.
    """

    points: list[float]
    limits: list[float] | None
    counts: list[int]


class FileForm(NamedTuple):
    """How the file at fit was read and written, so that ``apply`` can do the same.

    ``options`` are those the user gave to find the table. The rest goes by column: the decimal
    mark, the order in dates, and how dates (a pattern) and booleans (two words) were spelled.
    """

    has_header: bool
    has_annotations: bool
    options: dict[str, Any]
    decimals: dict[str, str]
    days_first: dict[str, bool]
    spellings: dict[str, Any]


class Status(StrEnum):
    """How a column of new rows compares with the rows at fit."""

    OK = "ok"
    SHIFTED = "shifted"
    BROKEN = "broken"
    ABSENT = "absent"


class ColumnCheck(NamedTuple):
    """One column's status. ``missing`` and ``unseen`` are shares of the new rows."""

    column: Name
    status: Status
    note: str
    psi: float | None = None
    missing: float | None = None
    unseen: float | None = None

    def summary(self) -> dict[str, Any]:
        """Return the check in types that JSON knows."""
        return {key: getattr(self, key) for key in _TYPES} | {"status": str(self.status)}


_TYPES = {
    "column": str,
    "status": str,
    "psi": float,
    "missing": float,
    "unseen": float,
    "note": str,
}


def as_frame(checks: Sequence[ColumnCheck], library: str, *, named: bool) -> Any:
    """Return checks as a frame of a library, one row each."""
    records = [check.summary() for check in checks]
    types = _TYPES | {"column": str if named else int}
    return make_frame({key: [row[key] for row in records] for key in types}, library, types)
