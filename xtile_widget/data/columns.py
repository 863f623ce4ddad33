"""Looking up a column by name, and converting it to numbers without silently discarding any cell."""

import difflib
import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, list_some, quote
from xtile_widget.core.messages import Hint
from xtile_widget.data.rows import name_rows
from xtile_widget.data.snapshots import check_unchanged

MAX_COLUMNS_SEARCHED = 500  # When looking for the column that holds an id, a time or a status.

_STAINING_SCORE = re.compile(r"(\d)\s*\+?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T].*)?|\d\d?([/.-])\d\d?\2(\d\d){1,2}")
_NON_NUMERIC_KINDS = {"M": "dates", "m": "durations", "c": "complex numbers"}
_SUBTRACT_IN_SHEET = "For a follow-up time, add a column to the file with the end date minus the start date, in days."
_CONVERT_DATES = Hint(
    python="Convert the column first; a follow-up time is (end - start).dt.days.",
    command=_SUBTRACT_IN_SHEET,
    app=_SUBTRACT_IN_SHEET,
)


class Numbers(NamedTuple):
    """A column as floats, NaN where missing. An ordinal column has a label for each value."""

    values: Floats
    labels: dict[float, str] | None = None


def find_name(names: Sequence[Hashable], wanted: str) -> list[int]:
    """Return the positions of a name. Letter case is ignored unless there is an exact match."""
    return [at for at, name in enumerate(names) if name == wanted] or [
        at for at, name in enumerate(names) if isinstance(name, str) and name.casefold() == wanted.casefold()
    ]


def as_spelled(table: pd.DataFrame, name: Any) -> Any:
    """Return the table's spelling of a column name, if exactly one column differs from `name` only in letter case."""
    if not isinstance(table, pd.DataFrame) or not isinstance(name, str) or name in table.columns:
        return name
    found = find_name(table.columns.tolist(), name)
    return table.columns[found[0]] if len(found) == 1 else name


def uniquely_named(table: pd.DataFrame) -> pd.Index:
    """Return the column names that occur exactly once."""
    return table.columns[~table.columns.duplicated(keep=False)]


def no_such_column(table: pd.DataFrame, name: Hashable, role: str) -> InputError:
    by_folded = {str(column).casefold(): column for column in table.columns}
    close = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    hint = f"Did you mean {quote(by_folded[close[0]])}? " if close else ""
    columns = list_some(map(quote, table.columns), table.shape[1], most=20)
    return InputError(f"There is no column {quote(name)} for the {role}. {hint}The columns are {columns}.")


def check_table(table: object) -> None:
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"Expected a pandas DataFrame, not {type(table).__name__}. Use read_table(path).")
    refuse_column_levels(table)


def refuse_column_levels(table: pd.DataFrame) -> None:
    if isinstance(table.columns, pd.MultiIndex):
        raise InputError(
            "The table's columns are a MultiIndex, but each column needs a single name. Keep one level, as in "
            "table.columns = table.columns.get_level_values(0), or join the levels, as in "
            "table.columns = ['_'.join(map(str, levels)) for levels in table.columns]."
        )


def get_column(table: pd.DataFrame, name: Hashable, role: str) -> pd.Series:
    """Return the one column with this name. Errors refer to the column by its `role`, such as "marker"."""
    check_table(table)
    if not isinstance(name, Hashable):
        raise InputError(f"Give the {role} as the name of a column, not as a {type(name).__name__}.")
    name = as_spelled(table, name)
    if name not in table.columns:
        raise InputError(f"Name the column for the {role}.") if name is None else no_such_column(table, name, role)
    column = table[name]
    if isinstance(column, pd.DataFrame):
        raise InputError(f"{column.shape[1]} columns are named {quote(name)}. Give each column a different name.")
    return column


def factorize(column: pd.Series) -> tuple[Ints, list[Any]]:
    """Return each row's code (-1 if missing) and the distinct values, as `pd.factorize` does.

    This version is faster for a column with few distinct values.
    """
    cells = column.values
    is_numpy_real = isinstance(cells, np.ndarray) and is_real_dtype(cells.dtype)
    places, distinct = pd.factorize(cells if is_numpy_real else column, size_hint=16)
    return places, distinct.tolist()


def trim_text(column: pd.Series) -> pd.Series:
    """Return the column with object dtype, with whitespace stripped from text and empty text made missing."""
    codes, distinct = pd.factorize(column)
    cells = [(cell.strip() or None) if isinstance(cell, str) else cell for cell in distinct]
    return pd.Series(np.array([*cells, None], dtype=object)[codes], column.index, object, column.name)


