"""A finished selection as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple, Self

from roughcut.results.checks import Baseline, FileForm
from roughcut.results.stand_ins import StandIn
from roughcut.sources.frames import make_frame
from roughcut.table.schema import Name, Schema


class Reason(StrEnum):
    """Why a column stayed or went."""

    SELECTED = "selected"
    REQUIRED = "required"
    EXCLUDED = "excluded"
    IDENTIFIER = "identifier"
    FREE_TEXT = "free_text"
    CONSTANT = "constant"
    DUPLICATE = "duplicate"
    REDUNDANT = "redundant"
    WEAK = "weak"
    IRRELEVANT = "irrelevant"
    OVER_LIMIT = "over_limit"


_USABLE = frozenset(
    {
        Reason.SELECTED,
        Reason.REQUIRED,
        Reason.REDUNDANT,
        Reason.WEAK,
        Reason.IRRELEVANT,
        Reason.OVER_LIMIT,
    }
)
# A long list of categories is nearly a list of rows, so it is passed on only where it is needed.
_MOST_LABELS = 64


class Verdict(NamedTuple):
    """One column's fate. ``covered_by`` is a column's position."""

    reason: Reason
    note: str
    score: float | None = None
    covered_by: int | None = None


class SizeCurve(NamedTuple):
    """Held-out ``scores`` with the first 0, 1, 2, ... kept columns, and with all if measured."""

    metric: str
    scores: list[float]
    all_columns: float | None = None


class Holdout(NamedTuple):
    """Scores on ``n_rows`` that chose nothing: with the ``kept`` columns, ``all``, and ``none``.

    ``standard_error`` is that of ``kept - all``, or None if it cannot be known.
    """

    metric: str
    kept: float
    all: float
    none: float
    standard_error: float | None
    n_rows: int


@dataclass(frozen=True)
class Selection:
    """Everything a selector found.

    ``kept`` holds positions, best first, and ``verdicts`` one entry per input column.
    ``score_name`` says what their scores measure and ``stop`` why the search ended. ``bins``
    has the cut points of binned columns. ``details`` is the method's own, in plain types.
    ``stand_ins``, if they were sought, has a ranked list for each kept position, and ``storage``
    the type in which that column is rebuilt. New rows are checked against ``baselines``, and
    read like the ``file`` at fit. ``leaks`` names the columns that give the target away, and
    ``without_leaks`` is the selection that is made without them.
    """

    method: str
    schema: Schema
    n_rows: int
    target: str | None
    task: str | None
    kept: list[int]
    verdicts: list[Verdict]
    score_name: str
    stop: str
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    bins: Mapping[Name, list[float]] = field(default_factory=dict)
    curve: SizeCurve | None = None
    details: dict[str, Any] = field(default_factory=dict)
    stand_ins: dict[int, list[StandIn]] | None = None
    storage: dict[int, str] = field(default_factory=dict)
    baselines: Mapping[int, Baseline] = field(default_factory=dict, repr=False)
    file: FileForm | None = field(default=None, repr=False)
    holdout: Holdout | None = None
    leaks: list[Name] = field(default_factory=list)
    without_leaks: list[Name] | None = None

    @property
    def selected(self) -> list[Name]:
        """Name the kept columns, best first."""
        return [self.schema.names[column] for column in self.kept]

    @cached_property
    def support(self) -> list[int]:
        """Return the kept columns' positions in input order."""
        return sorted(self.kept)

    @property
    def stand_ins_by_name(self) -> dict[Name, list[StandIn]]:
        """Return the kept columns' stand-ins; nothing if none were sought."""
        names = self.schema.names
        return {names[column]: found for column, found in (self.stand_ins or {}).items()}

    @cached_property
    def usable(self) -> list[int]:
        """Return the positions of the columns that were neither excluded nor screened out."""
        return [j for j, verdict in enumerate(self.verdicts) if verdict.reason in _USABLE]

    @cached_property
    def needed(self) -> list[int]:
        """Return the positions of the kept columns, and then of those that can stand in."""
        offered = (one for found in (self.stand_ins or {}).values() for one in found)
        return list(dict.fromkeys([*self.kept, *(x for one in offered for x in one.sources)]))

    def original(self, column: int) -> int:
        """Return the column that a duplicate repeats; any other column is its own."""
        while (verdict := self.verdicts[column]).reason == Reason.DUPLICATE:
            assert verdict.covered_by is not None
            column = verdict.covered_by
        return column

    def without_rows(self) -> Self:
        """Return the result without the long lists of labels that new rows do not need."""
        long = {j for j, labels in self.schema.labels.items() if len(labels) > _MOST_LABELS}
        return replace(self, schema=self.schema.without_labels(long.difference(self.needed)))

    def explanation(self) -> list[dict[str, Any]]:
        """Return one record per input column."""
        names = self.schema.names
        ranks = {column: rank for rank, column in enumerate(self.kept, start=1)}
        return [
            {
                "column": names[column],
                "kind": str(self.schema.kinds[column]),
                "kept": column in ranks,
                "rank": ranks.get(column),
                "score": verdict.score,
                "reason": str(verdict.reason),
                "covered_by": None if verdict.covered_by is None else names[verdict.covered_by],
                "note": verdict.note,
            }
            for column, verdict in enumerate(self.verdicts)
        ]

    def summary(self) -> dict[str, Any]:
        """Return the whole result in types that JSON knows."""
        return {
            "method": self.method,
            "rows": self.n_rows,
            "target": self.target,
            "task": self.task,
            "selected": self.selected,
            "stop": self.stop,
            "curve": self.curve._asdict() if self.curve else None,
            "holdout": self.holdout._asdict() if self.holdout else None,
            "leaks": self.leaks,
            "without_leaks": self.without_leaks,
            "notes": self.notes,
            "warnings": self.warnings,
            "columns": self.explanation(),
            "bins": dict(self.bins),
            "details": self.details,
            "stand_ins": {
                name: [stand_in.summary() for stand_in in found]
                for name, found in self.stand_ins_by_name.items()
            },
        }

    def explain(self, library: str) -> Any:
        """Return the explanation as a frame of a library."""
        name = str if self.schema.named else int
        types = {"column": name, "kind": str, "kept": bool, "rank": int, "score": float}
        types |= {"reason": str, "covered_by": name, "note": str}
        records = self.explanation()
        return make_frame({key: [row[key] for row in records] for key in types}, library, types)


