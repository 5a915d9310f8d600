"""Nothing that is stored names a person."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator

import roughcut
from roughcut import Discretizer, InformationSelector, PatternClassifier, StandInSelector, load

ESTIMATORS = [
    cls
    for name in roughcut.__all__
    if isinstance(cls := getattr(roughcut, name), type)
    and issubclass(cls, BaseEstimator)
    and name != "FuzzyCMeans"  # it takes only numbers
]


@pytest.fixture(scope="module")
def staff():
    """Every label with "secret" in it has fewer than five rows, and a salary of its own."""
    rng = np.random.default_rng(0)
    person, rare = np.arange(400) // 4, np.arange(400) < 12
    team = np.where(rare, [f"secret team {x}" for x in person], rng.choice(["desk", "field"], 400))
    grade = np.where(rare, [f"secret grade {x}" for x in person], rng.choice(["I", "II"], 400))
    frame = pd.DataFrame(
        {
            "key": [f"secret{x:04}k" for x in rng.permutation(400)],
            "person": [f"secret person {x}" for x in person],
            "note": [
                f"a secret remark about case {x}" if x % 20 == 0 else None for x in range(400)
            ],
            "team": team,
            "team_copy": team,
            "team_code": pd.factorize(team)[0],
            "grade": pd.Categorical(grade, ordered=True),
            "salary": rng.integers(30_000, 90_000, 100)[person] + 0.25,
            "hours": rng.normal(38, 3, 400),
        }
    )
    return frame, np.where(rare | ((team == "desk") ^ (rng.random(400) < 0.1)), "stays", "goes")


@pytest.mark.parametrize("cls", ESTIMATORS)
def test_no_pickle_saved_file_or_report_holds_a_rare_label(cls, staff, tmp_path):
    fitted = cls().fit(*staff)
    stored = [pickle.dumps(fitted), pickle.dumps(getattr(fitted, "result_", None))]
    for method, name in (("save", "saved.json"), ("report", "report.html")):
        if hasattr(fitted, method):
            getattr(fitted, method)(tmp_path / name)
            stored.append((tmp_path / name).read_bytes())
    assert [b"secret" in content for content in stored] == [False] * len(stored)


def test_stand_ins_hold_no_value_of_a_small_group(staff, tmp_path):
    frame, y = staff
    inner = InformationSelector(n_features=3, keep=["salary", "team", "person"])
    StandInSelector(inner).fit(frame, y).save(tmp_path / "saved.json")
    text = (tmp_path / "saved.json").read_text()
    assert "secret" not in text
    assert not any(str(salary) in text for salary in frame["salary"])
    assert load(tmp_path / "saved.json").stand_ins_["salary"] == []


def test_a_copy_hands_on_rare_labels_which_a_recoding_cannot_know(staff):
    frame, y = staff
    fitted = StandInSelector(InformationSelector(n_features=1, keep="team")).fit(frame, y)
    assert fitted.transform(frame[["team_copy"]]).equals(frame[["team"]])
    recoded = fitted.transform(frame[["team_code"]])["team"]
    assert recoded[12:].equals(frame["team"][12:])
    assert recoded[:12].isna().all()
    assert [x.fidelity for x in fitted.stand_ins_["team"][:2]] == [1, 0.97]


def test_a_pickled_model_still_knows_rare_labels_by_their_digests(staff):
    frame, y = staff
    for model, method in (
        (Discretizer(categorical="salary"), "transform"),
        (PatternClassifier(), "predict_proba"),
    ):
        before = getattr(model.fit(frame, y), method)(frame)
        twice = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(model))))
        np.testing.assert_array_equal(getattr(twice, method)(frame), before)


def test_a_discretizer_forgets_identifiers_but_not_labels(staff):
    codes = Discretizer().fit_transform(staff[0][["key", "person"]])
    assert [np.unique(column).size for column in codes.T] == [1, 100]


@pytest.mark.parametrize("cls", [x for x in ESTIMATORS if x.__name__.endswith(("ing", "ifier"))])
def test_rules_that_rest_on_a_rare_label_are_stored_without_it(cls, tmp_path):
    X = pd.DataFrame([["fur", "milk"]] * 40 + [["secret a", "secret b"]] * 4, columns=["x", "z"])
    fitted = (cls(2) if cls is roughcut.DivisiveClustering else cls()).fit(X, X["x"] == "fur")
    stored = pickle.dumps([fitted, getattr(fitted, "result_", None)])
    if hasattr(fitted, "report"):
        fitted.report(tmp_path / "report.html")
        stored += (tmp_path / "report.html").read_bytes()
    assert b"secret" not in stored
