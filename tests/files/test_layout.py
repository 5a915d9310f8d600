"""A table is one block of cells, whatever stands around it; two tables are refused."""

import csv
import re
import zipfile
from datetime import date, time, timedelta

import polars as pl
import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

from roughcut import InputError, read_table
from roughcut.files.options import ReadOptions
from roughcut.files.read import read_file, scan_file

NAMES = ["farm", "area", "cows", "organic"]


def farms(n_rows=30, first=0):
    return [
        [f"Farm {i}", 10.5 + i % 7, 3 + i % 11, ["yes", "no"][i % 2]] for i in range(first, n_rows)
    ]


def frame_of(rows, names=NAMES):
    return pl.DataFrame(rows, names, orient="row")


@pytest.fixture(params=["csv", "xlsx"])
def save(request, tmp_path):
    """Write blocks of rows, each given with the row and column of its first cell."""

    def write(*blocks):
        cells = {
            (top + i, left + j): cell
            for top, left, rows in blocks
            for i, row in enumerate(rows)
            for j, cell in enumerate(row)
        }
        height, width = (max(x) + 1 for x in zip(*cells, strict=True))
        rows = [[cells.get((i, j), "") for j in range(width)] for i in range(height)]
        path = tmp_path / f"table.{request.param}"
        if request.param == "csv":
            with path.open("w", newline="") as file:
                csv.writer(file).writerows(rows)
        else:
            with xlsxwriter.Workbook(path) as book:
                sheet = book.add_worksheet()
                for i, row in enumerate(rows):
                    sheet.write_row(i, 0, row)
        return path

    return write


@pytest.mark.parametrize("n_rows", [30, 1500])
@pytest.mark.parametrize(
    "footer",
    [
        [[], ["Counted by the county"], ["Provisional"]],
        [["Source: the county"]],
        [[], ["", 10.5, 3], ["", 16.5, 13]],
        [[], ["Median", 13.5, 8, "yes"]],
        "total",
    ],
)
def test_a_footer_is_left_out_and_counted(save, footer, n_rows):
    rows = farms(n_rows)
    if footer == "total":
        footer = [["Total", sum(x[1] for x in rows), sum(x[2] for x in rows)], [], ["Provisional"]]
    path = save((0, 0, [NAMES, *rows, *footer]))
    reading = read_file(path)
    assert_frame_equal(reading.frame, frame_of(rows))
    assert_frame_equal(scan_file(path).frame.collect(), frame_of(rows))
    assert f", {len(footer)} line(s) skipped" in reading.record.sentences()[0]
    assert_frame_equal(read_table(path, skip_footer=len(footer)), frame_of(rows))


def test_a_last_row_with_missing_values_is_no_footer(save):
    assert read_table(save((0, 0, [NAMES, *farms(), ["Farm X"]]))).height == 31
    assert read_table(save((0, 0, [NAMES, *farms(), [], ["Farm X", 1.5, 2]]))).height == 31
    path = save((0, 0, [NAMES, *farms(), [], ["Farm X"]]))
    assert read_table(path, skip_footer=0).height == 31


def test_the_advice_on_a_ragged_end_works(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("a,b,c\n" + "1,2,3\n" * 20 + "7,8\nend\n\n")
    with pytest.raises(InputError, match=r"Line 22 .* --skip-footer 2\."):
        read_table(path)
    assert read_table(path, skip_footer=2).height == 20


def test_a_cell_of_many_lines_at_the_end_is_no_footer(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("n,text\n" + '1,"Dear all,\n\nNote: none\n"\n' * 9000)
    assert read_table(path).height == 9000


@pytest.mark.parametrize("top", [1, 4])
def test_stray_cells_beside_a_table_are_left_out_and_counted(save, top):
    path = save((1, 1, [NAMES, *farms()]), (top, 7, [["most cows", 13], ["least", 3]]))
    reading = read_file(path)
    assert_frame_equal(reading.frame, frame_of(farms()))
    assert "2 column(s) left out" in reading.record.sentences()[0]


def test_an_empty_column_between_groups_of_columns_parts_no_tables(save):
    rows = [[*row[:2], "", *row[2:]] for row in [NAMES, *farms()]]
    assert_frame_equal(read_table(save((0, 0, rows))), frame_of(farms()))
    assert read_table(save((0, 0, [*rows, ["Farm X", 1.5]]))).shape == (31, 4)


YEARS = [["year", "rain"], *([1990 + i, 600.5 + i] for i in range(12))]


@pytest.mark.parametrize(
    ("second", "top", "left"),
    [
        (YEARS, 2, 7),
        (YEARS, 5, 7),
        (YEARS, None, 1),
        ([NAMES, *farms(50, 30)], None, 1),
        ([NAMES, *farms(50, 30)], 2, 6),
    ],
)
@pytest.mark.parametrize("n_rows", [30, 1200])
def test_two_tables_are_refused_with_ranges_that_read_them(save, second, top, left, n_rows):
    blocks = [(0, 0, [["Survey"]]), (2, 1, [NAMES, *farms(n_rows)])]
    path = save(*blocks, (top or n_rows + 5, left, second))
    with pytest.raises(InputError, match=r"2 tables.*--range") as refusal:
        read_table(path)
    ranges = re.findall(r"'([A-Z]+\d+:[A-Z]+\d*)'", str(refusal.value))
    assert_frame_equal(read_table(path, range=ranges[0]), frame_of(farms(n_rows)))
    assert_frame_equal(read_table(path, range=ranges[1]), frame_of(second[1:], second[0]))


def test_a_range_counts_what_it_leaves_out(save):
    record = read_file(save((0, 0, [NAMES, *farms()])), ReadOptions(range="$b$1:c11")).record
    assert (record.n_rows, list(record.kinds)) == (10, ["area", "cows"])
    assert (record.skipped_lines, record.skipped_columns) == (20, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"range": "C3"}, "such as A3:H200"),
        ({"range": "C3:A9"}, "such as A3:H200"),
        ({"range": "K1:M9"}, "nothing in --range K1:M9"),
        ({"skip_footer": 40}, "leaves no rows"),
    ],
)
def test_a_place_that_holds_no_table_is_refused(save, options, message):
    with pytest.raises(InputError, match=message):
        read_table(save((0, 0, [NAMES, *farms()])), **options)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (
            [
                NAMES,
                ["Its name", "How large?", "How many?", "Organic?"],
                ["{1}", "{2}", "{3}", "{4}"],
            ],
            NAMES,
        ),
        ([[0, 1, 2, 3], NAMES], NAMES),
        (
            [["farm", "Size", "", "organic"], ["", "area", "cows", "Response"]],
            ["farm", "Size area", "Size cows", "organic"],
        ),
        (
            [["farm", "Size", "", "organic"], ["", 2019, 2020, ""]],
            ["farm", "Size 2019", "Size 2020", "organic"],
        ),
        (
            [["farm", "Jan-2018", "Feb-2018", "organic"]],
            ["farm", "Jan-2018", "Feb-2018", "organic"],
        ),
    ],
)
def test_a_header_may_have_several_rows(save, header, names):
    assert_frame_equal(read_table(save((0, 0, [*header, *farms()]))), frame_of(farms(), names))


