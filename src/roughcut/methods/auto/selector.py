"""The default selector."""

import math
from dataclasses import replace
from time import monotonic
from typing import Any, Self

import numpy as np

from roughcut.docstrings import documented
from roughcut.errors import check_between
from roughcut.kernels.workers import serial_blas
from roughcut.methods.auto.contrasts import find_contrasts
from roughcut.methods.auto.curve import size_curve
from roughcut.methods.auto.features import Ranked
from roughcut.methods.auto.leaks import leak_warnings
from roughcut.methods.auto.models import Models
from roughcut.methods.auto.prefilter import Prefilter
from roughcut.methods.auto.rows import WeightedRows
from roughcut.methods.auto.search import OUT_OF_TIME, QuickSearch
from roughcut.methods.auto.stopping import StoppingRule
from roughcut.methods.auto.verdicts import column_verdicts
from roughcut.methods.base import Selector
from roughcut.methods.search import Outcome, Problem
from roughcut.prepare.sample import draw_sample, seed_of
from roughcut.progress import advance
from roughcut.table.table import Table

MOST_ROWS = 10_000


@documented
class AutoSelector(Selector):
    """Choose the few columns that carry the signal, and find how many those are.

    A column is judged by what it adds, for rows left out, to a linear model, a curved additive
    model and a vote of neighbours. Pairs that only work together are found from counts.

    Parameters
    ----------
    n_features : int, optional
        How many columns to keep. By default the search stops when nothing is significant, which
        may be at once.
    task : {"auto", "classification", "regression"}, default="auto"
        By default it is read from the target, and stated in ``result_.task``.
    time_limit : float, optional
        Seconds after which the search returns the best so far, with a warning.
    random_state : int, default=0
        Seeds the sample that stands for a large table.

    Attributes
    ----------
    selected_ : list
        The kept columns, best first.
    result_ : Selection
        Verdicts, the size curve, why the search stopped, and warnings of leaks.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(500, 30))
    >>> sorted(AutoSelector().fit(X, (X[:, 3] > 0) ^ (X[:, 17] > 0)).selected_)
    [3, 17]
    """

    _streams = True

    def __init__(
        self,
        n_features: int | None = None,
        *,
        min_features: int = 0,
        keep: Any = None,
        exclude: Any = None,
        categorical: Any = None,
        missing_values: Any = None,
        task: str = "auto",
        time_limit: float | None = None,
        n_jobs: int | None = None,
        random_state: int = 0,
    ) -> None:
        self.n_features = n_features
        self.min_features = min_features
        self.keep = keep
        self.exclude = exclude
        self.categorical = categorical
        self.missing_values = missing_values
        self.task = task
        self.time_limit = time_limit
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Choose columns of a table.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(X, y, sample_weight=sample_weight, groups=groups)

    def fit_table(self, table: Table) -> Self:
        if self.time_limit is not None:
            check_between("time_limit", self.time_limit, 0, math.inf)
        self._deadline = monotonic() + (math.inf if self.time_limit is None else self.time_limit)
        return super().fit_table(table)

    def _select(self, problem: Problem) -> Outcome:
        table = problem.table
        assert table.target is not None
        advance("Sampling rows")
        # The models keep a number for each row and class.
        most_rows = int(
            np.clip(10 * MOST_ROWS // max(len(table.target.classes), 1), 4096, MOST_ROWS)
        )
        sample = draw_sample(
            table, problem.columns, most_rows, seed_of(self.random_state), by_class=True
        )
        table.note("the choice of columns and its scores", int(sample.copies.sum()))
        data = WeightedRows.of(sample, problem.columns)
        prefilter = Prefilter(problem, sample.table, data.repeats)
        inner = replace(
            problem,
            table=sample.table,
            columns=problem.columns[prefilter.places],
            required=np.searchsorted(prefilter.places, problem.required).tolist(),
        )
        names = [inner.name(place) for place in range(prefilter.places.size)]
        with serial_blas():
            ranked = Ranked.of(sample.table, inner.columns)
            models = Models(ranked, data, table.workers)
            models.add_pairs(prefilter.pairs() | find_contrasts(models, ranked))
            rule = StoppingRule(models, problem.columns.size)
            search = QuickSearch(models, prefilter, rule, self._deadline)
            path = search.run(inner)
            cut_short = path.stop == OUT_OF_TIME or len(path.kept) == problem.n_features
            scored = column_verdicts(
                models, search.states[-1], path, names, rule.alpha, cut_short=cut_short
            )
            curve = size_curve(models, ranked, search.states)
        warnings = leak_warnings(ranked, data, models.alone.gain, names)
        notes = list(prefilter.notes)
        if (sample.stands_for > 1).any() and not table.notes:
            notes.append(
                f"Scores come from a sample of {sample.table.n_rows:,} rows, drawn from all."
            )
        return Outcome(
            prefilter.places[path.kept].tolist(),
            prefilter.verdicts(scored, rule.alpha),
            "gain",
            path.stop,
            notes,
            warnings + [OUT_OF_TIME] * (path.stop == OUT_OF_TIME),
            curve=curve,
        )
