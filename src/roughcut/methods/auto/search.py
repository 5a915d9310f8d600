"""The default method's search: forward, then once more over what it took."""

from dataclasses import replace
from time import monotonic

import numpy as np

from roughcut.arrays import Integers
from roughcut.methods.auto.candidates import Candidate, FirstRound
from roughcut.methods.auto.final_round import FinalRound
from roughcut.methods.auto.models import Models, State
from roughcut.methods.auto.prefilter import Prefilter
from roughcut.methods.auto.stopping import StoppingRule
from roughcut.methods.search import Criterion, Path, Problem, search_forward
from roughcut.progress import advance

OUT_OF_TIME = "The time limit was reached, so this is the best selection found until then."
_TOO_SMALL = "No further column, alone or in a pair, adds enough to be worth keeping."


class QuickSearch(Criterion):
    """Greedy search by the three models. ``states`` has one entry for each size so far."""

    def __init__(
        self, models: Models, prefilter: Prefilter, rule: StoppingRule, deadline: float
    ) -> None:
        self.states = [models.empty]
        self._models, self._prefilter, self._rule, self._deadline = (
            models,
            prefilter,
            rule,
            deadline,
        )
        self._first_round, self._final_round = FirstRound(models), FinalRound(models)
        self._proposed: tuple[Candidate, State] | None = None
        self._among: Integers | None = None
        self._residuals_unsearched = not models.data.n_classes

    def run(self, problem: Problem) -> Path:
        """Search forward and revise; if that changed the columns, put them in order again."""
        path = search_forward(self, problem)
        revised = self._revised(problem).weights.keys()
        if revised == set(path.kept):
            return self._topped_up(path, problem)
        self.states, self._among = self.states[:1], np.array(sorted(revised))
        return search_forward(self, replace(problem, n_features=len(revised)))._replace(
            stop=path.stop
        )

    def propose(self, candidates: Integers, room: int, *, forced: bool) -> list[int]:
        state, alpha = self.states[-1], self._rule.alpha
        if self._among is not None:
            candidates = np.intersect1d(candidates, self._among)
        elif state.weights and monotonic() > self._deadline:
            self.stop = OUT_OF_TIME
            return []
        contenders = self._first_round.contenders(state, candidates, pairs=room > 1)
        passing = [
            candidate
            for candidate in contenders
            if self._rule.accepts(candidate, len(state.weights))
        ]
        if not passing and self._found_more_pairs(state):
            return self.propose(candidates, room, forced=forced)
        if forced:
            passing = [
                candidate
                for candidate in contenders
                if len(candidate.columns) == 1 or candidate.p_value < alpha
            ]
            passing = self._without_copies(passing)
        if not passing:
            self.stop = (
                _TOO_SMALL
                if any(candidate.p_value < alpha for candidate in contenders)
                else Criterion.stop
            )
            return []
        self._proposed = self._final_round.winner(state, passing)
        return list(self._proposed[0].columns)

    def add(self, column: int) -> float:
        models, state = self._models, self.states[-1]
        if self._proposed is None:  # a required column
            contenders = self._first_round.contenders(state, np.array([column]), pairs=False)
            self._proposed = self._final_round.winner(state, contenders)
        candidate, after = self._proposed
        if column == candidate.columns[-1]:
            self._proposed = None
        else:
            after = models.refit(state, {x: candidate.weights[x] for x in (*state.weights, column)})
        self.states.append(after)
        return float(
            models.share(np.array(max(candidate.straight, candidate.curved, candidate.near)))
        )

    def _without_copies(self, contenders: list[Candidate]) -> list[Candidate]:
        return [
            candidate for candidate in contenders if not self._rule.is_proxy(candidate)
        ] or contenders

    def _found_more_pairs(self, state: State) -> bool:
        """Strong single columns hide weak pairs in a numeric target, but not in its residuals."""
        models, known = self._models, len(self._models.pairs)
        if self._residuals_unsearched and state.weights:
            self._residuals_unsearched = False
            models.add_pairs(
                self._prefilter.pairs(state.curved.fit.residuals[0] / models.data.row_weight)
            )
        return len(models.pairs) > known

    def _revised(self, problem: Problem) -> State:
        """Drop or replace columns that later ones have robbed of half their worth."""
        models, state = self._models, self.states[-1]
        brought = -np.diff([earlier.curved.fit.loss for earlier in self.states])
        for number, column in enumerate(list(state.weights)[:-1]):
            still_worth = models.curved.worth(state.curved, column) > abs(brought[number]) / 2
            if still_worth or column in problem.required or monotonic() > self._deadline:
                continue
            advance("Revising", number, len(brought))
            others = {kept: weight for kept, weight in state.weights.items() if kept != column}
            without = models.refit(state, others)
            candidates = np.setdiff1d(np.arange(models.n_columns), list(others))
            contenders = self._first_round.contenders(without, candidates, pairs=False, also=column)
            if problem.n_features is None and len(others) >= max(problem.min_features, 1):
                contenders = [
                    candidate
                    for candidate in contenders
                    if self._rule.accepts(candidate, len(others))
                ]
            contenders = self._without_copies(contenders)
            holder = next(
                ((candidate, state) for candidate in contenders if candidate.columns == (column,)),
                None,
            )
            state = (
                self._final_round.winner(without, contenders, holder)[1] if contenders else without
            )
        return state

    def _topped_up(self, path: Path, problem: Problem) -> Path:
        """If time ran out short of the size asked for, fill up with the best single columns."""
        lacking = max(max(problem.n_features or 0, problem.min_features) - len(path.kept), 0)
        by_strength = np.argsort(-self._models.alone.gain, kind="stable")
        extra = by_strength[~np.isin(by_strength, path.kept)][:lacking].tolist()
        return Path(path.kept + extra, path.scores + [0.0] * len(extra), path.stop)
