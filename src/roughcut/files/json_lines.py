"""Reads JSON Lines, one object a line, and a list of objects."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from roughcut.errors import InputError
from roughcut.files.limits import check_unpacked
from roughcut.files.options import ReadOptions
from roughcut.files.reading import Reading
from roughcut.files.record import Record
from roughcut.files.source import FileSource
from roughcut.files.typed import read_typed

_START = re.compile(rb'(\xef\xbb\xbf)?\s*((#|//|```).*\s*)*+(?P<list>\[\s*)?\{\s*"[^"]*"\s*:')
# Python writes NaN and Infinity, which polars refuses. As text they are read like those of CSV.
_DECODER = json.JSONDecoder(parse_constant=lambda word: None if word == "NaN" else word)


def is_json(source: FileSource) -> bool:
    """Tell whether the text opens with an object, or a list of them."""
    return bool(_START.match(source.start()))


def read_json_lines(source: FileSource, how: ReadOptions, *, lazy: bool) -> Reading[Any]:
    """Read the keys of all objects as columns. The key b of an object a is the column a.b."""

    def read(data: Any) -> Reading[Any]:
        # From fewer than all lines, polars would drop a later key in silence.
        scan = pl.scan_ndjson(data, infer_schema_length=None)
        scan = pl.scan_ndjson(data, schema=scan.collect_schema())
        while nested := scan.select(pl.selectors.struct()).collect_schema():
            scan = scan.unnest(pl.selectors.by_name(nested.names()), separator=".")
        record = Record(source.name, "JSON Lines", None, {}, list(source.form))
        return read_typed(scan, record, how, lazy=lazy, guess_kinds=True)

    if not (start := _START.match(source.start())) or not start["list"]:
        with suppress(pl.exceptions.PolarsError):
            return read(source.data)
    # Python's slower parser takes more, and names a faulty line.
    check_unpacked(8 * source.size, "Save it as strict JSON Lines, which can be streamed.")
    return read(
        "\n".join(map(json.dumps, _objects(source, bool(start and start["list"])))).encode()
    )


def _objects(source: FileSource, is_list: bool) -> Iterator[Any]:
    for number, text in enumerate(["".join(source.lines())] if is_list else source.lines(), 1):
        try:
            found = _DECODER.decode(text) if text.strip() else []
            objects = found if is_list or not text.strip() else [found]
            if not all(isinstance(x, dict) for x in objects):
                raise json.JSONDecodeError("Expecting an object", text, 0)
        except json.JSONDecodeError as error:
            raise InputError(
                f"Line {error.lineno if is_list else number:,} is no whole JSON object "
                f"({error.msg}). JSON is read with one object a line, or as a list of objects."
            ) from error
        yield from objects
