"""The same table, saved in each of the forms that people use, reads the same."""

import bz2
import gzip
import io
import lzma
import warnings
import zipfile
from compression import zstd
from datetime import date, datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from roughcut import InputError, RoughcutWarning, read_table
from roughcut.files.options import ReadOptions
from roughcut.files.read import read_file, scan_file

HEADER = "age,rate,plan,left"
ROWS = ["31,0.5,basic,no", "45,-1.25,plus,yes", "28,,basic,no", "52,3.75,plus,yes"]
ROWS += ["39,2.5,basic,yes", "60,10.5,plus,no"]
BODY = "".join(f"{row}\n" for row in ROWS)
CLEAN = f"{HEADER}\n{BODY}"
TABLE = pl.read_csv(CLEAN.encode())


@pytest.fixture
def save(tmp_path):
    def write(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def column(save):
    """Read some cells as the column ``x`` of a tab-separated file."""

    def read(cells, **options):
        text = "x\ty\n" + "".join(f"{cell}\t{'ab'[i % 2]}\n" for i, cell in enumerate(cells))
        return read_table(save(text), **options)["x"].to_list()

    return read


def each_line(change):
    return "".join(f"{change(i, line)}\n" for i, line in enumerate([HEADER, *ROWS]))


def zipped(data):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("table.csv", data)
        archive.writestr("__MACOSX/._table.csv", "")
    return packed.getvalue()


FORMS = {
    "semicolons": (CLEAN.replace(",", ";"), 0),
    "tabs": (CLEAN.replace(",", "\t"), 0),
    "pipes": (CLEAN.replace(",", "|"), 0),
    "spaces after commas": (CLEAN.replace(",", ", "), 0),
    "spaces around pipes": (CLEAN.replace(",", " | "), 0),
    "all quoted": (each_line(lambda _, x: '"' + x.replace(",", '","') + '"'), 0),
    "spaces before quotes": (each_line(lambda _, x: '"' + x.replace(",", '", "') + '"'), 0),
    "sep line": ("sep=:\n" + CLEAN.replace(",", ":"), 1),
    "Windows line ends": (CLEAN.replace("\n", "\r\n"), 0),
    "old Mac line ends": (CLEAN.replace("\n", "\r"), 0),
    "mixed line ends": (CLEAN.replace("no\n", "no\r\n").replace("yes\n", "yes\r"), 0),
    "no last line end": (CLEAN.strip(), 0),
    "BOM": ("\ufeff" + CLEAN, 0),
    "BOM and sep line": ("\ufeffsep=;\r\n" + CLEAN.replace(",", ";"), 1),
    "title": ("Customers, by plan\n\n" + CLEAN, 2),
    "title as wide as the table": ("Sales in May, June, July, August\n" + CLEAN, 1),
    "many comments": ("# a, b\n" * 2500 + CLEAN, 2500),
    "totals": (CLEAN + "Total,16,,\n", 1),
    "padded title": ("Customers,,,\n,,,\n" + CLEAN, 2),
    "export details": ("Exported,2024-01-05,,\nRows,6,,\n" + CLEAN, 2),
    "comments": ('# by a 5" script\n# a, b, c, d\n' + CLEAN, 2),
    "commented header": ("# " + CLEAN, 0),
    "names of groups": ("person,person,deal,deal\n" + CLEAN, 1),
    "units": (f"{HEADER}\nyears,%,,\n{BODY}", 1),
    "units in brackets": (f"{HEADER}\n[y],[-],[text],[text]\n{BODY}", 1),
    "dashes for units": (f"{HEADER}\n-,-,,\n{BODY}", 1),
    "empty rows": (CLEAN.replace("28,", "\n,,,\n28,") + "\n\n", 4),
    "a line of spaces": (CLEAN.replace("28,", "  \n28,"), 1),
    "trailing separator": (each_line(lambda _, x: x + ","), 0),
    "trailing separator in rows": (each_line(lambda i, x: x + "," * (i > 0)), 0),
    "trailing separator in header": (each_line(lambda i, x: x + "," * (i == 0)), 0),
    "pandas index": (each_line(lambda i, x: f"{i * 7 % 11 if i else ''},{x}"), 0),
    "pandas index saved twice": (each_line(lambda i, x: f"{i or 'Unnamed: 0'},{x}"), 0),
    "R row names": (each_line(lambda i, x: f'"{i}",{x}' if i else x), 0),
    "decimal commas": (CLEAN.replace(",", ";").replace(".", ","), 0),
    "gzip": (gzip.compress(CLEAN.encode()), 0),
    "bzip2": (bz2.compress(CLEAN.encode()), 0),
    "xz": (lzma.compress(CLEAN.encode()), 0),
    "Zstandard": (zstd.compress(CLEAN.encode()), 0),
    "zip": (zipped(CLEAN), 0),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_reads_the_same_at_once_and_as_a_stream(save, form):
    content, skipped = FORMS[form]
    whole, lazy = read_file(save(content)), scan_file(save(content))
    assert_frame_equal(whole.frame, TABLE)
    assert_frame_equal(lazy.frame.collect(), TABLE)
    assert whole.scan_cells().collect().shape == TABLE.shape
    assert whole.record == lazy.record
    assert (whole.record.n_rows, whole.record.skipped_lines) == (6, skipped)


def test_a_last_row_called_total_stays_unless_it_adds_up(save):
    assert read_table(save("firm,sales\nBP,4\nShell,5\nEni,2\nTotal,3\n")).height == 4


@pytest.mark.parametrize("text", [BODY, "a,x\nb,y\na,y\nb,x\na,x\nb,y\n", "1,2,3\n4,5,6\n7,8,9\n"])
def test_a_file_without_a_header_loses_no_row(save, text):
    assert_frame_equal(
        read_table(save(text)),
        pl.read_csv(text.encode(), has_header=False).select(
            pl.nth(j).alias(f"column_{j + 1}") for j in range(text.split()[0].count(",") + 1)
        ),
    )


def test_the_separator_is_not_one_that_only_stands_in_cells(save):
    assert read_table(save("1,a|b,c,2\n3,a|b,c,4\n")).row(0) == (1, "a|b", "c", 2)
    assert read_table(save("1,5;2,5\n3,5;4,5\n")).row(0) == (1.5, 2.5)


def test_a_late_quote_after_a_space_is_no_part_of_the_label(save):
    assert read_table(save("a, b\n" + "1, x\n" * 3000 + '2, "x"\n'))["b"].n_unique() == 1


def test_columns_aligned_by_spaces(save):
    assert read_table(save("  1.5  20 a \n 10.5   3 b \n  2.5   4 a \n")).row(1) == (10.5, 3, "b")


@pytest.mark.parametrize(
    "header", ["0,1,2,3", "0,1,2,label", "400,402.5,410,class", "2019,2020,2021,", "x^2,b,c,d"]
)
def test_odd_names_are_still_a_header(save, header):
    rows = "".join(f"{i % 4 + 0.5},{i % 3 + 0.25},{i % 5 / 4},{i % 2}\n" for i in range(20))
    frame = read_table(save(f"{header}\n{rows}"))
    assert (frame.height, frame.columns[:3]) == (20, header.split(",")[:3])


def test_blank_and_repeated_names_are_made_distinct(save):
    frame = read_table(save("a,,a, a_2 ,^a$,*\n1,2,3,4,5%,6%\n5,6,7,8,9%,1%\n"))
    assert frame.columns == ["a", "column_2", "a_3", "a_2", "^a$", "*"]
    assert frame.row(0) == (1, 2, 3, 4, 0.05, 0.06)


def test_options_overrule_what_is_found(save):
    path = save("a;b\n1,2\n3,4\n5,6\n")
    assert read_table(path, skip_rows=1, header=True, separator=",").columns == ["1", "2"]
    assert read_table(save("a,b\nc,d\n"), header=False).height == 2


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings_are_refused_until_named(save, encoding):
    path = save(CLEAN.replace("plus", "café").encode(encoding))
    with pytest.raises(InputError, match="--encoding"):
        read_table(path)
    assert read_table(path, encoding=encoding)["plan"][1] == "café"


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "1,234,567", "12,34,567"], [1234.5, 12, 1234567, 1234567]),
        (["1.234,5", "0,25", "1.234"], [1234.5, 0.25, 1234]),
        (["1\xa0234,5", "1\u202f234", "2 000"], [1234.5, 1234, 2000]),
        (["1'234.5", "7"], [1234.5, 7]),
        (["−1.5", "+2", "(3.5)", "4-", "1e−3"], [-1.5, 2, -3.5, -4, 0.001]),
        (["12.3%", "5 %", "-100%"], [0.123, 0.05, -1]),
        (["$1,200.50", "-$3", "$-4", "($5)", "US$ 6"], [1200.5, -3, -4, -5, 6]),
        (["1,50 €", "€2", "EUR 3", "4 kr"], [1.5, 2, 3, 4]),
        (["１２．５", "3"], [12.5, 3]),
        (["1", "?", "NA", "N/A", "null", "#N/A", "nan", " ", "2"], [1, *[None] * 7, 2]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["12345678901234567890123", "1"], ["12345678901234567890123", "1"]),
        (["007", "120", "7"] * 2, ["007", "120", "7"] * 2),
        (["01", "12"], [1, 12]),
        (["TRUE", "false", "NA"], [True, False, None]),
        (["None", "NA", "EU", "?", ""], ["None", "NA", "EU", None, None]),
        (["10-19", "20-29", "1.2.3"], ["10-19", "20-29", "1.2.3"]),
    ],
)
def test_values_in_each_spelling(column, cells, values):
    assert column(cells) == values


