"""A report's figures are honest, and the rows behind them never leave the process."""

import pickle
from io import BytesIO

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import load_diabetes, load_iris
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest

from roughcut import (
    AttributeClustering,
    AutoSelector,
    InformationSelector,
    InputError,
    StandInSelector,
    load,
)
from roughcut.kernels.workers import Workers
from roughcut.prepare.sample import take_excerpt
from roughcut.prepare.target import read_input
from roughcut.report.breakdown import break_down
from roughcut.table.table import TARGET, WEIGHT


def test_the_page_gives_the_answer_first_and_the_settings_last(raw_table, tmp_path):
    frame, y = raw_table
    selector = InformationSelector(exclude=["noise"]).fit(frame, y)
    frame["income"] = 0.0  # what the caller does after the fit must not show
    report = selector.report(tmp_path / "report.html")
    page, dossier = (tmp_path / "report.html").read_text("utf-8"), report.dossier
    sections = ["curve", "kept", "groups", "stand-ins", "every-column", "settings"]
    places = [page.index("Held-out AUC"), *(page.index(f'id="{x}"') for x in sections)]
    assert places == sorted(places)
    assert dossier.curve.points[0].mean == 0.5
    assert dossier.curve.kept.mean > max(0.88, dossier.curve.all_columns.mean - 0.02)
    groups = dict(zip(dossier.groups.names, dossier.groups.groups, strict=True))
    assert groups["income"] == groups["spend"] != groups["plan"] == groups["plan_code"]
    assert dossier.stand_ins["plan"][0].columns == ("plan_code",)
    assert "InformationSelector(exclude=['noise']).fit(X, y)" in dossier.origin.code


def test_a_table_too_long_for_a_browser_is_cut_short_and_says_so(monkeypatch):
    monkeypatch.setattr("roughcut.report.pages._MOST_LISTED", 3)
    page = AutoSelector(2).fit(*load_iris(return_X_y=True)).report().html
    table = page[page.index('<table id="columns">') :]
    assert (table.count('<tr class="kept">'), table.count("<tr><td>")) == (2, 1)
    assert "leaves out the last 1 column;" in table


def test_the_held_out_score_is_not_flattered_by_the_selection():
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(100, 500)), rng.permutation(100) % 2
    curve = InformationSelector("mim", n_features=10).fit(X, y).report().dossier.curve
    assert curve.kept.mean < 0.65
    assert curve.optimistic > curve.kept.mean + 0.15


