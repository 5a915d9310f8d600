"""Names the columns that a command adds to the rows that it writes."""

from collections.abc import Collection
from itertools import count


def free_name(wanted: str, taken: Collection[str]) -> str:
    """Return the name, with a number if a column has it already."""
    names = (f"{wanted}_{number}" if number > 1 else wanted for number in count(1))
    return next(name for name in names if name not in taken)
