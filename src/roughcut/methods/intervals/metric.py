"""How far apart two patterns are, once relevance has weighed the levels."""

from typing import NamedTuple, Self

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.nearest_patterns import FAR
from roughcut.measures.significance import bonferroni, discoveries
from roughcut.methods.intervals.relevance import Intervals, Relevance

# More levels would leave each too small a part of the 16 bits that hold a distance.
MOST_LEVELS = 256
_BLIND_LEVELS = 16
_PRIOR_ROWS = 10
_MISMATCH, _MISSING, _CLASS_MIX = 0.5, 0.25, 0.5


class MetricAxis(NamedTuple):
    """A number for each interval of a level. Two are ``|a - b|`` apart.

    On an axis with a ``cost``, the numbers are categories, and any two are that far apart.
    """

    level: int
    values: Integers
    cost: int | None = None


class IntervalMetric(NamedTuple):
    """The columns that make the levels, their weights, and the axes that add up to a distance."""

    places: Integers
    weights: Floats
    axes: list[MetricAxis]

    @classmethod
    def of(cls, intervals: Intervals, relevance: Relevance) -> Self:
        """Weigh each column by the root of the share of class entropy that it explains."""
        weights = _level_weights(intervals)
        heaviest = np.argsort(-weights, kind="stable")[:MOST_LEVELS]
        places = relevance.order[np.isin(relevance.order, heaviest[weights[heaviest] > 0])]
        bins = intervals.coded.bins
        lines: list[tuple[int, Floats]] = []
        mismatches: list[tuple[int, int, float]] = []
        for level, place in enumerate(places.tolist()):
            n_bins, weight = int(bins.n_bins[place]), weights[place]
            mix = _CLASS_MIX * _class_mix(intervals, place)
            if n_bins <= 2 and not bins.has_missing[place]:
                # Two values need only one axis, on which an unknown one lies halfway.
                apart = _MISMATCH * weight + np.ptp(mix[:n_bins])
                lines.append((level, apart * np.append(np.arange(n_bins), 0.5)))
                continue
            if bins.nominal[place] or n_bins <= 2:
                mismatches.append((level, n_bins, _MISMATCH * weight))
            else:
                lines.append((level, weight * np.append(np.linspace(0, 1, n_bins), 0.5)))
                if bins.has_missing[place]:
                    lines.append((level, _MISSING * weight * (np.arange(n_bins + 1) == n_bins)))
            lines.append((level, mix))
        longest = sum(line.max() for _, line in lines) + sum(cost for *_, cost in mismatches)
        scale = (FAR - 1) / longest
        axes = [MetricAxis(level, (line * scale).astype(np.int16)) for level, line in lines]
        for level, n_bins, cost in mismatches:
            codes = (np.arange(n_bins + 1) % FAR).astype(np.int16)
            axes.append(MetricAxis(level, codes, int(cost * scale)))
        return cls(places, weights[places], axes)

    def locate(self, codes: Integers) -> Integers:
        """Turn ``codes[level, row]`` into ``points[axis, row]``."""
        return np.array([np.take(axis.values, codes[axis.level]) for axis in self.axes])


def _level_weights(intervals: Intervals) -> Floats:
    """Give no weight to columns that chance explains, unless it explains them all."""
    information = intervals.information
    weights = np.sqrt(np.maximum(information.excess, 0) / information.open_bits)
    if intervals.rule.beat_chance:
        # About one in twenty of the columns let in may be noise.
        weights *= discoveries(information.p_value, bonferroni(weights.size))
    if not weights.any():  # columns may still matter together, but only a few can be searched so
        weights[np.argsort(information.p_value, kind="stable")[:_BLIND_LEVELS]] = 1
    return weights


def _class_mix(intervals: Intervals, place: int) -> Floats:
    """Place a column's intervals, and then NaN, on the line along which their classes differ.

    With two classes, that is the share of one of them. Thin intervals lean to the table's mix.
    """
    prior = intervals.class_sizes / intervals.class_sizes.sum()
    counts = np.zeros((intervals.coded.bins.n_bins[place] + 1, prior.size))
    own = intervals.counts[intervals.starts[place] : intervals.starts[place + 1]]
    counts[: len(own)] = own
    sizes = counts.sum(axis=1, keepdims=True)
    shifts = (counts - sizes * prior) / (sizes + _PRIOR_ROWS)
    direction = np.linalg.svd(shifts * np.sqrt(sizes), full_matrices=False)[2][0]
    line = shifts @ direction * np.abs(direction).sum() / 2
    # The direction's sign is arbitrary, and must not reach the rounding.
    line = line.round(12) * np.sign(line[np.abs(line).round(12).argmax()])
    return line - line.min()
