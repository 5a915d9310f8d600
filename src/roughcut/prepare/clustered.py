"""Tests columns against the target where rows depend on each other.

It is the score test of generalised estimating equations: the variance comes from the sums over
whole groups, and a series is first freed of its autocorrelation (Cochrane and Orcutt, 1949).
"""

from typing import Any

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
    test, alpha = _ScoreTest(table), bonferroni(columns.size)
    p_values, inflation = test.run(columns, [])
    eligible = (p_values < alpha) | (inflation < _HARMLESS_INFLATION)
    if (n_proven := np.count_nonzero(p_values < alpha)) and not eligible.all():
        # A weaker driver shows once the stronger ones are accounted for.
        best = columns[np.argsort(p_values, kind="stable")[: min(n_proven, _MOST_ADJUSTED)]]
        eligible[~eligible] = test.run(columns[~eligible], best.tolist())[0] < alpha
    return eligible


def with_serial_drivers(table: MemoryTable, kept: list[int], columns: Integers) -> list[int]:
    """Add the columns whose steps the target follows, though stretches are too few to show it."""
    if not table.has(ORDER):
        return kept
    test, alpha = _ScoreTest(table), bonferroni(columns.size)
    while len(kept) < _MOST_ADJUSTED and (others := columns[~np.isin(columns, kept)]).size:
        p_values = test.run(others, kept)[0]
        if p_values.min() >= alpha:
            break
        kept = [*kept, int(others[p_values.argmin()])]
    return kept


class _ScoreTest:
    def __init__(self, table: MemoryTable) -> None:
        rows = np.arange(0, table.n_rows, -(-table.n_rows // _MOST_ROWS))
        if table.has(ORDER):
            rows = rows[np.argsort(table.values([ORDER], rows)[0], kind="stable")]
        table = table.take(rows)
        self._table, self._weights = table, table.row_weights()
        groups = np.unique(table.groups(), return_inverse=True)[1]
        self._summing = csr_array((np.ones(groups.size), (np.arange(groups.size), groups)))
        sizes = np.bincount(groups).astype(float)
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

    def run(self, columns: Integers, given: list[int]) -> tuple[Floats, Floats]:
        """Return each column's p-value beside those ``given``, and its design effect."""
        p_values, inflation = np.ones((2, columns.size))
        if self._mates < 1e-9:
            return p_values, inflation
        outcomes = self.residuals(given)
        alike, memory = self._clustering(outcomes).max() / self._mates, self.memory(outcomes).max()
        beyond_chance = 4 * np.sqrt(2 / self._n_groups)
        for place, column in enumerate(columns.tolist()):
            terms = self.terms(column)
            found = np.min([self._p_values(terms, outcome) for outcome in outcomes], axis=0)
            # Of the chances to pass, a number's straight term gets two thirds.
            tries = len(terms) if self._table.schema.nominal[column] else np.array([1.5, 6, 6])
            p_values[place] = (found * tries).min() * len(outcomes)
            # Rows may be alike throughout a group, only in parts of it, or with the row before.
            whole, in_parts = (self._clustering(x).max() for x in (terms, terms[0] * outcomes))
            serial = min(float(self.memory(terms).max() * memory), 0.99)
            inflation[place] += max(
                whole * alike * (whole > beyond_chance),
                in_parts * (in_parts > beyond_chance),
                2 * serial / (1 - serial),
            )
        return p_values, inflation

    def by_group(self, values: Floats) -> Floats:
        """Sum series over each group."""
        return values @ self._summing

    def residuals(self, given: list[int]) -> Floats:
        """Return the target's terms, less what the columns ``given`` explain."""
        assert self._table.target is not None
        outcomes = self.terms(TARGET)[: None if self._table.target.classes else 1]
        if not given:
            return outcomes
        design = np.vstack([self.terms(column) for column in given])
        memory = self.memory(outcomes).max()
        slopes = np.linalg.lstsq(_filtered(design, memory).T, _filtered(outcomes, memory).T)[0]
        return outcomes - slopes.T @ design

    def memory(self, series: Floats) -> Floats:
        """Return each series' autocorrelation; 0 where the rows have no order."""
        steps = np.diff(series, axis=1)
        found = 1 - np.vecdot(steps, steps) / (2 * np.vecdot(series, series) + 1e-20)
        return found.clip(0, 1) * series.any(axis=1) * self._table.has(ORDER)

    def _p_values(self, terms: Floats, outcome: Floats) -> Floats:
        outcomes = outcome[None]
        if self._table.has(ORDER):
            memory = np.maximum(self.memory(terms), self.memory(outcomes))[:, None]
            terms, outcomes = (self._centred(_filtered(x, memory)) for x in (terms, outcomes))
        scores = terms * outcomes * self._weights
        total, squares = scores.sum(axis=1), terms**2 * self._weights
        # With the slope taken out, a strong effect is not mistaken for variation between groups.
        slopes = total / (squares.sum(axis=1) + 1e-20)
        between = (((scores - slopes[:, None] * squares) @ self._summing) ** 2).sum(axis=1)
        variance = np.maximum(between * (1 + 3 / self._n_groups), np.vecdot(scores, scores))
        return 2 * stdtr(max(self._n_groups - 1, 5), -np.abs(total) / np.sqrt(variance + 1e-20))

    def _clustering(self, values: Floats) -> Floats:
        """Return by how much the sums over groups vary more than those of independent rows."""
        values = values - values.mean(axis=1, keepdims=True)
        sums = self.by_group(values)
        return np.maximum(np.vecdot(sums, sums) / (np.vecdot(values, values) + 1e-20) - 1, 0)

    def _centred(self, values: Floats) -> Floats:
        return values - (values @ self._weights / self._weights.sum())[:, None]


def _filtered(series: Floats, memory: Any) -> Floats:
    return np.pad(series[:, 1:] - memory * series[:, :-1], ((0, 0), (1, 0)))


def memory_inflation(table: MemoryTable) -> float:
    """Return how much more a mean varies because a series' stretches resemble their neighbours."""
    if not table.has(ORDER):
        return 1
    test = _ScoreTest(table)
    memory = min(float(test.memory(test.by_group(test.residuals([]))).max()), 0.95)
    return (1 + memory) / (1 - memory)
