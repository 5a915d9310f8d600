"""What the classifiers share: their classes, their usable columns and their prediction."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.exceptions import DataConversionWarning

from roughcut.arrays import Array, Floats, Integers
from roughcut.docstrings import documented
from roughcut.errors import InputError, warn
from roughcut.kernels.workers import Workers
from roughcut.methods.estimator import TableEstimator
from roughcut.prepare.screening import usable_columns
from roughcut.sources.frames import library_of
from roughcut.table.schema import CLASSIFICATION
from roughcut.table.table import MemoryTable


@documented
class TableClassifier(ClassifierMixin, TableEstimator):
    """Learns a ``_model`` from a raw table. That numbers the classes as the table does."""

    task = CLASSIFICATION
    exclude: Any = None
    _supervised = True

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in vars(self)

    def _shares(self, X: Any, workers: Workers) -> Floats:
        """Return rows x classes, which sum to 1 in each row."""
        raise NotImplementedError

    def predict(self, X: Any) -> Array:
        """Return the class with the largest share in each row.

        Returns
        -------
        ndarray of shape (n_rows,)
            Labels of the type that ``y`` had.
        """
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's share in each row, in the order of ``classes_``.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            Shares that sum to 1.
        """
        self._fitted("_model")
        with Workers(self.n_jobs) as workers:
            return self._shares(X, workers)[:, self._class_order]

    def _read_classified(self, X: Any, y: Any, workers: Workers) -> MemoryTable:
        """Read the training table and note its classes, in the type of ``y``."""
        self.__dict__.pop("_model", None)
        table = self._read_rows(X, y, workers)
        assert table.target is not None
        if any(isinstance(label, float) for label in table.target.classes):
            raise InputError(
                f"Unknown label type: continuous. {type(self).__name__} predicts classes; "
                "cut the target into some, or pass them as text."
            )
        if library_of(y) == "numpy" and np.asarray(y).ndim == 2:
            message = "A column-vector y was passed when a 1d array was expected; pass y.ravel()."
            warnings.warn(message, DataConversionWarning, stacklevel=3)
        for message in table.target.warnings:
            warn(message)
        dtype = getattr(y, "dtype", None)
        plain = isinstance(dtype, np.dtype) and dtype.kind in "iuf"
        classes = np.array(table.target.classes, dtype if plain else None)
        # An ordered target numbers its classes in its own order; scikit-learn wants them sorted.
        self._class_order = np.argsort(classes)
        self.classes_ = classes[self._class_order]
        return table

    def _use(self, columns: Integers) -> None:
        """Note the columns that the model needs."""
        self._forget_other_labels(columns)
        self.columns_ = [self._schema.names[column] for column in np.sort(columns).tolist()]

    def _candidates(self, table: MemoryTable) -> Integers:
        order = self._tie_order(table.schema)
        order = order[~np.isin(order, table.schema.find(self.exclude, "exclude"))]
        if not order.size:
            raise InputError("Every column is in exclude.")
        return order

    def _usable_columns(self, table: MemoryTable) -> Integers:
        order = self._candidates(table)
        usable, _ = usable_columns(table, order, screening=self.screen)
        if usable.size:
            return usable
        warn("No column is usable: each is constant, an identifier or free text.")
        return order[:1]  # every model needs a column
