"""Finds, judges and ranks the stand-ins of the kept columns."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from roughcut.arrays import Flags, Floats
from roughcut.kernels.workers import serial_blas, spans
from roughcut.methods.stand_ins.candidates import Candidates
from roughcut.methods.stand_ins.duplicates import translate_twins, twins_of
from roughcut.methods.stand_ins.fitting import Fit, fit_grid, fit_lookup
from roughcut.methods.stand_ins.scales import Aim, Source
from roughcut.methods.stand_ins.usefulness import Judge
from roughcut.progress import advance
from roughcut.results.selection import Reason, Selection
from roughcut.results.stand_ins import Mapping, Output, StandIn
from roughcut.table.schema import NOMINAL_KINDS, Kind
from roughcut.table.table import TARGET, Table
from roughcut.table.target import REGRESSION
from roughcut.validation.chance import chance_bar

_UNUSABLE = (Reason.EXCLUDED, Reason.IDENTIFIER, Reason.FREE_TEXT, Reason.CONSTANT)
_LEAST_FIDELITY = 0.1
_EXACT = 1e-4
_SINGLES, _PAIRS = 3, 3
_JUDGED_TOGETHER = 48
_LEAST_GAPS = 10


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
    gappy = (table.profile.gaps > 0).tolist()

    def duplicate(column: int, twin: int, mapping: Mapping) -> StandIn:
        # A model has learnt what the kept column's gaps mean, so a duplicate passes its own on.
        return StandIn((names[twin],), 1.0, True, (twin,), mapping, (twin,) * gappy[column])

    found: dict[int, list[StandIn]] = {column: [] for column in sought}
    for (column, twin), mapping in exact.items():
        found[column].append(duplicate(column, twin, mapping))
    if columns.size < 2 or not sought:
        return found
    candidates = Candidates(table, columns, seed)
    table.note("stand-ins", candidates.table.n_rows)
    places = {column: place for place, column in enumerate(columns.tolist())}
    with serial_blas():
        for part in spans(len(sought), _JUDGED_TOGETHER):
            judge = _judge(candidates, [places[column] for column in sought[part]])
            for rank, column in enumerate(sought[part]):
                advance("Finding stand-ins", part.start + rank, len(sought))
                aim = Aim.of(candidates.values[places[column]], table.schema.kinds[column])
                if aim is None:
                    continue
                allowed = ~np.isin(columns, [*barred[column], *twins[column]])
                fits = _Trials(candidates, places[column], aim, allowed).run()
                if judge and fits:
                    verdicts = judge.approves(rank, aim, list(fits.values()))
                    fits = {
                        x: fits[x]
                        for x, helps in zip(fits, verdicts, strict=True)
                        if helps or not fits[x].axes
                    }
                ranked = _shortlist(fits)
                telling = _telling_gaps(candidates, aim, ranked)
                for members, fit in ranked:
                    own = tuple(columns[list(members)].tolist())
                    if not fit.axes:
                        found[column].append(duplicate(column, own[0], fit.mapping))
                        continue
                    titles, fidelity = tuple(names[x] for x in own), round(1 - fit.error, 6)
                    read = tuple(columns[telling[members]].tolist())
                    found[column].append(StandIn(titles, fidelity, False, own, fit.mapping, read))
    return found


def _judge(candidates: Candidates, kept: list[int]) -> Judge | None:
    if (target := candidates.table.target) is None:
        return None
    kind = Kind.NUMBER if target.task == REGRESSION else Kind.CATEGORY
    aim = Aim.of(candidates.table.values([TARGET])[0], kind)
    return Judge(aim, [candidates.source(x, paired=True) for x in kept]) if aim else None


def _shortlist(fits: dict[tuple[int, ...], Fit]) -> list[tuple[tuple[int, ...], Fit]]:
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


def _telling_gaps(
    candidates: Candidates, aim: Aim, ranked: list[tuple[tuple[int, ...], Fit]]
) -> dict[tuple[int, ...], list[int]]:
    """Name each stand-in's columns in whose gaps it does better than those after it would."""
    telling, later = {}, np.full(aim.values.size, aim.plain)
    for members, fit in reversed(ranked):
        gains = aim.losses(later) - aim.losses(fit.held_out)
        gaps = {x: ~np.isfinite(candidates.values[x]) for x in members}
        telling[members] = [x for x in members if _clearly_positive(gains[gaps[x][aim.known]])]
        passed_on = [gaps[x] for x in members if x not in telling[members]]
        later = np.where(np.any(passed_on, axis=0), later, fit.held_out)
    return telling


