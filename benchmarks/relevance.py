"""RelevanceSelector: false discoveries, power beside SelectFdr and Boruta, and real tables."""

import time

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectFdr
lazy from boruta import BorutaPy

from benchmarks.common import print_table, read_set, run_part
from roughcut import RelevanceSelector

ROWS, COLUMNS, PLANTED, BLOCK, SEEDS = 240, 1500, 60, 10, 40


def noise(rng, n_rows=ROWS):
    """Return normal columns in blocks that have a correlation of 0.5."""
    shared = rng.normal(size=(n_rows, COLUMNS // BLOCK)).repeat(BLOCK, axis=1)
    return rng.permutation((shared + rng.normal(size=shared.shape)) / 2**0.5, axis=1)


def planted(kind, seed, n_planted=PLANTED):
    """Return X, y, and the options of the selector and of its fit. The first columns are true."""
    rng = np.random.default_rng(seed)
    X, options, row_data = noise(rng), {}, {}
    y = rng.permutation(ROWS) < (12 if "rare" in kind else ROWS / 2)
    if "batch" in kind:
        batch = rng.integers(3, size=ROWS)
        y = rng.random(ROWS) < np.array([0.1, 0.5, 0.8])[batch]
        X = X * rng.lognormal(0, 0.3, (3, COLUMNS))[batch] + rng.normal(size=(3, COLUMNS))[batch]
    if "age" in kind:
        batch = rng.uniform(-2, 2, ROWS)
        y = rng.random(ROWS) < 1 / (1 + np.exp(-1.5 * batch))
        X += np.outer(batch, rng.normal(size=COLUMNS)) + np.outer(batch**2, rng.random(COLUMNS))
    if "subjects" in kind:
        row_data["groups"] = subject = np.arange(ROWS) // 4
        X, y = 0.6 * X + 0.8 * noise(rng)[subject], y[subject]
    true, step = X[:, :n_planted], (1.2 if "rare" in kind else 0.5) * y[:, None]
    if kind == "mixed":
        true[:, 0::3] += step
        true[:, 1::3] *= 1 + 1.4 * step
        true[:, 2::3] = np.exp(2 * (true[:, 2::3] + step))
    else:
        true += step * (1.8 if "subjects" in kind else 1)
    if "ties" in kind:
        X = np.maximum(np.ceil(X - rng.uniform(-1, 2, COLUMNS)), 0)
    if "categories" in kind:
        X, options["categorical"] = np.round(X * rng.uniform(0.3, 4, COLUMNS)), range(COLUMNS)
    if "batch" in kind or "age" in kind:
        X, options["adjust_for"] = np.column_stack([X, batch]), COLUMNS
        options["categorical"] = COLUMNS if "batch" in kind else None
    return X, y, options, row_data


def tally(support, n_planted=PLANTED):
    """Return the true discoveries, and the share of false ones."""
    return support[:n_planted].sum(), support[n_planted:].sum() / max(support.sum(), 1)


def rates():
    """Print discoveries and false shares at a rate of 5%, and how often pure noise gives any."""

    def row(kind):
        found = []
        for seed in range(SEEDS // (4 if "categories" in kind else 1)):
            figures = []
            for n_planted in (0, PLANTED):
                X, y, options, row_data = planted(kind, seed, n_planted)
                ours = RelevanceSelector(**options).fit(X, y, **row_data).get_support()
                figures += tally(ours, n_planted)
            found.append([*figures[1:], *tally(SelectFdr().fit(X[:, :COLUMNS], y).get_support())])
        alarms, ours, false, theirs, their_false = np.mean(found, axis=0)
        return (
            kind,
            f"{ours:.1f}",
            f"{false:.1%}",
            f"{alarms:.0%}",
            f"{theirs:.1f}",
            f"{their_false:.1%}",
        )

    kinds = ["shifts", "mixed", "batch", "age", "subjects", "rare", "ties", "rare, ties"]
    headers = ["Table", "Found of 60", "False", "Noise alone", "SelectFdr found", "False"]
    print_table(headers, map(row, [*kinds, "rare, categories"]))


def boruta():
    """Print discoveries and processor seconds beside Boruta's, with the forest of its manual."""

    def row(kind):
        X, y, *_ = planted(kind, 0)
        forest = RandomForestClassifier(class_weight="balanced", max_depth=5)
        start = time.process_time()
        theirs = BorutaPy(forest, n_estimators="auto", random_state=0).fit(X, y).support_
        their_seconds, seconds = time.process_time() - start, []
        for _ in range(6):
            start = time.process_time()
            ours = RelevanceSelector(n_jobs=1).fit(X, y).get_support()
            seconds.append(time.process_time() - start)
        own = np.median(seconds[1:])
        times = f"{own:.3f}", f"{their_seconds:.1f}", f"{their_seconds / own:.0f}x"
        return kind, tally(ours)[0], tally(theirs)[0], *times

    headers = ["Table", "Found", "Boruta found", "Seconds", "Boruta's", "Ratio"]
    print_table(headers, map(row, ["shifts", "mixed"]))


def genes(folder):
    """Print the discoveries at a rate of 5% beside those of the t-test."""

    def row(name):
        X, y = read_set(folder, name)
        first = pd.factorize(y)[0] == 0
        theirs = stats.false_discovery_control(stats.ttest_ind(X[first], X[~first]).pvalue) <= 0.05
        ours = RelevanceSelector().fit(X, y).get_support()
        return name, "{} x {:,}".format(*X.shape), ours.sum(), theirs.sum(), (ours & theirs).sum()

    headers = ["Table", "Size", "Ours", "t-test", "Both"]
    print_table(headers, map(row, ["colon", "leukemia", "prostate-ge"]))


if __name__ == "__main__":
    run_part(__doc__, rates=rates, boruta=boruta, genes=genes)
