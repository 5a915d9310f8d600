"""The sums over rows that the additive models spend their time on, shared among threads."""

import math
from collections.abc import Callable
from functools import partial, reduce
from operator import iadd

import numpy as np

from roughcut.arrays import Floats
from roughcut.kernels.products import add_products, add_squares
from roughcut.kernels.workers import Workers, spans

_MOST_PARTS, _LEAST_PART_ROWS = 8, 1024
# In the time that Workers counts as one operation, so many products are summed, or cells read.
_PRODUCTS_PER_STEP, _CELLS_PER_STEP = 32, 4


class RowSums:
    """Takes series as C-contiguous ``[series, row]`` in float32, and gives sums in float64."""

    def __init__(self, workers: Workers) -> None:
        self.workers = workers

    def products(self, weights: Floats, left: Floats, right: Floats | None = None) -> Floats:
        """Return ``left · diag(weights[k]) · rightᵀ`` for each k; ``right`` defaults to ``left``.

        Rows past the end of ``weights`` are left out.
        """
        other = left if right is None else right
        add = partial(add_products, left, other, weights, right is None)
        sums = self._sum(add, (len(weights), len(left), len(other)), len(left), weights.shape[1])
        return np.where(np.tri(len(left), dtype=bool), sums.mT, sums) if right is None else sums

    def dots(self, left: Floats, right: Floats) -> Floats:
        """Return ``left · rightᵀ``. The one with more series is best on the left."""
        return self.products(np.ones((1, left.shape[1]), np.float32), left, right)[0]

    def squares(self, weights: Floats, values: Floats) -> Floats:
        """Return each series' weighted sum of squares."""
        return self._sum(partial(add_squares, values, weights), (len(values),), *values.shape)

    def _sum(
        self,
        add: Callable[[int, int, Floats], None],
        shape: tuple[int, ...],
        n_series: int,
        n_rows: int,
    ) -> Floats:
        def of_part(rows: slice) -> Floats:
            sums = np.zeros(shape)
            add(rows.start, rows.stop, sums)
            return sums

        n_parts = min(n_rows // _LEAST_PART_ROWS, _MOST_PARTS)
        if n_parts < 2:
            return of_part(slice(0, n_rows))
        work = n_rows * (math.prod(shape) / _PRODUCTS_PER_STEP + n_series / _CELLS_PER_STEP)
        parts = spans(n_rows, -(-n_rows // n_parts))
        return reduce(iadd, self.workers.map(of_part, parts, work))
