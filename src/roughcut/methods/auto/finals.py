"""The final round: the best few offers are fitted in full and scored on rows left out.

Score tests find the contenders. Held-out squared error, which follows accuracy closely, and the
penalised likelihood, which varies less, settle which of them a user's model will like best.
"""

import numpy as np

from roughcut.arrays import Floats
from roughcut.methods.auto.offers import Offer
from roughcut.methods.auto.panel import Panel, State

_MOST_FINALISTS = 5
_SURE_ROWS, _ROWS_PER_FINALIST, _OUTPUT_BUDGET = 5000, 500, 200_000


class Finals:
    """Picks among offers. The more rows, the surer the first round and the fewer the finalists."""

    def __init__(self, panel: Panel) -> None:
        self._panel, cases = panel, panel.cases
        self._rows = np.arange(cases.mass.size)
        affordable = min(
            (_SURE_ROWS - self._rows.size) // _ROWS_PER_FINALIST,
            _OUTPUT_BUDGET // max(cases.n_classes, 1) // self._rows.size,
        )
        # A model fitted on all rows can leave a row out, but not its group.
        self._most = 1 if cases.grouped else int(np.clip(affordable, 1, _MOST_FINALISTS))
        self._last_round: list[tuple[State, float]] = []
        wanted = panel.curved.model.wanted
        self._variance = (
            _error(wanted @ cases.row_shares[:, None], wanted, cases.row_shares) + 1e-12
        )

    def winner(
        self, state: State, offers: list[Offer], holder: tuple[Offer, State] | None = None
    ) -> tuple[Offer, State]:
        """Return the best offer and the state with it. A ``holder`` must be clearly beaten."""
        panel, cases = self._panel, self._panel.cases
        finalists = sorted(offers, key=lambda offer: -round(offer.merit, 12))[: self._most]
        if holder:
            finalists = [holder[0], *(offer for offer in finalists if offer is not holder[0])]

        def fitted(offer: Offer) -> State:
            return holder[1] if holder and offer is holder[0] else panel.refit(state, offer.weights)

        states: list[State] = []
        if self._most == 1 or len(finalists) == 1:
            merits = np.array([offer.merit for offer in finalists]) / cases.null_loss
        else:
            work = 50 * len(finalists) * self._rows.size * max(cases.n_classes, 2)
            states = panel.workers.map(fitted, finalists, work)
            before, *after = panel.workers.map(self._known_loss, [state, *states], work)
            self._last_round = list(zip(states, after, strict=True))
            merits = np.array(
                [
                    (before - loss) / len(offer.columns) / 4 + offer.steadying / 2 / cases.null_loss
                    for offer, loss in zip(finalists, after, strict=True)
                ]
            )
        if holder:
            merits[0] += 1 / cases.size + 0.05 * abs(merits[0])
        best = int(np.argmax(merits.round(12)))
        return finalists[best], states[best] if states else fitted(finalists[best])

    def _known_loss(self, state: State) -> float:
        """A round mostly starts from the last one's winner."""
        return next((x for known, x in self._last_round if known is state), 0) or self._loss(state)

    def _loss(self, state: State) -> float:
        """Sum the three judges' losses, each as a share of a constant's."""
        panel, cases = self._panel, self._panel.cases
        wanted, judge = panel.curved.model.wanted, panel.neighbours
        straight, curved = panel.ask_both(
            state,
            lambda own, fitted: _error(
                own.model.held_out(fitted.fit, self._rows), wanted, cases.row_shares
            ),
        )
        # Users' nearest-neighbour models weigh all columns alike.
        votes = judge.predict(dict.fromkeys(state.weights, 1.0))
        near = _error(votes, wanted[:, judge.query_cases], judge.query_shares)
        likelihood = (
            (state.straight.fit.loss + state.curved.fit.loss) / cases.size / cases.null_loss
        )
        # For a quantity the likelihood is squared error again, so the neighbours get a second say.
        near *= judge.trust if cases.n_classes else 2
        return (straight + curved / 2 + near) / self._variance + 0.75 * likelihood


def _error(predictions: Floats, wanted: Floats, shares: Floats) -> float:
    return float(((predictions - wanted) ** 2).sum(axis=0) @ shares)
