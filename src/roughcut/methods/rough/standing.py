"""How the kept columns' dependency stands beside that of all columns."""

from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from roughcut.arrays import Integers
from roughcut.methods.base import Selector
from roughcut.table.table import MemoryTable, Table, all_rows


class Standing(NamedTuple):
    """The ``dependency`` of the kept columns and of all, and whether they do all that those do."""

    dependency: float
    full_dependency: float
    exact: bool

    def note(self, remedy: str, *, binned: bool = False) -> str:
        """Put it in words. ``remedy`` has the settings that lead to an exact reduct."""
        digits = next((x for x in range(2, 10) if len({round(y, x) for y in self[:2]}) > 1), 2)
        figures = (
            f"The dependency{' on binned values' * binned} is {self.dependency:.{digits}f}, "
            f"against {self.full_dependency:.{digits}f} with all usable columns"
        )
        if self.exact:
            return f"{figures}."
        return f"{figures}, so this is an approximate reduct. For an exact one, set {remedy}."


class RoughSelector(Selector):
    """A selector whose result's details hold a ``Standing``."""

    def fit_table(self, table: Table) -> Self:
        """Choose columns of a table that was read before, and measure them on all its rows.

        Parameters
        ----------
        table : Table
            As ``open_table`` returns it.

        Returns
        -------
        self
            The fitted estimator.
        """
        result = super().fit_table(table).result_
        if result.usable:
            # The search itself may have seen fewer rows, as copies are no evidence.
            kept = np.searchsorted(result.usable, result.kept).tolist()
            details, notes = self._appraise(all_rows(table), np.array(result.usable), kept)
            self._adopt(
                replace(result, details=result.details | details, notes=notes + result.notes)
            )
        return self

    def _appraise(
        self, table: MemoryTable, columns: Integers, kept: list[int]
    ) -> tuple[dict[str, Any], list[str]]:
        """Return details and notes on the places ``kept`` among ``columns``."""
        raise NotImplementedError

    @property
    def dependency_(self) -> float:
        """Return the mean positive region under the kept columns."""
        return self._fitted("result_").details.get("dependency", float("nan"))

    @property
    def full_dependency_(self) -> float:
        """Return the mean positive region under all usable columns."""
        return self._fitted("result_").details.get("full_dependency", float("nan"))

    def _remedy(self, **exact: object) -> str:
        """Spell those of the settings for an exact reduct that this selector lacks."""
        wanted = exact | {"stop": "full", "n_features": None}
        return " and ".join(f"{x}={y}" for x, y in wanted.items() if getattr(self, x) != y)
