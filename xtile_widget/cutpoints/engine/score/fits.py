"""The null models of the score tests.

Each takes patients who are sorted by stratum and then by response, and a design matrix with a row for each patient.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError
from xtile_widget.core.regression import centre_within_strata, whiten
from xtile_widget.core.statuses import EVENT
from xtile_widget.cutpoints.engine.score.model import NullModel
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.survival.cox import fit_cox
from xtile_widget.survival.fine_gray import fitted_risks, subdistribution_risk_sets
from xtile_widget.survival.newton import maximiser
from xtile_widget.survival.risk_sets import RiskSets

# Ties are ignored if, on average over the events, a smaller fraction of the risk set has the event at the same time.
_NOTICEABLE_TIES = 0.005


def _centred(terms: pd.DataFrame) -> Floats:
    values = terms.to_numpy(float)
    return values - np.median(values, axis=0)


def _hazard_model(patients: Patients, sets: RiskSets, risk: Floats, terms: Floats, interaction: Floats) -> NullModel:
    """Build a proportional hazards null model from fitted relative hazards, with Breslow's ties."""
    event = (patients.status == EVENT).astype(float)
    events = sets.sum_by_time(event)
    expected = risk * sets.sum_while_at_risk(events / np.maximum(sets.at_risk(risk), 1e-300))
    return NullModel(sets, events, risk, terms, interaction, event, interaction * (event - expected))


def log_rank_model(patients: Patients) -> NullModel:
    """Build the null model of the log-rank test, which has the hypergeometric variance at tied event times."""
    sets = RiskSets.of(patients.response, patients.stratum)
    ones = np.ones(patients.row.size)
    breslow = _hazard_model(patients, sets, ones, np.zeros((ones.size, 0)), ones)
    at_risk = sets.at_risk(ones)
    tie_correction = (at_risk - breslow.event_count) / np.maximum(at_risk - 1, 1)
    return NullModel(
        sets,
        breslow.event_count * tie_correction,
        ones,
        breslow.terms,
        ones,
        breslow.increment * np.sqrt(tie_correction)[sets.time_index],
        breslow.residual,
    )


def cox_model(patients: Patients, terms: pd.DataFrame, multiplier: Floats | None = None) -> NullModel:
    """Fit a Cox model with Breslow's ties. For a test of interaction, `multiplier` is the treatment contrast h."""
    ones, sets = np.ones(len(terms)), RiskSets.of(patients.response, patients.stratum)
    risk: Floats = ones
    if terms.shape[1] and (patients.status == EVENT).any():
        fit = fit_cox(patients.response, patients.status == EVENT, terms, stratum=patients.stratum, ties="breslow")
        risk, limiting = fit.limit()
        # Under monotone likelihood the limiting strata are finer. Each is an interval of time, so each risk set lies
        # within one.
        runs = np.maximum.accumulate(np.maximum.reduceat(limiting, sets.starts))
        sets = replace(sets, stratum=np.cumsum(np.append(False, (np.diff(runs) != 0) | (np.diff(sets.stratum) != 0))))
    model = _hazard_model(patients, sets, risk, _centred(terms), ones if multiplier is None else multiplier)
    return _correct_for_ties(model)


def _correct_for_ties(model: NullModel) -> NullModel:
    """Correct the multiplier replicates for heavily tied event times.

    Tied events have a smaller variance than Breslow's approximation assumes, and their probability is not proportional
    to the relative hazard. A marker that is correlated with the covariates would appear to explain that lack of fit. So
    the replicates are centred on it, as estimated by a cubic in the linear predictor.
    """
    sets, ones = model.sets, np.ones(model.risk.size)
    tied = np.maximum(model.event_count - 1, 0) / np.maximum(sets.at_risk(ones) - 1, 1)
    if not model.terms.shape[1] or model.event_count @ tied < _NOTICEABLE_TIES * model.event_count.sum():
        return model
    predictor = np.log(np.maximum(model.risk, 1e-6 * model.risk.max()))
    predictor -= np.median(predictor)
    extended = replace(model, terms=np.column_stack([model.terms, predictor**2, predictor**3]))
    residual = model.increment - model.risk * sets.sum_while_at_risk(
        model.event_count / np.maximum(sets.at_risk(model.risk), 1e-300)
    )
    increment = model.increment * np.sqrt(np.maximum(1 - tied, 0))[sets.time_index]
    return replace(model, increment=increment, bias=residual - extended.adjust_scores(residual))


