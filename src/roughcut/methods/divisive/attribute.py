"""The one column by whose values the rows are best grouped."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from roughcut.docstrings import documented
from roughcut.errors import InputError, check_between, check_choice, warn
from roughcut.kernels.workers import Workers
from roughcut.methods.divisive.blocks import ValueBlocks
from roughcut.methods.divisive.published import BLIND, PUBLISHED, check_normalize, choose_column
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.counts import Counts, count_table
from roughcut.prepare.target import read_input
from roughcut.table.schema import Name, Schema


@dataclass(frozen=True)
class ClusteringAttribute:
    """The chosen ``column``, and ``scores`` by name: NaN for a constant or a lone column."""

    method: str
    column: Name
    scores: dict[Name, float]


@documented
def clustering_attribute(
    X: Any,
    method: str = "mamd",
    *,
    normalize: bool = False,
    n_bins: int = 10,
    categorical: Any = None,
    missing_values: Any = None,
    n_jobs: int | None = None,
) -> ClusteringAttribute:
    """Choose the column by whose values the rows are best grouped, without a target.

    A missing value is one more value. A constant column is neither candidate nor partner, and
    nothing else is screened out. See ``docs/methods/clustering.md`` for the formulas and the rules
    for ties.

    Parameters
    ----------
    method : {"tr", "mmr", "mda", "mamd"}, default="mamd"
        Against the other columns: the largest mean accuracy of approximation, the least roughness,
        the largest dependency, or the least mean Mantaras distance in bits.
    normalize : bool, default=False
        For ``"mamd"``, divide each distance by the pair's joint entropy.
    n_bins : int, default=10
        Numbers with more values than this are cut into bins of equal size.

    Returns
    -------
    ClusteringAttribute
        With ``column`` and ``scores``.

    Examples
    --------
    >>> X = [["a", "x", "p"], ["a", "x", "q"], ["b", "y", "q"], ["b", "z", "p"]]
    >>> found = clustering_attribute(X, "tr")
    >>> found.column, found.scores[0]
    (0, 0.5)
    """
    check_choice("method", method, PUBLISHED)
    check_normalize(method, normalize)
    with _coded(X, n_bins, categorical, missing_values, n_jobs) as (schema, coded):
        choice = choose_column(coded, method, normalize=normalize)
    if choice is None:
        raise InputError("Every column is constant, so none can group the rows.")
    if choice.blind:
        warn(BLIND.format(method.upper()))
    scores = dict(zip(schema.names, choice.scores.tolist(), strict=True))
    return ClusteringAttribute(method, schema.names[choice.column], scores)


@documented
def intra_class_similarity(
    X: Any,
    column: Name,
    *,
    lone_rows: float | None = None,
    n_bins: int = 10,
    categorical: Any = None,
    missing_values: Any = None,
    n_jobs: int | None = None,
) -> float:
    """Return how alike the rows are that share a value of ``column``.

    Two rows' similarity is the share of all columns on which they agree. It is averaged over the
    pairs in each block of equal value, then over the blocks. Time is linear in the rows.

    Parameters
    ----------
    column : name or position
        The column whose values form the blocks.
    lone_rows : float, optional
        What a block of one row counts as. By default it is skipped, and NaN returned if all are.
    n_bins : int, default=10
        The most bins into which a numeric column is cut.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> intra_class_similarity([["a", "x"], ["a", "x"], ["b", "y"], ["b", "z"]], 0)
    0.75
    """
    if lone_rows is not None:
        check_between("lone_rows", lone_rows, 0, 1)
    with _coded(X, n_bins, categorical, missing_values, n_jobs) as (schema, coded):
        return ValueBlocks(coded).mean_similarity(schema.find([column], "column")[0], lone_rows)


@contextmanager
def _coded(
    X: Any, n_bins: int, categorical: Any, missing_values: Any, n_jobs: int | None
) -> Iterator[tuple[Schema, Counts]]:
    with Workers(n_jobs) as workers:
        table = read_input(X, workers, categorical=categorical, missing_values=missing_values)
        bins = fit_bins(table, np.arange(table.n_columns), "frequency", n_bins)
        yield table.schema, count_table(table, bins)
