"""Comparisons never let selection see the test rows, and their statistics match the papers'."""

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris, load_wine
from sklearn.feature_selection import SelectKBest, VarianceThreshold, chi2, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import average_precision_score, cohen_kappa_score, log_loss, make_scorer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from roughcut import AutoSelector, InformationSelector, InputError, RoughcutWarning, compare
from roughcut.comparison.significance import paired_difference, significance
from roughcut.scoring.folds import Fold

QUICK = {"model": GaussianNB(), "cv": 3, "repeats": 1}

# Tables 3 and 4 of Zhao et al. (2019): accuracy and subset size on nine tables.
ACCURACY = {
    "C-FRFS": [63.66, 94.52, 55.01, 95.51, 91.01, 80.90, 72.44, 56.36, 50.59],
    "T-FRFS": [64.85, 94.52, 54.46, 94.82, 90.99, 71.11, 72.49, 56.55, 50.84],
    "FRFS": [66.46, 94.82, 54.61, 95.38, 90.65, 81.11, 70.04, 56.99, 51.03],
    "all": [66.46, 94.82, 54.42, 95.13, 90.65, 81.11, 76.07, 56.99, 51.03],
}
SIZE = {
    "C-FRFS": [4, 3, 4, 4, 3, 4, 2, 6, 24],
    "T-FRFS": [8, 3, 6, 4, 4, 5, 4, 7, 96],
    "FRFS": [9, 4, 8, 5, 5, 6, 5, 8, 100],
    "all": [9, 4, 13, 13, 5, 6, 60, 8, 100],
}


def by_method(comparison):
    return {trial.method: trial for trial in comparison.trials}


def test_friedman_figures_of_the_fuzzy_rough_paper():
    found = significance({name: np.divide(ACCURACY[name], SIZE[name]) for name in SIZE})
    assert list(found.mean_ranks.values()) == pytest.approx(
        [1.0556, 1.9444, 3.3333, 3.6667], abs=5e-5
    )
    assert found.chi_square == pytest.approx(26.060241, abs=1e-6)
    assert found.p_value == pytest.approx(9.26e-6, abs=5e-9)
    alone = significance(ACCURACY)
    assert sorted(alone.mean_ranks, key=alone.mean_ranks.get)[2] == "C-FRFS"
    assert alone.p_value == pytest.approx(0.276, abs=5e-4)


def test_duels_use_shared_tables_and_ranks_leave_out_a_method_that_failed():
    found = significance({"a": [0.1 + 0.2, 3, 5, 9], "b": [0.3, 2, 3, None], "c": [0.3, 3, 5, 9]})
    assert found.mean_ranks == {"a": 1.5, "c": 1.5}
    assert found.p_value is None
    assert found.duels[0][:6] == ("a", "b", 2, 1, 0, pytest.approx(3**0.5))
    assert found.duels[1][2:] == (0, 4, 0, None, None)


def test_a_random_target_over_2000_columns_gives_chance_for_every_method():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 2000)), rng.permutation(100) % 2
    selectors = [AutoSelector(verify=False), InformationSelector(n_features=10), SelectKBest(k=20)]
    for trial in compare(X, y, selectors, model=GaussianNB(), repeats=1).trials:
        assert trial.score == pytest.approx(0.5, abs=0.15)
        assert trial.accuracy == pytest.approx(0.5, abs=0.13)
    leaked = SelectKBest(k=20).fit_transform(X, y)
    assert compare(leaked, y, SelectKBest(k="all"), **QUICK).trials[0].score > 0.85


def test_scores_equal_those_of_a_cross_validated_pipeline():
    X, y = load_wine(return_X_y=True)
    cv, model = StratifiedKFold(4, shuffle=True, random_state=0), KNeighborsClassifier()
    best, everything = compare(X, y, [SelectKBest(k=3)], cv=cv, model=model).trials
    for trial, k in ((best, 3), (everything, 13)):
        pipeline = make_pipeline(SelectKBest(k=k), StandardScaler(), model)
        assert trial.score == pytest.approx(cross_val_score(pipeline, X, y, cv=cv).mean())
        assert (trial.size, trial.accuracy_per_column) == (k, pytest.approx(trial.score / k))
    assert best.seconds > 0


