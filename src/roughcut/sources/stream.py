"""A polars LazyFrame, read one batch after another."""

import weakref
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import accumulate
from tempfile import SpooledTemporaryFile, gettempdir
from typing import Any, Self

import numpy as np
import polars as pl

from roughcut.arrays import Array
from roughcut.errors import InputError
from roughcut.kernels.workers import Workers, spans
from roughcut.progress import advance
from roughcut.sources.column import Column, read_vector
from roughcut.sources.frames import take_named
from roughcut.sources.parts import Source, merge_present
from roughcut.table.schema import Kind, Name
from roughcut.table.table import Kept, Merge, Step

_MOST_PART_ROWS = 1 << 18
_LEAST_PART_ROWS = 1 << 14
_MOST_KEPT_IN_MEMORY = 1 << 27
_WINDOW_CELLS, _STRIP_COLUMNS = 3 << 23, 16
# To find a window, polars opens every file ahead of it.
_MOST_WINDOWED_FILES = 200


class Streamed(Source):
    """Runs the frame's query in polars' streaming engine, once for each pass."""

    _n_rows: int | None = None

    def joined(self, vector: Any, name: str, role: str) -> Self:
        if not isinstance(vector, pl.LazyFrame | pl.DataFrame | pl.Series):
            vector = _as_series(read_vector(vector, role, self.count_rows())[1])
        column = pl.LazyFrame(vector) if isinstance(vector, pl.Series) else vector.lazy()
        if (width := len(column.collect_schema())) != 1:
            raise InputError(f"{role} must be one column, but has {width}.")
        n_rows, length = self.count_rows(), type(self)(column, self.workers).count_rows()
        if length != n_rows:
            raise InputError(f"X has {n_rows:,} rows but {role} has {length:,}; they must match.")
        both = pl.concat([self.frame, column.select(pl.nth(0).alias(name))], how="horizontal")
        return type(self)(both, self.workers)

    def settled(self) -> set[Name]:
        narrow = (pl.Boolean, pl.Int8, pl.Int16, pl.Int32, pl.UInt8, pl.UInt16, pl.UInt32)
        return {
            name
            for name, dtype in self.frame.collect_schema().items()
            if dtype.is_float() or dtype.is_temporal() or dtype.is_decimal() or dtype in narrow
        }

    def head(self, n_rows: int) -> Any:
        with reading_errors():
            return self.frame.head(n_rows).collect(engine="streaming")

    def count_rows(self) -> int:
        if self._n_rows is None:
            with reading_errors():
                self._n_rows = self.frame.select(pl.len()).collect(engine="streaming").item()
        return self._n_rows

    def fold[Result](
        self, step: Step[Result], merge: Merge[Result], names: Sequence[Name]
    ) -> Result | None:
        total = None
        for part in self._parts(names):
            total = merge_present(merge, total, step(part, self.workers))
        return total

    def keep(self, step: Step[list[Array]], names: Sequence[Name]) -> Kept:
        spool = _Spool(self.workers)
        for part in self._parts(names):
            if arrays := step(part, self.workers):
                spool.add(arrays)
        return spool

    def _parts(self, names: Sequence[Name]) -> Iterator[pl.DataFrame]:
        """Yield batches, joining small ones and cutting large ones."""
        done, waiting = 0, pl.DataFrame()
        with reading_errors():
            for batch in batches(take_named(self.frame, names)):
                waiting = waiting.vstack(batch) if waiting.height else batch
                if waiting.height >= _LEAST_PART_ROWS:
                    yield from waiting.iter_slices(_MOST_PART_ROWS)
                    done, waiting = done + waiting.height, pl.DataFrame()
                    advance("Reading rows", done, self._n_rows)
        if waiting.height:
            yield waiting
        self._n_rows = done + waiting.height


