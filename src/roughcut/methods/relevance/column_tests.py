"""One p-value a column, joined from a test for each shape that a relation can take."""

from typing import NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.workers import serial_blas, spans
from roughcut.measures.tails import cauchy_rule
from roughcut.methods.relevance.pairs import affordable_terms, find_partners
from roughcut.methods.relevance.score_test import TargetTest
from roughcut.methods.relevance.terms import level_flags, orthonormal, rank_terms, ranks_of
from roughcut.prepare.counting.pairs import PairSearch
from roughcut.progress import advance
from roughcut.table.table import ORDER, MemoryTable

_WAVES = range(3, 7)
# Each test's shape and weight. Those that a column does not allow pass their weight on.
_TESTS = [
    ("shift", 0.75),
    *[("curve", 0.012)] * len(_WAVES),
    ("spread", 0.17),
    ("missingness", 0.2),
    ("category", 0.95),
    ("counts", 0.5),
    ("pair", 0.03),
]
_SHAPES = np.array([shape for shape, _ in _TESTS])
_WEIGHTS = np.array([weight for _, weight in _TESTS])
_MISSING, _CATEGORY, _COUNTS, _PAIR = range(len(_TESTS))[-4:]
_BLOCK_CELLS, _PAIRED_LEVELS, _MOST_PAIRED_CELLS = 1 << 15, 6, 1 << 26


class ColumnTests(NamedTuple):
    """By place: the ``p_values``, the strongest ``shapes``, and each column's best partner.

    ``aucs`` are those of numbers against two classes, and else NaN.
    """

    p_values: Floats
    shapes: list[str]
    partners: Integers
    aucs: Floats
    notes: list[str]


def run_tests(
    rows: MemoryTable, columns: Integers, adjusted: list[int], by_counts: Floats
) -> ColumnTests:
    """Test ``columns`` given those ``adjusted`` for. ``by_counts`` has further p-values, or NaN."""
    if rows.has(ORDER):
        rows = rows.take(np.argsort(rows.values([ORDER])[0], kind="stable"))
    with serial_blas():
        return _Tester(rows, columns, TargetTest(rows, adjusted)).run(by_counts)


class _Tester:
    def __init__(self, rows: MemoryTable, columns: Integers, test: TargetTest) -> None:
        self._rows, self._columns, self._test = rows, columns, test
        self._nominal = rows.schema.nominal[columns]
        self._found = np.full((columns.size, len(_TESTS)), np.nan)
        self._aucs, self._partners = np.full(columns.size, np.nan), np.arange(columns.size)
        self._flags = None
        if rows.target and len(rows.target.classes) == 2:
            self._flags = (rows.classes()[:, None] == [0, 1]).astype(np.float32)
        # Terms for pairs are kept from the first look if they fit, and else are made again.
        self._keeps_terms = columns.size * rows.n_rows <= _MOST_PAIRED_CELLS // 4
        self._terms: dict[int, Floats] = {}

    def run(self, by_counts: Floats) -> ColumnTests:
        notes = []
        if len(self._test.outcomes):
            self._look_at(np.arange(self._columns.size))
            self._found[:, _COUNTS] = by_counts
            notes = self._pair()
        else:
            notes.append("The columns adjusted for account for the target entirely.")
        p_values = np.nan_to_num(cauchy_rule(self._found, _WEIGHTS), nan=1)
        strongest = np.nan_to_num(self._found / _WEIGHTS, nan=np.inf).argmin(axis=1)
        return ColumnTests(p_values, _SHAPES[strongest].tolist(), self._partners, self._aucs, notes)

    def _look_at(self, places: Integers) -> None:
        rows, nominal = self._rows, self._nominal[places]
        numbers, work = places[~nominal], 20 * places.size * rows.n_rows
        blocks = [numbers[x] for x in spans(numbers.size, _BLOCK_CELLS // rows.n_rows)]
        advance("Testing columns")
        rows.workers.map(self._test_numbers, blocks, work)
        rows.workers.map(self._test_category, places[nominal].tolist(), work)

    def _test_numbers(self, places: Integers) -> None:
        test, values = self._test, self._rows.values(self._columns[places])
        ranks, missing = ranks_of(values), np.isnan(values)
        terms = test.residuals(rank_terms(ranks, _WAVES))
        more = [terms[0] ** 2, missing] if missing.any() else [terms[0] ** 2]
        terms = np.concatenate([terms, test.residuals(np.array(more, np.float32))])
        p_values = test.joined(test.p_values(terms.reshape(-1, ranks.shape[1]))[:, None])
        self._found[places, : len(terms)] = p_values.reshape(len(terms), -1).T
        if self._keeps_terms:
            self._terms.update(zip(places.tolist(), terms[0, :, None].copy(), strict=True))
        if self._flags is not None:
            with np.errstate(invalid="ignore", divide="ignore"):
                means = ranks.astype(float) @ self._flags / (~missing @ self._flags)
            self._aucs[places] = (1 + means[:, 1] - means[:, 0]) / 2

    def _test_category(self, place: int) -> None:
        test, values = self._test, self._rows.values(self._columns[[place]])[0]
        terms = orthonormal(test.residuals(level_flags(values)), test.variance.mean(axis=0))
        if len(terms):
            self._found[place, _CATEGORY] = test.joined(test.p_values(terms)[None])[0]
        if self._keeps_terms:
            self._terms[place] = terms[-_PAIRED_LEVELS:].copy()

    def _pair(self) -> list[str]:
        """Pair as many columns as the budget allows, the most promising first."""
        alone = cauchy_rule(self._found, _WEIGHTS)
        tested = np.argsort(alone, kind="stable")[: np.count_nonzero(~np.isnan(alone))]
        room = min(affordable_terms(self._test), _MOST_PAIRED_CELLS // self._rows.n_rows)
        labels = self._rows.schema.labels
        widths = [len(labels.get(j, "..")) - 1 for j in self._columns[tested].tolist()]
        widths = np.where(self._nominal[tested], np.clip(widths, 1, _PAIRED_LEVELS), 1).tolist()
        places = np.sort(tested[np.cumsum(widths) <= room])
        if places.size < 2:
            return []
        if not self._keeps_terms:
            self._keeps_terms = True
            self._look_at(places)
        advance("Testing pairs")
        blocks = [self._terms[place] for place in places.tolist()]
        owners = np.repeat(places, list(map(len, blocks)))
        if not owners.size:
            return []
        partners = find_partners(self._test, np.concatenate(blocks), owners, self._rows.workers)
        best_last = np.argsort(-partners.p_values, kind="stable")
        p_values = partners.p_values * np.bincount(owners)[owners]
        # One half is the p-value that neither adds to nor takes from the others.
        self._found[owners[best_last], _PAIR] = np.minimum(p_values[best_last], 0.5)
        self._partners[owners[best_last]] = owners[partners.of[best_last]]
        return PairSearch([], places.size, tested.size).notes
