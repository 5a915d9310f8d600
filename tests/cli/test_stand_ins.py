"""``roughcut group``, ``roughcut apply``, and the stand-ins of ``roughcut select``."""

import io
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from benchmarks.groups import planted_groups
from roughcut import InformationSelector, load
from tests.paths import SAVED

VERSION_1 = SAVED / "version-1.json"  # keeps celsius and plan


@pytest.fixture
def apply(cli, tmp_path):
    """Apply the saved selector to some text, and return the run and the text written."""

    def run(text, *options, saved=VERSION_1):
        source, output = tmp_path / "new.csv", tmp_path / "out.csv"
        source.write_text(text)
        done = cli("apply", saved, source, "--output", output, *options)
        return done, output.read_text() if output.exists() else None

    return run


def test_group_shows_writes_and_saves_one_of_each_group(cli, apply, tmp_path):
    frame = planted_groups(600, n_groups=2)[0].assign(site="north")
    frame["alone"] = np.random.default_rng(9).normal(size=600)
    file, kept, saved = tmp_path / "in.csv", tmp_path / "kept.csv", tmp_path / "groups.json"
    frame.to_csv(file, index=False)
    found = cli("group", file, "--json", "--output", kept, "--save", saved).json
    assert [sorted({x[:2] for x in group["members"]}) for group in found["groups"]] == [
        ["g0"],
        ["g1"],
        ["al"],
    ]
    assert pl.read_csv(kept).columns == found["selected"] == load(saved).selected_
    run, text = apply(
        frame.drop(columns=found["selected"][0]).to_csv(index=False), "--stand-ins", saved=saved
    )
    assert text.splitlines()[0] == ",".join(found["selected"]), run.err
    shown = cli("group", file, "--report", tmp_path / "groups.html").out
    assert "Kept 3 of 12 columns" in shown
    assert "standing alone: alone" in shown
    assert len(cli("group", file, "-k", 4, "--as-published", "--json").json["groups"]) == 4
    assert "--cost takes" in cli("group", file, "--cost", "alone").err


def test_select_shows_and_saves_stand_ins(cli, raw_table, tmp_path):
    frame, y = raw_table
    file, saved = tmp_path / "in.csv", tmp_path / "saved.json"
    frame.assign(left=y).to_csv(file, index=False)
    select = ("select", file, "-t", "left", "-m", "cmim", "-k", 2)
    assert "plan_code (1.00)" in cli(*select, "--save", saved, "--verbose").out
    assert load(saved).stand_ins_["income"][0].columns == ("spend",)
    assert (
        cli(*select, "--fail-together", "income,spend", "--json").json["stand_ins"]["income"] == []
    )
    assert cli(*select, "--no-stand-ins", "--json").json["stand_ins"] == {}
    assert "is the input" in cli(*select, "--save", file).err
    assert "roughcut group" in cli("select", file).err


def test_apply_passes_cells_as_they_came(apply):
    run, text = apply("id,plan,other,celsius\n01,007,a,1.50\n02,,b,\n", "--carry", "id", "--json")
    assert text == "id,celsius,plan\n01,1.50,007\n02,,\n"
    assert (run.json["rows"], run.json["rebuilt"]) == (2, {})


def test_apply_reads_codes_as_they_were_read_at_fit(apply):
    run, text = apply("plan_code,celsius\n7,\n12,\n", "--stand-ins", "--json")
    assert text == "celsius,plan\n,plus\n,pro\n"
    assert run.json["rebuilt"] == {"plan": ["plan_code"]}
    assert "'plan' is absent; it was rebuilt from 'plan_code'" in run.err
    text = apply("kelvin,plan_code\n283.15,007\n", "--stand-ins")[1]
    assert pl.read_csv(text.encode()).row(0) == (pytest.approx(10, abs=1e-3), "basic")


