"""Says why each column stayed or went."""

from functools import cache
from typing import Any

import numpy as np

from roughcut.arrays import Floats
from roughcut.kernels.workers import spans
from roughcut.measures.significance import bonferroni, discoveries
from roughcut.methods.auto.features import Ranked, view
from roughcut.methods.auto.procedure import Answer
from roughcut.methods.auto.search import QuickSearch
from roughcut.methods.auto.settings import COVERED_SHARE, MIN_GAIN
from roughcut.methods.auto.shares import LeastSquares
from roughcut.methods.search import Problem
from roughcut.prepare.clustered import UNPROVEN
from roughcut.results.selection import Reason, Verdict

_COMPARED_TOGETHER = 256


def column_verdicts(problem: Problem, answer: Answer, *, cut_short: bool) -> list[Verdict]:
    """Give a verdict on each of the problem's columns. Figures are shares of variance."""
    search, counted = answer.search, answer.search.prefilter.counted
    # Counts know no groups or censoring, but they have seen rows that the search has not.
    blind = search.models.data.grouped or search.models.data.follow_up is not None
    p_values = np.ones(counted.bits.size) if blind else counted.p_value
    proven = discoveries(p_values, bonferroni(p_values.size) / 3)
    shares = np.maximum(counted.excess, 0) / max(counted.open_bits, 1e-12)
    by_counts = map(cache(_by_counts), shares.tolist(), proven.tolist())
    found = dict(zip(search.offered.tolist(), by_counts, strict=True))
    found |= _by_terms(search, answer.kept, set(search.offered[proven].tolist()), cut_short)
    verdicts = dict.fromkeys(problem.columns.tolist(), Verdict(Reason.IRRELEVANT, UNPROVEN))
    verdicts |= {column: found[column] for column in (*answer.eligible.tolist(), *answer.kept)}
    places = {column: place for place, column in enumerate(verdicts)}
    return [
        x if x.covered_by is None else x._replace(covered_by=places[x.covered_by])
        for x in verdicts.values()
    ]


def _by_counts(share: float, significant: bool) -> Verdict:
    """Assess a column by counts alone. Those of a short table share a few scores."""
    reason, why = Reason.IRRELEVANT, "which is not significant"
    if significant:
        reason, why = Reason.WEAK, "less than the columns that were searched"
    return Verdict(reason, f"It holds {_percent(share)} of the target's entropy, {why}.", share)


def _by_terms(
    search: QuickSearch, kept: list[int], proven: set[int], cut_short: bool
) -> dict[int, Verdict]:
    models, names, seen = search.models, search.sample.schema.names, search.seen.tolist()
    squares, alpha = LeastSquares(models.data), bonferroni(search.offered.size)
    bases = _bases(search, squares, kept)
    added, residuals = squares.in_turn([bases[column] for column in kept])
    dropped = [column for column in seen if column not in kept]
    alone = {column: squares.explained(bases[column], squares.target) for column in seen}
    straight = models.straight.rough_gains(models.empty.straight).p_value
    tested = discoveries(2 * np.minimum(models.alone.p_value, straight), alpha * 2 / 3)
    proven = proven | set(search.seen[tested].tolist())
    partners = {seen[x]: seen[y] for pair in models.pairs for x, y in (pair, pair[::-1])}

    verdicts = {}
    for column, share in zip(kept, added, strict=True):
        note = f"It explains {_percent(share)} beyond the columns before it."
        if column not in proven and share < MIN_GAIN:
            note = "It adds little to an additive model, but helped in the search."
        if column not in proven and partners.get(column, -1) in kept:
            note = f"It is informative together with {names[partners[column]]!r}."
        verdicts[column] = Verdict(Reason.SELECTED, note, share)
    for part in spans(len(dropped), _COMPARED_TOGETHER):
        fits = [_main(squares.fitted(bases[x], squares.target)) for x in dropped[part]]
        series = np.array([fit for fit, _ in fits])
        held = np.array([squares.held(bases[column], series) for column in kept])
        for at, column in enumerate(dropped[part]):
            own, beside = alone[column].share, squares.explained(bases[column], residuals)
            helps = beside.p_value < alpha or (column in partners and models.data.follow_up is None)
            figures = f"It explains {_percent(own)} alone"
            if kept:
                figures += f", and {_percent(beside.share)} more in the kept columns' residuals"
                closest = int(held[:, 0, at].argmax())
                overlap, p_value = held[closest, :, at]
                fit, output = fits[at]
                through_kept = 1 - (fit @ residuals[output]) / (fit @ fit + 1e-30)
                linked = column in proven and p_value < alpha / len(kept)
                covered = overlap > COVERED_SHARE or (linked and through_kept > COVERED_SHARE)
                if covered and not (cut_short and beside.p_value < alpha):
                    cover = kept[closest]
                    note = f"{figures}; {names[cover]!r} shares {_percent(overlap)} of its effect."
                    verdicts[column] = Verdict(Reason.REDUNDANT, note, own, cover)
                    continue
            if not helps and column not in proven:
                note = f"It explains {_percent(own)} of the target, which is not significant."
                verdicts[column] = Verdict(Reason.IRRELEVANT, note, own)
            elif cut_short:
                note = f"{figures}, but the search ended before its turn."
                verdicts[column] = Verdict(Reason.OVER_LIMIT, note, own)
            else:
                verdicts[column] = Verdict(Reason.WEAK, f"{figures}: too little to keep.", own)
    return verdicts


def _bases(search: QuickSearch, squares: LeastSquares, kept: list[int]) -> dict[int, Any]:
    """Return the basis of each column that the search saw, or that was kept in spite of that."""
    models, sample = search.models, search.sample
    terms = {
        column: [x.terms.values[x.owned((place,))] for x in (models.straight, models.curved)]
        for place, column in enumerate(search.seen.tolist())
    }
    for column in set(kept) - terms.keys():
        views = view(Ranked.of(sample, np.array([column])), slice(1), models.data)
        terms[column] = views.straight + views.curved
    return {
        column: squares.of_labels(sample.values([column])[0])
        if sample.schema.nominal[column]
        else squares.of_terms(np.vstack(terms.pop(column)))
        for column in list(terms)
    }


def _main(fitted: Floats) -> tuple[Floats, int]:
    """Return a column's fit to the class that it explains most of, and that class."""
    output = int(np.vecdot(fitted, fitted).argmax())
    return fitted[output], output


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.01 else f"{share:.2%}"
