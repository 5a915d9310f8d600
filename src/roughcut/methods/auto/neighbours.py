"""The neighbour model: how well a row's neighbours foretell its target once a column is added."""

from typing import NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.neighbours import (
    LANES,
    WEIGHT_STEPS,
    draw_neighbours,
    vote_with_candidates,
)
from roughcut.kernels.workers import Workers, spans
from roughcut.methods.auto.rows import WeightedRows
from roughcut.methods.auto.settings import (
    LEAST_WEIGHT,
    LOOSENING,
    MOST_VOTERS,
    PRIOR_SHARE,
    PRIOR_WEIGHT,
    QUERY_ROWS,
    VOTING_ROWS,
)
from roughcut.prepare.sample import first_of_each

_POWER = 4  # the exponent n of (1 - x/n)^n at the least weight
# Without a new column, the loosened weights are raised by each of these times each of WEIGHT_STEPS.
_TIGHTENINGS = np.linspace(0, 0.15, LANES)


class NeighbourGains(NamedTuple):
    """Each candidate's fall in loss per row and best weight.

    ``loss`` is that without a candidate, reached when the present weights are times ``scale``.
    """

    gain: Floats
    weight: Floats
    loss: float
    scale: float


class NeighbourModel:
    """Predicts some rows, the queries, each from a bounded set of rows of other groups."""

    def __init__(self, places: Floats, caps: Floats, data: WeightedRows, workers: Workers) -> None:
        self._workers, self._caps, self._data = workers, caps, data
        rows, row_weight = first_of_each(data.classes, data.row_weight, VOTING_ROWS)
        queries, query_weight = first_of_each(data.classes[rows], row_weight, QUERY_ROWS)
        self._prior = _single(data.shares[data.classes[rows[queries]]])
        self.query_shares = _single(query_weight / query_weight.sum())
        self.size = min(data.size, 1 / float(self.query_shares @ self.query_shares))

        # Sorted by outcome, and drawn by multiples of the golden ratio, which spread evenly,
        # a query's far neighbours are a stratified sample.
        order = np.argsort(data.outcome[rows], kind="stable")
        self._queries = np.argsort(order)[queries]
        rows, row_weight = rows[order], row_weight[order]
        padding = -rows.size % (4 * LANES)
        self._lots = _single(np.arange(1, 2 * (rows.size + padding) + 1) * 0.6180339887 % 1)
        self._places = np.pad(places.take(rows, axis=1), ((0, 0), (0, padding)))
        self._groups = _single(np.pad(data.groups[rows], (0, padding), constant_values=-1))
        unit = row_weight.mean()
        self._rows = _single(np.column_stack([row_weight / unit, data.outcome[rows]]))
        self._most_drawn = min(MOST_VOTERS, self._groups.size + 2)
        self._outcome = self._rows[self._queries, 1]

    @property
    def cost(self) -> int:
        """Return the pairs of rows that one candidate takes."""
        return self._queries.size * self._most_drawn

    def gains(self, weights: dict[int, float], candidates: Integers) -> NeighbourGains:
        """Try each candidate beside the columns that have ``weights``."""
        if self._data.follow_up is not None:  # rows that are censored alike would pass as near
            return NeighbourGains(np.zeros(candidates.size), np.ones(candidates.size), 0, 1)
        space = self._space(weights, LOOSENING)
        filled = np.pad(candidates, (0, -candidates.size % LANES))
        shrink = np.float32(LEAST_WEIGHT / _POWER)
        blocks = self._places[filled].reshape(-1, LANES, self._groups.size).transpose(0, 2, 1)
        blocks = np.multiply(blocks, np.sqrt(shrink), order="C")
        caps = _single(np.append(self._caps[filled] * shrink, _TIGHTENINGS / _POWER))
        by_class = self._data.n_classes > 0

        def summed_losses(part: slice) -> Floats:
            queries = self._queries[part]
            found = np.empty((queries.size, self._most_drawn), np.int32)
            nearness = np.empty((*found.shape, 2), np.float32)
            draw_neighbours(*space, self._lots, queries, found, nearness)
            votes = np.empty(
                (queries.size, len(blocks) + 1, len(WEIGHT_STEPS), 2, LANES), np.float32
            )
            vote_with_candidates(
                blocks, caps, self._rows, by_class, queries, found, nearness, votes
            )
            # Unlike BLAS, this adds every lane in the same order, wherever its column stands.
            return np.einsum("q,qbsl->bsl", self.query_shares[part], self._losses(votes, part))

        parts = spans(self._queries.size, max(8, min(192, 40_000 // caps.size)))
        losses = np.sum(
            self._workers.map(summed_losses, parts, self.cost * caps.size // 8), axis=0, dtype=float
        )
        step, lane = np.unravel_index(np.argmin(losses[-1]), losses[-1].shape)
        loss = float(losses[-1, step, lane])
        tried = losses[:-1].transpose(1, 0, 2).reshape(len(WEIGHT_STEPS), -1)[:, : candidates.size]
        return NeighbourGains(
            loss - tried.min(axis=0),
            LEAST_WEIGHT * np.take(WEIGHT_STEPS, tried.argmin(axis=0)),
            loss,
            LOOSENING * (1 + _TIGHTENINGS[lane] * WEIGHT_STEPS[step]),
        )

    def _space(self, weights: dict[int, float], scale: float) -> tuple[Floats, Floats, Floats]:
        metric = np.array([[scale * weights[column], self._caps[column]] for column in weights])
        return self._places[list(weights)], _single(metric).reshape(-1, 2), self._groups

    def _losses(self, votes: Floats, part: slice) -> Floats:
        """Turn votes into each query's loss: queries x blocks x weight steps x lanes."""
        outcome, prior = (x[part, None, None, None] for x in (self._outcome, self._prior))
        weights = votes[:, :, :, 0] + PRIOR_WEIGHT
        if not self._data.n_classes:
            return (votes[:, :, :, 1] / weights - outcome) ** 2 / 2
        share = (votes[:, :, :, 1] + PRIOR_WEIGHT * prior) / weights
        return -np.log((1 - PRIOR_SHARE) * share + PRIOR_SHARE * prior)


def _single(values: Floats | Integers) -> Floats:
    return values.astype(np.float32)
