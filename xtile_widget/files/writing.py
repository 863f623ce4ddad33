"""Writing a table as a CSV file in which a spreadsheet does not evaluate any cell as a formula."""

import csv

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from xtile_widget.data.samples.spellings import has_ids
from xtile_widget.files.cells import check_decimal, looks_numeric
from xtile_widget.files.text.delimited import DECIMAL_COMMA

_STARTS_FORMULA = "=+-@＝＋－＠"


def table_bytes(frame: pd.DataFrame, decimal: str = ".") -> bytes:
    """Return a table as CSV in UTF-8, with the byte-order mark that Excel needs.

    An index of ids becomes the first column. Text that would start a formula is prefixed with an apostrophe, which
    `read_table` removes again. `decimal=","` writes decimal commas and semicolons, for an Excel that expects them.
    """
    check_decimal(decimal)
    table = frame.reset_index(allow_duplicates=True) if has_ids(frame.index) else frame.copy(deep=False)
    table.attrs = {}
    for position, (dtype, has_blanks) in enumerate(zip(table.dtypes, table.isna().any(), strict=True)):
        if dtype.kind == "f" and has_blanks:
            table.isetitem(position, _whole_if_possible(table.iloc[:, position]))
        elif dtype.kind not in "biufmM":
            cells = table.iloc[:, position].to_numpy(object)
            table.isetitem(position, np.frompyfunc(_escape, 1, 1)(cells))
    table.columns = pd.Index([_escape(str(name)) for name in table.columns])
    # Quotes protect text in a spreadsheet that also splits at semicolons. With decimal commas, pandas would quote the
    # numbers too.
    quoting = csv.QUOTE_NONNUMERIC if decimal == "." else csv.QUOTE_MINIMAL
    separator = "," if decimal == "." else ";"
    text = table.to_csv(index=False, sep=separator, decimal=decimal, quoting=quoting, lineterminator="\r\n")
    return text.encode("utf-8-sig")


def decimal_of(table: pd.DataFrame) -> str:
    """Return the decimal mark of the text file that a table was read from, which the user's Excel will expect."""
    return "," if DECIMAL_COMMA in table.attrs.get("notes", ()) else "."


def _whole_if_possible(column: pd.Series) -> pd.Series:
    """Convert whole numbers to nullable integers. With a missing value pandas holds them as floats, and writes 1.0."""
    filled = column.dropna()
    return column.astype("Int64") if ((filled == filled.round()) & (filled.abs() < 2**53)).all() else column


def _escape(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    # Text that already has apostrophes gets one more, so that taking one off always restores it.
    first = cell.lstrip().lstrip("'")[:1]
    is_negative_number = cell.startswith("-") and looks_numeric(cell)
    return "'" + cell if first and first in _STARTS_FORMULA and not is_negative_number else cell


def unescape(cells: pa.Array) -> pa.Array:
    """Remove the apostrophe that prevents text from being evaluated as a formula."""
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, rf"^'(\s*'*[{_STARTS_FORMULA.replace('-', '')}-])", r"\1")
