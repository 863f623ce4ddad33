"""The one rule that gives a numeric covariate a straight line or a spline.

A line that fits badly leaves confounding, for which a marker that goes with the covariate would get the credit. So a
spline is used where it has the lower AIC in the model without the marker. Each spline is tried with the other
covariates as lines, so the order in which they are listed does not matter.
"""

import math
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.errors import InputError
from xtile_widget.core.regression import Derivatives, Regression, within_strata
from xtile_widget.core.splines import Spline
from xtile_widget.data.covariates import Covariate

_MARGIN = 1e-6  # It keeps rounding error from choosing where the strata or the other terms absorb a covariate.
_MOST_STEPS = 12


class _Design(NamedTuple):
    """The places of a model's independent columns, and which of those belong to a spline."""

    columns: Ints
    is_curved: np.ndarray


class SplineChoice:
    """It depends on the covariates alone, so a permutation test makes it once and lets it `choose` many times."""

    def __init__(self, covariates: Sequence[Covariate], linear: Collection[Hashable], stratum: Ints) -> None:
        self._lines = [replace(each, spline=None) for each in covariates]
        self._curves = {
            place: replace(each, spline=Spline.of(each.values))
            for place, each in enumerate(self._lines)
            if each.name not in linear and not each.is_categorical
        }
        blocks = [each.matrix() for each in (*self._lines, *self._curves.values())]
        self._owner = np.repeat([*range(len(self._lines)), *self._curves], [each.shape[1] for each in blocks])
        self._is_curved = np.arange(self._owner.size) >= sum(each.shape[1] for each in blocks[: len(self._lines)])
        self._values = np.hstack([np.zeros((stratum.size, 0)), *blocks])
        centred = within_strata(self._values, stratum)
        self._spread = centred.std(axis=0)
        varies = self._spread > 1e-12 * np.abs(self._values).max(axis=0, initial=0)
        self._terms = centred / np.where(varies, self._spread, np.inf)
        self._products = self._terms.T @ self._terms / stratum.size
        self._designs: dict[tuple[int, ...], _Design] = {}

    def covariates(self, splines: Collection[int]) -> list[Covariate]:
        return [self._curves[place] if place in splines else each for place, each in enumerate(self._lines)]

    def terms(self, splines: tuple[int, ...]) -> Floats:
        """Centred and of unit spread, less any that follows from the earlier ones and the strata."""
        return self._terms.take(self._design(splines).columns, axis=1)

    def choose(self, regression: Regression, rows: Ints | slice = slice(None)) -> tuple[int, ...]:
        """The places of the covariates that get a spline. `rows` are the covariates' rows for the patients."""
        if not self._curves:
            return ()
        straight = self._design(()).columns
        with_lines, slopes = self._aic(regression, rows, (), np.zeros(straight.size), None)

        def aic(splines: tuple[int, ...], rival: float | None) -> float:
            """Its search starts from the least-squares fit to the linear predictor of the straight lines."""
            own = self._design(splines).columns
            start = np.linalg.solve(self._products[np.ix_(own, own)], self._products[np.ix_(own, straight)] @ slopes)
            return self._aic(regression, rows, splines, start, rival)[0]

        rival = with_lines - _MARGIN
        chosen = tuple(place for place in self._curves if aic((place,), rival) < rival)
        if len(chosen) > 1 and math.isinf(aic(chosen, math.inf)):  # There are too few events for all of them.
            return (min(chosen, key=lambda place: aic((place,), None)),)
        return chosen

    def _aic(
        self, regression: Regression, rows: Ints | slice, splines: tuple[int, ...], start: Floats, rival: float | None
    ) -> tuple[float, Floats]:
        """With the coefficients. It is infinite if the model cannot be fitted, or a spline has no finite estimate."""
        columns, is_curved = self._design(splines)
        penalty = 2 * columns.size
        if regression.likelihood is not None and columns.size:
            terms, goal = self.terms(splines)[rows], None if rival is None else penalty - rival
            if (found := _climb(regression.likelihood(terms), terms, start, goal)) is not None:
                return penalty - found[0], found[1]
        try:
            fit = regression.fit(pd.DataFrame(self._values[rows][:, columns]))
        except InputError:
            return math.inf, start
        is_finite = not np.isnan(fit.coefficients[is_curved]).any()
        slopes = np.nan_to_num(fit.coefficients) * self._spread[columns]
        return penalty - fit.likelihood_ratio if is_finite else math.inf, slopes

    def _design(self, splines: tuple[int, ...]) -> _Design:
        if splines not in self._designs:
            kept, rest = [], self._products.copy()
            for column in np.flatnonzero(np.isin(self._owner, splines) == self._is_curved).tolist():
                if rest[column, column] > 1e-11:
                    kept.append(column)
                    rest -= np.outer(rest[column], rest[column]) / rest[column, column]
            self._designs[splines] = _Design(np.array(kept, np.intp), self._is_curved[kept])
        return self._designs[splines]


def _climb(derivatives: Derivatives, terms: Floats, start: Floats, goal: float | None) -> tuple[float, Floats] | None:
    """The likelihood ratio and the coefficients, only as precisely as is needed to tell that from the `goal`.

    As survival/newton.py explains, a step of length L < 1 shows that the maximum is finite, and the rise that it
    predicts is right to within a share of L / (1 - L). A model for which no such step comes needs its careful fit.
    """
    coefficients = start
    for _ in range(_MOST_STEPS):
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
    """The covariates, each with a spline if the rule gives it one. Those named in `linear` never have one."""
    if all(each.name in linear or each.is_categorical for each in covariates):
        return [replace(each, spline=None) for each in covariates]
    choice = SplineChoice(covariates, linear, regression.stratum)
    return choice.covariates(choice.choose(regression))
