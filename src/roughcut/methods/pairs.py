"""A measure for all pairs of columns."""

from typing import Any

import numpy as np

from roughcut.arrays import Floats
from roughcut.docstrings import documented
from roughcut.errors import InputError, check_choice
from roughcut.kernels.workers import Workers, spans
from roughcut.measures.information import entropy_from_sum
from roughcut.measures.pairs import PAIR_MEASURES
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.counts import Counts, count_table
from roughcut.prepare.target import read_input

MOST_COLUMNS = 25_000


@documented
def pairwise(
    X: Any,
    measure: str = "mutual_information",
    *,
    binning: str = "frequency",
    n_bins: int = 10,
    categorical: Any = None,
    missing_values: Any = None,
    n_jobs: int | None = None,
) -> Floats:
    """Return a measure for all pairs of columns, as a matrix in the order of ``X``.

    Numbers are binned, a missing value is one more value, and no column is screened out. With A the
    matrix's row, B its column, H the entropy in bits and ``|A|`` the number of distinct values:

    ===========================  ==================================
    ``"mutual_information"``     H(A) + H(B) - H(A, B)
    ``"joint_entropy"``          H(A, B)
    ``"conditional_entropy"``    H(A | B)
    ``"symmetric_uncertainty"``  2 I(A; B) / (H(A) + H(B))
    ``"mantaras"``               H(A | B) + H(B | A)
    ``"normalized_mantaras"``    the same over H(A, B), from 0 to 1
    ``"relative_dependency"``    ``|A| / |A, B|``; 1 if A determines B
    ``"dependency_distance"``    ``2 |A, B| / (|A| + |B|)``
    ===========================  ==================================

    Parameters
    ----------
    measure : str, default="mutual_information"
        One of those above.
    binning : str, default="frequency"
        How numbers are cut, as for ``Discretizer``.
    n_bins : int, default=10
        The most bins of a numeric column.

    Returns
    -------
    ndarray of shape (n_columns, n_columns)
        The measure for each pair.

    Examples
    --------
    >>> pairwise([[0, "a"], [0, "b"], [1, "a"], [1, "b"]]).round(6)
    array([[1., 0.],
           [0., 1.]])
    """
    check_choice("measure", measure, PAIR_MEASURES)
    with Workers(n_jobs) as workers:
        table = read_input(X, workers, categorical=categorical, missing_values=missing_values)
        check_pairs_fit(table.n_columns)
        bins = fit_bins(table, np.arange(table.n_columns), binning, n_bins)
        return measure_pairs(count_table(table, bins), measure)


def check_pairs_fit(n_columns: int) -> None:
    """Refuse a matrix of all pairs that would not fit in memory."""
    if n_columns > MOST_COLUMNS:
        raise InputError(
            f"All pairs of {n_columns:,} columns would take {8 * n_columns**2 / 1e9:,.1f} GB; "
            f"the limit is {MOST_COLUMNS:,} columns. Select among them first."
        )


def measure_pairs(coded: Counts, measure: str) -> Floats:
    """Compute one of ``PAIR_MEASURES`` for all pairs of a coded table."""
    occupied, formula = PAIR_MEASURES[measure]
    matrix = coded.pair_sums(occupied=occupied)

    def size(sums: Floats) -> Floats:
        return sums if occupied else entropy_from_sum(sums, coded.n_rows)

    alone = size(np.diag(matrix).copy())

    def finish(rows: slice) -> None:
        matrix[rows] = formula(size(matrix[rows]), alone[rows, None], alone)

    coded.workers.map(finish, spans(len(matrix), (1 << 16) // len(matrix)), matrix.size)
    return matrix
