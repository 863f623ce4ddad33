"""A report as a Word file, with real headings and editable tables."""

import io
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime

import docx
import numpy as np
import pandas as pd
from docx.document import Document as WordFile
from docx.enum.style import WD_STYLE_TYPE
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Inches, Mm, Pt, RGBColor

from xtile_widget.core.characters import spell_out_controls
from xtile_widget.core.errors import InputError
from xtile_widget.core.results import table_cells
from xtile_widget.reports.common.parts import REPORT, Code, Part, Picture

_PAGE, _MARGIN = (Mm(210), Mm(297)), Mm(20)
_TEXT_WIDTH, _TALLEST_FIGURE = _PAGE[0] - 2 * _MARGIN, Mm(215)
_CELL_PADDING, _NARROW = Pt(7), " .,:;()/-fijlt"
_SHORT_LINE, _LONG_LINE = 14, 55  # In ems, that is, in multiples of the type's size.
_TABLE_TEXT = {"Table Text": 9, "Small Table Text": 7.5}
_RULE = '<w:{} w:val="single" w:sz="{}" w:space="0" w:color="000000"/>'
_THREE_RULES = f"""<w:style {nsdecls("w")} w:type="table" w:customStyle="1" w:styleId="JournalTable">
<w:name w:val="Journal Table"/><w:basedOn w:val="TableNormal"/>
<w:tblPr><w:tblBorders>{_RULE.format("top", 8)}{_RULE.format("bottom", 8)}</w:tblBorders>
<w:tblCellMar><w:left w:w="60" w:type="dxa"/><w:right w:w="60" w:type="dxa"/></w:tblCellMar></w:tblPr>
<w:tblStylePr w:type="firstRow"><w:rPr><w:b/></w:rPr>
<w:tcPr><w:tcBorders>{_RULE.format("bottom", 4)}</w:tcBorders></w:tcPr></w:tblStylePr></w:style>"""
_ROWS_KEPT_TOGETHER = 25


def word_bytes(title: str, headline: str, sections: Mapping[str, Sequence[Part]], omit: Collection[str]) -> bytes:
    word = _blank(_as_text(title))
    word.add_paragraph(_as_text(title), "Title")
    word.add_paragraph(_as_text(headline), "Subtitle")
    for heading, parts in sections.items():
        word.add_heading(_as_text(heading), 1)
        for part in parts:
            _add_part(word, part, omit)
    stream = io.BytesIO()
    word.save(stream)
    return stream.getvalue()


def _as_text(text: str) -> str:
    return spell_out_controls(REPORT.format(text))


def _blank(title: str) -> WordFile:
    word = docx.Document()
    page, properties = word.sections[0], word.core_properties
    page.page_width, page.page_height = _PAGE
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN
    properties.author = properties.last_modified_by = properties.comments = ""
    properties.title = title[:255]
    properties.created = properties.modified = datetime.now(UTC)
    word.styles.element.append(parse_xml(_THREE_RULES))
    for name in ("Code", *_TABLE_TEXT):
        word.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = word.styles["Normal"]
    sizes = {"Normal": 10, "Title": 17, "Subtitle": 12, "Heading 1": 12, "Caption": 9, "Code": 8.5, **_TABLE_TEXT}
    for name, size in sizes.items():
        style = word.styles[name]
        style.font.size, style.font.color.rgb, style.font.italic = Pt(size), RGBColor(0, 0, 0), False
        # The template's theme fonts would outrank a named one.
        style.element.rPr._remove_rFonts()
        style.font.name = "Courier New" if name == "Code" else "Arial"
        style.paragraph_format.space_after = Pt(1.5 if name in _TABLE_TEXT else 6)
        style.paragraph_format.line_spacing = 1.15 if name == "Normal" else 1
    for name in _TABLE_TEXT:
        word.styles[name].paragraph_format.space_before = Pt(1.5)
    word.styles["Caption"].font.bold = False
    return word


