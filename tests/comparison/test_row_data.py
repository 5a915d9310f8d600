"""Groups, times and weights reach a selector through ``compare`` and ``stability``."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.feature_selection import SelectFromModel, SelectKBest, f_regression
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from roughcut import AutoSelector, InputError, RoughcutWarning, StandInSelector, compare, stability

ALL = SelectKBest(f_regression, k="all").set_output(transform="pandas")
WRAPPERS = {
    "bare": lambda x: x,
    "stand-ins": StandInSelector,
    "pipeline": make_pipeline,
    "both": lambda x: make_pipeline(ALL, StandInSelector(x)),
}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(90, 3)), columns=["a", "b", "y"])
    return frame.assign(y=frame["y"] + frame["a"], extra=np.arange(90) // 3 + 1.0)


@pytest.fixture
def seen(monkeypatch):
    """Record the columns and the row data of each fit."""
    calls, open_table = [], AutoSelector.open_table

    def recording(self, X, y, workers, **row_data):
        calls.append((X, {role: x for role, x in row_data.items() if x is not None}))
        return open_table(self, X, y, workers, **row_data)

    monkeypatch.setattr(AutoSelector, "open_table", recording)
    return calls


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("role", ["groups", "time", "sample_weight"])
def test_row_data_reach_the_selector_row_for_row(frame, seen, wrapper, role):
    selector = WRAPPERS[wrapper](AutoSelector(verify=False))
    stability(selector, frame, "y", n_resamples=2, **{role: "extra"})
    with sklearn.config_context(enable_metadata_routing=True):
        compare(
            frame.drop(columns="extra"), "y", selector, cv=2, repeats=1, **{role: frame["extra"]}
        )
    assert len(seen) == 4
    for X, row_data in seen:
        assert (list(X), list(row_data)) == (["a", "b"], [role])
        assert np.array_equal(row_data[role], frame["extra"][X.index] - (role == "groups"))


def test_independent_rows_are_declared_to_our_selectors_only(frame, seen):
    selectors = [make_pipeline(StandInSelector()), SelectKBest(f_regression, k=1)]
    found = compare(frame, "y", selectors, groups=False, cv=2, repeats=1)
    assert [row_data for _, row_data in seen] == [{"groups": False}] * 2
    assert not any(trial.failure for trial in found.trials)


def test_what_cannot_be_passed_on_is_named(frame):
    plain = make_pipeline(SelectKBest(f_regression, k=1))
    with pytest.warns(RoughcutWarning, match="time cannot be passed on to Pipeline"):
        stability(plain, frame, "y", time="extra", n_resamples=2)
    with pytest.raises(InputError, match="sample_weight cannot be passed on"):
        stability(plain, frame, "y", sample_weight="extra")
    selectors = {"plain": plain, "ridge": SelectFromModel(Ridge())}
    with pytest.warns(RoughcutWarning) as caught:
        compare(frame, "y", selectors, sample_weight="extra", model=Ridge())
    assert [str(x.message)[:42] for x in caught] == ["sample_weight cannot be passed on to plain"]


def test_vectors_in_another_order_are_refused(frame):
    X, y = frame[["a", "b"]], frame["y"]
    with pytest.raises(InputError, match="y has the index of X in another order"):
        compare(X, y[::-1])
    with pytest.raises(InputError, match="groups has the index of X in another order"):
        stability(AutoSelector(), X, y, groups=frame["extra"][::-1])


def test_a_code_for_a_missing_target_is_not_scored(frame):
    frame.loc[::10, "y"] = -999
    assert compare(frame, "y", ["a"], model=Ridge()).tables["table"].rows == 81


@pytest.mark.parametrize("option", ["--time extra", "--groups none", "--weights extra"])
def test_the_command_measures_stability_with_row_data(cli, tmp_path, frame, option):
    frame.to_csv(file := tmp_path / "rows.csv", index=False)
    found = cli("select", file, *f"-t y --quick --stability --json {option}".split()).json
    assert found["stability"]["columns"][0]["frequency"] > 0.9
