"""Regression on several terms: what every fit returns, and the rows of its table."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError, quote

Z_95 = 1.959963984540054

_LARGEST_LOG = 700.0

FEWEST_PATIENTS = 5
"""In a group with fewer, a standard error means nothing."""


@dataclass(frozen=True, eq=False)
class Fit:
    coefficients: Floats
    covariance: Floats
    likelihood_ratio: float  # Twice the gain in log likelihood over the model with no terms.


Derivatives = Callable[[Floats], tuple[float, Floats, Floats]]
"""From coefficients to the likelihood ratio against no terms, the score and the information."""


class Regression(NamedTuple):
    """A kind of model for some patients' outcomes. `likelihood`, for terms of about unit size, is only for speed."""

    fit: Callable[[pd.DataFrame], Fit]
    stratum: Ints
    likelihood: Callable[[Floats], Derivatives] | None = None


class Effect(NamedTuple):
    """A row of a model's table: the sum of the coefficients of some `terms`, each times its weight.

    For a category, `patients` is the size of the smaller of the two groups that are compared.
    """

    title: Hashable
    terms: tuple[str, ...]
    weights: tuple[float, ...] = (1.0,)
    patients: float = math.inf

    @property
    def has_too_few(self) -> bool:
        return self.patients < FEWEST_PATIENTS


class Estimates(NamedTuple):
    """For each effect, its estimate and standard error, and the Wald chi-square that all its terms are 0."""

    value: Floats
    error: Floats
    chi_square: Floats
    degrees: Ints

    @classmethod
    def of(cls, fit: Fit, terms: pd.Index, effects: Sequence[Effect]) -> "Estimates":
        """An effect is NaN if it has too few patients, or if a term of it is not among `terms` or is not finite."""
        figures = np.full((len(effects), 3), np.nan)
        for row, effect in zip(figures, effects, strict=True):
            places, weights = terms.get_indexer_for(effect.terms), np.array(effect.weights)
            if effect.has_too_few or (places < 0).any() or np.isnan(fit.coefficients[places]).any():
                continue
            coefficients, covariance = fit.coefficients[places], fit.covariance[np.ix_(places, places)]
            chi_square = coefficients @ np.linalg.pinv(covariance, hermitian=True) @ coefficients
            row[:] = weights @ coefficients, math.sqrt(weights @ covariance @ weights), chi_square
        value, error, chi_square = figures.T
        return cls(value, error, chi_square, np.array([len(effect.terms) for effect in effects]))

    def ratios(self, prefix: str = "") -> dict[str, Floats]:
        """The hazard ratios and their 95% intervals, as columns of a table."""
        figures = np.reshape([ratio_interval(*each) for each in zip(self.value, self.error, strict=True)], (-1, 3))
        return {f"{prefix}{name}": each for name, each in zip(RATIO_COLUMNS, figures.T, strict=True)}


RATIO_COLUMNS = ("hazard_ratio", "lower", "upper")


def each_term(terms: pd.DataFrame) -> list[Effect]:
    return [Effect(name, (name,)) for name in terms.columns]


def ratio_from_log(log_ratio: float) -> float:
    """It is capped below the largest float, so that the end of a very wide interval does not overflow."""
    return math.exp(min(log_ratio, _LARGEST_LOG))


def ratio_interval(log_ratio: float, error: float) -> tuple[float, float, float]:
    """A ratio that no float can hold, as per unit of a variable whose values are all tiny, is not estimable."""
    if not abs(log_ratio) < _LARGEST_LOG:
        return math.nan, math.nan, math.nan
    estimate, lower, upper = (ratio_from_log(log_ratio + side * Z_95 * error) for side in (0, -1, 1))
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
