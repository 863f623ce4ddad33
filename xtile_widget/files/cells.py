"""Parsing the text of cells as numbers, exactly and with either decimal mark. All other text is left unchanged."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Hint, Message, Option
from xtile_widget.data.vocabulary.missing import NA_VALUES

_NA_VALUES = pa.array(sorted(NA_VALUES))
_NO_TEXT = pa.scalar(None, pa.string())

_ANY_NUMBER = re.compile(r"[-+−－]?[.,．]?\d[\d.,．]*([eE][-+]?\d+)?")
_FULL_WIDTH_NUMBER = r"^[-+−.,0-9]*[０-９．－＋][-+−.,0-9０-９．，－＋]*$"
_NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity|nan))$"
_SIGN = "^[-+−]?"
_HUNDREDS = r"^[1-9]\d\d$"
_GROUP_SEPARATORS = " \u00a0\u202f'’"
_OTHER_MARK = {".": ",", ",": "."}


class TextBlock(NamedTuple):
    """Consecutive rows of a table as stripped text, stored column by column in a single array."""

    cells: pa.Array
    numbers: Ints  # The number of each row in the file, where empty rows count too.

    @property
    def rows(self) -> int:
        return len(self.numbers)

    @property
    def width(self) -> int:
        return len(self.cells) // self.rows

    def first_rows(self, rows: int) -> "TextBlock":
        return TextBlock(self.cells.filter(np.tile(np.arange(self.rows) < rows, self.width)), self.numbers[:rows])

    def starting_at(self, first_row: int) -> "TextBlock":
        return TextBlock(self.cells, self.numbers + first_row)

    def column(self, position: int) -> pa.Array:
        return self.cells.slice(position * self.rows, self.rows)


class NumberStyle(NamedTuple):
    """The decimal mark, and whether the other mark is known to group thousands."""

    decimal: str
    grouped: bool


class Parsed(NamedTuple):
    """The numeric value of each cell (NaN if it has none), and which cells hold text that is not a missing value."""

    values: Floats
    is_text: Flags


def to_mask(array: pa.Array) -> Flags:
    return array.to_numpy(zero_copy_only=False)


def looks_numeric(cell: str) -> bool:
    """Return whether a cell is a number with either decimal mark."""
    return _ANY_NUMBER.fullmatch(cell) is not None


def make_block(cells: pa.Array, width: int) -> TextBlock:
    """Build a block from cells in column-major order, dropping the empty rows."""
    content = np.frombuffer(cells.buffers()[2] or b"", np.int8)
    if content.min(initial=127) <= ord(" "):  # As int8, whitespace and all non-ASCII bytes are at most 32.
        cells = pc.utf8_trim_whitespace(cells)
    filled = pc.binary_length(cells).to_numpy().reshape(width, -1).any(axis=0)
    return TextBlock(cells if filled.all() else cells.filter(np.tile(filled, width)), np.flatnonzero(filled))


def block_from_cells(cells: pa.Array, width: int) -> TextBlock:
    """Build a block from cells in row-major order."""
    return make_block(cells.take(np.arange(len(cells)).reshape(-1, width).T.ravel()), width)


def block_from_rows(rows: Sequence[Sequence[str]], width: int) -> TextBlock:
    return block_from_cells(pa.array(list(chain.from_iterable(rows)), pa.string()), width)


def join_blocks(blocks: Sequence[TextBlock]) -> TextBlock:
    cells = pa.concat_arrays([block.column(at) for at in range(blocks[0].width) for block in blocks])
    return TextBlock(cells, np.concatenate([block.numbers for block in blocks]))


def is_missing(cells: pa.Array) -> pa.Array:
    return pc.is_in(cells, _NA_VALUES)


def blank_missing(cells: pa.Array) -> pa.Array:
    missing = is_missing(cells)
    # The array is copied because if_else corrupts a sliced string array in pyarrow 18.
    return pc.if_else(missing, _NO_TEXT, pa.concat_arrays([cells])) if missing.true_count else cells


def _matching(cells: pa.Array, pattern: str) -> pa.Array:
    return cells.filter(pc.match_substring_regex(cells, pattern))


def _ambiguous_pattern(mark: str) -> str:
    """Return a pattern for numbers such as 1,234, in which `mark` may be a decimal or a thousands separator."""
    return rf"{_SIGN}[1-9]\d{{0,2}}[{mark}]\d{{3}}$"


def _grouped_pattern(marks: str, decimal: str) -> str:
    return rf"{_SIGN}[1-9]\d{{0,2}}([{marks}]\d{{3}})+([{decimal}]\d+)?$"


def _count_unambiguous(cells: pa.Array, mark: str) -> tuple[int, int]:
    """Count the cells in which `mark` can only be the decimal mark: those without, and with, thousands separators."""
    other = _OTHER_MARK[mark]
    ungrouped = _matching(cells, rf"{_SIGN}(\d*|\d{{1,3}}([{_GROUP_SEPARATORS}]\d{{3}})+)[{mark}]\d+([eE][-+]?\d+)?$")
    grouped = _matching(cells, rf"{_SIGN}[1-9]\d{{0,2}}([{other}]\d{{3}})+[{mark}]\d+$")
    return len(ungrouped) - len(_matching(ungrouped, _ambiguous_pattern(mark))), len(grouped)


def check_decimal(decimal: object) -> None:
    if decimal not in (".", ","):
        raise InputError(Option("decimal"), f" must be '.' or ',', not {quote(decimal)}.")


def _ask_decimal(cell: str) -> InputError:
    return InputError(
        f"The number {quote(cell)} could be {cell.replace(',', '.')} or {re.sub('[.,]', '', cell)}. "
        "Say which decimal mark the file uses, with ",
        Hint(
            python=Message(Option("decimal", "."), " or ", Option("decimal", ",")),
            command=Message(Option("decimal"), " '.' or ", Option("decimal"), " ','"),
            app=Message(Option("decimal")),
        ),
        ".",
        asks="decimal",
    )


def _columns_with(block: TextBlock, pattern: str) -> Flags:
    matches = to_mask(pc.match_substring_regex(block.cells, pattern)).reshape(-1, block.rows)
    return np.asarray(matches.any(axis=1))


def _groups_thousands(block: TextBlock, marked: pa.Array, mark: str) -> bool:
    """Return whether `mark` is a thousands separator.

    It is if every column with a number such as 1,200 also has one such as 980, and has none such as 1200 or 1,2.
    """
    if not len(_matching(marked, _ambiguous_pattern(mark))):
        return False
    is_contradicted = _columns_with(block, rf"{_SIGN}(\d{{4,}}|0[{mark}]\d+|\d+[{mark}](\d\d?|\d{{4,}}))$")
    return bool(
        (_columns_with(block, _HUNDREDS) & ~is_contradicted)[_columns_with(block, _ambiguous_pattern(mark))].all()
    )


def find_number_style(block: TextBlock, separator: str) -> NumberStyle:
    """Infer the decimal mark from the unambiguous cells. Raise `InputError` if it matters and cannot be inferred."""
    cells = block.cells
    with_comma = cells.filter(pc.match_substring(cells, ","))
    with_point = cells.filter(pc.match_substring(cells, ".")) if len(with_comma) or separator != "," else with_comma
    commas, points = _count_unambiguous(with_comma, ","), _count_unambiguous(with_point, ".")
    if sum(commas) > sum(points) or (sum(commas) == sum(points) > 0 and separator == ";"):
        return NumberStyle(",", commas[1] > 0 or _groups_thousands(block, with_point, "."))
    if not sum(points) and len(ambiguous := _matching(with_point, _ambiguous_pattern("."))):
        # Times such as 980 and 1.234 days occur in one column, whereas log intensities such as 7.123 never occur with
        # 980.
        hundreds, thousands = _columns_with(block, _HUNDREDS), _columns_with(block, _ambiguous_pattern("."))
        if separator == ";" or (separator != "," and (hundreds & thousands).any()):
            raise _ask_decimal(ambiguous[0].as_py())
    return NumberStyle(".", points[1] > 0 or (sum(points) > 0 and _groups_thousands(block, with_comma, ",")))


def standard_spelling(cells: pa.Array, style: NumberStyle | None) -> pa.Array:
    """Rewrite each number in Python's notation. If `style` is None, points and commas are left as they are."""
    spelled = pc.replace_substring(cells, "−", "-")
    # Only full-width numbers are normalised, because NFKC would also turn 10² into 102.
    if (is_wide := pc.match_substring_regex(spelled, _FULL_WIDTH_NUMBER)).true_count:
        spelled = pc.if_else(is_wide, pc.utf8_normalize(spelled, "NFKC"), spelled)
    if style is not None:
        other = _OTHER_MARK[style.decimal]
        if not style.grouped and len(ambiguous := _matching(cells, _ambiguous_pattern(other))):
            raise _ask_decimal(ambiguous[0].as_py())
        marks = _GROUP_SEPARATORS + other * style.grouped
        grouped = pc.match_substring_regex(spelled, _grouped_pattern(marks, style.decimal))
        if pc.any(grouped).as_py():
            spelled = pc.if_else(grouped, pc.replace_substring_regex(spelled, f"[{marks}]", ""), spelled)
        spelled = pc.replace_substring(spelled, style.decimal, ".")
    return pc.if_else(pc.match_substring_regex(spelled, _NUMBER), spelled, cells)


