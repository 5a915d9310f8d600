"""TR, MMR, MDA and MAMD: the choice of a column, and of the value to split off."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
from roughcut.errors import InputError
from roughcut.measures.information import count_log_count
from roughcut.methods.divisive.blocks import ValueBlocks
from roughcut.methods.divisive.tree import BestSplit, Question
from roughcut.methods.pairs import check_pairs_fit, measure_pairs
from roughcut.prepare.counting.coded import CodedTable
from roughcut.prepare.counting.counts import Counts
from roughcut.progress import advance

PUBLISHED = ("tr", "mmr", "mda", "mamd")
BLIND = (
    "No value of one column implies a value of another, so {} sees all columns as equal and "
    "takes the first. 'mamd' does not need exact implications."
)
_TIE = 1e-10


def check_normalize(method: str, normalize: bool) -> None:
    """Refuse to normalise anything but MAMD's distances."""
    if normalize and method != "mamd":
        raise InputError(f"normalize applies to 'mamd' only, not to {method!r}.")


class ColumnChoice(NamedTuple):
    """The chosen column and all ``scores``, which are NaN for constants and for a lone column.

    ``misfit`` ranks the column's values for splitting off, least first.
    """

    column: int
    scores: Floats
    misfit: Floats
    blind: bool = False


def choose_column(coded: Counts, method: str, *, normalize: bool = False) -> ColumnChoice | None:
    """Apply a method to the columns that vary. None if there are none."""
    blocks = ValueBlocks(coded)
    varying = np.flatnonzero(blocks.n_blocks > 1)
    scores = np.full(coded.n_levels.size, np.nan)
    if not varying.size:
        return None
    if varying.size == 1:
        return ColumnChoice(int(varying[0]), scores, np.zeros(coded.n_levels[varying[0]]))
    check_pairs_fit(varying.size)
    if varying.size < scores.size:
        blocks = ValueBlocks(coded.subset(varying))
    choice = _by_distance(blocks, normalize) if method == "mamd" else _by_roughness(blocks, method)
    scores[varying] = choice.scores
    return choice._replace(column=int(varying[choice.column]), scores=scores)


class PublishedSplitter:
    """SplitFinder the largest leaf first, and splits one value of the method's column off it."""

    def __init__(self, coded: CodedTable, method: str, *, normalize: bool = False) -> None:
        self._coded, self._method, self._normalize = coded, method, normalize

    @cached_property
    def first_choice(self) -> ColumnChoice | None:
        """Return the choice on all rows."""
        return choose_column(self._coded, self._method, normalize=self._normalize)

    def best_split(self, members: Flags, ruled: Flags) -> BestSplit | None:
        """Return the split of the rows that meet a rule, or None if they are all alike."""
        rows = np.flatnonzero(ruled)
        leaf = self._coded.subset(np.arange(self._coded.n_levels.size), rows)
        if rows.size == ruled.size:
            choice = self.first_choice
        else:
            choice = choose_column(leaf, self._method, normalize=self._normalize)
        if choice is None:
            return None
        codes = leaf.column(choice.column).codes
        value = int(codes[_first_least(choice.misfit[codes])])
        return BestSplit((rows.size, -int(rows[0])), Question(choice.column, value, value))


def _by_distance(blocks: ValueBlocks, normalize: bool) -> ColumnChoice:
    distances = measure_pairs(blocks.coded, "normalized_mantaras" if normalize else "mantaras")
    n_others = len(distances) - 1
    scores = (distances.sum(axis=1) - distances.diagonal()) / n_others
    column = _first_least(scores)
    own, n_rows = blocks.own(column), blocks.coded.n_rows
    block, level, count = blocks.coded.cells(column)
    other = (block < own.start) | (block >= own.stop)
    sizes, whole, count = blocks.sizes[own], blocks.sizes[block[other]], count[other]
    # d(split, b) = 2 H(split | b) - H(split) + H(b), and the last term is the same for all values.
    left_open = np.bincount(level[other], _mixing(count, whole), sizes.size)
    return ColumnChoice(
        column, scores, (2 * left_open - n_others * _mixing(sizes, n_rows)) / n_rows
    )


def _mixing(part: Integers, whole: Integers | int) -> Floats:
    """Return ``whole`` times the entropy of its split into ``part`` and the rest."""
    return (
        count_log_count(np.asarray(whole)) - count_log_count(part) - count_log_count(whole - part)
    )


def _by_roughness(blocks: ValueBlocks, method: str) -> ColumnChoice:
    n_columns = blocks.n_blocks.size
    # [a, b] is the dependency of a on b for MDA, and the accuracy of a by b for the others.
    pairs = np.empty((n_columns, n_columns))
    total_accuracy = np.zeros(blocks.sizes.size)
    for by in range(n_columns):
        advance("Approximating columns", by, n_columns)
        lower, accuracy = blocks.approximate(by)
        lower[blocks.own(by)] = accuracy[blocks.own(by)] = 0
        total_accuracy += accuracy
        if method == "mda":
            pairs[:, by] = blocks.by_column(lower) / blocks.coded.n_rows
        else:
            pairs[:, by] = blocks.by_column(accuracy) / blocks.n_blocks
    mean, best = pairs.sum(axis=1) / (n_columns - 1), pairs.max(axis=1)
    if method == "tr":
        scores, column = mean, _first_least(-mean)
    elif method == "mmr":
        scores, column = 1 - best, _first_least(-best, -mean)
    else:
        pairs.sort(axis=1)
        scores, column = best, _first_least(*np.negative(pairs, out=pairs).T[::-1])
    return ColumnChoice(column, scores, -total_accuracy[blocks.own(column)], not best.any())


def _first_least(*keys: Floats) -> int:
    """Return the place of the least key. Later keys settle ties, and then the order does."""
    tied = np.arange(keys[0].size)
    for key in keys:
        tied = tied[key[tied] <= key[tied].min() + _TIE]
    return int(tied[0])
