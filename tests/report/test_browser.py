"""The pages work in a real browser, offline, whatever the columns are called."""

from io import BytesIO

import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from sklearn.naive_bayes import GaussianNB

from roughcut import DivisiveClustering, InformationSelector, compare, read_table
from tests.browser import CHROMIUM, Browser

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium, which .ci/run installs")

NAMES = [
    "<script>alert(1)</script>",
    "{{x}}",
    "cost_$_a_$",
    "顧客の年齢",
    "W" * 200,
    '"><img src=x>',
]
BASE = '<base href="about:srcdoc">'
VALUES = ["</script><b>bold</b>", "{{ 7 * 7 }}", "東京&amp;"]


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("pages")
    odd = pd.DataFrame({name: rng.choice(VALUES, 200) for name in NAMES})
    noise = pd.DataFrame(rng.normal(size=(200, 120))).add_prefix("noise")
    noise["noise1"] = noise["noise0"] + noise["noise1"] / 10
    y = odd[NAMES[0]].where(rng.random(200) < 0.8, VALUES[0]).rename("</title><i>")
    selector = InformationSelector(keep=NAMES)
    report = selector.fit(pd.concat([odd, noise], axis=1), y).report(folder / "selection.html")
    (folder / "notebook.html").write_text(
        '<meta charset="utf-8"><link rel="icon" href="data:,">' + report._repr_html_(), "utf-8"
    )
    DivisiveClustering(3).fit(odd).report(folder / "clustering.html")
    selectors = dict.fromkeys(NAMES, selector)
    compare({VALUES[0]: (odd, y)}, selectors, cv=2, repeats=1, model=GaussianNB()).report(
        folder / "comparison.html"
    )
    return folder


def assert_quiet(browser, page):
    trouble = ("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled")
    assert browser.reported(*trouble, "Page.javascriptDialogOpening") == []
    requests = [x["request"]["url"] for x in browser.reported("Network.requestWillBeSent")]
    assert [url for url in requests if url != "data:,"] == [page.as_uri()]


@pytest.mark.parametrize("width", [1200, 375])
@pytest.mark.parametrize("name", ["selection", "clustering", "comparison"])
def test_odd_names_stay_text_and_inside_the_window(browser, pages, name, width):
    browser.open(pages / f"{name}.html", width)
    (text,) = browser.texts("body")
    assert VALUES[0] in text
    if name != "clustering":
        assert [name for name in NAMES if name not in text] == []
    if name == "selection":
        assert browser.texts(".chips bdi") == NAMES
        assert set(VALUES) <= set(browser.texts(".levels bdi"))
        assert browser.evaluate("document.title").endswith("“</title><i>”")
    assert browser.texts("img") == []
    assert len(browser.texts("script")) == (name == "selection")
    assert browser.evaluate("document.documentElement.scrollWidth") <= width
    assert_quiet(browser, pages / f"{name}.html")


def test_the_table_sorts_searches_pages_and_prints_whole(browser, pages):
    def column(place):
        return browser.texts(f"#columns td:nth-child({place})")

    browser.open(pages / "selection.html")
    assert (column(2)[:6], len(column(2))) == (NAMES, 100)
    browser.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert len(column(2)) == 126
    browser.evaluate("dispatchEvent(new Event('afterprint'))")
    browser.click("#more")
    assert browser.texts("#shown") == ["Showing 126 of 126."]
    for descending in (False, True):
        browser.click("#columns th:nth-child(5) button")
        scores = [float(text) for text in column(5)]
        assert scores == sorted(scores, reverse=descending)
    browser.click("#columns th:nth-child(2) button")
    browser.type("#search", "NOISE11")
    assert column(2) == ["noise11", *(f"noise11{digit}" for digit in range(10))]
    for name in NAMES:
        browser.type("#search", name)
        assert column(2) == [name]
    browser.click("#columns th:nth-child(2) button")
    browser.type("#search", "noise1")
    assert column(2)[:2] == ["noise1", "noise119"]
    browser.type("#search", "no such thing")
    assert browser.texts("#shown") == ["No column matches."]
    assert_quiet(browser, pages / "selection.html")


def test_the_download_holds_every_row(browser, pages, tmp_path):
    browser.open(pages / "selection.html")
    browser.call("Page.setDownloadBehavior", behavior="allow", downloadPath=str(tmp_path))
    browser.type("#search", "noise7")
    browser.click("a[download$='.csv']")
    browser.wait_for("Page.downloadProgress", state="completed")
    names = read_table(tmp_path / "reasons.csv")["column"].to_list()
    assert (names[:6], len(names)) == (NAMES, 126)


def colours(browser, *selectors):
    """Return the colour on the screen at the middle of each element."""
    boxes = browser.evaluate(
        f"{list(selectors)!r}.map(x => document.querySelector(x).getBoundingClientRect().toJSON())"
    )
    picture = imread(BytesIO(browser.screenshot(int(max(x["bottom"] for x in boxes)) + 1)))
    return [picture[int(x["y"] + x["height"] / 2), int(x["x"] + x["width"] / 2), :3] for x in boxes]


@pytest.mark.parametrize("forced", ["none", "active"])
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_charts_show_in_each_theme(browser, pages, scheme, forced):
    browser.open(pages / "selection.html", prefers_color_scheme=scheme, forced_colors=forced)
    paper, *marks = colours(browser, ".brand", ".plot circle", ".bar i", ".heat i", ".key i")
    assert (paper.mean() < 0.2) == (scheme == "dark")
    assert min(np.abs(mark - paper).max() for mark in marks) > 0.5


def test_every_figure_can_be_reached_by_keyboard(browser, pages):
    browser.open(pages / "selection.html")
    for section in ("curve", "kept", "groups"):
        table = f"#{section} details :is(table, dl)"
        assert browser.texts(table)[0] == ""
        browser.evaluate(f"document.querySelector('#{section} summary').focus()")
        browser.call("Input.dispatchKeyEvent", type="char", text="\r", key="Enter")
        assert any(map(str.isdigit, browser.texts(table)[0]))
    links = browser.evaluate("[...document.querySelectorAll('nav a')].map(x => x.hash.slice(1))")
    assert links == browser.evaluate("[...document.querySelectorAll('section')].map(x => x.id)")


def test_the_notebook_view_is_the_same_page_in_a_frame(browser, pages):
    browser.open(pages / "notebook.html")
    page = (pages / "selection.html").read_text("utf-8")
    assert browser.evaluate("document.querySelector('iframe').srcdoc").replace(BASE, "") == page
    assert_quiet(browser, pages / "notebook.html")
