"""Stability counts columns and their groups over resamples."""

from itertools import combinations
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.feature_selection import SelectKBest, VarianceThreshold

from roughcut import InformationSelector, InputError, stability
from roughcut.comparison.stability import nogueira_index


@pytest.fixture
def twins():
    rng = np.random.default_rng(0)
    signal, jitter, *noise = rng.normal(size=(8, 400))
    frame = pd.DataFrame({"a": signal + jitter / 50, "b": signal - jitter / 50})
    return frame.assign(**{f"n{j}": x for j, x in enumerate(noise)}), signal + noise[0] / 9 > 0


def test_for_subsets_of_one_size_the_index_is_the_mean_of_kunchevas():
    subsets = [{0, 1, 2}, {0, 1, 3}, {0, 4, 5}, {0, 1, 2}]
    kuncheva = [(len(a & b) * 10 - 9) / (3 * 7) for a, b in combinations(subsets, 2)]
    chosen = np.array([[j in subset for j in range(10)] for subset in subsets])
    assert nogueira_index(chosen) == pytest.approx(np.mean(kuncheva))


def test_twins_that_take_turns_are_stable_as_a_group(twins, in_library):
    data = in_library(twins[0].assign(y=twins[1]))
    found = stability(InformationSelector(n_features=1), data, "y")
    assert 0.15 <= found.frequency["a"] == pytest.approx(1 - found.frequency["b"])
    assert found.frequency["a"] <= 0.85
    assert [found.group_frequency[name] for name in ("a", "b", "n1")] == [1, 1, 0]
    assert found.index < 0.75 < found.group_index == 1
    assert type(found.to_frame()) is type(data)


def test_loosely_related_columns_are_no_twins():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 1)) + rng.normal(size=(2000, 6))
    found = stability(SelectKBest(k=1), X, rng.integers(2, size=2000))
    assert found.group_frequency == found.frequency


def test_the_back_end_changes_nothing(twins):
    expected = stability(SelectKBest(k=3), *twins)
    with parallel_config("threading", n_jobs=2):
        assert stability(SelectKBest(k=3), *twins) == expected


def test_an_empty_selection_has_no_index(twins):
    found = stability(InformationSelector(n_features=0), *twins, n_resamples=2)
    assert (found.index, found.group_index, found.mean_size) == (None, None, 0)


def test_groups_are_drawn_whole_and_reach_the_selector():
    class Spy(VarianceThreshold):
        seen: ClassVar = []

        def fit(self, X, y=None, groups=None):
            self.seen.append((X[:, 0], groups))
            return super().fit(X)

    patient = np.repeat(np.arange(20), 5)
    stability(Spy(), np.c_[patient, np.arange(100)], groups=patient, n_resamples=3)
    assert len(Spy.seen) == 3
    for rows, groups in Spy.seen:
        assert np.unique(rows, return_counts=True)[1].tolist() == [5] * 12
        assert groups.tolist() == rows.tolist()


def test_one_resample_is_refused(twins):
    with pytest.raises(InputError, match="n_resamples must be a whole number of at least 2"):
        stability(InformationSelector(), *twins, n_resamples=1)


def test_select_shows_stability(twins, cli, tmp_path):
    twins[0].assign(y=twins[1]).to_csv(tmp_path / "twins.csv", index=False)
    command = ["select", tmp_path / "twins.csv", "-t", "y", "-m", "mim", "-k", 1, "--stability"]
    assert cli(*command, "--json").json["stability"]["group_index"] == 1
    assert "Nogueira's index is 1.00 by group" in cli(*command, "--report", tmp_path / "r.html").out
    assert "Stability over 20 resamples" in (tmp_path / "r.html").read_text("utf-8")
