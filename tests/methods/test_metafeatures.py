import narwhals as nw
import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_rel
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.pipeline import make_pipeline

from roughcut import (
    InformationSelector,
    InputError,
    MetafeatureSelector,
    RoughcutWarning,
    metafeatures,
)
from roughcut.methods.metafeature import correlation, measure, median
from roughcut.methods.metafeature.greedy import QUARTILES, choose_metafeatures, code_table
from tests.naive import metafeatures as naive
from tests.paths import EXAMPLES

NAMES = ["skew", "kurtosis", "cv", "entropy", "correlation"]
WINE, WDBC = load_wine().data, load_breast_cancer().data


def scores_of(X, **options):
    return metafeatures(X, **options).drop("column").to_numpy()


def awkward_columns(n_rows):
    rng = np.random.default_rng(n_rows)
    normal, alternate = rng.normal(size=n_rows), np.arange(n_rows) % 2
    return np.column_stack(
        [
            normal,
            np.exp(9 * normal),
            -np.exp(rng.normal(size=n_rows)),
            alternate,
            alternate * 50 + rng.random(n_rows),
            rng.integers(5, size=n_rows),
            np.sort(rng.random(n_rows)),
            np.where(np.arange(n_rows) == 1, 1e30, rng.normal(size=n_rows)),
            np.maximum(normal - 0.3, 0),
        ]
    )


@pytest.mark.parametrize("tiled", [False, True])
@pytest.mark.parametrize("missing", [0, 0.4])
@pytest.mark.parametrize("n_rows", [30, 31, 20_000])
def test_metafeatures_match_their_definitions(n_rows, missing, tiled, monkeypatch):
    monkeypatch.setattr(median, "_MOST_SORTED", 12)
    if tiled:
        monkeypatch.setattr(correlation, "_TILE", 4)
        monkeypatch.setattr(measure, "_GROUP_COLUMNS", 5)
    X = awkward_columns(n_rows)
    X[:, :5][np.random.default_rng(1).random((n_rows, 5)) < missing] = np.nan
    X[:2, 0] = [np.inf, -np.inf] if missing else X[:2, 0]
    np.testing.assert_allclose(scores_of(X), naive.metafeatures(X), rtol=1e-8, atol=1e-10)


@pytest.mark.usefixtures("eager_threads")
def test_threads_change_no_digit():
    X = awkward_columns(80_000)
    np.testing.assert_array_equal(scores_of(X, n_jobs=1), scores_of(X, n_jobs=2))


def test_a_huge_mean_or_range_changes_nothing():
    X = np.random.default_rng(0).integers(-500, 500, size=(300, 3)).astype(float)
    for moved in (X / 1024 + 2.0**40, X * 2.0**1015, X * 2.0**-1060):
        np.testing.assert_allclose(scores_of(moved), scores_of(X), rtol=1e-12)


def test_other_columns_are_reported_as_not_scored(raw_table, in_library):
    data = in_library(raw_table[0].assign(flat=3.0))
    found = metafeatures(data)
    assert type(found) is type(data)
    found = nw.from_native(found)
    assert found.columns == ["column", *NAMES]
    assert found["column"].to_list() == [*raw_table[0], "flat"]
    assert found.drop_nulls()["column"].to_list() == [
        "row",
        "income",
        "plan_code",
        "spend",
        "noise",
    ]


@pytest.mark.parametrize(
    ("X", "medians", "by_mean", "mvs", "codes", "chosen"),
    [
        (
            WINE,
            [0.302125926763, 0.679249453803, 0.499876735960, 2.234323640876, 0.300174284191],
            0.484680673435,
            73.546306040508,
            "LL LL LM LM WC",
            ["correlation"],
        ),
        (
            WDBC,
            [1.410088587496, 2.964548135731, 0.721721988155, 2.466932459693, 0.421566140648],
            0.623221733180,
            311.000849868140,
            "HH HH HM HM SC",
            ["skew", "kurtosis", "correlation"],
        ),
    ],
)
def test_wine_and_wdbc_give_the_papers_medians_and_codes(X, medians, by_mean, mvs, codes, chosen):
    assert np.median(scores_of(X), axis=0) == pytest.approx(medians, abs=1e-11)
    greedy = MetafeatureSelector.as_published(metafeature="greedy").fit(X)
    assert list(greedy.medians_.values()) == pytest.approx(medians[:4], abs=1e-11)
    assert greedy.mvs_ == pytest.approx(mvs, abs=1e-10)
    assert (" ".join(greedy.codes_.values()), greedy.metafeatures_) == (codes, chosen)
    assert [name for name, alpha in greedy.subsets(X) if alpha == 0.1] == chosen
    ranked = MetafeatureSelector("cv", cv_center="mean").fit(X).explain()
    assert ranked["score"].median() == pytest.approx(by_mean, abs=1e-11)


