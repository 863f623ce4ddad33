"""What all regression models share: the fitted model, Wald estimates of effects, and design matrices."""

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
"""No effect is estimated for a smaller group, because its standard error would be unreliable."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted regression model.

    Attributes
    ----------
    coefficients : ndarray, shape (n_terms,)
    covariance : ndarray, shape (n_terms, n_terms)
    likelihood_ratio : float
        The likelihood ratio statistic against the model with no terms.
    """

    coefficients: Floats
    covariance: Floats
    likelihood_ratio: float


Derivatives = Callable[[Floats], tuple[float, Floats, Floats]]
"""Maps coefficients to the likelihood ratio statistic against the null model, the score and the information."""


class Regression(NamedTuple):
    """A type of regression model, bound to the outcomes of some patients.

    Attributes
    ----------
    fit : callable
        Fits the model to a design matrix with a row for each patient.
    stratum : ndarray, shape (n_patients,)
    likelihood : callable, optional
        Maps a design matrix with columns of about unit scale to its `Derivatives`. It only makes model selection
        faster.
    """

    fit: Callable[[pd.DataFrame], Fit]
    stratum: Ints
    likelihood: Callable[[Floats], Derivatives] | None = None


class Effect(NamedTuple):
    """A row of a model's table: a linear combination of the coefficients of `terms`, with the given `weights`.

    For a level of a categorical variable, `patients` is the size of the smaller of the two groups that are compared.
    """

    title: Hashable
    terms: tuple[str, ...]
    weights: tuple[float, ...] = (1.0,)
    patients: float = math.inf

    @property
    def has_too_few(self) -> bool:
        return self.patients < FEWEST_PATIENTS


class WaldEstimates(NamedTuple):
    """For each effect: its estimate, its standard error, and the Wald test that all its coefficients are zero."""

    value: Floats
    error: Floats
    chi_square: Floats
    degrees: Ints

    @classmethod
    def of(cls, fit: Fit, terms: pd.Index, effects: Sequence[Effect]) -> "WaldEstimates":
        """Estimate the `effects` from a model whose coefficients are named by `terms`.

        An effect is NaN if it has too few patients, or if one of its terms is absent or has no finite coefficient.
        """
        results = np.full((len(effects), 3), np.nan)
        for row, effect in zip(results, effects, strict=True):
            columns, weights = terms.get_indexer_for(effect.terms), np.array(effect.weights)
            if effect.has_too_few or (columns < 0).any() or np.isnan(fit.coefficients[columns]).any():
                continue
            coefficients, covariance = fit.coefficients[columns], fit.covariance[np.ix_(columns, columns)]
            chi_square = coefficients @ np.linalg.pinv(covariance, hermitian=True) @ coefficients
            row[:] = weights @ coefficients, math.sqrt(weights @ covariance @ weights), chi_square
        value, error, chi_square = results.T
        return cls(value, error, chi_square, np.array([len(effect.terms) for effect in effects]))

    def ratios(self, prefix: str = "") -> dict[str, Floats]:
        """Return the hazard ratios and their 95% confidence limits, as columns of a table."""
        results = np.reshape([ratio_interval(*each) for each in zip(self.value, self.error, strict=True)], (-1, 3))
        return {f"{prefix}{name}": each for name, each in zip(RATIO_COLUMNS, results.T, strict=True)}


RATIO_COLUMNS = ("hazard_ratio", "lower", "upper")


def each_term(terms: pd.DataFrame) -> list[Effect]:
    """Return one effect for each column of a design matrix."""
    return [Effect(name, (name,)) for name in terms.columns]


def ratio_from_log(log_ratio: float) -> float:
    """Exponentiate a log ratio, with a cap so that the limit of a very wide interval does not overflow."""
    return math.exp(min(log_ratio, _LARGEST_LOG))


def ratio_interval(log_ratio: float, error: float) -> tuple[float, float, float]:
    """Return a ratio and its 95% Wald confidence limits, from its logarithm and the standard error of that.

    All three are NaN if the ratio is beyond the range of a float, as it is per unit of a variable with tiny values.
    """
    if not abs(log_ratio) < _LARGEST_LOG:
        return math.nan, math.nan, math.nan
    estimate, lower, upper = (ratio_from_log(log_ratio + side * Z_95 * error) for side in (0, -1, 1))
    return estimate, lower, upper


def centre_within_strata(values: Floats, stratum: Ints) -> Floats:
    """Centre each column of `values`, shape (n_patients, n_columns), on its mean within each stratum."""
    sizes = np.maximum(np.bincount(stratum), 1)
    means = np.array([np.bincount(stratum, column) / sizes for column in values.T]).reshape(-1, sizes.size)
    return values - means.T[stratum]


def drop_collinear(terms: pd.DataFrame, stratum: Ints) -> pd.DataFrame:
    """Drop each term that is constant, or is collinear with the earlier terms and the strata."""
    values = terms.to_numpy(float)
    centred = centre_within_strata(values, stratum)
    kept, basis = [], np.zeros((len(terms), 0))
    for index, column in enumerate(centred.T):
        residual = column - basis @ (column @ basis)
        residual -= basis @ (residual @ basis)
        if np.linalg.norm(residual) > 1e-6 * np.linalg.norm(column) + 1e-12 * np.linalg.norm(values[:, index]):
            kept.append(index)
            basis = np.column_stack([basis, residual / np.linalg.norm(residual)])
    return terms if len(kept) == values.shape[1] else terms.iloc[:, kept]


def whiten(terms: pd.DataFrame, stratum: Ints) -> tuple[Floats, Floats]:
    """Centre the terms within strata, and transform them to uncorrelated columns of unit variance.

    Fitting needs this because spline terms are nearly collinear, and markers come on any scale.

    Returns
    -------
    whitened : ndarray, shape (n_patients, n_terms)
    basis : ndarray, shape (n_terms, n_terms)
        The transformation: `whitened` is the centred terms times `basis`.

    Raises
    ------
    InputError
        If a term is constant, or is collinear with the earlier terms and the strata.
    """
    values = terms.to_numpy(float)
    centred = centre_within_strata(values, stratum)
    sd = centred.std(axis=0)
    for count, name in enumerate(terms.columns, start=1):
        is_constant = sd[count - 1] <= 1e-13 * np.abs(values[:, count - 1]).max()
        if is_constant or np.linalg.matrix_rank(centred[:, :count] / sd[:count], rtol=1e-9) < count:
            raise InputError(f"{quote(name)} is constant or follows from the other terms and strata. Exclude it.")
    basis = np.linalg.inv(np.linalg.qr(centred / sd, mode="r")) * np.sqrt(len(terms)) / sd[:, None]
    return centred @ basis, basis
