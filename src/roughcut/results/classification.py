"""What a classifier has learnt, and how well, as plain data."""

from dataclasses import dataclass
from typing import NamedTuple

from roughcut.table.schema import Label


@dataclass(frozen=True)
class Rule:
    """A row that meets all ``conditions``, and no earlier rule, gets the ``label``.

    ``support`` counts the training rows behind the rule, and ``confidence`` is the share of them
    that have the label. The last rule of a list has no conditions.
    """

    conditions: tuple[str, ...]
    label: Label
    support: int
    confidence: float

    @property
    def premise(self) -> str:
        """Join the conditions."""
        return " and ".join(self.conditions) or "otherwise"

    def __str__(self) -> str:
        start = f"if {self.premise} then" if self.conditions else self.premise
        figures = f", confidence {self.confidence:.2f}" if self.support else ""
        return f"{start} {self.label} (support {self.support:,}{figures})"


class Pattern(NamedTuple):
    """So many training ``rows`` of one class share these ``intervals``."""

    intervals: str
    label: Label
    rows: int


class Accuracy(NamedTuple):
    """The share right of ``n_rows`` held out, and that of always naming the ``commonest`` class."""

    accuracy: float
    standard_error: float
    commonest: float
    n_rows: int
