"""Gray's (1988) test that groups have the same cumulative incidence, as cmprsk's cuminc gives it."""

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.statuses import COMPETING, EVENT


def gray_test(time: Floats, status: Ints, groups: Ints, stratum: Ints) -> tuple[float, int]:
    """The chi-square and its degrees of freedom. Strata are summed over."""
    codes = np.unique(groups, return_inverse=True)[1]
    count = int(codes.max()) + 1
    score, covariance = np.zeros(count), np.zeros((count, count))
    for rows in np.split(np.argsort(stratum, kind="stable"), np.cumsum(np.unique(stratum, return_counts=True)[1])[:-1]):
        own_score, own_covariance = _one_stratum(time[rows], status[rows], codes[rows], count)
        score, covariance = score + own_score, covariance + own_covariance
    score, covariance = score[:-1], covariance[:-1, :-1]
    if not covariance.any():
        return 0.0, 0
    inverse = np.linalg.pinv(covariance, rtol=1e-10, hermitian=True)
    return float(score @ inverse @ score), round(float(np.trace(inverse @ covariance)))


def _ratio(above: Floats, below: Floats) -> Floats:
    above, below = np.broadcast_arrays(above, below)
    return np.divide(above, below, out=np.zeros(above.shape), where=below > 0)


def _before(values: Floats, first: float) -> Floats:
    return np.vstack([np.full(values.shape[1], first), values[:-1]])


def _one_stratum(time: Floats, status: Ints, groups: Ints, count: int) -> tuple[Floats, Floats]:
    """Arrays are times x groups."""
    times, moment = np.unique(time, return_inverse=True)

    def tally(chosen: np.ndarray | None) -> Floats:
        return np.bincount(moment * count + groups, chosen, times.size * count).reshape(-1, count).astype(float)

    own, other = tally(status == EVENT), tally(status == COMPETING)
    at_risk = tally(None)[::-1].cumsum(axis=0)[::-1]
    survival = np.cumprod(1 - _ratio(own + other, at_risk), axis=0)
    alive = _before(survival, 1)
    observed = _ratio(at_risk, alive)  # The group's size times its chance of being uncensored.
    waiting = observed * (1 - _before(np.cumsum(_ratio(own, observed), axis=0), 0))
    events, all_observed = own.sum(axis=1, keepdims=True), observed.sum(axis=1, keepdims=True)
    score = np.sum(own - events * _ratio(waiting, waiting.sum(axis=1, keepdims=True)), axis=0)

    rise = events / all_observed
    pooled = np.cumsum(rise, axis=0)
    hazard, free = _ratio(rise, 1 - _before(pooled, 0)), _ratio(1 - pooled, survival)
    own_variance = _ratio(rise, observed) * (1 - _ratio(events - 1, all_observed * alive - 1))
    other_variance = _ratio(other, observed**2) * (1 - _ratio(other - 1, at_risk - 1))
    covariance = np.zeros((count, count))
    for group in range(count):
        direct = observed[:, [group]] * (np.eye(count)[group] - observed / all_observed)
        later = np.sum(direct * hazard, axis=0) - np.cumsum(direct * hazard, axis=0)
        by_own, by_other = direct + (1 - free[:, [group]]) * later, free[:, [group]] * later
        covariance += (by_own.T * own_variance[:, group]) @ by_own + (by_other.T * other_variance[:, group]) @ by_other
    return score, covariance
