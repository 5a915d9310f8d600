"""Remembers how the file at fit was written, and gives new rows its types and spellings."""

from collections.abc import Mapping
from dataclasses import fields
from itertools import product
from typing import Any

import polars as pl

from roughcut.files.options import AS_FOUND, ReadOptions
from roughcut.files.reading import Reading
from roughcut.results.checks import FileForm
from roughcut.results.selection import Selection
from roughcut.sources.cells.options import CellOptions
from roughcut.sources.frames import take_named
from roughcut.table.schema import Kind

_ROWS_SEEN = 1000
_TWO_WAY_DATE = r"^\s*[0-9]{1,2}[-/.][0-9]{1,2}[-/.]"
_DAYS = [
    mark.join(parts).replace("%d", day).replace("%m", day.replace("d", "m"))
    for parts, mark, day in product(
        [
            ("%Y", "%m", "%d"),
            *product(["%d"], ["%m", "%b", "%B"], ["%Y", "%y"]),
            *product(["%m"], ["%d"], ["%Y", "%y"]),
        ],
        "-/. ",
        ["%d", "%-d"],
    )
] + ["%b %-d, %Y", "%B %-d, %Y", "%b %d, %Y", "%b-%Y"]
_TIMES = [" %H:%M:%S%.f", "T%H:%M:%S%.f", "T%H:%M:%S%.fZ", " %H:%M", " %-H:%M", " %-I:%M %p"]


def form_of(reading: Reading[Any], how: ReadOptions, result: Selection) -> FileForm:
    """Describe the file that a selection was fitted on."""
    general = {field.name for field in fields(CellOptions)}
    given = {x.name: getattr(how, x.name) for x in fields(how) if x.name not in general}
    options = {name: x for name, x in given.items() if x != getattr(AS_FOUND, name)}
    if how.range:  # new rows may be more
        options["range"] = how.range.rstrip("0123456789$ ")
    form = FileForm(reading.record.has_header, reading.record.has_annotations, options, {}, {}, {})
    if reading.scan_cells is None or not result.needed:
        return form
    names = [str(result.schema.names[column]) for column in result.needed]
    values = take_named(reading.frame.lazy(), names).head(_ROWS_SEEN).collect()
    cells = take_named(reading.scan_cells(), names).head(_ROWS_SEEN).collect()
    has_commas = any(found.decimal == "," for found in reading.formats.values())
    for name, value, text in zip(names, values, cells, strict=True):
        if text.dtype != pl.String:
            continue
        found, known = reading.formats.get(name), value.alias("").is_not_null()
        value, text = value.alias("").filter(known), text.alias("").filter(known).str.strip_chars()
        if value.dtype.is_numeric():
            if text.str.contains("[.,]").any():
                form.decimals[name] = found.decimal if found else "."
            elif has_commas:
                form.decimals[name] = ","
        elif found and value.dtype.is_temporal() and text.str.contains(_TWO_WAY_DATE).any():
            form.days_first[name] = found.day_first
        if name in result.selected and (spelling := _find_spelling(value, text)):
            form.spellings[name] = spelling
    return form


def _find_spelling(values: pl.Series, text: pl.Series) -> str | list[str] | None:
    """Return the pattern of dates, or the words for false and true, if all cells agree on it."""
    if values.dtype == pl.Boolean:
        words = [text.filter(values == truth).unique().to_list() for truth in (False, True)]
        return [*words[0], *words[1]] if all(len(x) == 1 for x in words) else None
    if values.dtype not in (pl.Date, pl.Datetime) or values.is_empty():
        return None
    times = [""] if values.dtype == pl.Date else _TIMES
    days = (x for x in _DAYS if text[0].startswith(values.head(1).dt.strftime(x)[0]))
    patterns = (day + time for day in days for time in times)
    return next((x for x in patterns if (values.dt.strftime(x) == text).all()), None)


def spelled(values: pl.Series, spelling: str | list[str] | None) -> pl.Series:
    """Write dates by a pattern, or booleans as two words."""
    if spelling is None:
        return values
    if isinstance(spelling, str):
        return values.dt.strftime(spelling)
    return values.replace_strict([False, True], spelling, return_dtype=pl.String)


def types_at_fit(result: Selection) -> dict[str, pl.DataType]:
    """Return the polars type of each kept column whose type is known."""
    schema = result.schema
    types: dict[str, pl.DataType] = {}
    for column, storage in result.storage.items():
        name, *details = storage.split()
        labels, dtype = schema.labels.get(column), getattr(pl, name, None)
        if name == "Enum" and labels:
            types[str(schema.names[column])] = pl.Enum(list(map(str, labels)))
        elif name in ("Datetime", "Duration") and details[0] != "s" and dtype:
            types[str(schema.names[column])] = dtype(*details)
        elif name in ("String", "Categorical"):
            if schema.kinds[column] == Kind.CATEGORY and dtype:
                types[str(schema.names[column])] = dtype()
        elif name.startswith(("Int", "UInt", "Float", "Bool")) or name in ("Date", "Time"):
            types[str(schema.names[column])] = getattr(pl, name)()
    return types


def cast_without_loss(
    rows: pl.LazyFrame, types: Mapping[str, pl.DataType]
) -> tuple[pl.LazyFrame, list[str]]:
    """Give columns their ``types``; also name those that hold a value which that would change."""
    casts, trials = {}, {}
    for place, (name, dtype) in enumerate(rows.collect_schema().items()):
        wanted, column = types.get(name, dtype), pl.nth(place)
        if wanted == dtype or (isinstance(wanted, pl.Enum) and isinstance(dtype, pl.Enum)):
            continue
        casts[name] = column.cast(wanted, strict=False)
        if dtype.is_float() and wanted.is_float():
            continue
        if (dtype.is_numeric() and wanted.is_numeric()) or dtype.is_temporal():
            unchanged = casts[name].cast(dtype, strict=False).eq_missing(column)
        elif _holds_labels(wanted) and _holds_labels(dtype):
            unchanged = casts[name].is_null() == column.is_null()
        else:  # only a column without values can pass for another kind
            casts[name], unchanged = pl.lit(None, wanted).alias(name), column.is_null()
        trials[name] = unchanged.all().alias(str(place))
    passed = rows.select(*trials.values()).collect(engine="streaming").row(0) if trials else ()
    changed = [name for name, ok in zip(trials, passed, strict=True) if not ok]
    return rows.with_columns(x for name, x in casts.items() if name not in changed), changed


def _holds_labels(dtype: pl.DataType) -> bool:
    return dtype in (pl.String, pl.Categorical, pl.Enum)
