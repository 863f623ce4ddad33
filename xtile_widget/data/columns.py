"""Finding a column, and reading it as numbers without losing a cell."""

import difflib
import re
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, list_some, quote
from xtile_widget.core.messages import Remedy
from xtile_widget.data.rows import name_rows
from xtile_widget.data.snapshots import check_unchanged

MAX_COLUMNS_SEARCHED = 500  # When looking for the column that holds an id, a time or a status.

_STAINING_SCORE = re.compile(r"(\d)\s*\+?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T].*)?|\d\d?([/.-])\d\d?\2(\d\d){1,2}")
_NOT_PLAIN = {"M": "dates", "m": "durations", "c": "complex numbers"}
_SUBTRACT_IN_SHEET = "For a follow-up time, add a column to the file with the end date less the start date, in days."
_CONVERT_DATES = Remedy(
    python="Convert it first; a follow-up time is (end - start).dt.days.",
    command=_SUBTRACT_IN_SHEET,
    app=_SUBTRACT_IN_SHEET,
)


class Numbers(NamedTuple):
    """A column as floats, NaN where missing. An ordinal column has a label for each value."""

    values: Floats
    labels: dict[float, str] | None = None


def find_named(names: Sequence[Hashable], wanted: str) -> list[int]:
    """Where a name stands. Letter case counts only where it tells two columns apart."""
    return [at for at, name in enumerate(names) if name == wanted] or [
        at for at, name in enumerate(names) if isinstance(name, str) and name.casefold() == wanted.casefold()
    ]


def as_spelled(table: pd.DataFrame, name: Any) -> Any:
    """The table's own name for a column, if just one differs from `name` only in letter case."""
    if not isinstance(table, pd.DataFrame) or not isinstance(name, str) or name in table.columns:
        return name
    found = find_named(table.columns.tolist(), name)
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
    check_table(table)
    if not isinstance(name, Hashable):
        raise InputError(f"Give the {role} as the name of a column, not as a {type(name).__name__}.")
    name = as_spelled(table, name)
    if name not in table.columns:
        raise InputError(f"Name the column for the {role}.") if name is None else no_such_column(table, name, role)
    column = table[name]
    if isinstance(column, pd.DataFrame):
        raise InputError(f"{column.shape[1]} columns are named {quote(name)}. Give each its own name.")
    return column


def factorize(column: pd.Series) -> tuple[Ints, list[Any]]:
    """Each row's place among the distinct cells, or -1 if blank. It is quick where those are few."""
    cells = column.values
    is_plain = isinstance(cells, np.ndarray) and is_real_dtype(cells.dtype)
    places, distinct = pd.factorize(cells if is_plain else column, size_hint=16)
    return places, distinct.tolist()


def trim_text(column: pd.Series) -> pd.Series:
    """The cells as Python objects, with text stripped and blank text missing."""
    codes, distinct = pd.factorize(column)
    cells = [(cell.strip() or None) if isinstance(cell, str) else cell for cell in distinct]
    return pd.Series(np.array([*cells, None], dtype=object)[codes], column.index, object, column.name)


def is_real_dtype(dtype: object) -> bool:
    if isinstance(dtype, np.dtype):
        return dtype.kind in "biuf"
    return pd.api.types.is_numeric_dtype(dtype) and not pd.api.types.is_complex_dtype(dtype)


def as_floats(column: pd.Series) -> Floats:
    """A column of a real dtype, NaN where missing. It may be the table's own array."""
    cells = column.values
    return np.asarray(cells, float) if isinstance(cells, np.ndarray) else column.to_numpy(float, na_value=np.nan)


def read_numbers(column: pd.Series, role: str) -> Floats:
    """Finite floats, NaN where the cell is empty. Any other cell is an error."""
    if is_real_dtype(column.dtype):
        values = as_floats(column)
    elif column.dtype.kind in _NOT_PLAIN:
        raise _not_plain(column, role, _NOT_PLAIN[column.dtype.kind])
    else:
        places, distinct = pd.factorize(column)
        cells = trim_text(pd.Series([*distinct, None], dtype=object))
        numbers = pd.to_numeric(cells, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
        is_text = np.isnan(numbers) & cells.notna().to_numpy()
        values, unread = numbers[places], is_text[places]
        if unread.any() and np.isnan(numbers).all() and all(_DATE.fullmatch(str(cell)) for cell in cells[is_text][:20]):
            raise _not_plain(column, role, "dates")
        if unread.any():
            raise InputError(
                f"The {role} column {quote(column.name)} has text that is not a number in ",
                name_rows(column, unread),
                ". Replace each with a number, or empty it to leave the row out.",
            )
    infinite = np.isinf(values)
    if infinite.any():
        raise InputError(
            f"The {role} column {quote(column.name)} is infinite in ",
            name_rows(column, infinite),
            ". Correct these cells, or empty them to leave the rows out.",
        )
    return values


def _not_plain(column: pd.Series, role: str, held: str) -> InputError:
    return InputError(f"The {role} column {quote(column.name)} holds {held}, not plain numbers. ", _CONVERT_DATES)


def read_ordered(column: pd.Series, role: str) -> Numbers:
    """Numbers, an ordered categorical, or staining scores (0, 1+, 2+, 3+)."""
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
    """The score of each distinct cell, or nothing unless all are scores and one has a plus sign.

    In 0, 1, 2, 3+ only the highest has one. That is a count with a top category, and so is a 3+ alone.
    """
    scores = {}
    for cell in distinct:
        match = _STAINING_SCORE.fullmatch(cell if isinstance(cell, str) else quote(cell))
        if match is None:
            return {}
        scores[cell] = float(match[1])
    signed = {score for cell, score in scores.items() if "+" in str(cell)}
    plain = {score for cell, score in scores.items() if "+" not in str(cell) and score > 0}
    is_count = len(signed) == 1 and (max(plain) < min(signed) if plain else len(scores) == 1)
    return scores if signed and not is_count else {}


def with_columns(table: pd.DataFrame, columns: Mapping[str, Any] | pd.DataFrame) -> pd.DataFrame:
    """A copy with columns added by position, each under a name that the table does not have yet."""
    check_unchanged(table)
    table = table.copy()
    for name, cells in columns.items():
        while name in table.columns:
            name += "_new"
        table[name] = cells.array if isinstance(cells, pd.Series) else cells
    return table
