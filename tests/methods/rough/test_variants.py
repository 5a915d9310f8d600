"""Variable precision, OWA weights, the paper's other implicators and the user's own relations."""

import numpy as np
import pytest
from sklearn.datasets import load_wine

from roughcut import (
    FuzzyCMeans,
    FuzzyRoughSelector,
    InputError,
    ReductSelector,
    dependency,
    load,
    lower_approximation,
    positive_region,
    upper_approximation,
)
from tests.methods.rough.test_fuzzy import RELATIONS, matrices_of, messy, path_of, published
from tests.naive import rough as naive


def mislabelled(n_rows=600):
    """The class is column 0 XOR column 1, but for one row in 25."""
    X = np.random.default_rng(0).integers(2, size=(n_rows, 16))
    return X, X[:, 0] ^ X[:, 1] ^ (np.arange(n_rows) % 25 == 0)


@pytest.mark.parametrize("precision", [0.51, 0.6, 2 / 3, 0.75, 1])
def test_variable_precision_equals_its_definition(precision):
    rng = np.random.default_rng(0)
    X, y = rng.integers(3, size=(120, 3)), rng.choice(3, 120, p=[0.2, 0.6, 0.2])
    shares = np.array([np.mean(y[(row == X).all(axis=1)] == 1) for row in X])
    how = {"precision": precision}
    assert positive_region(X, y, **how).tolist() == naive.settled(X, y, range(3), precision)
    np.testing.assert_array_equal(lower_approximation(X, y == 1, **how), shares >= precision)
    np.testing.assert_array_equal(
        upper_approximation(X, y == 1, **how), shares > 1 - precision + 1e-9
    )


@pytest.mark.parametrize("search", ["greedy", "exact"])
@pytest.mark.parametrize("measure", ["entropy", "positive_region", "relative_dependency"])
def test_variable_precision_bears_mislabelled_rows(measure, search):
    X, y = mislabelled()
    X, y = X[:, :12], y | X[:, 0]
    assert len(ReductSelector.as_published(measure).fit(X, y).selected_) > 8
    loose = ReductSelector.as_published(measure, precision=0.85, search=search).fit(X, y)
    assert sorted(loose.selected_) == [0, 1]
    assert (loose.dependency_, loose.full_dependency_) == pytest.approx(
        (1, np.mean(naive.settled(X, y, range(12), 0.85)))
    )


@pytest.mark.parametrize("kind", [ReductSelector, FuzzyRoughSelector])
def test_a_result_states_its_dependency_beside_that_of_all_columns(kind):
    X, y = mislabelled()
    early, full = kind().fit(X, y), kind(stop="full").fit(X, y)
    assert early.dependency_ == pytest.approx(dependency(X, y, early.selected_))
    assert early.full_dependency_ == pytest.approx(dependency(X, y))
    assert early.dependency_ < full.dependency_ == pytest.approx(early.full_dependency_)
    assert "approximate reduct. For an exact one, set stop=full." in " ".join(early.result_.notes)
    assert "approximate" not in " ".join(full.result_.notes)


@pytest.mark.parametrize("implicator", ["lukasiewicz", "kleene_dienes", "zadeh", "mamdani"])
@pytest.mark.parametrize("options", RELATIONS[::2], ids=str)
@pytest.mark.parametrize(("owa", "weights"), [(1, [1]), (3, [3, 2, 1]), ([1, 0, 5], [1, 0, 5])])
def test_soft_approximations_equal_their_definitions(owa, weights, options, implicator):
    X, numeric = messy(150)
    X, concept = X[:, :3], 1 / (1 + np.exp(-numeric))
    X[:9], concept[:9] = X[9], concept[9]
    alike = naive.combine(matrices_of(X, options), "min", 150)
    how = options | {"t_norm": "min", "implicator": implicator, "categorical": [0], "owa": owa}
    lower = naive.soft_least(naive.imply(alike, concept, implicator), weights)
    both = naive.combine([alike, concept], implicator if implicator[0] == "l" else "min", 150)
    np.testing.assert_allclose(lower_approximation(X, concept, **how), lower, atol=1e-7)
    np.testing.assert_allclose(
        upper_approximation(X, concept, **how), -naive.soft_least(-both, weights), atol=1e-7
    )


