"""The final round: the best few candidates are fitted in full and scored on rows left out.

Score tests find the contenders. Held-out squared error, which follows accuracy closely, and the
penalised likelihood, which varies less, settle which of them a user's model will like best.
"""

import numpy as np

from roughcut.arrays import Floats
from roughcut.methods.auto.candidates import Candidate
from roughcut.methods.auto.models import Models, State

_MOST_FINALISTS = 5
_SURE_ROWS, _ROWS_PER_FINALIST, _OUTPUT_BUDGET = 5000, 500, 200_000


class FinalRound:
    """Picks a candidate. The more rows, the surer the first round and the fewer the finalists."""

    def __init__(self, models: Models) -> None:
        self._models, data = models, models.data
        self._rows = np.arange(data.row_weight.size)
        affordable = min(
            (_SURE_ROWS - self._rows.size) // _ROWS_PER_FINALIST,
            _OUTPUT_BUDGET // max(data.n_classes, 1) // self._rows.size,
        )
        # A model fitted on all rows can leave a row out, but not its group.
        self._most = 1 if data.grouped else int(np.clip(affordable, 1, _MOST_FINALISTS))
        self._last_round: list[tuple[State, float]] = []
        wanted = models.curved.glm.wanted
        self._variance = _error(wanted @ data.row_shares[:, None], wanted, data.row_shares) + 1e-12

    def winner(
        self,
        state: State,
        contenders: list[Candidate],
        holder: tuple[Candidate, State] | None = None,
    ) -> tuple[Candidate, State]:
        """Return the best candidate and the state with it. A ``holder`` must be clearly beaten."""
        models, data = self._models, self._models.data
        finalists = sorted(contenders, key=lambda candidate: -round(candidate.merit, 12))[
            : self._most
        ]
        if holder:
            finalists = [
                holder[0],
                *(candidate for candidate in finalists if candidate is not holder[0]),
            ]

        def fitted(candidate: Candidate) -> State:
            return (
                holder[1]
                if holder and candidate is holder[0]
                else models.refit(state, candidate.weights)
            )

        states: list[State] = []
        if self._most == 1 or len(finalists) == 1:
            merits = np.array([candidate.merit for candidate in finalists]) / data.null_loss
        else:
            work = 50 * len(finalists) * self._rows.size * max(data.n_classes, 2)
            states = models.workers.map(fitted, finalists, work)
            before, *after = models.workers.map(self._known_loss, [state, *states], work)
            self._last_round = list(zip(states, after, strict=True))
            merits = np.array(
                [
                    (before - loss) / len(candidate.columns) / 4
                    + candidate.steadying / 2 / data.null_loss
                    for candidate, loss in zip(finalists, after, strict=True)
                ]
            )
        if holder:
            merits[0] += 1 / data.size + 0.05 * abs(merits[0])
        best = int(np.argmax(merits.round(12)))
        return finalists[best], states[best] if states else fitted(finalists[best])

    def _known_loss(self, state: State) -> float:
        """A round mostly starts from the last one's winner."""
        return next((x for known, x in self._last_round if known is state), 0) or self._loss(state)

    def _loss(self, state: State) -> float:
        """Sum the three models' losses, each as a share of a constant's."""
        models, data = self._models, self._models.data
        wanted, model = models.curved.glm.wanted, models.neighbours
        straight, curved = models.ask_both(
            state,
            lambda own, fitted: _error(
                own.glm.held_out(fitted.fit, self._rows), wanted, data.row_shares
            ),
        )
        # Users' nearest-neighbour models weigh all columns alike.
        votes = model.predict(dict.fromkeys(state.weights, 1.0))
        near = _error(votes, wanted[:, model.query_rows], model.query_shares)
        likelihood = (state.straight.fit.loss + state.curved.fit.loss) / data.size / data.null_loss
        # For a numeric target the likelihood is squared error again, so the neighbours get a second
        # say.
        near *= model.trust if data.n_classes else 2
        return (straight + curved / 2 + near) / self._variance + 0.75 * likelihood


def _error(predictions: Floats, wanted: Floats, shares: Floats) -> float:
    return float(((predictions - wanted) ** 2).sum(axis=0) @ shares)
