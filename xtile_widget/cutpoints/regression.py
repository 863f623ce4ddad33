"""Regression of a cohort's outcome on several terms: Cox's model, or least squares for a second marker."""

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError
from xtile_widget.core.regression import Fit, whiten
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.curves import Curve
from xtile_widget.cutpoints.grouping import Grouping
from xtile_widget.survival.cox import CoxFit, fit_cox


def group_terms(grouping: Grouping) -> pd.DataFrame:
    """An indicator for each group but the lowest."""
    rules = grouping.cohort.scale.rules(grouping.cuts)
    return pd.DataFrame(
        {f"{name} ({rules[code]})": grouping.groups == code for code, name in enumerate(grouping.names) if code},
        dtype=float,
    )


def fit_terms(cohort: Cohort, terms: pd.DataFrame) -> Fit:
    """`terms` has a row for each patient of the cohort. Each stratum has its own baseline."""
    if cohort.endpoint.is_survival:
        return fit_cox(cohort.patients.response, cohort.outcomes.event, terms, stratum=cohort.patients.stratum)
    design, basis = whiten(terms, cohort.patients.stratum)
    response, degrees = cohort.scores.residual, cohort.residual_degrees(design.shape[1])
    coefficients = design.T @ response / cohort.n
    unexplained = float(np.sum((response - design @ coefficients) ** 2))
    if degrees < 1 or unexplained <= 1e-14 * (response @ response):
        raise InputError("These terms fit the outcome exactly, which leaves nothing to estimate an error from.")
    covariance = basis @ basis.T * unexplained / degrees / cohort.n
    return Fit(basis @ coefficients, covariance, cohort.n * float(np.log(response @ response / unexplained)))


def proportional_hazards_p(cohort: Cohort, fit: CoxFit) -> Floats:
    """Each term's test for a drift along the Kaplan-Meier curve, which is the default of R's cox.zph."""
    time, event = cohort.patients.response, cohort.outcomes.event
    curve = Curve.fit(time[cohort.by_response], event[cohort.by_response])
    return fit.proportional_hazards_p(curve.estimate[np.searchsorted(curve.time[1:], time)])
