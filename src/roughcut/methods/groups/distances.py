"""Distances between columns."""

import math
from typing import NamedTuple

import numpy as np
lazy from scipy.special import chdtri

from roughcut.arrays import Floats
from roughcut.kernels.workers import spans
from roughcut.measures.significance import bonferroni
from roughcut.methods.pairs import measure_pairs
from roughcut.prepare.counting.counts import Counts

METRICS = ("mantaras", "relative_dependency")

# Columns that share less of their joint entropy than this are unrelated, however many the rows.
_LEAST_SHARED = 0.01


class Distances(NamedTuple):
    """A symmetric ``matrix``. Columns at least ``unrelated`` apart have nothing in common."""

    matrix: Floats
    unrelated: float


def dependency_distances(coded: Counts) -> tuple[Distances, float]:
    """Return the paper's distances, and the share of pairs in which all pairs of values occur."""
    matrix = coded.pair_sums(occupied=True)
    alone = np.diag(matrix).copy()
    saturated = 0
    for rows in _strips(len(matrix)):
        saturated += int(np.count_nonzero(matrix[rows] == alone[rows, None] * alone))
        matrix[rows] *= 2
        matrix[rows] /= alone[rows, None] + alone
    return Distances(matrix, np.inf), saturated / max(matrix.size - len(matrix), 1)


def mantaras_distances(coded: Counts) -> Distances:
    """Return 1 - I(A; B) / H(A, B), with what chance gives taken off both.

    Without that, a column of many values would seem related to every other.
    """

    matrix = measure_pairs(coded, "joint_entropy")
    alone = np.diag(matrix).copy()
    levels, kind = np.unique(np.clip(coded.n_levels, 2, max(coded.n_rows, 2)), return_inverse=True)
    freedom = np.outer(levels - 1.0, levels - 1.0)
    # ln(1 + chi-squared / n) bounds the information, also where cells are thinly filled.
    usual = np.log1p(freedom / coded.n_rows) / math.log(2)
    extreme = chdtri(freedom, bonferroni(len(matrix) * (len(matrix) - 1) // 2)) / 2
    alpha = np.maximum(np.log1p(extreme / coded.n_rows) / math.log(2), usual)
    usual, alpha = usual[:, kind], alpha[:, kind]

    def finish(rows: slice) -> None:
        joint = np.maximum(matrix[rows], 1e-9)
        bits, luck = alone[rows, None] + alone - joint, usual[kind[rows]]
        # Unrelated pairs keep their order, for when a set number of groups must hold them.
        shared = bits / joint * (_LEAST_SHARED / 2)
        np.divide(bits - luck, joint - luck, out=shared, where=bits > alpha[kind[rows]])
        matrix[rows] = np.clip(1 - shared, 0, 1).round(12)

    coded.workers.map(finish, _strips(len(matrix)), 4 * matrix.size)
    np.fill_diagonal(matrix, 0)
    return Distances(matrix, 1 - _LEAST_SHARED)


def _strips(width: int) -> list[slice]:
    return spans(width, (1 << 15) // width)
