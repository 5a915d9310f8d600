"""The error and the warning that users see, and the checks of options that raise them."""

import os
import sys
import warnings
from collections.abc import Collection, Iterable
from numbers import Integral, Real
lazy from difflib import get_close_matches


class InputError(ValueError):
    """The data or an option cannot be used. The message names the cause and the fix."""


class RoughcutWarning(UserWarning):
    """The result stands, but something about it deserves a look."""


def unknown_column(name: object, known: Iterable[object], role: str) -> InputError:
    """Return the error for a column that is not there, offering the nearest name."""
    names = list(known)
    by_spelling = {str(other).casefold(): other for other in names}
    nearest = get_close_matches(str(name).casefold(), by_spelling, n=1, cutoff=0.5)
    hint = (
        f"Did you mean {by_spelling[nearest[0]]!r}?"
        if nearest
        else f"The columns are {list_some(names)}."
    )
    return InputError(f"There is no column {name!r} ({role}). {hint}")


def list_some(items: Collection[object], most: int = 8) -> str:
    """Quote the first few items and count the rest."""
    shown = ", ".join(repr(item) for item in list(items)[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def check_choice(option: str, value: object, choices: Collection[object]) -> None:
    """Refuse a value that is not one of the choices."""
    if value not in list(choices):
        raise InputError(f"{option} must be one of {list_some(choices, 20)}, not {value!r}.")


def check_count(option: str, value: object, least: int, *, optional: bool = False) -> None:
    """Refuse a value that is not a whole number of at least ``least``."""
    if value is None and optional:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{option} must be a whole number of at least {least}, not {value!r}.")


def check_between(option: str, value: object, low: float, high: float) -> None:
    """Refuse a value that is not a number from ``low`` to ``high``, both included."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise InputError(f"{option} must be a number from {low:g} to {high:g}, not {value!r}.")


def warn(message: str) -> None:
    """Warn at the caller's own line, however deep in roughcut or scikit-learn the cause lies."""
    ours = [os.path.dirname(__file__), *getattr(sys.modules.get("sklearn"), "__path__", ())]
    warnings.warn(message, RoughcutWarning, skip_file_prefixes=tuple(x + os.sep for x in ours))
