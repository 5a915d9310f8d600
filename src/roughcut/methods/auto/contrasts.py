"""Finds close columns whose small difference carries the signal, as revenue less cost does."""

import numpy as np

from roughcut.arrays import Integers
from roughcut.methods.auto.features import Ranked, standardised
from roughcut.methods.auto.models import Models, Pair
from roughcut.methods.auto.settings import CONTRAST_CORRELATION, MOST_CONTRASTS
from roughcut.prepare.counting.pairs import MOST_PAIRED_COLUMNS


def find_contrasts(models: Models, ranked: Ranked) -> dict[Pair, Integers]:
    """Return, for the best such pairs, the band of their difference that each row lies in."""
    data, terms = models.data, models.straight.terms
    columns = np.flatnonzero(~ranked.nominal)[:MOST_PAIRED_COLUMNS]
    if columns.size < 2 or data.row_weight.size < 10:
        return {}
    residuals = models.empty.straight.fit.residuals
    residuals = residuals / np.sqrt(np.vecdot(residuals, residuals) + 1e-12)[:, None]
    alpha = 4 * np.log(columns.size) + 2 * len(residuals)
    found: dict[Pair, Integers] = {}
    # A difference may be steady in the columns' own units, or in proportion to their size.
    for values in (terms.values[terms.starts[columns]], ranked.ranks[columns]):
        glance = standardised(values[:, :500])
        near = np.flatnonzero(
            np.count_nonzero(
                np.abs(glance @ glance.T) > CONTRAST_CORRELATION * glance.shape[1], axis=1
            )
            > 1
        )
        if not near.size:
            continue
        scaled = values[near].astype(np.float64)
        scaled -= (scaled @ data.row_shares)[:, None]
        scaled /= np.sqrt(scaled**2 @ data.row_shares + 1e-20)[:, None]
        correlation = (scaled * data.row_shares) @ scaled.T
        slopes = scaled @ residuals.T
        products, alone = slopes @ slopes.T, np.vecdot(slopes, slopes)
        together = (alone[:, None] + alone - 2 * correlation * products) / np.maximum(
            1 - correlation**2, 1e-9
        )
        # Only a pair that says far more than both its members would be missed one at a time.
        hidden = np.triu(together - 4 * np.maximum.outer(alone, alone), 1) * (
            np.abs(correlation) > CONTRAST_CORRELATION
        )
        for _ in range(MOST_CONTRASTS):
            first, second = np.unravel_index(np.argmax(hidden), hidden.shape)
            if hidden[first, second] < alpha:
                break
            difference = scaled[first] - correlation[first, second] * scaled[second]
            bands = np.digitize(difference, np.quantile(difference, [0.1, 0.35, 0.65, 0.9]))
            found[int(columns[near[first]]), int(columns[near[second]])] = np.unique(
                bands, return_inverse=True
            )[1]
            hidden[[first, second]] = hidden[:, [first, second]] = 0
    return found
