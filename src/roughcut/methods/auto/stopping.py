"""Whether one more column is worth keeping, when no size was asked for."""

import numpy as np

from roughcut.measures.significance import bonferroni, discoveries
from roughcut.methods.auto.candidates import Candidate
from roughcut.methods.auto.models import Models

# Single columns get this much of the 5% of false alarms; pairs need the rest.
_SINGLES_SHARE = 0.6
# Gains, as shares of a constant's loss.
_LEAST_MIN_GAIN, _UNPROVEN_MIN_GAIN, _WIDE_MIN_GAIN = 0.0013, 0.003, 0.01
# A column that is significant alone by this many times alpha need not do so again.
_LENIENCY = 10
# A column that shares this much with a kept one must show at least a trace of its own.
# Under a set size a looser proxy still steadies a model, so only a near copy must.
_PROXY, _NEAR_COPY, _TRACE = 0.7, 0.98, 0.35


class StoppingRule:
    """A column must be no noise, and must gain enough. ``n_tries`` columns competed."""

    def __init__(self, models: Models, n_tries: int) -> None:
        self.alpha = _SINGLES_SHARE * bonferroni(n_tries)
        self._models, self._n_tries = models, n_tries
        self._discovered = discoveries(models.alone.p_value, self.alpha)
        # Dropping a true driver saves little in a narrow table, and keeping one costs little in a
        # wide one, so the least gain peaks in between.
        self._min_gain = max(_LEAST_MIN_GAIN, min(n_tries / 7500, 0.13 / n_tries))

    def accepts(self, candidate: Candidate, n_kept: int) -> bool:
        """Tell whether a candidate deserves a place beside so many kept columns."""
        data, columns = self._models.data, list(candidate.columns)
        discovered = self._discovered[columns].all()
        if not n_kept:
            return bool(candidate.p_value < self.alpha or discovered)
        if discovered and self._n_tries > data.size and n_kept < 1.5 * data.size**0.5:
            # So few rows cannot show what one more column adds, but a few more steady any model.
            return bool(
                candidate.p_value < self.alpha or candidate.merit > _WIDE_MIN_GAIN * data.null_loss
            )
        # The more columns are kept, the less one false one weighs among them.
        alpha, share = self.alpha * (1 + n_kept / 2), candidate.gain / data.null_loss
        if candidate.p_value < alpha:
            return bool(share > self._min_gain)
        return bool(
            self._models.alone.p_value[columns].max() < _LENIENCY * alpha
            and share > max(self._min_gain, _UNPROVEN_MIN_GAIN)
            and not self.is_proxy(candidate, _PROXY)
        )

    def is_proxy(self, candidate: Candidate, overlap: float = _NEAR_COPY) -> bool:
        """Tell whether a candidate all but repeats a kept column, and so only eases the ridge."""
        model, kept = self._models.curved, tuple(candidate.weights.keys() - candidate.columns)
        if candidate.p_value < _TRACE or not kept:
            return False
        own = model.terms.starts[list(candidate.columns)]
        shared = np.hstack([model.covariances(column)[own] for column in kept])
        variances = np.outer(model.variances[own], model.variances[model.owned(kept)])
        return bool((shared**2 / variances).max() >= overlap)
