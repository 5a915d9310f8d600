"""The record of how a file was read, which every result shows."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from roughcut.errors import unknown_column
from roughcut.sources.cells.options import loose_name as loose_name


@dataclass(frozen=True)
class Record:
    """How a file was read. ``form`` and ``notes`` are phrases and sentences for people."""

    name: str
    format: str
    n_rows: int | None  # None while a streamed file has not been counted
    kinds: dict[str, str]
    form: list[str] = field(default_factory=list)
    skipped_lines: int = 0
    notes: list[str] = field(default_factory=list)
    # For ``apply``: whether it had a header, and under that rows such as units or totals.
    has_header: bool = True
    has_annotations: bool = False
    skipped_columns: int = 0

    def find(self, name: str, option: str) -> str:
        """Return the column that an option means, whatever its letter case or outer spaces."""
        if name in self.kinds:
            return name
        alike = [other for other in self.kinds if loose_name(other) == loose_name(name)]
        if len(alike) != 1:
            raise unknown_column(name, self.kinds, f"named in {option}")
        return alike[0]

    def summary(self) -> dict[str, Any]:
        """Return the record as JSON data."""
        return {
            "name": self.name,
            "format": self.format,
            "form": self.form,
            "rows": self.n_rows,
            "columns": len(self.kinds),
            "kinds": self.kinds,
            "skipped_lines": self.skipped_lines,
            "skipped_columns": self.skipped_columns,
            "notes": self.notes,
        }

    def sentences(self) -> list[str]:
        """Return the record in words."""
        rows = "" if self.n_rows is None else f"{self.n_rows:,} rows, "
        kinds = ", ".join(f"{n:,} {kind}" for kind, n in Counter(self.kinds.values()).most_common())
        skipped = f", {self.skipped_lines:,} line(s) skipped" if self.skipped_lines else ""
        skipped += f", {self.skipped_columns:,} column(s) left out" if self.skipped_columns else ""
        return [
            f"Read {self.name} ({', '.join([self.format, *self.form])}): "
            f"{rows}{len(self.kinds):,} columns ({kinds}){skipped}.",
            *self.notes,
        ]
