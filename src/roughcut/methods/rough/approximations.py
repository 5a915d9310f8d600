"""Approximations, positive region and dependency of any set of columns, crisp and fuzzy."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.docstrings import documented
from roughcut.errors import InputError, check_choice
from roughcut.kernels.fuzzy import GIVEN
from roughcut.kernels.workers import Workers
from roughcut.measures.fuzzy_regions import Space
from roughcut.measures.fuzzy_relation import SHAPES, Relation
from roughcut.methods.rough.inputs import coordinates_of, exact_decision_table, space_of
from roughcut.prepare.repeats import repeated_rows
from roughcut.prepare.target import with_target
from roughcut.sources.column import read_vector
from roughcut.sources.frames import split_off
from roughcut.sources.memory import as_table
from roughcut.table.schema import Kind
from roughcut.table.table import TARGET, MemoryTable


@documented
def lower_approximation(
    X: Any, concept: Any, columns: Any = None, *, relation: str = "crisp", **options: Any
) -> Floats:
    """Return how surely each row belongs to a concept, judging by ``columns``.

    That is the least ``I(R(x, y), concept(y))`` over all rows y: crisply, 1 if every row equal
    to x belongs.

    Parameters
    ----------
    concept : array-like
        A flag for each row, or a membership from 0 to 1.
    columns : list, optional
        Names or positions; all by default.
    relation : {"crisp", "triangular", "linear", "gaussian", "fcm"}, default="crisp"
        How alike two values are.
    **options
        ``t_norm``, ``implicator``, ``c``, ``a``, ``b``, ``membership``, ``categorical``,
        ``missing_values`` and ``n_jobs``, as for ``FuzzyRoughSelector``.

    Returns
    -------
    ndarray of shape (n_rows,)
        Each row's membership, from 0 to 1.

    Examples
    --------
    >>> lower_approximation([["a"], ["a"], ["b"]], [True, False, True])
    array([0., 0., 1.])
    """
    with _posed(X, columns, relation, **options) as (table, chosen, fuzzy):
        return _lower(table, chosen, fuzzy, _memberships(concept, table.n_rows))


@documented
def upper_approximation(
    X: Any, concept: Any, columns: Any = None, *, relation: str = "crisp", **options: Any
) -> Floats:
    """Return how possibly each row belongs to a concept; see ``lower_approximation``.

    That is the largest ``T(R(x, y), concept(y))``, with T the implicator's dual: Łukasiewicz's
    t-norm for his implicator, and the minimum for Kleene-Dienes.

    Parameters
    ----------
    concept : array-like
        A flag for each row, or a membership from 0 to 1.
    columns : list, optional
        Names or positions; all by default.
    relation : {"crisp", "triangular", "linear", "gaussian", "fcm"}, default="crisp"
        How alike two values are.
    **options
        As for ``lower_approximation``.

    Returns
    -------
    ndarray of shape (n_rows,)
        Each row's membership, from 0 to 1.

    Examples
    --------
    >>> upper_approximation([["a"], ["a"], ["b"]], [True, False, False])
    array([1., 1., 0.])
    """
    with _posed(X, columns, relation, **options) as (table, chosen, fuzzy):
        return 1 - _lower(table, chosen, fuzzy, 1 - _memberships(concept, table.n_rows))


@documented
def positive_region(
    X: Any,
    y: Any,
    columns: Any = None,
    *,
    relation: str = "crisp",
    task: str = "auto",
    **options: Any,
) -> Floats:
    """Return how surely ``columns`` settle each row's target; see ``lower_approximation``.

    That is the row's membership of the lower approximation of its own class. A row without a
    target takes no part and gets NaN.

    Parameters
    ----------
    columns : list, optional
        Names or positions; all by default.
    relation : {"crisp", "triangular", "linear", "gaussian", "fcm"}, default="crisp"
        How alike two values are.
    **options
        As for ``lower_approximation``.

    Returns
    -------
    ndarray of shape (n_rows,)
        Each row's membership, from 0 to 1.

    Examples
    --------
    >>> positive_region([[0.0], [1.0], [4.0]], ["a", "b", "b"], relation="linear")
    array([0.25, 0.25, 1.  ])
    """
    X, y = split_off(X, y)
    with _posed(X, columns, relation, **options) as (whole, chosen, fuzzy):
        table = with_target(whole, y, task)
        if fuzzy:
            region = space_of(table, chosen, fuzzy).region(
                range(chosen.size), np.arange(table.n_rows)
            )
        else:
            blocks, targets = _blocks(table, chosen), table.values([TARGET])[0]
            region = _least_in_block(blocks, targets) == -_least_in_block(blocks, -targets)
    everyone = np.full(whole.n_rows, np.nan)
    everyone[slice(None) if table.rows is None else table.rows] = region
    return everyone


@documented
def dependency(
    X: Any, y: Any, columns: Any = None, *, relation: str = "crisp", **options: Any
) -> float:
    """Return the degree γ to which the target depends on ``columns``: the mean positive region.

    Parameters
    ----------
    columns : list, optional
        Names or positions; all by default.
    relation : {"crisp", "triangular", "linear", "gaussian", "fcm"}, default="crisp"
        How alike two values are.
    **options
        As for ``lower_approximation``.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> dependency([["a", 1], ["a", 2], ["b", 1], ["b", 1]], [0, 1, 1, 1], [0])
    0.5
    """
    return float(np.nanmean(positive_region(X, y, columns, relation=relation, **options)))


@contextmanager
def _posed(
    X: Any,
    columns: Any,
    relation: str,
    *,
    categorical: Any = None,
    missing_values: Any = None,
    n_jobs: int | None = None,
    **connectives: Any,
) -> Iterator[tuple[MemoryTable, Integers, Relation | None]]:
    check_choice("relation", relation, ("crisp", *SHAPES))
    if relation == "crisp" and connectives:
        raise InputError(f"{next(iter(connectives))} needs a fuzzy relation, such as 'triangular'.")
    fuzzy = None if relation == "crisp" else Relation(relation, **connectives)
    with Workers(n_jobs) as workers:
        table = as_table(X, workers, categorical=categorical, missing_values=missing_values)
        chosen = (
            range(table.n_columns) if columns is None else table.schema.find(columns, "columns")
        )
        yield table, np.array(chosen, np.intp), fuzzy


def _memberships(concept: Any, n_rows: int) -> Floats:
    column = read_vector(concept, "concept", n_rows)[1]
    values = column.values.astype(np.float64)
    if column.kind not in (Kind.NUMBER, Kind.BOOLEAN) or not np.all((values >= 0) & (values <= 1)):
        raise InputError("concept must hold flags, such as y == 'yes', or numbers from 0 to 1.")
    return values


def _lower(
    table: MemoryTable, columns: Integers, fuzzy: Relation | None, concept: Floats
) -> Floats:
    if fuzzy is None:
        return _least_in_block(_blocks(table, columns), concept)
    space = Space(
        coordinates_of(table, columns, fuzzy), concept, 0, fuzzy.form(GIVEN), table.workers
    )
    return space.region(range(columns.size), np.arange(table.n_rows))


def _blocks(table: MemoryTable, columns: Integers) -> Integers:
    """Name each row's block by one of its rows."""
    suspects: Integers = np.arange(table.n_rows)
    blocks = suspects.copy()
    if not table.small_integers:  # coding takes a sort of each column, which single rows are spared
        suspects = repeated_rows(table, columns)
    if suspects.size:
        part = table if suspects.size == table.n_rows else table.take(suspects)
        decisions = exact_decision_table(part, columns, None)
        rows, _, starts = decisions.split(decisions.undivided, range(columns.size))
        blocks[suspects[rows]] = suspects[np.repeat(rows[starts[:-1]], np.diff(starts))]
    return blocks


def _least_in_block(blocks: Integers, values: Floats) -> Floats:
    least = values.copy()
    np.minimum.at(least, blocks, values)
    return least[blocks]
