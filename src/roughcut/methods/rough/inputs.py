"""A table as the rough measures take it."""

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.errors import InputError
from roughcut.kernels.fuzzy import LANES, LINEAR
from roughcut.measures.blocks import DecisionTable
from roughcut.measures.fuzzy_regions import Space
from roughcut.measures.fuzzy_relation import SHAPES, Relation
from roughcut.prepare.counting.coded import CodedTable
from roughcut.table.schema import REGRESSION
from roughcut.table.table import TARGET, MemoryTable

MOST_BYTES = 16e9


def coordinates_of(table: MemoryTable, columns: Integers, relation: Relation) -> Floats:
    """Place the rows so that ``relation`` follows from their differences."""
    needed = 8 * table.n_rows * (columns.size + 2 * LANES) * (2 * relation.depth + 2)
    if needed > MOST_BYTES:
        raise InputError(
            f"Fuzzy-rough sets of {table.n_rows:,} rows by {columns.size:,} columns would take "
            f"{needed / 1e9:,.0f} GB; the limit is {MOST_BYTES / 1e9:.0f} GB. Pass fewer rows."
        )
    coordinates = np.empty((columns.size, relation.depth, table.n_rows))
    nominal = table.schema.nominal[columns]

    def embed(values: Floats, part: slice) -> None:
        coordinates[part] = relation.embed(values, nominal[part])

    table.map_columns(embed, columns)
    return coordinates


def space_of(table: MemoryTable, columns: Integers, relation: Relation) -> Space:
    """Place the rows and their target. A numeric target is compared as a column would be."""
    assert table.target is not None
    targets, decision = table.values([TARGET]), LINEAR
    if table.target.task == REGRESSION:
        # Cluster memberships would make the far ends of the target alike.
        own = Relation() if relation.relation == "fcm" else relation
        targets, decision = own.embed(targets, np.zeros(1, bool))[0], SHAPES[own.relation]
    return Space(
        coordinates_of(table, columns, relation),
        targets[0],
        len(table.target.classes),
        relation.form(decision),
        table.workers,
    )


def binned_decision_table(coded: CodedTable, classes: Integers | None) -> DecisionTable:
    """Take the codes of a binned table."""
    return DecisionTable(
        coded.storage, coded.stored, coded.n_levels, classes, coded.n_rows, coded.workers
    )


def exact_decision_table(
    table: MemoryTable, columns: Integers, classes: Integers | None
) -> DecisionTable:
    """Give every distinct value of a column a code of its own, and its missing values another."""
    if ready := table.small_integers:
        codes, stored, n_levels = ready.codes, columns, ready.n_values[columns]
    else:
        codes, stored = np.empty((columns.size, table.n_rows), np.int32), np.arange(columns.size)

        def number(values: Floats, part: slice) -> None:
            order = np.argsort(values)
            ordered = np.take_along_axis(values, order, 1)
            rises = np.zeros(values.shape, np.int32)
            rises[:, 1:] = (ordered[:, 1:] != ordered[:, :-1]) & ~np.isnan(ordered[:, :-1])
            np.put_along_axis(codes[part], order, np.cumsum(rises, 1, out=rises), 1)

        table.map_columns(number, columns)
        n_levels = codes.max(axis=1, initial=0) + 1
        codes = codes.astype(np.uint8) if n_levels.max(initial=0) <= 256 else codes
    return DecisionTable(codes, stored, n_levels, classes, table.n_rows, table.workers)
