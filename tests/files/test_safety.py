"""Random tables come back equal; damaged and oversized files end in one clear error."""

import csv
import gzip
import io
import random
from datetime import date, timedelta

import pytest
import xlsxwriter

from roughcut import InputError, read_table
from roughcut.files import limits
from roughcut.files.read import scan_file
from tests.files.test_formats import ARFF

LABELS = ["plain", "a,b", "c;d", 'say "hi"', "two\nlines", "é溜", "None", "x|y", "t\tt", "# no"]


def random_column(rng, n_rows, decimal):
    """Return values and their spellings. The first row settles marks and orders."""
    kind = rng.choice(["whole", "number", "grouped", "date", "label"])
    gap = rng.choice(["", "NA", "?", "#N/A"])
    if kind == "label":
        values, spell, gap = rng.choices(LABELS, k=n_rows), str, ""
        values[0] = "plain"
    elif kind == "date":
        values = [
            date(2020, 1, 31) + timedelta(rng.randrange(999) * bool(i)) for i in range(n_rows)
        ]
        spell = rng.choice(["{:%Y-%m-%d}", "{:%d.%m.%Y}", "{:%m/%d/%Y}", "{:%d %b %Y}"]).format
    elif kind == "whole":
        values, spell = [rng.randint(-999, 99999) for _ in range(n_rows)], str
    else:
        values = [round(rng.gauss(0, 1e4), 2) for _ in range(n_rows)]
        pattern = "{:,.2f}" if kind == "grouped" else "{}"
        marks = str.maketrans(".,", ",." if decimal == "," else ".,")

        def spell(value):
            return pattern.format(value).translate(marks)

    values[1:] = [None if rng.random() < 0.1 else value for value in values[1:]]
    return values, [gap if value is None else spell(value) for value in values]


def random_file(rng):
    n_rows, decimal = rng.choice([4, 30, 30, 1100]), rng.choice(".,")
    columns = {f"c {j}": random_column(rng, n_rows, decimal) for j in range(rng.randint(1, 5))}
    columns["y"] = ([rng.randrange(3) for _ in range(n_rows)],) * 2
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=rng.choice(",;\t|"),
        lineterminator=rng.choice(["\n", "\r\n", "\r"]),
        quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    if writer.dialect.lineterminator == "\r":  # Python would leave a line feed unquoted
        writer = csv.writer(text, writer.dialect, quoting=csv.QUOTE_ALL)
    trailing = rng.choice([[], [], [""]])
    writer.writerows(rng.choice([[], [["A title"], []], [["# note"]]]))
    writer.writerow([*columns, *trailing])
    for row in zip(*(cells for _, cells in columns.values()), strict=True):
        writer.writerows([[*row, *trailing]] + [[]] * (rng.random() < 0.02))
    content = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig"]))
    return content, {name: values for name, (values, _) in columns.items()}


@pytest.mark.parametrize("seed", range(60))
def test_random_tables_in_random_dialects_read_back_equal(tmp_path, seed):
    content, table = random_file(random.Random(seed))
    path = tmp_path / "table"
    path.write_bytes(content if seed % 4 else gzip.compress(content))
    frame = read_table(path) if seed % 3 else scan_file(path).frame.collect()
    assert frame.to_dict(as_series=False) == table


def damaged(rng, content):
    content = bytearray(content[:600])
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(content) + 1)
        piece = bytes(rng.choices(b"\"'{},;\t\n\r\\%@#?-. 019e\0\xff", k=rng.randint(0, 3)))
        content[at : at + rng.choice([0, 1, 1, 9, 300])] = piece
    return content


