"""Reads the sparse text format of libsvm and SVMlight."""

import re
from itertools import islice
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array, hstack
lazy from sklearn.datasets import load_svmlight_file

from roughcut.errors import InputError
from roughcut.files.limits import check_shape, check_unpacked, check_width
from roughcut.files.options import ReadOptions
from roughcut.files.reading import Reading
from roughcut.files.record import Record
from roughcut.files.source import FileSource
lazy from roughcut.sources.named_sparse import NamedSparse

_NUMBER = r"[-+]?(?:[\d.]+(?:[eE][-+]?\d+)?|nan|inf)"
_ROW = re.compile(rf"\s*{_NUMBER}(?:\s+qid:\d+)?(?:\s+\d+:{_NUMBER})*+\s*")


def is_libsvm(source: FileSource) -> bool:
    """Tell whether the first rows are each a label and then pairs such as 3:0.5."""
    lines = (x.partition("#")[0] for x in islice(source.lines(), 100))
    rows = list(islice(filter(str.strip, lines), 5))
    paired = (":" in x and not re.fullmatch(r"\S+\s+\d\d?:\d\d\s*", x) for x in rows)  # no clock
    return any(paired) and all(
        re.match(r"\s*[-+]?[\d.][\d.,eE+-]*(\s+(qid|\d+):[^\s:]+(\s|$)|\s*$)", row) for row in rows
    )


def read_libsvm(source: FileSource, how: ReadOptions, *, sparse: bool) -> Reading[Any]:
    """Name each column by its index, and the target, which comes last, ``label``."""
    how.refuse_layout("libsvm")
    check_unpacked(2 * source.size, "Pass a sample of the rows.")
    try:
        with source.open() as stream:
            matrix, label = load_svmlight_file(stream, zero_based=True)
    except (ValueError, OverflowError) as error:
        rows = enumerate((x.partition("#")[0] for x in source.lines()), 1)
        faulty = (f"Line {n:,}" for n, x in rows if x.strip() and not _ROW.fullmatch(x))
        raise InputError(
            f"{next(faulty, 'A line')} is no libsvm row such as 1 3:0.5 7:2 ({error})."
        ) from error
    first = 0 if "0" in how.kinds or (matrix.indices == 0).any() else 1
    # New rows leave out the last columns wherever those are all zero.
    width = max([matrix.shape[1], *(int(name) + 1 for name in how.kinds if name.isdecimal())])
    check_width(width - first)
    matrix.resize(len(label), width)
    names = [*map(str, range(first, width)), "label"]
    parts = [csr_array(matrix[:, first:]), csr_array(label[:, np.newaxis])]
    table: Any = NamedSparse.of(hstack(parts), names)
    form = [*source.form, "sparse"]
    record = Record(source.name, "libsvm", len(label), dict.fromkeys(names, "number"), form)
    if sparse:
        return Reading(table, record)
    check_shape(len(label), len(names), 8, "select and group keep it sparse.")
    return Reading(table.to_polars(), record)
