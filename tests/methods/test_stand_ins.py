import datetime as dt

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import config_context
from sklearn.feature_selection import SelectFromModel, SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.pipeline import make_pipeline

from roughcut import (
    AttributeClustering,
    AutoSelector,
    InformationSelector,
    InputError,
    RoughcutWarning,
    StandInSelector,
    load,
)
from roughcut.methods.stand_ins.fitting import _Ridge, fit_lookup
from roughcut.methods.stand_ins.scales import Predictor, Response
from roughcut.results.ensemble import Ensemble
from roughcut.results.mapping import Output
from roughcut.table.schema import Kind
from tests.naive import stand_ins as naive


def sensors(n=1500, seed=0):
    rng = np.random.default_rng(seed)
    heat, age, load = rng.normal(20, 5, n), rng.uniform(0, 9, n), rng.uniform(1, 2, n)
    size = rng.uniform(10, 40, n)
    frame = pd.DataFrame(
        {
            "heat": heat,
            "heat_copy": heat,
            "probe": np.exp(-(heat + rng.normal(0, 1, n)) / 10),
            "band": np.array(["cold", "mild", "hot"])[np.digitize(heat, [17, 23])],
            "age": age,
            "load": load,
            "size": size,
            "mass": load * size,
            "noise": rng.normal(size=n),
        }
    )
    return frame, (heat - 20) / 2 + (age - 4.5) / 2 + 5 * (load - 1.5) + rng.logistic(size=n) > 0


def keeping(*names, wrapper=None, **options):
    inner = InformationSelector(n_features=len(names), keep=list(names), **options)
    return StandInSelector(inner, **(wrapper or {}))


def columns_of(fitted, name):
    return [entry.columns for entry in fitted.stand_ins_[name]]


@pytest.fixture(scope="module")
def fitted():
    return keeping("heat", "age", "load").fit(*sensors())


def test_stand_ins_are_ranked_with_the_duplicate_first(fitted):
    found = fitted.stand_ins_["heat"]
    assert (found[0].columns, found[0].fidelity) == (("heat_copy",), 1)
    assert [x.fidelity for x in found] == sorted((x.fidelity for x in found), reverse=True)
    assert {("probe",), ("band",)} <= set(columns_of(fitted, "heat"))
    assert columns_of(fitted, "load")[0] == ("mass", "size")
    assert fitted.stand_ins_["age"] == []


@pytest.mark.parametrize(
    ("name", "source"), [("heat", ["probe"]), ("heat", ["band"]), ("load", ["mass", "size"])]
)
def test_fidelity_is_what_fresh_rows_give(fitted, name, source, in_library):
    fresh = sensors(4000, seed=1)[0]
    others = [x for x in ("heat", "age", "load") if x != name]
    with pytest.warns(RoughcutWarning, match=f"'{name}' is absent.* from '{source[0]}'"):
        result = fitted.transform(in_library(fresh[source + others]))
    result = nw.from_native(result).to_pandas()
    assert list(result) == ["heat", "age", "load"]
    assert result[others].equals(fresh[others])
    entry = next(x for x in fitted.stand_ins_[name] if list(x.columns) == source)
    assert r2_score(fresh[name], result[name]) == pytest.approx(entry.fidelity, abs=0.02)
    assert entry.fidelity > 0.75


def test_a_column_that_cannot_be_rebuilt_is_named(fitted):
    frame = sensors(9)[0]
    with pytest.raises(InputError, match=r"lacks 'age'.* no stand-in"):
        fitted.transform(frame.drop(columns="age"))
    with pytest.raises(InputError, match=r"lacks 'heat'.* absent too: 'heat_copy'"):
        fitted.transform(frame[["age", "load"]])


def test_rows_where_the_best_stand_in_has_a_missing_value_use_the_next(fitted):
    frame = sensors(50, seed=2)[0].set_axis(range(100, 50, -1))
    rows = frame.drop(columns=["heat", "band"]).assign(heat_copy=frame.heat.mask(frame.index < 70))
    with pytest.warns(RoughcutWarning, match="where that has missing values from 'probe'"):
        heat = fitted.transform(rows)["heat"]
    assert heat[:31].equals(frame.heat[:31])
    assert r2_score(frame.heat[31:], heat[31:]) > 0.9


