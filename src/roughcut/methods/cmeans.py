"""Fuzzy c-means as a scikit-learn clusterer."""

from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data
lazy from sklearn.cluster import kmeans_plusplus

from roughcut.arrays import Floats, Integers
from roughcut.docstrings import documented
from roughcut.errors import InputError, check_between, check_count, warn
from roughcut.kernels.cmeans import scale_points
from roughcut.kernels.workers import Workers
from roughcut.measures.cmeans import (
    MOST_STEPS,
    TOLERANCE,
    Iteration,
    Points,
    cluster_column,
    settle,
)
from roughcut.prepare.sample import seed_of
from roughcut.sources.frames import require_in_memory
from roughcut.sources.memory import as_table
from roughcut.table.table import MemoryTable

_LEAST_DRAWN, _DRAWN_PER_CLUSTER = 8000, 1000


@documented
class FuzzyCMeans(ClusterMixin, BaseEstimator):
    """Give every row a membership of each cluster.

    Alternates ``v_i = Σ u_i^m x / Σ u_i^m`` and ``u_i = 1 / Σ_k (|x - v_i| / |x - v_k|)^(2/(m-1))``
    (Bezdek, 1981). One column starts at the midpoints of equal slices of its range; more start
    by k-means++. Distances are Euclidean, so scale the columns first.

    Parameters
    ----------
    n_clusters : int, default=2
        Lowered to the number of distinct rows.
    m : float, default=2.0
        Above 1. The larger, the fuzzier.
    tol : float, default=1e-9
        Stop when no membership moves by this much.
    max_iter : int, default=10000
        The most iterations.
    n_jobs : int, optional
        As for every selector; see ``docs/api.md``.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    membership_ : ndarray of shape (n_samples, n_clusters)
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster of largest membership.
    n_iter_ : int

    Examples
    --------
    >>> FuzzyCMeans().fit([[0], [1], [2], [8], [9], [10]]).cluster_centers_.round(2).ravel()
    array([1., 9.])
    """

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        m: float = 2.0,
        tol: float = TOLERANCE,
        max_iter: int = MOST_STEPS,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of ``X``, which holds finite numbers.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            Finite numbers.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_count("n_clusters", self.n_clusters, 1)
        check_count("max_iter", self.max_iter, 1)
        check_between("m", self.m, 1.001, 100)
        check_between("tol", self.tol, 0, 1)
        rule = Iteration(self.m, self.tol, self.max_iter)
        with Workers(self.n_jobs) as workers:
            table = self._read(X, workers, reset=True)
            low, high = table.profile.low, table.profile.high
            # Halves, so that no difference overflows.
            self._origin, self._unit = low / 2, (high / 2 - low / 2).max() or 1.0
            if table.n_columns == 1:
                found, memberships = cluster_column(self._scaled(table)[0], self.n_clusters, rule)
            else:
                centers, summary = self._start(table)
                points = self._points(table, centers)
                found = settle(points, summary, centers, rule)
                memberships = points.memberships(found.centers, self.m)
        if not found.converged:
            message = f"Memberships still moved after max_iter={self.max_iter} steps; raise it."
            warn(message)
        self._centers, self.n_iter_ = found.centers, found.n_steps
        self.cluster_centers_ = 2 * (found.centers * self._unit + self._origin)
        self.membership_ = memberships.T
        self.labels_ = self.membership_.argmax(axis=1)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's memberships, which sum to 1.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            Finite numbers.

        Returns
        -------
        ndarray of shape (n_rows, n_clusters)
            The memberships.
        """
        check_is_fitted(self)
        with Workers(self.n_jobs) as workers:
            points = self._points(self._read(X, workers, reset=False), self._centers)
            return points.memberships(self._centers, self.m).T

    def predict(self, X: Any) -> Integers:
        """Return each row's cluster of largest membership.

        Parameters
        ----------
        X : array-like of shape (n_rows, n_columns)
            Finite numbers.

        Returns
        -------
        ndarray of shape (n_rows,)
            Cluster numbers.
        """
        return self.predict_proba(X).argmax(axis=1)

    def _scaled(self, table: MemoryTable, rows: slice | Integers | None = None) -> Floats:
        """Return axes x rows of about unit size."""
        points = table.values(np.arange(table.n_columns), rows)
        scale_points(points, self._origin, self._unit)
        return points

    def _points(self, table: MemoryTable, centers: Floats) -> Points:
        return Points(partial(self._scaled, table), table.n_rows, centers, None, table.workers)

    def _start(self, table: MemoryTable) -> tuple[Floats, Points | None]:
        """Return the first centres and, for many rows, a weighted sample that stands for them.

        Half of it is drawn by the squared distance from the middle, so it holds any far cluster.
        """
        n_rows, n_drawn = table.n_rows, max(_LEAST_DRAWN, _DRAWN_PER_CLUSTER * self.n_clusters)
        if n_rows > 8 * n_drawn:
            middle = np.median(self._scaled(table, np.arange(0, n_rows, n_rows // 500)), axis=1)
            origin = self._origin + middle * self._unit

            def squares(apart: Floats, _: slice) -> Floats:
                scale_points(apart, origin, self._unit)
                return np.einsum("ar,ar->r", apart, apart)

            far = np.concatenate(table.map_blocks(squares, np.arange(table.n_columns)))
            probabilities = np.minimum(n_drawn / 2 * (far / (far.sum() or 1) + 1 / far.size), 1)
            rng = np.random.default_rng(seed_of(self.random_state))
            rows = np.flatnonzero(rng.random(far.size) < probabilities)
            sample, weights = self._scaled(table, rows), 1 / probabilities[rows]
            if len(centers := self._seeds(sample, weights)) == self.n_clusters:
                return centers, Points.of(sample, centers, weights)
        return self._seeds(self._scaled(table), None), None

    def _seeds(self, points: Floats, weights: Floats | None) -> Floats:

        count, seed = min(self.n_clusters, points.shape[1]), seed_of(self.random_state)
        seeds = kmeans_plusplus(points.T, count, sample_weight=weights, random_state=seed)[0]
        # np.unique would make a field of every column.
        return np.array(sorted(set(map(tuple, seeds.tolist()))))

    def _read(self, X: Any, workers: Workers, *, reset: bool) -> MemoryTable:
        """Read finite numbers, and refuse anything else."""
        require_in_memory(X, "FuzzyCMeans")
        try:
            values = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
        except ValueError as error:
            raise InputError(f"FuzzyCMeans needs a table of numbers: {error}") from error
        table = as_table(values, workers)
        if table.profile.absent.any():
            row, column = np.argwhere(~np.isfinite(values))[0].tolist()
            name = getattr(self, "feature_names_in_", range(column + 1))[column]
            raise InputError(f"Column {name!r} is NaN or inf in row {row + 1:,}; fill or drop it.")
        return table
