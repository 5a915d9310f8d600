"""Cox's model as the linear model of censored times."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator

from roughcut.arrays import Floats
from roughcut.measures.survival import RiskSets


class CoxModel(BaseEstimator):
    """Predicts log relative hazards, under a light ridge. ``y`` is negative where censored."""

    def fit(self, X: Floats, y: Floats, sample_weight: Floats | None = None) -> Self:
        sets = RiskSets(y, np.ones(y.size) if sample_weight is None else sample_weight)
        self.coef_ = sets.fit(X.T, ridge=4).coefficients
        return self

    def predict(self, X: Floats) -> Floats:
        return X @ self.coef_
