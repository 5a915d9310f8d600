"""A finished clustering of rows as plain data."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from roughcut.sources.frames import make_frame
from roughcut.table.schema import Name


class Trait(NamedTuple):
    """A ``condition`` that holds for ``share`` of a cluster and ``elsewhere`` of the other rows."""

    column: Name
    condition: str
    share: float
    elsewhere: float


class Cluster(NamedTuple):
    """One cluster. Of its ``size`` rows, ``n_moved`` came by reassignment and fail its ``rule``."""

    label: int
    size: int
    rule: str
    n_moved: int
    traits: list[Trait]


class Branch(NamedTuple):
    """One line of the tree: ``n_rows`` meet this condition and those above it.

    ``label`` is the cluster at a leaf, and None where the branch splits again.
    """

    depth: int
    column: Name
    condition: str
    n_rows: int
    label: int | None


class AttributeScores(NamedTuple):
    """A published method's ``scores`` on all rows, and the ``column`` that it chose.

    ``similarity`` is the average intra-class similarity of that column's blocks.
    """

    column: Name
    scores: dict[Name, float]
    similarity: float


@dataclass(frozen=True)
class Clustering:
    """Everything a clusterer found, except each row's label.

    ``clusters`` come by label, which is by falling size, and ``tree`` depth first. ``stop`` says
    why there are this many, and ``set_aside`` why a column took no part.
    """

    method: str
    n_rows: int
    clusters: list[Cluster]
    tree: list[Branch]
    stop: str
    set_aside: dict[Name, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    attribute: AttributeScores | None = None
    # The clusters and the tree again, in words that name no rare label.
    discreet: tuple[list[Cluster], list[Branch]] | None = field(default=None, repr=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.for_storage())

    def for_storage(self) -> Clustering:
        """Return the result as a pickle or a report holds it, which names no rare label."""
        clusters, tree = self.discreet or (self.clusters, self.tree)
        return replace(self, clusters=clusters, tree=tree, discreet=None)

    @property
    def n_moved(self) -> int:
        """Count the rows that reassignment took off their rule."""
        return sum(cluster.n_moved for cluster in self.clusters)

    def tree_lines(self) -> list[str]:
        """Return the tree as indented text."""
        return [
            f"{'    ' * branch.depth}{branch.condition} ({branch.n_rows:,} rows)"
            + ("" if branch.label is None else f" -> cluster {branch.label}")
            for branch in self.tree
        ]

    def summary(self) -> dict[str, Any]:
        """Return the whole result in types that JSON knows."""
        return {
            "method": self.method,
            "rows": self.n_rows,
            "n_clusters": len(self.clusters),
            "n_moved": self.n_moved,
            "clusters": [
                cluster._asdict() | {"traits": [trait._asdict() for trait in cluster.traits]}
                for cluster in self.clusters
            ],
            "tree": [branch._asdict() for branch in self.tree],
            "attribute": self.attribute._asdict() if self.attribute else None,
            "stop": self.stop,
            "set_aside": self.set_aside,
            "notes": self.notes,
            "warnings": self.warnings,
        }

    def describe(self, library: str) -> Any:
        """Return a frame of a library with one row per cluster and trait."""
        types = {"cluster": int, "size": int, "condition": str, "share": float, "elsewhere": float}
        rows = [
            (cluster.label, cluster.size, trait.condition, trait.share, trait.elsewhere)
            for cluster in self.clusters
            for trait in cluster.traits
        ]
        columns = {key: [row[place] for row in rows] for place, key in enumerate(types)}
        return make_frame(columns, library, types)
