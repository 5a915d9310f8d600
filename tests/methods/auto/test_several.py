"""One selection for several targets."""

import numpy as np
import pandas as pd
import pytest

import roughcut
from roughcut import AutoSelector, InputError, StandInSelector

Y = ["amount", "kind", "odd"]


@pytest.fixture
def frame():
    """``x0`` or its twin serves two targets, and the third needs a pair."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(700, 8))).add_prefix("x")
    twin, noise = X.x0 + rng.normal(size=700) / 12, rng.normal(size=(2, 700)) / 2
    kind = np.where(twin + X.x2 + noise[0] > 0, "high", "low")
    return X.assign(twin=twin, amount=X.x0 + X.x1 + noise[1], kind=kind, odd=X.x3 * X.x4 > 0)


def test_every_target_is_served_and_twins_are_not_both_kept(frame):
    selector = AutoSelector().fit(frame, Y)
    assert sorted(selector.selected_) == ["x0", "x1", "x2", "x3", "x4"]
    scores, holdout = selector.result_.details["targets"], selector.result_.holdout
    assert [scores[name]["metric"] for name in Y] == ["R²", "AUC", "AUC"]
    assert all(x["kept"] > max(0.8, x["all"] - 0.02) for x in scores.values())
    assert holdout.kept == pytest.approx(np.mean([x["kept"] for x in scores.values()]))
    reasons = selector.explain().set_index("column")
    assert reasons["note"]["x3"].startswith("For 'odd'")
    assert reasons.loc["twin", ["reason", "covered_by"]].tolist() == ["redundant", "x0"]


def test_a_size_is_met_and_required_columns_come_first(frame):
    assert AutoSelector(1, verify=False).fit(frame, Y[:2]).selected_[0] in ("x0", "twin")
    for size in (2, 7):
        kept = AutoSelector(size, keep="x7", verify=False).fit(frame, Y).selected_
        assert (len(kept), kept[0]) == (size, "x7")


def test_frames_arrays_and_a_list_of_one_name_are_targets(frame):
    X, quick = frame.drop(columns=Y), AutoSelector(verify=False)
    expected = quick.fit(frame, Y).selected_
    assert quick.fit(X, frame[Y]).selected_ == expected
    assert sorted(quick.fit(X, X[["x5", "x6"]].to_numpy() > 0).selected_) == ["x5", "x6"]
    assert quick.fit(frame, ["odd"]).selected_ == quick.fit(frame, "odd").selected_


def test_rows_that_differ_only_in_a_later_target_are_no_copies():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(2, size=(6000, 3)), columns=list("abc"))
    y = pd.DataFrame({"first": X["a"], "second": X["b"] + rng.normal(size=6000)})
    scores = AutoSelector().fit(X, y).result_.details["targets"]
    assert scores["second"]["kept"] == pytest.approx(0.2, abs=0.05)


def test_missing_targets_and_leaks_count_for_each_target(frame):
    frame = frame.assign(fee=frame["amount"] / 5)
    frame.loc[:9, "amount"], frame.loc[5:19, "kind"] = -999, None
    result = AutoSelector(verify=False).fit(frame, ["kind", "amount"]).result_
    assert (result.n_rows, result.leaks) == (680, ["fee"])
    assert "x1" in result.without_leaks


def test_it_is_saved_reported_and_resampled(frame, tmp_path):
    selector = StandInSelector(AutoSelector()).fit(frame, Y)
    assert selector.stand_ins_["x0"][0].columns == ("twin",)
    selector.save(tmp_path / "saved.json")
    loaded = roughcut.load(tmp_path / "saved.json")
    assert loaded.result_.details == selector.result_.details
    for report in (selector.report(), loaded.report(None, frame, Y)):
        assert report.dossier.curve.metric == "mean R² and AUC"
        assert report.dossier.relevance["x3"].q_value < 1e-6
    found = roughcut.stability(AutoSelector(verify=False), frame, Y, n_resamples=2)
    assert found.frequency["x3"] == found.frequency["x1"] == 1


def test_what_cannot_be_served_is_named(frame):
    for call, message in [
        (lambda: AutoSelector().fit(frame.assign(odd=1), Y), "target 'odd'.* only one class"),
        (lambda: AutoSelector().fit(frame, ["odd", "odd"]), "names a column twice"),
        (lambda: AutoSelector().fit(frame, Y, groups="kind"), "'kind' is the target"),
        (lambda: roughcut.RelevanceSelector().fit(frame, Y), "AutoSelector takes several"),
        (lambda: roughcut.compare(frame, Y), "compare takes one target"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_the_command_takes_several_targets(cli, frame, tmp_path):
    frame.to_csv(file := tmp_path / "several.csv", index=False)
    found = cli("select", file, "-t", "amount", "-t", "odd", "--exclude", "kind", "--json").json
    assert sorted(found["selected"]) == ["x0", "x1", "x3", "x4"]
