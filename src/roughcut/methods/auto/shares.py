"""Shares of the target's variance that columns explain, by weighted least squares.

A number enters by its value and its curved terms, a category by the mean of each of its values.
Shares are adjusted for the degrees of freedom, so that noise explains about 0.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.special import chdtrc

from roughcut.arrays import Floats
from roughcut.methods.auto.rows import WeightedRows
from roughcut.methods.auto.settings import MOST_INDICATORS


class Share(NamedTuple):
    """An adjusted share of the target's variance, and the probability of so large a one."""

    share: float
    p_value: float


class LeastSquares:
    """Series are outputs x rows, centred and scaled by the root of each row's weight.

    A basis has orthonormal rows of that kind.
    """

    def __init__(self, data: WeightedRows) -> None:
        self._data, self._root = data, np.sqrt(data.row_shares)
        outputs = data.classes == np.arange(data.n_classes)[:, None]
        outputs = outputs[int(data.n_classes == 2) :] if data.n_classes else data.outcome[None]
        outputs = (outputs - (outputs @ data.row_shares)[:, None]) * self._root
        self.target = (outputs / (np.linalg.norm(outputs) or 1)).astype(np.float32)
        self.n_rows = data.row_shares.size

    def of_terms(self, terms: Floats) -> Floats:
        """Return the basis of centred terms."""
        return _orthonormal(terms * self._root)

    def of_labels(self, values: Floats) -> Any:
        """Return the basis of a category, which is sparse and includes the constant."""
        codes = np.unique(values, return_inverse=True)[1]
        entries = self._root / np.sqrt(np.bincount(codes, self._data.row_shares))[codes]
        return csr_array((entries.astype(np.float32), (codes, np.arange(codes.size))))

    def fitted(self, basis: Any, series: Floats) -> Floats:
        """Return the part of ``series`` that a column accounts for."""
        return (basis.T @ (basis @ series.T)).T

    def explained(self, basis: Any, series: Floats) -> Share:
        """Return what a column explains of the target, or of its residuals."""
        total, freedom = float(np.vdot(series, series)), max(_freedom(basis), 1)
        found = float(np.square(basis @ series.T).sum())
        noise = max(total - found, 1e-9) / max(self._data.size - 1 - freedom, 1)
        # Classes of unlike size vary unequally, and so count as fewer outputs.
        gram = series @ series.T
        outputs = total**2 / max(float(np.vdot(gram, gram)), 1e-30)
        p_value = chdtrc(freedom * max(outputs, 1), found / noise * outputs)
        return Share(max(found - freedom * noise, 0), float(p_value))

    def held(self, basis: Any, series: Floats) -> tuple[Floats, Floats]:
        """Return the adjusted share of each of some series that a column holds, and its p-value."""
        freedom, size = max(_freedom(basis), 1), self._data.size
        shares = np.square(basis @ series.T).sum(axis=0) / (np.vecdot(series, series) + 1e-30)
        adjusted = 1 - (1 - shares) * (size - 1) / max(size - 1 - freedom, 1)
        return adjusted.clip(0, 1), chdtrc(freedom, size * shares)

    def in_turn(self, bases: list[Any]) -> tuple[list[float], Floats]:
        """Return what each column adds to those before it, and the residuals that all leave."""
        residuals, earlier = self.target, np.empty((0, self.n_rows), np.float32)
        left, freedom, size = [1.0], 0, self._data.size
        for basis in bases:
            if issparse(basis) and basis.shape[0] > 2 * MOST_INDICATORS:  # too large to make dense
                freedom += _freedom(basis)
            else:
                basis = basis.toarray() if issparse(basis) else basis
                basis = basis - np.outer(basis @ self._root, self._root)
                basis = _orthonormal(basis - basis @ earlier.T @ earlier, 1)
                earlier, freedom = np.vstack([earlier, basis]), freedom + len(basis)
            residuals = residuals - self.fitted(basis, residuals)
            left.append(
                float(np.vdot(residuals, residuals)) * (size - 1) / max(size - 1 - freedom, 1)
            )
        return (-np.diff(np.minimum.accumulate(left)) + 0.0).tolist(), residuals


def _freedom(basis: Any) -> int:
    return basis.shape[0] - issparse(basis)


def _orthonormal(series: Floats, scale: float | None = None) -> Floats:
    variances, axes = np.linalg.eigh((series @ series.T).astype(np.float64))
    useful = variances > 1e-4 * (scale or variances[-1]) + 1e-12
    return (axes[:, useful] / np.sqrt(variances[useful])).T.astype(np.float32) @ series
