"""What a method is asked and what it answers, and the greedy search between the two."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.prepare.clustered import eligible_columns
from roughcut.progress import advance
from roughcut.results.selection import Holdout, SizeCurve, Verdict
from roughcut.table.schema import Name
from roughcut.table.table import Table, all_rows

TIE = 1e-12


@dataclass(frozen=True)
class Problem:
    """A screened table and the size wanted.

    ``columns`` holds the usable columns' positions in the table, in the order that settles ties.
    Everywhere in a search a column is its *place* in that list; so is each of ``required``.
    """

    table: Table
    columns: Integers
    required: list[int]
    n_features: int | None
    min_features: int

    def name(self, place: int) -> Name:
        """Name the column at a place."""
        return self.table.schema.names[self.columns[place]]

    def among(self, places: Integers) -> Problem:
        """Return the problem on some of its columns, which rise and include the required."""
        required = np.searchsorted(places, self.required).tolist()
        return replace(self, columns=self.columns[places], required=required)

    def stop_at(self, n_kept: int) -> str:
        """Say why no column can follow so many; nothing if one could."""
        if n_kept == self.n_features:
            return f"It reached the size asked for, {n_kept:,}."
        return "No usable column is left." if n_kept == self.columns.size else ""


@dataclass
class Outcome:
    """A method's answer, by place: the kept columns, best first, and a verdict on every column."""

    kept: list[int]
    verdicts: list[Verdict]
    score_name: str
    stop: str
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    bins: Mapping[Name, list[float]] = field(default_factory=dict)
    curve: SizeCurve | None = None
    details: dict[str, Any] = field(default_factory=dict)
    holdout: Holdout | None = None

    def widened(self, places: Integers, others: list[Verdict]) -> Outcome:
        """Undo ``Problem.among``. Columns that took no part get their verdict in ``others``."""
        outer, verdicts = places.tolist(), list(others)
        for place, x in zip(outer, self.verdicts, strict=True):
            verdicts[place] = (
                x if x.covered_by is None else x._replace(covered_by=outer[x.covered_by])
            )
        return replace(self, kept=[outer[place] for place in self.kept], verdicts=verdicts)


class Criterion(ABC):
    """The part of a greedy search that differs between methods."""

    stop = "No further column is significant, alone or in a pair."

    @abstractmethod
    def propose(self, candidates: Integers, room: int, *, forced: bool) -> list[int]:
        """Return the next column, or a few that only work together, but at most ``room``.

        An empty list ends the search for the reason in ``stop``. With ``forced`` the size is
        set from outside, and the method's own stopping rule does not apply.
        """

    @abstractmethod
    def add(self, column: int) -> float:
        """Take a column in, and return its score."""


class Path(NamedTuple):
    """The columns in the order they were added, their scores then, and why the search ended."""

    kept: list[int]
    scores: list[float]
    stop: str


def search_forward(criterion: Criterion, problem: Problem) -> Path:
    """Add the required columns, then the criterion's proposals until it or the size says stop."""
    kept = list(problem.required)
    scores = [criterion.add(column) for column in kept]
    free = np.ones(problem.columns.size, bool)
    free[kept] = False
    limit = free.size if problem.n_features is None else min(problem.n_features, free.size)
    while len(kept) < limit:
        advance("Choosing columns", len(kept), problem.n_features)
        forced = problem.n_features is not None or len(kept) < problem.min_features
        proposal = criterion.propose(np.flatnonzero(free), limit - len(kept), forced=forced)
        if not proposal:
            return Path(kept, scores, criterion.stop)
        scores += [criterion.add(column) for column in proposal]
        kept += proposal
        free[proposal] = False
    return Path(kept, scores, problem.stop_at(len(kept)))


def first_best(scores: Floats, candidates: Integers) -> int:
    """Return the candidate with the highest score; of those tied, the first."""
    return int(candidates[np.argmax(scores >= scores.max() - TIE)])


def eligible_places(problem: Problem) -> Integers:
    """Return the places that may be chosen: all, unless the rows depend on each other."""
    eligible = eligible_columns(all_rows(problem.table), problem.columns)
    eligible[problem.required] = True
    enough = np.count_nonzero(eligible) >= max(problem.n_features or 0, problem.min_features)
    return np.flatnonzero(eligible) if enough else np.arange(eligible.size)
