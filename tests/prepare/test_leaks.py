import numpy as np
import pandas as pd
import pytest

import roughcut
from roughcut import AutoSelector


def honest(n_rows=2500):
    rng = np.random.default_rng(3)
    X = pd.DataFrame(rng.normal(size=(n_rows, 5)), columns=list("abcde"))
    return rng, X, X["a"] + X["b"] + rng.logistic(size=n_rows)


def rare_flag():
    rng, X, risk = honest()
    return X.assign(leak=(risk > 4.2) | (rng.random(len(X)) < 0.01)), risk > 4.2


def amount_of_some_positives():
    rng, X, risk = honest()
    return X.assign(
        leak=(risk > 2) * (rng.random(len(X)) < 0.5) * rng.gamma(2, 50, len(X))
    ), risk > 2


def shortfall():
    rng, X, risk = honest()
    owed = rng.gamma(3, 100, len(X))
    return X.assign(
        owed=owed, leak=owed * np.where(risk > 2, rng.uniform(0.2, 0.9, len(X)), 1)
    ), risk > 2


def multiple_of_claims():
    rng, X, risk = honest()
    claims = (risk > 4) * rng.lognormal(5, 2, len(X))
    return X.assign(leak=claims / 7), claims


def one_class_of_four():
    _, X, risk = honest()
    y = np.digitize(risk, [-1.5, 0, 1.5])
    return X.assign(leak=y == 2), y


@pytest.mark.parametrize(
    "table", [rare_flag, amount_of_some_positives, shortfall, multiple_of_claims, one_class_of_four]
)
def test_a_leak_stays_but_there_is_a_second_answer_and_no_driver_is_called_redundant(table):
    result = AutoSelector(verify=False).fit(*table()).result_
    assert "leak" in result.selected
    assert set(result.leaks) - {"owed"} == {"leak"}
    assert sorted(result.without_leaks) == ["a", "b"]
    assert {verdict.reason for verdict in result.verdicts[:2]} <= {"selected", "weak"}


@pytest.mark.parametrize(
    "method", ["InformationSelector", "ReductSelector", "FuzzyRoughSelector", "IntervalSelector"]
)
def test_every_method_finds_a_leak_its_copy_and_the_one_behind_it(method):
    rng, X, risk = honest(500)
    y = risk + 2 * X["a"] > 0
    X = X.assign(state=y * 1.0, twin=y * 1.0, nearly=y ^ (rng.random(500) < 0.01))
    result = getattr(roughcut, method)().fit(X, y).result_
    assert sorted(result.leaks) == ["nearly", "state", "twin"]
    assert "a" in result.without_leaks


def test_strong_honest_columns_are_no_suspects():
    _, X, risk = honest()
    for y in (risk + 2 * X["a"], risk + 2 * X["a"] > 2):
        result = AutoSelector(verify=False).fit(X, y).result_
        assert (result.leaks, result.without_leaks, result.warnings) == ([], None, [])
