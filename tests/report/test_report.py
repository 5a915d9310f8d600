"""A report's figures are honest, and the rows behind them never leave the process."""

import gzip
import pickle
import re
from base64 import b64decode
from html import unescape
from io import BytesIO
from unittest.mock import Mock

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
    DivisiveClustering,
    InformationSelector,
    InputError,
    RelevanceSelector,
    StandInSelector,
    load,
    relevance,
)
from roughcut.kernels.workers import Workers
from roughcut.prepare.sample import take_excerpt
from roughcut.prepare.target import read_input
from roughcut.report.breakdown import break_down
from roughcut.report.charts import lay_out_cards
from roughcut.report.meanings import cost_sentence, metric_meaning
from roughcut.report.reasons import FIGURES
from roughcut.results.selection import Holdout
from roughcut.scoring.holdout import score_attempts
from roughcut.table.table import TARGET, WEIGHT


def downloaded(page):
    links = re.findall(r'<a download="(.*?)" href="data:.*?;base64,(.*?)">', page)
    return {name: b64decode(content) for name, content in links}


def test_the_page_gives_the_answer_first_and_the_settings_last(raw_table, tmp_path):
    frame, y = raw_table
    selector = StandInSelector(InformationSelector(exclude=["noise"])).fit(frame, y)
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
    assert "InformationSelector(exclude=['noise'])).fit(X, y)" in dossier.origin.code
    assert re.findall('<a href="#([\\w-]+)">', page) == sections
    assert page.count(metric_meaning("AUC")) == 1
    assert set(re.findall(r"(?:of|all) (\d+) (?:usable )?columns", page)) == {"11"}
    cost = dossier.stand_ins["income"][0].cost
    assert f'<td class="number">{cost.rebuilt - cost.real:+.3f}</td>' in page


def test_what_the_fit_measured_is_shown_and_not_measured_again(raw_table, monkeypatch):
    frame, y = raw_table
    selector = AutoSelector().fit(frame, y)
    monkeypatch.delattr("roughcut.scoring.boosting.Trees.__init__")
    monkeypatch.delattr(AutoSelector, "_select")
    report, result = selector.report(), selector.result_
    assert report.dossier.holdout == result.holdout
    assert [x.mean for x in report.dossier.curve.points] == result.curve.scores
    assert cost_sentence(result.holdout, len(result.kept)) in report.html
    assert report.dossier.stand_ins is None
    assert "Stand-ins" not in report.html


@pytest.mark.parametrize(
    ("kept", "error", "words"),
    [
        (
            0.8,
            0.01,
            "0.100 lower than all columns: AUC 0.800 against 0.900. That is beyond",
        ),
        (
            0.9104,
            0.01,
            "0.010 higher than all columns: AUC 0.910 against 0.900. That is within",
        ),
        (0.9002, 0.01, "score the same as all columns: AUC 0.900."),
        (0.8, None, "too few to tell that from noise"),
    ],
)
def test_the_cost_is_set_against_noise(kept, error, words):
    assert words in cost_sentence(Holdout("AUC", kept, 0.9, 0.5, error, 100), 3)


def test_leaks_are_marked_with_the_second_answer_beside_them(raw_table):
    frame, y = raw_table
    selector = AutoSelector().fit(frame.assign(refund=(y == "yes") * 25.0), y)
    report, second = selector.report(), selector.result_.without_leaks
    head = report.html[: report.html.index("<main>")]
    assert "<bdi>refund</bdi> <mark>suspected leak</mark>" in head
    box = head[head.index('id="leaks"') : head.index('id="cost"')]
    assert re.findall(r"</span><bdi>(\w+)</bdi>", box) == second != []
    assert "Without the leaks, the held-out AUC is 0." in box
    assert head.count("--exclude refund") == box.count("--exclude refund") == 1
    assert report.reasons.filter("leak")["column"].to_list() == ["refund"]
    assert set(report.reasons.filter("kept_without_leaks")["column"]) == set(second)
    assert list(report.dossier.breakdown.columns) == ["refund", *second]


