"""Clustering attributes, similarity and splits from sets of rows. A table is a list of columns."""

import math
from collections import Counter
from itertools import combinations
from statistics import mean

import numpy as np


def blocks(column):
    return [{row for row, x in enumerate(column) if x == value} for value in set(column)]


def entropy(*columns):
    n = len(columns[0])
    return -sum(c / n * math.log2(c / n) for c in Counter(zip(*columns, strict=True)).values())


def lower(rows, by):
    return sum(len(block) for block in blocks(by) if block <= rows)


def accuracy(a, b):
    return mean(lower(x, b) / sum(len(y) for y in blocks(b) if y & x) for x in blocks(a))


def score(table, column, method):
    a, others = table[column], table[:column] + table[column + 1 :]
    if method == "tr":
        return mean(accuracy(a, b) for b in others)
    if method == "mmr":
        return min(1 - accuracy(a, b) for b in others)
    if method == "mda":
        return max(sum(lower(x, b) for x in blocks(a)) / len(a) for b in others)
    return mean(2 * entropy(a, b) - entropy(a) - entropy(b) for b in others)


def similarity(table, column):
    return mean(
        mean(mean(c[i] == c[j] for c in table) for i, j in combinations(block, 2))
        for block in blocks(table[column])
        if len(block) > 1
    )


def information(table, answers):
    """Return the bits that a yes or no for each row gives about the other columns."""
    return sum(entropy(answers) + entropy(c) - entropy(answers, c) for c in table) - entropy(
        answers
    )


def likeliest(table, labels):
    """Return each row's likeliest cluster, smoothed as in the first round."""
    n, sizes = len(labels), Counter(labels)
    counts = [(Counter(zip(c, labels, strict=True)), Counter(c)) for c in table]

    def smoothing(values):
        return len(values) / 2 * max(len(values) / 16, 1) ** 2

    def likelihood(row, cluster):
        extra = 0.1 * sizes[cluster]
        return math.log(sizes[cluster]) + sum(
            math.log(
                (inside[c[row], cluster] + (smoothing(overall) + extra) * overall[c[row]] / n)
                / (sizes[cluster] + smoothing(overall) + extra)
            )
            for c, (inside, overall) in zip(table, counts, strict=True)
        )

    return [max(sorted(sizes), key=lambda cluster: likelihood(row, cluster)) for row in range(n)]


def discriminants(scores, labels, trust):
    """Return each row's linear discriminant for each cluster, and the log-likelihood gained."""
    centres = np.array([scores[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    whole, within = (
        trust * x.T @ x / len(x) + (1 - trust) * np.eye(x.shape[1])
        for x in (scores, scores - centres[labels])
    )
    slopes = np.linalg.solve(within, centres.T)
    gain = len(scores) / (2 * trust) * np.log(np.linalg.det(whole) / np.linalg.det(within))
    return scores @ slopes - np.diag(centres @ slopes) / 2, gain
