"""Reads ARFF, dense or sparse, and KEEL's variant of it. Declared kinds are honoured."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from roughcut.errors import InputError, list_some
from roughcut.files.header import distinct_names
from roughcut.files.limits import check_shape, check_width
from roughcut.files.options import ReadOptions
from roughcut.files.reading import Reading, kinds_of
from roughcut.files.record import Record
from roughcut.files.source import FileSource
from roughcut.sources.cells.cell_format import as_moment
from roughcut.sources.cells.options import loose_name
from roughcut.sources.cells.profile import LONGEST_CELL

Lines = Iterator[tuple[int, str]]

_QUOTED = r"""'(?>(?:[^'\\]|\\.)*)'|"(?>(?:[^"\\]|\\.)*)\""""
_VALUE = re.compile(rf"""\s*+({_QUOTED}|(?!['"])(?>(?:[^,\s]|\s++(?!%))*))\s*+(,|%.*|$)""")
_ENTRY = re.compile(
    rf"""\s*+([0-9]{{1,9}})\s++({_QUOTED}|(?!['"])[^,}}]++)\s*+(,|}}\s*(?:%.*)?$)"""
)
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s*+({_QUOTED}|[^\s{{]++)\s*+(.*)")
_TOKEN = re.compile(rf"{_QUOTED}|[^\s,]+")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# Java's SimpleDateFormat in chrono's terms. A run of letters that is not listed counts as one.
_JAVA_DATES = {"y": "%Y", "yy": "%y", "M": "%m", "MMM": "%b", "MMMM": "%B", "d": "%d", "D": "%j"}
_JAVA_DATES |= {"H": "%H", "h": "%I", "m": "%M", "s": "%S", "S": "%3f", "a": "%p", "u": "%u"}
_JAVA_DATES |= {"E": "%a", "EEEE": "%A", "Z": "%#z", "X": "%#z"}
_CELL_BYTES = 48
_SPARSE_ADVICE = "Load it as a SciPy sparse matrix, which the selectors take as it is."


class _Attribute(NamedTuple):
    name: str
    type: str
    labels: list[str]
    date_format: str = ""

    @property
    def unstated(self) -> str | None:
        """Return the value of a cell that a sparse row leaves out."""
        return "0" if self.type in ("integer", "numeric") else next(iter(self.labels), None)


def is_arff(source: FileSource) -> bool:
    """Tell whether an ARFF header opens the file, even after a comment that lost its sign."""
    first = next((line for _, line in _content(source)), "")
    declared = re.search(rb"(?is)\n@relation\s.*\n@attribute\s", source.start(1 << 15))
    return bool(declared or re.match(r"(?i)@(relation|attribute)(\s|$)", first))


def read_arff(source: FileSource, how: ReadOptions) -> Reading[pl.DataFrame]:
    """Read an ARFF or KEEL file."""
    how.refuse_layout("ARFF")
    lines = _content(source)
    attributes, keel, roles = _read_header(lines)
    rows = list(lines)
    if not rows:
        raise InputError("It has a header but no rows.")
    check_shape(len(rows), len(attributes), _CELL_BYTES, _SPARSE_ADVICE)
    names = distinct_names([attribute.name for attribute in attributes])
    stacked, height = _stacked_cells(rows, attributes), len(rows)
    cells = [stacked.slice(j * height, height).alias(name) for j, name in enumerate(names)]
    columns = [_typed(text, x, rows) for text, x in zip(cells, attributes, strict=True)]
    unknown = _not_inputs(names, roles, how)
    frame = pl.DataFrame([column for column in columns if column.name not in unknown])
    record = Record(
        source.name,
        "KEEL" if keel or roles else "ARFF",
        height,
        kinds_of(frame),
        [*source.form, *(["sparse"] if rows[0][1].startswith("{") else [])],
        notes=[f"Left out as no input: {list_some(unknown, 4)}."] if unknown else [],
        skipped_columns=len(unknown),
    )
    return Reading(frame, record, lambda: pl.LazyFrame(cells))


def _not_inputs(names: list[str], roles: dict[str, list[str]], how: ReadOptions) -> list[str]:
    """Name the columns that, by a KEEL header, are not known when the target is predicted."""
    outputs, targets = roles.get("out", []), set(map(loose_name, how.targets))
    if not targets & set(map(loose_name, outputs)):
        return []
    inputs = roles.get("in") or set(names) - set(outputs)
    return [name for name in names if name not in inputs and loose_name(name) not in targets]


def _content(source: FileSource) -> Lines:
    for number, line in enumerate(source.lines(), 1):
        if (line := line.strip()) and not line.startswith("%"):
            yield number, line


def _read_header(lines: Lines) -> tuple[list[_Attribute], bool, dict[str, list[str]]]:
    """Return the attributes, whether any has KEEL's range, and KEEL's inputs and outputs."""
    attributes: list[_Attribute] = []
    keel, roles = False, dict[str, list[str]]()
    for number, line in lines:
        if re.match(r"(?i)@data\s*(%|$)", line) and attributes:
            return attributes, keel, roles
        if found := _ATTRIBUTE.match(line):
            attributes.append(_attribute(_unquoted(found[1]), found[2], number))
            keel |= found[2].endswith("]")
            check_width(len(attributes))
        elif found := re.match(r"(?i)@(in|out)puts?\b(.*)", line):
            roles[found[1].lower()] = [name for name in _values(found[2], number) if name]
        elif not re.match(r"(?i)@relation\b", line):
            raise InputError(f"Line {number:,} is no ARFF comment (%), @attribute or @data.")
    raise InputError("It has no @data line; the file may be cut off.")


def _attribute(name: str, declared: str, line: int) -> _Attribute:
    if listed := re.fullmatch(r"\{(.*?)\}\s*(%[^}]*)?", declared):
        labels = _values(listed[1], line)
        return _Attribute(name, "nominal", [label for label in labels if label is not None])
    typed = re.match(rf"(?i)(numeric|real|integer|string|date)\b\s*({_QUOTED}|[^\s%]*)", declared)
    if not typed:
        raise InputError(
            f"Line {line:,} gives {name!r} the type {declared[:40]!r}. "
            "Only numeric, real, integer, string, date and {labels} can be read."
        )
    pattern = _date_format(_unquoted(typed[2]), line) if typed[1].lower() == "date" else ""
    return _Attribute(name, typed[1].lower().replace("real", "numeric"), [], pattern)


def _date_format(java: str, line: int) -> str:
    def translate(found: re.Match[str]) -> str:
        if not found[2]:  # quoted text, or a percent sign
            return found[0].strip("'").replace("%", "%%") or "'"
        if found[2] not in _JAVA_DATES:
            raise InputError(f"Line {line:,} has {found[0]!r} in a date, which cannot be read.")
        return _JAVA_DATES.get(found[0][:4], _JAVA_DATES[found[2]])

    return re.sub(r"('[^']*'|%)|([A-Za-z])\2*", translate, java)


def _unquoted(token: str) -> str:
    if not token.startswith(("'", '"')):
        return token.strip()
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), token[1:-1])


