"""Every reduct of a table, from the discernibility of its rows."""

from typing import Any, NoReturn

import numpy as np

from roughcut.arrays import Integers
from roughcut.docstrings import documented
from roughcut.errors import InputError
from roughcut.kernels.discernibility import MOST_COLUMNS, collect_clauses, least_hitting_sets
from roughcut.kernels.workers import Workers, spans
from roughcut.measures.blocks import Blocks
from roughcut.methods.rough.inputs import blocks_of, exact_decision_table
from roughcut.methods.rough.reduct_search import ReductSearch
from roughcut.prepare.target import read_input
from roughcut.progress import advance
from roughcut.sources.frames import require_in_memory
from roughcut.table.schema import Name
from roughcut.table.table import TARGET, MemoryTable, all_rows

MOST_REDUCTS, MOST_PAIRS, MOST_STEPS = 100_000, 500_000_000, 4_000_000_000
_MOST_CLAUSES, _MOST_OUTCOMES = 50_000, 30_000
_PAIRS_PER_CALL = 1 << 22


@documented
def all_reducts(
    X: Any,
    y: Any,
    *,
    exclude: Any = None,
    categorical: Any = None,
    missing_values: Any = None,
    n_jobs: int | None = None,
) -> list[tuple[Name, ...]]:
    """Return every least set of columns that keeps the positive region of all columns.

    Values are compared as they are, and a missing value equals only another. Their number can
    grow exponentially, so a table past the limits in ``docs/methods/rough.md`` is refused.

    Returns
    -------
    list of tuple
        Names, or positions for an array; the shortest reducts first.

    Examples
    --------
    >>> all_reducts([[0, 0, "a"], [0, 1, "b"], [1, 0, "b"], [1, 1, "c"]], [0, 1, 1, 0])
    [(2,), (0, 1)]
    """
    require_in_memory(X, "all_reducts")
    if y is None:
        raise InputError("all_reducts requires y to be passed, but the target y is None.")
    with Workers(n_jobs) as workers:
        options = {"categorical": categorical, "missing_values": missing_values}
        table = all_rows(read_input(X, workers, y, **options))
        varying = np.flatnonzero(~table.profile.constant)
        columns = np.setdiff1d(varying, table.schema.find(exclude, "exclude"))
        reducts = _reducts(table, columns) if columns.size else [[]]
    reducts.sort(key=lambda reduct: (len(reduct), reduct))
    return [tuple(table.schema.names[column] for column in reduct) for reduct in reducts]


def _reducts(table: MemoryTable, columns: Integers) -> list[list[int]]:
    rows, outcomes = _consistent_rows(table, columns)
    decisions = exact_decision_table(table.take(rows), columns, outcomes)
    # Every reduct holds the core, so only the rows that it leaves together need comparing.
    core = ReductSearch(decisions, "positive_region").core([])
    blocks = decisions.split(decisions.undivided, core)
    if not blocks.rows.size:
        return [columns[core].tolist()]
    free = np.setdiff1d(np.arange(columns.size), core)
    if free.size > MOST_COLUMNS:
        _refuse(f"{free.size:,} columns lie outside the core, and the limit is {MOST_COLUMNS}")
    codes = decisions.codes[np.ix_(decisions.stored[free], blocks.rows)].astype(np.int32)
    clauses, steps = _clauses(codes, _rivals(blocks))
    found = np.empty(MOST_REDUCTS + 1, np.int64)
    count, steps = least_hitting_sets(clauses, found, steps)
    if count > MOST_REDUCTS:
        _refuse(f"there are more than {MOST_REDUCTS:,}")
    if steps < 0:
        _refuse(f"the search passed {MOST_STEPS:,} steps")
    members = np.ones((count, columns.size), bool)
    members[:, free] = found[:count, None] >> np.arange(free.size) & 1
    return [columns[own].tolist() for own in members]


def _consistent_rows(table: MemoryTable, columns: Integers) -> tuple[Integers, Integers]:
    """Return one of each set of equal rows. Sets outside the positive region form one class."""
    values, outcomes = np.unique(table.values([TARGET])[0], return_inverse=True)
    if values.size > _MOST_OUTCOMES:
        _refuse(f"the target has more than {_MOST_OUTCOMES:,} values")
    blocks = blocks_of(table, columns)
    outcomes[blocks[outcomes != outcomes[blocks]]] = values.size
    rows = np.unique(blocks)
    return rows, outcomes[rows]


def _rivals(blocks: Blocks) -> Integers:
    """Return, for each row, the span of the later classes' rows in its block."""
    places = np.arange(blocks.rows.size)
    runs = np.union1d(np.flatnonzero(np.diff(blocks.labels)) + 1, blocks.starts)
    ends = [edges[np.searchsorted(edges, places, "right")] for edges in (runs, blocks.starts)]
    return np.column_stack(ends).astype(np.int64)


def _clauses(codes: Integers, rivals: Integers) -> tuple[Integers, int]:
    """Return the least entries of the discernibility matrix, and the steps that are left."""
    widths = np.diff(rivals)
    if (n_pairs := int(widths.sum())) > MOST_PAIRS:
        _refuse(f"{n_pairs:,} pairs of rows need comparing, and the limit is {MOST_PAIRS:,}")
    clauses, count, steps = np.empty(_MOST_CLAUSES, np.int64), 0, MOST_STEPS
    for part in spans(len(rivals), _PAIRS_PER_CALL // int(widths.max(initial=1))):
        advance("Comparing rows", part.start, len(rivals))
        count, steps = collect_clauses(codes, part.start, rivals[part], clauses, count, steps)
        if steps < 0:
            _refuse("its rows differ in too many ways")
    return clauses[:count], steps


def _refuse(why: str) -> NoReturn:
    raise InputError(
        f"Cannot list all reducts of this table: {why}. Exclude some columns, or find one reduct "
        "with ReductSelector(stop='full')."
    )
