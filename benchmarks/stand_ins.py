"""What stand-ins win back when a fitted model loses its most important column.

python -m benchmarks.stand_ins {quality,loans} --data DIR [--peer] [NAME ...]
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold

from benchmarks.common import print_table, read_set
from benchmarks.quality_peers import as_numbers, is_text
from benchmarks.quality_scores import LEAKS, Fold, encode, folds_of
from roughcut import AutoSelector, InformationSelector, InputError, StandInSelector

LEAST_LOSS, N_SPLITS = 2, 5
MOST_ROWS, MOST_LARGE_ROWS = 3000, 12_000
TREES = "Extra trees on all other columns"


def real_tables(folder, names=()):
    """Yield the name, columns and target of each table in a folder, and in its ``large``."""
    for path in [*sorted(folder.glob("*.csv.gz")), *sorted(folder.glob("large/*.parquet"))]:
        name = path.name.partition(".")[0]
        if names and name not in names:
            continue
        if path.suffix == ".parquet":
            X = pd.read_parquet(path).head(MOST_LARGE_ROWS)
            y = X.pop(X.columns[-1])
        else:
            X, y = read_set(folder, name)
            rows = np.random.default_rng(0).permutation(len(X))[:MOST_ROWS]
            X, y = X.iloc[rows].drop(columns=LEAKS, errors="ignore"), y.iloc[rows]
        yield name, X, y


def splits_of(X, y):
    regression = y.name == "target"
    y = y.to_numpy(float) if regression else pd.factorize(y, sort=True)[0]
    splitter = (KFold if regression else StratifiedKFold)(N_SPLITS, shuffle=True, random_state=0)
    for train, test in splitter.split(X, y):
        yield Fold(X.iloc[train], y[train], X.iloc[test], y[test], regression)


def boosted(regression):
    options = {"n_estimators": 60, "num_leaves": 15, "min_child_samples": 10}
    return (LGBMRegressor if regression else LGBMClassifier)(**options, n_jobs=1, verbose=-1)


class Trial:
    """A model on the kept columns of a fold, and the column whose loss costs it the most."""

    def __init__(self, fold, kept):
        self.fold, self.kept = fold._replace(train=fold.train[kept]), kept
        self.model = boosted(fold.regression).fit(self._encode(fold.train), fold.y_train)
        seen = fold.train[:500], fold.y_train[:500]
        self.lost = min(kept, key=lambda x: self.points(self.plain(seen[0], x), seen[1]))

    def plain(self, frame, name):
        """Put the median or the mode in place of a column."""
        column = self.fold.train[name]
        text = is_text(column.to_frame())[0] or column.dtype == bool
        return frame.assign(**{name: column.mode()[0] if text else column.median()})

    def points(self, frame, y=None):
        """Return R², AUC or accuracy, times 100."""
        X, y = self._encode(frame), self.fold.y_test if y is None else y
        if self.fold.regression:
            return 100 * r2_score(y, self.model.predict(X))
        if self.fold.y_train.max() == 1:
            return 100 * roc_auc_score(y, self.model.predict_proba(X)[:, 1])
        return 100 * accuracy_score(y, self.model.predict(X))

    def _encode(self, frame):
        return encode(self.fold._replace(test=frame[self.kept]), range(len(self.kept)))[1]


def trees_on_all(fold, lost):
    """Predict the lost column from all the others."""
    others = as_numbers(pd.concat([fold.train, fold.test]).drop(columns=lost))
    column = fold.train[lost]
    labels = is_text(column.to_frame())[0] or column.nunique() == 2
    trees = (ExtraTreesClassifier if labels else ExtraTreesRegressor)(
        60, min_samples_leaf=2, max_features=0.5, random_state=0
    )
    known = np.flatnonzero(column.notna())
    return trees.fit(others[known], column.iloc[known]).predict(others[len(column) :])


def task_of(fold):
    return "regression" if fold.regression else "classification"


def trial_of(fold):
    selector = AutoSelector(task=task_of(fold), min_features=1).fit(fold.train, fold.y_train)
    return Trial(fold, selector.selected_)


def points_of(fold, trial, peer):
    """Return the points with each way to replace the lost column."""
    # The same kept columns with the lost one first, so that only its stand-ins are sought.
    kept = sorted(trial.kept, key=lambda name: name != trial.lost)
    same = InformationSelector(n_features=len(kept), keep=kept, task=task_of(fold))
    selector = StandInSelector(same, max_columns=1).fit(fold.train, fold.y_train)
    points = {"Intact": trial.points(fold.test)}
    points["Plain fill"] = trial.points(trial.plain(fold.test, trial.lost))
    try:
        points["Stand-ins"] = trial.points(selector.transform(fold.test.drop(columns=trial.lost)))
    except InputError:  # none is offered, which leaves the user with the plain fill
        points["Stand-ins"] = points["Plain fill"]
    if peer:
        rebuilt = trees_on_all(fold, trial.lost)
        points[TREES] = trial.points(fold.test.assign(**{trial.lost: rebuilt}))
    return points


def quality(folder, names, peer):
    summarise(
        {
            name: pd.DataFrame(points_of(x, trial_of(x), peer) for x in splits_of(X, y))
            for name, X, y in real_tables(folder, names)
        }
    )


def summarise(by_split):
    """Print each table's mean points, and each method's share of the loss won back."""
    points = pd.DataFrame({name: splits.mean() for name, splits in by_split.items()}).T
    print_table(["Set", *points], points.round(1).itertuples())
    gains = points.sub(points["Plain fill"], axis=0)
    shares = gains.div(gains["Intact"], axis=0)[gains["Intact"] >= LEAST_LOSS]
    print_table(
        ["Method", "Sets that lose", "Won back, median", "Worst of all sets", "Over 1 point worse"],
        (
            [
                name,
                shares[name].count(),
                f"{shares[name].median():.1%}",
                f"{gains[name].min():+.1f} ({gains[name].idxmin()})",
                (gains[name] < -1).sum(),
            ]
            for name in points.columns[2:]
        ),
    )


def loans(folder, *_):
    """Lose score_a and its copy, in each of four folds of all rows."""
    rows = []
    for fold in folds_of(folder, "loans", most_rows=None):
        selector = StandInSelector(AutoSelector(keep=["score_a", "age"]))
        selector.fit(fold.train, fold.y_train)
        trial = Trial(fold, selector.selected_)
        rest = fold.test.drop(columns=["score_a", "score_a_copy"])
        frames = fold.test, trial.plain(rest, "score_a"), selector.transform(rest)
        used = next(x for x in selector.stand_ins_["score_a"] if not x.duplicate)
        aucs = [f"{trial.points(frame) / 100:.3f}" for frame in frames]
        rows.append([*aucs, used.title, f"{used.fidelity:.2f}", len(selector.stand_ins_["age"])])
    print_table(["Intact", "Median", "Rebuilt", "From", "Fidelity", "Stand-ins of age"], rows)


def main():
    parts = {part.__name__: part for part in (quality, loans)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--peer", action="store_true", help="also run extra trees")
    options = parser.parse_intermixed_args()
    warnings.simplefilter("ignore")
    parts[options.part](options.data, options.names, options.peer)


if __name__ == "__main__":
    main()
