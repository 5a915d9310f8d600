import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine, make_classification

from roughcut import (
    FuzzyCMeans,
    FuzzyRoughSelector,
    InputError,
    RoughcutWarning,
    dependency,
    lower_approximation,
    positive_region,
    upper_approximation,
)
from roughcut.measures import fuzzy_regions
from tests.naive import rough as naive
from tests.paths import EXAMPLES

SIX = pd.read_csv(EXAMPLES / "fuzzy-rough-six.csv")
PAPER_FCM = {"relation": "fcm", "c": 2, "a": 0.001, "membership": "largest"}
RULES = ["full", "gap", "gap_drop", "gain", "gain_drop"]
RELATIONS = [
    {"relation": "triangular"},
    {"relation": "linear"},
    {"relation": "gaussian"},
    {"relation": "fcm", "c": 3, "a": 0.5, "b": 0.2},
    {"relation": "fcm", "c": 2, "a": 2.0},
    PAPER_FCM | {"a": 0.05, "b": 0.1},
]
published = FuzzyRoughSelector.as_published


def path_of(fitted):
    return [fitted.result_.verdicts[column].score for column in fitted.result_.kept]


def messy(n_rows, seed=0):
    """Numbers with ties, missing values and an infinity; column 0 is nominal."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 10))
    X[:, 0], X[:, 1] = rng.integers(3, size=n_rows), X[:, 1].round()
    numeric = X[:, 0] + X[:, 2] + X[:, 3] + rng.normal(size=n_rows)
    X[rng.random(n_rows) < 0.1, 2], X[0, 4], X[-1] = np.nan, np.inf, X[-2]
    return X, numeric


def matrices_of(X, options):
    nominal = naive.similarity(X[:, 0], "nominal")
    return [nominal, *(naive.similarity(x, **options) for x in X.T[1:])]


@pytest.mark.parametrize(
    ("columns", "frfs", "c_frfs"),
    [
        ("a", 0.100200602007, 0.283607769247),
        ("b", 0.359721539418, 0.461722888965),
        ("c", 0.407788077752, 0.483810865260),
        ("ac", 0.550100301004, 0.630510437055),
        ("bc", 1, 0.982947446610),
        ("ab", 1, 0.776374886800),
        ("abc", 1, 0.996878706305),
    ],
)
def test_the_worked_dependencies(columns, frfs, c_frfs):
    assert dependency(SIX, "q", [*columns], relation="triangular") == pytest.approx(frfs, abs=1e-11)
    assert dependency(SIX, "q", [*columns], **PAPER_FCM) == pytest.approx(c_frfs, abs=1e-6)


def test_the_worked_approximations():
    how = {"columns": ["a"], "relation": "triangular"}
    pos = 0.300601806021
    np.testing.assert_allclose(positive_region(SIX, "q", **how), [0, 0, pos, pos, 0, 0], atol=1e-11)
    lower = lower_approximation(SIX, SIX.q == 1, **how)
    np.testing.assert_allclose(lower, [0, 0, pos, 0, 0, 0], atol=1e-11)


@pytest.mark.parametrize(
    ("method", "expected"),
    [("frfs", ["cb", "cb", "c", "cb", "cb"]), ("c-frfs", ["cba", "cb", "c", "cba", "cb"])],
)
def test_the_worked_selections(method, expected):
    assert ["".join(published(method, stop=x).fit(SIX, "q").selected_) for x in RULES] == expected
    assert published(method).fit(SIX, "q").selected_ == ["c", "b"]


def test_the_worked_clusters():
    fits = [FuzzyCMeans().fit(SIX[[name]]) for name in "abc"]
    centers = [
        [-0.367219574802, 0.232990965436],
        [-0.323355222659, 0.107156102840],
        [-0.410956944805, -0.024572591372],
    ]
    np.testing.assert_allclose([fit.cluster_centers_[:, 0] for fit in fits], centers, atol=1e-8)
    largest = np.column_stack([fit.membership_.max(axis=1) for fit in fits])
    np.testing.assert_allclose(largest[2], [0.984343364354, 0.977670734519, 0.860369671249], 1e-8)
    printed = pd.read_csv(EXAMPLES / "fuzzy-rough-printed-memberships.csv")
    np.testing.assert_allclose(largest[printed.true_object - 1], printed[[*"abc"]], atol=0.0015)


def test_the_iris_and_wine_reducts():
    iris, wine = load_iris(return_X_y=True), load_wine(return_X_y=True)
    iris[0][[34, 37]] = [4.9, 3.1, 1.5, 0.1]  # as UCI has these two rows
    assert published("frfs").fit(*iris).selected_ == [3, 2, 0, 1]
    assert published("t-frfs").fit(*iris).selected_ == [3, 2, 0]
    assert published("c-frfs", stop="gain").fit(*iris).selected_ == [3, 2, 1, 0]
    assert published("t-frfs").fit(*wine).selected_ == [12, 9, 6, 10]
    assert published("c-frfs", stop="gain").fit(*wine).selected_ == [6, 12, 2]
    gammas = [0.17965269, 0.69103748, 0.93398097, 0.99269083, 1]
    np.testing.assert_allclose(path_of(published("frfs").fit(*wine)), gammas, atol=1e-8)
    sizes = [
        published("c-frfs", a=a, stop="gap").fit(*wine).selected_ for a in (1e-4, 0.01, 0.1, 1)
    ]
    assert list(map(len, sizes)) == [2, 4, 7, 13]


def test_frfs_picks_what_fuzzy_rough_learn_and_roughsets_pick():
    X, y = make_classification(500, 30, n_informative=10, n_redundant=10, random_state=0)
    assert set(published("frfs").fit(X, y).selected_) == {1, 4, 9, 13, 15, 25}


@pytest.mark.parametrize("t_norm", ["lukasiewicz", "min", "product"])
@pytest.mark.parametrize("options", RELATIONS, ids=str)
def test_selections_equal_the_dense_twin(options, t_norm):
    X, numeric = messy(70)
    matrices = matrices_of(X, options)
    alike = naive.similarity(numeric, options["relation"].replace("fcm", "triangular"))
    classes = np.digitize(numeric, [0, 2])
    for y, decision, implicator in [
        (classes, classes[:, None] == classes, "lukasiewicz"),
        (numeric, alike, "lukasiewicz"),
        (numeric, alike, "kleene_dienes"),
    ]:
        kept, gammas = naive.fuzzy_search(matrices, decision, t_norm, "full", implicator)
        fitted = published(t_norm=t_norm, implicator=implicator, categorical=[0], **options)
        assert fitted.fit(X, y).selected_ == kept
        np.testing.assert_allclose(path_of(fitted), gammas, atol=1e-7)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("seed", range(6))
def test_rules_equal_the_twin_on_plateaus_and_inconsistent_rows(seed, rule):
    rng = np.random.default_rng(seed)
    X = rng.integers(2 + seed, size=(90, 5)).astype(float)
    y = (X[:, 1] + X[:, 3] + (rng.random(90) < 0.1)) % (2 + seed)
    matrices = [naive.similarity(x, "triangular") for x in X.T]
    expected = naive.fuzzy_search(matrices, y[:, None] == y, "lukasiewicz", rule)[0]
    assert published(stop=rule).fit(X, y).selected_ == expected


def test_a_tree_for_each_candidate_and_one_for_all_equal_the_twin(monkeypatch):
    X, numeric = messy(200)
    monkeypatch.setattr(fuzzy_regions, "_TRIAL_ROWS", 2)
    X, y = X[:, [0, 1, 5]].round(1), numeric > 1
    kept, gammas = naive.fuzzy_search(matrices_of(X, RELATIONS[0]), y[:, None] == y, "lukasiewicz")
    for work in (1, 1e9):
        monkeypatch.setattr(fuzzy_regions, "_WORK_TO_BUILD", work)
        fitted = published(categorical=[0]).fit(X, y)
        assert fitted.selected_ == kept
        np.testing.assert_allclose(path_of(fitted), gammas, atol=1e-12)


@pytest.mark.parametrize("implicator", ["lukasiewicz", "kleene_dienes"])
@pytest.mark.parametrize("options", RELATIONS, ids=str)
def test_approximations_of_a_fuzzy_set_equal_their_definitions(options, implicator):
    X, numeric = messy(400)
    X, concept = X[:, :4], 1 / (1 + np.exp(-numeric))
    alike = naive.combine(matrices_of(X, options), "product", 400)
    how = options | {"t_norm": "product", "implicator": implicator, "categorical": [0]}
    lower = naive.imply(alike, concept, implicator).min(axis=1)
    both = naive.combine([alike, concept], implicator.replace("kleene_dienes", "min"), 400)
    np.testing.assert_allclose(lower_approximation(X, concept, **how), lower, atol=1e-7)
    np.testing.assert_allclose(upper_approximation(X, concept, **how), both.max(axis=1), atol=1e-7)


@pytest.mark.parametrize("branch", [64, 1 << 14])
def test_a_tree_of_several_levels_finds_every_nearest_row(branch, monkeypatch):
    monkeypatch.setattr(fuzzy_regions, "_BRANCH", branch)
    X, y = make_classification(2500, 4, random_state=0)
    Z = X / X.std(axis=0, ddof=1)
    nearest = [
        np.abs(Z[y != own] - z).sum(axis=1).min(initial=1) for z, own in zip(Z, y, strict=True)
    ]
    np.testing.assert_allclose(positive_region(X, y, relation="triangular"), nearest, atol=1e-12)


def test_whole_membership_vectors_separate_what_the_largest_folds():
    X, y = np.array([[0, 1, 2, 8, 9, 10]]).T, [0, 0, 0, 1, 1, 1]
    assert dependency(X, y, **PAPER_FCM) == pytest.approx(0, abs=1e-9)
    assert dependency(X, y, relation="triangular") == 1
    assert dependency(X, y, relation="fcm") > 0.9
    with pytest.warns(RoughcutWarning, match="6 rows are too few"):
        assert FuzzyRoughSelector("fcm").fit(X, y).selected_ == [0]


def test_the_scale_of_a_column_changes_nothing():
    X, y = load_wine(return_X_y=True)
    scaled = X * np.logspace(-300, 300, 13)
    assert published().fit(scaled, y).selected_ == published().fit(X, y).selected_


@pytest.mark.parametrize(
    "options", [{"relation": "cubic"}, {"t_norm": "max"}, {"stop": "soon"}, {"a": 0}, {"c": 1}]
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InputError, match=f"^{next(iter(options))} must be"):
        FuzzyRoughSelector(**options).fit(SIX, "q")


def test_a_rule_may_be_spelled_with_a_comma():
    X, y = load_wine(return_X_y=True)
    spelled, named = (FuzzyRoughSelector(stop=x).fit(X, y) for x in ("gap, drop", "gap_drop"))
    assert spelled.selected_ == named.selected_


def test_a_tall_table_is_measured_on_a_sample_in_any_order_and_keeps_its_rare_class(monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(6000, 5)), np.arange(6000) < 60
    X[y, 1:3] += [2, 3]
    whole = FuzzyRoughSelector().fit(X, y)
    monkeypatch.setattr("roughcut.methods.rough.fuzzy._MOST_MEASURED_ROWS", 500)
    order = rng.permutation(6000)
    sampled, shuffled = (FuzzyRoughSelector().fit(X[x], y[x]) for x in (slice(None), order))
    assert sorted(sampled.selected_) == sorted(whole.selected_) == [1, 2]
    assert shuffled.dependency_ == pytest.approx(sampled.dependency_)
    assert "on a sample of 500 rows" in sampled.result_.notes[1]
    published = FuzzyRoughSelector.as_published(n_features=1).fit(X, y)
    assert "sample" not in " ".join(published.result_.notes)
