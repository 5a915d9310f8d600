"""The counting core beside praznik, on 5-level columns, with equal results checked."""

import numpy as np

from benchmarks.common import (
    SPEED_HEADERS,
    five_levels,
    planted_table,
    print_table,
    speed_row,
    timed,
)
from benchmarks.praznik import run_praznik
from roughcut import InformationSelector, pairwise


def all_pairs(n_rows, n_columns):
    X, y = planted_table(n_rows, n_columns)
    X = five_levels(X)
    peer_seconds, nats = run_praznik("miMatrix(X, zeroDiag = FALSE)", X, y, np.ones(n_columns), 3)
    seconds, bits = timed(lambda: pairwise(X))
    np.testing.assert_allclose(bits.ravel() * np.log(2), nats, atol=1e-10)
    job = f"`pairwise`, {n_rows:,} x {n_columns:,}"
    return speed_row(job, "praznik `miMatrix`", peer_seconds, seconds)


def greedy(criterion):
    X, y = planted_table(100_000, 200)
    X = five_levels(X)
    name = criterion.upper()
    peer_seconds, picks = run_praznik(f"{name}(X, Y, 20)$selection", X, y, np.ones(200), 10)
    seconds, selector = timed(lambda: InformationSelector(criterion, n_features=20).fit(X, y), 10)
    assert selector.selected_ == (picks - 1).tolist()
    return speed_row(f"{name}, 20 of 100,000 x 200", f"praznik `{name}`", peer_seconds, seconds)


def rows():
    yield all_pairs(100_000, 200)
    yield all_pairs(1000, 5000)
    yield greedy("jmi")
    yield greedy("mrmr")
    yield greedy("cmim")


if __name__ == "__main__":
    print_table(SPEED_HEADERS, rows())
