"""Takes a table's plain numbers as one matrix, which spares a wide one a call for each column."""

from collections import Counter
from typing import Any

import numpy as np

from roughcut.arrays import Array
from roughcut.table.column import holds_plain_numbers
from roughcut.table.frames import library_of, split_columns, take_columns

# A frame's matrix may be a copy, which only many short columns repay.
_LEAST_COLUMNS, _MOST_ROWS = 64, 20_000
_POLARS_NUMBERS = frozenset(
    {"Float32", "Float64", *(f"{sign}Int{bits}" for sign in ("", "U") for bits in (8, 16, 32, 64))}
)


def is_short_and_wide(n_rows: int, width: int) -> bool:
    """Tell whether so many columns of a frame are better read as one matrix."""
    return width >= _LEAST_COLUMNS and 0 < n_rows < _MOST_ROWS


def split_numbers(data: Any) -> tuple[Array | None, dict[int, Any]]:
    """Return a matrix of full width or None, and by position the columns that it does not hold."""
    if isinstance(data, np.ndarray):
        plain = not np.ma.isMaskedArray(data) and holds_plain_numbers(data)
        return (data, {}) if plain else (None, dict(enumerate(data.T)))
    others, block = _commonest_numbers(data)
    if block is None:
        return None, dict(enumerate(split_columns(data)))
    if not others:
        return block, {}
    matrix = np.zeros(data.shape, block.dtype, order="F")
    matrix[:, np.delete(np.arange(data.shape[1]), others)] = block
    return matrix, dict(zip(others, split_columns(take_columns(data, others)), strict=True))


def _commonest_numbers(frame: Any) -> tuple[list[int], Array | None]:
    """If most columns have one type of number, return the others' positions and those columns."""
    library, (n_rows, width) = library_of(frame), frame.shape
    if library == "pyarrow" or not is_short_and_wide(n_rows, width):
        return [], None
    types = frame.dtypes.tolist() if library == "pandas" else list(map(type, frame.dtypes))
    counts = Counter(types)
    usual, count = counts.most_common(1)[0]
    if library == "pandas":
        plain = isinstance(usual, np.dtype) and usual.kind in "iuf"
    else:
        plain = usual.__name__ in _POLARS_NUMBERS
    if not plain or 2 * count <= width:
        return [], None
    others = []
    if count < width:
        rare = counts.keys() - {usual}
        differs = np.array([x in rare for x in types])
        others = np.flatnonzero(differs).tolist()
        frame = take_columns(frame, np.flatnonzero(~differs).tolist())
    block = frame.to_numpy()
    # polars turns whole numbers with gaps into floats, which may round them.
    whole = library == "polars" and "Int" in usual.__name__
    rounded = whole and (abs(block) + 1 == abs(block)).any()
    return others, block if holds_plain_numbers(block) and not rounded else None
