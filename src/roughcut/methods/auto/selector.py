"""The default selector."""

import math
from collections.abc import Callable
from dataclasses import replace
from time import monotonic
from typing import Any, Self

import numpy as np

from roughcut.docstrings import documented
from roughcut.errors import InputError, check_between, check_choice
from roughcut.kernels.workers import serial_blas
from roughcut.methods.auto.procedure import Procedure
from roughcut.methods.auto.remarks import add_drift, add_scores
from roughcut.methods.auto.search import OUT_OF_TIME
from roughcut.methods.auto.settings import (
    LEAST_VERIFIED_ROWS,
    MOST_VERIFIED_CLASSES,
    MOST_VERIFIED_ROWS,
    SEARCHED_ROWS,
    VERIFIED_CELLS,
)
from roughcut.methods.auto.several import Aim, JointProcedure, joint_verdicts
from roughcut.methods.auto.verdicts import column_verdicts
from roughcut.methods.base import Selector
from roughcut.methods.search import Outcome, Problem
from roughcut.methods.together import select_sets
from roughcut.prepare.repeats import observations
from roughcut.prepare.sample import first_rows
from roughcut.prepare.values import is_heavy_tailed, normal_scores
from roughcut.progress import advance
from roughcut.scoring.metrics import choose_metric
from roughcut.scoring.models import choose_model
from roughcut.table.table import FOLLOW_UP, TARGET, MemoryTable, Table, all_rows


