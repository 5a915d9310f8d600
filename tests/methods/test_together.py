"""Declared sets of columns are kept or dropped as one, and count as one."""

import numpy as np
import pandas as pd
import pytest

import roughcut
from roughcut import AutoSelector, InputError, RelevanceSelector

TOWN, PLAN = ([f"{name}_{level}" for level in range(4)] for name in ("town", "plan"))
SETS = [[*TOWN, "town_none"], PLAN, ["lat", "lon"]]


@pytest.fixture
def frame():
    """One town matters most, then ``lat``, then ``age``."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(600, 4)), columns=["lat", "lon", "age", "noise"])
    frame[TOWN], frame[PLAN] = np.eye(4, dtype=int)[rng.integers(4, size=(2, 600))]
    y = 3 * frame["town_2"] + frame["lat"] + frame["age"] / 2 + rng.normal(size=600)
    return frame.assign(town_none=0, y=y)


@pytest.mark.parametrize("kind", [AutoSelector, RelevanceSelector])
def test_sets_stay_or_go_whole_and_count_once(kind, frame, tmp_path):
    selector = kind(together=SETS).fit(frame, "y")
    assert set(selector.selected_) == {*SETS[0], "lat", "lon", "age"}
    assert "together with 'lat'" in selector.explain()["note"][1]
    assert set(kind(n_features=2, together=SETS).fit(frame, "y").selected_) == {
        *SETS[0],
        "lat",
        "lon",
    }
    required = kind(n_features=1, keep=PLAN[1:3], together=SETS).fit(frame, "y")
    assert set(required.selected_) == set(PLAN)
    selector.save(tmp_path / "saved.json")
    assert roughcut.load(tmp_path / "saved.json").selected_ == selector.selected_
    assert selector.report().dossier.curve.points[-1].size >= len(selector.selected_)


def test_two_useful_members_of_a_set_take_one_place(frame):
    selector = AutoSelector(2, together=["lat", "age"], exclude=TOWN).fit(frame, "y")
    assert (len(selector.selected_), set(selector.selected_[:2])) == (3, {"lat", "age"})
    assert len(selector.result_.curve.scores) == 4


def test_a_leak_in_any_member_takes_its_set_out_of_the_second_answer(frame):
    frame = frame.assign(y=frame["town_2"] ^ (frame.index % 97 == 0))
    result = AutoSelector(together=SETS).fit(frame, "y").result_
    assert "town_2" in result.leaks
    assert not set(TOWN) & set(result.without_leaks)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"together": [["lat", "lon"], ["lon", "age"]]}, "'lon' in two sets"),
        ({"together": [["lat", "long"]]}, "no column 'long'"),
        ({"together": [["lat", "lon"]], "exclude": "lon"}, "both in together and in exclude"),
    ],
)
def test_bad_sets_are_named(frame, options, message):
    with pytest.raises(InputError, match=message):
        AutoSelector(**options).fit(frame, "y")


def test_the_command_takes_sets(cli, frame, tmp_path):
    frame.to_csv(file := tmp_path / "towns.csv", index=False)
    command = ["select", file, "-t", "y", "--together", ",".join(TOWN), "--together", "lat,lon"]
    assert set(cli(*command, "-k", 2, "--json").json["selected"]) == {*TOWN, "lat", "lon"}
    assert "does not take --together" in cli(*command, "-m", "cmim").err
