"""Fits a stand-in on as many columns as help: ridge regression, and boosted trees on its errors."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy import lightgbm

from roughcut.arrays import Flags, Floats, Integers
from roughcut.methods.stand_ins.candidates import Candidates
from roughcut.methods.stand_ins.fitting import Found
from roughcut.methods.stand_ins.scales import Response, rounded_range
from roughcut.results.ensemble import Ensemble, Term, TreeSum, stretched
from roughcut.scoring.boosting import FIXED
from roughcut.scoring.folds import Fold
from roughcut.table.privacy import LEAST_ROWS
from roughcut.table.schema import NOMINAL_KINDS

_LEAST_ROWS = 30
_MOST_TERMS, _MOST_LEVELS = 128, 16
_PENALTIES = 10.0 ** np.arange(-3, 4)
_ROUNDS, _SCOUTING_ROUNDS, _MOST_TREES = 120, 12, 360
# The shares of the trees' correction among which held-out rows choose.
_SHARES = (0, 0.5, 1)
# What a term must take off the squared error, in units of the noise's variance.
_LEAST_LINEAR_GAIN, _LEAST_SPLIT_GAIN = 12, 14
# After one fold, a model that is this much worse than it has to be is given up.
_HOPELESS = 1.25
_NEARLY_EXACT, _QUANTILES = 0.01, np.linspace(0, 1, 41)


class _Model(NamedTuple):
    """For the ``terms`` chosen: a plane, and for each output some trees."""

    terms: Integers
    intercepts: Floats
    weights: Floats
    boosters: list[Any]

    def parts(self, rows: Floats) -> Floats:
        """Return the plane's scores and the trees', each as rows x outputs."""
        rows = rows[:, self.terms]
        plane = self.intercepts + rows @ self.weights
        trees = [x.predict(rows, num_threads=1) for x in self.boosters]
        return np.array([plane, np.transpose(trees) if trees else np.zeros_like(plane)])


class EnsembleFitter:
    """Holds the candidates as terms. Terms are chosen within each fold, so errors are honest."""

    def __init__(self, candidates: Candidates, folds: list[Fold]) -> None:
        self._folds, columns = folds, zip(candidates.values, candidates.kinds, strict=True)
        self._terms = [
            term
            for place, (values, kind) in enumerate(columns)
            for term in _terms_of(place, values, nominal=kind in NOMINAL_KINDS)
        ]
        self._owners = np.array([term.place for term in self._terms], np.intp)
        self._matrix = np.empty((candidates.table.n_rows, len(self._terms)), order="F")
        for index, term in enumerate(self._terms):
            self._matrix[:, index] = term.of(candidates.values[term.place])

    def fit(self, response: Response, allowed: Flags, to_beat: float) -> Iterator[Found]:
        """Yield the model if its error is low enough; then the same with the column's own spread.

        A mean huddles near the centre, and a model of the target may do better without that.
        """
        usable, known = allowed[self._owners], response.known
        if known.sum() < _LEAST_ROWS or np.unique(self._owners[usable]).size < 2:
            return
        parts = np.zeros((2, *response.scores.shape))

        def decide(share: float) -> Floats:
            return response.output.decide(response.unscale(parts[0] + share * parts[1]))

        for number, (train, test) in enumerate(self._folds):
            model = self._fit_rows(response, train[known[train]], usable)
            parts[:, test] = model.parts(self._matrix[test])
            if not number and (seen := np.isin(np.flatnonzero(known), test)).sum() >= 200:
                least = min(response.losses(decide(share))[seen].mean() for share in _SHARES)
                if least > _HOPELESS * to_beat * response.baseline or not model.terms.size:
                    return
        error, share = min((response.error(decide(share)), share) for share in _SHARES)
        if error >= to_beat:
            return
        model = self._fit_rows(response, np.flatnonzero(known), usable, with_trees=share > 0)
        if not model.terms.size:
            return
        places = tuple(np.unique(self._owners[model.terms]).tolist())
        ensemble = self._as_data(model, share, response, places)
        yield Found(places, ensemble, decide(share), error)
        if not response.nominal and error > _NEARLY_EXACT:
            scores = parts[0] + share * parts[1]
            # Rounded, so that the quantiles give away no row's value.
            both = np.quantile([scores[known, 0], response.scores[known, 0]], _QUANTILES, axis=1)
            stretch = response.unscale(both.T.round(2)).tolist()
            held_out = response.output.decide(stretched(response.unscale(scores), stretch))
            if (error := response.error(held_out)) < to_beat:
                yield Found(places, replace(ensemble, stretch=stretch), held_out, error)

    def _fit_rows(
        self, response: Response, rows: Integers, usable: Flags, *, with_trees: bool = True
    ) -> _Model:
        scores, terms = response.scores[rows], np.flatnonzero(usable)
        if rows.size < 2 * LEAST_ROWS:
            terms = terms[:0]
        elif terms.size > _MOST_TERMS:
            centred = np.zeros_like(response.scores)
            centred[rows] = scores - scores.mean(axis=0)
            strength = np.square(self._matrix.T @ centred).sum(axis=1)[terms]
            strength /= self._spreads[terms]
            terms = np.sort(terms[np.argsort(-strength, kind="stable")[:_MOST_TERMS]])
        matrix = self._matrix[np.ix_(rows, terms)]
        chosen = _helpful_terms(matrix, scores) if terms.size else terms
        if not chosen.size:
            return _Model(chosen, scores.mean(axis=0), np.zeros((0, scores.shape[1])), [])
        intercepts, weights, errors, _ = _ridge(matrix[:, chosen], scores)
        rounds = min(_ROUNDS, _MOST_TREES // scores.shape[1])
        boosters = [
            _boost(matrix[:, chosen], x, rounds, extra_trees=True) for x in errors.T if with_trees
        ]
        return _Model(terms[chosen], intercepts, weights, boosters)

    @cached_property
    def _spreads(self) -> Floats:
        return self._matrix.var(axis=0) + 1e-12

    def _as_data(
        self, model: _Model, share: float, response: Response, places: tuple[int, ...]
    ) -> Ensemble:
        terms = [self._terms[index] for index in model.terms.tolist()]
        scores = []
        for output, intercept in enumerate(response.unscale(model.intercepts).tolist()):
            trees = model.boosters[output].dump_model()["tree_info"] if model.boosters else []
            scale = share * response.spread
            nodes = [node for tree in trees for node in _nodes(tree["tree_structure"], scale)]
            weights = (model.weights[:, output] * response.spread).tolist()
            scores.append(TreeSum(intercept, weights, [x for x, _ in nodes], [x for _, x in nodes]))
        own = [term._replace(place=places.index(term.place)) for term in terms]
        return Ensemble(own, scores, response.output)


def _terms_of(place: int, values: Floats, *, nominal: bool) -> Iterator[Term]:
    present = values[np.isfinite(values)]
    if LEAST_ROWS <= np.count_nonzero(np.isnan(values)) <= values.size - LEAST_ROWS:
        yield Term(place, "missing")
    distinct, counts = np.unique(present, return_counts=True)
    if distinct.size < 2:
        return
    if nominal:
        common = np.argsort(-counts, kind="stable")[: _MOST_LEVELS if distinct.size > 2 else 1]
        for level in distinct[common[counts[common] >= LEAST_ROWS]].tolist():
            yield Term(place, "level", level)
        return
    low, high = rounded_range(distinct)
    reach = np.abs(distinct).max()  # squares of the values themselves may overflow
    centre, unit = (present / reach).mean() * reach, (present / reach).std() * reach
    yield Term(place, "number", float(centre), float(unit), low, high)


def _helpful_terms(matrix: Floats, scores: Floats) -> Integers:
    """Choose terms by forward selection, and add those on which a few trees clearly split.

    Where many terms each help a little, so that all predict better than those few, take all.
    """
    centred, left = matrix - matrix.mean(axis=0), scores - scores.mean(axis=0)
    gram, cross, loss = centred.T @ centred, centred.T @ left, np.square(left).sum()
    least_room = 1e-6 * np.diag(gram) + 1e-12
    chosen: list[int] = []
    while len(chosen) < len(matrix) / 4:
        room = np.diag(gram)
        gains = np.square(cross).sum(axis=1) / np.where(room > least_room, room, np.inf)
        best = int(gains.argmax())
        noise = max(loss, 1e-8 * len(matrix)) / (len(matrix) - len(chosen))
        if gains[best] <= _LEAST_LINEAR_GAIN * noise:
            break
        chosen.append(best)
        pull = gram[:, best] / gram[best, best]
        gram, cross = gram - np.outer(pull, gram[best]), cross - np.outer(pull, cross[best])
        loss -= gains[best]
    *_, errors, loss = _ridge(matrix[:, chosen], scores) if chosen else (left, loss)
    if chosen and _ridge(matrix, scores)[3] < loss:
        return np.arange(matrix.shape[1])
    helpful = np.isin(np.arange(matrix.shape[1]), chosen)
    for own in errors.T:
        least = _LEAST_SPLIT_GAIN * max(own.var(), 1e-6)
        rounds = max(_SCOUTING_ROUNDS // errors.shape[1], 2)
        helpful |= _boost(matrix, own, rounds, min_gain_to_split=least).feature_importance() > 0
    return np.flatnonzero(helpful)


def _ridge(matrix: Floats, scores: Floats) -> tuple[Floats, Floats, Floats, float]:
    """Return intercepts, weights, errors and the leave-one-out loss, at the best penalty."""
    means, centred = matrix.mean(axis=0), scores - scores.mean(axis=0)
    sizes, directions = np.linalg.eigh((matrix - means).T @ (matrix - means))
    turned = (matrix - means) @ directions
    cross, squares, fits = turned.T @ centred, np.square(turned), []
    for penalty in _PENALTIES:
        shrink = 1 / (np.maximum(sizes, 0) + penalty)
        errors = centred - turned @ (shrink[:, None] * cross)
        left_out = errors / np.maximum(1 - squares @ shrink - 1 / len(matrix), 1e-6)[:, None]
        fits.append((np.square(left_out).sum(), directions @ (shrink[:, None] * cross), errors))
    loss, weights, errors = min(fits, key=lambda fit: fit[0])
    return scores.mean(axis=0) - means @ weights, weights, errors, loss


def _boost(matrix: Floats, errors: Floats, rounds: int, **more: Any) -> Any:
    settings = FIXED | {
        "objective": "l2",
        "learning_rate": min(14 / rounds, 0.4),
        "num_leaves": int(np.clip(len(matrix) ** 0.5 / 2, 4, 31)),
        "min_data_in_leaf": LEAST_ROWS,
        "lambda_l2": 5,
        "feature_pre_filter": False,
        **more,
    }
    booster = lightgbm.Booster(settings, lightgbm.Dataset(matrix, errors, params=settings))
    for _ in range(rounds):
        if booster.update():  # no split is left
            break
    return booster.free_dataset()


def _nodes(node: dict[str, Any], scale: float) -> Iterator[tuple[int, float]]:
    """List a tree of LightGBM's as a ``TreeSum`` holds it, with no more digits than matter."""
    if "leaf_value" in node:
        yield -1, float(f"{node['leaf_value'] * scale:.4g}")
    else:
        yield node["split_feature"], float(f"{node['threshold']:.5g}")
        yield from _nodes(node["left_child"], scale)
        yield from _nodes(node["right_child"], scale)
