"""The selector of all that matters."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np

from roughcut.docstrings import documented
from roughcut.errors import InputError, check_between, check_count, list_some
from roughcut.methods.base import Selector
from roughcut.methods.relevance.records import Related, relate
from roughcut.methods.search import Outcome, Problem
from roughcut.methods.together import leaders_of
from roughcut.prepare.repeats import observations
from roughcut.prepare.sample import first_rows
from roughcut.prepare.screening import SetAside
from roughcut.results.relevance import ColumnRelevance
from roughcut.results.selection import Reason, Selection, Verdict
from roughcut.table.table import GROUP, MemoryTable, Table

_TESTED_CELLS, _LEAST_TESTED_ROWS, _MOST_TESTED_ROWS = 1 << 24, 20_000, 200_000
_LEAK_ROWS, _FEW_GROUPS = 10_000, 15
_ADJUSTED = SetAside("excluded", "The other columns were tested given this one.")
_EVIDENCE = {
    "shift": "Its level goes with the target",
    "curve": "It is related to the target along a curve",
    "spread": "It is related to the target at both ends, or by its spread",
    "missingness": "Whether it is missing goes with the target",
    "category": "Its categories differ in the target",
    "counts": "Its values differ in the target",
    "pair": "It is related to the target together with {!r}",
}


@documented
class RelevanceSelector(Selector):
    """Keep every column that is related to the target, at a false discovery rate.

    A relation may be a shift, a change in spread, a curve, a difference between categories,
    missing values, or an interaction with one other column. Redundant columns are kept too.

    Parameters
    ----------
    fdr : float, default=0.05
        The expected share of unrelated columns among those kept (Benjamini and Hochberg).
    adjust_for : name, position or list, optional
        Columns such as batch, age or site. The others are tested given these, which are not kept.
    n_features : int, optional
        Keep so many columns with the lowest p-values, whatever ``fdr`` is.
    n_bins : int, optional
        Bins for the mutual information and the information value. They do not affect the tests of
        ranks. By default 3 to 10, growing with the rows.
    task : {"auto", "classification", "regression", "survival"}, default="auto"
        By default it is read from the target. For survival, ``y`` is ``[time, event]``.

    Attributes
    ----------
    selected_ : list
        The kept columns, by rising p-value.
    p_values_, q_values_ : ndarray
        One for each input column; NaN where it was not tested. A q-value is the least ``fdr`` at
        which the column is kept.
    result_ : Selection
        The verdicts, with each column's figures under ``details["relevance"]``.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(300, 50))
    >>> y = np.arange(300) % 2
    >>> X[:, 4] += y
    >>> X[:, 9] *= 1 + y
    >>> sorted(RelevanceSelector(fdr=0.01).fit(X, y).selected_)
    [4, 9]
    """

    _streams = _takes_survival = True

    def __init__(
        self,
        fdr: float = 0.05,
        adjust_for: Any = None,
        *,
        n_features: int | None = None,
        min_features: int = 0,
        keep: Any = None,
        exclude: Any = None,
        together: Any = None,
        n_bins: int | None = None,
        categorical: Any = None,
        missing_values: Any = None,
        task: str = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.fdr = fdr
        self.adjust_for = adjust_for
        self.n_features = n_features
        self.min_features = min_features
        self.keep = keep
        self.exclude = exclude
        self.together = together
        self.n_bins = n_bins
        self.categorical = categorical
        self.missing_values = missing_values
        self.task = task
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, groups: Any = None, time: Any = None) -> Self:
        """Test the columns of a table.

        Parameters
        ----------
        time : array-like or column name, optional
            Each row's date or time, along which rows may depend on each other.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(X, y, groups=groups, time=time)

    def _check_options(self) -> None:
        super()._check_options()
        check_between("fdr", self.fdr, 0, 1)
        check_count("n_bins", self.n_bins, 2, optional=True)

    def _sample_rows(self, table: Table, n_columns: int) -> int:
        return int(
            np.clip(_TESTED_CELLS // max(n_columns, 1), _LEAST_TESTED_ROWS, _MOST_TESTED_ROWS)
        )

    def _pose(self, table: Table) -> tuple[Problem, dict[int, SetAside]]:
        problem, aside = super()._pose(table)
        schema, required = table.schema, problem.columns[problem.required].tolist()
        adjusted = schema.find(self.adjust_for, "adjust_for")
        if both := [schema.names[column] for column in required if column in adjusted]:
            raise InputError(f"{list_some(both)} cannot be both in keep and in adjust_for.")
        # A copy of a related column is related too.
        aside = {column: why for column, why in aside.items() if why.twin is None}
        aside |= dict.fromkeys(adjusted, _ADJUSTED)
        columns = schema.tie_order[~np.isin(schema.tie_order, list(aside))]
        places = [int(np.argmax(columns == column)) for column in required]
        return replace(problem, columns=columns, required=places), aside

    def _on_evidence(
        self, problem: Problem
    ) -> tuple[Callable[[Problem], Outcome], MemoryTable | None]:
        table = problem.table
        sets = self._sets(table)
        if not problem.columns.size:
            return self._select_any, None
        adjusted = table.schema.find(self.adjust_for, "adjust_for")
        columns = np.append(problem.columns, adjusted).astype(np.intp)
        rows, positions = observations(table, columns, self._sample_rows(table, columns.size), 0)
        table.note("the tests of ranks, and AUC", rows.n_rows)
        notes, warnings = [], list[str]()
        if rows.n_rows < table.n_rows and not table.notes:
            notes.append(f"Ranks were tested on {rows.n_rows:,} rows: a sample, without copies.")
        if not _within_subjects(rows, adjusted):
            rows, warnings = self._with_dependence(rows, problem.columns, positions)
        if rows.has(GROUP) and (n_groups := np.unique(rows.groups()).size) < _FEW_GROUPS:
            warnings.append(
                f"With only {n_groups} groups, little can be significant. To compare rows within "
                "a few sites or batches, name that column in adjust_for (--adjust-for) instead."
            )

        def select(asked: Problem) -> Outcome:
            if not asked.columns.size:
                return self._select_any(asked)
            units = leaders_of(sets, asked.columns)
            related = relate(table, rows, asked.columns, adjusted, self.n_bins, units)
            outcome = self._discoveries(asked, related, units.tolist())
            return replace(outcome, notes=notes + related.notes, warnings=warnings)

        return select, first_rows(rows, _LEAK_ROWS)

    def _discoveries(self, problem: Problem, related: Related, units: list[int]) -> Outcome:
        records = related.records
        p_values, q_values = np.array([x[:2] for x in records], float).T
        passing = q_values <= self.fdr
        order = np.lexsort((p_values, q_values)).tolist()
        ranked = list(dict.fromkeys(units[place] for place in problem.required + order))
        wanted = {units[place] for place in (*problem.required, *np.flatnonzero(passing))}
        size = max(len(wanted), problem.min_features)
        kept = ranked[: size if problem.n_features is None else problem.n_features]
        chosen, verdicts = set(kept), []
        for place, score in enumerate((-np.log10(p_values)).tolist()):
            record, reason = records[place], Reason.IRRELEVANT
            evidence = "It is not significant"
            if passing[place]:
                partner = problem.name(int(related.partners[place]))
                reason, evidence = Reason.OVER_LIMIT, _EVIDENCE[str(record.shape)].format(partner)
            note = f"{evidence} (p = {record.p_value:.2g}, q = {record.q_value:.2g})."
            verdicts.append(Verdict(Reason.SELECTED if place in chosen else reason, note, score))
        by_column = [ColumnRelevance()] * problem.table.n_columns
        for column, record in zip(problem.columns.tolist(), records, strict=True):
            by_column[column] = record
        figures = dict(
            zip(ColumnRelevance._fields, map(list, zip(*by_column, strict=True)), strict=True)
        )
        stop = f"No further column is significant at a false discovery rate of {self.fdr:g}."
        stop = problem.stop_at(len(kept)) or stop
        return Outcome(kept, verdicts, "-log10 p", stop, details={"relevance": figures})

    def _adopt(self, result: Selection) -> None:
        super()._adopt(result)
        figures, blank = result.details.get("relevance", {}), [None] * len(result.verdicts)
        self.p_values_ = np.array(figures.get("p_value", blank), float)
        self.q_values_ = np.array(figures.get("q_value", blank), float)


def _within_subjects(rows: MemoryTable, adjusted: list[int]) -> bool:
    """Tell whether rows are compared only with the few others of their own subject."""
    return any(10 * len(rows.schema.labels.get(j, ())) > rows.n_rows for j in adjusted)
