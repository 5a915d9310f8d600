"""Selection for censored times: planted drivers, and public tables beside a Cox lasso.

``--data`` is the folder ``sksurv/datasets/data`` of scikit-survival's wheel.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import RepeatedStratifiedKFold
lazy from skglm import CoxEstimator

from benchmarks.common import print_table, run_part, with_mean
from roughcut import AutoSelector, RelevanceSelector, read_table
from roughcut.measures.survival import concordance

# File -> the time, the event, and other outcomes, which must not be candidates.
TABLES = {
    "GBSG2": ("time", "cens"),
    "actg320": ("time", "censor", "time_d", "censor_d"),
    "breast_cancer_GSE7390-metastasis": ("t.tdm", "e.tdm"),
    "flchain": ("futime", "death", "chapter"),
    "veteran": ("Survival_in_days", "Status"),
    "whas500": ("lenfol", "fstat"),
}


def planted():
    """Print how often three drivers are found, and the cause of censoring or noise is kept."""

    def row(kind, n_rows, n_seeds):
        found = []
        for seed in range(n_seeds):
            rng = np.random.default_rng(seed)
            X = rng.normal(size=(n_rows, 30))
            hazard = np.exp(0.8 * X[:, 0] - 0.6 * X[:, 1] + 0.6 * (X[:, 2] ** 2 - 1))
            life, followed = rng.exponential(size=(2, n_rows)) / [hazard, np.exp(1.5 * X[:, 3])]
            y = [np.minimum(life, followed), life < followed]
            kept = kind(task="survival").fit(X, y).get_support()
            found.append([kept[:3].mean(), kept[3], kept[4:].any()])
        return kind.__name__, n_rows, n_seeds, *(f"{x:.0%}" for x in np.mean(found, axis=0))

    headers = ["Selector", "Rows", "Runs", "Drivers found", "Censoring kept", "Any noise kept"]
    sizes = [(300, 40), (2000, 20), (12_000, 8)]
    print_table(
        headers, (row(x, *size) for x in (AutoSelector, RelevanceSelector) for size in sizes)
    )


def public(folder):
    """Print the held-out concordance of a Cox model on our columns, and on as many of the lasso."""

    def row(name, size):
        frame = read_table(Path(folder) / f"{name}.arff").to_pandas()
        time, event = frame[TABLES[name][0]] + 1.0, frame[TABLES[name][1]].isin(["1", "dead"])
        X, y = frame.drop(columns=list(TABLES[name])), np.column_stack([time, event])
        blocks = [pd.get_dummies(X[[x]], drop_first=True, dtype=float).astype(float) for x in X]
        owners = np.repeat(np.arange(X.shape[1]), [x.shape[1] for x in blocks])
        folds, found = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0), []
        for train, test in folds.split(X, event):
            terms = pd.concat(blocks, axis=1)
            terms = terms.fillna(terms.iloc[train].median()).to_numpy()
            terms = (terms - terms[train].mean(axis=0)) / terms[train].std(axis=0).clip(1e-9)
            selector = AutoSelector(size, task="survival").fit(X.iloc[train], y[train])
            ours = np.isin(owners, selector.get_support(indices=True))
            lasso = _lasso(terms[train], y[train], owners, len(selector.selected_))
            theirs = np.isin(owners, owners[lasso != 0])
            slopes = [_refit(terms[train], y[train], used) for used in (ours, theirs)]
            signed = np.where(event, time, -time)[test]
            scores = [
                concordance(terms[test] @ x, signed, np.ones(test.size)) for x in (*slopes, lasso)
            ]
            found.append([len(selector.selected_), *scores])
        return name, np.mean(found, axis=0)

    for size in (None, 5):
        headers = [f"n_features={size}", "Columns", "Ours", "Lasso, refitted", "Lasso"]
        print_table(headers, with_mean((row(name, size) for name in TABLES), 3))


def _lasso(terms, y, owners, size):
    """Return the coefficients at the least penalty that leaves at most ``size`` columns."""
    low, high, best = 1e-4, 2.0, np.zeros(owners.size)
    for _ in range(10):
        alpha = (low * high) ** 0.5
        found = CoxEstimator(alpha, 1.0, "breslow").fit(terms, y).coef_
        if np.unique(owners[found != 0]).size <= size:
            high, best = alpha, found
        else:
            low = alpha
    return best


def _refit(terms, y, used):
    slopes = np.zeros(used.size)
    if used.any():
        slopes[used] = CoxEstimator(1 / len(y), 0.0, "breslow").fit(terms[:, used], y).coef_
    return slopes


if __name__ == "__main__":
    run_part(__doc__, planted=planted, public=public)
