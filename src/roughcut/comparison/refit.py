"""Fits any selector afresh on some rows of a table, as the caller passed them."""

from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from roughcut.arrays import Integers
from roughcut.comparison.routing import fit_parameters
from roughcut.errors import InputError
from roughcut.kernels.workers import Workers
from roughcut.methods.estimator import TableEstimator
from roughcut.prepare.outcomes import find_outcomes, read_any, without_outcomes
from roughcut.prepare.target import check_same_order, with_groups, with_times
from roughcut.scoring.folds import Units
from roughcut.sources.frames import (
    column_names,
    require_in_memory,
    split_columns,
    split_off,
    take_rows,
)
from roughcut.table.table import FOLLOW_UP, GROUP, TIME, WEIGHT, MemoryTable, all_rows

_ROLES = {"groups": GROUP, "time": TIME, "sample_weight": WEIGHT}


class Choice(NamedTuple):
    """The positions that one fit chose, the time it took, and its warnings."""

    columns: list[int]
    seconds: float
    warnings: list[str]


@dataclass(frozen=True)
class Data:
    """``X`` and the columns of ``y`` as they came, and their ``table``, whose rows others count."""

    X: Any
    y: list[Any]
    table: MemoryTable
    options: dict[str, Any]
    independent: bool

    @classmethod
    def read(cls, X: Any, y: Any, row_data: dict[str, Any], **options: Any) -> Self:
        """Read a table. ``y`` and the ``row_data`` may name columns, which then leave ``X``."""
        require_in_memory(X, "Fitting again on parts of the rows")
        check_same_order(X, y=y, **row_data)
        given = {role: x for role, x in row_data.items() if x is not None and x is not False}
        vectors = {role: split_off(X, x, f"named in {role}")[1] for role, x in given.items()}
        for name in {x for x in given.values() if isinstance(x, str)}:
            if isinstance(y, str) and name == y:
                raise InputError(
                    f"{y!r} is the target, so it cannot be the groups, time or weights."
                )
            X = split_off(X, name)[0]
        reading = {name: options.get(name) for name in ("categorical", "missing_values")}
        task = options.get("task", "auto")
        table = all_rows(read_any(X, Workers(), y, task, **reading, **vectors))
        if y is None:
            if "sample_weight" in vectors:
                raise InputError("sample_weight needs a target; pass y.")
            table = with_groups(table, vectors["groups"]) if "groups" in vectors else table
            table = with_times(table, vectors["time"]) if "time" in vectors else table
        if outcomes := find_outcomes(X, y, task):
            X, vectors = without_outcomes(X, outcomes)
            y = [_as_series(x) for x in vectors.values()]
        else:
            X, y = split_off(X, y)
            y = [] if y is None else [_as_series(y)]
        task = table.target.task if table.target and not table.several else None
        return cls(X, y, table, reading | {"task": task}, row_data.get("groups") is False)

    @property
    def units(self) -> Units:
        """Return the rows that must stay together."""
        return Units.declared(self.table) if self.independent else Units.of(self.table)

    def not_taken(self, selector: Any) -> list[str]:
        """Name the row data that were given but cannot reach a selector."""
        given = (name for name, role in _ROLES.items() if self.table.has(role))
        return [name for name in given if not fit_parameters(selector, name)]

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
        row_data: dict[str, Any] = {}
        for name, role in _ROLES.items():
            if part.has(role):
                row_data |= dict.fromkeys(fit_parameters(selector, name), part.values([role])[0])
        if self.independent:
            row_data |= dict.fromkeys(fit_parameters(selector, "groups", ours_only=True), False)
        X, outcomes = take_rows(self.X, part.rows), [take_rows(x, part.rows) for x in self.y]
        y = outcomes if len(outcomes) > 1 else next(iter(outcomes), None)
        if part.has(FOLLOW_UP):  # as scikit-survival takes it
            y = np.rec.fromarrays([part.truth() > 0, np.abs(part.truth())], names="event,time")
        start = perf_counter()
        with config_context(enable_metadata_routing=False):  # they are routed by name
            selector.fit(X, y, **row_data)
        seconds = perf_counter() - start
        results = [x.result_ for x in _parts(selector) if hasattr(x, "result_")]
        warnings = [message for x in results for message in getattr(x, "warnings", [])]
        return Choice(self._chosen(selector), seconds, warnings)

    def is_label_free(self, selector: Any, rows: Integers) -> bool:
        """Tell whether a selector chooses without a target."""
        parts = _parts(selector)
        if any(get_tags(part).target_tags.required for part in parts):
            return False
        if parts and all(isinstance(part, TableEstimator) for part in parts):
            return True
        try:  # SelectKBest and its like need a target without their tags saying so
            replace(self, y=[]).choose(selector, rows)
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


def _as_series(vector: Any) -> Any:
    return vector if column_names(vector) is None else split_columns(vector)[0]


def _parts(selector: Any) -> list[Any]:
    inner = selector.get_params().values()
    return [part for part in (selector, *inner) if isinstance(part, BaseEstimator)]


def _is_unset(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value == "auto")
