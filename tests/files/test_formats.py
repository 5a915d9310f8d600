"""Excel, Parquet, Arrow, ARFF and KEEL, and the way through the command line."""

import io
import sys
from datetime import date, datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

from roughcut import InputError, RoughcutWarning, read_table
from roughcut.files.read import read_file, scan_file
from roughcut.files.write import write_table

TABLE = pl.DataFrame(
    {
        "code": ["007", "012", "120"],
        "size": [1 / 3, 1e-12, 1.234],
        "count": [1, None, 3],
        "day": [date(2024, 1, 2), date(2024, 3, 4), None],
        "ok": [True, False, True],
    }
)
ARFF = """% A comment
@RELATION 'odd one'
@attribute 'the size' REAL
@attribute grade {1, 2, '3, or so'}
@attribute note string
@attribute day date "dd.MM.yyyy"
@data
1.5, 1, 'it\\'s 5%', 31.01.2024 % why not
?,'3, or so',"?",?
{1 2, 2 'a b'}
{}
"""


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for position, row in enumerate(rows):
                sheet.write_row(position, 1, row)
    return path


def test_a_sheet_is_laid_out_like_csv_and_keeps_every_digit(tmp_path):
    rows = [[], ["Title"], TABLE.columns, ["", "cm", "pieces"], *TABLE.rows()]
    reading = read_file(workbook(tmp_path / "a.xlsx", Notes=[["See over"]], Data=rows))
    assert_frame_equal(reading.frame, TABLE, check_exact=True)
    assert (reading.record.form, reading.record.skipped_lines) == (["sheet 'Data'"], 3)


def test_sheets_are_listed_when_it_is_unclear(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Old=[["a", "b"], [1, 2]], New=[["c", "d"], [3, 4]])
    for sheet in (None, "Newer"):
        with pytest.raises(InputError, match=r"--sheet.*'Old', 'New'"):
            read_table(path, sheet=sheet)
    assert read_table(path, sheet="new").columns == read_table(path, sheet=2).columns == ["c", "d"]


def test_a_point_marks_thousands_in_a_sheets_text_but_never_in_its_numbers(tmp_path):
    path = workbook(tmp_path / "a.xlsx", S=[["a", "b", "c"], ["0,5", "1.234", 1.234]])
    assert read_table(path).row(0) == (0.5, 1234, 1.234)


def test_a_late_word_in_a_sheet_is_named(tmp_path):
    path = workbook(tmp_path / "a.xlsx", S=[["a", "b"], *([i, 1] for i in range(1200)), ["x", 1]])
    with pytest.raises(InputError, match=r"'a'.*'x' in row 1,201 \(row 1,202 of the sheet"):
        read_table(path)


@pytest.mark.parametrize("writer", ["write_parquet", "write_ipc", "write_ipc_stream"])
def test_typed_formats_keep_their_types_under_any_name(tmp_path, writer):
    table, path = TABLE.with_columns(digits=pl.lit("12")), tmp_path / "table[1].bin"
    getattr(table, writer)(path)
    assert_frame_equal(read_table(path), table)
    assert_frame_equal(scan_file(path).frame.collect(), table)
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(InputError, match="Cannot read"):
        read_table(path)


def test_parquet_loses_its_index_and_split_labels_as_csv_does(tmp_path):
    pd.DataFrame({"y": ["yes", "yes", "Yes "]}, index=[5, 1, 2]).to_parquet(tmp_path / "a.parquet")
    with pytest.warns(RoughcutWarning, match="spelled alike"):
        assert read_table(tmp_path / "a.parquet").rows() == [("yes",)] * 3


def test_arff_rows_may_be_dense_or_sparse(tmp_path):
    (tmp_path / "a.arff").write_text(ARFF)
    assert read_table(tmp_path / "a.arff").to_dict(as_series=False) == {
        "the size": [1.5, None, 0, 0],
        "grade": ["1", "3, or so", "2", "1"],
        "note": ["it's 5%", "?", "a b", None],
        "day": [datetime(2024, 1, 31), None, None, None],
    }


def test_keel(tmp_path):
    (tmp_path / "a.dat").write_text(
        "@relation r\n@attribute a integer[1,9]\n@attribute y{0,1}\n@inputs a\n@outputs y\n"
        "@data\n<null>, 0\n4\t1\n"
    )
    reading = read_file(tmp_path / "a.dat")
    assert (reading.record.format, reading.frame.rows()) == ("KEEL", [(None, "0"), (4, "1")])


@pytest.mark.parametrize(
    "row", ["1,2", "1,9,a,?", "x,1,a,?", "1,1,'a,?", "{9 1}", "{0 1", "1,1,a,b"]
)
def test_a_faulty_arff_row_is_named(tmp_path, row):
    (tmp_path / "a.arff").write_text(f"{ARFF}{row}\n")
    with pytest.raises(InputError, match=r"(?i)line 12"):
        read_table(tmp_path / "a.arff")


GERMAN = "Titel\nKlasse;Preis;Menge;Code\n" + "ja;1.234,50;1.000;007\nNone;0,5;2;NA\n" * 20


def test_a_command_reads_standard_input_and_shows_how(cli, monkeypatch):
    def run(*options):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(GERMAN.encode())))
        return cli("select", "-", "-t", "KLASSE", "-m", "cmim", *options)

    file = run("--json").json["file"]
    assert (file["rows"], file["skipped_lines"], file["kinds"]["Preis"]) == (40, 1, "number")
    assert "(CSV, semicolons): 40 rows, 4 columns (2 category, 2 number), 1 line(s)" in run().out


def test_output_of_local_numbers_has_the_same_values_in_any_reader(cli, tmp_path):
    source, output = tmp_path / "in.csv", tmp_path / "out.csv"
    source.write_text(GERMAN)
    cli("select", source, "-t", "Klasse", "-m", "cmim", "--keep", "Preis,Menge,Code", "-o", output)
    assert output.read_text().splitlines()[1:3] == ["ja,1234.50,1000,007", "None,0.5,2,NA"]
    assert_frame_equal(read_table(output), read_table(source))


def test_the_fixes_that_messages_name_also_work_for_the_target(cli, tmp_path):
    path = tmp_path / "a.csv"
    rows = [f"{i % 2},{i % 2}" for i in range(60)]
    path.write_text("\n".join(["x,y", *rows, "1,unknown", "0,-9"]))
    command = ("select", path, "-t", "y", "-m", "cmim", "--json")
    assert "--missing 'y=unknown'" in cli(*command).err
    assert cli(*command, "--missing", "y=unknown", "--missing", "y=-9").json["rows"] == 60
    assert cli(*command, "--categorical", "y").json["rows"] == 62


@pytest.mark.parametrize("read", [read_file, scan_file])
@pytest.mark.parametrize("source", ["in.csv", "in.parquet"])
def test_parquet_output_keeps_labels_as_they_came(tmp_path, read, source):
    table = pl.DataFrame({"n": [1, 2, 3, 4], "y": ["yes", "YES", " yes", "?"], "z": [0.5] * 4})
    write_table(table, tmp_path / source)
    output = tmp_path / "out.parquet"
    write_table(read(tmp_path / source).to_write(table.columns, output), output)
    assert_frame_equal(pl.read_parquet(output), table)


def test_values_in_messages_cannot_drive_the_terminal(cli, tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("x,y\n" + "".join(f"{i},{i % 2}\n" for i in range(30)) + "[b]\x1b[2J,1\n")
    run = cli("select", path, "-t", "y")
    assert "[b]\\x1b[2J" in run.err
    assert "\x1b" not in run.err
