"""Fits any selector afresh on some rows of a table, as the caller passed them."""

from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from roughcut.arrays import Integers
from roughcut.errors import InputError
from roughcut.kernels.workers import Workers
from roughcut.methods.estimator import TableEstimator
from roughcut.prepare.target import with_groups, with_target
from roughcut.sources.frames import (
    column_names,
    require_in_memory,
    split_columns,
    split_off,
    take_rows,
)
from roughcut.sources.memory import as_table
from roughcut.table.table import GROUP, MemoryTable


class Choice(NamedTuple):
    """The positions that one fit chose, the time it took, and its warnings."""

    columns: list[int]
    seconds: float
    warnings: list[str]


@dataclass(frozen=True)
class Data:
    """``X`` and ``y`` as they came, and the ``table`` read from them, whose rows others count."""

    X: Any
    y: Any
    sample_weight: Any
    table: MemoryTable
    options: dict[str, Any]

    @classmethod
    def read(cls, X: Any, y: Any, groups: Any, sample_weight: Any = None, **options: Any) -> Self:
        """Read a table. ``y`` and ``groups`` may name columns, which then leave ``X``."""
        require_in_memory(X, "Fitting again on parts of the rows")
        X, y = split_off(X, y)
        X, groups = split_off(X, groups, "named in groups")
        reading = {name: options.get(name) for name in ("categorical", "missing_values")}
        table = as_table(X, Workers(), **reading)
        if groups is not None:
            table = with_groups(table, groups)
        if y is not None:
            table = with_target(table, y, options.get("task", "auto"), sample_weight=sample_weight)
        if column_names(y) is not None:
            y = split_columns(y)[0]
        task = table.target.task if table.target else None
        return cls(X, y, sample_weight, table, reading | {"task": task})

    def choose(self, selector: Any, rows: Integers) -> Choice:
        """Fit a copy of ``selector`` on these rows of the table."""
        selector = clone(selector)
        for part in _parts(selector):
            if isinstance(part, TableEstimator):
                # A few rows might be read as another task, so the whole table's reading holds.
                unset = [x for x in self.options if _is_unset(vars(part).get(x, False))]
                part.set_params(
                    **{x: self.options[x] for x in unset if self.options[x] is not None}
                )
        part = self.table.take(rows)
        assert part.rows is not None
        row_data = {}
        if part.has(GROUP) and has_fit_parameter(selector, "groups"):
            row_data["groups"] = part.values([GROUP])[0]
        if self.sample_weight is not None:
            row_data["sample_weight"] = take_rows(self.sample_weight, part.rows)
        X, y = (
            take_rows(self.X, part.rows),
            None if self.y is None else take_rows(self.y, part.rows),
        )
        start = perf_counter()
        selector.fit(X, y, **row_data)
        seconds = perf_counter() - start
        warnings = getattr(getattr(selector, "result_", None), "warnings", [])
        return Choice(self._chosen(selector), seconds, warnings)

    def is_label_free(self, selector: Any, rows: Integers) -> bool:
        """Tell whether a selector chooses without a target."""
        parts = _parts(selector)
        if any(get_tags(part).target_tags.required for part in parts):
            return False
        if parts and all(isinstance(part, TableEstimator) for part in parts):
            return True
        try:  # SelectKBest and its like need a target without their tags saying so
            replace(self, y=None).choose(selector, rows)
        except Exception:
            return False
        return True

    def _chosen(self, selector: Any) -> list[int]:
        if hasattr(selector, "get_support"):
            return np.flatnonzero(selector.get_support()).tolist()
        names = self.table.schema.names
        if not all(isinstance(name, str) for name in names):
            names = [f"x{j}" for j in range(len(names))]
        positions = {name: position for position, name in enumerate(names)}
        chosen = selector.get_feature_names_out()
        if made := [name for name in chosen if name not in positions]:
            raise InputError(f"It makes new columns, such as {made[0]!r}, instead of choosing.")
        return [positions[name] for name in chosen]


def check_selector(selector: Any) -> None:
    """Refuse what cannot be fitted and then asked for its columns."""
    named = hasattr(selector, "get_support") or hasattr(selector, "get_feature_names_out")
    if isinstance(selector, type) or not (hasattr(selector, "fit") and named):
        raise InputError(
            f"{selector!r} is no selector. Pass an instance with fit and get_support, "
            "such as AutoSelector()."
        )


def _parts(selector: Any) -> list[Any]:
    inner = selector.get_params().values()
    return [part for part in (selector, *inner) if isinstance(part, BaseEstimator)]


def _is_unset(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value == "auto")
