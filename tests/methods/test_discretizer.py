import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris

from roughcut import Discretizer, InputError
from tests.naive import counting as naive

VALUES = st.lists(
    st.integers(-30, 30) | st.sampled_from([0, 0, 7, np.nan]), min_size=1, max_size=150
)


@given(VALUES, st.sampled_from([2, 3, 5, 10, 40]))
def test_equal_frequency_matches_the_naive_twin(values, n_bins):
    column = np.array(values, dtype=float)
    fitted = Discretizer(n_bins=n_bins).fit(column[:, None])
    cuts = naive.frequency_cuts(column, n_bins)
    assert fitted.cut_points_[0].tolist() == cuts
    expected = [fitted.n_bins_[0] if np.isnan(x) else sum(x >= cut for cut in cuts) for x in column]
    assert fitted.transform(column[:, None])[:, 0].tolist() == expected


def test_many_bins_are_found_by_bisection():
    column = np.random.default_rng(0).normal(size=(3000, 1))
    fitted = Discretizer(n_bins=300).fit(column)
    expected = np.searchsorted(fitted.cut_points_[0], column, side="right")
    np.testing.assert_array_equal(fitted.transform(column), expected)
    assert set(np.bincount(expected[:, 0])) == {10}


@given(st.integers(0, 999), st.integers(2, 4))
def test_mdl_matches_the_naive_twin(seed, n_classes):
    rng = np.random.default_rng(seed)
    y = np.arange(120) % n_classes
    column = np.round(2 * y + rng.normal(size=120), 1)
    fitted = Discretizer("mdl").fit(column[:, None], y)
    np.testing.assert_allclose(fitted.cut_points_[0], naive.mdl_cuts(column, y))


def test_mdl_finds_the_known_cuts_of_iris():
    cuts = Discretizer("mdl").fit(*load_iris(return_X_y=True)).cut_points_
    np.testing.assert_allclose(
        [*cuts.values()], [[5.55, 6.15], [2.95, 3.35], [2.45, 4.75], [0.8, 1.75]]
    )


def test_a_value_on_an_equal_width_cut_goes_up():
    column = np.append(np.arange(11) / 10, [0.05, np.inf, -np.inf])[:, None]
    assert Discretizer("width").fit_transform(column)[:, 0].tolist() == [*range(10), 9, 0, 9, 0]


@pytest.mark.parametrize("strategy", ["frequency", "width", "mdl"])
def test_a_column_with_few_values_keeps_them(strategy):
    column = np.array([[0.0]] * 50 + [[1], [2], [1000]])
    codes = Discretizer(strategy, n_bins=4).fit_transform(column, np.arange(53) % 2)
    assert codes[-4:, 0].tolist() == [0, 1, 2, 3]


def test_new_rows_are_read_as_at_fit(in_library):
    fitted = Discretizer(missing_values={"size": -1}).fit(
        in_library(pd.DataFrame({"size": [1, 5, -1], "colour": ["red", "blue", "red"]}))
    )
    new = pd.DataFrame({"colour": ["red", "green"], "size": [-1, 4]})
    assert fitted.transform(in_library(new)).tolist() == [[2, 1], [1, 2]]
    with pytest.raises(InputError, match="'size' held a number at fit, but now holds 'big'"):
        fitted.transform(in_library(new.assign(size="big")))


@pytest.mark.parametrize("n_extra", [0, 1, 200])
def test_a_wide_frame_is_read_as_one_block_as_it_would_be_by_column(
    n_extra, in_library, monkeypatch
):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(9, size=(40, 80)) * 1.0).add_prefix("x")
    frame = frame.assign(word=rng.choice(["a", "b"], 40), whole=rng.integers(3, size=40))
    model = Discretizer(n_bins=3, categorical="x1", missing_values={"x2": 8}).fit(frame)
    extra = pd.DataFrame(np.ones((40, n_extra)), columns=[f"e{j}" for j in range(n_extra)])
    new = in_library(pd.concat([extra, frame.iloc[:, :: -1 if n_extra else 1]], axis=1))
    found = model.transform(new)
    monkeypatch.setattr("roughcut.sources.memory._LEAST_COLUMNS", 10**6)
    np.testing.assert_array_equal(found, model.transform(frame))
