"""Finds and ranks the stand-ins of the kept columns, and offers those that help."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from roughcut.arrays import Flags, Floats
from roughcut.kernels.workers import serial_blas
from roughcut.measures.significance import bonferroni
from roughcut.methods.stand_ins.candidates import Candidates
from roughcut.methods.stand_ins.duplicates import translate_twins, twins_of
from roughcut.methods.stand_ins.ensemble import EnsembleFitter
from roughcut.methods.stand_ins.fitting import Found, MappingFit, fit_grid, fit_lookup
from roughcut.methods.stand_ins.scales import Predictor, Response
from roughcut.methods.stand_ins.usefulness import TargetModel, deal_folds
from roughcut.results.mapping import Mapping, Output
from roughcut.results.selection import Reason, Selection
from roughcut.results.stand_ins import StandIn
from roughcut.table.schema import NOMINAL_KINDS
from roughcut.table.table import Table

_UNUSABLE = (Reason.EXCLUDED, Reason.IDENTIFIER, Reason.FREE_TEXT, Reason.CONSTANT)
_LEAST_FIDELITY = 0.1
_EXACT = 1e-4
_SINGLES, _PAIRS = 3, 3
# A stand-in of more columns is less likely to be there, so it must take this share off the error.
_LEAST_GAIN = 0.02
_LEAST_MISSING = 10
_SOUGHT_TOGETHER = 8


def find_stand_ins(
    table: Table,
    result: Selection,
    sought: list[int],
    sources: Sequence[Collection[int]],
    seed: int,
) -> dict[int, list[StandIn]]:
    """Rank the stand-ins of some kept columns. Columns of one of the ``sources`` fail together."""
    kept = set(result.kept)
    usable = [
        x in kept or verdict.reason not in _UNUSABLE for x, verdict in enumerate(result.verdicts)
    ]
    columns = table.schema.tie_order[np.array(usable)[table.schema.tie_order]]
    if columns.size < 2 or not sought:
        return {column: [] for column in sought}
    leaks = {result.original(x) for x in result.schema.find(result.leaks, "leaks")}
    suspects = {x for x in columns.tolist() if result.original(x) in leaks}
    # A suspect must not leak into a sound column. Whoever keeps one has accepted its like.
    barred = {
        x: {x}.union(() if x in suspects else suspects, *(group for group in sources if x in group))
        for x in sought
    }
    twins = {
        x: [twin for twin in found if twin not in barred[x]]
        for x, found in twins_of(result, sought).items()
    }
    pairs = [(x, twin) for x in twins for twin in twins[x][:_SINGLES]]
    exact = translate_twins(table, result.schema, pairs)
    candidates = Candidates(table, result.schema, columns, seed)
    table.note("stand-ins", candidates.table.n_rows)
    incomplete = table.profile.missing > 0
    with serial_blas():
        search = _Search(candidates, result.kept, seed)

        def rank(column: int) -> list[StandIn]:
            allowed = ~np.isin(columns, [*barred[column], *twins[column]])
            copies = {twin: exact[column, twin] for twin in twins[column][:_SINGLES]}
            return search.rank(column, copies, allowed, incomplete=bool(incomplete[column]))

        found = table.workers.in_waves("Finding stand-ins", rank, sought, np.inf, _SOUGHT_TOGETHER)
        return dict(zip(sought, found, strict=True))


class _Search:
    """What the searches for all kept columns share."""

    def __init__(self, candidates: Candidates, kept: list[int], seed: int) -> None:
        self._candidates, self._schema = candidates, candidates.table.schema
        self._places = {column: place for place, column in enumerate(candidates.columns.tolist())}
        folds, kept = deal_folds(candidates.table, seed), [self._places[x] for x in kept]
        scored = candidates.table.target and not candidates.table.several
        self._model = TargetModel(candidates.table, kept, folds) if scored else None
        self._ensembles = EnsembleFitter(candidates, folds)

    def rank(
        self, column: int, twins: dict[int, Mapping], allowed: Flags, *, incomplete: bool
    ) -> list[StandIn]:
        """Return a column's stand-ins: its ``twins``, then others from the ``allowed`` places."""
        candidates, place = self._candidates, self._places[column]
        response = Response.of(candidates.values[place], candidates.kinds[place])
        found = [self._twin(place, self._places[x], mapping) for x, mapping in twins.items()]
        found = [x for x in found if x.error < 1 - _LEAST_FIDELITY]
        if response is not None:
            found += self._fit(place, response, allowed)
        found = self._helpful(place, response, found)
        informative = _informative_missing(candidates, response, found) if response else {}
        offered = []
        for one in found:
            sources = tuple(candidates.columns[list(one.places)].tolist())
            # A model has learnt what the kept column's NaNs mean, so a duplicate passes its own on.
            read = one.places * incomplete if one.duplicate else informative[one.places]
            stand_in = StandIn(
                tuple(self._schema.names[x] for x in one.places),
                round(1 - one.error, 6),
                one.duplicate,
                sources,
                one.mapping,
                tuple(candidates.columns[list(read)].tolist()),
                one.cost,
            )
            offered.append(stand_in)
        return offered

    def _twin(self, lost: int, twin: int, mapping: Mapping) -> Found:
        """Count as its error the rows for which a recoding has no answer, having a rare label."""
        values = self._candidates.values
        if not mapping.axes:
            return Found((twin,), mapping, values[lost], 0.0, True)
        rebuilt = mapping(values[[twin]])
        unanswered = np.isnan(rebuilt) & self._candidates.has_value(lost)
        return Found((twin,), mapping, rebuilt, float(unanswered.mean()), True)

    def _fit(self, lost: int, response: Response, allowed: Flags) -> list[Found]:
        """Return the best few single columns and pairs, and a model on many if that is better."""
        fits = _Trials(self._candidates, lost, response, allowed).run()
        found, room = [], {1: _SINGLES, 2: _PAIRS}
        for places in sorted(fits, key=lambda x: (round(fits[x].error, 6), len(x), x)):
            room[len(places)] -= 1
            if room[len(places)] >= 0:
                fit = fits[places]
                found.append(Found(places, fit.mapping, fit.held_out, fit.error, not fit.axes))
        # With an exact column among its own, a model would be of no use where that one is lost too.
        others = allowed.copy()
        others[[x[0] for x, fit in fits.items() if len(x) == 1 and fit.error < _EXACT]] = False
        inexact = [x.error for x in found if others[list(x.places)].all()]
        to_beat = min([1 - _LEAST_FIDELITY, *((1 - _LEAST_GAIN) * x for x in inexact)])
        return found + list(
            self._ensembles.fit(response, others, to_beat) if to_beat > _EXACT else ()
        )

    def _helpful(self, lost: int, response: Response | None, found: list[Found]) -> list[Found]:
        """Add the costs, and keep the best way to use each set of columns, if that helps."""
        if self._model and response and found:
            verdicts = self._model.compare(lost, response.plain, [x.held_out for x in found])
            found = [
                one._replace(cost=cost)
                for one, (cost, helps) in zip(found, verdicts, strict=True)
                if helps or one.error < _EXACT  # that is the real column, which can do no harm
            ]
        found = sorted(found, key=lambda x: (x.cost.rebuilt if x.cost else 0, -x.error))
        best = {one.places: one for one in found}.values()
        return sorted(
            best, key=lambda x: (round(x.error, 6), not x.duplicate, len(x.places), x.places)
        )


