"""The default method as a whole: which rows choose the columns, and which rows score them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from math import ceil
from operator import call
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
    search: QuickSearch
    scorers: Sequence[Scorer] = ()
    changed: bool = False
    by_target: Sequence[Answer] = ()


@dataclass(frozen=True)
class Procedure:
    """The quick search, and its verification by a ``model`` (None is the boosted one)."""

    problem: Problem
    model: Any
    metric: Metric
    tolerance: float | None
    deadline: float
    seed: int
    # Searches for so many targets share the false alarms that one search may have.
    n_targets: int = field(default=1, kw_only=True)

    def quick(self, rows: MemoryTable, *, lenient: bool = True) -> Answer:
        """Search without verifying."""
        problem = replace(self.problem, table=rows)
        eligible = problem.among(eligible_places(problem))
        # With nothing to choose from, the search only serves to describe the columns.
        among = eligible if eligible.columns.size else problem
        n_tries = problem.columns.size * self.n_targets
        search = QuickSearch(among, n_tries, self.deadline, lenient=lenient)
        kept, stop = search.run() if eligible.columns.size else ([], _NOTHING_ELIGIBLE)
        if problem.n_features is None and stop != OUT_OF_TIME:
            kept = with_serial_drivers(rows, kept, eligible.columns)
        return Answer(kept, stop, eligible.columns, search)

    def verified(self, rows: MemoryTable) -> tuple[Answer, list[HeldOutScores | None]]:
        """Choose columns, and score the choice for each target on rows that had no part in it."""
        large = rows.n_rows * _worth(rows) >= LARGE_ROWS
        if not (folds := self._folds(rows, TEST_FOLDS if large else SMALL_FOLDS)):
            return self.quick(rows), [None]
        answer, attempts = self._split(rows, folds[0]) if large else self._nested(rows, folds)
        advance("Scoring held-out rows")
        everything, size = self.reference(answer), len(answer.kept)
        return answer, [
            score_attempts(own, everything, size, metric, rows.workers)
            for own, metric in self._by_target(attempts)
        ]

    def _by_target(self, attempts: list[Attempt]) -> list[tuple[list[Attempt], Metric]]:
        return [(attempts, self.metric)]

    def _split(self, rows: MemoryTable, fold: Fold) -> tuple[Answer, list[Attempt]]:
        """Choose on a fold's training rows, and let the validation's models meet its test rows."""
        train, test = map(rows.take, fold)
        wanted = VALIDATION_ROWS / _worth(rows) / _cost(rows)
        inner = _enough(self._folds(train, VALIDATION_FOLDS), wanted)
        answer = self._verify(train, inner, large=True)
        scorers = answer.scorers or [Scorer(rows, fold, self.model)]
        return answer, [Attempt(answer.kept, scorer, test) for scorer in scorers]

    def _nested(self, rows: MemoryTable, folds: list[Fold]) -> tuple[Answer, list[Attempt]]:
        """Choose on all rows, and take the same steps again without the test rows of some folds."""
        answer = self._verify(rows, folds, large=False)
        scorers = answer.scorers or [Scorer(rows, folds[0], self.model)]
        again = replace(self, deadline=np.inf)
        if answer.stop == OUT_OF_TIME:  # the size that there was time for is part of the answer
            again = replace(again, problem=replace(self.problem, n_features=len(answer.kept)))

        def repeat(scorer: Scorer) -> Attempt:
            train, kept = scorer.learner.train, list[int]()
            if answer.kept:
                inner = self._folds(train, SMALL_FOLDS) if answer.changed else []
                kept = again._verify(train, inner, large=False).kept
            return Attempt(kept, scorer, scorer.test)

        n_folds = len(_enough(folds, TEST_ROWS / _worth(rows)))
        return answer, rows.workers.map(repeat, scorers[:n_folds], np.inf)

    def reference(self, answer: Answer) -> list[int]:
        """Return all columns; if they are too many for a model, those that the search looked at."""
        return (answer.search.seen if self._too_wide else self.problem.columns).tolist()

    @property
    def _too_wide(self) -> bool:
        return self.problem.columns.size * self.problem.table.n_rows > MOST_REFERENCE_CELLS

    def _verify(self, rows: MemoryTable, folds: list[Fold], *, large: bool) -> Answer:
        if not folds:
            return self.quick(rows, lenient=not large)
        validation = Validation(rows, folds, self.model, self.metric)
        # The model of all columns takes about as long as the search, and need not wait for it.
        whole = [] if self._too_wide else [self.problem.columns.tolist()]
        tasks: list[Callable[[], Any]] = [
            partial(self.quick, rows, lenient=not large),
            partial(validation.prepare, *whole),
        ]
        answer: Answer = rows.workers.map(call, tasks, np.inf)[0]
        if answer.stop == OUT_OF_TIME:
            return answer._replace(scorers=validation.scorers[:1])
        # Held-out groups are a guard of their own, so a model may take any column.
        eligible = self.reference(answer)
        verifier = Verifier(
            validation, self.problem, eligible, self.tolerance, self.deadline, thorough=large
        )
        # A model or a tolerance of the user's own may do without columns that are significant.
        wishes = self.model is not None or self.tolerance is not None
        kept = verifier.improve(answer.kept, always_prune=wishes)
        changed = kept != answer.kept
        stop = _VERIFIED if changed and self.problem.n_features is None else answer.stop
        stop = OUT_OF_TIME if verifier.out_of_time else stop
        return answer._replace(kept=kept, stop=stop, scorers=validation.scorers, changed=changed)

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