class _Spool:
    """Arrays in memory or, past 128 MB, in a temporary file without a name."""

    def __init__(self, workers: Workers) -> None:
        self._file = SpooledTemporaryFile(_MOST_KEPT_IN_MEMORY)  # noqa: SIM115
        self._layouts: list[list[tuple[tuple[int, ...], Any]]] = []
        self._workers = workers
        weakref.finalize(self, self._file.close)

    def add(self, arrays: list[Array]) -> None:
        self._layouts.append([(array.shape, array.dtype) for array in arrays])
        try:
            self._file.writelines(array.reshape(-1).view(np.uint8).data for array in arrays)
            self._file.flush()
        except OSError as error:
            raise InputError(
                f"Cannot keep the table's codes in {gettempdir()!r}: {error.strerror}. "
                "Set TMPDIR to a folder with a byte of room for each cell."
            ) from error

    def fold[Result](self, step: Step[Result], merge: Merge[Result]) -> Result | None:
        total = None
        self._file.seek(0)
        for layout in self._layouts:
            arrays = [np.empty(shape, dtype) for shape, dtype in layout]
            for array in arrays:
                self._file.readinto(array.reshape(-1).view(np.uint8).data)
            total = merge_present(merge, total, step(arrays, self._workers))
        return total


def _as_series(column: Column) -> pl.Series:
    values = pl.Series(column.values, nan_to_null=True)
    if column.labels is None:
        return values
    labels = pl.Series(column.labels, strict=False)
    if column.kind == Kind.ORDERED:
        labels = labels.cast(pl.String).cast(pl.Enum(labels.cast(pl.String)))
    return labels.gather(values.cast(pl.UInt32))


def batches(frame: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    """Yield a frame's rows in order, in bounded memory.

    polars' stream holds several whole row groups, which for a million rows of 50 numbers comes to
    2 GB. So Parquet is read by windows of rows wherever its reader can go straight to them.
    """
    if not _seeks_in_parquet(frame):
        yield from frame.collect_batches()
        return
    n_rows = frame.select(pl.len()).collect().item()
    windows = spans(n_rows, window_rows(len(frame.collect_schema())))
    with ThreadPoolExecutor(1, "roughcut-reader") as reader:
        pieces: list[pl.DataFrame] = []
        for rows in windows:
            ahead = reader.submit(read_window, frame, rows)
            while pieces:  # each is let go once it is used
                yield pieces.pop(0)
            pieces = _by_chunk(ahead.result())
            del ahead
        yield from pieces


def _seeks_in_parquet(frame: pl.LazyFrame) -> bool:
    """Tell whether polars hands a slice of this query straight to its reader of Parquet.

    No public call tells this, and neither ``low_memory`` nor ``chunk_size`` bounds the stream. So
    this looks at the nodes that polars shows to other engines. If they change, the answer is no,
    which costs only memory, and a test fails.
    """
    try:
        plan = frame.slice(1, 1)._ldf.visit()
        while len(inputs := plan.get_inputs()) == 1:
            plan.set_node(inputs[0])
        scan = plan.view_current_node()
        return bool(
            scan.scan_type[0] == "parquet"
            and scan.file_options.n_rows == (1, 1)
            and len(scan.paths) <= _MOST_WINDOWED_FILES
        )
    except AttributeError, NotImplementedError:
        return False


def _by_chunk(frame: pl.DataFrame) -> list[pl.DataFrame]:
    """Cut a frame where its memory is cut, so that NumPy can view each column of a piece."""
    lengths = frame.to_series().chunk_lengths()
    return [
        frame.slice(x, n) for x, n in zip(accumulate(lengths, initial=0), lengths, strict=False)
    ]


def window_rows(n_columns: int) -> int:
    """Return how many rows take about 200 MB, rounded to a likely size of row group."""
    rows = _WINDOW_CELLS // n_columns
    return min(round(rows / 125_000), 8) * 125_000 or max(rows, 1024)


def read_window(frame: pl.LazyFrame, rows: slice) -> pl.DataFrame:
    """Read some rows. A few columns of Parquet at a time keep the packed bytes held small."""
    window, width = frame.slice(rows.start, rows.stop - rows.start), len(frame.collect_schema())
    step = max(_STRIP_COLUMNS, width // 16) if _seeks_in_parquet(frame) else width
    with reading_errors():
        strips = [window.select(pl.nth(range(width)[x])).collect() for x in spans(width, step)]
    return pl.concat(strips, how="horizontal")


@contextmanager
def reading_errors() -> Iterator[None]:
    """Turn a failure of the query, such as a damaged file, into one clear error."""
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        raise InputError(f"Cannot read the table: {str(error).splitlines()[0]}") from error
