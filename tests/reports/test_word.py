"""The Word file says what the HTML page says, and Methods cites just what it used."""

import html
import io
import re
import zipfile
from pathlib import Path

import docx
import pandas as pd

import xtile_widget as xt
from xtile_widget.reports.common import fonts
from xtile_widget.reports.common.document import Code, Document, Picture
from xtile_widget.reports.common.drawing import journal_figure
from xtile_widget.reports.common.references import REFERENCES, number_citations


def word_tables(word):
    return [[[cell.text for cell in row.cells] for row in table.rows] for table in word.tables]


def html_tables(page):
    def inside(tag, text):
        return re.findall(rf"<{tag}\b[^>]*>(.*?)</{tag}>", text, re.S)

    return [
        [[html.unescape(cell) for cell in inside("t[hd]", row)] for row in inside("tr", table)]
        for table in inside("table", page)
    ]


def test_word_has_the_sections_tables_and_figures_of_the_page(tmp_path):
    analysis = xt.XTile(xt.example(), "pgr", "rfstime", "status")
    cuts = analysis.prespecified(20)
    analysis.adjust(["age"], cuts)
    page = analysis.report(tmp_path / "report.txt", cuts).read_text("utf-8")
    word = docx.Document(analysis.report(tmp_path / "report.DOCX", cuts))
    headings = [each.text for each in word.paragraphs if each.style.name == "Heading 1"]
    assert headings == re.findall("<h2>(.*?)</h2>", page)
    assert word_tables(word) == html_tables(page)
    assert len(word.inline_shapes) == page.count("<figure") == 1
    assert all(table._tbl.xpath("w:tr[1]/w:trPr/w:tblHeader") for table in word.tables)

    sources = re.findall(r"<p>\d+\. (\w+)", page)
    assert sources == ["Kaplan", "Cox", "Efron", "Grambsch", "McShane"]
    assert "Kaplan-Meier method [1]" in page
    checklist = next(table for table in html_tables(page) if table[0][0] == "Item")[1:]
    assert len(checklist) == 20
    assert checklist[15][1] == "Adjusted for covariates"
    assert checklist[17][1:] == ["No", "All"]


def test_users_text_stays_text_and_names_nobody():
    text = "<w:b/> & 年龄\x00\x1b\ud800"
    table = pd.DataFrame([[text]], pd.Index([text], object, name=text), pd.Index([text], object), object)
    content = Document(text, text, {text: [text, [text], table, Code(text)], "Empty": [None]}).to_bytes("docx")
    word, shown = docx.Document(io.BytesIO(content)), r"<w:b/> & 年龄\x00\x1b\ud800"
    assert [each.text for each in word.paragraphs if each.text][:-1] == [shown] * 6 + ["Software"]
    assert word_tables(word) == [[[shown] * 2] * 2]
    assert word.core_properties.author == word.core_properties.last_modified_by == ""
    assert b"python-docx" not in zipfile.ZipFile(io.BytesIO(content)).read("docProps/core.xml")


def test_a_name_that_no_font_has_costs_only_the_figure(monkeypatch):
    kept = {name: path for name, path in fonts._installed().items() if name.startswith(("DejaVu", "Last Resort"))}
    monkeypatch.setattr(fonts, "_installed", lambda: kept)
    with journal_figure() as figure:
        figure.text(0.5, 0.5, "基因")
    word = docx.Document(io.BytesIO(Document("", "", {"Result": [Picture(figure, "Its caption")]}).to_bytes("docx")))
    assert word.paragraphs[3].text.startswith("The figure is omitted")
    assert word.paragraphs[4].text == "Its caption"


def test_sources_are_numbered_as_first_cited():
    texts, references = number_citations(["COX2 [Holm 1979], [Cox 1972]", "[Holm 1979] [Age 2020]"])
    assert texts == ["COX2 [1], [2]", "[1] [Age 2020]"]
    assert [entry[:7] for entry in references] == ["1. Holm", "2. Cox "]


def test_every_citation_has_a_source_and_every_source_is_cited():
    code = "".join(path.read_text("utf-8") for path in Path(xt.__file__).parent.rglob("*.py"))
    assert set(re.findall(r"\[([A-Z]\w+ \d{4})\]", code)) == set(REFERENCES)
