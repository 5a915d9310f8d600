"""Three views of each sampled column: places for neighbours, straight terms and curved terms."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from roughcut.arrays import Flags, Floats, Integers, starts_of
from roughcut.kernels.ranks import rank_rows
from roughcut.methods.auto.rows import WeightedRows
from roughcut.methods.auto.settings import (
    CATEGORY_CAP,
    LEAST_INDICATED_SHARE,
    MOST_INDICATORS,
    NUMBER_CAP,
    TERM_SIZES,
)
from roughcut.prepare.values import far_off_value
from roughcut.table.table import MemoryTable

# Categories are placed this far apart, so that only the cap counts.
_FAR = 100.0


class Terms(NamedTuple):
    """Centred regressors, terms x rows. Column ``j`` owns ``values[starts[j]:starts[j + 1]]``."""

    values: Floats
    starts: Integers

    @classmethod
    def stack(cls, blocks: list[Floats]) -> Self:
        """Join one block of terms per column."""
        return cls(np.concatenate(blocks), starts_of(np.array([len(block) for block in blocks])))


@dataclass(frozen=True)
class Ranked:
    """Sampled columns x rows, with their mid-ranks."""

    values: Floats
    ranks: Floats
    nominal: Flags

    @classmethod
    def of(cls, table: MemoryTable, columns: Integers) -> Self:
        """Rank ``columns`` of a sample."""
        values = np.empty((columns.size, table.n_rows))
        ranks = np.empty(values.shape, np.float32)

        def rank(block: Floats, part: slice) -> None:
            _blank_far_off(block, table.schema.nominal[columns[part]])
            values[part] = block
            missing = np.isnan(block)
            if missing.any():  # NaN puts NumPy's sort on its slow path
                np.minimum(block, np.finfo(float).max, out=block)
                block[missing] = np.inf
            present = table.n_rows - np.count_nonzero(missing, axis=1)
            rank_rows(block, np.argsort(block, axis=1), present, ranks[part])

        table.map_columns(rank, columns)
        return cls(values, ranks, table.schema.nominal[columns])


class Views(NamedTuple):
    """Rows are ``min((a - b)², caps[j])`` apart on column ``j`` of ``places``."""

    places: Floats
    caps: Floats
    straight: list[Floats]
    curved: list[Floats]


def view(ranked: Ranked, part: slice, data: WeightedRows) -> Views:
    """Prepare some of the ranked columns."""
    values, ranks = ranked.values[part], ranked.ranks[part]
    missing = np.isnan(values)
    scores = _standard_scores(values, ranks)
    square = ranks * ranks
    curved, useful = _orthonormal([ranks, missing, square, square * ranks], data)
    curved *= np.array(TERM_SIZES, np.float32)[:, None]
    places = np.clip(standardised(scores), -4, 4)
    caps = np.full(len(places), NUMBER_CAP)
    views = Views(
        places,
        caps,
        list(_centred(scores, data)[:, None]),
        [block if kept.all() else block[kept] for block, kept in zip(curved, useful, strict=True)],
    )
    for column in np.flatnonzero(ranked.nominal[part]).tolist():
        codes = np.unique(values[column], return_inverse=True)[1]
        places[column], caps[column] = _FAR * codes, CATEGORY_CAP
        views.straight[column] = views.curved[column] = category_terms(codes, data)
    return views


def category_terms(codes: Integers, data: WeightedRows) -> Floats:
    """Give common categories an indicator each; sum up the others by their earlier outcomes."""
    counts = np.bincount(codes)
    common = np.argsort(-counts, kind="stable")[: MOST_INDICATORS if counts.size > 2 else 1]
    if counts.size > MOST_INDICATORS:
        common = common[counts[common] >= LEAST_INDICATED_SHARE * counts.sum()]
    terms = (codes == common[:, None]).astype(np.float32) * np.float32(
        2 if counts.size == 2 else 1.5
    )
    if counts.size > MOST_INDICATORS:
        rest = _earlier_outcomes(codes, data) * ~terms.any(axis=0)
        terms = np.concatenate([terms, rest], dtype=np.float32)
    # Rough tests take a column's terms to be unrelated. No ridge fit changes by turning them so.
    terms = _centred(terms, data)
    variances, axes = np.linalg.eigh(((terms * data.row_shares) @ terms.T).astype(np.float64))
    n_axes = max(np.count_nonzero(variances > 1e-5 * variances[-1]), 1)
    return axes.T[::-1][:n_axes].astype(np.float32) @ terms


def _earlier_outcomes(codes: Integers, data: WeightedRows) -> Floats:
    """Average the outcomes of a row's category over earlier groups only, so that none leaks."""
    if data.n_classes:
        common = np.argsort(-data.shares, kind="stable")[: min(data.n_classes - 1, 8)]
        outcomes = (data.classes == common[:, None]).astype(np.float64)
    else:
        outcomes = data.outcome[None]
    order = np.lexsort((data.groups, codes))
    rows = np.arange(order.size)
    opens_category = np.diff(codes[order], prepend=-1) != 0
    opens_group = opens_category | (np.diff(data.groups[order], prepend=-1) != 0)
    start, stop = (np.maximum.accumulate(rows * opens) for opens in (opens_category, opens_group))
    sums = np.cumsum(np.pad(standardised(outcomes)[:, order], ((0, 0), (1, 0))), axis=1)
    means = np.empty(outcomes.shape)
    means[:, order] = (sums[:, stop] - sums[:, start]) / (stop - start + 3)
    return 2 * means