def _value(token: str) -> str | None:
    return None if token.strip() in ("?", "<null>", "") else _unquoted(token)


def _values(text: str, line: int) -> list[str | None]:
    if not re.search("""['"%]""", text):
        return [_value(token) for token in text.split(",")]
    values, position = [], 0
    while found := _VALUE.match(text, position):
        values.append(_value(found[1]))
        if found[2] != ",":
            return values
        position = found.end()
    raise InputError(f"Line {line:,} has a quote that is misplaced or never closes.")


def _entries(text: str, line: int, width: int) -> dict[int, str | None]:
    entries: dict[int, str | None] = {}
    position = 1
    while found := _ENTRY.match(text, position):
        if int(found[1]) >= width or int(found[1]) in entries:
            raise InputError(f"Line {line:,} repeats or oversteps the columns at index {found[1]}.")
        entries[int(found[1])] = _value(found[2])
        if found[3] != ",":
            return entries
        position = found.end()
    if re.fullmatch(r"\{\s*\}\s*(%.*)?", text):
        return entries
    raise InputError(f"Line {line:,} is cut off, or is no sparse row such as {{1 X, 3 Y}}.")


def _stacked_cells(rows: list[tuple[int, str]], attributes: list[_Attribute]) -> pl.Series:
    """Return all cells, one column after another."""
    width = len(attributes)
    values = [attribute.unstated for attribute in attributes]
    picks = np.tile(np.arange(width, dtype=np.uint32), (len(rows), 1))
    for row, (line, text) in enumerate(rows):
        first = len(values)
        if text.startswith("{"):
            entries = _entries(text, line, width)
            values += entries.values()
            picks[row, list(entries)] = range(first, len(values))
        else:
            cells = _values(text, line)
            if len(cells) != width:  # Weka also parts values by tabs and spaces
                cells = [_value(token) for token in _TOKEN.findall(text)]
            values += cells
            if len(values) - first != width:
                raise InputError(
                    f"Line {line:,} has {len(values) - first:,} value(s) for {width:,} attributes. "
                    "The file is ragged or cut off, or has row weights, which cannot be read."
                )
            picks[row] += first
        if len(text) > LONGEST_CELL and max(len(x or "") for x in values[first:]) > LONGEST_CELL:
            raise InputError(f"Line {line:,} has a cell past the limit of {LONGEST_CELL:,}.")
    return pl.Series(values, dtype=pl.String).gather(picks.T.ravel())


def _typed(text: pl.Series, attribute: _Attribute, rows: list[tuple[int, str]]) -> pl.Series:
    if attribute.type == "string":
        return text
    if attribute.type == "nominal":
        strays = set(text.unique()) - {None, *attribute.labels}
        if not strays:  # as plain text, {0, 1} would pass for numbers
            return text.cast(pl.Categorical)
        wrong, expected = text.is_in(list(strays)), f"one of {list_some(attribute.labels)}"
    else:
        values = _dates(text, attribute) if attribute.type == "date" else _numbers(text, attribute)
        if values.null_count() == text.null_count():
            return values
        wrong, expected = values.is_null() & text.is_not_null(), f"declared {attribute.type}"
    row = wrong.arg_true()[0]
    raise InputError(
        f"Column {text.name!r} is {expected}, but holds {text[row][:60]!r} in row {row + 1:,} "
        f"(line {rows[row][0]:,}). Correct it, or write ? for a missing value."
    )


def _numbers(text: pl.Series, attribute: _Attribute) -> pl.Series:
    if attribute.type == "integer":
        whole = text.cast(pl.Int64, strict=False)
        if whole.null_count() == text.null_count():
            return whole
    return text.cast(pl.Float64, strict=False)


def _dates(text: pl.Series, attribute: _Attribute) -> pl.Series:
    if not attribute.date_format:
        return text.to_frame().select(as_moment(pl.first(), True)).to_series()
    pattern = attribute.date_format
    if re.search("%[HI]", pattern) and "%M" not in pattern:  # chrono takes no hour by itself
        text, pattern = text + " 00", pattern + " %M"
    if "%I" in pattern and "%p" not in pattern:
        text, pattern = text + " AM", pattern + " %p"
    moments = text.str.to_datetime(pattern, time_unit="us", strict=False)
    return moments.dt.replace_time_zone(None)
