"""The cumulative baseline hazard, from which a model's predictions follow."""

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.execution.kernels import kernel
from xtile_widget.core.statuses import EVENT
from xtile_widget.survival.fine_gray import subdistribution_risk_sets
from xtile_widget.survival.ties import efron_risk_sum


def baseline_hazard(time: Floats, status: Ints, score: Floats, times: Floats, is_subdistribution: bool) -> Floats:
    """Estimate the cumulative hazard of a patient whose linear predictor is 0.

    Parameters
    ----------
    time, status, score : ndarray, shape (n_patients,)
        The follow-up times in increasing order, the statuses, and the linear predictors.
    times : ndarray, shape (n_times,)
        The times at which to evaluate the estimate.
    is_subdistribution : bool
        True for the subdistribution hazard with Breslow's ties, as cmprsk's `crr`. False for the cause-specific
        hazard with Efron's ties, as R's `survfit.coxph`.

    Returns
    -------
    ndarray, shape (n_times,)
    """
    event, risk = status == EVENT, np.exp(score)
    sets = subdistribution_risk_sets(
        time, status if is_subdistribution else status * event, np.zeros_like(status), events_first=False
    )
    at_risk, tied = sets.at_risk(risk), sets.sum_by_time(event * risk)
    n_tied = sets.sum_by_time(event.astype(np.int64))
    increments = _hazard_increments(np.ascontiguousarray(at_risk), tied, n_tied, not is_subdistribution)
    return np.append(0, np.cumsum(increments))[np.searchsorted(time[event], times, side="right")]


@kernel()
def _hazard_increments(at_risk: Floats, tied: Floats, n_tied: np.ndarray, is_efron: bool) -> Floats:
    """Return the increment of the hazard for each event, from sums for each distinct time."""
    increments, event = np.zeros(n_tied.sum()), 0
    for index in range(n_tied.size):
        for step in range(n_tied[index]):
            increments[event] = 1 / efron_risk_sum(at_risk[index], tied[index], step if is_efron else 0, n_tied[index])
            event += 1
    return increments
