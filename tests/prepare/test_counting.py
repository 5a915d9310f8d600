import tracemalloc
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import hypergeom

from roughcut import InputError, pairwise
from roughcut.kernels.cell_sums import expected_g
from roughcut.kernels.histograms import number_pairs
from roughcut.kernels.workers import Workers
from roughcut.measures.partition import Partition
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.counts import code_rows
from roughcut.prepare.target import with_target
from roughcut.sources.memory import as_table
from tests.naive import counting as naive


@st.composite
def level_tables(draw, least_rows=1):
    """Columns of codes with NaNs, over every counting path: bit sets, histogram and thin."""
    n_rows = draw(st.sampled_from([least_rows, 7, 63, 64, 65, 700]))
    levels = draw(
        st.lists(st.sampled_from([1, 2, 3, 5, 16, 17, 300, 70_000]), min_size=2, max_size=6)
    )
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    X = rng.integers(levels, size=(n_rows, len(levels))).astype(float)
    X[rng.random(X.shape) < draw(st.sampled_from([0, 0.2]))] = np.nan
    return X


def coded(X, y=None):
    table = as_table(X, Workers(), categorical=range(X.shape[1]))
    table = table if y is None else with_target(table, y, "classification")
    return code_rows(table, fit_bins(table, range(X.shape[1]), "frequency", 10))


def plain(X):
    return np.nan_to_num(X, nan=-1).T


@given(level_tables())
def test_pair_measures_match_their_definitions(X):
    H, size = naive.entropy, lambda *columns: len(naive.tally(*columns))
    definitions = {
        "mutual_information": naive.information,
        "joint_entropy": H,
        "conditional_entropy": lambda a, b: H(a, b) - H(b),
        "symmetric_uncertainty": lambda a, b: 2 * naive.information(a, b) / (H(a) + H(b) or 1),
        "mantaras": lambda a, b: 2 * H(a, b) - H(a) - H(b),
        "normalized_mantaras": lambda a, b: (2 * H(a, b) - H(a) - H(b)) / (H(a, b) or 1),
        "relative_dependency": lambda a, b: size(a) / size(a, b),
        "dependency_distance": lambda a, b: 2 * size(a, b) / (size(a) + size(b)),
    }
    for measure, definition in definitions.items():
        expected = [[definition(a, b) for b in plain(X)] for a in plain(X)]
        found = pairwise(X, measure, categorical=range(X.shape[1]))
        np.testing.assert_allclose(found, expected, atol=1e-10, err_msg=measure)


@given(level_tables(least_rows=2), st.integers(2, 40), st.integers(0, 2))
def test_conditional_information_matches_its_definition(X, n_classes, n_given):
    y = np.arange(len(X)) % n_classes
    found = coded(X, y).information(range(n_given))
    given_columns = plain(X)[:n_given]
    expected = [naive.information(x, y, *given_columns) for x in plain(X)]
    np.testing.assert_allclose(found.bits, expected, atol=1e-10)
    expected = [naive.entropy(x, *given_columns) - naive.entropy(*given_columns) for x in plain(X)]
    np.testing.assert_allclose(found.entropy, expected, atol=1e-10)


@given(level_tables())
def test_dense_tables_match_a_plain_tally(X):
    table = coded(X)
    key = table.column(0)
    tables = np.split(table.tables(key), np.cumsum(table.n_levels)[:-1])
    for column, counts in enumerate(tables):
        seen = {cell: counts[cell] for cell in zip(*counts.nonzero(), strict=True)}
        assert seen == naive.tally(table.column(column).codes, key.codes)


def test_seventy_thousand_occupied_levels_are_counted():
    rng = np.random.default_rng(0)
    X = np.column_stack(
        [
            np.arange(90_000) % 70_000,
            rng.integers(70_000, size=90_000),
            rng.integers(3, size=90_000),
        ]
    )
    expected = [[naive.information(a, b) for b in X.T] for a in X.T]
    np.testing.assert_allclose(pairwise(X, categorical=[0, 1]), expected, atol=1e-9)


