"""Finds the groups among some columns, and picks those that a heat map has room for."""

from heapq import nsmallest

from roughcut.arrays import Floats
from roughcut.methods.groups.distances import mantaras_distances
from roughcut.methods.groups.selector import AttributeClustering
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.counts import code_rows
from roughcut.results.dossier import GroupMap
from roughcut.results.selection import Reason, Selection, groups_of
from roughcut.table.schema import Name, Schema
from roughcut.table.store import Store
from roughcut.table.table import MemoryTable

MOST_GROUPED = 300
_MOST_SHOWN = 40
# Of a group that the whole map could not hold.
_MOST_OF_LARGE = 12


def shared_information(table: MemoryTable, columns: list[int], n_bins: int | None = None) -> Floats:
    """Return the share of its joint entropy that each pair has in common, beyond chance."""
    table = _only(table, columns)
    coded = code_rows(table, fit_bins(table, list(range(len(columns))), "frequency", n_bins))
    return 1 - mantaras_distances(coded).matrix


def find_groups(result: Selection, table: MemoryTable) -> list[list[Name]]:
    """Group the kept columns and the most relevant others, as ``AttributeClustering`` does."""
    verdicts, kept, names = result.verdicts, set(result.kept), result.schema.names
    copies = [j for j, verdict in enumerate(verdicts) if verdict.reason == Reason.DUPLICATE]

    def interest(column: int) -> tuple[bool, float, str]:
        verdict = verdicts[column]
        return verdict.covered_by not in kept, -(verdict.score or 0), str(names[column])

    others = nsmallest(MOST_GROUPED, {*result.usable, *copies} - kept, key=interest)
    columns = (result.kept + others)[:MOST_GROUPED]
    if len(columns) < 2:
        return []
    found = groups_of(AttributeClustering().fit_table(_only(table, columns)).result_)
    order = {names[column]: place for place, column in enumerate(columns)}
    groups = [sorted(group.members, key=order.__getitem__) for group in found]
    groups.sort(key=lambda members: order[members[0]])
    return [x for x in groups if len(x) > 1 or order[x[0]] < len(kept)]


def map_groups(result: Selection, table: MemoryTable, groups: list[list[Name]]) -> GroupMap | None:
    """Take whole groups while there is room. One that could never fit gives its first members."""
    shown: list[tuple[Name, int]] = []
    sizes: list[int] = []
    for members in sorted(groups, key=lambda members: len(members) == 1):
        drawn = members if len(members) <= _MOST_SHOWN else members[:_MOST_OF_LARGE]
        if len(shown) + len(drawn) <= _MOST_SHOWN:
            shown += [(name, len(sizes)) for name in drawn]
            sizes.append(len(members))
    if len(shown) < 2:
        return None
    names, labels = (list(x) for x in zip(*shown, strict=True))
    shared = shared_information(table, result.schema.find(names, "groups"))
    kept = set(result.selected)
    return GroupMap(names, labels, [x in kept for x in names], shared.round(3).tolist(), sizes)


def _only(table: MemoryTable, columns: list[int]) -> MemoryTable:
    """Return a table of these columns alone, so that the cost is the same however wide it was."""
    schema = table.schema
    narrow = Schema(
        [schema.names[column] for column in columns],
        schema.named,
        [schema.kinds[column] for column in columns],
        {at: schema.labels[j] for at, j in enumerate(columns) if j in schema.labels},
    )
    return MemoryTable(narrow, Store(table.values(columns).T), table.n_rows, table.workers)
