"""A file that has been read: its values, its cells as they came, and the record of both."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, cast

import polars as pl

from roughcut.errors import InputError
from roughcut.files.formulas import restored, restored_names
from roughcut.files.record import Record
from roughcut.files.write import holds_types
from roughcut.sources.cells.cell_format import CellFormat
from roughcut.sources.frames import is_sparse, take_named


@dataclass(frozen=True)
class Reading[Frame: (pl.DataFrame, pl.LazyFrame)]:
    """A typed ``frame``, in memory or lazy, with the ``record`` of how it was read.

    ``scan_cells`` gives the same rows and columns before conversion, for formats that hold text.
    """

    frame: Frame
    record: Record
    scan_cells: Callable[[], pl.LazyFrame] | None = None
    formats: Mapping[str, CellFormat] = field(default_factory=dict)
    sample: pl.DataFrame | None = None

    def to_write(self, names: Sequence[str], destination: Path) -> Frame:
        """Return columns for ``write_table``, with every cell as it came.

        Parquet and Excel get numbers and dates as such. In CSV, numbers lose only their local marks
        and signs such as % and $, which another reader would take the wrong way.
        """
        if is_sparse(self.frame):
            return cast("Frame", take_named(self.frame, names).to_polars())
        if self.scan_cells is None:
            return take_named(self.frame, names)
        formats = [self.formats.get(name) for name in names]
        cells = take_named(self.scan_cells(), names)
        if not holds_types(destination):
            numbers = [
                (j, x) for j, x in enumerate(formats) if x and x.holds in ("whole", "number")
            ]
            respelled = (x.with_decimal_point(pl.nth(j)) for j, x in numbers)
            return self._like_frame(cells.with_columns(respelled))
        tidied = [x and x.holds == "label" and x != CellFormat("label") for x in formats]
        if not any(tidied):
            return take_named(self.frame, names)
        raw = [name for name, is_tidied in zip(names, tidied, strict=True) if is_tidied]
        typed = [name for name, is_tidied in zip(names, tidied, strict=True) if not is_tidied]
        sides = [take_named(cells, raw), take_named(self.frame.lazy(), typed)]
        return self._like_frame(
            take_named(pl.concat(sides[: 1 + bool(typed)], how="horizontal"), names)
        )

    def with_missing(self, codes: Mapping[str, Sequence[str]]) -> Self:
        """Return the reading with each column's ``codes`` as missing values."""
        if is_sparse(self.frame):
            return replace(self, frame=cast("Any", self.frame).with_missing(codes))
        steps: list[pl.Expr] = []
        for j, (name, kind) in enumerate(self.record.kinds.items()):
            if own := list(codes.get(name, ())):
                values, words = pl.nth(j), pl.Series(own)
                numbers = words.cast(pl.Float64, strict=False).drop_nulls().to_list()
                if kind == "number":
                    hit = values.cast(pl.Float64).is_in(numbers)
                else:
                    hit = values.cast(pl.String).is_in(own)
                steps.append(pl.when(~hit.fill_null(False)).then(values))
        return replace(self, frame=self.frame.with_columns(steps)) if steps else self

    def with_labels(self, name: str) -> Self:
        """Return the reading with a column's values as categories."""
        if is_sparse(self.frame):
            raise InputError(f"To read {name!r} as classes, pass --task classification instead.")
        labels = pl.nth(list(self.record.kinds).index(name)).cast(pl.String).cast(pl.Categorical)
        return replace(self, frame=self.frame.with_columns(labels))

    def unescaped(self) -> Self:
        """Return the reading without the apostrophes that kept text from running as a formula."""
        cells, old = self.scan_cells, list(self.record.kinds)
        new = dict(zip(old, restored_names(old), strict=True))
        return replace(
            self,
            frame=restored(self.frame),
            sample=None if self.sample is None else restored(self.sample),
            record=replace(self.record, kinds={new[x]: y for x, y in self.record.kinds.items()}),
            scan_cells=cells and (lambda: restored(cells())),
            formats={new.get(x, x): y for x, y in self.formats.items()},
        )

    def _like_frame(self, lazy: pl.LazyFrame) -> Frame:
        return lazy if isinstance(self.frame, pl.LazyFrame) else lazy.collect()


def kinds_of(frame: pl.DataFrame | pl.LazyFrame) -> dict[str, str]:
    """Name the kind of each column."""
    # A frame's own lists are much quicker than its schema, which 20,000 columns feel.
    typed = frame if isinstance(frame, pl.DataFrame) else frame.collect_schema().to_frame()
    names, dtypes = typed.columns, typed.dtypes
    special: dict[Any, str] = {
        pl.Boolean: "boolean",
        pl.Date: "date",
        pl.Datetime: "date",
        pl.Enum: "ordered",
    }
    bases: set[Any] = set(map(type, dtypes))
    kinds = {
        base: special.get(base, "number" if base.is_numeric() or base.is_temporal() else "category")
        for base in bases
    }
    return {name: kinds[type(dtype)] for name, dtype in zip(names, dtypes, strict=True)}
