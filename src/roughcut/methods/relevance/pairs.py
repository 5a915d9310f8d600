"""Finds each column's best partner: one whose product with it is related to the target."""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import ndtr

from roughcut.arrays import Floats, Integers
from roughcut.kernels.workers import Workers, spans
from roughcut.methods.relevance.score_test import TargetTest
from roughcut.prepare.counting.pairs import PAIR_BUDGET

SCANNED_ROWS, MOST_PAIRED_TERMS = 20_000, 6000
_MOST_OUTCOMES, _BLOCK_TERMS = 4, 256


class Partners(NamedTuple):
    """For each term, its best partner's number and their p-value, which allows for the search."""

    of: Integers
    p_values: Floats


def affordable_terms(test: TargetTest) -> int:
    """Return how many terms can be paired."""
    n_outcomes, n_rows = test.outcomes[:_MOST_OUTCOMES, :SCANNED_ROWS].shape
    return min(int((2 * PAIR_BUDGET / (n_outcomes * n_rows)) ** 0.5), MOST_PAIRED_TERMS)


def find_partners(test: TargetTest, terms: Floats, owners: Integers, workers: Workers) -> Partners:
    """Scan all products of the terms of different ``owners``, and test the promising ones."""
    n_terms, n_rows = terms.shape
    terms = terms / np.sqrt(np.vecdot(terms, terms) / n_rows + 1e-6)[:, None]
    scanned, outcomes = terms[:, :SCANNED_ROWS], test.outcomes[-_MOST_OUTCOMES:, :SCANNED_ROWS]

    def scan(part: slice) -> list[tuple[Integers, Floats]]:
        """Return the best partners of a block of terms, and those in it of all earlier terms."""
        sums = np.zeros((part.stop - part.start, part.stop), np.float32)
        for outcome in outcomes:
            sums += np.square((scanned[part] * outcome) @ scanned[: part.stop].T)
        sums[owners[part, None] == owners[: part.stop]] = 0
        return [(sums.argmax(1), sums.max(1)), (sums.argmax(0) + part.start, sums.max(0))]

    parts = [slice(x.start, min(x.stop, n_terms)) for x in spans(n_terms, _BLOCK_TERMS)]
    partners, best = np.zeros(n_terms, np.intp), np.zeros(n_terms)
    for part, found in zip(parts, workers.map(scan, parts, n_terms * scanned.size), strict=True):
        for rows, (partner, size) in zip((part, slice(part.stop)), found, strict=True):
            partners[rows] = np.where(size > best[rows], partner, partners[rows])
            best[rows] = np.maximum(size, best[rows])
    # Below this, a pair is no better than the best of as many shuffled ones.
    promising = np.flatnonzero(best > (2 * np.log(n_terms) + len(outcomes)) * scanned.shape[1])
    p_values = np.ones(n_terms)
    for part in spans(promising.size, (1 << 20) // n_rows):
        own = promising[part]
        products = _beyond_each(test, terms[own], terms[partners[own]])
        tested = test.joined(test.p_values(products, robust=True)[:, None])
        if test.risk_sets:  # a longer follow-up lets any driver show more, and that is no pair
            z = test.risk_sets.interactions(terms[own], terms[partners[own]])
            tested = np.maximum(tested, 2 * ndtr(-np.abs(z)))
        p_values[own] = n_terms * tested
    return Partners(partners, np.fmin(p_values, 1))


def _beyond_each(test: TargetTest, first: Floats, second: Floats) -> Floats:
    """Return the products less what either term gives alone, as it does if they are correlated."""
    alone = test.residuals(np.stack([first, second, first**2, second**2], axis=1)).astype(float)
    products = test.residuals(first * second)[:, :, None]
    slopes = np.linalg.solve(alone @ alone.mT + 1e-6 * np.eye(4), alone @ products)
    return (products - alone.mT @ slopes)[:, :, 0].astype(np.float32)