@pytest.mark.parametrize(
    ("name", "wine", "wdbc"),
    [
        ("skew", [4, 1, 9, 12], [13, 16, 19, 12, 10, 14, 18, 15]),
        ("kurtosis", [4, 11, 2, 6], [13, 16, 19, 12, 10, 14, 18, 11]),
        ("cv", [2, 3, 0, 5], [4, 8, 24, 21, 1, 28, 0, 17]),
        ("entropy", [4, 2, 3, 1], [13, 16, 19, 12, 10, 14, 18, 23]),
        ("correlation", [2, 4, 9, 0], [11, 18, 14, 1, 21, 19, 28, 24]),
    ],
)
def test_the_fifteen_subsets_drop_the_worked_columns(name, wine, wdbc):
    for X, worst, counts in ((WINE, wine, (2, 3, 4)), (WDBC, wdbc, (3, 6, 8))):
        subsets = MetafeatureSelector.as_published(name).subsets(X)
        assert len(subsets) == 15
        assert (
            MetafeatureSelector.as_published(name, 0).fit(X).selected_[::-1][: len(worst)] == worst
        )
        for alpha, count in zip((0.1, 0.2, 0.25), counts, strict=True):
            kept = MetafeatureSelector.as_published(metafeature=name, alpha=alpha).fit(X).selected_
            assert set(range(X.shape[1])) - set(kept) == set(worst[:count])
            assert subsets[name, alpha] == kept


def test_feg_drops_by_mean_rank_and_takes_other_weights():
    ranks = pd.DataFrame(scores_of(WDBC)[:, [0, 1, 4]] * [1, 1, -1]).rank().mean(axis=1)
    greedy = MetafeatureSelector.as_published("greedy").fit(WDBC)
    assert greedy.selected_ == np.argsort(ranks, kind="stable")[:22].tolist()
    greedy.set_params(mvs_weights=[30] * 10).fit(WDBC)
    assert (greedy.mvs_, greedy.metafeatures_) == (30, ["skew", "kurtosis"])


def test_the_printed_medians_give_the_quartiles_and_all_codes_of_table_4():
    printed = pd.read_csv(EXAMPLES / "metafeatures-21.csv")
    for name, quartiles in QUARTILES.items():
        assert printed[name].quantile([0.25, 0.5, 0.75]).tolist() == pytest.approx(quartiles)
    codes = [code_table(row, row["mvs"]) for row in printed.to_dict("records")]
    assert [list(x.values()) for x in codes] == printed.filter(like="code_").to_numpy().tolist()
    tiers = [{x[name] for name in choose_metafeatures(x)} for x in codes]
    assert sum(tier <= {"HH", "SC"} for tier in tiers) == 15
    assert sum(tier <= {"HM", "WC"} for tier in tiers) == 5
    assert sum(len(choose_metafeatures(x)) == 5 for x in codes) == 1


def test_the_printed_purities_give_the_t_tests_of_table_5():
    purities = pd.read_csv(EXAMPLES / "metafeature-purity.csv")
    expected = pd.read_csv(EXAMPLES / "metafeature-t-tests.csv")
    assert len(expected) == 15
    for name, alpha, t, p, record in expected.itertuples(index=False):
        own = purities[purities["metafeature"] == name]
        full, subset = own["all_features"], own[f"alpha_{alpha:.2f}"]
        assert tuple(ttest_rel(full, subset)) == pytest.approx((t, p), abs=1e-8)
        assert f"{sum(subset > full)}-{sum(subset == full)}-{sum(subset < full)}" == record


