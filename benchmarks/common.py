"""Tables, timing and printing that the benchmarks share."""

import argparse
import inspect
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import make_classification
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline


def planted_table(n_rows, n_columns, seed=0):
    """Return the standard table: 10 informative and 10 redundant columns among noise."""
    return make_classification(
        n_rows, n_columns, n_informative=10, n_redundant=10, random_state=seed
    )


def five_levels(X):
    """Cut each column at its quintiles into a row-major int32 array."""
    codes = np.zeros(X.shape, np.int32)
    for cut in np.quantile(X, [0.2, 0.4, 0.6, 0.8], axis=0):
        codes += cut < X
    return codes


def read_set(folder, name):
    """Return the columns and the target (the last column) of ``folder/name.csv.gz``."""
    frame = pd.read_csv(Path(folder) / f"{name}.csv.gz", keep_default_na=False, na_values=[""])
    return frame.iloc[:, :-1], frame.iloc[:, -1]


def classification_sets(folder):
    """Name the folder's tables whose target is ``class``."""
    names = sorted(path.name.removesuffix(".csv.gz") for path in Path(folder).glob("*.csv.gz"))
    return [x for x in names if "class" in pd.read_csv(Path(folder) / f"{x}.csv.gz", nrows=0)]


def read_sample(folder, name, most_rows):
    """Return some shuffled rows of a table, and their classes as numbers."""
    X, y = read_set(folder, name)
    rows = np.random.default_rng(0).permutation(len(y))[:most_rows]
    return X.iloc[rows], y.factorize(sort=True)[0][rows]


def as_numbers(text_encoder, *scaling):
    """Return the preparation that scikit-learn's models need."""
    numbers = make_pipeline(SimpleImputer(strategy="median"), *scaling)
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=text_encoder,
        sparse_threshold=0,
    )


def timed(job, repeats=5, warm=True):
    """Return the least seconds of some runs, after one to warm up, and the job's result."""
    if warm:
        job()
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def print_table(headers, rows):
    """Print a Markdown table, each row as soon as it is known."""
    print(f"| {' | '.join(headers)} |\n|{'---|' * len(headers)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()


def with_mean(rows, digits=1):
    """Format (name, figures) rows, and end with the mean of each column."""
    seen = []
    for name, figures in rows:
        seen.append(figures)
        yield name, *(f"{x:.{digits}f}" for x in figures)
    yield "**Mean**", *(f"**{x:.{digits}f}**" for x in np.mean(seen, axis=0))


def speed_row(job, peer, peer_seconds, our_seconds):
    """Return a row for ``SPEED_HEADERS``."""
    ratio = peer_seconds / our_seconds
    return job, peer, f"{peer_seconds:.3g} s", f"{our_seconds:.3g} s", f"{ratio:.1f}x"


SPEED_HEADERS = ("Job", "Peer", "Peer's time", "Ours", "Ratio")


def run_part(description, **parts):
    """Run the part that the command line names. One that takes a folder gets ``--data``."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--data", metavar="DIR", help="the folder of NAME.csv.gz files")
    given = parser.parse_args()
    part = parts[given.part]
    needs_data = bool(inspect.signature(part).parameters)
    if needs_data and given.data is None:
        parser.error(f"{given.part} needs --data")
    warnings.simplefilter("ignore", UserWarning)  # such as classes with fewer rows than folds
    return part(given.data) if needs_data else part()
