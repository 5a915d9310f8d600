"""Names for the array types that pass between layers, and a few steps that all layers take."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

type Array = NDArray[Any]
type Floats = NDArray[np.floating[Any]]
type Integers = NDArray[np.integer[Any]]
type Flags = NDArray[np.bool_]

_CACHE_LINE = 64


def starts_of(sizes: Integers) -> Integers:
    """Return where each run of these sizes starts, and where the last one ends."""
    return np.concatenate(([0], np.cumsum(sizes)))


def stable_order(codes: Integers) -> Integers:
    """Order rows by codes from 0 up, ties as they came. In a small type that takes linear time."""
    return np.argsort(codes.astype(np.min_scalar_type(codes.max(initial=0))), kind="stable")


def repeated_values(values: Array) -> Array:
    """Return each value as often as it recurs; nothing if all differ."""
    ordered = np.sort(values)
    return ordered[1:][ordered[1:] == ordered[:-1]]


def place_in_stratum(strata: Integers) -> Integers:
    """Count, for each row, the earlier rows of its stratum."""
    sizes = np.bincount(strata)
    places = np.empty(strata.size, np.intp)
    order = stable_order(strata)
    places[order] = np.arange(strata.size) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return places


def read_only(values: Array) -> Array:
    """Return a plain view that cannot be written to, so that a kernel meets one kind of array."""
    view = values.view(np.ndarray)
    view.flags.writeable = False
    return view


def aligned_empty(shape: tuple[int, ...], dtype: type[np.generic]) -> Array:
    """Return an empty array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(size + _CACHE_LINE, np.uint8)
    return memory[-memory.ctypes.data % _CACHE_LINE :][:size].view(dtype).reshape(shape)


def unit_range(values: Floats) -> Floats:
    """Scale finite values to run from 0 to 1 along the last axis, without overflow."""
    halves = values / 2
    halves -= np.fmin.reduce(halves, axis=-1, keepdims=True)
    span = np.fmax.reduce(halves, axis=-1, keepdims=True)
    halves /= np.where(span > 0, span, 1)
    return halves
