"""Interval relevance: the worked examples, the repairs, the ranges and the reduction loop."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_iris, load_wine

from roughcut import InputError, IntervalSelector, RoughcutWarning
from tests.naive import intervals as naive
from tests.paths import EXAMPLES


def test_figure_1_gives_the_printed_relevance():
    columns = {}
    for name, intervals in pd.read_csv(EXAMPLES / "interval-figure1.csv").groupby("attribute"):
        codes = np.repeat(intervals["interval"], intervals["count"]).to_numpy()
        only = np.repeat(intervals["only_class"], intervals["count"]).to_numpy()
        y = np.where(only == "mixed", np.resize(["2", "4"], 408), only)
        columns[name] = IntervalSelector.as_published(phi=1).fit(codes[:, None], y).scores_[0]
    assert columns == {"A1": 54 / 408, "A2": 112 / 408}


@pytest.mark.parametrize(
    ("phi", "scores", "ranking"),
    [
        (1, [0, 0.7, 0.6], ["A2", "A3", "A1"]),
        (0.75, [0.4, 0.7, 1], ["A3", "A2", "A1"]),
        (0.6, [1, 1, 1], ["A1", "A2", "A3"]),
    ],
)
def test_the_toy_table(phi, scores, ranking):
    toy = pd.read_csv(EXAMPLES / "interval-toy.csv")
    fitted = IntervalSelector.as_published(phi=phi).fit(toy, "class")
    assert fitted.scores_.tolist() == scores
    assert fitted.ranking_ == ranking
    assert fitted.selected_ == ranking[: np.count_nonzero(scores)]


@pytest.mark.parametrize("seed", range(12))
def test_scores_equal_the_definition(seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=(90, 2)), rng.integers(21, size=(90, 2))])
    y = rng.choice(3, 90, p=[0.6, 0.3, 0.1]).tolist()
    n_bins, rule = {0: 4, 2: 40}, {"balanced": seed % 2 == 1, "min_rows": 1 + seed % 3}
    fitted = IntervalSelector.as_published(phi=0.6, n_bins=n_bins, **rule).fit(X, y)
    expected = [
        naive.relevance(naive.equal_widths(column, n_bins.get(j, 10)), y, 0.6, **rule)[0]
        for j, column in enumerate(X.T.tolist())
    ]
    np.testing.assert_allclose(fitted.scores_, expected, atol=1e-11)


@pytest.mark.parametrize("n_rows", [600, 20_000])
def test_a_rare_class_ranks_its_predictor_above_noise(n_rows):
    rng = np.random.default_rng(0)
    y = rng.random(n_rows) < 0.05
    X = np.column_stack([rng.random((n_rows, 20)), rng.normal(size=n_rows) + 1.5 * y])
    fitted = IntervalSelector().fit(X, y)
    assert fitted.selected_ == [20]
    assert fitted.scores_[20] > 2 * fitted.scores_[:20].max()
    with pytest.warns(RoughcutWarning, match="noise can rank first"):
        assert IntervalSelector.as_published().fit(X, y).ranking_[-1] == 20


def test_phi_comes_down_where_all_signal_is_weak():
    y = np.arange(4000) < 2000
    X = (np.arange(4000)[:, None] % 100 < [62, 58, 50]) == y[:, None]
    fitted = IntervalSelector().fit(X, y)
    assert (fitted.selected_, fitted.phi_) == ([0, 1], 0.55)
    assert "Try a lower phi" in IntervalSelector(phi=0.7).fit(X, y).explain()["note"][0]


def test_many_classes_do_not_give_zeros():
    X, y = load_digits(return_X_y=True)
    telling = X.std(axis=0) > 6
    assert (IntervalSelector().fit(X, y).scores_[telling] > 0).all()
    assert (IntervalSelector.as_published().fit(X, y).scores_[telling] == 0).mean() > 0.5


def test_identifiers_never_rank_and_a_copy_has_its_twins_score(raw_table):
    frame, y = raw_table
    order = y.argsort()  # the row numbers now give the class away
    frame, y = frame.iloc[order].assign(row=range(600)), y.iloc[order]
    fitted = IntervalSelector(50).fit(frame, y)
    scores = dict(zip(frame, fitted.scores_, strict=True))
    assert not {"row", "ref", "site"} & set(fitted.ranking_)
    assert scores["row"] == scores["ref"] == scores["site"] == 0
    assert scores["plan_code"] == scores["plan"] > 0
    assert IntervalSelector(screen=False).fit(frame[["ref"]], y).scores_.tolist() == [0]
    assert IntervalSelector.as_published().fit(frame[["ref"]], y).scores_.tolist() == [1]


def test_an_outlier_does_not_hide_a_column():
    x = np.append(np.arange(299) / 7, 1e9)
    assert IntervalSelector().fit(x[:, None], x > 20).scores_[0] >= 0.9
    assert IntervalSelector(binning="width").fit(x[:, None], x > 20).scores_[0] == 0


def test_the_ranges_count_the_rows_that_they_name():
    X, y = load_wine(return_X_y=True, as_frame=True)
    fitted = IntervalSelector().fit(X, y)
    assert all(fitted.intervals_[name] for name in fitted.selected_)
    for name, ranges in fitted.intervals_.items():
        for found in ranges:
            inside = X[name].between(found["low"] or -np.inf, found["high"] or np.inf, "left")
            assert found["rows"] == inside.sum()
            assert found["class_rows"] == (y[inside] == found["class"]).sum()


def test_ranges_speak_each_columns_language():
    y = np.repeat(["a", "b"], 20)
    frame = pd.DataFrame(
        {
            "colour": np.where(y == "a", "red", None),
            "size": pd.Categorical(np.repeat(list("SMLX"), 10), list("SMLX"), ordered=True),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta([*range(20), *range(21, 41)], "D"),
            "reading": 1e6 + np.arange(40) / 39,
        }
    )
    fitted = IntervalSelector(screen=False, n_bins=4).fit(frame, y)
    assert {name: [x["range"] for x in found] for name, found in fitted.intervals_.items()} == {
        "colour": ["'red'", "a missing value"],
        "size": ["'S' to 'M'", "'L' to 'X'"],
        "day": ["below 2020-01-21", "2020-01-21 or more"],
        "reading": ["below 1000000.5", "1000000.5 or more"],
    }
    assert "'red' points to 'a' (20 of 20 rows)" in fitted.explain()["note"][0]
    json.dumps(fitted.result_.details, allow_nan=False)


@pytest.mark.parametrize("make", [IntervalSelector, IntervalSelector.as_published])
def test_the_reduction_loop_lowers_phi_until_accuracy_holds(make):
    rng = np.random.default_rng(0)
    X = rng.integers(4, size=(800, 4))
    y = X[:, 0] + X[:, 1] // 2 >= 3
    assert make(phi=1).fit(X, y).selected_ == [0]
    assert make(phi=1, tolerance=0.2).fit(X, y).selected_ == [0]
    fitted = make(phi=1, tolerance=0.01).fit(X, y)
    record = fitted.result_.details["reduction"]
    *refused, accepted = record["trials"]
    assert fitted.selected_ == [0, 1]
    assert fitted.phi_ == accepted["phi"] < refused[-1]["phi"] <= refused[0]["phi"] == 1
    assert accepted["accuracy"] >= record["all_columns"] - 0.01 > refused[-1]["accuracy"]


def test_the_reduction_loop_keeps_all_if_no_smaller_set_will_do():
    X = np.random.default_rng(0).integers(2, size=(400, 2))
    fitted = IntervalSelector(tolerance=0.01).fit(X, X[:, 0] ^ X[:, 1])
    assert sorted(fitted.selected_) == [0, 1]
    assert fitted.result_.stop.startswith("No smaller set")


def test_a_threshold_drops_the_weaker_columns():
    assert IntervalSelector(threshold=0.5).fit(*load_iris(return_X_y=True)).selected_ == [3, 2]


@pytest.mark.parametrize(
    "options",
    [
        {"phi": 0},
        {"phi": 1.5},
        {"n_bins": 1},
        {"n_bins": {9: 5}},
        {"binning": "kmeans"},
        {"min_rows": 0},
        {"tolerance": -1},
        {"threshold": "low"},
        {"balanced": "no"},
    ],
    ids=str,
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        IntervalSelector(**options).fit(*load_iris(return_X_y=True))


def test_the_command_line_shows_the_ranges(cli):
    command = ("select", EXAMPLES / "interval-toy.csv", "-t", "class", "-m", "interval")
    found = cli(*command, "--as-published", "--json").json
    assert found["selected"] == ["A3", "A2", "A1"]
    assert [column["score"] for column in found["columns"]] == [0.4, 0.7, 1]
    shown = cli(*command, "--as-published").out
    assert "Points to" in shown
    assert "3 of 4" in shown
