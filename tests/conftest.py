import json
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from roughcut.cli.app import main

_CONVERTERS = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "pyarrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
}


@pytest.fixture(params=_CONVERTERS)
def in_library(request):
    """Turn a pandas frame into each library's frame in turn."""
    return _CONVERTERS[request.param]


@pytest.fixture
def raw_table():
    """A messy table whose class follows ``income`` and ``plan``."""
    rng = np.random.default_rng(0)
    n = 600
    income, plan = rng.normal(50, 10, n), rng.choice(["basic", "plus", "None"], n)
    words = ["late", "paid", "called", "moved", "ok", "sent", "form", "bank"]
    frame = pd.DataFrame(
        {
            "row": np.arange(n) + 1000,
            "ref": [f"C{number:05}" for number in rng.permutation(n)],
            "remark": [" ".join(rng.choice(words, 7)) for _ in range(n)],
            "income": np.where(rng.random(n) < 0.03, np.nan, income),
            "plan": plan,
            "plan_code": pd.Series(plan).map({"basic": 7, "plus": 3, "None": 5}),
            "spend": income + rng.normal(0, 6, n),
            "noise": rng.normal(size=n),
            "member": rng.random(n) < 0.5,
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(999, size=n), "D"),
            "site": "north",
        }
    )
    risk = (income - 50) / 4 + 3 * (plan == "plus") - 1 + rng.logistic(size=n)
    return frame, pd.Series(np.where(risk > 0, "yes", "no"), name="left")


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def eager_threads(monkeypatch):
    """Share out even the least work, and fail unless a second thread was then started."""
    pools = []

    def start(*arguments):
        pools.append(ThreadPoolExecutor(*arguments))
        return pools[-1]

    monkeypatch.setattr("roughcut.kernels.workers._LEAST_PARALLEL_WORK", 0)
    monkeypatch.setattr("roughcut.kernels.workers.ThreadPoolExecutor", start)
    yield
    assert pools, "The table is too small to be cut into tasks."
