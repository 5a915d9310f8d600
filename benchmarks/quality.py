"""What models score on the columns that each selector picks, with selection inside each fold.

``--data`` is a folder of NAME.csv.gz tables whose last column is the target; it is a numeric target
if it is named ``target``. ``--cache`` keeps the peers' picks and all scores between runs.
"""

import argparse
import warnings
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory, Parallel, delayed

from benchmarks import quality_peers, quality_scores
from benchmarks.common import print_table
from benchmarks.quality_scores import N_FOLDS
from roughcut import AutoSelector

KEPT_APART = (
    *("ames", "cylinder-bands", "bands", "ctg", "ctg-nsp", "dermatology", "forest-cover-sample"),
    *("hepatitis", "leaf", "mushroom", "prostate-ge", "satimage", "spambase", "vehicle"),
)
SIZES = (3, 5, 10)
OURS = "AutoSelector"
PEERS = list(quality_peers.RANKERS)
folds_of = lru_cache(2)(quality_scores.folds_of)


def peer_picks(folder, name, number, peer):
    fold = folds_of(folder, name)[number]
    select = quality_peers.boruta if peer == "Boruta" else quality_peers.RANKERS[peer]
    return select(fold.train, fold.y_train, fold.regression)


def subset_points(folder, name, number, columns):
    return quality_scores.score(folds_of(folder, name)[number], columns)


def our_picks(folder, name, number, size):
    fold = folds_of(folder, name)[number]
    selector = AutoSelector(
        size, task="regression" if fold.regression else "classification", n_jobs=1
    )
    return selector.fit(fold.train, fold.y_train).get_support(indices=True).tolist()


def measure(folder, name, cache, method, size):
    """Return a method's mean points and mean number of columns on one table."""
    memory = Memory(cache, verbose=0)
    points, widths = [], []
    with warnings.catch_warnings(action="ignore"):
        for number in range(N_FOLDS):
            if method == OURS:
                picks = our_picks(folder, name, number, size)
            elif method == "All columns":
                picks = range(folds_of(folder, name)[0].train.shape[1])
            else:
                picks = memory.cache(peer_picks)(folder, name, number, method)[:size]
            columns = tuple(sorted(map(int, picks)))
            points.append(memory.cache(subset_points)(folder, name, number, columns).mean())
            widths.append(len(columns))
    return np.mean(points), np.mean(widths)


def run_set(folder, name, cache, automatic_peers):
    """Measure one table: fixed sizes, and the automatic size."""
    row = {}
    for method in (OURS, *PEERS):
        row[method] = np.mean([measure(folder, name, cache, method, size)[0] for size in SIZES])
    for method in (OURS, "All columns", *automatic_peers):
        row[f"{method} points"], row[f"{method} size"] = measure(folder, name, cache, method, None)
    return row


def report(title, results, automatic_peers):
    print(f"### {title} ({len(results)} sets)\n")
    means = results.mean()
    best = max(PEERS, key=means.get)
    print_table((OURS, *PEERS), [[f"{means[method]:.2f}" for method in (OURS, *PEERS)]])
    print(f"Lead over the best peer ({best}): {means[OURS] - means[best]:+.2f} points.\n")
    print_table(
        ("Automatic size", "Mean points", "Median share of columns"),
        (
            (
                x,
                f"{means[f'{x} points']:.2f}",
                f"{(results[f'{x} size'] / results['All columns size']).median():.2f}",
            )
            for x in (OURS, "All columns", *automatic_peers)
        ),
    )
    print_table(
        ("Set", "Ours", "Best peer there", "Lead", "Automatic size", "Its points", "All columns"),
        (
            (
                name,
                f"{row[OURS]:.1f}",
                f"{row[PEERS].max():.1f} {row[PEERS].idxmax()}",
                f"{row[OURS] - row[PEERS].max():+.1f}",
                f"{row[f'{OURS} size']:.1f} of {row['All columns size']:.0f}",
                f"{row[f'{OURS} points']:.1f}",
                f"{row['All columns points']:.1f}",
            )
            for name, row in results.iterrows()
        ),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--cache", type=Path)
    parser.add_argument("--sets", nargs="*", help="by default, all of 14 or more columns")
    parser.add_argument("--boruta", action="store_true", help="add Boruta, which is slow")
    parser.add_argument("--jobs", type=int, default=-1)
    given = parser.parse_args()
    names = given.sets or [
        path.name.removesuffix(".csv.gz")
        for path in sorted(given.data.glob("*.csv.gz"))
        if pd.read_csv(path, nrows=0).shape[1] > 14
    ]
    automatic_peers = ["Boruta"] * given.boruta
    rows = Parallel(given.jobs)(
        delayed(run_set)(given.data.resolve(), name, given.cache, automatic_peers) for name in names
    )
    results = pd.DataFrame(rows, index=names)
    apart = results.index.isin(KEPT_APART)
    for title, part in (("Kept apart from tuning", results[apart]), ("Others", results[~apart])):
        if len(part):
            report(title, part, automatic_peers)


if __name__ == "__main__":
    from benchmarks.quality import main as imported_main  # so that workers and the cache find it

    imported_main()
