"""FEE and FEG as a selector."""

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone
lazy from scipy.stats import rankdata

from roughcut.arrays import Floats, Integers
from roughcut.docstrings import documented
from roughcut.errors import InputError, check_between, check_choice, list_some
from roughcut.kernels.workers import Workers
from roughcut.methods.base import Selector
from roughcut.methods.metafeature.correlation import STRENGTHS
from roughcut.methods.metafeature.greedy import (
    MVS_WEIGHTS,
    QUARTILES,
    choose_metafeatures,
    code_table,
    mvs,
)
from roughcut.methods.metafeature.measure import METAFEATURES, Measured
from roughcut.methods.metafeature.scaled import Scaled
from roughcut.methods.search import Outcome, Problem
from roughcut.results.selection import Reason, Selection, Verdict
from roughcut.table.schema import Kind, Name

ALPHAS = (0.1, 0.2, 0.25)
_HIGH_IS_WORSE = ("skew", "kurtosis")
# Excess kurtosis less squared skew is -2 for two points, and at least -186/125 for one mode.
_TWO_MODES = -1.5
# Of two modes the smaller must hold a tenth of the rows, or it may be only outliers.
_MOST_SKEW = 2.7


@documented
class MetafeatureSelector(Selector):
    """Drop the columns that score worst on a statistic of their own. It needs no target.

    High skew or kurtosis is bad, and so is low cv, entropy or correlation; see ``metafeatures``
    and ``docs/methods/metafeatures.md``. Columns that are not numbers are not scored, and kept.

    Parameters
    ----------
    metafeature : str, default="kurtosis"
        ``"skew"``, ``"kurtosis"``, ``"cv"``, ``"entropy"`` or ``"correlation"`` (FEE), or
        ``"greedy"`` for the mean rank on those that the table's codes choose (FEG).
    alpha : float, default=0.25
        The share of the scored columns to drop, rounded up. One always stays.
    n_features : int, optional
        How many columns to keep in all, in place of ``alpha``.
    signed : bool, default=True
        Rank by kurtosis with its sign, so that two modes count as good. The paper drops the sign.
    cv_center : {"median", "mean"}, default="median"
        What the standard deviation is divided by when ranking on ``"cv"``.
    mvs_weights : sequence of 10 floats, optional
        FEG's weights for the tenths of ``|r|``. The paper gives none; the default is our own fit.
    screen : bool, default=True
        Set identifiers, free text and copies aside, and settle ties by name.

    Attributes
    ----------
    selected_ : list
        The kept columns, best first; then those that were not scored.
    metafeatures_ : list of str
        The metafeatures that ranked the columns.
    codes_, medians_ : dict
        For ``"greedy"``, the table's code and median over columns, by metafeature; else empty.
    mvs_ : float or None
        For ``"greedy"``, the score that gave correlation its code.
    result_ : Selection

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> selector = MetafeatureSelector.as_published("greedy").fit(load_wine().data)
    >>> selector.codes_["correlation"], selector.metafeatures_, len(selector.selected_)
    ('WC', ['correlation'], 9)
    """

    _supervised = False
    _streams = True

    def __init__(
        self,
        metafeature: str = "kurtosis",
        alpha: float = 0.25,
        *,
        n_features: int | None = None,
        min_features: int = 0,
        signed: bool = True,
        cv_center: str = "median",
        mvs_weights: Any = None,
        screen: bool = True,
        keep: Any = None,
        exclude: Any = None,
        categorical: Any = None,
        missing_values: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.metafeature = metafeature
        self.alpha = alpha
        self.n_features = n_features
        self.min_features = min_features
        self.signed = signed
        self.cv_center = cv_center
        self.mvs_weights = mvs_weights
        self.screen = screen
        self.keep = keep
        self.exclude = exclude
        self.categorical = categorical
        self.missing_values = missing_values
        self.n_jobs = n_jobs

    @classmethod
    def as_published(cls, metafeature: str = "greedy", alpha: float = 0.25, **options: Any) -> Self:
        """Return FEE on one metafeature, or FEG: absolute kurtosis, and only constants screened.

        Parameters
        ----------
        metafeature : str, default="greedy"
            The metafeature for FEE, or ``"greedy"`` for FEG.
        alpha : float, default=0.25
            The share of the columns to eliminate.
        **options
            Any other parameter of the class.

        Returns
        -------
        MetafeatureSelector
            Not yet fitted.
        """
        return cls(metafeature, alpha, signed=False, screen=False).set_params(**options)

    def subsets(self, X: Any) -> dict[tuple[str, float], list[Name]]:
        """Return FEE's 15 subsets of ``X`` by (metafeature, alpha), each best first.

        The alphas are 0.1, 0.2 and 0.25. For ``"greedy"``, only the subsets that FEG uses.
        This needs no fit and changes none.

        Returns
        -------
        dict
            From each (metafeature, alpha) to the columns that it keeps.
        """
        self._check_options()
        with Workers(self.n_jobs) as workers:
            problem, _ = self._pose(clone(self).open_table(X, None, workers))
            problem = replace(problem, n_features=None)
            places, measured = _measure(problem, METAFEATURES)
            names = list(METAFEATURES)
            if measured and self.metafeature == "greedy":
                names = self._code(measured)["metafeatures"]
            orders = {
                name: _best_first(
                    places, self._badness(measured, name) if measured else np.empty(0)
                )
                for name in names
            }
        return {
            (name, alpha): [problem.name(place) for place in _keep(problem, order, alpha)]
            for name, order in orders.items()
            for alpha in ALPHAS
        }

    def _adopt(self, result: Selection) -> None:
        super()._adopt(result)
        self.metafeatures_ = result.details.get("metafeatures", [])
        self.codes_, self.medians_ = (result.details.get(x, {}) for x in ("codes", "medians"))
        self.mvs_ = result.details.get("mvs")

    def _check_options(self) -> None:
        super()._check_options()
        check_choice("metafeature", self.metafeature, (*METAFEATURES, "greedy"))
        check_choice("cv_center", self.cv_center, ("median", "mean"))
        check_between("alpha", self.alpha, 0, 1)
        if self.mvs_weights is not None:
            weights = np.asarray(self.mvs_weights)
            numbers = weights.dtype.kind in "iuf" and np.isfinite(weights).all()
            if weights.shape != (STRENGTHS,) or not numbers:
                raise InputError(
                    f"mvs_weights must be {STRENGTHS} numbers, one for each tenth of |r|."
                )

    def _select(self, problem: Problem) -> Outcome:
        wanted = METAFEATURES if self.metafeature == "greedy" else (self.metafeature,)
        places, measured = _measure(problem, wanted)
        details: dict[str, Any] = {"metafeatures": []}
        notes, score_name = [], self.metafeature
        scores: Floats = np.empty(0)
        badness = scores
        if measured and self.metafeature == "greedy":
            details, score_name = self._code(measured), "mean rank"
            each = (self._badness(measured, name) for name in details["metafeatures"])
            ranks = [rankdata(np.nan_to_num(own, nan=np.inf)) for own in each]
            scores = badness = np.mean(ranks, axis=0)
            codes = ", ".join(f"{name} {code}" for name, code in details["codes"].items())
            notes = [f"The table's codes ({codes}) chose {', '.join(details['metafeatures'])}."]
        elif measured:
            details = {"metafeatures": [self.metafeature]}
            badness = self._badness(measured, self.metafeature)
            scores = badness if self.metafeature in _HIGH_IS_WORSE else -badness
        order = _best_first(places, badness)
        kept = _keep(problem, order, self.alpha)
        verdicts = _verdicts(
            problem,
            order,
            kept,
            dict(zip(places.tolist(), scores.tolist(), strict=True)),
            score_name,
        )
        stop = (
            f"Dropped the worst {len(set(order) - set(kept)):,} of {len(order):,} scored columns."
        )
        unscored = [problem.name(j) for j in sorted(set(range(len(verdicts))) - set(order))]
        notes += [f"Not scored: {list_some(unscored)}."] if unscored else []
        warnings = [] if order else ["No column could be scored; that takes numbers that vary."]
        return Outcome(kept, verdicts, score_name, stop, notes, warnings, details=details)

    def _badness(self, measured: Measured, name: str) -> Floats:
        """Return scores of which the highest go first."""
        if name == "kurtosis" and self.signed:
            # Unequal modes raise the kurtosis by their squared skew, so that is taken off again.
            balanced = measured.kurtosis - measured.skew**2
            two_modes = (balanced < _TWO_MODES) & (np.abs(measured.skew) < _MOST_SKEW)
            scores = np.where(two_modes, balanced, measured.kurtosis)
        elif name == "cv" and self.cv_center == "mean":
            scores = measured.deviation / measured.mean
        else:
            scores = measured.published(name)
        # Rounded, so that the order settles a tie and not the last bits.
        fraction, exponent = np.frexp(scores if name in _HIGH_IS_WORSE else -scores)
        return np.ldexp(fraction.round(12), exponent)

    def _code(self, measured: Measured) -> dict[str, Any]:
        medians = {name: float(np.median(measured.published(name))) for name in QUARTILES}
        weights = MVS_WEIGHTS if self.mvs_weights is None else self.mvs_weights
        score = mvs(measured.correlations.strengths, weights)
        codes = code_table(medians, score)
        chosen = choose_metafeatures(codes)
        return {"metafeatures": chosen, "codes": codes, "medians": medians, "mvs": score}


def _measure(problem: Problem, wanted: tuple[str, ...]) -> tuple[Integers, Measured | None]:
    """Return the places of the columns that can be scored, and their statistics."""
    problem.table.note("metafeatures")
    scaled = Scaled.of(problem.table, problem.columns)
    places = np.flatnonzero(np.isin(problem.columns, scaled.columns))
    return places, Measured(problem.table, scaled, wanted) if places.size else None


def _best_first(places: Integers, badness: Floats) -> list[int]:
    order = np.argsort(badness, kind="stable")
    return places[order[~np.isnan(badness[order])]].tolist()


def _keep(problem: Problem, order: list[int], alpha: float) -> list[int]:
    """Keep the required columns, the best scored ones and those not scored, in that order."""
    required, n_columns = problem.required, problem.columns.size
    scored = [place for place in order if place not in required]
    unscored = sorted(set(range(n_columns)) - {*order, *required})
    size = problem.n_features
    if size is None:
        n_dropped = min(
            math.ceil(round(alpha * len(order), 9)), max(len(order) - 1, 0), len(scored)
        )
        size = max(n_columns - n_dropped, problem.min_features)
    room = size - len(required)
    n_scored = max(room - len(unscored), int(len(scored) == len(order)))
    return [*required, *scored[:n_scored], *unscored][:size]


def _verdicts(
    problem: Problem, order: list[int], kept: list[int], scores: dict[int, float], name: str
) -> list[Verdict]:
    ranks, staying = {place: rank for rank, place in enumerate(order, start=1)}, set(kept)
    verdicts = []
    for place, column in enumerate(problem.columns.tolist()):
        reason = Reason.SELECTED if place in staying else Reason.OVER_LIMIT
        if place in ranks:
            note = f"Its {name} of {scores[place]:.3g} ranks {ranks[place]:,} of {len(order):,}."
            verdicts.append(Verdict(reason, note, scores[place]))
            continue
        why = "it is not a number"
        if problem.table.schema.kinds[column] == Kind.NUMBER:
            why = "no column varies with it" if place in scores else "it has only one finite value"
        fate = "It is kept." if place in staying else "The size asked for leaves no room for it."
        verdicts.append(Verdict(reason, f"Not scored: {why}. {fate}"))
    return verdicts
