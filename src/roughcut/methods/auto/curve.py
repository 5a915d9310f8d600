"""The size curve: how well rows that were left out are predicted from the first few columns."""

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.measures.auc import auc
from roughcut.methods.auto.features import Ranked
from roughcut.methods.auto.panel import Panel, State
from roughcut.results.selection import SizeCurve


def size_curve(panel: Panel, ranked: Ranked, states: list[State]) -> SizeCurve:
    """Score each state by the best of its neighbours, its curved model and their mean.

    Each row is left out of its own prediction, but took part in choosing the columns.
    """
    cases, judge = panel.cases, panel.neighbours
    outcome, mass = cases.outcome[judge.query_cases], judge.query_shares

    def score(predictions: Floats, cells: Integers) -> float:
        if not cases.n_classes:
            spread = mass @ (outcome - mass @ outcome) ** 2
            return float(1 - mass @ (predictions[0] - outcome) ** 2 / max(spread, 1e-12))
        if cases.n_classes == 2:
            return _auc_between(predictions[0], cells, outcome, mass)
        return float(mass @ (predictions.argmax(axis=0) == outcome))

    def best(state: State) -> float:
        near = judge.predict(state.weights)
        cells: Integers = np.zeros(outcome.size, np.intp)
        for column in state.weights if cases.n_classes == 2 else ():
            cells = _refined(cells, ranked.values[column, judge.query_cases])
        if cases.grouped:  # only the neighbours can leave a whole group out
            return score(near, cells)
        curved = panel.curved.model.held_out(state.curved.fit, judge.query_cases)
        return max(score(x, cells) for x in (near, curved, (near + curved) / 2))

    metric = {0: "R²", 2: "AUC"}.get(cases.n_classes, "accuracy")
    constant = {0: 0.0, 2: 0.5}.get(cases.n_classes) if cases.n_classes <= 2 else cases.shares.max()
    scores = panel.workers.map(best, states[1:], len(states) * judge.cost)
    return SizeCurve(metric, [float(constant or 0), *scores])


def _refined(cells: Integers, values: Floats) -> Integers:
    """Number the rows by their cell, and within it by their value."""
    levels = np.unique(values, return_inverse=True)[1]
    return np.unique(cells * values.size + levels, return_inverse=True)[1]


def _auc_between(predictions: Floats, cells: Integers, truth: Floats, mass: Floats) -> float:
    """Return the AUC with rows of one cell tied, as any single model would have them.

    Left out in turn, a cell's positive rows would all rank below its negative ones.
    """
    overall, within, tied = (
        auc(x, truth, mass) for x in (predictions, _refined(cells, predictions), cells)
    )
    # Below a half, leaving out has only turned round cells that do not differ.
    return max(overall - within + tied, 0.5)
