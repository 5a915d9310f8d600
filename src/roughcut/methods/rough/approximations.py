"""Approximations, positive region and dependency of any set of columns, crisp and fuzzy."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.docstrings import documented
from roughcut.errors import InputError, check_choice
from roughcut.kernels.workers import Workers
from roughcut.measures.blocks import check_precision, least_majority
from roughcut.measures.fuzzy_relation import SHAPES, Connective, Relation
from roughcut.methods.rough.inputs import blocks_of, space_of
from roughcut.prepare.target import with_target
from roughcut.sources.column import read_vector
from roughcut.sources.frames import split_off
from roughcut.sources.memory import as_table
from roughcut.table.schema import Kind
from roughcut.table.table import TARGET, MemoryTable


@documented
def lower_approximation(
    X: Any,
    concept: Any,
    columns: Any = None,
    *,
    relation: str | Connective = "crisp",
    **options: Any,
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
    relation : {"crisp", "triangular", "linear", "gaussian", "fcm"} or callable, default="crisp"
        How alike two values are.
    **options
        For crisp sets ``precision``, above 0.5 and at most 1: the share of equal rows that must
        belong. For fuzzy ones ``owa``, ``t_norm``, ``implicator``, ``partitions``, ``c``, ``a``,
        ``b`` and ``membership``, as for ``FuzzyRoughSelector``. For both ``categorical``,
        ``missing_values`` and ``n_jobs``.

    Returns
    -------
    ndarray of shape (n_rows,)
        Each row's membership, from 0 to 1.

    Examples
    --------
    >>> lower_approximation([["a"], ["a"], ["b"]], [True, False, True])
    array([0., 0., 1.])
    >>> lower_approximation([["a"]] * 3 + [["b"]], [True, True, False, False], precision=0.6)
    array([1., 1., 1., 0.])
    """
    with _posed(X, columns, relation, **options) as (table, chosen, how):
        return _lower(table, chosen, how, _memberships(concept, table.n_rows))


@documented
def upper_approximation(
    X: Any,
    concept: Any,
    columns: Any = None,
    *,
    relation: str | Connective = "crisp",
    **options: Any,
) -> Floats:
    """Return how possibly each row belongs to a concept; see ``lower_approximation``.

    That is the largest ``T(R(x, y), concept(y))``, with T Łukasiewicz's t-norm for his implicator,
    and the minimum for the others.

    Parameters
    ----------
    concept : array-like
        A flag for each row, or a membership from 0 to 1.
    columns : list, optional
        Names or positions; all by default.
    relation : {"crisp", "triangular", "linear", "gaussian", "fcm"} or callable, default="crisp"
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
    with _posed(X, columns, relation, **options) as (table, chosen, how):
        if isinstance(how, Relation) and how.implicator != "lukasiewicz":
            how = replace(how, implicator="kleene_dienes")  # whose dual is the minimum
        return 1 - _lower(table, chosen, how, 1 - _memberships(concept, table.n_rows))


@documented
def positive_region(
    X: Any,
    y: Any,
    columns: Any = None,
    *,
    relation: str | Connective = "crisp",
    task: str = "auto",
    **options: Any,
) -> Floats:
    """Return how surely ``columns`` settle each row's target; see ``lower_approximation``.

    That is the row's membership of the lower approximation of its own class; with a
    ``precision``, of any class. A row without a target takes no part and gets NaN.

    Parameters
    ----------
    columns : list, optional
        Names or positions; all by default.
    relation : {"crisp", "triangular", "linear", "gaussian", "fcm"} or callable, default="crisp"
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
    with _posed(X, columns, relation, **options) as (whole, chosen, how):
        table = with_target(whole, y, task)
        if isinstance(how, Relation):
            space = space_of(table, chosen, how)
            region = space.region(range(chosen.size), np.arange(table.n_rows))
        else:
            blocks, targets = blocks_of(table, chosen), table.values([TARGET])[0]
            # A class that holds this share of a block, over a half, holds that quantile too.
            agrees = targets == _reached_in_block(blocks, targets, how)
            region = _reached_in_block(blocks, agrees.astype(np.float64), how)
    everyone = np.full(whole.n_rows, np.nan)
    everyone[slice(None) if table.rows is None else table.rows] = region
    return everyone


@documented
def dependency(
    X: Any, y: Any, columns: Any = None, *, relation: str | Connective = "crisp", **options: Any
) -> float:
    """Return the degree γ to which the target depends on ``columns``: the mean positive region.

    Parameters
    ----------
    columns : list, optional
        Names or positions; all by default.
    relation : {"crisp", "triangular", "linear", "gaussian", "fcm"} or callable, default="crisp"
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
    relation: str | Connective,
    *,
    precision: float = 1.0,
    categorical: Any = None,
    missing_values: Any = None,
    n_jobs: int | None = None,
    **connectives: Any,
) -> Iterator[tuple[MemoryTable, Integers, Relation | float]]:
    """Yield the table, its columns, and a fuzzy relation or the precision of a crisp one."""
    if not callable(relation):
        check_choice("relation", relation, ("crisp", *SHAPES))
    check_precision(precision)
    if relation == "crisp" and connectives:
        raise InputError(f"{next(iter(connectives))} needs a fuzzy relation, such as 'triangular'.")
    if relation != "crisp" and precision < 1:
        raise InputError("precision needs relation='crisp'; fuzzy sets bear noise with owa.")
    how = precision if relation == "crisp" else Relation(relation, **connectives)
    with Workers(n_jobs) as workers:
        table = as_table(X, workers, categorical=categorical, missing_values=missing_values)
        chosen = (
            range(table.n_columns) if columns is None else table.schema.find(columns, "columns")
        )
        yield table, np.array(chosen, np.intp), how


def _memberships(concept: Any, n_rows: int) -> Floats:
    column = read_vector(concept, "concept", n_rows)[1]
    values = column.values.astype(np.float64)
    if column.kind not in (Kind.NUMBER, Kind.BOOLEAN) or not np.all((values >= 0) & (values <= 1)):
        raise InputError("concept must hold flags, such as y == 'yes', or numbers from 0 to 1.")
    return values


def _lower(table: MemoryTable, columns: Integers, how: Relation | float, concept: Floats) -> Floats:
    if not isinstance(how, Relation):
        return _reached_in_block(blocks_of(table, columns), concept, how)
    space = space_of(table, columns, how, concept)
    return space.region(range(columns.size), np.arange(table.n_rows))


def _reached_in_block(blocks: Integers, values: Floats, share: float) -> Floats:
    """Return, for each row, the largest value that this share of its block reaches."""
    if share == 1:  # the least takes no sort
        least = values.copy()
        np.minimum.at(least, blocks, values)
        return least[blocks]
    sizes = np.bincount(blocks)
    places = np.cumsum(sizes) - least_majority(sizes, share)
    return values[np.lexsort((values, blocks))[places[blocks]]]
