"""Tests whether series are correlated with the target, given other columns and dependent rows."""

from typing import Any

import numpy as np

from roughcut.arrays import Floats
from roughcut.measures.survival import RiskSets
from roughcut.measures.tails import cauchy_rule, chi_square_rule, two_sided
from roughcut.methods.relevance.adjustment import Adjustment, grouping
from roughcut.methods.relevance.terms import level_flags, orthonormal, rank_terms, ranks_of
from roughcut.table.schema import REGRESSION, SURVIVAL
from roughcut.table.table import GROUP, ORDER, TARGET, MemoryTable

# The weights of a numeric target's level and of its spread.
_NUMERIC_WEIGHTS = np.array([0.85, 0.15])


class TargetTest:
    """The sum of a term times an outcome, against its law if outcomes were dealt out anew.

    ``outcomes`` are contrasts of classes, a number's normal score and its square, or Cox's
    martingale residuals. Their moments may vary with the columns that are adjusted for.
    """

    def __init__(self, rows: MemoryTable, adjusted: list[int]) -> None:
        assert rows.target is not None
        self._task, self._adjustment = rows.target.task, Adjustment(rows, adjusted)
        self._memory = 0.0
        self.risk_sets = (
            RiskSets(rows.truth(), np.ones(rows.n_rows)) if self._task == SURVIVAL else None
        )
        outcomes = orthonormal(self.residuals(self._outcomes(rows)))
        if rows.has(ORDER) and len(outcomes):
            self._memory = max(float(outcomes[0, 1:] @ outcomes[0, :-1]) / rows.n_rows, 0)
            outcomes = orthonormal(self.residuals(outcomes))
        self.outcomes = outcomes
        free = np.maximum(1 - self._adjustment.leverage, 1e-3)
        scaled = outcomes / np.sqrt(free, dtype=np.float32)
        second, third, fourth = (x - self._adjustment.residuals(x) for x in _powers(scaled))
        self.variance = np.maximum(second, 0.02)
        self._cumulants = self.variance, third, np.maximum(fourth, second**2) - 3 * second**2
        self._summing: Any = None
        if rows.has(GROUP):
            self._summing = grouping(np.unique(rows.groups(), return_inverse=True)[1])
            sizes = self._summing.sum(axis=0)
            mates = max(sizes @ sizes / rows.n_rows - 1, 1e-9)
            self._likeness = np.minimum(self._clustering(outcomes) / mates, 1)
        self._uncorrelated = not rows.has(GROUP) and (not adjusted or len(outcomes) == 1)

    def residuals(self, series: Floats) -> Floats:
        """Free series of the columns adjusted for and, in a time series, of the row before."""
        left = self._adjustment.residuals(series)
        if not self._memory:
            return left
        left[..., 1:] -= self._memory * left[..., :-1]
        left[..., 0] = 0
        return self._adjustment.residuals(left)

    def p_values(self, terms: Floats, *, robust: bool = False) -> Floats:
        """Test ``residuals``, terms x rows, against each outcome; NaN where a term is constant.

        If ``robust``, the terms may go with the outcome's variance without that being evidence.
        """
        powers = _powers(terms)
        variance, third, fourth = (
            (x @ cumulant.T).astype(float)
            for x, cumulant in zip(powers, self._cumulants, strict=True)
        )
        varies = variance > 1e-3 + 1e-8 * terms.shape[1]
        variance[~varies] = 1
        inflation = np.ones(variance.shape)
        if self._summing is not None:
            sums = ((terms * outcome) @ self._summing for outcome in self.outcomes)
            observed = np.transpose([np.vecdot(x, x) for x in sums]) / variance
            inflation = np.maximum(1 + np.outer(self._clustering(terms), self._likeness), observed)
        elif robust or self._task == SURVIVAL:  # what drives censoring goes with that variance
            inflation = np.maximum(powers[0] @ (self.outcomes**2).T / variance, 1)
        # Dealing the outcomes out anew, unlike drawing them, leaves their own moments fixed.
        fixed = 3 * self._cumulants[2].sum(axis=1) / self.variance.sum(axis=1) ** 2
        kurtosis = fourth / variance**2 - fixed - 6 / (terms.shape[1] + 1)
        z = terms @ self.outcomes.T / np.sqrt(variance * inflation)
        found = two_sided(z, third / variance**1.5 * np.sqrt(inflation), kurtosis * inflation)
        return np.where(varies, found, np.nan)

    def joined(self, p_values: Floats) -> Floats:
        """Join the last two axes, orthonormal terms x outcomes, into one p-value."""
        if self._task == REGRESSION:
            return cauchy_rule(self._as_one(p_values.mT), _NUMERIC_WEIGHTS[: len(self.outcomes)])
        return self._as_one(p_values.reshape(*p_values.shape[:-2], -1))

    def _as_one(self, p_values: Floats) -> Floats:
        if p_values.shape[-1] == 1:
            return p_values[..., 0]
        if self._uncorrelated:
            return chi_square_rule(p_values)
        return cauchy_rule(p_values, np.ones(p_values.shape[-1]))

    def _clustering(self, series: Floats) -> Floats:
        """Return by how much sums over groups vary more than those of independent rows."""
        sums = series @ self._summing
        return np.maximum(np.vecdot(sums, sums) / (np.vecdot(series, series) + 1e-20) - 1, 0)

    def _outcomes(self, rows: MemoryTable) -> Floats:
        values, adjustment = rows.values([TARGET]), self._adjustment
        if sets := self.risk_sets:
            design = np.vstack([level_flags(adjustment.strata * 1.0), adjustment.basis])
            return (sets.events - sets.fit(design, 0.01).expected)[None].astype(np.float32)
        if self._task == REGRESSION:
            scores = self.residuals(rank_terms(ranks_of(values), range(0))[0])
            return np.vstack([scores, scores**2])
        return level_flags(values[0])


def _powers(series: Floats) -> tuple[Floats, Floats, Floats]:
    squares = series * series
    return squares, squares * series, squares * squares
