"""How well clusters agree with known classes."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
lazy from sklearn.cluster import KMeans
lazy from sklearn.exceptions import ConvergenceWarning

from roughcut.errors import InputError, check_choice
from roughcut.measures.partition import Partition
from roughcut.scoring.encoding import Encoding
from roughcut.scoring.folds import Fold
from roughcut.sources.column import as_category, read_vector
from roughcut.table.table import TARGET, MemoryTable


def purity(classes: Any, clusters: Any, *, average: str = "rows") -> float:
    """Return the share of rows that belong to their cluster's most common class.

    Parameters
    ----------
    classes, clusters : array-like of shape (n_rows,)
        Labels of any type. A missing value is one more label.
    average : {"rows", "clusters"}, default="rows"
        With ``"clusters"``, the plain mean of each cluster's own share.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> purity(["a", "a", "b", "b"], [0, 0, 0, 1])
    0.75
    """
    check_choice("average", average, ("rows", "clusters"))
    if len(classes) != len(clusters) or not len(classes):
        raise InputError(
            "purity needs a class and a cluster for each of at least one row, but got "
            f"{len(classes):,} classes and {len(clusters):,} clusters."
        )
    found = _partition(clusters, "clusters")
    cells = found.refine(_partition(classes, "classes")).codes
    majority = np.zeros(found.size, np.int64)
    np.maximum.at(majority, found.codes, np.bincount(cells)[cells])
    sizes = found.sizes()
    if average == "rows":
        return float(majority.sum() / sizes.sum())
    return float(np.mean(majority[sizes > 0] / sizes[sizes > 0]))


def _partition(labels: Any, name: str) -> Partition:
    column = as_category(read_vector(labels, name, len(labels))[1])
    n_labels = len(column.labels or [])
    return Partition(np.nan_to_num(column.values, nan=n_labels).astype(np.int32), n_labels + 1)


def held_out_purity(table: MemoryTable, fold: Fold, columns: Iterable[int], seed: int) -> float:
    """Return the share of test rows whose k-means cluster is one of their own class.

    There are as many clusters as classes, found on the standardised training rows without their
    labels. A cluster belongs to the commonest class among its training rows.
    """

    assert table.target is not None
    y, truth = (table.values([TARGET], rows)[0].astype(np.intp) for rows in fold)
    n_classes = len(table.target.classes)
    ordered = sorted(columns, key=table.schema.tie_rank.item)
    if not ordered:
        return float(np.mean(truth == np.bincount(y).argmax()))
    encoding = Encoding(replace(table, target=None).take(fold.train), for_trees=False)
    train, test = (encoding.design(ordered, table.take(rows)).matrix for rows in fold)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct rows than classes
        means = KMeans(min(n_classes, y.size), n_init=10, random_state=seed).fit(train)
    counts = np.zeros((n_classes, n_classes))
    np.add.at(counts, (means.labels_, y), 1)
    return float(np.mean(counts.argmax(axis=1)[means.predict(test)] == truth))
