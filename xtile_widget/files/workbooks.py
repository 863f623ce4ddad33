"""Excel workbooks, through calamine."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from itertools import chain, count, islice
from typing import IO, TYPE_CHECKING

from xtile_widget.core.errors import InputError, list_some, quote
from xtile_widget.core.messages import Option
from xtile_widget.files import limits
from xtile_widget.files.cells import block_from_rows
from xtile_widget.files.layout import HEAD_ROWS, ReadOptions, TextTable, find_header, no_rows
from xtile_widget.files.sources import File, Source, open_source, reading_as

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_WHAT = "an Excel workbook"
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]+)(\d+)"[^>]*(?<!/)>')


def sheet_names(source: Source, *, name: str | None = None) -> list[str]:
    """The visible sheets of a workbook, in order. Any other kind of file has none."""
    with open_source(source, name) as file:
        if file.kind != "workbook":
            return []
        with reading_as(file, _WHAT):
            return _visible_sheets(_open(file))


def _open(file: File) -> "CalamineWorkbook":
    from python_calamine import CalamineWorkbook

    if file.stream.read(2) == b"PK":
        with zipfile.ZipFile(file.stream) as archive:
            if not any(part.startswith("xl/") or part == "content.xml" for part in archive.namelist()):
                raise InputError(f"{file.name} is a zip archive, not a workbook. Unpack it and open the table inside.")
            limits.check_unpacked(sum(part.file_size for part in archive.infolist()), file.size)
            for part in archive.namelist():
                if part.startswith("xl/worksheets/") and part.endswith(".xml"):
                    with archive.open(part) as xml:
                        _check_extent(xml)
    file.stream.seek(0)
    return CalamineWorkbook.from_filelike(file.stream)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _check_extent(xml: IO[bytes]) -> None:
    """calamine allocates the whole rectangle, so one stray cell in a far corner would exhaust the memory."""
    text = xml.read(2**16)
    declared = _DIMENSION.search(text)
    if declared and _column_number(declared[1]) * int(declared[2]) <= limits.MAX_WORKBOOK_CELLS:
        return
    # Formatting alone can stretch the declared extent, so the filled cells decide.
    rows = columns = 0
    while True:
        if cells := _FILLED_CELL.findall(text):
            rows = max(rows, int(cells[-1][1]))
            columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
        limits.check_limit(rows * columns, limits.MAX_WORKBOOK_CELLS, "cells between A1 and a sheet's last filled cell")
        if not (more := xml.read(2**20)):
            return
        text = text[-200:] + more


def _visible_sheets(workbook: "CalamineWorkbook") -> list[str]:
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    return [
        sheet.name
        for sheet in workbook.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]


def _load(workbook: "CalamineWorkbook", name: str) -> "CalamineSheet":
    return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _choose_sheet(workbook: "CalamineWorkbook", sheet: str | int | None) -> "CalamineSheet":
    names = _visible_sheets(workbook)
    listed = list_some(map(quote, names), len(names), most=20)
    if sheet is None:
        # Beside a table, a sheet with a single row or column is a note.
        found = (_load(workbook, name) for name in names)
        tables = list(islice((one for one in found if len(names) == 1 or min(one.height, one.width) > 1), 2))
        if len(tables) != 1:
            raise InputError(
                f"The workbook has several sheets: {listed}. Choose one with the option ", Option("sheet"), "."
            )
        return tables[0]
    if isinstance(sheet, int) and 0 <= sheet < len(names):
        return _load(workbook, names[sheet])
    for name in workbook.sheet_names:
        if name.strip().casefold() == str(sheet).strip().casefold():
            return _load(workbook, name)
    raise InputError(f"The workbook has no sheet {quote(sheet)}. Its sheets are {listed}.", asks="sheet")


def _cell_text(cell: object, decimal: str) -> str:
    """The cell as a text file would hold it; repr gives a float back exactly."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ")
    return str(cell)


def read_sheet(file: File, options: ReadOptions, is_matrix: bool) -> TextTable:
    style = options.number_style()
    with reading_as(file, _WHAT):
        workbook = _open(file)
        sheet = _choose_sheet(workbook, options.sheet)
    if not sheet.height:
        raise no_rows()
    decimal = options.decimal or "."
    rows: Iterator[list[str]] = ([_cell_text(cell, decimal) for cell in row] for row in sheet.iter_rows())
    head = list(islice(rows, HEAD_ROWS))
    header = find_header(head, options.header, is_matrix)
    if options.sheet is None and len(workbook.sheet_names) > 1:
        header.notes.append(f"The sheet {quote(sheet.name)} was read.")
    width = len(header.names)
    rows = chain(head[header.start :], rows)
    step = 1 + 500_000 // width
    batches = zip(count(header.start + 1, step), iter(lambda: list(islice(rows, step)), []))
    blocks = (block_from_rows(batch, width).starting_at(first_row) for first_row, batch in batches)
    return TextTable(header, (block for block in blocks if block.rows), style)
