"""Classifies a row by the training patterns nearest to it."""

from functools import cache
from typing import Any, Self

import numpy as np

from roughcut.arrays import Array, Floats, Integers
from roughcut.docstrings import documented
from roughcut.errors import InputError, check_choice, check_count
from roughcut.kernels.workers import Workers
from roughcut.methods.classifier import TableClassifier
from roughcut.methods.intervals.model import N_NEIGHBORS, SEARCHES, PatternModel
from roughcut.methods.intervals.ranges import describe_span
from roughcut.methods.intervals.relevance import PUBLISHED, IntervalRule, Intervals
from roughcut.results.classification import Pattern
from roughcut.sources.frames import library_of, make_frame
from roughcut.sources.memory import conform
from roughcut.table.table import MemoryTable


@documented
class PatternClassifier(TableClassifier):
    """Store the training rows as patterns of intervals in a trie, and let near patterns vote.

    The trie's levels are the columns in the order of ``IntervalSelector``'s ranking. See
    Serendero and Toro, IADIS e-Society (2003), and ``docs/methods/intervals.md``.

    Parameters
    ----------
    search : {"nearest", "greedy"}, default="nearest"
        ``"nearest"`` finds the truly nearest patterns of every class, with the levels weighed by
        relevance. ``"greedy"`` descends twice and compares the two patterns on six criteria.
    n_neighbors : int, default=20
        For ``"nearest"``: the patterns of this many rows vote, and all that are as near.
    weighting : {"excess", "accuracy"}, default="excess"
        For ``"greedy"``: a criterion weighs its leave-one-out accuracy, or only what that adds
        to always taking the first pattern.
    ranked : bool, default=True
        If false, the levels are not ranked; with ``screen=False`` they keep the input's order.
    n_bins : int or dict, optional
        By default 4 to 32, growing with the rows.
    phi : float, optional
        Above 0 and at most 1. By default 0.7 for two classes, else ``3.5 / (classes + 2.5)``,
        and lower if even the most telling column would score 0.
    binning : {"auto", "width", "frequency", "mdl"}, default="auto"
        ``"auto"`` cuts equal widths, or equal sizes where one interval would hold most rows.
        Except under ``"width"``, a column with at most ``n_bins`` values keeps them.
    balanced : bool, default=True
        Weigh rows so that every class counts the same.
    min_rows : int, default=5
        The fewest rows of a semi-exclusive interval.
    beat_chance : bool, default=True
        Leave out intervals and columns that shuffled classes could have given.

    Attributes
    ----------
    classes_ : ndarray
    columns_ : list
        The columns that the trie uses. A frame needs only these to predict.
    levels_ : list
        The same, top level first.
    weights_ : ndarray
        Of the levels for ``"nearest"``, and of the six criteria for ``"greedy"``.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> PatternClassifier().fit(X, y).predict(X[[0, 60, 120]])
    array([0, 1, 2])
    """

    def __init__(
        self,
        search: str = "nearest",
        *,
        n_neighbors: int = N_NEIGHBORS,
        weighting: str = "excess",
        ranked: bool = True,
        phi: float | None = None,
        n_bins: Any = None,
        binning: str = "auto",
        balanced: bool = True,
        min_rows: int = 5,
        beat_chance: bool = True,
        screen: bool = True,
        categorical: Any = None,
        missing_values: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.search = search
        self.n_neighbors = n_neighbors
        self.weighting = weighting
        self.ranked = ranked
        self.phi = phi
        self.n_bins = n_bins
        self.binning = binning
        self.balanced = balanced
        self.min_rows = min_rows
        self.beat_chance = beat_chance
        self.screen = screen
        self.categorical = categorical
        self.missing_values = missing_values
        self.n_jobs = n_jobs

    @classmethod
    def as_published(cls, **parameters: Any) -> Self:
        """Return the paper's classifier: two greedy patterns, six criteria, accuracy weights.

        Parameters
        ----------
        **parameters
            Any other parameter of the class.

        Returns
        -------
        PatternClassifier
            Not yet fitted.
        """
        published = {**PUBLISHED, "search": "greedy", "weighting": "accuracy", "screen": False}
        return cls(**{**published, **parameters})

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from ``X``, a frame or array. ``y`` is the target, or its name in ``X``.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_choice("search", self.search, SEARCHES)
        check_choice("weighting", self.weighting, ("excess", "accuracy"))
        check_count("n_neighbors", self.n_neighbors, 1)
        rule = IntervalRule.of(self)
        with Workers(self.n_jobs) as workers:
            table = self._read_classified(X, y, workers)
            self._model = PatternModel(
                Intervals.of(table, self._usable_columns(table), rule),
                self.search,
                weighting=self.weighting,
                n_neighbors=self.n_neighbors,
                ranked=self.ranked,
            )
        self._use(self._model.bins.columns)
        self.weights_ = self._model.weights
        self.levels_ = [table.schema.names[column] for column in self._model.bins.columns]
        return self

    def explain(self, X: Any) -> Any:
        """Return a frame of the patterns that decide each row of ``X``, most say first.

        It has the ``row``'s position, the pattern's ``class`` as text, its training ``rows``, its
        ``share`` of the vote, its ``distance`` (all six criteria for ``"greedy"``) and the
        ``pattern`` in words.

        Returns
        -------
        frame
            One row for each row of ``X`` and pattern.
        """
        model = self._fitted("_model")

        def tabulate(votes: Any, rows: slice) -> dict[str, Array]:
            share = votes.weights / np.bincount(votes.queries, votes.weights)[votes.queries]
            order = np.lexsort((-share, votes.queries))
            columns = {"row": votes.queries + rows.start, "leaf": votes.leaves, "share": share}
            return {name: values[order] for name, values in (columns | votes.figures).items()}

        with Workers(self.n_jobs) as workers:
            parts = model.map_votes(tabulate, self._conform(X, workers))
        if not parts:
            raise InputError("The table has no rows.")
        figures = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        leaves = figures.pop("leaf")
        classes = self.classes_[np.argsort(self._class_order)].astype(str)
        columns = {"row": figures.pop("row"), "class": classes[model.trie.labels[leaves]]}
        columns |= {"rows": model.trie.sizes[leaves], **figures}
        types = {x: {"i": int, "f": float}.get(columns[x].dtype.kind, str) for x in columns}
        plain = {name: values.tolist() for name, values in columns.items()}
        plain["pattern"], types["pattern"] = self._describe(leaves), str
        return make_frame(plain, library_of(X), types)

    def commonest_patterns(self, count: int = 10) -> list[Pattern]:
        """Return the patterns that most training rows of one class share.

        Parameters
        ----------
        count : int, default=10
            At most so many.

        Returns
        -------
        list of Pattern
            Each with its ``intervals`` in words, its class as ``label``, and its ``rows``.
        """
        check_count("count", count, 1)
        trie = self._fitted("_model").trie
        leaves = np.argsort(-trie.sizes, kind="stable")[:count]
        labels = self.classes_[np.argsort(self._class_order)][trie.labels[leaves]].tolist()
        return list(map(Pattern, self._describe(leaves), labels, trie.sizes[leaves].tolist()))

    def _shares(self, X: Any, workers: Workers) -> Floats:
        return self._model.shares(self._conform(X, workers))

    def _conform(self, X: Any, workers: Workers) -> MemoryTable:
        columns = self._model.bins.columns.tolist()
        return conform(X, self._schema, columns, workers, type(self).__name__)

    def _describe(self, leaves: Integers) -> list[str]:
        model = self._model

        @cache
        def word(level: int, code: int) -> str:
            span = describe_span(model.bins, self._schema, level, code, code)
            return f"{self.levels_[level]}: {span['range']}"

        distinct, back = np.unique(leaves, return_inverse=True)
        patterns = model.trie.levels[:, distinct].T.tolist()
        texts = ["; ".join(word(*step) for step in enumerate(pattern)) for pattern in patterns]
        return [texts[place] for place in back.tolist()]
