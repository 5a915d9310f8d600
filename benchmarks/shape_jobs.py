"""The tables and the jobs of ``benchmarks.shapes``.

A job is a generator of steps, each a name, our call and a peer. It is sent each call's result.
"""

import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from scipy.stats import describe
from sklearn.cluster import KMeans
from sklearn.feature_selection import f_classif
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import KBinsDiscretizer

import roughcut
from roughcut.kernels.workers import Workers

# Name -> rows, columns and classes.
SHAPES = {
    "tiny": (150, 4, 3),
    "wide": (50, 50_000, 2),
    "tall": (2_000_000, 10, 2),
    "large": (500_000, 100, 2),
    "text": (20_000, 20, 2),
    "levels": (20_000, 20, 2),
    "gaps": (20_000, 20, 2),
    "classes": (20_000, 20, 100),
    "ties": (20_000, 20, 2),
    "sorted": (20_000, 20, 2),
}
_LEVELS = {"text": 8, "levels": 1_000}
_MOST_PREDICTED = 2_000


@dataclass
class Case:
    """Normal columns, of which up to five carry the class, bent into a shape.

    ``X`` is the table in its library. Peers get ``numbers``, coded and filled off the clock.
    """

    shape: str
    n_rows: int
    n_columns: int
    library: str
    folder: Path

    def __post_init__(self):
        rng, n_classes = np.random.default_rng(0), SHAPES[self.shape][2]
        y = rng.permutation(self.n_rows) % n_classes
        X = rng.normal(size=(self.n_rows, self.n_columns))
        X[:, :5] += rng.normal(size=(n_classes, min(self.n_columns, 5)))[y]
        if self.shape in _LEVELS:
            X = X.argsort(axis=0).argsort(axis=0) * _LEVELS[self.shape] // self.n_rows
        elif self.shape == "ties":
            X = np.where(X > 1, np.round(X, 1), 0)
        elif self.shape == "sorted":
            order = np.lexsort((X[:, 0], y))
            X, y = X[order], y[order]
        self.numbers, self.y = X, y
        if self.shape == "gaps":
            X = np.where(rng.random(X.shape) < 0.5, np.nan, X)
            self.numbers = np.nan_to_num(X)
        elif self.shape in _LEVELS:
            X = np.array([f"level_{code}" for code in range(X.max() + 1)], object)[X]
        self._array = X

    def as_library(self, library):
        """Return the table as an array or a frame."""
        if library == "numpy":
            return self._array
        frame = pd.DataFrame(self._array).add_prefix("x")
        return frame if library == "pandas" else pl.from_pandas(frame)

    @cached_property
    def X(self):
        """Return the table in the case's library."""
        return self.as_library(self.library)

    @cached_property
    def csv(self):
        """Write the table and its target, and return the path."""
        return self.write("table.csv")

    def write(self, name, **options):
        """Write the table and its target as CSV, and return the path."""
        frame = self.as_library("polars").hstack([pl.Series("y", self.y)])
        frame.write_csv(self.folder / name, **options)
        return self.folder / name


def _neighbours(case):
    model = KNeighborsClassifier(algorithm="brute").fit(case.numbers, case.y)
    return model.predict(case.numbers[:_MOST_PREDICTED])


def _script(case):
    imports = "import polars, sklearn.feature_selection"
    _run("-c", f"{imports}; polars.read_csv({str(case.csv)!r}, infer_schema_length=10_000)")


PEERS = {
    "a copy": lambda case: case.numbers.copy(),
    "`f_classif`": lambda case: f_classif(case.numbers, case.y),
    "`describe`": lambda case: describe(case.numbers),
    "`KBinsDiscretizer`": lambda case: KBinsDiscretizer(10, encode="ordinal").fit_transform(
        case.numbers
    ),
    "`KMeans`": lambda case: KMeans(2, random_state=0).fit(case.numbers),
    "5-NN": _neighbours,
    "`read_csv`": lambda case: pl.read_csv(case.csv, infer_schema_length=10_000),
    "imports and `read_csv`": _script,
}


def _run(*arguments):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        kind = roughcut.InputError if done.returncode == 2 else RuntimeError
        raise kind(done.stderr.strip().splitlines()[-1])


def _plain_sum(case):
    """Add up all cells on our threads: what memory alone lets a second core give."""
    with Workers(None) as workers:
        return sum(workers.map(np.sum, np.array_split(case.numbers, 64), case.numbers.size))


