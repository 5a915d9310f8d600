"""How often ``check`` is right on real tables, and what ``apply`` costs beside polars.

python -m benchmarks.production checks --data DIR
python -m benchmarks.production {speed,memory}
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.common import print_table, run_part
from benchmarks.quality_peers import is_text
from benchmarks.stand_ins import real_tables
from roughcut import InformationSelector

N_KEPT, BATCHES = 10, 5
FACTORS = (1000, 100, 10, 0.1, 0.01, 0.001)
N_COLUMNS, N_ROWS = 20, 2_000_000
POLARS = """
import sys, polars as pl
source, output, *kept = sys.argv[1:]
rows = (pl.scan_csv if source.endswith("csv") else pl.scan_parquet)(source).select(kept)
(rows.sink_csv if output.endswith("csv") else rows.sink_parquet)(output)
"""


def checks(folder):
    """Fit on half of each table, and check the other half, whole and in batches of 25 rows."""
    flagged, rng = defaultdict(list), np.random.default_rng(0)
    for _, X, y in real_tables(Path(folder)):
        half = len(X) // 2
        selector = InformationSelector(n_features=N_KEPT).fit(X[:half], y[:half])
        rest = X[half:][selector.get_feature_names_out()]
        text = is_text(rest)
        small = [rest.sample(min(25, len(rest)), random_state=rng) for _ in range(BATCHES)]
        for size, rows in [("half", rest), *(("25", batch) for batch in small)]:
            numbers, labels = rows.loc[:, ~text].astype(float), rows.loc[:, text]
            relabelled = labels.astype(object).map(lambda x: f"new {x}", na_action="ignore")
            changes = [("sound", rows), ("blanked", rows.assign(**dict.fromkeys(rows, np.nan)))]
            changes += [("relabelled", relabelled)]
            changes += [(f"times {factor:g}", numbers * factor) for factor in FACTORS]
            for change, changed in changes:
                if changed.shape[1]:
                    status = selector.check(changed)["status"]
                    flagged[change, size] += status[status != "absent"].tolist()

    def figures(statuses):
        statuses = np.array(statuses)
        shares = np.mean(statuses != "ok"), np.mean(statuses == "broken")
        return f"{statuses.size:,}", *(f"{share:.1%}" for share in shares)

    changes = dict.fromkeys(change for change, _ in flagged)
    print_table(
        ["Columns", "Checked, half", "Flagged", "Broken", "Checked, 25 rows", "Flagged", "Broken"],
        ([x, *figures(flagged[x, "half"]), *figures(flagged[x, "25"])] for x in changes),
    )


def _write_case(folder, n_rows):
    """Write a table as CSV and Parquet, and a selector of half its columns; name those."""
    rng = np.random.default_rng(0)
    columns = {f"x{j}": rng.normal(50, 10, n_rows).round(3) for j in range(N_COLUMNS - 4)}
    columns |= {f"n{j}": rng.integers(1000, size=n_rows) for j in range(2)}
    plans = pl.Series(["basic", "plus", "pro", "team"])
    columns |= {f"c{j}": plans.gather(rng.integers(4, size=n_rows)) for j in range(2)}
    table = pl.DataFrame(columns)
    table.write_csv(folder / "new.csv")
    table.write_parquet(folder / "new.parquet")
    kept, seen = table.columns[::2], table.head(5000)
    InformationSelector(n_features=len(kept), keep=kept).fit(seen, seen["x0"] > 50).save(
        folder / "saved.json"
    )
    return kept


def _run(*arguments):
    """Return a new process's seconds, and its peak of private memory in MB (on Linux)."""
    start, peak = time.perf_counter(), 0
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            status = Path(f"/proc/{run.pid}/status")
            lines = status.read_text().splitlines() if os.path.exists(status) else []
            peak = max([peak, *(int(x.split()[1]) for x in lines if x.startswith("RssAnon"))])
            time.sleep(0.01)
    assert not run.returncode
    return time.perf_counter() - start, peak / 1024


def _apply(folder, ending):
    files = folder / "saved.json", folder / f"new.{ending}", "-o", folder / f"out.{ending}"
    return _run("-m", "roughcut", "apply", *files)


def speed():
    """Time whole processes, best of three."""

    def row(folder, kept, ending):
        files = folder / f"new.{ending}", folder / f"out.{ending}"
        peer = min(_run("-c", POLARS, *files, *kept)[0] for _ in range(3))
        ours = min(_apply(folder, ending)[0] for _ in range(3))
        return ending, f"{peer:.2f} s", f"{ours:.2f} s", f"{ours / peer:.2f}x"

    with tempfile.TemporaryDirectory() as name:
        kept = _write_case(Path(name), N_ROWS)
        rows = (row(Path(name), kept, ending) for ending in ("csv", "parquet"))
        print_table([f"{N_ROWS:,} rows", "polars", "apply", "Ratio"], rows)


def memory():
    def row(n_rows):
        with tempfile.TemporaryDirectory() as name:
            _write_case(Path(name), n_rows)
            return f"{n_rows:,}", *(
                f"{_apply(Path(name), x)[1]:.0f} MB" for x in ("csv", "parquet")
            )

    print_table(["Rows", "CSV", "Parquet"], map(row, (N_ROWS // 2, N_ROWS, 2 * N_ROWS)))


if __name__ == "__main__":
    run_part(__doc__, checks=checks, speed=speed, memory=memory)
