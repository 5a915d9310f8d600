"""Grows a selection until a model scores as well with it as with all columns, and prunes it."""

from itertools import chain, zip_longest
from time import monotonic

from roughcut.methods.auto.settings import (
    CLEAR_LEAD,
    LEAST_SHORTLIST,
    LIKELY_LEAD,
    PRUNING_PASSES,
    TOLERANCE,
    TOLERATED_SHARE,
)
from roughcut.methods.search import Problem
from roughcut.progress import advance
from roughcut.scoring.metrics import Metric
from roughcut.scoring.validation import Validation


class Verifier:
    """Improves a selection among the columns ``eligible``, by the scores of a ``validation``.

    With many validation rows it is ``thorough``: it looks for better columns even where all columns
    do no better, as clutter holds those back too.
    """

    def __init__(
        self,
        validation: Validation,
        problem: Problem,
        eligible: list[int],
        tolerance: float | None,
        deadline: float,
        *,
        thorough: bool,
    ) -> None:
        self._validation, self._problem, self._eligible = validation, problem, eligible
        self._required = problem.columns[problem.required].tolist()
        self._tolerance, self._deadline, self._thorough = tolerance, deadline, thorough
        self._best = -float("inf")
        self.out_of_time = False

    def improve(self, kept: list[int], *, always_prune: bool) -> list[int]:
        """Return ``kept``, unless other columns do clearly better or some are not needed."""
        self._validation.prepare(self._eligible, kept)
        self._score(self._eligible)
        if self._problem.n_features is not None:
            return self._exchanged(kept) if len(kept) > len(self._required) else kept
        grown = self._grown(kept)
        return (
            self._pruned(grown, kept) if always_prune or self._thorough or grown != kept else kept
        )

    def _grown(self, start: list[int]) -> list[int]:
        # Noise holds the model of all columns back, so with many rows any lead of it is evidence.
        least_lead = CLEAR_LEAD if not start else 0 if self._thorough else LIKELY_LEAD
        if not (behind := self._beats(self._eligible, start, least_lead)) and not self._thorough:
            return start
        kept = self._with_shortlist(start)
        if not behind and not self._beats(kept, start, LIKELY_LEAD if start else CLEAR_LEAD):
            return start
        while self._falls_short(kept) and (more := self._with_shortlist(kept)) != kept:
            kept = more
        return kept

    def _pruned(self, kept: list[int], start: list[int]) -> list[int]:
        """Drop the most columns, from the least important up, that the score can do without."""
        for _ in range(PRUNING_PASSES):
            spare = self._least_important(kept)[: len(kept) - self._problem.min_features]
            low, high = 0, len(spare)
            # A finer search would only chase the noise in the scores.
            while high - low > (len(kept) - low) // 10 and self._has_time():
                advance("Pruning", len(kept) - low)
                middle = (low + high + 1) // 2 if low or high > 2 else 1
                rest = _without(kept, spare[:middle])
                # On few rows, columns that the quick search did not take must clearly earn a place.
                unproven = not self._thorough and set(start).isdisjoint(spare[:middle])
                lead = self._validation.lead(kept, rest)
                if not self._falls_short(rest) or lead <= LIKELY_LEAD * unproven:
                    low = middle
                else:
                    high = middle - 1
            if not low:
                break
            kept = _without(kept, spare[:low])
        return kept

    def _exchanged(self, start: list[int]) -> list[int]:
        """Look for as many columns that do better, by adding some and dropping as many."""
        if not self._beats(self._eligible, start) and not self._thorough:
            return start
        kept = self._with_shortlist(start)
        while (excess := len(kept) - len(start)) and self._has_time():
            kept = _without(
                kept, self._least_important(kept)[: (excess + 1) // 2 if self._thorough else excess]
            )
        return kept if len(kept) == len(start) and self._beats(kept, start) else start

    def _with_shortlist(self, kept: list[int]) -> list[int]:
        if len(kept) == len(self._eligible) or not self._has_time():
            return kept
        advance("Verifying", len(kept))
        in_turns = chain.from_iterable(
            zip_longest(*self._validation.rankings(kept, self._eligible))
        )
        return kept + list(dict.fromkeys(in_turns))[: max(LEAST_SHORTLIST, len(kept))]

    def _least_important(self, kept: list[int]) -> list[int]:
        optional = _without(kept, self._required)
        if not optional or not self._has_time():
            return optional
        self._score(kept)
        importances = self._validation.importances(kept)
        return sorted(optional, key=importances.__getitem__, reverse=True)[::-1]

    def _beats(self, columns: list[int], others: list[int], least_lead: float = CLEAR_LEAD) -> bool:
        ahead = self._score(columns) - self._score(others) > self._allowed
        return ahead and self._validation.lead(columns, others) > least_lead

    def _falls_short(self, columns: list[int]) -> bool:
        return self._score(columns) < self._best - self._allowed

    def _score(self, columns: list[int]) -> float:
        score = self._validation.score(columns)
        self._best = max(self._best, score)
        return score

    @property
    def _allowed(self) -> float:
        return allowed_loss(self._tolerance, self._validation.metric, self._best)

    def _has_time(self) -> bool:
        self.out_of_time = monotonic() > self._deadline
        return not self.out_of_time


def allowed_loss(tolerance: float | None, metric: Metric, best: float) -> float:
    """Return the ``tolerance``, or else the automatic one beside the ``best`` score."""
    if tolerance is not None:
        return tolerance
    if metric.perfect == 1:
        return min(TOLERANCE, TOLERATED_SHARE * (1 - best))
    # An error, or a score of unknown range, has units of its own.
    return TOLERANCE * abs(best) * (2 if metric.perfect == 0 else 1)


def _without(columns: list[int], unwanted: list[int]) -> list[int]:
    return [column for column in columns if column not in unwanted]
