"""Three views of each sampled column: places for neighbours, straight terms and curved terms."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from roughcut.arrays import Flags, Floats, Integers, starts_of
from roughcut.kernels.ranks import rank_rows
from roughcut.methods.auto.rows import WeightedRows
from roughcut.table.table import MemoryTable

_MOST_INDICATORS = 32
# Of more categories than that, one needs this share of the rows for an indicator.
_LEAST_SHARE = 0.005
# Missing values and categories are placed this far apart, so that only the cap counts.
_FAR = 100.0
# The greatest squared distance, in variances: between numbers, to NaN, between categories.
_NUMBER_CAP, _MISSING_CAP, _CATEGORY_CAP = 9.0, 4.0, 2.0
# Rank, missingness, bend, commonest value and twist. Under the ridge, a smaller term needs more
# evidence.
_TERM_SIZES = np.array([1, 1, 0.5, 0.5, 0.3], np.float32)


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
    """Sampled columns x rows, with their mid-ranks and each value's share of the rows."""

    values: Floats
    ranks: Floats
    shares: Floats
    nominal: Flags

    @classmethod
    def of(cls, table: MemoryTable, columns: Integers) -> Self:
        """Rank ``columns`` of a sample."""
        values = np.empty((columns.size, table.n_rows))
        ranks, shares = np.empty((2, *values.shape), np.float32)

        def rank(block: Floats, part: slice) -> None:
            values[part] = block
            missing = np.isnan(block)
            if missing.any():  # NaN puts NumPy's sort on its slow path
                np.minimum(block, np.finfo(float).max, out=block)
                block[missing] = np.inf
            present = table.n_rows - np.count_nonzero(missing, axis=1)
            rank_rows(block, np.argsort(block, axis=1), present, ranks[part], shares[part])

        table.map_columns(rank, columns)
        return cls(values, ranks, shares, table.schema.nominal[columns])


class Views(NamedTuple):
    """Rows are ``min((a - b)², caps[j])`` apart on column ``j`` of ``places``."""

    places: Floats
    caps: Floats
    straight: list[Floats]
    curved: list[Floats]


def view(ranked: Ranked, part: slice, data: WeightedRows) -> Views:
    """Prepare some of the ranked columns."""
    values, ranks, shares = ranked.values[part], ranked.ranks[part], ranked.shares[part]
    missing = np.isnan(values)
    scores = _standard_scores(values, ranks)
    spike = (shares == shares.max(axis=1, keepdims=True)) & (shares > 0.1) & ~missing
    square = ranks * ranks
    curved, useful = _orthonormal([ranks, missing, square, spike, square * ranks], data)
    curved *= _TERM_SIZES[:, None]
    # Mostly as a user's model sees it, with enough rank that a long tail cannot crush the rest.
    places = np.clip(standardised(0.8 * scores + 0.2 * standardised(ranks)), -4, 4)
    incomplete = missing.mean(axis=1, keepdims=True) > 0.02
    places[missing & incomplete] = _FAR
    caps = np.where(incomplete[:, 0], _MISSING_CAP, _NUMBER_CAP)
    views = Views(
        places,
        caps,
        list(_centred(scores, data)[:, None]),
        [block if kept.all() else block[kept] for block, kept in zip(curved, useful, strict=True)],
    )
    for column in np.flatnonzero(ranked.nominal[part]).tolist():
        codes = np.unique(values[column], return_inverse=True)[1]
        places[column], caps[column] = _FAR * codes, _CATEGORY_CAP
        views.straight[column] = views.curved[column] = category_terms(codes, data)
    return views


def category_terms(codes: Integers, data: WeightedRows) -> Floats:
    """Give common categories an indicator each; sum up the others by their earlier outcomes."""
    counts = np.bincount(codes, data.repeats)
    common = np.argsort(-counts, kind="stable")[: _MOST_INDICATORS if counts.size > 2 else 1]
    if counts.size > _MOST_INDICATORS:
        common = common[counts[common] >= _LEAST_SHARE * counts.sum()]
    terms = (codes == common[:, None]).astype(np.float32) * np.float32(
        2 if counts.size == 2 else 1.5
    )
    if counts.size > _MOST_INDICATORS:
        rest = _earlier_outcomes(codes, data) * ~terms.any(axis=0)
        terms = np.concatenate([terms, rest], dtype=np.float32)
    return _centred(terms, data)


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
