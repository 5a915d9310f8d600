"""Each column's information beside the kept ones, and the verdicts that follow."""

from functools import cache

import numpy as np

from roughcut.arrays import Flags, Integers
from roughcut.measures.information import Information
from roughcut.measures.significance import bonferroni
from roughcut.methods.search import Path, Problem
from roughcut.prepare.counting.counts import Counts
from roughcut.prepare.counting.pairs import PairSearch, find_pairs
from roughcut.results.selection import Reason, Verdict
from roughcut.table.schema import REGRESSION


class Evidence:
    """Each column's information about the class: alone, and given its best cover.

    A column's *cover* is the kept column that leaves it the least to say. Only ``watched`` columns
    are measured given the kept ones: the relevant ones, and those that ``watch`` adds.
    ``least_bits`` and ``least_excess`` hold each column's lowest figure, alone or so given.
    """

    def __init__(self, coded: Counts) -> None:
        self.coded = coded
        self.alone = coded.information()
        self.alpha = bonferroni(coded.n_levels.size)
        self.relevant: Flags = self.alone.p_value < self.alpha
        self.watched = self.relevant.copy()
        self._kept: list[int] = []
        self._pairs: PairSearch | None = None
        self._measure_afresh()

    def watch(self, columns: Integers) -> None:
        """Measure these columns too, given each kept one."""
        if not self.watched[columns].all():
            self.watched[columns] = True
            self._measure_afresh()

    def add(self, column: int) -> Information:
        """Count a column as kept, and return the watched ones' information given it."""
        self._kept.append(column)
        if column not in self._places:
            self._narrow()
        return self._measure(column)

    def _narrow(self) -> None:
        self._places: Integers = np.union1d(np.flatnonzero(self.watched), self._kept).astype(int)
        whole = self._places.size == self.watched.size
        self._part = self.coded if whole else self.coded.subset(self._places)

    def _measure_afresh(self) -> None:
        self._narrow()
        self.settled = False  # whether one kept column leaves no doubt about the class
        self.uncovered = self.relevant.copy()  # these are significant given any one kept column
        self.least_bits, self.least_excess = self.alone.bits.copy(), self.alone.excess
        self._cover = np.full(self.watched.size, -1)
        self._bits_left, self._excess_left = np.full((2, self.watched.size), np.inf)
        for column in self._kept:
            self._measure(column)

    def _measure(self, kept: int) -> Information:
        places = self._places
        given = self._part.information([int(np.searchsorted(places, kept))])
        excess = given.excess
        closer = excess < self._excess_left[places]
        covered = places[closer]
        self._cover[covered] = kept
        self._excess_left[covered], self._bits_left[covered] = excess[closer], given.bits[closer]
        self.least_bits[places] = np.minimum(self.least_bits[places], given.bits)
        self.least_excess[places] = np.minimum(self.least_excess[places], excess)
        self.uncovered[places] &= given.p_value < self.alpha
        self.settled |= given.open_bits < 1e-9
        return given

    def next_pair(self, candidates: Integers) -> list[int]:
        """Return a pair with a member that is uninformative alone, less a member already kept."""
        if self.settled:
            return []
        if self._pairs is None:
            kept = np.ones(self.relevant.size, bool)
            kept[candidates] = False
            order = np.lexsort((self.alone.p_value, ~kept))
            self._pairs = find_pairs(self.coded, order[(kept | ~self.relevant)[order]])
        for pair in self._pairs.pairs:
            if missing := [column for column in pair if column in candidates]:
                return missing
        return []

    @property
    def notes(self) -> list[str]:
        """Say so if the search for pairs ran out of budget."""
        return self._pairs.notes if self._pairs else []

    def verdicts(self, problem: Problem, path: Path, measure: str) -> list[Verdict]:
        """Give the verdicts. ``measure`` words a kept column's score, as in "{:.3g} bits"."""
        limited = len(path.kept) == problem.n_features
        over_limit = self.uncovered & limited if path.kept else self.relevant

        @cache  # the many columns of a short table share a few scores
        def irrelevant(bits: float) -> Verdict:
            note = f"Its {bits:.2g} bits about the target are not significant."
            return Verdict(Reason.IRRELEVANT, note, bits)

        verdicts = list(map(irrelevant, self.alone.bits.tolist()))
        for place in np.flatnonzero(self.relevant).tolist():
            bits, cover = float(self.alone.bits[place]), int(self._cover[place])
            if over_limit[place]:
                note = f"It holds {bits:.2g} bits about the target, but there was no room for it."
                verdicts[place] = Verdict(Reason.OVER_LIMIT, note, bits)
            else:
                note = (
                    f"Given {problem.name(cover)!r}, its {bits:.2g} bits about the target "
                    f"come to {self._bits_left[place]:.2g}."
                )
                verdicts[place] = Verdict(Reason.REDUNDANT, note, bits, cover)
        for place, score in zip(path.kept, path.scores, strict=True):
            note = f"It was chosen with {measure.format(score)}."
            verdicts[place] = Verdict(Reason.SELECTED, note, score)
        return verdicts


def binned_target_notes(problem: Problem, n_classes: int) -> list[str]:
    """Say so if a method that needs classes had to cut a numeric target."""
    target = problem.table.target
    if target is None or target.task != REGRESSION:
        return []
    return [f"The target is numeric; it was cut into {n_classes} classes of about equal size."]
