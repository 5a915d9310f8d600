"""Every public call on awkward shapes, beside a peer or a plain pass over the data.

Usage: python -m benchmarks.shapes [--jobs ...] [--shapes ...] [--libraries ...] [--sizes ...]

Jobs run in a child process under a time and a memory cap. A call that is quick is
repeated and its best time shown. A longer one runs once, after a warm-up on a small table.
"""

import argparse
import os
import tempfile
import time
import warnings
from contextlib import suppress
from functools import lru_cache, partial
from itertools import product
from pathlib import Path
from unittest.mock import patch

from benchmarks.capped import CappedProcess, StoppedError
from benchmarks.common import print_table
from benchmarks.shape_jobs import FROM_FILES, JOBS, PEERS, SHAPES, Case
from roughcut import InputError

SIZES = {"base": (1, 1), "rows": (10, 1), "columns": (1, 10)}
LIBRARIES = ("numpy", "pandas", "polars")
HEADERS = ("Job", "Table", "Ours", "CPU", "Memory", "Peer", "Peer's time", "Ratio")

_case = lru_cache(maxsize=1)(Case)
_warm, _peer_seconds = set(), {}


def _cpu_seconds():
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def _best(call):
    """Return the least seconds of up to five runs, that run's CPU seconds, and the result."""
    runs = []
    while len(runs) < 5 and sum(seconds for seconds, _ in runs) < (2, 0.3)[len(runs) > 1]:
        start, cpu = time.perf_counter(), _cpu_seconds()
        result = call()
        runs.append((time.perf_counter() - start, _cpu_seconds() - cpu))
    return *min(runs), result


def _in_turns(call):
    """Return the best seconds on one thread, and ``_best``'s on all. A first run is the slowest."""
    alone, together = [], []
    for _ in range(3):
        with patch.dict(os.environ, OMP_NUM_THREADS="1"):
            alone.append(_best(call)[0])
        together.append(_best(call)[:2])
    return min(alone), min(together)


def _timed_steps(job, case, wanted, measure=_best):
    """Yield each step's name before it runs, and then its seconds, peer and call, or a refusal."""
    steps, result = JOBS[job](case), None
    with suppress(StopIteration):
        while True:
            step, call, peer = steps.send(result)
            if step == "fit" or not wanted or step in wanted:
                yield step
                try:
                    *seconds, result = measure(call)
                except InputError as error:
                    yield StoppedError(f"refused: {error}")
                    if step == "fit":
                        return
                else:
                    yield *seconds, peer, call


def run_job(job, table, library, wanted, one_thread, folder):
    """In the child: yield the name of what runs next, or the figures of what has just run."""
    warnings.simplefilter("ignore")
    try:
        if (job, table[0]) not in _warm and job != "roughcut":
            _warm.add((job, table[0]))
            small = Case(
                table[0], min(table[1], 3_000), 6, library, Path(tempfile.mkdtemp(dir=folder))
            )
            for _ in _timed_steps(job, small, wanted, lambda call: [call()]):
                yield "warm-up"
        case = _case(*table, library, folder)
        _ = case.csv if job in FROM_FILES else case.X
        for item in _timed_steps(job, case, wanted):
            if not isinstance(item, tuple):
                yield item
                continue
            *seconds, peer, call = item
            if one_thread:
                alone, together = _in_turns(call)
                yield from ((*together, "one thread"), alone)
                continue
            yield *seconds, peer
            if (peer, table) not in _peer_seconds:
                _peer_seconds[peer, table] = _best(partial(PEERS[peer], case))[0]
            yield _peer_seconds[peer, table]
    except Exception as error:
        yield StoppedError(f"failed: {error!r}")


def job_rows(child, job, table, library, *options):
    """Yield a row for each step of a job, or for the one that stopped it."""
    source = "CSV" if job in FROM_FILES else library
    label, step = "{}, {:,} x {:,}, {}".format(*table, source), "set-up"
    start = time.perf_counter()

    def stopped(why):
        note = f"**after {time.perf_counter() - start:.2g} s, {why}**"
        return f"`{job}` {step}", label, note, *[""] * 5

    try:
        for item, added in child.iterate(run_job, job, table, library, *options):
            if isinstance(item, str):
                step, start = item, time.perf_counter()
            elif isinstance(item, StoppedError):
                yield stopped(item)
            elif isinstance(item, tuple):
                seconds, cpu, peer = item
                ours = f"{seconds:.3g} s", f"{cpu:.3g} s", f"{added / 1e6:,.0f} MB"
                name, step = f"`{job}` {step}".removesuffix(" call"), "peer"
            else:
                yield name, label, *ours, peer, f"{item:.3g} s", f"{item / seconds:.2g}x"
    except StoppedError as error:
        yield (name, label, *ours, peer, f"**{error}**", "") if step == "peer" else stopped(error)


def all_rows(arguments, child, folder):
    """Yield the rows of every job that was asked for."""
    for shape, size, library in product(arguments.shapes, arguments.sizes, arguments.libraries):
        table = shape, *(n * times for n, times in zip(SHAPES[shape], SIZES[size], strict=False))
        for job in arguments.jobs:
            if job not in FROM_FILES or library == arguments.libraries[0]:
                yield from job_rows(
                    child, job, table, library, arguments.steps, arguments.one_thread, folder
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS), metavar="JOB")
    parser.add_argument("--steps", nargs="+", help="Only these, such as fit or select.")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--libraries", nargs="+", choices=LIBRARIES, default=["pandas"])
    parser.add_argument(
        "--sizes", nargs="+", choices=SIZES, default=["base"], help="Ten times the rows or columns."
    )
    parser.add_argument(
        "--one-thread", action="store_true", help="Let the peer be the same call on one thread."
    )
    parser.add_argument("--seconds", type=float, default=120, help="The cap on one step.")
    parser.add_argument("--gigabytes", type=float, default=6, help="The cap on the child.")
    arguments = parser.parse_args()
    child = CappedProcess(arguments.seconds, arguments.gigabytes)
    with tempfile.TemporaryDirectory() as folder:
        try:
            print_table(HEADERS, all_rows(arguments, child, Path(folder)))
        finally:
            child.close()
