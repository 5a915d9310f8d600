"""The selectors of a comparison on one table: its folds, each fold's round, and the tally."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from roughcut.comparison.refit import Choice, Data
from roughcut.comparison.significance import paired_difference
from roughcut.errors import InputError, check_count
from roughcut.kernels.workers import Workers
from roughcut.results.comparison import (
    ALL_COLUMNS,
    BEST,
    BETTER,
    WITHIN_NOISE,
    WORSE,
    Setting,
    Trial,
)
from roughcut.scoring.folds import Fold, mean_and_error, time_folds
from roughcut.scoring.metrics import Metric, choose_metric
from roughcut.scoring.models import choose_model
from roughcut.scoring.purity import held_out_purity
from roughcut.scoring.scorer import Scorer
from roughcut.table.table import GROUP, TARGET, TIME, MemoryTable

_RANDOM_DRAWS = 2
# Selectors see all training rows, but the boosted model needs no more than these.
_MOST_SCORED = 100_000


class Options(NamedTuple):
    """The options of ``compare`` that hold for every table."""

    cv: Any
    repeats: int | None
    row_data: dict[str, Any]
    model: Any
    metric: Any
    seed: int
    reading: dict[str, Any]


class Entry(NamedTuple):
    """One method in one fold."""

    figures: dict[str, float]
    warnings: Sequence[str] = ()
    failure: str | None = None


class FoldScores(NamedTuple):
    """One fold: each method's entry, and the score of a constant prediction."""

    entries: dict[str, Entry]
    constant: float


