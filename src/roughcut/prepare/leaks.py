"""Finds columns that give the target away, alone or with one other."""

import shlex
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers
from roughcut.prepare.values import mid_ranks
from roughcut.table.schema import Kind
from roughcut.table.table import GROUP, TARGET, MemoryTable

# Shares of the target's variance. Honest predictors of a numeric target often pass the first.
_CLASS_LEAK, _NUMERIC_LEAK, _PAIR_LEAK = 0.8, 0.95, 0.98
_MOST_CHECKED, _MOST_PAIRED, _MOST_CLASSES = 20, 4, 20
_LEAST_ROWS, _ROWS_PER_CELL = 30, 3
# A mark on at least this share a of a class is a leak if under _STRAY x a² of other rows have it.
_LEAST_MARKED, _STRAY = 0.3, 0.02
GIVES_AWAY = "nearly gives the target away"
_ARITHMETIC = {"difference": np.subtract, "ratio": np.divide, "sum": np.add, "product": np.multiply}


class Leak(NamedTuple):
    """Suspected columns, and the warning that says why."""

    columns: list[int]
    message: str


def find_leaks(table: MemoryTable, columns: list[int]) -> list[Leak]:
    """Check the first few of ``columns`` one by one and, if none is suspect, in pairs."""
    if table.n_rows < _LEAST_ROWS:
        return []
    check, schema = _LeakCheck(table), table.schema
    alone = _NUMERIC_LEAK if check.numeric else _CLASS_LEAK
    leaks = []
    for column in columns[:_MOST_CHECKED]:
        values = table.values([column])[0]
        if why := next(check.causes(values, schema.nominal[column], alone), None):
            opening = f"Column {schema.names[column]!r} alone {GIVES_AWAY}: {why}."
            leaks.append(Leak([column], f"{opening} If it is {_advice(table, [column])}"))
    numbers = [j for j in columns if schema.kinds[j] in (Kind.NUMBER, Kind.DATE)][:_MOST_PAIRED]
    for pair in () if leaks else map(list, combinations(numbers, 2)):
        # A sum or a product that gives classes away is how an honest rule works too.
        for name, operation in list(_ARITHMETIC.items())[: None if check.numeric else 2]:
            with np.errstate(all="ignore"):
                values = operation(*table.values(pair))
            if next(check.causes(values, False, _PAIR_LEAK), None):
                first, second = (schema.names[column] for column in pair)
                opening = f"The {name} of {first!r} and {second!r} {GIVES_AWAY}."
                return [Leak(pair, f"{opening} If either is {_advice(table, pair)}")]
    return leaks


def _advice(table: MemoryTable, columns: list[int]) -> str:
    names = [table.schema.names[column] for column in columns]
    options = " ".join(f"--exclude {shlex.quote(str(name))}" for name in names)
    return f"not known when you predict, it is a leak: pass exclude={names!r}, or {options}."


class _LeakCheck:
    def __init__(self, table: MemoryTable) -> None:
        assert table.target is not None
        self._labels, self.numeric = table.target.classes, not table.target.classes
        self._weights, self._classes = table.row_weights(), table.classes()
        self._sizes = np.bincount(self._classes)
        self._n_cells = max(int(2 * table.n_rows**0.5), len(self._labels))
        self._groups = None
        if table.has(GROUP):
            self._groups = np.unique(table.groups(), return_inverse=True)[1]
        if self.numeric:
            self._outcomes = mid_ranks(table.values([TARGET])[0])[None]
        else:
            common = np.argsort(-self._sizes, kind="stable")
            self._outcomes = (
                self._classes == common[: _MOST_CLASSES if common.size > 2 else 1, None]
            )
            # A rare row that is alone in its cell has none to be predicted from.
            room = max(int(self._sizes[common[:2][-1]]) // _ROWS_PER_CELL, 1)
            self._n_cells = min(self._n_cells, common.size * room)

    def causes(self, values: Floats, nominal: bool, least_share: float) -> Iterator[str]:
        """Say in which ways these values give the target away."""
        missing = np.isnan(values)
        if missing.any() and (share := self._explained(missing * 1)) >= least_share:
            yield f"its missing values explain {share:.0%} of it"
        # The cuts are finest where a rare class lies.
        levels = cells = np.unique(values, return_inverse=True)[1]
        if not nominal:
            sizes = np.bincount(levels, 1 / self._sizes[self._classes])
            quantiles = (np.cumsum(sizes) - sizes / 2) / sizes.sum() * self._n_cells
            cells = np.where(missing, self._n_cells, quantiles.astype(np.intp)[levels])
        if (share := self._explained(cells)) >= least_share:
            yield f"its values explain {share:.0%} of it"
        if not self.numeric:
            yield from self._marks(levels)

    def _marks(self, levels: Integers) -> Iterator[str]:
        """Look for a class that alone departs from the value that all other rows have."""
        weights, classes = self._weights, self._classes
        totals = np.bincount(classes, weights)
        counts = np.bincount(levels)
        for usual in np.flatnonzero(counts > 0.3 * levels.size):
            marked = np.bincount(classes, weights * (levels != usual))
            inside = marked / totals.clip(1e-300)
            outside = (marked.sum() - marked) / (totals.sum() - totals).clip(1e-300)
            # Of several classes, a small one often has an honest sign of its own.
            enough = inside * self._sizes >= (_LEAST_ROWS / 2 if totals.size == 2 else 100)
            enough &= (inside >= _LEAST_MARKED) & (classes.size - self._sizes >= 200)
            # That a rare class never has some value is how an honest rule works too.
            enough &= totals < 0.6 * totals.sum()
            for label in np.flatnonzero(enough & (outside <= _STRAY * inside**2)):
                yield (
                    f"it marks {inside[label]:.0%} of the rows of {self._labels[label]!r}, "
                    f"and {outside[label]:.1%} of the others"
                )

    def _explained(self, cells: Integers) -> float:
        """Return the share of squared error saved by predicting a row from others in its cell."""
        weights, own = self._weights, np.arange(cells.size)
        if self._groups is not None:
            own = np.unique(cells * cells.size + self._groups, return_inverse=True)[1]

        def from_others(values: Floats) -> Floats:
            return np.bincount(cells, values)[cells] - np.bincount(own, values)[own]

        others = from_others(weights) + 1e-6 * weights.min()
        errors = total = 0.0
        for outcome in self._outcomes:
            centred = outcome - np.average(outcome, weights=weights)
            errors += float(weights @ (centred - from_others(centred * weights) / others) ** 2)
            total += float(weights @ centred**2)
        return 1 - errors / total if total else 0
