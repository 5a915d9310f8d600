"""The paper's reduction loop: lower φ until the smaller set of columns predicts well enough."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from roughcut.arrays import Integers
from roughcut.methods.intervals.model import PatternModel
from roughcut.methods.intervals.relevance import Intervals, Relevance
from roughcut.methods.search import TIE, Problem
from roughcut.prepare.bins import class_codes
from roughcut.prepare.sample import draw_sample
from roughcut.progress import advance
from roughcut.scoring.folds import Units
from roughcut.table.table import MemoryTable

_N_FOLDS = 5
_MOST_ROWS = 10_000


class Reduction(NamedTuple):
    """The relevance and columns that the loop ended with, why, and a record of its trials."""

    relevance: Relevance
    kept: list[int]
    stop: str
    details: dict[str, Any]


def reduce_columns(
    problem: Problem,
    intervals: Intervals,
    choose: Callable[[Relevance], list[int]],
    search: str,
    tolerance: float,
    seed: int,
) -> Reduction:
    """Lower φ until the chosen columns lose at most ``tolerance`` of held-out accuracy.

    If no φ gets there, all columns stay.
    """
    table, positions = _bounded_rows(problem, seed)
    classes, n_classes = class_codes(table)
    units = Units.of(table, positions)
    folds = units.folds(max(2, min(_N_FOLDS, units.strata.size)), seed)

    @cache
    def accuracy(places: tuple[int, ...]) -> float:
        hits = 0
        for train, test in folds:
            predicted: Any = np.bincount(classes[train], minlength=n_classes).argmax()
            if places and np.ptp(classes[train]):
                known = table.take(train)
                counted = Intervals.of(known, problem.columns[list(places)], intervals.rule)
                predicted = PatternModel(counted, search).shares(table.take(test)).argmax(axis=1)
            hits += int(np.count_nonzero(predicted == classes[test]))
        return hits / table.n_rows

    full = accuracy(tuple(range(problem.columns.size)))
    relevance, trials = intervals.relevance(), list[dict[str, Any]]()
    details = {"reduction": {"all_columns": full, "trials": trials}}
    while True:
        advance("Lowering φ", len(trials))
        kept = choose(relevance)
        score = accuracy(tuple(sorted(kept)))
        trials.append({"phi": relevance.phi, "columns": len(kept), "accuracy": score})
        if score >= full - tolerance - TIE:
            stop = f"Held-out accuracy is {score:.3f} with these columns and {full:.3f} with all."
            return Reduction(relevance, kept, stop, details)
        if (lowered := intervals.lower(relevance)) is None:
            rest = relevance.order[~np.isin(relevance.order, kept)].tolist()
            stop = f"No smaller set came within {tolerance:g} of the held-out accuracy, {full:.3f}."
            return Reduction(relevance, kept + rest, stop, details)
        relevance = lowered


def _bounded_rows(problem: Problem, seed: int) -> tuple[MemoryTable, Integers]:
    """Draw rows by their content, repeating each in proportion to its copies. Add positions."""
    sample = draw_sample(problem.table, problem.columns, _MOST_ROWS, seed)
    problem.table.note("held-out accuracy", int(sample.copies.sum()))
    thinned = np.cumsum(sample.copies) * min(1, _MOST_ROWS / sample.copies.sum())
    copies = np.diff(np.round(thinned), prepend=0).astype(np.intp)
    rows = np.repeat(np.arange(copies.size), copies)
    return sample.table.take(rows), sample.positions_of(rows, problem.table.n_rows)
