"""Cells that a workbook shows as 39% and stores as 0.39.

calamine does not report number formats, so they are read from the file separately.
"""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import IO
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa

from xtile_widget.core.errors import list_some, quote
from xtile_widget.files.cells import NumberStyle, TextBlock, parse_cells
from xtile_widget.files.kinds import ZIP, first_bytes

_BUILT_IN = {"9": "0%", "10": "0.00%"}
_LITERAL = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_CELL_WITH_VALUE = re.compile(rb"<(?:\w+:)?c( [^>]*)(?<!/)>")
_STYLE, _PLACE = re.compile(rb' s="(\d+)"'), re.compile(rb' r="([A-Z]+)(\d+)"')
_TEXT_TYPE = re.compile(rb' t="(s|str|inlineStr)"')


def column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def find_percent_cells(stream: IO[bytes], sheet: str) -> dict[int, list[int]]:
    """Map each column (counted from 0) to the rows (counted from 1) that are formatted as percentages."""
    found = defaultdict(list)
    for row, column in (_in_xlsx if first_bytes(stream).startswith(ZIP) else _in_xls)(stream, sheet):
        found[column].append(row)
    return found


def to_percentages(
    block: TextBlock, percents: dict[int, list[int]], names: list[str], style: NumberStyle, notes: list[str]
) -> TextBlock:
    """Multiply the cells that are formatted as percentages by 100, as the sheet displays them.

    If the column also has an unformatted number such as 0.5, the per cent signs are kept, so that an analysis asks what
    that number means.
    """
    columns = [block.column(at) for at in range(block.width)]
    scaled = []
    for at, rows in percents.items():
        values = parse_cells(columns[at], style).values
        is_percent = np.isin(block.numbers, rows) & np.isfinite(values)
        if not is_percent.any():
            continue
        unformatted = values[~is_percent & (values > 0)]
        may_be_fractions = unformatted.size and (unformatted.min() < 1 or unformatted.max() == 1)
        sign = "%" if may_be_fractions else ""
        cells = columns[at].to_pylist()
        for row in np.flatnonzero(is_percent):
            cells[row] = _times_hundred(values[row]).replace(".", style.decimal) + sign
        columns[at] = pa.array(cells, pa.string())
        scaled.append(quote(names[at] or f"column {at + 1}"))
    if scaled:
        notes.append(
            f"Cells shown in per cent were read as shown, not as fractions, in {list_some(scaled, len(scaled))}."
        )
    return TextBlock(pa.concat_arrays(columns), block.numbers)


def _times_hundred(value: float) -> str:
    """Multiply in decimal arithmetic, because in floating point 0.29 * 100 is 28.999999999999996."""
    return format(Decimal(repr(float(value))).scaleb(2), "f")


def _is_percent(code: str) -> bool:
    return "%" in _LITERAL.sub("", code)


def _in_xls(stream: IO[bytes], name: str) -> Iterator[tuple[int, int]]:
    import xlrd

    book = xlrd.open_workbook(file_contents=stream.read(), formatting_info=True, on_demand=True, logfile=io.StringIO())
    codes = {key: found.format_str or "" for key, found in book.format_map.items()}
    styles = {at for at, style in enumerate(book.xf_list) if _is_percent(codes.get(style.format_key, ""))}
    if styles:
        for row, cells in enumerate(book.sheet_by_name(name).get_rows(), 1):
            for column, cell in enumerate(cells):
                if cell.ctype == xlrd.XL_CELL_NUMBER and cell.xf_index in styles:
                    yield row, column


def _in_xlsx(stream: IO[bytes], name: str) -> Iterator[tuple[int, int]]:
    with zipfile.ZipFile(stream) as archive:
        styles = _percent_styles(archive) if "xl/styles.xml" in archive.namelist() else set()
        cells = _CELL_WITH_VALUE.finditer(archive.read(_sheet_part(archive, name))) if styles else iter([])
    for cell in cells:
        style = _STYLE.search(cell[1])
        if int(style[1] if style else 0) in styles and not _TEXT_TYPE.search(cell[1]):
            for letters, row in _PLACE.findall(cell[1]):
                yield int(row), column_number(letters) - 1


def _percent_styles(archive: zipfile.ZipFile) -> set[int]:
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = {one.get("numFmtId"): one.get("formatCode", "") for one in styles.iterfind("{*}numFmts/{*}numFmt")}
    used = [style.get("numFmtId", "") for style in styles.iterfind("{*}cellXfs/{*}xf")]
    return {at for at, key in enumerate(used) if _is_percent(own.get(key) or _BUILT_IN.get(key, ""))}


def _sheet_part(archive: zipfile.ZipFile, name: str) -> str:
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(one.get("Target", "") for one in links if one.get("Id") == link)
    return target[1:] if target.startswith("/") else f"xl/{target}"
