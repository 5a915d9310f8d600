"""Reads the numbers, dates and times that a frame holds as text, as those of a file are read.

Only a column's distinct labels are looked at, and of ordinary labels only a few.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
lazy import polars as pl

from roughcut.errors import list_some, warn
from roughcut.sources.cells.options import SURE_MISSING, USUAL_MISSING, CellOptions
from roughcut.sources.column import Column, blank_codes, read_column, relabel
from roughcut.table.schema import CLASSIFICATION, Kind, Label, Name, Schema
lazy from roughcut.sources.cells import traits as t
lazy from roughcut.sources.cells.cell_format import CellFormat
lazy from roughcut.sources.cells.kinds import LabelInference
lazy from roughcut.sources.cells.profile import CellProfile

_SAMPLED_LABELS = 64
_MOST_NUMBERED_CLASSES = 20
_DIGIT = re.compile(r"\d")
_YES_OR_NO = frozenset({"Y", "N", "YES", "NO", "T", "F", "TRUE", "FALSE"})
NOTATIONS = {
    "decimal point": CellOptions(decimal="."),
    "decimal comma": CellOptions(decimal=","),
    "day first": CellOptions(day_first=True),
    "month first": CellOptions(day_first=False),
}


class TextValues(NamedTuple):
    """How a column of text is read as values, and the few ``words`` in it that are missing ones."""

    cell_format: CellFormat
    words: list[str]

    @property
    def kind(self) -> Kind:
        """Return the kind of the values."""
        return Kind.DATE if self.cell_format.holds in ("date", "moment") else Kind.NUMBER

    @property
    def notation(self) -> str | None:
        """Name the reading that settles cells such as 1,234 or 01/02/2024 in new rows."""
        if self.kind == Kind.DATE and not self.cell_format.ornate:
            return None
        if self.kind == Kind.DATE:
            return "day first" if self.cell_format.day_first else "month first"
        return "decimal comma" if self.cell_format.decimal == "," else "decimal point"

    def read(self, column: Column) -> Column:
        """Convert a column of such text."""
        cells = pl.DataFrame({"text": column.labels}, {"text": pl.String})
        values = read_column(cells.select(self.cell_format.convert(pl.first())).to_series()).values
        return Column(self.kind, np.append(values, np.nan)[column.codes])


def find_values[Key: Name](labels: Mapping[Key, Sequence[Any]]) -> dict[Key, TextValues]:
    """Find, from each text column's distinct labels, those that hold numbers, dates or times."""
    names = _mostly_values(labels)
    if not names:
        return {}
    formats, words = _infer(names, [labels[name] for name in names], CellOptions())
    return {
        names[j]: TextValues(found, words.get(j, []))
        for j, found in formats.items()
        if found.holds != "label"
    }


def with_text_values(schema: Schema, found: Mapping[int, TextValues]) -> Schema:
    """Return a schema in which these columns hold values, with what new rows are read by."""
    if not found:
        return schema
    words = {j: [*schema.gap_codes.get(j, ()), *x.words] for j, x in found.items() if x.words}
    return replace(
        schema,
        kinds=[found[j].kind if j in found else kind for j, kind in enumerate(schema.kinds)],
        labels={j: labels for j, labels in schema.labels.items() if j not in found},
        gap_codes=schema.gap_codes | words,
        notations={j: x.notation for j, x in found.items() if x.notation},
    )


def read_as_at_fit(column: Column, name: Name, kind: Kind, notation: str | None) -> Column:
    """Read the labels of new rows as the numbers or dates that their column held at fit."""
    labels: list[Any] = list(map(str, column.labels or ()))
    how = replace(NOTATIONS.get(notation or "", CellOptions()), kinds={str(name): kind})
    return TextValues(_infer([name], [labels], how)[0][0], []).read(column._replace(labels=labels))


def find_target(name: Name, labels: list[Any], task: str) -> tuple[TextValues | None, list[str]]:
    """Return how to read a target of text as values, or else its marks for a missing class."""
    marks = [x for x in labels if x.strip() in USUAL_MISSING]
    classes = [x for x in known_labels(labels) if x not in marks]
    numbered = len(classes) <= _MOST_NUMBERED_CLASSES and all(
        re.fullmatch(r"\s*[-+]?\d+(\.0)?\s*", x) for x in classes
    )
    # Classes keep their own text, so that a prediction can be compared with the target.
    are_classes = task == CLASSIFICATION or (task == "auto" and (numbered or len(classes) <= 2))
    if not are_classes and (values := find_values({name: labels})):
        return values[name], []
    if all(x.isupper() and x.strip() not in _YES_OR_NO for x in classes):  # EU, APAC and NA
        marks = [x for x in marks if x.strip() != "NA"]
    if len(labels) - len(marks) < 2:
        marks = []
    if marks:
        warn(
            f"{list_some(marks)} in the target is read as a missing value. If it is a class, "
            "give the target a categorical type, or name it in --categorical."
        )
    return None, marks + [x for x in labels if x.strip() in SURE_MISSING]


def read_target(name: Name, column: Column, task: str) -> Column:
    """Read a target as that of a file: text may hold numbers, and ? or NA is no class."""
    if not column.is_text:
        return column
    values, marks = find_target(name, column.labels or [], task)
    if values:
        return values.read(column)
    return blank_codes(column, marks) if marks else column


def known_labels(labels: list[Any], known: Sequence[Label] = ()) -> list[Any]:
    """Leave out the labels that are a missing value anywhere, such as ?, unless ``known``."""
    if set(SURE_MISSING).isdisjoint(map(str.strip, map(str, labels))):  # the quick, usual case
        return labels
    return [x for x in labels if str(x).strip() not in SURE_MISSING or x in known]


def without_marks(column: Column, known: Sequence[Label] = ()) -> Column:
    """Keep only the ``known_labels`` of an unordered category."""
    if column.kind != Kind.CATEGORY or not column.labels:
        return column
    labels = known_labels(column.labels, known)
    return column if len(labels) == len(column.labels) else relabel(column, labels)


def _mostly_values[Key: Name](labels: Mapping[Key, Sequence[str]]) -> list[Key]:
    """Name the columns that deserve a look at all of their labels."""
    samples = {name: x[:: len(x) // _SAMPLED_LABELS + 1] for name, x in labels.items()}
    samples = {name: x for name, x in samples.items() if _DIGIT.search("".join(x))}
    if not samples:
        return []
    traits = t.traits_of(pl.Series([label for x in samples.values() for label in x]))
    own = np.split(traits, np.cumsum([len(x) for x in samples.values()])[:-1])
    return [
        name
        for name, x in zip(samples, own, strict=True)
        if np.count_nonzero(x & t.VALUE) > np.count_nonzero(x & (t.VALUE | t.MISSING) == 0)
    ]


def _infer(
    names: Sequence[Name], labels: Sequence[Sequence[str]], how: CellOptions
) -> tuple[dict[int, CellFormat], dict[int, list[str]]]:
    inference = LabelInference(list(map(str, names)), how)
    return inference.settle(CellProfile.of_labels(labels)), inference.words
