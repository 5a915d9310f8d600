"""Ridge regression and ridge logistic regression, by Newton's method from a warm start."""

from typing import NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.methods.auto.rows import WeightedRows

_MOST_STEPS, _GUIDED_STEPS = 12, 4
_ROUGH_ROWS = 2000
_SETTLED = 0.2  # nats still to gain over all rows, far below what a test could notice


class Fit(NamedTuple):
    """A fitted model. Arrays have a first axis of outputs: one, or one per class beyond two.

    ``residuals`` and ``curvature`` are the loss's derivatives by each row's output, times the
    row's weight. ``hessian`` has each output's own block, and ``inverse`` inverts those. ``loss``
    includes the penalty, and ``dispersion`` is the errors' variance (1 for classes).
    """

    design: Floats
    coefficients: Floats
    predictions: Floats
    residuals: Floats
    curvature: Floats
    hessian: Floats
    inverse: Floats
    loss: float
    dispersion: float

    def confined_to(self, terms: Integers) -> Floats:
        """Return the coefficients of some terms, moved to make up for the loss of the others."""
        if terms.size == len(self.design):
            return self.coefficients[:, terms]
        own = self.hessian[:, terms]
        return np.linalg.solve(own[:, :, terms], own @ self.coefficients[:, :, None])[:, :, 0]


