"""The residual r_i and the variance weight k_i of each patient, from which every grouping's statistic follows.

Neither depends on the marker. For groups A and B,

    u_A = sum of r_i over i in A
    c_AB = sum of min(k_i, k_j) over i in A and j in B that share a stratum

are the observed minus expected events of A, and minus the covariance of u_A and u_B. The engine calls c_AB the
covariance term of the two groups. See "The statistic" in docs/search.md.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.execution.kernels import inner, kernel


class Responses(NamedTuple):
    """The outcomes of patients who are sorted by stratum and then by response.

    Attributes
    ----------
    response : ndarray, shape (n_patients,)
        The follow-up time, or the numeric outcome.
    event : ndarray, shape (n_patients,)
        The event indicator.
    strata : ndarray, shape (n_strata + 1,)
        Stratum s is the slice `strata[s]:strata[s + 1]`.
    is_survival : bool
        True for the log-rank test, and False for ANOVA.
    """

    response: Floats
    event: Ints
    strata: Ints
    is_survival: bool


class PatientScores(NamedTuple):
    """The residuals r and the variance weights k, in the order of `Responses`.

    In that order the weights never decrease within a stratum, which the kernels rely on.
    """

    residual: Floats
    weight: Floats
    event: Ints
    strata: Ints


@inner()
def take_patients(responses: Responses, chosen: Flags) -> Responses:
    """Select the `chosen` patients, and drop any stratum that becomes empty."""
    response, event = np.zeros(chosen.size), np.zeros(chosen.size, np.int32)
    strata, n, used = np.zeros(responses.strata.size, np.int64), 0, 0
    for stratum in range(strata.size - 1):
        for patient in range(responses.strata[stratum], responses.strata[stratum + 1]):
            response[n], event[n] = responses.response[patient], responses.event[patient]
            n += chosen[patient]
        if n > strata[used]:
            used += 1
            strata[used] = n
    return Responses(response[:n], event[:n], strata[: used + 1], responses.is_survival)


@kernel()
def patient_scores(responses: Responses) -> PatientScores:
    """Compute each patient's residual and variance weight within their stratum."""
    scores = PatientScores(
        np.empty(responses.event.size), np.empty(responses.event.size), responses.event, responses.strata
    )
    for stratum in range(responses.strata.size - 1):
        start, stop = responses.strata[stratum], responses.strata[stratum + 1]
        if responses.is_survival:
            _log_rank_scores(responses.response, start, stop, scores)
        else:
            _anova_scores(responses.response, start, stop, scores)
    return scores


@inner()
def _log_rank_scores(time: Floats, start: int, stop: int, scores: PatientScores) -> None:
    """Compute the log-rank scores of one stratum.

    With d events among N patients at risk, and sums over the times up to t_i:

        r_i = event_i - sum of d / N
        k_i = sum of d (N - d) / ((N - 1) N^2)
    """
    hazard = weight = 0.0
    first = start
    while first < stop:
        last, events = first, 0.0
        while last < stop and time[last] == time[first]:
            events += scores.event[last]
            last += 1
        at_risk = float(stop - first)
        hazard += events / at_risk
        if at_risk > 1:
            weight += events * (at_risk - events) / (at_risk - 1) / (at_risk * at_risk)
        for patient in range(first, last):
            scores.residual[patient] = scores.event[patient] - hazard
            scores.weight[patient] = weight
        first = last


@inner()
def _anova_scores(response: Floats, start: int, stop: int, scores: PatientScores) -> None:
    """Set r_i = y_i - mean and k_i = 1 / n in one stratum, which gives the between-group sum of squares."""
    # Responses are measured from the first, so that a large offset loses no precision.
    total = 0.0
    for patient in range(start, stop):
        total += response[patient] - response[start]
    for patient in range(start, stop):
        scores.residual[patient] = response[patient] - response[start] - total / (stop - start)
        scores.weight[patient] = 1.0 / (stop - start)


@inner()
def covariance_row_sums(scores: PatientScores, excluded: Ints) -> Floats:
    """For each patient i, sum min(k_i, k_j) over the patients j of their stratum, including i.

    The `excluded[s]` patients with the largest weights in stratum s are omitted from the sums.
    """
    sums = np.zeros(scores.weight.size)
    for stratum in range(scores.strata.size - 1):
        start, stop = scores.strata[stratum], scores.strata[stratum + 1]
        kept_stop, smaller_weights = stop - excluded[stratum], 0.0
        for patient in range(start, stop):
            sums[patient] = smaller_weights + scores.weight[patient] * max(kept_stop - patient, 0)
            if patient < kept_stop:
                smaller_weights += scores.weight[patient]
    return sums
