"""Tests columns against the target where rows depend on each other.

It is the score test of generalised estimating equations: the variance comes from the sums over
whole groups, and a series is first freed of its autocorrelation (Cochrane and Orcutt, 1949).
"""

import numpy as np
lazy from scipy.sparse import csr_array
lazy from scipy.special import stdtr

from roughcut.arrays import Flags, Floats, Integers
from roughcut.measures.significance import bonferroni
from roughcut.prepare.values import robust_scores
from roughcut.table.table import GROUP, ORDER, TARGET, MemoryTable

UNPROVEN = "Rows depend on each other; allowing for that, it is not significant."
_MOST_ROWS, _MOST_LEVELS, _MOST_ADJUSTED = 20_000, 6, 10
# A column whose tests the dependence would inflate less than this is left to each method's own.
_HARMLESS_INFLATION = 1.25


def eligible_columns(table: MemoryTable, columns: Integers) -> Flags:
    """Flag the columns that are significant for all the dependence, or that it does not touch."""
    if not table.has(GROUP):
        return np.ones(columns.size, bool)
    rows = np.arange(0, table.n_rows, -(-table.n_rows // _MOST_ROWS))
    if table.has(ORDER):
        rows = rows[np.argsort(table.values([ORDER], rows)[0], kind="stable")]
    test = _ScoreTest(table.take(rows))
    assert table.target is not None
    outcomes = test.terms(TARGET)[: None if table.target.classes else 1]
    alpha = bonferroni(columns.size)
    p_values, inflation = test.run(columns, outcomes)
    eligible = (p_values < alpha) | (inflation < _HARMLESS_INFLATION)
    if (n_proven := np.count_nonzero(p_values < alpha)) and not eligible.all():
        # A weaker driver shows once the stronger ones are accounted for.
        best = columns[np.argsort(p_values, kind="stable")[: min(n_proven, _MOST_ADJUSTED)]]
        design = np.vstack([test.terms(column) for column in best])
        residuals = outcomes - np.linalg.lstsq(design.T, outcomes.T)[0].T @ design
        eligible[~eligible] = test.run(columns[~eligible], residuals)[0] < alpha
    return eligible


class _ScoreTest:
    def __init__(self, table: MemoryTable) -> None:
        self._table, self._weights = table, table.row_weights()
        groups = np.unique(table.groups(), return_inverse=True)[1]
        self._summing = csr_array((np.ones(groups.size), (np.arange(groups.size), groups)))
        sizes = np.bincount(groups).astype(float)
        self._shares = self._weights @ self._summing / self._weights.sum()
        self._mates = sizes @ sizes / sizes.sum() - 1
        self._n_groups = (sizes @ sizes) ** 2 / (sizes**4).sum()  # fewer, where sizes are uneven

    def terms(self, column: int) -> Floats:
        """Return a number, its square and its missingness, or flags of the commonest labels."""
        table, values = self._table, self._table.values([column])[0]
        assert table.target is not None
        if table.target.classes if column == TARGET else table.schema.nominal[column]:
            codes = np.unique(values, return_inverse=True)[1]
            commonest = np.argsort(-np.bincount(codes), kind="stable")
            terms = codes == commonest[: _MOST_LEVELS if commonest.size > 2 else 1, None]
        else:
            scores = robust_scores(values[None])[0]
            terms = np.array([scores, scores**2, np.isnan(values)])
        return self._centred(terms * 1.0)

    def run(self, columns: Integers, outcomes: Floats) -> tuple[Floats, Floats]:
        """Return each column's p-value, and how much a test of independent rows would overstate."""
        if self._mates < 1e-9:
            return np.ones(columns.size), np.ones(columns.size)
        alike = self._clustering(outcomes).max() / self._mates
        p_values, inflation = np.empty((2, columns.size))
        for place, column in enumerate(columns.tolist()):
            terms = self.terms(column)
            found = np.min([self._p_values(terms, outcome) for outcome in outcomes], axis=0)
            # Of the chances to pass, a number's straight term gets two thirds.
            tries = len(terms) if self._table.schema.nominal[column] else np.array([1.5, 6, 6])
            p_values[place] = (found * tries).min() * len(outcomes)
            clustering = self._clustering(terms).max()
            beyond_chance = clustering > 4 * np.sqrt(2 / self._n_groups)
            inflation[place] = 1 + beyond_chance * clustering * alike
        return p_values, inflation

    def _p_values(self, terms: Floats, outcome: Floats) -> Floats:
        outcomes = outcome[None]
        if self._table.has(ORDER):
            memory = np.maximum(_autocorrelation(terms), _autocorrelation(outcomes))[:, None]
            terms, outcomes = (self._centred(_filtered(x, memory)) for x in (terms, outcomes))
        scores = terms * outcomes * self._weights
        sums, total = scores @ self._summing, scores.sum(axis=1)
        between = ((sums - total[:, None] * self._shares) ** 2).sum(axis=1)
        variance = np.maximum(between * (1 + 1 / self._n_groups), np.vecdot(scores, scores))
        return 2 * stdtr(max(self._n_groups - 1, 5), -np.abs(total) / np.sqrt(variance + 1e-20))

    def _clustering(self, values: Floats) -> Floats:
        """Return by how much the sums over groups vary more than those of independent rows."""
        values = values - values.mean(axis=1, keepdims=True)
        sums = values @ self._summing
        return np.maximum(np.vecdot(sums, sums) / (np.vecdot(values, values) + 1e-20) - 1, 0)

    def _centred(self, values: Floats) -> Floats:
        return values - (values @ self._weights / self._weights.sum())[:, None]


def _autocorrelation(series: Floats) -> Floats:
    steps = np.diff(series, axis=1)
    return np.clip(1 - np.vecdot(steps, steps) / (2 * np.vecdot(series, series) + 1e-20), 0, 1) * (
        series.any(axis=1)
    )


def _filtered(series: Floats, memory: Floats) -> Floats:
    return np.pad(series[:, 1:] - memory * series[:, :-1], ((0, 0), (1, 0)))
