"""Fuzzy-rough nearest neighbours."""

from collections.abc import Sequence
from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.docstrings import documented
from roughcut.errors import check_choice
from roughcut.kernels.workers import Workers, spans
from roughcut.measures.class_neighbours import ClassNeighbours
from roughcut.measures.fuzzy_sets import owa_weights
from roughcut.methods.classifier import TableClassifier
from roughcut.methods.rough.axes import Axes
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.counts import code_rows
from roughcut.prepare.reservoir import row_hashes
from roughcut.sources.memory import conform
from roughcut.table.table import MemoryTable

WEIGHTINGS = ("equal", "relevance")
# In the order that settles ties.
_SIZES = (20, 10, 40, 5, 3)
_TRIAL_ROWS = 1000
_BATCH_ROWS, _BATCH_CELLS, _BATCHES_PER_REPORT = 128, 1 << 20, 16


class FuzzyNeighbours(NamedTuple):
    """The training rows as ``neighbours`` on ``axes``, whose columns have these ``weights``."""

    axes: Axes
    weights: Floats
    neighbours: ClassNeighbours

    @classmethod
    def of(cls, table: MemoryTable, columns: Integers, weights: Floats) -> Self:
        """Keep the columns that have a weight."""
        axes, weights = Axes.of(table, columns[weights > 0]), weights[weights > 0] / weights.sum()
        points = axes.locate(table.values(axes.columns), weights)
        return cls(axes, weights, ClassNeighbours(points, axes.caps(weights), table.classes()))

    def memberships(self, table: MemoryTable, owas: Sequence[Any], *, own: bool = False) -> Floats:
        """Return OWA weights x rows x classes. With ``own``, a row is not its own neighbour."""
        count = max(owa_weights(owa).size for owa in owas) + own
        sizes, classes = self.neighbours.sizes, table.classes()

        def of_batch(rows: slice) -> Floats:
            points = self.axes.locate(table.values(self.axes.columns, rows), self.weights)
            least = self.neighbours.least_distances(points, count)
            if own:  # the farthest row of a small class takes the place that falls free
                mine = np.arange(len(least)), classes[rows]
                last = np.clip(sizes[classes[rows], None] - 1, 1, count - 1)
                ranks = np.minimum(np.arange(1, count + 1), last)
                least[mine] = np.take_along_axis(least[mine], ranks, 1)
            return np.array([self.neighbours.memberships(least, owa) for owa in owas])

        batches = spans(table.n_rows, min(_BATCH_ROWS, _BATCH_CELLS // (count * sizes.size)))
        work = table.n_rows * int(sizes.sum()) * self.weights.size
        found = table.workers.in_waves(
            "Finding neighbours", of_batch, batches, work, _BATCHES_PER_REPORT
        )
        return np.concatenate([np.empty((len(owas), 0, sizes.size)), *found], axis=1)


@documented
class FuzzyRoughClassifier(TableClassifier):
    """Give a row the class to whose fuzzy-rough approximations it belongs most (FRNN).

    Its membership of the upper one is how near the class's rows are, and of the lower one how far
    those of other classes are, each as an ordered weighted average. The model holds the training
    rows, as numbers and codes. See ``docs/methods/classifiers.md``.

    Parameters
    ----------
    owa : int or list of float, optional
        Average so many nearest rows, with weights that fall in equal steps, or with these weights.
        By default 3 to 40, whichever has the best leave-one-out accuracy.
    weighting : {"auto", "equal", "relevance"}, default="auto"
        Give each column's range the same weight, or weigh it by its information about the class.
        ``"auto"`` takes the more accurate.

    Attributes
    ----------
    classes_ : ndarray
    columns_ : list
        The columns that the model uses. A frame needs only these to predict.
    owa_ : ndarray
        The weights of the nearest rows, the very nearest first.
    weights_ : dict
        Each of those columns' share of the distance.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> FuzzyRoughClassifier().fit(X, y).predict(X[[0, 60, 120]])
    array([0, 1, 2])
    """

    def __init__(
        self,
        owa: int | Sequence[float] | None = None,
        *,
        weighting: str = "auto",
        screen: bool = True,
        exclude: Any = None,
        categorical: Any = None,
        missing_values: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.owa = owa
        self.weighting = weighting
        self.screen = screen
        self.exclude = exclude
        self.categorical = categorical
        self.missing_values = missing_values
        self.n_jobs = n_jobs

    @classmethod
    def as_published(cls, **options: Any) -> Self:
        """Return FRNN as fuzzy-rough-learn has it: 20 neighbours, and every column alike.

        Parameters
        ----------
        **options
            Any other parameter of the class.

        Returns
        -------
        FuzzyRoughClassifier
            Not yet fitted.
        """
        return cls(20, weighting="equal", screen=False).set_params(**options)

    def fit(self, X: Any, y: Any) -> Self:
        """Store the rows. ``y`` is the target, or its name in ``X``.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_choice("weighting", self.weighting, ("auto", *WEIGHTINGS))
        owas = _SIZES if self.owa is None else [copy(self.owa)]
        with Workers(self.n_jobs) as workers:
            table = self._read_classified(X, y, workers)
            columns = self._usable_columns(table) if self.screen else self._candidates(table)
            models = [
                FuzzyNeighbours.of(table, columns, _column_weights(table, columns, weighting))
                for weighting in WEIGHTINGS
                if self.weighting in ("auto", weighting)
            ]
            best, size = (
                _most_accurate(table, models, owas) if len(models) * len(owas) > 1 else (0, 0)
            )
        self._model, self.owa_ = models[best], owa_weights(owas[size])
        self._owa = owas[size]
        used = self._model.axes.columns
        self._use(used)
        names = [table.schema.names[column] for column in used.tolist()]
        self.weights_ = dict(zip(names, self._model.weights.tolist(), strict=True))
        return self

    def memberships(self, X: Any) -> Floats:
        """Return the mean of each row's upper and lower approximation, for each class.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            From 0 to 1, in the order of ``classes_``. ``predict_proba`` scales them to sum to 1.
        """
        self._fitted("_model")
        with Workers(self.n_jobs) as workers:
            return self._memberships(X, workers)[:, self._class_order]

    def _shares(self, X: Any, workers: Workers) -> Floats:
        memberships = self._memberships(X, workers)
        return memberships / memberships.sum(axis=1, keepdims=True)

    def _memberships(self, X: Any, workers: Workers) -> Floats:
        columns, owner = self._model.axes.columns.tolist(), type(self).__name__
        table = conform(X, self._schema, columns, workers, owner, mark_unseen=True)
        return self._model.memberships(table, [self._owa])[0]


def _column_weights(table: MemoryTable, columns: Integers, weighting: str) -> Floats:
    equal = np.ones(columns.size)
    if weighting == "equal":
        return equal
    coded = code_rows(table, fit_bins(table, columns, "frequency", None))
    weights = np.sqrt(np.maximum(coded.information(coded.partition([])).excess, 0))
    return weights if weights.any() else equal


def _most_accurate(
    table: MemoryTable, models: list[FuzzyNeighbours], owas: Sequence[Any]
) -> tuple[int, int]:
    """Return the places of the best model and OWA weights, by leaving out some rows in turn."""
    trial = table.take(np.argsort(row_hashes(table, models[0].axes.columns, 0))[:_TRIAL_ROWS])
    winners = np.array([x.memberships(trial, owas, own=True).argmax(axis=2) for x in models])
    return divmod(int((winners == trial.classes()).sum(axis=2).argmax()), len(owas))
