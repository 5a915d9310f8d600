"""Every related column is found in any shape, and the error rate holds."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score, roc_auc_score

import roughcut
from roughcut import InformationSelector, InputError, RelevanceSelector, relevance
from tests.naive.relevance import information_value


@pytest.fixture
def shapes():
    """Each column but the last two is related to ``y`` in the way that its name says."""
    rng = np.random.default_rng(0)
    y, z = rng.random(900) < 0.4, rng.normal(size=(7, 900))
    columns = {
        "shift": z[0] + y / 2,
        "spread": z[1] * (1 + y),
        "curve": rng.integers(3, size=900) + y / 2 + rng.random(900) * 0.6,
        "category": np.where(rng.random(900) < 0.2 * y, "a", rng.choice(list("abcd"), 900)),
        "missingness": np.where(rng.random(900) < 0.1 + 0.2 * y, np.nan, z[2]),
        "pair": z[3],
        "pair_too": np.abs(z[4]) * np.sign(z[3]) * np.where(y ^ (z[6] > 0.7), 1, -1),
        "noise": z[5],
        "id": [f"row-{row}" for row in range(900)],
    }
    return pd.DataFrame(columns | {"y": y})


def test_every_shape_is_found_and_named(shapes):
    found = relevance(shapes, "y").set_index("column")
    assert found["shape"][:7].tolist() == [x.removesuffix("_too") for x in shapes][:7]
    assert found["q_value"][:7].max() < 0.001 < 0.05 < found["q_value"]["noise"]
    assert found.loc["id"].isna().all()
    tested = found[:8]
    assert tested["q_value"].tolist() == pytest.approx(
        stats.false_discovery_control(tested["p_value"])
    )
    selector = RelevanceSelector().fit(shapes.assign(copy=shapes["shift"]), "y")
    assert set(selector.selected_) == {*shapes.columns[:7], "copy"}
    assert (
        selector.p_values_[0] == selector.p_values_[-1] == pytest.approx(found["p_value"]["shift"])
    )


def test_effect_sizes_match_their_definitions(shapes):
    shapes["rare"] = np.where(shapes["y"] & (shapes.index < 30), "only positives", "other")
    found, y = relevance(shapes, "y", n_bins=5).set_index("column"), shapes["y"].to_numpy()
    for name in ("shift", "spread", "missingness", "category", "rare"):
        own = shapes[name]
        bins = pd.factorize(pd.qcut(own, 5) if own.dtype == float else own)[0]
        slack = 0.02 if own.hasnans else 1e-9  # its cuts may fall one row further
        assert found["information_value"][name] == pytest.approx(information_value(bins, y), slack)
        bits = mutual_info_score(bins, y) / np.log(2)
        assert found["mutual_information"][name] == pytest.approx(bits, slack)
    assert found["auc"]["shift"] == pytest.approx(roc_auc_score(y, shapes["shift"]))
    assert "auc" not in relevance(shapes, "shift")


@pytest.mark.parametrize("kind", ["numeric", "classes", "rare and tied", "batch", "age", "groups"])
def test_p_values_of_unrelated_columns_are_calibrated(kind):
    rng = np.random.default_rng(0)
    X, y, options = rng.normal(size=(200, 2000)), rng.normal(size=200), {}
    if kind == "classes":
        y = rng.integers(4, size=200)
    elif kind == "rare and tied":
        X, y = np.maximum(np.ceil(X - 1), 0), rng.permutation(200) < 10
    elif kind == "groups":
        options["groups"] = subject = rng.permutation(200) // 4
        X, y = X[subject] + X / 2, y[subject] > 0
    elif kind != "numeric":
        cause = rng.integers(3, size=200) if kind == "batch" else rng.uniform(0, 2, 200)
        X, y = np.column_stack([X + cause[:, None] ** 2, cause]), y + cause > 1
        assert np.mean(relevance(X, y)["p_value"].to_numpy() < 0.01) > 0.9
        options = {"adjust_for": 2000, "categorical": 2000 if kind == "batch" else None}
    found = relevance(X, y, **options)[:2000]
    assert 0.01 < np.mean(found["p_value"].to_numpy() < 0.05) < 0.07
    assert np.mean(found["p_value"].to_numpy() < 0.005) < 0.01
    assert np.count_nonzero(found["q_value"].to_numpy() < 0.05) <= 1


def test_a_stream_threads_and_the_order_of_columns_change_nothing(shapes):
    frame = pl.from_pandas(shapes)
    expected = RelevanceSelector(n_jobs=1).fit(frame, "y")
    for same in (frame.lazy(), frame[:, ::-1]):
        assert RelevanceSelector(n_jobs=2).fit(same, "y").selected_ == expected.selected_


def test_it_is_saved_and_reaches_any_report(shapes, tmp_path):
    selector = RelevanceSelector(adjust_for="noise").fit(shapes, "y")
    selector.save(tmp_path / "saved.json")
    loaded = roughcut.load(tmp_path / "saved.json")
    assert np.array_equal(loaded.q_values_, selector.q_values_, equal_nan=True)
    assert loaded.report().dossier.relevance["shift"].p_value == selector.p_values_[0]
    other = InformationSelector(n_features=1).fit(shapes, "y").report().dossier.relevance
    assert (other["spread"].shape, "id" in other) == ("spread", False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fdr": 5}, "fdr must be"),
        ({"adjust_for": "batch"}, "no column 'batch'"),
        ({"adjust_for": "id"}, "leaves nothing to test"),
        ({"adjust_for": "noise", "keep": "noise"}, "both in keep and in adjust_for"),
    ],
)
def test_bad_options_are_named(shapes, options, message):
    with pytest.raises(InputError, match=message):
        RelevanceSelector(**options).fit(shapes, "y")


def test_the_command_takes_a_rate_and_columns_to_adjust_for(cli, shapes, tmp_path):
    shapes.assign(echo=shapes["shift"] + shapes["noise"] / 9).to_csv(
        tmp_path / "t.csv", index=False
    )
    command = ["select", tmp_path / "t.csv", "-t", "y", "--fdr", 0.01, "--no-stand-ins", "--json"]
    assert "echo" in cli(*command, "-m", "relevant").json["selected"]
    adjusted = cli(*command, "-m", "relevant", "--adjust-for", "shift").json["selected"]
    assert set(adjusted) == set(shapes.columns[1:7])
    assert "does not take --fdr" in cli(*command).err
