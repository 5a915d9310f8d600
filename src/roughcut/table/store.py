"""Holds a table's numbers where they already are, and hands out pieces as float64."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from roughcut.arrays import Array, Floats, Integers, read_only
from roughcut.kernels.row_major import gather_columns
from roughcut.kernels.vectors import Vectors
from roughcut.kernels.workers import Workers, spans

# Transposing this many cells at a time keeps source and destination in cache.
_CACHED_CELLS = 1 << 15
# Smaller matrices would gain less than the kernel takes to compile.
_LEAST_COMPILED_CELLS = 1 << 20
_LEAST_SHARED_ROWS = 4096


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
        if self.matrix is None:
            own = list(range(wanted.size))
            if isinstance(rows, slice) and wanted.size > 1 and self._compiled:
                own = self._compiled.copy(wanted, rows, values)
        else:
            own = self._overridden(wanted)
            if len(own) < wanted.size:
                self._copy_matrix(self.matrix, wanted, rows, values)
        for place in own:
            values[place] = self.vectors[wanted[place]][rows]
        return values

    def copy_rows(self, rows: Integers, workers: Workers) -> "Store":
        """Return a store of these rows that shares no memory with this one."""
        matrix = None if self.matrix is None else self.matrix[rows]
        # Rows far apart are a wait for memory each, but a few are not worth a thread's turn.
        work = 8 * len(self.vectors) * rows.size * (rows.size >= _LEAST_SHARED_ROWS)
        picked = workers.map(lambda values: values[rows], self.vectors.values(), work)
        return Store(matrix, dict(zip(self.vectors, picked, strict=True)))

    @property
    def least_rows(self) -> int:
        """Return the height below which a block costs more to gather than its cells do."""
        if self.matrix is not None:
            return 256
        return 1024 if self._compiled and self._compiled.nearly_all else 8192

    @property
    def overrides(self) -> bool:
        """Tell whether a vector holds a column, rather than row data such as the target."""
        return any(column >= 0 for column in self.vectors)

    @cached_property
    def _compiled(self) -> Vectors | None:
        n_cells = sum(vector.size for vector in self.vectors.values())
        return Vectors(self.vectors) if n_cells >= _LEAST_COMPILED_CELLS else None

    def _overridden(self, columns: Integers) -> list[int]:
        """Return the places of the columns that vectors hold."""
        if not self.overrides:  # spare every block a search
            return np.flatnonzero(columns < 0).tolist()
        return np.flatnonzero(np.isin(columns, list(self.vectors))).tolist()

    @staticmethod
    def _copy_matrix(matrix: Array, columns: Integers, rows: slice | Integers, out: Floats) -> None:
        if (frozen := for_kernels(matrix)) is not None:
            if isinstance(rows, slice):
                gather_columns(frozen[rows], None, columns, out)
            else:
                gather_columns(frozen, rows.astype(np.intp), columns, out)
            return
        breaks = np.flatnonzero((np.diff(columns) != 1) | (columns[:-1] < 0)) + 1
        if not isinstance(rows, slice) or breaks.size > 8:
            positions = np.arange(rows.start, rows.stop) if isinstance(rows, slice) else rows
            if matrix.flags.c_contiguous and 4 * columns.size > matrix.shape[1]:
                for part in spans(positions.size, _CACHED_CELLS // matrix.shape[1] + 8):
                    out[:, part] = matrix[positions[part]].T[columns]
            elif matrix.flags.f_contiguous and isinstance(rows, slice):
                for part in spans(columns.size, _CACHED_CELLS // max(positions.size, 1)):
                    out[part] = matrix.T[columns[part], rows]
            elif matrix.flags.f_contiguous and 8 * positions.size > len(matrix):
                for part in spans(columns.size, _CACHED_CELLS // len(matrix)):
                    out[part] = matrix.T[columns[part]].take(positions, axis=1)
            else:
                out[:] = matrix.T[np.ix_(columns, positions)]
            return
        # Runs of neighbouring columns are views, which copy much faster than picked ones.
        for start, stop in zip([0, *breaks], [*breaks, columns.size], strict=True):
            if columns[start] < 0:
                continue
            run = matrix[rows, columns[start] : columns[stop - 1] + 1]
            height = out.shape[1] if matrix.flags.f_contiguous else _CACHED_CELLS // (stop - start)
            for part in spans(out.shape[1], max(height, 64)):
                out[start:stop, part] = run[part].T


def for_kernels(matrix: Array | None) -> Array | None:
    """Return a read-only view of a large row-major matrix of floats; None for anything else."""
    if matrix is None or matrix.size < _LEAST_COMPILED_CELLS or not matrix.flags.c_contiguous:
        return None
    plain = matrix.dtype in (np.float64, np.float32) and matrix.flags.aligned
    return read_only(matrix) if plain else None
