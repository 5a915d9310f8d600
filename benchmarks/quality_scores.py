"""Folds of a table, and what three models score on a subset of its columns."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.common import read_set
from benchmarks.quality_peers import forest, is_text

N_FOLDS = 4
MOST_ROWS = 3000
LEAKS = ["recovery_amt", "collections_fee"]  # in loans; with them every method scores 100


class Fold(NamedTuple):
    train: pd.DataFrame
    y_train: np.ndarray
    test: pd.DataFrame
    y_test: np.ndarray
    regression: bool


def folds_of(folder, name, most_rows=MOST_ROWS):
    X, y = read_set(folder, name)
    X = X.drop(columns=LEAKS, errors="ignore")
    regression = y.name == "target"
    rows = np.random.default_rng(0).permutation(len(X))[:most_rows]
    X, y = (
        X.iloc[rows],
        y.to_numpy(float)[rows] if regression else pd.factorize(y, sort=True)[0][rows],
    )
    splitter = (KFold if regression else StratifiedKFold)(N_FOLDS, shuffle=True, random_state=0)
    return [
        Fold(X.iloc[train], y[train], X.iloc[test], y[test], regression)
        for train, test in splitter.split(X, y)
    ]


def encode(fold, columns):
    """Standardise numbers, with medians in the missing values, and one-hot encode text."""
    train, test = (frame.iloc[:, sorted(columns)] for frame in (fold.train, fold.test))
    text = is_text(train)
    parts = []
    if not text.all():
        medians = train.loc[:, ~text].astype(float).median().fillna(0)
        filled = [x.loc[:, ~text].astype(float).fillna(medians).to_numpy() for x in (train, test)]
        parts.append(map(StandardScaler().fit(filled[0]).transform, filled))
    if text.any():
        words = [x.loc[:, text].astype(object).fillna("").to_numpy(str) for x in (train, test)]
        encoder = OneHotEncoder(handle_unknown="ignore", max_categories=40, sparse_output=False)
        parts.append(map(encoder.fit(words[0]).transform, words))
    if not parts:
        return np.zeros((len(train), 1)), np.zeros((len(test), 1))
    return tuple(np.hstack(side) for side in zip(*parts, strict=True))


def score(fold, columns):
    """Return the points of a linear model, 5-NN and a forest: AUC, accuracy or R², times 100."""
    train, test = encode(fold, columns)
    if fold.regression:
        models = Ridge(), KNeighborsRegressor(), forest(True)
    else:
        models = LogisticRegression(max_iter=300), KNeighborsClassifier(), forest(False)
    points = []
    for model in models:
        model.fit(train, fold.y_train)
        if fold.regression:
            points.append(r2_score(fold.y_test, model.predict(test)))
        elif fold.y_train.max() == 1:
            points.append(roc_auc_score(fold.y_test, model.predict_proba(test)[:, 1]))
        else:
            points.append(accuracy_score(fold.y_test, model.predict(test)))
    return 100 * np.array(points)
