"""From the score statistics of single terms to each column's gain, and the chance of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from roughcut.arrays import Floats, Integers
from roughcut.methods.auto.glm import Fit, RidgeGLM


@dataclass(frozen=True)
class Gains:
    """Score tests beside a ``fit``. Column ``j`` owns the terms ``starts[j]:starts[j + 1]``.

    ``freedom`` is outputs x terms, each at most 1. ``useful`` holds the statistics that measure a
    gain, and ``evidence`` those that count as evidence.
    """

    glm: RidgeGLM
    fit: Fit
    starts: Integers
    freedom: Floats
    inflation: Floats
    useful: Floats
    evidence: Floats

    @cached_property
    def gain(self) -> Floats:
        """Return the fall in loss per row that each column promises."""
        luck = self.fit.dispersion * self._by_column(self.freedom.sum(axis=0) * self.inflation)
        return np.maximum((self._by_column(self.useful) - luck) / (2 * self.glm.data.size), 0)

    @cached_property
    def p_value(self) -> Floats:
        """Return the probability of so good a column by luck."""
        data = self.glm.data
        degrees = self._by_column(self.freedom.sum(axis=0))
        squares = self._by_column((self.freedom**2).sum(axis=0))
        # The ridge shrinks the statistic. Undo that only in part: it also tames thin terms.
        shrinkage = np.clip(squares / np.maximum(degrees, 1e-12), 0.75 / self.glm.ridge, 1)
        # A score statistic cannot pass the number of rows; this is the likelihood ratio behind it.
        ceiling = data.size * max(data.n_classes - 1, 1)
        share = self._by_column(self.evidence / self.inflation) / (
            shrinkage * self.fit.dispersion * ceiling
        )
        ratio = -ceiling * np.log1p(-np.clip(share, 0, 0.9))
        return chdtrc(np.maximum(degrees / shrinkage, 1), ratio)

    def _by_column(self, by_term: Floats) -> Floats:
        return np.add.reduceat(by_term, self.starts[:-1]) * self.glm.overlap
