"""The bins of a check and the population stability index, a value at a time."""

import math


def bin_counts(baseline, values):
    """Count numbers in each bin, then those beyond the limits, then the missing ones."""
    counts = [0] * (len(baseline.points) + 3)
    low, high = baseline.limits or (-math.inf, math.inf)
    for value in values:
        if math.isnan(value):
            counts[-1] += 1
        elif not low <= value <= high:
            counts[-2] += 1
        else:
            counts[sum(cut <= value for cut in baseline.points)] += 1
    return counts


def stability_index(before, after):
    return sum((q - p) * math.log(q / p) for p, q in zip(before, after, strict=True))
