"""Censored times: drivers are found, and what only drives the censoring is not."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import minimize

import roughcut
from roughcut import AutoSelector, InputError, RelevanceSelector, StandInSelector
from roughcut.measures.survival import RiskSets, concordance
from tests.naive import survival as naive

Y, DRIVERS = ["time", "event"], {"x0", "x1", "x2"}
SELECTORS = [AutoSelector, RelevanceSelector]


def patients(n_rows=500, seed=0):
    """Three columns set the hazard, one along a curve. ``x3`` sets how long a row is followed."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 8))).add_prefix("x")
    life = rng.exponential(size=n_rows) / np.exp(0.8 * X.x0 - 0.6 * X.x1 + 0.6 * (X.x2**2 - 1))
    followed = rng.exponential(size=n_rows) * np.exp(1.5 * X.x3)
    return X.assign(time=np.minimum(life, followed), event=life < followed)


def test_concordance_and_cox_match_their_definitions_with_ties_and_weights():
    rng = np.random.default_rng(0)
    time, event, weight = rng.integers(1, 15, 80), rng.random(80) < 0.6, rng.uniform(0.5, 2, 80)
    design, signed = rng.integers(4, size=(2, 80)) * 1.0, np.where(event, time, -time) * 1.0
    assert concordance(design[0], signed, weight) == pytest.approx(
        naive.concordance(design[0], time, event, weight)
    )
    best = minimize(lambda x: -naive.cox_likelihood(x @ design, time, event, weight), [0, 0])
    fit = RiskSets(signed, weight).fit(design, 0)
    assert fit.likelihood == pytest.approx(-best.fun, abs=1e-3)
    assert fit.coefficients == pytest.approx(best.x, abs=5e-3)


@pytest.mark.parametrize("n_rows", [500, 7000])
@pytest.mark.parametrize("kind", SELECTORS)
def test_drivers_are_found_and_the_cause_of_censoring_is_not(kind, n_rows):
    selector = kind(task="survival").fit(patients(n_rows), Y)
    assert set(selector.selected_) == DRIVERS
    assert selector.explain()["reason"][3] == "irrelevant"


@pytest.mark.parametrize("kind", SELECTORS)
def test_a_pair_is_found(kind):
    frame, rng = patients(), np.random.default_rng(1)
    frame["time"] = rng.exponential(size=500) * np.where(frame.x4 * frame.x5 > 0, 1, 4)
    frame["event"] = rng.random(500) < 0.8
    assert set(kind(task="survival").fit(frame, Y).selected_) == {"x4", "x5"}


@pytest.mark.parametrize("model", [None, "linear"])
def test_the_score_is_the_concordance(model):
    holdout = AutoSelector(task="survival", model=model).fit(patients(), Y).result_.holdout
    assert (holdout.metric, holdout.none) == ("concordance", 0.5)
    assert 0.65 < holdout.kept < 0.82


def test_every_form_of_the_target_gives_the_same_tests():
    frame = patients()
    X, time, event = frame.drop(columns=Y), frame["time"], frame["event"]
    expected = RelevanceSelector(task="survival").fit(frame, Y).p_values_
    records = np.rec.fromarrays([event, time], names="died,days")
    assert RelevanceSelector().fit(X, records).p_values_ == pytest.approx(expected)
    words = (
        [time, event.map({True: "Dead", False: "Alive"})],
        [time, (event * 1).astype("category")],
    )
    for y in (frame[Y], frame[Y[::-1]], *words, np.column_stack([time, event])):
        assert RelevanceSelector(task="survival").fit(X, y).p_values_ == pytest.approx(expected)


def test_rows_without_a_time_or_an_event_are_left_out():
    frame = patients().astype(float)
    frame.loc[:4, "time"], frame.loc[3:9, "event"] = -1, np.nan
    selector = RelevanceSelector(task="survival", missing_values={"time": -1}).fit(frame, Y)
    assert selector.result_.n_rows == 490


def test_a_copy_of_the_event_is_a_suspected_leak():
    frame = patients().assign(autopsy=lambda x: x["event"] * 1)
    result = AutoSelector(task="survival").fit(frame, Y).result_
    assert (result.leaks, set(result.without_leaks)) == (["autopsy"], DRIVERS)


@pytest.mark.parametrize("kind", SELECTORS)
def test_it_is_saved_reported_and_given_stand_ins(kind, tmp_path):
    frame = patients().assign(twin=lambda x: x["x0"] + x["x7"] / 10)
    selector = StandInSelector(kind(task="survival", exclude="x7")).fit(frame, Y)
    assert any(
        x.cost.metric == "concordance" for found in selector.stand_ins_.values() for x in found
    )
    selector.save(tmp_path / "saved.json")
    loaded = roughcut.load(tmp_path / "saved.json")
    assert loaded.transform(frame).equals(selector.transform(frame))
    for report in (selector.report(), loaded.report(None, frame, Y)):
        assert report.dossier.curve.metric == "concordance"
        assert report.dossier.relevance["x0"].q_value < 1e-6


def test_compare_and_stability_take_censored_times():
    frame, quick = patients(), AutoSelector(verify=False, task="survival")
    selectors = {"auto": quick, "censoring": ["x3"]}
    auto, censoring, _ = roughcut.compare(frame, Y, selectors, task="survival", cv=4).trials
    assert (auto.metric, auto.standing, censoring.standing) == ("concordance", "best", "worse")
    assert roughcut.stability(quick, frame, Y, n_resamples=3).frequency["x0"] == 1


@pytest.mark.parametrize(
    ("change", "y", "options", "message"),
    [
        ({}, "time", {}, "needs a time and an event"),
        ({}, ["time", "evnt"], {}, "no column 'evnt'"),
        ({"event": [1, 2] * 250}, Y, {}, "'event' must hold 1 or true .* is 2 in row 2"),
        ({"event": ["relapse", "cured"] * 250}, Y, {}, "'event' holds categories"),
        ({"event": False}, Y, {}, "too few events"),
        ({"time": np.arange(500) - 1}, Y, {}, "'time' must hold a finite time .* -1 in row 1"),
        ({}, Y, {"scoring": "r2"}, "scored by 'concordance'"),
        ({}, Y, {"model": "forest"}, "'boosted' or 'linear'"),
    ],
)
def test_bad_input_is_named(change, y, options, message):
    with pytest.raises(InputError, match=message):
        AutoSelector(task="survival", **options).fit(patients().assign(**change), y)


def test_other_selectors_and_lazy_tables_are_refused():
    with pytest.raises(InputError, match="InformationSelector takes no survival target"):
        roughcut.InformationSelector(task="survival").fit(patients(), Y)
    with pytest.raises(InputError, match=r"collect\(\)"):
        AutoSelector(task="survival").fit(pl.from_pandas(patients()).lazy(), Y)


def test_the_commands_take_an_event(cli, tmp_path):
    patients().astype({"event": int}).to_csv(file := tmp_path / "trial.csv", index=False)
    aim, kept = ["-t", "time", "--event", "event"], tmp_path / "kept.csv"
    found = cli("select", file, *aim, "-o", kept, "--json").json
    assert (found["task"], set(found["selected"])) == ("survival", DRIVERS)
    assert list(pd.read_csv(kept)) == ["x0", "x1", "x2", *Y]
    assert "concordance" in cli("compare", file, *aim, "-m", "relevant", "--folds", 2).out
    assert "--event" in cli("select", file, "-t", "time", "--task", "survival").err
