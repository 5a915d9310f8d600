"""Clusters against known classes: DivisiveClustering, and k-means after MetafeatureSelector."""

import argparse
import math

import numpy as np
import pandas as pd
from kmodes.kmodes import KModes
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.common import (
    as_numbers,
    classification_sets,
    five_levels,
    print_table,
    read_sample,
    read_set,
)
from roughcut import DivisiveClustering, MetafeatureSelector, purity

CATEGORICAL = (
    "zoo soybean-small soybean-large mushroom vote breast-cancer-wisconsin dermatology splice"
)
BINNED = "optdigits pendigits satimage leaf"
# Those of the metafeature paper's 21 tables that the data folder holds.
NUMERIC = (
    "bands breast-tissue ctg dermatology heart-statlog hepatitis leaf madelon magic optdigits "
    "pendigits saheart satimage sonar vehicle waveform-21 wdbc wine wine-quality-white"
)
ALPHA, RANDOM_DROPS = 0.25, 5
MOST_ROWS = 2000


def as_codes(frame):
    return np.column_stack([pd.factorize(frame[name], sort=True)[0] for name in frame])


def with_mean(names, measure):
    """Yield a row of figures for each table, and last their means."""
    figures = []
    for name in names.split():
        figures.append(measure(name))
        yield name, *(f"{x:.3f}" if isinstance(x, float) else x for x in figures[-1])
    yield "**mean**", *(f"**{x:.3f}**" for x in np.mean(figures, axis=0))


def clustering(folder):
    def measure(name):
        X, y = read_set(folder, name)
        X = pd.DataFrame(five_levels(X.to_numpy())) if name in BINNED.split() else X
        k, free = y.nunique(), DivisiveClustering().fit(X)
        labels = [
            KModes(k, init="Cao", n_init=1).fit_predict(as_codes(X)),
            DivisiveClustering(k).fit_predict(X),
            DivisiveClustering(k, reassign=False).fit_predict(X),
            free.labels_,
        ]
        return [*(adjusted_rand_score(y, found) for found in labels), free.n_clusters_, k]

    headers = ("Table", "kmodes", "Ours", "Rules alone", "Count not given", "Found", "Classes")
    for names in (CATEGORICAL, BINNED):
        print_table(headers, with_mean(names, measure))


def clustering_peers(X, k):
    """Return the labels of kmodes on five levels, and of k-means on scaled numbers and dummies."""
    numbers = X.select_dtypes("number").dropna(axis=1, how="all")
    levels = five_levels(numbers.fillna(numbers.median()).to_numpy(float))
    codes = np.column_stack([levels, *(pd.factorize(X[x])[0] for x in X if x not in numbers)])
    scaled = as_numbers(OneHotEncoder(), StandardScaler()).fit_transform(X)
    return [
        KModes(k, init="Cao", n_init=1).fit_predict(codes),
        KMeans(k, n_init=10, random_state=0).fit_predict(scaled),
    ]


def numeric_clustering(folder):
    def measure(name):
        X, y = read_sample(folder, name, MOST_ROWS)
        k = len(set(y))
        labels = [*clustering_peers(X, k), DivisiveClustering(k).fit_predict(X)]
        *peers, ours = (adjusted_rand_score(y, found) for found in labels)
        return [*peers, max(peers), ours]

    names = [x for x in classification_sets(folder) if x not in CATEGORICAL.split()]
    headers = ("Table", "kmodes", "k-means", "The better", "Ours")
    print_table(headers, with_mean(" ".join(names), measure))


def published(folder):
    def rows():
        for name, k in (("soybean-small", 4), ("zoo", 7), ("mushroom", 20)):
            X, y = read_set(folder, name)
            models = [DivisiveClustering.as_published(x, k) for x in ("mmr", "mamd")]
            labels = [model.fit_predict(X) for model in (*models, DivisiveClustering(k))]
            yield f"{name}, {k}", *(f"{purity(y, found):.6f}" for found in labels)

    print_table(("Table, clusters", "MMR", "MAMD", "Default"), rows())


def laplacian_scores(Z):
    """Return the scores of He, Cai and Niyogi (2005) on 5 neighbours; low is good."""
    graph = kneighbors_graph(Z, 5, mode="distance")
    graph.data = np.exp(-(graph.data**2) / np.mean(graph.data**2))
    graph = graph.maximum(graph.T)
    degrees = np.asarray(graph.sum(axis=1)).ravel()
    centred = Z - degrees @ Z / degrees.sum()
    return 1 - (centred * (graph @ centred)).sum(axis=0) / (degrees @ centred**2)


def elimination(folder):
    def measure(name):
        X, y = read_set(folder, name)
        X, y = X.dropna(), y[X.dropna().index]
        text = X.select_dtypes(exclude="number").columns
        X = X.assign(**{name: pd.factorize(X[name], sort=True)[0] for name in text})
        X = X.loc[:, X.nunique() > 1].to_numpy(float)
        Z, width = (X - X.mean(axis=0)) / X.std(axis=0), X.shape[1]
        size, rng = width - math.ceil(ALPHA * width), np.random.default_rng(0)

        def score(columns):
            means = KMeans(y.nunique(), n_init=10, random_state=0)
            return purity(y, means.fit_predict(Z[:, np.sort(columns)]))

        return [
            score(MetafeatureSelector(alpha=ALPHA).fit(X).selected_),
            score(np.arange(width)),
            np.mean([score(rng.permutation(width)[:size]) for _ in range(RANDOM_DROPS)]),
            score(np.argsort(laplacian_scores(Z))[:size]),
            score(MetafeatureSelector.as_published("greedy", ALPHA).fit(X).selected_),
        ]

    headers = ("Table", "Ours", "All columns", "Random", "Laplacian score", "FEG as published")
    print_table(headers, with_mean(NUMERIC, measure))


PARTS = {
    "clustering": clustering,
    "numeric": numeric_clustering,
    "published": published,
    "elimination": elimination,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder of NAME.csv.gz files")
    parser.add_argument("--only", choices=PARTS)
    arguments = parser.parse_args()
    for part in [arguments.only] if arguments.only else PARTS:
        PARTS[part](arguments.data)
