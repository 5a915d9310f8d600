import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.metrics import roc_auc_score

from roughcut import AutoSelector, InputError, RoughcutWarning
from roughcut.methods.auto import prefilter


def noise(seed, n_rows, n_columns):
    rng = np.random.default_rng(seed)
    return rng, rng.normal(size=(n_rows, n_columns))


def chosen(X, y, **options):
    return sorted(AutoSelector(**options).fit(X, y).selected_)


TARGETS = {
    "balanced": lambda rng, n: rng.integers(2, size=n),
    "rare": lambda rng, n: rng.random(n) < 0.05,
    "five classes": lambda rng, n: rng.integers(5, size=n),
    "skewed quantity": lambda rng, n: rng.lognormal(sigma=1.5, size=n),
}


@pytest.mark.parametrize("copies", [1, 3])
@pytest.mark.parametrize("target", TARGETS)
def test_a_random_target_gives_nothing_even_with_copied_rows(target, copies):
    empty = 0
    for seed in range(20):
        rng, X = noise(seed, 300, 20)
        X[:, :3], X[:, 3] = rng.integers(40, size=(300, 3)), rng.random(300) < 0.03
        y = TARGETS[target](rng, 300)
        empty += not chosen(X.repeat(copies, axis=0), y.repeat(copies), categorical=[0, 1])
    assert empty >= 18


def test_repeats_in_a_narrow_table_are_evidence():
    X = np.tile([[a, b, c] for a in (0, 1) for b in (0, 1) for c in (0, 1)], (40, 1))
    assert chosen(X, X[:, 0] ^ X[:, 2]) == [0, 2]
    flips = np.random.default_rng(0).random(320) < 0.25
    assert chosen(X, X[:, 1] ^ flips) == [1]


@pytest.mark.parametrize("seed", range(4))
def test_a_weak_pair_is_kept_like_two_single_columns_of_its_strength(seed):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(8000, 32))
    X[:, :2] = X[:, :2] > 0
    odds = 0.95 * (X[:, 0] != X[:, 1]) + 0.7 * X[:, 2:5].sum(axis=1) - 4.2
    selector = AutoSelector(random_state=seed).fit(X, odds + rng.logistic(size=8000) > 0)
    assert sorted(selector.selected_) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("n_features", [None, 2])
@pytest.mark.parametrize("binary", [True, False])
def test_xor_is_found_among_two_hundred_noise_columns(binary, n_features):
    _, X = noise(1, 2000, 202)
    y = (X[:, 50] > 0) ^ (X[:, 150] > 0)
    assert chosen(X > 0 if binary else X, y, n_features=n_features) == [50, 150]


def test_a_weak_product_is_found_beside_a_strong_effect():
    rng, X = noise(0, 1500, 30)
    assert chosen(X, 6 * X[:, 0] + X[:, 5] * X[:, 9] + rng.normal(size=1500)) == [0, 5, 9]


def test_curves_missing_values_and_many_categories_are_signal_for_a_rare_class():
    rng, X = noise(0, 6000, 12)
    X[rng.random(6000) < 0.2, 1] = np.nan
    X[:, 2] = rng.integers(150, size=6000)
    risk = 0.6 * X[:, 0] ** 2 + 1.5 * np.isnan(X[:, 1]) + rng.normal(size=150)[X[:, 2].astype(int)]
    assert chosen(X, risk + rng.logistic(size=6000) > 4.5, categorical=[2]) == [0, 1, 2]


def test_a_column_that_later_ones_made_needless_is_dropped():
    rng, X = noise(0, 1500, 8)
    X[:, 7] = X[:, 0] + X[:, 1] + 0.7 * rng.normal(size=1500)
    y = X[:, 0] + X[:, 1] + 0.3 * rng.normal(size=1500)
    assert chosen(X, y, n_features=1) == [7]
    assert chosen(X, y, n_features=2) == [0, 1]
    fitted = AutoSelector().fit(X, y)
    assert sorted(fitted.selected_) == [0, 1]
    assert fitted.explain()[7, "reason"] == "redundant"
    assert fitted.explain()[7, "covered_by"] in (0, 1)


