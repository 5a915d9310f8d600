"""Rough and fuzzy-rough sets straight from their definitions, on dense matrices."""

from collections import Counter, defaultdict
from itertools import combinations
from math import log

import numpy as np


def cmeans(points, centers, m=2.0):
    before = 0
    for _ in range(100_000):
        distances = np.maximum(np.linalg.norm(points[:, None] - centers, axis=2), 1e-30)
        u = 1 / ((distances[:, :, None] / distances[:, None]) ** (2 / (m - 1))).sum(axis=2)
        centers = (u**m).T @ points / (u**m).sum(axis=0)[:, None]
        if np.abs(u - before).max() < 1e-9:
            break
        before = u
    return centers, u


def column_cmeans(x, c, m=2.0):
    c = min(c, len(set(x)))
    return cmeans(x[:, None], x.min() + np.ptp(x) * (np.arange(c)[:, None] + 0.5) / c, m)


def similarity(x, relation, c=3, a=0.5, b=0.0, membership="vector"):
    present = np.isfinite(x)
    alike = ((x[:, None] == x) | np.outer(np.isnan(x), np.isnan(x))).astype(float)
    x = x[present]
    if relation == "nominal" or len(set(x)) < 2:
        return alike
    apart, sigma = np.abs(x[:, None] - x), x.std(ddof=1)
    if relation == "fcm":
        u = column_cmeans(x, c)[1]
        if membership == "largest":
            u = u.max(axis=1)
            t, least = np.abs(u[:, None] - u), np.minimum(u[:, None], u)
        else:
            t, least = np.abs(u[:, None] - u).sum(2) / 2, np.minimum(u[:, None], u).sum(2)
        among = (a - a * t + b * least) / (a - (a - 1) * t + b * least)
    else:
        among = {
            "triangular": np.maximum(0, 1 - apart / sigma),
            "linear": 1 - apart / np.ptp(x),
            "gaussian": np.exp(-(apart**2) / (2 * sigma**2)),
        }[relation]
    alike[np.ix_(present, present)] = among
    return alike


def combine(matrices, t_norm, n_rows):
    joint = np.ones((n_rows, n_rows))
    for matrix in matrices:
        joint = {
            "lukasiewicz": lambda r, s: np.maximum(0, r + s - 1),
            "min": np.minimum,
            "product": np.multiply,
        }[t_norm](joint, matrix)
    return joint


def imply(r, s, implicator):
    return {
        "lukasiewicz": np.minimum(1, 1 - r + s),
        "kleene_dienes": np.maximum(1 - r, s),
        "zadeh": np.maximum(1 - r, np.minimum(r, s)),
        "mamdani": np.minimum(r, s),
    }[implicator]


def soft_least(implied, owa):
    return np.sort(implied)[:, : len(owa)] @ owa / sum(owa)


def first_best(scores):
    return next(j for j, score in scores.items() if score >= max(scores.values()) - 1e-12)


def fuzzy_search(matrices, decision, t_norm, rule="full", implicator="lukasiewicz", owa=(1,)):
    """Return the columns in order, and the dependency after each."""
    n = len(decision)

    def implied(columns):
        return imply(combine([matrices[j] for j in columns], t_norm, n), decision, implicator)

    def gamma(columns):
        return soft_least(implied(columns), owa).mean()

    kept, best = [], gamma(range(len(matrices)))
    while gamma(kept) < best - 1e-12:
        now = gamma(kept)
        scores = {j: gamma([*kept, j]) for j in range(len(matrices)) if j not in kept}
        if max(scores.values()) <= now + 1e-12:
            scores = {j: implied([*kept, j]).mean() for j in scores}
        kept.append(first_best(scores))
        rows = {"gap": n * (best - gamma(kept)), "gain": n * (gamma(kept) - now), "full": 1}
        if rows[rule.removesuffix("_drop")] < 1 - 1e-9:
            kept = kept[:-1] if rule.endswith("drop") and len(kept) > 1 else kept
            break
    return kept, [gamma(kept[: size + 1]) for size in range(len(kept))]


def disorder(X, y, columns, measure):
    blocks = defaultdict(Counter)
    for row, label in zip(X[:, list(columns)].tolist(), y, strict=True):
        blocks[tuple(row)][label] += 1
    if measure == "relative_dependency":
        return -len(y) * len(blocks) / sum(map(len, blocks.values()))
    of_block = {
        "entropy": lambda n, counts: -sum(c * log(c / n) for c in counts),
        "gini": lambda n, counts: n * (1 - sum((c / n) ** 2 for c in counts)),
        "positive_region": lambda n, counts: n * (len(counts) > 1),
        "conflicts": lambda n, counts: sum(c * (n - c) for c in counts),
    }[measure]
    return sum(of_block(block.total(), block.values()) for block in blocks.values())


def settled(X, y, columns, precision=1.0):
    """Flag the rows of whose equals this share has one class."""
    rows = X[:, list(columns)]
    counts = [Counter(y[(rows == row).all(axis=1)].tolist()) for row in rows]
    return [max(own.values()) / own.total() >= precision for own in counts]


def all_reducts(X, y):
    width, found = X.shape[1], []
    whole = settled(X, y, range(width))
    for columns in (x for size in range(width + 1) for x in combinations(range(width), size)):
        if not any(set(x) <= set(columns) for x in found) and settled(X, y, columns) == whole:
            found.append(columns)
    return found


def is_reduct(X, y, columns, measure, tolerance=0.0):
    measure = measure.replace("relative_dependency", "positive_region")
    none, own, every = (disorder(X, y, x, measure) for x in ([], columns, range(X.shape[1])))
    return own <= every + tolerance * (none - every) + 1e-9


def greedy_reduct(X, y, measure, tolerance=0.0):
    kept = []
    while not is_reduct(X, y, kept, measure, tolerance):
        free = [j for j in range(X.shape[1]) if j not in kept and len(set(X[:, j])) > 1]
        scores = {j: -disorder(X, y, [*kept, j], measure) / len(y) for j in free}
        if max(scores.values()) <= -disorder(X, y, kept, measure) / len(y) + 1e-12:
            scores = {j: -disorder(X, y, [*kept, j], "conflicts") for j in free}
        kept.append(first_best(scores))
    for column in kept[::-1]:
        if is_reduct(X, y, rest := [j for j in kept if j != column], measure, tolerance):
            kept = rest
    return kept
