"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.mark.parametrize(
    "page", [x for x in PAGES if EXAMPLE.search(x.read_text("utf-8"))], ids=name_of
)
def test_examples_run_in_order(page, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "example"}
    for example in EXAMPLE.findall(page.read_text("utf-8")):
        exec(compile(example, name_of(page), "exec"), namespace)
    if page.name == "tutorial.md":  # other pages' commands name files that only their reader has
        commands = re.findall("^roughcut (.*)", page.read_text("utf-8"), re.MULTILINE)
        assert [cli(*command.split()).status for command in commands] == [0, 0, 0]
        assert Path("ready.csv").read_text().startswith("customer,plan,monthly_fee,support_calls")


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
