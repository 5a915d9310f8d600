"""The five metafeatures, each computed when it is first asked for."""

from collections.abc import Collection, Iterator
from functools import cached_property, partial
from typing import Any

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.docstrings import documented
from roughcut.kernels.moments import add_histograms, central_sums
from roughcut.kernels.workers import Workers, spans
from roughcut.measures.information import count_log_count
from roughcut.methods.metafeature.correlation import Correlations, check_width, correlations
from roughcut.methods.metafeature.median import medians
from roughcut.methods.metafeature.scaled import Scaled
from roughcut.prepare.target import read_input
from roughcut.sources.frames import library_of, make_frame
from roughcut.table.table import Table

METAFEATURES = ("skew", "kurtosis", "cv", "entropy", "correlation")

_GROUP_COLUMNS = 512


@documented
def metafeatures(
    X: Any, *, categorical: Any = None, missing_values: Any = None, n_jobs: int | None = None
) -> Any:
    """Return five statistics of each numeric column, in the conventions of Goswami et al. (2017).

    Each column is scaled to 0..1. With ``s`` its standard deviation (divisor n - 1) and ``m_k``
    its central moments (divisor n):

    ===============  =====================================================
    ``skew``         ``|m_3 / s^3|``
    ``kurtosis``     ``|m_4 / s^4 - 3|``
    ``cv``           ``s / median``; infinite if the median is the minimum
    ``entropy``      in nats, over ``floor(sqrt(n))`` bins of equal width
    ``correlation``  the mean ``|r|`` with the other scored columns
    ===============  =====================================================

    Missing values and infinities are skipped. A column that is constant or not a number is not
    scored: it has its row, with missing values for the five.

    Parameters
    ----------

    Returns
    -------
    frame
        One row per column, in the library of ``X`` (polars for an array).

    Examples
    --------
    >>> metafeatures([[0, "a"], [1, "b"], [2, "a"]])["cv"].to_list()
    [1.0, None]
    """
    with Workers(n_jobs) as workers:
        table = read_input(X, workers, categorical=categorical, missing_values=missing_values)
        scaled = Scaled.of(table, np.arange(table.n_columns))
        scores = np.full((len(METAFEATURES), table.n_columns), np.nan)
        if scaled.columns.size:
            measured = Measured(table, scaled, METAFEATURES)
            scores[:, scaled.columns] = [measured.published(name) for name in METAFEATURES]
    columns = {"column": table.schema.names}
    for name, own in zip(METAFEATURES, scores, strict=True):
        columns[name] = np.where(np.isnan(own), np.array(None), own).tolist()
    types = dict.fromkeys(columns, float) | {"column": str if table.schema.named else int}
    return make_frame(columns, library_of(X), types)


class Measured:
    """Statistics of at least one scaled column. Only the ``wanted`` metafeatures are there."""

    def __init__(self, table: Table, scaled: Scaled, wanted: Collection[str]) -> None:
        if "correlation" in wanted:
            check_width(scaled.columns.size)
        self._table, self._scaled = table, scaled
        self._n_bins = np.sqrt(scaled.present).astype(np.int64)
        self._groups = spans(scaled.columns.size, _GROUP_COLUMNS)
        self._missing = bool((scaled.present < table.n_rows).any())
        width = 0 if set(wanted) <= {"skew", "kurtosis"} else int(self._n_bins.max()) + 1
        sums, counts = zip(*(self._profile(group, width) for group in self._groups), strict=True)
        _, self.mean, self._squares, self._cubes, self._fourths = np.concatenate(sums, axis=1)
        self._counts = np.concatenate(counts)[:, :-1]

    def published(self, name: str) -> Floats:
        """Return one of ``METAFEATURES``."""
        with np.errstate(divide="ignore", over="ignore"):
            return self.deviation / self.median if name == "cv" else np.abs(getattr(self, name))

    @property
    def deviation(self) -> Floats:
        """Return the standard deviations, with divisor n - 1."""
        return np.sqrt(self._squares / (self._scaled.present - 1))

    @property
    def skew(self) -> Floats:
        """Return the signed skewness."""
        return self._cubes / self._scaled.present / self.deviation**3

    @property
    def kurtosis(self) -> Floats:
        """Return the signed excess kurtosis."""
        return self._fourths / self._scaled.present / self.deviation**4 - 3

    @property
    def entropy(self) -> Floats:
        """Return the histograms' entropies, in nats."""
        present = self._scaled.present
        return (count_log_count(present) - count_log_count(self._counts).sum(axis=1)) / present

    @property
    def correlation(self) -> Floats:
        """Return the mean |r| with the other columns; NaN without any."""
        return self.correlations.mean

    @cached_property
    def correlations(self) -> Correlations:
        """Correlate all pairs."""
        middle = self.median if self._missing else self.mean
        return correlations(self._table, self._scaled, self.mean, self._squares, middle)

    @cached_property
    def median(self) -> Floats:
        """Return the exact medians."""
        return np.concatenate(
            [
                medians(
                    self._table,
                    self._scaled.subset(group),
                    self._counts[group],
                    self._n_bins[group],
                )
                for group in self._groups
            ]
        )

    def _profile(self, group: slice, width: int) -> tuple[Floats, Integers]:
        own = self._scaled.subset(group)
        summarise = partial(_sum_and_count, own, self._n_bins[group], width)
        return own.fold(self._table, "Summing moments", summarise, _merge)


def _sum_and_count(
    scaled: Scaled, n_bins: Integers, width: int, blocks: Iterator[Floats]
) -> tuple[Floats, Integers]:
    """Return the columns' ``central_sums``, and their histograms in ``width`` places."""
    parts: list[Floats] = []
    counts = np.zeros((n_bins.size, width), np.int64)
    for values in blocks:
        scaled.scale(values)
        if width:
            add_histograms(values, n_bins, counts)
        parts.append(np.zeros((5, n_bins.size)))
        central_sums(values, parts[-1])
    return _pooled(parts), counts


def _merge(one: tuple[Floats, Integers], other: tuple[Floats, Integers]) -> tuple[Floats, Integers]:
    return _pooled([one[0], other[0]]), one[1] + other[1]


def _pooled(parts: list[Floats]) -> Floats:
    """Move each part's sums from its own mean to the common one, where nothing large cancels."""
    count, mean, squares, cubes, fourths = np.stack(parts, axis=1)
    common = (count * mean).sum(axis=0) / np.maximum(count.sum(axis=0), 1)
    shift = mean - common
    moved = [
        squares + shift * shift * count,
        cubes + shift * (3 * squares + shift * shift * count),
        fourths + shift * (4 * cubes + shift * (6 * squares + shift * shift * count)),
    ]
    return np.vstack([count.sum(axis=0), common, np.sum(moved, axis=1)])
