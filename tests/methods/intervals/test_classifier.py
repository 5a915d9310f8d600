"""The trie classifier: the worked example, both searches against their twins, and raw tables."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.model_selection import cross_val_score

from roughcut import InputError, PatternClassifier, RoughcutWarning
from roughcut.methods.intervals.greedy import CRITERIA
from roughcut.methods.intervals.nearest import DECAY
from tests.naive import intervals as naive
from tests.paths import EXAMPLES

TOY = pd.read_csv(EXAMPLES / "interval-toy.csv")
QUERIES = pd.DataFrame([[1, 2, 1], [2, 1, 2], [0, 2, 2]], columns=["A3", "A2", "A1"])


@pytest.mark.parametrize(
    ("weighting", "weights"),
    [("accuracy", [0.9, 0.9, 0.8, 1, 0.9, 0.6]), ("excess", [0, 0, 0, 0.1, 0, 0])],
)
def test_the_toy_table(weighting, weights):
    fitted = PatternClassifier.as_published(weighting=weighting).fit(TOY, "class")
    assert fitted.levels_ == ["A3", "A2", "A1"]
    assert fitted.weights_.tolist() == weights
    assert fitted.predict(QUERIES).tolist() == ["a", "b", "b"]
    why = fitted.explain(QUERIES)
    assert why["class"].tolist() == ["a", "b", "b", "a", "b", "a"]
    assert why[list(CRITERIA)].to_numpy().tolist() == [
        [1 / 3, 3, 2, 1, 1, 1],
        [2 / 3, 2, 2, 2, 1, 0],
        [2 / 3, 3, 2, 2, 1, 0],
        [1 / 3, 3, 2, 2, 1, 1],
        [2 / 3, 2, 0, 0, 1, 0],
        [2 / 3, 2, 2, 3, 1, 1],
    ]


def test_only_consecutive_whole_numbers_are_taken_as_interval_numbers():
    def distances(values):
        fitted = PatternClassifier.as_published().fit(np.array(values)[:, None], list("abb"))
        return sorted(fitted.explain([values[:1]])["distance"])

    assert distances([4, 5, 6]) == [0, 1]
    assert distances([4, 6, 8]) == distances([0.5, 1.5, 2.5]) == [0, 5]


@pytest.mark.parametrize("seed", range(16))
def test_the_greedy_search_equals_its_twin(seed):
    rng = np.random.default_rng(seed)
    n_bins, weighting = 2 + seed % 5, ["accuracy", "excess"][seed % 2]
    X = np.column_stack([rng.normal(size=(90, 3)), rng.integers(3, size=90)])
    y = np.digitize(X[:60, 0] + rng.normal(size=60), [0, 1, 1.5][: 1 + seed % 3]).tolist()
    if seed == 0:
        y = [1] + [0] * 59  # held out, this row leaves one class
    columns = [naive.equal_widths(x, n_bins, x[:60]) for x in X.T[:3].tolist()]
    rows = list(zip(*columns, X[:, 3].astype(int).tolist(), strict=True))
    twin = naive.TwoPatterns(rows[:60], y, 0.75, [False, False, False, True])
    weights = twin.weights(weighting)
    fitted = PatternClassifier.as_published(n_bins=n_bins, weighting=weighting, categorical=3)
    fitted.fit(X[:60], y)
    assert fitted.levels_ == twin.order
    assert fitted.weights_.tolist() == [float(weight) for weight in weights]
    assert fitted.predict(X).tolist() == [twin.predict(row, weights) for row in rows]


@pytest.mark.parametrize(
    ("n_rows", "n_classes", "n_bins", "n_neighbors"),
    [(12, 2, 4, 20), (300, 2, 2, 5), (400, 7, 300, 1), (2500, 3, 12, 20), (1500, 2, 32, 400)],
)
def test_the_nearest_search_equals_its_twin(n_rows, n_classes, n_bins, n_neighbors):
    rng = np.random.default_rng(n_rows)
    y = rng.permutation(n_rows + 25) % n_classes
    X = rng.normal(size=(y.size, 4)) + y[:, None] * [1, 0.5, -0.7, 0.3]
    X[:, 3] = X[:, 3].round()
    X[rng.random(X.shape) < 0.1] = np.nan
    fitted = PatternClassifier(n_bins=n_bins, n_neighbors=n_neighbors, categorical=3)
    fitted.fit(X[:n_rows], y[:n_rows])
    model = fitted._model
    labels = fitted._schema.labels[3]
    coded = X.copy()
    coded[:, 3] = [labels.index(value) if value in labels else np.nan for value in X[:, 3]]
    rows = model.bins.encode(coded.T[fitted.levels_]).T.tolist()
    search = (model.search.metric.axes, n_neighbors, DECAY)
    expected = [
        naive.nearest_shares(rows[:n_rows], y[:n_rows].tolist(), query, *search)
        for query in rows[n_rows:]
    ]
    np.testing.assert_allclose(fitted.predict_proba(X[n_rows:]), expected, rtol=1e-9, atol=1e-300)


def test_useless_columns_do_not_drown_the_distance():
    X, y = load_wine(return_X_y=True)
    noisy = np.column_stack([X, np.random.default_rng(0).normal(size=(len(X), 300))])
    assert cross_val_score(PatternClassifier(), noisy, y).mean() > 0.94


def test_columns_that_only_tell_together_still_predict():
    X = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (30, 1))
    assert PatternClassifier().fit(X, X[:, 0] ^ X[:, 1]).predict(X[:4]).tolist() == [0, 1, 1, 0]


def test_the_default_serves_many_classes_where_two_patterns_cannot():
    X, y = load_digits(return_X_y=True)
    ours, published = (
        model.fit(X[::2], y[::2]).score(X[1::2], y[1::2])
        for model in (PatternClassifier(), PatternClassifier.as_published())
    )
    assert ours > 0.95 > 0.8 > published


@pytest.mark.parametrize("search", ["nearest", "greedy"])
def test_a_raw_table_with_missing_values_and_new_categories(search, raw_table, in_library):
    frame, y = raw_table
    fitted = PatternClassifier(search).fit(in_library(frame[:450]), y[:450])
    assert {"income", "plan"} <= set(fitted.levels_)
    assert not {"row", "ref", "remark", "site", "plan_code"} & set(fitted.levels_)
    new = frame[450:][fitted.levels_[::-1]].copy()
    new.loc[450, "plan"], new.loc[451, "spend"], new.loc[452, "income"] = "gold", np.nan, np.inf
    fitted = pickle.loads(pickle.dumps(fitted))
    assert fitted.score(in_library(new), y[450:]) > 0.72
    assert type(fitted.explain(in_library(new))) is type(in_library(new))


@pytest.mark.parametrize("search", ["nearest", "greedy"])
def test_the_explanation_adds_up_to_the_probabilities(search):
    X, y = load_iris(return_X_y=True, as_frame=True)
    fitted = PatternClassifier(search).fit(X, y)
    X = pd.concat([X] * 7)  # more than one batch
    why = fitted.explain(X)
    shares = why.pivot_table("share", "row", "class", aggfunc="sum", fill_value=0)
    np.testing.assert_allclose(shares, fitted.predict_proba(X), atol=1e-12)
    assert set(why.groupby("row")["class"].nunique()) == {3 if search == "nearest" else 2}
    assert "petal width (cm): below 0.5" in why["pattern"][0]


@pytest.mark.usefixtures("eager_threads")
def test_the_order_of_rows_and_columns_and_threads_change_nothing():
    X, y = load_digits(return_X_y=True, as_frame=True)
    first = PatternClassifier(n_jobs=1).fit(X[:900], y[:900])
    second = PatternClassifier(n_jobs=2).fit(X[:900].iloc[::-1, ::-1].assign(a=1), y[:900][::-1])
    np.testing.assert_array_equal(first.predict_proba(X), second.predict_proba(X))


def test_classes_are_sorted_whatever_order_the_target_declares():
    y = pd.Categorical(["low", "high"] * 20, ["low", "high"], ordered=True)
    fitted = PatternClassifier().fit([[0], [1]] * 20, y)
    assert fitted.classes_.tolist() == ["high", "low"]
    assert fitted.predict_proba([[0]]).round().tolist() == [[0, 1]]
    assert fitted.explain([[0]])["class"][0] == "low"


@pytest.mark.parametrize("search", ["nearest", "greedy"])
@pytest.mark.parametrize("value", [1.0, np.nan])
def test_without_a_usable_column_it_answers_the_commonest_class(search, value):
    with pytest.warns(RoughcutWarning, match="No column is usable"):
        fitted = PatternClassifier(search).fit(np.full((9, 2), value), list("abbabbabb"))
    assert fitted.predict([[1, 1], [5, np.nan]]).tolist() == ["b", "b"]


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"search": "exact"}, "class", "search must be"),
        ({"n_neighbors": 0}, "class", "n_neighbors must be"),
        ({"weighting": "equal"}, "class", "weighting must be"),
        ({}, np.arange(10) / 3, "continuous"),
    ],
)
def test_bad_input_gets_one_clear_message(options, y, message):
    with pytest.raises(InputError, match=message):
        PatternClassifier(**options).fit(TOY, y)
