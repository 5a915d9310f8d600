"""Decides which kept columns of new rows are lost, and which stand-ins can serve."""

import sys
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from roughcut.errors import InputError, list_some
from roughcut.results.checks import ColumnCheck, Status
from roughcut.results.selection import Selection
from roughcut.results.stand_ins import StandIn
from roughcut.table.schema import Name

# Ranks after every stand-in, and marks that some row had a missing value in all of them.
GUESSED = sys.maxsize


class RepairPlan(NamedTuple):
    """The usable ``stand_ins``, best first, of each kept column that may need some.

    A column that is ``lost`` is rebuilt whole; the others only have their missing values filled.
    ``broken`` says what is wrong with each column, kept or not, that was found to be so.
    """

    stand_ins: dict[int, list[StandIn]]
    lost: list[int]
    broken: dict[int, str]

    def needed(self, result: Selection) -> list[Name]:
        """Name the columns that must be read."""
        sources = (x for found in self.stand_ins.values() for one in found for x in one.sources)
        columns = [*(column for column in result.kept if column not in self.lost), *sources]
        return [result.schema.names[column] for column in dict.fromkeys(columns)]


def make_plan(
    result: Selection,
    present: Collection[Name],
    check: Callable[[list[int]], Mapping[int, ColumnCheck]],
    *,
    fill_cells: bool,
    whole_columns: bool = True,
) -> RepairPlan:
    """Find what can stand in for absent and broken columns, or refuse an absent one with nothing.

    A broken one with nothing stays as it is, and so do all unless ``whole_columns`` are rebuilt.
    """
    names, offered = result.schema.names, result.stand_ins or {}

    def find_broken(columns: list[int]) -> dict[int, str]:
        checks = check([x for x in columns if names[x] in present and x in result.baselines])
        return {x: found.note for x, found in checks.items() if found.status == Status.BROKEN}

    absent = [column for column in result.kept if names[column] not in present]
    broken = find_broken(result.kept)
    lost = absent + list(broken) * whole_columns
    at_hand = {
        column: [x for x in offered.get(column, []) if all(names[j] in present for j in x.sources)]
        for column in (result.kept if fill_cells else lost)
    }
    sources = {x for found in at_hand.values() for one in found for x in one.sources}
    broken |= find_broken(sorted(sources.difference(result.kept)))
    usable = {
        column: sound
        for column, found in at_hand.items()
        if (sound := [x for x in found if broken.keys().isdisjoint(x.sources)])
    }
    if beyond := [column for column in absent if column not in usable]:
        raise _beyond_repair(result, beyond, any_broken=bool(at_hand[beyond[0]]))
    return RepairPlan(usable, [column for column in lost if column in usable], broken)


def announce(result: Selection, plan: RepairPlan, used: Mapping[int, set[int]]) -> list[str]:
    """Say from which stand-ins, given by their rank in the plan, lost columns were rebuilt."""
    names, messages = result.schema.names, []
    for column, ranks in used.items():
        offered = plan.stand_ins[column]
        first, *others = (
            f"{offered[x].title} (fidelity {offered[x].fidelity:.2f})"
            for x in sorted(ranks - {GUESSED})
        )
        rest = f", and where that has missing values from {' or '.join(others)}" if others else ""
        state = f"broken. {plan.broken[column]} It" if column in plan.broken else "absent; it"
        message = f"{names[column]!r} is {state} was rebuilt from {first}{rest}."
        if GUESSED in ranks:
            message += " Some rows have a missing value or an unseen category in every stand-in."
        messages.append(message)
    for column, note in plan.broken.items():
        if column not in plan.lost:
            fate = "is left as it is" if column in result.kept else "was passed over as a stand-in"
            messages.append(f"{names[column]!r} is broken, and {fate}. {note}")
    return messages


def _beyond_repair(result: Selection, columns: list[int], *, any_broken: bool) -> InputError:
    name, *others = (result.schema.names[column] for column in columns)
    options = " or ".join(x.title for x in (result.stand_ins or {}).get(columns[0], []))
    state = "absent or broken" if any_broken else "absent too"
    why = f"its stand-ins are {state}: {options}" if options else "it has no stand-in"
    rest = f" Nor can {list_some(others)}." if others else ""
    return InputError(f"The table lacks {name!r}, which cannot be rebuilt, as {why}.{rest}")
