"""P-values that hold far into the tail, and ways to join them."""

import numpy as np
lazy from scipy.special import chdtrc, gammaincc, ndtri, stdtr

from roughcut.arrays import Floats

_TINY = 1e-300
_LEAST_KURTOSIS = -0.3


def two_sided(z: Floats, skewness: Floats, kurtosis: Floats) -> Floats:
    """Return the p-value of a standardised sum with this skewness and excess kurtosis.

    The normal law would be far too bold where a rare class meets a rare value. A beta law or
    Student's allows for the kurtosis, and a gamma law for a long tail on the side of ``z``.
    """
    size, lean = np.abs(z), skewness * np.sign(z)
    light = -6 / np.clip(kurtosis, _LEAST_KURTOSIS, -1e-9) - 3
    heavy = 4 + 6 / np.maximum(kurtosis - 1.5 * skewness**2, 1e-9)
    as_light = size * np.sqrt(light / np.maximum(light + 1 - size**2, light / 4))
    as_heavy = size * np.sqrt(heavy / (heavy - 2))
    is_light = kurtosis < 0
    tail = stdtr(np.where(is_light, light, heavy), -np.where(is_light, as_light, as_heavy))
    leaning = lean > 1e-3
    root = 2 / lean[leaning]
    deviate = np.where(tail > _TINY, -ndtri(tail), size)[leaning]
    tail[leaning] = np.maximum(tail[leaning], gammaincc(root**2, root * (root + deviate)))
    return np.clip(2 * tail, _TINY, 1)


def cauchy_rule(p_values: Floats, weights: Floats) -> Floats:
    """Join p-values along the last axis, however they depend on each other (Liu and Xie, 2020).

    NaN marks a test that could not be made, and is the result where none could.
    """
    weights = np.where(np.isnan(p_values), 0, weights)
    # Uncapped, one p-value of 1 would cancel any evidence.
    quantiles = 1 / np.tan(np.pi * np.clip(np.nan_to_num(p_values), _TINY, 0.99))
    with np.errstate(invalid="ignore"):
        return np.arctan2(1, np.vecdot(weights, quantiles) / weights.sum(axis=-1)) / np.pi


def chi_square_rule(p_values: Floats) -> Floats:
    """Join the two-sided p-values of uncorrelated sums along the last axis, leaving NaN out."""
    freedom = np.count_nonzero(~np.isnan(p_values), axis=-1)
    joined = chdtrc(np.maximum(freedom, 1), np.nansum(ndtri(p_values / 2) ** 2, axis=-1))
    return np.where(freedom > 0, np.maximum(joined, _TINY), np.nan)
