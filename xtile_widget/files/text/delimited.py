"""Reading delimited text such as CSV and TSV in blocks, so that a large file is never wholly in memory as text."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.messages import Option
from xtile_widget.files import limits
from xtile_widget.files.cells import (
    TextBlock,
    block_from_cells,
    block_from_rows,
    find_number_style,
    looks_numeric,
    make_block,
)
from xtile_widget.files.layout.header import HEAD_ROWS, Header, ReadOptions, TextTable, find_header, no_rows_error
from xtile_widget.files.text.lines import LineReader

DECIMAL_COMMA = "Numbers were read with a decimal comma."
BLOCK_CHARACTERS = 2**22
_HEAD_CHARACTERS = 2**18
# Arrow's CSV reader has an overhead for each column of each block. Above this width, splitting lines is faster.
_NARROW = 300
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)


def split_line(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:  # The line is one huge cell, so this is not the separator.
        return [line]


def find_separator(lines: list[str]) -> str:
    """Detect the separator.

    Among the separators that split most lines, the one that yields the most numeric cells wins, and then the one that
    yields the most lines of equal length. A tab wins whenever it splits half of the lines.
    """
    sample = [line[:2000] for line in lines if line.strip()]
    sample = ([line for line in sample if not line.startswith("#")] or sample)[-30:]
    scores = {}
    for separator in "\t;,|":
        rows = [row for line in sample if len(row := split_line(line, separator)) > 1]
        if rows and 2 * len(rows) >= min(len(sample), 2 * len(sample) - 8):
            if separator == "\t" and 2 * len(rows) >= len(sample):
                return separator
            numbers = sum(looks_numeric(cell.strip()) for row in rows for cell in row)
            scores[separator] = (numbers, max(Counter(map(len, rows)).values()))
    if scores:
        return max(scores, key=scores.__getitem__)
    spaced = sample and all(len(split_line(line.strip(), " ")) > 1 for line in sample)
    return " " if spaced else ","


def _take_head(lines: LineReader) -> list[str]:
    head: list[str] = []
    size = 0
    for line in lines:
        head.append(line)
        size += len(line)
        if len(head) >= HEAD_ROWS or (size > _HEAD_CHARACTERS and len(head) >= 8):
            break
    return head


def read_delimited(lines: LineReader, options: ReadOptions, is_matrix: bool) -> TextTable:
    style = options.number_style()
    head = _take_head(lines)
    separator = options.separator
    declared = _SEPARATOR_LINE.fullmatch(head[0]) if head else None
    if declared:
        separator, head[0] = separator or declared[1], "\n"
    separator = separator or find_separator(head)
    if not isinstance(separator, str) or len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise InputError(Option("separator"), f" must be one character, such as ';', not {quote(separator)}.")
    if "".join(head).lstrip()[:9].lower().startswith(("<html", "<!doctype", "<?xml", "<table", "{")):
        raise InputError("The file holds a web page or a document, not a table. Save the table as .xlsx or CSV.")

    if separator == " ":
        head = [line.strip() + "\n" for line in head]
    reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
    try:
        records = [(row, reader.line_num) for row in reader]
    except csv.Error as error:
        raise _bad_quotes(reader.line_num, error) from error
    rows = [row for row, _ in records]
    limits.check_shape(1, max(map(len, rows), default=0))
    # The first half may hold titles. This check precedes any question about the header, which would not help.
    if separator == " " and len({len(row) for row in rows[len(rows) // 2 :] if len(row) > 1}) > 1:
        raise _fixed_width_error()
    header = find_header(rows, options, is_matrix)
    body = head[records[header.start - 1][1] if header.start else 0 :]
    if _has_row_names(header, rows, body, separator):
        header.names.insert(0, "")
        header.notes.append("The header is one name short, as R writes it, so the first column holds row names.")
    lines.put_back("".join(body))

    first_row = header.start if declared else header.start + 1  # Excel hides the line that declares the separator.
    blocks = (block for block in _read_blocks(lines, separator, header, first_row) if block.rows)
    first = next(blocks, None)
    if first is None:
        raise no_rows_error()
    style = style or find_number_style(first, separator)
    if style.decimal == ",":
        header.notes.append(DECIMAL_COMMA)
    return TextTable(header, chain([first], blocks), style)


def _has_row_names(header: Header, rows: list[list[str]], body: list[str], separator: str) -> bool:
    data = [row for row in rows[header.start :] if any(row)]
    # In a CSV file, an unquoted decimal comma also makes each row one cell longer, but R quotes its row names.
    return (
        (separator != "," or "".join(body[:1]).startswith('"'))
        and all(len(row) == len(header.names) + 1 for row in data)
        and any(row[-1].strip() for row in data)
        and len({row[0] for row in data}) == len(data)
    )


def _read_blocks(lines: LineReader, separator: str, header: Header, first_row: int) -> Iterator[TextBlock]:
    width = len(header.names)
    rows = 0
    short: list[int] = []
    split_regular = _split_narrow if width <= _NARROW else _split_wide
    taken = lines.number
    while text := lines.take(BLOCK_CHARACTERS):
        records = lines.number - taken
        # The fast readers would expand every empty line into a full row of cells.
        block = split_regular(text, separator, width) if records * width <= 2 * len(text) else None
        if block is None:
            block, records = _split_any(text, lines, separator, width, short)
        rows += block.rows
        limits.check_shape(rows, width)
        yield block.starting_at(first_row)
        first_row, taken = first_row + records, lines.number
    if short and lines.ends_abruptly and short[-1] == lines.number:
        raise InputError(
            f"The file ends in the middle of line {lines.number:,}, so it seems cut short. "
            "Download or save it again, or complete that line."
        )
    if short:
        header.notes.append(
            f"{count_of(len(short), 'row')} ended early (first at line {short[0]:,}); the absent cells are missing."
        )


def _is_regular(text: str, separator: str, only_bare: bool) -> bool:
    """Return whether quotes only enclose whole cells that lie on one line.

    With `only_bare`, a quoted cell must also contain no quote or separator.
    """
    if separator == " ":
        return False
    if '"' not in text:
        return True
    mark = rf"\x{ord(separator):02x}"
    quoted = rf'[^"\n{mark}]*' if only_bare else r'(?:[^"\n]|"")*'
    return pc.match_substring_regex(pa.scalar(text), rf'^(?:(?:"{quoted}"|[^"\n{mark}]*)[{mark}\n])*$').as_py()


def _split_wide(text: str, separator: str, width: int) -> TextBlock | None:
    """Split the lines directly. Return None unless every row is complete and the quotes can simply be removed."""
    if not _is_regular(text, separator, only_bare=True):
        return None
    rows = pc.split_pattern(pa.array(text[:-1].replace('"', "").split("\n")), separator)
    if (pc.list_value_length(rows).to_numpy() != width).any():
        return None
    return block_from_cells(rows.flatten(), width)


def _split_narrow(text: str, separator: str, width: int) -> TextBlock | None:
    """Split with Arrow's reader. Return None unless every row is complete and correctly quoted.

    Arrow itself does not check the quotes.
    """
    if not _is_regular(text, separator, only_bare=False):
        return None
    content = text.encode()
    names = [str(position) for position in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, block_size=len(content) + 1, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    if not table.num_rows:
        return None
    return make_block(pa.concat_arrays([chunk for column in table.columns for chunk in column.chunks]), width)


def _split_any(text: str, lines: LineReader, separator: str, width: int, short: list[int]) -> tuple[TextBlock, int]:
    """Split text that may have rows of unequal length, or a quoted cell that continues on the following lines.

    Returns the block and the number of rows that a spreadsheet would show for the text. The line numbers of incomplete
    rows are appended to `short`.
    """
    own = [(line.strip() if separator == " " else line) + "\n" for line in text[:-1].split("\n")]
    before = lines.number - len(own)
    reader = csv.reader(chain(own, lines), delimiter=separator, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    places: list[int] = []
    records = 0
    while reader.line_num < len(own):
        records += 1
        number = before + reader.line_num + 1
        try:
            row = next(reader)
        except csv.Error as error:
            raise _bad_quotes(number, error) from error
        if len(row) != width:
            if not "".join(row).strip():
                continue
            if separator == " " and len(row) > 1:
                raise _fixed_width_error()
            if "".join(row[width:]).strip():
                raise InputError(
                    f"Line {number:,} has {len(row):,} cells, but the header names {count_of(width, 'column')}. "
                    f"Name every column, and put quotes around any cell that contains {separator!r}."
                )
            if len(row) < width:
                if len(row) > 1:  # One cell alone is a footnote.
                    short.append(number)
                limits.check_limit(len(rows) * width, 20 * BLOCK_CHARACTERS, "cells absent from short rows")
            row = row[:width] + [""] * (width - len(row))
        rows.append(row)
        places.append(records - 1)
    block = block_from_rows(rows, width)
    return TextBlock(block.cells, np.array(places, np.int64)[block.numbers]), records


def _fixed_width_error() -> InputError:
    return InputError(
        "The file seems to have fixed-width fields: its lines have different numbers of values between spaces, so "
        "the values cannot be assigned to columns. Import it with the field positions from its codebook, for example "
        "with Excel's Text Import Wizard or pandas.read_fwf, and save it as .xlsx or CSV."
    )


def _bad_quotes(line: int, error: csv.Error) -> InputError:
    return InputError(
        f"Line {line:,} cannot be split into cells ({error}). Look there for a quotation mark that is not closed, "
        "or that should be doubled."
    )
