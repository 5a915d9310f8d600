"""Tables on which one part of the quick search makes the difference."""

import numpy as np

from roughcut import AutoSelector


def draws(n_seeds, n_rows, n_columns):
    for seed in range(n_seeds):
        rng = np.random.default_rng(seed)
        yield rng, rng.normal(size=(n_rows, n_columns))


def chosen(X, y, n_features=None):
    return sorted(AutoSelector(n_features, verify=False).fit(X, y).selected_)


def test_a_dominant_column_does_not_hide_those_that_explain_the_rest():
    for rng, X in draws(1, 1000, 8):
        assert chosen(X, 40 * X[:, 0] + X[:, 5] + rng.normal(size=1000) / 9) == [0, 5]


def test_the_small_difference_of_close_columns_is_found():
    for rng, X in draws(1, 800, 10):
        X[:, 1] = X[:, 0] + X[:, 1] / 50
        assert chosen(X, 50 * (X[:, 1] - X[:, 0]) + rng.normal(size=800) > 0) == [0, 1]


def test_a_faint_wave_that_has_neither_slope_nor_bend_is_found():
    for rng, _ in draws(10, 0, 0):
        X = rng.uniform(-1, 1, (2000, 10))
        assert 3 in chosen(X, X[:, 3] ** 3 - 0.6 * X[:, 3] + rng.normal(size=2000))


def test_a_pair_that_shows_only_in_the_residuals_is_found():
    for rng, X in draws(3, 800, 20):
        y = 3 * X[:, :3].sum(axis=1) + X[:, 5] * X[:, 9] + rng.normal(size=800) / 2
        assert {5, 9} <= set(chosen(X, y))


def test_a_column_that_only_widens_the_noise_is_seldom_kept():
    n_kept = 0
    for rng, X in draws(40, 600, 10):
        X[:, 0] = rng.random(600) < 0.03
        n_kept += 0 in chosen(X, rng.normal(size=600) * (1 + 6 * X[:, 0]))
    assert n_kept <= 8


def test_few_rows_keep_columns_that_are_significant_alone():
    n_kept = 0
    for rng, X in draws(5, 150, 20):
        y = rng.integers(2, size=150)
        X[:, :8] += 1.1 * y[:, None]
        n_kept += len(chosen(X, y))
    assert n_kept >= 30


def test_on_a_wide_table_strong_columns_beat_those_that_fit_the_residuals_by_luck():
    n_true, y = 0, np.arange(50) % 2
    for _, X in draws(8, 50, 300):
        X[:, :12] += 1.3 * y[:, None]
        n_true += sum(column < 12 for column in chosen(X, y, 8))
    assert n_true >= 58
