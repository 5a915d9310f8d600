"""Cuts columns into intervals, and finds those in which one class dominates."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
lazy from scipy.special import bdtrc

from roughcut.arrays import Array, Flags, Floats, Integers, starts_of
from roughcut.errors import InputError, check_between, check_choice, check_count
from roughcut.measures.class_sums import ClassSums
from roughcut.measures.information import Information
from roughcut.measures.significance import ALPHA, bonferroni
from roughcut.methods.search import TIE
from roughcut.prepare.bins import STRATEGIES, Bins, fit_bins
from roughcut.prepare.counting.counts import Counts, count_table
from roughcut.table.table import Table

_PHI_STEP = 0.05
USUAL_BINS = 10


class IntervalRule(NamedTuple):
    """How columns are cut and what makes an interval semi-exclusive; see ``IntervalSelector``."""

    phi: float | None
    n_bins: Any
    binning: str
    balanced: bool
    min_rows: int
    beat_chance: bool

    @classmethod
    def of(cls, estimator: Any) -> Self:
        """Read and check an estimator's parameters of the same names."""
        rule = cls(*(getattr(estimator, name) for name in cls._fields))
        if rule.phi is not None:
            check_between("phi", rule.phi, 0, 1)
            if rule.phi == 0:
                raise InputError("phi must be above 0, or every interval would count.")
        by_column = isinstance(rule.n_bins, Mapping)
        for count in rule.n_bins.values() if by_column else [rule.n_bins]:
            check_count("n_bins", count, 2, optional=not by_column)
        check_choice("binning", rule.binning, ("auto", *STRATEGIES))
        check_count("min_rows", rule.min_rows, 1)
        for switch in ("balanced", "beat_chance"):
            check_choice(switch, getattr(rule, switch), (True, False))
        return rule


PUBLISHED: dict[str, Any] = IntervalRule(0.75, USUAL_BINS, "width", False, 1, False)._asdict()


class Relevance(NamedTuple):
    """At one ``phi``: each column's δ, the columns best first, and the intervals that count."""

    phi: float
    scores: Floats
    order: Integers
    exclusive: Flags


@dataclass(frozen=True)
class Intervals:
    """``counts[interval, class]`` of all columns; column ``j`` owns ``starts[j]:starts[j + 1]``."""

    rule: IntervalRule
    coded: Counts
    counts: Integers
    starts: Integers

    @classmethod
    def of(cls, table: Table, columns: Integers, rule: IntervalRule) -> Intervals:
        """Cut and count ``columns``."""

        def count(bins: Bins) -> Intervals:
            coded = count_table(table, bins)
            return cls(rule, coded, coded.class_tables(), starts_of(coded.n_levels))

        job = (table, columns, count_bins(table, rule.n_bins))
        if rule.binning == "width":
            return count(cut_evenly(*job))
        if rule.binning != "auto":
            return count(cut_columns(*job, rule.binning))
        even = count(cut_columns(*job, "width"))
        if not (crowded := even._crowded()).any():
            return even
        return count(cut_columns(*job, np.where(crowded, "frequency", "width")))

    @cached_property
    def sizes(self) -> Integers:
        """Count each interval's rows."""
        return self.counts.sum(axis=1)

    @cached_property
    def class_sizes(self) -> Integers:
        """Count each class's rows."""
        return self.counts[: self.starts[1]].sum(axis=0)

    @cached_property
    def owners(self) -> Integers:
        """Return each interval's column."""
        return np.repeat(np.arange(self.starts.size - 1), np.diff(self.starts))

    @cached_property
    def information(self) -> Information:
        """Measure how informative each column is, and how much of it chance would."""
        columns = np.arange(self.starts.size - 1)
        sums = ClassSums.of_table(self.class_sizes[None], columns.size)
        sums.add(columns, self.counts, np.zeros(len(self.counts), np.int64), self.starts)
        return sums.information()

    @cached_property
    def masses(self) -> Floats:
        """Return ``counts`` as shares of the table, in which balanced classes weigh alike."""
        if not self.rule.balanced:
            return self.counts / self.class_sizes.sum()
        return self.counts / (np.maximum(self.class_sizes, 1) * np.count_nonzero(self.class_sizes))

    @cached_property
    def leaders(self) -> Integers:
        """Return each interval's largest class."""
        return self.masses.argmax(axis=1)

    @cached_property
    def telling(self) -> Flags:
        """Flag the columns that say more than the best of as many shuffled ones would."""
        return self.information.p_value < bonferroni(self.starts.size - 1)

    def relevance(self) -> Relevance:
        """Score the columns at the rule's φ, or else at the default."""
        if self.rule.phi is not None:
            return self._score(self.rule.phi)
        found = self._score(default_phi(int(np.count_nonzero(self.class_sizes))))
        # Where even the most telling column scores 0, all signal is weak, and φ must come down.
        if self.telling.any() and not found.scores[self.information.excess.argmax()]:
            while not found.scores[self.telling].all() and (lowered := self.lower(found)):
                found = lowered
        return found

    def lower(self, relevance: Relevance) -> Relevance | None:
        """Score the columns one step of φ lower; None once any largest class reaches φ."""
        least = 1 / self.class_sizes.size
        if relevance.phi <= least:
            return None
        return self._score(max(round(relevance.phi - _PHI_STEP, 12), least))

    def _score(self, phi: float) -> Relevance:
        mass = self.masses.sum(axis=1)
        exclusive = self.sizes >= self.rule.min_rows
        exclusive &= self.masses[np.arange(mass.size), self.leaders] >= (phi - TIE) * mass
        if self.rule.beat_chance:
            exclusive &= (self.information.p_value < ALPHA)[self.owners]
            exclusive[exclusive] = self._luck(np.flatnonzero(exclusive)) < ALPHA
        if self.rule.balanced:
            scores = np.add.reduceat(mass * exclusive, self.starts[:-1]).round(12)
        else:
            rows = np.add.reduceat(self.sizes * exclusive, self.starts[:-1])
            scores = rows / self.class_sizes.sum()
        if self.rule.beat_chance:
            order = np.lexsort((-self.information.excess.round(12), -scores))
        else:
            order = np.argsort(-scores, kind="stable")
        return Relevance(float(phi), scores, order, exclusive)

    def _luck(self, intervals: Integers) -> Floats:
        """Return the probability that as many rows drawn at random hold as many of the leader."""

        leaders = self.leaders[intervals]
        priors = self.class_sizes[leaders] / self.class_sizes.sum()
        return bdtrc(self.counts[intervals, leaders] - 1, self.sizes[intervals], priors)

    def _crowded(self) -> Flags:
        """Flag the cut columns in which outliers or skew leave most values in one interval."""
        bins, firsts = self.coded.bins, self.starts[:-1]
        sizes = self.sizes.copy()
        sizes[self.starts[1:][bins.has_missing] - 1] = 0
        crowded = 2 * np.maximum.reduceat(sizes, firsts) > np.add.reduceat(sizes, firsts)
        return crowded & ~bins.nominal & ~bins.exact


