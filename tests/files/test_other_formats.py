"""JSON Lines, SPSS, Stata, SAS, libsvm, folders of Parquet and archives."""

import io
import os
import shutil
import struct
import tarfile
from compression import zstd
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from polars.testing import assert_frame_equal
from scipy.sparse import issparse
from sklearn.datasets import dump_svmlight_file

from roughcut import AutoSelector, InputError, RoughcutWarning, read_table
from roughcut.files import limits
from roughcut.files.read import read_file, scan_file


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    values = (rng.normal(size=(400, 6)) * (rng.random((400, 6)) < 0.6)).round(3)
    label = (values[:, 1] + values[:, 4] + rng.normal(0, 0.3, 400) > 0).astype(float)
    return pl.DataFrame(values, [f"v{j}" for j in range(1, 7)]).with_columns(label=label)


def write_libsvm(frame, path):
    dump_svmlight_file(frame.drop("label").to_numpy(), frame["label"], str(path), zero_based=False)


WRITERS = {
    "JSON Lines": pl.DataFrame.write_ndjson,
    "SPSS": pyreadstat.write_sav,
    "Stata": pyreadstat.write_dta,
    "SAS transport": pyreadstat.write_xport,
    "libsvm": write_libsvm,
}


@pytest.mark.parametrize("format", WRITERS)
def test_each_format_gives_the_selection_of_csv(cli, table, tmp_path, format):
    path, plain, saved = tmp_path / "table", tmp_path / "table.csv", tmp_path / "saved.json"
    WRITERS[format](table, path)
    table.rename(lambda x: x.removeprefix("v" * (format == "libsvm"))).write_csv(plain)
    expected = cli("select", plain, "-t", "label", "--json").json
    more = ("-o", tmp_path / "kept.csv", "--save", saved, "--report", tmp_path / "report.html")
    found = cli("select", path, "-t", "label", "--json", *more).json
    assert found["file"]["format"] == format
    assert found["selected"] == expected["selected"]
    assert sorted(name[-1] for name in found["selected"]) == ["2", "5"]
    assert cli("apply", saved, path, "-o", tmp_path / "new.csv").status == 0
    kept = read_table(tmp_path / "kept.csv", header=True).drop("label")
    assert_frame_equal(read_table(tmp_path / "new.csv", header=True), kept)


@pytest.mark.parametrize("format", WRITERS)
def test_a_file_that_is_cut_off_gets_one_line(table, tmp_path, format):
    WRITERS[format](table, path := tmp_path / "table")
    content = path.read_bytes()
    end = content.rindex(b":", 0, 3001) + 1 if format == "libsvm" else 3001
    path.write_bytes(content[:end])
    with pytest.raises(InputError, match=r"cut off|Line \d+ is no") as refusal:
        read_table(path)
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize("format", WRITERS)
def test_a_file_past_the_limits_is_refused(table, tmp_path, monkeypatch, format):
    WRITERS[format](table, path := tmp_path / "table")
    monkeypatch.setattr(limits, "memory_size", lambda: 1000)
    with pytest.raises(InputError, match="the limit is"):
        read_table(path)


def test_json_lines_with_late_and_nested_keys(tmp_path):
    rows = '{"n": 1, "day": "2024-01-31"}\n' * 200 + '\n{"n": 2.5, "at": {"x": {"y": true}}}\n'
    (path := tmp_path / "a.jsonl").write_text(rows, "utf-8-sig")
    frame = read_table(path)
    assert frame.columns == ["n", "day", "at.x.y"]
    assert frame[-2:].rows() == [(1, date(2024, 1, 31), None), (2.5, None, True)]
    assert_frame_equal(scan_file(path).frame.collect(), frame)


@pytest.mark.parametrize("text", ['{"x": NaN}\r{"x": 1.5}\r', '[{"x": null},\n {"x": 1.5}]'])
def test_json_as_python_writes_it(tmp_path, text):
    (tmp_path / "a").write_text(text)
    assert read_table(tmp_path / "a")["x"].to_list() == [None, 1.5]


