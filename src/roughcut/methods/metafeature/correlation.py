"""Absolute correlations of all pairs of columns, summed tile by tile without the whole matrix."""

import math
from collections.abc import Iterator
from functools import partial
from operator import add
from typing import NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.errors import InputError
from roughcut.kernels.moments import add_histograms
from roughcut.kernels.workers import serial_blas, spans
from roughcut.methods.metafeature.scaled import Scaled
from roughcut.progress import advance
from roughcut.table.table import Table

STRENGTHS = 10
_TILE = 512
_MOST_COLUMNS = 100_000


class Correlations(NamedTuple):
    """Each column's ``mean`` |r| with the others, and the pairs by ``strength``, in tenths."""

    mean: Floats
    strengths: Integers


def check_width(n_columns: int) -> None:
    """Refuse, before any pass over the rows, more pairs than anyone would wait for."""
    if n_columns > _MOST_COLUMNS:
        raise InputError(
            f"Correlating {n_columns:,} columns takes {math.comb(n_columns, 2):,} pairs; the limit "
            f"is {_MOST_COLUMNS:,} columns. MetafeatureSelector's default needs no pairs."
        )


def correlations(
    table: Table, scaled: Scaled, mean: Floats, squares: Floats, median: Floats
) -> Correlations:
    """Correlate each pair over the rows that have both. A pair without an r is skipped.

    ``squares`` holds each scaled column's sum of squares about its ``mean``. Pairs with missing
    values are summed about the ``median``, since the outlier that moves a mean may not be in their
    rows.
    """
    tiles = spans(mean.size, _TILE)
    sums, partners = np.zeros(mean.size), np.zeros(mean.size)
    strengths = np.zeros(STRENGTHS + 1, np.int64)

    def summarise(left: slice, right: slice) -> tuple[Floats, Floats, Integers]:
        places = np.r_[left] if left == right else np.r_[left, right]
        both, width = scaled.subset(places), left.stop - left.start
        missing = bool((both.present < table.n_rows).any())
        multiply = partial(_products, both, (median if missing else mean)[places], width, missing)
        products = both.fold(table, "Correlating columns", multiply, add)
        if missing:
            r = _over_shared_rows(*products)
        else:
            r = products[0]
            r *= squares[left, None] ** -0.5
            r *= squares[right] ** -0.5
        np.minimum(np.abs(r, out=r), 1, out=r)
        if left == right:
            r[np.tril_indices(width)] = np.nan
        counts = np.zeros((1, STRENGTHS + 1), np.int64)
        add_histograms(r.reshape(1, -1), np.array([STRENGTHS]), counts)
        if not counts[0, -1]:
            return _margins(r), np.repeat(r.shape[::-1], r.shape).astype(float), counts[0]
        return _margins(np.nan_to_num(r)), _margins(np.isfinite(r).astype(float)), counts[0]

    with serial_blas():
        for first, left in enumerate(tiles):
            advance("Correlating columns", first, len(tiles))
            # A short table has one block of rows, so its threads share out the tiles instead.
            work = mean.size * _TILE * (table.n_rows < 2 * _TILE)
            found = table.workers.map(partial(summarise, left), tiles[first:], work)
            for right, (total, count, counts) in zip(tiles[first:], found, strict=True):
                np.add.at(sums, np.r_[left, right], total)
                np.add.at(partners, np.r_[left, right], count)
                strengths += counts
    return Correlations(sums / np.where(partners, partners, np.nan), strengths[:-1])


def _margins(matrix: Floats) -> Floats:
    return np.concatenate([matrix.sum(axis=1), matrix.sum(axis=0)])


def _products(
    scaled: Scaled, centre: Floats, width: int, missing: bool, blocks: Iterator[Floats]
) -> Floats:
    """Sum products of the first ``width`` columns with the others, or with themselves if all."""
    left, right = slice(width), slice(width % centre.size, None)

    def multiply(values: Floats) -> Floats:
        there = np.isfinite(values).astype(float) if missing else values
        scaled.scale(values, centre, 0.0)
        if not missing:
            return (values[left] @ values[right].T)[None]
        powers = (there, values, values * values)
        pairs = ((1, 1), (0, 0), (1, 0), (0, 1), (2, 0), (0, 2))
        return np.array([powers[a][left] @ powers[b][right].T for a, b in pairs])

    total = multiply(next(blocks))
    for values in blocks:
        total += multiply(values)
    return total


def _over_shared_rows(
    xy: Floats, n: Floats, x: Floats, y: Floats, xx: Floats, yy: Floats
) -> Floats:
    spread_x, spread_y = n * xx - x * x, n * yy - y * y
    varying = (spread_x > 1e-12 * n * xx) & (spread_y > 1e-12 * n * yy)
    return (n * xy - x * y) / np.sqrt(np.where(varying, spread_x * spread_y, np.nan))
