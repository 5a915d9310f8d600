"""What stand-ins win back when a fitted model loses its most important column.

python -m benchmarks.stand_ins {quality,loans,speed} --data DIR [NAME ...]
"""

import argparse
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.metrics import accuracy_score, r2_score, roc_auc_score

from benchmarks.common import print_table, timed
from benchmarks.quality_peers import as_numbers, is_text
from benchmarks.quality_scores import encode, folds_of
from roughcut import AutoSelector, InputError, StandInSelector

LEAST_LOSS = 2
TREES = "Extra trees on all other columns"
MOST_IMPUTED_COLUMNS = 110
LARGE_BATCH = 100_000
TIMED_SETS = ["wdbc", "magic", "spambase", "adult", "ames", "loans"]


def boosted(regression):
    options = {"n_estimators": 60, "num_leaves": 15, "min_child_samples": 10}
    return (LGBMRegressor if regression else LGBMClassifier)(**options, n_jobs=1, verbose=-1)


def imputers():
    return {
        "IterativeImputer": IterativeImputer(keep_empty_features=True, random_state=0),
        "KNNImputer": KNNImputer(keep_empty_features=True),
    }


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


class Numbered:
    """A fold as an imputer needs it: standardised, with text as category numbers."""

    def __init__(self, fold, lost):
        both = pd.concat([fold.train, fold.test], ignore_index=True)
        texts = both.columns[is_text(both)]
        self.labels = {name: pd.factorize(both[name], sort=True)[1] for name in texts}
        self.lost, self.columns = lost, both.columns
        seen = pd.DataFrame(self._numbers(fold.train))
        self.means, self.spreads = seen.mean().to_numpy(), seen.std().to_numpy() + 1e-12
        self.train, self.test = self.encode(fold.train), self.encode(fold.test.drop(columns=lost))

    def _numbers(self, frame):
        frame = frame.reindex(columns=self.columns)
        for name, labels in self.labels.items():
            codes = labels.get_indexer(frame[name])
            frame[name] = np.where(codes < 0, np.nan, codes)
        return frame.to_numpy(float)

    def encode(self, frame):
        """Return standardised numbers, and missing values for a column that is absent."""
        return (self._numbers(frame) - self.means) / self.spreads

    def restore(self, imputed):
        """Put the lost column of an imputer's output back on its own scale."""
        place, labels = self.columns.get_loc(self.lost), self.labels.get(self.lost)
        values = imputed[:, place] * self.spreads[place] + self.means[place]
        if labels is None:
            return values
        return labels[np.rint(values).astype(int).clip(0, len(labels) - 1)]

    def rebuild(self, imputer, frame, kept):
        """Do with an imputer what ``transform`` does: from raw rows to the kept columns."""
        values = self.restore(imputer.transform(self.encode(frame)))
        return frame.reindex(columns=kept).assign(**{self.lost: values})


def trees_on_all(fold, lost):
    """Predict the lost column from all the others: what two columns at most give up."""
    others = as_numbers(pd.concat([fold.train, fold.test]).drop(columns=lost))
    column = fold.train[lost]
    labels = is_text(column.to_frame())[0] or column.nunique() == 2
    trees = (ExtraTreesClassifier if labels else ExtraTreesRegressor)(
        60, min_samples_leaf=2, max_features=0.5, random_state=0
    )
    known = np.flatnonzero(column.notna())
    return trees.fit(others[known], column.iloc[known]).predict(others[len(column) :])


def fit_selector(fold, **options):
    task = "regression" if fold.regression else "classification"
    selector = StandInSelector(AutoSelector(task=task, min_features=1, **options))
    return selector.fit(fold.train, fold.y_train)


def points_of(fold):
    """Return the points with each way to replace the lost column."""
    selector = fit_selector(fold)
    trial = Trial(fold, selector.selected_)
    points = {"Intact": trial.points(fold.test)}
    points["Plain fill"] = trial.points(trial.plain(fold.test, trial.lost))
    try:
        points["Stand-ins"] = trial.points(selector.transform(fold.test.drop(columns=trial.lost)))
    except InputError:  # none is offered, which leaves the user with the plain fill
        points["Stand-ins"] = points["Plain fill"]
    points[TREES] = trial.points(fold.test.assign(**{trial.lost: trees_on_all(fold, trial.lost)}))
    if fold.train.shape[1] <= MOST_IMPUTED_COLUMNS:
        numbered = Numbered(fold, trial.lost)
        for name, imputer in imputers().items():
            values = numbered.restore(imputer.fit(numbered.train).transform(numbered.test))
            points[name] = trial.points(fold.test.assign(**{trial.lost: values}))
    return points


