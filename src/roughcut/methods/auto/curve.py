"""The size curve: how well rows that were left out are predicted from the first few columns."""

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.measures.auc import auc
from roughcut.methods.auto.features import Ranked
from roughcut.methods.auto.models import Models, State
from roughcut.results.selection import SizeCurve


def size_curve(models: Models, ranked: Ranked, states: list[State]) -> SizeCurve:
    """Score each state by the best of its neighbours, its curved model and their mean.

    Each row is left out of its own prediction, but took part in choosing the columns.
    """
    data, model = models.data, models.neighbours
    outcome, row_weight = data.outcome[model.query_rows], model.query_shares

    def score(predictions: Floats, cells: Integers) -> float:
        if not data.n_classes:
            spread = row_weight @ (outcome - row_weight @ outcome) ** 2
            return float(1 - row_weight @ (predictions[0] - outcome) ** 2 / max(spread, 1e-12))
        if data.n_classes == 2:
            return _auc_between(predictions[0], cells, outcome, row_weight)
        return float(row_weight @ (predictions.argmax(axis=0) == outcome))

    def best(state: State) -> float:
        near = model.predict(state.weights)
        cells: Integers = np.zeros(outcome.size, np.intp)
        for column in state.weights if data.n_classes == 2 else ():
            cells = _refined(cells, ranked.values[column, model.query_rows])
        if data.grouped:  # only the neighbours can leave a whole group out
            return score(near, cells)
        curved = models.curved.glm.held_out(state.curved.fit, model.query_rows)
        return max(score(x, cells) for x in (near, curved, (near + curved) / 2))

    metric = {0: "R²", 2: "AUC"}.get(data.n_classes, "accuracy")
    constant = {0: 0.0, 2: 0.5}.get(data.n_classes) if data.n_classes <= 2 else data.shares.max()
    scores = models.workers.map(best, states[1:], len(states) * model.cost)
    return SizeCurve(metric, [float(constant or 0), *scores])


def _refined(cells: Integers, values: Floats) -> Integers:
    """Number the rows by their cell, and within it by their value."""
    levels = np.unique(values, return_inverse=True)[1]
    return np.unique(cells * values.size + levels, return_inverse=True)[1]


def _auc_between(predictions: Floats, cells: Integers, truth: Floats, row_weight: Floats) -> float:
    """Return the AUC with rows of one cell tied, as any single model would have them.

    Left out in turn, a cell's positive rows would all rank below its negative ones.
    """
    overall, within, tied = (
        auc(x, truth, row_weight) for x in (predictions, _refined(cells, predictions), cells)
    )
    # Below a half, leaving out has only turned round cells that do not differ.
    return max(overall - within + tied, 0.5)