def test_a_failure_is_reported_and_an_empty_selection_scores_as_a_constant(raw_table, in_library):
    frame, y = raw_table
    data = in_library(frame.assign(left=y.where(frame.index % 50 > 0)))
    selectors = {
        "chi2": SelectKBest(chi2, k=2),
        "none": InformationSelector(n_features=0),
        "cmim": InformationSelector(),
    }
    result = compare(data, "left", selectors, model=LogisticRegression(), cv=3)
    found = by_method(result)
    assert found["chi2"].score is None
    assert f"chi2 could not run: {found['chi2'].failure}"[:60] in repr(result)
    assert (found["none"].score, found["none"].size) == (0.5, 0)
    assert found["none"].accuracy == pytest.approx(y.value_counts(normalize=True).max(), abs=0.01)
    assert found["cmim"].score > 0.88 > found["cmim"].random_score
    assert type(result.to_frame()) is type(data)
    assert result.tables["table"].rows == 588


def test_a_comparison_in_which_no_method_runs_says_so():
    X, y = load_iris(return_X_y=True)
    result = compare(-X, y, SelectKBest(chi2, k=1), **QUICK)
    assert "No method could run" in repr(result)
    assert "No method could run" in result.report()._repr_html_()


def test_grouped_and_time_ordered_folds_expose_what_plain_folds_hide():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(60), 6)
    frame = pd.DataFrame(rng.normal(size=(60, 4))[patient] + rng.normal(0, 0.01, (360, 4)))
    frame, y = frame.add_prefix("x"), rng.permutation(60)[patient] % 2
    options = {"selectors": SelectKBest(k=3), "model": KNeighborsClassifier(1)}
    assert compare(frame, y, **options, groups=False).trials[0].score > 0.95
    assert compare(frame, y, **options).trials[0].score < 0.7
    for role in ("groups", "time"):
        with pytest.warns(RoughcutWarning, match=f"{role} cannot be passed on to SelectKBest"):
            found = compare(frame.assign(patient=patient), y, **options, **{role: "patient"})
        best, everything = found.trials
        assert best.score < 0.7
        assert everything.size == 4


def test_label_free_methods_are_scored_by_purity():
    X, y = load_iris(return_X_y=True)
    (alone, _), mixed = (
        compare(X, y, selectors, cv=3, repeats=1).trials
        for selectors in ([VarianceThreshold(1)], [VarianceThreshold(1), SelectKBest(k=1)])
    )
    assert (alone.metric, alone.size) == ("purity", 1)
    assert alone.score == pytest.approx(0.93, abs=0.04)
    assert (mixed[0].metric, mixed[0].purity) == ("accuracy", alone.score)


def test_a_pipeline_selects_for_a_numeric_target():
    X, y = load_diabetes(return_X_y=True)
    X[::9, 0] = np.nan
    selector = make_pipeline(SimpleImputer(), SelectKBest(f_regression, k=4))
    trial = compare(X, y, selector, model=Ridge()).trials[0]
    assert (trial.metric, trial.size, trial.accuracy) == ("r2", 4, None)
    assert trial.score > 0.4


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_several_tables_give_the_same_tests_on_any_back_end(backend):
    tables = {"iris": load_iris(return_X_y=True), "wine": load_wine(return_X_y=True)}
    selectors = {"one": SelectKBest(k=1), "three": SelectKBest(k=3)}
    expected = compare(tables, selectors, **QUICK).significance
    with parallel_config(backend, n_jobs=2):
        assert compare(tables, selectors, **QUICK).significance == expected
    assert expected["accuracy_per_column"].mean_ranks == {"one": 1, "three": 2, "all columns": 3}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"selectors": [Ridge()]}, "is no selector"),
        ({"selectors": []}, "selectors is empty"),
        ({"selectors": {"mine": ["petal"]}}, "no column 'petal'"),
        ({"cv": 1}, "cv must be a whole number of at least 2"),
        ({"metric": "auc"}, "metric must be one of 'accuracy', 'balanced_accuracy'"),
        ({"model": Ridge()}, "classification, which Ridge cannot do"),
        ({"groups": "patient"}, "no column 'patient'"),
        ({"time": ["May"] * 150}, "dates or numbers, not 'May'"),
        ({"time": range(150), "groups": range(150)}, "cannot go with groups"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        compare(*load_iris(return_X_y=True, as_frame=True), **options)


def test_the_interval_is_that_of_nadeau_and_bengio():
    folds = [Fold(np.arange(80), np.arange(20))] * 5
    mean, margin = paired_difference(np.array([0.01, 0.02, 0.03, 0.04, 0.05]), folds)
    assert (mean, margin) == pytest.approx((0.03, 2.7764 * (0.45 * 0.00025) ** 0.5), rel=1e-4)


def test_lists_of_columns_compete_and_the_verdict_tells_a_lead_from_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 4)), columns=list("abcd"))
    y = X["a"] + X["b"] + rng.normal(size=600)
    lists = {"true": ["a", "b"], "more": X.columns[:3], "half": ("a", "d")}
    result = compare(X, y, lists, model=Ridge())
    true, more, half, _ = result.trials
    assert [x.standing for x in result.trials] == ["best", "within noise", "worse", "within noise"]
    assert half.difference == pytest.approx(half.score - true.score)
    assert half.difference_high < 0 < more.difference_high
    for text in (repr(result), result.report()._repr_html_()):
        words = " ".join(text.split())
        assert "true has the best held-out R²" in words
        assert (
            "It beats half by more than noise. It is within noise of more and all columns" in words
        )
    for given in (["a", "b"], [["a", "b"], [0]], [("true", ["b", "a"])]):
        assert compare(X, y, given, model=Ridge()).trials[0].score == true.score