def test_the_task_is_stated_and_can_be_set():
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    result = AutoSelector().fit(X, y).result_
    assert (result.task, result.curve.metric, result.selected[:2]) == (
        "regression",
        "R²",
        ["bmi", "s5"],
    )
    assert AutoSelector(task="regression").fit(X, y // 100).result_.task == "regression"
    with pytest.raises(InputError, match="holds categories"):
        AutoSelector(task="regression").fit(X, np.where(y > 99, "high", "low"))


def test_the_curve_has_a_score_for_each_size():
    result = AutoSelector(4).fit(*load_breast_cancer(return_X_y=True)).result_
    assert (result.curve.metric, len(result.curve.scores), result.curve.scores[0]) == (
        "AUC",
        5,
        0.5,
    )
    assert 0.95 < result.curve.scores[1] < result.curve.scores[-1] < 1
    assert "size asked for" in result.stop


def test_weight_zero_equals_removing_the_row_and_weights_steer():
    rng, X = noise(0, 800, 6)
    first_half = np.arange(800) < 400
    y = np.where(first_half, X[:, 0], X[:, 1]) + 0.5 * rng.normal(size=800) > 0
    weighted = AutoSelector().fit(X, y, sample_weight=first_half * 2.5)
    assert weighted.explain().equals(AutoSelector().fit(X[:400], y[:400]).explain())
    assert AutoSelector(1).fit(X, y, sample_weight=np.where(first_half, 1, 9)).selected_ == [1]
    with pytest.raises(InputError, match=r"is -1\.0 in row 1"):
        AutoSelector().fit(X, y, sample_weight=-np.ones(800))


def test_a_row_is_never_judged_by_its_own_group():
    fooled = honest = 0
    for seed in range(10):
        rng, traits = noise(seed, 60, 10)
        patient = np.arange(60).repeat(12)
        X = np.column_stack([traits[patient] + 0.05 * rng.normal(size=(720, 10)), patient])
        y = rng.integers(2, size=60)[patient]
        fooled += bool(AutoSelector(categorical=[10]).fit(X, y, groups=False).selected_)
        honest += not AutoSelector(categorical=[10]).fit(X, y, groups=patient).selected_
    assert (fooled, honest >= 9) == (10, True)
    X[:, 4] = y + rng.normal(size=720)
    assert AutoSelector().fit(X, y, groups=patient).selected_ == [4]


def test_the_time_limit_gives_the_best_so_far_and_says_so():
    X, y = load_breast_cancer(return_X_y=True)
    with pytest.warns(RoughcutWarning, match="time limit"):
        assert len(AutoSelector(time_limit=0).fit(X, y).selected_) == 1
    assert len(set(AutoSelector(5, time_limit=0).fit(X, y).selected_)) == 5


def test_leaks_are_named_and_stay_in(raw_table):
    frame, y = raw_table
    rng = np.random.default_rng(0)
    frame["exit fee"] = np.where(y == "yes", rng.normal(size=600), np.nan)
    frame["refund"] = (y == "yes") * rng.exponential(size=600)
    fitted = AutoSelector().fit(frame, y)
    by_missing, by_values = sorted(fitted.result_.warnings)
    assert "'exit fee' alone nearly gives the target away: its missing values" in by_missing
    assert "exclude=['exit fee'], or --exclude 'exit fee'" in by_missing
    assert "'refund' alone nearly gives the target away: its values" in by_values
    assert fitted.selected_[0] in ("exit fee", "refund")
    assert AutoSelector(exclude=["exit fee", "refund"]).fit(frame, y).result_.warnings == []


def test_row_order_changes_nothing_on_a_sampled_table():
    rng, X = noise(0, 20_000, 6)
    y = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=20_000) > 0
    order = np.argsort(y)
    shuffled, in_order = AutoSelector().fit(X, y), AutoSelector().fit(X[order], y[order])
    assert sorted(shuffled.selected_) == [0, 1, 2]
    assert shuffled.explain().equals(in_order.explain())
    assert shuffled.result_.holdout == in_order.result_.holdout
    assert "sample of 10,000 rows" in AutoSelector(verify=False).fit(X, y).result_.notes[0]


