"""Cox's model and Harrell's concordance, on times that are negative where they are censored."""

from typing import NamedTuple

import numpy as np

from roughcut.arrays import Floats
from roughcut.kernels.concordance import count_concordant

_MOST_STEPS, _SETTLED = 20, 1e-4


class CoxFit(NamedTuple):
    """Each row's relative ``risk`` and ``expected`` events, and the penalised likelihood's log."""

    coefficients: Floats
    risk: Floats
    expected: Floats
    likelihood: float


class RiskSets:
    """The rows that are still at risk at each time. Ties are treated as by Breslow."""

    def __init__(self, times: Floats, weights: Floats) -> None:
        self.events, self._weights = (times > 0) * weights, weights
        self._moment = np.unique(np.abs(times), return_inverse=True)[1]
        self._deaths = np.bincount(self._moment, self.events)
        self._latest_first = np.argsort(-self._moment, kind="stable")
        self._last_at_risk = np.cumsum(np.bincount(self._moment)[::-1])[::-1] - 1

    def at(self, scores: Floats, coefficients: Floats | None = None, ridge: float = 0) -> CoxFit:
        """Return the model that has these log relative hazards."""
        coefficients = np.zeros(0) if coefficients is None else coefficients
        scores = np.maximum(scores - scores.max(), -200)
        risk = self._weights * np.exp(scores)
        at_risk = np.cumsum(risk[self._latest_first])[self._last_at_risk]
        likelihood = self.events @ scores - self._deaths @ np.log(at_risk)
        expected = risk * np.cumsum(self._deaths / at_risk)[self._moment]
        penalty = ridge * coefficients @ coefficients / 2
        return CoxFit(coefficients, risk, expected, float(likelihood - penalty))

    def fit(self, design: Floats, ridge: float) -> CoxFit:
        """Fit terms x rows by Newton's method."""
        fit = self.at(np.zeros(self.events.size), np.zeros(len(design)))
        for _ in range(_MOST_STEPS):
            slope = design @ (self.events - fit.expected) - ridge * fit.coefficients
            means = self.means(design, fit.risk) * np.sqrt(self._deaths)
            hessian = (design * fit.expected) @ design.T - means @ means.T
            step = np.linalg.solve(hessian + ridge * np.eye(len(design)), slope)
            if slope @ step < _SETTLED:
                break
            tried = (fit.coefficients + step / 2**halvings for halvings in range(8))
            fits = (self.at(x @ design, x, ridge) for x in tried)
            fit = next((x for x in fits if x.likelihood > fit.likelihood), fit)
        return fit

    def means(self, terms: Floats, risk: Floats) -> Floats:
        """Return the terms' means at each time over those at risk, weighted by their ``risk``."""
        risk, last = risk[self._latest_first], self._last_at_risk
        sums = np.cumsum(terms[..., self._latest_first] * risk, axis=-1)[..., last]
        return sums / np.cumsum(risk)[last]

    def interactions(self, first: Floats, second: Floats) -> Floats:
        """Return z-scores for whether two terms vary together otherwise at events than at risk.

        Each is centred among those at risk, so a term that only sets the censoring gives nothing.
        """
        fatal = self.events > 0
        terms = np.array([first, second, first * second], float)
        means = self.means(terms, self._weights)[..., self._moment[fatal]]
        centred = terms[:2, ..., fatal] - means[:2]
        parts = centred[0] * centred[1] - (means[2] - means[0] * means[1])
        return parts.sum(axis=-1) / np.sqrt(np.vecdot(parts, parts) + 1e-20)


def deviances(scores: Floats, times: Floats) -> Floats:
    """Return each row's part of Cox's loss, for these log relative hazards."""
    expected = RiskSets(times, np.ones(times.size)).at(scores).expected
    return expected - (times > 0) * np.log(expected + 1e-300)


def concordance(risk: Floats, times: Floats, weights: Floats) -> float:
    """Return how often, of two rows, that with the higher risk has its event first.

    A tie in risk counts half. The result is NaN if no event is known to precede another time.

    Examples
    --------
    >>> concordance(np.array([3.0, 1, 2]), np.array([1.0, 2, -3]), np.ones(3))
    0.6666666666666666
    """
    # A row that is censored at the time of an event has outlived it.
    lasted = 2 * np.unique(np.abs(times), return_inverse=True)[1] + (times < 0)
    order = np.argsort(-lasted, kind="stable")
    levels = np.unique(risk, return_inverse=True)[1]
    right, pairs = count_concordant(lasted[order], levels[order], weights[order].astype(float))
    return right / pairs if pairs else np.nan
