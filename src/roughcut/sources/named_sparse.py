"""A sparse matrix whose columns have names, as a libsvm file is read."""

from typing import Any, Self

import polars as pl
from scipy.sparse import csr_array


class NamedSparse(csr_array):
    """A SciPy sparse array with ``columns``, which estimators take as they take a frame's."""

    columns: list[Any] | None = None

    @classmethod
    def of(cls, matrix: Any, columns: list[Any]) -> Self:
        """Give names to a matrix's columns."""
        named = cls(matrix)
        named.columns = columns
        return named

    def to_polars(self) -> pl.DataFrame:
        """Return the table as a dense frame."""
        return pl.DataFrame(self.toarray(order="F"), self.columns, orient="row")
