"""Finds columns that alone nearly give the target away."""

import shlex

import numpy as np

from roughcut.arrays import Array, Floats, Integers
from roughcut.methods.auto.features import Ranked
from roughcut.methods.auto.rows import WeightedRows
from roughcut.table.schema import Name

# Shares of the target's variance. Honest predictors of a numeric target often pass the first.
_CLASS_LEAK, _NUMERIC_LEAK = 0.8, 0.9
_MOST_SUSPECTS = 20
_LEAST_ROWS = 30
_ROWS_PER_CELL = 3


def leak_warnings(
    ranked: Ranked, data: WeightedRows, strength: Floats, names: list[Name]
) -> list[str]:
    """Warn of each leak among the columns of the greatest ``strength``."""
    if data.size < _LEAST_ROWS:
        return []
    alpha = _CLASS_LEAK if data.n_classes else _NUMERIC_LEAK
    suspects = np.argsort(-strength, kind="stable")[:_MOST_SUSPECTS]
    warnings = []
    for column in suspects[strength[suspects] > 0.1 * data.null_loss].tolist():
        missing = np.isnan(ranked.values[column])
        by_missing = _explained(missing.astype(np.intp), data) if missing.any() else 0
        share = (
            by_missing if by_missing >= alpha else _explained(_cells(ranked, column, data), data)
        )
        if share >= alpha:
            name = names[column]
            warnings.append(
                f"Column {name!r} alone nearly gives the target away: its "
                f"{'missing ' * (by_missing >= alpha)}values explain {share:.0%} of it. If it is "
                f"not known when you predict, it is a leak: pass exclude=[{name!r}], or "
                f"--exclude {shlex.quote(str(name))}."
            )
    return warnings


def _cells(ranked: Ranked, column: int, data: WeightedRows) -> Integers:
    """Cut a column finely, and finest where a rare class lies."""
    levels = np.unique(ranked.values[column], return_inverse=True)[1]
    n_cells = max(int(2 * data.size**0.5), data.n_classes)
    if ranked.nominal[column] or levels.max() < n_cells:
        return levels
    sizes = np.bincount(data.classes)
    if sizes.size > 1:  # a rare row that is alone in its cell has none to be predicted from
        n_cells = min(n_cells, sizes.size * max(int(np.sort(sizes)[-2]) // _ROWS_PER_CELL, 1))
    balanced = np.bincount(levels, 1 / sizes[data.classes])
    cells = ((np.cumsum(balanced) - balanced / 2) / balanced.sum() * n_cells).astype(np.intp)
    return np.where(np.isnan(ranked.values[column]), n_cells, cells[levels])


def _explained(cells: Integers, data: WeightedRows) -> float:
    """Return the share of squared error saved by predicting a row from other groups in its cell."""
    own_group = np.unique(cells * (data.groups.max() + 1) + data.groups, return_inverse=True)[1]
    left_out = 1 if data.grouped else 1 / data.repeats

    def from_others(values: Floats) -> Array:
        weighted = values * data.row_weight
        return (
            np.bincount(cells, weighted)[cells]
            - left_out * np.bincount(own_group, weighted)[own_group]
        )

    others = from_others(np.ones(cells.size)) + 1e-6
    errors = total = 0.0
    common = np.argsort(-data.shares, kind="stable")[: 1 if data.n_classes == 2 else 20]
    for outcome in (
        [data.classes == label for label in common] if data.n_classes else [data.outcome]
    ):
        centred = outcome - np.average(outcome, weights=data.row_weight)
        errors += float(data.row_weight @ (centred - from_others(centred) / others) ** 2)
        total += float(data.row_weight @ centred**2)
    return float(1 - errors / max(total, 1e-12))
