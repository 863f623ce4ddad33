"""The exact statistic of given divisions: the log-rank chi-square, or ANOVA's between-group sum of squares."""

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, inner, kernel
from xtile_widget.cutpoints.engine.scores import Responses, Scores, score, take_patients


@inner(forceinline=True)
def three_group_statistic(low: float, high: float, low_mid: float, low_high: float, mid_high: float) -> float:
    """The statistic from the outer groups' residual sums u and the three links c.

    (u_L^2 c_MH + u_M^2 c_LH + u_H^2 c_LM) / (c_LM c_LH + c_LM c_MH + c_LH c_MH), with u_M = -u_L - u_H.
    Where only two groups are linked, as with one cut, it is u^2 / c.
    """
    trees = denominator(low_mid, low_high, mid_high)
    if trees > 0:
        return numerator(low, high, low_mid, low_high, mid_high) / trees
    link = low_mid + low_high + mid_high
    return max(low * low, high * high) / link if link > 0 else 0.0


@inner(forceinline=True)
def numerator(low: float, high: float, low_mid: float, low_high: float, mid_high: float) -> float:
    return low * low * mid_high + (low + high) ** 2 * low_high + high * high * low_mid


@inner(forceinline=True)
def denominator(low_mid: float, low_high: float, mid_high: float) -> float:
    return low_mid * (low_high + mid_high) + low_high * mid_high


@inner()
def pair_sums(scores: Scores, groups: Ints, count: int) -> Floats:
    """Half of the links between `count` groups: c_AB is sums[A, B] + sums[B, A]. O(count n)."""
    sums = np.zeros((count, count))
    lighter = np.zeros(count)
    for stratum in range(scores.strata.size - 1):
        for other in range(count):
            lighter[other] = 0.0
        for patient in range(scores.strata[stratum], scores.strata[stratum + 1]):
            group = groups[patient]
            for other in range(count):
                sums[group, other] += lighter[other]
            lighter[group] += scores.weight[patient]
    return sums


@inner()
def accumulate_links(sums: Floats, count: int, links: Floats) -> None:
    """Fill links[b, a], for a <= b, with the total link between the first a groups and the first b."""
    for b in range(count):
        along_row = 0.0
        for a in range(b):
            along_row += sums[b, a] + sums[a, b]
            links[b + 1, a + 1] = links[b, a + 1] + along_row
        links[b + 1, b + 1] = links[b + 1, b] + along_row


@inner(forceinline=True)
def cell_statistic(links: Floats, a: int, b: int, end: int, low: float, high: float) -> float:
    """The statistic when the first `a` of `end` groups are low and those from `b` on are high."""
    low_mid = links[b, a] - links[a, a]
    low_high = links[end, a] - links[b, a]
    mid_high = links[end, b] - links[b, b] - low_high
    return three_group_statistic(low, high, max(low_mid, 0.0), max(low_high, 0.0), max(mid_high, 0.0))


@kernel()
def all_statistics(scores: Scores, groups: Ints, count: int) -> Floats:
    """Every division of `count` ordered groups: [b, a] has its cuts after a and after b groups, a <= b."""
    links = np.zeros((count + 1, count + 1))
    accumulate_links(pair_sums(scores, groups, count), count, links)
    below = np.zeros(count + 1)
    for patient in range(groups.size):
        below[groups[patient] + 1] += scores.residual[patient]
    for group in range(count):
        below[group + 1] += below[group]
    statistics = np.zeros((count + 1, count + 1))
    for b in range(1, count):
        for a in range(1, b + 1):
            statistics[b, a] = cell_statistic(links, a, b, count, below[a], below[count] - below[b])
    return statistics


@kernel()
def group_statistic(scores: Scores, groups: Ints) -> tuple[float, int]:
    """The statistic and its degrees of freedom for patients labelled 0, 1 or 2. A label may be unused."""
    sums = pair_sums(scores, groups, 3)
    residuals = np.zeros(3)
    for patient in range(groups.size):
        residuals[groups[patient]] += scores.residual[patient]
    low_mid, low_high, mid_high = sums[0, 1] + sums[1, 0], sums[0, 2] + sums[2, 0], sums[1, 2] + sums[2, 1]
    degrees = min(int(low_mid > 0) + int(low_high > 0) + int(mid_high > 0), 2)
    return three_group_statistic(residuals[0], residuals[2], low_mid, low_high, mid_high), degrees


@kernel()
def weaker_step(responses: Responses, groups: Ints) -> float:
    """Of low against middle and middle against high, each on its own patients, the smaller chi-square or F."""
    weaker = np.inf
    for left_out in (2, 0):
        chosen = groups != left_out
        scores = score(take_patients(responses, chosen))
        statistic = group_statistic(scores, groups[chosen])[0]
        if not responses.is_timed and statistic > 0:
            within = float(np.sum(scores.residual**2)) - statistic
            statistic *= (scores.event.size - scores.strata.size) / max(within, statistic * 1e-14)
        weaker = min(weaker, statistic)
    return weaker
