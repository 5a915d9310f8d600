"""The papers' methods and the classifiers, as the commands reach them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

import roughcut
from tests.methods.test_rules import customers
from tests.paths import EXAMPLES


@pytest.fixture
def wine(tmp_path):
    load_wine(as_frame=True).frame.to_csv(path := tmp_path / "wine.csv", index=False)
    return path


@pytest.fixture
def train(tmp_path):
    frame, y = customers(600)
    frame.assign(tier=y).to_csv(path := tmp_path / "train.csv", index=False)
    return path


@pytest.mark.parametrize(
    ("method", "kind", "shown"),
    [
        ("rules", "RuleClassifier", "plan = b"),
        ("patterns", "PatternClassifier", "Commonest patterns"),
        ("neighbours", "FuzzyRoughClassifier", "Weight"),
    ],
)
def test_classify_labels_new_rows_as_the_library_does(cli, train, tmp_path, method, kind, shown):
    new, out = customers(40, 1)[0], tmp_path / "out.csv"
    new.assign(predicted="007").iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    command = "classify", train, "-t", "tier", "-m", method
    run = cli(*command, "--predict", tmp_path / "new.csv", "-o", out)
    assert shown in run.out
    written = pd.read_csv(out, dtype=str)
    expected = getattr(roughcut, kind)().fit(*customers(600)).predict(new)
    assert written["predicted_2"].tolist() == expected.tolist()
    assert set(written["predicted"]) == {"007"}
    held = cli(*command, "--json").json["holdout"]
    assert held["n_rows"] == 600
    assert held["commonest"] < 0.6 < 0.85 < held["accuracy"] < 0.99


def test_classify_names_a_column_that_has_gone_blank(cli, train, tmp_path):
    new = customers(40, 1)[0]
    for rows, warned in ((new, False), (new.assign(plan=None), True)):
        rows.to_csv(path := tmp_path / "new.csv", index=False)
        run = cli("classify", train, "-t", "tier", "--predict", path, "-o", tmp_path / "out.csv")
        assert ("no value in 'plan'" in run.err) == warned


def test_the_accuracy_is_held_out(cli, tmp_path):
    rng = np.random.default_rng(0)
    frame = (
        pd.DataFrame(rng.normal(size=(150, 3))).add_prefix("x").assign(y=rng.integers(2, size=150))
    )
    pd.concat([frame, frame]).to_csv(path := tmp_path / "twice.csv", index=False)
    found = cli("classify", path, "-t", "y", "--as-published", "--json").json
    assert all(rule["confidence"] == 1 for rule in found["rules"][:-1])
    assert found["holdout"]["accuracy"] < 0.62


def test_new_rows_are_read_as_the_training_file_was(cli, tmp_path):
    train, new, out = (tmp_path / f"{name}.csv" for name in ("train", "new", "out"))
    rows = ["1,5;07;no", "1,5;x1;no", "9,5;x1;no", "9,5;07;yes"] * 8
    train.write_text("\n".join(["size;code;y", *rows]))
    new.write_text("Size;code\n1,250;07\n9,125;07\n;\n")
    assert cli("classify", train, "-t", "y", "--predict", new, "-o", out).status == 0
    assert pd.read_csv(out)[["predicted", "rule"]].to_numpy().tolist() == [
        ["no", 2],
        ["yes", 1],
        ["no", 2],
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("classify", "--target"),
        ("classify -t alcohol", "numeric target"),
        ("classify -t target -m tree", "--method must be"),
        ("classify -t target --predict new.csv", "give both"),
        ("classify -t target --set depth=3", "the name in --set"),
        ("select -t target --all", "needs --method reduct"),
        ("select -t target -m reduct --all -k 3", "leave out --n-features"),
        ("cluster -m information --as-published", "only one form"),
        ("cluster --set normalize=true", "'mamd' only"),
        ("group --set bins=3", "the name in --set"),
        ("compare -t target --as-published", "None of these"),
        ("compare -t target -m cmim:published", "only one form"),
        ("compare -t target -m frfs:old", "The form in"),
        ("compare -t target -m frfs --set jmi.n_bins=3", "not in --methods"),
        ("compare -t target -m frfs --set n_bins=3", "the name in --set"),
    ],
)
def test_bad_input_gets_one_line(cli, wine, arguments, message):
    command, *rest = arguments.split()
    run = cli(command, wine, *rest)
    assert (run.status, run.err.count("\n")) == (2, 1)
    assert message in run.err


def test_select_lists_all_reducts_and_states_the_core(cli):
    path = EXAMPLES / "enrollment.csv"
    expected = roughcut.all_reducts(pd.read_csv(path), "Statistics")
    command = "select", path, "-t", "Statistics", "-m", "reduct"
    found = cli(*command, "--all", "--json").json
    assert list(map(tuple, found["reducts"])) == expected
    assert found["dependency"] == roughcut.dependency(pd.read_csv(path), "Statistics")
    assert ", ".join(expected[0]) in cli(*command, "--all").out
    assert "every exact reduct holds, is 'English', 'Maths'" in " ".join(cli(*command).out.split())


def test_cluster_shows_the_papers_scores(cli):
    command = "cluster", EXAMPLES / "credit.csv", "-k", 2, "--as-published"
    assert "1.4115" in cli(*command).out
    found = cli(*command, "-m", "tr", "--json").json["attribute"]
    assert found["scores"] == pytest.approx(
        {"MP": 7 / 80, "WP": 0, "LIP": 1 / 16, "CCI": 3 / 20, "S": 1 / 40}
    )
    assert (found["column"], found["similarity"]) == ("CCI", pytest.approx(0.682142857143))
    assert cli(*command, "--set", "normalize=true", "--json").json["attribute"]["column"] == "LIP"


def test_group_and_cluster_take_bins_of_equal_width(cli, wine):
    frame, width = pd.read_csv(wine), ("--set", "binning=width", "--json")
    groups = roughcut.AttributeClustering.as_published(3, binning="width").fit(frame)
    assert (
        cli("group", wine, "-k", 3, "--as-published", *width).json["selected"] == groups.selected_
    )
    found = cli("cluster", wine, "-k", 3, "--set", "n_bins=2", *width).json
    column, _, cut = found["tree"][0]["condition"].split()
    assert float(cut) == pytest.approx((frame[column].min() + frame[column].max()) / 2)


def test_the_published_and_the_repaired_form_meet_in_one_comparison(cli, wine):
    methods = "t-frfs,c-frfs,c-frfs:repaired,cmim"
    settings = "--set", "t-frfs.n_features=1", "--set", "c-frfs:repaired.n_features=2"
    run = cli(
        "compare", wine, "-t", "target", "-m", methods, "--as-published", "--folds", 2, *settings
    )
    scores = run.out.partition("Against the best")[0].splitlines()
    rows = {line.split("  ")[0].strip(): line for line in map(str.strip, scores)}
    assert {"t-frfs (published)", "c-frfs (published)", "c-frfs (repaired)", "cmim"} <= set(rows)
    assert " 1 " in rows["t-frfs (published)"]
    assert " 2 " in rows["c-frfs (repaired)"]
    assert "frfs (repaired)" in cli("compare", wine, "-t", "target", "-m", "frfs", "--folds", 2).out
