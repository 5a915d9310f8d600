"""The longest waits: reports beside their fit, wide frames, and very wide or tall tables.

Usage: python -m benchmarks.waits reports --data DIR | frames | wide | tall

Times are CPU seconds on one thread, so a busy machine changes them little.
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from sklearn.cluster import KMeans
from sklearn.feature_selection import f_classif
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import KBinsDiscretizer

import roughcut
from benchmarks.common import print_table, read_set, run_part


def spent(job, *arguments):
    """Return the CPU seconds of one call, as text."""
    start = time.process_time()
    job(*arguments)
    return f"{time.process_time() - start:.3g} s"


def shifted(n_rows, n_columns):
    """Return normal columns, of which five differ between two classes."""
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(n_rows, n_columns)), rng.permutation(n_rows) % 2
    X[:, :5] += y[:, None] * np.linspace(1, 2, 5) * (2 if n_rows < 100 else 1)
    return X, y


def page(selector):
    return selector.report().html


def reports(folder):
    def rows():
        for name in ("credit-g", "credit-g", "wdbc", "loans", "ames", "adult", "prostate-ge"):
            X, y = read_set(folder, name)
            row = [name, "{:,} x {:,}".format(*X.shape)]
            for selector in (
                roughcut.AutoSelector(n_jobs=1),
                roughcut.InformationSelector(n_jobs=1),
            ):
                row += [spent(selector.fit, X, y), spent(page, selector)]
            yield row

    found = rows()
    next(found)  # to warm up
    print_table(("Table", "Shape", "Default fit", "Report", "CMIM fit", "Report"), found)


def frames():
    def rows(n_columns):
        X, y = shifted(50, n_columns)
        named = pd.DataFrame(X).add_prefix("x")
        jobs = (
            (roughcut.Discretizer(n_jobs=1), KBinsDiscretizer(10, encode="ordinal"), "transform"),
            (roughcut.PatternClassifier(n_jobs=1), KNeighborsClassifier(), "predict"),
            (roughcut.DivisiveClustering(2, n_jobs=1), KMeans(2, random_state=0), "predict"),
        )
        for ours, peer, call in jobs:
            ours.fit(named, y), peer.fit(named, y)
            tables = (X, named, pl.from_pandas(named))
            times = [spent(getattr(model, call), x) for model in (ours, peer) for x in tables]
            yield f"`{type(ours).__name__}.{call}`", *times[:3], type(peer).__name__, *times[3:]

    list(rows(100))
    libraries = ("NumPy", "pandas", "polars")
    print_table(("50 x 20,000", *libraries, "Peer", *libraries), rows(20_000))


def wide():
    def rows(n_columns, path):
        X, y = shifted(50, n_columns)
        selector = roughcut.InformationSelector(n_jobs=1)
        yield "`f_classif`", spent(f_classif, X, y)
        yield "CMIM `fit`", spent(selector.fit, X, y)
        yield "`report`", spent(page, selector)
        yield "`save`", spent(selector.save, path)
        yield "`load`", spent(roughcut.load, path)
        yield "`stability`", spent(roughcut.stability, selector, X, y)
        yield "`compare`, 5 folds", spent(partial(roughcut.compare, repeats=1), X, y, [selector])

    with tempfile.TemporaryDirectory() as folder:
        list(rows(100, Path(folder, "saved.json")))
        print_table(("50 x 500,000", "Time"), rows(500_000, Path(folder, "saved.json")))


def tall():
    selector = roughcut.FuzzyRoughSelector(n_jobs=1)
    selector.fit(*shifted(20_000, 10))
    sizes = (20_000, 200_000, 2_000_000)
    rows = (
        (f"{n:,} x 10", spent(selector.fit, *shifted(n, 10)), selector.selected_) for n in sizes
    )
    print_table(("`FuzzyRoughSelector`", "Time", "Kept"), rows)


if __name__ == "__main__":
    run_part(__doc__, reports=reports, frames=frames, wide=wide, tall=tall)
