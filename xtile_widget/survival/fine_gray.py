"""The Fine-Gray model of the subdistribution hazard, with Breslow's ties.

Every function here takes patients who are sorted by stratum and then by time.

References
----------
Fine JP, Gray RJ. A proportional hazards model for the subdistribution of a competing risk. J Am Stat Assoc
1999;94:496-509.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError
from xtile_widget.core.regression import Derivatives, Regression, drop_collinear, whiten
from xtile_widget.core.statuses import CENSORED, COMPETING, EVENT
from xtile_widget.survival.newton import maximiser
from xtile_widget.survival.proportionality import HazardFit
from xtile_widget.survival.risk_sets import RiskSets


class _FineGraySample(NamedTuple):
    sets: RiskSets
    event: Floats
    design: Floats
    is_included: Flags  # False in a category with no events, whose hazard tends to 0.

    def risk(self, coefficients: Floats) -> Floats:
        predictor = self.design @ coefficients
        return np.exp(predictor - predictor.max()) * self.is_included


@dataclass(frozen=True, eq=False)
class FineGrayFit(HazardFit):
    """A fitted Fine-Gray model. The indicator of a category with no events has NaN for its coefficient."""

    _sample: _FineGraySample
    _solution: Floats
    _basis: Floats  # The whitening transformation of the terms that have a finite coefficient.

    def weighted_derivatives(self, transformed_time: Floats) -> tuple[list[int], Floats, Floats]:
        sample, size = self._sample, self._solution.size
        transformed_time = transformed_time - transformed_time[sample.event > 0].mean()
        scores, information = np.zeros((3, size)), np.zeros((3, size, size))
        for power in range(3):
            _derivatives(
                sample._replace(event=sample.event * transformed_time**power),
                self._solution,
                scores[power],
                information[power],
            )
        unwhiten = np.linalg.inv(self._basis)
        fitted = np.flatnonzero(~np.isnan(self.coefficients)).tolist()
        return fitted, scores @ unwhiten, unwhiten.T @ information @ unwhiten


def _derivatives(sample: _FineGraySample, coefficients: Floats, score: Floats, information: Floats) -> None:
    events = sample.sets.sum_by_time(sample.event)
    _, means, compensator = sample.sets.compensator(events, sample.risk(coefficients), sample.design)
    score[:], information[:] = sample.event @ sample.design - events @ means, sample.design.T @ compensator


_maximise = maximiser(_derivatives, lambda sample, step: float(np.ptp(sample.design @ step)))


def subdistribution_risk_sets(time: Floats, status: Ints, stratum: Ints, events_first: bool) -> RiskSets:
    """Build the risk sets in which a patient remains after a competing event. See `RiskSets.with_competing`."""
    return RiskSets.of(time, stratum).with_competing(status == COMPETING, status == CENSORED, events_first)


def _solve(sets: RiskSets, status: Ints, terms: pd.DataFrame) -> tuple[_FineGraySample, Flags, Floats, Floats, Floats]:
    """Return the sample, a mask of the estimable terms, and their whitened coefficients, covariance and basis."""
    values, is_event = terms.to_numpy(float), status == EVENT
    has_no_events = np.isin(values, (0, 1)).all(axis=0) & ~values[is_event].any(axis=0)
    is_included = ~values[:, has_no_events].any(axis=1)
    design, basis = whiten(terms.loc[:, ~has_no_events], sets.stratum[sets.time_index])
    sample = _FineGraySample(sets, is_event.astype(float), design, is_included)
    converged, solution, inverse = _maximise(sample, design.shape[1]) if design.size else (True, np.zeros(0), basis)
    if not converged:
        raise InputError(
            "The Fine-Gray model has no finite estimate: the reference category of a variable has no events, or a "
            "term separates the patients with events from the others. Merge rare categories or use fewer terms."
        )
    return sample, ~has_no_events, solution, inverse, basis


def fitted_risks(sets: RiskSets, status: Ints, terms: pd.DataFrame) -> Floats:
    """Fit the model, and return each patient's relative subdistribution hazard."""
    sample, _, solution, _, _ = _solve(sets, status, terms)
    return sample.risk(solution)