def _add_part(word: WordFile, part: Part, omit: Collection[str]) -> None:
    if isinstance(part, str):
        word.add_paragraph(_as_text(part))
    elif isinstance(part, list):
        for item in part:
            word.add_paragraph(_as_text(item), "List Bullet")
    elif isinstance(part, pd.DataFrame):
        _add_table(word, part)
    elif isinstance(part, Code):
        word.add_paragraph(_as_text(part.text), "Code")
    elif isinstance(part, Picture):
        _add_picture(word, part)
    else:
        headline, *rest = (_as_text(sentence) for sentence in part.sentences() if sentence not in omit)
        word.add_paragraph().add_run(headline, "Strong")
        word.paragraphs[-1].paragraph_format.keep_with_next = True
        for sentence in rest:
            word.add_paragraph(sentence)
        for frame in part.readable_frames():
            _add_table(word, frame)


def _add_picture(word: WordFile, picture: Picture) -> None:
    width, height = picture.figure.get_size_inches()
    shown = min(Inches(width), _TEXT_WIDTH, int(_TALLEST_FIGURE * width / height))
    try:
        word.add_picture(io.BytesIO(picture.figure.to_bytes("png")), shown)
    except InputError as error:  # No font has some character. The rest of the report is still of use.
        word.add_paragraph(_as_text(f"The figure is omitted here, but the HTML report has it. {error}"))
    if picture.caption:
        word.paragraphs[-1].paragraph_format.keep_with_next = True
        word.add_paragraph(_as_text(picture.caption), "Caption")


def _add_table(word: WordFile, frame: pd.DataFrame) -> None:
    rows = [[_as_text(cell) for cell in row] for row in table_cells(frame)]
    style, widths = _layout(rows)
    style_id = word.styles[style].style_id
    word.paragraphs[-1].paragraph_format.keep_with_next = True
    table = word.add_table(len(rows), len(widths), "Journal Table")
    table.autofit = False
    for column, width in zip(table.columns, widths, strict=True):
        column.width = width
    for place, (row, texts) in enumerate(zip(table.rows, rows, strict=True)):
        settings = row._tr.get_or_add_trPr()
        settings.extend(OxmlElement(flag) for flag in (["w:cantSplit"] if place else ["w:cantSplit", "w:tblHeader"]))
        for cell, text, width in zip(row.cells, texts, widths, strict=True):
            cell.width, paragraph = width, cell.paragraphs[0]
            paragraph.add_run(text)
            paragraph._p.style = style_id  # By name, python-docx searches all the styles for each cell.
            paragraph.paragraph_format.keep_with_next = place < len(rows) - 1 < _ROWS_KEPT_TOGETHER or not place
    table._tbl.tblPr.find(qn("w:tblLook")).set(qn("w:firstRow"), "1")
    word.add_paragraph(style=style)  # Word would join two tables that touch.


def _layout(rows: Sequence[Sequence[str]]) -> tuple[str, list[int]]:
    """The type and the columns' widths. Titles wrap first, then the longest cells; a wide table gets smaller type."""
    columns = list(zip(*rows, strict=True))
    words = np.array([max(_ems(word) for cell in column for word in ["", *cell.split()]) for column in columns])
    bodies = np.array([max(map(_ems, ["", *column[1:]])) for column in columns])
    usual, small = _TABLE_TEXT

    def widths(style: str, longest: float) -> np.ndarray:
        return np.maximum(words, np.minimum(bodies, longest)) * Pt(_TABLE_TEXT[style]) + _CELL_PADDING

    style = usual if widths(usual, _SHORT_LINE).sum() <= _TEXT_WIDTH else small
    tried = (widths(style, longest) for longest in range(_LONG_LINE, 0, -1))
    chosen = next((each for each in tried if each.sum() <= _TEXT_WIDTH), widths(style, 0))
    return style, [int(width) for width in chosen * _TEXT_WIDTH / chosen.sum()]


def _ems(text: str) -> float:
    """About how wide bold Arial is. Chinese, Japanese and Korean characters are square."""
    return sum(
        1 if each >= "\u2e80" or each in "%mwMW" else 0.33 if each in _NARROW else 0.75 if each.isupper() else 0.58
        for each in text
    )
