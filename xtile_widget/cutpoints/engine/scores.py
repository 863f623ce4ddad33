"""The two numbers per patient from which the statistic of every division follows.

Neither depends on the marker. A group's observed minus expected is the sum of its residuals, and the link
between two groups is the sum of min(k_i, k_j) over their pairs in one stratum.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints, inner, kernel


class Responses(NamedTuple):
    """Patients in order of stratum, then of response. Stratum s is the slice strata[s]:strata[s + 1]."""

    response: Floats  # Follow-up time, or the second marker.
    event: Ints
    strata: Ints
    is_timed: bool


class Scores(NamedTuple):
    """In the order of `Responses`, so weights rise within each stratum."""

    residual: Floats
    weight: Floats
    event: Ints
    strata: Ints


@inner()
def take_patients(whole: Responses, chosen: Flags) -> Responses:
    """A stratum that is left empty is dropped."""
    response, event = np.zeros(chosen.size), np.zeros(chosen.size, np.int32)
    strata, n, used = np.zeros(whole.strata.size, np.int64), 0, 0
    for stratum in range(strata.size - 1):
        for patient in range(whole.strata[stratum], whole.strata[stratum + 1]):
            response[n], event[n] = whole.response[patient], whole.event[patient]
            n += chosen[patient]
        if n > strata[used]:
            used += 1
            strata[used] = n
    return Responses(response[:n], event[:n], strata[: used + 1], whole.is_timed)


@kernel()
def score(responses: Responses) -> Scores:
    scores = Scores(np.empty(responses.event.size), np.empty(responses.event.size), responses.event, responses.strata)
    for stratum in range(responses.strata.size - 1):
        start, stop = responses.strata[stratum], responses.strata[stratum + 1]
        if responses.is_timed:
            _score_log_rank(responses.response, start, stop, scores)
        else:
            _score_anova(responses.response, start, stop, scores)
    return scores


@inner()
def _score_log_rank(time: Floats, start: int, stop: int, scores: Scores) -> None:
    """r_i = event_i - sum of d / N, and k_i = sum of d (N - d) / (N - 1) / N^2, over times up to t_i."""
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
def _score_anova(response: Floats, start: int, stop: int, scores: Scores) -> None:
    """r_i = y_i - mean and k_i = 1 / n, which make the statistic the between-group sum of squares."""
    # Measured from the first value, so that a large offset costs no digits.
    total = 0.0
    for patient in range(start, stop):
        total += response[patient] - response[start]
    for patient in range(start, stop):
        scores.residual[patient] = response[patient] - response[start] - total / (stop - start)
        scores.weight[patient] = 1.0 / (stop - start)


@inner()
def links_to_lightest(scores: Scores, left_out: Ints) -> Floats:
    """Each patient's link to their stratum, themselves included, without its `left_out` heaviest patients."""
    links = np.zeros(scores.weight.size)
    for stratum in range(scores.strata.size - 1):
        start, stop = scores.strata[stratum], scores.strata[stratum + 1]
        kept_stop, lighter = stop - left_out[stratum], 0.0
        for patient in range(start, stop):
            links[patient] = lighter + scores.weight[patient] * max(kept_stop - patient, 0)
            if patient < kept_stop:
                lighter += scores.weight[patient]
    return links
