"""The default selection on large tables, beside LightGBM's own elimination loop.

Usage: python -m benchmarks.verified --data DIR [--cache DIR] [--seed N] [NAME or NAME+ ...]

DIR holds NAME.parquet or NAME.csv.gz, whose last column is the target; it is numeric if it is named
``target``. ``+`` adds clutter. The first 70% of the rows choose and train, and the rest score.
Both selectors run on one core.
"""

import argparse
import time
import warnings
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from joblib import Memory
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score

from benchmarks.common import planted_table, print_table, read_set
from benchmarks.quality_scores import LEAKS
from roughcut import AutoSelector

NAMES = ("flights", "sylva", "letter+", "protein+", "loan-rates", "votes+")


def with_clutter(X, rng):
    """Add a product, a ratio, a noisy copy and a shuffled copy for each column."""
    numbers, added = [x for x in X.select_dtypes("number") if X[x].nunique() > 2], {}
    for i in range(X.shape[1]):
        a, b, c, d = (X[x].astype(float) for _ in "12" for x in rng.choice(numbers, 2, False))
        added[f"product_{i}"], added[f"ratio_{i}"] = a * b, c / (d.abs() + d.std())
        added[f"noisy_{i}"] = c + rng.normal(0, c.std() / 2, len(X))
        added[f"shuffled_{i}"] = rng.permutation(d.to_numpy())
    return pd.concat([X, pd.DataFrame(added)], axis=1)


def split(folder, name, seed):
    stem, rng = name.removesuffix("+"), np.random.default_rng(seed)
    if (path := folder / f"{stem}.parquet").exists():
        X = pd.read_parquet(path)
        y = X.pop(X.columns[-1])
    else:
        X, y = read_set(folder, stem)
        X = X.drop(columns=LEAKS, errors="ignore")
    X = X.astype({x: "category" for x in X if not pd.api.types.is_numeric_dtype(X[x])})
    X = with_clutter(X, rng) if name.endswith("+") else X
    X.columns = [f"c{j}" for j in range(X.shape[1])]
    y = y.to_numpy(float) if y.name == "target" else pd.factorize(y, sort=True)[0]
    train, test = np.split(rng.permutation(len(X)), [int(0.7 * len(X))])
    return X.iloc[train], y[train], X.iloc[test], y[test]


def boosted(y):
    kind = lightgbm.LGBMRegressor if y.dtype == float else lightgbm.LGBMClassifier
    trees, rate = (60, 0.1) if y.dtype != float and y.max() > 1 else (200, 0.07)
    return kind(n_estimators=trees, learning_rate=rate, n_jobs=1, verbose=-1)


def points(model, X, y):
    if y.dtype == float:
        return 100 * r2_score(y, model.predict(X))
    if y.max() == 1:
        return 100 * roc_auc_score(y, model.predict_proba(X)[:, 1])
    return 100 * accuracy_score(y, model.predict(X))


def judged(folder, name, seed, columns, second):
    """Score columns by LightGBM, or by scikit-learn's boosting, which chose nothing."""
    X, y, X_test, y_test = split(folder, name, seed)
    X, X_test, model = X[list(columns)], X_test[list(columns)], boosted(y)
    if second:
        many = [x for x in X.select_dtypes("category") if len(X[x].cat.categories) > 255]
        X, X_test = (rows.assign(**{x: rows[x].cat.codes for x in many}) for rows in (X, X_test))
        numeric = y.dtype == float
        kind = HistGradientBoostingRegressor if numeric else HistGradientBoostingClassifier
        model = kind(max_iter=100 if numeric or y.max() == 1 else 40, early_stopping=False)
    return points(model.fit(X, y), X_test, y_test)


def elimination(folder, name, seed):
    """Drop a fifth by gain, down to two; keep the fewest within 0.25 points of the best."""
    X, y, *_ = split(folder, name, seed)
    start, cut, columns, tried = time.process_time(), len(X) * 3 // 4, list(X), []
    while len(columns) >= 2:
        model = boosted(y).fit(X[columns][:cut], y[:cut])
        tried.append((points(model, X[columns][cut:], y[cut:]), columns))
        order = np.argsort(-model.booster_.feature_importance("gain"), kind="stable")
        columns = [columns[j] for j in sorted(order[: -max(len(columns) // 5, 1)])]
    best = max(score for score, _ in tried)
    return [x for score, x in tried if score >= best - 0.25][-1], time.process_time() - start


def measure(given, name):
    memory, where = Memory(given.cache, verbose=0), (given.data.resolve(), name, given.seed)
    X, y, *_ = split(*where)
    theirs, their_time = memory.cache(elimination)(*where)
    selector = AutoSelector(task="regression" if y.dtype == float else "classification", n_jobs=1)
    start = time.process_time()
    holdout = selector.fit(X, y).result_.holdout
    row = {"our time": time.process_time() - start, "its time": their_time}
    ours = list(selector.get_feature_names_out())
    row |= {"columns": X.shape[1], "our size": len(ours), "its size": len(theirs)}
    row["stated"] = 100 * (holdout.kept - holdout.all)
    for second in (False, True)[: 1 + given.second]:
        whole, *scores = (
            memory.cache(judged)(*where, tuple(x), second) for x in (X.columns, ours, theirs)
        )
        keys = [f"{x} change{', second' * second}" for x in ("our", "its")]
        row |= {key: score - whole for key, score in zip(keys, scores, strict=True)}
    return row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cache", type=Path, help="keeps the peer's answers and times, and scores")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--second", action="store_true", help="add a second model's scores")
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    AutoSelector().fit(*planted_table(6000, 30))  # compiles the kernels
    found = pd.DataFrame([measure(given, name) for name in given.names], given.names)
    rows = [*found.iterrows(), ("Mean", found.mean())]
    print_table(("Table", *found), ((name, *(f"{x:.2f}" for x in row)) for name, row in rows))
    print(f"Median size against its: {(found['our size'] / found['its size']).median():.2f}")
    print(f"Time against its: {found['our time'].sum() / found['its time'].sum():.2f}")
    print(
        f"Mean error of the stated change: {(found.stated - found['our change']).abs().mean():.2f}"
    )


if __name__ == "__main__":
    from benchmarks.verified import main as imported_main  # so that the cache finds its functions

    imported_main()
