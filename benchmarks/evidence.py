"""``compare``: its speed, and its scores on a random target.

Usage: python -m benchmarks.evidence speed | chance
"""

import numpy as np
from sklearn.base import clone
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from benchmarks.common import (
    SPEED_HEADERS,
    five_levels,
    planted_table,
    print_table,
    run_part,
    speed_row,
    timed,
)
from roughcut import AutoSelector, InformationSelector, compare
from roughcut.kernels.workers import Workers
from roughcut.prepare.sample import take_excerpt
from roughcut.prepare.target import read_input

SIZES = (5, 10, 20)


def by_pipelines(X, y, cv, model):
    """Do the work of ``compare`` by hand: each selector, all columns, two random draws a size."""
    draws = [np.random.default_rng(seed).permutation(X.shape[1]) for seed in range(2)]
    steps = [SelectKBest(k=size) for size in SIZES] + ["passthrough"]
    steps += [FunctionTransformer(lambda X, c=x[:size]: X[:, c]) for x in draws for size in SIZES]
    scoring = ["roc_auc", "accuracy"]
    runs = [
        cross_validate(
            make_pipeline(step, StandardScaler(), clone(model)), X, y, cv=cv, scoring=scoring
        )
        for step in steps
    ]
    return [run["test_roc_auc"].mean() for run in runs[: len(SIZES) + 1]]


def comparison_row(n_rows, n_columns):
    X, y = planted_table(n_rows, n_columns)
    cv, model = StratifiedKFold(5, shuffle=True, random_state=0), LogisticRegression()
    selectors = [SelectKBest(k=size) for size in SIZES]
    theirs, expected = timed(lambda: by_pipelines(X, y, cv, model), 2)
    ours, found = timed(lambda: compare(X, y, selectors, cv=cv, model=model), 2)
    np.testing.assert_allclose([trial.score for trial in found.trials], expected, atol=5e-3)
    return speed_row(f"`compare`, {n_rows:,} x {n_columns:,}", "`cross_validate`", theirs, ours)


def excerpt_row(n_rows, n_columns):
    X, y = planted_table(n_rows, n_columns)
    X = five_levels(X)
    table = read_input(X, Workers(), y)
    fit = timed(lambda: InformationSelector(n_features=10).fit(X, y))[0]
    excerpt = timed(lambda: take_excerpt(table))[0]
    return f"{n_rows:,} x {n_columns:,}", f"{fit * 1e3:.1f} ms", f"{excerpt * 1e3:.2f} ms"


def speed():
    print_table(
        SPEED_HEADERS, (comparison_row(*x) for x in ((1000, 50), (20_000, 100), (100, 5000)))
    )
    rows = (excerpt_row(*shape) for shape in ((100_000, 200), (100, 20_000)))
    print_table(("CMIM, 5 levels", "Fit", "Of which the report's excerpt"), rows)


def chance():
    selectors = {
        "AutoSelector()": AutoSelector(),
        "CMIM, 10 columns": InformationSelector(n_features=10),
        "SelectKBest, 20 columns": SelectKBest(k=20),
    }
    scores = []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(100, 5000)), rng.permutation(100) % 2
        leaked = SelectKBest(k=20).fit_transform(X, y)
        trials = compare(X, y, selectors, model=GaussianNB()).trials
        trials += compare(leaked, y, SelectKBest(k="all"), model=GaussianNB()).trials[:1]
        scores.append([trial.score for trial in trials])
    names = [*selectors, "All columns", "SelectKBest before the folds are made"]
    figures = zip(names, np.mean(scores, axis=0), np.std(scores, axis=0, ddof=1), strict=True)
    print_table(
        ("Method", "Mean AUC", "Deviation"), ((x, f"{m:.3f}", f"{s:.3f}") for x, m, s in figures)
    )


if __name__ == "__main__":
    run_part(__doc__, speed=speed, chance=chance)