def test_apply_fills_cells_only_on_request(apply):
    rows = "celsius,plan,plan_code\n1.50,,007\n2,new,007\n"
    assert apply(rows, "--stand-ins")[1] == "celsius,plan\n1.50,\n2,new\n"
    assert apply(rows, "--fill-cells")[1] == "celsius,plan\n1.50,basic\n2,new\n"


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (
            "kelvin,plan\n280,pro\n",
            (),
            "lacks 'celsius', which the selector keeps. Pass --stand-ins",
        ),
        ("Celsius,CELSIUS,plan\n7,8,pro\n", ("--stand-ins",), "may or may not be 'celsius'"),
        ("site,plan\nx,pro\n", ("--stand-ins",), "lacks 'celsius', which cannot be rebuilt"),
        ("kelvin,plan\n280,pro\nhot,pro\n", ("--stand-ins",), "'kelvin' holds numbers, but 'hot'"),
    ],
)
def test_apply_refuses_in_one_line_and_writes_nothing(apply, rows, options, message):
    run, text = apply(rows, *options)
    assert (run.status, text, run.err.count("\n")) == (2, None, 1)
    assert message in run.err


def test_a_selector_fitted_on_an_array_goes_by_position(apply, tmp_path):
    X = np.random.default_rng(0).normal(size=(200, 3))
    InformationSelector().fit(X, X[:, 1] > 0).save(tmp_path / "array.json")
    assert apply("a,b,c\n1,2,3\n", saved=tmp_path / "array.json")[1] == "b\n2\n"
    assert "expecting 3" in apply("a,b\n1,2\n", saved=tmp_path / "array.json")[0].err


def test_apply_starts_without_numba(tmp_path):
    rows = pl.DataFrame({"x": np.arange(200) % 17 / 2, "plan": ["a", "b"] * 100})
    rows.write_csv(tmp_path / "new.csv")
    InformationSelector(n_features=2).fit(rows, rows["x"] > 4).save(tmp_path / "saved.json")
    script = (
        "import atexit, sys; from roughcut.cli.app import main; "
        "atexit.register(lambda: print('numba' in sys.modules)); main()"
    )
    files = tmp_path / "saved.json", tmp_path / "new.csv", "-o", tmp_path / "out.csv"
    printed = subprocess.check_output([sys.executable, "-c", script, "apply", *files], text=True)
    assert printed.split()[-1] == "False"


def test_apply_streams_many_rows_in_order_without_scikit_learn(tmp_path):
    kelvin = np.linspace(200, 400, 300_000)
    pl.DataFrame({"kelvin": kelvin, "plan": "pro"}).write_csv(tmp_path / "new.csv")
    script = (
        "import atexit, sys; from roughcut.cli.app import main; "
        "atexit.register(lambda: print('sklearn' in sys.modules)); main()"
    )
    arguments = [
        "apply",
        VERSION_1,
        tmp_path / "new.csv",
        "-o",
        tmp_path / "out.parquet",
        "--stand-ins",
    ]
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True
    )
    assert done.stdout.endswith("False\n"), done.stderr
    celsius = pl.read_parquet(tmp_path / "out.parquet")["celsius"]
    np.testing.assert_allclose(celsius, kelvin - 273.15, atol=1e-3)


def test_a_single_written_column_loses_no_row_to_its_missing_values(apply, tmp_path):
    saved = tmp_path / "one.json"
    InformationSelector(n_features=1).fit(pl.DataFrame({"a": [1, 2]}), [0, 1]).save(saved)
    assert apply("a,b\n1,x\n,y\n3,z\n", saved=saved)[1] == 'a\n1\n""\n3\n'


def test_apply_takes_a_name_in_another_case_and_writes_it_as_at_fit(apply):
    run, text = apply("PLAN,Celsius ,kelvin\n007,7.50,100\n", "--stand-ins")
    assert text == "celsius,plan\n7.50,007\n"
    assert "'PLAN' was taken for 'plan'" in run.err


def test_such_a_name_also_works_on_standard_input(cli, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"PLAN,celsius\n007,7.50\n")))
    assert cli("apply", VERSION_1, "-", "--output", tmp_path / "out.parquet").status == 0
    assert pl.read_parquet(tmp_path / "out.parquet").to_dicts() == [{"celsius": 7.5, "plan": "007"}]
