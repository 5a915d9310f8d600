"""AttributeClustering: planted groups, the paper's curves, speed and memory.

python -m benchmarks.groups {planted,paper,speed,memory}
"""

import resource
import sys
import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import adjusted_rand_score

from benchmarks.common import SPEED_HEADERS, planted_table, print_table, speed_row, timed
from roughcut import AttributeClustering


def planted_groups(n_rows, n_groups=8, noise=0.3, seed=0):
    """Return groups of five noisy copies, one squared and one cut into words, and their labels."""
    rng = np.random.default_rng(seed)
    columns = {}
    for group in range(n_groups):
        copies = rng.normal(size=n_rows) + noise * rng.normal(size=(5, n_rows))
        columns |= {f"g{group}_{copy}": copies[copy] for copy in range(3)}
        columns[f"g{group}_squared"] = copies[3] ** 2
        words = rng.permutation(["ash", "elm", "fir", "oak"])
        columns[f"g{group}_text"] = words[np.digitize(copies[4], [-0.7, 0, 0.7])]
    return pd.DataFrame(columns), np.repeat(np.arange(n_groups), 5)


def planted():
    def row(n_rows, noise):
        tables = [planted_groups(n_rows, noise=noise, seed=seed) for seed in range(5)]
        methods = AttributeClustering(), AttributeClustering.as_published(8)
        scores = [
            [adjusted_rand_score(truth, x.fit(X).labels_) for X, truth in tables] for x in methods
        ]
        return f"{n_rows:,}", noise, *(f"{np.mean(x):.2f} ({min(x):.2f})" for x in scores)

    sizes = [(n_rows, noise) for n_rows in (500, 5000, 100_000) for noise in (0.3, 0.5, 0.8)]
    print_table(["Rows", "Noise", "Default", "As published, given 8"], (row(*x) for x in sizes))


def paper():
    """Average 100 single random starts on WDBC, and on WDBC with each column shuffled."""
    X = load_breast_cancer().data
    shuffled = np.random.default_rng(0).permuted(X, axis=0)

    def cell(data, k, binning):
        method = partial(AttributeClustering.as_published, k, binning=binning, n_init=1)
        fits = [method(random_state=seed).fit(data) for seed in range(100)]
        means = np.mean([(x.avg_intra_distance_, x.avg_intra_similarity_) for x in fits], axis=0)
        return f"{means[0]:.2f} / {means[1]:.3f}"

    print_table(
        ["Groups", "Equal width", "Equal frequency", "Width, shuffled", "Frequency, shuffled"],
        (
            [k, *(cell(data, k, x) for data in (X, shuffled) for x in ("width", "frequency"))]
            for k in (2, 3, 6, 9, 12)
        ),
    )


def speed():
    from varclushi import VarClusHi

    def rows():
        rng = np.random.default_rng(0)
        truth = np.arange(200) % 20
        grouped = rng.normal(size=(10_000, 20))[:, truth] + 0.5 * rng.normal(size=(10_000, 200))
        for title, X in (
            ("20 planted groups", grouped),
            ("standard", planted_table(10_000, 200)[0]),
        ):
            frame = pd.DataFrame(X).add_prefix("x")
            peer = timed(lambda frame=frame: VarClusHi(frame, maxclus=20).varclus(), 2)[0]
            for size in (20, None):
                ours, fitted = timed(partial(AttributeClustering(size).fit, frame))
                assert X is not grouped or adjusted_rand_score(truth, fitted.labels_) == 1
                job = f"10,000 x 200, {title}, `n_clusters={size}`"
                yield speed_row(job, "fast-varclushi, 20 clusters", peer, ours)

    print_table(SPEED_HEADERS, rows())


def memory():
    rng = np.random.default_rng(0)
    truth = np.arange(10_000) % 500
    X = rng.normal(size=(2000, 500))[:, truth]
    X += rng.normal(scale=0.5, size=X.shape)
    seconds, fitted = timed(partial(AttributeClustering().fit, X), 1, warm=False)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    score = adjusted_rand_score(truth, fitted.labels_)
    print(f"2,000 x 10,000 in 500 groups: {seconds:.1f} s, peak {peak:.2f} GB, ARI {score:.2f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[1:] or ("memory", "planted", "paper", "speed"):
        {part.__name__: part for part in (planted, paper, speed, memory)}[name]()
