"""The forest that judges a set of columns when the user names no model."""

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.forest import LANES, Lesson, grow_tree
from roughcut.kernels.workers import Workers, spans

N_TREES = 64
FOREST = f"a forest of {N_TREES} extremely randomised trees"
_ROWS_PER_TREE = 20_000
_TREES_PER_TASK = 8
_N_LOTS, _CACHED_CELLS = 4096, 1 << 16


def forest_predictions(
    terms: Floats, y: Floats, n_classes: int, weights: Floats | None, seed: int, workers: Workers
) -> Floats:
    """Learn ``y`` from the first rows of ``terms[term, row]``, and predict the other rows.

    Returns rows x outputs: a numeric target, the chance of the second of two classes, or of each of
    more.
    """
    n_rows, n_outputs = y.size, n_classes if n_classes > 2 else 1
    weights = np.ones(n_rows) if weights is None else weights / weights.max()
    # Sums of squares would lose the spread of a numeric target that lies far from 0.
    origin, unit = (0, 1) if n_classes else (np.median(y), np.ptp(y / 2) or 1)
    outputs = (y * (n_outputs > 1)).astype(np.uint16)
    amounts = weights if n_outputs > 1 else weights * ((y - origin) / unit)
    # Ranking rows by their odds takes smoother leaves than naming a class or a numeric target does.
    leaf = int(np.clip((n_rows / max(n_classes, 2)) ** 0.5 / (3 if n_classes == 2 else 8), 2, 12))
    n_tried = int(2 * len(terms) ** 0.5)
    rng = np.random.default_rng(seed)
    seeds, lots = rng.integers(2**62, size=N_TREES).tolist(), rng.random(_N_LOTS, np.float32)
    by_row = _by_row(terms, np.resize(rng.permutation(len(terms)), len(terms) + LANES), workers)
    amounts, weights = amounts.astype(np.float32), weights.astype(np.float32)

    def grow(trees: slice) -> Floats:
        votes = np.zeros((terms.shape[1] - n_rows, n_outputs))
        for own in seeds[trees]:
            rows = np.arange(n_rows, dtype=np.uint32)
            if n_rows > _ROWS_PER_TREE:
                rows = np.sort(np.random.default_rng(own).choice(rows, _ROWS_PER_TREE))
            lesson = Lesson(rows, outputs[rows], amounts[rows], weights[rows])
            queries = np.arange(n_rows, terms.shape[1], dtype=np.uint32)
            grow_tree(by_row, lesson, queries, leaf, n_tried, lots, own, votes)
        return votes

    votes = workers.map(grow, spans(N_TREES, _TREES_PER_TASK), 10 * N_TREES * n_rows * n_tried)
    return sum(votes[1:], votes[0]) / N_TREES * unit + origin


def _by_row(terms: Floats, order: Integers, workers: Workers) -> Floats:
    """Return rows x terms, with the terms in this order."""
    by_row = np.empty((terms.shape[1], order.size), np.float32)
    parts = spans(len(by_row), _CACHED_CELLS // order.size + LANES)
    workers.map(lambda rows: np.copyto(by_row[rows], terms[order, rows].T), parts, by_row.size)
    return by_row
