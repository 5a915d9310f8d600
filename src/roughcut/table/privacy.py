"""Keeps the labels that only a few rows have, and so may name a person, out of what is stored."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from hashlib import blake2b

import numpy as np

from roughcut.arrays import Flags, Floats, Integers
from roughcut.table.schema import Kind, Label, Schema
from roughcut.table.table import MemoryTable, Table

LEAST_ROWS = 5
_RARE = "(a rare label)"


def find_rare(table: Table, columns: Iterable[int]) -> dict[int, Flags]:
    """Flag the labels that fewer than ``LEAST_ROWS`` rows have, in those columns that have any."""
    schema = table.schema
    labelled = [j for j in columns if j in schema.labels and schema.kinds[j] != Kind.BOOLEAN]
    counts = table.fold(partial(_count_labels, labelled), _add, labelled) if labelled else []
    flags = {j: count < LEAST_ROWS for j, count in zip(labelled, counts, strict=True)}
    return {j: rare for j, rare in flags.items() if rare.any()}


def without_rare(schema: Schema, rare: Mapping[int, Flags]) -> Schema:
    """Drop rare labels, so that new rows read them as unseen. The others get new codes."""
    common = {j: [schema.labels[j][x] for x in np.flatnonzero(~rare[j])] for j in rare}
    return replace(schema, labels=schema.labels | common)


def for_prose(table: Table, columns: Iterable[int]) -> Schema:
    """Return a schema for words that are stored, which names no rare label of ``columns``."""
    schema, rare = table.schema, find_rare(table, columns)
    masked = {
        j: [_RARE if hide else x for x, hide in zip(schema.labels[j], rare[j], strict=True)]
        for j in rare
    }
    return replace(schema, labels=schema.labels | masked)


def recode(values: Floats, old: Sequence[Label], new: Sequence[Label]) -> Floats:
    """Turn codes of ``old`` labels into those of ``new``; a label that is gone becomes NaN."""
    places = {label: code for code, label in enumerate(new)}
    codes = np.array([*(places.get(label, np.nan) for label in old), np.nan])
    return codes[np.nan_to_num(values, nan=-1).astype(np.intp)]


def values_in(schema: Schema, rows: MemoryTable, columns: Sequence[int]) -> Floats:
    """Return ``columns`` of some rows, coded by a schema that has fewer labels."""
    values = rows.values(columns)
    for place, column in enumerate(columns):
        if (labels := schema.labels.get(column)) != (own := rows.schema.labels.get(column)):
            values[place] = recode(values[place], own or [], labels or [])
    return values


class Digest(str):
    """Takes a rare label's place in a model that must still know it. It cannot be read back."""

    __slots__ = ()

    @classmethod
    def of(cls, label: Label) -> Digest:
        """Hash a label. 7 and 7.0 are one."""
        text = str(label).removesuffix(".0").encode(errors="backslashreplace")
        return cls(f"#{blake2b(text, digest_size=8).hexdigest()}")


def with_digests(schema: Schema, rare: Mapping[int, Flags]) -> Schema:
    """Put digests in place of rare labels. All codes stay as they are."""
    hashed = {
        j: [Digest.of(x) if flags[code] else x for code, x in enumerate(schema.labels[j])]
        for j, flags in rare.items()
    }
    return replace(schema, labels=schema.labels | hashed)


def _count_labels(columns: list[int], part: MemoryTable) -> list[Integers]:
    def count(column: int) -> Integers:
        codes = np.fmax(part.values([column])[0], -1).astype(np.intp)
        return np.bincount(codes + 1, minlength=len(part.schema.labels[column]) + 1)[1:]

    return list(map(count, columns))


def _add(first: list[Integers], second: list[Integers]) -> list[Integers]:
    return list(map(np.add, first, second))
