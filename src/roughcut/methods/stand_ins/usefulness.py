"""Whether a stand-in helps a model of the target that was fitted with the real column."""

from collections.abc import Sequence

import numpy as np

from roughcut.arrays import Floats
from roughcut.methods.stand_ins.fitting import MappingFit
from roughcut.methods.stand_ins.scales import Predictor, Response

_STRENGTH = 0.3
_LIKELY, _SURE = 0.5, 2.0  # in standard errors
_NEGLIGIBLE = 0.005  # as a share of the error
_CLOSE = 0.4  # the error of a stand-in with a fidelity of 0.6


class TargetModel:
    """An additive model of the target on kept columns, which predicts each row from the others."""

    def __init__(self, target: Response, kept: Sequence[Predictor]) -> None:
        self._target, self._kept = target, kept
        self._roots = [_root(0.01 * x.straight + _STRENGTH * x.bent) for x in kept]
        blocks = [x.blend.read(root) for x, root in zip(kept, self._roots, strict=True)]
        self._starts = np.cumsum([0, *(block.shape[1] for block in blocks)])
        self._design = design = np.hstack([*blocks, np.ones((target.values.size, 1))])
        self._reach = design @ np.linalg.inv(design.T @ design + np.eye(design.shape[1]))
        self._weights = self._reach.T @ target.scores
        pull = np.einsum("ij,ij->i", self._reach, design)
        self._misses = (target.scores - design @ self._weights) / (1 - pull)[:, None]

    def approves(self, place: int, lost: Response, fits: Sequence[MappingFit]) -> list[bool]:
        """Tell, for each way to rebuild a kept column, whether it beats the plain fill.

        If this model cannot tell the real column from the plain fill either, a close stand-in
        need only do no harm: another model may see more in that column.
        """
        plain = self._losses(place, np.full(lost.values.size, lost.plain))
        matters = _certainty(plain - self._losses(place, lost.values)) > _SURE
        verdicts = []
        for fit in fits:
            gains = plain - self._losses(place, fit.held_out)
            harmless = _certainty(gains + _NEGLIGIBLE * plain.mean()) > -_SURE
            lenient = not matters and fit.error <= _CLOSE
            verdicts.append(harmless if lenient else _certainty(gains) > _LIKELY)
        return verdicts

    def _losses(self, place: int, values: Floats) -> Floats:
        """Return each row's held-out squared error with ``values`` in place of a kept column.

        The second row leaves out a shift of all predictions, which costs a ranking nothing.
        """
        own = slice(self._starts[place], self._starts[place + 1])
        change = self._kept[place].axis.locate(values).read(self._roots[place])
        change -= self._design[:, own]
        pull = np.einsum("ij,ij->i", change, self._reach[:, own])
        misses = self._misses * (1 + pull)[:, None] - change @ self._weights[own]
        both = np.array([misses, misses - misses.mean(axis=0)])
        if self._target.nominal:  # no model is blamed for being surer than certain
            scores = self._target.scores
            both = np.clip(both, scores - scores.max(axis=0), scores - scores.min(axis=0))
        return np.einsum("kij,kij->ki", both, both)


def _certainty(gains: Floats) -> float:
    """Return the lesser of the mean gains, in standard errors."""
    errors = gains.std(axis=1) / np.sqrt(gains.shape[1])
    return float((gains.mean(axis=1) / (errors + 1e-12)).min())


def _root(covariance: Floats) -> Floats:
    sizes, directions = np.linalg.eigh(covariance)
    return directions * np.sqrt(np.maximum(sizes, 0))