def test_a_table_on_its_side(save):
    rows = [list(cells) for cells in zip(NAMES, *farms(), strict=True)]
    path = save((0, 0, [["Farms by column"], [], rows[3], *rows[:3]]))
    reading = read_file(path, ReadOptions(transpose=True))
    assert_frame_equal(reading.frame, frame_of(farms()), check_column_order=False)
    assert reading.record.skipped_lines == 2


@pytest.mark.parametrize("separator", ",;\t")
def test_turning_a_table_keeps_awkward_cells_and_drops_empty_lines(tmp_path, separator):
    notes = ["a,b", "c;d\te", 'say "x"', "two\nlines", ""]
    rows = [["name", *"vwxyz", ""], [""] * 7, ["note", *notes, ""], ["n", 1, "", 3, 4, 5, ""]]
    with (path := tmp_path / "side.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    assert read_table(path, transpose=True, separator=separator).to_dict(as_series=False) == {
        "name": [*"vwxyz"],
        "note": [*notes[:-1], None],
        "n": [1, None, 3, 4, 5],
    }


def test_a_late_na_is_missing_and_its_row_is_no_blank_line(tmp_path):
    path, rows = tmp_path / "late.csv", "x,y\n" + "1.5,2\n" * 1500
    path.write_text(f"{rows}NA,3\n2.5,4\n")
    assert read_table(path).rows()[-2:] == [(None, 3), (2.5, 4)]
    path.write_text(f"{rows}\nNA,NA\n2.5,4\n")
    assert read_table(path).rows()[-3:] == [(1.5, 2), (None, None), (2.5, 4)]


def test_columns_aligned_by_spaces_with_a_tab_before_the_last(tmp_path):
    path = tmp_path / "cars.data"
    path.write_text(
        "".join(f'{i}.5   {i % 3}   {2000 + i}.   1\t"car no {i}"\n' for i in range(40))
    )
    assert read_table(path).row(2) == (2.5, 2, 2002, 1, "car no 2")


def test_a_sheets_durations_times_and_new_errors(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet, hours = book.add_worksheet(), book.add_format({"num_format": "[h]:mm:ss"})
        sheet.write_row(0, 0, ["took", "at", "day", "n"])
        for i, day in enumerate([date(1900, 3, 1), date(2024, 1, 2)], 1):
            sheet.write_datetime(i, 0, timedelta(hours=25 * i, seconds=1), hours)
            sheet.write_datetime(i, 1, time(i, 30), book.add_format({"num_format": "hh:mm"}))
            sheet.write_datetime(i, 2, day, book.add_format({"num_format": "yyyy-mm-dd"}))
        sheet.write_formula(1, 3, "=A1:A2", value="#REF!")
        sheet.write(2, 3, 5)
    with (
        zipfile.ZipFile(tmp_path / "a.xlsx") as old,
        zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"#REF!", b"#SPILL!"))
    assert read_table(tmp_path / "b.xlsx").rows() == [
        (timedelta(hours=25, seconds=1), timedelta(minutes=90), date(1900, 3, 1), None),
        (timedelta(hours=50, seconds=1), timedelta(minutes=150), date(2024, 1, 2), 5),
    ]