@pytest.mark.parametrize(
    "spelling",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m/%d/%y"),
        *("%d %b %Y", "%d-%b-%y", "%B %d, %Y"),
    ],
)
def test_dates_in_each_spelling(column, spelling):
    days = [date(1999, 12, 31), *(date(2024, month, 2) for month in range(1, 13))]
    assert column([day.strftime(spelling) for day in days]) == days


@pytest.mark.parametrize(
    "cell",
    ["2024-01-31T15:04:00", "31/1/2024 15:04", "1/31/2024 3:04 PM", "2024-01-31T16:04:00+01:00"],
)
def test_times_in_each_spelling(column, cell):
    assert column([cell, cell]) == [datetime(2024, 1, 31, 15, 4)] * 2


def test_what_could_be_read_two_ways_is_refused_until_settled(column, save):
    with pytest.raises(InputError, match=r"'1,234' in column 'x', row 2.*ambiguous.*--decimal"):
        column(["5", "1,234"])
    assert column(["5", "1,234"], decimal=".") == [5, 1234]
    assert column(["5", "1,234"], decimal=",") == [5, 1.234]
    assert read_table(save("a;b\n1,234;0,5\n")).row(0) == (1.234, 0.5)
    assert read_table(save("a;b\n1,234;0.5\n")).row(0) == (1234, 0.5)
    assert read_table(save("a;b\n1.234;0,5\n")).row(0) == (1234, 0.5)
    assert read_table(save("a,b\n1.234,5\n")).row(0) == (1.234, 5)
    with pytest.raises(InputError, match="ambiguous"):
        read_table(save("a;b\n1.234;5\n"))
    with pytest.raises(InputError, match=r"'01/02/2024'.*--day-first"):
        column(["01/02/2024"])
    assert column(["01/02/2024"], day_first=False) == [date(2024, 1, 2)]


