"""The greedy search for a fuzzy-rough reduct."""

from functools import cached_property

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.measures.fuzzy_regions import Space
from roughcut.methods.rough.standing import Standing
from roughcut.methods.rough.stopping import RoughSearch
from roughcut.methods.search import TIE, first_best

RULES = ("chance", "full", "gap", "gap_drop", "gain", "gain_drop")


class _Subset:
    """Some columns, and the rows that they leave outside the positive region, wholly or partly."""

    def __init__(self, space: Space, columns: list[int], rows: Integers, region: Floats) -> None:
        self.space, self.columns, self.rows = space, columns, space.unsettled(rows, region)
        self.doubt = float(region.size - region.sum())
        self._tried: Integers = np.empty(0, np.intp)
        self._regions: Floats = np.empty((0, self.rows.size))

    def doubts(self, candidates: Integers) -> Floats:
        """Return ``n (1 - γ)`` with each candidate added."""
        if not self.rows.size:
            return np.zeros(candidates.size)
        if not np.array_equal(candidates, self._tried):
            self._tried = candidates
            self._regions = self.space.regions(self.columns, candidates, self.rows)
        return self.rows.size - self._regions.sum(axis=1)

    def likeness(self, candidates: Integers) -> Floats:
        """Sum R over pairs of different class, with each candidate added."""
        return self.space.regions(self.columns, candidates, self.rows, summing=True).sum(axis=1)

    def plus(self, column: int) -> _Subset:
        columns = [*self.columns, column]
        if column in self._tried:
            region = self._regions[np.argmax(self._tried == column)]
        else:
            region = self.space.region(columns, self.rows) if self.rows.size else np.empty(0)
        return _Subset(self.space, columns, self.rows, region)


class FuzzySearch(RoughSearch):
    """Adds the column that gives the largest dependency γ, until one of ``RULES`` holds."""

    def __init__(self, space: Space, rule: str) -> None:
        self._space, self._rule = space, rule
        self._n_rows = n_rows = space.targets.size
        everyone = np.arange(n_rows)
        strict = space.n_classes and space.owa.size == 1
        region = np.zeros(n_rows) if strict else space.region([], everyone)
        self._subset = self._next = _Subset(space, [], everyone, region)
        self._last_gain = np.inf
        # How far short of all columns' positive region counts as done, in rows.
        self._slack = 1 - n_rows * TIE if rule.startswith(("gap", "chance")) else n_rows * TIE
        if rule == "chance":
            self.stop = "The kept columns leave less than one row outside the positive region."
        if rule == "gap":
            self.stop = "All columns together would add less than one row to the positive region."

    def scores(self) -> Floats:
        """Return the dependency with each column added."""
        return 1 - self._subset.doubts(np.arange(len(self._space.coordinates))) / self._n_rows

    def propose(self, candidates: Integers, room: int, *, forced: bool) -> list[int]:
        if forced:
            return [self.best(candidates)]
        if self._rule.startswith("gain") and self._last_gain < 1 - self._n_rows * TIE:
            self.stop = "The last column added less than one row to the positive region."
            return []
        if self.complete(candidates):
            return []
        column = self.best(candidates)
        if self._subset.columns and self._rule.endswith("drop"):
            self._next = self._subset.plus(column)
            if self._rule == "gap_drop":
                if self._within(self._next, candidates[candidates != column], self._slack):
                    self.stop = "The next column would end the search, and this rule drops it."
                    return []
            elif self._subset.doubt - self._next.doubt < 1 - self._n_rows * TIE:
                self.stop = "No column adds as much as one row to the positive region."
                return []
        return [column]

    def complete(self, candidates: Integers) -> bool:
        slack = self._slack if self._subset.columns else self._n_rows * TIE
        return self._within(self._subset, candidates, slack)

    def best(self, candidates: Integers) -> int:
        subset = self._subset
        if subset.rows.size and not self._gains(candidates):
            # On a plateau, take the column that leaves the classes least alike.
            likeness = subset.likeness(candidates)
            return first_best(-likeness / likeness.max(initial=1), candidates)
        return first_best(-subset.doubts(candidates) / self._n_rows, candidates)

    def useful(self, candidates: Integers) -> bool:
        if self._gains(candidates):
            return True
        subset = self._subset
        now = self._space.region(subset.columns, subset.rows, summing=True).sum()
        return bool(subset.likeness(candidates).min() < now * (1 - TIE))

    def add(self, column: int) -> float:
        before = self._subset
        known = self._next.columns == [*before.columns, column]
        self._subset = self._next = self._next if known else before.plus(column)
        self._last_gain = before.doubt - self._subset.doubt
        return 1 - self._subset.doubt / self._n_rows

    def standing(self, kept: list[int]) -> Standing:
        """Start again from these columns, and compare them with all."""
        everyone = np.arange(self._n_rows)
        self._subset = _Subset(self._space, kept, everyone, self._space.region(kept, everyone))
        own, least = self._subset.doubt / self._n_rows, self._least_doubt / self._n_rows
        return Standing(1 - own, 1 - least, own < least + TIE)

    def _gains(self, candidates: Integers) -> bool:
        return bool(self._subset.doubts(candidates).min() < self._subset.doubt - self._n_rows * TIE)

    def _within(self, subset: _Subset, candidates: Integers, slack: float) -> bool:
        """Tell whether all columns add less than ``slack``; measure them only as a last resort."""
        if subset.doubt < slack:
            return True
        if self._rule == "chance":  # where like rows differ in class, all columns set no goal
            return False
        if candidates.size and subset.doubt - subset.doubts(candidates).min() >= slack:
            return False
        return subset.doubt - self._least_doubt < slack

    @cached_property
    def _least_doubt(self) -> float:
        """Add the other columns in growing batches, so that most rows leave while few are in."""
        subset, n_columns = self._subset, len(self._space.coordinates)
        rest = np.setdiff1d(np.arange(n_columns), subset.columns).tolist()
        while subset.rows.size and len(subset.columns) < n_columns:
            columns = (subset.columns + rest)[: 2 * len(subset.columns) + 4]
            rest = rest[len(columns) - len(subset.columns) :]
            region = self._space.region(columns, subset.rows)
            subset = _Subset(self._space, columns, subset.rows, region)
        return subset.doubt
