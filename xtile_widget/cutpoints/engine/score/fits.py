"""The null models. Each takes patients in order of stratum and response, and terms with a row for each."""

from dataclasses import replace

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError
from xtile_widget.core.regression import whiten, within_strata
from xtile_widget.core.statuses import EVENT
from xtile_widget.cutpoints.engine.score.model import NullModel
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.survival.cox import fit_cox
from xtile_widget.survival.fine_gray import fitted_risks, subdistribution_sets
from xtile_widget.survival.newton import maximiser
from xtile_widget.survival.risk_sets import RiskSets

_NOTICEABLE_TIES = 0.005  # The share of those at risk who fail together with a typical event.


def _standardised(terms: pd.DataFrame) -> Floats:
    values = terms.to_numpy(float)
    return values - np.median(values, axis=0)


def hazard_model(patients: Patients, sets: RiskSets, risk: Floats, terms: Floats, multiplier: Floats) -> NullModel:
    """With Breslow's ties."""
    event = (patients.status == EVENT).astype(float)
    events = sets.at_moments(event)
    expected = risk * sets.exposure(events / np.maximum(sets.at_risk(risk), 1e-300))
    return NullModel(sets, events, risk, terms, multiplier, event, multiplier * (event - expected))


def log_rank_model(patients: Patients) -> NullModel:
    """The log-rank test's own variance, which is hypergeometric where events are tied."""
    sets, ones = RiskSets.of(patients.response, patients.stratum), np.ones(patients.row.size)
    plain = hazard_model(patients, sets, ones, np.zeros((ones.size, 0)), ones)
    at_risk = sets.at_risk(ones)
    share = (at_risk - plain.mass) / np.maximum(at_risk - 1, 1)
    return NullModel(
        sets, plain.mass * share, ones, plain.terms, ones, plain.jump * np.sqrt(share)[sets.moment], plain.residual
    )


def cox_model(patients: Patients, terms: pd.DataFrame, multiplier: Floats | None = None) -> NullModel:
    ones, sets = np.ones(len(terms)), RiskSets.of(patients.response, patients.stratum)
    risk: Floats = ones
    if terms.shape[1] and (patients.status == EVENT).any():
        fit = fit_cox(patients.response, patients.status == EVENT, terms, stratum=patients.stratum, ties="breslow")
        risk, limiting = fit.limit()
        # Where a coefficient is infinite the strata are finer. They are runs of time, so each moment lies in one.
        runs = np.maximum.accumulate(np.maximum.reduceat(limiting, sets.starts))
        sets = replace(sets, stratum=np.cumsum(np.append(False, (np.diff(runs) != 0) | (np.diff(sets.stratum) != 0))))
    model = hazard_model(patients, sets, risk, _standardised(terms), ones if multiplier is None else multiplier)
    return _allowing_for_ties(model)


def _allowing_for_ties(model: NullModel) -> NullModel:
    """Many tied events have less than Breslow's variance, and their chance bends away from his risk.

    A marker that goes with the covariates would be credited with that bend, so the draws are centred on it.
    """
    sets, ones = model.sets, np.ones(model.risk.size)
    tied = np.maximum(model.mass - 1, 0) / np.maximum(sets.at_risk(ones) - 1, 1)
    if not model.terms.shape[1] or model.mass @ tied < _NOTICEABLE_TIES * model.mass.sum():
        return model
    predictor = np.log(np.maximum(model.risk, 1e-6 * model.risk.max()))
    predictor -= np.median(predictor)
    bent = replace(model, terms=np.column_stack([model.terms, predictor**2, predictor**3]))
    plain = model.jump - model.risk * sets.exposure(model.mass / np.maximum(sets.at_risk(model.risk), 1e-300))
    jump = model.jump * np.sqrt(np.maximum(1 - tied, 0))[sets.moment]
    return replace(model, jump=jump, bias=plain - bent.without_terms(plain))


def subdistribution_model(patients: Patients, terms: pd.DataFrame) -> NullModel:
    sets = subdistribution_sets(patients.response, patients.status, patients.stratum, events_first=True)
    ones = np.ones(len(terms))
    risk = fitted_risks(sets, patients.status, terms) if terms.shape[1] and (patients.status == EVENT).any() else ones
    return _allowing_for_ties(hazard_model(patients, sets, risk, _standardised(terms), ones))


def _untimed_model(patients: Patients, variance: Floats, terms: Floats, residual: Floats) -> NullModel:
    sets, n = RiskSets.of(np.zeros(residual.size), patients.stratum), residual.size
    # Residuals are smaller than the errors, by the share of the degrees of freedom that the fit took.
    jump = residual * np.sqrt(n / max(n - terms.shape[1] - sets.starts.size, 1))
    return NullModel(sets, sets.at_moments(variance), variance, terms, np.ones(n), jump, residual)


def linear_model(patients: Patients, terms: pd.DataFrame) -> NullModel:
    """Its statistic is the sum of squares that the groups add."""
    design = whiten(terms, patients.stratum)[0]
    centred = within_strata(patients.response[:, None], patients.stratum)[:, 0]
    residual = centred - design @ (design.T @ centred) / centred.size
    return _untimed_model(patients, np.ones(centred.size), design, residual)


def _logistic_derivatives(
    data: tuple[Floats, Floats], coefficients: Floats, score: Floats, information: Floats
) -> None:
    from scipy.special import expit

    design, response = data
    chance = expit(design @ coefficients)
    score[:], information[:] = design.T @ (response - chance), (design.T * chance * (1 - chance)) @ design


_maximise = maximiser(_logistic_derivatives, lambda data, step: float(np.abs(data[0] @ step).max()))


def logistic_model(patients: Patients, terms: pd.DataFrame) -> NullModel:
    """A stratum or a category in which everyone has the same outcome is fitted exactly, and so drops out."""
    from scipy.special import expit

    response, values = patients.response, terms.to_numpy(float)
    classes = np.column_stack(
        [patients.stratum[:, None] == np.unique(patients.stratum), values[:, np.isin(values, (0, 1)).all(axis=0)]]
    )
    is_uniform = np.isin(response @ classes / np.maximum(classes.sum(axis=0), 1), (0, 1))
    counts = ~classes[:, is_uniform].any(axis=1)
    whitened, _ = whiten(terms, patients.stratum)
    everything = np.column_stack([classes[:, : np.unique(patients.stratum).size], whitened])[counts]
    directions, sizes, _ = np.linalg.svd(everything, full_matrices=False)
    design = directions[:, sizes > 1e-9 * sizes.max(initial=0)] * np.sqrt(counts.sum())
    is_proven, coefficients, _ = (
        _maximise((design, response[counts]), design.shape[1]) if design.size else (False, 0, 0)
    )
    if not is_proven:
        raise InputError(
            "The logistic model has no finite estimate: the covariates separate the two outcomes. Merge rare "
            "categories or use fewer covariates."
        )
    chance = response.copy()
    chance[counts] = expit(design @ coefficients)
    return _untimed_model(patients, chance * (1 - chance), whitened, response - chance)
