"""The Cox model with group indicators as its only terms, with Efron's ties and strata.

This model is fitted at each move of the cursor and for each marker of a screen. It is faster than `fit_cox` because the
risk sets are counted once, by group.
"""

import math

import numpy as np

from xtile_widget.core.arrays import Floats, Integer, Ints
from xtile_widget.core.execution.kernels import inner, kernel
from xtile_widget.survival.newton import maximiser
from xtile_widget.survival.ties import efron_risk_sum

_BLOCK = 512  # The risk sets of this many events fit in the processor's fastest cache.

# The numbers at risk, shape (n_groups, n_events), and the number of events in each group.
RiskSetCounts = tuple[Floats, Floats]


@kernel()
def fit_groups(time: Floats, event: Ints, strata: Ints, groups: Ints, count: Integer) -> Floats:
    """Estimate the log hazard ratio of each group against group 0.

    Parameters
    ----------
    time, event, groups : ndarray, shape (n_patients,)
        The patients are sorted by stratum and then by time. Groups are labelled from 0.
    strata : ndarray, shape (n_strata + 1,)
        Stratum s is the slice `strata[s]:strata[s + 1]`.
    count : int
        The number of groups.

    Returns
    -------
    ndarray, shape (count, 2)
        The log hazard ratios and their standard errors. Both are NaN for a group with no finite estimate. Such a group
        leaves the risk sets in the limit, so the other estimates are those without it.
    """
    number, n_estimable = _number_estimable_groups(time, event, strata, groups, count)
    converged, coefficients, covariance = _maximise(
        _count_risk_sets(time, event, strata, groups, number, n_estimable), n_estimable - 1
    )
    ratios = np.zeros((count, 2))
    for group in range(1, count):
        term = number[group] - 1
        is_estimable = converged and number[group] < n_estimable
        ratios[group, 0] = coefficients[term] if is_estimable else math.nan
        ratios[group, 1] = math.sqrt(covariance[term, term]) if is_estimable else math.nan
    return ratios


@inner()
def _number_estimable_groups(
    time: Floats, event: Ints, strata: Ints, groups: Ints, n_groups: Integer
) -> tuple[Ints, int]:
    """Number the groups that have a finite hazard ratio, and count them. All other groups get the next number.

    Group g has an edge to group h if a patient of h is at risk at an event of g. A hazard ratio is finite exactly
    when there is a path from its group to group 0, and a path back.
    """
    reaches, last_time = np.zeros((n_groups, n_groups)), np.zeros(n_groups)
    for stratum in range(strata.size - 1):
        for group in range(n_groups):
            last_time[group] = -math.inf
        for patient in range(strata[stratum], strata[stratum + 1]):
            last_time[np.uint32(groups[np.uint64(patient)])] = time[np.uint64(patient)]
        failed = 0  # One bit for each group, set at its first event.
        for patient in range(strata[stratum], strata[stratum + 1]):
            if (event[patient] << groups[patient]) & ~failed:
                failed |= 1 << groups[patient]
                for other in range(n_groups):
                    reaches[groups[patient], other] += last_time[other] >= time[patient]
                if failed + 1 == 1 << n_groups:
                    break
    for between in range(n_groups):
        for group in range(n_groups):
            for other in range(n_groups):
                reaches[group, other] = reaches[group, other] + reaches[group, between] * reaches[between, other] > 0
    number, n_estimable = np.zeros(n_groups, np.int32), 1
    for group in range(1, n_groups):
        if reaches[0, group] and reaches[group, 0]:
            number[group] = n_estimable
            n_estimable += 1
    for group in range(1, n_groups):
        if number[group] == 0:
            number[group] = n_estimable
    return number, n_estimable


@inner()
def _count_risk_sets(
    time: Floats, event: Ints, strata: Ints, groups: Ints, number: Ints, n_estimable: int
) -> RiskSetCounts:
    """Count each group's patients in the risk set of each event, with Efron's approximation for ties."""
    at_risk = np.zeros(n_estimable + 1)
    tied = np.zeros(n_estimable + 1)
    events = np.zeros(n_estimable + 1)
    total = 0
    for patient in range(time.size):
        total += event[patient] * (number[np.uint32(groups[patient])] < n_estimable)
    sets, filled = np.empty((n_estimable, total)), 0
    for stratum in range(strata.size - 1):
        start, n_tied = strata[stratum], 0
        for group in range(n_estimable):
            at_risk[group] = 0.0
        for patient in range(strata[stratum + 1] - 1, start - 1, -1):
            own_group = np.uint32(number[np.uint32(groups[patient])])
            at_risk[own_group] += 1
            tied[own_group] += event[patient]
            n_tied += event[patient] * (own_group < n_estimable)
            if n_tied and (patient == start or time[patient - 1] != time[patient]):
                for step in range(n_tied):
                    for group in range(n_estimable):
                        count = efron_risk_sum(at_risk[group], tied[group], step, n_tied)
                        sets[group, np.uint64(filled + step)] = count
                for group in range(n_estimable):
                    events[group] += tied[group]
                    tied[group] = 0.0
                filled, n_tied = filled + n_tied, 0
    return sets, events


@inner(fastmath={"reassoc", "contract"})
def _derivatives(counts: RiskSetCounts, coefficients: Floats, score: Floats, information: Floats) -> None:
    """Compute the score, events - sum of p, and the information, sum of diag(p) - p p'.

    The sums are over the events, and p holds each group's fraction of the total hazard of the risk set.
    """
    sets, events = counts
    size, total = coefficients.size, sets.shape[1]
    ratios, scale = np.empty(size), np.empty(_BLOCK)
    for term in range(size):
        score[term], ratios[term] = events[term + 1], math.exp(coefficients[term])
        for other in range(size):
            information[term, other] = 0.0
    for start in range(0, total, _BLOCK):
        width = _BLOCK if start + _BLOCK < total else total - start
        for index in range(width):
            scale[index] = sets[0, np.uint64(start + index)]
        for term in range(size):
            ratio = ratios[term]
            for index in range(width):
                scale[index] += ratio * sets[term + 1, np.uint64(start + index)]
        for index in range(width):
            scale[index] = 1.0 / scale[index]
        for term in range(size):
            for other in range(term + 1):
                fractions = products = 0.0
                for index in range(width):
                    fraction = sets[term + 1, np.uint64(start + index)] * scale[index]
                    fractions += fraction
                    products += fraction * sets[other + 1, np.uint64(start + index)] * scale[index]
                information[term, other] -= products * ratios[term] * ratios[other]
                information[other, term] = information[term, other]
                if other == term:
                    score[term] -= fractions * ratios[term]
                    information[term, term] += fractions * ratios[term]


@inner()
def _step_length(counts: RiskSetCounts, step: Floats) -> float:
    lowest = highest = 0.0
    for term in range(step.size):
        lowest = step[term] if step[term] < lowest else lowest
        highest = max(step[term], highest)
    return highest - lowest


_maximise = inner(inline="always")(maximiser(_derivatives, _step_length))