def test_rows_without_any_stand_in_get_a_typical_value_and_a_warning(fitted):
    rows = sensors(3)[0][["age", "load"]].assign(band=["hot", None, "unheard of"])
    with pytest.warns(
        RoughcutWarning, match="a missing value or an unseen category in every stand-in"
    ):
        heat = fitted.transform(rows)["heat"]
    assert heat.tolist() == pytest.approx([26, 20, 20], abs=0.5)


def test_columns_that_fail_together_or_are_excluded_never_stand_in():
    shared = {"fail_together": [["heat", "heat_copy", "probe"], ["load", "mass"]]}
    fitted = keeping("heat", "load", wrapper=shared).fit(*sensors())
    assert (columns_of(fitted, "heat"), columns_of(fitted, "load")) == ([("band",)], [])
    flat = {"fail_together": ["heat", "probe"]}
    fitted = keeping("heat", exclude=["heat_copy"], wrapper=flat).fit(*sensors())
    assert columns_of(fitted, "heat") == [("band",)]
    with pytest.raises(InputError, match="Did you mean 'probe'"):
        keeping("heat", wrapper={"fail_together": [["heat", "prob"]]}).fit(*sensors())


def test_a_stand_in_that_misleads_the_model_is_offered_only_without_a_target():
    rng = np.random.default_rng(0)
    shared, own = rng.normal(size=(2, 3000))
    frame = pd.DataFrame({"x": shared + 2 * own, "proxy": shared})
    y = own - 0.5 * shared + rng.normal(0, 0.2, 3000)
    assert columns_of(keeping("x").fit(frame, y), "x") == []
    unaimed = StandInSelector(AttributeClustering(1, keep="x")).fit(frame)
    assert columns_of(unaimed, "x") == [("proxy",)]


def test_only_a_stand_in_that_beats_the_plain_fill_or_is_exact_is_offered():
    rng = np.random.default_rng(0)
    X = np.tile(rng.normal(size=(2000, 8)), 2) + 0.3 * rng.normal(size=(2000, 16))
    fitted = keeping(*range(8)).fit(np.c_[X, 2 * X[:, 7]], X[:, 0] + rng.normal(size=2000))
    assert (8,) in columns_of(fitted, 0)
    assert (16,) in columns_of(fitted, 7)
    assert not all(fitted.stand_ins_.values())
    for entry in (x for found in fitted.stand_ins_.values() for x in found):
        assert entry.cost.rebuilt > entry.cost.plain or entry.fidelity == 1


def test_wide_noise_offers_nothing():
    X = np.random.default_rng(0).normal(size=(60, 2000))
    fitted = StandInSelector(SelectKBest(k=8)).fit(X, np.arange(60) % 2)
    assert not any(fitted.stand_ins_.values())


