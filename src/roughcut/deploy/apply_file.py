"""Streams a file through a selection: a row out for each row in, checked against the fit."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl

from roughcut.deploy.check import check_columns
from roughcut.deploy.file_form import cast_without_loss, spelled, types_at_fit
from roughcut.deploy.plan import RepairPlan, announce, make_plan
from roughcut.deploy.rebuild import apply_patches, find_patches
from roughcut.deploy.series import map_parts
from roughcut.errors import InputError, list_some, warn
from roughcut.files.options import AS_FOUND, ReadOptions
from roughcut.files.read import scan_file
from roughcut.files.reading import Reading
from roughcut.files.record import Record
from roughcut.files.write import holds_types, write_table
from roughcut.results.checks import ColumnCheck, Status
from roughcut.results.selection import Selection
from roughcut.sources.cells.options import loose_name
from roughcut.sources.frames import locate_columns, take_named
from roughcut.sources.stream import reading_errors
from roughcut.sources.text import NOTATIONS
from roughcut.table.schema import Kind

# Of a longer file, a sample of about this size is checked.
_MOST_CHECKED_ROWS = 100_000


class Applied(NamedTuple):
    """How the file was read, the ``columns`` written, and what was ``rebuilt`` from what."""

    record: Record
    columns: list[str]
    rebuilt: dict[str, list[str]]
    checks: list[ColumnCheck]


class Request(NamedTuple):
    """The options of ``roughcut apply``."""

    stand_ins: bool = False
    fill_cells: bool = False
    carry: Sequence[str] = ()
    strict: bool = False
    raw_cells: bool = False


def apply_to_file(
    result: Selection, source: Path, how: ReadOptions, output: Path, request: Request
) -> Applied:
    """Write the kept columns of ``source`` to ``output``, and warn of any that have changed."""
    if not result.kept:
        raise InputError("The saved selector keeps no column, so there is nothing to write.")
    reading = _read_as_at_fit(result, source, how, request)
    try:
        with reading_errors():
            return _apply(result, reading, output, request)
    except InputError as error:
        # Damage deep in a Parquet file shows only when those rows are reached.
        if not isinstance(
            error.__cause__, pl.exceptions.PolarsError | pl.exceptions.PanicException
        ):
            raise
        cause = str(error.__cause__).partition("\n")[0]
        raise InputError(f"Cannot read {str(source)!r}: {cause}") from error


def _apply(
    result: Selection, reading: Reading[pl.LazyFrame], output: Path, request: Request
) -> Applied:
    carried = [reading.record.find(name, "--carry") for name in request.carry]
    result = _named_like(result, reading.frame)
    at_fit = _respellings(result, list(reading.record.kinds))
    rows = _NewRows(result, reading, at_fit)
    kept = [str(result.schema.names[column]) for column in result.support]
    if (absent := [name for name in kept if name not in rows.names]) and not request.stand_ins:
        hint = " Pass --stand-ins to rebuild from other columns." if result.stand_ins else ""
        raise InputError(f"The table lacks {list_some(absent)}, which the selector keeps.{hint}")
    checks = list(rows.check(result.support).values())
    changed = [x for x in checks if x.status in (Status.SHIFTED, Status.BROKEN)]
    if changed and request.strict:
        found = " ".join(f"{x.column!r} is {x.status}. {x.note}" for x in changed)
        raise InputError(f"{found} With --strict, nothing is written.")
    plan = make_plan(
        result,
        rows.names,
        rows.check,
        fill_cells=request.fill_cells,
        whole_columns=request.stand_ins,
    )
    carried = [x for x in dict.fromkeys(at_fit.get(x, x) for x in carried) if x not in kept]
    used: dict[int, set[int]] = {}
    written = rows.to_write(carried, plan, output, used)
    numbers = [
        name for name, found in rows.names.items() if reading.record.kinds[found] == "number"
    ]
    write_table(written, output, raw_cells=request.raw_cells, numbers=numbers)
    messages = [f"Column {found!r} was taken for {name!r}." for found, name in at_fit.items()]
    messages += announce(result, plan, used)
    messages += [
        f"{x.column!r} has shifted. {x.note}" for x in changed if x.status == Status.SHIFTED
    ]
    if not result.baselines:
        messages.append("The selector was saved by an older release, so the rows are not checked.")
    for message in messages:
        warn(message)
    rebuilt = {
        str(result.schema.names[x]): list(map(str, plan.stand_ins[x][0].columns)) for x in used
    }
    return Applied(reading.record, [*carried, *kept], rebuilt, checks)


class _NewRows:
    """A file's rows, under the names that its columns had at fit."""

    def __init__(
        self, result: Selection, reading: Reading[pl.LazyFrame], at_fit: dict[str, str]
    ) -> None:
        self._result, self._reading, self._at_fit = result, reading, at_fit
        self._values = reading.frame.rename(at_fit)
        self._checks: dict[int, ColumnCheck] = {}
        self.names = {at_fit.get(name, name): name for name in reading.record.kinds}

    def check(self, columns: list[int]) -> dict[int, ColumnCheck]:
        """Check columns, with at most one pass for those that have not been checked before."""
        if todo := [column for column in columns if column not in self._checks]:
            if (sample := self._reading.sample) is not None:
                self._checks |= check_columns(self._result, sample.rename(self._at_fit), todo)
            else:
                share = _MOST_CHECKED_ROWS / (self._reading.record.n_rows or 1)
                self._checks |= check_columns(self._result, self._values, todo, share)
        return {column: self._checks[column] for column in columns}

    def to_write(
        self, carried: list[str], plan: RepairPlan, output: Path, used: dict[int, set[int]]
    ) -> pl.LazyFrame:
        """Return the output. As it streams, ``used`` gets the ranks of the stand-ins used."""
        result, typed = self._result, holds_types(output)
        names = list(map(str, result.schema.names))
        passed = [*carried, *(names[x] for x in result.support if x not in plan.lost)]
        rows = self._reading.to_write([self.names[name] for name in passed], output)
        rows = rows.rename(self._at_fit, strict=False)
        spellings = result.file.spellings if result.file and not typed else {}
        # A time is left as it came, as the pattern at fit might cut off its seconds.
        schema = self._values.collect_schema()
        again = [x for x in passed if x in spellings and schema[x] in (pl.Date, pl.Boolean)]
        if plan.stand_ins or again:
            needed = list(dict.fromkeys([*map(str, plan.needed(result)), *again]))
            sides = [_numbered(take_named(self._values, needed), "value"), _numbered(rows, "cell")]

            def patch(part: pl.DataFrame) -> pl.DataFrame:
                values, cells = part[:, : len(needed)], part[:, len(needed) :]
                values.columns, cells.columns = needed, passed
                patches = list(find_patches(result, values, plan))
                for found in (x for x in patches if x.rows is None):
                    used.setdefault(found.position, set()).update(found.used)
                patched = apply_patches(result, values, patches)
                new = {x: patched[x] for x in (*again, *(names[j] for j in plan.lost))}
                new = {x: spelled(y, spellings.get(x)) for x, y in new.items()}
                for position, _, filled, _ in patches:
                    if filled is not None and (name := names[position]) not in new:
                        series = spelled(patched[name], spellings.get(name))
                        new[name] = _filled(cells[name], pl.Series(filled), series)
                order = [*carried, *patched.columns]
                return pl.DataFrame({x: new[x] if x in new else cells[x] for x in order})

            rows = map_parts(pl.concat(sides[: 1 + bool(passed)], how="horizontal"), patch)
        if typed:
            rows, unlike = cast_without_loss(rows, types_at_fit(result))
            if unlike:
                warn(f"The type at fit would change values of {list_some(unlike)}; it is not used.")
        return rows


