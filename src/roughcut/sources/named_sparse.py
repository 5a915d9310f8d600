"""A sparse matrix whose columns have names, as a libsvm file is read."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from roughcut.errors import InputError
from roughcut.sources.column import Column, blank_codes
from roughcut.sources.sparse import by_columns
from roughcut.table.schema import Kind


class NamedSparse(csr_array):
    """A SciPy sparse array with ``columns``, which estimators take as they take a frame's."""

    columns: list[Any] | None = None

    @classmethod
    def of(cls, matrix: Any, columns: list[Any]) -> Self:
        """Give names to a matrix's columns."""
        named = cls(matrix)
        named.columns = columns
        return named

    def with_missing(self, codes: Mapping[Any, Sequence[Any]]) -> Self:
        """Return the matrix with each column's ``codes`` as NaN."""
        names = self.columns or []
        own = {j: codes[name] for j, name in enumerate(names) if codes.get(name)}
        if any(
            np.isnan(blank_codes(Column(Kind.NUMBER, np.zeros(1)), x).values) for x in own.values()
        ):
            raise InputError("In a sparse file, 0 cannot be the code for a missing value.")
        return self.of(by_columns(self, own), names) if own else self

    def to_polars(self) -> pl.DataFrame:
        """Return the table as a dense frame."""
        return pl.DataFrame(self.toarray(order="F"), self.columns, orient="row")
