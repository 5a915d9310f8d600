"""LightGBM, with settings that follow from the size of the table and need no tuning."""

from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, softmax
lazy import lightgbm

from roughcut.arrays import Floats, Integers
from roughcut.measures.survival import RiskSets

BOOSTED = "boosted trees (LightGBM)"
_ROUNDS, _RATE = 60, 0.15
# With a tree for each class in every round, fewer and longer steps do as well.
_MULTICLASS_ROUNDS, _MULTICLASS_RATE = 18, 0.4
_LEAST_ROUNDS = 3
# One thread a model: OpenMP's threads hang in a forked child, so models run side by side instead.
FIXED = {
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbosity": -1,
    "max_bin": 63,
    "min_data_in_bin": 1,
    "bin_construct_sample_cnt": 20_000,
    "max_cat_threshold": 16,
}
# Censored times hold less evidence than their rows suggest, so the steps are short.
_CENSORED = {"objective": "none", "learning_rate": 0.07, "max_delta_step": 2}


class Trees:
    """Trees that boost on from the raw scores ``start``, for a ``share`` of the usual rounds.

    ``y`` holds class numbers, or standardised numbers if ``n_classes`` is 0. Raw scores are rows x
    outputs: one output, or one per class beyond two. If ``censored``, ``y`` holds times that are
    negative where no event was seen, and the loss is that of Cox.
    """

    def __init__(
        self,
        X: Floats,
        y: Floats,
        weights: Floats,
        n_classes: int,
        categorical: Integers,
        start: Floats,
        share: float = 1,
        *,
        censored: bool = False,
    ) -> None:
        settings, rounds = _settings(y.size, n_classes)
        slopes = None
        if censored:
            settings |= _CENSORED
            slopes = partial(_cox_slopes, RiskSets(y, weights / weights.mean()))
        data = lightgbm.Dataset(
            X,
            y,
            weight=weights / weights.mean(),
            init_score=start if n_classes > 2 else start[:, 0],
            categorical_feature=categorical.tolist(),
            params=settings,
        )
        self._booster = lightgbm.Booster(settings, data)
        for _ in range(max(round(share * rounds), _LEAST_ROUNDS)):
            if self._booster.update(fobj=slopes):  # no split is left
                break
        self._booster.free_dataset()

    def raw(self, X: Floats) -> Floats:
        """Return what the trees add to the scores they started from."""
        return np.reshape(self._booster.predict(X, raw_score=True, num_threads=1), (len(X), -1))

    @property
    def gains(self) -> Floats:
        """Return the fall in training loss that is owed to each term."""
        return self._booster.feature_importance("gain")


def _cox_slopes(sets: RiskSets, scores: Floats, _: Any) -> tuple[Floats, Floats]:
    expected = sets.at(scores).expected
    return expected - sets.events, expected


def prior(y: Floats, weights: Floats, n_classes: int) -> Floats:
    """Return the raw scores of the best constant."""
    if not n_classes:
        return np.array([np.average(y, weights=weights)])
    logs = np.log(np.bincount(y.astype(np.intp), weights, n_classes) / weights.sum() + 1e-9)
    return logs if n_classes > 2 else logs[1:] - logs[0]


def link(raw: Floats, n_classes: int) -> Floats:
    """Turn raw scores into one number a row, or into rows x classes of probabilities."""
    if n_classes == 2:
        return expit(raw * [-1, 1])
    return softmax(raw, axis=1) if n_classes else raw[:, 0]


def _settings(n_rows: int, n_classes: int) -> tuple[dict[str, Any], int]:
    many = n_classes > 2
    least = int(np.clip(n_rows // (8 * max(n_classes, 3)), 1, 20))
    return FIXED | {
        "objective": "multiclass" if many else "binary" if n_classes else "l2",
        "num_class": n_classes if many else 1,
        "learning_rate": _MULTICLASS_RATE if many else _RATE,
        "num_leaves": int(np.clip(n_rows**0.5 / 5, 4, 31)),
        "min_data_in_leaf": least,
        "min_data_per_group": 3 * least,
        "cat_smooth": least,
        "lambda_l2": float(np.clip(n_rows / (100 * (n_classes**2 / 4 if many else 1)), 1, 30)),
        # A rare class has so little curvature that its Newton steps would overshoot.
        "max_delta_step": 3 if n_classes else 0,
    }, _MULTICLASS_ROUNDS if many else _ROUNDS