@documented
class AutoSelector(Selector):
    """Choose the few columns that carry the signal, and find how many those are.

    A quick search proposes columns. A model then checks them against all columns on held-out rows;
    the selection grows until the loss is within ``tolerance``, and what is not needed is pruned.

    Parameters
    ----------
    n_features : int, optional
        How many columns to keep. By default as many as are needed, which may be none.
    model : {"boosted", "linear"} or scikit-learn estimator, optional
        The model that the selection is to serve. By default boosted trees.
    scoring : str or callable, optional
        A scikit-learn scorer or its name. By default AUC for two classes, accuracy for more, and
        R² for a numeric target. Survival is scored by concordance.
    tolerance : "auto" or float, default="auto"
        The score that may be given up, in the metric's units. ``"auto"`` is 0.002, or a twentieth
        of what the best score lacks if that is less.
    verify : bool, default=True
        If false, the quick search's answer is returned, without any score.
    task : {"auto", "classification", "regression", "survival"}, default="auto"
        By default it is read from the target. For survival, ``y`` is ``[time, event]``. Otherwise a
        ``y`` of several columns or names gives one selection for all those targets.
    time_limit : float, optional
        Seconds after which the search returns the best so far, with a warning.

    Attributes
    ----------
    selected_ : list
        The kept columns, best first.
    result_ : Selection
        The verdicts, the ``holdout`` scores, the ``curve`` by size, and suspected ``leaks``.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 30))
    >>> selector = AutoSelector().fit(X, (X[:, 3] > 0) ^ (X[:, 17] > 0))
    >>> sorted(selector.selected_), selector.result_.holdout.kept > 0.9
    ([3, 17], True)
    """

    _streams = _takes_survival = _takes_several = True

    def __init__(
        self,
        n_features: int | None = None,
        *,
        model: Any = None,
        scoring: Any = None,
        tolerance: float | str = "auto",
        verify: bool = True,
        min_features: int = 0,
        keep: Any = None,
        exclude: Any = None,
        together: Any = None,
        categorical: Any = None,
        missing_values: Any = None,
        task: str = "auto",
        time_limit: float | None = None,
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.n_features = n_features
        self.model = model
        self.scoring = scoring
        self.tolerance = tolerance
        self.verify = verify
        self.min_features = min_features
        self.keep = keep
        self.exclude = exclude
        self.together = together
        self.categorical = categorical
        self.missing_values = missing_values
        self.task = task
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None, time: Any = None
    ) -> Self:
        """Choose columns of a table.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(X, y, sample_weight=sample_weight, groups=groups, time=time)

    def _check_options(self) -> None:
        super()._check_options()
        check_choice("verify", self.verify, (True, False))
        if self.time_limit is not None:
            check_between("time_limit", self.time_limit, 0, math.inf)
        if self.tolerance != "auto":
            check_between("tolerance", self.tolerance, 0, math.inf)
        wishes = self.model is not None, self.scoring is not None, self.tolerance != "auto"
        if not self.verify and any(wishes):
            raise InputError(
                "model, scoring and tolerance steer the verification, so they cannot go with "
                "verify=False (--quick)."
            )

    def _sample_rows(self, table: Table, n_columns: int) -> int:
        if not self.verify:
            return SEARCHED_ROWS
        cells_per_row = max(n_columns, 1) * max(table.class_sizes.size // 3, 1)
        return int(
            np.clip(VERIFIED_CELLS // cells_per_row, LEAST_VERIFIED_ROWS, MOST_VERIFIED_ROWS)
        )

    def _on_evidence(
        self, problem: Problem
    ) -> tuple[Callable[[Problem], Outcome], MemoryTable | None]:
        table, columns = problem.table, problem.columns
        sets = self._sets(table)
        self._deadline = monotonic() + (math.inf if self.time_limit is None else self.time_limit)
        if not columns.size:
            return self._select_any, None
        advance("Sampling rows")
        most_rows = self._sample_rows(table, columns.size)
        rows, positions = observations(table, columns, most_rows, self._seed)
        table.note("the choice of columns and its scores", rows.n_rows)
        notes: list[str] = []
        if rows.n_rows >= most_rows - rows.class_sizes.size < table.n_rows and not table.notes:
            notes.append(f"The choice rests on a sample of {rows.n_rows:,} rows, drawn from all.")
        rows, warnings = self._with_dependence(rows, columns, positions)

        def select(asked: Problem) -> Outcome:
            with serial_blas():
                outcome = select_sets(self._select_any, replace(asked, table=rows), sets)
            outcome.notes[:0], outcome.warnings[:0] = notes, warnings
            return outcome

        return select, first_rows(rows, SEARCHED_ROWS)

    def _aims(self, rows: MemoryTable) -> tuple[MemoryTable, list[Aim], list[str]]:
        """Return the rows as they will be scored, each target's model and metric, and notes."""
        aims, notes = [], []
        for role, own in zip(rows.several or [TARGET], rows.by_target(), strict=True):
            assert own.target is not None
            model = choose_model(own.target, self.model)
            metric, outcomes = choose_metric(own.target, self.scoring), own.truth()
            as_it_is = own.target.classes or own.has(FOLLOW_UP) or self.scoring is not None
            if model is None and not as_it_is and is_heavy_tailed(outcomes):
                rows = rows.with_row_data(role, normal_scores(outcomes))
                metric = replace(metric, key=f"{metric.name} of ranks")
                whose = (
                    f"the variance of {own.target.name!r}"
                    if rows.several
                    else "the target's variance"
                )
                notes.append(f"A few rows hold most of {whose}, so its ranks were used.")
            aims.append(Aim(model, metric))
        return rows, aims, notes

    def _select(self, problem: Problem) -> Outcome:
        rows, aims, notes = self._aims(all_rows(problem.table))
        tolerance = None if self.tolerance == "auto" else float(self.tolerance)
        settings = problem, *aims[0], tolerance, self._deadline, self._seed
        procedure = JointProcedure(*settings, aims) if rows.several else Procedure(*settings)
        most_classes = max(own.class_sizes.size for own in rows.by_target())
        too_many = aims[0].model is None and most_classes > MOST_VERIFIED_CLASSES
        if self.verify and not too_many:
            answer, found = procedure.verified(rows)
        else:
            answer, found = procedure.quick(rows), [None]
        capped = answer.stop == OUT_OF_TIME or len(answer.kept) == problem.n_features
        places = {column: place for place, column in enumerate(problem.columns.tolist())}
        outcome = Outcome(
            [places[column] for column in answer.kept],
            (joint_verdicts if rows.several else column_verdicts)(
                problem, answer, cut_short=capped
            ),
            "gain",
            answer.stop,
            notes + answer.search.prefilter.notes,
            [OUT_OF_TIME] * (answer.stop == OUT_OF_TIME),
        )
        if len(scores := [x for x in found if x]) == len(aims):
            add_scores(outcome, rows, aims, scores, tolerance, capped=capped)
            if (n_compared := len(procedure.reference(answer))) < len(places):
                outcome.notes.append(f"The score of all columns is that of those {n_compared:,}.")
        elif self.verify:
            cause = (
                f"over {MOST_VERIFIED_CLASSES} classes" if too_many else "too few rows to hold out"
            )
            outcome.notes.append(f"The selection was not verified: there are {cause}.")
        for own in all_rows(problem.table).by_target():
            add_drift(outcome, replace(problem, table=own), answer.kept)
        return outcome
