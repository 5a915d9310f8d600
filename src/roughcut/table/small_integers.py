"""The short cut for tables of small whole numbers, which are as good as coded already."""

from dataclasses import dataclass

import numpy as np

from roughcut.arrays import Array, Floats, Integers, read_only
from roughcut.kernels.workers import Workers, spans
from roughcut.table.store import Store
lazy from roughcut.kernels.small_integers import MOST_LEVELS, compact_codes, transpose_low_bytes

# Smaller tables gain nothing, and would wait for two more kernels to compile.
_LEAST_CELLS = 100_000


@dataclass(frozen=True)
class SmallIntegers:
    """Byte ``codes[column, row]``, padded to 64 rows, and their ``values[column, code]``."""

    codes: Integers
    values: Floats
    n_values: Integers


def code_small_integers(
    store: Store, n_rows: int, n_columns: int, workers: Workers
) -> SmallIntegers | None:
    """Code a table whose columns all span at most 32 whole numbers; None for any other."""
    own = [vector for column, vector in store.vectors.items() if column >= 0]
    arrays = own if store.matrix is None else [store.matrix]
    if n_rows * n_columns < _LEAST_CELLS or (own and store.matrix is not None):
        return None
    for array in arrays:
        if array.dtype.kind not in "iu" or not array.dtype.isnative:
            return None
        if not _narrow(array[:64].min(axis=0), array[:64].max(axis=0)):
            return None
    codes = np.empty((n_columns, -(-n_rows // 64) * 64), np.uint8)
    codes[:, n_rows:] = 255  # no level, so bit sets may read past the last row
    if store.matrix is not None and store.matrix.flags.c_contiguous:
        lows, highs = _from_rows(store.matrix, codes, workers)
    else:
        columns = [store.vectors[j] for j in range(n_columns)] if own else list(arrays[0].T)
        lows, highs = _from_columns(columns, codes, workers)
    if not _narrow(lows, highs):
        return None
    seen = np.empty(n_columns, np.int64)
    workers.map(
        lambda part: compact_codes(codes[part], n_rows, lows[part], seen[part]),
        spans(n_columns, (1 << 21) // n_rows),
        codes.size // 4,
    )
    present = (seen[:, None] >> np.arange((highs - lows).max() + 1) & 1).astype(bool)
    offsets = np.argsort(~present, axis=1, kind="stable")
    values = np.where(np.take_along_axis(present, offsets, 1), lows[:, None] + offsets, np.nan)
    return SmallIntegers(codes, values, present.sum(axis=1))


def _narrow(lows: Array, highs: Array) -> bool:
    return bool(np.all(highs.astype(np.float64) - lows < MOST_LEVELS))


def _from_rows(matrix: Array, codes: Integers, workers: Workers) -> tuple[Integers, Integers]:
    n_rows, n_columns = matrix.shape
    whole = n_rows - n_rows % 64
    rows = read_only(matrix)

    def copy(part: slice) -> Array:
        ends = np.array([rows[part.start], rows[part.start]])
        transpose_low_bytes(rows[part], part.start // 8, codes.view(np.int64), ends[0], ends[1])
        return ends

    parts = workers.map(copy, spans(whole, 64 * max(1, (1 << 15) // n_columns)), matrix.size)
    codes[:, whole:n_rows] = matrix[whole:].T
    ends = np.concatenate([*parts, matrix[whole:]]).astype(np.int64)
    return ends.min(axis=0), ends.max(axis=0)


def _from_columns(
    columns: list[Array], codes: Integers, workers: Workers
) -> tuple[Integers, Integers]:
    def copy(column: int) -> tuple[int, int]:
        values = columns[column]
        codes[column, : values.size] = values
        return values.min(), values.max()

    # Short columns would only pass the GIL back and forth.
    work = codes.size if codes.shape[1] > 20_000 else 0
    lows, highs = np.array(workers.map(copy, range(len(columns)), work), dtype=np.int64).T.copy()
    return lows, highs
