"""The Cox proportional hazards model."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError
from xtile_widget.core.regression import Derivatives, Regression, whiten
from xtile_widget.survival.likelihood import CoxSample, partial_likelihood
from xtile_widget.survival.newton import maximiser
from xtile_widget.survival.proportionality import HazardFit
from xtile_widget.survival.separation import identifiable_terms, split_strata


@dataclass(frozen=True, eq=False)
class CoxFit(HazardFit):
    """A fitted Cox model.

    Under monotone likelihood, a term with no finite estimate has NaN for its coefficient and its covariances. The other
    coefficients and the likelihood ratio take their limiting values.
    """

    _patients: int
    _rows: Ints  # The patients who remain in a risk set of the limiting model.
    _sample: CoxSample  # Those patients, with the limiting strata and the scaled independent terms.
    _terms: list[int]
    _solution: Floats

    def limit(self) -> tuple[Floats, Ints]:
        """Return each patient's relative hazard and stratum in the limiting model.

        A patient who has left every risk set has relative hazard 0 and stratum -1.
        """
        predictor = self._sample.predict(self._solution)
        risks, strata = np.zeros(self._patients), np.full(self._patients, -1)
        risks[self._rows], strata[self._rows] = np.exp(np.clip(predictor, -150, 150)), self._sample.stratum
        return risks, strata

    def risk_ranks(self) -> Ints:
        """Return ranks that order the patients of each risk set as their fitted hazards do, even in the limit."""
        keys = np.column_stack([-self._sample.stratum, self._sample.predict(self._solution)])
        ranks = np.zeros(self._patients, np.int64)
        ranks[self._rows] = 1 + np.unique(keys, axis=0, return_inverse=True)[1].ravel()
        return ranks

    def weighted_derivatives(self, transformed_time: Floats) -> tuple[list[int], Floats, Floats]:
        size, transformed_time = len(self._terms), transformed_time[self._rows]
        transformed_time = transformed_time - transformed_time[self._sample.event].mean()
        scores, information = np.zeros((3, size)), np.zeros((3, size, size))
        for power in range(3):
            partial_likelihood(self._sample, self._solution, scores[power], information[power], transformed_time**power)
        return self._terms, scores, information


def fit_cox(
    time: Floats,
    event: np.ndarray,
    terms: pd.DataFrame,
    *,
    stratum: Ints | None = None,
    ties: Literal["efron", "breslow"] = "efron",
) -> CoxFit:
    """Fit a Cox proportional hazards model by maximum partial likelihood.

    Parameters
    ----------
    time, event : ndarray, shape (n_patients,)
        The follow-up times, in any order, and the event indicators.
    terms : DataFrame, shape (n_patients, n_terms)
        The design matrix.
    stratum : ndarray, shape (n_patients,), optional
        Each stratum has its own baseline hazard.
    ties : {"efron", "breslow"}
        The approximation for tied event times.

    Raises
    ------
    InputError
        If there are no events, if a term is collinear with the others, or if the fit does not converge.

    References
    ----------
    Cox DR. Regression models and life-tables. J R Stat Soc Series B 1972;34:187-220.
    """
    n = len(terms)
    time, event = np.asarray(time, float), np.asarray(event, bool)
    stratum = np.zeros(n, np.int64) if stratum is None else np.asarray(stratum, np.int64)
    values = terms.to_numpy(float)
    if not event.any():
        raise InputError("A Cox model cannot be fitted to patients with no events.")
    if not (np.isfinite(values).all() and np.isfinite(time).all()):
        raise InputError("A Cox model needs finite times and terms.")

    values, scales = _standardise(values, stratum)
    rows = np.lexsort((~event, time, stratum))
    sample = CoxSample(time, event, stratum, values, ties == "efron").take(rows)
    null = _log_likelihood(_with_terms(sample, []), np.zeros(0))
    independent, is_estimable = identifiable_terms(sample)
    if not is_estimable.all():
        # This names the term in an error if it is collinear in all patients, and not only within the risk sets.
        whiten(terms, stratum)
    while True:
        model = _with_terms(sample, independent)
        converged, solution, inverse = _maximise(model, len(independent))
        if converged:
            break
        limit = split_strata(model)
        if limit is None:
            raise InputError(
                "The Cox model did not converge: its terms are nearly collinear, or some values are extreme. "
                "Exclude a term, or take its logarithm."
            )
        limit_strata, remains = limit
        sample, rows = sample._replace(stratum=limit_strata).take(remains), rows[remains]
        independent, is_estimable = identifiable_terms(sample)

    coefficients = np.zeros(scales.size)
    covariance = np.zeros((scales.size, scales.size))
    coefficients[independent], covariance[np.ix_(independent, independent)] = solution, inverse
    scales = np.where(is_estimable, scales, np.nan)
    return CoxFit(
        coefficients=coefficients / scales,
        covariance=covariance / scales / scales[:, None],
        likelihood_ratio=max(2 * (_log_likelihood(model, solution) - null), 0.0),
        _patients=n,
        _rows=rows,
        _sample=model,
        _terms=independent,
        _solution=solution,
    )


def cox_regression(time: Floats, event: Flags, stratum: Ints | None = None) -> Regression:
    """Bind the Cox model, with Efron's ties, to the given outcomes."""
    stratum = np.zeros(time.size, np.int64) if stratum is None else np.asarray(stratum, np.int64)
    rows = np.lexsort((~event, time, stratum))
    outcomes = CoxSample(time, event, stratum, np.zeros((time.size, 0)), True).take(rows)
    null = _log_likelihood(outcomes, np.zeros(0))

    def likelihood(terms: Floats) -> Derivatives:
        sample = outcomes._replace(terms=terms[rows])

        def derivatives(coefficients: Floats) -> tuple[float, Floats, Floats]:
            score, information = np.zeros(coefficients.size), np.zeros((coefficients.size,) * 2)
            return 2 * (partial_likelihood(sample, coefficients, score, information) - null), score, information

        return derivatives

    return Regression(partial(fit_cox, time, event, stratum=stratum), stratum, likelihood)


