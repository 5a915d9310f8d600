import pickle
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

from roughcut.kernels.workers import Workers
from roughcut.prepare.reservoir import row_hashes
from roughcut.prepare.sample import draw_sample
from roughcut.prepare.screening import screen
from roughcut.prepare.target import with_target
from roughcut.sources.memory import as_table, conform
from roughcut.table.profile import Profile
from roughcut.table.store import Store
from roughcut.table.table import TARGET

NAN = np.nan


def reasons(frame, **options):
    table = as_table(frame, Workers(), **options)
    found = screen(table, table.schema.tie_order)
    return {table.schema.names[column]: why.reason for column, why in found.items()}


def test_every_library_gives_the_same_kinds_and_values(in_library):
    frame = pd.DataFrame(
        {
            "count": pd.array([3, None, 1], "Int64"),
            "ratio": [np.inf, 0.5, NAN],
            "text": ["b", None, "a"],
            "flag": pd.array([True, None, False], "boolean"),
            "moment": pd.to_datetime(["1970-01-02", None, "1970-01-01"], utc=True),
            "day": [date(1970, 1, 2), None, date(1970, 1, 1)],
            "wait": pd.to_timedelta([1, None, 2], "min"),
            "price": [Decimal("1.5"), None, Decimal("2.0")],
            "group": pd.Categorical(["y", None, "x"], ["y", "x"]),
            "serial": [2**60 + 1, 2**60, 2**60],
        }
    )
    table = as_table(in_library(frame), Workers())
    kinds = "number number category boolean date date number number category category"
    assert table.schema.kinds == kinds.split()
    last = [1, NAN, 0]
    days = [86400, NAN, 0]
    expected = [
        [3, NAN, 1],
        [np.inf, 0.5, NAN],
        last,
        last,
        days,
        days,
        [60, NAN, 120],
        [1.5, NAN, 2],
        last,
        [1, 0, 0],
    ]
    np.testing.assert_array_equal(table.values(range(10)), expected)


def test_ordered_categories_keep_their_order(in_library):
    sizes = pd.Categorical(["high", "low", "mid"], ["low", "mid", "high"], ordered=True)
    data = in_library(pd.DataFrame({"size": sizes}))
    if type(data).__module__.startswith("polars"):
        import polars as pl

        data = data.cast({"size": pl.Enum(["low", "mid", "high"])})
    table = as_table(data, Workers())
    assert table.schema.kinds == ["ordered"]
    assert table.values([0]).tolist() == [[2, 0, 1]]


def test_special_codes_become_missing_values_without_touching_the_input():
    frame = pd.DataFrame({"a": np.float32([-99.9, 2]), "b": ["?", "x"], "c": [-99.9, 1]})
    table = as_table(frame, Workers(), missing_values={"a": -99.9, "b": ["?"]})
    np.testing.assert_array_equal(table.values(range(3)), [[NAN, 2], [NAN, 0], [-99.9, 1]])
    assert frame["a"].notna().all()


@given(st.lists(st.integers(-1, 29), min_size=1, max_size=25), st.sampled_from("CF"), st.booleans())
def test_any_piece_of_a_matrix_equals_plain_indexing(columns, order, picked):
    X = np.arange(9000.0).reshape(300, 30).copy(order)
    y = np.arange(300) % 2
    rows = np.array([5, 299, 0]) if picked else slice(10, 290)
    found = with_target(as_table(X, Workers()), y).values(columns, rows)
    np.testing.assert_array_equal(found, np.column_stack([X, y])[rows][:, columns].T)


def test_useless_columns_are_set_aside_with_their_reason(raw_table, in_library):
    frame = raw_table[0].assign(noise_again=lambda x: x["noise"], empty=NAN)
    assert reasons(in_library(frame)) == {
        "row": "identifier",
        "ref": "identifier",
        "remark": "free_text",
        "site": "constant",
        "empty": "constant",
        "plan_code": "duplicate",
        "noise_again": "duplicate",
    }


def test_measurements_that_happen_to_differ_are_no_identifiers():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "weight": rng.normal(size=200),
            "price": np.sort(rng.choice(900_000, 200, replace=False)),
            "uric_acid": rng.choice(900_000, 200, replace=False),
            "day": pd.date_range("2020-01-01", periods=200),
            "only_gaps_vary": np.where(rng.random(200) < 0.5, 1, NAN),
        }
    )
    assert reasons(frame) == {}
    assert reasons(frame.rename(columns={"price": "customerId"})) == {"customerId": "identifier"}


def test_columns_that_differ_in_one_row_are_no_duplicates():
    a = np.zeros(5000)
    a[[1, 2]] = 1
    frame = pd.DataFrame({"a": a, "b": np.roll(a, 1), "c": np.roll(a, 2) > 0, "d": a - 0.0 * -1})
    assert reasons(frame) == {"d": "duplicate"}


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (["a", "b", "c"] * 100, "classification"),
        ([0.5, 1.5] * 150, "classification"),
        (np.arange(300) % 30, "classification"),
        (np.linspace(0, 1, 300), "regression"),
        (np.random.default_rng(0).normal(40, 10, 300).round(), "regression"),
    ],
)
def test_the_task_is_read_from_the_target(y, task):
    assert with_target(as_table(np.zeros((300, 1)), Workers()), y).target.task == task