@pytest.mark.parametrize("numeric_target", [False, True])
@pytest.mark.parametrize(("implicator", "owa"), [("lukasiewicz", [3, 2, 1]), ("zadeh", [1])])
def test_soft_selections_equal_the_dense_twin(implicator, owa, numeric_target):
    X, numeric = messy(90)
    y = numeric if numeric_target else numeric > 1
    decision = naive.similarity(y.astype(float), "triangular" if numeric_target else "nominal")
    matrices = matrices_of(X, RELATIONS[0])
    kept, gammas = naive.fuzzy_search(matrices, decision, "lukasiewicz", "full", implicator, owa)
    fitted = published(implicator=implicator, owa=owa, categorical=[0]).fit(X, y)
    assert fitted.selected_ == kept
    np.testing.assert_allclose(path_of(fitted), gammas, atol=1e-9)


def test_a_relation_given_as_a_function_equals_the_same_by_name(tmp_path):
    X, y = messy(90)
    given = FuzzyRoughSelector(
        lambda x, y: np.maximum(0, 1 - abs(x - y) / y.std(ddof=1)), categorical=[0]
    ).fit(X, y)
    named = FuzzyRoughSelector(categorical=[0]).fit(X, y)
    assert given.selected_ == named.selected_
    np.testing.assert_allclose(path_of(given), path_of(named), atol=1e-12)
    given.save(tmp_path / "saved.json")
    assert load(tmp_path / "saved.json").dependency_ == given.dependency_


def test_partitions_compare_memberships_and_leave_other_columns_alone():
    X, numeric = messy(80)
    X, y = X[:, [2, 3]], numeric > 1
    sets = [(-np.inf, -np.inf, -1, 0), (-1, 0, 1), (0, 1, 2, 2)]
    x = X[:, 1]
    u = np.array([np.clip(-x, 0, 1), np.clip(1 - abs(x), 0, 1), np.clip(x, 0, 1) * (x <= 2)])
    own = 1 - abs(u[:, :, None] - u[:, None]).sum(axis=0) / 2
    matrices = [naive.similarity(X[:, 0], "triangular"), own]
    kept, gammas = naive.fuzzy_search(matrices, y[:, None] == y, "lukasiewicz")
    fitted = published(partitions={1: sets}).fit(X, y)
    assert fitted.selected_ == kept
    np.testing.assert_allclose(path_of(fitted), gammas, atol=1e-12)


@pytest.mark.parametrize("membership", ["vector", "largest"])
def test_partitions_take_the_place_of_clusters(membership):
    X, y = load_wine(return_X_y=True)
    clusters = FuzzyCMeans(3).fit(X[:, :1])
    sets = [lambda x, j=j: clusters.predict_proba(x[:, None])[:, j] for j in range(3)]
    how = {"relation": "fcm", "membership": membership}
    given = positive_region(X, y, [0], partitions={0: sets}, c=2, **how)
    np.testing.assert_allclose(given, positive_region(X, y, [0], **how), atol=1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"owa": 0}, "owa must be"),
        ({"owa": [0, 1]}, "owa must be"),
        ({"owa": "linear"}, "owa must be"),
        ({"implicator": "mamdani"}, "cannot choose"),
        ({"relation": lambda x, y: max(0, 1 - abs(x - y))}, "gets arrays.*raised"),
        ({"relation": lambda x, y: x - y}, "from 0 to 1"),
        ({"partitions": [1, 2]}, "partitions must be"),
        ({"partitions": {0: [(0, 1, 2), (3, 2, 1)]}}, "rising corners"),
        ({"partitions": {2: [np.exp, np.exp]}}, "from 0 to 1"),
        ({"partitions": {"age": [np.exp, np.exp]}}, "no column 'age'"),
        ({"partitions": {0: [np.exp, np.exp]}, "categorical": [0]}, "column of numbers"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(InputError, match=message):
        FuzzyRoughSelector(**options).fit(*messy(40))


def test_limits_and_options_of_the_other_kind_of_set_are_refused():
    X, y = mislabelled(20_000)
    with pytest.raises(InputError, match="at most 11,180 rows"):
        dependency(X, y, relation="linear", implicator="zadeh")
    with pytest.raises(InputError, match="precision needs relation='crisp'"):
        dependency(X, y, relation="linear", precision=0.9)
    with pytest.raises(InputError, match="precision must be above"):
        ReductSelector(precision=0.5).fit(X, y)
