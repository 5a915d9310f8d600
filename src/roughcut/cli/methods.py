"""The selectors that ``--method`` names, and the parameters that ``--set`` gives."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

import typer

import roughcut
from roughcut.errors import InputError, check_choice

# Name -> the class in roughcut, and the parameters that the name fixes.
METHODS: dict[str, tuple[str, dict[str, Any]]] = {
    "auto": ("AutoSelector", {}),
    "relevant": ("RelevanceSelector", {}),
    "cmim": ("InformationSelector", {"criterion": "cmim"}),
    "jmi": ("InformationSelector", {"criterion": "jmi"}),
    "mrmr": ("InformationSelector", {"criterion": "mrmr"}),
    "mim": ("InformationSelector", {"criterion": "mim"}),
    "reduct": ("ReductSelector", {}),
    "quickreduct": ("ReductSelector", {"measure": "positive_region"}),
    "unlabelled-reduct": ("ReductSelector", {"supervised": False}),
    "fuzzy-rough": ("FuzzyRoughSelector", {}),
    "frfs": ("FuzzyRoughSelector", {"relation": "triangular"}),
    "t-frfs": ("FuzzyRoughSelector", {"relation": "triangular", "stop": "gap_drop"}),
    "c-frfs": ("FuzzyRoughSelector", {"relation": "fcm"}),
    "interval": ("IntervalSelector", {}),
    "metafeature": ("MetafeatureSelector", {}),
}

# Name -> the arguments of the class's ``as_published``, where they differ from those above.
PUBLISHED: dict[str, dict[str, Any]] = {
    name: {"method": name} for name in ("frfs", "t-frfs", "c-frfs")
}
WITHOUT_TARGET = ("metafeature", "unlabelled-reduct")
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Any parameter of the method, as in Python."),
]


def has_published_form(method: str) -> bool:
    """Tell whether a method departs from its paper by default."""
    return hasattr(getattr(roughcut, METHODS[method][0]), "as_published")


def make_selector(
    method: str, *, as_published: bool = False, settings: Sequence[str] = (), **options: Any
) -> Any:
    """Build a method's selector with the options that were given, that is, are not None."""
    check_choice("--method", method, METHODS)
    name, fixed = METHODS[method]
    kind = getattr(roughcut, name)
    if as_published and not has_published_form(method):
        raise InputError(f"--method {method} has only one form; leave out --as-published.")
    selector = kind.as_published(**PUBLISHED.get(method, fixed)) if as_published else kind(**fixed)
    given = {option: value for option, value in options.items() if value is not None}
    for option in given.keys() - selector.get_params().keys():
        raise InputError(f"--method {method} does not take --{_flag(option)}.")
    return with_settings(selector.set_params(**given), settings, f"--method {method}")


def with_settings(estimator: Any, settings: Sequence[str] | None, owner: str) -> Any:
    """Give an estimator the parameters in ``--set``."""
    for parameter, value in map(read_setting, settings or ()):
        check_choice(f"With {owner}, the name in --set", parameter, estimator.get_params())
        estimator.set_params(**{parameter: value})
    return estimator


def read_setting(setting: str) -> tuple[str, Any]:
    """Return the name and the value in NAME=VALUE."""
    parameter, equals, value = setting.partition("=")
    if not equals:
        raise InputError(f"--set takes NAME=VALUE, such as stop=full, not {setting!r}.")
    return parameter.replace("-", "_"), _value_of(value)


def _value_of(text: str) -> Any:
    """Read JSON, or Python's None, True or False; anything else is text."""
    try:
        return json.loads({"None": "null", "True": "true", "False": "false"}.get(text, text))
    except ValueError:
        return text


def _flag(parameter: str) -> str:
    return {"scoring": "metric", "verify": "quick"}.get(parameter, parameter.replace("_", "-"))
