"""A finished comparison, and a selector's stability, as plain data."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from roughcut.sources.frames import make_frame
from roughcut.table.schema import Name

ALL_COLUMNS = "all columns"
BEST, WITHIN_NOISE, WORSE, BETTER = "best", "within noise", "worse", "better"


class Trial(NamedTuple):
    """One method on one table: means over the folds, or the ``failure`` that stopped it.

    ``random_score`` is that of as many columns drawn at random, and ``seconds`` the median time
    of one selection. ``difference`` is from the best method, with a 95% interval, and
    ``standing`` is "best", "within noise", "worse" or, for all columns, "better".
    """

    table: str
    method: str
    metric: str
    score: float | None = None
    standard_error: float | None = None
    random_score: float | None = None
    size: float | None = None
    accuracy: float | None = None
    accuracy_per_column: float | None = None
    purity: float | None = None
    seconds: float | None = None
    failure: str | None = None
    difference: float | None = None
    difference_low: float | None = None
    difference_high: float | None = None
    standing: str | None = None


class Setting(NamedTuple):
    """A table's size, its metric and how it was split; ``constant_score`` needs no column."""

    rows: int
    columns: int
    metric: str
    folds: str
    constant_score: float
    perfect_score: float | None


class Duel(NamedTuple):
    """``method`` against ``rival`` over tables, with a two-sided paired t-test."""

    method: str
    rival: str
    wins: int
    draws: int
    losses: int
    t: float | None
    p_value: float | None


class Significance(NamedTuple):
    """Methods over several tables. Rank 1 is best; ``chi_square`` is Friedman's."""

    mean_ranks: dict[str, float]
    chi_square: float | None
    p_value: float | None
    duels: list[Duel]

    def summary(self) -> dict[str, Any]:
        """Return the figures in types that JSON knows."""
        return self._asdict() | {"duels": [duel._asdict() for duel in self.duels]}


@dataclass(frozen=True, repr=False)
class Findings:
    """Everything a comparison measured. ``significance`` is keyed by the figure it ranks.

    ``fixed_lists`` names the methods that are lists of columns.
    """

    trials: list[Trial]
    tables: dict[str, Setting]
    significance: dict[str, Significance]
    model: str
    warnings: list[str]
    library: str
    fixed_lists: list[str]

    def to_frame(self) -> Any:
        """Return one row per table and method, in the library of the input."""
        text = ("table", "method", "metric", "failure", "standing")
        types: dict[str, type] = {name: str if name in text else float for name in Trial._fields}
        columns = dict(zip(types, map(list, zip(*self.trials, strict=True)), strict=True))
        return make_frame(columns, self.library, types)

    def summary(self) -> dict[str, Any]:
        """Return the whole result in types that JSON knows."""
        return {
            "results": [trial._asdict() for trial in self.trials],
            "tables": {name: setting._asdict() for name, setting in self.tables.items()},
            "significance": {by: tests.summary() for by, tests in self.significance.items()},
            "model": self.model,
            "warnings": self.warnings,
        }


@dataclass(frozen=True)
class Stability:
    """How often each column, and any column of its group, was chosen over resamples.

    ``index`` is Nogueira's: 1 if every resample chose alike, near 0 for choices at random, and
    None if all chose nothing or everything. ``group_index`` is the same over groups.
    """

    index: float | None
    group_index: float | None
    mean_size: float
    n_resamples: int
    frequency: dict[Name, float] = field(repr=False)
    group_frequency: dict[Name, float] = field(repr=False)
    group: dict[Name, int] = field(repr=False)
    library: str = field(repr=False)

    def records(self) -> list[dict[str, Any]]:
        """Return one record per input column."""
        return [
            {
                "column": name,
                "frequency": frequency,
                "group": self.group[name],
                "group_frequency": self.group_frequency[name],
            }
            for name, frequency in self.frequency.items()
        ]

    def to_frame(self) -> Any:
        """Return one row per input column, in the library of the input."""
        name = int if all(isinstance(name, int) for name in self.frequency) else str
        types = {"column": name, "frequency": float, "group": int, "group_frequency": float}
        records = self.records()
        return make_frame({x: [row[x] for row in records] for x in types}, self.library, types)

    def summary(self) -> dict[str, Any]:
        """Return the whole result in types that JSON knows."""
        figures = ("index", "group_index", "mean_size", "n_resamples")
        return {name: getattr(self, name) for name in figures} | {"columns": self.records()}