@pytest.mark.parametrize("seed", range(4))
def test_damaged_files_end_in_a_table_or_a_clear_error(tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "table"
    outcomes = set()
    for original in [ARFF.encode(), random_file(rng)[0]] * 30:
        path.write_bytes(damaged(rng, original))
        try:
            outcomes.add(read_table(path).height > 0)
        except InputError as error:
            outcomes.add("\n" not in str(error))
    assert outcomes == {True}


@pytest.mark.parametrize("n_before", [0, 2, 3000])
@pytest.mark.parametrize("row", ["1,2", "7", "1,2,3,4", '1,"2,3'])
@pytest.mark.parametrize("after", ["", "\n" + "4,5,\n" * 5])
def test_a_ragged_or_cut_off_row_is_named(tmp_path, n_before, row, after):
    path = tmp_path / "table.csv"
    path.write_text("a,b,c\n" + "1,2,3\n" * n_before + row + after)
    for read in (read_table, scan_file):
        with pytest.raises(InputError, match=f"Line {n_before + 2:,} "):
            read(path)


def test_short_rows_under_a_wide_header_are_refused_before_they_are_padded(tmp_path):
    (tmp_path / "a.csv").write_text(",".join(f"c{j}" for j in range(100_000)) + "\n1" * 2000)
    with pytest.raises(InputError, match="Line 2 "):
        read_table(tmp_path / "a.csv", header=True)


@pytest.mark.parametrize("end", ['"', '"1","'])
def test_a_file_cut_off_at_a_quote_gets_only_its_error(tmp_path, capfd, end):
    (tmp_path / "a.csv").write_text("a,b\n" + '"1","2"\n' * 3000 + end)
    with pytest.raises(InputError, match="Line 3,002 opens a quote"):
        read_table(tmp_path / "a.csv")
    assert capfd.readouterr().err == ""


def test_a_cut_off_archive_is_named(tmp_path):
    rows = "".join(f"{i},{i * i}\n" for i in range(9000))
    (tmp_path / "a.gz").write_bytes(gzip.compress(rows.encode())[:-999])
    with pytest.raises(InputError, match=r"cut off or damaged at line 8,\d\d\d"):
        read_table(tmp_path / "a.gz")


def test_a_stray_quote_swallows_no_rows(tmp_path):
    (tmp_path / "a.csv").write_text('size,n\n5" disk,1\n3" disk,2\nnone,3\n')
    assert read_table(tmp_path / "a.csv")["size"].to_list() == ['5" disk', '3" disk', "none"]


@pytest.mark.parametrize("n_before", [1, 3000])
def test_an_overlong_cell_is_refused(tmp_path, n_before):
    (tmp_path / "a.csv").write_text("a,b\n" + "x,1\n" * n_before + "x" * 10_000_001 + ",1\n")
    with pytest.raises(InputError, match="limit of 10,000,000"):
        read_table(tmp_path / "a.csv")


def test_too_many_columns_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text("a," * 1_000_001)
    with pytest.raises(InputError, match="the limit is 1,000,000"):
        read_table(tmp_path / "a.csv")


def test_what_would_not_fit_is_refused_before_it_is_expanded(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "memory_size", lambda: 1 << 32)
    (tmp_path / "a.gz").write_bytes(gzip.compress(b"0,1\n" * (1 << 20)) * 5000)
    attributes = "".join(f"@attribute a{j} real\n" for j in range(10_000))
    (tmp_path / "a.arff").write_text(f"{attributes}@data\n" + "{}\n" * 10_000)
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1000000", 1)
    wide = ",".join(["1"] * 5000) + "\n"
    (tmp_path / "a.csv").write_text(wide * 20 + "\n" * 1_000_000)
    for name in ("a.csv", "a.gz", "a.arff", "a.xlsx"):
        with pytest.raises(InputError, match=r"would take .* GB"):
            read_table(tmp_path / name)


def test_a_very_wide_file_is_the_same_whole_or_in_pieces(tmp_path, monkeypatch):
    path, width = tmp_path / "a.csv", 25_001
    rows = [[f"c{j}" for j in range(width)]]
    rows += [[f"{i + j}.5" for j in range(width - 1)] + [label] for i, label in enumerate("xyx")]
    path.write_text("\n".join(map(",".join, rows)))
    whole = read_table(path)
    assert whole.rows() == [(*map(float, row[:-1]), row[-1]) for row in rows[1:]]
    assert scan_file(path).frame.collect().equals(whole)
    monkeypatch.setattr("roughcut.files.grid.memory_size", lambda: 0)
    assert scan_file(path).frame.collect().equals(whole)
