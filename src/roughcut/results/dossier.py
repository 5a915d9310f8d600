"""The figures that a selection's report shows, as plain data."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

from roughcut.results.comparison import Stability
from roughcut.results.relevance import ColumnRelevance
from roughcut.results.selection import Selection
from roughcut.results.stand_ins import StandIn
from roughcut.table.schema import Name


class Score(NamedTuple):
    """A mean over folds with so many columns, and its standard error (NaN if unknown)."""

    size: int
    mean: float
    error: float


class Curve(NamedTuple):
    """Scores by the number of columns, of which ``n_kept`` were kept.

    Only if ``nested`` were the columns chosen without the rows that score them; ``optimistic`` is
    then the score of the kept columns themselves. ``source`` says how the scores came about.
    """

    metric: str
    points: list[Score]
    n_kept: int
    nested: bool
    source: str
    all_columns: Score | None = None
    optimistic: float | None = None

    @property
    def kept(self) -> Score:
        """Return the score at the size that was kept."""
        return next(point for point in self.points if point.size == self.n_kept)


class Level(NamedTuple):
    """A category or range of a column, its share of the rows, and the target's figures there."""

    label: str
    share: float
    figures: list[float]


class Breakdown(NamedTuple):
    """The target by the levels of each of some columns.

    The figures are the shares of ``classes`` or, if there are none, the target's mean.
    ``overall`` has those of all rows.
    """

    classes: list[str]
    overall: list[float]
    columns: dict[Name, list[Level]]


class GroupMap(NamedTuple):
    """Some columns in the order of their ``groups``, and how much each pair shares, 0 to 1."""

    names: list[Name]
    groups: list[int]
    kept: list[bool]
    shared: list[list[float]]
    n_usable: int

    @property
    def runs(self) -> list[tuple[int, int]]:
        """Return where each group starts and stops."""
        return list(pairwise([0, *accumulate(Counter(self.groups).values())]))


class Origin(NamedTuple):
    """How a result came about: the ``settings``, and the ``code`` that gives it again."""

    settings: dict[str, str]
    code: str
    reading: list[str]


@dataclass(frozen=True)
class Dossier:
    """A selection with its evidence. A part is None where it could not be measured."""

    result: Selection
    origin: Origin
    curve: Curve | None = None
    breakdown: Breakdown | None = None
    groups: GroupMap | None = None
    stand_ins: dict[Name, list[StandIn]] | None = None
    stability: Stability | None = None
    notes: list[str] = field(default_factory=list)
    relevance: dict[Name, ColumnRelevance] | None = None
