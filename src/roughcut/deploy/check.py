"""Compares new rows with the baselines of the fit, allowing for the size of the batch."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.deploy.baseline import count_values
from roughcut.errors import InputError
from roughcut.kernels.workers import Workers
from roughcut.results.checks import Baseline, ColumnCheck, Status
from roughcut.results.selection import Selection
from roughcut.sources.frames import (
    as_matrix,
    column_names,
    is_lazy,
    library_of,
    locate_columns,
    take_columns,
    take_rows,
)
from roughcut.sources.memory import conform
from roughcut.table.schema import Kind, Name
lazy from roughcut.sources.stream import batches, reading_errors

# Each of a column's 30 or so G tests passes this by chance once in 5,000 times.
_SIGNIFICANT = 13.8
_LEAST_PSI, _LEAST_IMPLAUSIBLE = 0.1, 0.01
# Of the values that were there at fit, or that were plausible, so many must be so no longer.
_BLANKED, _SPOILT = 0.9, 0.5
_LEAST_BROKEN_ROWS = 5
_NO_BASELINE = Baseline([], None, [])


def check_columns(
    result: Selection, data: Any, columns: Sequence[int], share: float = 1
) -> dict[int, ColumnCheck]:
    """Check some ``columns`` of new rows, or of a random ``share`` of them, in one pass."""
    tally = _Tally(result, columns, present_names(result, data))
    rng = np.random.default_rng(0)
    for part in _parts(result, data, tally.columns) if tally.columns else ():
        if share < 1:
            part = take_rows(part, np.flatnonzero(rng.random(len(part)) < share))
        tally.add(part)
    return tally.checks()


def present_names(result: Selection, data: Any) -> set[Name]:
    """Name the columns of new rows. Without names to go by, all must be there."""
    names = column_names(data) if result.schema.named else None
    return set(result.schema.names if names is None else names)


class _Tally:
    """Counts the parts of new rows in the bins of the fit."""

    def __init__(self, result: Selection, asked: Sequence[int], present: Collection[Name]) -> None:
        schema = result.schema
        self.columns = [column for column in asked if schema.names[column] in present]
        self._result, self._asked = result, asked
        self._counts: dict[int, Integers] = {}
        self._unreadable: dict[int, str] = {}
        # ``conform`` marks unseen labels only where they have no order.
        unordered: list[Kind] = [
            Kind.CATEGORY if kind == Kind.ORDERED else kind for kind in schema.kinds
        ]
        self._schema = replace(schema, kinds=unordered)

    def add(self, part: Any) -> None:
        """Count a frame or array in memory."""
        for column, values in self._read(part, self.columns):
            labels = self._schema.labels.get(column)
            baseline = self._result.baselines.get(column, _NO_BASELINE)
            counts = count_values(baseline, values, None if labels is None else len(labels))
            self._counts[column] = self._counts.get(column, 0) + counts

    def checks(self) -> dict[int, ColumnCheck]:
        """Return the check of each column that was asked for."""
        return {column: self._check(column) for column in self._asked}

    def _read(self, part: Any, columns: list[int]) -> Iterator[tuple[int, Floats]]:
        schema, method = self._schema, self._result.method
        try:
            table = conform(part, schema, columns, Workers(), method, mark_unseen=True)
        except InputError as error:
            locate_columns(part, schema.names, schema.named, columns, method)  # no column's fault
            if len(columns) == 1:
                self._unreadable[columns[0]] = str(error)
            else:
                yield from (found for column in columns for found in self._read(part, [column]))
            return
        yield from ((column, table.values([column])[0]) for column in columns)

    def _check(self, column: int) -> ColumnCheck:
        name, labels = self._schema.names[column], self._schema.labels.get(column)
        if column in self._unreadable:
            return ColumnCheck(name, Status.BROKEN, self._unreadable[column])
        if column not in self.columns:
            return ColumnCheck(name, Status.ABSENT, "The table lacks it.")
        counts = self._counts.get(column)
        if counts is None or not counts.any():
            return ColumnCheck(name, Status.OK, "There are no rows to check.")
        unseen, missing = (counts[-2:] / counts.sum()).tolist()
        check = ColumnCheck(name, Status.OK, "", None, missing, None if labels is None else unseen)
        if (baseline := self._result.baselines.get(column)) is None:
            return check._replace(
                unseen=check.unseen if labels else None,
                note="The saved file has no summary of the rows at fit, so a change in missing "
                "values, range or distribution cannot be told. Fit and save it again.",
            )
        status, note, psi = _compare(baseline, counts, labelled=labels is not None)
        return check._replace(status=status, note=note, psi=psi)


def _compare(baseline: Baseline, new: Integers, *, labelled: bool) -> tuple[Status, str, float]:
    old = np.array(baseline.counts)
    (was_odd, was_missing), (odd, missing) = old[-2:] / old.sum(), new[-2:] / new.sum()
    single = _g_statistics(old, new, old.sum(), new.sum()) > _SIGNIFICANT
    raw_psi, by_chance = _stability_index(old, new)
    psi = round(max(raw_psi - by_chance, 0), 4)
    what = "have a label not seen at fit" if labelled else "lie far outside the range at fit"
    on_missing = f"{missing:.0%} of the rows are missing values; at fit, {was_missing:.0%}."
    on_odd = f"{odd:.0%} of the rows {what}."
    if new.sum() >= _LEAST_BROKEN_ROWS:
        if single[-1] and missing - was_missing >= _BLANKED * (1 - was_missing):
            return Status.BROKEN, on_missing, psi
        if single[-2] and odd - was_odd > _SPOILT * (1 - was_missing - was_odd):
            return Status.BROKEN, on_odd, psi
    if single[-2] and odd - was_odd >= _LEAST_IMPLAUSIBLE:
        return Status.SHIFTED, on_odd, psi
    if raw_psi < _LEAST_PSI:
        return Status.OK, "", psi
    if single[-1]:
        return Status.SHIFTED, on_missing, psi
    # Running totals, as in the Kolmogorov-Smirnov test, see a move that is spread over many bins.
    running = _g_statistics(old[:-2].cumsum(), new[:-2].cumsum(), old[:-1].sum(), new[:-1].sum())
    if single.any() or (not labelled and running.max() > _SIGNIFICANT):
        return Status.SHIFTED, f"Its values are distributed differently (PSI {psi:.2f}).", psi
    return Status.OK, "", psi


def _g_statistics(old: Integers, new: Integers, n_old: Any, n_new: Any) -> Floats:
    """Test, for each pair of counts, whether they are the same share of their totals."""
    cells = np.array([[old, n_old - old], [new, n_new - new]], np.float64)
    expected = cells.sum(axis=0) * cells.sum(axis=1, keepdims=True) / max(n_old + n_new, 1)
    ratios = np.divide(cells, expected, out=np.ones_like(cells), where=cells > 0)
    return 2 * (cells * np.log(ratios)).sum(axis=(0, 1))


def _stability_index(old: Integers, new: Integers) -> tuple[float, float]:
    """Return the population stability index, and what sampling alone would make it."""
    old, new = old[old + new > 0], new[old + new > 0]
    before = (old + 0.5) / (old + 0.5).sum()
    # An empty bin must not make it infinite: half a row for each bin is shared out as at fit.
    after = (new + before * new.size / 2) / (new.sum() + new.size / 2)
    by_chance = (new.size - 1) * (1 / old.sum() + 1 / (new.sum() + new.size / 2))
    return float((after - before) @ np.log(after / before)), float(by_chance)


def _parts(result: Selection, data: Any, columns: list[int]) -> Iterable[Any]:
    if not is_lazy(data):
        yield data if column_names(data) is not None else as_matrix(data)
        return
    if (schema := result.schema).named:
        data = take_columns(*locate_columns(data, schema.names, True, columns, result.method))
    if library_of(data) == "dask":
        yield from (part.compute() for part in data.partitions)
    else:
        with reading_errors():
            yield from batches(data)
