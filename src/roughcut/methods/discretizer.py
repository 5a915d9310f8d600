"""Binning as a step of its own."""

from typing import Any, Self

import numpy as np
from sklearn.base import TransformerMixin

from roughcut.arrays import Array, Integers
from roughcut.docstrings import documented
from roughcut.errors import check_choice
from roughcut.kernels.workers import Workers
from roughcut.methods.estimator import TableEstimator
from roughcut.prepare.bins import STRATEGIES, fit_bins
from roughcut.prepare.screening import screen
from roughcut.sources.memory import conform


@documented
class Discretizer(TransformerMixin, TableEstimator):
    """Turn every column into bin numbers.

    A column with no more values than bins keeps them, one to a bin, and so do categories.
    A missing value or an unseen category gets the number after the column's last bin, and so
    does every value of an identifier or of free text, which are not remembered.

    Parameters
    ----------
    strategy : {"frequency", "width", "mdl"}, default="frequency"
        Bins of equal size, of equal width, or by the supervised rule of Fayyad and Irani (1993).
    n_bins : int, default=10
        For ``"mdl"``, the most bins.

    Attributes
    ----------
    cut_points_ : dict
        The cuts of each ordered column, by name. A value on a cut goes to the upper bin.
    n_bins_ : ndarray of shape (n_features_in_,)

    Examples
    --------
    >>> Discretizer("width", n_bins=2).fit([[0.0], [1.0], [10.0]]).cut_points_
    {0: array([5.])}
    """

    def __init__(
        self,
        strategy: str = "frequency",
        n_bins: int = 10,
        *,
        categorical: Any = None,
        missing_values: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.strategy = strategy
        self.n_bins = n_bins
        self.categorical = categorical
        self.missing_values = missing_values
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.strategy == "mdl"
        tags.transformer_tags.preserves_dtype = []
        return tags

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the cut points. Only ``"mdl"`` uses ``y``.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_choice("strategy", self.strategy, STRATEGIES)
        with Workers(self.n_jobs) as workers:
            table = self._read_rows(X, y if self.strategy == "mdl" else None, workers)
            self._bins = fit_bins(table, np.arange(table.n_columns), self.strategy, self.n_bins)
            aside = screen(table, np.array(sorted(self._rare), np.intp))
        named = [j for j, why in aside.items() if why.reason in ("identifier", "free_text")]
        self._schema = self._schema.without_labels(named)
        self.n_bins_ = self._bins.n_bins
        self.cut_points_ = {
            table.schema.names[column]: self._bins.cut_points(column)
            for column in np.flatnonzero(~self._bins.nominal).tolist()
        }
        return self

    def transform(self, X: Any) -> Integers:
        """Return the bin numbers as an int32 array.

        Returns
        -------
        ndarray of shape (n_rows, n_columns)
            Each value's bin.
        """
        bins = self._fitted("_bins")
        with Workers(self.n_jobs) as workers:
            table = conform(X, self._schema, bins.columns.tolist(), workers, type(self).__name__)
            codes = np.empty((table.n_columns, table.n_rows), np.int32)
            table.map_blocks(
                lambda values, rows: np.copyto(codes[:, rows], bins.encode(values)), bins.columns
            )
        return codes.T

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns that ``transform`` returns.

        Returns
        -------
        ndarray of str
            The names of the input columns.
        """
        return self._input_names(input_features)
