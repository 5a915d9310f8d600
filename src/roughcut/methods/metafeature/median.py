"""Exact medians in bounded memory: a histogram brackets each, and the next pass looks inside."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
from roughcut.kernels.moments import add_histograms, sift
from roughcut.methods.metafeature.scaled import Scaled
from roughcut.table.table import Table

# A bracket with more values than this is narrowed by another histogram instead of being sorted.
_MOST_SORTED = 1 << 15
_BINS = 1024
_SLACK = 1e-9


class _Sifted(NamedTuple):
    """How many values lie ``below`` each bracket, the least one ``above``, and what is inside."""

    below: Integers
    above: Floats
    least: Floats
    most: Floats
    counts: Integers
    kept: list[list[Floats]]

    def merge(self, other: _Sifted) -> _Sifted:
        return _Sifted(
            self.below + other.below,
            np.minimum(self.above, other.above),
            np.minimum(self.least, other.least),
            np.maximum(self.most, other.most),
            self.counts + other.counts,
            [own + more for own, more in zip(self.kept, other.kept, strict=True)],
        )


def medians(table: Table, scaled: Scaled, counts: Integers, n_bins: Integers) -> Floats:
    """Return the scaled columns' medians, given their histograms over 0..1."""
    found = np.empty(scaled.columns.size)
    todo = np.arange(found.size)
    rank = (scaled.present - 1) // 2
    low, high, crowded = _narrow(np.zeros(found.size), np.ones(found.size), counts, n_bins, rank)
    while todo.size:
        own = scaled.subset(todo)
        look = partial(_sift, own, low, high, crowded)
        sifted = own.fold(table, "Finding medians", look, _Sifted.merge)
        rank = (own.present - 1) // 2 - sifted.below
        again = crowded & (sifted.least < sifted.most)
        for place in np.flatnonzero(~again).tolist():
            middle = rank[place] + np.array([0, 1 - own.present[place] % 2])
            if crowded[place]:
                inside = middle < sifted.counts[place].sum()
                pair = np.where(inside, sifted.least[place], sifted.above[place])
            else:
                pair = np.sort(np.concatenate([*sifted.kept[place], sifted.above[[place]]]))[middle]
            found[todo[place]] = (pair[0] + pair[1]) / 2
        low, high, crowded = _narrow(low, high, sifted.counts, np.full(todo.size, _BINS), rank)
        low, high = np.maximum(low, sifted.least)[again], np.minimum(high, sifted.most)[again]
        todo, crowded = todo[again], crowded[again]
    return found


def _narrow(
    low: Floats, high: Floats, counts: Integers, n_bins: Integers, rank: Integers
) -> tuple[Floats, Floats, Flags]:
    """Return the ends of the bin that holds a rank, widened for rounding, and if it is crowded."""
    place = (np.cumsum(counts, axis=1) > rank[:, None]).argmax(axis=1)
    start, stop = (low + (high - low) * ((place + x) / n_bins) for x in (-_SLACK, 1 + _SLACK))
    return np.maximum(start, 0), stop, counts[np.arange(place.size), place] > _MOST_SORTED


def _sift(
    scaled: Scaled, low: Floats, high: Floats, crowded: Flags, blocks: Iterator[Floats]
) -> _Sifted:
    size = low.size
    below, n_inside = np.zeros(size, np.int64), np.zeros(size, np.int64)
    above, least, most = np.full(size, np.inf), np.full(size, np.inf), np.full(size, -np.inf)
    counts = np.zeros((size, _BINS + 1), np.int64)
    kept, owners = [], []
    for values in blocks:
        sift(scaled.scale(values), low, high, below, above, n_inside)
        for place in np.flatnonzero(crowded & (n_inside > 0)).tolist():
            inside, own = values[place, : n_inside[place]], slice(place, place + 1)
            least[place], most[place] = (
                min(least[place], inside.min()),
                max(most[place], inside.max()),
            )
            shares = (inside - low[place]) / max(high[place] - low[place], 5e-324)
            add_histograms(shares[None], np.array([_BINS]), counts[own])
        n_kept = n_inside * ~crowded
        owner, row = np.nonzero(np.arange(n_kept.max()) < n_kept[:, None])
        kept.append(values[owner, row])
        owners.append(owner)
    owner = np.concatenate(owners)
    ends = np.cumsum(np.bincount(owner, minlength=size))[:-1]
    parts = np.split(np.concatenate(kept)[np.argsort(owner, kind="stable")], ends)
    return _Sifted(below, above, least, most, counts, [[part] for part in parts])
