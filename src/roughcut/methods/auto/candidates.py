"""From all columns to a shortlist of candidates, by ever closer tests."""

from typing import NamedTuple

import numpy as np

from roughcut.arrays import Integers
from roughcut.methods.auto.models import Models, Pair, State
from roughcut.methods.auto.neighbours import NeighbourGains
from roughcut.methods.auto.settings import NEIGHBOUR_BUDGET, PAIR_WEIGHT, SHORTLIST_TERMS


class Candidate(NamedTuple):
    """One column, or a pair, that could be added to a state.

    The first three figures are each model's fall in loss, per row and column. ``p_value`` is the
    probability of so good a column by luck, and ``weights`` are those of the new state.
    """

    columns: tuple[int, ...]
    straight: float
    curved: float
    near: float
    steadying: float
    p_value: float
    weights: dict[int, float]

    @property
    def merit(self) -> float:
        """Rank a candidate."""
        return (self.straight + self.curved) / 4 + (self.near + self.steadying) / 2

    @property
    def gain(self) -> float:
        """Say what it is worth. A weak true driver may blur the neighbours; that is no fault."""
        # A linear model cannot see what only a pair holds, so its nought is no vote against one.
        straight = self.straight if len(self.columns) == 1 else max(self.straight, self.curved)
        return (straight + self.curved) / 4 + max(self.near, 0) / 2


class Shortlist:
    """Rough score tests see all candidates, the neighbours many, and exact score tests a few."""

    def __init__(self, models: Models) -> None:
        self._models, data = models, models.data
        # On few rows, a column's own strength is surer than its fit to what the others left.
        width = np.clip(models.n_columns / data.size, 1, 6)
        self._steadying = models.alone.gain * width / data.size**0.5
        self._design_effect = 1.0
        if data.grouped:
            alike = data.clustering(models.empty.curved.fit.residuals).max().item()
            self._design_effect += data.mates * alike

    def contenders(
        self, state: State, candidates: Integers, *, pairs: bool, also: int | None = None
    ) -> list[Candidate]:
        """Test the most promising ``candidates``, and in any case ``also``, beside a state."""
        models = self._models
        completing, waiting = self._open_pairs(state, candidates)
        straight, rough = models.ask_both(state, lambda model, own: model.rough_gains(own).gain)
        promise = (straight + rough[: models.n_columns]) / 2 + self._steadying
        for column, joint in completing:
            promise[column] += rough[joint] / 2
        if also is not None:
            promise[also] = np.inf
        affordable = max(1, NEIGHBOUR_BUDGET // models.neighbours.cost // 32) * 32
        by_promise = np.argsort(-promise[candidates], kind="stable")
        candidates = np.sort(candidates[by_promise[:affordable]])
        near = models.neighbours.gains(state.weights, candidates)
        order = np.argsort(-(promise[candidates] + near.gain), kind="stable")
        n_terms = np.cumsum(np.diff(models.curved.terms.starts)[candidates[order]])
        best = np.sort(order[: max(3, int(np.count_nonzero(n_terms <= SHORTLIST_TERMS)))])
        shortlist = near._replace(gain=near.gain[best], weight=near.weight[best])
        contenders = self._singles(state, candidates[best], shortlist, completing)
        if pairs and waiting:
            joint = max(waiting, key=lambda joint: rough[joint])
            if rough[joint] > 1.5 * max(candidate.curved for candidate in contenders):
                contenders.append(self._pair(state, joint, near))
        return contenders

    def _open_pairs(self, state: State, candidates: Integers) -> tuple[list[Pair], list[int]]:
        """List each (column, joint term) that completes a pair, and untouched pairs' terms."""
        completing, waiting = [], []
        for joint, pair in enumerate(self._models.pairs, start=self._models.n_columns):
            missing = [column for column in pair if column not in state.weights]
            if missing and all(column in candidates for column in missing):
                if len(missing) == 1:
                    completing.append((missing[0], joint))
                else:
                    waiting.append(joint)
        return completing, waiting

    def _singles(
        self, state: State, columns: Integers, near: NeighbourGains, completing: list[Pair]
    ) -> list[Candidate]:
        models = self._models
        completing = [(column, joint) for column, joint in completing if column in columns]
        with_joints = np.array([*columns, *(joint for _, joint in completing)])
        straight, curved = models.ask_both(
            state,
            lambda model, own: model.gains(own, with_joints if model is models.curved else columns),
        )
        # Markov's inequality bounds the chance of a held-out likelihood ratio.
        variance = (1 if models.data.n_classes else 2 * near.loss + 1e-6) * self._design_effect
        near_p_value = np.exp(-models.neighbours.size * np.maximum(near.gain, 0) / variance)
        p_value = np.minimum(
            2 * np.minimum(straight.p_value, curved.p_value[: columns.size]), near_p_value
        )
        for together, (column, _) in enumerate(completing, start=columns.size):
            place = np.argmax(columns == column)
            curved.gain[place] = max(curved.gain[place], curved.gain[together])
            p_value[place] = min(p_value[place], curved.p_value[together] * models.n_columns)
        scaled = _times(state.weights, near.scale)
        return [
            Candidate(
                (column,),
                straight.gain[place],
                curved.gain[place],
                near.gain[place],
                self._steadying[column],
                p_value[place],
                scaled | {column: near.weight[place]},
            )
            for place, column in enumerate(columns.tolist())
        ]

    def _pair(self, state: State, joint: int, without: NeighbourGains) -> Candidate:
        models = self._models
        first, second = pair = models.pairs[joint - models.n_columns]
        weights = _times(state.weights, without.scale) | {first: PAIR_WEIGHT}
        near = models.neighbours.gains(weights, np.array([second]))
        curved = models.curved.gains(state.curved, np.array([joint]))
        return Candidate(
            pair,
            models.straight.gains(state.straight, np.array(pair)).gain.max().item() / 2,
            curved.gain[0] / 2,
            (without.loss - near.loss + near.gain[0]) / 2,
            self._steadying[list(pair)].mean(),
            curved.p_value[0] * models.n_columns,
            _times(weights, near.scale) | {second: near.weight[0]},
        )


def _times(weights: dict[int, float], scale: float) -> dict[int, float]:
    return {column: weight * scale for column, weight in weights.items()}
