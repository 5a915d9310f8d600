"""What counts contribute: the columns worth judging, and the pairs that only work together."""

from dataclasses import replace
from functools import cache

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.measures.information import Information
from roughcut.measures.partition import Partition
from roughcut.methods.auto.models import Pair
from roughcut.methods.search import Problem
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.counts import code_rows, count_table
from roughcut.prepare.counting.pairs import find_pairs
from roughcut.results.selection import Reason, Verdict
from roughcut.table.table import MemoryTable

_LEAST_COLUMNS, _MOST_COLUMNS = 256, 8192
_CELLS = 1 << 22
_COARSE_BINS = 4
_MOST_COUNTED_ROWS = 1 << 14


class Prefilter:
    """``places`` lists the problem's columns that the models see; to them, they are 0, 1, 2, ...

    If not all fit, they are picked by their information, counted over all rows.
    """

    def __init__(self, problem: Problem, sample: MemoryTable, repeats: Floats) -> None:
        # Counts know no weights, so a row that repeats by nature is counted again, within bounds.
        times = np.ceil(repeats * min(1, _MOST_COUNTED_ROWS / float(repeats.sum()))).astype(np.intp)
        self._rows, self._first = np.repeat(np.arange(times.size), times), np.cumsum(times) - times
        sample = sample.take(self._rows)
        bins = fit_bins(sample, problem.columns, "frequency", _COARSE_BINS)
        self._coded = code_rows(sample, bins)
        self._counted: Information | None = None
        everyone = np.arange(problem.columns.size)
        room = int(np.clip(_CELLS // times.size, _LEAST_COLUMNS, _MOST_COLUMNS))
        room = max(room, problem.n_features or problem.min_features)
        if everyone.size > room:
            # The whole table may hold missing values that the sample missed.
            whole = replace(bins, has_missing=problem.table.profile.missing[problem.columns] > 0)
            self._counted = count_table(problem.table, whole).information()
        excess = (self._counted or self._coded.information()).excess
        by_promise = np.argsort(-excess, kind="stable")
        self._search = find_pairs(self._coded, by_promise)
        paired = [column for pair in self._search.pairs for column in pair]
        self.places: Integers = np.unique([*by_promise[:room], *problem.required, *paired])
        self.notes = self._search.notes
        if self.places.size < everyone.size:
            self.notes.append(
                f"Counts over all rows chose {self.places.size:,} of {everyone.size:,} columns "
                "to be judged closely."
            )

    def pairs(self, residuals: Floats | None = None) -> dict[Pair, Integers]:
        """Return each row's cell for the pairs that predict the target, or ``residuals``."""
        found = self._search.pairs
        if residuals is not None:
            thirds = np.digitize(residuals[self._rows], np.quantile(residuals, [1 / 3, 2 / 3]))
            coded = replace(self._coded, classes=Partition(thirds.astype(np.int32), 3))
            found = find_pairs(coded, self.places).pairs
        cells: dict[Pair, Integers] = {}
        for pair in found:
            first, second = np.searchsorted(self.places, sorted(pair)).tolist()
            cells[first, second] = np.unique(
                self._coded.partition(pair).codes[self._first], return_inverse=True
            )[1]
        return cells

    def verdicts(self, scored: list[Verdict], alpha: float) -> list[Verdict]:
        """Extend the verdicts on the prefilter's columns to all of the problem's."""
        places, verdicts = self.places.tolist(), list(scored)
        if counted := self._counted:
            shares = np.maximum(counted.excess, 0) / max(counted.open_bits, 1e-12)
            verdicts = list(
                map(cache(_counted), shares.tolist(), (counted.p_value < alpha).tolist())
            )
        for place, x in zip(places, scored, strict=True):
            cover = x.covered_by
            verdicts[place] = x if cover is None else x._replace(covered_by=places[cover])
        return verdicts


def _counted(share: float, relevant: bool) -> Verdict:
    """Judge a column by counts alone. Those of a short table share a few scores."""
    reason, why = Reason.IRRELEVANT, "no more than chance"
    if relevant:
        reason, why = Reason.OVER_LIMIT, "less than the columns judged closely"
    return Verdict(reason, f"It explains {share:.2%} of the target, {why}.", share)
