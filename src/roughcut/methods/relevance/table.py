"""Each column's relevance as one table."""

from operator import itemgetter
from typing import Any

import numpy as np

from roughcut.docstrings import documented
from roughcut.errors import warn
from roughcut.kernels.workers import Workers
from roughcut.methods.relevance.selector import RelevanceSelector
from roughcut.results.relevance import ColumnRelevance
from roughcut.results.selection import Selection
from roughcut.sources.frames import library_of, make_frame
from roughcut.table.schema import Name
from roughcut.table.table import MemoryTable

# Past this, testing for a report would take far longer than the selection did.
MOST_TESTED_COLUMNS = 100_000


@documented
def relevance(
    X: Any,
    y: Any,
    *,
    adjust_for: Any = None,
    groups: Any = None,
    time: Any = None,
    n_bins: int | None = None,
    exclude: Any = None,
    categorical: Any = None,
    missing_values: Any = None,
    task: str = "auto",
    n_jobs: int | None = None,
) -> Any:
    """Test each column against the target, as ``RelevanceSelector`` does, and measure its effect.

    Parameters
    ----------
    y : array-like or column name
        The target, or its name in ``X``. For survival, ``[time, event]``.
    adjust_for : name, position or list, optional
        Columns given which the others are tested. The effect sizes are not adjusted.
    time : array-like or column name, optional
        Each row's date or time, along which rows may depend on each other.
    n_bins : int, optional
        Bins of equal size for the effect sizes. By default 3 to 10, growing with the rows.
    task : {"auto", "classification", "regression", "survival"}, default="auto"
        By default it is read from the target.

    Returns
    -------
    frame
        One row for each input ``column``: ``p_value``, ``q_value``, ``mutual_information`` in
        bits, for two classes ``auc`` and ``information_value``, and the ``shape`` that shows most.
        A column that was not tested, such as an identifier, has missing values.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> found = relevance(*load_breast_cancer(return_X_y=True, as_frame=True))
    >>> found.nlargest(1, "information_value")["column"].item()
    'worst radius'
    """
    selector = RelevanceSelector(
        1,
        adjust_for,
        exclude=exclude,
        n_bins=n_bins,
        categorical=categorical,
        missing_values=missing_values,
        task=task,
        n_jobs=n_jobs,
    )
    with Workers(n_jobs) as workers:
        table = selector.open_table(X, y, workers, groups=groups, time=time)
        result = selector.fit_table(table).result_
    for message in result.warnings:
        warn(message)
    assert table.target is not None
    types: dict[str, type] = {"column": str if result.schema.named else int}
    types |= {name: str if name == "shape" else float for name in ColumnRelevance._fields}
    if len(table.target.classes) != 2:
        del types["auc"], types["information_value"]
    figures = result.details.get("relevance", {}) | {"column": result.schema.names}
    blank = [None] * table.n_columns
    return make_frame({name: figures.get(name, blank) for name in types}, library_of(X), types)


def relevance_by_name(fitted: Any, rows: MemoryTable | None) -> dict[Name, ColumnRelevance] | None:
    """Return the records that a selector holds, or else test its usable columns on ``rows``.

    Of several targets, each column gets the most related, with Bonferroni's correction.
    """
    result: Selection = fitted.result_
    names, details = result.schema.names, [result.details]
    quick = 0 < len(result.usable) <= MOST_TESTED_COLUMNS
    if "relevance" not in result.details and rows and rows.target and quick:
        unusable = np.delete(np.arange(len(names)), result.usable).tolist()
        selector = RelevanceSelector(exclude=[names[column] for column in unusable])
        selector._independent_rows = getattr(
            getattr(fitted, "selector_", fitted), "_independent_rows", False
        )
        problems = [selector._pose(own)[0] for own in rows.by_target()]
        # A whole fit would test again for each suspected leak.
        details = [selector._on_evidence(problem)[0](problem).details for problem in problems]
    found: dict[Name, ColumnRelevance] = {}
    for figures in filter(None, (x.get("relevance") for x in details)):
        for name, p, q, *rest in zip(
            names, *map(figures.get, ColumnRelevance._fields), strict=True
        ):
            if p is not None:
                record = ColumnRelevance(min(p * len(details), 1), min(q * len(details), 1), *rest)
                found[name] = min(found.get(name, record), record, key=itemgetter(0))
    return found or None
