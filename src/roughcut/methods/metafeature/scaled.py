"""Numeric columns scaled to 0..1, and sums over their rows that merge."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Self

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.kernels.moments import scale_rows
from roughcut.kernels.workers import spans
from roughcut.table.schema import Kind
from roughcut.table.table import MemoryTable, Table

_BLOCK_CELLS = 1 << 18
_TASK_BLOCKS = 32
_WAVE_TASKS = 32


@dataclass(frozen=True)
class Scaled:
    """``columns`` of a table, with the range and the number of their finite values."""

    columns: Integers
    low: Floats
    high: Floats
    present: Integers

    @classmethod
    def of(cls, table: Table, columns: Integers) -> Self:
        """Take those of ``columns`` that are numbers with more than one finite value."""
        numeric = table.schema.of_kind(Kind.NUMBER)[columns]
        profile = table.profile
        columns = columns[numeric & (profile.low < profile.high)[columns]]
        low, high = (np.asarray(end[columns], np.float64) for end in (profile.low, profile.high))
        return cls(columns, low, high, table.n_rows - profile.absent[columns])

    def subset(self, places: slice | Integers) -> Self:
        """Return some of the columns."""
        return replace(self, **{name: own[places] for name, own in vars(self).items()})

    def scale(self, values: Floats, centre: Floats | None = None, blank: float = np.nan) -> Floats:
        """Scale a block in place. Missing values and infinities become ``blank``."""
        centre = np.zeros(len(values)) if centre is None else centre
        scale_rows(values, self.low, self.high, centre, blank)
        return values

    def fold[Result](
        self,
        table: Table,
        stage: str,
        summarise: Callable[[Iterator[Floats]], Result],
        merge: Callable[[Result, Result], Result],
    ) -> Result:
        """Pass runs of columns x rows blocks to ``summarise``, and merge its results in order."""
        step = partial(_fold_part, self.columns, stage, summarise, merge)
        return table.fold(step, merge, self.columns)


def _fold_part[Result](
    columns: Integers,
    stage: str,
    summarise: Callable[[Iterator[Floats]], Result],
    merge: Callable[[Result, Result], Result],
    table: MemoryTable,
) -> Result:
    blocks = spans(table.n_rows, max(_BLOCK_CELLS // columns.size, table.store.least_rows))
    runs = [blocks[run] for run in spans(len(blocks), min(_TASK_BLOCKS, len(blocks) // 8))]

    def work_on(run: list[slice]) -> Result:
        return summarise(map(partial(table.values, columns), run))

    work = table.n_rows * columns.size
    return reduce(merge, table.workers.in_waves(stage, work_on, runs, work, _WAVE_TASKS))
