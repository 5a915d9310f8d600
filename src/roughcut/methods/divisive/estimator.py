"""The scikit-learn clusterer."""

from dataclasses import replace
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from roughcut.arrays import Integers
from roughcut.docstrings import documented
from roughcut.errors import InputError, check_choice, check_count, warn
from roughcut.kernels.workers import Workers, serial_blas
from roughcut.measures.partition import Partition
from roughcut.methods.divisive.blocks import ValueBlocks
from roughcut.methods.divisive.counts import code_starts
from roughcut.methods.divisive.describe import describe
from roughcut.methods.divisive.growth import MOST_FOUND, Stage, grow_to, search
from roughcut.methods.divisive.measurements import FINE_BINS, finer_bins, is_measured
from roughcut.methods.divisive.mixture import Mixture
from roughcut.methods.divisive.near_copies import PROBE_ROWS, find_near_copies
from roughcut.methods.divisive.published import BLIND, PUBLISHED, PublishedSplitter, check_normalize
from roughcut.methods.divisive.reassign import NaiveBayes, carry_over, reassign
from roughcut.methods.divisive.tree import leaves_of
from roughcut.methods.estimator import TableEstimator
from roughcut.methods.wording import Wording, with_short_cuts
from roughcut.prepare.bins import Bins, fit_bins
from roughcut.prepare.counting.coded import CodedTable, encode
from roughcut.prepare.counting.counts import code_rows
from roughcut.prepare.reservoir import row_hashes
from roughcut.prepare.sample import seed_of
from roughcut.prepare.screening import EXCLUDED, SetAside, usable_columns
from roughcut.progress import advance
from roughcut.results.clustering import AttributeScores, Clustering
from roughcut.sources.memory import conform
from roughcut.table.privacy import for_prose
from roughcut.table.table import MemoryTable
lazy from roughcut.report.origin import origin_of
lazy from roughcut.report.page import Report
lazy from roughcut.report.pages import clustering_report

METHODS = ("information", *PUBLISHED)
_SEARCH_ROWS, _SEARCH_ROWS_PER_CLUSTER = 4096, 100
_FINAL_ROUNDS = 20
# With fewer measurements among its columns, a table is better served by counts alone.
_LEAST_MEASURED_SHARE = 0.1
_MOST_COUNTS = 50_000_000


