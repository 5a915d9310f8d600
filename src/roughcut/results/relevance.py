"""How each column is related to the target, as plain data."""

from typing import NamedTuple


class ColumnRelevance(NamedTuple):
    """One column's test and effect sizes; None where a figure does not apply.

    ``shape`` names the strongest part of the test, and ``mutual_information`` is in bits.
    """

    p_value: float | None = None
    q_value: float | None = None
    mutual_information: float | None = None
    auc: float | None = None
    information_value: float | None = None
    shape: str | None = None
