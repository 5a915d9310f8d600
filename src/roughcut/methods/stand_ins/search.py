"""Finds, judges and ranks the stand-ins of the kept columns."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from roughcut.arrays import Flags, Floats
from roughcut.kernels.workers import serial_blas, spans
from roughcut.measures.significance import bonferroni
from roughcut.methods.stand_ins.candidates import Candidates
from roughcut.methods.stand_ins.duplicates import translate_twins, twins_of
from roughcut.methods.stand_ins.fitting import MappingFit, fit_grid, fit_lookup
from roughcut.methods.stand_ins.scales import Predictor, Response
from roughcut.methods.stand_ins.usefulness import TargetModel
from roughcut.progress import advance
from roughcut.results.selection import Reason, Selection
from roughcut.results.stand_ins import Mapping, Output, StandIn
from roughcut.table.schema import NOMINAL_KINDS, REGRESSION, Kind
from roughcut.table.table import TARGET, Table

_UNUSABLE = (Reason.EXCLUDED, Reason.IDENTIFIER, Reason.FREE_TEXT, Reason.CONSTANT)
_LEAST_FIDELITY = 0.1
_EXACT = 1e-4
_SINGLES, _PAIRS = 3, 3
_MODELLED_TOGETHER = 48
_LEAST_MISSING = 10


def find_stand_ins(
    table: Table,
    result: Selection,
    sought: list[int],
    sources: Sequence[Collection[int]],
    seed: int,
) -> dict[int, list[StandIn]]:
    """Rank the stand-ins of some kept columns. Columns of one of the ``sources`` fail together."""
    names, kept = table.schema.names, set(result.kept)
    usable = [
        x in kept or verdict.reason not in _UNUSABLE for x, verdict in enumerate(result.verdicts)
    ]
    columns = table.schema.tie_order[np.array(usable)[table.schema.tie_order]]
    barred = {x: {x}.union(*(group for group in sources if x in group)) for x in sought}
    twins = {
        x: [twin for twin in found if twin not in barred[x]]
        for x, found in twins_of(result, sought).items()
    }
    exact = translate_twins(table, [(x, twin) for x in twins for twin in twins[x][:_SINGLES]])
    incomplete = (table.profile.missing > 0).tolist()

    def duplicate(column: int, twin: int, mapping: Mapping) -> StandIn:
        # A model has learnt what the kept column's NaNs mean, so a duplicate passes its own on.
        return StandIn((names[twin],), 1.0, True, (twin,), mapping, (twin,) * incomplete[column])

    found: dict[int, list[StandIn]] = {column: [] for column in sought}
    for (column, twin), mapping in exact.items():
        found[column].append(duplicate(column, twin, mapping))
    if columns.size < 2 or not sought:
        return found
    candidates = Candidates(table, columns, seed)
    table.note("stand-ins", candidates.table.n_rows)
    places = {column: place for place, column in enumerate(columns.tolist())}
    with serial_blas():
        for part in spans(len(sought), _MODELLED_TOGETHER):
            model = _target_model(candidates, [places[column] for column in sought[part]])
            for rank, column in enumerate(sought[part]):
                advance("Finding stand-ins", part.start + rank, len(sought))
                response = Response.of(
                    candidates.values[places[column]], table.schema.kinds[column]
                )
                if response is None:
                    continue
                allowed = ~np.isin(columns, [*barred[column], *twins[column]])
                fits = _Trials(candidates, places[column], response, allowed).run()
                if model and fits:
                    verdicts = model.approves(rank, response, list(fits.values()))
                    fits = {
                        x: fits[x]
                        for x, helps in zip(fits, verdicts, strict=True)
                        if helps or not fits[x].axes
                    }
                ranked = _shortlist(fits)
                informative = _informative_missing(candidates, response, ranked)
                for members, fit in ranked:
                    own = tuple(columns[list(members)].tolist())
                    if not fit.axes:
                        found[column].append(duplicate(column, own[0], fit.mapping))
                        continue
                    titles, fidelity = tuple(names[x] for x in own), round(1 - fit.error, 6)
                    read = tuple(columns[informative[members]].tolist())
                    found[column].append(StandIn(titles, fidelity, False, own, fit.mapping, read))
    return found


def _target_model(candidates: Candidates, kept: list[int]) -> TargetModel | None:
    if (target := candidates.table.target) is None:
        return None
    kind = Kind.NUMBER if target.task == REGRESSION else Kind.CATEGORY
    response = Response.of(candidates.table.values([TARGET])[0], kind)
    return (
        TargetModel(response, [candidates.source(x, paired=True) for x in kept])
        if response
        else None
    )


def _shortlist(fits: dict[tuple[int, ...], MappingFit]) -> list[tuple[tuple[int, ...], MappingFit]]:
    """Keep the best few pairs and single columns: a single one is more likely to be there."""
    ranked = sorted(
        fits.items(), key=lambda item: (round(item[1].error, 6), len(item[1].axes), item[0])
    )
    room = {1: _SINGLES, 2: _PAIRS}
    chosen = []
    for members, fit in ranked:
        room[len(members)] -= 1
        if room[len(members)] >= 0:
            chosen.append((members, fit))
    return chosen


def _informative_missing(
    candidates: Candidates, response: Response, ranked: list[tuple[tuple[int, ...], MappingFit]]
) -> dict[tuple[int, ...], list[int]]:
    """Name each stand-in's columns in whose NaNs it does better than those after it would."""
    informative, later = {}, np.full(response.values.size, response.plain)
    for members, fit in reversed(ranked):
        gains = response.losses(later) - response.losses(fit.held_out)
        missing = {x: ~np.isfinite(candidates.values[x]) for x in members}
        informative[members] = [
            x for x in members if _clearly_positive(gains[missing[x][response.known]])
        ]
        passed_on = [missing[x] for x in members if x not in informative[members]]
        later = np.where(np.any(passed_on, axis=0), later, fit.held_out)
    return informative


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
                if fit.error < alone * min(self._luck, 0.98) and alone >= _EXACT:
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
