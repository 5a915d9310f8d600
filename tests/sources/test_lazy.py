"""Lazy tables answer as the same rows do in memory."""

import dask
import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone

from roughcut import (
    AttributeClustering,
    AutoSelector,
    Discretizer,
    DivisiveClustering,
    FuzzyCMeans,
    FuzzyRoughSelector,
    InformationSelector,
    InputError,
    IntervalSelector,
    MetafeatureSelector,
    PatternClassifier,
    ReductSelector,
    StandInSelector,
    clustering_attribute,
    metafeatures,
    pairwise,
)
from roughcut.kernels.workers import Workers
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.counts import count_table
from roughcut.prepare.sample import draw_sample
from roughcut.prepare.target import read_input
from roughcut.table.table import TARGET
from tests.lazy import as_dask, as_stream, discrete_table

# Empty parts at the start and in the middle, a part of missing values, and a category in the last
# only.
CUTS = [0, 30, 2000, 2000, 5990]


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr("roughcut.sources.stream._LEAST_PART_ROWS", 1)
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture(params=[as_stream, as_dask])
def lazy(request):
    return request.param


@pytest.fixture(scope="module")
def frame():
    return discrete_table()


def assert_same_result(found, expected):
    assert found.selected_ == expected.selected_
    found, expected = found.result_, expected.result_
    assert (found.n_rows, found.bins, found.schema) == (
        expected.n_rows,
        expected.bins,
        expected.schema,
    )
    for ours, theirs in zip(found.explanation(), expected.explanation(), strict=True):
        assert ours == pytest.approx(theirs, abs=1e-10)


@pytest.mark.parametrize(
    "selector",
    [
        InformationSelector(),
        AutoSelector(),
        IntervalSelector(),
        IntervalSelector.as_published(n_features=3),
        IntervalSelector(tolerance=0.02, exclude=["town", "shop"]),
        AttributeClustering(),
        MetafeatureSelector(),
        MetafeatureSelector(metafeature="greedy"),
        InformationSelector("jmi", n_features=5, keep="town"),
        InformationSelector("mrmr", n_features=3, binning="width", categorical="left"),
        InformationSelector("mim", binning="mdl", missing_values={"age": 40, "plan": "max"}),
    ],
    ids=repr,
)
def test_selections_equal_those_in_memory(lazy, frame, selector):
    assert_same_result(clone(selector).fit(lazy(frame, CUTS), "y"), clone(selector).fit(frame, "y"))


@pytest.mark.parametrize("measure", ["mutual_information", "relative_dependency"])
def test_pairs_equal_those_in_memory(lazy, frame, measure, monkeypatch):
    monkeypatch.setattr("roughcut.prepare.counting.counts._BLOCK_LEVELS", 20)
    found = pairwise(lazy(frame, CUTS), measure)
    np.testing.assert_allclose(found, pairwise(frame, measure), atol=1e-11)


@pytest.mark.parametrize("method", ["tr", "mmr", "mda", "mamd"])
def test_the_clustering_attribute_is_the_one_in_memory(lazy, frame, method):
    frame = frame[["plan", "plan_code", "age", "town", "shop", "left"]]
    found, expected = (clustering_attribute(x, method) for x in (lazy(frame, CUTS), frame))
    assert found.column == expected.column
    assert found.scores == pytest.approx(expected.scores)


def test_metafeatures_are_those_in_memory(lazy):
    frame = pd.DataFrame(np.random.default_rng(0).lognormal(size=(6000, 3)), columns=list("abc"))
    frame.loc[:40, "a"] = np.nan
    found, expected = (metafeatures(x).to_numpy()[:, 1:] for x in (lazy(frame, CUTS), frame))
    np.testing.assert_allclose(found.astype(float), expected.astype(float), rtol=1e-9)