@documented
class DivisiveClustering(ClusterMixin, TableEstimator):
    """Cluster the rows of a categorical or mixed table, with a readable rule for each cluster.

    Clusters are split in two, one at a time, by a question about one column. Numbers are binned,
    and a missing value is one more value. See ``docs/methods/clustering.md``.

    Parameters
    ----------
    n_clusters : int, optional
        By default found from the data, up to 50. A table without structure gives one cluster.
    method : {"information", "tr", "mmr", "mda", "mamd"}, default="information"
        ``"information"`` asks the question that says most about the other columns. The others
        split the largest cluster by its ``clustering_attribute``.
    reassign : bool, default=True
        Move each row to the cluster in which it is likeliest, even against its rule.
    normalize : bool, default=False
        For ``"mamd"``, divide each distance by the pair's joint entropy.
    binning : {"frequency", "width"}, default="frequency"
        Cut numbers into bins of equal size, or of equal width.
    n_bins : int, optional
        By default 3 to 10, growing with the rows; columns of up to 10 values keep them.
    screen : bool, default=True
        Set identifiers, free text and copied measurements aside, and settle ties by name.
    random_state : int, default=0
        Picks the rows on which ``"information"`` searches a large table for its rules.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered by falling size.
    n_clusters_ : int
    rules_ : list of str
        Each cluster's rule.
    n_moved_ : int
        How many rows do not meet the rule of their cluster.
    result_ : Clustering
        The tree, sizes, traits, notes and warnings, and a published method's scores.

    Examples
    --------
    >>> X = [["fur", "milk"]] * 3 + [["scales", "eggs"]] * 2
    >>> model = DivisiveClustering(2).fit(X)
    >>> model.rules_
    ['x0 = fur', 'x0 = scales']
    >>> model.predict([["shell", "eggs"]])
    array([1], dtype=int32)
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        method: str = "information",
        reassign: bool = True,
        normalize: bool = False,
        binning: str = "frequency",
        n_bins: int | None = None,
        screen: bool = True,
        exclude: Any = None,
        categorical: Any = None,
        missing_values: Any = None,
        random_state: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.reassign = reassign
        self.normalize = normalize
        self.binning = binning
        self.n_bins = n_bins
        self.screen = screen
        self.exclude = exclude
        self.categorical = categorical
        self.missing_values = missing_values
        self.random_state = random_state
        self.n_jobs = n_jobs

    @classmethod
    def as_published(
        cls, method: str = "mamd", n_clusters: int | None = None, **options: Any
    ) -> Self:
        """Return the MMR procedure with a paper's method, without screening or reassigning.

        Parameters
        ----------
        method : {"tr", "mmr", "mda", "mamd"}, default="mamd"
            How the clustering attribute is chosen.
        n_clusters : int, optional
            The number of clusters.
        **options
            Any other parameter of the class.

        Returns
        -------
        DivisiveClustering
            Not yet fitted.
        """
        check_choice("method", method, PUBLISHED)
        return cls(n_clusters, method=method, reassign=False, screen=False).set_params(**options)

    def __getstate__(self) -> dict[str, Any]:
        # A pickle travels, so its rules and traits name no rare label.
        state = super().__getstate__()
        if "result_" in state:
            state["rules_"] = [cluster.rule for cluster in self.result_.for_storage().clusters]
        return state

    def __sklearn_is_fitted__(self) -> bool:
        return "result_" in vars(self)

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster the rows of a frame or array. ``y`` is ignored.

        Parameters
        ----------
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_count("n_clusters", self.n_clusters, 1, optional=True)
        check_choice("method", self.method, METHODS)
        check_choice("binning", self.binning, ("frequency", "width"))
        check_normalize(self.method, self.normalize)
        self.__dict__.pop("result_", None)
        notes: list[str] = []
        messages: list[str] = []
        with Workers(self.n_jobs) as workers, serial_blas():
            advance("Reading columns")
            table = self._read_rows(X, None, workers)
            self._bins, aside = self._prepare(table)
            root = self._root(table)
            if self.method == "information":
                (stage, start), attribute = self._search(table, root, notes), None
            else:
                stage, attribute = self._split_as_published(root, messages)
                start = stage.leaves
            self._model: NaiveBayes | None = None
            if self.reassign and stage.size > 1:
                advance("Reassigning rows")
                labels, _, self._model = reassign(
                    root.mixture, stage.leaves, start, stage.size, _FINAL_ROUNDS
                )
                stage = replace(stage, labels=labels)
            tally = stage.tally
        self._splits = stage.splits
        self._forget_other_labels(self._bins.columns)
        self._numbers = np.argsort(np.argsort(-tally.sizes, kind="stable")).astype(np.int32)
        wording = Wording(table.schema, self._bins)
        clusters, tree = describe(stage, tally, self._numbers, wording)
        discreet = None
        if self._rare:
            wording = Wording(for_prose(table, self._bins.columns.tolist()), self._bins)
            discreet = describe(stage, tally, self._numbers, wording)
        stop = self._why_it_stopped(stage.size)
        if stage.size < (self.n_clusters or 1):
            messages.append(stop)
        names = table.schema.names
        set_aside = {names[column]: aside[column].note for column in sorted(aside)}
        self.result_ = Clustering(
            self.method,
            table.n_rows,
            clusters,
            tree,
            stop,
            set_aside,
            notes,
            messages,
            attribute,
            discreet,
        )
        self.labels_, self.n_clusters_ = self._numbers[stage.labels], stage.size
        self.rules_, self.n_moved_ = [cluster.rule for cluster in clusters], self.result_.n_moved
        for message in messages:
            warn(message)
        return self

    def predict(self, X: Any) -> Integers:
        """Return the clusters of new rows.

        An unseen category favours no cluster. Without reassignment it answers every rule with no.

        Returns
        -------
        ndarray of shape (n_rows,)
            Cluster numbers.
        """
        self._fitted("result_")
        with Workers(self.n_jobs) as workers:
            columns, owner = self._bins.columns.tolist(), type(self).__name__
            table = conform(X, self._schema, columns, workers, owner, mark_unseen=True)
            undivided = Partition.undivided(table.n_rows)

            def code(bins: Bins) -> CodedTable:
                places = np.arange(len(columns))
                return CodedTable(bins, encode(table, bins), places, undivided, workers)

            labels = leaves_of(self._splits, coded := code(self._bins))
            if self._model:
                fine = coded if self._fine_bins is self._bins else code(self._fine_bins)
                labels = self._model.label(fine, labels)
            return self._numbers[labels]

    def report(self, path: str | PathLike[str] | None = None) -> Report:
        """Return the clusters as one self-contained page, and write it to ``path`` if given.

        Parameters
        ----------
        path : str or path, optional
            Where to write the HTML.

        Returns
        -------
        Report
            The page, which a notebook shows.
        """

        return clustering_report(self._fitted("result_"), origin_of(self, "X")).save(path)

    def describe(self) -> Any:
        """Return a frame of what sets each cluster apart: conditions, and their share of rows.

        Returns
        -------
        frame
            One row for each cluster and condition.
        """
        return self._fitted("result_").describe(self._library)

    def _prepare(self, table: MemoryTable) -> tuple[Bins, dict[int, SetAside]]:
        schema = table.schema
        excluded = schema.find(self.exclude, "exclude")
        order = self._tie_order(schema)
        order = order[~np.isin(order, excluded)]
        _, aside = usable_columns(table, order, screening=self.screen)
        copies = {j: aside.pop(j) for j in list(aside) if aside[j].reason == "duplicate"}
        columns = order[~np.isin(order, list(aside))]
        if not columns.size:
            columns = order[table.profile.constant[order]][:1]  # which gives one cluster
        if not columns.size:
            raise InputError(
                "No column can group the rows: each is excluded, an identifier or free text."
            )
        bins = fit_bins(table, columns, self.binning, self.n_bins)
        # Categories that agree are what makes a cluster; equal measurements are a mere copy.
        measured = columns[is_measured(bins)]
        repeats = {column: copies[column] for column in measured.tolist() if column in copies}
        if self.screen and measured.size > 1:
            rows = self._spread_rows(table, measured, PROBE_ROWS)
            repeats |= find_near_copies(table, measured[~np.isin(measured, list(repeats))], rows)
        if repeats:
            aside |= repeats
            bins = bins.subset(np.flatnonzero(~np.isin(columns, list(repeats))))
        n_codes = int(code_starts(bins)[-1] + FINE_BINS * is_measured(bins).sum())
        n_counts = n_codes * min(self.n_clusters or MOST_FOUND, table.n_rows)
        if n_counts > _MOST_COUNTS:
            raise InputError(
                f"The clusters need {n_counts:,} counts; the limit is {_MOST_COUNTS:,}. "
                "Ask for fewer clusters, or exclude columns with many values."
            )
        aside |= dict.fromkeys(excluded, EXCLUDED)
        return with_short_cuts(bins, schema), aside

    def _spread_rows(self, table: MemoryTable, columns: Integers, most: int) -> Integers:
        """Take even steps through the sorted hashes: blind to row order, true to repeated rows."""
        order = np.argsort(row_hashes(table, columns, seed_of(self.random_state)))
        n_rows = min(most, table.n_rows)
        return np.sort(order[np.arange(n_rows) * table.n_rows // n_rows])

    def _root(self, table: MemoryTable) -> Stage:
        """Return all rows as one cluster. The mixture gets its measurements in finer bins."""
        coded, measured = code_rows(table, self._bins), np.flatnonzero(is_measured(self._bins))
        self._fine_bins = self._bins
        few = measured.size < _LEAST_MEASURED_SHARE * coded.n_levels.size
        if few or not (self.reassign or self.method == "information"):
            return Stage.of(coded, Mixture(coded), [])
        self._fine_bins = finer_bins(table, self._bins, measured)
        return Stage.of(coded, Mixture.of(code_rows(table, self._fine_bins), measured), [])

    def _split_as_published(
        self, root: Stage, messages: list[str]
    ) -> tuple[Stage, AttributeScores | None]:
        splitter = PublishedSplitter(root.coded, self.method, normalize=self.normalize)
        stage, first = grow_to(root, splitter.best_split, self.n_clusters), splitter.first_choice
        if first is None:
            return stage, None
        messages += [BLIND.format(self.method.upper())] * first.blind
        names = [self._schema.names[column] for column in self._bins.columns.tolist()]
        scores = dict(zip(names, first.scores.tolist(), strict=True))
        similarity = ValueBlocks(root.coded).mean_similarity(first.column)
        return stage, AttributeScores(names[first.column], scores, similarity)

    def _search(self, table: MemoryTable, root: Stage, notes: list[str]) -> tuple[Stage, Integers]:
        """Return the tree on all rows, and the labels from which reassignment starts."""
        coded, mixture = root.coded, root.mixture
        n_rows = max(_SEARCH_ROWS, _SEARCH_ROWS_PER_CLUSTER * (self.n_clusters or 0))
        sample = root
        if table.n_rows > 2 * n_rows:
            rows = self._spread_rows(table, coded.bins.columns, n_rows)
            sample = Stage.of(
                coded.subset(np.arange(coded.n_levels.size), rows), mixture.of_rows(rows), []
            )
            notes.append(f"The rules were found on {n_rows:,} of the rows, and applied to all.")
        found = search(sample, self.n_clusters, moving=self.reassign)
        stage = Stage.of(coded, mixture, found.splits)
        if stage.size < (self.n_clusters or 1):  # the search does not see rare values
            stage = grow_to(stage, PublishedSplitter(coded, "mamd").best_split, self.n_clusters)
            return stage, stage.leaves
        if sample is root or not self.reassign:
            return stage, found.labels
        return stage, carry_over(found.mixture, found.labels, mixture.coded, stage.leaves)

    def _why_it_stopped(self, size: int) -> str:
        if self.n_clusters is None:
            if size == MOST_FOUND:
                return f"It finds at most {MOST_FOUND} clusters by itself; ask for more if needed."
            if size == 1:
                return "No split is significant, so all rows form one cluster."
            return f"More than {size} clusters would explain too little more."
        if size < self.n_clusters:
            return (
                f"Found {size:,} of {self.n_clusters:,} clusters: the rows of each are all alike, "
                "once numbers are binned."
            )
        return f"It reached the number of clusters asked for, {size:,}."