@pytest.mark.parametrize(
    ("early", "late", "value"),
    [
        ("7", "41.5", 41.5),
        ("7", "N/A", None),
        ("123", "007", "007"),
        ("", "4", 4),
        ("2", "2,5", 2.5),
        ("0,5", "-1,25e2", -125),
        ("0,5", "1.234", 1234),
        ("0,5", "1.234,5", 1234.5),
    ],
)
def test_kinds_come_from_all_rows(save, early, late, value):
    path = save("x\ty\n" + f"{early}\ta\n" * 3000 + f"{late}\tb\n")
    assert read_table(path)["x"][-1] == scan_file(path).frame.collect()["x"][-1] == value


def test_decimal_commas_are_noted_and_respelled_and_a_late_point_refused(save, tmp_path):
    text = "x;v1.2\n" + "0,50;a.b\n" * 3000
    reading = read_file(save(text), ReadOptions())
    assert reading.record.notes == ["Decimal commas in 'x'."]
    assert reading.to_write(["x"], tmp_path / "out.csv")["x"][0] == "0.50"
    with pytest.raises(InputError, match=r"'2\.5' in row 3,001"):
        read_table(save(f"{text}2.5;a.b\n"))


@pytest.mark.parametrize("row", [0, 2500])
def test_a_stray_word_among_numbers_is_named(column, row):
    cells = [i / 2 for i in range(3000)]
    cells[row] = "ten"
    with pytest.raises(InputError, match=rf"'x'.*'ten' in row {row + 1:,} \(line {row + 2:,}\)"):
        column(cells)
    assert column(cells, missing_values={"x": "ten"})[row] is None
    assert column(cells, categorical="x")[row] == "ten"


