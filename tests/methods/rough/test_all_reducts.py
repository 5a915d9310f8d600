import numpy as np
import pandas as pd
import pytest

from roughcut import InputError, ReductSelector, all_reducts
from tests.naive import rough as naive


@pytest.mark.parametrize("seed", range(40))
def test_all_reducts_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    n_rows, width = rng.integers(4, 40), rng.integers(1, 9)
    X = rng.integers(rng.integers(1, 6, size=width), size=(n_rows, width))
    y = np.r_[0, 1, rng.integers(2 + seed % 3, size=n_rows - 2)]
    if seed % 2:  # equal rows of different class
        X[:2] = X[2:4]
    found = all_reducts(X, y)
    assert found == naive.all_reducts(X, y)
    if X.std(axis=0).any():
        assert set(ReductSelector.as_published().fit(X, y).core_) == set.intersection(
            *map(set, found)
        )


def test_a_raw_frame_gives_names(in_library):
    frame = pd.DataFrame(
        {
            "id": [1, 2, 3, 4],
            "pain": ["yes", None, "yes", None],
            "heat": [36.5, 36.5, np.nan, np.nan],
            "flu": ["no", "yes", "yes", "no"],
        }
    )
    assert all_reducts(in_library(frame), "flu") == [("id",), ("pain", "heat")]
    assert all_reducts(in_library(frame), "flu", exclude="id") == [("pain", "heat")]


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("MOST_REDUCTS", "there are more than 5"),
        ("MOST_PAIRS", "pairs of rows"),
        ("MOST_COLUMNS", "12 columns lie outside the core"),
        ("MOST_STEPS", "too many ways"),
        ("_MOST_CLAUSES", "too many ways"),
    ],
)
def test_a_table_past_a_limit_is_refused(limit, message, monkeypatch):
    rng = np.random.default_rng(0)
    monkeypatch.setattr(f"roughcut.methods.rough.all_reducts.{limit}", 5)
    with pytest.raises(InputError, match=message):
        all_reducts(rng.integers(4, size=(40, 12)), rng.integers(2, size=40))
