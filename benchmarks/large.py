"""``roughcut select`` on a Parquet file larger than it may hold, beside polars' streaming sum.

    python -m benchmarks.large FOLDER [--rows N] [--method NAME]

The tables are written to FOLDER if they are not there yet; the larger takes 8 GB.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from benchmarks.common import print_table

N_COLUMNS = 50
PLANTED = {"x3", "x11", "x24", "x38", "x47"}
SUM = """
import sys, time, polars as pl
start = time.perf_counter()
pl.scan_parquet(sys.argv[1]).select(pl.all().sum()).collect(engine="streaming")
print(time.perf_counter() - start)
"""


def block(n_rows, seed):
    """Normal columns, of which five set the class: three in a line, one bent and one stepped."""
    rng = np.random.default_rng(seed)
    x = {f"x{j}": rng.standard_normal(n_rows) for j in range(N_COLUMNS)}
    risk = 1.5 * x["x3"] - x["x11"] + 0.7 * x["x24"] + (x["x38"] ** 2 - 1) + np.sign(x["x47"])
    return pl.DataFrame(x | {"y": (risk + rng.logistic(size=n_rows) > 0).astype(np.int8)})


def write(path, n_rows):
    def blocks(*_):
        for start in range(0, n_rows, 250_000):
            yield block(min(250_000, n_rows - start), start)

    draft = path.with_suffix(".part")
    path.parent.mkdir(parents=True, exist_ok=True)
    register_io_source(blocks, schema=block(1, 0).schema).sink_parquet(draft)
    draft.rename(path)


def run(*arguments):
    """Return a Python process's seconds, peak memory in GB and output."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE)
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9, output


def measure(path, n_rows, options):
    # The sum is timed inside its process, so start-up counts against us alone.
    sum_seconds = min(float(run("-c", SUM, path)[2]) for _ in range(2))
    command = ("-m", "roughcut", "select", path, "--target", "y", "--json", *options)
    seconds, peak, output = min(run(*command) for _ in range(2))
    result = json.loads(output)
    assert result["rows"] == n_rows
    assert set(result["selected"]) == PLANTED, result["selected"]
    times = f"{sum_seconds:.2f} s", f"{seconds:.2f} s", f"{seconds / sum_seconds:.1f}x"
    return f"{n_rows:,} x {N_COLUMNS}", *times, f"{peak:.2f} GB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000_000, 20_000_000])
    given, options = parser.parse_known_args()  # the others go to select
    paths = {n_rows: given.folder / f"planted-{n_rows}.parquet" for n_rows in given.rows}
    for n_rows, path in paths.items():
        if not path.exists():
            # In a process of its own, or its memory would count in the peaks of those to come.
            run("-c", f"from benchmarks.large import *; write(Path({str(path)!r}), {n_rows})")
    print_table(
        ("Table", "polars' sum", "`roughcut select`", "Ratio", "Peak memory"),
        (measure(path, n_rows, options) for n_rows, path in paths.items()),
    )


if __name__ == "__main__":
    main()