def test_a_few_levels_with_a_word_are_labels_with_a_warning(column):
    with pytest.warns(RoughcutWarning, match=r"'x'.*'3\+' in row 4"):
        assert column(["0", "1", "2", "3+"] * 5)[:4] == ["0", "1", "2", "3+"]


def test_labels_spelled_alike_are_one_class_and_say_so(column):
    with pytest.warns(RoughcutWarning, match="'yes', 'YES'"):
        assert column(["yes", "YES", " yes ", "no"]) == ["yes", "yes", "yes", "no"]
    assert column(["yes", "YES"], categorical="x") == ["yes", "YES"]
    with pytest.warns(RoughcutWarning, match="kept apart"):
        assert column(["AA", "Aa", "aa"]) == ["AA", "Aa", "aa"]


def test_saved_kinds_are_never_guessed_again(save):
    path = save("code,size,day,other\n7,,,1\n12,,,2\n" + "7,,,3\n" * 3 + "7,,,oops\n")
    how = ReadOptions(kinds={"code": "category", "size": "number", "day": "date"})
    with warnings.catch_warnings(action="error"):
        frame = read_file(path, how).frame
    assert frame.dtypes[:3] == [pl.String, pl.Float64, pl.Date]
    with pytest.raises(InputError, match=r"'other'.*'oops'"):
        read_file(path, ReadOptions(kinds={"other": "number"}))


def test_months_times_and_zones(column):
    assert column(["Feb-2018", "2018-03", "04/2018"]) == [date(2018, x, 1) for x in (2, 3, 4)]
    assert column(["7:05", "11:30 PM"]) == [timedelta(minutes=425), timedelta(hours=23.5)]
    zoned = ["2024-01-31T15:04Z", "2024-01-31T20:34+05:30", "Wed, 31 Jan 2024 15:04:00 GMT"]
    assert column(zoned) == [datetime(2024, 1, 31, 15, 4)] * 3


@pytest.mark.parametrize("n_rows", [5, 70_000])
def test_a_short_year_after_iso_dates_is_never_in_the_first_century(column, n_rows):
    assert column(["2025-01-02"] * n_rows + ["31/03/25"])[-1] == date(2025, 3, 31)
    with pytest.raises(InputError, match="'25-03-04'"):
        column(["2025-01-02"] * n_rows + ["25-03-04"])


def test_a_late_word_among_many_fractions_changes_no_other_value(column):
    values = [i + 0.25 for i in range(12_000)]
    assert column([*values, "NA"]) == [*values, None]


def test_one_missing_code_serves_all_columns(cli, save):
    path = save("a,b,y\n" + "".join(f"{i},{i / 2},{i % 2}\n" for i in range(40)) + "<=1,-9,<=1\n")
    assert read_table(path, missing_values=["<=1", -9]).row(-1) == (None, None, None)
    for codes in (["<=1"], ["a=<=1", "y=<=1"]):
        options = [x for code in codes for x in ("--missing", code)]
        assert cli("select", path, "-t", "y", "-m", "mim", "--json", *options).json["rows"] == 40
