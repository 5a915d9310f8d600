"""Tells rows that repeat by nature, which are evidence, from mere copies, which are not."""

import numpy as np

from roughcut.arrays import Floats, Integers, repeated_values
from roughcut.prepare.reservoir import row_hashes, sample_size, share_out
from roughcut.prepare.sample import Sample, draw_sample
from roughcut.table.table import WEIGHT, MemoryTable, Table, only_part

# A row may repeat this many times more often than independent columns would make it.
_NATURAL_EXCESS = 10
_MOST_WEIGHED_COLUMNS, _MOST_LIFT = 1024, 4
# If this share of the repeated rows differ in their target, the rows were not copied.
_LEAST_DISPUTED = 0.1
# So few distinct rows with counts in fives, tens or more are a table of frequencies, spelled out.
_FEW_ROWS, _ROUND_FACTOR = 32, 5
# Copies may inflate a test statistic this much before they are dropped.
_MOST_INFLATION = 1.1
_GLANCED_COLUMNS = 16


def natural_repeats(sample: Sample, columns: Integers) -> Floats:
    """Count the independent rows behind each of a sample's, which was drawn by ``columns``."""
    copies = sample.copies
    _, likeness, n_targets = np.unique(sample.identity, return_inverse=True, return_counts=True)
    if n_targets.size < copies.size:
        # Like rows with unlike targets are chance at work, and chance leaves no common factor.
        factor = np.gcd.reduce(copies)
        tabulated = copies.size < _FEW_ROWS and factor >= _ROUND_FACTOR
        copies = copies if tabulated else copies // factor
        disputed = n_targets[likeness] > 1
        if copies[disputed].sum() >= _LEAST_DISPUTED * copies[disputed | (copies > 1)].sum():
            return copies.astype(np.float64)
    rows = copies * sample.stands_for
    expected = np.full(copies.size, rows.sum())
    for column in columns[:_MOST_WEIGHED_COLUMNS]:
        if _NATURAL_EXCESS * expected[copies > 1].max(initial=0) < 2:
            return np.ones(copies.size)
        levels = np.unique(sample.table.values([column])[0], return_inverse=True)[1]
        # A row's own copies must not make its values look common.
        most = _MOST_LIFT * np.bincount(levels) / levels.size
        expected *= np.minimum(np.bincount(levels, rows) / rows.sum(), most)[levels]
    return np.clip(np.floor(_NATURAL_EXCESS * expected), 1, copies)


def observations(
    table: Table, columns: Integers, most_rows: int, seed: int
) -> tuple[MemoryTable, Integers]:
    """Draw rows that are evidence, in random order, and return them with their positions.

    A copy comes once, and a natural repeat each time. Classes get equal room and are weighted back.
    """
    sample = draw_sample(table, columns, most_rows, seed, by_class=True)
    repeats, classes = natural_repeats(sample, columns), sample.table.classes()
    sizes = np.bincount(classes, repeats).astype(np.intp)
    thinning = (share_out(sizes, most_rows) / np.maximum(sizes, 1))[classes]
    rows: Integers = np.arange(repeats.size)
    if repeats.max() > 1:
        times = np.diff(np.rint(np.cumsum(repeats * thinning)), prepend=0).astype(np.intp)
        rows = np.random.default_rng(seed).permutation(np.repeat(rows, times))
    weights = sample.weight * sample.stands_for / thinning
    weighted = sample.table.with_row_data(WEIGHT, weights / weights.max())
    return weighted.take(rows), sample.positions_of(rows, table.n_rows)


def without_copies(table: Table, columns: Integers) -> Table:
    """Return the rows that are evidence; the table itself unless copies would mislead a test.

    Of a table that is read in parts, it is a sample of those rows.
    """
    if (whole := only_part(table)) and not _may_hold_copies(whole, columns):
        return table
    most_rows = whole.n_rows if whole else sample_size(columns)
    sample = draw_sample(table, columns, most_rows, 0)
    repeats = natural_repeats(sample, columns)
    if not _inflated(sample, repeats):
        return table
    times = np.ceil(repeats * min(1, most_rows / float(repeats.sum()))).astype(np.intp)
    evidence = sample.table.take(np.repeat(np.arange(times.size), times))
    table.note("the choice of columns and its scores", evidence.n_rows)
    return evidence


def _inflated(sample: Sample, repeats: Floats) -> bool:
    return bool((sample.copies**2 / repeats).sum() >= _MOST_INFLATION * sample.copies.sum())


def _may_hold_copies(table: MemoryTable, columns: Integers) -> bool:
    """Rule harmful copies out, if that can be done without sorting all rows."""
    # Among so many rows, they would give some fifty equal pairs.
    size = int(32 * table.n_rows**0.5)
    if size >= table.n_rows:
        return bool(repeated_rows(table, columns).size)
    rows = np.random.default_rng(0).choice(table.n_rows, size, replace=False, shuffle=False)
    probe = table.take(np.sort(rows))
    if not repeated_rows(probe, columns).size:
        return False
    # Rows drawn by position show a few that have many copies; by content, many that have a few.
    samples = (draw_sample(x, columns, size, 0) for x in (probe, table))
    return any(_inflated(sample, natural_repeats(sample, columns)) for sample in samples)


def repeated_rows(table: MemoryTable, columns: Integers) -> Integers:
    """Return the rows that another equals on ``columns``, and any whose hash is equal by luck."""
    rows: Integers = np.arange(table.n_rows)
    looks = [columns[:_GLANCED_COLUMNS], columns] if columns.size > _GLANCED_COLUMNS else [columns]
    for some in looks:
        hashes = row_hashes(table if rows.size == table.n_rows else table.take(rows), some, 0)
        if not (repeated := repeated_values(hashes)).size:
            return rows[:0]
        rows = rows[np.isin(hashes, repeated)]
    return rows
