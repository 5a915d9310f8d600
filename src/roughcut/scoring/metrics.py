"""Scores of predictions, in which more is always better."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from inspect import isfunction, signature
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer, get_scorer_names, make_scorer

from roughcut.arrays import Array, Floats, Integers
from roughcut.errors import InputError
from roughcut.measures.auc import auc
from roughcut.measures.survival import concordance, deviances
from roughcut.table.schema import SURVIVAL, Target
from roughcut.table.table import FOLLOW_UP, MemoryTable

METRIC_NAMES = {
    "auc": "AUC",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "r2": "R²",
    "purity": "purity",
}
_LOSSES = ("_loss", "_error", "_deviance")


@dataclass(frozen=True)
class Metric:
    """A function of predictions, truth and weights, and the ``perfect`` score if that is known.

    Predictions are one number a row, or rows x classes of probabilities. A score is NaN where the
    rows leave it undefined.
    """

    key: str
    score: Callable[[Floats, Floats, Floats], float]
    perfect: float | None = 1

    @property
    def name(self) -> str:
        """Return the name that people know it by."""
        return metric_name(self.key)


def metric_name(key: str) -> str:
    """Return the name that people know a metric by."""
    return METRIC_NAMES.get(key, key)


def choose_metric(target: Target, wanted: Any = None) -> Metric:
    """Return AUC for two classes, accuracy for more and R² for numbers, or the one ``wanted``.

    That is one of our names, or one of scikit-learn's scorers or metrics, itself or by its name.
    """
    # scikit-learn's metrics spend longer checking their input than a small model takes to fit.
    own = {"accuracy": _accuracy, "balanced_accuracy": _balanced} if target.classes else {"r2": _r2}
    own = {"auc": _auc} | own if len(target.classes) == 2 else own
    if target.task == SURVIVAL:
        if wanted not in (None, "concordance"):
            raise InputError(f"Survival is scored by 'concordance', not by {wanted!r}.")
        return Metric("concordance", concordance)
    wanted = _as_scorer(wanted)
    if callable(wanted):
        function = getattr(wanted, "_score_func", wanted)
        name = "neg_" * (getattr(wanted, "_sign", 1) < 0) + getattr(function, "__name__", "score")
        return Metric(name, partial(_replayed, wanted, np.array(target.classes)), None)
    key = next(iter(own)) if wanted is None else "auc" if wanted == "roc_auc" else wanted
    if isinstance(key, str) and key in own:
        return Metric(key, own[key])
    if wanted not in get_scorer_names() or key in METRIC_NAMES:
        raise InputError(
            f"For this target, metric must be one of {', '.join(map(repr, own))}, or one of "
            f"scikit-learn's scorers, not {wanted!r}."
        )
    replayed = partial(_replayed, get_scorer(key), np.arange(len(target.classes)))
    return Metric(key, replayed, 0 if key.startswith("neg_") else 1)


def _as_scorer(wanted: Any) -> Any:
    """Turn a metric such as ``log_loss``, or its name, into a scorer or the name of one."""
    if isinstance(wanted, str):
        return f"neg_{wanted}" if f"neg_{wanted}" in get_scorer_names() else wanted
    if not isfunction(wanted) or next(iter(signature(wanted).parameters), "") not in (
        "y_true",
        "y1",
    ):
        return wanted
    names = [x for x in get_scorer_names() if get_scorer(x)._score_func is wanted]
    loss = wanted.__name__.endswith(_LOSSES)
    return min(names, key=len) if names else make_scorer(wanted, greater_is_better=not loss)


def row_losses(predictions: Floats, rows: MemoryTable) -> Floats:
    """Return each row's log loss or squared error, which vary less than AUC or accuracy do."""
    truth = rows.truth()
    if rows.has(FOLLOW_UP):
        return deviances(predictions, truth)
    if predictions.ndim == 1:
        return (predictions - truth) ** 2
    return -np.log(predictions[np.arange(truth.size), truth.astype(np.intp)] + 1e-4)


def _auc(predictions: Floats, truth: Floats, weights: Floats) -> float:
    return auc(predictions[:, 1], truth, weights) if np.ptp(truth) else np.nan


def _accuracy(predictions: Floats, truth: Floats, weights: Floats) -> float:
    return float(np.average(predictions.argmax(axis=1) == truth, weights=weights))


def _balanced(predictions: Floats, truth: Floats, weights: Floats) -> float:
    classes = truth.astype(np.intp)
    return _accuracy(predictions, truth, weights / np.bincount(classes, weights)[classes])


def _r2(predictions: Floats, truth: Floats, weights: Floats) -> float:
    if not (unit := np.ptp(truth)):
        return np.nan
    spread = weights @ ((truth - np.average(truth, weights=weights)) / unit) ** 2
    return float(1 - weights @ ((truth - predictions) / unit) ** 2 / spread)


class _ReplayedRegressor(RegressorMixin, BaseEstimator):
    """Lets a scorer ask for predictions that were made before: they are its ``X``."""

    def predict(self, X: Floats) -> Floats:
        return X


class _ReplayedClassifier(ClassifierMixin, BaseEstimator):
    def __init__(self, labels: Array, order: Integers) -> None:
        self.labels, self.order, self.classes_ = labels, order, labels[order]

    def predict(self, X: Floats) -> Array:
        return self.labels[X.argmax(axis=1)]

    def predict_proba(self, X: Floats) -> Floats:
        return X[:, self.order]


def _replayed(
    scorer: Any, labels: Array, predictions: Floats, truth: Floats, weights: Floats
) -> float:
    model: Any = _ReplayedRegressor()
    function = getattr(scorer, "_score_func", scorer)
    if np.ptp(weights) and "sample_weight" not in signature(function).parameters:
        rows = np.random.default_rng(0).choice(truth.size, truth.size, p=weights / weights.sum())
        predictions, truth, weights = predictions[rows], truth[rows], np.ones(rows.size)
    if labels.size:
        # Scorers of probabilities want to see each class that the model knows, and no other.
        present = np.unique(truth).astype(np.intp)
        if present.size < 2:
            return np.nan
        model = _ReplayedClassifier(labels, present[np.argsort(labels[present])])
        predictions = predictions / predictions[:, present].sum(axis=1, keepdims=True).clip(1e-300)
        truth = labels[truth.astype(np.intp)]
    weighted = {"sample_weight": weights} if np.ptp(weights) else {}
    try:
        return float(scorer(model, predictions, truth, **weighted))
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"The metric cannot score this target: {error}") from error
