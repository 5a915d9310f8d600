"""Held-out predictions by really leaving each row out."""

from collections import Counter

import numpy as np


def ridge_held_out(design, targets, prior):
    """Predict each row by a Gaussian process on all the other rows."""
    kernel = design @ prior @ design.T
    predictions = []
    for row in range(len(design)):
        rest = np.arange(len(design)) != row
        weights = np.linalg.solve(kernel[rest][:, rest] + np.eye(rest.sum()), targets[rest])
        predictions.append(kernel[row, rest] @ weights)
    return np.array(predictions)


def mode_held_out(keys, values):
    """Predict each row by the mode of the others with its key; ties go to the more frequent."""
    overall = Counter(values)
    predictions = []
    for row, key in enumerate(keys):
        mates = Counter(x for i, x in enumerate(values) if i != row and keys[i] == key) or overall
        predictions.append(max(mates, key=lambda x: (mates[x], overall[x])))
    return predictions


def tree_sum(splits, values, row):
    """Add up the leaves that a row reaches, by reading every node of every tree in turn."""
    nodes = iter(zip(splits, values, strict=True))

    def read(term, value):
        if term < 0:
            return value
        left, right = read(*next(nodes)), read(*next(nodes))
        return left if row[term] <= value else right

    return sum(read(*root) for root in nodes)
