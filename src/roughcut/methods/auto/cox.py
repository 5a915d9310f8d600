"""The quick search's additive model for censored times."""

import numpy as np

from roughcut.arrays import Floats
from roughcut.measures.survival import RiskSets
from roughcut.methods.auto.glm import RidgeGLM
from roughcut.methods.auto.rows import WeightedRows


class CoxGLM(RidgeGLM):
    """Cox's partial likelihood. It predicts each row's expected events.

    The curvature is that of Poisson counts, which errs upwards and so makes no test bolder.
    """

    def __init__(self, data: WeightedRows) -> None:
        assert data.follow_up is not None
        super().__init__(data)
        self._sets, self.ridge = RiskSets(data.follow_up, data.row_weight), 4.0
        self.wanted = (data.follow_up > 0)[None].astype(np.float32)

    def _evaluate(
        self, design: Floats, coefficients: Floats, penalty: Floats
    ) -> tuple[Floats, float]:
        fit = self._sets.at((coefficients[0].astype(np.float32) @ design).astype(float))
        expected = (fit.expected / self.data.row_weight)[None].astype(np.float32)
        return expected, float((penalty * coefficients**2).sum() / 2 - fit.likelihood)

    def _derivatives(self, predictions: Floats) -> tuple[Floats, Floats]:
        return (self.wanted - predictions) * self._row_weight, predictions * self._row_weight
