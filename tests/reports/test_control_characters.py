"""A control character in a name is spelled out, in the same way in every format."""

import base64
import re
from xml.etree import ElementTree

import docx
import pytest

import xtile_widget as xt

pytestmark = pytest.mark.filterwarnings("error:Glyph")

SURVIVAL = {"time": "rfstime", "event": "status"}


def words_in(svg):
    return "".join(ElementTree.fromstring(svg).itertext())


def with_levels(name):
    table = xt.example()
    return table.assign(grade=[f"{level}{name}" for level in table["grade"]])


@pytest.mark.parametrize(
    ("typed", "shown"),
    [("\x00", r"\x00"), ("\x1f", r"\x1f"), ("\x7f", r"\x7f"), ("\x92", r"\x92"), ("\uffff", r"\uffff"), ("\t", " ")],
)
def test_a_figure_shows_what_no_font_or_svg_can_hold(typed, shown):
    figure = xt.survival_figure(with_levels(f"a{typed}b"), "grade", **SURVIVAL, endpoint=f"c{typed}d")
    words = words_in(figure.to_bytes("svg"))
    assert f"a{shown}b" in words
    assert f"c{shown}d" in words
    assert figure.to_bytes("png", dpi=50).startswith(b"\x89PNG")
    assert figure.to_bytes("pdf").startswith(b"%PDF")


def test_a_windows_line_break_is_one_line_break():
    def svg(line_break):
        return xt.survival_figure(xt.example(), "grade", **SURVIVAL, endpoint=f"a{line_break}b").to_bytes("svg")

    lines = [re.findall(rb"<text.*?</text>", svg(line_break), re.DOTALL) for line_break in ("\r\n", "\n")]
    assert lines[0] == lines[1]


def test_the_labels_of_an_ordinal_markers_axis_are_spelled_out():
    table = with_levels("g\x07")
    table["grade"] = table["grade"].astype("category").cat.as_ordered()
    figure = xt.XTile(table, "grade", **SURVIVAL).figure(cuts=1, names=["lo\x01w", "high"])
    words = words_in(figure.to_bytes("svg"))
    assert r"IIg\x07" in words
    assert r"lo\x01w" in words


@pytest.mark.thorough
def test_every_figure_of_a_report_is_valid_and_word_spells_the_name_alike(tmp_path):
    table = with_levels("g\x07").rename(columns={"pgr": "p\x1bgr"})
    study = xt.study(table, ["p\x1bgr", "nodes"], **SURVIVAL, covariates="grade", ratio=0.7)
    page = study.report(tmp_path / "study.html").read_text("utf-8")
    assert "\x1b" not in page
    assert "\x07" not in page
    figures = [words_in(base64.b64decode(each)) for each in re.findall(r'svg\+xml;base64,([^"]+)', page)]
    assert any(r"p\x1bgr" in words for words in figures)
    paragraphs = docx.Document(study.report(tmp_path / "study.docx")).paragraphs
    assert any(r"p\x1bgr" in paragraph.text for paragraph in paragraphs)
