"""Cox's model for groups alone, with Efron's ties, within strata.

It runs at each cursor move and for each marker of a screen, so the risk sets are counted once, by group.
"""

import math

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, Whole, inner, kernel
from xtile_widget.survival.newton import maximiser

_BLOCK = 512  # Events whose shares fit in the fastest cache.

# Each event's risk set (groups x events), and each group's events.
Counts = tuple[Floats, Floats]


@kernel()
def fit_groups(time: Floats, event: Ints, strata: Ints, groups: Ints, count: Whole) -> Floats:
    """For each of `count` groups, the log hazard ratio against group 0 and its standard error.

    Patients are in order of stratum, then of time; stratum s is the slice strata[s]:strata[s + 1]. A ratio with no
    finite estimate is NaN. In the limit its group drops out, so the other ratios are those without it.
    """
    place, used = _place_estimable(time, event, strata, groups, count)
    is_proven, coefficients, covariance = _maximise(_count(time, event, strata, groups, place, used), used - 1)
    ratios = np.zeros((count, 2))
    for group in range(1, count):
        term = place[group] - 1
        is_known = is_proven and place[group] < used
        ratios[group, 0] = coefficients[term] if is_known else math.nan
        ratios[group, 1] = math.sqrt(covariance[term, term]) if is_known else math.nan
    return ratios


@inner()
def _place_estimable(time: Floats, event: Ints, strata: Ints, groups: Ints, count: Whole) -> tuple[Ints, int]:
    """Number the groups that have a finite ratio, and count them. The others all get the next number.

    Group g meets h if h is at risk at an event of g. A ratio is finite when its group and group 0 each meet the
    other, directly or through others.
    """
    meets, last_seen = np.zeros((count, count)), np.zeros(count)
    for stratum in range(strata.size - 1):
        for group in range(count):
            last_seen[group] = -math.inf
        for patient in range(strata[stratum], strata[stratum + 1]):
            last_seen[np.uint32(groups[np.uint64(patient)])] = time[np.uint64(patient)]
        failed = 0  # A bit for each group whose first event has passed.
        for patient in range(strata[stratum], strata[stratum + 1]):
            if (event[patient] << groups[patient]) & ~failed:
                failed |= 1 << groups[patient]
                for other in range(count):
                    meets[groups[patient], other] += last_seen[other] >= time[patient]
                if failed + 1 == 1 << count:
                    break
    for between in range(count):
        for group in range(count):
            for other in range(count):
                meets[group, other] = meets[group, other] + meets[group, between] * meets[between, other] > 0
    place, used = np.zeros(count, np.int32), 1
    for group in range(1, count):
        if meets[0, group] and meets[group, 0]:
            place[group] = used
            used += 1
    for group in range(1, count):
        if place[group] == 0:
            place[group] = used
    return place, used


@inner()
def _count(time: Floats, event: Ints, strata: Ints, groups: Ints, place: Ints, used: int) -> Counts:
    """Risk sets are counted after Efron's removal of a share of the tied events."""
    at_risk, tied, events = np.zeros(used + 1), np.zeros(used + 1), np.zeros(used + 1)
    total = 0
    for patient in range(time.size):
        total += event[patient] * (place[np.uint32(groups[patient])] < used)
    sets, filled = np.empty((used, total)), 0
    for stratum in range(strata.size - 1):
        start, ties = strata[stratum], 0
        for group in range(used):
            at_risk[group] = 0.0
        for patient in range(strata[stratum + 1] - 1, start - 1, -1):
            own = np.uint32(place[np.uint32(groups[patient])])
            at_risk[own] += 1
            tied[own] += event[patient]
            ties += event[patient] * (own < used)
            if ties and (patient == start or time[patient - 1] != time[patient]):
                for removed in range(ties):
                    share = removed / ties
                    for group in range(used):
                        sets[group, np.uint64(filled + removed)] = at_risk[group] - tied[group] * share
                for group in range(used):
                    events[group] += tied[group]
                    tied[group] = 0.0
                filled, ties = filled + ties, 0
    return sets, events


@inner(fastmath={"reassoc", "contract"})
def _derivatives(counts: Counts, coefficients: Floats, score: Floats, information: Floats) -> None:
    """With p the groups' shares of a risk set: events - sum of p, and the sum of diag(p) - p p'."""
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
                shares = products = 0.0
                for index in range(width):
                    share = sets[term + 1, np.uint64(start + index)] * scale[index]
                    shares += share
                    products += share * sets[other + 1, np.uint64(start + index)] * scale[index]
                information[term, other] -= products * ratios[term] * ratios[other]
                information[other, term] = information[term, other]
                if other == term:
                    score[term] -= shares * ratios[term]
                    information[term, term] += shares * ratios[term]


@inner()
def _spread(counts: Counts, step: Floats) -> float:
    lowest = highest = 0.0
    for term in range(step.size):
        lowest = step[term] if step[term] < lowest else lowest
        highest = max(step[term], highest)
    return highest - lowest


_maximise = inner(inline="always")(maximiser(_derivatives, _spread))
