"""Reducts and c-means beside their peers, with equal results checked."""

import argparse
import json
import subprocess
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import (
    SPEED_HEADERS,
    five_levels,
    planted_table,
    print_table,
    speed_row,
    timed,
)
from roughcut import FuzzyCMeans, FuzzyRoughSelector, ReductSelector, dependency


def run_peer(python, job, X, y):
    with tempfile.TemporaryDirectory() as folder:
        np.savez(table := Path(folder) / "table.npz", X=X, y=y)
        command = [python, Path(__file__).with_name("rough_peers.py"), job, table]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def peak_megabytes(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def fuzzy_rough(python):
    X, y = planted_table(2000, 30)
    peer_seconds, picks = run_peer(python, "frfs", X, y)
    seconds, selector = timed(lambda: FuzzyRoughSelector.as_published("frfs").fit(X, y), 20)
    assert sorted(selector.selected_) == picks
    yield speed_row("FRFS, 2,000 x 30", "fuzzy-rough-learn", peer_seconds, seconds)
    large = planted_table(100_000, 50)
    for method in ("frfs", "c-frfs"):
        selector = FuzzyRoughSelector.as_published(method).fit(X, y)
        seconds, _ = timed(fit := partial(selector.fit, *large), 1, warm=False)
        job = f"{method.upper()}, 100,000 x 50 ({peak_megabytes(fit):.0f} MB of arrays)"
        yield speed_row(job, "the same, at 2,000 x 30", peer_seconds, seconds)


def gini_reduct(python, n_rows, n_columns):
    X, y = planted_table(n_rows, n_columns)
    X = five_levels(X)
    peer_seconds, picks = run_peer(python, "gini", X, y)
    seconds, selector = timed(lambda: ReductSelector.as_published("gini").fit(X, y))
    # Many columns tie for the last place: any that parts the last few rows.
    assert set(selector.selected_[:-1]) < set(picks)
    assert len(selector.selected_) == len(picks)
    assert dependency(X, y, selector.selected_) == dependency(X, y, picks) == 1
    job = f"Gini reduct, {n_rows:,} x {n_columns}, 5 levels"
    return speed_row(job, "scikit-rough", peer_seconds, seconds)


def cmeans(python):
    X, y = planted_table(100_000, 20)
    peer_seconds, centers = run_peer(python, "cmeans", X, y)
    seconds, fits = timed(lambda: [FuzzyCMeans(3).fit(column[:, None]) for column in X.T])
    np.testing.assert_allclose([fit.cluster_centers_[:, 0] for fit in fits], centers, atol=1e-4)
    job = "c-means on each column of 100,000 x 20, c = 3"
    return speed_row(job, "fuzzy-c-means", peer_seconds, seconds)


def rows(python):
    yield from fuzzy_rough(python)
    yield gini_reduct(python, 100_000, 100)
    yield gini_reduct(python, 1_000_000, 50)
    yield cmeans(python)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", required=True, help="a Python with requirements-rough.txt")
    print_table(SPEED_HEADERS, rows(parser.parse_args().peers))
