"""Choosing between a linear term and a restricted cubic spline for each numeric covariate.

A linear term that fits badly leaves residual confounding, which would be attributed to a marker that is correlated with
the covariate. A spline is therefore used if it has the lower AIC in the model without the marker. Each spline is
assessed with the other covariates as linear terms, so the order of the covariates does not matter.
"""

import math
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError
from xtile_widget.core.regression import Derivatives, Regression, centre_within_strata
from xtile_widget.core.splines import Spline
from xtile_widget.data.modelling.covariates import Covariate

# A spline must lower the AIC by this much, so that rounding error cannot decide where the strata or the other terms
# absorb a covariate.
_MARGIN = 1e-6
_MAX_NEWTON_STEPS = 12


class _Design(NamedTuple):
    """The positions of a model's linearly independent columns, and which of those belong to a spline."""

    columns: Ints
    is_spline: np.ndarray


class SplineChoice:
    """The candidate design matrices for a set of covariates.

    They do not depend on the outcome, so a permutation test builds them once and calls `choose` for each permutation.
    """

    def __init__(self, covariates: Sequence[Covariate], linear: Collection[Hashable], stratum: Ints) -> None:
        self._linear = [replace(each, spline=None) for each in covariates]
        self._splines = {
            place: replace(each, spline=Spline.of(each.values))
            for place, each in enumerate(self._linear)
            if each.name not in linear and not each.is_categorical
        }
        blocks = [each.matrix() for each in (*self._linear, *self._splines.values())]
        self._owner = np.repeat([*range(len(self._linear)), *self._splines], [each.shape[1] for each in blocks])
        self._is_spline = np.arange(self._owner.size) >= sum(each.shape[1] for each in blocks[: len(self._linear)])
        self._values = np.hstack([np.zeros((stratum.size, 0)), *blocks])
        centred = centre_within_strata(self._values, stratum)
        self._scale = centred.std(axis=0)
        varies = self._scale > 1e-12 * np.abs(self._values).max(axis=0, initial=0)
        self._terms = centred / np.where(varies, self._scale, np.inf)
        self._products = self._terms.T @ self._terms / stratum.size
        self._designs: dict[tuple[int, ...], _Design] = {}

    def covariates(self, splines: Collection[int]) -> list[Covariate]:
        return [self._splines[place] if place in splines else each for place, each in enumerate(self._linear)]

    def terms(self, splines: tuple[int, ...]) -> Floats:
        """Return the standardised design matrix, without columns that are aliased with earlier ones or the strata."""
        return self._terms.take(self._design(splines).columns, axis=1)

    def choose(self, regression: Regression, rows: Ints | slice = slice(None)) -> tuple[int, ...]:
        """Return the positions of the covariates that get a spline. `rows` selects each patient's row of covariates."""
        if not self._splines:
            return ()
        linear_columns = self._design(()).columns
        linear_aic, slopes = self._aic(regression, rows, (), np.zeros(linear_columns.size), None)

        def aic(splines: tuple[int, ...], aic_to_beat: float | None) -> float:
            """Return the AIC, starting from the least-squares fit to the linear predictor of the linear model."""
            own = self._design(splines).columns
            start = np.linalg.solve(
                self._products[np.ix_(own, own)], self._products[np.ix_(own, linear_columns)] @ slopes
            )
            return self._aic(regression, rows, splines, start, aic_to_beat)[0]

        aic_to_beat = linear_aic - _MARGIN
        chosen = tuple(place for place in self._splines if aic((place,), aic_to_beat) < aic_to_beat)
        # There are too few events to fit all the splines together.
        if len(chosen) > 1 and math.isinf(aic(chosen, math.inf)):
            return (min(chosen, key=lambda place: aic((place,), None)),)
        return chosen

    def _aic(
        self,
        regression: Regression,
        rows: Ints | slice,
        splines: tuple[int, ...],
        start: Floats,
        aic_to_beat: float | None,
    ) -> tuple[float, Floats]:
        """Return the AIC relative to the null model, and the coefficients.

        The AIC is infinite if the model cannot be fitted or a spline has no finite estimate.
        """
        columns, is_spline = self._design(splines)
        penalty = 2 * columns.size
        if regression.likelihood is not None and columns.size:
            terms, goal = self.terms(splines)[rows], None if aic_to_beat is None else penalty - aic_to_beat
            if (found := _maximise_likelihood(regression.likelihood(terms), terms, start, goal)) is not None:
                return penalty - found[0], found[1]
        try:
            fit = regression.fit(pd.DataFrame(self._values[rows][:, columns]))
        except InputError:
            return math.inf, start
        is_finite = not np.isnan(fit.coefficients[is_spline]).any()
        slopes = np.nan_to_num(fit.coefficients) * self._scale[columns]
        return penalty - fit.likelihood_ratio if is_finite else math.inf, slopes

    def _design(self, splines: tuple[int, ...]) -> _Design:
        if splines not in self._designs:
            kept, rest = [], self._products.copy()
            for column in np.flatnonzero(np.isin(self._owner, splines) == self._is_spline).tolist():
                if rest[column, column] > 1e-11:
                    kept.append(column)
                    rest -= np.outer(rest[column], rest[column]) / rest[column, column]
            self._designs[splines] = _Design(np.array(kept, np.intp), self._is_spline[kept])
        return self._designs[splines]


def _maximise_likelihood(
    derivatives: Derivatives, terms: Floats, start: Floats, goal: float | None
) -> tuple[float, Floats] | None:
    """Return the likelihood ratio statistic and the coefficients by Newton's method, or None if it fails.

    Iteration stops as soon as the statistic is known to be above or below `goal`. As survival/newton.py explains, a
    step that changes the range of the linear predictor by L < 1 shows that the maximum is finite, and the increase that
    it predicts has a relative error of at most L / (1 - L). If no such step occurs, the caller must use the full fit.
    """
    coefficients = start
    for _ in range(_MAX_NEWTON_STEPS):
        ratio, score, information = derivatives(coefficients)
        if not (np.isfinite(information).all() and np.linalg.eigvalsh(information)[0] > 1e-9):
            return None
        step = np.linalg.solve(information, score)
        length, rise = float(np.ptp(np.einsum("ij,j->i", terms, step))), float(score @ step)
        coefficients = coefficients + (step if length <= 1 else step * math.log1p(length) / length)
        allowed = _MARGIN / 10 if goal is None else max(abs(ratio + rise - goal), _MARGIN / 10)
        if length < 1 and rise * length / (1 - length) < allowed:
            return ratio + rise, coefficients
    return None


def choose_splines(
    covariates: Sequence[Covariate], linear: Collection[Hashable], regression: Regression
) -> list[Covariate]:
    """Return the covariates, each with a spline if that lowers the AIC. Those named in `linear` stay linear."""
    if all(each.name in linear or each.is_categorical for each in covariates):
        return [replace(each, spline=None) for each in covariates]
    choice = SplineChoice(covariates, linear, regression.stratum)
    return choice.covariates(choice.choose(regression))
