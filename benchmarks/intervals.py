"""Interval relevance and the trie classifier: speed, error beside peers, and the paper's tables.

Usage: python -m benchmarks.intervals {speed,errors,paper,c45} --data DIR
"""

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.feature_selection import f_classif
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from benchmarks.common import (
    SPEED_HEADERS,
    as_numbers,
    planted_table,
    print_table,
    read_set,
    run_part,
    speed_row,
    timed,
    with_mean,
)
from roughcut import IntervalSelector, PatternClassifier

# The paper's errors in percent: original order, ranked, reduced.
PRINTED = {
    "forest-cover-sample": (28.2, 20.5, 23.9),
    "dermatology": (10.2, 4.5, 6.5),
    "pima": (27.8, 22.2, 22.5),
    "pendigits": (9.3, 5.3, 2.0),
    "breast-cancer-wisconsin": (5.5, 2.2, 1.8),
    "adult": (18.9, 16.0, 10.6),
    "hypothyroid-binary": (1.6, 0.7, 1.1),
}
# Its Table 3, in the same order: C4.5 as quoted from other papers, and its own classifier.
AGAINST_C45 = (
    (29.1, 20.5),
    (3.9, 4.5),
    (26.8, 22.2),
    (3.4, 2.0),
    (5.8, 2.2),
    (14.6, 10.6),
    (0.7, 0.7),
)
FOLDS = StratifiedKFold(10, shuffle=True, random_state=0)
ADULT_TRAINING_ROWS = 32_561


def error(model, X, y):
    return 100 * (1 - cross_val_score(model, X, y, cv=FOLDS, error_score="raise").mean())


def ranking_speed():
    X, y = planted_table(1_000_000, 50)
    for layout, data in (("array", X), ("pandas frame", pd.DataFrame(X).add_prefix("x"))):
        peer_seconds, (f_scores, _) = timed(lambda data=data: f_classif(data, y), 3)
        seconds, selector = timed(lambda data=data: IntervalSelector().fit(data, y), 3)
        assert selector.scores_[f_scores.argmax()] > 0
        assert selector.get_support().sum() <= 20
        yield speed_row(f"Rank 1,000,000 x 50, {layout}", "`f_classif`", peer_seconds, seconds)


def classifier_speed(job, X, y, n_train, preparations):
    """Time fit plus predict. The peer gets numbers that were prepared off the clock."""

    def fit_predict(model, data):
        return np.mean(
            model.fit(data[:n_train], y[:n_train]).predict(data[n_train:]) != y[n_train:]
        )

    seconds, ours = timed(lambda: fit_predict(PatternClassifier(), X), 3)
    for coding, numbers in preparations.items():
        runs = {}
        for algorithm in ("brute", "kd_tree"):
            model = KNeighborsClassifier(algorithm=algorithm, n_jobs=-1)
            if algorithm == "brute" or numbers.shape[1] <= 20:  # trees crawl on wider tables
                runs[algorithm] = timed(lambda m=model, x=numbers: fit_predict(m, x), 2, warm=False)
        algorithm = min(runs, key=runs.get)
        peer_seconds, theirs = runs[algorithm]
        peer = f"5-NN, `{algorithm}`{coding} (error {theirs:.1%})"
        yield speed_row(f"{job} (error {ours:.1%})", peer, peer_seconds, seconds)


def speed(folder):
    X, y = read_set(folder, "adult")
    codes = as_numbers(OrdinalEncoder(encoded_missing_value=-1)).fit_transform(X)
    preparations = {
        ", one-hot": as_numbers(OneHotEncoder(), StandardScaler()).fit_transform(X),
        ", ordinal codes": StandardScaler().fit_transform(codes),
        ", unscaled codes": codes,
    }
    y = y.factorize()[0]
    adult = classifier_speed("Fit and predict adult", X, y, ADULT_TRAINING_ROWS, preparations)
    print_table(SPEED_HEADERS, (row for rows in (ranking_speed(), adult) for row in rows))


def errors(folder):
    def rows():
        for name in PRINTED:
            X, y = read_set(folder, name)
            one_hot = OneHotEncoder(handle_unknown="ignore")
            plain, scaled = (
                as_numbers(one_hot, *x).fit_transform(X) for x in ([], [MinMaxScaler()])
            )
            # The pruning is chosen on the rows that then judge it, which flatters the tree.
            pruning = {"ccp_alpha": [1e-4, 3e-4, 1e-3, 3e-3, 1e-2]}
            tree = DecisionTreeClassifier(random_state=0)
            best = GridSearchCV(tree, pruning, cv=FOLDS, refit=False).fit(plain, y).best_score_
            nearest = [error(KNeighborsClassifier(1), x, y) for x in (scaled, plain)]
            yield name, [error(PatternClassifier(), X, y), 100 * (1 - best), *nearest]

    headers = ("Data", "`PatternClassifier`", "Pruned tree", "1-NN, scaled", "1-NN, unscaled")
    print_table(headers, with_mean(rows()))


def paper(folder):
    def rows():
        ranked = PatternClassifier.as_published()
        reduced = make_pipeline(IntervalSelector.as_published(tolerance=0.01), ranked)
        for name, printed in PRINTED.items():
            X, y = read_set(folder, name)
            models = (clone(ranked).set_params(ranked=False), ranked, reduced)
            ours = [error(model, X, y) for model in models]
            yield name, [figure for pair in zip(printed, ours, strict=True) for figure in pair]

    headers = [
        x for order in ("Original", "Ranked", "Reduced") for x in (f"{order}: paper", "ours")
    ]
    print_table(("Data", *headers), with_mean(rows()))


def c45(folder):
    """Table 3, with an entropy tree of at least five rows a leaf in the place of C4.5."""

    def rows():
        tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=5, random_state=0)
        for name, (quoted, printed) in zip(PRINTED, AGAINST_C45, strict=True):
            X, y = read_set(folder, name)
            trees = error(tree, as_numbers(OneHotEncoder()).fit_transform(X), y)
            ours = [error(x, X, y) for x in (PatternClassifier.as_published(), PatternClassifier())]
            yield name, [quoted, trees, printed, *ours]

    headers = ("Data", "C4.5: paper", "Tree", "Its classifier: paper", "as published", "Default")
    print_table(headers, with_mean(rows()))


if __name__ == "__main__":
    run_part(__doc__, speed=speed, errors=errors, paper=paper, c45=c45)
