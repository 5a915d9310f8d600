"""Crisp rough measures of a set of columns, from the blocks of rows that it cannot tell apart."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from numbers import Real
from typing import NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers, aligned_empty, starts_of
from roughcut.errors import InputError
from roughcut.kernels.blocks import (
    ENTROPY,
    LOOSE_BOUNDARY,
    PANEL,
    pack_panel,
    score_column,
    score_panel,
    split_blocks,
)
from roughcut.kernels.workers import Workers, spans
from roughcut.measures.information import count_log_count

_MOST_PANEL_LEVELS = 16
_ROWS_PER_CALL, _ROWS_PER_SPLIT = 1 << 15, 1 << 17


def check_precision(precision: object) -> None:
    """Refuse a share that two classes could both hold."""
    if not (isinstance(precision, Real) and 0.5 < float(precision) <= 1):
        raise InputError(f"precision must be above 0.5 and at most 1, not {precision!r}.")


def least_majority(sizes: Integers, precision: float) -> Integers:
    """Count the rows that make up this share of each size. 14 of 25 is 0.56, despite rounding."""
    return np.ceil(sizes * (precision - 1e-12)).astype(np.int64)


class Blocks(NamedTuple):
    """The rows still in doubt, block by block; see ``kernels/blocks.py``."""

    rows: Integers
    labels: Integers
    starts: Integers

    def parts(self, n_rows: int) -> list[Blocks]:
        """Cut between blocks, about every ``n_rows``."""
        if self.rows.size <= n_rows:
            return [self]
        cuts = np.searchsorted(self.starts, np.arange(0, self.rows.size, n_rows, dtype=np.int32))
        parts = []
        for first, last in pairwise(np.union1d(cuts, self.starts.size - 1).tolist()):
            own = slice(self.starts[first], self.starts[last])
            starts = self.starts[first : last + 1] - own.start
            parts.append(Blocks(self.rows[own], self.labels[own], starts))
        return parts

    @classmethod
    def join(cls, parts: list[Blocks]) -> Blocks:
        """Undo ``parts``."""
        if len(parts) == 1:
            return parts[0]
        rows, labels, starts = zip(*parts, strict=True)
        offsets = starts_of(np.array(list(map(len, rows)))).astype(np.int32)
        shifted = [own[:-1] + offset for own, offset in zip(starts, offsets, strict=False)]
        return cls(*map(np.concatenate, (rows, labels, [*shifted, offsets[-1:]])))


@dataclass(frozen=True)
class DecisionTable:
    """Column ``j`` is ``codes[stored[j]]``. Without ``classes``, every row is its own class."""

    codes: Integers
    stored: Integers
    n_levels: Integers
    classes: Integers | None
    n_rows: int
    workers: Workers
    precision: float = 1.0

    @cached_property
    def undivided(self) -> Blocks:
        """Return the one block that no columns give."""
        starts = np.array([0, self.n_rows], np.int32)
        if self.classes is None:
            return Blocks(
                np.arange(self.n_rows, dtype=np.int32), np.zeros(self.n_rows, np.int16), starts
            )
        labels = self.classes.astype(np.int16)
        rows = np.argsort(labels, kind="stable")
        return Blocks(rows.astype(np.int32), labels[rows], starts)

    def split(self, blocks: Blocks, columns: Iterable[int], *, keep_pure: bool = False) -> Blocks:
        """Divide blocks by more columns. Rows whose class is settled leave."""
        drop_pure, left = self.classes is not None and not keep_pure, list(columns)
        if len(left) > 1 and blocks.starts.size == 2:  # threads share whole blocks
            blocks, left = self._split(blocks, left[:1], drop_pure), left[1:]
        parts = blocks.parts(_ROWS_PER_SPLIT)
        work = 10 * len(left) * blocks.rows.size
        return Blocks.join(self.workers.map(lambda x: self._split(x, left, drop_pure), parts, work))

    def _split(self, blocks: Blocks, columns: list[int], drop_pure: bool) -> Blocks:
        for column in columns:
            size = blocks.rows.size
            if not size:
                break
            rows, labels = np.empty(size + 1, np.int32), np.empty(size + 1, np.int16)
            starts = np.empty(size // 2 + 2, np.int32)
            count = split_blocks(*self._column(column), *blocks, drop_pure, rows, labels, starts)
            blocks = Blocks(rows[: starts[count]], labels[: starts[count]], starts[: count + 1])
        return blocks

    def disorder(self, blocks: Blocks, measure: int) -> float:
        """Sum a measure over the blocks."""
        score = partial(self._score, self._constant, 1, measure=measure)
        return sum(self.workers.map(score, blocks.parts(_ROWS_PER_SPLIT), 4 * blocks.rows.size))

    def disorders(self, blocks: Blocks, candidates: Integers, measure: int) -> Floats:
        """Return the ``disorder`` that each candidate would leave."""
        how = self._how(measure)
        totals = np.zeros(self.n_levels.size)
        wanted = np.zeros(totals.size, bool)
        by_panel = (self.n_levels[candidates] <= _MOST_PANEL_LEVELS) & (measure != LOOSE_BOUNDARY)
        wanted[candidates[by_panel]] = True
        parts = blocks.parts(_ROWS_PER_CALL)

        def from_panel(job: tuple[Integers, Integers, Blocks]) -> Floats:
            columns, panel, part = job
            cells = score_panel(panel, int(self.n_levels[columns].max()), *part, *how)
            return cells.reshape(-1, PANEL).sum(axis=0)[: columns.size]

        panels = [panel for panel in self._panels if wanted[panel[0]].any()]
        jobs = [(*panel, part) for panel in panels for part in parts]
        work = 30 * blocks.rows.size * len(panels)
        for (columns, *_), sums in zip(jobs, self.workers.map(from_panel, jobs, work), strict=True):
            totals[columns] += sums
        many = candidates[~by_panel]
        totals[many] = self.workers.map(
            lambda column: self._score(*self._column(column), blocks, measure),
            many.tolist(),
            8 * many.size * blocks.rows.size,
        )
        return totals[candidates]

    def _score(self, codes: Integers, n_levels: int, blocks: Blocks, measure: int) -> float:
        rows, labels, starts = blocks
        return score_column(codes, n_levels, rows, labels, starts, *self._how(measure))

    @cached_property
    def _constant(self) -> Integers:
        return np.zeros(self.n_rows, self.codes.dtype)

    def _column(self, column: int) -> tuple[Integers, int]:
        return self.codes[self.stored[column]], int(self.n_levels[column])

    def _how(self, measure: int) -> tuple[int, bool, Floats]:
        if measure == LOOSE_BOUNDARY:
            return measure, False, self._majorities
        return measure, self.classes is None, self._logs if measure == ENTROPY else np.zeros(1)

    @cached_property
    def _majorities(self) -> Floats:
        return least_majority(np.arange(self.n_rows + 1), self.precision).astype(np.float64)

    @cached_property
    def _logs(self) -> Floats:
        return count_log_count(np.arange(self.n_rows + 1))

    @cached_property
    def _panels(self) -> list[tuple[Integers, Integers]]:
        """Lay the columns of few levels out by row, so that one vector holds 64 candidates."""
        few = np.flatnonzero(self.n_levels <= _MOST_PANEL_LEVELS)
        return [(few[part], self._pack(few[part])) for part in spans(few.size, PANEL)]

    def _pack(self, columns: Integers) -> Integers:
        codes, stored = self.codes, self.stored[columns]
        if codes.dtype != np.uint8:
            codes, stored = codes[stored].astype(np.uint8), np.arange(columns.size)
        panel = aligned_empty((self.n_rows * PANEL,), np.uint8)
        words = panel.view(np.int64).reshape(-1, 8)
        self.workers.map(
            lambda part: pack_panel(codes, stored, part.start, part.stop, words),
            spans(self.n_rows, _ROWS_PER_CALL),
            panel.size // 4,
        )
        return panel
