"""The default selector's speed, growth and memory, and how it does on planted truth."""

import tracemalloc
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

from benchmarks.common import (
    SPEED_HEADERS,
    planted_table,
    print_table,
    read_set,
    run_part,
    speed_row,
    timed,
)
from benchmarks.quality_peers import boruta
from benchmarks.quality_scores import LEAKS
from roughcut import AutoSelector, read_table

DRIVERS = {
    *("score_a", "util", "income", "age", "emp_years"),
    *("mths_delinq", "purpose", "channel", "joint"),
}
PROXIES = {"income_month": "income", "score_b": "score_a", "grade": "score_a"}


def our_seconds(X, y, repeats=3):
    return timed(lambda: AutoSelector().fit(X, y), repeats)[0]


def speed():
    def rows():
        for shape in ((1000, 30), (100_000, 200)):
            X, y = planted_table(*shape)
            peer = timed(partial(lightgbm.LGBMClassifier(verbose=-1).fit, X, y), 2)[0]
            for form, selector in (
                ("default", AutoSelector()),
                ("quick", AutoSelector(verify=False)),
            ):
                seconds = timed(partial(selector.fit, X, y), 3)[0]
                yield speed_row(
                    "{:,} x {}, {}".format(*shape, form), "one LightGBM fit", peer, seconds
                )
            with_checks = timed(partial(AutoSelector().fit, X, y), 3)[0]
            without = timed(partial(AutoSelector().fit, X, y, groups=False), 3)[0]
            yield speed_row(
                "The same, default", "itself, with `groups=False`", without, with_checks
            )

    print_table(SPEED_HEADERS, rows())


def against_boruta():
    X, y = planted_table(5000, 100)
    peer = timed(lambda: boruta(pd.DataFrame(X), y, False, n_jobs=-1, max_iter=100), 1, warm=False)[
        0
    ]
    print_table(SPEED_HEADERS, [speed_row("5,000 x 100", "Boruta", peer, our_seconds(X, y))])


def growth():
    def rows():
        for small, large in (
            ((1000, 100), (10_000, 100)),
            ((10_000, 100), (100_000, 100)),
            ((100_000, 100), (1_000_000, 100)),
            ((2000, 200), (2000, 2000)),
            ((50_000, 200), (50_000, 2000)),
        ):
            before, after = (
                our_seconds(*planted_table(*shape), repeats=1) for shape in (small, large)
            )
            shapes = ["{:,} x {:,}".format(*shape) for shape in (small, large)]
            yield *shapes, f"{before:.2f} s", f"{after:.2f} s", f"{after / before:.1f}x"

    print_table(("From", "To", "Before", "After", "Growth"), rows())
    X, y = planted_table(1_000_000, 100)
    tracemalloc.start()
    AutoSelector().fit(X, y)
    extra = tracemalloc.get_traced_memory()[1]
    print(f"Peak memory at 1,000,000 x 100: {1 + extra / X.nbytes:.2f}x the input's.")


def shuffled_targets(folder, copies):
    empty = []
    for name in ("wdbc", "credit-g", "vehicle", "sonar", "auto-price", "colon", "vote", "pima"):
        X, y = read_set(folder, name)
        rows = np.arange(len(X)).repeat(copies)
        for seed in range(25):
            shuffled = np.random.default_rng(seed).permutation(y.to_numpy())
            empty.append(not AutoSelector().fit(X.iloc[rows], shuffled[rows]).selected_)
    return f"{sum(empty)} of {len(empty)}"


def xor_found():
    found = 0
    for seed in range(30):
        X = np.random.default_rng(seed).normal(size=(2000, 202))
        y = (X[:, 0] > 0) ^ (X[:, 1] > 0)
        found += {0, 1} <= set(AutoSelector().fit(X > 0 if seed % 2 else X, y).selected_)
    return f"{found} of 30"


def noise_kept():
    kept = []
    for seed in range(60):
        n_rows, n_columns = [(200, 500), (500, 50), (2000, 100)][seed % 3]
        X, y = make_classification(
            n_rows, n_columns, n_informative=5, n_redundant=3, shuffle=False, random_state=seed
        )
        kept += AutoSelector().fit(X, y).selected_
    return f"{sum(column >= 8 for column in kept)} of {len(kept)}"


def loans(folder):
    """Try ten seeds, on the table as pandas reads it and as the command line does."""
    path = Path(folder) / "loans.csv.gz"
    flagged, complete = [], []
    for table, seed in product((pd.read_csv(path), read_table(path)), range(10)):
        told = " ".join(AutoSelector(random_state=seed).fit(table, "default").result_.warnings)
        flagged.append(all(leak in told for leak in LEAKS))
        kept = AutoSelector(exclude=LEAKS, random_state=seed).fit(table, "default").selected_
        complete.append(len(kept) <= 11 and {PROXIES.get(x, x) for x in kept} >= DRIVERS)
    yield "Runs on loans that flag both leaks", f"{sum(flagged)} of {len(flagged)}"
    found = f"{sum(complete)} of {len(complete)}"
    yield "Runs without those that keep all nine drivers, in at most 11 columns", found


def truth(folder):
    def rows():
        yield "Shuffled targets that give an empty selection", shuffled_targets(folder, 1)
        yield "The same with every row tripled", shuffled_targets(folder, 3)
        yield "XOR found among 200 noise columns, 2,000 rows", xor_found()
        yield "Kept columns that are noise", noise_kept()
        yield from loans(folder)

    with warnings.catch_warnings(action="ignore"):
        print_table(("Check", "Result"), rows())


if __name__ == "__main__":
    run_part(__doc__, speed=speed, boruta=against_boruta, growth=growth, truth=truth)
