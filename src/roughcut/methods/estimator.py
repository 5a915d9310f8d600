"""The scikit-learn face that every estimator of raw tables shares."""

from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from roughcut.arrays import Array, Integers
from roughcut.docstrings import documented
from roughcut.errors import InputError
from roughcut.kernels.workers import Workers
from roughcut.prepare.outcomes import find_outcomes, read_any
from roughcut.sources.frames import library_of, require_in_memory
from roughcut.table.privacy import find_rare, with_digests
from roughcut.table.schema import SURVIVAL, Schema
from roughcut.table.table import MemoryTable, Table, all_rows


@documented
class TableEstimator(BaseEstimator):
    """An estimator that reads raw tables: text, categories, dates and NaNs as they are."""

    categorical: Any
    missing_values: Any
    n_jobs: int | None
    screen: bool = True
    task: str = "auto"
    _library = "numpy"
    _supervised: ClassVar[bool] = False
    # Whether it asks only for counts, sums and samples, which a lazy table can give.
    _streams: ClassVar[bool] = False
    _takes_survival: ClassVar[bool] = False
    _takes_several: ClassVar[bool] = False

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if rare := state.pop("_rare", None):
            state["_schema"] = with_digests(self._schema, rare)
        return state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        tags.target_tags.required = self._supervised
        return tags

    def open_table(self, X: Any, y: Any, workers: Workers, **row_data: Any) -> Table:
        """Read a training table as the options say, with its target if one is needed.

        Parameters
        ----------
        workers : Workers
            The threads of this fit.
        **row_data
            Values or column names that go with the rows, such as ``groups``.

        Returns
        -------
        Table
            What ``fit_table`` takes.
        """
        if self._supervised and y is None:
            raise InputError(
                f"{type(self).__name__} requires y to be passed, but the target y is None."
            )
        if not self._streams:
            require_in_memory(X, type(self).__name__)
        outcomes, who = find_outcomes(X, y, self.task), type(self).__name__
        if outcomes and outcomes.task == SURVIVAL:
            if not self._takes_survival:
                raise InputError(
                    f"{who} takes no survival target; AutoSelector and RelevanceSelector do."
                )
        elif outcomes and len(outcomes.columns) > 1 and not self._takes_several:
            raise InputError(
                f"For {who}, y must be one column, but has {len(outcomes.columns)}. AutoSelector "
                "takes several targets; for a time and an event, pass task='survival'."
            )
        self._library = library_of(X)
        options = {"categorical": self.categorical, "missing_values": self.missing_values}
        return read_any(X, workers, y, self.task, **options, **row_data)

    def _read_rows(self, X: Any, y: Any, workers: Workers) -> MemoryTable:
        """Read all rows of the training table, and note its columns."""
        table = all_rows(self.open_table(X, y, workers))
        self._remember(table.schema)
        self._rare = find_rare(table, table.schema.labels)
        return table

    def _remember(self, schema: Schema) -> None:
        self._schema = schema
        self.n_features_in_ = len(schema.names)
        if schema.named and all(issubclass(x, str) for x in set(map(type, schema.names))):
            self.feature_names_in_ = np.array(schema.names, dtype=object)
        else:
            self.__dict__.pop("feature_names_in_", None)

    def _forget_other_labels(self, used: Integers) -> None:
        """Keep identifiers and free text out of a pickle."""
        self._schema = self._schema.without_labels(self._schema.labels.keys() - set(used.tolist()))

    def _tie_order(self, schema: Schema) -> Integers:
        return schema.tie_order if self.screen else np.arange(len(schema.names))

    def _fitted(self, attribute: str) -> Any:
        """Return a fitted attribute. Far quicker than ``check_is_fitted``, which one row feels."""
        if attribute not in vars(self):
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")
        return vars(self)[attribute]

    def _input_names(self, input_features: Any) -> Array:
        """Return the input's names as ``get_feature_names_out`` needs them."""
        width, known = self._fitted("n_features_in_"), getattr(self, "feature_names_in_", None)
        if input_features is None:
            return (
                np.array([f"x{j}" for j in range(width)], dtype=object) if known is None else known
            )
        given = np.asarray(input_features, dtype=object)
        if known is not None and not np.array_equal(given, known):
            raise InputError("input_features is not equal to feature_names_in_.")
        if len(given) != width:
            raise InputError(
                f"input_features should have length equal to the {width} columns of X."
            )
        return given
