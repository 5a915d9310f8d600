"""Plain views of one column's values, for checks that must not be swayed by a few wild ones."""

import re

import numpy as np
lazy from scipy.special import ndtri

from roughcut.arrays import Floats, Integers

_NINES = re.compile(r"-?9{2,}(\.9+)?")


def mid_ranks(values: Floats) -> Floats:
    """Return the share of rows below each value, with ties counting half. NaN comes last."""
    levels = np.unique(values, return_inverse=True)[1]
    sizes = np.bincount(levels)
    return ((np.cumsum(sizes) - sizes / 2) / sizes.sum())[levels]


def cells_of(values: Floats, nominal: bool, n_cells: int) -> Integers:
    """Number the rows by their category, or by quantile. Missing values get a cell of their own."""
    if nominal:
        return np.unique(values, return_inverse=True)[1]
    return np.where(np.isnan(values), n_cells, mid_ranks(values) * n_cells).astype(np.intp)


def robust_scores(values: Floats) -> Floats:
    """Standardise columns x rows, with outliers drawn in and missing values at the median."""
    scores = np.zeros(values.shape)
    for own, out in zip(values / 4, scores, strict=True):
        if (known := np.sort(own[:: own.size // 2000 + 1])).size and np.isfinite(known).any():
            known = known[np.isfinite(known)]
            low, middle, high = known[[known.size // 20, known.size // 2, -1 - known.size // 20]]
            reach = high - low or known[-1] - known[0] or 1
            out[:] = np.nan_to_num(np.clip(own - middle, -2 * reach, 2 * reach) / reach)
    scores -= scores.mean(axis=1, keepdims=True)
    return scores / (scores.std(axis=1, keepdims=True) + 1e-12)


def is_heavy_tailed(values: Floats) -> bool:
    """Tell whether one row in a hundred holds most of the variance, and so would decide alone."""
    scaled = values / (np.abs(values).max() or 1)
    squares = np.sort((scaled - scaled.mean()) ** 2)
    return values.size >= 20 and bool(squares[-1 - values.size // 100 :].sum() > squares.sum() / 2)


def normal_scores(values: Floats) -> Floats:
    """Return the values that a normal sample with the same ranks would have."""
    return ndtri(mid_ranks(values))


def far_off_value(values: Floats) -> float | None:
    """Return a repeated lowest or highest value, such as -999, that lies far from all others."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    for end, rest in ((0, distinct[1:] / 4), (-1, distinct[:-1] / 4)) if distinct.size > 2 else ():
        distance = np.abs(rest - distinct[end] / 4).min()
        if 1 < counts[end] < values.size / 2 and distance / 2 > np.ptp(rest):
            return float(distinct[end])
    return None


def missing_code(values: Floats) -> float | None:
    """Return a far-off value that is plainly a code: all nines, or negative among few that are."""
    if (value := far_off_value(values)) is None:
        return None
    others = values[np.isfinite(values) & (values != value)]
    remote = value < 0 and value == round(value) and others.min() - value > 20 * np.ptp(others)
    return value if remote or _NINES.fullmatch(f"{value:.12g}") else None
