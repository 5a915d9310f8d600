"""Runs rows through decision trees."""

from roughcut.arrays import Floats, Integers
from roughcut.kernels.jit import kernel


@kernel
def add_leaves(
    rows: Floats, roots: Integers, terms: Integers, values: Floats, right: Integers, out: Floats
) -> None:
    """Add to ``out`` the value of the leaf that each row reaches in each tree.

    A node with a term sends a row to the next node if that term is at most its value, and else to
    its ``right`` one. A leaf has the term -1.
    """
    for row in range(rows.shape[0]):
        total = 0.0
        for root in roots:
            node = root
            while terms[node] >= 0:
                node = node + 1 if rows[row, terms[node]] <= values[node] else right[node]
            total += values[node]
        out[row] += total
