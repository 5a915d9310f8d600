"""Three models that stand for the models users fit: linear, curved, and nearest neighbours."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from roughcut.arrays import Integers
from roughcut.kernels.workers import Workers, spans
from roughcut.methods.auto.additive import AdditiveModel, AdditiveState
from roughcut.methods.auto.features import Ranked, Terms, category_terms, view
from roughcut.methods.auto.neighbours import NeighbourModel
from roughcut.methods.auto.rows import WeightedRows

Pair = tuple[int, int]


class State(NamedTuple):
    """A set of columns, with their weights among neighbours, as each model has fitted it."""

    weights: dict[int, float]
    straight: AdditiveState
    curved: AdditiveState


class Models:
    """The models of one sample. To the curved one, each of ``pairs`` is a further column."""

    def __init__(self, ranked: Ranked, data: WeightedRows, workers: Workers) -> None:
        n_columns, n_rows = ranked.values.shape
        parts = spans(n_columns, (1 << 16) // n_rows)
        views = workers.map(lambda part: view(ranked, part, data), parts, 20 * ranked.values.size)
        self.data, self.n_columns, self.workers = data, n_columns, workers
        straight = Terms.stack([x for part in views for x in part.straight])
        curved = Terms.stack([x for part in views for x in part.curved])
        self.straight, self.curved = (AdditiveModel(x, data) for x in (straight, curved))
        places = np.concatenate([part.places for part in views])
        caps = np.concatenate([part.caps for part in views])
        self.neighbours = NeighbourModel(places, caps, data, workers)
        self.empty = State({}, self.straight.state(()), self.curved.state(()))
        self.alone = self.curved.rough_gains(self.empty.curved)
        self.pairs: list[Pair] = []

    def add_pairs(self, cells: dict[Pair, Integers]) -> None:
        """Let the curved model see pairs of columns, given as each row's cell, as one."""
        fresh = [pair for pair in cells if pair not in self.pairs]
        self.pairs += fresh
        self.curved.append([category_terms(cells[pair], self.data) for pair in fresh])

    def ask_both[Result](
        self, state: State, question: Callable[[AdditiveModel, AdditiveState], Result]
    ) -> tuple[Result, Result]:
        """Return the straight and the curved model's answers, worked out side by side."""
        asked = [(self.curved, state.curved), (self.straight, state.straight)]
        curved, straight = self.workers.map(
            lambda x: question(*x), asked, 100 * self.data.row_weight.size
        )
        return straight, curved

    def refit(self, near: State, weights: dict[int, float]) -> State:
        """Fit the models on the columns of ``weights``, starting from a state near to it."""
        whole = [
            j for j, pair in enumerate(self.pairs, self.n_columns) if {*pair} <= weights.keys()
        ]

        def fit(model: AdditiveModel, before: AdditiveState) -> AdditiveState:
            return model.state((*weights, *whole) if model is self.curved else (*weights,), before)

        return State(weights, *self.ask_both(near, fit))
