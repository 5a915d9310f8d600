import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.signal import lfilter

from roughcut import AutoSelector, InformationSelector, InputError, ReductSelector
from tests.dependent import KINDS, drawn_table
from tests.lazy import as_stream


@pytest.mark.parametrize("kind", KINDS[1:])
def test_dependent_noise_is_named_and_left_out_and_a_driver_is_found(kind):
    selectors = AutoSelector(), InformationSelector(), ReductSelector(), AutoSelector(verify=False)
    results = [x.fit(*drawn_table(kind, 800, seed)).result_ for seed, x in enumerate(selectors, 3)]
    assert all("groups=" in result.warnings[0] for result in results)
    assert sum(bool(result.kept) for result in results) <= 1  # each test may err one time in twenty
    assert AutoSelector(verify=False).fit(*drawn_table(kind, 800, 1, driven=True)).selected_ == [
        "x0"
    ]


def test_rows_that_are_said_to_be_independent_are_taken_so():
    assert AutoSelector(verify=False).fit(*drawn_table("join", 800, 1), groups=False).selected_


@pytest.mark.parametrize("by", ["y", "x0", "x5", "class"])
def test_sorting_independent_rows_changes_nothing(by):
    X, y = drawn_table("independent", 900, 1, driven=True)
    frame = X.assign(y=np.digitize(y, [-1, 1]) if by == "class" else y)
    plain = AutoSelector(verify=False).fit(frame, "y", groups=False).result_
    ordered = frame.sort_values("y" if by == "class" else by)
    found = AutoSelector(verify=False).fit(ordered, "y").result_
    assert (found.verdicts, found.warnings) == (plain.verdicts, [])


def test_a_stream_has_the_order_of_its_rows(monkeypatch):
    monkeypatch.setattr("roughcut.sources.lazy._HEAD_ROWS", 64)
    monkeypatch.setattr("roughcut.sources.stream._LEAST_PART_ROWS", 1)
    X, y = drawn_table("slow series", 800, 1)
    result = AutoSelector().fit(as_stream(X.assign(y=y), [100, 450]), "y").result_
    assert (result.selected, "table's order" in result.warnings[0]) == ([], True)


def test_slow_drift_within_declared_groups_is_no_evidence():
    n_kept = 0
    for seed in range(6):
        steps = np.random.default_rng(seed).normal(size=(15, 120, 9))
        series = lfilter([1], [1, -0.97], steps, axis=1).reshape(-1, 9)
        frame = pd.DataFrame(series).add_prefix("x").assign(device=np.arange(1800) // 120)
        for selector in (AutoSelector(verify=False), InformationSelector()):
            n_kept += len(selector.fit(frame, "x0", groups="device").selected_)
    assert n_kept <= 2


@pytest.mark.parametrize("lazy", [False, True])
def test_columns_named_as_row_data_are_no_candidates(lazy, raw_table, monkeypatch):
    monkeypatch.setattr("roughcut.sources.lazy._HEAD_ROWS", 64)
    frame, y = raw_table
    frame = pl.from_pandas(frame.assign(y=y, weight=1.0 + (y == "yes"), ward=frame["row"] // 3))
    frame = frame.with_columns(pl.col("joined").dt.to_string("%Y-%m-%d"))
    names = {"sample_weight": "weight", "groups": "ward", "time": "joined"}
    fitted = AutoSelector(exclude="ward").fit(frame.lazy() if lazy else frame, "y", **names)
    assert sorted(fitted.selected_[:2]) == ["income", "plan"]
    usable = [fitted.result_.schema.names[column] for column in fitted.result_.usable]
    assert set(usable).isdisjoint(names.values())
    assert set(fitted.transform(frame).columns) == set(fitted.selected_)


def test_bad_times_are_refused(raw_table):
    with pytest.raises(InputError, match="time must hold dates or numbers, not 'None'"):
        AutoSelector().fit(*raw_table, time="plan")
    with pytest.raises(InputError, match="time is missing in"):
        AutoSelector().fit(*raw_table, time="income")


@pytest.mark.parametrize(("later", "word"), [(-1, "turns round"), (0, "fades"), (1, None)])
def test_later_rows_score_what_earlier_rows_chose_and_a_changed_effect_is_named(later, word):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(2400, 3)), columns=["offer", "steady", "noise"])
    frame["step"] = rng.permutation(2400)
    effect = np.where(frame["step"] < 1900, 1, later)
    y = effect * frame["offer"] + frame["steady"] / 2 + rng.normal(size=2400) / 2
    result = AutoSelector(keep="offer").fit(frame, y, time="step").result_
    said = [x for x in result.warnings if "effect of" in x]
    assert [f"'offer' {word} in" in x for x in said] == [True] * bool(word)
    assert (result.holdout.kept > 0.6) == (later == 1)
