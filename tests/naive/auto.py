"""The default method's judges, with dense matrices and library solvers."""

import numpy as np
import pandas as pd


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


def dummies_or_powers(column):
    """Return a label's dummies, or a number, its rank's powers and its missingness."""
    if column.dtype == "category":
        column = column.cat.codes
    elif not (pd.api.types.is_float_dtype(column) or column.dtype.kind == "M"):
        return pd.get_dummies(column).to_numpy(float)
    missing = column.isna().to_numpy()
    rank = (2 * column.rank(pct=True) - 1).fillna(0).to_numpy()
    value = pd.to_numeric(column).astype(float)
    value = ((value - value.median()) / value.std()).fillna(0).clip(-6, 6)
    return np.column_stack([value, rank, rank**2, rank**3, missing])


def least_squares(terms, outputs):
    design = np.column_stack([np.ones(len(terms)), terms])
    return design @ np.linalg.lstsq(design, outputs)[0]


def adjusted_r2(terms, outputs):
    n_rows, freedom = len(terms), np.linalg.matrix_rank(terms - terms.mean(axis=0))
    left = (outputs - least_squares(terms, outputs)).var(axis=0).sum() / outputs.var(axis=0).sum()
    return 1 - left * (n_rows - 1) / (n_rows - 1 - freedom)