def test_stand_ins_are_those_in_memory_and_apply_lazily(lazy, frame):
    found, expected = (StandInSelector().fit(x, "y") for x in (lazy(frame, CUTS), frame))
    assert found.stand_ins_["age"][0].columns == expected.stand_ins_["age"][0].columns
    rest = frame.drop(columns=["age", "plan"])
    rebuilt = found.transform(lazy(rest, CUTS))
    rebuilt = rebuilt.collect().to_pandas() if lazy is as_stream else rebuilt.compute()
    assert rebuilt["plan"].tolist()[:-2] == frame["plan"].tolist()[:-2]
    assert "rare" not in rebuilt["plan"].tolist()  # two rows have it, so it is not remembered
    np.testing.assert_array_equal(rebuilt["age"], frame["age"])


@pytest.mark.parametrize("seed", range(2))
def test_discrete_columns_are_cut_as_in_memory_however_small_the_sample(lazy, seed, monkeypatch):
    monkeypatch.setattr("roughcut.prepare.sample.sample_size", lambda _: 50)
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({f"x{j}": rng.zipf(1.2 + j / 4, 3000) % 900 / 4 for j in range(8)})
    frame["y"], frame["none"] = rng.poisson(30, 3000) / 2, np.nan
    found, expected = (
        count_table(table, fit_bins(table, np.arange(9), "frequency", 7))
        for data in (lazy(frame, sorted(rng.integers(3000, size=3))), frame)
        for table in [read_input(data, Workers(), "y")]
    )
    np.testing.assert_array_equal(found.bins.cuts, expected.bins.cuts)
    np.testing.assert_array_equal(found.class_sizes, expected.class_sizes)
    np.testing.assert_allclose(found.information([0, 1]).bits, expected.information([0, 1]).bits)


def test_continuous_cuts_keep_to_the_stated_rank_error_in_any_row_order():
    values = np.random.default_rng(0).lognormal(size=300_000)
    frame = pl.DataFrame({"x": values, "y": values > 1})
    fits = [InformationSelector().fit(x.lazy(), "y").result_ for x in (frame, frame.sort("x"))]
    assert fits[0].bins == fits[1].bins
    ranks = np.searchsorted(np.sort(values), fits[0].bins["x"]) / values.size
    assert np.abs(ranks - np.arange(1, 10) / 10).max() < 0.0064
    assert "From all 300,000 rows" in fits[0].notes[-2]
    assert "count tables" in fits[0].notes[-2]
    assert "sample of 65,536 rows" in fits[0].notes[-1]


@pytest.mark.parametrize("by_class", [False, True])
@pytest.mark.parametrize("n_values", [4, 12, 1000])
def test_the_sample_is_the_one_drawn_in_memory(lazy, by_class, n_values, monkeypatch):
    monkeypatch.setattr("roughcut.prepare.sample.sample_size", lambda _: 100)
    rng = np.random.default_rng(n_values)
    frame = pd.DataFrame(rng.integers(n_values, size=(6000, 3)), columns=list("cab"))
    frame["y"] = np.sort(rng.choice(list("pqr"), 6000, p=[0.9, 0.095, 0.005]))
    weights, groups = rng.integers(3, size=6000), rng.choice(["u", "v"], 6000)
    tables = (
        read_input(
            lazy(frame.assign(w=weights, g=groups), CUTS),
            Workers(),
            "y",
            sample_weight="w",
            groups="g",
        ),
        read_input(frame, Workers(), "y", sample_weight=weights, groups=groups),
    )
    found, expected = (draw_sample(x, [0, 2], 200, 7, by_class=by_class) for x in tables)
    np.testing.assert_array_equal(*(x.table.values([0, 2, TARGET]) for x in (found, expected)))
    for ours, theirs in zip(found[1:], expected[1:], strict=True):
        np.testing.assert_array_equal(ours, theirs)


def test_columns_that_agree_only_within_each_part_are_no_copies(lazy):
    frame = pd.DataFrame({"a": list("pq") * 100, "b": list("uv") * 50 + list("vu") * 50})
    frame["y"] = (frame["a"] == "p") ^ (frame["b"] == "u")
    assert InformationSelector().fit(lazy(frame, [100]), "y").selected_ == ["a", "b"]


def test_a_kind_that_shows_only_in_a_late_part_holds_for_all(lazy):
    frame = pd.DataFrame({"code": [1, 2] * 50 + [2**60, 2**60 + 1], "y": [0, 1] * 51})
    found = InformationSelector().fit(lazy(frame, [100]), "y")
    assert_same_result(found, InformationSelector().fit(frame, "y"))


