"""Python values in strict JSON. What JSON lacks is an object with one key that starts with $."""

import math
from collections.abc import Callable, Mapping
from datetime import date, datetime
from typing import Any, NamedTuple

import numpy as np

_AS_THEY_ARE = frozenset({str, int, bool, type(None)})
_NESTED = frozenset({list, dict})


class Described(NamedTuple):
    """What is left of a setting that cannot be saved, such as a function or an outside selector."""

    text: str


class Recipe(NamedTuple):
    """One of roughcut's estimators, unfitted: its public ``name`` and its parameters."""

    name: str
    parameters: dict[str, Any]


def encode(value: Any) -> Any:
    """Return a value in types that JSON knows."""
    if type(value) in _AS_THEY_ARE or (type(value) is float and math.isfinite(value)):
        return value
    if isinstance(value, np.generic) and not isinstance(value, np.datetime64):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": str(value)}
    if isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list | range):
        return [x if type(x) in _AS_THEY_ARE else encode(x) for x in value]
    if isinstance(value, Described):
        return {"$described": value.text}
    if isinstance(value, Recipe):
        return {"$estimator": encode(value._asdict())}
    if isinstance(value, tuple):
        return {"$tuple": encode(list(value))}
    if isinstance(value, set | frozenset):
        return {"$set": encode(sorted(value, key=str))}
    if isinstance(value, date):
        return {"$datetime" if isinstance(value, datetime) else "$date": value.isoformat()}
    if isinstance(value, Mapping):
        if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return {key: encode(item) for key, item in value.items()}
        return {"$pairs": [[encode(key), encode(item)] for key, item in value.items()]}
    return _encode_other(value)


def decode(value: Any) -> Any:
    """Undo ``encode``. Nothing is imported and nothing is run."""
    if isinstance(value, list):
        return [decode(x) if type(x) in _NESTED else x for x in value]
    if not isinstance(value, dict):
        return value
    if len(value) == 1 and (tag := next(iter(value))).startswith("$"):
        return _READERS[tag](decode(value[tag]))
    if _NESTED.isdisjoint(map(type, value.values())):
        return value
    return {key: decode(x) if type(x) in _NESTED else x for key, x in value.items()}


def _encode_other(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return {"$array": encode(value.tolist())}
    if hasattr(value, "keys") and hasattr(value, "to_dict"):  # a pandas series, by its index
        by_position = value.index.equals(value.reset_index(drop=True).index)
        return encode(value.tolist() if by_position else value.to_dict())
    if hasattr(value, "to_list"):
        return encode(value.to_list())
    return encode(Described(getattr(value, "__name__", type(value).__name__)))


_READERS: dict[str, Callable[[Any], Any]] = {
    "$array": np.array,
    "$date": date.fromisoformat,
    "$datetime": datetime.fromisoformat,
    "$described": Described,
    "$estimator": lambda fields: Recipe(**fields),
    "$float": float,
    "$pairs": dict,
    "$set": set,
    "$tuple": tuple,
}
