"""The exact statistic of given groupings: the log-rank chi-square, or the between-group sum of squares of ANOVA.

`scores` defines the residual sums u and the covariance terms c.
"""

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.execution.kernels import inner, kernel
from xtile_widget.cutpoints.engine.scores import PatientScores, Responses, patient_scores, take_patients


@inner(forceinline=True)
def three_group_statistic(low: float, high: float, low_mid: float, low_high: float, mid_high: float) -> float:
    """Compute the statistic of a low, a middle and a high group.

        T = (u_L^2 c_MH + u_M^2 c_LH + u_H^2 c_LM) / (c_LM c_LH + c_LM c_MH + c_LH c_MH)

    The arguments are u_L, u_H, c_LM, c_LH and c_MH, and u_M = -u_L - u_H. Where only one covariance term is positive,
    as with a single cut-point, T = u^2 / c.
    """
    determinant = denominator(low_mid, low_high, mid_high)
    if determinant > 0:
        return numerator(low, high, low_mid, low_high, mid_high) / determinant
    covariance = low_mid + low_high + mid_high
    return max(low * low, high * high) / covariance if covariance > 0 else 0.0


@inner(forceinline=True)
def numerator(low: float, high: float, low_mid: float, low_high: float, mid_high: float) -> float:
    return low * low * mid_high + (low + high) ** 2 * low_high + high * high * low_mid


@inner(forceinline=True)
def denominator(low_mid: float, low_high: float, mid_high: float) -> float:
    return low_mid * (low_high + mid_high) + low_high * mid_high


@inner()
def ordered_pair_sums(scores: PatientScores, groups: Ints, n_groups: int) -> Floats:
    """Sum min(k_i, k_j) over the pairs i > j of each two groups, so that c_AB = sums[A, B] + sums[B, A].

    This takes O(n_groups n) time.
    """
    sums = np.zeros((n_groups, n_groups))
    smaller_weights = np.zeros(n_groups)
    for stratum in range(scores.strata.size - 1):
        for other in range(n_groups):
            smaller_weights[other] = 0.0
        for patient in range(scores.strata[stratum], scores.strata[stratum + 1]):
            group = groups[patient]
            for other in range(n_groups):
                sums[group, other] += smaller_weights[other]
            smaller_weights[group] += scores.weight[patient]
    return sums


@inner()
def accumulate_covariances(sums: Floats, n_groups: int, cumulative: Floats) -> None:
    """Set `cumulative[b, a]`, for a <= b, to the sum of c over the first a groups and the first b groups."""
    for b in range(n_groups):
        along_row = 0.0
        for a in range(b):
            along_row += sums[b, a] + sums[a, b]
            cumulative[b + 1, a + 1] = cumulative[b, a + 1] + along_row
        cumulative[b + 1, b + 1] = cumulative[b + 1, b] + along_row


@inner(forceinline=True)
def cell_statistic(cumulative: Floats, a: int, b: int, end: int, low: float, high: float) -> float:
    """Compute the statistic when the first `a` of `end` groups are low, and those from `b` onwards are high."""
    low_mid = cumulative[b, a] - cumulative[a, a]
    low_high = cumulative[end, a] - cumulative[b, a]
    mid_high = cumulative[end, b] - cumulative[b, b] - low_high
    return three_group_statistic(low, high, max(low_mid, 0.0), max(low_high, 0.0), max(mid_high, 0.0))


@kernel()
def all_statistics(scores: PatientScores, groups: Ints, n_groups: int) -> Floats:
    """Compute the statistic of every way to merge ordered groups into two or three.

    The result has shape (n_groups + 1, n_groups + 1). Entry [b, a], for a <= b, has its cut-points after a groups and
    after b groups.
    """
    cumulative = np.zeros((n_groups + 1, n_groups + 1))
    accumulate_covariances(ordered_pair_sums(scores, groups, n_groups), n_groups, cumulative)
    below = np.zeros(n_groups + 1)
    for patient in range(groups.size):
        below[groups[patient] + 1] += scores.residual[patient]
    for group in range(n_groups):
        below[group + 1] += below[group]
    statistics = np.zeros((n_groups + 1, n_groups + 1))
    for b in range(1, n_groups):
        for a in range(1, b + 1):
            statistics[b, a] = cell_statistic(cumulative, a, b, n_groups, below[a], below[n_groups] - below[b])
    return statistics


@kernel()
def group_statistic(scores: PatientScores, groups: Ints) -> tuple[float, int]:
    """Return the statistic and its degrees of freedom for patients labelled 0, 1 or 2. A label may be unused."""
    sums = ordered_pair_sums(scores, groups, 3)
    residuals = np.zeros(3)
    for patient in range(groups.size):
        residuals[groups[patient]] += scores.residual[patient]
    low_mid = sums[0, 1] + sums[1, 0]
    low_high = sums[0, 2] + sums[2, 0]
    mid_high = sums[1, 2] + sums[2, 1]
    degrees = min(int(low_mid > 0) + int(low_high > 0) + int(mid_high > 0), 2)
    return three_group_statistic(residuals[0], residuals[2], low_mid, low_high, mid_high), degrees


@kernel()
def smaller_adjacent_statistic(responses: Responses, groups: Ints) -> float:
    """Return the smaller chi-square or F of low against middle and of middle against high.

    Each of the two tests uses only the patients of its own two groups.
    """
    smaller = np.inf
    for excluded in (2, 0):
        chosen = groups != excluded
        scores = patient_scores(take_patients(responses, chosen))
        statistic = group_statistic(scores, groups[chosen])[0]
        if not responses.is_survival and statistic > 0:
            within = float(np.sum(scores.residual**2)) - statistic
            statistic *= (scores.event.size - scores.strata.size) / max(within, statistic * 1e-14)
        smaller = min(smaller, statistic)
    return smaller
