"""Crisp reducts: the greedy search, the backward pass, the core and the smallest reduct."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.errors import InputError
from roughcut.kernels.blocks import BOUNDARY, CASES, CELLS, CONFLICTS, ENTROPY, GINI, LOOSE_BOUNDARY
from roughcut.measures.blocks import Blocks, DecisionTable
from roughcut.methods.rough.standing import Standing
from roughcut.methods.rough.stopping import RoughSearch
from roughcut.methods.search import TIE, first_best
from roughcut.progress import advance

# What a reduct must preserve. Relative dependency can fall as columns are added, so it ranks
# candidates but cannot say when to stop; on a consistent table both reach 1 together.
MEASURES = {
    "entropy": ENTROPY,
    "gini": GINI,
    "positive_region": BOUNDARY,
    "relative_dependency": BOUNDARY,
}

# Subsets x rows that the exact search may have to try. A subset costs 2,000 rows by itself.
EXACT_BUDGET = 1e10
_SUBSET_ROWS = 2000


class ReductSearch(RoughSearch):
    """Adds the column that leaves the least disorder, until little more than all columns leave."""

    def __init__(self, table: DecisionTable, measure: str, tolerance: float = 0.0) -> None:
        self._table, self._tolerance = table, tolerance
        # With a precision below 1 the measure only ranks, and the loose boundary sets the goal.
        self._loose = table.precision < 1
        self._boundary = LOOSE_BOUNDARY if self._loose else BOUNDARY
        self._measure = self._boundary if self._loose else MEASURES[measure]
        self._ranking = self._boundary if MEASURES[measure] == BOUNDARY else MEASURES[measure]
        self._relative = measure == "relative_dependency"
        self._everything = np.arange(table.n_levels.size)
        self._tie = table.n_rows * TIE
        self._initial = table.disorder(table.undivided, self._measure)
        self._scale = table.n_rows if self._loose else self._initial or 1
        self.restart()
        if tolerance:
            self.stop = f"The kept columns do all but {tolerance:.3g} of what all columns do."

    def restart(self) -> None:
        """Forget the columns added so far."""
        self._blocks, self._disorder = self._table.undivided, self._initial
        self._tried: tuple[Integers, Floats] = np.empty(0, np.intp), np.empty(0)

    def scores(self) -> Floats:
        """Return the score with each column added."""
        if self._relative:
            return self._relative_dependencies(self._everything)
        return 1 - self._disorders(self._everything) / self._scale

    def propose(self, candidates: Integers, room: int, *, forced: bool) -> list[int]:
        return [self.best(candidates)] if forced or not self.complete(candidates) else []

    def complete(self, candidates: Integers) -> bool:
        if not self._blocks.rows.size:
            return True
        strict = not (self._tolerance or self._loose)
        if strict and self._disorders(candidates).min() < self._disorder - self._tie:
            return False
        return self._disorder <= self._goal

    def best(self, candidates: Integers) -> int:
        if self._relative:
            gains = self._relative_dependencies(candidates) - self._score()
        elif self._ranking != self._measure:
            left = self._table.disorders(self._blocks, candidates, self._ranking)
            gains = (self._table.disorder(self._blocks, self._ranking) - left) / self._table.n_rows
        else:
            gains = (self._disorder - self._disorders(candidates)) / self._table.n_rows
        if gains.max() <= TIE:  # a plateau: leave the fewest pairs of different class together
            gains = -self._table.disorders(self._blocks, candidates, CONFLICTS)
        return first_best(gains, candidates)

    def useful(self, candidates: Integers) -> bool:
        if self._disorders(candidates).min() < self._disorder - self._tie:
            return True
        conflicts = self._table.disorders(self._blocks, candidates, CONFLICTS)
        return bool(conflicts.min() < self._table.disorder(self._blocks, CONFLICTS))

    def add(self, column: int) -> float:
        table, (tried, disorders) = self._table, self._tried
        self._blocks = table.split(self._blocks, [column], keep_pure=self._relative)
        known = disorders[tried == column]
        self._disorder = known[0] if known.size else table.disorder(self._blocks, self._measure)
        self._tried = tried[:0], disorders[:0]
        return self._score()

    @property
    def blind(self) -> bool:
        """Tell whether the measure, which sees only pure blocks, may miss what the columns tell."""
        return self._measure == self._boundary and self._disorder > self._goal

    def standing(self, kept: list[int]) -> Standing:
        """Start again from these columns, and compare them with all."""
        table = self._table
        self._blocks = table.split(table.undivided, kept)
        self._disorder = table.disorder(self._blocks, self._measure)
        outside = [table.disorder(x, self._boundary) for x in (self._blocks, self._finest)]
        exact = self._disorder <= self._floor + self._tie
        return Standing(1 - outside[0] / table.n_rows, 1 - outside[1] / table.n_rows, exact)

    def prune(self, kept: list[int], required: list[int]) -> list[int]:
        """Drop, last first, each column without which the others do as well."""
        goal = max(self._goal, self._disorder + self._tie)
        start = self._table.split(self._table.undivided, required)
        optional = [column for column in kept if column not in required]
        return required + self._needed(start, optional, goal, dropping=True)

    def core(self, kept: list[int]) -> list[int]:
        """Return the columns that every reduct holds. They lie in ``kept`` if that is one."""
        if self._loose:
            return ReductSearch(replace(self._table, precision=1.0), "positive_region").core([])
        goal = self._floor + self._tie
        suspects = sorted(kept) if self._disorder <= goal else self._everything.tolist()
        others = np.setdiff1d(self._everything, suspects).tolist()
        start = self._table.split(self._table.undivided, others)
        return self._needed(start, suspects, goal, dropping=False)

    def smallest(self, known: list[int], given: list[int]) -> list[int]:
        """Return a smallest reduct that holds ``given``; ``known`` is one to beat."""
        table = self._table
        free = np.setdiff1d(self._everything, given)
        most = len(known) - len(given) - 1
        n_subsets = sum(math.comb(free.size, size) for size in range(most))
        if n_subsets > EXACT_BUDGET / (table.n_rows * (1 + free.size // 64) + _SUBSET_ROWS):
            raise InputError(
                f"An exact search might try every subset of up to {most} of {free.size:,} columns "
                f"on {table.n_rows:,} rows, which is past its limit. Use search='greedy', which "
                f"finds {len(known)} columns, or pass fewer columns."
            )

        def extend(blocks: Blocks, candidates: Integers, size: int) -> list[int]:
            if size == 1:
                done = table.disorders(blocks, candidates, self._measure) <= self._goal
                return candidates[done][:1].tolist()
            for place, column in enumerate(candidates[: 1 - size].tolist()):
                if rest := extend(table.split(blocks, [column]), candidates[place + 1 :], size - 1):
                    return [column, *rest]
            return []

        start = table.split(table.undivided, given)
        if self._reaches(start, self._goal):
            return given
        for size in range(1, most + 1):
            advance("Trying subsets", size, most)
            if found := extend(start, free, size):
                return given + found
        return known

    def _needed(self, blocks: Blocks, columns: list[int], goal: float, dropping: bool) -> list[int]:
        """Test each column's removal, halving the list so that the tests share their splits.

        With ``dropping``, a column found needless is gone for the tests of earlier ones.
        """
        if not columns or self._reaches(blocks, goal):
            return []
        if len(columns) == 1:
            return columns
        early, late = columns[: len(columns) // 2], columns[len(columns) // 2 :]
        split = self._table.split
        needed = self._needed(split(blocks, early), late, goal, dropping)
        rest = split(blocks, needed if dropping else late)
        return self._needed(rest, early, goal, dropping) + needed

    def _reaches(self, blocks: Blocks, goal: float) -> bool:
        if blocks.starts.size - 1 > goal and not self._loose:  # each block in doubt adds 1 or more
            return False
        return self._table.disorder(blocks, self._measure) <= goal

    def _disorders(self, candidates: Integers) -> Floats:
        if not np.array_equal(candidates, self._tried[0]):
            self._tried = candidates, self._table.disorders(self._blocks, candidates, self._measure)
        return self._tried[1]

    def _score(self) -> float:
        if not self._relative:
            return float(1 - self._disorder / self._scale)
        singles = self._table.n_rows - self._blocks.rows.size
        cases = self._table.disorder(self._blocks, CASES)
        return (singles + self._blocks.starts.size - 1) / (singles + cases)

    def _relative_dependencies(self, candidates: Integers) -> Floats:
        singles = self._table.n_rows - self._blocks.rows.size
        cells, cases = (self._table.disorders(self._blocks, candidates, x) for x in (CELLS, CASES))
        return (singles + cells) / (singles + cases)

    @cached_property
    def _finest(self) -> Blocks:
        return self._table.split(self._blocks, self._everything.tolist())

    @cached_property
    def _floor(self) -> float:
        """Return the disorder that all columns leave."""
        return self._table.disorder(self._finest, self._measure)

    @cached_property
    def _goal(self) -> float:
        return self._floor + self._tolerance * (self._initial - self._floor) + self._tie
