"""What ``apply`` needs of the reader."""

from datetime import date

import pytest

from roughcut import read_table
from roughcut.files.options import ReadOptions
from roughcut.files.read import read_file, scan_file

KINDS = {"shop": "category", "sold": "number"}


@pytest.fixture(params=[read_file, scan_file])
def rows_of(request, tmp_path):
    def read(text, **options):
        (tmp_path / "new.csv").write_text(text)
        reading = request.param(tmp_path / "new.csv", ReadOptions(every_row=True, **options))
        rows = reading.frame.lazy().collect().rows()
        assert reading.record.n_rows == len(rows)
        return rows

    return read


@pytest.mark.parametrize(
    ("lines", "sold"),
    [
        (["a,1", ",", "b,2"], [1, None, 2]),
        ([",", "a,1", ","], [None, 1, None]),
        ([","], [None]),
        (["a,1", "", "b,2", ""], [1, 2]),
        (["", "a,1", "", ",", "b,2"], [1, None, 2]),
        (["-,-", "a,1", "b,2", "c,4"], [None, 1, 2, 4]),
        (["a,1", "b,2", "Total,3"], [1, 2, 3]),
        ([",[kg]", "a,1", "b,2", "c,4"], [1, 2, 4]),
    ],
)
def test_no_row_that_can_be_data_is_skipped(rows_of, lines, sold):
    rows = rows_of("\n".join(["shop,sold", *lines, ""]), kinds=KINDS)
    assert [row[1] for row in rows] == sold


def test_in_a_single_column_a_blank_line_is_a_row(rows_of):
    assert rows_of('sold\n\n1\n\n""\n2\n', kinds=KINDS) == [(None,), (1,), (None,), (None,), (2,)]


def test_each_column_keeps_the_marks_and_date_order_that_the_fit_settled(rows_of):
    rows = rows_of(
        "eu\tus\tdue\tpaid\tother\n2.500\t2.500\t02/03/2025\t02/03/2025\t0.5\n",
        kinds={"eu": "number", "us": "number", "due": "date", "paid": "date"},
        decimals={"eu": ",", "us": "."},
        days_first={"due": True, "paid": False},
    )
    assert rows == [(2500, 2.5, date(2025, 3, 2), date(2025, 2, 3), 0.5)]


def test_a_file_records_whether_it_had_rows_that_are_no_data(tmp_path):
    for last, expected in (("c,4", False), ("Total,3", True)):
        (tmp_path / "fit.csv").write_text(f"shop,sold\na,1\nb,2\n{last}\n")
        assert read_file(tmp_path / "fit.csv").record.has_annotations is expected


def test_a_few_lists_with_commas_among_decimal_points_are_labels(tmp_path):
    (tmp_path / "fit.csv").write_text('gates,fare\n"4,10",1.25\n"4,1",2.5\n')
    assert read_table(tmp_path / "fit.csv")["gates"].to_list() == ["4,10", "4,1"]
    assert read_table(tmp_path / "fit.csv", decimal=",")["gates"].to_list() == [4.1, 4.1]
