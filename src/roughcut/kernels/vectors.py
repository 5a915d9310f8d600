"""Copies pieces of many separate arrays in one call.

A NumPy call for each would hand the GIL back and forth so often that a second thread gained
nothing. Numba takes no list of arrays cheaply, so the kernel gets their addresses.
"""

from typing import Any, Self

import numpy as np
from numba import carray, types
from numba.extending import intrinsic

from roughcut.arrays import Array, Floats, Integers
from roughcut.kernels.jit import inlined, kernel

_TYPES = tuple(map(np.dtype, (np.float64, np.float32, np.int64, np.int32)))


class Vectors:
    """Holds on to those of some numbered ``arrays`` that the kernel can read, and so they live."""

    def __init__(self, arrays: dict[int, Array]) -> None:
        self._given, self._n_given = arrays, len(arrays)
        self._arrays = {
            number: array
            for number, array in arrays.items()
            if array.dtype in _TYPES and array.flags.c_contiguous and array.flags.aligned
        }
        self.nearly_all = len(self._arrays) >= 0.9 * len(arrays)
        self._length = min(map(len, self._arrays.values()), default=0)
        # Negative numbers count from the end.
        self._places = np.full((2 * max(map(abs, arrays), default=0) + 1, 2), -1)
        for number, array in self._arrays.items():
            self._places[number] = array.ctypes.data, _TYPES.index(array.dtype)

    def __reduce__(self) -> tuple[type[Self], tuple[dict[int, Array]]]:
        return type(self), (self._given,)  # a copy's arrays lie elsewhere

    def copy(self, numbers: Integers, rows: slice, out: Floats) -> list[int]:
        """Fill ``out[place]`` from the array ``numbers[place]``; return the places left undone."""
        unchanged = len(self._given) == self._n_given
        if not (unchanged and 0 <= rows.start <= self._length - out.shape[1]):
            return list(range(numbers.size))
        places = self._places[numbers]
        _copy_rows(places, rows.start, out)
        return np.flatnonzero(places[:, 1] < 0).tolist()


def _cast_address(_: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(types.voidptr))

    return types.voidptr(address), emit


_pointer: Any = intrinsic(_cast_address)


@inlined
def _widen(source: Array, target: Floats) -> None:
    for row in range(target.size):
        target[row] = source[row]


@kernel
def _copy_rows(places: Integers, start: int, out: Floats) -> None:
    for column in range(len(out)):
        data, kind, stop = _pointer(places[column, 0]), places[column, 1], start + out.shape[1]
        if kind == 0:
            _widen(carray(data, stop, np.float64)[start:], out[column])
        elif kind == 1:
            _widen(carray(data, stop, np.float32)[start:], out[column])
        elif kind == 2:
            _widen(carray(data, stop, np.int64)[start:], out[column])
        elif kind == 3:
            _widen(carray(data, stop, np.int32)[start:], out[column])
