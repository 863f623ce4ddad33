"""Columns as the terms of a regression."""

import numpy as np
import pandas as pd

from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.data.columns import is_real_dtype, read_numbers, trim_text
from xtile_widget.data.levels import Levels

_MOST_CATEGORIES = 30


def covariate_terms(column: pd.Series) -> pd.DataFrame:
    """A numeric column as it is; any other as an indicator for each category but the first."""
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    if not is_category and (is_real_dtype(column.dtype) or column.dtype.kind in "mM" or _is_mostly_numbers(column)):
        unit = column.attrs.get("unit", "").removesuffix("s")
        return pd.DataFrame({f"{column.name} (per {unit or 'unit'})": read_numbers(column, "covariate")})
    if is_category:
        used = column.cat.remove_unused_categories().cat
        codes, cells = used.codes.to_numpy(), list(used.categories)
    else:
        levels = Levels.of(column).checked()
        codes, cells = levels.codes, list(levels.names)
    if not 2 <= len(cells) <= _MOST_CATEGORIES:
        raise InputError(
            f"The covariate {quote(column.name)} has {count_of(len(cells), 'category', 'categories')}; it needs "
            f"2 to {_MOST_CATEGORIES}."
        )
    return pd.DataFrame(
        {
            f"{column.name}: {cell} against {cells[0]}": np.where(codes < 0, np.nan, codes == code)
            for code, cell in enumerate(cells)
            if code
        }
    )


def _is_mostly_numbers(column: pd.Series) -> bool:
    distinct = pd.Series(trim_text(column).dropna().unique(), dtype=object)
    return bool(pd.to_numeric(distinct, errors="coerce").notna().sum() > max(len(distinct) / 2, 2))
