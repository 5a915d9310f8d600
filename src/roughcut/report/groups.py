"""Finds the groups among some columns, and picks those that a heat map has room for."""

from collections import defaultdict
from dataclasses import replace
from itertools import count

from roughcut.arrays import Floats
from roughcut.methods.groups.distances import mantaras_distances
from roughcut.methods.groups.selector import AttributeClustering
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.counts import code_rows
from roughcut.results.dossier import GroupMap
from roughcut.results.selection import Reason, Selection, group_labels
from roughcut.table.table import MemoryTable

_MOST_GROUPED = 300
_MOST_SHOWN = 40


def shared_information(table: MemoryTable, columns: list[int], n_bins: int | None = None) -> Floats:
    """Return the share of its joint entropy that each pair has in common, beyond chance."""
    table = replace(table, target=None)
    coded = code_rows(table, fit_bins(table, columns, "frequency", n_bins))
    return 1 - mantaras_distances(coded).matrix


def _label_groups(table: MemoryTable, columns: list[int]) -> list[int]:
    """Group ``columns`` as ``AttributeClustering`` does. Every other column stands alone."""
    wanted = set(columns)
    others = [name for column, name in enumerate(table.schema.names) if column not in wanted]
    result = AttributeClustering(exclude=others).fit_table(replace(table, target=None)).result_
    alone = count(len(result.kept))
    return [label if label >= 0 else next(alone) for label in group_labels(result)]


def map_groups(result: Selection, table: MemoryTable, *, grouped: bool) -> GroupMap | None:
    """Order the kept columns and their groups. If ``grouped``, the selection is a grouping."""
    verdicts, kept = result.verdicts, set(result.kept)
    copies = [j for j, verdict in enumerate(verdicts) if verdict.reason == Reason.DUPLICATE]

    def interest(column: int) -> tuple[bool, float]:
        verdict = verdicts[column]
        return verdict.covered_by not in kept, (verdict.score or 0) * (1 if grouped else -1)

    columns = result.kept + sorted({*result.usable, *copies} - kept, key=interest)
    n_usable = len(columns)
    if n_usable < 2:
        return None
    columns = columns if grouped else columns[:_MOST_GROUPED]
    labels = group_labels(result) if grouped else _label_groups(table, columns)
    members = defaultdict(list)
    for column in columns:
        members[labels[column]].append(column)
    groups = [x for x in members.values() if len(x) > 1 or x[0] in kept] or list(members.values())
    shown = [
        (j, at) for at, group in enumerate(_trim(groups, set() if grouped else kept)) for j in group
    ]
    if len(shown) < 2:
        return None
    positions = [column for column, _ in shown]
    return GroupMap(
        [table.schema.names[column] for column in positions],
        [group for _, group in shown],
        [column in kept for column in positions],
        shared_information(table, positions).round(3).tolist(),
        n_usable,
    )


def _trim(groups: list[list[int]], kept: set[int]) -> list[list[int]]:
    """Take groups in order while there is room, each cut to a few members and all of ``kept``."""
    if sum(map(len, groups)) <= _MOST_SHOWN:
        return groups
    leading = [group for group in groups if kept.intersection(group)] or groups
    allowance = max(4, _MOST_SHOWN // len(leading))
    trimmed: list[list[int]] = []
    room, owed = _MOST_SHOWN, len(kept)
    for group in groups:
        own = len(kept.intersection(group))
        owed -= own
        size = min(max(own, min(allowance, room - owed)), room, len(group))
        if size > (0 if own else 1):
            trimmed.append(group[:size])
            room -= size
    return trimmed
