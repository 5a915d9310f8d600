"""The neighbour model: how well a row's neighbours foretell its target once a column is added."""

from typing import NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers, place_in_stratum
from roughcut.kernels.neighbours import (
    LANES,
    WEIGHT_STEPS,
    draw_neighbours,
    vote_nearest,
    vote_with_candidates,
)
from roughcut.kernels.workers import Workers, spans
from roughcut.methods.auto.rows import WeightedRows
from roughcut.prepare.reservoir import share_out

_MOST_ROWS, _MOST_QUERIES, _MOST_DRAWN, _N_NEAREST = 4096, 1500, 320, 31
_LEAST_WEIGHT = 0.4
_POWER = 4  # the exponent n of (1 - x/n)^n at the least weight
# A new column thins every neighbourhood, so it is tried with the present weights this much lower.
_LOOSENING = 0.8
# Without it, they are tried from there up: by each of these times each of WEIGHT_STEPS.
_TIGHTENINGS = np.linspace(0, 0.15, LANES)
# The weight of the prior as one more neighbour, and its share of the final probability, which
# bounds what one mislabelled row can cost.
_PRIOR_WEIGHT, _PRIOR_SHARE = np.float32(0.05), np.float32(0.2)


class NeighbourGains(NamedTuple):
    """Each candidate's fall in loss per row and best weight; ``noise`` is a typical error.

    ``loss`` is that without a candidate, reached when the present weights are times ``scale``.
    """

    gain: Floats
    weight: Floats
    noise: float
    loss: float
    scale: float


class NeighbourModel:
    """Predicts some rows, the queries, each from a bounded set of rows of other groups."""

    def __init__(self, places: Floats, caps: Floats, data: WeightedRows, workers: Workers) -> None:
        self._workers, self._caps, self._data = workers, caps, data
        rows, row_weight = _draw(data, np.arange(data.row_weight.size), data.row_weight, _MOST_ROWS)
        self.query_rows, query_weight = _draw(data, rows, row_weight, _MOST_QUERIES)
        self.query_shares = _single(query_weight / query_weight.sum())
        repeats = data.repeats[self.query_rows]
        self.size = min(data.size, 1 / float(self.query_shares**2 @ (1 / repeats)))
        # Votes on a class are the noisiest evidence, so on few rows they count for less.
        self.trust = data.size / (data.size + 150) if data.n_classes else 1.0

        # Sorted by outcome, and drawn by multiples of the golden ratio, which spread evenly,
        # a query's far neighbours are a stratified sample.
        order = np.argsort(data.outcome[rows], kind="stable")
        self._queries = np.argsort(order)[np.searchsorted(rows, self.query_rows)]
        rows, row_weight = rows[order], row_weight[order]
        padding = -rows.size % (4 * LANES)
        self._lots = _single(np.arange(1, 2 * (rows.size + padding) + 1) * 0.6180339887 % 1)
        self._places = np.pad(places.take(rows, axis=1), ((0, 0), (0, padding)))
        self._groups = _single(np.pad(data.groups[rows], (0, padding), constant_values=-1))
        unit = (row_weight / data.repeats[rows]).mean()
        self._rows = _single(np.column_stack([row_weight / unit, data.outcome[rows]]))
        self._voters = self._rows.T.take(np.arange(self._groups.size), axis=1, mode="clip")
        self._most_drawn = min(_MOST_DRAWN, self._groups.size + 2)

        own_weight, self._outcome = self._rows[self._queries].T
        # Natural repeats of a row are its nearest neighbours.
        self._own_weight = _single(own_weight * (1 - 1 / repeats) * (not data.grouped))
        self._prior = _single(data.shares[data.classes[self.query_rows]])

    @property
    def cost(self) -> int:
        """Return the pairs of rows that one candidate takes."""
        return self._queries.size * self._most_drawn

    def gains(self, weights: dict[int, float], candidates: Integers) -> NeighbourGains:
        """Try each candidate beside the columns that have ``weights``."""
        space = self._space(weights, _LOOSENING)
        filled = np.pad(candidates, (0, -candidates.size % LANES))
        shrink = np.float32(_LEAST_WEIGHT / _POWER)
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
            _LEAST_WEIGHT * np.take(WEIGHT_STEPS, tried.argmin(axis=0)),
            0.25 * loss / self.size**0.5,
            loss,
            _LOOSENING * (1 + _TIGHTENINGS[lane] * WEIGHT_STEPS[step]),
        )

    def predict(self, weights: dict[int, float]) -> Floats:
        """Predict queries from their nearest rows: a number, class 1 of two, or each class."""
        space, n_classes = self._space(weights, 1.0), self._data.n_classes
        votes = np.zeros((self._queries.size, n_classes or 2), np.float32)
        n_nearest = int(np.clip(len(self._rows) // 4, 2, _N_NEAREST))
        row_weights, outcomes = self._voters

        def vote(part: slice) -> None:
            vote_nearest(
                *space,
                row_weights,
                outcomes,
                self._queries[part],
                n_nearest,
                n_classes > 0,
                votes[part],
            )

        self._workers.map(vote, spans(len(votes), 256), len(votes) * space[0].size // 8)
        if not n_classes:
            total = votes[:, 1] + self._own_weight * self._outcome
            return (total / (votes[:, 0] + self._own_weight + 1e-9))[None]
        votes[np.arange(len(votes)), self._outcome.astype(np.intp)] += self._own_weight
        votes += 1e-9 * self._data.shares
        return (votes.T / votes.sum(axis=1))[int(n_classes == 2) :]

    def _space(self, weights: dict[int, float], scale: float) -> tuple[Floats, Floats, Floats]:
        metric = np.array([[scale * weights[column], self._caps[column]] for column in weights])
        return self._places[list(weights)], _single(metric).reshape(-1, 2), self._groups

    def _losses(self, votes: Floats, part: slice) -> Floats:
        """Turn votes into each query's loss: queries x blocks x weight steps x lanes."""
        own, outcome, prior = (
            x[part, None, None, None] for x in (self._own_weight, self._outcome, self._prior)
        )
        weights = votes[:, :, :, 0] + (own + _PRIOR_WEIGHT)
        if not self._data.n_classes:
            return ((votes[:, :, :, 1] + own * outcome) / weights - outcome) ** 2 / 2
        share = (votes[:, :, :, 1] + (own + _PRIOR_WEIGHT * prior)) / weights
        return -np.log((1 - _PRIOR_SHARE) * share + _PRIOR_SHARE * prior)


def _draw(
    data: WeightedRows, rows: Integers, row_weight: Floats, most: int
) -> tuple[Integers, Floats]:
    """Take the first rows of each class, rare classes whole, and weigh them for the rest."""
    classes = data.classes[rows]
    drawn = place_in_stratum(classes) < share_out(np.bincount(classes), most)[classes]
    whole, part = np.bincount(classes, row_weight), np.bincount(classes, row_weight * drawn)
    return rows[drawn], (row_weight * whole[classes] / part[classes])[drawn]


def _single(values: Floats | Integers) -> Floats:
    return values.astype(np.float32)
