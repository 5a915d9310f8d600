import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from roughcut import DivisiveClustering, InputError, RoughcutWarning
from roughcut.kernels.workers import Workers
from roughcut.methods.divisive.mixture import Mixture
from roughcut.methods.divisive.reassign import reassign
from roughcut.prepare.bins import fit_bins
from roughcut.prepare.counting.counts import code_rows
from roughcut.sources.memory import as_table
from tests.naive import clustering as naive
from tests.naive.classifiers import meets


def planted(n_rows, n_columns, shares, noise, levels=4):
    """Return rows that copy their cluster's pattern, but for a share of random cells."""
    rng = np.random.default_rng(1)
    y = rng.choice(len(shares), n_rows, p=np.divide(shares, sum(shares)))
    codes = rng.integers(levels, size=(len(shares), n_columns))[y]
    codes = np.where(rng.random(codes.shape) < noise, rng.integers(levels, size=codes.shape), codes)
    return pd.DataFrame("v" + codes.astype(str), dtype=object).add_prefix("c"), y


@pytest.fixture
def mixed():
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=400)
    frame = pd.DataFrame(
        {
            "plan": np.array(["a", "b", "c", "d"])[np.where(rng.random(400) < 0.1, 0, y)],
            "income": rng.normal(1000 * y, 300),
            "visits": rng.binomial(5, 0.1 + y / 4),
            "member": rng.random(400) < 0.1 + y / 4,
            "joined": pd.Timestamp("2020") + pd.to_timedelta(rng.poisson(20 + 20 * y), "D"),
        }
    )
    missing = rng.random((400, 2)) < 0.15
    frame[["plan", "income"]] = frame[["plan", "income"]].mask(missing)
    return frame, y


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "shares", "noise"),
    [
        (300, 8, [1, 1, 1], 0.1),
        (2000, 20, [1] * 12, 0.2),
        (2000, 12, [80, 10, 7, 3], 0.2),
        (12_000, 10, [4, 3, 2, 1], 0.2),
    ],
)
def test_planted_clusters_are_found_with_and_without_their_number(n_rows, n_columns, shares, noise):
    frame, y = planted(n_rows, n_columns, shares, noise)
    attainable = adjusted_rand_score(y, naive.likeliest(frame.T.to_numpy().tolist(), y.tolist()))
    for n_clusters in (len(shares), None):
        model = DivisiveClustering(n_clusters).fit(frame)
        assert model.n_clusters_ == len(shares)
        assert adjusted_rand_score(y, model.labels_) > attainable - 0.02 > 0.9
        np.testing.assert_array_equal(model.predict(frame), model.labels_)
        assert np.all(np.diff(np.bincount(model.labels_)) <= 0)


def test_columns_that_agree_exactly_are_a_cluster_and_no_copies():
    noise, y = planted(300, 4, [1, 1, 1], 1)
    model = DivisiveClustering().fit(noise.assign(x=y.astype(str), y=(-y).astype(str), z=y))
    assert adjusted_rand_score(y, model.labels_) == 1


def test_the_rule_is_the_question_that_parts_the_final_clusters_best():
    for seed in range(6):
        frame = planted(300, 8, [2, 1], 0.7)[0].sample(150, random_state=seed)
        model = DivisiveClustering(2).fit(frame)
        wrong = [np.sum((frame[x] == f"v{v}") != model.labels_) for x in frame for v in "0123"]
        assert model.n_moved_ == min(min(wrong), 150 - max(wrong))


def test_one_row_is_one_cluster():
    assert DivisiveClustering(2).fit_predict([["a"]]).tolist() == [0]


def test_noise_is_one_cluster():
    model = DivisiveClustering().fit(planted(1000, 10, [1], 1)[0])
    assert (model.rules_, model.labels_.max(), len(model.describe())) == (["all rows"], 0, 0)


def test_a_few_telling_columns_are_found_in_a_wide_table():
    telling, y = planted(150, 40, [1, 1, 1], 0.1)
    noise = np.random.default_rng(0).integers(4, size=(150, 600))
    model = DivisiveClustering(3).fit(np.c_[noise, telling.map(lambda x: int(x[1:]))])
    assert adjusted_rand_score(y, model.labels_) > 0.85
    assert all(branch.column >= 600 for branch in model.result_.tree)