def test_a_table_too_long_for_a_browser_is_cut_short_and_says_so(monkeypatch):
    monkeypatch.setattr("roughcut.report.pages._MOST_LISTED", 3)
    monkeypatch.setattr("roughcut.report.reasons._MOST_UNPACKED", 3)
    page = InformationSelector(n_features=2).fit(*load_iris(return_X_y=True)).report().html
    assert len(gzip.decompress(downloaded(page)["reasons.csv.gz"]).splitlines()) == 5
    table = page[page.index('<table id="columns">') :]
    assert (table.count('<tr class="kept">'), table.count("<tr><td>")) == (2, 1)
    assert "leaves out the last 1 column;" in table


def test_the_held_out_score_is_not_made_optimistic_by_the_selection():
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(100, 500)), rng.permutation(100) % 2
    holdout = InformationSelector("mim", n_features=10).fit(X, y).report().dossier.holdout
    assert holdout.kept < 0.65
    assert holdout.n_rows == 100


def test_the_repeated_selection_does_not_stop_short_for_want_of_rows(monkeypatch):
    X = np.random.default_rng(0).normal(size=(240, 5))
    y = pd.qcut(X[:, 0] + 0.3 * X[:, 1], 12, labels=False).astype(str)
    selector = InformationSelector().fit(X, y)
    scoring = Mock(wraps=score_attempts)
    monkeypatch.setattr("roughcut.report.scores.score_attempts", scoring)
    selector.report()
    assert [len(attempt.kept) for attempt in scoring.call_args.args[0]] == [2, 2, 2]
    assert (selector.selected_, selector.min_features) == ([0, 1], 0)


def test_groups_given_to_fit_shape_the_folds_and_the_code_to_run_it_again():
    X, y = load_iris(return_X_y=True)
    selector = InformationSelector(n_features=1).fit(X, y, groups=np.arange(150) // 5)
    dossier = selector.report().dossier
    assert "folds of groups" in dossier.curve.source
    assert "InformationSelector(n_features=1).fit(X, y, groups=groups)" in dossier.origin.code


def test_a_column_of_times_is_no_candidate_when_the_selection_is_repeated():
    rng = np.random.default_rng(0)
    day = rng.integers(100, size=400)
    frame = pl.DataFrame(
        {"day": day, "noise": rng.normal(size=400), "y": day + rng.normal(size=400)}
    )
    dossier = InformationSelector(n_features=1).fit(frame, "y", time="day").report().dossier
    assert "split by time" in dossier.curve.source
    assert dossier.holdout.kept == dossier.holdout.all


def test_a_selection_that_cannot_be_repeated_gets_no_score():
    report = StandInSelector(SelectKBest(k=2)).fit(*load_iris(return_X_y=True)).report()
    assert (report.dossier.holdout, report.dossier.curve) == (None, None)
    assert "There is no held-out score. SelectKBest chose the columns with all rows" in report.html


def test_an_empty_selection_and_a_tiny_table_get_pages():
    X, y = load_diabetes(return_X_y=True)
    empty = InformationSelector().fit(X, np.random.default_rng(0).permutation(y)).report()
    assert empty.title == "Kept none of 10 columns"
    assert empty.dossier.curve.kept.mean == pytest.approx(0, abs=0.02)
    tiny = InformationSelector(n_features=1).fit([[0], [1], [2]], [0, 1, 1]).report()
    assert "There is no held-out score." in tiny.html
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


def test_cards_show_a_small_effect_on_a_large_mean():
    x = np.arange(600.0)
    found = break_down(read_input(x[:, None], Workers(), 292.75 + x / 1200), [0])
    (card,) = lay_out_cards(found, [])
    assert len({bar.figure for bar in card.rows}) == 6
    assert [bar.widths[0] for bar in card.rows] == pytest.approx(
        [0.5, 0.3, 0.1, 0.1, 0.3, 0.5], abs=0.01
    )


def test_a_pair_gets_a_card_of_its_own_and_additive_columns_get_none():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(800, 4))
    y = (X[:, 0] ^ X[:, 2]) + X[:, 1] + X[:, 3] + rng.normal(size=800) / 2
    (pair,) = break_down(read_input(X, Workers(), y), [0, 1, 2, 3]).pairs
    assert pair.names == (0, 2)
    means = pd.Series(y).groupby([X[:, 0], X[:, 2]]).mean().unstack()
    np.testing.assert_allclose(pair.cells, means)


def test_weighted_shares_are_not_called_shares_of_rows():
    X, y = load_iris(return_X_y=True)
    selector = AutoSelector(1, verify=False)
    assert "share of the rows' weight" in unescape(selector.fit(X, y, y + 1).report().html)
    assert "is the share of rows." in selector.fit(X, y).report().html