@pytest.mark.parametrize("share", [0.5, 0.3, 0.15])
def test_a_bimodal_column_is_kept_by_default_and_dropped_first_by_the_paper(share):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 7))
    X[:, 3] += 20 * (rng.random(2000) < share)
    assert MetafeatureSelector().fit(X).selected_[0] == 3
    assert MetafeatureSelector.as_published("kurtosis", 0).fit(X).selected_[-1] == 3


def test_the_default_is_signed_kurtosis_and_outliers_are_no_mode():
    X = np.vstack([WINE, WINE[0] * np.where(np.arange(13) == 5, 1e6, 1)])
    kurtosis = pd.DataFrame(X).kurt()
    assert MetafeatureSelector().fit(X).selected_ == np.argsort(kurtosis)[:9].tolist()
    assert kurtosis.idxmax() == 5


def test_the_count_ignores_constants_and_rounding_and_ties_drop_the_later():
    X = np.random.default_rng(0).normal(size=(50, 25))
    assert len(MetafeatureSelector(alpha=0.28).fit(np.c_[X, np.ones((50, 9))]).selected_) == 18
    assert len(MetafeatureSelector(alpha=1).fit(X).selected_) == 1
    for name in [*NAMES, "greedy"]:
        assert MetafeatureSelector(name).fit(X[:, :1]).selected_ == [0]
        assert MetafeatureSelector.as_published(name, 0.5).fit(X[:, [0] * 4]).selected_ == [0, 1]


def test_a_raw_table_keeps_what_is_not_scored(raw_table):
    frame = raw_table[0]
    selector = MetafeatureSelector().fit(frame)
    found = selector.explain().set_index("column")
    assert found["reason"].value_counts()[["selected", "over_limit"]].tolist() == [5, 1]
    assert selector.selected_[2:] == ["joined", "member", "plan"]
    assert found.loc["plan", "note"] == "Not scored: it is not a number. It is kept."
    assert MetafeatureSelector().fit(frame.iloc[:, ::-1]).selected_ == selector.selected_
    worst = found["reason"].eq("over_limit").idxmax()
    forced = MetafeatureSelector(keep=worst).fit(frame).selected_
    assert (forced[0], len(forced)) == (worst, 5)
    for size in range(8):
        assert len(MetafeatureSelector(n_features=size).fit(frame).selected_) == min(size, 6)
    assert len(MetafeatureSelector(alpha=1, min_features=5).fit(frame).selected_) == 5
    with pytest.warns(RoughcutWarning, match="No column could be scored"):
        assert MetafeatureSelector().fit(frame[["plan"]]).selected_ == ["plan"]


def test_it_chains_before_another_selector():
    X, y = load_wine(return_X_y=True, as_frame=True)
    chain = make_pipeline(MetafeatureSelector(), InformationSelector(n_features=3))
    assert set(chain.fit_transform(X, y)) < set(chain[0].selected_)
    assert chain[1].n_features_in_ == 9


@pytest.mark.parametrize(
    "option", [{"metafeature": "mean"}, {"alpha": 25}, {"cv_center": 0}, {"mvs_weights": [1, 2]}]
)
def test_a_bad_option_is_named(option):
    with pytest.raises(InputError, match=f"{next(iter(option))} must be"):
        MetafeatureSelector(**option).fit(WINE)


def test_the_command_needs_no_target_and_carries_one_along(cli, tmp_path):
    frame, path = load_wine(as_frame=True).frame, tmp_path / "wine.csv"
    frame.to_csv(path, index=False)
    command = ["select", path, "--method", "metafeature", "--json"]
    assert cli(*command).json["selected"] == MetafeatureSelector().fit(frame).selected_
    found = cli(*command, "-t", "target", "--as-published", "-o", tmp_path / "out.csv").json
    assert found["details"]["metafeatures"] == ["correlation"]
    assert set(pd.read_csv(tmp_path / "out.csv")) == {*found["selected"], "target"}
    found = cli(*command, "-t", "target", "--metafeature", "cv", "--alpha", 0.1).json
    assert [x["column"] for x in found["columns"] if not x["kept"]] == list(frame)[2:4]


def test_too_many_columns_to_correlate_are_refused_with_their_pairs():
    X = np.random.default_rng(0).normal(size=(3, 100_001))
    with pytest.raises(InputError, match="100,001 columns takes 5,000,050,000 pairs"):
        metafeatures(X)
