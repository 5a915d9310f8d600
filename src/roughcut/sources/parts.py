"""Where the parts of a large table come from, and how work reaches them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

from roughcut.arrays import Array
from roughcut.kernels.workers import Workers
from roughcut.table.schema import Name
from roughcut.table.table import Kept, Merge, Step

SPREAD: ContextVar[bool] = ContextVar("spread", default=False)


@contextmanager
def spread_over_dask() -> Iterator[None]:
    """Let Dask's workers read the parts of a LazyFrame, in place of this process."""
    token = SPREAD.set(True)
    try:
        yield
    finally:
        SPREAD.reset(token)


class Source(ABC):
    """A frame whose parts are frames in memory. Steps never see an empty one."""

    def __init__(self, frame: Any, workers: Workers) -> None:
        self.frame, self.workers = frame, workers

    @abstractmethod
    def joined(self, vector: Any, name: str, role: str) -> Self:
        """Add something with one value per row as a column."""

    @abstractmethod
    def settled(self) -> set[Name]:
        """Name the columns whose type alone tells their kind."""

    @abstractmethod
    def head(self, n_rows: int) -> Any:
        """Return up to so many of the first rows."""

    @abstractmethod
    def count_rows(self) -> int:
        """Count the rows, reading as little as the format allows."""

    @abstractmethod
    def fold[Result](
        self, step: Step[Result], merge: Merge[Result], names: Sequence[Name]
    ) -> Result | None:
        """Call ``step`` on these columns of each part, and merge the results in order."""

    @abstractmethod
    def keep(self, step: Step[list[Array]], names: Sequence[Name]) -> Kept:
        """Put by what ``step`` makes of these columns of each part."""


def merge_present[Result](
    merge: Merge[Result], first: Result | None, second: Result | None
) -> Result | None:
    """Merge two results, of which either may be absent."""
    if first is None or second is None:
        return second if first is None else first
    return merge(first, second)
