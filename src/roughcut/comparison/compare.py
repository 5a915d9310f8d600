"""Selectors side by side, on held-out rows."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from typing import Any

from roughcut.comparison.one_table import Options, TableComparison
from roughcut.comparison.refit import check_selector
from roughcut.comparison.significance import significance
from roughcut.docstrings import documented
from roughcut.errors import InputError, list_some, warn
from roughcut.methods.recipes import spell
from roughcut.prepare.sample import seed_of
from roughcut.results.comparison import ALL_COLUMNS, Findings, Significance, Trial
from roughcut.results.dossier import Origin
from roughcut.scoring.boosting import BOOSTED
from roughcut.scoring.jobs import run_jobs
from roughcut.sources.frames import library_of
lazy from roughcut.methods.auto.selector import AutoSelector
lazy from roughcut.report.comparison import comparison_text
lazy from roughcut.report.page import Report
lazy from roughcut.report.pages import comparison_report


@dataclass(frozen=True, repr=False)
class Comparison(Findings):
    """What ``compare`` found. It prints as a table, and shows as a page in a notebook."""

    origin: Origin

    def __repr__(self) -> str:
        return comparison_text(self)

    def _repr_html_(self) -> str:
        return self.report()._repr_html_()

    def report(self, path: str | PathLike[str] | None = None) -> Report:
        """Return the comparison as a self-contained page, and write it to ``path`` if given."""
        return comparison_report(self, self.origin).save(path)


@documented
def compare(
    X: Any,
    y: Any = None,
    selectors: Any = None,
    *,
    cv: Any = 5,
    repeats: int | None = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    model: Any = None,
    metric: Any = None,
    task: str = "auto",
    categorical: Any = None,
    missing_values: Any = None,
    n_jobs: int | None = None,
    random_state: int = 0,
) -> Comparison:
    """Score selectors on held-out rows, beside all columns and as many random ones.

    Each selector is fitted afresh on the training rows of each fold, so no score is optimistic.
    ``task``, ``categorical`` and ``missing_values`` also go to ours that leave them unset.

    Parameters
    ----------
    X : frame or array, or a dict of several tables
        The dict maps a name to ``(X, y)``, or to a frame whose column ``y`` is the target.
    y : array-like or str
        The target, or its name in ``X``.
    selectors : list or dict of selectors, default: ``AutoSelector()``
        Ours, any of scikit-learn's kind, or plain lists of columns; a dict names them. One that
        fails on a table is reported as such, and the rest go on.
    cv : int or scikit-learn splitter, default=5
        A number of folds gives stratified ones, which keep copies of a row together.
    repeats : int, optional
        How often stratified folds are dealt; by default thrice up to 200 rows, else once.
    groups : array-like or str, optional
        Rows of one patient or device, which stay in one fold; ``False`` for independent rows.
    time : array-like or str, optional
        Each fold is then scored by a model that saw only earlier rows.
    sample_weight : array-like or str, optional
        Weights for the model and the metric. Like ``groups`` and ``time`` they go to each selector,
        and a warning names one that cannot take them.
    model : scikit-learn estimator, default: boosted trees
        It gets standardised numbers without missing values, and indicators for categories.
    metric : str or callable, optional
        A scikit-learn scorer or metric, its name, or "purity". A loss is negated. By default AUC
        for two classes, accuracy for more and R² for a numeric target; k-means purity if no
        selector uses the class.
    n_jobs : int, optional
        Folds to run at once; None leaves it to ``joblib.parallel_config``.

    Returns
    -------
    Comparison
        With ``to_frame()``, ``report(path)`` and, for several tables, ``significance``.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.feature_selection import SelectKBest
    >>> best, everything = compare(*load_wine(return_X_y=True), [SelectKBest(k=4)], cv=3).trials
    >>> best.size, best.score > best.random_score, everything.method
    (4.0, True, 'all columns')
    """
    if isinstance(X, Mapping) and selectors is None and not isinstance(y, str):
        y, selectors = None, y  # compare(tables, selectors)
    methods = _name_selectors(selectors)
    tables = _name_tables(X, y)
    reading = {"task": task, "categorical": categorical, "missing_values": missing_values}
    row_data = {"groups": groups, "time": time, "sample_weight": sample_weight}
    options = Options(cv, repeats, row_data, model, metric, seed_of(random_state), reading)
    comparisons = {}
    for name, (data, target) in tables.items():
        try:
            comparisons[name] = TableComparison.of(data, target, methods, options)
        except InputError as error:
            if len(tables) == 1:
                raise
            raise InputError(f"In table {name!r}: {error}") from error
    tasks = [(comparison, fold) for comparison in comparisons.values() for fold in comparison.folds]
    scored = iter(run_jobs("Comparing", TableComparison.score_fold, tasks, n_jobs))
    trials, settings = [], {}
    warnings = list(dict.fromkeys(x for one in comparisons.values() for x in one.unreached()))
    for name, comparison in comparisons.items():
        by_fold = [next(scored) for _ in comparison.folds]
        trials += comparison.trials(name, by_fold)
        settings[name] = comparison.setting(by_fold)
        where = f" on {name}" if len(tables) > 1 else ""
        warnings += [
            f"{method}{where}, first fold: {message}"
            for method in methods
            for message in by_fold[0].entries[method].warnings
        ]
    for message in warnings:
        warn(message)
    return Comparison(
        trials,
        settings,
        _test_over_tables(trials) if len(tables) > 1 else {},
        BOOSTED if model is None else spell(model),
        warnings,
        library_of(next(iter(tables.values()))[0]),
        [name for name, x in methods.items() if isinstance(x, list)],
        _origin(methods, options, several=len(tables) > 1),
    )


def _name_selectors(selectors: Any) -> dict[str, Any]:
    if selectors is None:
        selectors = [AutoSelector()]
    if isinstance(selectors, Mapping):
        selectors = [(name, [x] if isinstance(x, str) else x) for name, x in selectors.items()]
    elif not isinstance(selectors, list | tuple) or (selectors and _are_names(selectors)):
        selectors = [selectors]
    if not selectors:
        raise InputError("selectors is empty; pass at least one.")
    named, seen = {}, Counter([ALL_COLUMNS])
    for entry in selectors:
        paired = isinstance(entry, tuple) and len(entry) == 2 and not _are_names(entry)
        name, selector = entry if paired else (None, entry)
        if _are_names(selector):
            selector = selector.tolist() if hasattr(selector, "tolist") else list(selector)
        else:
            check_selector(selector)
        if name is None:
            name = f"[{list_some(selector)}]" if isinstance(selector, list) else spell(selector)
        seen[name] += 1
        named[str(name) if seen[name] == 1 else f"{name} #{seen[name]}"] = selector
    return named


def _are_names(given: Any) -> bool:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    return several and all(isinstance(x, str | Integral) for x in given)


def _name_tables(X: Any, y: Any) -> dict[str, tuple[Any, Any]]:
    if not isinstance(X, Mapping):
        return {"table": (X, y)}
    if not X:
        raise InputError("X is an empty dict; pass at least one table.")
    if y is not None and not isinstance(y, str):
        raise InputError("With several tables, y is a column's name or None; pass selectors=....")
    return {str(name): x if isinstance(x, tuple) else (x, y) for name, x in X.items()}


def _test_over_tables(trials: list[Trial]) -> dict[str, Significance]:
    tests = {}
    for figure in ("score", "accuracy_per_column"):
        scores: dict[str, list[float | None]] = {}
        for trial in trials:
            scores.setdefault(trial.method, []).append(getattr(trial, figure))
        if None not in scores[ALL_COLUMNS]:
            tests[figure] = significance(scores)
    return tests


def _origin(methods: dict[str, Any], given: Options, *, several: bool) -> Origin:
    options = given._asdict() | given.reading
    del options["reading"], options["row_data"]
    options["random_state"] = options.pop("seed")
    settings = {name: spell(value) for name, value in options.items()}
    for name, x in given.row_data.items():  # values are rows of the table, and stay off the page
        settings[name] = repr(x) if isinstance(x, str | bool | None) else name
    arguments = "".join(
        f", {x}={value}" for x, value in settings.items() if value not in ("None", "'auto'")
    )
    listed = "".join(f"    {name!r}: {spell(selector)},\n" for name, selector in methods.items())
    call = f"compare({'tables' if several else 'X, y'}, selectors{arguments})"
    return Origin(settings, f'selectors = {{\n{listed}}}\n{call}.report("report.html")', [])
