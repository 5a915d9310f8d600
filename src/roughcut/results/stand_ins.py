"""A stand-in as plain data: its columns, the map from them onto the lost column, and its cost."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from roughcut.errors import list_some
from roughcut.results.ensemble import Ensemble
from roughcut.results.mapping import Mapping
from roughcut.table.schema import Name

# Stand-ins that are only to be read are sought for so many of the kept columns.
MOST_SHOWN = 40
_MOST_NAMED = 3


class Cost(NamedTuple):
    """Held-out scores of one model of the target, given a column in three forms.

    Those are the ``real`` column, the one ``rebuilt`` by a stand-in, and a ``plain`` fill with its
    median or mode.
    """

    metric: str
    real: float
    rebuilt: float
    plain: float


@dataclass(frozen=True)
class StandIn:
    """The ``columns`` from which a kept column can be rebuilt.

    ``fidelity`` is measured on held-out rows: 0 is no better than a constant, and 1 is exact.
    ``sources`` holds the positions of ``columns``. A ``duplicate`` is the kept column's twin.
    A row with a missing value goes on to the next stand-in, unless this one ``reads_gaps`` of that
    source. Without a target there is no ``cost``.
    """

    columns: tuple[Name, ...]
    fidelity: float
    duplicate: bool
    sources: tuple[int, ...] = field(repr=False)
    mapping: Mapping | Ensemble = field(repr=False)
    reads_gaps: tuple[int, ...] = field(default=(), repr=False)
    cost: Cost | None = field(default=None, repr=False)

    @property
    def is_copy(self) -> bool:
        """Tell whether its column holds the very values of the lost one."""
        return isinstance(self.mapping, Mapping) and not self.mapping.axes

    @property
    def title(self) -> str:
        """Name the columns in a sentence."""
        if len(self.columns) > 2:
            return list_some(self.columns, _MOST_NAMED)
        return " with ".join(map(repr, self.columns))

    def summary(self) -> dict[str, Any]:
        """Return what a reader needs, in types that JSON knows."""
        return {
            "columns": list(self.columns),
            "fidelity": self.fidelity,
            "duplicate": self.duplicate,
            "cost": self.cost and self.cost._asdict(),
        }
