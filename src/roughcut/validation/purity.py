"""How well clusters agree with known classes."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from roughcut.errors import InputError, check_choice
from roughcut.table.column import as_category
from roughcut.table.partition import Partition
from roughcut.table.table import TARGET, Table
from roughcut.table.target import read_vector
from roughcut.validation.encoding import Encoding
from roughcut.validation.folds import Fold


def purity(classes: Any, clusters: Any, *, average: str = "rows") -> float:
    """Return the share of rows that belong to their cluster's most common class.

    Parameters
    ----------
    classes, clusters : array-like of shape (n_rows,)
        Labels of any type. A gap is one more label.
    average : {"rows", "clusters"}, default="rows"
        With ``"clusters"``, the plain mean of each cluster's own share.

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


def held_out_purity(table: Table, fold: Fold, columns: Iterable[int], seed: int) -> float:
    """Return the share of test rows whose k-means cluster is one of their own class.

    There are as many clusters as classes, found on the standardised training rows without their
    labels. A cluster belongs to the commonest class among its training rows.
    """
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    assert table.target is not None
    y, truth = (table.values([TARGET], rows)[0].astype(np.intp) for rows in fold)
    n_classes = len(table.target.classes)
    ordered = sorted(columns, key=table.schema.tie_rank.item)
    if not ordered:
        return float(np.mean(truth == np.bincount(y).argmax()))
    train, test = Encoding(replace(table, target=None), fold, ranked=False).matrices(ordered)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct rows than classes
        means = KMeans(min(n_classes, y.size), n_init=10, random_state=seed).fit(train)
    counts = np.zeros((n_classes, n_classes))
    np.add.at(counts, (means.labels_, y), 1)
    return float(np.mean(counts.argmax(axis=1)[means.predict(test)] == truth))
