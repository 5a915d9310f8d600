"""What counts contribute: the columns worth a close look, and pairs that only work together."""

from dataclasses import replace

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.measures.partition import Partition
from roughcut.methods.auto.models import Pair
from roughcut.methods.auto.settings import (
    COARSE_BINS,
    LEAST_SEARCHED_COLUMNS,
    MOST_SEARCHED_COLUMNS,
    SEARCHED_CELLS,
)
from roughcut.methods.search import Problem
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.counts import code_rows, count_table
from roughcut.prepare.counting.pairs import find_pairs
from roughcut.table.table import MemoryTable


class Prefilter:
    """``places`` lists the problem's columns that the models see; to them, they are 0, 1, 2, ...

    ``counted`` holds each column's information, over all of the problem's rows.
    """

    def __init__(self, problem: Problem, sample: MemoryTable) -> None:
        bins = fit_bins(sample, problem.columns, "frequency", COARSE_BINS)
        self._coded = code_rows(sample, bins)
        if problem.table.n_rows == sample.n_rows:
            self.counted = self._coded.information()
        else:  # the other rows may hold missing values that the sample lacks
            whole = replace(bins, has_missing=np.ones(problem.columns.size, bool))
            self.counted = count_table(problem.table, whole).information()
        room = min(SEARCHED_CELLS // sample.n_rows, MOST_SEARCHED_COLUMNS)
        room = max(room, LEAST_SEARCHED_COLUMNS, problem.n_features or problem.min_features)
        by_promise = np.argsort(-self.counted.excess, kind="stable")
        self._search = find_pairs(self._coded, by_promise)
        paired = [column for pair in self._search.pairs for column in pair]
        self.places: Integers = np.unique([*by_promise[:room], *problem.required, *paired])
        self.notes = self._search.notes
        if self.places.size < problem.columns.size:
            self.notes.append(
                f"Counts chose {self.places.size:,} of {problem.columns.size:,} columns for the "
                "quick search."
            )

    def pairs(self, residuals: Floats | None = None) -> dict[Pair, Integers]:
        """Return each row's cell for the pairs that predict the target, or ``residuals``."""
        found = self._search.pairs
        if residuals is not None:
            thirds = np.digitize(residuals, np.quantile(residuals, [1 / 3, 2 / 3]))
            coded = replace(self._coded, classes=Partition(thirds.astype(np.int32), 3))
            found = find_pairs(coded, self.places).pairs
        cells: dict[Pair, Integers] = {}
        for pair in found:
            first, second = np.searchsorted(self.places, sorted(pair)).tolist()
            codes = self._coded.partition(pair).codes
            cells[first, second] = np.unique(codes, return_inverse=True)[1]
        return cells