def test_a_sample_ignores_the_order_of_rows_and_takes_a_rare_class_whole():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2000, 3)), np.arange(2000) < 30

    def drawn(rows):
        table = with_target(as_table(X[rows], Workers()), y[rows])
        return draw_sample(table, range(3), 200, 0, by_class=True)

    once, twice = drawn(np.arange(2000)), drawn(rng.permutation(4000) % 2000)
    np.testing.assert_array_equal(once.table.values(range(3)), twice.table.values(range(3)))
    assert once.table.values([TARGET]).sum() == 30
    assert once.stands_for.sum() == pytest.approx(2000)
    assert set(twice.copies) == {2}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rows", [slice(3, 70), np.array([7000, 0, 0, 41])])
def test_pieces_of_a_large_row_major_matrix_equal_plain_indexing(dtype, rows):
    rng = np.random.default_rng(0)
    matrix, target = rng.random((7001, 150), dtype), rng.random(7001)
    columns = [*rng.permutation(150)[:140], -1]
    expected = np.column_stack([matrix, target])[rows][:, columns].T
    np.testing.assert_array_equal(Store(matrix, {-1: target}).gather(columns, rows), expected)


@pytest.mark.parametrize("n_rows", [1, 7, 8, 9, 64, 101])
def test_a_profile_holds_the_finite_ends_and_counts_the_rest(n_rows):
    rng = np.random.default_rng(n_rows)
    values = rng.choice([-np.inf, np.inf, NAN, -1.7e308, 1.7e308, 0, 2.5], (200, n_rows))
    values[:50] = rng.normal(size=(50, n_rows))
    finite = np.isfinite(values)
    expected = Profile(
        values.min(axis=1, where=finite, initial=np.inf),
        values.max(axis=1, where=finite, initial=-np.inf),
        *(x.sum(axis=1) for x in (np.isnan(values), values == -np.inf, values == np.inf)),
    )
    np.testing.assert_equal(vars(Profile.of(values)), vars(expected))


def test_a_large_matrix_has_one_profile_in_either_layout():
    rng = np.random.default_rng(0)
    matrix = rng.choice([-np.inf, np.inf, np.nan, *rng.normal(size=997)], (30_000, 37))
    matrix[:, 0], matrix[:, 1] = np.nan, 2
    by_rows, by_columns = (
        vars(as_table(np.array(matrix, order=order), Workers(1)).profile) for order in "CF"
    )
    np.testing.assert_equal(by_rows, by_columns)


@pytest.mark.parametrize("usual", [[0.5, NAN, 2.0], [3, 1, 2], [2**53 + 1, None, 2**53]])
def test_a_wide_frame_reads_as_its_columns_do_one_by_one(in_library, usual):
    dtype = "Int64" if None in usual else None
    columns = {f"x{j}": pd.Series(usual[j % 3 :] + usual[: j % 3], dtype=dtype) for j in range(70)}
    columns |= {"x3": ["b", "a", None], "x40": [True, False, True], "x69": [0.25, 0.5, 1.0]}
    frame = pd.DataFrame(columns)
    wide = as_table(in_library(frame), Workers())
    again = conform(in_library(frame), wide.schema, range(70), Workers(), "the test")
    for j, name in enumerate(frame):
        alone = as_table(in_library(frame[[name]]), Workers())
        assert wide.schema.kinds[j] == alone.schema.kinds[0]
        np.testing.assert_array_equal(wide.values([j]), alone.values([0]))
        np.testing.assert_array_equal(again.values([j]), alone.values([0]))


@pytest.fixture(scope="module")
def long_columns():
    """Enough cells for the compiled copy, in types that it takes and some that it leaves."""
    rng = np.random.default_rng(0)
    types = ["f8", "f4", "i8", "i4", "i1", "u2", ">f8"]
    vectors = {j: rng.normal(50, 10, 150_000).astype(dtype) for j, dtype in enumerate(types)}
    vectors[0][[5, 9, 140_000]] = NAN, np.inf, -np.inf
    return vectors | {7: np.arange(300_000.0)[::2], TARGET: rng.integers(3, size=150_000)}


def test_blocks_of_separate_columns_equal_their_slices_also_after_pickling(long_columns):
    store, columns = Store(None, dict(long_columns)), [7, 0, TARGET, 3, 1, 2, 4, 5, 6]
    for rows in slice(0, 11), slice(149_001, 150_000), slice(0, 150_000):
        expected = np.array([long_columns[column][rows] for column in columns], float)
        np.testing.assert_array_equal(store.gather(columns, rows), expected)
        store = pickle.loads(pickle.dumps(store))


@pytest.mark.parametrize("n_distinct", [20_000, 300])
def test_a_sample_is_the_distinct_rows_of_lowest_hash(n_distinct):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_distinct, 2))[np.arange(20_000) % n_distinct]
    table = as_table(X, Workers())
    hashes = row_hashes(table, [0, 1], 0)
    drawn = draw_sample(table, [0, 1], 200, 0).table
    assert row_hashes(drawn, [0, 1], 0).tolist() == sorted(set(hashes.tolist()))[:200]


def test_sparse_rows_hash_as_their_dense_form():
    X = np.random.default_rng(0).choice([0, 0, 0, 1.5, -2, NAN], size=(200, 12))
    dense, sparse = (as_table(x, Workers(), categorical=[3]) for x in (X, csr_array(X)))
    for columns in [9, 3, 0, 4], [3]:
        assert row_hashes(sparse, columns, 5).tolist() == row_hashes(dense, columns, 5).tolist()