def test_counts_pick_the_columns_to_search_in_a_wide_table(monkeypatch):
    monkeypatch.setattr(prefilter, "SEARCHED_CELLS", 0)
    rng, X = noise(0, 600, 400)
    y = 2 * X[:, 390] + 3 * np.sign(X[:, 7] * X[:, 8]) + rng.normal(size=600)
    fitted = AutoSelector(keep=[3]).fit(X, y)
    assert sorted(fitted.selected_) == [3, 7, 8, 390]
    assert fitted.explain()["reason"].to_list().count("irrelevant") >= 395


def test_extreme_values_do_no_harm():
    rng, X = noise(0, 400, 3)
    frame = pd.DataFrame({"huge": X[:, 0] * 1e300, "offset": 1e9 + X[:, 1] * 1e-3, "wild": X[:, 2]})
    frame.loc[:5, "wild"] = [np.inf, -np.inf, np.nan, 1e308, -1e308, 0]
    with np.errstate(all="raise", under="ignore"):
        assert chosen(frame, X[:, 0] + X[:, 1] + rng.normal(size=400) > 0) == ["huge", "offset"]


def test_a_sample_drawn_by_class_does_not_make_many_categories_look_useful():
    rng, X = noise(0, 200_000, 3)
    X[:, 1:] = rng.integers(1000, size=(200_000, 2))
    assert chosen(X, X[:, 0] + rng.logistic(size=200_000) > 0, categorical=[1, 2]) == [0]


def test_the_curve_ties_rows_that_the_kept_columns_cannot_tell_apart():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.integers(2, size=600), rng.normal(size=600)])
    y = rng.random(600) < 0.25 + 0.5 * X[:, 0]
    curve = AutoSelector(n_features=1).fit(X, y).result_.curve
    assert curve.scores[1] == pytest.approx(roc_auc_score(y, X[:, 0]), abs=0.005)


@pytest.mark.parametrize("n_positive", [10, 25, 60])
def test_a_leak_of_a_rare_class_is_flagged(n_positive):
    X = np.random.default_rng(0).normal(size=(2000, 3))
    with pytest.warns(RoughcutWarning, match="Column 1 alone nearly gives the target away"):
        AutoSelector().fit(X, X[:, 1] >= np.sort(X[:, 1])[-n_positive])


@pytest.mark.parametrize("n_rows", [300, 2000])
def test_near_copies_of_a_strong_driver_are_not_kept_beside_it(n_rows):
    for seed in range(3):
        rng, X = noise(seed, n_rows, 12)
        y = 5 * X[:, 0] + 2 * X[:, 4] + rng.logistic(size=n_rows) > 0
        X[:, 1:4] = X[:, :1] + 0.02 * X[:, 1:4]
        assert sum(column < 4 for column in chosen(X, y)) == 1


@pytest.mark.parametrize("n_rows", [300, 2000])
def test_a_set_size_goes_to_a_weak_driver_and_calls_near_copies_redundant(n_rows):
    for seed in range(4):
        rng, X = noise(seed, n_rows, 12)
        y = 9 * X[:, 0] + 2 * X[:, 4] + rng.logistic(size=n_rows) > 0
        X[:, 1:4] = X[:, :1] + 0.02 * X[:, 1:4]
        fitted = AutoSelector(2).fit(X, y)
        assert fitted.selected_[1] == 4
        assert sorted(fitted.explain()["reason"][:4]) == ["redundant"] * 3 + ["selected"]


def test_noisy_proxies_of_kept_drivers_seldom_join_on_few_rows():
    n_spare = 0
    for seed in range(8):
        rng, X = noise(seed, 200, 20)
        y = X[:, :3] @ [2, 1.5, 1] + rng.logistic(size=200) > 0
        X[:, 3:9] = np.tile(X[:, :3], 2) + 0.3 * X[:, 3:9]
        n_spare += max(len(chosen(X, y)) - 3, 0)
    assert n_spare <= 3
