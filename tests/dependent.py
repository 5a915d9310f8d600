"""Tables whose rows depend on each other. The target follows ``x0`` if ``driven``, else nothing."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

WIDTH = 12


def _series(rng, n, memory):
    values = lfilter([1], [1, -memory], rng.normal(size=(n, WIDTH + 1)), axis=0)
    return values / values.std(axis=0)


def _subjects(rng, n, size, spread):
    """Columns vary a little within a subject, and the target's own part not at all."""
    subject = rng.permutation(n) // size
    values = rng.normal(size=(subject.max() + 1, WIDTH + 1))[subject]
    values[:, :WIDTH] += rng.normal(0, spread, (n, WIDTH))
    return values, subject


KINDS = (
    *("independent", "random walks", "slow series", "shuffled series with dates"),
    *("subjects", "subjects with a key", "subjects in runs", "join", "oversampled"),
)


def drawn_table(kind, n, seed, driven=False):
    rng, extra = np.random.default_rng(seed), {}
    if kind in ("independent", "oversampled"):
        values = rng.normal(size=(n, WIDTH + 1))
    elif "series" in kind or "walks" in kind:
        values = _series(rng, n, 1 if "walks" in kind else 0.95)
        if "dates" in kind:
            order = rng.permutation(n)
            values, extra = values[order], {"day": pd.date_range("2001", periods=n)[order]}
    else:
        size, spread = {"join": (4, 0), "subjects": (8, 0.15)}.get(kind, (8, 0.6))
        values, subject = _subjects(rng, n, size, spread)
        if kind == "join":
            values[:, WIDTH - 3 : WIDTH] = rng.normal(size=(n, 3))
        if "key" in kind:
            extra = {"person": [f"p{x}" for x in subject]}
        if "runs" in kind:
            values = values[np.argsort(subject)]
    X = pd.DataFrame(values[:, :WIDTH]).add_prefix("x").assign(**extra)
    y = values[:, WIDTH] + 1.5 * driven * values[:, 0]
    if kind == "oversampled":
        rare = np.argsort(-y)[: n // 16]
        copies = X.iloc[rng.choice(rare, n)] + rng.normal(0, 0.05, (n, WIDTH))
        y = np.append(np.isin(np.arange(n), rare), np.ones(n, bool))
        return pd.concat([X, copies], ignore_index=True), y
    return X, y if seed % 2 else y > np.median(y)
