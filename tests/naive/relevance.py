"""The information value, straight from its definition."""

import numpy as np


def information_value(bins, positive):
    total = 0
    for level in set(bins):
        counts = np.array([np.sum((bins == level) & (positive == x)) for x in (False, True)], float)
        bad, good = (counts + 0.5 * (counts.min() == 0)) / [np.sum(~positive), np.sum(positive)]
        total += (good - bad) * np.log(good / bad)
    return total
