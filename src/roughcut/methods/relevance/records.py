"""Puts tests, q-values and effect sizes together, a record for each column."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.stats import false_discovery_control

from roughcut.arrays import Floats, Integers
from roughcut.methods.relevance.column_tests import run_tests
from roughcut.methods.relevance.effects import measure_effects
from roughcut.methods.relevance.terms import MOST_LEVELS
from roughcut.prepare.repeats import without_copies
from roughcut.results.relevance import ColumnRelevance
from roughcut.table.table import GROUP, MemoryTable, Table


class Related(NamedTuple):
    """By place: each column's record, and its partner where the shape is "pair"."""

    records: list[ColumnRelevance]
    partners: Integers
    notes: list[str]


def relate(
    table: Table,
    rows: MemoryTable,
    columns: Integers,
    adjusted: Sequence[int] = (),
    n_bins: int | None = None,
    units: Integers | None = None,
) -> Related:
    """Test ``columns`` on some ``rows`` of a table, and measure their effects on all.

    Columns with the same number in ``units`` are one discovery, and share a q-value.
    """
    effects = measure_effects(table, columns, n_bins)
    # Counts see the rows and categories that the other tests leave out, but allow for nothing.
    labels = table.schema.labels
    unseen = np.array([len(labels.get(j, ())) > MOST_LEVELS for j in columns.tolist()])
    unseen |= rows.n_rows < table.n_rows
    if (
        adjusted
        or rows.has(GROUP)
        or (unseen.any() and without_copies(table, columns) is not table)
    ):
        unseen[:] = False
    tests = run_tests(rows, columns, list(adjusted), np.where(unseen, effects.g_tests, np.nan))
    figures = np.array(
        [
            tests.p_values,
            _q_values(tests.p_values, np.arange(columns.size) if units is None else units),
            effects.bits,
            np.fmax(tests.aucs, effects.aucs),
            effects.information_values,
        ]
    )
    plain = np.where(np.isnan(figures), np.array(None), figures).tolist()
    return Related(list(map(ColumnRelevance, *plain, tests.shapes)), tests.partners, tests.notes)


def _q_values(p_values: Floats, units: Integers) -> Floats:
    """Apply Benjamini and Hochberg's rule to the units, each with Bonferroni's p-value."""
    units = np.unique(units, return_inverse=True)[1]
    least = np.ones(units.max() + 1)
    np.minimum.at(least, units, p_values * np.bincount(units)[units])
    return np.atleast_1d(false_discovery_control(least))[units]
