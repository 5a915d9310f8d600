"""A table as the rough measures take it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.errors import InputError
from roughcut.kernels.fuzzy import GIVEN, LANES, LINEAR
from roughcut.measures.blocks import DecisionTable
from roughcut.measures.fuzzy_pairs import PairSpace
from roughcut.measures.fuzzy_regions import Space
from roughcut.measures.fuzzy_relation import Relation
from roughcut.measures.fuzzy_sets import owa_weights
from roughcut.prepare.counting.coded import CodedTable
from roughcut.prepare.repeats import repeated_rows
from roughcut.table.schema import REGRESSION, Kind
from roughcut.table.table import TARGET, MemoryTable

MOST_BYTES = 16e9
# Rows x rows x columns, where every pair of rows must be compared.
MOST_PAIR_CELLS = 2e9


def _partitions_of(table: MemoryTable, columns: Integers, relation: Relation) -> list[Any]:
    """Return the user's fuzzy sets for each of ``columns``, or None."""
    given: dict[int, Sequence[Any]] = {}
    for name, sets in (relation.partitions or {}).items():
        column = table.schema.find([name], "partitions")[0]
        if table.schema.kinds[column] != Kind.NUMBER:
            raise InputError(f"partitions needs a column of numbers, which {name!r} is not.")
        given[column] = sets
    return [given.get(column) for column in columns.tolist()]


def _coordinates_of(table: MemoryTable, columns: Integers, relation: Relation) -> Floats:
    """Place the rows so that ``relation`` follows from their differences."""
    needed = 8 * table.n_rows * (columns.size + 2 * LANES) * (2 * relation.depth + 2)
    if needed > MOST_BYTES:
        raise InputError(
            f"Fuzzy-rough sets of {table.n_rows:,} rows by {columns.size:,} columns would take "
            f"{needed / 1e9:,.0f} GB; the limit is {MOST_BYTES / 1e9:.0f} GB. Pass fewer rows."
        )
    coordinates = np.empty((columns.size, relation.depth, table.n_rows))
    nominal, partitions = table.schema.nominal[columns], _partitions_of(table, columns, relation)

    def embed(values: Floats, part: slice) -> None:
        coordinates[part] = relation.embed(values, nominal[part], partitions[part])

    table.map_columns(embed, columns)
    return coordinates


def space_of(
    table: MemoryTable, columns: Integers, relation: Relation, concept: Floats | None = None
) -> Space:
    """Place the rows with their membership of a ``concept``, or else with their target."""
    n_rows, n_classes, decision = table.n_rows, 0, GIVEN
    if relation.needs_all_pairs and n_rows**2 * columns.size > MOST_PAIR_CELLS:
        raise InputError(
            "This relation or implicator compares every pair of rows, so with "
            f"{columns.size:,} column(s) it takes at most "
            f"{int((MOST_PAIR_CELLS / columns.size) ** 0.5):,} rows, not {n_rows:,}."
        )
    if concept is None:
        assert table.target is not None
        concept, n_classes, decision = table.values([TARGET])[0], len(table.target.classes), LINEAR
        if table.target.task == REGRESSION:
            # Cluster memberships would make the far ends of the target alike.
            own = Relation() if relation.relation == "fcm" else Relation(relation.relation)
            concept, decision = own.embed(concept[None], np.zeros(1, bool), [None])[0, 0], own.shape
    coordinates, owa = _coordinates_of(table, columns, relation), owa_weights(relation.owa, n_rows)
    placed = coordinates, concept, n_classes, relation.form(decision), owa, table.workers
    if not relation.needs_all_pairs:
        return Space(*placed)
    numbers = {
        place: table.values([columns[place]])[0]
        for place, sets in enumerate(_partitions_of(table, columns, relation))
        if callable(relation.relation) and not (sets or table.schema.nominal[columns[place]])
    }
    return PairSpace(*placed, relation, numbers)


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


def blocks_of(table: MemoryTable, columns: Integers) -> Integers:
    """Name each row's block by one of its rows."""
    suspects: Integers = np.arange(table.n_rows)
    blocks = suspects.copy()
    if not table.small_integers:  # coding takes a sort of each column, which single rows are spared
        suspects = repeated_rows(table, columns)
    if suspects.size:
        part = table if suspects.size == table.n_rows else table.take(suspects)
        decisions = exact_decision_table(part, columns, None)
        rows, _, starts = decisions.split(decisions.undivided, range(columns.size))
        blocks[suspects[rows]] = suspects[np.repeat(rows[starts[:-1]], np.diff(starts))]
    return blocks
