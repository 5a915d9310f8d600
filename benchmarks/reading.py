"""Time ``read_table`` against the library that parses each format.

python -m benchmarks.reading csv [--megabytes 200]
python -m benchmarks.reading formats [--rows 100000]
"""

import argparse
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyreadstat
from sklearn.datasets import dump_svmlight_file, load_svmlight_file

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


def compare(job, path, peer, **options):
    """Time both readers in turn, and return a row of the table."""
    readers = (peer, lambda: read_table(path, **options))
    rounds = [[timed(read, 1, warm=False)[0] for read in readers] for _ in range(3)]
    theirs, ours = np.min(rounds, axis=0)
    size = f"{path.stat().st_size / 1e6:.0f} MB"
    return job, size, f"{theirs:.3g} s", f"{ours:.3g} s", f"{ours / theirs:.2f}x"


def measure_csv(path, job, block, megabytes, form=None, last_row=""):
    """Write a block again and again up to a size. polars is told every column's type."""
    form = form or {}
    block.write_csv(path, **form)
    rows = block.write_csv(include_header=False, **form).encode()
    with path.open("ab") as file:
        while file.tell() < megabytes * 1e6:
            file.write(rows)
        file.write(last_row.encode())
    peer = partial(pl.read_csv, path, schema=block.schema, **form)
    peer = partial(peer, null_values="NA") if last_row else peer
    assert peer().equals(read_table(path))
    return compare(job, path, peer)


def csv_rows(path, size, rng):
    incomplete = numbers(rng, BLOCK_ROWS, 20).select("y", pl.exclude("y").pipe(_with_missing))
    commas = {"separator": ";", "decimal_comma": True}
    for job in [
        ("21 columns of numbers", numbers(rng, BLOCK_ROWS, 20), size),
        ("The same with missing values", incomplete, size),
        ("The same with decimal commas", incomplete, size, commas),
        ("21 mixed columns", mixed(rng), size),
        ("100 x 20,000 numbers", numbers(rng, 100, 20_000), 0),
        ("100 x 20,000 counts", pl.DataFrame(rng.poisson(20, (100, 20_000)), orient="row"), 0),
        ("Numbers, and NA only in the last row", incomplete, size / 4, None, "0" + ",NA" * 20),
    ]:
        yield measure_csv(path, *job)
        if job[1].width > 1000:
            yield compare("The same, polars finding the types", path, partial(pl.read_csv, path))


def format_rows(path, n_rows, rng):
    table = numbers(rng, n_rows, 20).rename(lambda name: name.replace("column_", "x"))
    table = table.with_columns(place=rng.choice(["north", "south", "east"], n_rows))
    table.write_ndjson(path)
    yield compare("JSON Lines", path, partial(pl.read_ndjson, path, infer_schema_length=None))
    yield compare("The same, polars seeing 100 lines' keys", path, partial(pl.read_ndjson, path))
    labels = {"variable_value_labels": {"y": {0: "no", 1: "yes"}}}
    for job, write, read, options in [
        ("SPSS", pyreadstat.write_sav, pyreadstat.read_sav, labels),
        ("Stata", pyreadstat.write_dta, pyreadstat.read_dta, labels),
        ("SAS transport", pyreadstat.write_xport, pyreadstat.read_xport, {}),
    ]:
        write(table, path, **options)
        yield compare(job, path, partial(read, path, output_format="polars"))
    values = table.drop("y", "place").to_numpy()
    dump_svmlight_file(values * (values > 0), table["y"], str(path), zero_based=False)
    yield compare("libsvm", path, partial(load_svmlight_file, path))
    genes = numbers(rng, 20_000, 100).drop("y")
    genes.insert_column(0, pl.Series("gene", [f"g{i}" for i in range(20_000)])).write_csv(path)

    def turned():
        return pl.read_csv(path).transpose(include_header=True, column_names="gene")

    yield compare("20,000 x 100 with --transpose", path, turned, transpose=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["csv", "formats"])
    parser.add_argument("--megabytes", type=int, default=200)
    parser.add_argument("--rows", type=int, default=100_000)
    given, rng = parser.parse_args(), np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")
        if given.what == "csv":
            rows = csv_rows(path, given.megabytes, rng)
        else:
            rows = format_rows(path, given.rows, rng)
        print_table(("Table", "Size", "Its library", "`read_table`", "Ratio"), rows)


def _with_missing(column):
    return pl.when(column < 1.5).then(column)


if __name__ == "__main__":
    main()
