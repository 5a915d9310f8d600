import pickle
from itertools import product

import numpy as np
import pandas as pd
import pytest

from roughcut import FuzzyRoughClassifier, InputError, RuleClassifier, positive_region
from roughcut.kernels.workers import Workers
from roughcut.methods.rules.conditions import Conditions
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.counts import code_rows
from roughcut.sources.memory import as_table
from tests.naive.classifiers import meets

either_classifier = pytest.mark.parametrize("kind", [RuleClassifier, FuzzyRoughClassifier])


def customers(n_rows, seed=0, noise=0.05):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "plan": rng.choice([*"abcd"], n_rows),
            "income": rng.normal(50, 10, n_rows).round(1),
            "visits": rng.integers(6, size=n_rows),
            "member": rng.random(n_rows) < 0.5,
            "joined": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(99, size=n_rows), "D"),
        }
    )
    frame[["plan", "income"]] = frame[["plan", "income"]].mask(rng.random((n_rows, 2)) < 0.1)
    gold = (frame["income"] > 55) & frame["member"]
    y = np.select(
        [gold, (frame["plan"] == "b") | frame["income"].isna()], ["gold", "risk"], "usual"
    )
    return frame, np.where(rng.random(n_rows) < noise, rng.permutation(y), y)


def test_the_counts_of_all_conditions_equal_their_rows():
    table = as_table(customers(200)[0], Workers())
    coded = code_rows(table, fit_bins(table, np.arange(5), "frequency", 8))
    conditions, rows = Conditions(coded), np.arange(0, 200, 3)
    for condition, count in enumerate(conditions.count(rows)):
        ((column, passing),) = conditions.allowed([condition]).items()
        expected = rows[passing[coded.column(column).codes[rows]]]
        assert conditions.meeting([condition], rows).tolist() == expected.tolist()
        assert count == expected.size


def test_planted_rules_are_found_despite_noise():
    model = RuleClassifier().fit(*customers(2000))
    assert model.score(*customers(2000, 1, noise=0)) > 0.99
    assert sorted(len(rule.conditions) for rule in model.rules_) == [0, 1, 1, 2]
    assert model.columns_ == ["plan", "income", "member"]


@pytest.mark.parametrize("prune", [True, False])
def test_the_worded_rules_give_the_predictions_supports_and_confidences(prune, in_library):
    frame, y = customers(300, noise=0.2)
    model = RuleClassifier(prune=prune).fit(in_library(frame), y)

    def met(rows):
        conditional = [meets(rows, rule.premise) for rule in model.rules_[:-1]]
        return np.array([*conditional, np.ones(len(rows), bool)])

    first = met(frame).argmax(axis=0)
    for number, (rule, rows) in enumerate(zip(model.rules_, met(frame), strict=True)):
        rows = first == number if prune or not rule.conditions else rows
        assert rule.support == rows.sum()
        assert not rule.support or rule.confidence == pytest.approx(np.mean(y[rows] == rule.label))
    new = customers(300, 1)[0]
    new.loc[:30, "plan"], new["visits"] = "z", new["visits"].mask(new.index % 5 == 0)
    first, explained = met(new).argmax(axis=0), model.explain(new)
    assert explained["rule"].tolist() == first.tolist()
    assert model.predict(new).tolist() == [model.rules_[x].label for x in first]
    assert explained["class"].tolist() == model.predict(new).tolist()


@pytest.mark.parametrize("seed", range(5))
def test_certain_rules_cover_the_positive_region_and_need_each_condition(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(3, size=(60, 4))).add_prefix("x")
    y = rng.integers(3, size=60)
    model = RuleClassifier.as_published().fit(frame, y)
    certain = [rule for rule in model.rules_ if rule.confidence == 1]
    covered = np.any([meets(frame, rule.premise) for rule in certain], axis=0)
    np.testing.assert_array_equal(covered, positive_region(frame, y))
    np.testing.assert_array_equal(model.predict(frame)[covered], y[covered])
    for rule in certain:
        for spare in rule.conditions if len(rule.conditions) > 1 else ():
            rest = " and ".join(x for x in rule.conditions if x != spare)
            assert set(y[meets(frame, rest)]) != {rule.label}


def test_parity_is_learnt_although_no_condition_gains():
    X = np.array(list(product([0, 1], repeat=3)) * 10)
    assert RuleClassifier().fit(X, X[:, 1] ^ X[:, 2]).score(X, X[:, 1] ^ X[:, 2]) == 1


def test_noise_gives_next_to_no_rules():
    rng = np.random.default_rng(0)
    model = RuleClassifier().fit(rng.normal(size=(1000, 10)), rng.random(1000) < 0.3)
    assert [str(rule)[:15] for rule in model.rules_] == ["otherwise False"]
    assert not model.predict(rng.normal(size=(5, 10))).any()


@either_classifier
@pytest.mark.usefixtures("eager_threads")
def test_the_order_of_columns_and_threads_change_nothing(kind, monkeypatch):
    monkeypatch.setattr("roughcut.methods.divisive.counts.TASK_WORK", 1000)
    frame, y = customers(500)
    first = kind(n_jobs=1).fit(frame, y).predict_proba(frame)
    second = kind(n_jobs=2).fit(frame.iloc[:, ::-1], y).predict_proba(frame)
    np.testing.assert_array_equal(first, second)


@either_classifier
def test_a_pickle_predicts_alike_without_rare_labels_or_identifiers(kind):
    frame, y = customers(300, noise=0)
    frame["ref"] = [f"secret-{row}" for row in range(300)]
    frame["plan"] = frame["plan"].mask(frame.index < 4, "secret-plan")
    y[:4] = "vip"
    model = kind().fit(frame, y)
    stored = pickle.dumps(model)
    assert b"secret" not in stored
    np.testing.assert_array_equal(
        pickle.loads(stored).predict_proba(frame), model.predict_proba(frame)
    )
    assert kind is not RuleClassifier or "plan = secret-plan" in str(model.rules_[0])


@either_classifier
def test_bad_input_gets_one_clear_message(kind):
    frame, y = customers(50)
    with pytest.raises(InputError, match="Every column is in exclude"):
        kind(exclude=list(frame)).fit(frame, y)
    with pytest.raises(InputError, match="predicts classes"):
        kind().fit(frame, "income")