def default_phi(n_classes: int) -> float:
    """Return the share of a class 3.5 times as large as the others on average, at most 0.7."""
    return min(0.7, 3.5 / (n_classes + 2.5))


def count_bins(table: Table, n_bins: Any) -> Integers:
    """Read ``n_bins`` as a number for each of the table's columns."""
    if not isinstance(n_bins, Mapping):
        return np.full(table.n_columns, n_bins or np.clip(round(table.n_rows**0.5 / 2), 4, 32))
    counts = np.full(table.n_columns, USUAL_BINS)
    counts[table.schema.find(list(n_bins), "n_bins")] = list(n_bins.values())
    return counts


def cut_columns(
    table: Table, columns: Integers, n_bins: Integers, strategy: Any, keep_values: Any = True
) -> Bins:
    """Call ``fit_bins`` with options that are one for all columns, or one for each."""
    options = [np.asarray(x) for x in (strategy, n_bins[columns], keep_values)]
    parts, groups = [], []
    for how, count, keep in product(*(np.unique(x).tolist() for x in options)):
        places = np.flatnonzero((options[0] == how) & (options[1] == count) & (options[2] == keep))
        if places.size == columns.size:
            return fit_bins(table, columns, how, count, keep_values=keep)
        if places.size:
            parts.append(vars(fit_bins(table, columns[places], how, count, keep_values=keep)))
            groups.append(places)
    back = np.argsort(np.concatenate(groups))
    return Bins(*(_stack([part[field] for part in parts])[back] for field in parts[0]))


def cut_evenly(table: Table, columns: Integers, n_bins: Integers) -> Bins:
    """Cut equal widths. A few consecutive whole numbers are interval numbers already."""
    bins = cut_columns(table, columns, n_bins, "width")
    numbered = np.floor(bins.values[:, :1]) + np.arange(bins.values.shape[1])
    uneven = bins.exact & ((bins.values != numbered) & ~np.isnan(bins.values)).any(axis=1)
    return cut_columns(table, columns, n_bins, "width", ~uneven) if uneven.any() else bins


def _stack(parts: list[Array]) -> Array:
    if parts[0].ndim == 2:
        width = max(part.shape[1] for part in parts)
        parts = [
            np.pad(x, ((0, 0), (0, width - x.shape[1])), constant_values=np.nan) for x in parts
        ]
    return np.concatenate(parts)
