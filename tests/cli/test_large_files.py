"""The command line streams large files and folders, and fits survive a lost worker."""

import os
import socket

import dask
import numpy as np
import polars as pl
import psutil
import pytest
from distributed import Client, LocalCluster
from polars.testing import assert_frame_equal

from roughcut import AutoSelector, InformationSelector, read_table
from roughcut.progress import listening
from roughcut.sources.stream import _seeks_in_parquet, batches
from tests.lazy import as_dask, as_stream, discrete_table


@pytest.fixture(scope="module")
def frame():
    return pl.from_pandas(discrete_table(3000))


@pytest.fixture
def stream_everything(monkeypatch):
    monkeypatch.setattr("roughcut.files.read._LARGE_BYTES", 0)
    monkeypatch.setattr("roughcut.cli.large._LEAST_STREAMED_ROWS", 0)
    monkeypatch.setattr("roughcut.sources.stream._WINDOW_CELLS", 1)


def verdicts(result):
    return [(x["column"], x["kind"], x["reason"], x["rank"]) for x in result["columns"]]


def was_streamed(result):
    return any("read in parts" in note for note in result["notes"])


@pytest.mark.parametrize(
    ("source", "output"), [("t.csv", "o.parquet"), ("t.parquet", "o.csv"), ("t.csv", "o.csv.gz")]
)
def test_a_large_file_streams_in_and_out(cli, frame, tmp_path, request, source, output):
    source, output = tmp_path / source, tmp_path / output
    frame = frame.with_columns(w=pl.col("row") % 3)
    (frame.write_csv if source.suffix == ".csv" else frame.write_parquet)(source)
    command = ("select", source, "-t", "y", "--weights", "w", "--output", output, "--json")
    expected, written = cli(*command).json, read_table(output)
    request.getfixturevalue("stream_everything")
    found = cli(*command).json
    assert (was_streamed(found), was_streamed(expected)) == (True, False)
    assert verdicts(found) == verdicts(expected)
    assert_frame_equal(read_table(output), written)


def test_a_folder_is_one_table_whose_keys_are_columns(cli, frame, tmp_path):
    folder = tmp_path / "run=1" / "table"
    frame = frame.drop_nulls("y")
    frame.write_parquet(folder, partition_by="y")
    nothing = frame.clear().with_columns(town=None, row=pl.col("row").cast(pl.Int8))
    nothing.write_parquet(folder / "y=no" / "0-empty.parquet")
    (folder / "_SUCCESS").touch()
    (folder / "README.txt").write_text("Not a table.")
    result = cli("select", folder, "-t", "y", "-m", "cmim", "--json").json
    assert result["selected"] == InformationSelector().fit(frame, "y").selected_
    assert [x["column"] for x in result["columns"]] == frame.drop("y").columns
    inside = cli("select", folder, "-t", "y", "-o", folder / "kept.parquet")
    assert (inside.status, "in the input folder" in inside.err) == (2, True)


def test_a_bad_folder_gets_a_clear_error(cli, frame, tmp_path):
    assert "without Parquet files" in cli("select", tmp_path, "-t", "y").err
    frame.write_parquet(tmp_path / "a.parquet")
    frame.drop("age").write_parquet(tmp_path / "b.parquet")
    assert "'age' is in only one of" in cli("select", tmp_path, "-t", "y").err


@pytest.mark.usefixtures("stream_everything")
def test_a_method_that_needs_all_rows_gets_them_if_they_fit(cli, frame, tmp_path, monkeypatch):
    frame.write_parquet(tmp_path / "t.parquet")
    command = ("select", tmp_path / "t.parquet", "-t", "y", "-m", "reduct", "--json")
    assert not was_streamed(cli(*command).json)
    monkeypatch.setattr("roughcut.cli.large.memory_size", lambda: 1_000_000)
    run = cli(*command)
    assert run.status == 2
    assert "about 0.6 MB for 3,000 rows of 13 columns" in run.err


@pytest.mark.usefixtures("stream_everything")
def test_parquet_is_read_by_windows_where_that_is_safe(frame, tmp_path):
    frame.write_parquet(tmp_path / "t.parquet")
    scan = pl.scan_parquet(tmp_path / "t.parquet")
    for query in (scan, scan.select("row", double=2 * pl.col("row"))):
        assert _seeks_in_parquet(query), "polars has changed its plan's private nodes"
        assert {1024, 2048, 3000} <= set(np.cumsum([len(batch) for batch in batches(query)]))
    # Each window of such a query would read the file from its start.
    assert not _seeks_in_parquet(scan.filter(pl.col("right")))
    for query in (scan, scan.filter(pl.col("right")), scan.select(pl.col("row").cum_sum())):
        assert_frame_equal(pl.concat(batches(query)), query.collect())


def test_the_default_reads_a_table_of_numbers_once():
    X = np.random.default_rng(0).normal(size=(30_000, 4))
    frame = pl.DataFrame(X, list("abcd")).with_columns(y=pl.col("a") > 0, same=1.0).to_pandas()
    passes = []
    assert AutoSelector().fit(as_stream(frame, [20_000], passes), "y").selected_ == ["a"]
    assert [len(columns) for columns in passes] == [1, 6]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    # Even without a dashboard the scheduler opens an HTTP port, by default a fixed one.
    options["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_the_command_line_works_on_a_cluster(cli, frame, tmp_path, client, stream_everything):
    frame.write_csv(tmp_path / "t.csv")
    command = ("select", tmp_path / "t.csv", "-t", "y", "-m", "cmim", "--json")
    found = cli(*command, "--scheduler", client.scheduler.address).json
    assert verdicts(found) == verdicts(cli(*command).json)
    assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_an_absent_scheduler_gets_a_clear_error(cli, frame, tmp_path, monkeypatch):
    monkeypatch.setattr("roughcut.cli.large._CONNECT_SECONDS", 0.1)
    frame.write_parquet(tmp_path / "t.parquet")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        run = cli("select", tmp_path / "t.parquet", "-t", "y", "--scheduler", address)
    assert (run.status, "No Dask scheduler answers" in run.err) == (2, True)


def test_a_fit_survives_the_loss_of_a_worker(frame, client):
    rows, lost = frame.to_pandas(), []

    def stop_a_worker(stage, done, _):
        """Kill a worker that holds coded partitions, once the first column is chosen."""
        if (stage, done) == ("Choosing columns", 1):
            address = max(client.has_what(), key=lambda x: len(client.has_what()[x]))
            lost.extend(client.has_what()[address])
            psutil.Process(client.run(os.getpid, workers=[address])[address]).kill()

    # By default, Dask keeps calling a dead worker for 30 seconds.
    impatient = {"distributed.comm.timeouts.connect": "3s"}
    client.run(lambda: bool(dask.config.set(impatient)))
    with dask.config.set(impatient), Client(client.cluster), listening(stop_a_worker):
        found = InformationSelector().fit(as_dask(rows, [0, 700, 1500, 2200]), "y")
    expected = InformationSelector().fit(rows, "y")
    client.wait_for_workers(2, 120)  # a cluster cannot close while it restarts a worker
    assert lost
    assert len(found.selected_) > 2
    assert found.selected_ == expected.selected_
    np.testing.assert_allclose(found.explain()["score"], expected.explain()["score"], atol=1e-12)
