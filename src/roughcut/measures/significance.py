"""Tests of significance, for every method that stops where nothing more is significant."""

import numpy as np
lazy from scipy.special import chdtrc

from roughcut.arrays import Flags, Floats

ALPHA = 0.05


def bonferroni(n_tries: int) -> float:
    """Return the probability below which the best of so many tries is no accident.

    By the union bound, the best of as many shuffled columns passes it at most 5% of the time.
    """
    return ALPHA / max(n_tries, 1)


def discoveries(p_values: Floats, alpha: float) -> Flags:
    """Flag the columns that pass Benjamini and Hochberg's rule: the k-th best needs k x ``bar``."""
    ordered = np.sort(p_values)
    return p_values <= ordered[ordered < alpha * np.arange(1, ordered.size + 1)].max(initial=-1)


def g_test(g: Floats, expected: Floats, freedom: Floats) -> Floats:
    """Return the probability that shuffled classes give a G statistic this large.

    In thinly filled tables G runs above its degrees of freedom, and the plain chi-squared test
    would call any many-valued column informative. So the law is matched to G's ``expected`` value.
    """

    scale = np.maximum(expected / np.maximum(freedom, 1), 1)
    # Rare classes lower G's mean but not its tail, so a few degrees of freedom always stay.
    matched = np.maximum(expected / scale, np.minimum(freedom, expected + 2))
    return np.where(freedom > 0, chdtrc(np.maximum(matched, 1), np.maximum(g, 0) / scale), 1.0)
