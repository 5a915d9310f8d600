import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression, Ridge

from roughcut.kernels import neighbours
from roughcut.kernels.hashing import hash_rows
from roughcut.kernels.workers import Workers
from roughcut.methods.auto.additive import AdditiveModel
from roughcut.methods.auto.features import Ranked, Terms
from roughcut.methods.auto.glm import weighted_products
from roughcut.methods.auto.rows import WeightedRows
from roughcut.sources.memory import as_table
from tests.naive import auto as naive

SEEDS = st.integers(0, 999)


def scene(seed, n_rows, decimals=1):
    """Rows with ties and far-placed missing values, padded as the kernels want them."""
    rng = np.random.default_rng(seed)
    places = np.round(rng.normal(size=(19, n_rows)), decimals)
    places[rng.random(places.shape) < 0.1] = 100
    groups = np.arange(n_rows) // rng.integers(1, max(min(n_rows, 4), 2))
    rows = np.column_stack([rng.uniform(0.5, 2, n_rows), np.sort(rng.integers(3, size=n_rows))])
    weights, caps = rng.uniform(0.2, 2, 3), np.array([9.0, 4, 2])
    padding = (0, -n_rows % 64)
    padded = np.float32(np.pad(places, ((0, 0), padding)))
    space = (
        padded[:3],
        np.float32(np.column_stack([weights, caps])),
        np.float32(np.pad(groups, padding, constant_values=-1)),
    )
    return space, padded[3:], np.float32(rows), naive.distances(places[:3], weights, caps, groups)


def drawn(space, n_rows, most):
    found, nearness = np.empty((n_rows, most), np.int32), np.empty((n_rows, most, 2), np.float32)
    lots = np.float32(np.arange(1, 2 * space[2].size + 1) * 0.6180339887 % 1)
    neighbours.draw_neighbours(*space, lots, np.arange(n_rows), found, nearness)
    return found, nearness


@given(SEEDS, st.sampled_from([5, 64, 150]), st.booleans())
def test_votes_with_candidates_match_the_dense_twin(seed, n_rows, by_class):
    space, candidates, rows, distance = scene(seed, n_rows)
    votes = np.empty((n_rows, 2, 4, 2, 16), np.float32)
    blocks = np.ascontiguousarray(candidates.T[None] * np.float32(0.3))
    caps = np.float32(np.append(np.full(16, 0.6), np.zeros(16)))
    neighbours.vote_with_candidates(
        blocks, caps, rows, by_class, np.arange(n_rows), *drawn(space, n_rows, 200), votes
    )
    base = naive.soft_weights(distance) * rows[:, 0]
    outcomes = rows[:, 1] == rows[:, 1, None] if by_class else rows[:, 1]
    np.testing.assert_allclose(votes[:, 1, 0, 0, 0], base.sum(axis=1), rtol=0.2)
    for lane in (0, 15):
        own = blocks[0, :n_rows, lane]
        for step, power in enumerate((4, 8, 16, 32)):
            weights = base * (1 - np.minimum((own[:, None] - own) ** 2, 0.6)) ** power
            expected = np.column_stack([weights.sum(axis=1), (weights * outcomes).sum(axis=1)])
            np.testing.assert_allclose(votes[:, 0, step, :, lane], expected, rtol=0.2, atol=0.1)


def test_a_bounded_draw_of_neighbours_weighs_as_all_of_them():
    def totals(most):
        found, nearness = drawn(scene(0, 1000)[0], 1000, most)
        return np.array([nearness[row, :count, 0].sum() for row, count in enumerate(found[:, -1])])

    ratios = totals(100) / totals(1026)
    assert ratios.mean() == pytest.approx(1, abs=0.01)
    assert 0 < ratios.std() < 0.1


