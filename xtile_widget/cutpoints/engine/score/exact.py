"""The exact information of given groups, and their statistic."""

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, Whole, kernel
from xtile_widget.cutpoints.engine.score.model import Information

SINGULAR = 1e-10
"""A direction with less than this share of the total weight has no information: rounding leaves as much."""


@kernel(fastmath={"reassoc", "contract"})
def group_covariance(model: Information, groups: Ints, count: Whole) -> Floats:
    """M summed over each pair of groups, in O(count n)."""
    half, projected = np.zeros((count, count)), np.zeros((count, model.projection.shape[1]))
    first, second = np.zeros(count), np.zeros(count)
    for stratum in range(model.strata.size - 1):
        for other in range(count):
            first[other] = second[other] = 0.0
        for patient in range(model.strata[stratum], model.strata[stratum + 1]):
            own, late, later = np.uint32(groups[patient]), model.late[patient, 0], model.late[patient, 1]
            early, earlier = model.early[patient, 0], model.early[patient, 1]
            for other in range(count):
                half[own, other] -= first[other] * late + second[other] * later
            half[own, own] += (model.diagonal[patient] - early * late - earlier * later) / 2
            first[own] += early
            second[own] += earlier
            for term in range(projected.shape[1]):
                projected[own, term] += model.projection[patient, term]
    covariance = np.zeros((count, count))
    for group in range(count):
        for other in range(count):
            covariance[group, other] = half[group, other] + half[other, group]
            for term in range(projected.shape[1]):
                covariance[group, other] -= projected[group, term] * projected[other, term]
    return covariance


@kernel()
def quadratic_form(scores: Floats, covariance: Floats, least: float) -> tuple[float, int]:
    """u' V^- u over all groups but the last, and its degrees of freedom. Both arguments are overwritten."""
    statistic, degrees, size = 0.0, 0, scores.size - 1
    for group in range(size):
        pivot = covariance[group, group]
        if pivot > least:
            statistic, degrees = statistic + scores[group] ** 2 / pivot, degrees + 1
            for row in range(group + 1, size):
                factor = covariance[row, group] / pivot
                scores[row] -= factor * scores[group]
                for column in range(group + 1, size):
                    covariance[row, column] -= factor * covariance[group, column]
    return statistic, degrees


@kernel()
def cut_variances(model: Information, order: Ints, below: Ints) -> tuple[Floats, Floats]:
    """For each cut, the weight D below it and its exact variance, in O(n log n).

    `order` lists the patients by marker, and `below[c]` counts those below cut c. Fenwick trees hold the sums of
    `early` and `late` over the patients met so far.
    """
    n, strata = order.size, model.strata
    tree, totals = np.zeros((n, 4)), np.zeros((strata.size, 2))
    projected, stratum_of = np.zeros(model.projection.shape[1]), np.zeros(n, np.int32)
    for stratum in range(strata.size - 1):
        for patient in range(strata[stratum], strata[stratum + 1]):
            stratum_of[patient] = stratum
    weights, variances, weight, paired = np.zeros(below.size), np.zeros(below.size), 0.0, 0.0
    for cut in range(1, below.size):
        for place in range(below[cut - 1], below[cut]):
            patient = order[place]
            stratum, (early, earlier), (late, later) = stratum_of[patient], model.early[patient], model.late[patient]
            start, size = strata[stratum] - 1, strata[stratum + 1] - strata[stratum]
            node, products = patient - start - 1, early * totals[stratum, 0] + earlier * totals[stratum, 1]
            while node > 0:
                row = np.uint64(start + node)
                products += tree[row, 0] * late + tree[row, 1] * later - tree[row, 2] * early - tree[row, 3] * earlier
                node &= node - 1
            node = patient - start
            while node <= size:
                row = np.uint64(start + node)
                tree[row, 0] += early
                tree[row, 1] += earlier
                tree[row, 2] += late
                tree[row, 3] += later
                node += node & -node
            totals[stratum, 0] += late
            totals[stratum, 1] += later
            paired += 2 * products + early * late + earlier * later
            weight += model.diagonal[patient]
            for term in range(projected.size):
                projected[term] += model.projection[patient, term]
        weights[cut], variances[cut] = weight, weight - paired
        for term in range(projected.size):
            variances[cut] -= projected[term] ** 2
    return weights, variances
