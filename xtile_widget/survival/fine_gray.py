"""Fine and Gray's (1999) model of the subdistribution hazard, with Breslow's ties, on the one Newton solver."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError
from xtile_widget.core.regression import Derivatives, Regression, independent, whiten
from xtile_widget.core.statuses import CENSORED, COMPETING, EVENT
from xtile_widget.survival.newton import maximiser
from xtile_widget.survival.proportionality import HazardFit
from xtile_widget.survival.risk_sets import RiskSets


class _Sample(NamedTuple):
    sets: RiskSets
    event: Floats
    design: Floats
    counts: Flags  # False for the patients of a category with no events, whose risk tends to 0.

    def risk(self, coefficients: Floats) -> Floats:
        predictor = self.design @ coefficients
        return np.exp(predictor - predictor.max()) * self.counts


@dataclass(frozen=True, eq=False)
class FineGrayFit(HazardFit):
    _sample: _Sample
    _solution: Floats
    _basis: Floats  # It made the design from the terms that have a finite coefficient.

    def weighted_derivatives(self, clock: Floats) -> tuple[list[int], Floats, Floats]:
        sample, size = self._sample, self._solution.size
        clock = clock - clock[sample.event > 0].mean()
        scores, information = np.zeros((3, size)), np.zeros((3, size, size))
        for power in range(3):
            _derivatives(
                sample._replace(event=sample.event * clock**power), self._solution, scores[power], information[power]
            )
        unwhiten = np.linalg.inv(self._basis)
        fitted = np.flatnonzero(~np.isnan(self.coefficients)).tolist()
        return fitted, scores @ unwhiten, unwhiten.T @ information @ unwhiten


def _derivatives(sample: _Sample, coefficients: Floats, score: Floats, information: Floats) -> None:
    events = sample.sets.at_moments(sample.event)
    _, means, compensation = sample.sets.compensation(events, sample.risk(coefficients), sample.design)
    score[:], information[:] = sample.event @ sample.design - events @ means, sample.design.T @ compensation


_maximise = maximiser(_derivatives, lambda sample, step: float(np.ptp(sample.design @ step)))


def subdistribution_sets(time: Floats, status: Ints, stratum: Ints, events_first: bool) -> RiskSets:
    """The patients are in order of stratum, then of time."""
    return RiskSets.of(time, stratum).with_competing(status == COMPETING, status == CENSORED, events_first)


def _solve(sets: RiskSets, status: Ints, terms: pd.DataFrame) -> tuple[_Sample, Flags, Floats, Floats, Floats]:
    """The sample, which terms are finite, and their whitened coefficients, inverse information and basis."""
    values, is_event = terms.to_numpy(float), status == EVENT
    is_empty = np.isin(values, (0, 1)).all(axis=0) & ~values[is_event].any(axis=0)
    counts = ~values[:, is_empty].any(axis=1)
    design, basis = whiten(terms.loc[:, ~is_empty], sets.stratum[sets.moment])
    sample = _Sample(sets, is_event.astype(float), design, counts)
    is_proven, solution, inverse = _maximise(sample, design.shape[1]) if design.size else (True, np.zeros(0), basis)
    if not is_proven:
        raise InputError(
            "Fine and Gray's model has no finite estimate: the first category of a term has no events, or a term "
            "separates them. Merge rare categories or use fewer terms."
        )
    return sample, ~is_empty, solution, inverse, basis


def fitted_risks(sets: RiskSets, status: Ints, terms: pd.DataFrame) -> Floats:
    sample, _, solution, _, _ = _solve(sets, status, terms)
    return sample.risk(solution)


def ordering_fit(time: Floats, status: Ints, terms: Floats) -> Floats:
    """Newton's last coefficients, proven or not, for terms of about unit size. No ratio may be reported from them."""
    stratum, coefficients = np.zeros(time.size, np.int64), np.zeros(terms.shape[1])
    used = independent(pd.DataFrame(terms), stratum).columns
    sets, event = subdistribution_sets(time, status, stratum, events_first=False), (status == EVENT).astype(float)
    if used.size:
        coefficients[used] = _maximise(_Sample(sets, event, terms[:, used], np.ones(time.size, bool)), used.size)[1]
    return coefficients


def fit_fine_gray(time: Floats, status: Ints, terms: pd.DataFrame, stratum: Ints) -> FineGrayFit:
    """As cmprsk's crr, whose covariance allows for estimating the censoring curve. Patients are sorted as above."""
    if not (status == EVENT).any():
        raise InputError("Fine and Gray's model cannot be fitted to patients with no events.")
    sets = subdistribution_sets(time, status, stratum, events_first=False)
    sample, is_finite, solution, inverse, basis = _solve(sets, status, terms)
    risk, events = sample.risk(solution), sets.at_moments(sample.event)
    total, means, compensation = sets.compensation(events, risk, sample.design)
    influence = sample.event[:, None] * (sample.design - means[sets.moment]) - compensation
    influence += _censoring_influence(sample, status, risk, events / total, means)
    spread = influence @ inverse @ basis.T
    coefficients, covariance = np.full(is_finite.size, np.nan), np.full((is_finite.size,) * 2, np.nan)
    coefficients[is_finite], covariance[np.ix_(is_finite, is_finite)] = basis @ solution, spread.T @ spread
    return FineGrayFit(coefficients, covariance, max(_likelihood_ratio(sample, risk), 0.0), sample, solution, basis)


def fine_gray_regression(time: Floats, status: Ints, stratum: Ints) -> Regression:
    """The patients are sorted as above."""
    sets, event = subdistribution_sets(time, status, stratum, events_first=False), (status == EVENT).astype(float)

    def likelihood(terms: Floats) -> Derivatives:
        sample = _Sample(sets, event, terms, np.ones(time.size, bool))

        def derivatives(coefficients: Floats) -> tuple[float, Floats, Floats]:
            score, information = np.zeros(coefficients.size), np.zeros((coefficients.size,) * 2)
            _derivatives(sample, coefficients, score, information)
            return _likelihood_ratio(sample, sample.risk(coefficients)), score, information

        return derivatives

    return Regression(partial(fit_fine_gray, time, status, stratum=stratum), stratum, likelihood)


def _likelihood_ratio(sample: _Sample, risk: Floats) -> float:
    sets, rows = sample.sets, np.flatnonzero(sample.event)
    mean_risk = sets.at_risk(risk)[sets.moment[rows]] / sets.at_risk(np.ones(risk.size))[sets.moment[rows]]
    return 2 * float(np.log(np.maximum(risk[rows], 1e-300) / np.maximum(mean_risk, 1e-300)).sum())


def _censoring_influence(sample: _Sample, status: Ints, risk: Floats, hazard: Floats, means: Floats) -> Floats:
    """Each patient's censoring martingale, integrated against the score's slope q in the censoring hazard."""
    sets, faded = sample.sets, sample.sets.uncensored * hazard
    slope = sets.lingering_before(risk[:, None] * sample.design) * sets.from_each(faded)[:, None]
    slope -= sets.lingering_before(risk)[:, None] * sets.from_each(faded[:, None] * means)
    is_censored = (status == CENSORED).astype(float)
    followed = sets.from_each(sets.at_moments(np.ones(risk.size)))[:, None]
    expected = sets.up_to_each(slope * sets.at_moments(is_censored)[:, None] / followed**2)
    return is_censored[:, None] * (slope / followed)[sets.moment] - expected[sets.moment]
