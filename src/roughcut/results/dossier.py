"""The figures that a selection's report shows, as plain data."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

from roughcut.results.comparison import Stability
from roughcut.results.relevance import ColumnRelevance
from roughcut.results.selection import Holdout, Selection
from roughcut.results.stand_ins import StandIn
from roughcut.table.schema import Name


class Score(NamedTuple):
    """The held-out score with so many columns."""

    size: int
    mean: float


class Curve(NamedTuple):
    """Held-out scores from no column to the ``n_kept``. ``source`` says how they came about."""

    metric: str
    points: list[Score]
    n_kept: int
    source: str
    all_columns: Score

    @property
    def kept(self) -> Score:
        """Return the score at the size that was kept."""
        return self.points[-1]


class Level(NamedTuple):
    """A category or range of a column, its share of the rows, and the target's figures there."""

    label: str
    share: float
    figures: list[float]


class Pair(NamedTuple):
    """Two columns whose effect shows only together.

    ``cells`` has a row for each level of the first: the target's figure number ``figure`` at each
    level of the second, or None where rows are too few.
    """

    names: tuple[Name, Name]
    levels: tuple[list[str], list[str]]
    figure: int
    cells: list[list[float | None]]


class Breakdown(NamedTuple):
    """The target by the levels of each of some columns, and of ``pairs`` of them.

    The figures are the shares of ``classes``, or the target's mean, or for survival the events
    seen over those expected. ``overall`` has those of all rows. If ``weighted``, a level's share
    is that of the rows' weight. Of several targets, only the ``first_target`` is broken down.
    """

    classes: list[str]
    overall: list[float]
    columns: dict[Name, list[Level]]
    pairs: list[Pair]
    weighted: bool = False
    first_target: str | None = None


class GroupMap(NamedTuple):
    """Some columns in the order of their ``groups``, and how much each pair shares, 0 to 1.

    ``sizes`` counts each group's members, drawn or not.
    """

    names: list[Name]
    groups: list[int]
    kept: list[bool]
    shared: list[list[float]]
    sizes: list[int]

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
    """A selection with its evidence. A part is None where it was not measured.

    ``members`` lists groups of like columns whole, and ``groups`` maps some of them.
    """

    result: Selection
    origin: Origin
    curve: Curve | None = None
    breakdown: Breakdown | None = None
    groups: GroupMap | None = None
    stand_ins: dict[Name, list[StandIn]] | None = None
    stability: Stability | None = None
    notes: list[str] = field(default_factory=list)
    relevance: dict[Name, ColumnRelevance] | None = None
    holdout: Holdout | None = None
    members: list[list[Name]] = field(default_factory=list)
