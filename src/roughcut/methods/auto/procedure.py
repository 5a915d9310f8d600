"""The default method as a whole: which rows choose the columns, and which rows score them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from roughcut.arrays import Integers
from roughcut.errors import InputError
from roughcut.methods.auto.search import OUT_OF_TIME, QuickSearch
from roughcut.methods.auto.settings import (
    LARGE_ROWS,
    LEAST_HELD_OUT_ROWS,
    MOST_REFERENCE_CELLS,
    ROWS_PER_RARE_ROW,
    SMALL_FOLDS,
    TEST_FOLDS,
    TEST_ROWS,
    VALIDATION_FOLDS,
    VALIDATION_ROWS,
)
from roughcut.methods.auto.verify import Verifier
from roughcut.methods.search import Problem, eligible_places
from roughcut.prepare.clustered import with_serial_drivers
from roughcut.progress import advance
from roughcut.scoring.folds import Fold, Units, time_folds
from roughcut.scoring.holdout import Attempt, HeldOutScores, score_attempts
from roughcut.scoring.metrics import Metric
from roughcut.scoring.scorer import Scorer
from roughcut.scoring.validation import Validation
from roughcut.table.table import TIME, MemoryTable

_VERIFIED = "No other column raises the validation score by more than the tolerance."
_NOTHING_ELIGIBLE = "No column is significant, once the dependence between rows is allowed for."


class Answer(NamedTuple):
    """Columns of the table, best first, among those ``eligible``; and how they came about."""

    kept: list[int]
    stop: str
    eligible: Integers
    search: QuickSearch | None = None
    validation: Validation | None = None
    changed: bool = False


@dataclass(frozen=True)
class Procedure:
    """The quick search, and its verification by a ``model`` (None is the boosted one)."""

    problem: Problem
    model: Any
    metric: Metric
    tolerance: float | None
    deadline: float
    seed: int

    def quick(self, rows: MemoryTable, *, lenient: bool = True) -> Answer:
        """Search without verifying."""
        problem = replace(self.problem, table=rows)
        eligible = problem.among(eligible_places(problem))
        if not eligible.columns.size:
            return Answer([], _NOTHING_ELIGIBLE, eligible.columns)
        search = QuickSearch(eligible, problem.columns.size, self.deadline, lenient=lenient)
        kept, stop = search.run()
        if problem.n_features is None and stop != OUT_OF_TIME:
            kept = with_serial_drivers(rows, kept, eligible.columns)
        return Answer(kept, stop, eligible.columns, search)

    def verified(self, rows: MemoryTable) -> tuple[Answer, HeldOutScores | None]:
        """Choose columns, and score the choice on rows that had no part in it."""
        worth = _worth(rows)
        large = rows.n_rows * worth >= LARGE_ROWS
        folds = self._folds(rows, TEST_FOLDS if large else SMALL_FOLDS)
        if not folds:
            return self.quick(rows), None
        if large:
            train, test = map(rows.take, folds[0])
            inner = self._folds(train, VALIDATION_FOLDS)
            answer = self._verify(
                train, _enough(inner, VALIDATION_ROWS / worth / _cost(rows)), large=True
            )
            scorers = (
                answer.validation.scorers if answer.validation else [self._scorer(rows, folds[0])]
            )
            attempts = [Attempt(answer.kept, scorer, test) for scorer in scorers]
        else:
            answer = self._verify(rows, folds, large=False)
            folds = folds[:1] if answer.stop == OUT_OF_TIME else _enough(folds, TEST_ROWS / worth)
            attempts = rows.workers.map(
                lambda number: self._repeat(answer, rows, folds[number], number),
                range(len(folds)),
                np.inf,
            )
        advance("Scoring held-out rows")
        everything = self.reference(answer, self.problem.columns)
        return answer, score_attempts(
            attempts, everything, len(answer.kept), self.metric, rows.workers
        )

    def reference(self, answer: Answer, columns: Integers) -> list[int]:
        """Return ``columns``; if they are too many for a model, those that the search looked at."""
        if answer.search and columns.size * self.problem.table.n_rows > MOST_REFERENCE_CELLS:
            columns = answer.search.seen
        return columns.tolist()

    def _verify(self, rows: MemoryTable, folds: list[Fold], *, large: bool) -> Answer:
        answer = self.quick(rows, lenient=not large)
        if not folds or answer.stop == OUT_OF_TIME:
            return answer
        validation = Validation(rows, folds, self.model, self.metric)
        # Held-out groups are a guard of their own, so a model may take any column.
        eligible = self.reference(answer, self.problem.columns)
        verifier = Verifier(
            validation, self.problem, eligible, self.tolerance, self.deadline, thorough=large
        )
        # A model or a tolerance of the user's own may do without columns that are significant.
        wishes = self.model is not None or self.tolerance is not None
        kept = verifier.improve(answer.kept, always_prune=wishes)
        changed = kept != answer.kept
        stop = _VERIFIED if changed and self.problem.n_features is None else answer.stop
        stop = OUT_OF_TIME if verifier.out_of_time else stop
        return answer._replace(kept=kept, stop=stop, validation=validation, changed=changed)

    def _repeat(self, answer: Answer, rows: MemoryTable, fold: Fold, number: int) -> Attempt:
        """Take the steps that led to ``answer`` again, without a fold's test rows."""
        train, again = rows.take(fold.train), replace(self, deadline=np.inf)
        if answer.stop == OUT_OF_TIME:
            kept = (
                replace(again, problem=replace(self.problem, n_features=len(answer.kept)))
                .quick(train)
                .kept
            )
        elif not answer.kept:
            kept = []
        elif answer.changed:
            kept = again._verify(train, self._folds(train, SMALL_FOLDS), large=False).kept
        else:
            kept = again.quick(train).kept
        scorer = (
            answer.validation.scorers[number] if answer.validation else self._scorer(rows, fold)
        )
        return Attempt(kept, scorer, scorer.test)

    def _scorer(self, rows: MemoryTable, fold: Fold) -> Scorer:
        return Scorer(rows, fold, self.model)

    def _folds(self, rows: MemoryTable, n_folds: int) -> list[Fold]:
        """Return folds, the latest first; none if the rows are too few."""
        if rows.n_rows >= LEAST_HELD_OUT_ROWS:
            with suppress(InputError):
                if rows.has(TIME):
                    return time_folds(rows.values([TIME])[0], max(n_folds - 1, 2))[::-1]
                return Units.declared(rows).folds(n_folds, self.seed)[::-1]
        return []


def _enough(folds: list[Fold], n_rows: float) -> list[Fold]:
    return folds and folds[: ceil(n_rows / folds[0].test.size)]


def _cost(rows: MemoryTable) -> float:
    """With many classes, a row holds more evidence, and takes a tree for each."""
    return max(rows.class_sizes.size / 2, 1) ** 0.5


def _worth(rows: MemoryTable) -> float:
    """Return what a row counts for: less where nearly all are of one class."""
    others = rows.n_rows - rows.class_sizes.max() or rows.n_rows
    return min(ROWS_PER_RARE_ROW * int(others) / rows.n_rows, 1)