class Group(NamedTuple):
    """A group's ``members``, nearest first after the representative, with their distances to it."""

    representative: Name
    members: list[Name]
    distances: list[float]


def group_labels(result: Selection) -> list[int]:
    """Return each column's group, numbered as ``result.kept``; -1 for a screened column."""
    labels = [-1] * len(result.verdicts)
    for label, column in enumerate(result.kept):
        labels[column] = label
    for column in range(len(labels)):
        leader = column
        while (cover := result.verdicts[leader].covered_by) is not None:
            leader = cover
        labels[column] = labels[leader]
    return labels


def groups_of(result: Selection) -> list[Group]:
    """Return the groups, in the order of ``result.kept``."""
    members: list[list[tuple[float, str, Name]]] = [[] for _ in result.kept]
    for column, label in enumerate(group_labels(result)):
        twin, name = result.original(column), result.schema.names[column]
        if label >= 0 and column != result.kept[label]:
            distance = 0.0 if twin == result.kept[label] else result.verdicts[twin].score or 0.0
            members[label].append((distance, str(name), name))
    groups = []
    for name, others in zip(result.selected, members, strict=True):
        others.sort(key=lambda member: member[:2])
        groups.append(Group(name, [name, *(x[2] for x in others)], [0.0, *(x[0] for x in others)]))
    return groups
