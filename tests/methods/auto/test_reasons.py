"""Every figure in a note, against plain least squares on dummies and powers of the rank."""

import re

import numpy as np
import pandas as pd
import pytest

from roughcut import AutoSelector
from tests.naive.auto import adjusted_r2, dummies_or_powers, least_squares

N = 4000


@pytest.fixture(scope="module", params=["numeric", "two classes", "three classes"])
def case(request):
    rng = np.random.default_rng(0)
    quality, other = rng.normal(size=(2, N))

    def reading(error):
        return quality + error * rng.normal(size=N)

    X = pd.DataFrame(
        {
            "quality": quality,
            "kind": np.array(list("abcd"))[np.digitize(other, [-1, 0, 1.5])],
            "grade": np.array(list("DCBA"))[np.digitize(reading(0.6), [-2.4, 0.4, 2])],
            "band": [f"b{x}" for x in np.digitize(reading(0.8), np.linspace(-3, 3, 90))],
            "flag": reading(0.7) > 1,
            "skewed": np.exp(reading(0.7)),
            "patchy": np.where(rng.random(N) < 0.3, np.nan, reading(0.7)),
            "day": pd.Timestamp("2020") + pd.to_timedelta(np.rint(300 * reading(0.7)), "D"),
            "stars": pd.Categorical(np.digitize(reading(0.6), [-1, 0, 1]), ordered=True),
            "noise": rng.normal(size=N),
        }
    )
    y = quality + 0.6 * X["kind"].isin(["a", "c"]) + 0.6 * rng.normal(size=N)
    cuts = {"numeric": None, "two classes": [0.8], "three classes": [-0.5, 1.2]}[request.param]
    y = y if cuts is None else pd.Series(np.digitize(y, cuts))
    outputs = y.to_numpy()[:, None] if cuts is None else pd.get_dummies(y).to_numpy(float)
    notes = AutoSelector(2, verify=False).fit(X, y).explain().set_index("column")
    return {name: dummies_or_powers(X[name]) for name in X}, outputs, notes


def figures(note):
    return [float(x) / 100 for x in re.findall(r"([\d.]+)%", note)]


def test_a_kept_column_explains_what_it_adds(case):
    terms, y, notes = case
    first = adjusted_r2(terms["quality"], y)
    both = adjusted_r2(np.hstack([terms["quality"], terms["kind"]]), y)
    found = [figures(notes.loc[name, "note"])[0] for name in ("quality", "kind")]
    assert found == pytest.approx([first, both - first], abs=0.005)


@pytest.mark.parametrize("name", ["grade", "band", "flag", "skewed", "patchy", "day", "stars"])
def test_a_covered_column_of_any_kind_has_true_figures(case, name):
    terms, y, notes = case
    residuals = y - least_squares(np.hstack([terms["quality"], terms["kind"]]), y)
    own_fit = least_squares(terms[name], y)
    expected = [
        adjusted_r2(terms[name], y),
        max(adjusted_r2(terms[name], residuals), 0) * residuals.var(0).sum() / y.var(0).sum(),
        adjusted_r2(terms["quality"], own_fit[:, [own_fit.var(axis=0).argmax()]]),
    ]
    assert tuple(notes.loc[name, ["reason", "covered_by"]]) == ("redundant", "quality")
    assert figures(notes.loc[name, "note"]) == pytest.approx(expected, abs=0.01)
    assert notes.loc[name, "score"] == pytest.approx(expected[0], abs=0.005)


def test_noise_is_irrelevant(case):
    assert case[2].loc["noise", "reason"] == "irrelevant"
    assert case[2].loc["noise", "score"] < 0.003


def test_significant_columns_that_nothing_covers_are_weak():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 12))
    y = X[:, :6] @ [2, 2, 0.35, 0.35, 0.35, 0.35] + rng.normal(size=3000)
    reasons = AutoSelector(tolerance=0.1).fit(X, y).explain()["reason"].to_list()
    assert reasons[:6] == ["selected"] * 2 + ["weak"] * 4
    assert "redundant" not in reasons
