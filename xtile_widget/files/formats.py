"""Dispatching a file to the reader for its format."""

from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from xtile_widget.core.errors import InputError, list_some, quote
from xtile_widget.data.columns import find_name
from xtile_widget.files.binary.r_objects import r_tables
from xtile_widget.files.binary.typed import read_typed
from xtile_widget.files.binary.workbooks import read_sheet, visible_sheets
from xtile_widget.files.layout.footer import without_footer
from xtile_widget.files.layout.header import ReadOptions, TextTable
from xtile_widget.files.sources import Source, open_source
from xtile_widget.files.text import geo
from xtile_widget.files.text.delimited import read_delimited
from xtile_widget.files.text.lines import LineReader


@contextmanager
def open_content(
    source: Source, name: str | None, options: ReadOptions, is_matrix: bool
) -> Iterator[tuple[TextTable | pd.DataFrame, bool]]:
    """Yield a file's table, and whether the file is a GEO series matrix."""
    with open_source(source, name) as file:
        if file.kind == "workbook":
            yield read_sheet(file, options, is_matrix), False
        elif file.kind != "text":
            yield read_typed(file, options), False
        else:
            lines = LineReader(file, options.encoding)
            try:
                if geo.is_series_matrix(lines):
                    yield geo.read_probes(lines, options) if is_matrix else geo.read_samples(lines), True
                elif not is_matrix and geo.is_platform(lines):
                    yield geo.read_platform(lines), False
                else:
                    raw = read_delimited(lines, options, is_matrix)
                    blocks = without_footer(raw.blocks, raw.header, options.footer, is_matrix)
                    yield raw._replace(blocks=blocks), False
            finally:
                lines.release()


def sheet_names(source: Source, *, name: str | None = None) -> list[str]:
    """List the visible sheets of a workbook or the tables of an R workspace. Any other file gives an empty list."""
    with open_source(source, name) as file:
        if file.kind == "r":
            return [table for table in r_tables(file, ReadOptions()) if table]
        return visible_sheets(file) if file.kind == "workbook" else []


def name_columns(names: list[str]) -> list[str]:
    return [name or f"column {position + 1}" for position, name in enumerate(names)]


def find_id(names: list[str], id: str) -> int:
    """Return the position of the id column, or raise `InputError` unless exactly one column has that name."""
    found = find_name(names, str(id).strip())
    if len(found) == 1:
        return found[0]
    problem = f"{len(found)} columns are named {quote(id)}" if found else f"There is no column {quote(id)}"
    columns = list_some(map(quote, names), len(names), most=20)
    raise InputError(f"{problem}, so it cannot be the id. The columns are {columns}.", asks="id")