def _filled(cells: pl.Series, rows: pl.Series, values: pl.Series) -> pl.Series:
    """Put ``values`` in some rows of a column, whose other cells stay as they came."""
    if cells.dtype != pl.String:
        return values
    return values.cast(pl.String).zip_with(rows, cells)


def _read_as_at_fit(
    result: Selection, source: Path, how: ReadOptions, request: Request
) -> Reading[pl.LazyFrame]:
    """Read with what the fit settled, and, if the table is not found so, with its options too."""
    how = _settled_at_fit(result, how, request)
    given = result.file.options if result.file else {}
    again = {x: value for x, value in given.items() if getattr(how, x, "") == getattr(AS_FOUND, x)}
    if not (again and source.is_file()):
        return scan_file(source, how)
    with suppress(InputError):
        reading = scan_file(source, how)
        if any(map(how.matters, reading.record.kinds)):
            return reading
    with suppress(InputError):
        return scan_file(source, replace(how, **again))
    return scan_file(source, how)


def _settled_at_fit(result: Selection, how: ReadOptions, request: Request) -> ReadOptions:
    schema, form = result.schema, result.file
    how = replace(how, sampled=True, every_row=not (form and form.has_annotations))
    if not schema.named:
        return how
    columns = result.needed if request.stand_ins or request.fill_cells else result.kept
    kinds = dict.fromkeys(request.carry, str(Kind.CATEGORY))
    for column in columns:
        kind, labels = schema.kinds[column], schema.labels.get(column)
        numbered = kind != Kind.BOOLEAN and labels and not isinstance(labels[0], str)
        kinds[str(schema.names[column])] = str(Kind.NUMBER if numbered else kind)
    codes = {str(schema.names[column]): found for column, found in schema.gap_codes.items()}
    how = replace(how, kinds=kinds, missing_values={**codes, **how.missing_values})
    if form is None:  # a frame may have held numbers and dates as text
        notations = {str(schema.names[x]): NOTATIONS[y] for x, y in schema.notations.items()}
        decimals = {x: y.decimal for x, y in notations.items() if y.decimal}
        days_first = {x: y.day_first for x, y in notations.items() if y.day_first is not None}
        return replace(how, decimals=decimals, days_first=days_first)
    if how.header is None and not form.has_annotations:
        how = replace(how, header=form.has_header)
    return replace(how, decimals=form.decimals, days_first=form.days_first)


def _named_like(result: Selection, frame: pl.LazyFrame) -> Selection:
    """Spell the names as a file does. A selector fitted on an array takes the file's own."""
    schema = result.schema
    if not schema.named:
        locate_columns(frame, schema.names, False, [], result.method)
    names = list(map(str, schema.names)) if schema.named else frame.collect_schema().names()
    return replace(result, schema=replace(schema, names=list(names), named=True))


def _respellings(result: Selection, present: list[str]) -> dict[str, str]:
    """Match names that differ only in case or spaces, lest a column be taken for lost."""
    names = list(map(str, result.schema.names))
    strangers, absent = set(present).difference(names), set(names).difference(present)
    alike = defaultdict(list)
    for name in sorted(strangers | absent):
        alike[loose_name(name)].append(name)
    found = {}
    for name in sorted(absent.intersection(names[x] for x in result.needed)):
        group = alike[loose_name(name)]
        if spelled := [other for other in group if other in strangers]:
            if len(group) > 2:
                raise InputError(
                    f"The table's {list_some(spelled)} may or may not be {name!r}. Rename it."
                )
            found[spelled[0]] = name
    return found


def _numbered(frame: pl.LazyFrame, prefix: str) -> pl.LazyFrame:
    width = len(frame.collect_schema())
    return frame.select(pl.nth(place).alias(f"{prefix}{place}") for place in range(width))