def test_value_labels_and_declared_missing_values(tmp_path):
    frame = pl.DataFrame({"mood": [2.0, 1, 9], "town": [1.0, 2, 1], "age": [30.0, 90, 99]})
    labels = {
        "mood": {1: "sad", 2: "glad", 9: "?"},
        "town": {1: "1st", 2: "2nd"},
        "age": {90: "90+"},
    }
    pyreadstat.write_sav(
        frame,
        tmp_path / "a.sav",
        variable_value_labels=labels,
        missing_ranges={"mood": [9], "age": [{"lo": 98, "hi": 99}]},
        variable_measure={"mood": "ordinal"},
    )
    read = read_table(tmp_path / "a.sav")
    assert read.rows() == [("glad", "1st", 30), ("sad", "2nd", 90), (None, "1st", None)]
    assert read["mood"].dtype == pl.Enum(["sad", "glad"])
    pyreadstat.write_dta(
        pd.DataFrame({"town": [1, 2, "a"]}),
        tmp_path / "a.dta",
        variable_value_labels={"town": {1: "Ayr", 2: "Ely", "a": "refused"}},
        missing_user_values={"town": ["a"]},
    )
    assert read_table(tmp_path / "a.dta")["town"].to_list() == ["Ayr", "Ely", None]


def test_sas_takes_its_value_labels_from_the_catalog_beside_it(tmp_path):
    """The two files were written with ReadStat. The second age is the missing value .A."""
    shutil.unpack_archive(Path(__file__).with_name("towns-sas.zip"), tmp_path)
    rows = read_table(tmp_path / "towns.sas7bdat").rows()
    assert rows == [("Ayr", 30), ("Ely", None), ("Ayr", 41.5)]


def test_libsvm_stays_sparse_and_has_names(table, tmp_path):
    write_libsvm(table, tmp_path / "a.txt")
    matrix = read_table(tmp_path / "a.txt")
    assert issparse(matrix)
    assert matrix.columns == [*"123456", "label"]
    kept = AutoSelector().fit(matrix, "label").transform(matrix)
    np.testing.assert_array_equal(kept.toarray(), table.select("v2", "v5").to_numpy())
    (tmp_path / "b.txt").write_text("-9 1:-9 2:1\n")
    found = read_table(tmp_path / "b.txt", missing_values=-9).toarray()
    np.testing.assert_array_equal(found, [[np.nan, 1, np.nan]])
    (tmp_path / "b.txt").write_text("1 2000000000:1\n")
    with pytest.raises(InputError, match="the limit is 1,000,000"):
        read_table(tmp_path / "b.txt")


def write_parts(folder, parts):
    for name, column in parts.items():
        pl.DataFrame({"x": column}).write_parquet(folder / name, mkdir=True)


def test_parts_of_a_folder_need_no_ending_and_no_common_type(tmp_path):
    parts = {
        "code=007/2_0": pl.Series([1], dtype=pl.Int8),
        "code=007/10_0": [2.5],
        "code=120/0": [3],
    }
    write_parts(tmp_path, parts)
    (tmp_path / "notes.txt").write_text("No table.")
    reading = read_file(tmp_path)
    assert reading.frame.rows() == [(1, "007"), (2.5, "007"), (3, "120")]
    assert "3 file(s), 1 left out" in reading.record.sentences()[0]


def test_parts_may_differ_in_the_precision_of_times(tmp_path):
    moments = pl.Series([datetime(2024, 1, 1, 10)])
    write_parts(
        tmp_path, {f"{x}.parquet": moments.dt.cast_time_unit(x) for x in ("ms", "ns", "us")}
    )
    assert read_table(tmp_path)["x"].to_list() == [moments[0]] * 3


def test_a_delta_table_and_a_damaged_part_are_refused_by_name(tmp_path):
    write_parts(tmp_path, {"day=1/a.parquet": [1]})
    (tmp_path / "day=1/b.parquet").write_bytes(b"PAR1")
    with pytest.raises(InputError, match=r"'b\.parquet' is cut off"):
        read_table(tmp_path)
    (tmp_path / "_delta_log").mkdir()
    for folder in (tmp_path, tmp_path / "day=1"):
        with pytest.raises(InputError, match="Delta"):
            read_table(folder)


@pytest.mark.parametrize("writer", ["to_parquet", "to_feather"])
def test_the_types_of_pandas_survive(cli, tmp_path, writer):
    sizes, zone = ["small", "mid", "large"], timezone(timedelta(hours=5, minutes=45))
    frame = pd.DataFrame(
        {
            "size": pd.Categorical(["large", "small", "mid"] * 9, sizes, ordered=True),
            "at": datetime(2024, 1, 1, 5, 45, tzinfo=zone),
            "quarter": pd.Period("2024Q2"),
        }
    )
    getattr(frame.assign(y=frame["size"] == "mid"), writer)(path := tmp_path / "a")
    assert read_table(path).row(0)[1:3] == (datetime(2024, 1, 1, tzinfo=UTC), datetime(2024, 4, 1))
    cli("select", path, "-t", "y", "-m", "mim", "-o", tmp_path / "b.parquet")
    written = pd.read_parquet(tmp_path / "b.parquet")["size"].cat
    assert (written.ordered, written.categories.tolist()) == (True, sizes)


