"""Holds a table's numbers where they already are, and hands out pieces as float64."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from roughcut.arrays import Array, Flags, Floats, Integers
from roughcut.kernels.workers import spans

# Transposing this many cells at a time keeps source and destination in cache.
_CACHED_CELLS = 1 << 15


@dataclass(frozen=True)
class Store:
    """A rows x columns ``matrix``, single ``vectors``, or both; a vector overrides the matrix."""

    matrix: Array | None = None
    vectors: dict[int, Array] = field(default_factory=dict)

    def gather(self, columns: Sequence[int] | Integers, rows: slice | Integers) -> Floats:
        """Copy a piece into a fresh, C-contiguous columns x rows array."""
        n_rows = rows.stop - rows.start if isinstance(rows, slice) else rows.size
        wanted = np.array(columns, dtype=np.intp)
        values = np.empty((wanted.size, n_rows))
        own = np.flatnonzero(self.is_vector(wanted))
        if own.size < wanted.size:
            self._copy_matrix(np.maximum(wanted, 0), rows, values)
        for place, column in zip(own.tolist(), wanted[own].tolist(), strict=True):
            values[place] = self.vectors[column][rows]
        return values

    def column(self, column: int) -> Array:
        """Return one column as it is stored, without a copy."""
        if self.matrix is None or column in self.vectors:
            return self.vectors[column]
        return self.matrix[:, column]

    def copy_rows(self, rows: Integers) -> Store:
        """Return a store of these rows that shares no memory with this one."""
        matrix = None if self.matrix is None else self.matrix[rows]
        return replace(self, matrix=matrix, vectors={j: x[rows] for j, x in self.vectors.items()})

    def is_vector(self, columns: Integers) -> Flags:
        """Flag the columns that vectors hold."""
        return np.full(columns.size, True) if self.matrix is None else np.isin(columns, self._own)

    @property
    def least_rows(self) -> int:
        """Return the height below which a block costs more to gather than its cells do."""
        return 8192 if self.matrix is None else 256

    @cached_property
    def _own(self) -> Integers:
        return np.array(list(self.vectors), np.intp)

    def _copy_matrix(self, columns: Integers, rows: slice | Integers, out: Floats) -> None:
        matrix = self.matrix
        assert matrix is not None
        if not isinstance(rows, slice) and 4 * columns.size <= matrix.shape[1]:
            out[:] = matrix.T[np.ix_(columns, rows)]
        elif matrix.flags.f_contiguous:
            for part in spans(columns.size, _CACHED_CELLS // max(out.shape[1], 1)):
                out[part] = matrix.T[
                    columns[part] if isinstance(rows, slice) else columns[part, None], rows
                ]
        else:
            run = slice(columns[0], columns[-1] + 1) if (np.diff(columns) == 1).all() else None
            for part in spans(out.shape[1], _CACHED_CELLS // columns.size + 8):
                block = matrix[rows][part] if isinstance(rows, slice) else matrix[rows[part]]
                out[:, part] = (block[:, run] if run else block.take(columns, axis=1)).T