def parse_cells(cells: pa.Array, style: NumberStyle | None) -> Parsed:
    cells = blank_missing(cells)
    with_commas = style is not None and style.decimal == ","
    if not with_commas or not pc.any(pc.match_substring(cells, ".")).as_py():
        spelled = pc.replace_substring(cells, ",", ".") if with_commas else cells
        try:
            # A cast that fails is slow, so it is tried on a few cells first.
            spelled[:50].cast(pa.float64())
            return Parsed(spelled.cast(pa.float64()).to_numpy(zero_copy_only=False), np.zeros(len(cells), bool))
        except pa.ArrowInvalid:
            pass
    coded = cells.dictionary_encode()
    distinct = standard_spelling(coded.dictionary, style)
    is_number = pc.match_substring_regex(distinct, _NUMBER)
    values = pc.if_else(is_number, distinct, _NO_TEXT).cast(pa.float64()).take(coded.indices)
    return Parsed(values.to_numpy(zero_copy_only=False), ~to_mask(is_number.take(coded.indices).fill_null(True)))


def _column_runs(block: TextBlock, wanted: Flags) -> Iterator[tuple[int, int]]:
    """Yield ranges of adjacent wanted columns to parse in one call.

    Long ranges save calls, but one text cell puts its whole range on the slow path, so their size is limited.
    """
    step = max(1, 20_000 // block.rows)
    edges = np.flatnonzero(np.diff(wanted, prepend=False, append=False))
    for first, end in edges.reshape(-1, 2).tolist():
        for start in range(first, end, step):
            yield start, min(start + step, end)


def parse_block(block: TextBlock, wanted: Flags, style: NumberStyle | None) -> Parsed:
    """Parse a block into arrays of shape (columns, rows). The columns that are not `wanted` are NaN."""
    shape = (len(wanted), block.rows)
    values, is_text = np.full(shape, np.nan), np.zeros(shape, bool)
    for start, end in _column_runs(block, wanted):
        parsed = parse_cells(block.cells[start * block.rows : end * block.rows], style)
        values[start:end] = parsed.values.reshape(-1, block.rows)
        is_text[start:end] = parsed.is_text.reshape(-1, block.rows)
    return Parsed(values, is_text)
