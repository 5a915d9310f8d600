"""Numbers, dates and times that a frame holds as text are read as those of a file."""

import warnings
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import roughcut
from roughcut import InformationSelector, InputError, RoughcutWarning
from roughcut.kernels.workers import Workers
from roughcut.prepare.target import read_input
from roughcut.sources.memory import as_table, conform
from roughcut.table.table import TARGET

NAN, DAY = np.nan, 86_400
STEPS = range(20)
COLUMNS = {
    "plain": ([" 1.5", "?", "-2", "NA", " "], "number", [1.5, NAN, -2, NAN, NAN]),
    "local": (["1.234,5", "2,25", "1.000"], "number", [1234.5, 2.25, 1000]),
    "money": (["$1,200.50", "($3)"], "number", [1200.5, -3]),
    "iso": (["1970-01-03", "1970-01-02T00:00:10"], "date", [2 * DAY, DAY + 10]),
    "day first": (["13/01/1970", "02/01/1970"], "date", [12 * DAY, DAY]),
    "month": (["Feb-1970", "January 1970"], "date", [31 * DAY, 0]),
    "clock": (["01:00:30", "12:10:00 AM", "26:00:00"], "number", [3630, 600, 93_600]),
    "span": (["1 days 00:00:01", "PT1M30S", "-0:01:00"], "number", [DAY + 1, 90, -60]),
    "postcodes": (["007", "012", "045"], "category", [0, 1, 2]),
    "long keys": (["9007199254740993", "9007199254740992"], "category", [1, 0]),
    "levels": (["0", "1", "2", "3+"], "category", [0, 1, 2, 3]),
    "seasons": (["2011-12", "2012-13"], "category", [0, 1]),
    "labels": (["EU", "?", "NA", ""], "category", [0, NAN, 1, NAN]),
}


def values_of(table, column):
    return table.fold(lambda part: part.values([column])[0].tolist(), list.__add__, [column])


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("library", [pd.DataFrame, pl.DataFrame, pa.table, pl.LazyFrame])
def test_text_is_read_by_what_it_holds(name, library):
    cells, kind, values = COLUMNS[name]
    table = read_input(library({"x": cells}), Workers())
    assert table.schema.kinds == [kind]
    np.testing.assert_array_equal(values_of(table, 0), values)


def test_declared_categories_stay_labels():
    frame = pd.DataFrame({"a": pd.Categorical(["1", "2.5"]), "b": ["1", "2.5"]})
    assert as_table(frame, Workers(), categorical="b").schema.kinds == ["category"] * 2


@pytest.mark.parametrize("library", [pl.DataFrame, pl.LazyFrame])
def test_a_few_words_among_many_numbers_are_missing_values_with_a_warning(library):
    with pytest.warns(RoughcutWarning, match="'x' holds numbers as text, and also 'unknown'"):
        table = read_input(library({"x": [*map(str, STEPS), "unknown"]}), Workers())
    np.testing.assert_array_equal(values_of(table, 0), [*STEPS, NAN])


def test_dates_that_read_two_ways_stay_labels_with_a_warning():
    with pytest.warns(RoughcutWarning, match="whether day or month comes first"):
        table = as_table(pl.DataFrame({"x": ["01/02/2024", "03/04/2024"]}), Workers())
    assert table.schema.kinds == ["category"]


def test_new_rows_are_read_as_at_fit_even_after_saving(tmp_path):
    frame = pl.DataFrame({"price": ["1.234,5", "2,5"] * 9, "day": ["13/01/1970", "14/01/1970"] * 9})
    selector = InformationSelector(keep=frame.columns).fit(frame, [0, 1] * 9)
    assert selector.transform(frame).equals(frame)
    selector.save(tmp_path / "saved.json")
    schema = roughcut.load(tmp_path / "saved.json").result_.schema

    def read(**columns):
        return conform(pl.DataFrame(columns), schema, [0, 1], Workers(), "it").values([0, 1])

    assert read(price=["1.234"], day=["02/01/1970"]).tolist() == [[1234], [DAY]]
    assert read(price=[1.5], day=[date(1970, 1, 2)]).tolist() == [[1.5], [DAY]]
    with pytest.raises(InputError, match="'price' held a number at fit, but now holds 'free'"):
        read(price=["free"], day=["02/01/1970"])


@pytest.mark.parametrize("library", [pl.DataFrame, pl.LazyFrame])
@pytest.mark.parametrize(
    ("cells", "classes", "n_missing"),
    [
        (["ill", "well", "?"], ["ill", "well"], 5),
        (["yes", "no", "NA"], ["no", "yes"], 5),
        (["Y", "N", "NA"], ["N", "Y"], 5),
        (["EU", "APAC", "NA"], ["APAC", "EU", "NA"], 0),
        (["0", "1", "2"], ["0", "1", "2"], 0),
        (["0.5", "1.25", "7.5", "NA"], [], 5),
    ],
)
def test_a_target_of_text(library, cells, classes, n_missing):
    frame = library({"x": range(5 * len(cells)), "y": cells * 5})
    table = read_input(frame, Workers(), "y")
    assert (table.target.classes, table.target.n_missing) == (classes, n_missing)
    if not classes:
        assert values_of(table, TARGET)[:4] == [0.5, 1.25, 7.5, 0.5]


def test_types_that_hold_dates_and_numbers():
    frame = pd.DataFrame({"month": pd.period_range("1970-01", periods=2, freq="M")})
    assert as_table(frame, Workers()).values([0]).tolist() == [[0, 31 * DAY]]
    zoned = pa.table({"at": pa.array([0, 60], pa.timestamp("s", "+05:30"))})
    assert as_table(zoned, Workers()).values([0]).tolist() == [[0, 60]]
    wide = pl.DataFrame({"n": pl.Series([3, 4], dtype=pl.UInt128)})
    assert as_table(wide, Workers()).schema.kinds == ["number"]


def test_a_stream_with_too_many_values_to_list_is_still_read_as_values():
    days = pl.Series([date(1700, 1, 1) + timedelta(x) for x in range(110_000)])
    with warnings.catch_warnings(action="error"):
        table = read_input(pl.LazyFrame({"day": days.cast(pl.String)}), Workers())
    assert values_of(table, 0) == days.dt.epoch("s").to_list()