def _informative_missing(
    candidates: Candidates, response: Response, ranked: list[Found]
) -> dict[tuple[int, ...], list[int]]:
    """Name each stand-in's columns in whose NaNs it does better than those after it would."""
    informative, later = {}, np.full(response.values.size, response.plain)
    for places, _, held_out, *_ in reversed([x for x in ranked if not x.duplicate]):
        gains = response.losses(later) - response.losses(held_out)
        missing = {x: ~np.isfinite(candidates.values[x]) for x in places}
        # One column of many seldom matters enough to give up all the others for its sake.
        enough = _not_clearly_negative if len(places) > 2 else _clearly_positive
        informative[places] = [x for x in places if enough(gains[missing[x][response.known]])]
        passed_on = [missing[x] for x in places if x not in informative[places]]
        later = np.where(np.any(passed_on, axis=0), later, held_out)
    return informative


def _not_clearly_negative(gains: Floats) -> bool:
    return gains.size > 0 and not _clearly_positive(-gains)


def _clearly_positive(gains: Floats) -> bool:
    return gains.size >= _LEAST_MISSING and bool(gains.mean() > gains.std() / gains.size**0.5)


class _Trials:
    """The mappings tried for one lost column."""

    def __init__(
        self, candidates: Candidates, lost: int, response: Response, allowed: Flags
    ) -> None:
        self._candidates, self._lost, self._response, self._allowed = (
            candidates,
            lost,
            response,
            allowed,
        )
        self._singles: dict[int, MappingFit] = {}
        # The best of so many useless columns would seem to take this share off an error.
        self._luck = math.exp(2 * math.log(bonferroni(int(allowed.sum()))) / response.known.sum())

    def run(self) -> dict[tuple[int, ...], MappingFit]:
        """Return the columns and pairs that beat a constant, and chance."""
        candidates, response = self._candidates, self._response
        shortlist = candidates.informative(
            response.classes(response.values), self._allowed, _SINGLES + 1
        )
        shortlist += candidates.correlated(response, self._allowed, _SINGLES)
        errors = {place: self._single(place).error for place in shortlist}
        pairable = self._allowed.copy()
        pairable[[place for place, error in errors.items() if error < _EXACT]] = False
        leaders = sorted((x for x in errors if pairable[x]), key=lambda x: (errors[x], x))[:2]
        pairs = candidates.linear_pairs(response, pairable, _PAIRS)
        for leader in filter(candidates.has_few_levels, leaders):
            others = pairable & (np.arange(pairable.size) != leader)
            if response.nominal or errors[leader] > self._luck:
                partners = candidates.informative(
                    response.classes(response.values), others, 2, leader
                )
            else:
                misses = response.values - self._singles[leader].held_out
                partners = candidates.informative(response.classes(misses), others, 2)
            pairs += [(min(leader, x), max(leader, x)) for x in partners]
        fits: dict[tuple[int, ...], MappingFit] = {}
        for pair in dict.fromkeys(pairs):
            fit = fit_grid(response, [candidates.source(place, paired=True) for place in pair])
            if self._useful(fit):
                alone = min(1, *(self._single(place).error for place in pair))
                if fit.error < alone * min(self._luck, 1 - _LEAST_GAIN) and alone >= _EXACT:
                    fits[pair] = fit
        return fits | {(x,): fit for x, fit in self._singles.items() if self._useful(fit)}

    def _useful(self, fit: MappingFit) -> bool:
        return fit.error < min(1 - _LEAST_FIDELITY, self._luck)

    def _single(self, place: int) -> MappingFit:
        if place not in self._singles:
            values, kind = self._candidates.values[place], self._candidates.kinds[place]
            if self._candidates.equal(place, self._lost):  # screening spares a copy that is kept
                fit = MappingFit([], np.empty((0, 1)), Output(), values, 0.0)
            elif kind in NOMINAL_KINDS:
                fit = fit_lookup(self._response, values)
            else:
                fit = fit_grid(self._response, [self._candidates.source(place, paired=False)])
                if fit.error < 0.01 and not self._response.output.choices:
                    # Another unit for the same thing also holds beyond the range seen at fit.
                    line = fit_grid(self._response, [Predictor.of(values, kind, 2, line=True)])
                    fit = line if line.error < max(1.1 * fit.error, 1e-9) else fit
            self._singles[place] = fit
        return self._singles[place]
