"""What the crisp and the fuzzy search share: stopping at chance, and the verdicts."""

import math
from abc import abstractmethod

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.measures.significance import bonferroni
from roughcut.methods.evidence import Evidence
from roughcut.methods.search import Criterion, Path, Problem, first_best
from roughcut.prepare.counting.coded import CodedTable
from roughcut.results.selection import Reason, Verdict

# Below this, even a copy of the target could hardly be significant.
LEAST_TESTED_ROWS = 20
_ROWS_PER_FILLED_CELL = 10
# Rough measures reward a few lucky rows, so far weaker columns wait their turn.
_LEAST_STRENGTH = 0.5


class RoughSearch(Criterion):
    """A greedy search that ends when its columns do what all columns do."""

    stop = "All columns together would tell the rows apart no better."

    @abstractmethod
    def complete(self, candidates: Integers) -> bool:
        """Tell whether the end is reached. A gain among ``candidates`` may prove it is not."""

    @abstractmethod
    def best(self, candidates: Integers) -> int:
        """Return the candidate to add next."""

    @abstractmethod
    def useful(self, candidates: Integers) -> bool:
        """Tell whether a candidate makes any two rows of different class less alike."""


class WhileSignificant(Criterion):
    """Lets a rough search choose only among the columns that are significant.

    Rough measures cannot test that themselves: any column, noise most of all, tells more rows
    apart. So counts decide, given all kept columns while their cells are well filled, and given
    each one of them after that.
    """

    def __init__(self, search: RoughSearch, coded: CodedTable) -> None:
        self.evidence, self._coded = Evidence(coded), coded
        self._search = search
        self._strata = coded.partition([])
        self._n_strata = 1
        self._added: list[int] = []

    def propose(self, candidates: Integers, room: int, *, forced: bool) -> list[int]:
        search, evidence = self._search, self.evidence
        passing, strengths = self._passing(candidates)
        while passing.size:
            strong = strengths >= min(_LEAST_STRENGTH * strengths.max(), strengths.max())
            if search.complete(passing[strong]):
                self.stop = search.stop
                break
            if search.useful(passing[strong]):
                return [search.best(passing[strong])]
            passing, strengths = passing[~strong], strengths[~strong]
        else:
            pair = evidence.next_pair(candidates)
            if pair and len(pair) <= room and not search.complete(np.array(pair)):
                return pair
        if not forced:
            return []
        pool = passing if passing.size else candidates
        return [first_best(evidence.alone.excess[pool], pool)]

    def add(self, column: int) -> float:
        self.evidence.add(column)
        self._added.append(column)
        self._strata = self._strata.refine(self._coded.column(column))
        self._n_strata = int(np.count_nonzero(self._strata.sizes()))
        return self._search.add(column)

    def verdicts(self, problem: Problem, path: Path, measure: str) -> list[Verdict]:
        """Compare every column with the kept ones, which may be fewer than were added."""
        evidence = self.evidence
        if path.kept and path.kept != self._added:
            evidence = Evidence(evidence.coded)
            for column in path.kept:
                evidence.add(column)
        return evidence.verdicts(problem, path, f"the {measure} rising to {{:.3g}}")

    def _passing(self, candidates: Integers) -> tuple[Integers, Floats]:
        """Return the candidates that are significant, and by how many bits."""
        evidence, coded = self.evidence, self._coded
        passing, excess = candidates[evidence.uncovered[candidates]], evidence.least_excess
        # Rare classes leave cells thin however many rows the common one has.
        n_rows = min(coded.n_rows, 2 * (coded.n_rows - coded.class_sizes.max()))
        thin = n_rows < _ROWS_PER_FILLED_CELL * self._n_strata * np.median(coded.n_levels)
        hopeless = 2 * self._n_strata > coded.n_rows
        if self._n_strata > 1 and not (thin and (passing.size or hopeless)):
            given = coded.information(self._strata)
            passing, excess = candidates[given.p_value[candidates] < evidence.alpha], given.excess
        return passing, excess[passing]


def jointly_significant(coded: CodedTable, columns: list[int]) -> bool:
    """Tell whether the last column, given the others, beats the best of all sets of their size."""
    n_tries = min(len(columns) * math.comb(coded.n_levels.size, len(columns)), 10**300)
    last = coded.subset(np.array(columns[-1:])).information(coded.partition(columns[:-1]))
    return bool(last.p_value[0] < bonferroni(n_tries))


def too_few_rows(problem: Problem) -> list[str]:
    """Return a warning if the table is too short to tell signal from chance."""
    n_rows = problem.table.n_rows
    if n_rows >= LEAST_TESTED_ROWS:
        return []
    return [f"{n_rows} rows are too few to test significance; the kept columns may be noise."]


def reduct_verdicts(problem: Problem, path: Path, alone: Floats, measure: str) -> list[Verdict]:
    """Give the verdicts of a search that did not test significance."""
    scores = dict(zip(path.kept, path.scores, strict=True))
    limited = len(path.kept) == problem.n_features
    if limited:
        reason, fate = Reason.OVER_LIMIT, "there was no room for it"
    else:
        reason, fate = Reason.REDUNDANT, "the kept columns leave it too little to add"
    return [
        Verdict(Reason.SELECTED, f"It brought the {measure} to {scores[j]:.3g}.", scores[j])
        if j in scores
        else Verdict(reason, f"Alone its {measure} is {own:.3g}; {fate}.", own)
        for j, own in enumerate(alone.tolist())
    ]