def subdistribution_model(patients: Patients, terms: pd.DataFrame) -> NullModel:
    """Fit a Fine-Gray model."""
    sets = subdistribution_risk_sets(patients.response, patients.status, patients.stratum, events_first=True)
    ones = np.ones(len(terms))
    risk = fitted_risks(sets, patients.status, terms) if terms.shape[1] and (patients.status == EVENT).any() else ones
    return _correct_for_ties(_hazard_model(patients, sets, risk, _centred(terms), ones))


def _model_without_times(patients: Patients, variance: Floats, terms: Floats, residual: Floats) -> NullModel:
    sets, n = RiskSets.of(np.zeros(residual.size), patients.stratum), residual.size
    # Residuals are smaller than the errors, because the fit used some of the degrees of freedom.
    increment = residual * np.sqrt(n / max(n - terms.shape[1] - sets.starts.size, 1))
    return NullModel(sets, sets.sum_by_time(variance), variance, terms, np.ones(n), increment, residual)


def linear_model(patients: Patients, terms: pd.DataFrame) -> NullModel:
    """Fit a linear model. Its score statistic is the sum of squares that the groups add."""
    design = whiten(terms, patients.stratum)[0]
    centred = centre_within_strata(patients.response[:, None], patients.stratum)[:, 0]
    residual = centred - design @ (design.T @ centred) / centred.size
    return _model_without_times(patients, np.ones(centred.size), design, residual)


def _logistic_derivatives(
    data: tuple[Floats, Floats], coefficients: Floats, score: Floats, information: Floats
) -> None:
    from scipy.special import expit

    design, response = data
    probability = expit(design @ coefficients)
    score[:] = design.T @ (response - probability)
    information[:] = (design.T * probability * (1 - probability)) @ design


_maximise = maximiser(_logistic_derivatives, lambda data, step: float(np.abs(data[0] @ step).max()))


def logistic_model(patients: Patients, terms: pd.DataFrame) -> NullModel:
    """Fit a logistic model.

    A stratum or a category in which all patients have the same outcome is fitted exactly, and contributes nothing.
    """
    from scipy.special import expit

    response, values = patients.response, terms.to_numpy(float)
    classes = np.column_stack(
        [patients.stratum[:, None] == np.unique(patients.stratum), values[:, np.isin(values, (0, 1)).all(axis=0)]]
    )
    is_uniform = np.isin(response @ classes / np.maximum(classes.sum(axis=0), 1), (0, 1))
    is_included = ~classes[:, is_uniform].any(axis=1)
    whitened, _ = whiten(terms, patients.stratum)
    full_design = np.column_stack([classes[:, : np.unique(patients.stratum).size], whitened])[is_included]
    directions, sizes, _ = np.linalg.svd(full_design, full_matrices=False)
    design = directions[:, sizes > 1e-9 * sizes.max(initial=0)] * np.sqrt(is_included.sum())
    converged, coefficients, _ = (
        _maximise((design, response[is_included]), design.shape[1]) if design.size else (False, 0, 0)
    )
    if not converged:
        raise InputError(
            "The logistic model has no finite estimate: the covariates separate the two outcomes. Merge rare "
            "categories or use fewer covariates."
        )
    probability = response.copy()
    probability[is_included] = expit(design @ coefficients)
    return _model_without_times(patients, probability * (1 - probability), whitened, response - probability)
