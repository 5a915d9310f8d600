"""Says why each judged column stayed or went."""

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.workers import spans
from roughcut.methods.auto.panel import Panel, State
from roughcut.methods.search import Path
from roughcut.results.selection import Reason, Verdict
from roughcut.table.schema import Name

# A column that shares this much with a kept one is its proxy, whatever it says alone.
_PROXY = 0.5
_TESTED_TOGETHER = 16


def judge_columns(
    panel: Panel, state: State, path: Path, names: list[Name], bar: float, *, cut_short: bool
) -> list[Verdict]:
    """Give a verdict on each of the panel's columns. Figures are shares of variance."""
    count = panel.n_columns
    alone = panel.share(panel.alone.gain)
    beside = panel.curved.rough_gains(state.curved)
    adds, helps = panel.share(beside.gain), beside.chance[:count] < bar
    covers, overlaps = _closest(panel, list(state.weights))
    # To the rough test a proxy seems to help, since it eases the ridge.
    echoes = np.flatnonzero(helps & (overlaps > _PROXY))
    for part in spans(echoes.size, _TESTED_TOGETHER):
        helps[echoes[part]] = panel.curved.gains(state.curved, echoes[part]).chance < bar
    adds[echoes] *= helps[echoes]
    for joint, pair in enumerate(panel.pairs, start=count):
        if beside.chance[joint] * count < bar:
            helps[list(pair)] = True
            adds[list(pair)] = np.maximum(adds[list(pair)], adds[joint])
    relevant = panel.alone.chance < bar
    scores = dict(zip(path.kept, path.scores, strict=True))

    def verdict(column: int) -> Verdict:
        own, added = float(alone[column]), float(adds[column])
        if column in scores:
            note = f"It explains {_percent(scores[column])} beyond the columns before it."
            for pair in panel.pairs:
                if column in pair and {*pair} <= scores.keys() and not relevant[column]:
                    note = f"It tells about the target together with {names[sum(pair) - column]!r}."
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


def _closest(panel: Panel, kept: list[int]) -> tuple[Integers, Floats]:
    """Find the kept column that best predicts each column's own fit to the target, and its R²."""
    judge, count = panel.curved, panel.n_columns
    if not kept:
        return np.zeros(count, np.intp), np.zeros(count)
    starts = judge.terms.starts
    slopes = panel.empty.curved.fit.residuals @ judge.terms.values.T / judge.variances
    # A column that says nothing alone has no fit to speak of; its first term stands in.
    silent = np.repeat(
        np.append(panel.alone.chance, np.ones(len(panel.pairs))) > 0.01, np.diff(starts)
    )
    first = np.isin(np.arange(starts[-1]), starts)
    slopes = np.where(silent, first, slopes)
    fitted = np.add.reduceat((slopes**2).sum(axis=0) * judge.variances, starts[:-1])
    shares = np.zeros((len(kept), count))
    for number, column in enumerate(kept):
        shared = judge.covariances(column).astype(np.float64)
        inverse = np.linalg.pinv(shared[judge.owned((column,))], rcond=1e-5, hermitian=True)
        for output in slopes:
            along = np.add.reduceat(shared * output[:, None], starts[:-1])[:count]
            shares[number] += np.vecdot(along @ inverse, along)
    return np.array(kept)[shares.argmax(axis=0)], np.minimum(
        shares.max(axis=0) / fitted[:count].clip(1e-300), 1
    )


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.01 else f"{share:.2%}"
