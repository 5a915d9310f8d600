import multiprocessing

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import make_scorer, recall_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import roughcut
from roughcut import AutoSelector, InputError


def noise(n_rows, n_columns, seed=0):
    rng = np.random.default_rng(seed)
    return rng, rng.normal(size=(n_rows, n_columns))


def chosen(X, y, **options):
    return sorted(AutoSelector(**options).fit(X, y).selected_)


def by_the_hour(n_rows):
    """The quick search cannot see the hour in a date."""
    rng, X = noise(n_rows, 5)
    moment = pd.Timestamp("2019") + pd.to_timedelta(rng.integers(30_000, size=n_rows), "h")
    y = 2 * (moment.hour < 8) + 0.4 * X[:, 0] + rng.normal(size=n_rows)
    return pd.DataFrame(X).add_prefix("x").assign(moment=moment), y


@pytest.mark.parametrize("n_rows", [900, 6000])
def test_verification_adds_what_the_quick_search_misses_and_no_more(n_rows):
    X, y = by_the_hour(n_rows)
    quick = AutoSelector(verify=False).fit(X, y).result_
    assert (quick.selected, quick.holdout, quick.curve) == (["x0"], None, None)
    result = AutoSelector().fit(X, y).result_
    assert sorted(result.selected) == ["moment", "x0"]
    assert result.holdout.kept == pytest.approx(0.51, abs=0.07)
    assert chosen(X, y, n_features=1) == ["moment"]


def test_the_holdout_states_the_true_scores_and_a_cap_says_what_it_costs():
    rng, X = noise(8000, 8)
    result = AutoSelector(1).fit(X, 2 * X[:, 0] + X[:, 1] + rng.normal(size=8000)).result_
    assert result.holdout[1:4] == pytest.approx((4 / 6, 5 / 6, 0), abs=0.03)
    assert (result.holdout.metric, result.holdout.n_rows) == ("R²", 1600)
    assert 0.005 < result.holdout.standard_error < 0.02
    assert result.curve.scores == [result.holdout.none, result.holdout.kept]
    assert f"{result.holdout.all - result.holdout.kept:.3g} below" in result.notes[-1]


def test_the_best_of_much_noise_scores_as_noise():
    rng, X = noise(150, 600)
    result = AutoSelector(6).fit(X, rng.integers(2, size=150)).result_
    assert max(result.curve.scores) < 0.65


def test_a_wider_tolerance_gives_up_weak_columns():
    rng, X = noise(3000, 6)
    y = X[:, :3] @ [2, 1, 0.3] + rng.normal(size=3000)
    assert (chosen(X, y), chosen(X, y, tolerance=0.05)) == ([0, 1, 2], [0, 1])


@pytest.mark.parametrize("model", ["linear", make_pipeline(StandardScaler(), LinearRegression())])
def test_a_linear_model_gets_no_column_that_it_cannot_use(model):
    rng, X = noise(1500, 8)
    y = X[:, 0] + X[:, 1] ** 2 + 2 * X[:, 2] * X[:, 3] + rng.normal(size=1500)
    assert chosen(X, y, model=model) == [0]
    assert chosen(X, y) == [0, 1, 2, 3]


def test_any_model_and_scorer_serve_with_the_targets_own_labels():
    rng, X = noise(400, 5)
    y = np.where(X[:, 1] + rng.normal(size=400) / 2 > 0, "ill", "well")
    model, scoring = LinearSVC(class_weight={"ill": 2}), make_scorer(recall_score, pos_label="ill")
    result = AutoSelector(model=model, scoring=scoring).fit(X, y).result_
    assert (result.selected, result.holdout.metric) == ([1], "recall_score")
    assert result.holdout.kept > 0.85
    weighted = AutoSelector(model=KNeighborsRegressor(), scoring="neg_mean_absolute_error")
    assert weighted.fit(X, X[:, 2], sample_weight=rng.random(400)).selected_ == [2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "forest"}, "model must be 'boosted', 'linear' or"),
        ({"model": LinearRegression()}, "LinearRegression cannot do"),
        ({"scoring": "r2"}, "metric must be one of 'auc'"),
        ({"tolerance": -1}, "tolerance must be a number"),
        ({"verify": False, "model": "linear"}, "cannot go with verify=False"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    _, X = noise(60, 3)
    with pytest.raises(InputError, match=message):
        AutoSelector(**options).fit(X, X[:, 0] > 0)


def test_wild_or_mostly_zero_targets_keep_their_drivers():
    rng, X = noise(4000, 8)
    wild = np.exp(X[:, 0] / 2 + X[:, 1] / 2) / rng.random(4000) ** 1.5
    claims = (X[:, 0] + X[:, 1] + rng.logistic(size=4000) > 4.5) * rng.lognormal(5, 2, 4000)
    for y in (wild, claims):
        result = AutoSelector().fit(X, y).result_
        assert (sorted(result.selected), result.holdout.metric) == ([0, 1], "R² of ranks")


def test_three_columns_that_only_matter_together_are_found():
    _, X = noise(1200, 40)
    assert chosen(X, X[:, [4, 20, 33]].prod(axis=1) > 0) == [4, 20, 33]


def test_many_rows_prove_a_category_of_very_many_values_also_when_lazy():
    rng, X = noise(30_000, 2)
    shop = rng.integers(6000, size=30_000)
    y = rng.normal(size=6000)[shop] + X[:, 0] / 2 + rng.normal(size=30_000)
    frame = pl.DataFrame({"shop": [f"s{x}" for x in shop], "a": X[:, 0], "b": X[:, 1], "y": y})
    eager, lazy = (AutoSelector().fit(data, "y").result_ for data in (frame, frame.lazy()))
    assert sorted(eager.selected) == ["a", "shop"]
    assert (lazy.selected, lazy.holdout) == (eager.selected, eager.holdout)


def test_a_narrow_table_keeps_no_noise_category():
    rng = np.random.default_rng(1)
    X = np.column_stack([rng.integers(2, size=9000), rng.integers(150, size=9000)])
    assert chosen(X, rng.random(9000) < 0.35 + 0.2 * X[:, 0], categorical=[1]) == [0]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_and_any_number_of_threads_give_the_same_result():
    X, y = by_the_hour(900)
    expected = AutoSelector(n_jobs=2).fit(X, y).result_
    receiver, sender = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sender.send(AutoSelector(n_jobs=1).fit(X, y).result_.holdout), daemon=True
    )
    child.start()
    assert receiver.poll(120)
    assert receiver.recv() == expected.holdout


def test_the_holdout_is_saved(tmp_path):
    fitted = AutoSelector().fit(*by_the_hour(300))
    fitted.save(tmp_path / "s.json")
    assert roughcut.load(tmp_path / "s.json").result_.holdout == fitted.result_.holdout
