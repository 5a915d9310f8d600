import gzip
import os
import stat
import sys
import zipfile
from datetime import date, datetime
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roughcut import InputError, read_table
from roughcut.files import workbook
from roughcut.files.formulas import escaped, restored
from roughcut.files.read import read_file
from roughcut.files.write import check_destination, write_table

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs modes, pipes and devices")
FORMULAS = ["=1+1", " =A1", "@SUM(A1:A9)", "-2+3", "+cmd|' /C calc'!A0", "+B2", "'=1+1"]
LABELS = ["-ve", "+/-", "<=50K", "=<5", "@home", "-1e-5", "+2", "'tis", "a=b"]


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_formulas_are_escaped_in_csv_and_restored_on_reading(tmp_path, dtype):
    frame = pl.DataFrame({"=note()": FORMULAS + LABELS}, schema={"=note()": dtype})
    write_table(frame.with_row_index("n"), path := tmp_path / "out.csv")
    assert pl.read_csv(path)["'=note()"].to_list() == [f"'{x}" for x in FORMULAS] + LABELS
    assert read_table(path)["=note()"].to_list() == FORMULAS + LABELS
    write_table(read_file(path).to_write(["n", "=note()"], path), again := tmp_path / "again.csv")
    assert again.read_text() == path.read_text()
    write_table(frame, path, raw_cells=True)
    assert pl.read_csv(path)["=note()"].to_list() == FORMULAS + LABELS


@given(st.lists(st.text("'=+-@ 1eA(", max_size=6), min_size=1))
def test_restoring_undoes_escaping(cells):
    assert restored(escaped(pl.DataFrame({"text": cells})))["text"].to_list() == cells


def test_csv_holds_numbers_that_any_reader_takes(tmp_path):
    (tmp_path / "in.csv").write_text("a;b;c;d\n1 234,50;12 %;(7,5);1,50\n2.000,10;5 %;3 €;NA\n")
    output = tmp_path / "out.csv"
    write_table(read_file(tmp_path / "in.csv").to_write(list("abcd"), output), output)
    assert output.read_text() == "a,b,c,d\n1234.50,0.12,-7.5,1.50\n2000.10,0.05,3.0,NA\n"


def test_in_a_workbook_labels_are_strings_and_values_keep_their_types(tmp_path):
    frame = pl.DataFrame(
        {
            "=label": ["=1+1", "{=A1}", "007", "https://example.org"],
            "size": [1 / 3, None, -2.0, 1e-12],
            "day": [date(2024, 1, 2), None, date(1850, 3, 4), date(2024, 5, 6)],
            "moment": [datetime(2024, 1, 2, 3, 4, 5)] * 4,
            "key": [2**60 + 1, 1, 2, 3],
            "ok": [True, False, None, True],
        }
    )
    write_table(frame.lazy(), path := tmp_path / "out.xlsx")
    sheet = zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
    assert (b"<f" in sheet, b"hyperlink" in sheet) == (False, False)
    assert read_table(path).equals(frame)


def test_more_rows_than_a_sheet_holds_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_MOST_ROWS", 3)
    with pytest.raises(InputError, match="at most 3 rows"):
        write_table(pl.DataFrame({"n": range(4)}), tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_gzip_header_names_no_draft(tmp_path):
    write_table(pl.DataFrame({"n": [1]}), path := tmp_path / "out.tsv.gz")
    assert not path.read_bytes()[3] & gzip.FNAME
    assert gzip.decompress(path.read_bytes()) == b"n\n1\n"


@posix_only
@pytest.mark.parametrize("mode", [0o666, 0o600, 0o440])
def test_a_replaced_file_keeps_its_mode(tmp_path, mode):
    (path := tmp_path / "out.csv").touch()
    path.chmod(mode)
    write_table(pl.DataFrame({"n": [1]}), path)
    assert (stat.S_IMODE(path.stat().st_mode), path.read_text()) == (mode, "n\n1\n")


@posix_only
def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(path := tmp_path / "out.csv")
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_table(pl.DataFrame({"n": [1]}), path)
        assert (reader.read(), path.is_fifo()) == (b"n\n1\n", True)


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz", "out.parquet", "out.xlsx"])
@pytest.mark.parametrize("n_rows", [100, 30_000])
def test_a_full_disk_is_named_and_leaves_nothing(tmp_path, name, n_rows):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (64, limits[1]))
    try:
        with pytest.raises(InputError, match=f"^Cannot write .*{name}': File too large"):
            write_table(pl.DataFrame({"n": range(n_rows)}), tmp_path / name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())


def test_the_file_on_standard_input_is_no_destination(tmp_path, monkeypatch):
    (path := tmp_path / "in.csv").write_text("n\n1\n")
    with path.open() as source:
        monkeypatch.setattr(sys, "stdin", source)
        check_destination(tmp_path / "other.csv", [Path("-")])
        with pytest.raises(InputError, match="is the input"):
            check_destination(path, [Path("-")])
