import pickle

import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pytest

from roughcut import InformationSelector, InputError, load
from roughcut.deploy.baseline import count_values
from tests.lazy import as_dask, as_stream
from tests.naive import checks as naive
from tests.paths import SAVED


def orders(n, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "price": np.where(rng.random(n) < 0.1, np.nan, rng.lognormal(3, 0.5, n).round(2)),
            "refund": np.where(rng.random(n) < 0.7, 0, rng.integers(1, 90, n)),
            "shop": rng.choice(["north", "south", "web"], n, p=[0.6, 0.3, 0.1]),
            "town": [f"t{x}" for x in rng.zipf(1.4, n)],
            "size": pd.Categorical.from_codes(rng.integers(3, size=n), list("SML"), ordered=True),
            "gift": rng.random(n) < 0.3,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(365, size=n), "D"),
        }
    )


@pytest.fixture(scope="module")
def fitted():
    frame = orders(2000, 0)
    return InformationSelector(n_features=7, keep=list(frame)).fit(frame, frame["price"] > 20)


def flagged(found):
    rows = nw.from_native(found).select("column", "status").rows()
    return {name: status for name, status in rows if status != "ok"}


def test_sound_rows_pass_in_every_library(fitted, in_library):
    rows = orders(3000, 1)
    found = nw.from_native(fitted.check(in_library(rows))).to_pandas().set_index("column")
    assert list(found) == ["status", "psi", "missing", "unseen", "note"]
    assert (list(found.index), set(found["status"])) == (list(rows), {"ok"})
    assert found["psi"].max() < 0.03
    assert found["missing"].tolist() == pytest.approx(rows.isna().mean().tolist())
    assert (found["unseen"]["shop"], np.isnan(found["unseen"]["price"])) == (0, True)


@pytest.mark.parametrize("n_rows", [0, 1, 5, 25, 200])
def test_small_batches_are_seldom_flagged(fitted, n_rows):
    pool = orders(60 * n_rows + 1, 2)
    batches = (pool[start * n_rows :][:n_rows] for start in range(60))
    assert sum(len(flagged(fitted.check(batch))) for batch in batches) <= 0.01 * 60 * 7


@pytest.mark.parametrize("n_rows", [25, 5000])
@pytest.mark.parametrize(
    ("name", "change", "status"),
    [
        ("price", lambda x: x * np.nan, "broken"),
        ("price", lambda x: x * 100, "broken"),
        ("price", lambda x: x / 1000, "broken"),
        ("price", lambda x: x * 2.54, "shifted"),
        ("price", lambda x: x.mask(x.index % 3 > 0), "shifted"),
        ("price", lambda x: "on request", "broken"),
        ("refund", lambda x: x * 1000, "shifted"),
        ("shop", lambda x: x + " branch", "broken"),
        ("shop", lambda x: x.map({"north": "web", "web": "north", "south": "south"}), "shifted"),
        ("size", lambda x: x.cat.rename_categories(["small", "medium", "large"]), "broken"),
        ("gift", lambda x: True, "shifted"),
        ("day", lambda x: x + pd.Timedelta(days=3000), "shifted"),
    ],
)
def test_a_changed_column_is_named_and_no_other(fitted, n_rows, name, change, status):
    rows = orders(n_rows, 3)
    found = fitted.check(rows.assign(**{name: change(rows[name])}))
    assert flagged(found) == {name: status}
    assert found.set_index("column")["note"][name]


def test_a_slight_shift_is_no_alarm_however_many_rows_show_it(fitted):
    rows = orders(100_000, 4)
    assert flagged(fitted.check(rows.assign(price=rows["price"] * 1.05))) == {}


def test_psi_is_the_usual_one_for_large_batches(fitted):
    rows = orders(20_000, 5).assign(gift=np.arange(20_000) % 2 == 0)
    before = orders(2000, 0)["gift"].mean()
    expected = naive.stability_index([before, 1 - before], [0.5, 0.5])
    assert fitted.check(rows).set_index("column")["psi"]["gift"] == pytest.approx(
        expected, abs=0.002
    )


@pytest.mark.parametrize("column", [0, 1, 6])
def test_numbers_are_counted_in_the_bins_that_hold_them(fitted, column):
    baseline = fitted.result_.baselines[column]
    edges = [*baseline.points, *(baseline.limits or ()), np.nan, np.inf, -np.inf]
    spread = np.random.default_rng(0).uniform(-3, 3, 500) * baseline.points[-1]
    values = np.append(spread, edges if baseline.limits else edges[:-2])
    assert count_values(baseline, values, None).tolist() == naive.bin_counts(baseline, values)


@pytest.mark.parametrize("lazy", [as_stream, as_dask])
def test_a_lazy_frame_is_checked_as_one_in_memory(fitted, lazy):
    rows = orders(900, 6).drop(columns="gift").assign(price=np.nan)
    found = fitted.check(lazy(rows, [100, 500]))
    assert nw.from_native(found).to_pandas()["psi"].equals(fitted.check(rows)["psi"])
    assert flagged(found) == {"price": "broken", "gift": "absent"}


def test_a_saved_or_pickled_selector_checks_alike(fitted, tmp_path):
    fitted.save(tmp_path / "saved.json")
    rows = orders(300, 7).assign(refund=5)
    for other in (load(tmp_path / "saved.json"), pickle.loads(pickle.dumps(fitted))):
        assert other.check(rows).equals(fitted.check(rows))


def test_an_array_is_checked_by_position():
    X = np.random.default_rng(0).normal(size=(400, 3))
    selector = InformationSelector(n_features=2, keep=[0, 2]).fit(X, X[:, 0] > 0)
    assert flagged(selector.check(X * [1, 1, 500])) == {2: "broken"}
    with pytest.raises(InputError, match="expecting 3"):
        selector.check(X[:, :2])


def test_a_version_1_file_says_what_it_cannot_know():
    rows = pl.DataFrame({"celsius": [1e6, None], "plan": ["pro", "new"]})
    found = load(SAVED / "version-1.json").check(rows)
    assert found.select("psi", "missing", "unseen").rows() == [(None, 0.5, None), (None, 0, 0.5)]
    assert found["note"].str.contains("cannot be told").all()
