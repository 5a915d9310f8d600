"""A model fitted on some columns: the boosted one, or any of scikit-learn's kind."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter
lazy from sklearn.linear_model import LogisticRegression, Ridge

from roughcut.arrays import Array, Floats
from roughcut.errors import InputError
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.counts import code_rows
from roughcut.prepare.sample import first_rows
from roughcut.scoring.boosting import Trees, link, prior
from roughcut.scoring.cox import CoxModel
from roughcut.scoring.encoding import Encoding
from roughcut.scoring.metrics import row_losses
from roughcut.scoring.raw_frames import for_columns, raw_frame, wants_raw_frame
from roughcut.table.schema import SURVIVAL, Target
from roughcut.table.table import FOLLOW_UP, MemoryTable

_MOST_SHUFFLED_ROWS = 3000
_MOST_BOOSTED_COLUMNS = 8192


def choose_model(target: Target, wanted: Any) -> Any:
    """Return the estimator that ``wanted`` is or names; None for the boosted model."""
    if wanted is None or wanted == "boosted":
        return None
    if target.task == SURVIVAL:
        if wanted != "linear":
            raise InputError(f"For survival, model must be 'boosted' or 'linear', not {wanted!r}.")
        return CoxModel()
    if wanted == "linear":
        return LogisticRegression(max_iter=500) if target.classes else Ridge()
    if isinstance(wanted, type) or not hasattr(wanted, "__sklearn_tags__"):
        raise InputError(
            f"model must be 'boosted', 'linear' or a scikit-learn estimator, not {wanted!r}."
        )
    if not (is_classifier if target.classes else is_regressor)(wanted):
        raise InputError(
            f"The task is {target.task}, which {type(wanted).__name__} cannot do; "
            "pass another model, or set task."
        )
    return wanted


class Learner:
    """Training rows and an ``estimator``, by default the boosted one, to fit on any columns."""

    def __init__(self, train: MemoryTable, estimator: Any = None) -> None:
        assert train.target is not None
        self.train, self.estimator, self.classes = train, estimator, train.target.classes
        self.encoding = Encoding(train, for_trees=estimator is None)
        self.y, self.weights = train.truth(), train.row_weights()

    def fit(self, columns: Sequence[int]) -> BoostedModel | GivenModel:
        """Fit on ``columns``, whose order makes no difference. None give the best constant."""
        ordered = sorted(columns, key=self.train.schema.tie_rank.item)
        if self.estimator is None or not ordered or not np.ptp(self.y):
            return BoostedModel(self, self._promising(ordered) if np.ptp(self.y) else [])
        return GivenModel(self, ordered)

    def _promising(self, columns: list[int]) -> list[int]:
        """Of very many columns, keep those that are the most informative on the training rows.

        The trees have room for a few hundred, but would take as long over each of the others.
        """
        if len(columns) <= _MOST_BOOSTED_COLUMNS:
            return columns
        counted = code_rows(self.train, fit_bins(self.train, columns, "frequency", None))
        best = np.argsort(-counted.information().excess, kind="stable")[:_MOST_BOOSTED_COLUMNS]
        return [columns[place] for place in np.sort(best).tolist()]


class BoostedModel:
    """Boosted trees. With ``start``, raw scores of the training rows, they boost on from there."""

    def __init__(
        self, learner: Learner, columns: list[int], start: Floats | None = None, share: float = 1
    ) -> None:
        self.columns, self._learner, self._n_classes = columns, learner, len(learner.classes)
        y, weights = learner.y, learner.weights
        # LightGBM holds its labels in single precision.
        censored = learner.train.has(FOLLOW_UP)
        self._origin = 0 if learner.classes or censored else float(np.median(y))
        self._unit = 1 if learner.classes or censored else float(np.ptp(y)) or 1
        y = (y - self._origin) / self._unit
        self._prior = prior(y, weights, self._n_classes) * (start is None and not censored)
        self._trees: Trees | None = None
        if columns:
            matrix, self._owners, categorical = learner.encoding.design(columns)
            start = np.tile(self._prior, (y.size, 1)) if start is None else start
            self._trees = Trees(
                matrix, y, weights, self._n_classes, categorical, start, share, censored=censored
            )

    def raw(self, rows: MemoryTable | None = None) -> Floats:
        """Return the raw scores of some rows, less any ``start``; by default the training rows."""
        if self._trees is None:
            return np.tile(self._prior, ((rows or self._learner.train).n_rows, 1))
        matrix = self._learner.encoding.design(self.columns, rows).matrix
        return self._prior + self._trees.raw(matrix)

    def predictions(self, raw: Floats) -> Floats:
        """Turn raw scores into predictions."""
        return link(raw, self._n_classes) * self._unit + self._origin

    def predict(self, rows: MemoryTable) -> Floats:
        """Return one number a row, or rows x classes of probabilities."""
        return self.predictions(self.raw(rows))

    def importances(self, test: MemoryTable) -> dict[int, float]:
        """Return the fall in training loss that is owed to each column.

        That leaves the ``test`` rows unseen, to score without bias what is chosen by these figures.
        """
        gains = np.bincount(self._owners, self._trees.gains).tolist() if self._trees else []
        return dict(zip(self.columns, gains, strict=True))


class GivenModel:
    """The user's estimator. It sees the target's own labels."""

    def __init__(self, learner: Learner, columns: list[int]) -> None:
        self.columns, self._learner = columns, learner
        self._raw = wants_raw_frame(learner.estimator)
        self._labels = np.array(learner.classes)
        self._model = clone(learner.estimator)
        if self._raw:
            for_columns(self._model, learner.train.schema, columns)
        y = self._labels[learner.y.astype(np.intp)] if learner.classes else learner.y
        X, weights = self._input(None), learner.weights
        if not np.ptp(weights):
            self._model.fit(X, y)
        elif name := _weight_parameter(self._model):
            self._model.fit(X, y, **{name: weights / weights.mean()})
        else:  # a model that takes no weights gets the rows in proportion to them
            rows = np.random.default_rng(0).choice(y.size, y.size, p=weights / weights.sum())
            self._model.fit(self._input(learner.train.take(rows)), y[rows])

    def predict(self, rows: MemoryTable) -> Floats:
        """Return one number a row, or rows x classes of probabilities."""
        return self._predict(self._input(rows))

    def importances(self, test: MemoryTable) -> dict[int, float]:
        """Return how much the loss on some ``test`` rows rises as each column is shuffled."""
        rows = first_rows(test, _MOST_SHUFFLED_ROWS)
        weights = rows.row_weights()
        plain = row_losses(self.predict(rows), rows)
        rises = [float((row_losses(x, rows) - plain) @ weights) for x in self._shuffled(rows)]
        return dict(zip(self.columns, rises, strict=True))

    def _shuffled(self, rows: MemoryTable) -> Iterator[Floats]:
        order = np.random.default_rng(0).permutation(rows.n_rows)
        if self._raw:
            rows = rows.copy(np.arange(rows.n_rows))
            for column in self.columns:
                yield self.predict(rows.with_vectors({column: rows.values([column], order)[0]}))
            return
        matrix, owners, _ = self._learner.encoding.design(self.columns, rows)
        for place in range(len(self.columns)):
            own = matrix[:, owners == place]
            matrix[:, owners == place] = own[order]
            yield self._predict(matrix)
            matrix[:, owners == place] = own

    def _predict(self, X: Array) -> Floats:
        model = self._model
        if not self._labels.size:
            return np.ravel(model.predict(X)).astype(float)
        if hasattr(model, "predict_proba"):
            found = model.predict_proba(X)
        elif hasattr(model, "decision_function"):
            margins = model.decision_function(X)
            found = softmax(margins if margins.ndim > 1 else np.outer(margins, [0, 1]), axis=1)
        else:
            found = model.predict(X)[:, None] == model.classes_
        return found @ (np.asarray(model.classes_)[:, None] == self._labels).astype(float)

    def _input(self, rows: MemoryTable | None) -> Array:
        if self._raw:
            return raw_frame(rows or self._learner.train, self.columns)
        return self._learner.encoding.design(self.columns, rows).matrix


def _weight_parameter(model: Any) -> str | None:
    if isinstance(model, Pipeline):
        step, last = model.steps[-1]
        return (inner := _weight_parameter(last)) and f"{step}__{inner}"
    return "sample_weight" if has_fit_parameter(model, "sample_weight") else None
