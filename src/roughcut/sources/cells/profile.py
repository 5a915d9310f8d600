"""Tallies what the text columns hold, block by block, in bounded memory."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from roughcut.errors import InputError
from roughcut.progress import advance
from roughcut.sources.cells.traits import traits_of

LONGEST_CELL = 10_000_000
# Past this, a column's cells of equal traits are only counted, and one stands for them all.
MOST_TEXTS = 1000
_BLOCK_CELLS = 1 << 20
_LONG_COLUMN = 10_000
# Not 1.234, in which the point may mark thousands.
_FRACTION = r"^-?(?:[0-9]+\.(?:[0-9]{1,2}|[0-9]{4,})|0\.[0-9]+)$"
_SCHEMA = pl.Schema(
    {"column": pl.Int32, "text": pl.String, "count": pl.Int64, "traits": pl.Int32}
    | {"distinct": pl.Int64}
)


class ProfileGroup(NamedTuple):
    """The cells of one column that share their traits."""

    traits: int
    size: int
    distinct: int
    texts: list[str]


class CellProfile:
    """The texts in the columns at some positions, with their traits and counts."""

    def __init__(self, positions: Sequence[int]) -> None:
        self.positions = list(positions)
        self._tally = pl.DataFrame(schema=_SCHEMA)

    @classmethod
    def of_labels(cls, labels: Sequence[Sequence[str]]) -> Self:
        """Profile the distinct labels of some columns, as if each stood in one cell."""
        profile = cls(range(len(labels)))
        columns = np.repeat(profile.positions, [len(x) for x in labels])
        text = pl.Series([label for x in labels for label in x], dtype=pl.String)
        profile._take([pl.DataFrame({"column": columns, "text": text}).with_columns(count=1)])
        return profile

    def add(self, block: pl.DataFrame) -> None:
        """Take in more rows."""
        self._take(_batched(self._count(block)))

    def _take(self, tallies: Iterable[pl.DataFrame]) -> None:
        parts = [self._tally]
        for counts in tallies:
            advance("Finding the kinds of columns")
            counts = counts.drop_nulls()
            if (counts["text"].str.len_bytes() > LONGEST_CELL).any():
                raise InputError(f"A cell is longer than the limit of {LONGEST_CELL:,} bytes.")
            counts = counts.with_columns(traits=traits_of(counts["text"]), distinct=1)
            parts.append(_bounded(counts.select(*_SCHEMA).cast(_SCHEMA)))
        merged = pl.concat(parts).group_by("column", "text", "traits")
        tally = merged.agg(pl.sum("count"), pl.max("distinct"))
        self._tally = _bounded(tally.select(*_SCHEMA))

    def groups(self) -> dict[int, list[ProfileGroup]]:
        """Return each column's groups, with a few of their commonest texts."""
        found: dict[int, list[ProfileGroup]] = defaultdict(list)
        summed = (
            self._tally.sort("count", "text", descending=[True, False])
            .group_by("column", "traits", maintain_order=True)
            .agg(pl.sum("count"), pl.sum("distinct"), pl.col("text").head(30))
        )
        for column, *group in summed.iter_rows():
            found[column].append(ProfileGroup(*group))
        return found

    def lookalikes(self) -> dict[int, list[list[str]]]:
        """Return the sets of labels that differ only in case or accents' form, commonest first."""
        text = pl.col("text")
        alike = (
            self._tally.filter(pl.sum("distinct").over("column") <= MOST_TEXTS)
            .group_by("column", text.str.strip_chars())
            .agg(pl.sum("count"))
            .with_columns(key=text.str.normalize("NFC").str.to_lowercase())
            .filter(pl.len().over("column", "key") > 1)
            .sort("count", "text", descending=[True, False])
            .group_by("column", "key", maintain_order=True)
            .agg(text)
        )
        found = defaultdict(list)
        for column, _, texts in alike.iter_rows():
            found[column].append(texts)
        return found

    def _count(self, block: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Count long columns one by one, and short ones stacked, which spares a call for each."""
        if block.height >= _LONG_COLUMN:
            for position in self.positions:
                text = block.to_series(position).alias("text")
                for start in range(0, len(text), _BLOCK_CELLS):
                    yield _counted(text.slice(start, _BLOCK_CELLS)).with_columns(column=position)
            return
        step = _BLOCK_CELLS // max(block.height, 1)
        for start in range(0, len(self.positions), step):
            part = self.positions[start : start + step]
            text = pl.concat([block.to_series(position) for position in part], rechunk=True)
            stacked = pl.DataFrame({"column": np.repeat(part, block.height), "text": text})
            yield stacked.group_by("column", "text").len("count")


def _counted(text: pl.Series) -> pl.DataFrame:
    """Count a long column's cells by their text. Of many plain fractions, a few stand for all."""
    few = text.head(MOST_TEXTS)
    few = few.filter(few.str.contains(_FRACTION)).unique()
    if len(few) > MOST_TEXTS / 4:
        plain = text.str.contains(_FRACTION).fill_null(False)
        text = text.set(plain, few[0]).scatter(plain.arg_true().head(len(few)), few)
    return text.to_frame().lazy().group_by("text").len("count").collect(engine="streaming")


def _batched(tallies: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Join short tallies, since finding traits takes milliseconds however few the cells."""
    waiting: list[pl.DataFrame] = []
    height = 0
    for tally in tallies:
        waiting.append(tally)
        if (height := height + tally.height) >= _BLOCK_CELLS // 8:
            yield pl.concat(waiting)
            waiting, height = [], 0
    if waiting:
        yield pl.concat(waiting)


def _bounded(tally: pl.DataFrame) -> pl.DataFrame:
    if tally.height <= MOST_TEXTS:
        return tally
    many = tally.select(pl.len().over("column", "traits") > MOST_TEXTS).to_series()
    summed = (
        tally.filter(many)
        .group_by("column", "traits")
        .agg(pl.min("text"), pl.sum("count"), pl.sum("distinct"))
    )
    return pl.concat([tally.filter(~many), summed.select(*_SCHEMA)])
