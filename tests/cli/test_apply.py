"""``roughcut apply`` reads, checks and writes new rows as the table was at fit."""

import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from roughcut import InformationSelector, read_table
from roughcut.files.write import write_table
from tests.paths import SAVED

HEADER = "cost;due;paid;shop;units\n"


def invoices(n=300, seed=0):
    """Lines with decimal commas and days first. Three more columns mirror kept ones."""
    rng = np.random.default_rng(seed)
    for cost, days in zip(rng.uniform(200, 4000, n), rng.integers(360, size=n), strict=True):
        due, paid = date(2025, 1, 1) + timedelta(int(days)), rng.random() < 0.5
        amounts = [f"{x:.2f}".replace(".", ",") for x in (cost, cost / 2)]
        yield [
            *(amounts[0], f"{due:%d.%m.%Y}", str(paid).upper(), rng.choice(["Total", "=web()"])),
            *(str(rng.integers(1, 30)), amounts[1], due.isoformat(), "no" if paid else "yes"),
            str(cost + rng.normal(0, 500) > 2000),
        ]


NAMES = ["cost", "due", "paid", "shop", "units", "net", "sent", "open", "late"]


def as_text(rows, names=NAMES):
    lines = (";".join(row[NAMES.index(name)] for name in names) for row in [NAMES, *rows])
    return "\n".join(lines) + "\n"


@pytest.fixture
def apply(cli, tmp_path, monkeypatch):
    """Select from the invoices into ``fit.ENDING``, and apply that to some text."""
    monkeypatch.chdir(tmp_path)

    def run(text, *options, ending="csv", fit=None, fit_options=()):
        (tmp_path / "in.csv").write_text(fit or as_text(invoices()))
        keep = "-m", "mim", "-k", 5, "--keep", ",".join(NAMES[:5]), *fit_options
        done = cli(
            "select", "in.csv", "-t", "late", *keep, "--save", "s.json", "-o", f"fit.{ending}"
        )
        assert done.status == 0, done.err
        (tmp_path / "new.csv").write_text(text)
        return cli("apply", "s.json", "new.csv", "-o", f"out.{ending}", *options)

    return run


@pytest.mark.parametrize("ending", ["parquet", "xlsx"])
def test_an_ambiguous_batch_is_read_as_at_fit_and_loses_no_row(apply, ending):
    rows = "1.250;02.03.2025;;Total;2\n;;;;\n250;01.01.2025;;=web();3\n1.500;;;Total;5\n"
    assert apply(HEADER + rows, ending=ending).status == 0
    written = read_table(f"out.{ending}")
    assert written["cost"].drop_nulls().to_list() == [1250, 250, 1500]
    assert written["due"][0] == date(2025, 3, 2)
    if ending == "parquet":
        assert (written.height, written.schema) == (
            4,
            read_table("fit.parquet").drop("late").schema,
        )


def test_a_value_that_the_type_at_fit_cannot_hold_is_kept(apply):
    run = apply(HEADER + "1,5;02.03.2025;TRUE;Total;2,5\n", ending="parquet")
    assert pl.read_parquet("out.parquet")["units"].to_list() == [2.5]
    assert "would change values of 'units'" in run.err


def test_rebuilt_columns_are_spelled_as_select_wrote_them(apply):
    run = apply(as_text(invoices(), ["shop", "units", "net", "sent", "open"]), "--stand-ins")
    fit, new = (pl.read_csv(f"{x}.csv", infer_schema=False) for x in ("fit", "out"))
    assert new.drop("cost").equals(fit.drop("cost", "late")), run.err
    np.testing.assert_allclose(new["cost"].cast(float), fit["cost"].cast(float), atol=0.03)


def test_filled_cells_are_spelled_as_at_fit_and_the_others_stay(apply):
    rows = "7,50;;;Total;1;3,75;2025-03-02;no\n;2025-12-31;false;Total;1;500,00;;\n"
    apply(";".join(NAMES[:-1]) + "\n" + rows, "--fill-cells")
    assert pl.read_csv("out.csv", infer_schema=False).select("cost", "due", "paid").rows() == [
        ("7.50", "02.03.2025", "TRUE"),
        ("1000.0", "31.12.2025", "FALSE"),
    ]


def test_formulas_are_escaped_unless_cells_are_raw(apply):
    for options, shop in (((), "'=web()"), (("--raw-cells",), "=web()")):
        apply(HEADER + "-1,5;02.03.2025;TRUE;=web();2\n", *options)
        assert pl.read_csv("out.csv").select("cost", "shop").rows() == [(-1.5, shop)]


