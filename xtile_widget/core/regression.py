"""Regression on several terms: what every fit returns."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, quote

Z_95 = 1.959963984540054


@dataclass(frozen=True, eq=False)
class Fit:
    coefficients: Floats
    covariance: Floats
    likelihood_ratio: float  # Twice the gain in log likelihood over the model with no terms.


def ratio_interval(log_ratio: float, error: float) -> tuple[float, float, float]:
    estimate, lower, upper = (math.exp(min(log_ratio + side * Z_95 * error, 700)) for side in (0, -1, 1))
    return estimate, lower, upper


def within_strata(values: Floats, stratum: Ints) -> Floats:
    """Columns less their strata's means."""
    sizes = np.maximum(np.bincount(stratum), 1)
    means = np.array([np.bincount(stratum, column) / sizes for column in values.T]).reshape(-1, sizes.size)
    return values - means.T[stratum]


def independent(terms: pd.DataFrame, stratum: Ints) -> pd.DataFrame:
    """The terms less any that is constant, or follows from the earlier ones and the strata."""
    values = terms.to_numpy(float)
    centred = within_strata(values, stratum)
    kept, basis = [], np.zeros((len(terms), 0))
    for place, column in enumerate(centred.T):
        rest = column - basis @ (column @ basis)
        rest -= basis @ (rest @ basis)
        if np.linalg.norm(rest) > 1e-6 * np.linalg.norm(column) + 1e-12 * np.linalg.norm(values[:, place]):
            kept.append(place)
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
    return terms if len(kept) == values.shape[1] else terms.iloc[:, kept]


def whiten(terms: pd.DataFrame, stratum: Ints) -> tuple[Floats, Floats]:
    """The terms, centred within strata, as uncorrelated columns of unit spread; and the matrix that made them so.

    Spline terms are nearly collinear, and markers come on any scale.
    """
    values = terms.to_numpy(float)
    centred = within_strata(values, stratum)
    spread = centred.std(axis=0)
    for count, name in enumerate(terms.columns, start=1):
        is_constant = spread[count - 1] <= 1e-13 * np.abs(values[:, count - 1]).max()
        if is_constant or np.linalg.matrix_rank(centred[:, :count] / spread[:count], rtol=1e-9) < count:
            raise InputError(f"{quote(name)} is constant or follows from the other terms and strata. Leave it out.")
    basis = np.linalg.inv(np.linalg.qr(centred / spread, mode="r")) * np.sqrt(len(terms)) / spread[:, None]
    return centred @ basis, basis