@pytest.mark.parametrize("seed", range(4))
def test_the_first_split_says_most_about_the_other_columns(seed):
    codes = np.random.default_rng(seed).integers([2, 3, 4, 5], size=(70, 4))
    table = codes.T.tolist()
    labels = DivisiveClustering(2, reassign=False).fit_predict("v" + codes.astype(str))
    best = max(naive.information(table, [x == v for x in c]) for c in table for v in set(c))
    assert naive.information(table, labels.tolist()) == pytest.approx(best, abs=1e-3)


@pytest.mark.parametrize(("n_clusters", "levels"), [(3, 4), (18, 5), (3, 900)])
def test_a_round_of_reassignment_matches_its_definition(n_clusters, levels):
    frame, y = planted(600, 5, [1] * n_clusters, 0.7, levels)
    table = as_table(frame, Workers())
    coded = code_rows(table, fit_bins(table, np.arange(5), "frequency", None))
    found = reassign(Mixture(coded), y.astype(np.int32), y.astype(np.int32), n_clusters, 1)
    assert found.labels.tolist() == naive.likeliest(frame.T.to_numpy().tolist(), y.tolist())
    assert found.tally.sizes.tolist() == np.bincount(found.labels).tolist()


@pytest.mark.parametrize("options", [{}, {"reassign": False}, {"method": "mamd"}])
@pytest.mark.parametrize("n_clusters", [4, 25])
def test_rules_tree_traits_and_moved_rows_say_what_the_labels_show(mixed, n_clusters, options):
    frame = mixed[0]
    model = DivisiveClustering(n_clusters, **options).fit(frame)
    ruled = np.array([meets(frame, rule) for rule in model.rules_])
    assert np.all(ruled.sum(axis=0) == 1)
    assert model.n_moved_ == np.sum(ruled.argmax(axis=0) != model.labels_)
    assert (model.n_moved_ > 0) == model.reassign
    assert [x.size for x in model.result_.clusters] == np.bincount(model.labels_).tolist()
    above = [np.ones(len(frame), bool)]
    for branch in model.result_.tree:
        above[branch.depth + 1 :] = [above[branch.depth] & meets(frame, branch.condition)]
        assert branch.n_rows == above[-1].sum() > 0
        assert branch.label is None or np.array_equal(above[-1], ruled[branch.label])
    for trait in model.describe().itertuples():
        holds, inside = meets(frame, trait.condition), model.labels_ == trait.cluster
        assert (trait.share, trait.elsewhere) == pytest.approx(
            (holds[inside].mean(), holds[~inside].mean())
        )


def test_ordered_categories_are_split_in_their_order():
    size = pd.Categorical(["S", "M", "L", "XL"] * 5, ["S", "M", "L", "XL"], ordered=True)
    frame = pd.DataFrame({"size": size, "weight": [1, 1, 9, 9] * 5})
    assert sorted(DivisiveClustering(2).fit(frame).rules_) == ["size < L", "size >= L"]


def test_mixed_frames_of_any_library_are_screened_and_clustered(mixed, in_library):
    frame, y = mixed
    data = in_library(
        frame.assign(ref=[f"r{row}" for row in range(400)], site="x", wage=frame["income"])
    )
    model = DivisiveClustering(4).fit(data)
    assert adjusted_rand_score(y, model.labels_) > 0.75
    assert list(model.result_.set_aside) == ["ref", "site", "wage"]
    assert type(model.describe()) is type(data)
    again = pickle.loads(pickle.dumps(model)).predict(in_library(frame.iloc[:7, ::-1]))
    np.testing.assert_array_equal(again, model.labels_[:7])


def test_an_unseen_category_favours_no_cluster_and_is_not_a_missing_value():
    rows = [["red", "round"]] * 30 + [[None, "long"]] * 20 + [["red", "long"]]
    frame = pd.DataFrame(rows, columns=["colour", "shape"])
    new = pd.DataFrame(
        {"colour": ["blue", "blue", None, "blue"], "shape": ["round", "long", "flat", "flat"]}
    )
    assert DivisiveClustering(2).fit(frame).predict(new).tolist() == [0, 1, 1, 0]


