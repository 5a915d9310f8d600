"""Time ``read_table`` against polars when that is told every column's type.

python -m benchmarks.reading [--megabytes 500]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import print_table, timed
from roughcut import read_table

BLOCK_ROWS = 100_000


def numbers(rng, n_rows, n_columns):
    """Return normal draws with six decimals, and a class."""
    frame = pl.DataFrame(rng.normal(size=(n_rows, n_columns)).round(6), orient="row")
    return frame.with_columns(y=rng.integers(2, size=n_rows))


def mixed(rng):
    """Return a key, a date, four categories, four counts, ten measurements and a class."""
    words = np.array(["north", "south", "east", "west", "unknown", "abroad"])
    return numbers(rng, BLOCK_ROWS, 10).with_columns(
        key=pl.Series([f"C{x:x}" for x in rng.integers(2**40, size=BLOCK_ROWS)]),
        day=pl.Series(rng.integers(18_000, 20_000, BLOCK_ROWS)).cast(pl.Date),
        **{f"count_{j}": rng.integers(10 ** (j + 1), size=BLOCK_ROWS) for j in range(4)},
        **{f"place_{j}": rng.choice(words, BLOCK_ROWS) for j in range(4)},
    )


def measure(path, job, block, megabytes, goal, commas=False):
    """Write a block again and again up to a size, and time both readers in turn."""
    form = {"separator": ";", "decimal_comma": True} if commas else {}
    block.write_csv(path, **form)
    rows = block.write_csv(include_header=False, **form).encode()
    with path.open("ab") as file:
        while file.tell() < megabytes * 1e6:
            file.write(rows)
    readers = (lambda: pl.read_csv(path, schema=block.schema, **form), lambda: read_table(path))
    assert readers[0]().equals(readers[1]())
    rounds = [[timed(read, 1, warm=False)[0] for read in readers] for _ in range(3)]
    peer, ours = np.min(rounds, axis=0)
    verdict = f"{goal:g}x" if ours / peer <= goal else f"{goal:g}x, **missed**"
    size = f"{path.stat().st_size / 1e6:.0f} MB"
    return job, size, f"{peer:.3g} s", f"{ours:.3g} s", f"{ours / peer:.2f}x", verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500)
    size, rng = parser.parse_args().megabytes, np.random.default_rng(0)
    incomplete = numbers(rng, BLOCK_ROWS, 20).select("y", pl.exclude("y").pipe(_with_missing))
    jobs = [
        ("21 columns of numbers", numbers(rng, BLOCK_ROWS, 20), size, 1.5),
        ("The same with missing values", incomplete, size, 1.5),
        ("The same with decimal commas", incomplete, size, 1.5, True),
        ("21 mixed columns", mixed(rng), size, 1.5),
        ("100 x 20,000 numbers", numbers(rng, 100, 20_000), 0, 2),
        ("100 x 20,000 counts", pl.DataFrame(rng.poisson(20, (100, 20_000)), orient="row"), 0, 2),
    ]
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ("Table", "Size", "polars, given the types", "`read_table`", "Ratio", "At most"),
            (measure(Path(folder, "table.csv"), *job) for job in jobs),
        )


def _with_missing(column):
    return pl.when(column < 1.5).then(column)


if __name__ == "__main__":
    main()
