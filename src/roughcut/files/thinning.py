"""A random sample of rows that pass by in blocks, without knowing how many will come."""

import numpy as np
import polars as pl

_MOST_CELLS, _LEAST_ROWS = 1 << 22, 10_000


class ThinnedRows:
    """Keeps each row by the same chance, which is halved whenever too many are held."""

    def __init__(self, width: int) -> None:
        self._most, self._chance = max(_MOST_CELLS // width, _LEAST_ROWS), 1.0
        self._rng = np.random.default_rng(0)
        self._blocks: list[pl.DataFrame] = []

    def add(self, block: pl.DataFrame) -> None:
        """Take in more rows."""
        self._blocks.append(self._some(block, self._chance))
        while sum(x.height for x in self._blocks) > self._most:
            self._blocks, self._chance = (
                [self._some(x, 0.5) for x in self._blocks],
                self._chance / 2,
            )

    def rows(self) -> pl.DataFrame | None:
        """Return the sample; None if the rows were so few that all are better read again."""
        return pl.concat(self._blocks) if self._chance < 1 else None

    def _some(self, block: pl.DataFrame, chance: float) -> pl.DataFrame:
        return block.filter(pl.Series(self._rng.random(block.height) < chance))
