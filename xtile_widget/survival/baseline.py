"""The cumulative hazard of a patient whose score is 0, from which a model's predictions follow."""

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.statuses import EVENT
from xtile_widget.survival.fine_gray import subdistribution_sets


def baseline_hazard(time: Floats, status: Ints, score: Floats, times: Floats, is_subdistribution: bool) -> Floats:
    """At `times`, for patients in order of time: with Efron's ties as `survfit.coxph`, or with Breslow's as `crr`."""
    event, risk = status == EVENT, np.exp(score)
    sets = subdistribution_sets(time, status if is_subdistribution else status * event, np.zeros_like(status), False)
    moment = sets.moment[event]
    totals = sets.at_risk(risk)[moment]
    if not is_subdistribution:
        gone = (np.arange(moment.size) - np.searchsorted(moment, moment)) / np.bincount(moment)[moment]
        totals -= gone * sets.at_moments(event * risk)[moment]
    return np.append(0, np.cumsum(1 / totals))[np.searchsorted(time[event], times, side="right")]
