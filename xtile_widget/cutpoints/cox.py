"""Hazard ratios of two or three groups: Cox's model with Efron's ties, within strata.

It runs at each cursor move and in each resample, where a general fit would take a hundred times as long.
"""

import math
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, Whole, inner, kernel
from xtile_widget.cutpoints.scores import Outcomes


class LogRatios(NamedTuple):
    """Groups 1 and 2 against group 0. NaN where the likelihood has no finite maximum."""

    first: float
    second: float
    first_error: float
    second_error: float


@inner()
def _risk_sets(outcomes: Outcomes, groups: Ints) -> tuple[Floats, Floats, Floats]:
    """Each event's risk set by group, after Efron's removal of a share of those tied with it.

    Also each group's events, and meets[g, h]: whether h is at risk at some event of g.
    """
    time, event = outcomes.response, outcomes.event
    sets, meets = np.zeros((3, time.size)), np.zeros((3, 3))
    events, at_risk, tied = np.zeros(3), np.zeros(3), np.zeros(3)
    used = 0
    for stratum in range(outcomes.strata.size - 1):
        start, ties = outcomes.strata[stratum], 0
        at_risk[0] = at_risk[1] = at_risk[2] = 0.0
        for patient in range(outcomes.strata[stratum + 1] - 1, start - 1, -1):
            at_risk[groups[patient]] += 1
            tied[groups[patient]] += event[patient]
            ties += event[patient]
            if ties and (patient == start or time[patient - 1] != time[patient]):
                for group in range(3):
                    for removed in range(ties):
                        sets[group, used + removed] = at_risk[group] - tied[group] * removed / ties
                    for other in range(3):
                        meets[group, other] += tied[group] * at_risk[other]
                    events[group] += tied[group]
                    tied[group] = 0.0
                used, ties = used + ties, 0
    return sets[:, :used], events, meets


@inner()
def _is_estimable(meets: Floats, group: Whole) -> bool:
    """A ratio is finite when its group and group 0 each meet the other, directly or through the third."""
    third = 3 - group
    there = meets[0, group] + meets[0, third] * meets[third, group]
    back = meets[group, 0] + meets[group, third] * meets[third, 0]
    return there > 0 and back > 0


@kernel()
def fit_groups(outcomes: Outcomes, groups: Ints) -> LogRatios:
    sets, events, meets = _risk_sets(outcomes, groups)
    has_first, has_second = _is_estimable(meets, np.int64(1)), _is_estimable(meets, np.int64(2))
    if not (has_first or has_second):
        return LogRatios(math.nan, math.nan, math.nan, math.nan)
    if not (has_first and has_second):
        # The other group's ratio runs to 0 or infinity, and in the limit its patients drop out of the fit.
        dropped = 2 if has_first else 1
        kept = np.zeros(groups.size, np.int32)
        for patient in range(groups.size):
            kept[patient] = outcomes.event[patient] * (groups[patient] != dropped)
        sets, events, meets = _risk_sets(
            Outcomes(outcomes.response, kept, outcomes.strata, outcomes.is_survival), groups
        )
    first = second = 0.0
    info_11 = info_22 = determinant = 1.0
    for _ in range(200):
        ratio_1, ratio_2 = math.exp(first) * has_first, math.exp(second) * has_second
        expected_1, expected_2, info_11, info_12, info_22 = _moments(sets, ratio_1, ratio_2)
        info_11, info_22 = info_11 + (not has_first), info_22 + (not has_second)
        slope_1, slope_2 = events[1] - expected_1, events[2] - expected_2
        determinant = info_11 * info_22 - info_12 * info_12
        step_1 = (info_22 * slope_1 - info_12 * slope_2) / determinant
        step_2 = (info_11 * slope_2 - info_12 * slope_1) / determinant
        # Newton's step, damped so that it cannot overshoot.
        length = max(max(abs(step_1), abs(step_2)), abs(step_1 - step_2))
        damping = math.log1p(length) / length if length > 0 else 1.0
        first, second = first + damping * step_1, second + damping * step_2
        if length < 1e-9:
            break
    return LogRatios(
        first if has_first else math.nan,
        second if has_second else math.nan,
        math.sqrt(info_22 / determinant) if has_first else math.nan,
        math.sqrt(info_11 / determinant) if has_second else math.nan,
    )


@inner(fastmath={"reassoc", "contract"})
def _moments(sets: Floats, ratio_1: float, ratio_2: float) -> tuple[float, float, float, float, float]:
    """Expected events in groups 1 and 2, and the information matrix."""
    expected_1 = expected_2 = info_11 = info_12 = info_22 = 0.0
    for event in range(sets.shape[1]):
        weight_1, weight_2 = sets[1, event] * ratio_1, sets[2, event] * ratio_2
        scale = 1.0 / (sets[0, event] + weight_1 + weight_2)
        share_1, share_2 = weight_1 * scale, weight_2 * scale
        expected_1, expected_2 = expected_1 + share_1, expected_2 + share_2
        info_11 += share_1 * (1 - share_1)
        info_12 -= share_1 * share_2
        info_22 += share_2 * (1 - share_2)
    return expected_1, expected_2, info_11, info_12, info_22
