"""A fitted trie with its search, which both the classifier and the reduction loop use."""

from collections.abc import Callable
from operator import add

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.workers import spans
from roughcut.methods.intervals.greedy import GreedySearch
from roughcut.methods.intervals.metric import IntervalMetric
from roughcut.methods.intervals.nearest import NearestSearch
from roughcut.methods.intervals.relevance import Intervals
from roughcut.methods.intervals.trie import Trie, Votes
from roughcut.prepare.counting.coded import CodedTable
from roughcut.table.table import MemoryTable

SEARCHES = ("nearest", "greedy")
N_NEIGHBORS = 20
_BATCHES_PER_REPORT = 64


class PatternModel:
    """``bins`` codes the trie's levels, in order. Unless ``ranked``, they keep the given order."""

    search: GreedySearch | NearestSearch

    def __init__(
        self,
        intervals: Intervals,
        search: str,
        *,
        weighting: str = "accuracy",
        n_neighbors: int = N_NEIGHBORS,
        ranked: bool = True,
    ) -> None:
        relevance = intervals.relevance()
        if not ranked:
            relevance = relevance._replace(order=np.arange(relevance.order.size))
        self.n_classes = intervals.class_sizes.size
        metric = IntervalMetric.of(intervals, relevance) if search == "nearest" else None
        coded = intervals.coded.subset(relevance.order if metric is None else metric.places)
        codes, classes = map(np.hstack, zip(*coded.fold(_codes_and_classes, add), strict=True))
        self.bins = coded.bins
        self.trie = Trie.of(codes, classes, intervals.class_sizes)
        if metric is None:
            self.search = GreedySearch(self.trie, intervals, relevance, weighting)
            self.weights = self.search.weights
        else:
            self.search = NearestSearch(self.trie, metric, self.n_classes, n_neighbors)
            self.weights = metric.weights

    def map_votes[Result](
        self, function: Callable[[Votes, slice], Result], table: MemoryTable
    ) -> list[Result]:
        """Call ``function(votes, rows)`` on batches of a table's rows, on all threads."""

        def vote(rows: slice) -> Result:
            codes: Integers = self.bins.encode(table.values(self.bins.columns, rows))
            return function(self.search.votes(codes), rows)

        batches, work = spans(table.n_rows, self.search.batch), table.n_rows * self.trie.sizes.size
        return list(
            table.workers.in_waves("Searching patterns", vote, batches, work, _BATCHES_PER_REPORT)
        )

    def shares(self, table: MemoryTable) -> Floats:
        """Return each class's share of each row's vote."""
        shares = np.empty((table.n_rows, self.n_classes))

        def add_up(votes: Votes, rows: slice) -> None:
            own = shares[rows]
            cells = votes.queries * self.n_classes + self.trie.labels[votes.leaves]
            own[:] = np.bincount(cells, votes.weights, own.size).reshape(own.shape)
            own /= own.sum(axis=1, keepdims=True)

        self.map_votes(add_up, table)
        return shares


def _codes_and_classes(part: CodedTable) -> list[tuple[Integers, Integers]]:
    return [(part.storage[part.stored, : part.n_rows], part.classes.codes)]