@pytest.mark.parametrize("before", [None, "0"])
def test_a_fixed_offset_leaves_the_environment_as_it_was(cli, tmp_path, monkeypatch, before):
    switch = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
    monkeypatch.setenv(switch, before) if before else monkeypatch.delenv(switch, raising=False)
    (folder := tmp_path / "parts").mkdir()
    moments = pd.date_range("2024-01-01 05:30+05:30", periods=40, freq="h")
    pd.DataFrame({"at": moments, "y": np.arange(40) > 20}).to_parquet(folder / "a.parquet")
    cli("select", folder, "-t", "y", "-m", "mim", "-k", 1, "-o", tmp_path / "streamed.parquet")
    for path in (folder, folder / "a.parquet", tmp_path / "streamed.parquet"):
        assert read_table(path)["at"][0] == datetime(2024, 1, 1, tzinfo=UTC)
    assert os.environ.get(switch) == before


def test_an_order_that_cannot_be_read_is_not_lost_in_silence(tmp_path, monkeypatch):
    pd.DataFrame({"x": pd.Categorical(["a"], ordered=True)}).to_parquet(tmp_path / "a")
    monkeypatch.setattr("roughcut.files.columnar.find_spec", lambda _: None)
    with pytest.warns(RoughcutWarning, match="order of categories"):
        read_table(tmp_path / "a")


@pytest.mark.parametrize(
    ("pattern", "cell", "moment"),
    [
        ("M/d/yy h a", "3/4/24 5 PM", datetime(2024, 3, 4, 17)),
        (
            "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
            "2024-03-04T10:00:00.500-02:00",
            datetime(2024, 3, 4, 12, 0, 0, 500_000),
        ),
        ("EEEE d MMMM yyyy", "Monday 4 March 2024", datetime(2024, 3, 4)),
        ("yyyy-MM", "2024-03", datetime(2024, 3, 1)),
    ],
)
def test_arff_dates_follow_java(tmp_path, pattern, cell, moment):
    (tmp_path / "a").write_text(f'@relation r\n@attribute x date "{pattern}"\n@data\n"{cell}"\n')
    assert read_table(tmp_path / "a").item() == moment


def test_arff_names_a_comment_without_its_sign_and_keel_its_other_outputs(cli, tmp_path):
    attributes = "".join(f"@attribute {name} {{0, 1}}\n" for name in "xyz")
    text = f"@relation r\n{attributes}@inputs x\n@outputs y, z\n@data\n" + "0,0,0\n1,1,1\n" * 9
    (path := tmp_path / "a").write_text(text)
    result = cli("select", path, "-t", "z", "-m", "mim", "--json").json
    assert [(x["column"], x["kind"]) for x in result["columns"]] == [("x", "category")]
    assert result["file"]["skipped_columns"] == 1
    path.write_text(f"% one\ntwo\n{text}")
    with pytest.raises(InputError, match="Line 2 is no ARFF comment"):
        read_table(path)


def test_tar_and_zstandard_with_a_skippable_frame(tmp_path):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        member = tarfile.TarInfo("./a.csv")
        member.size = 8
        archive.addfile(member, io.BytesIO(b"a,b\n1,2\n"))
    skippable = struct.pack("<II", 0x184D2A5E, 3) + b"abc"
    (tmp_path / "a").write_bytes(skippable + zstd.compress(packed.getvalue()))
    assert read_table(tmp_path / "a").rows() == [(1, 2)]


@pytest.mark.parametrize(
    ("own", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/memory.limit_in_bytes")],
)
def test_memory_follows_both_versions_of_cgroups(tmp_path, monkeypatch, own, file):
    (tmp_path / "own").write_text(f"1:cpu:/\n{own}\n")
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text("123456\n")
    (tmp_path / "memory.max").write_text("max\n")
    monkeypatch.setattr(limits, "_CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "_OWN_CGROUPS", tmp_path / "own")
    assert limits.memory_size() == 123_456
