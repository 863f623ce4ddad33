"""Gray's test that groups have the same cumulative incidence."""

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.statuses import COMPETING, EVENT


def gray_test(time: Floats, status: Ints, groups: Ints, stratum: Ints) -> tuple[float, int]:
    """Compute Gray's K-sample test, as cmprsk's `cuminc` does.

    Parameters
    ----------
    time, status, groups, stratum : ndarray, shape (n_patients,)
        The patients may be in any order. Scores and covariances are summed over the strata.

    Returns
    -------
    chi_square : float
    degrees_of_freedom : int

    References
    ----------
    Gray RJ. A class of K-sample tests for comparing the cumulative incidence of a competing risk. Ann Stat
    1988;16:1141-1154.
    """
    codes = np.unique(groups, return_inverse=True)[1]
    count = int(codes.max()) + 1
    score, covariance = np.zeros(count), np.zeros((count, count))
    for rows in np.split(np.argsort(stratum, kind="stable"), np.cumsum(np.unique(stratum, return_counts=True)[1])[:-1]):
        stratum_score, stratum_covariance = _one_stratum(time[rows], status[rows], codes[rows], count)
        score, covariance = score + stratum_score, covariance + stratum_covariance
    score, covariance = score[:-1], covariance[:-1, :-1]
    if not covariance.any():
        return 0.0, 0
    inverse = np.linalg.pinv(covariance, rtol=1e-10, hermitian=True)
    return float(score @ inverse @ score), round(float(np.trace(inverse @ covariance)))


def _ratio(numerator: Floats, denominator: Floats) -> Floats:
    numerator, denominator = np.broadcast_arrays(numerator, denominator)
    return np.divide(numerator, denominator, out=np.zeros(numerator.shape), where=denominator > 0)


def _lagged(values: Floats, first: float) -> Floats:
    return np.vstack([np.full(values.shape[1], first), values[:-1]])


def _one_stratum(time: Floats, status: Ints, groups: Ints, count: int) -> tuple[Floats, Floats]:
    """Return the groups' scores and their covariance. The intermediate arrays have shape (n_times, n_groups)."""
    times, time_index = np.unique(time, return_inverse=True)

    def tally(chosen: np.ndarray | None) -> Floats:
        return np.bincount(time_index * count + groups, chosen, times.size * count).reshape(-1, count).astype(float)

    of_interest, competing = tally(status == EVENT), tally(status == COMPETING)
    at_risk = tally(None)[::-1].cumsum(axis=0)[::-1]
    survival = np.cumprod(1 - _ratio(of_interest + competing, at_risk), axis=0)
    survival_before = _lagged(survival, 1)
    # This estimates the group's size times its probability of being uncensored.
    uncensored_size = _ratio(at_risk, survival_before)
    incidence = np.cumsum(_ratio(of_interest, uncensored_size), axis=0)
    subdistribution_at_risk = uncensored_size * (1 - _lagged(incidence, 0))
    events = of_interest.sum(axis=1, keepdims=True)
    total_uncensored = uncensored_size.sum(axis=1, keepdims=True)
    expected = events * _ratio(subdistribution_at_risk, subdistribution_at_risk.sum(axis=1, keepdims=True))
    score = np.sum(of_interest - expected, axis=0)

    incidence_increment = events / total_uncensored
    pooled_incidence = np.cumsum(incidence_increment, axis=0)
    hazard = _ratio(incidence_increment, 1 - _lagged(pooled_incidence, 0))
    survival_ratio = _ratio(1 - pooled_incidence, survival)
    tie_correction = 1 - _ratio(events - 1, total_uncensored * survival_before - 1)
    event_variance = _ratio(incidence_increment, uncensored_size) * tie_correction
    competing_variance = _ratio(competing, uncensored_size**2) * (1 - _ratio(competing - 1, at_risk - 1))
    covariance = np.zeros((count, count))
    for group in range(count):
        direct = uncensored_size[:, [group]] * (np.eye(count)[group] - uncensored_size / total_uncensored)
        later = np.sum(direct * hazard, axis=0) - np.cumsum(direct * hazard, axis=0)
        event_influence = direct + (1 - survival_ratio[:, [group]]) * later
        competing_influence = survival_ratio[:, [group]] * later
        from_events = (event_influence.T * event_variance[:, group]) @ event_influence
        from_competing = (competing_influence.T * competing_variance[:, group]) @ competing_influence
        covariance += from_events + from_competing
    return score, covariance
