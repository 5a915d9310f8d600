"""Whether one more column is worth keeping, when no size was asked for."""

import numpy as np

from roughcut.measures.significance import bonferroni
from roughcut.methods.auto.candidates import Candidate
from roughcut.methods.auto.models import Models, State
from roughcut.methods.auto.settings import (
    LENIENCY,
    MIN_GAIN,
    NEAR_COPY,
    PROXY,
    REMAINDER_TIMES,
    SINGLES_SHARE,
    TRACE,
    UNPROVEN_MIN_GAIN,
)


class StoppingRule:
    """A column must be significant, and must gain enough. ``n_tries`` columns competed.

    Few rows cannot show what one more column adds, so a ``lenient`` rule also takes the word of
    its significance alone.
    """

    def __init__(self, models: Models, n_tries: int, *, lenient: bool) -> None:
        self.alpha, self._models = SINGLES_SHARE * bonferroni(n_tries), models
        self._p_alone, self._leniency = models.alone.p_value, LENIENCY * lenient

    def adjust_for(self, state: State) -> None:
        """Let "alone" mean beside these columns, which the user asked to keep."""
        self._p_alone = self._models.curved.rough_gains(state.curved).p_value

    def accepts(self, candidate: Candidate, state: State) -> bool:
        """Tell whether a candidate deserves a place beside the columns of a state."""
        if not state.weights:
            return bool(candidate.p_value < self.alpha)
        data, alpha = self._models.data, self.alpha
        left = min(x.fit.loss for x in (state.straight, state.curved)) / data.size
        left += 0 if data.n_classes else data.null_loss  # that loss leaves out the target's square
        share = candidate.gain / np.clip(REMAINDER_TIMES * left, 1e-4, data.null_loss)
        if candidate.p_value < alpha:
            return bool(share > MIN_GAIN)
        return bool(
            self._p_alone[list(candidate.columns)].max() < self._leniency * alpha
            and candidate.gain > UNPROVEN_MIN_GAIN * data.null_loss
            and not self.is_proxy(candidate, PROXY)
        )

    def is_proxy(self, candidate: Candidate, overlap: float = NEAR_COPY) -> bool:
        """Tell whether a candidate all but repeats a kept column, and so only eases the ridge."""
        model, kept = self._models.curved, tuple(candidate.weights.keys() - candidate.columns)
        if candidate.p_value < TRACE or not kept:
            return False
        own = model.terms.starts[list(candidate.columns)]
        shared = np.hstack([model.covariances(column)[own] for column in kept])
        variances = np.outer(model.variances[own], model.variances[model.owned(kept)])
        return bool((shared**2 / variances).max() >= overlap)
