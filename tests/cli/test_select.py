import gzip
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from roughcut.files.write import replacing


@pytest.fixture
def table(raw_table, tmp_path):
    frame, y = raw_table
    path = tmp_path / "table.csv"
    frame.assign(code=["007", "1.50", "NA"] * 200, left=y).to_csv(path, index=False)
    return path


def test_the_terminal_shows_every_column_with_its_reason(cli, table):
    run = cli("select", table, "--target", "left", "--verbose")
    assert run.status == 0
    assert "of 12 columns for 'left' (classification), 600 rows." in run.out
    assert all(name in run.out for name in pl.read_csv(table, infer_schema=False).columns)


@pytest.mark.parametrize("method", ["auto", "cmim", "jmi", "mrmr", "mim"])
def test_json_holds_the_result(cli, table, method):
    result = cli(
        "select",
        table,
        "-t",
        "left",
        "--method",
        method,
        "-k",
        2,
        "--exclude",
        "spend,noise",
        "--json",
    ).json
    assert (result["rows"], sorted(result["selected"]), result["warnings"]) == (
        600,
        ["income", "plan"],
        [],
    )
    assert len(result["columns"]) == 12


def test_compressed_csv_and_parquet_give_the_same_selection(cli, table):
    packed, parquet = table.with_suffix(".csv.gz"), table.with_suffix(".parquet")
    packed.write_bytes(gzip.compress(table.read_bytes()))
    pl.read_csv(table, infer_schema_length=None).write_parquet(parquet)
    found = [
        cli("select", path, "-t", "left", "--json").json["selected"]
        for path in (table, packed, parquet)
    ]
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize("name", ["small.csv", "small.csv.gz"])
def test_output_holds_every_cell_as_it_came(cli, table, name):
    output = table.with_name(name)
    assert cli("select", table, "-t", "left", "--keep", "code", "-k", 3, "-o", output).status == 0
    cells = pl.read_csv(table, infer_schema=False)["income", "plan", "code", "left"]
    assert pl.read_csv(output, infer_schema=False).equals(cells)


def test_parquet_output_has_numbers_but_keeps_leading_zeros(cli, table):
    output = table.with_name("small.parquet")
    cli("select", table, "-t", "left", "--keep", "code", "-k", 3, "-o", output)
    written = pl.read_parquet(output)
    assert written["income"].dtype == pl.Float64
    assert written["code"][:3].to_list() == ["007", "1.50", "NA"]


def test_output_never_replaces_the_input(cli, table):
    before = table.read_bytes()
    link = table.with_name("link.csv")
    link.symlink_to(table)
    run = cli("select", table, "-t", "left", "-o", link)
    assert run.status == 2
    assert "is the input" in run.err
    assert table.read_bytes() == before


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")

    def write_half():
        with replacing(path) as draft:
            draft.write_text("ne")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out.csv", "old")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-t", "lefty"], "Did you mean 'left'?"),
        ([], "--target"),
        (["-t", "site"], "only one class"),
        (["-t", "left", "--keep", "plans"], "Did you mean 'plan'?"),
        (["-t", "left", "--method", "best"], "--method must be one of"),
        (["-t", "left", "-o", "out.docx"], "must end in one of"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(cli, table, arguments, message):
    run = cli("select", table, *arguments)
    assert (run.status, run.out, run.err.count("\n")) == (2, "", 1)
    assert message in run.err


def test_names_cannot_drive_the_terminal(cli, tmp_path):
    path = tmp_path / "odd.csv"
    path.write_text(
        "[red]a[/red],b\x1b[2J,y\n" + "".join(f"{i % 2},{i % 3},{i % 2}\n" for i in range(60))
    )
    run = cli("select", path, "-t", "y")
    assert "[red]a[/red]" in run.out
    assert "b\\x1b[2J" in run.out


def test_help_loads_no_heavy_library():
    code = "import sys, roughcut.cli.app; print(*{'numpy', 'sklearn', 'polars'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-k many", "Invalid value for '-k'"),
        ("--bogus", "See roughcut select --help."),
        ("--keep y", "'y' is the target; leave it out of keep"),
        ("--exclude y", "'y' is the target; leave it out of exclude"),
        ("--groups y", "'y' is the target, so it cannot be in --groups"),
        ("--save a.html --report a.html", "--save writes JSON"),
    ],
)
def test_a_slip_in_the_options_gets_one_line(cli, tmp_path, arguments, message):
    (tmp_path / "t.csv").write_text("x,y\n1,a\n2,b\n")
    run = cli("select", tmp_path / "t.csv", "--target", "y", *arguments.split())
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert message in run.err


def test_a_table_of_nothing_but_the_target_is_refused(cli, tmp_path):
    (tmp_path / "t.csv").write_text("y\n1\n2\n")
    assert "no column besides 'y'" in cli("select", tmp_path / "t.csv", "--target", "y").err


@pytest.mark.parametrize("name", ["^a$", "*"])
def test_a_name_that_looks_like_a_pattern_is_only_a_name(cli, tmp_path, name):
    text = f"{name},y\n" + "red,a\nblue,b\n" * 10
    (tmp_path / "t.csv").write_text(text)
    run = cli("select", tmp_path / "t.csv", "-t", "y", "-m", "cmim", "-o", tmp_path / "o.csv")
    assert run.status == 0
    assert (tmp_path / "o.csv").read_text() == text


def test_the_file_is_explained_and_asked_for(cli):
    assert "- is standard input" in cli("select", "--help").out
    run = cli("select")
    assert (run.status, "Missing argument" in run.err) == (2, True)


def test_the_answer_on_a_wide_table_fits_one_screen(cli, tmp_path):
    X = np.random.default_rng(0).normal(size=(300, 150))
    pl.DataFrame(X).with_columns(y=X[:, 0] + X[:, 1] / 2 + X[:, 2] > 0).write_csv(
        tmp_path / "t.csv"
    )
    run = cli("select", tmp_path / "t.csv", "--target", "y", "--no-stand-ins")
    assert len(run.out.splitlines()) < 30
    assert "held-out rows" in run.out
    assert "irrelevant" in run.out


def test_options_steer_the_verification(cli, table):
    def holdout(*options):
        return cli("select", table, "-t", "left", "--no-stand-ins", "--json", *options).json[
            "holdout"
        ]

    assert holdout("--quick") is None
    assert holdout("--model", "linear", "--metric", "neg_log_loss")["kept"] < 0
    assert holdout("--time", "joined", "--groups", "none")["n_rows"] < holdout()["n_rows"]
    assert "does not take --quick" in cli("select", table, "-t", "left", "-m", "jmi", "--quick").err


def test_stand_ins_are_listed_on_request_and_a_date_is_cut_at_dates(cli, table):
    brief, full = (cli("select", table, "-t", "left", *more).out for more in ([], ["-v"]))
    assert ("have stand-ins" in brief, "If lost" in brief, "If lost" in full) == (True, False, True)
    assert "2021-" in cli("select", table, "-t", "left", "-m", "mim", "--keep", "joined").out
