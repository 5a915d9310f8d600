"""What a table's columns are: names, kinds and categories, without any rows."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from numbers import Integral
from typing import Any, Self

import numpy as np

from roughcut.arrays import Flags, Integers
from roughcut.errors import InputError, unknown_column

type Name = Hashable
type Label = str | int | float | bool

CLASSIFICATION, REGRESSION = "classification", "regression"
SURVIVAL = "survival"
MOST_CLASSES = 1000
# Of one column of a table that is read in parts.
MOST_LABELS = 1_000_000


class Kind(StrEnum):
    """How a column's values are understood. Every kind is stored as numbers, NaNs as NaN."""

    NUMBER = "number"
    DATE = "date"  # seconds since 1970, UTC
    ORDERED = "ordered"  # position among the categories
    CATEGORY = "category"  # position among the sorted labels
    BOOLEAN = "boolean"  # 0 or 1


NOMINAL_KINDS = frozenset({Kind.CATEGORY, Kind.BOOLEAN})


@dataclass(frozen=True)
class Schema:
    """The columns of a table. An array's names are its positions, and ``named`` is false.

    ``notations`` says, of numbers and dates that came as text, whether they had decimal commas or
    their days first.
    """

    names: list[Name]
    named: bool
    kinds: list[Kind]
    labels: dict[int, list[Label]] = field(default_factory=dict)
    gap_codes: dict[int, list[Any]] = field(default_factory=dict)
    notations: dict[int, str] = field(default_factory=dict)

    @cached_property
    def nominal(self) -> Flags:
        """Flag the columns whose values have no order."""
        return self.of_kind(*NOMINAL_KINDS)

    def of_kind(self, *kinds: Kind) -> Flags:
        """Flag the columns of any of these kinds."""
        return np.fromiter(map(set(kinds).__contains__, self.kinds), bool, len(self.kinds))

    @cached_property
    def tie_order(self) -> Integers:
        """Return the columns in the order that settles ties: by name, or by position."""
        if not self.named:
            return np.arange(len(self.names))
        spelled = list(map(str, self.names))
        return np.array(sorted(range(len(spelled)), key=spelled.__getitem__))

    @cached_property
    def tie_rank(self) -> Integers:
        """Return each column's place in ``tie_order``."""
        return np.argsort(self.tie_order)

    def without_labels(self, columns: Iterable[int]) -> Self:
        """Return the schema without the categories of these columns, which may give rows away."""
        return replace(self, labels=self.labels | {j: [] for j in columns if j in self.labels})

    def find(self, wanted: Any, option: str) -> list[int]:
        """Return the positions of the columns that an option names."""
        return find_columns(self.names, wanted, option)


def find_columns(names: list[Name], wanted: Any, option: str) -> list[int]:
    """Return the positions of one or several columns, given by name or else by position."""
    if wanted is None:
        return []
    positions = {name: position for position, name in enumerate(names)}
    found = []
    for name in as_list(wanted):
        if isinstance(name, bool | np.bool_) or not isinstance(name, Hashable):
            raise InputError(f"{option} takes column names or positions, not {name!r}.")
        if name in positions:
            found.append(positions[name])
        elif isinstance(name, Integral) and 0 <= int(name) < len(names):
            found.append(int(name))
        else:
            raise unknown_column(name, names, f"named in {option}")
    return list(dict.fromkeys(found))


def as_list(given: Any) -> list[Any]:
    """Let an option be one value or several."""
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


@dataclass(frozen=True)
class Target:
    """What is to be predicted. ``classes`` is empty for regression; ``codes`` count as missing.

    If there are ``several``, the task and the classes are those of the first.
    """

    name: str | None
    task: str
    classes: list[Label]
    n_missing: int
    codes: Sequence[Any] = ()
    several: Sequence[Target] = ()

    @property
    def tasks(self) -> str:
        """Name the task, or each of those that occur."""
        return " and ".join(dict.fromkeys(x.task for x in self.several or [self]))

    @property
    def warnings(self) -> list[str]:
        """Say so if rows were left out."""
        if not self.n_missing:
            return []
        codes = "".join(f" or {x:g}" if isinstance(x, float) else f" or {x!r}" for x in self.codes)
        return [f"Left out {self.n_missing:,} row(s) whose target is missing{codes}."]
