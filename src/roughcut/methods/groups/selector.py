"""Groups the columns of a table and keeps one of each group."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.docstrings import documented
from roughcut.errors import InputError, check_choice, check_count, list_some
from roughcut.methods.base import Selector
from roughcut.methods.groups.distances import (
    METRICS,
    Distances,
    dependency_distances,
    mantaras_distances,
)
from roughcut.methods.groups.search import Grouping, Search
from roughcut.methods.pairs import check_pairs_fit
from roughcut.methods.search import Outcome, Problem
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.counts import Counts, count_table
from roughcut.prepare.sample import seed_of
from roughcut.progress import advance
from roughcut.results.selection import Reason, Selection, Verdict, group_labels, groups_of
from roughcut.table.schema import Schema


@documented
class AttributeClustering(Selector):
    """Group columns that say the same thing, and keep one representative of each group.

    Each column goes to its nearest centre, and in each group the member with the most near
    neighbours becomes the centre, until nothing changes (Most Neighbors First: Hong, Liou, Wang
    and Vo, 2014). No target is used.

    Parameters
    ----------
    n_clusters : int, optional
        The number of groups. By default the one with the best silhouette, where a column that is
        unrelated to every centre stands alone.
    metric : {"mantaras", "relative_dependency"}, default="mantaras"
        The Mantaras distance over the joint entropy, less chance; or the paper's distance.
    init : {"farthest", "random"} or list of columns, default="farthest"
        How the first centres are chosen, or the first centres themselves.
    n_init : int, default=10
        The number of starts. The one with the least total distance to the centres wins.
    representatives : {"centres", "frequent"}, default="centres"
        The centres of the best start, or the columns that were centres in the most starts.
    costs : dict or sequence, optional
        A cost for each column, 0 if not given. Of two equally good centres the cheaper wins.
    prefer_complete : bool, default=True
        If they also cost the same, the one with fewer missing values wins.
    binning : {"frequency", "width"}, default="frequency"
        Cut numbers into bins of equal size, or of equal width.
    n_bins : int, optional
        By default 3 to 10, growing with the rows; columns of up to 10 values keep them.
    keep : name, position or list, optional
        Columns that are always centres.

    Attributes
    ----------
    selected_ : list
        The representatives, those of the largest groups first.
    labels_ : ndarray of shape (n_features_in_,)
        Each column's group, as a position in ``selected_``. A duplicate has its twin's, and other
        screened columns -1.
    groups_ : dict
        The members of each representative's group, nearest first.
    n_clusters_ : int
    centre_frequency_ : ndarray of shape (n_features_in_,)
        The share of starts in which each column ended as a centre.
    avg_intra_distance_, avg_intra_similarity_ : float
        The paper's AvgIntraD and AvgIntraS; NaN if every column stands alone.
    converged_ : bool
        False if the best start ended in a cycle of centres.

    Examples
    --------
    >>> a, b, noise = np.random.default_rng(0).normal(size=(3, 500))
    >>> AttributeClustering().fit(np.c_[a, b, a**3, noise, a + noise / 9, np.exp(b)]).labels_
    array([0, 1, 0, 2, 0, 1])
    """

    _supervised = False
    _streams = True

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        metric: str = "mantaras",
        init: Any = "farthest",
        n_init: int = 10,
        representatives: str = "centres",
        costs: Any = None,
        prefer_complete: bool = True,
        binning: str = "frequency",
        n_bins: int | None = None,
        min_features: int = 0,
        keep: Any = None,
        exclude: Any = None,
        categorical: Any = None,
        missing_values: Any = None,
        screen: bool = True,
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.init = init
        self.n_init = n_init
        self.representatives = representatives
        self.costs = costs
        self.prefer_complete = prefer_complete
        self.binning = binning
        self.n_bins = n_bins
        self.min_features = min_features
        self.keep = keep
        self.exclude = exclude
        self.categorical = categorical
        self.missing_values = missing_values
        self.screen = screen
        self.n_jobs = n_jobs
        self.random_state = random_state

    @classmethod
    def as_published(
        cls, n_clusters: int | None = None, init: Any = "random", **options: Any
    ) -> Self:
        """Return the paper's method: relative dependency, 10 bins, random starts, no screening.

        Parameters
        ----------
        n_clusters : int, optional
            The number of groups.
        init : str or list, default="random"
            The first centres, or how they are found.
        **options
            Any other parameter of the class.

        Returns
        -------
        AttributeClustering
            Not yet fitted.
        """
        paper: dict[str, Any] = {
            "metric": "relative_dependency",
            "n_bins": 10,
            "screen": False,
            "prefer_complete": False,
        }
        return cls(n_clusters, init=init, **{**paper, **options})

    def _tie_order(self, schema: Schema) -> Integers:
        # Of a set of copies the first stays, and that should be the cheapest.
        order = super()._tie_order(schema)
        return order[np.argsort(self._costs(schema)[order], kind="stable")]

    def _select(self, problem: Problem) -> Outcome:
        check_choice("metric", self.metric, METRICS)
        check_choice("binning", self.binning, ("frequency", "width"))
        check_choice("representatives", self.representatives, ("centres", "frequent"))
        check_count("n_init", self.n_init, 1)
        check_pairs_fit(problem.columns.size)
        given = self._given_centres(problem)
        size = self.n_clusters if given is None else given.size
        self._check_size(problem, size)
        table = problem.table
        coded = count_table(table, fit_bins(table, problem.columns, self.binning, self.n_bins))
        distances, warnings = self._measure(coded)
        search = Search(distances, problem.required, self._handicap(problem), table.workers)
        runs = [search.settle(given)] if given is not None else self._runs(search, size)
        centres = np.concatenate([run.centres for run in runs])
        frequency = np.bincount(centres, minlength=problem.columns.size) / len(runs)
        best = min(runs, key=lambda run: run.merit)
        if size is None:  # starts may end with different numbers of groups
            best = max(runs, key=lambda run: round(search.silhouette(run), 9))
        if self.representatives == "frequent":
            best = _most_frequent(search, best, frequency, loners=size is None)
        outcome = describe_groups(problem, search, best, frequency, size_given=size is not None)
        outcome.warnings, outcome.bins = warnings, coded.bins.describe(table.schema.names)
        return outcome

    def _adopt(self, result: Selection) -> None:
        super()._adopt(result)
        details = result.details
        self.labels_ = np.array(group_labels(result))
        self.groups_ = {group.representative: group.members for group in groups_of(result)}
        self.n_clusters_ = len(result.kept)
        self.centre_frequency_ = np.array(details.get("centre_frequency", self.labels_ * 0), float)
        self.avg_intra_distance_ = details.get("avg_intra_distance", np.nan)
        self.avg_intra_similarity_ = details.get("avg_intra_similarity", np.nan)
        self.converged_ = details.get("converged", True)

    def _measure(self, coded: Counts) -> tuple[Distances, list[str]]:
        if self.metric == "mantaras":
            return mantaras_distances(coded), []
        distances, saturated = dependency_distances(coded)
        warning = (
            f"The distance is saturated: in {saturated:.0%} of the pairs of columns every pair of "
            "values occurs, as if they were unrelated. metric='mantaras' does not saturate."
        )
        return distances, [warning] if saturated > 0.5 else []

    def _runs(self, search: Search, size: int | None) -> list[Grouping]:
        rng = np.random.default_rng(seed_of(self.random_state))
        n_columns = search.handicap.size
        least = min(self.min_features, n_columns)
        first = search.best_size(least) if size is None else search.farthest_first(size)
        runs: list[Grouping] = []
        for start in range(self.n_init):
            advance("Grouping columns", start, self.n_init)
            if self.init == "random":
                centres = search.at_random(first.size, rng)
            else:
                drawn = int(rng.integers(n_columns))
                centres = search.farthest_first(first.size, drawn) if start else first
            runs.append(search.settle_freely(centres) if size is None else search.settle(centres))
        return [run for run in runs if run.centres.size >= least] or [
            search.settle(search.farthest_first(least))
        ]

    def _given_centres(self, problem: Problem) -> Integers | None:
        if isinstance(self.init, str):
            check_choice("init", self.init, ("farthest", "random"))
            return None
        schema = problem.table.schema
        places = {column: place for place, column in enumerate(problem.columns.tolist())}
        columns = schema.find(self.init, "init")
        if unusable := [schema.names[column] for column in columns if column not in places]:
            raise InputError(f"{list_some(unusable)} in init was set aside and cannot be a centre.")
        centres = list({*problem.required, *(places[column] for column in columns)})
        if not centres or self.n_clusters not in (None, len(centres)):
            raise InputError(
                f"init and keep name {len(centres)} different columns, "
                f"but n_clusters is {self.n_clusters}."
            )
        return np.array(centres)

    def _check_size(self, problem: Problem, size: int | None) -> None:
        check_count("n_clusters", size, 1, optional=True)
        if size is None:
            return
        if size > problem.columns.size:
            raise InputError(
                f"n_clusters is {size:,}, but only {problem.columns.size:,} feature(s) are usable."
            )
        for option, least in (("keep", len(problem.required)), ("min_features", self.min_features)):
            if size < least:
                raise InputError(f"n_clusters is {size}, but {option} asks for {least}.")

    def _handicap(self, problem: Problem) -> Integers:
        table, columns = problem.table, problem.columns
        missing = table.profile.missing[columns] * bool(self.prefer_complete)
        cost_rank = np.unique(self._costs(table.schema)[columns], return_inverse=True)[1]
        return np.unique(cost_rank * (table.n_rows + 1) + missing, return_inverse=True)[1]

    def _costs(self, schema: Schema) -> Floats:
        costs = np.zeros(len(schema.names))
        if self.costs is None:
            return costs
        named = isinstance(self.costs, Mapping) or hasattr(self.costs, "keys")
        columns = schema.find(list(self.costs.keys()), "costs") if named else range(costs.size)
        try:
            given = np.array(list(dict(self.costs).values() if named else self.costs), float)
        except TypeError, ValueError:
            given = np.array(np.nan)
        if given.shape != (len(columns),) or np.isnan(given).any():
            raise InputError("costs must map columns to numbers, or list a number for each column.")
        costs[columns] = given
        return costs


def _most_frequent(search: Search, best: Grouping, frequency: Floats, *, loners: bool) -> Grouping:
    """Regroup around the most frequent centres.

    Members of a tight group take turns as its centre and so each seem rare. With ``loners``, a
    group that is left without a centre that way gets one back.
    """
    columns = np.arange(frequency.size)
    keys = (~np.isin(columns, best.centres), search.handicap, -frequency)
    order = np.lexsort((*keys, ~np.isin(columns, search.pinned)))
    grouping = search.assign(order[: best.centres.size])._replace(converged=best.converged)
    return search.set_loners_apart(grouping) if loners else grouping


def describe_groups(
    problem: Problem, search: Search, grouping: Grouping, frequency: Floats, *, size_given: bool
) -> Outcome:
    """Keep the centres, scored by the size of their groups; the others score their distance."""
    centres, labels, nearest, converged = grouping
    sizes = np.bincount(labels)
    verdicts = []
    for place, (label, distance) in enumerate(zip(labels.tolist(), nearest.tolist(), strict=True)):
        centre, size = int(centres[label]), int(sizes[label])
        name = problem.name(centre)
        if place == centre:
            note = f"It represents a group of {size:,} columns." if size > 1 else "It stands alone."
            verdicts.append(Verdict(Reason.SELECTED, note, float(size)))
        elif distance < search.distances.unrelated:
            note = f"It is in the group of {name!r}, at a distance of {distance:.3g}."
            verdicts.append(Verdict(Reason.REDUNDANT, note, distance, centre))
        else:
            note = f"It is unrelated to {name!r}, but there was no room for a group of its own."
            verdicts.append(Verdict(Reason.OVER_LIMIT, note, distance, centre))
    by_size = centres[np.argsort(-sizes, kind="stable")].tolist()
    kept = list(dict.fromkeys([*problem.required, *by_size]))

    def average(values: Floats) -> float:
        values[centres] = 0
        means = np.bincount(labels, values)[sizes > 1] / (sizes[sizes > 1] - 1)
        return float(means.mean()) if means.size else np.nan

    bounded = np.isfinite(search.distances.unrelated)
    shares = np.zeros(problem.table.n_columns)
    shares[problem.columns] = frequency
    silhouette = search.silhouette(grouping)
    stop = (
        f"It formed the {len(kept):,} group(s) asked for."
        if size_given
        else f"{len(kept):,} group(s) gave the best silhouette, {silhouette:.2f}."
    )
    notes = [] if converged else ["The centres went round in a cycle; this is its best state."]
    details = {
        "avg_intra_distance": average(nearest.copy()),
        "avg_intra_similarity": average(1 - nearest if bounded else 1 / np.maximum(nearest, 1)),
        "total_distance": float(nearest.sum()),
        "silhouette": silhouette,
        "converged": converged,
        "centre_frequency": shares.tolist(),
    }
    return Outcome(kept, verdicts, "group size", stop, notes, details=details)