@given(st.lists(st.sampled_from([-np.inf, -1.0, 0.0, 1.5, np.inf, np.nan]), min_size=1))
def test_ranks_match_scipy(values):
    column = np.array(values)
    ranked = Ranked.of(as_table(column[:, None], Workers()), np.arange(1))
    present = ~np.isnan(column)
    expected = np.zeros(column.size)
    expected[present] = (2 * rankdata(column[present]) - 1) / max(present.sum(), 1) - 1
    np.testing.assert_allclose(ranked.ranks[0], expected, atol=1e-6)


@given(
    st.lists(st.tuples(*[st.sampled_from([0.0, -0.0, 1.0, 2.0, np.nan, -np.nan])] * 3), min_size=1)
)
def test_rows_hash_alike_exactly_when_they_are_alike(rows):
    hashes = np.zeros(len(rows), np.uint64)
    hash_rows(
        np.array(rows).T.copy(),
        np.random.default_rng(0).integers(2**64, size=3, dtype=np.uint64),
        hashes,
    )
    plain = np.nan_to_num(rows, nan=9)
    np.testing.assert_array_equal(hashes[:, None] == hashes, (plain[:, None] == plain).all(axis=2))


def model_of(n_classes, n_rows=300):
    rng = np.random.default_rng(n_classes)
    X = rng.normal(size=(6, n_rows))
    X[4] += X[0]
    y = X[0] - X[1] + X[4] / 2 + rng.normal(size=n_rows)
    y = np.digitize(y, [-1, 1, 2][: n_classes - 1]) if n_classes else (y - y.mean()) / y.std()
    data = WeightedRows(y.astype(float), n_classes, np.ones(n_rows), np.arange(n_rows), False)
    return AdditiveModel(Terms(np.float32(X), np.array([0, 1, 2, 3, 6])), data), X, y


def library_predictions(n_classes, X, y, new):
    if not n_classes:
        return Ridge().fit(X.T, y).predict(new.T)[None]
    return (
        LogisticRegression(alpha=4 if n_classes == 2 else 1, tol=1e-8)
        .fit(X.T, y)
        .predict_proba(new.T)
        .T[int(n_classes == 2) :]
    )


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_fits_match_scikit_learn(n_classes):
    model, X, y = model_of(n_classes)
    fit = model.state((0, 1, 2)).fit
    np.testing.assert_allclose(
        fit.predictions, library_predictions(n_classes, X[:3], y, X[:3]), atol=0.03
    )


def test_the_exact_gain_is_the_score_test():
    model, X, y = model_of(2)
    state = model.state((0, 1))
    expected = naive.score_statistic(state.fit.design, X[3:], y, state.fit.predictions[0])
    gain = model.gains(state, np.array([2, 3])).gain[1]
    assert 2 * 300 * gain + 3 == pytest.approx(expected, abs=0.3)
    assert model.rough_gains(state).gain[3] == pytest.approx(gain, rel=0.3)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_a_fit_on_many_rows_ends_at_the_optimum_from_any_start(n_classes):
    model, X, y = model_of(n_classes, 6000)
    expected = library_predictions(n_classes, X[:3], y, X[:3])
    for near in (None, model.state((0, 1, 2, 3)), model.state((3, 2))):
        fit = model.state((0, 1, 2), near).fit
        np.testing.assert_allclose(fit.predictions, expected, atol=0.02)
        hessians = [(fit.design * x) @ fit.design.T for x in fit.curvature]
        np.testing.assert_allclose(fit.hessian, hessians, atol=5, rtol=0.02)


@given(SEEDS, st.sampled_from([1, 17, 1500]), st.integers(1, 14), st.integers(1, 7))
def test_weighted_products_match_their_formula(seed, n_rows, n_left, n_right):
    rng = np.random.default_rng(seed)
    left, right, weights = (rng.random((n, n_rows), np.float32) for n in (n_left, n_right, 3))
    weights[0] *= rng.random(n_rows) < 0.1
    for other in (right, None):
        expected = np.einsum("kr,ir,jr->kij", weights, left, left if other is None else other)
        np.testing.assert_allclose(weighted_products(weights, left, other), expected, rtol=1e-3)
