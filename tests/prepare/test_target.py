import numpy as np
import pandas as pd
import polars as pl
import pytest

from roughcut import AutoSelector, InformationSelector, InputError


@pytest.fixture
def frame():
    rng = np.random.default_rng(5)
    frame = pd.DataFrame(rng.normal(size=(600, 5)), columns=list("abcde"))
    return frame.assign(y=frame["a"] + frame["b"] + rng.normal(size=600) / 2)


def quick(**options):
    return AutoSelector(verify=False, **options)


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize(
    ("code", "declared"), [(-9, -9), (-9, {"y": -9}), (-9, {"*": -9}), (-999, None), (9999, None)]
)
def test_a_code_in_the_target_is_a_missing_value(frame, code, declared, lazy):
    frame.loc[frame["e"] > 1, "y"] = code
    data = pl.from_pandas(frame).lazy() if lazy else frame
    result = quick(missing_values=declared).fit(data, "y").result_
    assert (sorted(result.selected), result.n_rows) == (["a", "b"], (frame["e"] <= 1).sum())
    assert f"missing or {code}." in result.warnings[0]


def test_a_code_for_all_columns_does_not_wipe_out_one_of_two_classes(frame):
    frame["y"] = (frame["y"] > 0) * 1
    assert quick(missing_values=0).fit(frame, "y").result_.n_rows == 600


def test_a_code_that_columns_share_brings_no_noise_in(frame):
    frame.loc[::15, list("abcd")] = -9999
    assert sorted(quick().fit(frame, "y").selected_) == ["a", "b"]


@pytest.mark.parametrize("role", ["y", "sample_weight", "groups", "time"])
def test_a_series_in_another_order_is_refused(frame, role):
    given = {"y": frame.pop("y"), role: frame["a"].abs().sort_values()}
    with pytest.raises(InputError, match=f"{role} has the index of X in another order"):
        quick().fit(frame, **given)


@pytest.mark.parametrize(
    ("name", "values", "is_identifier"),
    [
        ("popularity", np.random.default_rng(0).permutation(300) + 1, False),
        ("season", np.arange(1700, 2000), False),
        ("key_customer_sales", np.arange(300) ** 2 * 7, False),
        ("made", 16 * 10**17 + np.arange(300) * 10**14, False),
        ("n", np.arange(300), True),
        ("Unnamed: 0", np.random.default_rng(0).permutation(300), True),
        ("customer_key", np.arange(300) ** 2 * 7, True),
    ],
)
def test_ranks_years_and_amounts_are_told_from_row_numbers(name, values, is_identifier):
    frame = pd.DataFrame({name: values, "noise": np.random.default_rng(1).normal(size=300)})
    result = InformationSelector(n_features=1).fit(frame, values > np.median(values)).result_
    assert result.verdicts[0].reason == ("identifier" if is_identifier else "selected")


def test_a_kept_identifier_makes_no_copies_of_continuous_columns(frame):
    frame["ref"] = [f"r{row}" for row in range(600)]
    result = InformationSelector(keep="ref").fit(frame, "y").result_
    assert "duplicate" not in [verdict.reason for verdict in result.verdicts]
