"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

import xtile_widget as xt
from xtile_widget.cli import main
from xtile_widget.widgets.common.page import Page

ROOT = Path(__file__).parents[1]
PAGES = {path.name: path for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def examples(page):
    text = PAGES[page].read_text("utf-8")
    commands = re.findall(r"^xtile ((?:cut|screen|discover|validate) .*)", text, re.MULTILINE)
    return re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL), commands


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expression, table = xt.simulated_example()
    xt.example().to_excel("cohort.xlsx", sheet_name="Patients", index=False)
    expression.T.to_csv("genes.tsv", sep="\t")
    table.to_csv("clinical.csv")
    screens, lay_out = [], Page.lay_out
    monkeypatch.setattr(Page, "lay_out", lambda screen, *parts: (screens.append(screen), lay_out(screen, *parts)))
    blocks, commands = examples(page)
    exec(compile("\n".join(blocks), page, "exec"), {})
    for screen in screens:
        screen.close()
    assert [main(shlex.split(command)) for command in commands] == [0] * len(commands)


@pytest.mark.parametrize("page", PAGES)
def test_the_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", PAGES[page].read_text("utf-8")):
        target = PAGES[page].parent / (name or page)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-").rstrip("?") for heading in headings]


def test_the_api_page_has_every_public_name():
    text = PAGES["api.md"].read_text("utf-8")
    assert [name for name in xt.__all__ if f"`{name}" not in text] == []