def is_real_dtype(dtype: object) -> bool:
    if isinstance(dtype, np.dtype):
        return dtype.kind in "biuf"
    return pd.api.types.is_numeric_dtype(dtype) and not pd.api.types.is_complex_dtype(dtype)


def as_floats(column: pd.Series) -> Floats:
    """Return a numeric column as floats, with NaN where missing. The result may share memory with the table."""
    cells = column.values
    return np.asarray(cells, float) if isinstance(cells, np.ndarray) else column.to_numpy(float, na_value=np.nan)


def read_numbers(column: pd.Series, role: str) -> Floats:
    """Return a column as finite floats, with NaN for empty cells. Any other cell raises `InputError`."""
    if is_real_dtype(column.dtype):
        values = as_floats(column)
    elif column.dtype.kind in _NON_NUMERIC_KINDS:
        raise _non_numeric_error(column, role, _NON_NUMERIC_KINDS[column.dtype.kind])
    else:
        places, distinct = pd.factorize(column)
        cells = trim_text(pd.Series([*distinct, None], dtype=object))
        numbers = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        is_text = np.isnan(numbers) & cells.notna().to_numpy()
        values, unread = numbers[places], is_text[places]
        if unread.any() and np.isnan(numbers).all() and all(_DATE.fullmatch(str(cell)) for cell in cells[is_text][:20]):
            raise _non_numeric_error(column, role, "dates")
        if unread.any():
            raise InputError(
                f"The {role} column {quote(column.name)} has text that is not a number in ",
                name_rows(column, unread),
                ". Replace each of these cells with a number, or empty the cell to exclude its row.",
            )
    infinite = np.isinf(values)
    if infinite.any():
        raise InputError(
            f"The {role} column {quote(column.name)} is infinite in ",
            name_rows(column, infinite),
            ". Correct these cells, or empty them to exclude their rows.",
        )
    return values


def _non_numeric_error(column: pd.Series, role: str, held: str) -> InputError:
    return InputError(f"The {role} column {quote(column.name)} holds {held}, but must hold numbers. ", _CONVERT_DATES)


def read_ordered(column: pd.Series, role: str) -> Numbers:
    """Read a numeric or ordinal column: numbers, an ordered categorical, or staining scores (0, 1+, 2+, 3+)."""
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered:
        if is_real_dtype(column.cat.categories.dtype) and column.cat.categories.is_monotonic_increasing:
            return Numbers(read_numbers(column.astype(float), role))
        codes = column.cat.codes.to_numpy(dtype=float, copy=True)
        codes[codes < 0] = np.nan
        return Numbers(codes, {float(code): str(label) for code, label in enumerate(column.cat.categories)})
    if not is_real_dtype(column.dtype):
        scores = staining_scores(trim_text(pd.Series(column.unique(), dtype=object)).dropna().unique())
        if scores:
            labels = {score: staining_label(score) for score in sorted(scores.values())}
            return Numbers(trim_text(column).map(scores).to_numpy(dtype=float, na_value=np.nan), labels)
    return Numbers(read_numbers(column, role))


def staining_label(score: float) -> str:
    return f"{score:.0f}+" if score else "0"


def staining_scores(distinct: np.ndarray) -> dict[object, float]:
    """Map each distinct cell to its staining score, or return an empty dict if the cells are not scores.

    Every cell must be a single digit and at least one must have a plus sign. If only the highest value has a plus sign,
    as in 0, 1, 2, 3+, or if 3+ is the only value, the column is a top-coded count and not a score.
    """
    scores = {}
    for cell in distinct:
        match = _STAINING_SCORE.fullmatch(cell if isinstance(cell, str) else quote(cell))
        if match is None:
            return {}
        scores[cell] = float(match[1])
    signed = {score for cell, score in scores.items() if "+" in str(cell)}
    unsigned = {score for cell, score in scores.items() if "+" not in str(cell) and score > 0}
    is_count = len(signed) == 1 and (max(unsigned) < min(signed) if unsigned else len(scores) == 1)
    return scores if signed and not is_count else {}


def with_columns(table: pd.DataFrame, columns: Mapping[str, Any] | pd.DataFrame) -> pd.DataFrame:
    """Return a copy of the table with columns added by position. A name that is taken gets the suffix "_new"."""
    check_unchanged(table)
    table = table.copy()
    for name, cells in columns.items():
        while name in table.columns:
            name += "_new"
        table[name] = cells.array if isinstance(cells, pd.Series) else cells
    return table
