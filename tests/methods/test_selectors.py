"""What every selector promises."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.sparse import csr_array
from sklearn.base import clone
from sklearn.datasets import load_wine, make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import roughcut
from roughcut import InputError, RoughcutWarning
from tests.lazy import as_stream

DROP_COPIES = [
    "AutoSelector",
    "FuzzyRoughSelector",
    "InformationSelector",
    "IntervalSelector",
    "ReductSelector",
]
# A copy of a related column is related too, so RelevanceSelector keeps it.
SUPERVISED = [*DROP_COPIES, "RelevanceSelector"]


@pytest.fixture(params=SUPERVISED)
def selector(request):
    return getattr(roughcut, request.param)()


def verdicts(fitted):
    return {row["column"]: row for row in nw.from_native(fitted.explain()).iter_rows(named=True)}


@pytest.mark.parametrize("selector", DROP_COPIES, indirect=True)
def test_a_raw_table_is_cut_to_its_drivers_with_a_reason_for_each(selector, raw_table, in_library):
    frame, y = raw_table
    data = in_library(frame)
    fitted = selector.fit(data, y)
    assert {"income", "plan"} <= set(fitted.selected_) <= {"income", "plan", "spend"}
    assert type(fitted.explain()) is type(data)
    found = verdicts(fitted)
    assert list(found) == list(frame)
    assert list(found["row"]) == [
        "column",
        "kind",
        "kept",
        "rank",
        "score",
        "reason",
        "covered_by",
        "note",
    ]
    assert (found["plan_code"]["reason"], found["plan_code"]["covered_by"]) == ("duplicate", "plan")
    assert found["noise"]["reason"] == "irrelevant"
    assert found[fitted.selected_[0]]["rank"] == 1
    assert all(row["note"].endswith(".") for row in found.values())


def test_transform_needs_only_the_kept_columns_and_leaves_them_untouched(
    selector, raw_table, in_library
):
    frame, y = raw_table
    fitted = selector.set_params(n_features=3, keep=["joined", "plan", "income"]).fit(frame, y)
    result = fitted.transform(in_library(frame[["joined", "noise", "plan", "income"]]))
    assert result.equals(in_library(frame[["income", "plan", "joined"]]))
    assert fitted.get_feature_names_out().tolist() == ["income", "plan", "joined"]
    with pytest.raises(InputError, match="lacks 'plan'"):
        fitted.transform(in_library(frame.drop(columns="plan")))


@pytest.mark.parametrize("selector", DROP_COPIES, indirect=True)
def test_keep_comes_first_counts_and_displaces_its_copy(selector, raw_table):
    fitted = selector.set_params(n_features=2, keep="plan_code", exclude=["spend"]).fit(*raw_table)
    assert fitted.selected_ == ["plan_code", "income"]
    found = verdicts(fitted)
    assert [found[x]["reason"] for x in ("plan_code", "plan", "spend")] == [
        "required",
        "duplicate",
        "excluded",
    ]


@pytest.mark.parametrize("selector", DROP_COPIES, indirect=True)
def test_a_set_size_is_met_until_usable_columns_run_out(selector, raw_table):
    assert len(clone(selector).set_params(n_features=5).fit(*raw_table).selected_) == 5
    assert len(clone(selector).set_params(n_features=50).fit(*raw_table).selected_) == 6
    assert len(clone(selector).set_params(min_features=4).fit(*raw_table).selected_) >= 4
    one = verdicts(selector.set_params(n_features=1, exclude="spend").fit(*raw_table))
    assert {one["income"]["reason"], one["plan"]["reason"]} == {"selected", "over_limit"}


@pytest.mark.usefixtures("eager_threads")
def test_column_order_constants_and_threads_change_nothing(selector):
    X, y = make_classification(4000, 70, n_informative=5, random_state=0)
    frame = pd.DataFrame(X).add_prefix("x")
    first = clone(selector).set_params(n_jobs=1).fit(frame, y)
    second = selector.set_params(n_jobs=2).fit(frame.iloc[:, ::-1].assign(a=1), y)
    assert first.selected_ == second.selected_


def test_an_empty_selection_gives_no_columns_and_a_warning(selector):
    X, y = np.ones((40, 3)), np.arange(40) % 2
    with pytest.warns(RoughcutWarning, match="No column helps"):
        selector.fit(X, y)
    with pytest.warns(RoughcutWarning, match="No column was selected"):
        assert selector.transform(X).shape == (40, 0)


def test_rows_without_a_target_are_left_out_and_counted(selector, raw_table):
    frame, y = raw_table
    with pytest.warns(RoughcutWarning, match="Left out 25 row"):
        selector.fit(frame, y.mask(y.index < 25))
    assert selector.result_.n_rows == 575
    assert selector.selected_ == clone(selector).fit(frame[25:], y[25:]).selected_


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda X, y: (X, "incom"), {}, "no column 'incom' .* Did you mean 'income'"),
        (lambda X, y: (X, None), {}, "target y is None"),
        (lambda X, y: (X, ["a"] * len(y)), {}, r"only one class \('a'\)"),
        (lambda X, y: (X[:0], y[:0]), {}, "no rows"),
        (lambda X, y: (X, y[1:]), {}, "600 rows but y has 599"),
        (lambda X, y: (X.rename(columns={"ref": "row"}), y), {}, "repeated: 'row'"),
        (None, {"keep": ["Plan"]}, "'Plan' .named in keep.. Did you mean 'plan'"),
        (None, {"keep": "plan", "exclude": "plan"}, "both in keep and in exclude"),
        (None, {"keep": ["plan", "row"], "n_features": 1}, "keep asks for 2"),
        (None, {"n_features": 0.5}, "n_features must be a whole number"),
        (None, {"n_jobs": 0}, "n_jobs must be"),
    ],
)
def test_bad_input_gets_one_clear_message(selector, raw_table, spoil, options, message):
    with pytest.raises(InputError, match=message):
        selector.set_params(**options).fit(*(spoil(*raw_table) if spoil else raw_table))


def test_it_works_pickled_and_from_several_threads(selector):
    X, y = load_wine(return_X_y=True)
    with ThreadPoolExecutor(4) as pool:
        fits = list(pool.map(lambda _: clone(selector).fit(X, y), range(4)))
    assert fits[0].selected_
    assert all(fit.selected_ == fits[0].selected_ for fit in fits)
    np.testing.assert_array_equal(
        pickle.loads(pickle.dumps(fits[0])).transform(X), fits[0].transform(X)
    )


def test_it_works_in_a_parallel_grid_search(selector):
    pipeline = make_pipeline(selector, StandardScaler(), LogisticRegression()).set_output(
        transform="pandas"
    )
    grid = {f"{pipeline.steps[0][0]}__n_features": [1, 4]}
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2, error_score="raise")
    search.fit(*load_wine(return_X_y=True, as_frame=True))
    assert list(search.best_params_.values()) == [4]
    assert search.best_score_ > 0.85


@pytest.mark.parametrize("name", ["AutoSelector", "AttributeClustering", "StandInSelector"])
@pytest.mark.parametrize("seed", [None, np.random.RandomState(1), np.random.default_rng(1), 2**40])
def test_any_random_state_gives_one_answer_on_every_fit(name, seed, raw_table):
    selector = getattr(roughcut, name)(random_state=seed)
    assert selector.fit(*raw_table).explain().equals(selector.fit(*raw_table).explain())
    with pytest.raises(InputError, match="random_state must be"):
        selector.set_params(random_state=-1).fit(*raw_table)


@pytest.mark.parametrize("wrap", [lambda x: x, roughcut.StandInSelector])
@pytest.mark.parametrize("output", ["pandas", "polars"])
def test_set_output_keeps_each_columns_type(raw_table, in_library, wrap, output):
    frame, y = raw_table
    kept = ["income", "plan", "member", "joined"]
    selector = wrap(roughcut.InformationSelector(n_features=4, keep=kept))
    result = selector.set_output(transform=output).fit_transform(in_library(frame), y)
    assert type(result).__module__.startswith(output)
    assert nw.from_native(result).schema == nw.from_native(frame[kept]).schema


def test_an_empty_selection_keeps_the_rows(in_library):
    frame = in_library(pd.DataFrame({"a": np.ones(40)}))
    with pytest.warns(RoughcutWarning, match="No column"):
        kept = roughcut.InformationSelector().fit_transform(frame, np.arange(40) % 2)
    assert kept.shape == (40, 0)


def test_stand_ins_take_a_record_batch(raw_table):
    batch = pa.RecordBatch.from_pandas(raw_table[0])
    selector = roughcut.StandInSelector(roughcut.InformationSelector()).fit(batch, raw_table[1])
    assert "plan" in selector.transform(batch.drop_columns("plan_code")).column_names


def test_a_path_in_place_of_a_table_points_to_read_table():
    with pytest.raises(InputError, match=r"not str\. Read a file with roughcut\.read_table"):
        roughcut.InformationSelector().fit("table.csv", "class")


def test_a_new_label_in_another_case_is_the_known_one_unless_case_has_meaning():
    fitted = roughcut.Discretizer().fit(pd.DataFrame({"a": ["AA", "Red", "no", "red", "yes"]}))
    new = pd.DataFrame({"a": ["YES", " no", "red", "RED", "aa"]})
    assert fitted.transform(new)[:, 0].tolist() == [4, 2, 3, 5, 5]


def test_a_pickle_holds_no_identifiers_or_free_text(raw_table):
    frame, y = raw_table
    selector = roughcut.StandInSelector(roughcut.InformationSelector()).fit(frame, y)
    pickled = pickle.dumps(selector)
    assert not any(frame[name][0].encode() in pickled for name in ("ref", "remark"))
    with pytest.warns(RoughcutWarning, match="rebuilt"):
        rebuilt = pickle.loads(pickled).transform(frame.drop(columns="plan"))
    assert rebuilt["plan"].tolist() == frame["plan"].tolist()


@pytest.mark.parametrize("name", ["PatternClassifier", "DivisiveClustering"])
def test_nor_does_a_pickled_model_of_rows(name, raw_table):
    frame, y = raw_table
    model = getattr(roughcut, name)().fit(frame, y)
    pickled = pickle.dumps(model)
    assert not any(frame[name][0].encode() in pickled for name in ("ref", "remark"))
    assert pickle.loads(pickled).predict(frame).tolist() == model.predict(frame).tolist()


COPIES = {
    "tripled": lambda rng, y: np.repeat(np.arange(y.size), 3),
    "one row a thousand times": lambda rng, y: np.r_[: y.size, [y.argmax()] * 1000],
    "resampled": lambda rng, y: rng.integers(y.size, size=2 * y.size),
    "rare class oversampled": lambda rng, y: np.repeat(np.arange(y.size), np.where(y, 6, 1)),
}


@pytest.mark.parametrize("copy", COPIES.values(), ids=COPIES)
def test_copies_of_rows_do_not_make_noise_look_like_signal(selector, copy):
    n_false = 0
    for rng in map(np.random.default_rng, range(10)):
        X, y = rng.normal(size=(300, 20)), rng.random(300) < 0.2
        rows = copy(rng, y)
        n_false += bool(selector.fit(X[rows], y[rows]).selected_)
    assert n_false <= 2


@pytest.mark.parametrize("form", [lambda x: x, csr_array, lambda x: as_stream(x, [700, 2000])])
def test_a_copied_table_gives_the_choice_of_the_original_and_says_so(form):
    X, y = make_classification(1000, 30, random_state=0)
    original = pd.DataFrame(X * (X > 0)).add_prefix("x")
    expected = roughcut.InformationSelector().fit(original, y)
    tripled = pd.concat([original] * 3, ignore_index=True)
    found = roughcut.InformationSelector().fit(form(tripled), np.tile(y, 3))
    assert found.result_.kept == expected.result_.kept
    assert any("1,000 of 3,000 rows" in note for note in found.result_.notes)


def test_repeats_of_closely_related_categories_stay_evidence(selector):
    """Few patterns occur, far more often than independent columns would make them."""
    rng = np.random.default_rng(0)
    patterns = rng.integers(2, size=(40, 25))
    X = patterns[rng.integers(40, size=4000)]
    y = rng.random(4000) < np.where(X[:, 7], 0.9, 0.1)
    assert selector.fit(X, y).selected_[0] == 7
