"""Regression on several terms: columns as terms, and what every fit returns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.columns import is_real_dtype, read_numbers, trim_text
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.levels import Levels

Z_95 = 1.959963984540054
_MOST_CATEGORIES = 30


@dataclass(frozen=True, eq=False)
class Fit:
    coefficients: Floats
    covariance: Floats
    likelihood_ratio: float  # Twice the gain in log likelihood over the model with no terms.


def ratio_interval(log_ratio: float, error: float) -> tuple[float, float, float]:
    estimate, lower, upper = np.exp(np.minimum(log_ratio + Z_95 * error * np.array([0, -1, 1]), 700)).tolist()
    return estimate, lower, upper


def covariate_terms(column: pd.Series) -> pd.DataFrame:
    """A numeric column as it is; any other as an indicator for each category but the first."""
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    if not is_category and (is_real_dtype(column.dtype) or column.dtype.kind in "mM" or _is_mostly_numbers(column)):
        return pd.DataFrame({f"{column.name} (per unit)": read_numbers(column, "covariate")})
    if is_category:
        used = column.cat.remove_unused_categories().cat
        codes, cells = used.codes.to_numpy(), list(used.categories)
    else:
        levels = Levels.of(column).checked()
        codes, cells = levels.codes, levels.cells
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


def whiten(terms: pd.DataFrame, stratum: Ints) -> tuple[Floats, Floats]:
    """The terms, centred within strata, as uncorrelated columns of unit spread; and the matrix that made them so.

    Spline terms are nearly collinear, and markers come on any scale.
    """
    centred = (terms - terms.groupby(stratum).transform("mean")).to_numpy()
    spread = centred.std(axis=0)
    for count, name in enumerate(terms.columns, start=1):
        is_constant = spread[count - 1] <= 1e-13 * np.abs(terms.iloc[:, count - 1]).max()
        if is_constant or np.linalg.matrix_rank(centred[:, :count] / spread[:count], rtol=1e-9) < count:
            raise InputError(f"{quote(name)} is constant or follows from the other terms and strata. Leave it out.")
    basis = np.linalg.inv(np.linalg.qr(centred / spread, mode="r")) * np.sqrt(len(terms)) / spread[:, None]
    return centred @ basis, basis