def ranking_coefficients(time: Floats, status: Ints, terms: Floats) -> Floats:
    """Return the last Newton-Raphson iterate, converged or not, for terms of about unit scale.

    The coefficients serve to rank patients by risk. No hazard ratio may be reported from them.
    """
    stratum, coefficients = np.zeros(time.size, np.int64), np.zeros(terms.shape[1])
    used = drop_collinear(pd.DataFrame(terms), stratum).columns
    sets = subdistribution_risk_sets(time, status, stratum, events_first=False)
    event = (status == EVENT).astype(float)
    if used.size:
        coefficients[used] = _maximise(
            _FineGraySample(sets, event, terms[:, used], np.ones(time.size, bool)), used.size
        )[1]
    return coefficients


def fit_fine_gray(time: Floats, status: Ints, terms: pd.DataFrame, stratum: Ints) -> FineGrayFit:
    """Fit the Fine-Gray model as cmprsk's `crr` does.

    The covariance is the sandwich estimate, which allows for the estimation of the censoring distribution.
    """
    if not (status == EVENT).any():
        raise InputError("The Fine-Gray model cannot be fitted to patients with no events.")
    sets = subdistribution_risk_sets(time, status, stratum, events_first=False)
    sample, is_finite, solution, inverse, basis = _solve(sets, status, terms)
    risk, events = sample.risk(solution), sets.sum_by_time(sample.event)
    total, means, compensator = sets.compensator(events, risk, sample.design)
    influence = sample.event[:, None] * (sample.design - means[sets.time_index]) - compensator
    influence += _censoring_influence(sample, status, risk, events / total, means)
    scaled_influence = influence @ inverse @ basis.T
    coefficients = np.full(is_finite.size, np.nan)
    covariance = np.full((is_finite.size,) * 2, np.nan)
    coefficients[is_finite] = basis @ solution
    covariance[np.ix_(is_finite, is_finite)] = scaled_influence.T @ scaled_influence
    return FineGrayFit(coefficients, covariance, max(_likelihood_ratio(sample, risk), 0.0), sample, solution, basis)


def fine_gray_regression(time: Floats, status: Ints, stratum: Ints) -> Regression:
    """Bind the Fine-Gray model to the given outcomes."""
    sets = subdistribution_risk_sets(time, status, stratum, events_first=False)
    event = (status == EVENT).astype(float)

    def likelihood(terms: Floats) -> Derivatives:
        sample = _FineGraySample(sets, event, terms, np.ones(time.size, bool))

        def derivatives(coefficients: Floats) -> tuple[float, Floats, Floats]:
            score, information = np.zeros(coefficients.size), np.zeros((coefficients.size,) * 2)
            _derivatives(sample, coefficients, score, information)
            return _likelihood_ratio(sample, sample.risk(coefficients)), score, information

        return derivatives

    return Regression(partial(fit_fine_gray, time, status, stratum=stratum), stratum, likelihood)


def _likelihood_ratio(sample: _FineGraySample, risk: Floats) -> float:
    sets, rows = sample.sets, np.flatnonzero(sample.event)
    mean_risk = sets.at_risk(risk)[sets.time_index[rows]] / sets.at_risk(np.ones(risk.size))[sets.time_index[rows]]
    return 2 * float(np.log(np.maximum(risk[rows], 1e-300) / np.maximum(mean_risk, 1e-300)).sum())


def _censoring_influence(sample: _FineGraySample, status: Ints, risk: Floats, hazard: Floats, means: Floats) -> Floats:
    """Return each patient's influence on the score through the estimate of the censoring distribution.

    It is the integral, over the patient's censoring martingale, of the score's derivative with respect to the censoring
    hazard, divided by the number under observation.
    """
    sets, weighted_hazard = sample.sets, sample.sets.censoring_survival * hazard
    slope = sets.competing_before(risk[:, None] * sample.design) * sets.backward_sums(weighted_hazard)[:, None]
    slope -= sets.competing_before(risk)[:, None] * sets.backward_sums(weighted_hazard[:, None] * means)
    is_censored = (status == CENSORED).astype(float)
    under_observation = sets.backward_sums(sets.sum_by_time(np.ones(risk.size)))[:, None]
    expected = sets.forward_sums(slope * sets.sum_by_time(is_censored)[:, None] / under_observation**2)
    return is_censored[:, None] * (slope / under_observation)[sets.time_index] - expected[sets.time_index]
