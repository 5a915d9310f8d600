"""The first round: from all candidates to a few candidates, by ever closer tests."""

from typing import NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.methods.auto.models import Models, Pair, State
from roughcut.methods.auto.neighbours import NeighbourGains

# Pairs of rows x candidates that the neighbours may try in one round.
_NEIGHBOUR_BUDGET = 40_000_000
_SHORTLIST_TERMS = 48
# The weight at which the first of a pair is tried, since alone it earns none.
_PAIR_WEIGHT = 1.6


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
        # A linear model cannot see what only a pair tells, so its nought is no vote against one.
        straight = self.straight if len(self.columns) == 1 else max(self.straight, self.curved)
        return (straight + self.curved) / 4 + max(self.near, 0) / 2


class FirstRound:
    """Rough score tests see all candidates, the neighbours many, and exact score tests a few."""

    def __init__(self, models: Models) -> None:
        self._models, data = models, models.data
        # On few rows, a column's own strength is surer than its fit to what the others left.
        width = np.clip(models.n_columns / data.size, 1, 6)
        self._steadying = models.alone.gain * width / data.size**0.5
        self._last_near = np.full(models.n_columns, np.inf)
        self._design_effect = 1.0
        if data.grouped:
            alike = data.clustering(models.empty.curved.fit.residuals).max().item()
            self._design_effect += data.mates * alike

    def contenders(
        self, state: State, candidates: Integers, *, pairs: bool, also: int | None = None
    ) -> list[Candidate]:
        """Judge the most promising ``candidates``, and in any case ``also``, beside a state."""
        models = self._models
        completing, waiting = self._open_pairs(state, candidates)
        straight, rough = models.ask_both(state, lambda model, own: model.rough_gains(own).gain)
        promise = (straight + rough[: models.n_columns]) / 2 + self._steadying
        for column, joint in completing:
            promise[column] += rough[joint] / 2
        if also is not None:
            promise[also] = np.inf
        candidates = self._worth_neighbours(candidates, promise)
        near = models.neighbours.gains(state.weights, candidates)
        self._last_near += 0.3 * near.noise  # so that a column passed over gets a new turn
        self._last_near[candidates] = near.gain
        order = np.argsort(-(promise[candidates] + near.gain), kind="stable")
        n_terms = np.cumsum(np.diff(models.curved.terms.starts)[candidates[order]])
        best = np.sort(order[: max(3, int(np.count_nonzero(n_terms <= _SHORTLIST_TERMS)))])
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

    def _worth_neighbours(self, candidates: Integers, promise: Floats) -> Integers:
        """Within the budget, take half by the additive models and half by earlier neighbours."""
        half = max(1, _NEIGHBOUR_BUDGET // self._models.neighbours.cost // 32) * 16
        if candidates.size <= 2 * half:
            return candidates
        first, rest = np.split(candidates[np.argsort(-promise[candidates], kind="stable")], [half])
        second = rest[np.argsort(-self._last_near[rest], kind="stable")[:half]]
        return np.union1d(first, second)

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
                models.neighbours.trust * near.gain[place],
                self._steadying[column],
                p_value[place],
                scaled | {column: near.weight[place]},
            )
            for place, column in enumerate(columns.tolist())
        ]

    def _pair(self, state: State, joint: int, without: NeighbourGains) -> Candidate:
        models = self._models
        first, second = pair = models.pairs[joint - models.n_columns]
        weights = _times(state.weights, without.scale) | {first: _PAIR_WEIGHT}
        near = models.neighbours.gains(weights, np.array([second]))
        curved = models.curved.gains(state.curved, np.array([joint]))
        return Candidate(
            pair,
            models.straight.gains(state.straight, np.array(pair)).gain.max().item() / 2,
            curved.gain[0] / 2,
            models.neighbours.trust * (without.loss - near.loss + near.gain[0]) / 2,
            self._steadying[list(pair)].mean(),
            curved.p_value[0] * models.n_columns,
            _times(weights, near.scale) | {second: near.weight[0]},
        )


def _times(weights: dict[int, float], scale: float) -> dict[int, float]:
    return {column: weight * scale for column, weight in weights.items()}
