"""Ranks columns by the share of rows in intervals that one class dominates."""

from functools import partial
from typing import Any, Self

import numpy as np

from roughcut.arrays import Flags
from roughcut.docstrings import documented
from roughcut.errors import check_between, check_choice
from roughcut.methods.base import Selector
from roughcut.methods.evidence import binned_target_notes
from roughcut.methods.intervals.model import SEARCHES
from roughcut.methods.intervals.ranges import Range, find_ranges, tell_ranges
from roughcut.methods.intervals.reduction import reduce_columns
from roughcut.methods.intervals.relevance import PUBLISHED, IntervalRule, Intervals, Relevance
from roughcut.methods.search import TIE, Outcome, Problem
from roughcut.prepare.sample import seed_of
from roughcut.progress import advance
from roughcut.results.selection import Reason, Selection, Verdict
from roughcut.table.privacy import for_prose
from roughcut.table.schema import Label


@documented
class IntervalSelector(Selector):
    """Rank columns by δ, the share of rows that lie in intervals dominated by one class.

    An interval is *semi-exclusive* if its largest class holds a share of at least ``phi``.
    Columns are scored alone, so near copies both stay and a pair such as XOR goes unseen.
    See Serendero and Toro, IADIS e-Society (2003), and ``docs/methods/intervals.md``.

    Parameters
    ----------
    n_features : int, optional
        How many columns to keep. By default, those whose δ is above ``threshold``.
    phi : float, optional
        Above 0 and at most 1. By default 0.7 for two classes, else ``3.5 / (classes + 2.5)``,
        and lower if even the most telling column would score 0.
    threshold : float, default=0
        The relevance δ that a kept column must exceed.
    tolerance : float, optional
        Run the reduction loop: lower ``phi`` until the kept columns lose at most this much
        held-out accuracy (0.01 is one point) against all columns. ``n_features`` overrides it.
    search : {"nearest", "greedy"}, default="nearest"
        The search of the ``PatternClassifier`` that scores in that loop.
    n_bins : int, dict or None, default=10
        Intervals for every column, or by column name (10 for the others); None grows with the
        rows. Each category has its own interval, and so have missing values.
    binning : {"auto", "width", "frequency", "mdl"}, default="auto"
        ``"auto"`` cuts equal widths, or equal sizes where one interval would hold most rows.
        Except under ``"width"``, a column with at most ``n_bins`` values keeps them.
    balanced : bool, default=True
        Weigh rows so that every class counts the same.
    min_rows : int, default=5
        The fewest rows of a semi-exclusive interval.
    beat_chance : bool, default=True
        Leave out intervals and columns that shuffled classes could have given.
    screen : bool, default=True
        Set identifiers, free text and copies aside, and settle ties by name.

    Attributes
    ----------
    scores_ : ndarray of shape (n_features_in_,)
        δ in input order. A copy has its twin's; other columns that were set aside have 0.
    ranking_ : list
        The usable columns, best first.
    intervals_ : dict
        By column, the ranges that point to one class: dicts of ``range`` (in words), ``low``,
        ``high``, ``class``, ``class_rows`` and ``rows``.
    phi_ : float
        The ``phi`` that was used; None if no column was usable.
    selected_ : list
    result_ : Selection

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> selector = IntervalSelector(n_features=2).fit(*load_iris(return_X_y=True))
    >>> selector.get_support()
    array([False, False,  True,  True])
    >>> [selector.intervals_[2][0][key] for key in ("range", "class", "class_rows", "rows")]
    ['below 2.18', 0, 50, 50]
    """

    _streams = True

    def __init__(
        self,
        n_features: int | None = None,
        *,
        phi: float | None = None,
        threshold: float = 0.0,
        tolerance: float | None = None,
        search: str = "nearest",
        n_bins: Any = 10,
        binning: str = "auto",
        balanced: bool = True,
        min_rows: int = 5,
        beat_chance: bool = True,
        screen: bool = True,
        min_features: int = 0,
        keep: Any = None,
        exclude: Any = None,
        categorical: Any = None,
        missing_values: Any = None,
        task: str = "auto",
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.n_features = n_features
        self.phi = phi
        self.threshold = threshold
        self.tolerance = tolerance
        self.search = search
        self.n_bins = n_bins
        self.binning = binning
        self.balanced = balanced
        self.min_rows = min_rows
        self.beat_chance = beat_chance
        self.screen = screen
        self.min_features = min_features
        self.keep = keep
        self.exclude = exclude
        self.categorical = categorical
        self.missing_values = missing_values
        self.task = task
        self.n_jobs = n_jobs
        self.random_state = random_state

    @classmethod
    def as_published(cls, **parameters: Any) -> Self:
        """Return the paper's filter: plain shares of ten equal-width intervals, φ = 0.75.

        Parameters
        ----------
        **parameters
            Any other parameter of the class.

        Returns
        -------
        IntervalSelector
            Not yet fitted.
        """
        return cls(**{**PUBLISHED, "search": "greedy", "screen": False, **parameters})

    @property
    def _tests_counts(self) -> bool:
        return self.beat_chance

    def _select(self, problem: Problem) -> Outcome:
        check_between("threshold", self.threshold, 0, 1)
        check_between("tolerance", self.tolerance or 0, 0, 1)
        check_choice("search", self.search, SEARCHES)
        advance("Counting intervals")
        intervals = Intervals.of(problem.table, problem.columns, IntervalRule.of(self))
        choose, loop = partial(self._choose, problem, intervals), dict[str, Any]()
        if self.tolerance is None or problem.n_features is not None:
            relevance = intervals.relevance()
            kept = choose(relevance)
            stop = self._stop(problem, len(kept))
        else:
            relevance, kept, stop, loop = reduce_columns(
                problem, intervals, choose, self.search, self.tolerance, seed_of(self.random_state)
            )
        schema, columns = problem.table.schema, problem.columns
        worded = for_prose(problem.table, columns.tolist()) if self.screen else schema
        ranges = find_ranges(intervals, relevance, worded, _class_names(problem, intervals))
        by_column: list[list[Range]] = [[]] * len(schema.names)
        for place, found in ranges.items():
            by_column[columns[place]] = found
        shares = "class-balanced share" if self.balanced else "share"
        notes = [f"A range points to a class whose {shares} is at least φ = {relevance.phi:.3g}."]
        return Outcome(
            kept,
            self._verdicts(intervals, relevance, ranges, kept),
            "relevance",
            stop,
            notes=binned_target_notes(problem, intervals.class_sizes.size) + notes,
            warnings=_majority_warnings(intervals, relevance),
            bins=intervals.coded.bins.subset(np.array(kept, np.intp)).describe(schema.names),
            details={
                "phi": relevance.phi,
                "ranking": columns[relevance.order].tolist(),
                "intervals": by_column,
                **loop,
            },
        )

    def _adopt(self, result: Selection) -> None:
        super()._adopt(result)
        names, verdicts, details = result.schema.names, result.verdicts, result.details
        scored = [j if x.covered_by is None else x.covered_by for j, x in enumerate(verdicts)]
        self.scores_ = np.array([verdicts[column].score or 0.0 for column in scored])
        self.ranking_ = [names[column] for column in details.get("ranking", [])]
        self.intervals_ = dict(zip(names, details.get("intervals", [[]] * len(names)), strict=True))
        self.phi_ = details.get("phi")

    def _stop(self, problem: Problem, n_kept: int) -> str:
        sound = " and is significant" if self.beat_chance else ""
        return problem.stop_at(n_kept) or f"No other column has δ above {self.threshold:g}{sound}."

    def _passing(self, intervals: Intervals, relevance: Relevance) -> Flags:
        passing = relevance.scores > self.threshold
        return passing & intervals.telling if self.beat_chance else passing

    def _choose(self, problem: Problem, intervals: Intervals, relevance: Relevance) -> list[int]:
        """Return the required columns, then the best of the others."""
        others = relevance.order[~np.isin(relevance.order, problem.required)]
        if problem.n_features is not None:
            return [*problem.required, *others.tolist()][: problem.n_features]
        wanted = self._passing(intervals, relevance)[others]
        short = problem.min_features - len(problem.required) - wanted.sum()
        wanted[np.flatnonzero(~wanted)[: max(short, 0)]] = True
        return [*problem.required, *others[wanted].tolist()]

    def _verdicts(
        self,
        intervals: Intervals,
        relevance: Relevance,
        ranges: dict[int, list[Range]],
        kept: list[int],
    ) -> list[Verdict]:
        passing, chosen = self._passing(intervals, relevance).tolist(), set(kept)
        beyond = " beyond chance" if self.beat_chance else ""
        nothing = f"δ is 0: none of its ranges points to one class{beyond}."
        weak = "δ is 0: it is significant, but no range reaches φ. Try a lower phi."
        zeros = [Verdict(Reason.IRRELEVANT, note, 0.0) for note in (nothing, weak)]
        telling, verdicts = intervals.telling.tolist(), []
        for place, score in enumerate(relevance.scores.tolist()):
            if not score and place not in chosen:
                verdicts.append(zeros[telling[place]])
                continue
            if place in chosen:
                reason, remark = Reason.SELECTED, ""
            elif passing[place]:
                reason, remark = Reason.OVER_LIMIT, ", but there was no room for it"
            elif score > self.threshold:
                reason, remark = Reason.IRRELEVANT, ", which chance could give one of these columns"
            else:
                reason, remark = Reason.IRRELEVANT, f", not above {self.threshold:g}"
            note = f"δ is {score:.3g}{remark}: {tell_ranges(ranges[place])}." if score else nothing
            verdicts.append(Verdict(reason, note, score))
        return verdicts


def _class_names(problem: Problem, intervals: Intervals) -> list[Label]:
    assert problem.table.target is not None
    count = intervals.class_sizes.size
    return problem.table.target.classes or [f"band {n + 1} of {count}" for n in range(count)]


def _majority_warnings(intervals: Intervals, relevance: Relevance) -> list[str]:
    majority = intervals.class_sizes.max() / intervals.class_sizes.sum()
    if intervals.rule.balanced or majority < relevance.phi - TIE:
        return []
    return [
        f"The largest class holds {majority:.0%} of the rows, which reaches phi "
        f"({relevance.phi:.3g}), so noise can rank first. Pass balanced=True."
    ]
