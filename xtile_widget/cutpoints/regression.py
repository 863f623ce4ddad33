"""Regression of the outcome on several terms: Cox's model by lifelines, or least squares for a second marker."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError, quote
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.grouping import Grouping


class Fit(NamedTuple):
    coefficients: Floats
    covariance: Floats
    likelihood_ratio: float  # Twice the gain in log likelihood over the model with no terms.
    p_proportional: Floats | None = None


def group_terms(grouping: Grouping) -> pd.DataFrame:
    """An indicator for each group but the lowest."""
    rules = grouping.cohort.scale.rules(grouping.cuts)
    return pd.DataFrame(
        {f"{name} ({rules[code]})": grouping.groups == code for code, name in enumerate(grouping.names) if code},
        dtype=float,
    )


def fit_terms(cohort: Cohort, terms: pd.DataFrame, check_proportional: bool = False) -> Fit:
    """`terms` has a row for each patient of the cohort. Each stratum has its own baseline."""
    centred = (terms - terms.groupby(cohort.patients.stratum).transform("mean")).to_numpy()
    spread = centred.std(axis=0)
    for count, name in enumerate(terms.columns, start=1):
        is_constant = spread[count - 1] <= 1e-13 * np.abs(terms.iloc[:, count - 1]).max()
        if is_constant or np.linalg.matrix_rank(centred[:, :count] / spread[:count], rtol=1e-9) < count:
            raise InputError(f"{quote(name)} is constant or follows from the other terms and strata. Leave it out.")
    basis = np.diag(1 / spread)
    if not check_proportional:
        # Spline terms are nearly collinear. The check is the only result that needs the terms as they are.
        basis = basis @ np.linalg.inv(np.linalg.qr(centred @ basis, mode="r")) * np.sqrt(cohort.n)
    design = centred @ basis
    fit = _fit_cox(cohort, design, check_proportional) if cohort.endpoint.is_survival else _fit_linear(cohort, design)
    return fit._replace(coefficients=basis @ fit.coefficients, covariance=basis @ fit.covariance @ basis.T)


def _fit_linear(cohort: Cohort, design: Floats) -> Fit:
    response, degrees = cohort.scores.residual, cohort.residual_degrees(design.shape[1])
    coefficients = np.linalg.lstsq(design, response)[0]
    unexplained = float(np.sum((response - design @ coefficients) ** 2))
    if degrees < 1 or unexplained <= 1e-14 * (response @ response):
        raise InputError("These terms fit the outcome exactly, which leaves nothing to estimate an error from.")
    covariance = np.linalg.inv(design.T @ design) * unexplained / degrees
    return Fit(coefficients, covariance, cohort.n * float(np.log(response @ response / unexplained)))


def _fit_cox(cohort: Cohort, design: Floats, check_proportional: bool) -> Fit:
    from lifelines import CoxPHFitter
    from lifelines.exceptions import ConvergenceError
    from lifelines.statistics import proportional_hazard_test

    names = [f"x{index}" for index in range(design.shape[1])]
    frame = pd.DataFrame(design, columns=names).assign(time=cohort.patients.response, event=cohort.outcomes.event)
    strata = None
    if cohort.outcomes.strata.size > 2:
        frame["stratum"], strata = cohort.patients.stratum, ["stratum"]
    failure = InputError(
        "The Cox model has no finite estimate: a group or category has no events, or a term separates them. "
        "Merge rare categories or use fewer terms."
    )
    # lifelines reports trouble through warnings, some of them false alarms; the result itself is checked below.
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        try:
            model = CoxPHFitter().fit(
                frame, "time", "event", strata=strata, fit_options={"precision": 1e-9, "r_precision": 1e-14}
            )
        except (ConvergenceError, np.linalg.LinAlgError):
            raise failure from None
        covariance = model.variance_matrix_.to_numpy()
        # An error this large, against the terms' own spread, means a coefficient on its way to infinity.
        if not np.trace(covariance @ design.T @ design) / cohort.n < 100:
            raise failure
        proportional = None
        if check_proportional:
            proportional = proportional_hazard_test(model, frame, "km").summary["p"][names].to_numpy()
        ratio = float(model.log_likelihood_ratio_test().test_statistic)
    return Fit(model.params_.to_numpy(), covariance, ratio, proportional)
