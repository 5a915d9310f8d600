"""Tables on Dask, whose partitions are worked on where they lie.

Every pass is one graph of pure tasks, so Dask redoes the share of a worker that is lost.
"""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, Self

import numpy as np
from dask.base import persist
from dask.delayed import delayed

from roughcut.arrays import Array
from roughcut.errors import InputError
from roughcut.kernels.workers import Workers, spans
from roughcut.progress import advance
from roughcut.sources.frames import library_of, take_named
from roughcut.sources.parts import Source, merge_present
from roughcut.sources.stream import Streamed, read_window, window_rows
from roughcut.table.schema import Name
from roughcut.table.table import Kept, Merge, Step

_FAN_IN = 8


class _OnDask(Source):
    """Runs on Dask's current scheduler: the last ``Client`` made, or else local threads."""

    @abstractmethod
    def _partitions(self, names: Sequence[Name]) -> list[Any]:
        """Return these columns as delayed frames."""

    def fold[Result](
        self, step: Step[Result], merge: Merge[Result], names: Sequence[Name]
    ) -> Result | None:
        advance("Reading partitions")
        return _Pieces(self._partitions(names)).fold(step, merge)

    def keep(self, step: Step[list[Array]], names: Sequence[Name]) -> Kept:
        advance("Coding partitions")
        return _Pieces(persist(*_Pieces(self._partitions(names)).map(step)))


class Sliced(_OnDask, Streamed):
    """A scan of files that all workers can open, of which each reads some runs of rows."""

    def _partitions(self, names: Sequence[Name]) -> list[Any]:
        scan = delayed(take_named(self.frame, names), traverse=False)
        windows = spans(max(self.count_rows(), 1), window_rows(len(names)))
        return [delayed(read_window)(scan, rows) for rows in windows]


class Partitioned(_OnDask):
    """A Dask DataFrame."""

    def joined(self, vector: Any, name: str, role: str) -> Self:
        if library_of(vector) != "dask":
            raise InputError(
                f"With a Dask DataFrame, {role} must be the name of a column or a Dask Series."
            )
        if vector.ndim == 2:
            if len(vector.columns) != 1:
                raise InputError(f"{role} must be one column, but has {len(vector.columns)}.")
            vector = vector[vector.columns[0]]
        if vector.npartitions != self.frame.npartitions:
            raise InputError(f"X and {role} must have the same partitions.")
        # Rows match by position, as in memory, and not by an index that may repeat.
        meta = self.frame._meta.assign(**{name: vector._meta})
        both = self.frame.map_partitions(_join, vector, name, role, meta=meta)
        return type(self)(both, self.workers)

    def settled(self) -> set[Name]:
        return {
            name
            for name, dtype in self.frame.dtypes.items()
            if (isinstance(dtype, np.dtype) and dtype.kind in "bmM")
            or dtype.kind == "f"
            or (dtype.kind in "iu" and dtype.itemsize < 8)
        }

    def head(self, n_rows: int) -> Any:
        return self.frame.partitions[0].map_partitions(_head, n_rows, meta=self.frame).compute()

    def count_rows(self) -> int:
        return len(self.frame)

    def _partitions(self, names: Sequence[Name]) -> list[Any]:
        return self.frame[list(names)].to_delayed()


@dataclass(frozen=True)
class _Pieces:
    pieces: Sequence[Any]

    def map(self, step: Step[Any]) -> list[Any]:
        shared = delayed(step, traverse=False)  # one copy in the graph, not one for each task
        return [delayed(_work_on)(shared, piece) for piece in self.pieces]

    def fold[Result](self, step: Step[Result], merge: Merge[Result]) -> Result | None:
        results = self.map(step)
        while len(results) > 1:
            groups = spans(len(results), _FAN_IN)
            results = [delayed(_merge_all)(merge, *results[group]) for group in groups]
        return results[0].compute()


def _work_on[Result](step: Step[Result], piece: Any) -> Result | None:
    return step(piece, Workers(1)) if piece is not None and len(piece) else None


def _merge_all[Result](merge: Merge[Result], *results: Result | None) -> Result | None:
    return reduce(partial(merge_present, merge), results)


def _head(partition: Any, n_rows: int) -> Any:
    return partition.head(n_rows)


def _join(partition: Any, vector: Any, name: str, role: str) -> Any:
    if len(vector) != len(partition):
        raise InputError(f"X and {role} must have the same partitions.")
    return partition.assign(**{name: vector.array})