def quality(folder, names):
    names = names or sorted(path.name[:-7] for path in folder.glob("*.csv.gz"))
    points = pd.DataFrame(
        {name: pd.DataFrame(map(points_of, folds_of(folder, name))).mean() for name in names}
    ).T[["Intact", "Plain fill", "Stand-ins", *imputers(), TREES]]
    points = points[points["Intact"] - points["Plain fill"] >= LEAST_LOSS]
    print_table(["Set", *points], points.round(1).itertuples())
    gains = points.sub(points["Plain fill"], axis=0)
    shares = gains.div(gains["Intact"], axis=0)
    print_table(
        [
            "Method",
            "Sets",
            "Won back, median set",
            "On the imputers' sets",
            "Worst set",
            "Sets over 1 point worse",
        ],
        (
            [
                name,
                shares[name].count(),
                f"{shares[name].median():.0%}",
                f"{shares.dropna()[name].median():.0%}",
                f"{gains[name].min():+.1f} ({gains[name].idxmin()})",
                (gains[name] < -1).sum(),
            ]
            for name in ["Stand-ins", *imputers(), TREES]
        ),
    )


def loans(folder, _):
    """Lose score_a and its copy, in each of four folds of all rows."""
    rows = []
    for fold in folds_of(folder, "loans", most_rows=None):
        selector = fit_selector(fold, keep=["score_a", "age"])
        trial = Trial(fold, selector.selected_)
        rest = fold.test.drop(columns=["score_a", "score_a_copy"])
        frames = fold.test, trial.plain(rest, "score_a"), selector.transform(rest)
        used = next(x for x in selector.stand_ins_["score_a"] if not x.duplicate)
        aucs = [f"{trial.points(frame) / 100:.3f}" for frame in frames]
        rows.append([*aucs, used.title, f"{used.fidelity:.2f}", len(selector.stand_ins_["age"])])
    print_table(["Intact", "Median", "Rebuilt", "From", "Fidelity", "Stand-ins of age"], rows)


def speed(folder, names):
    """Time ``transform`` on a quarter of each set, from pandas, with one kept column lost."""

    def rows():
        for name in names or TIMED_SETS:
            fold = folds_of(folder, name, most_rows=20_000)[0]
            selector = fit_selector(fold)
            lost = next(x for x, found in selector.stand_ins_.items() if found)
            rest, numbered = fold.test.drop(columns=lost), Numbered(fold, lost)
            ours = timed(partial(selector.transform, rest), 50)[0]
            iterative, nearest = (x.fit(numbered.train) for x in imputers().values())
            peers = (
                timed(partial(numbered.rebuild, iterative, rest, selector.selected_), 50)[0],
                timed(partial(iterative.transform, numbered.test), 50)[0],
                timed(partial(nearest.transform, numbered.test), 1, warm=False)[0],
            )
            job = f"{name}, {len(fold.test):,} x {fold.test.shape[1]}"
            many = rest.sample(LARGE_BATCH, replace=True, random_state=0)
            at_scale = timed(partial(iterative.transform, numbered.encode(many)), 3)[0]
            ratios = [x / ours for x in peers]
            ratios.append(at_scale / timed(partial(selector.transform, many))[0])
            yield job, f"{ours * 1e3:.2f} ms", *(f"{ratio:,.1f}x" for ratio in ratios)

    peers = "IterativeImputer, same job", "Its `transform` alone", "KNNImputer's alone"
    large = f"IterativeImputer's alone, {LARGE_BATCH:,} rows"
    print_table(("Table", "Ours", *peers, large), rows())


def main():
    parts = {part.__name__: part for part in (quality, loans, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--data", type=Path, required=True)
    options = parser.parse_intermixed_args()
    warnings.simplefilter("ignore")
    parts[options.part](options.data, options.names)


if __name__ == "__main__":
    main()
