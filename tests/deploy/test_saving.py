import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest

import roughcut
from roughcut import AttributeClustering, InputError, StandInSelector, load
from roughcut.deploy.json_values import decode, encode
from roughcut.deploy.saved import VERSION
from roughcut.methods.base import Selector
from tests.paths import SAVED

SELECTORS = [
    cls
    for name in roughcut.__all__
    if isinstance(cls := getattr(roughcut, name), type) and issubclass(cls, Selector)
]


def fitted_attributes(selector):
    hidden = ("result_", "selector_")
    return {x: y for x, y in vars(selector).items() if x.endswith("_") and x not in hidden}


@pytest.mark.parametrize("cls", SELECTORS)
@pytest.mark.parametrize("as_array", [False, True])
def test_every_selector_comes_back_whole(cls, as_array, raw_table, tmp_path):
    frame, y = raw_table
    X = frame[["income", "spend", "noise"]].to_numpy() if as_array else frame
    fitted = cls().fit(X, y)
    fitted.save(tmp_path / "saved.json")
    loaded = load(tmp_path / "saved.json")
    assert type(loaded) is cls
    assert loaded.get_params() == fitted.get_params()
    np.testing.assert_equal(fitted_attributes(loaded), fitted_attributes(fitted))
    np.testing.assert_equal(loaded.result_.summary(), fitted.result_.summary())
    assert loaded.explain().equals(fitted.explain())
    assert pd.DataFrame(loaded.transform(X)).equals(pd.DataFrame(fitted.transform(X)))
    assert clone(loaded).fit(X, y).selected_ == fitted.selected_


def test_the_file_is_strict_json_without_rows_and_does_not_grow_with_them(tmp_path):
    sizes = []
    for n in (5000, 20_000):
        x = np.random.default_rng(0).normal(size=(2, n))
        frame = pd.DataFrame({"a": x[0], "b": x[0] + x[1] / 3, "who": [f"p{i}q" for i in range(n)]})
        StandInSelector(AttributeClustering()).fit(frame).save(tmp_path / "saved.json")
        text = (tmp_path / "saved.json").read_text()
        json.loads(text, parse_constant=pytest.fail)
        assert "p17q" not in text
        assert not any(str(value)[:10] in text for value in frame[["a", "b"]].to_numpy().ravel())
        sizes.append(len(text))
    assert sizes[1] < 1.1 * sizes[0] < 5000


def test_values_that_json_lacks_survive():
    value = {1: (2, "a"), "$x": [float("inf"), {3}], (1, 2): {"$tuple": None}}
    assert decode(json.loads(json.dumps(encode(value), allow_nan=False))) == value


def test_an_outside_selector_loads_for_transform_only(raw_table, tmp_path):
    frame, y = raw_table
    X = frame[["income", "spend", "noise"]].fillna(50)
    fitted = StandInSelector(SelectKBest(k=1)).fit(X, y)
    fitted.save(tmp_path / "saved.json")
    loaded = load(tmp_path / "saved.json")
    assert loaded.transform(X[["spend"]]).equals(fitted.transform(X[["spend"]]))
    with pytest.raises(InputError, match=r"SelectKBest\(k=1\).* can only transform"):
        loaded.fit(X, y)
    assert loaded.transform(X).equals(X[["income"]])
    with pytest.raises(InputError, match="can only transform"):
        clone(loaded).fit(X, y)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_file_of_each_format_version_still_loads(version):
    loaded = load(SAVED / f"version-{version}.json")
    assert loaded.selected_ == ["celsius", "plan"]
    rebuilt = loaded.transform(pd.DataFrame({"kelvin": [283.15], "plan_code": ["007"]}))
    assert rebuilt.to_dict("list") == {"celsius": [pytest.approx(10, abs=1e-3)], "plan": ["basic"]}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"kind": "number"', '"kind": "date"', 1), "damaged"),
        (lambda text: text.replace('"selection"', '"other"'), "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "version 99, newer"),
        (lambda text: "[1, 2]", "not a saved selector"),
        (lambda text: "", "not JSON"),
    ],
)
def test_a_damaged_or_newer_file_gets_a_clear_error(spoil, message, tmp_path):
    text = (SAVED / "version-1.json").read_text()
    (tmp_path / "saved.json").write_text(spoil(text))
    with pytest.raises(InputError, match=message):
        load(tmp_path / "saved.json")


def test_nothing_is_saved_before_fit_and_a_missing_file_is_named(tmp_path):
    with pytest.raises(NotFittedError):
        AttributeClustering().save(tmp_path / "saved.json")
    with pytest.raises(InputError, match=r"saved\.json'"):
        load(tmp_path / "saved.json")


def test_a_file_names_its_format_and_the_release_that_wrote_it(tmp_path):
    load(SAVED / "version-1.json").save(tmp_path / "saved.json")
    document = json.loads((tmp_path / "saved.json").read_text())
    assert (document["version"], document["roughcut"]) == (VERSION, roughcut.__version__)
    summaries = (
        load(x).result_.summary() for x in (SAVED / "version-1.json", tmp_path / "saved.json")
    )
    assert next(summaries) == next(summaries)


def test_version_1_copied_codes_and_still_does():
    """Its ``size`` is a copy of ``shirt`` in codes, but not in labels."""
    loaded = load(SAVED / "version-1-recoded.json")
    rebuilt = loaded.transform(pd.DataFrame({"size": ["y", "x", "new", None]}))["shirt"]
    assert rebuilt.fillna("none").tolist() == ["b", "a", "none", "none"]


def test_a_very_wide_table_is_saved_with_the_cut_points_of_its_kept_columns(tmp_path, monkeypatch):
    monkeypatch.setattr("roughcut.deploy.saved._MOST_BINNED", 5)
    X = np.random.default_rng(0).normal(size=(200, 6))
    selector = roughcut.InformationSelector(n_features=1).fit(X, X[:, 3] + X[:, 4] / 2 > 0)
    selector.save(tmp_path / "saved.json")
    loaded = load(tmp_path / "saved.json").result_
    assert loaded.bins == {3: selector.result_.bins[3]}
    assert loaded.verdicts == selector.result_.verdicts