def typed_table(n=400):
    rng = np.random.default_rng(0)
    step = rng.integers(60, size=n)
    level = step // 20
    start = pd.Timestamp("2021-03-01")
    frame = pd.DataFrame(
        {
            "text": np.array(["007", "7", "x"])[level],
            "category": pd.Categorical.from_codes(step // 15, ["a", "b", "c", "d"]),
            "ordered": pd.Categorical.from_codes(step // 12, list("vwxzy"), ordered=True),
            "flag": step >= 30,
            "whole": (3 * step).astype("int32"),
            "single": (step / 4).astype("float32"),
            "day": start + pd.to_timedelta(step, "D"),
            "moment": start.tz_localize("Europe/Oslo") + pd.to_timedelta(step, "h"),
            "span": pd.to_timedelta(step, "min").as_unit("ns"),
        }
    )
    return frame.assign(key=[f"k{x}" for x in step])


def test_every_kind_is_rebuilt_in_its_own_type(in_library):
    frame = typed_table(1200)
    names = list(frame)[:-1]
    fitted = StandInSelector(AttributeClustering(9, keep=names)).fit(in_library(frame))
    rebuilt, real = fitted.transform(in_library(frame[["key"]])), in_library(frame[names])
    assert nw.from_native(rebuilt).schema == nw.from_native(real).schema
    assert nw.from_native(rebuilt).rows() == nw.from_native(real).rows()


def test_fill_cells_fills_missing_values_and_touches_nothing_else(in_library):
    frame = typed_table(1200).drop(columns=["moment", "span"])
    names = list(frame)[:-1]
    fitted = StandInSelector(AttributeClustering(7, keep=names)).fit(in_library(frame))
    rows = frame[:6].assign(text=["unseen", *frame.text[1:6]], flag=frame.flag.astype("boolean"))
    holed = rows.assign(**{x: rows[x].mask(rows.index == i % 5 + 1) for i, x in enumerate(names)})
    data = in_library(holed.assign(single=np.nan))
    assert nw.from_native(fitted.transform(data)).rows()[1][0] not in ("007", "7", "x")
    filled = fitted.set_params(fill_cells=True).transform(data)
    assert nw.from_native(filled).rows() == nw.from_native(in_library(rows[names])).rows()
    assert nw.from_native(data)["text"].null_count() == 1


def test_arrays_have_their_cells_filled_in_a_copy():
    frame, y = sensors()
    X = frame.drop(columns="band").to_numpy()
    fitted = StandInSelector(SelectKBest(k=2), fill_cells=True).fit(X, y)
    assert fitted.stand_ins_[0][0].columns == (1,)
    assert fitted.stand_ins_[0][0].duplicate  # although both are kept
    holed = X.copy()
    holed[::3, 0] = np.nan
    np.testing.assert_array_equal(fitted.transform(holed), X[:, :2])
    assert np.isnan(holed[0, 0])


def test_a_recoding_is_exact_even_in_rows_outside_the_sample():
    codes = np.random.default_rng(0).permutation(
        np.r_[np.arange(60_000) % 5, 5 + np.arange(1500) % 300]
    )
    frame = pl.DataFrame({"town": [f"t{x}" for x in codes], "code": codes * 7.0})
    frame = frame.with_columns(noise=np.random.default_rng(1).normal(size=codes.size))
    for data in (frame, frame.lazy()):
        fitted = keeping("town").fit(data, np.arange(codes.size) % 2)
        assert fitted.transform(frame[["code"]]).equals(frame[["town"]])


def sensor_that_cuts_out(n, seed):
    """``probe`` and ``band`` fail in the heat, so their NaNs tell more than ``rough`` does."""
    rng = np.random.default_rng(seed)
    heat = rng.normal(20, 5, n)
    return pd.DataFrame(
        {
            "heat": heat,
            "probe": np.where(heat > 24, np.nan, heat + rng.normal(0, 0.5, n)),
            "band": np.array(["cold", "cool", "mild", None])[np.digitize(heat, [15, 19, 24])],
            "rough": heat + rng.normal(0, 5, n),
        }
    )


@pytest.mark.parametrize("source", ["probe", "band"])
def test_a_missing_value_that_told_something_at_fit_is_read_and_not_passed_on(source, tmp_path):
    seen, new = sensor_that_cuts_out(2000, 0), sensor_that_cuts_out(2000, 1)
    keeping("heat").fit(
        seen[["heat", source, "rough"]],
        seen["heat"] + np.random.default_rng(2).normal(0, 4, 2000) > 20,
    ).save(tmp_path / "x")
    loaded = load(tmp_path / "x")
    rebuilt = loaded.transform(new[[source, "rough"]])["heat"]
    promised = loaded.stand_ins_["heat"][0].fidelity
    assert r2_score(new["heat"], rebuilt) == pytest.approx(promised, abs=0.02)
    assert rebuilt[new[source].isna()].min() > 24


def test_an_unseen_category_is_not_read_as_a_telling_gap():
    seen = sensor_that_cuts_out(2000, 0).drop(columns="probe")
    fitted = keeping("heat").fit(seen, seen["heat"] > 20)
    new = pd.DataFrame({"band": ["arctic", None], "rough": [5.0, 5.0]})
    unseen, gap = fitted.transform(new)["heat"]
    assert unseen == fitted.transform(new[["rough"]])["heat"][0] < 18 < 24 < gap


def test_a_duplicate_brings_back_the_missing_values_as_they_were_spelled():
    frame, y = sensors()
    frame.loc[::4, ["heat", "heat_copy"]] = -999
    fitted = keeping("heat", missing_values=-999).fit(frame, y)
    assert fitted.transform(frame.drop(columns="heat")).equals(frame[["heat"]])


def test_the_columns_that_are_present_keep_their_types_and_a_repeated_index(raw_table):
    frame, y = raw_table
    frame = frame.astype({"plan": object}).set_axis(np.arange(600) // 2)
    result = keeping("income", "plan").fit(frame, y).transform(frame.drop(columns="income"))
    pd.testing.assert_series_equal(result["plan"], frame["plan"])


def test_codes_that_a_reader_took_for_numbers_are_still_recognised():
    frame = pd.DataFrame({"town": ["Ayr", "Ely", "Rye"] * 30, "code": ["007", "012", "X1"] * 30})
    fitted = keeping("town").fit(frame, frame.index % 2)
    assert fitted.transform(pd.DataFrame({"code": [12, 7]})).town.tolist() == ["Ely", "Ayr"]


def test_a_lazy_frame_stays_lazy(fitted):
    rows = pl.from_pandas(sensors(200, seed=3)[0]).drop("heat", "heat_copy")
    with pytest.warns(RoughcutWarning, match="'heat' is absent"):
        lazy = fitted.transform(rows.lazy())
    assert lazy.collect().equals(fitted.transform(rows))
    assert fitted.transform(rows[:0]).shape == (0, 3)


def test_dates_without_a_time_stay_dates():
    days = np.random.default_rng(0).integers(900, size=300)
    frame = pl.DataFrame({"day": [dt.date(2020, 1, 1) + dt.timedelta(int(x)) for x in days]})
    fitted = keeping("day").fit(frame.with_columns(weeks=days / 7), days % 2)
    assert fitted.transform(pl.DataFrame({"weeks": days / 7})).equals(frame)


def test_a_pipeline_goes_on_predicting():
    frame, y = sensors()
    model = make_pipeline(keeping("heat", "age", "load"), LogisticRegression()).fit(frame, y)
    fresh, truth = sensors(seed=5)
    lost = fresh.drop(columns=["heat", "heat_copy", "load"])
    assert model.score(lost, truth) > model.score(fresh, truth) - 0.02


def test_the_order_of_rows_and_columns_changes_nothing(fitted):
    frame, y = sensors()
    other = keeping("heat", "age", "load").fit(frame.iloc[::-1, ::-1].assign(a=1), y[::-1])
    assert other.result_.summary()["stand_ins"] == fitted.result_.summary()["stand_ins"]


def test_the_grid_predicts_each_row_as_if_it_were_left_out():
    rng = np.random.default_rng(0)
    number, category = rng.normal(size=40), rng.integers(3, size=40).astype(float)
    response = Response.of(rng.integers(3, size=40).astype(float), Kind.CATEGORY)
    number[:4] = np.nan
    blend = Predictor.of(number, Kind.NUMBER, 4).blend.cross(
        Predictor.of(category, Kind.CATEGORY, 4).blend
    )
    prior = 1 + np.eye(blend.size)
    expected = naive.ridge_held_out(blend.read(np.eye(blend.size)), response.scores, prior)
    np.testing.assert_allclose(_Ridge(blend, response).solve(prior)[2], expected, atol=1e-9)


@pytest.mark.parametrize("seed", range(5))
def test_a_lookup_predicts_each_row_as_if_it_were_left_out(seed):
    rng = np.random.default_rng(seed)
    values, keys = np.repeat([0.0, 1, 2, 3], [9, 20, 14, 17]), rng.integers(20, size=60) * 1.0
    found = fit_lookup(Response.of(values, Kind.CATEGORY), keys).held_out
    assert found.tolist() == naive.mode_held_out(keys.tolist(), values.tolist())


@pytest.mark.parametrize("dtype", [pl.Null, pl.Float64, "lazy"])
def test_a_column_of_missing_values_is_filled_whatever_type_it_was_given(raw_table, dtype):
    inner = InformationSelector(n_features=1, keep="plan")
    selector = StandInSelector(inner, fill_cells=True).fit(*raw_table)
    plan = pl.Series([None] * 3, dtype=pl.Null if dtype == "lazy" else dtype)
    new = pl.DataFrame({"plan": plan, "plan_code": [7, None, 3]})
    filled = selector.transform(new.lazy() if dtype == "lazy" else new).lazy().collect()
    assert filled["plan"].to_list() == ["basic", None, "plus"]


def test_a_selector_on_a_model_that_is_fitted_already_can_be_wrapped():
    X = np.random.default_rng(0).normal(size=(200, 4))
    model = LogisticRegression().fit(X, X[:, 2] > 0)
    assert StandInSelector(SelectFromModel(model, prefit=True)).fit(X).selected_ == [2]


def parts_and_whole(n, seed):
    """``whole`` follows four parts, one of them only in a ``mode``; no pair comes near it."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 7)), columns=[*"abcd", "noise1", "noise2", "noise3"])
    frame["mode"] = rng.choice(["on", "off", "idle"], n)
    frame["whole"] = frame.a + frame.b - frame.c + (frame["mode"] == "on") * 2 * abs(frame.d)
    frame["band"] = np.array(["low", "mid", "high"])[
        np.digitize(frame.a + frame.b - frame.c, [-1, 1])
    ]
    return frame, frame.whole + rng.normal(0, 0.5, n) > 0.5


@pytest.fixture(scope="module")
def on_many():
    frame, y = parts_and_whole(2500, 0)
    return keeping("whole").fit(frame.drop(columns="band"), y)


def test_a_stand_in_uses_as_many_columns_as_help_and_simple_ones_follow(on_many, tmp_path):
    best, *others = on_many.stand_ins_["whole"]
    assert best.columns == ("a", "b", "c", "d", "mode")
    assert {len(x.columns) for x in others} == {1, 2}
    on_many.save(tmp_path / "saved.json")
    fresh = parts_and_whole(3000, 1)[0]
    rebuilt = load(tmp_path / "saved.json").transform(fresh[list(best.columns)])
    assert rebuilt.equals(on_many.transform(fresh.drop(columns="whole")))
    assert r2_score(fresh.whole, rebuilt.whole) == pytest.approx(best.fidelity, abs=0.01)
    assert best.fidelity > 0.97 > 0.6 > others[0].fidelity
    with pytest.warns(RoughcutWarning, match="rebuilt from 'a' with 'b'"):
        on_many.transform(fresh[["a", "b"]])


def test_the_cost_is_what_fresh_rows_give(on_many):
    fresh, y = parts_and_whole(4000, 1)
    for entry in on_many.stand_ins_["whole"]:
        rebuilt = on_many.transform(fresh[list(entry.columns)]).whole
        expected = ("auc", roc_auc_score(y, fresh.whole), roc_auc_score(y, rebuilt), 0.5)
        assert entry.cost == pytest.approx(expected, abs=0.04)


def test_a_category_is_rebuilt_from_many_columns():
    frame, y = parts_and_whole(1500, 0)
    fitted = keeping("band").fit(frame.drop(columns="whole"), y)
    fresh = parts_and_whole(1000, 1)[0]
    assert (fitted.transform(fresh.drop(columns="band")).band == fresh.band).mean() > 0.85


def test_trees_are_walked_as_their_nodes_say(on_many):
    model = on_many.stand_ins_["whole"][0].mapping
    (score,), rng = model.scores, np.random.default_rng(0)
    values = np.vstack([rng.normal(size=(4, 20)), rng.integers(3, size=20)])
    rows = np.column_stack([term.of(values[term.place]) for term in model.terms])
    trees = [naive.tree_sum(score.splits, score.values, row) for row in rows]
    assert np.ptp(trees) > 1
    plain = Ensemble(model.terms, model.scores, Output())
    np.testing.assert_allclose(plain(values), score.intercept + rows @ score.weights + trees)
    with pytest.raises(InputError, match="damaged"):
        Ensemble(model.terms, [score._replace(splits=score.splits[:1], values=[0])], Output())(
            values
        )


def test_a_close_stand_in_that_the_model_cannot_use_is_not_offered():
    rng = np.random.default_rng(0)
    phase = rng.uniform(0, 100, 2000)
    frame = pd.DataFrame({"phase": phase, "rough": phase + rng.normal(0, 6, 2000)})
    assert keeping("phase").fit(frame, np.sin(phase)).stand_ins_["phase"] == []


@pytest.mark.parametrize("spoil", [lambda x: x * np.nan, lambda x: x * 1000, lambda x: "error"])
def test_a_broken_column_is_lost_and_a_broken_stand_in_is_passed_over(fitted, spoil, in_library):
    frame = sensors(60, seed=4)[0]
    rows = in_library(frame.assign(heat=spoil(frame.heat), heat_copy=spoil(frame.heat)))
    with pytest.warns(RoughcutWarning) as caught:
        rebuilt = nw.from_native(fitted.transform(rows))["heat"].to_numpy()
    assert r2_score(frame.heat, rebuilt) > 0.9
    assert [str(x.message).partition(" is broken")[0] for x in caught] == ["'heat'", "'heat_copy'"]


def test_a_broken_column_is_rebuilt_in_a_lazy_frame_and_in_an_array(fitted):
    frame, y = sensors()
    assert (
        fitted.transform(pl.from_pandas(frame.assign(heat=np.nan)).lazy())
        .collect()["heat"]
        .to_list()
        == frame.heat.tolist()
    )
    X = frame[["heat", "heat_copy"]].to_numpy()
    np.testing.assert_array_equal(keeping(0).fit(X, y).transform(X * [1000, 1]), X[:, :1])


def test_a_broken_column_without_a_stand_in_stays_and_an_absent_one_is_refused(fitted):
    frame = sensors(60)[0]
    with pytest.warns(RoughcutWarning, match="'age' is broken, and is left as it is"):
        assert fitted.transform(frame.assign(age=np.nan))["age"].isna().all()
    with pytest.raises(InputError, match=r"lacks 'heat'.* absent or broken"):
        fitted.transform(frame[["age", "load"]].assign(probe=np.nan))


def test_weights_reach_the_selector_directly_and_by_routing():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(500, 2)), columns=["new", "old"])
    weights = 1.0 * (frame.index < 150)
    y = np.where(weights, frame.new, frame.old) > 0
    assert StandInSelector(AutoSelector(1)).fit(frame, y, sample_weight=weights).selected_ == [
        "new"
    ]
    with config_context(enable_metadata_routing=True):
        inner = AutoSelector(1).set_fit_request(sample_weight="trust")
        model = make_pipeline(StandInSelector(inner), LogisticRegression())
        assert model.fit(frame, y, trust=weights)[0].selected_ == ["new"]
    with pytest.raises(InputError, match="colour"):
        StandInSelector().fit(frame, y, colour=weights)


@pytest.mark.parametrize("by_name", [True, False])
@pytest.mark.parametrize("role", ["groups", "time", "sample_weight"])
def test_row_data_reach_the_selector_and_never_stand_in(role, by_name):
    rng = np.random.default_rng(0)
    unit = np.repeat(np.arange(1.0, 41), 15)
    frame = pd.DataFrame(
        {"wear": unit + rng.normal(size=600), "trait": rng.normal(size=40)[unit.astype(int) - 1]}
    )
    y = frame.wear / 10 + rng.normal(size=40)[unit.astype(int) - 1] + rng.normal(size=600)
    X, given = (frame.assign(unit=unit), "unit") if by_name else (frame, unit)
    inner = AutoSelector(keep="wear")
    wrapped = StandInSelector(inner).fit(X, y, **{role: given})
    bare = inner.fit(X, y, **{role: given})
    assert (wrapped.selected_, wrapped.result_.holdout) == (bare.selected_, bare.result_.holdout)
    assert not any("unit" in columns for columns in columns_of(wrapped, "wear"))


def test_a_suspected_leak_stands_in_only_for_another():
    rng = np.random.default_rng(0)
    risk = rng.normal(size=1500)
    y = risk + rng.normal(size=1500) > 0
    recovered = y * rng.uniform(1, 9, 1500)
    frame = pd.DataFrame({"risk": risk, "recovered": recovered, "recovered_fee": recovered / 10})
    fitted = StandInSelector(AutoSelector(keep=["risk", "recovered"])).fit(frame, y)
    assert sorted(fitted.result_.leaks) == ["recovered", "recovered_fee"]
    assert fitted.stand_ins_["risk"] == []
    assert fitted.stand_ins_["recovered"][0].columns == ("recovered_fee",)
