"""One selection for several targets: each has its own search, and what they found is pooled."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from roughcut.measures.significance import ALPHA
from roughcut.methods.auto.procedure import Answer, Procedure
from roughcut.methods.auto.search import OUT_OF_TIME
from roughcut.methods.auto.settings import SEARCHED_ROWS
from roughcut.methods.auto.verdicts import column_verdicts
from roughcut.methods.search import Problem
from roughcut.prepare.sample import first_rows
from roughcut.results.selection import Reason, Verdict
from roughcut.scoring.folds import Fold
from roughcut.scoring.holdout import Attempt, HeldOutScores
from roughcut.scoring.metrics import Metric
from roughcut.scoring.models import Learner
from roughcut.scoring.scorer import Scorer
from roughcut.table.table import MemoryTable

_SERVED = "No further column helps any of the targets."
# Of the reasons that the targets give for a column, the latest of these stands.
_RISING = [Reason.IRRELEVANT, Reason.WEAK, Reason.REDUNDANT, Reason.OVER_LIMIT, Reason.SELECTED]


class Aim(NamedTuple):
    """The model and the metric of one target."""

    model: Any
    metric: Metric


@dataclass(frozen=True)
class JointProcedure(Procedure):
    """Takes each step for each of the targets, on the same rows and folds."""

    aims: list[Aim]

    def quick(self, rows: MemoryTable, *, lenient: bool = True) -> Answer:
        return self._pooled(rows, [x.quick(own, lenient=lenient) for x, own in self._each(rows)])

    def reference(self, answer: Answer) -> list[int]:
        seen = (j for own in answer.by_target for j in Procedure.reference(self, own))
        return list(dict.fromkeys(seen))

    def _verify(self, rows: MemoryTable, folds: list[Fold], *, large: bool) -> Answer:
        answers = [x._verify(own, folds, large=large) for x, own in self._each(rows)]
        scorers = [] if large else [Scorer(rows, fold) for fold in folds]
        return self._pooled(rows, answers)._replace(scorers=scorers)

    def _by_target(self, attempts: list[Attempt]) -> list[tuple[list[Attempt], Metric]]:
        def for_target(attempt: Attempt, number: int) -> Attempt:
            train = attempt.scorer.learner.train.by_target()[number]
            everyone = np.arange(train.n_rows)
            scorer = Scorer(train, Fold(everyone, everyone[:0]), self.aims[number].model)
            return Attempt(attempt.kept, scorer, attempt.test.by_target()[number])

        return [
            ([for_target(x, number) for x in attempts], aim.metric)
            for number, aim in enumerate(self.aims)
        ]

    def _each(self, rows: MemoryTable) -> list[tuple[Procedure, MemoryTable]]:
        shared = self.tolerance, self.deadline, self.seed
        return [
            (Procedure(self.problem, aim.model, aim.metric, *shared, n_targets=len(self.aims)), own)
            for aim, own in zip(self.aims, rows.by_target(), strict=True)
        ]

    def _pooled(self, rows: MemoryTable, answers: list[Answer]) -> Answer:
        problem = self.problem
        required = problem.columns[problem.required].tolist()
        pool = list(required)
        for answer in answers:
            pool += _beyond(pool, answer)
        served = [own for own, x in zip(rows.by_target(), answers, strict=True) if x.kept]
        kept = _most_used(pool, required, served, problem.n_features)
        late = any(x.stop == OUT_OF_TIME for x in answers)
        stop = OUT_OF_TIME if late else problem.stop_at(len(kept)) or _SERVED
        changed = any(x.changed for x in answers)
        return Answer(kept, stop, problem.columns, answers[0].search, (), changed, answers)


def _beyond(pool: list[int], answer: Answer) -> list[int]:
    """Return a target's columns, less those that the columns of other targets make needless."""
    needed = [column for column in answer.kept if column not in pool]
    if not pool:
        return needed
    model, seen = answer.search.models.curved, answer.search.seen.tolist()

    def p_value(column: int, given: list[int]) -> float:
        others = tuple(seen.index(j) for j in dict.fromkeys(given) if j in seen and j != column)
        return float(model.gains(model.state(others), np.array([seen.index(column)])).p_value[0])

    for column in [j for j in needed[::-1] if j in seen]:
        if (
            p_value(column, answer.kept) < ALPHA / len(seen)
            and p_value(column, pool + needed) > ALPHA
        ):
            needed.remove(column)
    return needed


def _most_used(
    pool: list[int], required: list[int], targets: list[MemoryTable], size: int | None
) -> list[int]:
    """Rank columns by their share of each target's boosted model, and drop the last in rounds."""
    learners = [Learner(first_rows(own, SEARCHED_ROWS)) for own in targets]
    totals = None
    while len(pool) > max(len(required), 1):
        found = [x.fit(pool).importances(x.train) for x in learners]
        gains = np.array([[own.get(column, 0) for column in pool] for own in found])
        totals = gains.sum(axis=1) + 1e-300 if totals is None else totals
        ranked = [pool[at] for at in np.argsort(-(1 / totals @ gains), kind="stable")]
        pool = list(dict.fromkeys(required + ranked))
        if size is None or len(pool) <= size:
            break
        pool = pool[: (len(pool) + size) // 2]
    return pool


def joint_verdicts(problem: Problem, answer: Answer, *, cut_short: bool) -> list[Verdict]:
    """Give each column the verdict of the target that it does most for."""
    assert problem.table.target is not None
    names = [target.name for target in problem.table.target.several]
    by_target = [
        column_verdicts(problem, own._replace(kept=answer.kept), cut_short=cut_short)
        for own in answer.by_target
    ]
    joint = []
    for column, verdicts in zip(
        problem.columns.tolist(), zip(*by_target, strict=True), strict=True
    ):
        merits = [
            (_RISING.index(x.reason), column in own.kept, x.score or 0)
            for x, own in zip(verdicts, answer.by_target, strict=True)
        ]
        best = merits.index(max(merits))
        joint.append(verdicts[best]._replace(note=f"For {names[best]!r}: {verdicts[best].note}"))
    return joint


def mean_scores(scores: list[HeldOutScores]) -> HeldOutScores:
    """Average over the targets. However they are related, the mean error bounds the mean's."""
    errors = [x.standard_error for x in scores if x.standard_error is not None]
    return HeldOutScores(
        np.mean([x.by_size for x in scores], axis=0).tolist(),
        float(np.mean([x.all for x in scores])),
        float(np.mean(errors)) if len(errors) == len(scores) else None,
        scores[0].n_rows,
    )
