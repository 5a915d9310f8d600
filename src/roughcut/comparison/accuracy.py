"""A classifier's accuracy on rows that it has not seen."""

from typing import Any

import numpy as np
import polars as pl
from sklearn.base import clone

from roughcut.arrays import Integers
from roughcut.progress import advance
from roughcut.results.classification import Accuracy
from roughcut.scoring.folds import Units
from roughcut.table.table import MemoryTable

_FOLDS = 5
# So many held-out rows give a standard error of half a point at most.
_MOST_TESTED = 10_000


def held_out_accuracy(classifier: Any, X: pl.DataFrame, table: MemoryTable) -> Accuracy:
    """Fit anew for each fold of ``table``, which is ``X`` as it was read, with its target."""
    rows: Integers = np.arange(table.n_rows) if table.rows is None else table.rows
    units, classes = Units.of(table), table.classes()
    n_right = n_commonest = n_tested = 0
    for train, everyone in units.folds(min(_FOLDS, units.strata.size), 0):
        advance("Holding rows out", n_tested, min(table.n_rows, _MOST_TESTED))
        test = np.random.default_rng(0).permutation(everyone)[:_MOST_TESTED]
        n_commonest += int(np.sum(classes[test] == table.class_sizes.argmax()))
        hits = classes[test] == classes[train[0]]
        if np.ptp(classes[train]):
            # As class numbers, so that no fold reads the labels its own way.
            model = clone(classifier).fit(X[rows[train]], classes[train])
            hits = model.predict(X[rows[test]]) == classes[test]
        n_right, n_tested = n_right + int(hits.sum()), n_tested + test.size
        if n_tested >= _MOST_TESTED:
            break
    share = n_right / n_tested
    return Accuracy(
        share, (share * (1 - share) / n_tested) ** 0.5, n_commonest / n_tested, n_tested
    )