def spoilt():
    return as_text([[f"{row[0]}e3", *row[1:4], "1", *row[5:]] for row in invoices(80, 1)])


def test_changed_columns_are_named_and_written_as_they_came(apply):
    run = apply(spoilt(), "--json")
    statuses = {x["column"]: x["status"] for x in run.json["checks"] if x["status"] != "ok"}
    assert statuses == {"cost": "broken", "units": "shifted"}
    assert [name for name in NAMES if f"'{name}'" in run.err] == ["cost", "units"]
    assert pl.read_csv("out.csv")["cost"].min() > 200_000


def test_strict_fails_in_one_line_and_writes_nothing(apply, tmp_path):
    run = apply(spoilt(), "--strict")
    assert (run.status, run.err.count("\n"), (tmp_path / "out.csv").exists()) == (2, 1, False)
    assert "'cost' is broken" in run.err
    assert apply(as_text(invoices(80, 1)), "--strict")[::2] == (0, "")


def test_with_stand_ins_a_broken_column_is_rebuilt(apply):
    run = apply(spoilt(), "--stand-ins", "--json")
    assert run.json["rebuilt"] == {"cost": ["net"]}
    assert pl.read_csv("out.csv")["cost"].max() < 4000


def test_a_row_of_totals_is_skipped_only_if_the_fit_had_one(apply):
    fit = list(invoices())
    total = f"{sum(float(row[0].replace(',', '.')) for row in fit):.2f}".replace(".", ",")
    names = ["shop", *(name for name in NAMES if name != "shop")]
    with_total = as_text(fit, names).replace("Total", "Shell") + f"Sum;{total};;;;;;;\n"
    assert apply(with_total, "--json").json["rows"] == 301
    assert apply(with_total, "--json", fit=with_total).json["rows"] == 300


def test_options_that_found_the_table_at_fit_are_used_again(apply):
    text = as_text(invoices(40)).replace(";", "~")
    run = apply(text, "--json", fit=text, fit_options=("--separator", "~"))
    assert run.json["rows"] == 40


def test_damage_deep_in_parquet_is_blamed_on_that_file(cli, tmp_path):
    frame = pl.DataFrame({"x": np.random.default_rng(0).normal(size=500)})
    InformationSelector().fit(frame, frame["x"] > 0).save(tmp_path / "s.json")
    frame.write_parquet(path := tmp_path / "hurt.parquet")
    path.write_bytes(b"PAR1" + bytes(100) + path.read_bytes()[104:])
    run = cli("apply", tmp_path / "s.json", path, "-o", tmp_path / "out.csv")
    assert (run.status, run.err.count("\n"), "hurt.parquet" in run.err) == (2, 1, True)


def test_a_version_1_file_cannot_be_strict(cli, tmp_path):
    (tmp_path / "new.csv").write_text("celsius,plan\n1,pro\n")
    command = "apply", SAVED / "version-1.json", tmp_path / "new.csv", "-o", tmp_path / "out.csv"
    assert json.loads(cli(*command, "--json").out)["warnings"][0].endswith("not checked.")
    assert "too old for --strict" in cli(*command, "--strict").err


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_long_file_is_checked_on_a_sample_from_all_of_it(cli, tmp_path, monkeypatch, ending):
    monkeypatch.setattr("roughcut.files.thinning._MOST_CELLS", 0)
    monkeypatch.setattr("roughcut.files.guess._LONG_BYTES", 0)
    monkeypatch.setattr("roughcut.files.delimited._BLOCK_CELLS", 4000)
    monkeypatch.setattr("roughcut.deploy.apply_file._MOST_CHECKED_ROWS", 10_000)
    x, y = np.random.default_rng(0).normal(size=(2, 60_000))
    fit = pl.DataFrame({"x": x, "y": y})[:2000]
    InformationSelector(n_features=2).fit(fit, x[:2000] > 0).save(tmp_path / "s.json")
    x[45_000:] = np.nan
    write_table(
        pl.DataFrame({"x": x, "unused": y, "y": y}, nan_to_null=True),
        new := tmp_path / f"new.{ending}",
    )
    found = cli("apply", tmp_path / "s.json", new, "-o", tmp_path / "out.csv", "--json").json
    assert [(check["status"], check["missing"]) for check in found["checks"]] == [
        ("shifted", pytest.approx(0.25, abs=0.02)),
        ("ok", 0),
    ]
    assert found["rows"] == pl.read_csv(tmp_path / "out.csv").height == 60_000
