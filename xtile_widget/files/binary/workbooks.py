"""Reading Excel workbooks with calamine."""

import datetime
import re
import zipfile
from collections.abc import Iterator
from itertools import chain, count, islice
from typing import IO, TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from xtile_widget.core.errors import InputError, count_of, list_some, quote
from xtile_widget.core.messages import Option
from xtile_widget.files import limits
from xtile_widget.files.binary.merged import Merge, filled_down, with_group_names
from xtile_widget.files.binary.percents import column_number, find_percent_cells, to_percentages
from xtile_widget.files.cells import NumberStyle, TextBlock, block_from_rows, find_number_style, join_blocks
from xtile_widget.files.kinds import ZIP, first_bytes
from xtile_widget.files.layout.footer import without_footer
from xtile_widget.files.layout.header import HEAD_ROWS, ReadOptions, TextTable, find_header, no_rows_error
from xtile_widget.files.sources import File, reading_as

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_FORMAT_NAME = "an Excel workbook"
_DIMENSION = re.compile(rb'<(?:\w+:)?dimension ref="\w+:([A-Z]+)(\d+)"')
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')
_LIST_OF_CODES = re.compile(r"\d+(,\d\d?){2,}")
_BLOCK_CELLS = 500_000


def visible_sheets(file: File) -> list[str]:
    with reading_as(file, _FORMAT_NAME):
        return _visible_sheets(_open(file))


def _open(file: File) -> "CalamineWorkbook":
    from python_calamine import CalamineWorkbook

    if first_bytes(file.stream).startswith(ZIP):
        with zipfile.ZipFile(file.stream) as archive:
            limits.check_unpacked(sum(part.file_size for part in archive.infolist()), file.size)
            for part in archive.namelist():
                if part.startswith("xl/worksheets/") and part.endswith(".xml"):
                    with archive.open(part) as xml:
                        _check_extent(xml)
    file.stream.seek(0)
    return CalamineWorkbook.from_filelike(file.stream)


def _check_extent(xml: IO[bytes]) -> None:
    """Raise an error if a sheet's filled cells span too large a rectangle.

    calamine allocates the whole rectangle, so one stray cell in a far corner would exhaust the memory.
    """
    text = xml.read(2**16)
    declared = _DIMENSION.search(text)
    if declared and column_number(declared[1]) * int(declared[2]) <= limits.MAX_WORKBOOK_CELLS:
        return
    # Formatting alone can stretch the declared extent, so the filled cells decide.
    rows = columns = 0
    while True:
        if cells := _FILLED_CELL.findall(text):
            rows = max(rows, int(cells[-1][1]))
            columns = max(columns, *map(column_number, {letters for letters, _ in cells}))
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
    from python_calamine import MergedCellsNotSupported

    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _merges(sheet: "CalamineSheet", first_column: int) -> list[Merge]:
    from python_calamine import MergedCellsNotSupported

    try:
        ranges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:  # OpenDocument
        return []
    return [
        Merge(top, left - first_column, bottom, right - first_column)
        for (top, left), (bottom, right) in ranges
        if 0 <= left - first_column < sheet.width
    ]


def _choose_sheet(workbook: "CalamineWorkbook", sheet: str | int | None) -> "CalamineSheet":
    names = _visible_sheets(workbook)
    listed = list_some(map(quote, names), len(names), most=20)
    if sheet is None:
        # In a workbook with several sheets, a sheet with a single row or column is taken to be a note.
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
    """Return a cell as a text file would hold it. Floats are written with repr, so no precision is lost."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ")
    return str(cell)


def _style_of_text(rows: list[list[Any]]) -> NumberStyle:
    """Infer the decimal mark of the numbers that are stored as text, ignoring columns of lists such as "1,2,5"."""
    texts: list[str] = []
    for column in zip(*rows, strict=True):
        cells = {cell.strip() for cell in column if isinstance(cell, str)}
        if not any(map(_LIST_OF_CODES.fullmatch, cells)):
            texts += cells
    return find_number_style(TextBlock(pa.array(texts, pa.string()), np.arange(len(texts))), ",")


def _as_text(rows: Iterator[list[Any]], decimal: str, date_columns: set[int]) -> Iterator[list[str]]:
    for row in rows:
        date_columns.update(at for at, cell in enumerate(row) if isinstance(cell, datetime.date))
        yield [_cell_text(cell, decimal) for cell in row]


def read_sheet(file: File, options: ReadOptions, is_matrix: bool) -> TextTable:
    with reading_as(file, _FORMAT_NAME):
        workbook = _open(file)
        sheet = _choose_sheet(workbook, options.sheet)
        if sheet.start is None or not sheet.height:
            raise no_rows_error()
        first_column = sheet.start[1]
        merges = _merges(sheet, first_column)
        found = find_percent_cells(file.stream, sheet.name)
    percents = {at - first_column: rows for at, rows in found.items() if 0 <= at - first_column < sheet.width}
    step = HEAD_ROWS + _BLOCK_CELLS // sheet.width
    stored = filled_down(sheet.iter_rows(), merges)
    first = list(islice(stored, step))
    style = options.number_style() or _style_of_text(first)
    date_columns: set[int] = set()
    rows = _as_text(chain(first, stored), style.decimal, date_columns)
    head = list(islice(rows, HEAD_ROWS))

    header = find_header(head, options, is_matrix)
    names_row = next((at for at, row in enumerate(head) if [cell.strip() for cell in row] == header.names), 0)
    header = header._replace(names=with_group_names(header.names, head, names_row, merges))
    if options.sheet is None and len(workbook.sheet_names) > 1:
        header.notes.append(f"The sheet {quote(sheet.name)} was read.")
    if style.decimal == ",":
        header.notes.append("Numbers stored as text were read with a decimal comma.")
    if vertical_merges := sum(merge.bottom > merge.top >= header.start for merge in merges):
        header.notes.append(
            f"The value of each merged cell was copied to all of its rows ({count_of(vertical_merges, 'cell')})."
        )

    rows = chain(head[header.start :], rows)
    batches = zip(count(header.start + 1, step), iter(lambda: list(islice(rows, step)), []))
    every = (block_from_rows(batch, sheet.width).starting_at(first_row) for first_row, batch in batches)
    blocks = without_footer((block for block in every if block.rows), header, options.footer, is_matrix)
    if percents:  # The footer is removed first, because it may have a percentage below a column of 0 and 1.
        blocks = iter([to_percentages(join_blocks(list(blocks)), percents, header.names, style, header.notes)])
    return TextTable(header, blocks, style, date_columns, tuple(percents or ()))
