"""Wraps a selector, so that a model keeps working when a kept column is lost."""

from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from inspect import signature
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from roughcut.deploy.rebuild import rebuild
from roughcut.deploy.release import with_baselines, with_common_labels
from roughcut.docstrings import documented
from roughcut.errors import InputError, check_count, warn
from roughcut.kernels.workers import Workers
from roughcut.methods.auto.selector import AutoSelector
from roughcut.methods.base import Selector
from roughcut.methods.recipes import check_complete
from roughcut.methods.stand_ins.search import find_stand_ins
from roughcut.prepare.sample import seed_of, take_excerpt
from roughcut.prepare.screening import screen
from roughcut.prepare.target import with_target
from roughcut.results.selection import Reason, Selection, Verdict
from roughcut.sources.frames import is_lazy, library_of, require_in_memory, split_off
from roughcut.sources.memory import as_table
from roughcut.table.schema import Schema, as_list
from roughcut.table.table import Table, all_rows


@documented
class StandInSelector(Selector):
    """Select columns, and learn how to rebuild each of them from others.

    ``transform`` rebuilds an absent or broken kept column from its best stand-in that is sound,
    on the lost column's own scale, so a model fitted on the kept columns need not be fitted again.

    Parameters
    ----------
    selector : estimator, optional
        One of roughcut's selectors, or any with ``get_support``. By default ``AutoSelector()``.
    fail_together : list of lists of columns, optional
        Columns that share a source, and so cannot stand in for each other.
    fill_cells : bool, default=False
        Also fill single missing values in the kept columns that are present.
    max_columns : int, optional
        Seek stand-ins only for so many of the kept columns, best first.
    random_state : int, default=0
        Picks the rows, at most 4,096, on which stand-ins are fitted.

    Attributes
    ----------
    stand_ins_ : dict
        For each kept column, a list of stand-ins, best first. Each has ``columns``, a
        ``mapping`` and a held-out ``fidelity`` from 0 (no better than a constant) to 1 (exact).
        With a target each also has a ``cost``, and must be exact or beat a plain fill.
    selected_ : list
    selector_ : estimator
        The fitted selector. Of another library's, ``load`` brings back only a description.

    Examples
    --------
    >>> import polars as pl
    >>> from roughcut import InformationSelector
    >>> celsius = np.random.default_rng(0).normal(15, 8, 300)
    >>> weather = pl.DataFrame({"celsius": celsius, "kelvin": celsius + 273.15})
    >>> feels_warm = celsius + np.random.default_rng(1).normal(0, 5, 300) > 20
    >>> selector = StandInSelector(InformationSelector()).fit(weather, feels_warm)
    >>> selector.stand_ins_
    {'celsius': [StandIn(columns=('kelvin',), fidelity=1.0, duplicate=False)]}
    >>> round(selector.transform(pl.DataFrame({"kelvin": [373.15]}))["celsius"][0], 2)
    100.0
    """

    def __init__(
        self,
        selector: Any = None,
        *,
        fail_together: Any = None,
        fill_cells: bool = False,
        max_columns: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.selector = selector
        self.fail_together = fail_together
        self.fill_cells = fill_cells
        self.max_columns = max_columns
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if hasattr(self._unfitted(), "__sklearn_tags__"):
            inner = get_tags(self._unfitted())
            tags.input_tags, tags.target_tags = inner.input_tags, inner.target_tags
        return tags

    def fit(self, X: Any, y: Any = None, **fit_params: Any) -> Self:
        """Fit the selector, and find the kept columns' stand-ins.

        Parameters
        ----------
        **fit_params
            Passed on to the selector, such as ``groups``, ``time`` and ``sample_weight``.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_complete(self)
        check_count("max_columns", self.max_columns, 0, optional=True)
        self.__dict__.pop("result_", None)
        # A clone would lose the fitted model inside a ``prefit`` selector.
        prefit = getattr(self._unfitted(), "prefit", False)
        selector = (deepcopy if prefit else clone)(self._unfitted())
        if not hasattr(selector, "get_support"):
            raise InputError(f"{type(selector).__name__} is no selector: it lacks get_support.")
        if get_config()["enable_metadata_routing"]:
            fit_params = process_routing(self, "fit", **fit_params)["selector"]["fit"]
        columns, target = (X, None) if is_lazy(X) else split_off(X, y)
        with Workers(selector.n_jobs if isinstance(selector, Selector) else None) as workers:
            if isinstance(selector, Selector):
                _check_taken(selector, fit_params)
                table = selector.open_table(X, y, workers, **fit_params)
                result = selector.fit_table(table).result_
            else:
                require_in_memory(X, type(selector).__name__)
                selector.fit(columns, _flat(target), **fit_params)
                table = _with_target(as_table(columns, workers), target)
                result = _outside_result(selector, table)
            result = with_common_labels(result, table, table.schema.labels)
            result = self._with_stand_ins(_with_target(table, target), result)
            result = with_baselines(result, table, X)
            self._excerpt = take_excerpt(table)
        if isinstance(selector, Selector):
            selector._restore(replace(result, stand_ins=None), library_of(X))
        self.selector_, self._library = selector, library_of(X)
        self._adopt(result)
        return self._finish(fit_params)

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn that what the selector asks for at fit is passed on to it.

        Returns
        -------
        MetadataRouter
            The route from ``fit`` to the selector's.
        """
        to_fit = MethodMapping().add(caller="fit", callee="fit")
        return MetadataRouter(owner=self).add(selector=self._unfitted(), method_mapping=to_fit)

    def transform(self, X: Any) -> Any:
        """Return the kept columns, with a warning for each that is absent or broken.

        Returns
        -------
        frame or array
            The kept columns, present or rebuilt.
        """
        result = self._fitted("result_")
        if not result.kept:
            return super().transform(X)
        rebuilt, messages = rebuild(result, X, fill_cells=self.fill_cells)
        for message in messages:
            warn(message)
        return self._for_output(rebuilt)

    def _unfitted(self) -> Any:
        if isinstance(self.selector, StandInSelector):
            return self.selector._unfitted()
        return AutoSelector() if self.selector is None else self.selector

    def _adopt(self, result: Selection) -> None:
        super()._adopt(result)
        self.stand_ins_ = result.stand_ins_by_name

    def _restore(self, result: Selection, library: str) -> Self:
        if isinstance(selector := self._unfitted(), Selector):
            self.selector_ = clone(selector)._restore(replace(result, stand_ins=None), library)
        return super()._restore(result, library)

    def _with_stand_ins(self, table: Table, result: Selection) -> Selection:
        sources = self._sources(table.schema)
        sought = result.kept[: self.max_columns]
        found = find_stand_ins(table, result, sought, sources, seed_of(self.random_state))
        notes = result.notes + [note for note in table.notes if note not in result.notes]
        if len(sought) < len(result.kept):
            notes.append(f"Stand-ins were sought for the first {len(sought):,} kept columns only.")
        return replace(result, stand_ins=found, notes=notes)

    def _sources(self, schema: Schema) -> list[set[int]]:
        given = self.fail_together
        if given is None:
            return []
        groups = list(given.values()) if isinstance(given, Mapping) else as_list(given)
        if all(as_list(group) == [group] for group in groups):
            groups = [groups]
        return [set(schema.find(group, "fail_together")) for group in groups]


def _check_taken(selector: Selector, fit_params: dict[str, Any]) -> None:
    try:
        signature(selector.fit).bind(None, None, **fit_params)
    except TypeError as error:
        raise InputError(f"{type(selector).__name__}.fit {error}.") from error


def _with_target(table: Table, y: Any) -> Table:
    """Attach a target that the table lacks, unless it is of no use, as with several columns."""
    if y is not None and table.target is None:
        with suppress(InputError):
            return with_target(all_rows(table), y)
    return table


def _flat(y: Any) -> Any:
    """Return a target that was cut from the frame as one dimension."""
    return np.asarray(y)[:, 0] if getattr(y, "shape", ())[1:] == (1,) else y


def _outside_result(selector: Any, table: Table) -> Selection:
    """Describe another library's choice. Screening tells which columns can stand in."""
    method, support = type(selector).__name__, np.asarray(selector.get_support())
    order = table.schema.tie_order
    scores = np.asarray(getattr(selector, "scores_", ()), dtype=np.float64)
    scores = scores if scores.shape == support.shape else np.full(support.size, np.nan)
    kept = [x for x in order[np.argsort(-scores[order], kind="stable")].tolist() if support[x]]
    aside = screen(table, order, kept)
    verdicts = []
    for column, score in enumerate(None if np.isnan(x) else x for x in scores.tolist()):
        if why := aside.get(column):
            verdicts.append(Verdict(Reason(why.reason), why.note, None, why.twin))
        elif support[column]:
            verdicts.append(Verdict(Reason.SELECTED, f"{method} kept it.", score))
        else:
            verdicts.append(Verdict(Reason.OVER_LIMIT, f"{method} did not keep it.", score))
    name, task = (table.target.name, table.target.task) if table.target else (None, None)
    stop = f"{method} chose the columns."
    return Selection(method, table.schema, table.n_rows, name, task, kept, verdicts, "score", stop)
