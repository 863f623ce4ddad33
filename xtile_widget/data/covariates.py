"""Columns as the terms of a regression."""

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.data.columns import is_real_dtype, read_numbers, trim_text
from xtile_widget.data.levels import Levels

_MOST_CATEGORIES = 30


def covariate_terms(column: pd.Series) -> pd.DataFrame:
    """A numeric column as it is; any other as an indicator for each category but the first."""
    if is_amount(column):
        values, unit = read_numbers(column, "covariate"), column.attrs.get("unit", "").removesuffix("s")
        is_yes_or_no = np.isin(values[~np.isnan(values)], (0, 1)).all()
        title = f"{column.name}: 1 against 0" if is_yes_or_no else f"{column.name} (per {unit or 'unit'})"
        return pd.DataFrame({title: values})
    if isinstance(column.dtype, pd.CategoricalDtype):
        used = column.cat.remove_unused_categories().cat
        codes, cells = used.codes.to_numpy(), list(used.categories)
    else:
        levels = Levels.of(column).checked()
        codes, cells = levels.codes, list(levels.names)
    checked_count(column.name, len(cells))
    return pd.DataFrame(
        {
            f"{column.name}: {cell} against {cells[0]}": np.where(codes < 0, np.nan, codes == code)
            for code, cell in enumerate(cells)
            if code
        }
    )


def is_amount(column: pd.Series) -> bool:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return False
    return is_real_dtype(column.dtype) or column.dtype.kind in "mM" or _is_mostly_numbers(column)


def checked_count(name: object, categories: int) -> None:
    if not 2 <= categories <= _MOST_CATEGORIES:
        raise InputError(
            f"The covariate {quote(name)} has {count_of(categories, 'category', 'categories')}; it needs "
            f"2 to {_MOST_CATEGORIES}."
        )


def _is_mostly_numbers(column: pd.Series) -> bool:
    distinct = pd.Series(trim_text(column).dropna().unique(), dtype=object)
    return bool(pd.to_numeric(distinct, errors="coerce").notna().sum() > max(len(distinct) / 2, 2))