@dataclass(frozen=True)
class TableComparison:
    """What every fold of a table needs. ``split`` says in words how the folds were made.

    Among the ``selectors``, a list holds fixed positions. No ``metric`` stands for purity.
    """

    data: Data
    selectors: dict[str, Any]
    folds: list[Fold]
    split: str
    model: Any
    metric: Metric | None
    with_purity: bool
    seed: int

    @classmethod
    def of(cls, X: Any, y: Any, selectors: dict[str, Any], options: Options) -> Self:
        """Read and split a table."""
        model, metric = options.model, options.metric
        if y is None:
            raise InputError("compare needs y, even for label-free methods: it scores them by it.")
        data = Data.read(X, y, options.row_data, **options.reading)
        target = data.table.target
        assert target is not None
        if target.several:
            raise InputError(
                "compare takes one target; for a time and an event, pass task='survival'."
            )
        numeric = not target.classes
        selectors = {
            name: data.table.schema.find(x, f"the list {name!r}") if isinstance(x, list) else x
            for name, x in selectors.items()
        }
        model = choose_model(target, model)
        folds, split = _split(data, options)
        if model is None and any(fold.train.size > _MOST_SCORED for fold in folds):
            split += f", scored on samples of {_MOST_SCORED:,}"
        label_free = [
            not (numeric or isinstance(x, list)) and data.is_label_free(x, folds[0].train)
            for x in selectors.values()
        ]
        if metric is None and model is None and all(label_free):
            metric = "purity"
        metric = choose_metric(target, metric) if metric != "purity" or numeric else None
        with_purity = metric is None or any(label_free)
        return cls(data, selectors, folds, split, model, metric, with_purity, options.seed)

    @property
    def metric_key(self) -> str:
        """Name the metric."""
        return self.metric.key if self.metric else "purity"

    def unreached(self) -> list[str]:
        """Say which selectors do not get the groups, times or weights."""
        return [
            f"{' and '.join(names)} cannot be passed on to {method}, which chose without them."
            for method, x in self.selectors.items()
            if not isinstance(x, list) and (names := self.data.not_taken(x))
        ]

    def score_fold(self, fold: Fold) -> FoldScores:
        """Select on a fold's training rows, and score on its test rows."""
        with Workers(None) as workers:
            return self._score_fold(replace(self.data.table, workers=workers), fold)

    def _score_fold(self, table: MemoryTable, fold: Fold) -> FoldScores:
        scored_on = fold
        rng = np.random.default_rng([self.seed, int(fold.test[0])])
        if self.model is None and fold.train.size > _MOST_SCORED:
            drawn = (rng.choice(x, min(x.size, _MOST_SCORED), replace=False) for x in fold)
            scored_on = Fold(*map(np.sort, drawn))
        scorer = Scorer(table, scored_on, self.model)
        draws = [rng.permutation(table.schema.tie_order).tolist() for _ in range(_RANDOM_DRAWS)]

        def score(columns: Sequence[int], metric: Metric | None) -> float:
            if metric is None:
                return held_out_purity(table, scored_on, columns, self.seed)
            return scorer.score(columns, metric)

        def measure(columns: Sequence[int]) -> dict[str, float]:
            figures = {"size": len(columns), "score": score(columns, self.metric)}
            if table.target and table.target.classes:
                figures["accuracy"] = score(columns, choose_metric(table.target, "accuracy"))
            if self.with_purity:
                figures["purity"] = score(columns, None) if self.metric else figures["score"]
            return figures

        entries = {}
        for name, selector in self.selectors.items():
            try:
                fixed = isinstance(selector, list)
                choice = (
                    Choice(selector, np.nan, [])
                    if fixed
                    else self.data.choose(selector, fold.train)
                )
            except Exception as error:  # another library's selector may raise anything
                cause = next(iter(str(error).strip().splitlines()), "")
                known = isinstance(error, InputError)
                entries[name] = Entry(
                    {}, (), cause if known else f"{type(error).__name__}: {cause}"
                )
                continue
            at_random = np.mean([score(draw[: len(choice.columns)], self.metric) for draw in draws])
            figures = measure(choice.columns) | {
                "random": float(at_random),
                "seconds": choice.seconds,
            }
            entries[name] = Entry(figures, choice.warnings)
        entries[ALL_COLUMNS] = Entry(measure(range(table.n_columns)))
        return FoldScores(entries, score([], self.metric))

    def trials(self, table: str, by_fold: list[FoldScores]) -> list[Trial]:
        """Average each method over the folds, and pair it with the best."""
        entries = {name: [x.entries[name] for x in by_fold] for name in by_fold[0].entries}
        trials = [
            self._trial(Trial(table, name, self.metric_key), x) for name, x in entries.items()
        ]
        if not (ran := [x for x in trials[:-1] if x.score is not None]):
            return trials
        best = max(ran, key=lambda x: (round(x.score or 0, 12), -(x.size or 0)))

        def beside_best(trial: Trial) -> Trial:
            if trial is best:
                return trial._replace(difference=0.0, standing=BEST)
            own, top = ([x.figures["score"] for x in entries[y.method]] for y in (trial, best))
            mean, margin = paired_difference(np.subtract(own, top), self.folds)
            return trial._replace(
                difference=mean,
                difference_low=_known(mean - margin),
                difference_high=_known(mean + margin),
                standing=WORSE if mean < -margin else BETTER if mean > margin else WITHIN_NOISE,
            )

        return [x if x.score is None else beside_best(x) for x in trials]

    def setting(self, by_fold: list[FoldScores]) -> Setting:
        """Describe the table and its folds."""
        table = self.data.table
        constant, _ = mean_and_error([x.constant for x in by_fold], self.folds)
        if np.isnan(constant):
            raise InputError(
                f"No fold holds two different targets, so {self.metric_key} is undefined. "
                "Use fewer folds or, for classes, the metric 'accuracy'."
            )
        perfect = self.metric.perfect if self.metric else 1
        return Setting(
            table.n_rows, table.n_columns, self.metric_key, self.split, constant, perfect
        )

    def _trial(self, blank: Trial, entries: list[Entry]) -> Trial:
        if failures := [entry.failure for entry in entries if entry.failure]:
            return blank._replace(failure=failures[0])

        def over_folds(figure: str) -> list[float]:
            return [entry.figures.get(figure, np.nan) for entry in entries]

        def mean(figure: str) -> float | None:
            return _known(mean_and_error(over_folds(figure), self.folds)[0])

        size, accuracy = mean("size"), mean("accuracy")
        return blank._replace(
            score=mean("score"),
            standard_error=_known(mean_and_error(over_folds("score"), self.folds)[1]),
            random_score=mean("random"),
            size=size,
            accuracy=accuracy,
            # With under one column on average, the ratio would reward choosing nothing.
            accuracy_per_column=accuracy / size
            if accuracy is not None and size and size >= 1
            else None,
            purity=mean("purity"),
            seconds=_known(float(np.median(over_folds("seconds")))),
        )


def _split(data: Data, options: Options) -> tuple[list[Fold], str]:
    cv, repeats, seed = options.cv, options.repeats, options.seed
    table = data.table
    groups = table.values([GROUP])[0] if table.has(GROUP) else None
    if table.has(TIME) and (groups is not None or hasattr(cv, "split")):
        raise InputError("time sets the folds, so it cannot go with groups or with a splitter.")
    if hasattr(cv, "split") and not isinstance(cv, str):
        y = table.values([TARGET])[0]
        folds = [Fold(*rows) for rows in cv.split(y[:, None], y, groups)]
        return folds, f"{len(folds)} folds by {type(cv).__name__}"
    check_count("cv", cv, 2)
    check_count("repeats", repeats, 1, optional=True)
    if table.has(TIME):
        return time_folds(table.values([TIME])[0], cv), f"{cv} folds in time order"
    return data.units.repeated_folds(cv, seed, repeats)


def _known(value: float) -> float | None:
    return None if np.isnan(value) else value
