"""Reads JSON Lines: one object a line."""

import codecs
import json
import re
from dataclasses import replace
from typing import Any

import polars as pl

from roughcut.errors import InputError
from roughcut.files.options import ReadOptions
from roughcut.files.reading import Reading
from roughcut.files.record import Record
from roughcut.files.source import FileSource
from roughcut.files.typed import read_typed


def is_json(source: FileSource) -> bool:
    """Tell whether the text opens with an object, or a list of them."""
    return bool(re.match(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"]*"\s*:', source.start()))


def read_json_lines(source: FileSource, how: ReadOptions, *, lazy: bool) -> Reading[Any]:
    """Read the keys of all lines as columns. The key b of an object a becomes the column a.b."""
    if source.start(3) == codecs.BOM_UTF8:
        source = replace(source, data=source.start(-1)[3:])
    try:
        # From fewer than all lines, polars would drop a later key in silence.
        schema = pl.scan_ndjson(source.data, infer_schema_length=None).collect_schema()
        scan = pl.scan_ndjson(source.data, schema=schema)
        while nested := scan.select(pl.selectors.struct()).collect_schema():
            scan = scan.unnest(pl.selectors.by_name(nested.names()), separator=".")
        record = Record(source.name, "JSON Lines", None, {}, list(source.form))
        return read_typed(scan, record, how, lazy=lazy, guess_kinds=True)
    except pl.exceptions.PolarsError:
        _name_faulty_line(source)
        raise


def _name_faulty_line(source: FileSource) -> None:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} must be written null")

    for number, line in enumerate(source.lines(), 1):
        try:
            if line.strip() and not isinstance(json.loads(line, parse_constant=refuse), dict):
                raise ValueError("it is a list or a single value")
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"Line {number:,} is no whole JSON object ({getattr(error, 'msg', error)}). "
                "JSON is read as JSON Lines, with one object a line."
            ) from error
