"""Tests whether methods differ, over the folds of one table or over several tables."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
lazy from scipy import stats

from roughcut.arrays import Floats
from roughcut.measures.significance import ALPHA
from roughcut.results.comparison import Duel, Significance
from roughcut.scoring.folds import Fold

_DIGITS = 12  # so that a draw is not decided by rounding


def paired_difference(leads: Floats, folds: Sequence[Fold]) -> tuple[float, float]:
    """Return the mean of each fold's lead, and the half width of its 95% interval, or NaN.

    Folds share training rows, so more of them shrink the variance less than 1 / n does (Nadeau and
    Bengio, 2003).
    """
    known = leads[~np.isnan(leads)].round(_DIGITS)
    if known.size < 2:
        return (float(known[0]) if known.size else np.nan), np.nan
    shared = sum(x.test.size for x in folds) / sum(x.train.size for x in folds)
    error = np.sqrt((1 / known.size + shared) * known.var(ddof=1))
    return float(known.mean()), float(stats.t.isf(ALPHA / 2, known.size - 1) * error)


def significance(scores: Mapping[str, Sequence[float | None]]) -> Significance:
    """Rank and test methods from their score on each table, higher being better.

    None marks a table that a method could not run on. Such a method is left out of the ranks and
    of Friedman's test, which needs three methods; a duel uses the tables that both ran on.

    Examples
    --------
    >>> significance({"a": [3, 3, 3], "b": [2, 1, 2], "c": [1, 2, 1]}).mean_ranks["a"]
    1.0
    """

    rows = {name: np.array(row, dtype=float).round(_DIGITS) for name, row in scores.items()}
    complete = {name: row for name, row in rows.items() if not np.isnan(row).any()}
    mean_ranks, chi_square, p_value = {}, None, None
    if complete:
        matrix = np.array(list(complete.values()))
        ranks = stats.rankdata(-matrix, axis=0).mean(axis=1)
        mean_ranks = dict(zip(complete, ranks.tolist(), strict=True))
        if len(complete) >= 3 and np.ptp(matrix, axis=0).any():
            chi_square, p_value = map(float, stats.friedmanchisquare(*matrix))
    duels = [_paired_test(a, b, rows[a], rows[b]) for a, b in combinations(rows, 2)]
    return Significance(mean_ranks, chi_square, p_value, duels)


def _paired_test(method: str, rival: str, ours: Floats, theirs: Floats) -> Duel:

    both = ~np.isnan(ours - theirs)
    lead = (ours - theirs)[both]
    t, p_value = None, None
    if lead.size > 1 and np.ptp(lead) > 10.0**-_DIGITS:
        t, p_value = map(float, stats.ttest_rel(ours[both], theirs[both]))
    wins, draws, losses = (int(np.count_nonzero(x)) for x in (lead > 0, lead == 0, lead < 0))
    return Duel(method, rival, wins, draws, losses, t, p_value)
