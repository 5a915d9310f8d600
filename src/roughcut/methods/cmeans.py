"""Fuzzy c-means as a scikit-learn clusterer."""

import warnings
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from roughcut.arrays import Floats, Integers
from roughcut.errors import InputError, RoughcutWarning, check_between, check_count
from roughcut.kernels.workers import Workers, spans
from roughcut.measures.cmeans import MOST_STEPS, TOLERANCE, cluster_column, cluster_points
from roughcut.table.convert import require_in_memory
from roughcut.table.seeds import seed_of

_CACHED_CELLS = 1 << 17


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
    n_jobs : int, optional
        As for every selector; see ``docs/api.md``.
    random_state : int, default=0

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
        """Cluster the rows of ``X``, which holds finite numbers."""
        check_count("n_clusters", self.n_clusters, 1)
        check_count("max_iter", self.max_iter, 1)
        check_between("m", self.m, 1.001, 100)
        check_between("tol", self.tol, 0, 1)
        halves = self._halves(X, reset=True)
        self._origin = halves.min(axis=1, keepdims=True)
        self._unit = (halves.max(axis=1, keepdims=True) - self._origin).max() or 1.0
        points = self._scale(halves)
        how = self.m, self.tol, self.max_iter
        if len(points) == 1:
            found = cluster_column(points[0], self.n_clusters, *how)
        else:
            with Workers(self.n_jobs) as workers:
                found = cluster_points(points, self._seeds(points), *how, workers=workers)
        if not found.converged:
            message = f"Memberships still moved after max_iter={self.max_iter} steps; raise it."
            warnings.warn(message, RoughcutWarning, stacklevel=2)
        self._centers, self.n_iter_ = found.centers, found.n_steps
        self.cluster_centers_ = 2 * (found.centers * self._unit + self._origin.T)
        self.membership_ = self._memberships(points)
        self.labels_ = self.membership_.argmax(axis=1)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Return each row's memberships, which sum to 1."""
        check_is_fitted(self)
        return self._memberships(self._scale(self._halves(X, reset=False)))

    def predict(self, X: Any) -> Integers:
        """Return each row's cluster of largest membership."""
        return self.predict_proba(X).argmax(axis=1)

    def _scale(self, halves: Floats) -> Floats:
        """Turn ``halves`` into points of about unit size, in place."""
        halves -= self._origin
        halves /= self._unit
        # Farther out, squares would overflow, and all centres are equally near anyway.
        return halves.clip(-1e100, 1e100, out=halves)

    def _memberships(self, points: Floats) -> Floats:
        with Workers(self.n_jobs) as workers:
            found = cluster_points(points, self._centers, self.m, 0, 1, workers=workers)
        return found.memberships.T

    def _seeds(self, points: Floats) -> Floats:
        from sklearn.cluster import kmeans_plusplus

        count = min(self.n_clusters, points.shape[1])
        seeds = kmeans_plusplus(points.T, count, random_state=seed_of(self.random_state))[0]
        # np.unique would make a field of every column.
        return np.array(sorted(set(map(tuple, seeds.tolist()))))

    def _halves(self, X: Any, reset: bool) -> Floats:
        """Return columns x rows, halved so that no difference overflows."""
        require_in_memory(X, "FuzzyCMeans")
        try:
            values = validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite=False)
        except ValueError as error:
            raise InputError(f"FuzzyCMeans needs a table of numbers: {error}") from error
        if not np.isfinite(values).all():
            row, column = np.argwhere(~np.isfinite(values))[0].tolist()
            name = getattr(self, "feature_names_in_", range(column + 1))[column]
            raise InputError(f"Column {name!r} is NaN or inf in row {row + 1:,}; fill or drop it.")
        halves = np.empty(values.shape[::-1])
        with Workers(self.n_jobs) as workers:
            workers.map(
                lambda rows: np.divide(values[rows].T, 2, out=halves[:, rows]),
                spans(len(values), _CACHED_CELLS // values.shape[1] + 8),
                values.size,
            )
        return halves
