"""The quick search: forward, then once more over what it took."""

from dataclasses import replace
from time import monotonic

import numpy as np

from roughcut.arrays import Integers
from roughcut.methods.auto.candidates import Candidate, Shortlist
from roughcut.methods.auto.contrasts import find_contrasts
from roughcut.methods.auto.features import Ranked
from roughcut.methods.auto.models import Models, State
from roughcut.methods.auto.prefilter import Prefilter
from roughcut.methods.auto.rows import WeightedRows
from roughcut.methods.auto.settings import LEAST_SEARCHED_ROWS, SEARCHED_ROWS, TRIPLE_COLUMNS
from roughcut.methods.auto.stopping import StoppingRule
from roughcut.methods.auto.triples import find_triple
from roughcut.methods.search import Criterion, Problem, search_forward
from roughcut.prepare.sample import first_rows
from roughcut.progress import advance
from roughcut.table.table import all_rows

OUT_OF_TIME = "The time limit was reached, so this is the best selection found until then."
_TOO_SMALL = "No further column, alone or in a pair, adds enough to be worth keeping."


class QuickSearch(Criterion):
    """Greedy search by three cheap models, on the first rows of a table in random order.

    Of the columns ``offered``, the models see those ``seen`` as 0, 1, 2, ...
    """

    def __init__(self, problem: Problem, n_tries: int, deadline: float, *, lenient: bool) -> None:
        table = all_rows(problem.table)
        assert table.target is not None
        # The models keep a number for each row and class.
        most_rows = min(10 * SEARCHED_ROWS // max(len(table.target.classes), 1), SEARCHED_ROWS)
        self.sample = first_rows(table, max(most_rows, LEAST_SEARCHED_ROWS))
        self.prefilter = Prefilter(problem, self.sample)
        self._problem = problem.among(self.prefilter.places)
        self.offered, self.seen = problem.columns, self._problem.columns
        ranked = Ranked.of(self.sample, self.seen)
        self.models = Models(ranked, WeightedRows.of(self.sample), table.workers)
        self.models.add_pairs(self.prefilter.pairs() | find_contrasts(self.models, ranked))
        self._rule = StoppingRule(self.models, n_tries, lenient=lenient)
        self._shortlist = Shortlist(self.models)
        self._states, self._deadline = [self.models.empty], deadline
        self._proposed: Candidate | None = None
        self._among: Integers | None = None
        self._residuals_unsearched = not table.target.classes

    def run(self) -> tuple[list[int], str]:
        """Return the kept columns of the table, best first, and why the search ended."""
        problem = self._problem
        path = search_forward(self, problem)
        state = self._revised(problem)
        if state.weights.keys() != set(path.kept):
            self._states, self._among = self._states[:1], np.array(sorted(state.weights))
            path = search_forward(self, replace(problem, n_features=self._among.size))._replace(
                stop=path.stop
            )
        kept = path.kept + [column for column in self._triple(state) if column not in path.kept]
        kept = kept if len(kept) <= (problem.n_features or len(kept)) else path.kept
        # If time ran out short of the size asked for, the best single columns fill it.
        lacking = max(max(problem.n_features or 0, problem.min_features) - len(kept), 0)
        kept += (
            [x for x in self._by_strength.tolist() if x not in kept][:lacking] if lacking else []
        )
        return self.seen[kept].tolist(), path.stop

    def propose(self, candidates: Integers, room: int, *, forced: bool) -> list[int]:
        state, alpha = self._states[-1], self._rule.alpha
        if self._among is not None:
            candidates = np.intersect1d(candidates, self._among)
        elif state.weights and monotonic() > self._deadline:
            self.stop = OUT_OF_TIME
            return []
        contenders = self._shortlist.contenders(state, candidates, pairs=room > 1)
        passing = [x for x in contenders if self._rule.accepts(x, state)]
        if not passing and self._found_more_pairs(state):
            return self.propose(candidates, room, forced=forced)
        if forced:
            passing = [x for x in contenders if len(x.columns) == 1 or x.p_value < alpha]
            passing = self._without_copies(passing)
        if not passing:
            significant = any(x.p_value < alpha for x in contenders)
            self.stop = _TOO_SMALL if significant else Criterion.stop
            return []
        self._proposed = _best(passing)
        return list(self._proposed.columns)

    def add(self, column: int) -> float:
        state = self._states[-1]
        # Nothing was proposed for a required column.
        chosen = (
            self._proposed or self._shortlist.contenders(state, np.array([column]), pairs=False)[0]
        )
        self._proposed = None if column == chosen.columns[-1] else chosen
        weights = {x: chosen.weights[x] for x in (*state.weights, column)}
        self._states.append(self.models.refit(state, weights))
        if len(weights) == len(self._problem.required):
            self._rule.adjust_for(self._states[-1])
        return chosen.gain

    @property
    def _by_strength(self) -> Integers:
        return np.argsort(-self.models.alone.gain, kind="stable")

    def _without_copies(self, contenders: list[Candidate]) -> list[Candidate]:
        return [x for x in contenders if not self._rule.is_proxy(x)] or contenders

    def _found_more_pairs(self, state: State) -> bool:
        """Strong single columns hide weak pairs in a numeric target, but not in its residuals."""
        models, known = self.models, len(self.models.pairs)
        if self._residuals_unsearched and state.weights:
            self._residuals_unsearched = False
            residuals = state.curved.fit.residuals[0] / models.data.row_weight
            models.add_pairs(self.prefilter.pairs(residuals))
        return len(models.pairs) > known

    def _triple(self, state: State) -> list[int]:
        # Its test takes rows to be independent.
        if self.models.data.grouped or monotonic() > self._deadline:
            return []
        terms, columns = self.models.straight.terms, self._by_strength[:TRIPLE_COLUMNS]
        residuals = state.curved.fit.residuals
        widest = np.vecdot(residuals, residuals).argmax()
        return columns[find_triple(terms.values[terms.starts[columns]], residuals[widest])].tolist()

    def _revised(self, problem: Problem) -> State:
        """Drop or replace columns that later ones have robbed of half their worth."""
        models, state = self.models, self._states[-1]
        brought = -np.diff([earlier.curved.fit.loss for earlier in self._states])
        for number, column in enumerate(list(state.weights)[:-1]):
            still_worth = models.curved.worth(state.curved, column) > abs(brought[number]) / 2
            if still_worth or column in problem.required or monotonic() > self._deadline:
                continue
            advance("Revising", number, len(brought))
            others = {kept: weight for kept, weight in state.weights.items() if kept != column}
            without = models.refit(state, others)
            candidates = np.setdiff1d(np.arange(models.n_columns), list(others))
            contenders = self._shortlist.contenders(without, candidates, pairs=False, also=column)
            if problem.n_features is None and len(others) >= max(problem.min_features, 1):
                contenders = [x for x in contenders if self._rule.accepts(x, without)]
            if not contenders:
                state = without
            elif (best := _best(self._without_copies(contenders))).columns != (column,):
                state = models.refit(without, best.weights)
        return state


def _best(candidates: list[Candidate]) -> Candidate:
    return max(candidates, key=lambda candidate: round(candidate.merit, 12))
