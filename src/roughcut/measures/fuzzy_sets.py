"""The user's own fuzzy sets on a column, and the weights of an ordered weighted average."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from roughcut.arrays import Floats
from roughcut.errors import InputError

MOST_WEIGHTS = 1000


def memberships_in(partition: Sequence[Any], values: Floats) -> Floats:
    """Return sets x values. A set is a function, or the corners of a triangle or a trapezoid."""
    found = [x(values) if callable(x) else _trapezoid(x, values) for x in partition]
    if not all(np.shape(x) == values.shape and np.all((x >= 0) & (x <= 1)) for x in found):
        raise InputError("A function in partitions must map each value to a number from 0 to 1.")
    return np.array(found, np.float64)


def _trapezoid(given: Any, values: Floats) -> Floats:
    corners = _numbers(given)
    if corners.size not in (3, 4) or not np.all(corners[:-1] <= corners[1:]):
        raise InputError(
            f"A set in partitions is a function, or 3 or 4 rising corners, not {given!r}."
        )
    start, left, right, end = corners[[0, 1, -2, -1]]
    with np.errstate(all="ignore"):  # an upright or endless side gives no number, so 0 or 1
        rising, falling = (values - start) / (left - start), (end - values) / (end - right)
    return np.fmin(np.fmin(rising, falling), 1).clip(0)


def owa_weights(given: Any, n_values: int = MOST_WEIGHTS) -> Floats:
    """Return weights that sum to 1, that of the extreme value first, for at most ``n_values``.

    A whole number stands for so many weights that fall in equal steps.
    """
    if isinstance(given, Integral) and 0 < int(given) <= MOST_WEIGHTS:
        return owa_weights(np.arange(min(int(given), n_values), 0, -1))
    weights = _numbers(given)
    usable = np.isfinite(weights) & (weights >= 0)
    if not (0 < weights.size <= MOST_WEIGHTS and usable.all() and weights[0] > 0):
        raise InputError(
            f"owa must be a whole number from 1 to {MOST_WEIGHTS:,}, or so many weights, "
            f"none negative and the first positive, not {given!r}."
        )
    return weights[:n_values] / weights[:n_values].sum()


def _numbers(given: Any) -> Floats:
    """Return a list of numbers as an array, and anything else as an empty one."""
    try:
        numbers = np.asarray(given, np.float64)
    except TypeError, ValueError:
        return np.empty(0)
    return numbers if numbers.ndim == 1 else np.empty(0)