def test_equally_good_lists_are_seldom_told_apart():
    alarms = 0
    for seed in range(40):
        X = np.random.default_rng(seed).normal(size=(250, 3))
        found = compare(X[:, :2], X.sum(axis=1), [[0], [1]], model=Ridge())
        alarms += "worse" in [x.standing for x in found.trials]
    assert alarms <= 3


def test_the_verdict_over_tables_needs_a_steady_lead():
    X = np.random.default_rng(0).normal(size=(5, 200, 4))
    tables = {seed: (x[:, :3], x[:, 0] + x[:, 3]) for seed, x in enumerate(X)}
    text = " ".join(repr(compare(tables, {"true": [0], "noise": [1]}, model=Ridge())).split())
    assert "Over 5 tables, true has the best mean rank of a method" in text
    assert "It beats noise by more than noise. It is within noise of all columns." in text


@pytest.mark.parametrize(
    ("metric", "scoring"),
    [
        ("average_precision", "average_precision"),
        (average_precision_score, "average_precision"),
        ("log_loss", "neg_log_loss"),
        (log_loss, "neg_log_loss"),
        (cohen_kappa_score, make_scorer(cohen_kappa_score)),
    ],
)
def test_metrics_of_scikit_learn_give_its_own_scores(metric, scoring):
    X, y = load_breast_cancer(return_X_y=True)
    cv, model = StratifiedKFold(3), LogisticRegression()
    trial = compare(X[:, :4], y, [[0, 1]], cv=cv, model=model, metric=metric).trials[0]
    pipeline = make_pipeline(StandardScaler(), model)
    expected = cross_val_score(pipeline, X[:, :2], y, cv=cv, scoring=scoring).mean()
    assert trial.score == pytest.approx(expected)


def test_the_command_takes_lists_weights_and_independent_rows(cli, tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 2)), columns=["new", "old"])
    frame["w"] = np.where(frame.index < 100, 1, 1e-3)
    frame["y"] = np.where(frame.index < 100, frame["new"], frame["old"]) + rng.normal(size=300) / 2
    frame.to_csv(file := tmp_path / "shifted.csv", index=False)
    command = "-t y -m auto --columns new --columns old --weights w --groups none --json"
    auto, new, old, everything = cli("compare", file, *command.split()).json["results"]
    assert (new["method"], everything["size"], old["standing"]) == ("[new]", 2, "worse")
    assert min(auto["score"], new["score"]) > 0.5


def test_the_command_compares_over_files(cli, tmp_path):
    files = [tmp_path / "iris.csv", tmp_path / "wine.csv"]
    for file, load in zip(files, (load_iris, load_wine), strict=True):
        load(as_frame=True).frame.to_csv(file, index=False)
    command = ["compare", *files, "--target", "target", "--methods", "mim,jmi", "--folds", 2]
    found = cli(*command, "-k", 2, "--json").json
    assert [(x["table"], x["method"], x["size"]) for x in found["results"][3:]] == [
        ("wine.csv", "mim", 2),
        ("wine.csv", "jmi", 2),
        ("wine.csv", "all columns", 13),
    ]
    assert len(found["significance"]["score"]["duels"]) == 3
    assert "Friedman" in cli(*command).out
    refused = cli(*command, "--exclude", "hue")
    assert (refused.status, refused.err.count("\n")) == (2, 1)
    assert "iris.csv: There is no column 'hue'" in refused.err
