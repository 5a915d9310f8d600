"""The series by which a column is tested: scores of its ranks, or flags of its categories."""

from functools import lru_cache

import numpy as np
lazy from scipy.special import ndtri

from roughcut.arrays import Floats, Integers
from roughcut.kernels.ranks import rank_rows

MOST_LEVELS = 64
_LEAST_LEVEL_ROWS = 3


def ranks_of(values: Floats) -> Floats:
    """Return the mid-ranks of columns x rows, from -1 to 1; 0 for a missing value."""
    missing, ranks = np.isnan(values), np.empty(values.shape, np.float32)
    if missing.any():  # NaN puts NumPy's sort on its slow path
        values = np.where(missing, np.inf, np.minimum(values, np.finfo(float).max))
    present = values.shape[1] - np.count_nonzero(missing, axis=1)
    rank_rows(values, np.argsort(values, axis=1), present, ranks)
    return ranks


def rank_terms(ranks: Floats, waves: range) -> Floats:
    """Return terms x columns x rows: normal scores, and cosines of so many half periods."""
    n_rows = ranks.shape[1]
    steps = np.rint((ranks + 1) * n_rows).astype(np.intp)
    return _by_step(n_rows, waves).take(steps, axis=1, mode="clip")


@lru_cache(2)
def _by_step(n_rows: int, waves: range) -> Floats:
    shares = np.arange(2 * n_rows + 1).clip(1, 2 * n_rows - 1) / (2 * n_rows)
    return np.vstack([ndtri(shares), np.cos(np.pi * np.outer(waves, shares))], dtype=np.float32)


def level_flags(values: Floats, most: int = MOST_LEVELS) -> Floats:
    """Flag each category but the commonest, rarest first. The very rare share one flag."""
    codes: Integers = np.unique(values, return_inverse=True)[1]
    sizes = np.bincount(codes)
    places = np.argsort(np.argsort(-sizes, kind="stable"))
    n_own = int(np.clip(np.count_nonzero(sizes >= _LEAST_LEVEL_ROWS), 1, most - 1))
    pooled = np.minimum(places, n_own)[codes]
    return (pooled == np.arange(max(pooled.max(), 1), 0, -1)[:, None]).astype(np.float32)


def orthonormal(terms: Floats, weights: Floats | float = 1) -> Floats:
    """Free each series of those before it and scale it to variance 1. Leave out what is spent."""
    wide = terms.astype(np.float64)
    gram = (wide * weights) @ wide.T
    root = np.linalg.cholesky(gram + np.diag(1e-8 * gram.diagonal() + 1e-6))
    mixing = np.linalg.inv(root)
    fresh = np.vecdot(mixing @ gram, mixing) > 0.9
    return (mixing[fresh] @ wide * terms.shape[1] ** 0.5).astype(np.float32)
