"""Fits a mapping onto a lost column, and predicts each row from all the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from roughcut.arrays import Floats
from roughcut.methods.stand_ins.scales import Predictor, Response
from roughcut.results.ensemble import Ensemble
from roughcut.results.mapping import Axis, Blend, Mapping, Output
from roughcut.results.stand_ins import Cost
from roughcut.table.privacy import LEAST_ROWS

# How far a mapping may bend, in units of the noise, and the share of that for interactions.
_STRENGTHS = (0.003, 0.1, 3.0, 100.0, 1e4, 1e6)
_INTERACTION = 0.3


class Found(NamedTuple):
    """A way to rebuild a column, from the candidates at ``places``, with each row's value by it."""

    places: tuple[int, ...]
    mapping: Mapping | Ensemble
    held_out: Floats
    error: float
    duplicate: bool = False
    cost: Cost | None = None


@dataclass(frozen=True)
class MappingFit:
    """A mapping's parts, each row's ``held_out`` value, and their ``error`` (see ``Response``)."""

    axes: list[Axis]
    table: Floats
    output: Output
    held_out: Floats
    error: float

    @property
    def mapping(self) -> Mapping:
        """Return the mapping as plain data."""
        table = self.table.round(4) if self.table.shape[1] > 1 else self.table
        return Mapping(self.axes, table.tolist(), self.output)


def fit_grid(response: Response, sources: Sequence[Predictor]) -> MappingFit:
    """Fit a smooth surface over one or two columns, by ridge regression on the grid's cells."""
    blend, straight, bent = sources[0].blend, sources[0].straight, sources[0].bent
    if len(sources) == 2:
        first, second = sources
        blend = first.blend.cross(second.blend)
        ones = np.ones_like(first.bent), np.ones_like(second.bent)
        straight = _kron(first.straight, ones[1]) + _kron(ones[0], second.straight)
        bent = _kron(first.bent, ones[1] + _INTERACTION * second.bent)
        bent += _kron(ones[0], second.bent)
    ridge = _Ridge(blend, response)
    fits = {1: ridge.solve(1 + straight + _STRENGTHS[1] * bent)}
    best = 1
    for direction in (1, -1):
        while 0 <= (place := best + direction) < len(_STRENGTHS) and place not in fits:
            fits[place] = ridge.solve(1 + straight + _STRENGTHS[place] * bent)
            if not fits[place][0] < 0.998 * fits[best][0]:
                break
            best = place
    _, table, scores = fits[best]
    output = response.output
    if sources[0].axis.scale == "line":
        output = output._replace(low=None, high=None)
    held_out = output.decide(response.unscale(scores))
    axes = [source.axis for source in sources]
    return MappingFit(axes, response.unscale(table), output, held_out, response.error(held_out))


def fit_lookup(response: Response, values: Floats) -> MappingFit:
    """Give each category of a column its mode, or its mean if that is of enough rows."""
    axis = Axis("levels", np.unique(values[response.known & ~np.isnan(values)]).tolist())
    blend = axis.locate(values)
    slots, known = blend.slots[0], response.known
    if response.nominal:
        table, held_out = _modes(response, blend)
        return MappingFit([axis], table[:, None], Output(), held_out, response.error(held_out))
    scores = response.scores[:, 0]
    sizes, sums = (np.bincount(slots, weights, blend.size) for weights in (known, scores))
    fits = []
    for pull in (1e-9, 1.0, 10.0):  # towards the overall mean, as strongly as so many rows
        others = (sums[slots] - scores) / (sizes[slots] - known + pull)
        others[sizes[slots] < LEAST_ROWS] = 0
        held_out = response.output.decide(response.unscale(others[:, None]))
        table = response.unscale((sums / (sizes + pull))[:, None])
        fits.append(MappingFit([axis], table, response.output, held_out, response.error(held_out)))
    best = min(fits, key=lambda fit: fit.error)
    return replace(best, table=np.where(sizes[:, None] >= LEAST_ROWS, best.table, response.centre))


def _modes(response: Response, blend: Blend) -> tuple[Floats, Floats]:
    """Return each slot's most frequent value, and each row's if it were not there itself."""
    slots = blend.slots[0]
    distinct, codes = np.unique(response.values[response.known], return_inverse=True)
    pairs, counts = np.unique(slots[response.known] * distinct.size + codes, return_counts=True)
    # Of values that tie within a slot, the one more frequent overall wins.
    votes = counts + np.bincount(codes)[pairs % distinct.size] / (codes.size + 1)
    order = np.lexsort((-votes, pairs // distinct.size))
    owners, choices, votes = (
        pairs[order] // distinct.size,
        pairs[order] % distinct.size,
        votes[order],
    )
    place = np.arange(order.size) - np.searchsorted(owners, owners)
    leaders, support = np.full((2, blend.size), response.plain), np.zeros((2, blend.size))
    top = place < 2
    leaders[place[top], owners[top]] = distinct[choices[top]]
    support[place[top], owners[top]] = votes[top]
    first, second = leaders[0, slots], leaders[1, slots]
    loses_lead = (response.values == first) & (support[0] - 1 < np.maximum(support[1], 1))[slots]
    return leaders[0], np.where(loses_lead, second, first)


class _Ridge:
    """The sums that all strengths share. A row touches at most four cells."""

    def __init__(self, blend: Blend, response: Response) -> None:
        self._blend, self._response = blend, response
        counted = blend._replace(weights=blend.weights * response.known)
        self._pairs = pairs = counted.cross(counted)
        self._gram = np.bincount(pairs.slots.ravel(), pairs.weights.ravel(), pairs.size)
        self._sums = np.column_stack(
            [
                np.bincount(blend.slots.ravel(), (blend.weights * scores).ravel(), blend.size)
                for scores in response.scores.T
            ]
        )

    def solve(self, prior: Floats) -> tuple[float, Floats, Floats]:
        """Return the held-out squared error, the table, and each row's held-out scores."""
        gram = self._gram.reshape(prior.shape)
        inverse = np.linalg.solve(prior @ gram + np.eye(len(prior)), prior)
        table = inverse @ self._sums
        pull = np.einsum("ij,ij->j", inverse.take(self._pairs.slots), self._pairs.weights)
        misses = (self._response.scores - self._blend.read(table)) / np.maximum(1 - pull, 1e-9)[
            :, None
        ]
        error = np.einsum("ij,ij->i", misses, misses) @ self._response.known
        return float(error), table, self._response.scores - misses


def _kron(left: Floats, right: Floats) -> Floats:
    size = len(left) * len(right)
    return (left[:, None, :, None] * right[None, :, None, :]).reshape(size, size)