def test_odd_names_and_types_read_as_in_memory(lazy):
    a = np.arange(400) % 4
    flags = pd.array(np.where(np.arange(400) < 100, None, a > 1), "boolean")
    frame = pd.DataFrame({"": a % 2, "^a.*$": flags, "*": "gone", "y": a})
    data = lazy(frame, [100])
    found, expected = (
        InformationSelector(missing_values="gone").fit(x, "y")
        for x in (data, data.collect() if lazy is as_stream else frame)
    )
    assert_same_result(found, expected)
    assert sorted(found.selected_) == ["", "^a.*$"]


def test_identifiers_are_found_without_holding_their_values(lazy, frame, monkeypatch):
    monkeypatch.setattr("roughcut.sources.first_pass.MOST_LABELS", 1000)
    monkeypatch.setattr("roughcut.prepare.distinct.MOST_COUNTED", 1001)
    data = lazy(frame, CUTS)
    reasons = {
        x["column"]: x["reason"] for x in InformationSelector().fit(data, "y").result_.explanation()
    }
    assert reasons["row"] == reasons["ref"] == "identifier"
    with pytest.raises(InputError, match=r"more in 'ref'"):
        pairwise(data)


def test_transform_stays_lazy(lazy, frame):
    data = lazy(frame, CUTS)
    selector = InformationSelector(n_features=2).fit(data, "y")
    kept = selector.transform(data)
    assert type(kept) is type(data)
    rows = kept.collect() if lazy is as_stream else kept.compute()
    assert (list(rows.columns), len(rows)) == (["plan", "age"], len(frame))
    assert isinstance(selector.explain(), pl.DataFrame if lazy is as_stream else pd.DataFrame)


def test_the_target_may_come_apart_from_the_table(frame):
    X, y = frame.drop(columns="y"), frame[["y"]]
    expected = InformationSelector().fit(frame, "y")
    for target in (pl.from_pandas(y).lazy(), pl.from_pandas(y)["y"], y["y"], y["y"].to_numpy()):
        assert_same_result(InformationSelector().fit(as_stream(X, CUTS), target), expected)
    assert_same_result(InformationSelector().fit(as_dask(X, CUTS), as_dask(y, CUTS)["y"]), expected)
    assert_same_result(InformationSelector().fit(X, as_stream(y, CUTS)), expected)
    with pytest.raises(InputError, match="6,000 rows but y has 2"):
        InformationSelector().fit(as_stream(X, CUTS), [0, 1])
    with pytest.raises(InputError, match="name of a column or a Dask Series"):
        InformationSelector().fit(as_dask(X, CUTS), y)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([], "no rows"),
        ([1, 1, 1], "only one class"),
        ([np.nan] * 3, "missing in every row"),
        ([*np.arange(3000) / 7, np.inf], "infinite"),
        ([f"c{number}" for number in range(3000)], "more than 1,000 classes"),
    ],
)
def test_a_bad_target_gets_a_clear_error(lazy, y, message):
    frame = pd.DataFrame({"x": np.arange(len(y)) % 3, "y": y})
    with pytest.raises(InputError, match=message):
        InformationSelector().fit(lazy(frame, [len(y) // 2]), "y")


@pytest.mark.parametrize(
    "estimator",
    [
        ReductSelector.as_published(),
        FuzzyRoughSelector(),
        PatternClassifier(),
        DivisiveClustering(),
        Discretizer(),
        FuzzyCMeans(),
    ],
    ids=repr,
)
def test_methods_that_need_all_rows_say_what_they_would_take(lazy, frame, estimator):
    with pytest.raises(InputError, match=r"all rows in memory at once: about 1.\d MB for 6,000"):
        estimator.fit(lazy(frame, CUTS), "y")


@pytest.fixture(autouse=True)
def short_head(monkeypatch):
    """A stream no longer than its head would be read as one part."""
    monkeypatch.setattr("roughcut.sources.lazy._HEAD_ROWS", 64)
