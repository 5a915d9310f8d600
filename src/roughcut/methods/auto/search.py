"""The default method's search: forward, then once more over what it took."""

from dataclasses import replace
from time import monotonic

import numpy as np

from roughcut.arrays import Integers
from roughcut.methods.auto.finals import Finals
from roughcut.methods.auto.offers import FirstRound, Offer
from roughcut.methods.auto.panel import Panel, State
from roughcut.methods.auto.pool import Pool
from roughcut.methods.auto.stopping import StoppingRule
from roughcut.methods.search import Criterion, Path, Problem, search_forward
from roughcut.progress import advance

OUT_OF_TIME = "The time limit was reached, so this is the best selection found until then."
_TOO_SMALL = "No further column, alone or in a pair, adds enough to be worth keeping."


class JudgedSearch(Criterion):
    """Greedy search by a panel. ``states`` has one entry for each size so far."""

    def __init__(self, panel: Panel, pool: Pool, rule: StoppingRule, deadline: float) -> None:
        self.states = [panel.empty]
        self._panel, self._pool, self._rule, self._deadline = panel, pool, rule, deadline
        self._first_round, self._finals = FirstRound(panel), Finals(panel)
        self._proposed: tuple[Offer, State] | None = None
        self._among: Integers | None = None
        self._residuals_unsearched = not panel.cases.n_classes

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
        state, bar = self.states[-1], self._rule.bar
        if self._among is not None:
            candidates = np.intersect1d(candidates, self._among)
        elif state.weights and monotonic() > self._deadline:
            self.stop = OUT_OF_TIME
            return []
        offers = self._first_round.offers(state, candidates, pairs=room > 1)
        passing = [offer for offer in offers if self._rule.accepts(offer, len(state.weights))]
        if not passing and self._found_more_pairs(state):
            return self.propose(candidates, room, forced=forced)
        if forced:
            passing = [offer for offer in offers if len(offer.columns) == 1 or offer.chance < bar]
            passing = self._without_echoes(passing)
        if not passing:
            self.stop = (
                _TOO_SMALL if any(offer.chance < bar for offer in offers) else Criterion.stop
            )
            return []
        self._proposed = self._finals.winner(state, passing)
        return list(self._proposed[0].columns)

    def add(self, column: int) -> float:
        panel, state = self._panel, self.states[-1]
        if self._proposed is None:  # a required column
            offers = self._first_round.offers(state, np.array([column]), pairs=False)
            self._proposed = self._finals.winner(state, offers)
        offer, after = self._proposed
        if column == offer.columns[-1]:
            self._proposed = None
        else:
            after = panel.refit(state, {x: offer.weights[x] for x in (*state.weights, column)})
        self.states.append(after)
        return float(panel.share(np.array(max(offer.straight, offer.curved, offer.near))))

    def _without_echoes(self, offers: list[Offer]) -> list[Offer]:
        return [offer for offer in offers if not self._rule.is_echo(offer)] or offers

    def _found_more_pairs(self, state: State) -> bool:
        """Strong single columns hide weak pairs in a quantity, but not in what is left of it."""
        panel, known = self._panel, len(self._panel.pairs)
        if self._residuals_unsearched and state.weights:
            self._residuals_unsearched = False
            panel.add_pairs(self._pool.pairs(state.curved.fit.residuals[0] / panel.cases.mass))
        return len(panel.pairs) > known

    def _revised(self, problem: Problem) -> State:
        """Drop or replace columns that later ones have robbed of half their worth."""
        panel, state = self._panel, self.states[-1]
        brought = -np.diff([earlier.curved.fit.loss for earlier in self.states])
        for number, column in enumerate(list(state.weights)[:-1]):
            still_worth = panel.curved.worth(state.curved, column) > abs(brought[number]) / 2
            if still_worth or column in problem.required or monotonic() > self._deadline:
                continue
            advance("Revising", number, len(brought))
            others = {kept: weight for kept, weight in state.weights.items() if kept != column}
            without = panel.refit(state, others)
            candidates = np.setdiff1d(np.arange(panel.n_columns), list(others))
            offers = self._first_round.offers(without, candidates, pairs=False, also=column)
            if problem.n_features is None and len(others) >= max(problem.min_features, 1):
                offers = [offer for offer in offers if self._rule.accepts(offer, len(others))]
            offers = self._without_echoes(offers)
            holder = next(((offer, state) for offer in offers if offer.columns == (column,)), None)
            state = self._finals.winner(without, offers, holder)[1] if offers else without
        return state

    def _topped_up(self, path: Path, problem: Problem) -> Path:
        """If time ran out short of the size asked for, fill up with the best single columns."""
        lacking = max(max(problem.n_features or 0, problem.min_features) - len(path.kept), 0)
        by_strength = np.argsort(-self._panel.alone.gain, kind="stable")
        extra = by_strength[~np.isin(by_strength, path.kept)][:lacking].tolist()
        return Path(path.kept + extra, path.scores + [0.0] * len(extra), path.stop)
