"""An estimator as its name and parameters, and as code."""

import re
from inspect import signature
from typing import Any

from sklearn.base import BaseEstimator

from roughcut.deploy.json_values import Described, Recipe
from roughcut.errors import InputError


def recipe_of(estimator: Any) -> Recipe:
    """Describe one of our estimators. A subclass is saved as the class that it extends."""
    cls = _public_class(estimator)
    if cls is None:
        raise InputError(f"{type(estimator).__name__} is not one of roughcut's selectors.")
    values = {name: getattr(estimator, name) for name in cls().get_params(deep=False)}
    for name, value in values.items():
        if _public_class(value):
            values[name] = recipe_of(value)
        elif hasattr(value, "get_params"):
            values[name] = Described(" ".join(steady_repr(value).split()))
    return Recipe(cls.__name__, values)


def check_complete(estimator: Any) -> None:
    """Refuse to fit a loaded estimator that lacks a setting which could not be saved."""
    for name, value in vars(estimator).items():
        if isinstance(value, Described):
            raise InputError(
                f"{name} was {value.text}, which a saved file cannot hold, so this "
                f"{type(estimator).__name__} can only transform. To fit it, set {name} again."
            )


def steady_repr(value: Any) -> str:
    """Return a value's ``repr`` without the memory addresses that differ from run to run."""
    return re.sub(r" at 0x[0-9a-fA-F]+", "", repr(value))


def _public_class(estimator: Any) -> Any:
    """Return the first of our own selectors among an estimator's classes, if any."""
    ours = (cls for cls in type(estimator).__mro__ if cls.__module__.startswith("roughcut."))
    return next((cls for cls in ours if "__init__" in vars(cls)), None)


def spell(value: Any) -> str:
    """Write an estimator or a setting as code on one line, with nothing cut short."""
    if isinstance(value, BaseEstimator):
        defaults = signature(type(value)).parameters
        changed = [
            f"{name}={spell(setting)}"
            for name, setting in value.get_params(deep=False).items()
            if name not in defaults or repr(setting) != repr(defaults[name].default)
        ]
        return f"{type(value).__name__}({', '.join(changed)})"
    if hasattr(value, "tolist") and not isinstance(value, type):
        return repr(value.to_dict() if hasattr(value, "to_dict") else value.tolist())
    return getattr(value, "__name__", None) or steady_repr(value).replace("\n", " ")
