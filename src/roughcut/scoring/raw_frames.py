"""Serves a pipeline that encodes columns itself, and so wants them by name and type."""

from importlib.util import find_spec
from typing import Any

import numpy as np
import polars as pl
from sklearn.compose import ColumnTransformer

from roughcut.sources.frames import to_pandas
from roughcut.table.schema import Kind, Schema, as_list
from roughcut.table.table import MemoryTable


def wants_raw_frame(model: Any) -> bool:
    """Tell whether a model picks or encodes columns by itself."""
    return any(
        isinstance(part, ColumnTransformer) or type(part).__name__.endswith("Encoder")
        for part in _parts(model)
    )


def raw_frame(table: MemoryTable, columns: list[int]) -> Any:
    """Return columns with their labels and dates: in pandas if that is installed, else polars."""
    schema, series = table.schema, []
    for column, values in zip(columns, table.values(columns), strict=True):
        own = pl.Series(str(schema.names[column]), values, nan_to_null=True)
        if schema.kinds[column] in (Kind.CATEGORY, Kind.ORDERED):
            own = pl.Series(own.name, schema.labels[column]).gather(own.cast(pl.Int64))
        elif schema.kinds[column] == Kind.DATE:
            own = (own * 1e6).cast(pl.Int64).cast(pl.Datetime("us"))
        series.append(own)
    return to_pandas(pl.DataFrame(series)) if find_spec("pandas") else pl.DataFrame(series)


def for_columns(model: Any, schema: Schema, columns: list[int]) -> None:
    """Strike the columns that are not among ``columns`` from each ColumnTransformer's lists."""
    present = {key: str(schema.names[j]) for j in columns for key in (j, schema.names[j])}

    def narrowed(wanted: Any) -> Any:
        if callable(wanted):
            return wanted
        if isinstance(wanted, slice) or np.asarray(wanted).dtype == bool:
            wanted = np.arange(len(schema.names))[wanted].tolist()
        return [present[key] for key in as_list(wanted) if key in present]

    for part in _parts(model):
        if isinstance(part, ColumnTransformer):
            part.transformers = [(*step, narrowed(wanted)) for *step, wanted in part.transformers]


def _parts(model: Any) -> list[Any]:
    return [model, *model.get_params().values()]
