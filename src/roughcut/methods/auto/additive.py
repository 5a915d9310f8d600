"""The additive model: how much a column would add to a ridge or ridge-logistic model."""

from typing import NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers, starts_of
from roughcut.methods.auto.cox import CoxGLM
from roughcut.methods.auto.features import Terms
from roughcut.methods.auto.gains import Gains
from roughcut.methods.auto.glm import Fit, RidgeGLM
from roughcut.methods.auto.rows import WeightedRows


class AdditiveState(NamedTuple):
    """The fit on ``columns``, whose terms follow the intercept in ``fit.design``."""

    columns: tuple[int, ...]
    fit: Fit


class AdditiveModel:
    """Score tests against a fitted model: rough for all columns, exact for a few."""

    def __init__(self, terms: Terms, data: WeightedRows) -> None:
        self._data = data
        self.glm = RidgeGLM(data) if data.follow_up is None else CoxGLM(data)
        self._shares = data.row_shares
        self._set_terms(terms)

    def append(self, blocks: list[Floats]) -> None:
        """Add columns, one block of terms each, after the present ones."""
        if blocks:
            values, starts = self.terms
            more = Terms.stack(blocks)
            self._set_terms(
                Terms(
                    np.vstack([values, more.values]),
                    np.append(starts, starts[-1] + more.starts[1:]),
                )
            )

    def _set_terms(self, terms: Terms) -> None:
        self.terms = terms
        self.variances = _squares(self._shares, terms.values) + 1e-12
        self._covariances: dict[int, Floats] = {}
        self._clustering = self._data.clustering(terms.values) if self._data.grouped else None

    def owned(self, columns: tuple[int, ...] | Integers) -> Integers:
        """List the terms of these columns."""
        starts, wanted = self.terms.starts, np.asarray(columns, dtype=np.intp)
        widths = starts[wanted + 1] - starts[wanted]
        return np.repeat(starts[wanted] - starts_of(widths)[:-1], widths) + np.arange(widths.sum())

    def covariances(self, column: int) -> Floats:
        """Return the covariance of every term with each of a column's terms."""
        if column not in self._covariances:
            own = self.terms.values[self.owned((column,))]
            self._covariances[column] = self.terms.values @ (own * self._shares).T
        return self._covariances[column]

    def state(self, columns: tuple[int, ...], near: AdditiveState | None = None) -> AdditiveState:
        """Fit the model on ``columns``, starting from a fit on nearly the same."""
        owned = self.owned(columns)
        design = np.ones((1 + owned.size, self._shares.size), np.float32)
        np.take(self.terms.values, owned, axis=0, out=design[1:], mode="clip")
        start = self.glm.null_coefficients(len(design))
        if near:
            _, here, there = np.intersect1d(owned, self.owned(near.columns), return_indices=True)
            start[:, [0, *(1 + here)]] = near.fit.confined_to(np.append(0, 1 + there))
        return AdditiveState(columns, self.glm.fit(design, start))

    def worth(self, state: AdditiveState, column: int) -> float:
        """Return how much the loss would rise without one of the model's columns (Wald's test)."""
        own = 1 + np.flatnonzero(np.isin(self.owned(state.columns), self.owned((column,))))
        coefficients = state.fit.coefficients[:, own, None]
        scaled = np.linalg.solve(state.fit.inverse[:, own][:, :, own], coefficients)
        return float(np.vdot(coefficients, scaled)) / 2

    def rough_gains(self, state: AdditiveState) -> Gains:
        """Test every column, as if all rows were equally uncertain and its terms unrelated."""
        fit, left = state.fit, self.variances
        information = fit.curvature.sum(axis=1)[:, None].astype(np.float64)
        if state.columns:
            shared = np.hstack([self.covariances(column) for column in state.columns])
            gram = shared[self.owned(state.columns)].astype(np.float64)
            gram += (self.glm.ridge / information.mean() + 1e-5) * np.eye(len(gram))
            explained = np.vecdot(shared @ np.linalg.inv(gram).astype(np.float32), shared)
            left = np.maximum(left - explained, 1e-4 * left)
        slopes = (self.terms.values @ fit.residuals.T).T.astype(np.float64)
        precision = information * left + self.glm.ridge
        statistics = (slopes**2 / precision).sum(axis=0)
        freedom = 1 - self.glm.ridge / precision
        inflation = self._inflation(fit, slice(None))
        return Gains(self.glm, fit, self.terms.starts, freedom, inflation, statistics, statistics)

    def gains(self, state: AdditiveState, candidates: Integers) -> Gains:
        """Test a few columns exactly, with the model's own terms projected out of theirs."""
        fit, owned = state.fit, self.owned(candidates)
        widths = np.diff(self.terms.starts)[candidates]
        values = self.terms.values[owned]
        owners = np.repeat(np.arange(widths.size), widths)
        information, relief = self.glm.partial_information(fit, values)
        information *= owners[:, None] == owners
        inverse = np.linalg.inv(information + self.glm.ridge * np.eye(owned.size))
        slopes = (values @ fit.residuals.T).T.astype(np.float64)
        freedom = 1 - self.glm.ridge * np.diagonal(inverse, axis1=1, axis2=2)
        inflation = self._inflation(fit, owned)
        # Easing the ridge does help a model, but it is no evidence that a column knows more.
        useful, evidence = (
            (x * (inverse @ x[:, :, None])[:, :, 0]).sum(axis=0) for x in (slopes, slopes - relief)
        )
        return Gains(self.glm, fit, starts_of(widths), freedom, inflation, useful, evidence)

    def _inflation(self, fit: Fit, owned: Integers | slice) -> Floats:
        """Return how much more a term's slope varies than with independent, even errors."""
        data, variances = self._data, self.variances[owned]
        inflation = np.ones(variances.size)
        if data.least_squares:
            values = self.terms.values[owned]
            squares = fit.residuals[0] ** 2
            robust = _squares(squares, values)
            inflation = np.maximum(robust / (variances * data.size * fit.dispersion), 1)
        if self._clustering is not None:
            inflation *= (
                1 + data.mates * self._clustering[owned] * data.clustering(fit.residuals).max()
            )
        return inflation


def _squares(weights: Floats, series: Floats) -> Floats:
    return np.einsum("tr,tr,r->t", series, series, weights).astype(np.float64)