def _standard_scores(values: Floats, ranks: Floats) -> Floats:
    """Standardise as a linear model would see it: NaNs at the median, outliers drawn in."""
    finite = np.isfinite(values)
    middle = np.argmin(np.abs(ranks) + 2 * ~finite, axis=1)[:, None]
    median = np.nan_to_num(np.take_along_axis(values, middle, axis=1), posinf=0, neginf=0)
    centred = values / 2 - median / 2
    if not finite.all():
        reach = np.abs(centred, where=finite, out=np.zeros_like(centred)).max(axis=1, keepdims=True)
        reach[reach == 0] = 1
        centred = np.clip(np.nan_to_num(centred), -reach, reach)
    centred /= np.maximum(np.abs(centred).max(axis=1, keepdims=True), 1e-300)
    return np.clip(standardised(centred.astype(np.float32)), -6, 6)


def _centred(terms: Floats, data: WeightedRows) -> Floats:
    return terms - np.vecdot(terms, data.row_shares)[..., None]


def standardised(values: Floats) -> Floats:
    """Give each series mean 0 and variance 1, or 0 throughout if it is constant."""
    centred = values - values.mean(axis=1, keepdims=True)
    return centred / np.sqrt(np.vecdot(centred, centred) / values.shape[1] + 1e-20)[:, None]


def _orthonormal(bases: list[Floats | Flags], data: WeightedRows) -> tuple[Floats, Flags]:
    """Return columns x bases x rows, each basis freed of the earlier, and which are left."""
    block = _centred(np.stack(bases, axis=1, dtype=np.float32), data)
    gram = ((block * data.row_shares) @ block.mT).astype(np.float64)
    mixing = np.zeros_like(gram)
    for basis in range(len(bases)):
        row = -np.einsum("cij,ci->cj", mixing, np.einsum("cij,cj->ci", mixing, gram[:, basis]))
        row[:, basis] += 1
        left = np.einsum("ci,cij,cj->c", row, gram, row)
        fresh = left > 1e-4 * gram[:, basis, basis] + 1e-12
        mixing[fresh, basis] = row[fresh] / np.sqrt(left[fresh, None])
    block = mixing.astype(np.float32) @ block
    # A term that marks a few rows must not get a wide prior from being standardised.
    block *= 3 / np.maximum(np.maximum(block.max(axis=2), -block.min(axis=2)), 3)[:, :, None]
    useful = np.asarray(mixing.any(axis=2))
    useful[:, 0] |= ~useful.any(axis=1)
    return block, useful


def _blank_far_off(block: Floats, nominal: Flags) -> None:
    """Take a code such as -999 for a missing value, or other columns would be kept to cancel it."""
    ends = np.array([np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)]) / 4
    with np.errstate(invalid="ignore"):
        # A far-off value leaves two thirds of the range empty, the middle among them.
        middle, reach = ends.mean(axis=0)[:, None], (ends[1] - ends[0])[:, None] / 6
        hollow = ~(np.abs(block[:, :200] / 4 - middle) < reach).any(axis=1)
    for place in np.flatnonzero(hollow & ~nominal).tolist():
        if (code := far_off_value(block[place])) is not None:
            block[place, block[place] == code] = np.nan
