"""Takes out of any series what the columns in ``adjust_for`` account for."""

import numpy as np
lazy from scipy.sparse import csr_array

from roughcut.arrays import Floats, Integers
from roughcut.errors import InputError
from roughcut.methods.relevance.terms import level_flags, orthonormal, rank_terms, ranks_of
from roughcut.prepare.values import robust_scores
from roughcut.table.table import MemoryTable

_MOST_TERMS, _LEAST_FREE_ROWS = 500, 5


class Adjustment:
    """A regression on the categories of ``columns``, and on smooth curves of their numbers.

    The column with the most categories forms the ``strata``, of which there may be any number.
    """

    def __init__(self, rows: MemoryTable, columns: list[int]) -> None:
        schema, n_rows = rows.schema, rows.n_rows
        labelled = [column for column in columns if schema.nominal[column]]
        widest = max(labelled, key=lambda j: len(schema.labels.get(j, ())), default=None)
        self.strata: Integers = np.zeros(n_rows, np.intp)
        if widest is not None:
            self.strata = np.unique(rows.values([widest])[0], return_inverse=True)[1]
        self._sizes = np.bincount(self.strata).astype(np.float32)
        self.basis: Floats = np.zeros((0, n_rows), np.float32)
        if self._sizes.size > 1:
            self._summing = grouping(self.strata)
        if others := [_terms(rows, column) for column in columns if column != widest]:
            if sum(map(len, others)) > _MOST_TERMS:
                raise InputError(
                    f"adjust_for takes at most {_MOST_TERMS} terms besides its largest category, "
                    f"but these columns need {sum(map(len, others)):,}. Name fewer."
                )
            self.basis = orthonormal(self.residuals(np.vstack(others)))
        self.n_free = n_rows - self._sizes.size - len(self.basis)
        if columns and self.n_free < _LEAST_FREE_ROWS:
            raise InputError(
                f"The columns in adjust_for account for nearly all {n_rows:,} rows by themselves, "
                "which leaves nothing to test. Name fewer, or coarser ones."
            )

    @property
    def leverage(self) -> Floats:
        """Return the share that each row has in its own fitted value."""
        return 1 / self._sizes[self.strata] + (self.basis**2).sum(axis=0) / self.strata.size

    def residuals(self, series: Floats) -> Floats:
        """Return what is left of each series along the last axis."""
        flat = series.reshape(-1, self.strata.size)
        if self._sizes.size > 1:
            flat = flat - (flat @ self._summing / self._sizes).take(self.strata, axis=1)
        else:
            flat = flat - flat.mean(axis=1, keepdims=True)
        if len(self.basis):
            flat -= flat @ self.basis.T / self.strata.size @ self.basis
        return flat.reshape(series.shape)


def grouping(codes: Integers) -> csr_array:
    """Return the matrix, rows x groups, that sums series by group."""
    return csr_array((np.ones(codes.size, np.float32), (np.arange(codes.size), codes)))


def _terms(rows: MemoryTable, column: int) -> Floats:
    values = rows.values([column])
    if rows.schema.nominal[column]:
        return level_flags(values[0], _MOST_TERMS + 2)
    # More rows would show a smaller misfit, so the curve gets finer.
    curves = rank_terms(ranks_of(values), range(1, 2 + round(rows.n_rows ** (1 / 3))))[:, 0]
    plain = [np.isnan(values), robust_scores(values), curves[0] ** 2]
    return np.vstack([*plain, curves], dtype=np.float32)
