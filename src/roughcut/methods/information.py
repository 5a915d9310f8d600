"""Greedy selection by mutual information: CMIM, JMI, mRMR and MIM."""

from typing import Any

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.docstrings import documented
from roughcut.errors import check_choice
from roughcut.methods.base import Selector
from roughcut.methods.evidence import Evidence, binned_target_notes
from roughcut.methods.search import Criterion, Outcome, Problem, first_best, search_forward
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.counts import Counts, count_table

CRITERIA = ("cmim", "jmi", "mrmr", "mim")
_WATCHED_AT_ONCE = 24


@documented
class InformationSelector(Selector):
    """Choose columns one by one by their information about the target.

    With X a candidate, Y the class and S a kept column, the next column has the largest

    - ``"cmim"``: least of I(X; Y) and all I(X; Y | S);
    - ``"jmi"``: mean of I(X, S; Y);
    - ``"mrmr"``: I(X; Y) less the mean of I(X; S);
    - ``"mim"``: I(X; Y).

    See Brown, Pocock, Zhao and Luján, JMLR 13 (2012).

    Parameters
    ----------
    criterion : {"cmim", "jmi", "mrmr", "mim"}, default="cmim"
        How relevance is weighed against redundancy.
    n_features : int, optional
        How many columns to keep. By default the search stops when no column, and no pair of
        columns, is significant.
    binning : {"frequency", "width", "mdl"}, default="frequency"
        Cut numbers into bins of equal size, of equal width, or by the class.
    n_bins : int, optional
        By default 3 to 10, growing with the rows; columns of up to 10 values keep them.

    Attributes
    ----------
    selected_ : list
        The kept columns, best first.
    result_ : Selection
        Verdicts, cut points, notes and warnings.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> InformationSelector("mim", n_features=2).fit(*load_iris(return_X_y=True)).get_support()
    array([False, False,  True,  True])
    """

    _streams = _tests_counts = True

    def __init__(
        self,
        criterion: str = "cmim",
        *,
        n_features: int | None = None,
        min_features: int = 0,
        binning: str = "frequency",
        n_bins: int | None = None,
        keep: Any = None,
        exclude: Any = None,
        categorical: Any = None,
        missing_values: Any = None,
        task: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.criterion = criterion
        self.n_features = n_features
        self.min_features = min_features
        self.binning = binning
        self.n_bins = n_bins
        self.keep = keep
        self.exclude = exclude
        self.categorical = categorical
        self.missing_values = missing_values
        self.task = task
        self.n_jobs = n_jobs

    def _select(self, problem: Problem) -> Outcome:
        check_choice("criterion", self.criterion, CRITERIA)
        table = problem.table
        coded = count_table(table, fit_bins(table, problem.columns, self.binning, self.n_bins))
        criterion = _InformationCriterion(self.criterion, coded, self.n_features)
        path = search_forward(criterion, problem)
        measure = f"a {self.criterion.upper()} score of {{:.3g}} bits"
        return Outcome(
            path.kept,
            criterion.evidence.verdicts(problem, path, measure),
            "bits",
            path.stop,
            notes=binned_target_notes(problem, coded.class_sizes.size) + criterion.evidence.notes,
            bins=coded.bins.describe(table.schema.names),
        )


class _InformationCriterion(Criterion):
    def __init__(self, name: str, coded: Counts, n_features: int | None) -> None:
        self.evidence = Evidence(coded)
        self._name = name
        self._most_trusted_levels = max(16, 2 * np.median(coded.n_levels))
        self._scores: Floats = self.evidence.alone.bits
        self._total = np.zeros_like(self._scores)
        self._n_kept = 0
        if name in ("jmi", "mrmr"):
            self.evidence.watch(np.arange(self._scores.size))
        elif name == "cmim" and n_features:
            self.evidence.watch(np.argsort(-self._scores, kind="stable")[: n_features * 3 // 2])

    def propose(self, candidates: Integers, room: int, *, forced: bool) -> list[int]:
        evidence = self.evidence
        if not forced:
            passing = evidence.relevant if self._name == "mim" else evidence.uncovered
            if not passing[candidates].any():
                return evidence.next_pair(candidates)
            candidates = candidates[passing[candidates]]
        # Thin cells inflate the bits of a many-valued column, so it must at least be significant.
        sound = evidence.relevant | (evidence.coded.n_levels <= self._most_trusted_levels)
        if sound[candidates].any():
            candidates = candidates[sound[candidates]]
        best = first_best(self._scores[candidates], candidates)
        while self._name == "cmim" and not evidence.watched[best]:
            self._watch_more(candidates)
            best = first_best(self._scores[candidates], candidates)
        return [best]

    def _watch_more(self, candidates: Integers) -> None:
        """A CMIM score only falls, so that of an unwatched column is known to be no higher."""
        waiting = candidates[~self.evidence.watched[candidates]]
        count = max(_WATCHED_AT_ONCE, int(self.evidence.watched.sum()))
        self.evidence.watch(waiting[np.argsort(-self._scores[waiting], kind="stable")[:count]])
        self._scores = self.evidence.least_bits

    def add(self, column: int) -> float:
        if self._name == "cmim":  # it may come as one of a pair
            self._watch_more(np.array([column]))
        score, alone = float(self._scores[column]), self.evidence.alone
        given = self.evidence.add(column)
        self._n_kept += 1
        if self._name == "cmim":
            self._scores = self.evidence.least_bits
        elif self._name == "jmi":
            self._total += given.bits + alone.bits[column]
            self._scores = self._total / self._n_kept
        elif self._name == "mrmr":
            self._total += alone.entropy - given.entropy
            self._scores = alone.bits - self._total / self._n_kept
        return score