def test_groups_given_to_fit_shape_the_folds_and_the_code_to_run_it_again():
    X, y = load_iris(return_X_y=True)
    dossier = AutoSelector(n_features=1).fit(X, y, groups=np.arange(150) // 5).report().dossier
    assert "folds of groups" in dossier.curve.source
    assert "AutoSelector(n_features=1).fit(X, y, groups=groups)" in dossier.origin.code


def test_a_score_that_cannot_be_nested_is_called_flattered():
    report = StandInSelector(SelectKBest(k=2)).fit(*load_iris(return_X_y=True)).report()
    assert "Optimistic accuracy with 2 columns" in report.html
    assert "Held-out accuracy" not in report.html


def test_an_empty_selection_and_a_tiny_table_get_pages():
    X, y = load_diabetes(return_X_y=True)
    empty = InformationSelector().fit(X, np.random.default_rng(0).permutation(y)).report()
    assert empty.title == "Kept none of 10 columns"
    assert empty.dossier.curve.kept.mean == pytest.approx(0, abs=0.02)
    tiny = InformationSelector(n_features=1).fit([[0], [1], [2]], [0, 1, 1]).report()
    assert "There is no held-out score. 5 folds need 5 rows" in tiny.html
    with pytest.raises(NotFittedError):
        InformationSelector().report()


def test_rows_are_neither_saved_nor_pickled_but_can_be_given_again(tmp_path):
    X, y = load_iris(return_X_y=True, as_frame=True)
    selector = StandInSelector(InformationSelector(n_features=1)).fit(X, y)
    selector.save(tmp_path / "saved.json")
    expected = selector.report().dossier.curve
    assert X.to_numpy()[:8, 0].tobytes() not in pickle.dumps(selector)
    for restored in (load(tmp_path / "saved.json"), pickle.loads(pickle.dumps(selector))):
        assert "No rows were at hand" in restored.report().html
    assert restored.report(X=X[X.columns[::-1]], y=y).dossier.curve == expected
    with pytest.raises(InputError, match="lacks 'sepal length"):
        restored.report(X=X.iloc[:, 1:], y=y)


def test_a_lazy_table_is_scored_on_a_sample_of_all_its_rows():
    rng = np.random.default_rng(0)
    y = np.arange(6000) >= 3000
    frame = pl.LazyFrame({"a": y + rng.normal(size=6000) / 3, "b": rng.normal(size=6000), "y": y})
    report = InformationSelector().fit(frame, "y").report()
    assert report.dossier.curve.kept.mean > 0.95
    assert "random sample of 5,000 rows" in report.html


def test_a_sparse_matrix_gets_the_figures_of_its_dense_form():
    X = sparse.random_array((200, 20), density=0.3, random_state=0).tocsr()
    y = X.toarray()[:, 3] > 0.2
    thin, dense = (InformationSelector().fit(x, y).report().dossier for x in (X, X.toarray()))
    assert (thin.curve, thin.breakdown) == (dense.curve, dense.breakdown)


def test_an_excerpt_is_bounded_and_weighs_a_rare_class_back():
    y = np.arange(100_000) % 1000 == 0
    excerpt = take_excerpt(read_input(np.arange(100_000.0)[:, None], Workers(), y))
    classes, weight = excerpt.values([TARGET, WEIGHT])
    assert (excerpt.n_rows <= 5200, classes.sum()) == (True, 100)
    assert np.average(classes, weights=weight) == pytest.approx(0.001, rel=0.1)


def test_a_breakdown_matches_a_group_by(raw_table):
    frame, y = raw_table
    table = read_input(frame[["plan", "income", "joined"]], Workers(), y)
    found = break_down(table, [0, 1, 2])
    rare = y == y.value_counts().idxmin()
    plans = {level.label: level.figures[0] for level in found.columns["plan"]}
    assert plans == pytest.approx(rare.groupby(frame["plan"]).mean().to_dict())
    missing = frame["income"].isna()
    assert found.columns["income"][-1] == (
        "(missing)",
        missing.mean(),
        [pytest.approx(rare[missing].mean())],
    )
    first = found.columns["joined"][0]
    assert first.share == (frame["joined"] < first.label.removeprefix("< ")).mean()


@pytest.mark.filterwarnings("ignore:Glyph")
def test_figures_draw_any_name_as_text():
    X, y = load_iris(return_X_y=True)
    names = ["cost_$_a_$", "<script>", "顧客", "W" * 200]
    report = InformationSelector(n_features=4).fit(pd.DataFrame(X, columns=names), y).report()
    curve, heat_map = report.plot_curve(), report.plot_heat_map()
    for figure in (curve, heat_map):
        figure.savefig(BytesIO(), format="png", dpi=30)
    assert list(curve.axes[0].lines[0].get_ydata()) == [x.mean for x in report.dossier.curve.points]
    assert set(names[:3]) < {text.get_text() for text in heat_map.axes[0].get_xticklabels()}
    with pytest.raises(InputError, match="no size curve"):
        AttributeClustering().fit(X).report().plot_curve()


@pytest.mark.parametrize(
    ("command", "title"),
    [
        (
            ["select", "--target", "target", "-m", "cmim", "-k", "1"],
            "Kept 1 of 4 columns for “target”",
        ),
        (["group", "-k", "2"], "Kept 2 of 5 columns"),
        (["cluster", "-k", "3"], "3 clusters of 150 rows"),
        (
            ["compare", "--target", "target", "-m", "mim", "--folds", "2"],
            "1 method against all columns",
        ),
    ],
)
def test_each_command_writes_a_page_that_says_how_to_run_it_again(
    command, title, cli, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    load_iris(as_frame=True).frame.to_csv("iris.csv", index=False)
    assert cli(*command, "iris.csv", "--report", "page.html", "--json").json
    page = (tmp_path / "page.html").read_text("utf-8")
    assert f"<h1>{title}</h1>" in page
    assert f"roughcut {' '.join(command)} iris.csv --report page.html" in page
    for path, cause in (("iris.csv", "is the input"), ("page.csv", "must end in .html")):
        refused = cli(*command, "iris.csv", "--report", path)
        assert (refused.status, cause in refused.err) == (2, True)
