"""Whether one more column is worth keeping, when no size was asked for."""

import numpy as np

from roughcut.methods.auto.offers import Offer
from roughcut.methods.auto.panel import Panel
from roughcut.validation.chance import chance_bar, discoveries

# Single columns get this much of the 5% of false alarms; pairs need the rest.
_SINGLES_SHARE = 0.6
# Gains, as shares of a constant's loss.
_LEAST_PRICE, _UNPROVEN_PRICE, _WIDE_PRICE = 0.0013, 0.003, 0.01
# A column that has beaten chance alone by this many times the bar need not do so again.
_LENIENCY = 10
# A column that shares this much with a kept one must show at least a trace of its own.
# Under a set size a looser proxy still steadies a model, so only a near copy must.
_PROXY, _NEAR_COPY, _TRACE = 0.7, 0.98, 0.35


class StoppingRule:
    """A column must be no noise, and must pay its price. ``n_tries`` columns competed."""

    def __init__(self, panel: Panel, n_tries: int) -> None:
        self.bar = _SINGLES_SHARE * chance_bar(n_tries)
        self._panel, self._n_tries = panel, n_tries
        self._discovered = discoveries(panel.alone.chance, self.bar)
        # Dropping a true driver saves little in a narrow table, and keeping one costs little in a
        # wide one, so the price peaks in between.
        self._price = max(_LEAST_PRICE, min(n_tries / 7500, 0.13 / n_tries))

    def accepts(self, offer: Offer, n_kept: int) -> bool:
        """Tell whether an offer deserves a place beside so many kept columns."""
        cases, columns = self._panel.cases, list(offer.columns)
        discovered = self._discovered[columns].all()
        if not n_kept:
            return bool(offer.chance < self.bar or discovered)
        if discovered and self._n_tries > cases.size and n_kept < 1.5 * cases.size**0.5:
            # So few rows cannot show what one more column adds, but a few more steady any model.
            return bool(offer.chance < self.bar or offer.merit > _WIDE_PRICE * cases.null_loss)
        # The more columns are kept, the less one false one weighs among them.
        bar, share = self.bar * (1 + n_kept / 2), offer.gain / cases.null_loss
        if offer.chance < bar:
            return bool(share > self._price)
        return bool(
            self._panel.alone.chance[columns].max() < _LENIENCY * bar
            and share > max(self._price, _UNPROVEN_PRICE)
            and not self.is_echo(offer, _PROXY)
        )

    def is_echo(self, offer: Offer, overlap: float = _NEAR_COPY) -> bool:
        """Tell whether an offer all but repeats a kept column, and so only eases the ridge."""
        judge, kept = self._panel.curved, tuple(offer.weights.keys() - offer.columns)
        if offer.chance < _TRACE or not kept:
            return False
        own = judge.terms.starts[list(offer.columns)]
        shared = np.hstack([judge.covariances(column)[own] for column in kept])
        variances = np.outer(judge.variances[own], judge.variances[judge.owned(kept)])
        return bool((shared**2 / variances).max() >= overlap)
