"""The same rows as a lazy table, cut into parts at will."""

from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
from polars.io.plugins import register_io_source

from roughcut.sources.frames import take_named


def as_dask(frame, cuts):
    import dask.dataframe as dd

    pieces = [frame.iloc[start:stop] for start, stop in pairwise([0, *cuts, len(frame)])]
    return dd.from_map(lambda number: pieces[number], range(len(pieces)), meta=frame.iloc[:0])


def as_stream(frame, cuts, passes=None):
    """Return a LazyFrame that notes in ``passes`` the columns of each query over its rows."""
    whole = pl.from_pandas(frame)
    whole.columns = list(frame.columns)

    def batches(columns, predicate, n_rows, batch_size):
        if passes is not None and n_rows is None:
            passes.append(columns or whole.columns)
        rows = take_named(whole, columns or whole.columns).head(n_rows or len(whole))
        for start, stop in pairwise([0, *cuts, len(whole)]):
            yield rows[start:stop]

    return register_io_source(batches, schema=whole.schema)


def discrete_table(n=6000, seed=0):
    """Every kind of discrete column, sorted by a class set by ``plan``, ``age`` and a XOR."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "row": np.arange(n),
            "ref": [f"C{number:06}" for number in rng.permutation(n)],
            "plan": rng.choice(["basic", "plus", "max"], n),
            "age": np.where(rng.random(n) < 0.05, np.nan, rng.binomial(80, 0.5, n)),
            "left": rng.integers(2, size=n),
            "right": rng.random(n) < 0.5,
            "town": rng.choice([f"t{number}" for number in range(400)], n),
            "shop": rng.choice([f"s{number}" for number in range(500)], n),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(30, size=n), "D"),
            "site": "north",
        }
    )
    frame["plan_code"] = frame["plan"].map({"basic": 7, "plus": 3, "max": 5})
    frame["age_again"] = frame["age"]
    risk = (frame["age"].fillna(40) - 40) / 3 + 2 * (frame["plan"] == "plus") + rng.logistic(size=n)
    risk += 3 * (frame["left"] != frame["right"])
    frame["y"] = np.where(risk > 2, "yes", "no")
    frame = frame.sort_values("y", kind="stable", ignore_index=True)
    frame.loc[n - 2 :, ["plan", "plan_code"]] = ["rare", 9]
    frame.loc[:40, "town"] = None
    frame.loc[5:9, "y"] = None
    return frame