def _selector(name, case):
    saved = case.folder / "selector.json"
    selector = yield "fit", lambda: getattr(roughcut, name)().fit(case.X, case.y), "`f_classif`"
    yield "transform", lambda: selector.transform(case.X), "a copy"
    yield "explain", selector.explain, "a copy"
    yield "save", lambda: selector.save(saved), "a copy"
    yield "load", lambda: roughcut.load(saved), "a copy"
    yield "report", lambda: selector.report(case.folder / "report.html"), "`f_classif`"


def _classifier(case):
    def fit_and_predict():
        model = roughcut.PatternClassifier().fit(case.X, case.y)
        model.predict(case.X[:_MOST_PREDICTED])
        return model

    model = yield "predict", fit_and_predict, "5-NN"
    yield "explain", lambda: model.explain(case.X[:10]), "a copy"


def _clustering(name, case):
    X = case.numbers if name == "FuzzyCMeans" else case.X
    model = yield "fit", lambda: getattr(roughcut, name)().fit(X), "`KMeans`"
    yield "predict", lambda: model.predict(X), "a copy"
    if hasattr(model, "report"):
        yield "report", lambda: model.report(case.folder / "report.html"), "`KMeans`"


def _function(call, peer, case):
    yield "call", partial(call, case), peer


def _reading(case):
    commas = case.write("commas.csv", separator=";", decimal_comma=True)
    for step, path in (("call", case.csv), ("commas", commas)):
        yield step, partial(roughcut.read_table, path), "`read_csv`"


def _commands(case):
    saved, out = case.folder / "selector.json", case.folder / "out.csv"
    for arguments in (
        ("select", case.csv, "--target", "y", "--save", saved),
        ("apply", saved, case.csv, "--output", out),
        ("group", case.csv, "--exclude", "y"),
        ("cluster", case.csv, "--exclude", "y"),
        ("compare", case.csv, "--target", "y"),
    ):
        yield arguments[0], partial(_run, "-m", "roughcut", *arguments), "imports and `read_csv`"


_SELECTORS = [x for x in roughcut.__all__ if x.endswith("Selector") or x == "AttributeClustering"]
_FUNCTIONS = {
    "Discretizer": (lambda x: roughcut.Discretizer().fit_transform(x.X), "`KBinsDiscretizer`"),
    "metafeatures": (lambda x: roughcut.metafeatures(x.X), "`describe`"),
    "pairwise": (lambda x: roughcut.pairwise(x.X), "`describe`"),
    "clustering_attribute": (lambda x: roughcut.clustering_attribute(x.X), "`describe`"),
    "intra_class_similarity": (lambda x: roughcut.intra_class_similarity(x.X, 0), "`describe`"),
    "dependency": (lambda x: roughcut.dependency(x.X, x.y), "`f_classif`"),
    "positive_region": (lambda x: roughcut.positive_region(x.X, x.y), "`f_classif`"),
    "fuzzy_dependency": (
        lambda x: roughcut.dependency(x.X, x.y, relation="triangular"),
        "`f_classif`",
    ),
    "lower_approximation": (lambda x: roughcut.lower_approximation(x.X, x.y == 0), "`f_classif`"),
    "upper_approximation": (lambda x: roughcut.upper_approximation(x.X, x.y == 0), "`f_classif`"),
    "sum": (_plain_sum, "a copy"),
    "purity": (lambda x: roughcut.purity(x.y, x.y[::-1]), "a copy"),
    "stability": (
        lambda x: roughcut.stability(roughcut.InformationSelector(), x.X, x.y),
        "`f_classif`",
    ),
    "compare": (
        lambda x: roughcut.compare(x.X, x.y, [roughcut.InformationSelector()]),
        "`f_classif`",
    ),
}
JOBS = {
    **{name: partial(_selector, name) for name in _SELECTORS},
    "PatternClassifier": _classifier,
    **{name: partial(_clustering, name) for name in ("DivisiveClustering", "FuzzyCMeans")},
    **{name: partial(_function, *job) for name, job in _FUNCTIONS.items()},
    "read_table": _reading,
    "roughcut": _commands,
}
# These start from a file, so the library makes no difference.
FROM_FILES = ("read_table", "roughcut")
