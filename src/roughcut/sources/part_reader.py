"""Reads each part of a lazy table with the codes of the whole."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from zlib import adler32, crc32

import numpy as np
import polars as pl

from roughcut.arrays import Array, Floats
from roughcut.kernels.workers import Workers
from roughcut.sources.column import read_column
from roughcut.sources.frames import library_of, split_columns, take_named
from roughcut.sources.memory import conform
from roughcut.table.schema import Name, Schema, Target
from roughcut.table.store import Store
from roughcut.table.table import GROUP, TARGET, WEIGHT, MemoryTable


@dataclass(frozen=True)
class PartReader:
    """Turns a part into a MemoryTable of its usable rows.

    ``wide`` is ``schema`` followed by the target, the weights and the groups; ``roles`` gives
    their positions there. ``class_values`` holds the target's value for each class. ``crowded``
    columns read as missing.
    """

    schema: Schema
    wide: Schema
    roles: dict[int, int]
    crowded: frozenset[int]
    target: Target | None = None
    class_values: Floats | None = None
    _enums: dict[int, Any] = field(default_factory=dict)

    def names(self, columns: list[int]) -> list[Name]:
        """Name what must be read to serve ``columns``."""
        wanted = [*columns, *self.roles.values()] or [0]
        return list(dict.fromkeys(self.wide.names[column] for column in wanted))

    def read(self, frame: Any, columns: list[int], workers: Workers) -> MemoryTable:
        """Read ``columns`` and the roles of a frame that has just ``names(columns)``."""
        roles = dict(self.roles)
        # Groups that are too many to list only need to be told apart.
        hashed = GROUP in roles and roles[GROUP] not in self.wide.labels
        group = self.wide.names[roles.pop(GROUP)] if hashed else None
        wanted = [*columns, *roles.values()]
        found = self._read_text(frame, wanted, workers) if library_of(frame) == "polars" else {}
        others = [column for column in wanted if column not in found]
        store = conform(frame, self.wide, others, workers, "the fit").store
        found |= {column: store.column(column) for column in others}
        vectors = {column: found[column] for column in columns}
        vectors |= {role: found[column] for role, column in roles.items()}
        vectors |= dict.fromkeys(self.crowded, np.broadcast_to(np.nan, len(frame)))
        if hashed:
            vectors[GROUP] = _fingerprints(split_columns(take_named(frame, [group]))[0])
        table = MemoryTable(self.schema, Store(None, vectors), len(frame), workers, self.target)
        if self.target is None:
            return table
        usable = ~np.isnan(vectors[TARGET])
        if WEIGHT in vectors:
            usable &= vectors[WEIGHT] > 0
        if self.class_values is not None:
            vectors[TARGET] = np.searchsorted(self.class_values, vectors[TARGET])
        return table if usable.all() else table.take(np.flatnonzero(usable))

    def step[Result](
        self,
        function: Callable[[MemoryTable], Result],
        columns: list[int],
        frame: Any,
        workers: Workers,
    ) -> Result | None:
        """Call ``function`` on a part, if it has usable rows."""
        part = self.read(frame, columns, workers)
        return function(part) if part.n_rows else None

    def _read_text(self, frame: Any, columns: list[int], workers: Workers) -> dict[int, Array]:
        """Look text up among the known labels, which spares sorting each part's own."""

        series = {j: frame.get_column(self.wide.names[j]) for j in columns if j in self.wide.labels}
        text = [j for j, own in series.items() if own.dtype == pl.String]

        def read(column: int) -> Array:
            if column not in self._enums:
                self._enums[column] = pl.Enum(list(map(str, self.wide.labels[column])))
            codes = series[column].cast(self._enums[column], strict=False).to_physical()
            return codes.cast(pl.Float32).to_numpy()

        return dict(zip(text, workers.map(read, text, 20 * len(text) * len(frame)), strict=True))


def _fingerprints(series: Any) -> Array:
    column = read_column(series)
    if column.labels is None:
        return column.values
    spelled = [str(label).encode() for label in column.labels]
    numbers = [crc32(text) << 20 ^ adler32(text) for text in spelled]
    return np.array([*numbers, np.nan])[column.codes]