@pytest.mark.usefixtures("eager_threads")
def test_the_order_of_rows_and_columns_and_threads_change_nothing():
    frame, _ = planted(30_000, 16, [1] * 5, 0.6)
    first = DivisiveClustering(5, n_jobs=1).fit(frame)
    second = DivisiveClustering(5, n_jobs=2).fit(frame.iloc[::-1, ::-1].assign(a=1))
    assert first.rules_ == second.rules_
    np.testing.assert_array_equal(first.labels_, second.labels_[::-1])
    assert "found on 4,096 of the rows" in first.result_.notes[0]


@pytest.mark.parametrize("method", ["information", "mmr"])
def test_every_distinct_row_can_be_a_cluster_however_rare_and_no_more(method):
    X = np.zeros((20_000, 3), int)
    X[:4] = [[1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0]]
    with pytest.warns(RoughcutWarning, match="Found 5 of 9 clusters"):
        model = DivisiveClustering(9, method=method).fit(X)
    assert np.bincount(model.labels_).tolist() == [19_996, 1, 1, 1, 1]
    np.testing.assert_array_equal(model.predict(X), model.labels_)
    with pytest.warns(RoughcutWarning, match="Found 1 of 2 clusters"):
        assert not DivisiveClustering(2, method=method).fit_predict(X[4:]).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 0}, "n_clusters must be"),
        ({"method": "kmodes"}, "method must be one of"),
        ({"exclude": ["c0", "c1"]}, "No column can group the rows"),
    ],
)
def test_bad_input_gets_one_clear_message(options, message):
    with pytest.raises(InputError, match=message):
        DivisiveClustering(**options).fit(planted(50, 2, [1, 1], 0.3)[0])


def test_the_command_prints_rules_and_writes_rows_as_they_came(cli, tmp_path):
    path, out = tmp_path / "in.csv", tmp_path / "out.csv"
    lines = ["007,[red]a,1.50"] * 6 + ["008,b\x1b,2.00"] * 5
    path.write_text("\n".join(["cluster,kind,price", *lines]))
    run = cli("cluster", path, "-k", 2, "--exclude", "cluster", "--output", out)
    assert run.status == 0
    assert "kind = [red]a" in run.out
    assert "\x1b" not in run.out
    assert out.read_text().splitlines() == [
        "cluster,kind,price,cluster_2",
        *(f"{line},{label}" for line, label in zip(lines, [0] * 6 + [1] * 5, strict=True)),
    ]
    found = cli("cluster", path, "-k", 3, "--method", "mmr", "--json").json
    assert [cluster["size"] for cluster in found["clusters"]] == [6, 5]
    assert found["warnings"] == [found["stop"]]
    assert cli("cluster", path, "--method", "best").status == 2
    assert cli("cluster", path, "-o", path).status == 2


@pytest.mark.parametrize("n_clusters", [1, 3])
def test_columns_of_many_rare_values_neither_make_clusters_nor_hide_them(n_clusters):
    frame, y = planted(3000, 8, [1] * n_clusters, 0.1)
    rare = np.random.default_rng(0).integers(500, size=(3000, 32))
    model = DivisiveClustering().fit(
        frame.join(pd.DataFrame("v" + rare.astype(str)).add_prefix("r"))
    )
    assert model.n_clusters_ == n_clusters
    assert adjusted_rand_score(y, model.labels_) > 0.95


def test_rare_labels_are_named_in_the_rules_but_not_in_a_pickle():
    model = DivisiveClustering(2).fit([["fur", "milk"]] * 6 + [["scales", "eggs"]] * 2)
    assert model.rules_[1] in ("x0 = scales", "x1 = eggs")
    assert not any(word in pickle.dumps(model) for word in (b"scales", b"eggs"))


def test_very_many_measurements_are_counted_instead_of_refused(monkeypatch):
    monkeypatch.setattr("roughcut.methods.divisive.measurements._MOST_MEASURED", 20)
    monkeypatch.setattr("roughcut.methods.divisive.estimator._MOST_COUNTS", 1000)
    y = np.arange(80) % 2
    X = np.random.default_rng(0).normal(size=(80, 30)) + 3 * y[:, None]
    assert adjusted_rand_score(y, DivisiveClustering(2).fit_predict(X)) == 1
