"""Puts conditions on a column's codes into words."""

from dataclasses import replace
from datetime import datetime

import numpy as np

from roughcut.arrays import Flags
from roughcut.prepare.bins import Bins
from roughcut.table.schema import Kind, Name, Schema


def with_short_cuts(bins: Bins, schema: Schema) -> Bins:
    """Move each cut, past no value, to a number that prints exactly; for dates, to a value."""
    above = bins.values[:, 1:]
    short = bins.cuts.copy()
    with np.errstate(all="ignore"):
        room = above - bins.cuts
        coarsest = -np.floor(np.log10(room)) - 1
        for digits in (coarsest + 2, coarsest + 1, coarsest):
            scale = 10.0 ** np.abs(digits)
            rounded = np.where(
                digits >= 0,
                np.round(bins.cuts * scale) / scale,
                np.round(bins.cuts / scale) * scale,
            )
            short = np.where(np.abs(rounded - bins.cuts) < room / 2, rounded, short)
    dates = schema.of_kind(Kind.DATE)[bins.columns]
    return replace(bins, cuts=np.where(dates[:, None] & np.isfinite(above), above, short))


class Wording:
    """Words for sets of a column's codes, given as flags: its bins, NaN, an unseen category."""

    def __init__(self, schema: Schema, bins: Bins) -> None:
        self._schema, self._bins = schema, bins

    def name(self, column: int) -> Name:
        """Name a coded column."""
        return self._schema.names[self._bins.columns[column]]

    def condition(self, column: int, codes: Flags) -> str:
        """Say that a column has one of these codes."""
        name = str(self.name(column)) if self._schema.named else f"x{self.name(column)}"
        values, with_missing, has_missing = codes[:-2], codes[-2], self._bins.has_missing[column]
        nominal = self._bins.nominal[column]
        if not values.any() and with_missing and has_missing:
            return f"{name} is missing"
        if values.all() and not with_missing:
            return f"{name} is not missing"
        if nominal and codes[-1] and not (values.size == 2 and values.sum() == 1):
            text = f"{name} {self._listed(column, ~values, '!=', 'not in')}"
            return f"{text} and {name} is not missing" if has_missing and not with_missing else text
        if nominal:
            parts = [f"{name} {self._listed(column, values, '=', 'in')}"]
        else:
            edges = np.flatnonzero(np.diff(values, prepend=False, append=False)).reshape(-1, 2)
            parts = [self._range(column, name, *run) for run in edges.tolist()]
        parts += [f"{name} is missing"] if with_missing and has_missing else []
        return parts[0] if len(parts) == 1 else f"({' or '.join(parts)})"

    def _listed(self, column: int, values: Flags, one: str, several: str) -> str:
        labels = self._schema.labels[int(self._bins.columns[column])]
        words = [str(labels[code]) for code in np.flatnonzero(values)]
        return f"{one} {words[0]}" if len(words) == 1 else f"{several} {{{', '.join(words)}}}"

    def _range(self, column: int, name: str, start: int, stop: int) -> str:
        bins = self._bins
        if bins.exact[column] and stop == start + 1:
            return f"{name} = {self._value(column, bins.values[column, start])}"
        cuts = bins.cut_points(column)
        if start == 0:
            return f"{name} < {self._value(column, cuts[stop - 1])}"
        low = self._value(column, cuts[start - 1])
        if stop > cuts.size:
            return f"{name} >= {low}"
        return f"{low} <= {name} < {self._value(column, cuts[stop - 1])}"

    def _value(self, column: int, value: float) -> str:
        position = int(self._bins.columns[column])
        if self._schema.kinds[position] == Kind.ORDERED:
            return str(self._schema.labels[position][int(np.ceil(value))])
        if self._schema.kinds[position] == Kind.DATE:
            moment = np.datetime64(round(value * 1e6), "us").item()
            if isinstance(moment, datetime):
                return str(moment).removesuffix(" 00:00:00")
        return repr(float(value)).removesuffix(".0")
