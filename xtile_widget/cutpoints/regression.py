"""Regression of a cohort's outcome on several terms: Cox's model, or least squares for a second marker."""

from itertools import pairwise

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats
from xtile_widget.core.errors import InputError
from xtile_widget.core.regression import Fit, fit_cox, whiten
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.curves import Curve
from xtile_widget.cutpoints.grouping import Grouping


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
        return fit_cox(cohort.patients.response, cohort.outcomes.event, cohort.patients.stratum, terms)
    design, basis = whiten(terms, cohort.patients.stratum)
    response, degrees = cohort.scores.residual, cohort.residual_degrees(design.shape[1])
    coefficients = design.T @ response / cohort.n
    unexplained = float(np.sum((response - design @ coefficients) ** 2))
    if degrees < 1 or unexplained <= 1e-14 * (response @ response):
        raise InputError("These terms fit the outcome exactly, which leaves nothing to estimate an error from.")
    covariance = basis @ basis.T * unexplained / degrees / cohort.n
    return Fit(basis @ coefficients, covariance, cohort.n * float(np.log(response @ response / unexplained)))


def proportional_hazards_p(cohort: Cohort, terms: Floats, fit: Fit) -> Floats:
    """For each term x, the score test of adding x g(t), with g the Kaplan-Meier curve (Grambsch and Therneau 1994).

    This is R's cox.zph. lifelines has only its older approximation.
    """
    from scipy.special import chdtrc

    time, event = cohort.patients.response, cohort.outcomes.event
    curve = Curve.fit(time[cohort.by_response], event[cohort.by_response])
    g = curve.estimate[np.searchsorted(curve.time[1:], time)]
    g = g - g[event == 1].mean()
    centred = terms - terms.mean(axis=0)
    risk, x = np.exp(centred @ fit.coefficients), centred / centred.std(axis=0)
    strata = [slice(*ends) for ends in pairwise(cohort.outcomes.strata) if event[slice(*ends)].any()]
    parts = [_weighted_information(time[rows], event[rows], x[rows], risk[rows], g[rows]) for rows in strata]
    slope, (plain, mixed, varying) = (np.sum(each, axis=0) for each in zip(*parts, strict=True))
    variance = np.diag(varying - mixed @ np.linalg.solve(plain, mixed))
    return chdtrc(1, np.divide(slope**2, variance, out=np.full(slope.size, np.nan), where=variance > 1e-10))


def _weighted_information(time: Floats, event: np.ndarray, x: Floats, risk: Floats, g: Floats) -> tuple[Floats, Floats]:
    """Over one stratum's events: the sum of g (x - mean), and of the risk set's covariance times 1, g and g^2."""
    events = np.flatnonzero(event)
    first_at_risk = np.searchsorted(time, time[events])
    _, first_tied, tie, ties = np.unique(time[events], return_index=True, return_inverse=True, return_counts=True)
    removed = (np.arange(events.size) - first_tied[tie]) / ties[tie]  # Efron's share of the tied events.
    weighted = np.column_stack([risk, x * risk[:, None]])
    from_here = np.cumsum(weighted[::-1], axis=0)[::-1]
    sums = from_here[first_at_risk] - removed[:, None] * np.add.reduceat(weighted[events], first_tied)[tie]
    means, information = sums[:, 1:] / sums[:, :1], []
    for power in range(3):
        factor = g[events] ** power
        exposure = np.cumsum(np.bincount(first_at_risk, factor / sums[:, 0], time.size))
        exposure[events] -= np.bincount(tie, factor * removed / sums[:, 0])[tie]
        information.append((x.T * risk * exposure) @ x - (means.T * factor) @ means)
    return g[events] @ (x[events] - means), np.array(information)
