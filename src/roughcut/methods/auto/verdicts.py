"""Says why each judged column stayed or went."""

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.workers import spans
from roughcut.methods.auto.models import Models, State
from roughcut.methods.search import Path
from roughcut.results.selection import Reason, Verdict
from roughcut.table.schema import Name

# A column that shares this much with a kept one is its proxy, whatever it says alone.
_PROXY = 0.5
_TESTED_TOGETHER = 16


def column_verdicts(
    models: Models, state: State, path: Path, names: list[Name], alpha: float, *, cut_short: bool
) -> list[Verdict]:
    """Give a verdict on each of the models' columns. Figures are shares of variance."""
    count = models.n_columns
    alone = models.share(models.alone.gain)
    beside = models.curved.rough_gains(state.curved)
    adds, helps = models.share(beside.gain), beside.p_value[:count] < alpha
    covers, overlaps = _closest(models, list(state.weights))
    # To the rough test a proxy seems to help, since it eases the ridge.
    proxies = np.flatnonzero(helps & (overlaps > _PROXY))
    for part in spans(proxies.size, _TESTED_TOGETHER):
        helps[proxies[part]] = models.curved.gains(state.curved, proxies[part]).p_value < alpha
    adds[proxies] *= helps[proxies]
    for joint, pair in enumerate(models.pairs, start=count):
        if beside.p_value[joint] * count < alpha:
            helps[list(pair)] = True
            adds[list(pair)] = np.maximum(adds[list(pair)], adds[joint])
    relevant = models.alone.p_value < alpha
    scores = dict(zip(path.kept, path.scores, strict=True))

    def verdict(column: int) -> Verdict:
        own, added = float(alone[column]), float(adds[column])
        if column in scores:
            note = f"It explains {_percent(scores[column])} beyond the columns before it."
            for pair in models.pairs:
                if column in pair and {*pair} <= scores.keys() and not relevant[column]:
                    note = f"It is informative about the target together with {
                        names[sum(pair) - column]!r
                    }."
            return Verdict(Reason.SELECTED, note, scores[column])
        covered = overlaps[column] > _PROXY or (relevant[column] and added < own / 2)
        if cut_short and (helps[column] or (relevant[column] and not covered)):
            note = f"It would explain {_percent(added)} more, but the search ended before its turn."
            return Verdict(Reason.OVER_LIMIT, note, own)
        if covered and state.weights:
            cover = int(covers[column])
            note = (
                f"It explains {_percent(own)} alone but {_percent(added)} beside the kept columns; "
                f"{names[cover]!r} holds {overlaps[column]:.0%} of what it says."
            )
            return Verdict(Reason.REDUNDANT, note, own, cover)
        if helps[column] or relevant[column]:
            return Verdict(
                Reason.IRRELEVANT,
                f"It would explain {_percent(added)} more, too little to keep.",
                own,
            )
        return Verdict(
            Reason.IRRELEVANT,
            f"It explains {_percent(own)} of the target, no more than chance.",
            own,
        )

    return [verdict(column) for column in range(count)]


def _closest(models: Models, kept: list[int]) -> tuple[Integers, Floats]:
    """Find the kept column that best predicts each column's own fit to the target, and its R²."""
    model, count = models.curved, models.n_columns
    if not kept:
        return np.zeros(count, np.intp), np.zeros(count)
    starts = model.terms.starts
    slopes = models.empty.curved.fit.residuals @ model.terms.values.T / model.variances
    # A column that says nothing alone has no fit to speak of; its first term stands in.
    silent = np.repeat(
        np.append(models.alone.p_value, np.ones(len(models.pairs))) > 0.01, np.diff(starts)
    )
    first = np.isin(np.arange(starts[-1]), starts)
    slopes = np.where(silent, first, slopes)
    fitted = np.add.reduceat((slopes**2).sum(axis=0) * model.variances, starts[:-1])
    shares = np.zeros((len(kept), count))
    for number, column in enumerate(kept):
        shared = model.covariances(column).astype(np.float64)
        inverse = np.linalg.pinv(shared[model.owned((column,))], rcond=1e-5, hermitian=True)
        for output in slopes:
            along = np.add.reduceat(shared * output[:, None], starts[:-1])[:count]
            shares[number] += np.vecdot(along @ inverse, along)
    return np.array(kept)[shares.argmax(axis=0)], np.minimum(
        shares.max(axis=0) / fitted[:count].clip(1e-300), 1
    )


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.01 else f"{share:.2%}"