def test_survival_cards_give_events_seen_over_those_expected():
    rng = np.random.default_rng(0)
    x = np.arange(2000) % 2
    end, censored = rng.exponential(1 / (1 + 2 * x)), rng.exponential(1, 2000)
    frame = pl.DataFrame({"x": x, "time": np.minimum(end, censored), "event": end < censored})
    report = RelevanceSelector(task="survival").fit(frame, ["time", "event"]).report()
    low, high = (level.figures[0] for level in report.dossier.breakdown.columns["x"])
    assert high / low == pytest.approx(3, rel=0.15)


@pytest.mark.parametrize(("n_groups", "size", "drawn"), [(12, 8, [8] * 5), (2, 45, [12, 12])])
def test_groups_are_listed_whole_and_drawn_whole_or_marked(n_groups, size, drawn):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, n_groups)).repeat(size, axis=1)
    report = AttributeClustering().fit(X + rng.normal(size=X.shape) / 5).report()
    members = sorted(map(sorted, report.dossier.members))
    assert members == np.arange(X.shape[1]).reshape(-1, size).tolist()
    assert [stop - start for start, stop in report.dossier.groups.runs] == drawn
    assert ("holds 12 of its 45 members" in report.html) == (size == 45)
    assert ("room for 5 of the 12 groups" in report.html) == (size == 8)


def test_a_cluster_says_for_how_many_rows_its_rule_holds_and_its_size_adds_up():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=400)
    frame = pd.DataFrame(truth[:, None] ^ (rng.random((400, 9)) < 0.2)).add_prefix("q") == 1
    model = DivisiveClustering(2).fit(frame)
    page, asked = model.report().html, frame[model.result_.tree[0].column]
    moves = re.findall(r'"number">(\d+)</td>', page[page.index('id="moves"') :])
    for label, own in enumerate(np.reshape(list(map(int, moves)), (2, 4)).tolist()):
        inside = model.labels_ == label
        meets = asked == asked[inside].mode()[0]
        assert own == [x.sum() for x in (meets, meets & ~inside, inside & ~meets, inside)]
        assert f"It holds for {meets[inside].mean():.0%} of" in page
        assert own[2] > 0


def test_the_reasons_leave_as_a_spreadsheet_in_which_names_stay_text(cli, tmp_path):
    names = ["=1+cmd|x", "007", "SEPT2", "顧客"]
    X, y = load_iris(return_X_y=True)
    file, page = tmp_path / "odd.csv", tmp_path / "page.html"
    pd.DataFrame(X, columns=names).assign(y=y == 1).to_csv(file, index=False)
    command = "select", file, "-t", "y", "-m", "cmim", "--no-stand-ins"
    found = cli(*command, "--json", "--reasons", tmp_path / "why.xlsx").json
    assert cli(*command, "--reasons", tmp_path / "why.csv", "--report", page).status == 0
    text, files = (tmp_path / "why.csv").read_text("utf-8"), downloaded(page.read_text("utf-8"))
    assert files["reasons.csv"].decode("utf-8-sig") == text
    assert "\n'=1+cmd|x," in text
    assert 'id="stand-ins"' not in page.read_text("utf-8")
    assert "150 rows, 4 columns" in page.read_text("utf-8")
    expected = relevance(pd.DataFrame(X, columns=names), y == 1).set_index("column")
    for book in (tmp_path / "why.xlsx", BytesIO(files["reasons.xlsx"])):
        rows = {row["column"]: row for row in pl.read_excel(book).to_dicts()}
        assert set(rows) == set(names)
        for record in found["columns"]:
            row, own = rows[record["column"]], expected.loc[record["column"]]
            assert (row["reason"], row["note"]) == (record["reason"], record["note"])
            assert [row[x] for x in FIGURES] == pytest.approx([own[x] for x in FIGURES])
    for more, cause in (
        (["--reasons", file], "is the input"),
        (["--reasons", page], "must end in one of .csv"),
        (["--reasons", tmp_path / "a.csv", "-o", tmp_path / "a.csv"], "choose two files"),
    ):
        refused = cli(*command, *more)
        assert (refused.status, cause in refused.err) == (2, True)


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