class RidgeGLM:
    """The loss of one target. The first row of every design is the unpenalised intercept."""

    def __init__(self, data: WeightedRows) -> None:
        self.data = data
        self._row_weight = data.row_weight.astype(np.float32)
        n_classes = data.n_classes
        self._softmax = n_classes > 2
        # One output for two classes is twice a softmax output, and each row says the least.
        self.ridge = 4.0 if n_classes == 2 else 1.0
        # Softmax has one output too many, so tests made output by output count a share twice.
        self.overlap = 1 - 1 / n_classes if self._softmax else 1.0
        wanted = (
            data.classes == np.arange(n_classes)[:, None] if self._softmax else data.outcome[None]
        )
        self.wanted = wanted.astype(np.float32)

    def null_coefficients(self, n_terms: int) -> Floats:
        """Return the coefficients of the best constant."""
        coefficients = np.zeros((len(self.wanted), n_terms))
        if self.data.n_classes:
            logs = np.log(self.data.shares + 1e-9)
            coefficients[:, 0] = logs if self._softmax else logs[1] - logs[0]
        return coefficients

    def fit(self, design: Floats, coefficients: Floats) -> Fit:
        """Minimise the penalised loss from ``coefficients`` on."""
        penalty = np.full(len(design), self.ridge)
        penalty[0] = 1e-3
        predictions, loss = self._evaluate(design, coefficients, penalty)
        n_rows = design.shape[1]
        # The rows are in random order, so the first of them give the early steps their direction.
        n_rough = 2 if n_rows > 2 * _ROUGH_ROWS and self.data.n_classes else 0
        for number in range(_MOST_STEPS):
            residuals, curvature = self._derivatives(predictions)
            # Across classes the inverse only guides the step, so a rough or an old one will do.
            exact = number >= n_rough and not self._softmax
            if exact or number % _GUIDED_STEPS == 0:
                rows = slice(_ROUGH_ROWS if n_rough and not exact else n_rows)
                hessian = self._hessian(curvature[:, rows] * (n_rows / rows.stop), design, penalty)
                inverse = np.linalg.inv(hessian)
            slope = residuals @ design.T - penalty * coefficients
            step = self._newton_step(design, predictions, inverse, penalty, slope)
            moved = False
            if np.vdot(slope, step) > _SETTLED * self._dispersion(residuals, len(design)):
                for length in (1, 0.5, 0.2, 0.05):
                    tried = self._evaluate(design, coefficients + length * step, penalty)
                    if moved := tried[1] < loss:
                        coefficients, (predictions, loss) = coefficients + length * step, tried
                        break
            # A numeric target's loss is a parabola: one step ends it, and its Hessian never
            # changes.
            if (not moved and (exact or self._softmax)) or self.data.least_squares:
                break
        residuals, curvature = self._derivatives(predictions)
        if self._softmax:
            hessian = self._hessian(curvature, design, penalty)
            inverse = np.linalg.inv(hessian)
        dispersion = self._dispersion(residuals, len(design))
        return Fit(
            design,
            coefficients,
            predictions,
            residuals,
            curvature,
            hessian,
            inverse,
            loss,
            dispersion,
        )

    def partial_information(self, fit: Fit, terms: Floats) -> tuple[Floats, Floats]:
        """Return each output's Hessian of new terms, with the fitted terms projected out.

        Also return the slope that they owe to the ridge: any copy of a fitted term would ease it.
        """
        own = weighted_products(fit.curvature, terms)
        shared = weighted_products(fit.curvature, terms, fit.design)
        floor = 1e-4 * np.eye(len(terms)) * own
        nearly_all_ridge = np.diag([0] + [0.95 * self.ridge] * (len(fit.design) - 1))
        unpenalised = fit.hessian - nearly_all_ridge
        slope = fit.residuals @ fit.design.T
        relief = shared @ np.linalg.solve(unpenalised, slope[:, :, None])
        return own + floor - shared @ fit.inverse @ shared.mT, relief[:, :, 0]

    def _hessian(self, curvature: Floats, design: Floats, penalty: Floats) -> Floats:
        hessian = weighted_products(curvature, design)
        # The relative part keeps float32 rounding from making a collinear design indefinite.
        hessian += np.eye(len(design)) * (penalty + 1e-5 * hessian.diagonal(0, 1, 2))[:, None]
        return hessian

    def _link(self, outputs: Floats) -> tuple[Floats, Floats]:
        """Return the predictions and the log-partition, whose derivative they are."""
        if not self.data.n_classes:
            return outputs, outputs[0] ** 2 / 2
        top = outputs.max(axis=0) if self._softmax else np.maximum(outputs[0], 0)
        odds = np.exp(np.maximum(outputs - top, -30))
        total = odds.sum(axis=0) if self._softmax else odds[0] + np.exp(np.maximum(-top, -30))
        return odds / total, top + np.log(total)

    def _evaluate(
        self, design: Floats, coefficients: Floats, penalty: Floats
    ) -> tuple[Floats, float]:
        outputs = coefficients.astype(np.float32) @ design
        predictions, partition = self._link(outputs)
        losses = partition - (outputs * self.wanted).sum(axis=0)
        return predictions, float(
            losses @ self.data.row_weight + (penalty * coefficients**2).sum() / 2
        )

    def _derivatives(self, predictions: Floats) -> tuple[Floats, Floats]:
        variance = (
            predictions * (1 - predictions) if self.data.n_classes else np.ones_like(predictions)
        )
        return (self.wanted - predictions) * self._row_weight, variance * self._row_weight

    def _dispersion(self, residuals: Floats, n_terms: int) -> float:
        data = self.data
        if not data.least_squares:
            return 1.0
        freedom = max(data.size - n_terms, data.size / 4)
        return max(float(residuals[0] @ residuals[0]) / freedom, 1e-6)

    def _newton_step(
        self, design: Floats, predictions: Floats, inverse: Floats, penalty: Floats, slope: Floats
    ) -> Floats:
        """Solve for the step; across classes by conjugate gradients, guided by ``inverse``."""
        guided = (inverse @ slope[:, :, None])[:, :, 0]
        if not self._softmax:
            return guided
        step, direction, rest = np.zeros_like(slope), guided, slope
        progress = first = np.vdot(rest, guided)
        for _ in range(8):
            if progress <= 0.01 * first:
                break
            moved = (direction.astype(np.float32) @ design) * predictions
            moved -= predictions * moved.sum(axis=0)
            pushed = (moved * self._row_weight) @ design.T + penalty * direction
            length = progress / max(float(np.vdot(direction, pushed)), 1e-30)
            step, rest = step + length * direction, rest - length * pushed
            guided = (inverse @ rest[:, :, None])[:, :, 0]
            progress, before = np.vdot(rest, guided), progress
            direction = guided + progress / before * direction
        return step


def weighted_products(weights: Floats, left: Floats, right: Floats | None = None) -> Floats:
    """Return ``left · diag(weights[k]) · rightᵀ`` for each k; ``right`` defaults to ``left``."""
    products = []
    for own in weights:
        # With many classes, most rows are sure not to be of an output's class, and add nothing.
        doubtful = np.flatnonzero(own > 0.02 * own.mean())
        rows = doubtful if len(weights) > 2 and 3 * doubtful.size < own.size else slice(own.size)
        root = np.sqrt(own[rows], dtype=np.float32)
        scaled = left[:, rows] * root
        products.append(scaled @ (scaled if right is None else right[:, rows] * root).T)
    return np.array(products, np.float64)
