"""What a user can say about cells, where they leave doubt."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from roughcut.errors import unknown_column

# Missing values in any column. Other marks are missing among values, but labels among labels.
SURE_MISSING = ("", "?", "#N/A")
USUAL_MISSING = frozenset({"NA", "N/A", "n/a", "NaN", "nan", "null", "NULL", "<NA>"})
# As a key of ``missing_values``.
EVERY_COLUMN = "*"


@dataclass(frozen=True, kw_only=True)
class CellOptions:
    """Whatever is left at None is found from the cells."""

    decimal: str | None = None
    day_first: bool | None = None
    categorical: Sequence[str] = ()
    missing_values: Mapping[str, Sequence[object]] = field(default_factory=dict)
    # Columns that will not be used, so that no doubt about them need stop the reading.
    exclude: Sequence[str] = ()
    # The columns to predict. A KEEL file's other outputs are left out with them.
    targets: Sequence[str] = ()
    # The kinds that columns had at fit, by name. These are not guessed at again.
    kinds: Mapping[str, str] = field(default_factory=dict)
    # What the file at fit settled, by column: the decimal mark, and whether days come first.
    decimals: Mapping[str, str] = field(default_factory=dict)
    days_first: Mapping[str, bool] = field(default_factory=dict)

    def declared(self, columns: Collection[str]) -> dict[str, str]:
        """Return the kinds that are not open to guessing."""
        labelled = names_in(self.categorical, columns) or []
        for name in labelled:
            if name not in columns:
                raise unknown_column(name, columns, "named in --categorical")
        at_fit = ((name, self._name_at_fit(name)) for name in (columns if self.kinds else ()))
        kinds = {name: self.kinds[known] for name, known in at_fit if known in self.kinds}
        return kinds | dict.fromkeys(labelled, "category")

    def matters(self, column: str) -> bool:
        """Tell whether a column will be used."""
        if self.kinds:
            return self._name_at_fit(column) in self.kinds
        return column not in (names_in(self.exclude, [column]) or ())

    def missing_words(self, column: str) -> list[str]:
        """Return the user's own marks for a missing value in a column."""
        codes = self.missing_values.get(column) or self.missing_values.get(
            self._name_at_fit(column)
        )
        return [
            str(x).strip() for x in (*(codes or ()), *self.missing_values.get(EVERY_COLUMN, ()))
        ]

    def decimal_in(self, column: str) -> str | None:
        """Return a column's decimal mark, if the user or the fit has settled it."""
        return self.decimal or self.decimals.get(self._name_at_fit(column))

    def day_first_in(self, column: str) -> bool | None:
        """Tell whether days come first in a column, if the user or the fit has settled that."""
        at_fit = self.days_first.get(self._name_at_fit(column))
        return at_fit if self.day_first is None else self.day_first

    def _name_at_fit(self, column: str) -> str:
        """Return the name in ``kinds`` that a column has, but for letter case and outer spaces."""
        return column if column in self.kinds else self._loose.get(loose_name(column), column)

    @cached_property
    def _loose(self) -> dict[str, str]:
        return {loose_name(name): name for name in self.kinds}


def names_in(given: Sequence[str] | None, columns: Collection[str]) -> list[str] | None:
    """Split repeated, comma-separated names. A column's own commas are left alone."""
    if not given:
        return None
    return [
        name if name in columns else name.strip()
        for entry in given
        for name in ([entry] if entry in columns else entry.split(","))
    ]


def loose_name(text: str) -> str:
    """Return what is left of a name or label without letter case and outer spaces."""
    return text.strip().casefold()
