"""Regression on several terms: what every fit returns."""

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
    estimate, lower, upper = np.exp(np.minimum(log_ratio + Z_95 * error * np.array([0, -1, 1]), 700)).tolist()
    return estimate, lower, upper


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
