"""Effect sizes from each column's count table against the class."""

from typing import NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers, starts_of
from roughcut.measures.auc import auc
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.counts import count_table
from roughcut.table.schema import SURVIVAL
from roughcut.table.table import Table


class Effects(NamedTuple):
    """By place, with NaN where a figure does not apply. ``aucs`` are those of categories."""

    bits: Floats
    aucs: Floats
    information_values: Floats
    g_tests: Floats


def measure_effects(table: Table, columns: Integers, n_bins: int | None) -> Effects:
    """Count all rows. Bins of censored times would measure the censoring, so those get nothing."""
    assert table.target is not None
    effects = Effects(*np.full((4, columns.size), np.nan))
    if table.target.task == SURVIVAL:
        return effects
    coded = count_table(table, fit_bins(table, columns, "frequency", n_bins))
    information = coded.information()
    effects.bits[:], effects.g_tests[:] = information.bits, information.p_value
    if len(table.target.classes) == 2:
        counts, starts = coded.class_tables(), starts_of(coded.n_levels)
        effects.information_values[:] = _information_values(counts, starts, coded.class_sizes)
        for place in np.flatnonzero(table.schema.nominal[columns]).tolist():
            own = counts[starts[place] : starts[place + 1]]
            rates = own[:, 1] / np.maximum(own.sum(axis=1), 1)
            effects.aucs[place] = auc(
                rates.repeat(2), np.tile([0.0, 1], len(own)), own.ravel() * 1.0
            )
    return effects


def _information_values(counts: Integers, starts: Integers, sizes: Integers) -> Floats:
    # A bin that lacks one class would have an infinite weight of evidence.
    one_sided = np.count_nonzero(counts, axis=1) == 1
    shares = (counts + 0.5 * one_sided[:, None]) / np.maximum(sizes, 1) + 1e-300
    parts = (shares[:, 1] - shares[:, 0]) * np.log(shares[:, 1] / shares[:, 0])
    return np.add.reduceat(parts, starts[:-1])
