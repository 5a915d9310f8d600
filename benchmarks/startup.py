"""The first minute: starting the command, the very first run, and one row through transform.

Usage: python -m benchmarks.startup [--python PATH]

``--python`` names the interpreter whose commands are timed. scikit-learn imports pandas where it
is installed, so an environment with only the required packages is the harder case.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_breast_cancer
from sklearn.feature_selection import SelectKBest

from benchmarks.common import print_table, timed
from roughcut import AutoSelector, StandInSelector

HEADERS = ("Job", "Beside", "Its time", "Ours", "Ours over its")


def row(job, peer, peer_seconds, our_seconds):
    ratio = our_seconds / peer_seconds
    times = (
        f"{1000 * seconds:.3g} ms" if seconds < 0.5 else f"{seconds:.2f} s"
        for seconds in (peer_seconds, our_seconds)
    )
    return job, peer, *times, f"{ratio:.2f}x"


def command_rows(python, folder, frame):
    path = folder / "wdbc.csv"
    frame.to_csv(path, index=False)
    # Without bytecode on disk, every import would be timed with its parsing.
    settings = {name: x for name, x in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}

    def run(*arguments, cache="warm"):
        environment = settings | {"NUMBA_CACHE_DIR": str(folder / cache)}
        return subprocess.run(
            [python, *arguments], env=environment, capture_output=True, text=True, check=True
        )

    typer, _ = timed(partial(run, "-c", "import typer"))
    ours, _ = timed(partial(run, "-m", "roughcut", "--help"))
    yield row("`roughcut --help`", "`import typer`", typer, ours)

    select = partial(run, "-m", "roughcut", "select", path, "--target", "target")
    peer = "`import sklearn.feature_selection`"
    sklearn, _ = timed(partial(run, "-c", peer.strip("`")))
    warm_seconds, warm = timed(select)
    yield row("`select` on WDBC, warm", peer, sklearn, warm_seconds)
    first_seconds, first = timed(partial(select, cache="empty"), repeats=1, warm=False)
    assert first.stdout == warm.stdout
    assert "Compiling" in first.stderr
    assert not warm.stderr
    yield row("`select` on WDBC, first run", peer, sklearn, first_seconds)


def transform_rows(X, y):
    for library, table in (("array", X.to_numpy()), ("pandas", X), ("polars", pl.from_pandas(X))):
        one = table[:1]
        for selector in (AutoSelector(), StandInSelector(AutoSelector())):
            selector.fit(table, y)
            peer = SelectKBest(k=len(selector.selected_)).fit(table, y)
            assert np.shape(selector.transform(one)) == peer.transform(one).shape
            theirs, ours = (
                min(timeit.repeat(partial(fitted.transform, one), number=100)) / 100
                for fitted in (peer, selector)
            )
            job = f"One row through `{type(selector).__name__}`, {library}"
            yield row(job, "`SelectKBest`", theirs, ours)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable)
    python = parser.parse_args().python
    wdbc = load_breast_cancer(as_frame=True)
    with tempfile.TemporaryDirectory() as folder:
        commands = list(command_rows(python, Path(folder), wdbc.frame))
    print_table(HEADERS, [*commands, *transform_rows(wdbc.data, wdbc.target)])
