"""Finds three columns that matter only together, as the bits of a parity do."""

import numpy as np
from scipy.special import chdtri

from roughcut.arrays import Floats
from roughcut.measures.significance import bonferroni
from roughcut.methods.auto.settings import TRIPLE_COLUMNS, TRIPLE_ROWS, TRIPLE_SHARE


def find_triple(scores: Floats, residuals: Floats) -> list[int]:
    """Return the columns whose signs, multiplied, explain much of the ``residuals``; or none.

    ``scores`` are centred columns x rows, the most promising first.
    """
    signs = np.where(scores[:TRIPLE_COLUMNS, :TRIPLE_ROWS] > 0, np.float32(1), np.float32(-1))
    residuals = residuals[:TRIPLE_ROWS] - residuals[:TRIPLE_ROWS].mean()
    residuals = (residuals / (np.linalg.norm(residuals) + 1e-20)).astype(np.float32)
    # An uneven column's sign is nearly constant, and would pass off a pair as a triple.
    even = np.flatnonzero(np.abs(signs.mean(axis=1)) < 0.5)
    signs, triple = signs[even], []
    best = max(chdtri(1, bonferroni(10 * even.size**3)), TRIPLE_SHARE * residuals.size)
    # So would two columns that are alike pass off the third.
    unlike = np.abs(signs @ signs.T) < 0.3 * residuals.size
    for first in range(even.size - 2):
        later = signs[first + 1 :] * unlike[first, first + 1 :, None]
        statistics = np.triu((later * (signs[first] * residuals)) @ later.T, 1) ** 2
        statistics *= unlike[first + 1 :, first + 1 :]
        if statistics.max() > best:
            best = statistics.max()
            second, third = np.unravel_index(statistics.argmax(), statistics.shape)
            triple = even[[first, first + 1 + second, first + 1 + third]].tolist()
    return triple
