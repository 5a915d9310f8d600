"""Finds the way by which groups, times or weights reach a selector inside its wrappers."""

from typing import Any

from sklearn.feature_selection import RFE, RFECV, SelectFromModel
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from roughcut.methods.estimator import TableEstimator
from roughcut.methods.stand_ins.selector import StandInSelector


def fit_parameters(selector: Any, name: str, *, ours_only: bool = False) -> list[str]:
    """Return the parameters of ``selector.fit`` that take the row data ``name``, if any do."""
    if isinstance(selector, Pipeline):
        return [
            f"{step}__{inner}"
            for step, part in selector.steps
            if hasattr(part, "get_support") or isinstance(part, Pipeline)
            for inner in fit_parameters(part, name, ours_only=ours_only)
        ]
    if isinstance(selector, StandInSelector):
        return fit_parameters(selector._unfitted(), name, ours_only=ours_only)
    if ours_only and not isinstance(selector, TableEstimator):
        return []
    if isinstance(selector, RFECV) and name == "groups":
        return [name]
    if isinstance(selector, SelectFromModel | RFE) and not isinstance(selector, RFECV):
        return fit_parameters(selector.estimator, name)
    return [name] if has_fit_parameter(selector, name) else []
