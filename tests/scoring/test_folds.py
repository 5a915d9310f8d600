"""Folds keep apart what must be apart, and held-out scores are what scikit-learn gives."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from roughcut import InputError
from roughcut.kernels.workers import Workers
from roughcut.prepare.target import with_target
from roughcut.scoring.folds import Units, time_folds
from roughcut.scoring.metrics import choose_metric
from roughcut.scoring.scorer import Scorer
from roughcut.sources.memory import as_table


def table_of(X, y, **row_data):
    return with_target(as_table(X, Workers()), y, **row_data)


def test_folds_test_each_row_once_and_share_out_a_rare_class():
    y = np.arange(103) < 10
    folds = Units.of(table_of(np.arange(103.0)[:, None], y)).folds(5, 0)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(103))
    assert all(sorted([*train, *test]) == list(range(103)) for train, test in folds)
    assert [y[fold.test].sum() for fold in folds] == [2] * 5


def test_groups_stay_whole_in_folds_and_resamples():
    rng = np.random.default_rng(0)
    groups = rng.integers(30, size=200)
    units = Units.of(table_of(rng.normal(size=(200, 2)), groups % 2, groups=groups))
    for rows in [fold.test for fold in units.folds(4, 0)] + units.resamples(3, 0.5, 0):
        assert 0 < rows.size == np.isin(groups, groups[rows]).sum() < 200
    with pytest.raises(InputError, match="31 folds need 31 groups, but there are 30"):
        units.folds(31, 0)


def test_copied_rows_stay_together_unless_the_table_is_narrow():
    rng = np.random.default_rng(0)
    y = np.tile(rng.integers(2, size=50), 3)
    for fold in Units.of(table_of(np.tile(rng.normal(size=(50, 4)), (3, 1)), y)).folds(5, 0):
        assert not set(fold.train % 50) & set(fold.test % 50)
    assert Units.of(table_of(rng.integers(2, size=(150, 3)), y)).kind == "rows"


@pytest.mark.parametrize("times", [np.arange(60), [0] * 57 + [1, 2, 3], [0, 1, 2] + [3] * 57])
def test_time_folds_learn_only_from_the_past(times):
    times = np.random.default_rng(0).permutation(times).astype(float)
    folds = time_folds(times, 3)
    assert len(folds) == 3
    assert all(times[train].max() < times[test].min() for train, test in folds)
    assert folds[-1].train.size + folds[-1].test.size == 60


@pytest.mark.parametrize(
    ("load", "model", "metric", "scoring"),
    [
        (load_breast_cancer, LogisticRegression(), "auc", "roc_auc"),
        (load_breast_cancer, LogisticRegression(), "accuracy", "accuracy"),
        (load_breast_cancer, LogisticRegression(), "balanced_accuracy", "balanced_accuracy"),
        (load_diabetes, Ridge(), "r2", "r2"),
    ],
)
def test_scores_match_a_scikit_learn_pipeline(load, model, metric, scoring):
    X, y = load(return_X_y=True)
    table = table_of(X, y)
    folds = Units.of(table).folds(3, 0)
    ours = [
        Scorer(table, fold, model).score([2, 0, 7], choose_metric(table.target, metric))
        for fold in folds
    ]
    pipeline = make_pipeline(StandardScaler(), model)
    expected = cross_val_score(pipeline, X[:, [0, 2, 7]], y, cv=folds, scoring=scoring)
    assert ours == pytest.approx(expected, abs=1e-4)


def test_weighted_scores_with_tied_odds_match_scikit_learns():
    rng = np.random.default_rng(0)
    X, weight = rng.integers(3, size=(200, 1)), rng.random(200)
    y = X[:, 0] + rng.normal(size=200) > 1
    table = table_of(X, y, sample_weight=weight)
    train, test = fold = Units.of(table).folds(2, 0)[0]
    odds = GaussianNB().fit(X[train], y[train], weight[train]).predict_proba(X[test])[:, 1]
    scorer = Scorer(table, fold, GaussianNB())
    found = {x: scorer.score([0], choose_metric(table.target, x)) for x in ("auc", "accuracy")}
    assert found["auc"] == pytest.approx(roc_auc_score(y[test], odds, sample_weight=weight[test]))
    assert found["accuracy"] == pytest.approx(
        np.average((odds > 0.5) == y[test], weights=weight[test])
    )


def test_the_boosted_model_reads_missing_values_infinities_and_categories_and_invents_nothing():
    rng = np.random.default_rng(0)
    town = rng.integers(100, size=1200)
    y = town % 2
    frame = pd.DataFrame(
        {
            "town": [f"t{x}" for x in town],
            "gaps": np.where(y, np.nan, rng.normal(size=1200)),
            "wild": np.where(y, np.inf, rng.normal(size=1200)),
            "code": [f"c{x}" for x in rng.integers(600, size=1200)],
            "empty": np.nan,
        }
    )
    table = table_of(frame, y)
    scorer = Scorer(table, Units.of(table).folds(2, 0)[0])
    assert min(scorer.score([column], choose_metric(table.target)) for column in range(3)) > 0.97
    assert scorer.score([3, 4], choose_metric(table.target)) == pytest.approx(0.5, abs=0.07)
    assert scorer.score([], choose_metric(table.target)) == 0.5


@pytest.mark.parametrize("name", ["average_precision", "neg_log_loss", "f1", "matthews_corrcoef"])
def test_any_of_scikit_learns_scorers_gives_its_own_figure(name):
    X, y = load_breast_cancer(return_X_y=True)
    table, model = table_of(X, y), LogisticRegression()
    folds = Units.of(table).folds(3, 0)
    ours = [Scorer(table, x, model).score([0, 1], choose_metric(table.target, name)) for x in folds]
    pipeline = make_pipeline(StandardScaler(), model)
    assert ours == pytest.approx(cross_val_score(pipeline, X[:, :2], y, cv=folds, scoring=name))


def test_a_pipeline_that_names_its_columns_gets_those_that_are_there(raw_table):
    frame, y = raw_table
    steps = make_column_transformer(
        (OneHotEncoder(), ["plan", "site"]), (SimpleImputer(), ["income", "noise"])
    )
    table, pipeline = table_of(frame, y), make_pipeline(steps, LogisticRegression())
    scorer = Scorer(table, Units.of(table).folds(3, 0)[0], pipeline)
    income, plan, both = (scorer.score(x, choose_metric(table.target)) for x in ([3], [4], [3, 4]))
    assert both > income > plan > 0.6
