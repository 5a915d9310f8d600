"""The default method's judges, with dense matrices and library solvers."""

import numpy as np


def distances(places, weights, caps, groups):
    """Return rows x rows, infinite within a group."""
    squares = np.minimum((places[:, :, None] - places[:, None, :]) ** 2, caps[:, None, None])
    return np.where(groups[:, None] == groups, np.inf, np.tensordot(weights, squares, 1))


def soft_weights(distance):
    """The Gaussian kernel, relative to each row's nearest neighbour."""
    return np.exp(distance.min(axis=1, keepdims=True) - distance)


def score_statistic(design, terms, y, probabilities):
    """Rao's test of more terms in a logistic model with a ridge of 4 on all but the intercept."""
    full = np.vstack([design, terms])
    penalty = np.diag([0] + [4] * (len(full) - 1))
    information = (full * probabilities * (1 - probabilities)) @ full.T + penalty
    slope = np.concatenate([np.zeros(len(design)), terms @ (y - probabilities)])
    return slope @ np.linalg.solve(information, slope)
