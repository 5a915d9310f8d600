import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roughcut import InformationSelector
from roughcut.prepare.counting import pairs
from tests.naive import counting as naive

CRITERIA = ["cmim", "jmi", "mrmr", "mim"]


@given(st.integers(0, 999), st.sampled_from(CRITERIA))
def test_picks_match_the_naive_twin(seed, criterion):
    rng = np.random.default_rng(seed)
    X = rng.integers(rng.integers(2, 7, 8), size=(90, 8))
    y = (X[:, 0] + X[:, 3] + rng.integers(2, size=90)) % 3
    fitted = InformationSelector(criterion, n_features=5).fit(X, y)
    assert fitted.selected_ == naive.greedy_by_information(X, y, criterion, 5)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_random_target_gives_nothing(criterion):
    rngs = map(np.random.default_rng, range(30))
    fits = [
        InformationSelector(criterion).fit(r.normal(size=(400, 40)), r.integers(2, size=400))
        for r in rngs
    ]
    assert sum(bool(fit.selected_) for fit in fits) <= 4


def xor_table():
    X = np.random.default_rng(0).integers(2, size=(1000, 60))
    return X, X[:, 17] ^ X[:, 41]


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_pair_that_only_works_together_is_found(criterion):
    assert sorted(InformationSelector(criterion).fit(*xor_table()).selected_) == [17, 41]


def test_the_result_says_when_the_pair_budget_ran_out(monkeypatch):
    monkeypatch.setattr(pairs, "MOST_PAIRED_COLUMNS", 10)
    assert "paired 10 of 60" in InformationSelector().fit(*xor_table()).result_.notes[0]


def test_bins_and_a_binned_target_are_shown(raw_table):
    frame, _ = raw_table
    result = InformationSelector(n_bins=4).fit(frame, "spend").result_
    assert result.selected == ["income"]
    np.testing.assert_allclose(
        result.bins["income"], frame["income"].quantile([0.25, 0.5, 0.75]), rtol=0.01
    )
    assert "cut into 5 classes" in result.notes[0]


@pytest.mark.parametrize("seed", range(5))
def test_cmim_is_exact_although_it_measures_few_columns_closely(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=200)
    drivers = np.where(rng.random((200, 2)) < 0.2, 1 - y[:, None], y[:, None])
    echoes = np.where(rng.random((200, 20)) < 0.02, 2, np.tile(drivers, 10))
    X = np.hstack([echoes, rng.integers(4, size=(200, 100))])
    fitted = InformationSelector(n_features=8).fit(X, y)
    assert fitted.selected_ == naive.greedy_by_information(X, y, "cmim", 8)