def _clearly_positive(gains: Floats) -> bool:
    return gains.size >= _LEAST_GAPS and bool(gains.mean() > gains.std() / gains.size**0.5)


class _Trials:
    """The mappings tried for one lost column."""

    def __init__(self, candidates: Candidates, lost: int, aim: Aim, allowed: Flags) -> None:
        self._candidates, self._lost, self._aim, self._allowed = candidates, lost, aim, allowed
        self._singles: dict[int, Fit] = {}
        # The best of so many useless columns would seem to take this share off an error.
        self._luck = math.exp(2 * math.log(chance_bar(int(allowed.sum()))) / aim.known.sum())

    def run(self) -> dict[tuple[int, ...], Fit]:
        """Return the columns and pairs that beat a constant, and chance."""
        candidates, aim = self._candidates, self._aim
        shortlist = candidates.informative(aim.classes(aim.values), self._allowed, _SINGLES + 1)
        shortlist += candidates.correlated(aim, self._allowed, _SINGLES)
        errors = {place: self._single(place).error for place in shortlist}
        pairable = self._allowed.copy()
        pairable[[place for place, error in errors.items() if error < _EXACT]] = False
        leaders = sorted((x for x in errors if pairable[x]), key=lambda x: (errors[x], x))[:2]
        pairs = candidates.linear_pairs(aim, pairable, _PAIRS)
        for leader in filter(candidates.has_few_levels, leaders):
            others = pairable & (np.arange(pairable.size) != leader)
            if aim.nominal or errors[leader] > self._luck:
                partners = candidates.informative(aim.classes(aim.values), others, 2, leader)
            else:
                misses = aim.values - self._singles[leader].held_out
                partners = candidates.informative(aim.classes(misses), others, 2)
            pairs += [(min(leader, x), max(leader, x)) for x in partners]
        fits: dict[tuple[int, ...], Fit] = {}
        for pair in dict.fromkeys(pairs):
            fit = fit_grid(aim, [candidates.source(place, paired=True) for place in pair])
            if self._useful(fit):
                alone = min(1, *(self._single(place).error for place in pair))
                if fit.error < alone * min(self._luck, 0.98) and alone >= _EXACT:
                    fits[pair] = fit
        return fits | {(x,): fit for x, fit in self._singles.items() if self._useful(fit)}

    def _useful(self, fit: Fit) -> bool:
        return fit.error < min(1 - _LEAST_FIDELITY, self._luck)

    def _single(self, place: int) -> Fit:
        if place not in self._singles:
            values, kind = self._candidates.values[place], self._candidates.kinds[place]
            if self._candidates.equal(place, self._lost):  # screening spares a copy that is kept
                fit = Fit([], np.empty((0, 1)), Output(), values, 0.0)
            elif kind in NOMINAL_KINDS:
                fit = fit_lookup(self._aim, values)
            else:
                fit = fit_grid(self._aim, [self._candidates.source(place, paired=False)])
                if fit.error < 0.01 and not self._aim.output.choices:
                    # Another unit for the same thing also holds beyond the range seen at fit.
                    line = fit_grid(self._aim, [Source.of(values, kind, 2, line=True)])
                    fit = line if line.error < max(1.1 * fit.error, 1e-9) else fit
            self._singles[place] = fit
        return self._singles[place]
