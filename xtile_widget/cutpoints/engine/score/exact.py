"""The exact covariance of the scores of given groups, and their score statistic.

`model` defines the information matrix M.
"""

import numpy as np

from xtile_widget.core.arrays import Floats, Integer, Ints
from xtile_widget.core.execution.kernels import kernel
from xtile_widget.cutpoints.engine.score.model import InformationMatrix

SINGULAR = 1e-10
"""A variance below this fraction of the total weight counts as zero, since rounding error can be as large."""


@kernel(fastmath={"reassoc", "contract"})
def group_covariance(model: InformationMatrix, groups: Ints, count: Integer) -> Floats:
    """Return the covariance of the groups' scores, shape (count, count), which is M summed over each pair of groups.

    This takes O(count n) time.
    """
    half = np.zeros((count, count))
    projected = np.zeros((count, model.projection.shape[1]))
    early_sums, early_competing_sums = np.zeros(count), np.zeros(count)
    for stratum in range(model.strata.size - 1):
        for other in range(count):
            early_sums[other] = early_competing_sums[other] = 0.0
        for patient in range(model.strata[stratum], model.strata[stratum + 1]):
            own_group = np.uint32(groups[patient])
            late = model.late[patient, 0]
            late_competing = model.late[patient, 1]
            early, early_competing = model.early[patient, 0], model.early[patient, 1]
            for other in range(count):
                half[own_group, other] -= early_sums[other] * late + early_competing_sums[other] * late_competing
            half[own_group, own_group] += (
                model.diagonal[patient] - early * late - early_competing * late_competing
            ) / 2
            early_sums[own_group] += early
            early_competing_sums[own_group] += early_competing
            for term in range(projected.shape[1]):
                projected[own_group, term] += model.projection[patient, term]
    covariance = np.zeros((count, count))
    for group in range(count):
        for other in range(count):
            covariance[group, other] = half[group, other] + half[other, group]
            for term in range(projected.shape[1]):
                covariance[group, other] -= projected[group, term] * projected[other, term]
    return covariance


@kernel()
def quadratic_form(scores: Floats, covariance: Floats, min_variance: float) -> tuple[float, int]:
    """Return u' V^- u over all groups but the last, and its degrees of freedom.

    Gaussian elimination overwrites both arrays. It skips a group whose conditional variance is at most `min_variance`.
    """
    statistic, degrees, size = 0.0, 0, scores.size - 1
    for group in range(size):
        pivot = covariance[group, group]
        if pivot > min_variance:
            statistic, degrees = statistic + scores[group] ** 2 / pivot, degrees + 1
            for row in range(group + 1, size):
                factor = covariance[row, group] / pivot
                scores[row] -= factor * scores[group]
                for column in range(group + 1, size):
                    covariance[row, column] -= factor * covariance[group, column]
    return statistic, degrees


@kernel()
def cutpoint_variances(model: InformationMatrix, order: Ints, below: Ints) -> tuple[Floats, Floats]:
    """Return, for each cut-point, the sum of the diagonal D below it and the exact variance of its score.

    `order` sorts the patients by the marker, and `below[c]` counts those below cut-point c. Fenwick trees hold the sums
    of `early` and `late` over the patients below the cut-point, so this takes O(n log n) time.
    """
    n, strata = order.size, model.strata
    tree, totals = np.zeros((n, 4)), np.zeros((strata.size, 2))
    projected, stratum_of = np.zeros(model.projection.shape[1]), np.zeros(n, np.int32)
    for stratum in range(strata.size - 1):
        for patient in range(strata[stratum], strata[stratum + 1]):
            stratum_of[patient] = stratum
    weights = np.zeros(below.size)
    variances = np.zeros(below.size)
    weight = 0.0
    pair_sum = 0.0
    for cutpoint in range(1, below.size):
        for position in range(below[cutpoint - 1], below[cutpoint]):
            patient = order[position]
            stratum = stratum_of[patient]
            (early, early_competing) = model.early[patient]
            (late, late_competing) = model.late[patient]
            start, size = strata[stratum] - 1, strata[stratum + 1] - strata[stratum]
            node = patient - start - 1
            products = early * totals[stratum, 0] + early_competing * totals[stratum, 1]
            while node > 0:
                row = np.uint64(start + node)
                products += (
                    tree[row, 0] * late
                    + tree[row, 1] * late_competing
                    - tree[row, 2] * early
                    - tree[row, 3] * early_competing
                )
                node &= node - 1
            node = patient - start
            while node <= size:
                row = np.uint64(start + node)
                tree[row, 0] += early
                tree[row, 1] += early_competing
                tree[row, 2] += late
                tree[row, 3] += late_competing
                node += node & -node
            totals[stratum, 0] += late
            totals[stratum, 1] += late_competing
            pair_sum += 2 * products + early * late + early_competing * late_competing
            weight += model.diagonal[patient]
            for term in range(projected.size):
                projected[term] += model.projection[patient, term]
        weights[cutpoint], variances[cutpoint] = weight, weight - pair_sum
        for term in range(projected.size):
            variances[cutpoint] -= projected[term] ** 2
    return weights, variances