def ranking_coefficients(time: Floats, event: Flags, terms: Floats) -> Floats:
    """Return the last Newton-Raphson iterate, converged or not, for terms of about unit scale.

    The coefficients serve to rank patients by risk. No hazard ratio may be reported from them.
    """
    sample = CoxSample(time, event, np.zeros(time.size, np.int64), terms, True)
    sample = sample.take(np.lexsort((~event, time)))
    coefficients = np.zeros(terms.shape[1])
    converged, solution, _ = _maximise(sample, terms.shape[1])
    if converged or solution.any():
        return solution
    independent = identifiable_terms(sample)[0]  # Some terms are collinear.
    coefficients[independent] = _maximise(_with_terms(sample, independent), len(independent))[1]
    return coefficients


def _standardise(values: Floats, stratum: Ints) -> tuple[Floats, Floats]:
    """Centre the terms on each stratum's median, and scale them by their median non-zero absolute deviation.

    The scales are returned too. With the mean and standard deviation, one outlier would reduce the differences between
    all other patients to rounding error.
    """
    if stratum.min() == stratum.max():  # A groupby would take a third of the time of a small fit.
        centred = values - np.median(values, axis=0)
    else:
        centred = values - pd.DataFrame(values).groupby(stratum).transform("median").to_numpy()
    distances = (np.abs(column[column != 0]) for column in centred.T)
    scales = np.array([np.median(each) if each.size else 1.0 for each in distances])
    return centred / scales, scales


def _with_terms(sample: CoxSample, terms: list[int]) -> CoxSample:
    return sample._replace(terms=sample.terms.take(np.array(terms, int), axis=1))


def _log_likelihood(sample: CoxSample, coefficients: Floats) -> float:
    size = coefficients.size
    return partial_likelihood(sample, coefficients, np.zeros(size), np.zeros((size, size)))


def _step_length(sample: CoxSample, step: Floats) -> float:
    return float(np.ptp(sample.predict(step)))


_maximise = maximiser(partial_likelihood, _step_length)
