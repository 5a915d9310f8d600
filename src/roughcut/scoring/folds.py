"""Splits rows into folds and resamples, so that no row is predicted from its own group or copy."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from roughcut.arrays import Floats, Integers, repeated_values, stable_order
from roughcut.errors import InputError
from roughcut.prepare.bins import class_codes
from roughcut.prepare.dependence import with_dependence
from roughcut.prepare.reservoir import row_hashes
from roughcut.table.table import GROUP, ORDER, MemoryTable

# Copies are kept together if chance would give a row fewer than this many.
_ACCIDENTAL_COPIES = 0.01
_ROWS_PROBED, _COLUMNS_PROBED = 1000, 4
# With so few units, the luck of one deal moves a score by several points.
_FEW_UNITS = 200


class Fold(NamedTuple):
    """Rows to learn from, and rows to be scored on."""

    train: Integers
    test: Integers


class Units(NamedTuple):
    """Rows that must stay together: a ``kind`` such as "groups", and each row's unit.

    ``strata`` holds each unit's rarest class; a numeric target is cut into classes for this.
    Units that are ``serial`` follow each other in time, and are held out in long stretches.
    """

    kind: str
    of_row: Integers
    strata: Integers
    serial: bool = False

    @classmethod
    def of(cls, table: MemoryTable, positions: Integers | None = None) -> Units:
        """Take the table's groups or copied rows, or those found to depend on each other."""
        units = cls.declared(table)
        if units.kind == "rows":
            found = with_dependence(table, table.schema.tie_order, positions)[0]
            if found.has(GROUP):
                return cls.declared(found)._replace(kind="groups of dependent rows")
        return units

    @classmethod
    def declared(cls, table: MemoryTable) -> Units:
        """Take the table's groups, or else its copied rows, or else single rows."""
        kind = "rows"
        of_row: Integers = np.arange(table.n_rows)
        if table.has(GROUP):
            kind, of_row = "groups", np.unique(table.groups(), return_inverse=True)[1]
        elif (copies := _copies(table)) is not None:
            kind, of_row = "distinct rows", copies
        strata = np.zeros(of_row.max() + 1, np.intp)
        if table.target:
            classes = class_codes(table)[0]
            rarity = np.argsort(np.argsort(-np.bincount(classes), kind="stable"))
            np.maximum.at(strata, of_row, rarity[classes])
        return cls(kind, of_row, strata, table.has(ORDER))

    def folds(self, n_folds: int, seed: int) -> list[Fold]:
        """Deal the units out in turn, class by class and largest first."""
        if self.strata.size < n_folds:
            raise InputError(
                f"{n_folds} folds need {n_folds} {self.kind}, but there are {self.strata.size}."
            )
        order = np.argsort(np.random.default_rng(seed).random(self.strata.size))
        sizes = np.bincount(self.of_row)
        for key in (sizes.max() - sizes, self.strata):
            order = order[stable_order(key[order])]
        turns = np.empty_like(order)
        turns[order] = np.arange(order.size) % n_folds
        if self.serial:
            turns = np.arange(order.size) * n_folds // order.size
        fold_of = turns[self.of_row]
        return [
            Fold(np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold))
            for fold in range(n_folds)
        ]

    def repeated_folds(
        self, n_folds: int, seed: int, repeats: int | None
    ) -> tuple[list[Fold], str]:
        """Deal several times, by default thrice for a small table; also say so in words."""
        repeats = repeats or (3 if self.strata.size <= _FEW_UNITS and not self.serial else 1)
        folds = [fold for repeat in range(repeats) for fold in self.folds(n_folds, seed + repeat)]
        again = f", dealt {repeats} times" if repeats > 1 else ""
        return folds, f"{n_folds} stratified folds of {self.kind}{again}"

    def resamples(self, n_resamples: int, share: float, seed: int) -> list[Integers]:
        """Draw a share of each class's units, without replacement, and return their rows."""
        if self.strata.size < 2:
            raise InputError(f"Resampling needs 2 {self.kind}, but there is only one.")
        rng = np.random.default_rng(seed)
        sizes = np.bincount(self.strata)
        members = np.split(stable_order(self.strata), np.cumsum(sizes)[:-1])
        drawn: list[Integers] = []
        for _ in range(n_resamples):
            chosen = np.zeros(self.strata.size, bool)
            for units in filter(len, members):
                room = max(int(share * units.size), 1)
                chosen[rng.choice(units, room, replace=False, shuffle=False)] = True
            drawn.append(np.flatnonzero(chosen[self.of_row]))
        return drawn


def time_folds(times: Floats, n_folds: int) -> list[Fold]:
    """Predict each stretch of time from all that came before it. Equal times are never split."""
    if (missing := np.flatnonzero(np.isnan(times))).size:
        raise InputError(f"The time is missing in {missing.size:,} row(s); fill or drop them.")
    distinct, moment = np.unique(times, return_inverse=True)
    if distinct.size <= n_folds:
        raise InputError(
            f"{n_folds} folds in time need {n_folds + 1} different times, "
            f"but there are {distinct.size}."
        )
    steps = np.arange(1, n_folds + 1)
    starts = np.sort(moment)[steps * times.size // (n_folds + 1)]
    # However the times are tied, every stretch keeps at least one.
    starts = np.maximum.accumulate(np.clip(starts - steps, 0, distinct.size - n_folds - 1)) + steps
    return [
        Fold(np.flatnonzero(moment < start), np.flatnonzero((moment >= start) & (moment < stop)))
        for start, stop in pairwise([*starts, distinct.size])
    ]


def mean_and_error(scores: Sequence[float], folds: Sequence[Fold]) -> tuple[float, float]:
    """Return the mean of the folds that have a score, and its standard error.

    Folds that test the same rows again do not shrink the error.
    """
    known = np.array([score for score in scores if not np.isnan(score)])
    if known.size < 2:
        return (float(known[0]) if known.size else np.nan), np.nan
    tested = np.concatenate([fold.test for fold in folds])
    independent = known.size * np.count_nonzero(np.bincount(tested)) / tested.size
    return float(known.mean()), float(known.std(ddof=1) / np.sqrt(independent))


def _copies(table: MemoryTable) -> Integers | None:
    """Number equal rows alike, unless there are none or the table is so narrow that rows recur."""
    columns = np.arange(table.n_columns)
    for hashed in (columns[:_COLUMNS_PROBED], columns):  # a few columns mostly settle it
        hashes = row_hashes(table, hashed, 0)
        if not repeated_values(hashes).size:
            return None
    _, first, labels = np.unique(hashes, True, True)
    values = table.values(columns, first[:_ROWS_PROBED])
    log_chance = sum(
        np.log(np.square(np.unique(column, return_counts=True)[1] / column.size).sum())
        for column in values
    )
    return labels if first.size * np.exp(log_chance) < _ACCIDENTAL_COPIES else None