@given(st.lists(st.tuples(st.integers(0, 5), st.sampled_from([0, 1, 69_999])), min_size=1))
def test_pairs_are_numbered_in_order_of_appearance(pairs):
    numbers, count = number_pairs(*np.array(pairs, dtype=np.int32).T)
    distinct = list(dict.fromkeys(pairs))
    assert numbers.tolist() == [distinct.index(pair) for pair in pairs]
    assert count == len(distinct)


@given(level_tables(least_rows=2), st.integers(2, 40), st.integers(0, 2))
def test_a_table_that_is_never_made_gives_the_same_level_of_chance(X, n_classes, n_given):
    table, found = coded(X, np.arange(len(X)) % n_classes), []
    for few_cells in (0, 1 << 30):
        with patch("roughcut.prepare.counting.coded._FEW_CELLS", few_cells):
            found.append(table.information(range(n_given)))
    np.testing.assert_allclose(found[0].expected_g, found[1].expected_g, atol=1e-8)
    np.testing.assert_array_equal(found[0].freedom, found[1].freedom)


def test_many_strata_of_many_classes_take_no_table_of_both():
    rng = np.random.default_rng(0)
    X, y = rng.integers([50_000, 3], size=(100_000, 2)), np.arange(100_000) % 1000
    table = coded(X, y)
    table.information([0])  # compiling takes memory too
    tracemalloc.start()
    found = table.information([0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200 * len(X)
    assert found.bits.tolist() == [0, pytest.approx(naive.information(X[:, 1], y, X[:, 0]))]


@pytest.mark.parametrize("n_rows", [131_072, 300_001])
def test_long_columns_are_packed_and_counted_piece_by_piece(n_rows):
    rng = np.random.default_rng(0)
    X, y = rng.integers([3, 5, 11], size=(n_rows, 3)), rng.integers(3, size=n_rows)
    table = coded(X, y)
    expected = [np.bincount(3 * x + y).reshape(-1, 3) for x in X.T]
    np.testing.assert_array_equal(table.tables(table.classes), np.vstack(expected))


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
@pytest.mark.parametrize("order", ["C", "F"])
def test_the_small_integer_short_cut_equals_the_general_path(dtype, order):
    rng = np.random.default_rng(0)
    X = rng.integers(rng.integers(1, 9, 70), size=(1501, 70)) * rng.integers(1, 4, 70) - 9
    X = np.asarray(X, dtype, order=order)
    assert as_table(X, Workers()).small_integers is not None
    np.testing.assert_array_equal(pairwise(X), pairwise(X.astype(float), n_jobs=1))
    X[-1, 3] = 100  # past the short cut's range, in a row that its first glance misses
    np.testing.assert_array_equal(pairwise(X), pairwise(X.astype(float)))


@pytest.mark.parametrize("size", [1, 2, 9, 60, 3000, 4990, 5000])
def test_expected_g_matches_the_hypergeometric_sum(size):
    by_class, counts = np.array([10, 90, 1900, 3000, 0]), np.arange(1, size + 1)
    exact = sum(
        2 * hypergeom.pmf(counts, 5000, k, size) @ (counts * np.log(counts * 5000 / (size * k)))
        for k in by_class[:4]
    )
    assert expected_g(size, by_class) == pytest.approx(exact, rel=2e-3, abs=1e-9)


@pytest.mark.parametrize("n_strata", [200, 2000, 6000])
def test_noise_does_not_are_significant_given_many_small_strata(n_strata):
    rng = np.random.default_rng(0)
    X, y = rng.integers(4, size=(12_000, 100)), rng.integers(3, size=12_000)
    strata = Partition(rng.integers(n_strata, size=12_000, dtype=np.int32), n_strata)
    assert (coded(X, y).information(strata).p_value < 0.05).mean() < 0.1


@pytest.mark.parametrize(("n_levels", "positives"), [(5, 0.5), (300, 0.5), (300, 0.04), (900, 0.3)])
def test_noise_is_significant_no_more_often_than_stated(n_levels, positives):
    rng = np.random.default_rng(0)
    X, y = rng.integers(n_levels, size=(1500, 400)), rng.random(1500) < positives
    assert (coded(X, y).information().p_value < 0.05).mean() < 0.08


def test_all_pairs_of_too_many_columns_are_refused_with_their_size():
    with pytest.raises(InputError, match=r"500,000 columns would take 2,000\.0 GB"):
        pairwise(np.zeros((1, 500_000)))
