"""Metafeatures beside polars with NumPy, and divisive clustering beside two k-modes packages."""

import math

import numpy as np
import polars as pl
from kluster_fudge import KModes as FudgeKModes
from kmodes.kmodes import KModes
from sklearn.metrics import adjusted_rand_score

from benchmarks.common import SPEED_HEADERS, planted_table, print_table, speed_row, timed
from roughcut import DivisiveClustering, metafeatures


def polars_metafeatures(frame, with_median=True):
    """Compute the five with polars' statistics, and NumPy's histogram and matrix product."""
    n, every = frame.height, pl.all()
    parts = [every.min(), every.max(), every.mean(), every.std(), every.skew(), every.kurtosis()]
    parts.append(every.median() if with_median else every.mean())
    found = frame.select(part.name.suffix(f"/{i}") for i, part in enumerate(parts))
    low, high, mean, deviation, skew, kurtosis, centre = found.to_numpy().reshape(7, -1)
    n_bins, X = math.isqrt(n), frame.to_numpy()
    entropy = []
    for column, start, stop in zip(X.T, low, high, strict=True):
        bins = np.minimum(((column - start) / (stop - start) * n_bins).astype(np.intp), n_bins - 1)
        counts = np.bincount(bins)
        entropy.append(math.log(n) - counts @ np.log(np.maximum(counts, 1)) / n)
    r = (X.T @ X - n * np.outer(mean, mean)) / (n - 1) / np.outer(deviation, deviation)
    shrink = (n - 1) / n
    return np.column_stack(
        [
            np.abs(skew) * shrink**1.5,
            np.abs((kurtosis + 3) * shrink**2 - 3),
            deviation / (centre - low),
            entropy,
            (np.abs(r).sum(axis=1) - 1) / (len(r) - 1),
        ]
    )


def metafeature_rows():
    X = planted_table(1_000_000, 50)[0]
    frame = pl.DataFrame(X)
    peer_seconds, expected = timed(lambda: polars_metafeatures(frame), 3)
    for name, data in (("frame", frame), ("array", X)):
        seconds, found = timed(lambda data=data: metafeatures(data))
        np.testing.assert_allclose(found.drop("column").to_numpy(), expected, atol=1e-9)
        job = f"`metafeatures`, 1,000,000 x 50 {name}"
        yield speed_row(job, "polars and NumPy", peer_seconds, seconds)
        if data is frame:
            without, _ = timed(lambda: polars_metafeatures(frame, with_median=False), 3)
            yield speed_row(job, "the same without the median", without, seconds)


def planted_categories(n_rows, n_columns, n_clusters, noise=0.3, levels=5):
    """Return rows that copy their cluster's pattern, but for a share of random cells."""
    rng = np.random.default_rng(0)
    y = rng.integers(n_clusters, size=n_rows)
    X = rng.integers(levels, size=(n_clusters, n_columns))[y]
    return np.where(rng.random(X.shape) < noise, rng.integers(levels, size=X.shape), X), y


def clustering_rows():
    X, y = planted_categories(100_000, 22, 8)
    seconds, labels = timed(lambda: DivisiveClustering(8).fit_predict(X))
    job = f"8 clusters of 100,000 x 22 (ARI {adjusted_rand_score(y, labels):.3f})"
    for name, peer, repeats in (
        ("kluster-fudge", FudgeKModes(8, n_init=1), 5),
        ("kmodes", KModes(8, init="Cao", n_init=1), 1),
    ):
        peer_seconds, found = timed(lambda peer=peer: peer.fit_predict(X), repeats, repeats > 1)
        name = f"{name} (ARI {adjusted_rand_score(y, found):.3f})"
        yield speed_row(job, name, peer_seconds, seconds)


if __name__ == "__main__":
    print_table(
        SPEED_HEADERS, (row for rows in (metafeature_rows, clustering_rows) for row in rows())
    )
