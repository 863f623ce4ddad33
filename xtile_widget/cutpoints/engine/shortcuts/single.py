"""The statistic of every single cut-point, in O(n log n) time however many strata there are.

As the cut-point rises, patients join the low group one at a time. Each changes the variance by an amount that depends
only on the earlier patients of their own stratum. If no stratum has patients in both the low and the high group, the
statistic of two cut-points is the sum of their two single statistics. See "Strata that do not overlap" in
docs/search.md.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.execution.kernels import inner
from xtile_widget.cutpoints.engine.bounds import COVARIANCE_FLOOR, fill_range_trees
from xtile_widget.cutpoints.engine.layout import CutpointLayout, Limits
from xtile_widget.cutpoints.engine.scores import PatientScores, covariance_row_sums

_COST_PER_PATIENT = 30  # This method takes about as long for each patient as this many basis sums do.


class SingleCutpointBound(NamedTuple):
    """Bounds from the statistics of single cut-points.

    Attributes
    ----------
    negated_statistics : ndarray, shape (2 * n_leaves,)
        A binary tree of minima of minus the statistics. It is empty if these bounds are of no use.
    last_shared : ndarray, shape (n_values + 1,)
        For each cut-point, the number of patients up to the last one whose stratum has a patient below that cut-point.
    is_sufficient : bool
        Whether these bounds cover every allowed grouping, so that no others are needed.
    """

    negated_statistics: Floats
    last_shared: Ints
    is_sufficient: bool


@inner()
def prepare_single_cutpoints(
    scores: PatientScores, layout: CutpointLayout, limits: Limits, leaves: int, n_basis_sums: int
) -> SingleCutpointBound:
    """Decide whether these bounds apply, and whether they are cheaper than computing `n_basis_sums` basis sums."""
    n = layout.sorted_stratum.size
    patients = layout.patients_below
    last_shared = np.zeros(layout.patients_below.size, np.int32)
    if limits.cuts == 1 or scores.strata.size == 2:
        is_cheaper = limits.cuts == 1 and scores.strata.size > 2 and n_basis_sums > _COST_PER_PATIENT * n
        return SingleCutpointBound(np.zeros(2 * leaves * is_cheaper), last_shared, is_cheaper)
    last = np.zeros(scores.strata.size, np.int32)
    for position in range(n):
        last[layout.sorted_stratum[position]] = position + 1
    some_separate = some_shared = False
    for cutpoint in range(1, last_shared.size):
        last_shared[cutpoint] = last_shared[cutpoint - 1]
        for position in range(patients[cutpoint - 1], patients[cutpoint]):
            last_shared[cutpoint] = max(last_shared[cutpoint], last[layout.sorted_stratum[position]])
        if limits.patients <= patients[cutpoint] <= n - 2 * limits.patients:
            some_separate |= last_shared[cutpoint] < n - limits.patients
            some_shared |= last_shared[cutpoint] > patients[cutpoint] + limits.patients
    return SingleCutpointBound(np.zeros(2 * leaves * some_separate), last_shared, some_separate and not some_shared)


@inner()
def variance_rounding_error(scores: PatientScores) -> float:
    """Return a bound on the rounding error of a running sum of `variance_increments`.

    Subtracting it from a variance can only increase the statistic.
    """
    total = 0.0
    for row_sum in covariance_row_sums(scores, np.zeros(scores.strata.size, np.int32)):
        total += row_sum
    return 2e-12 * total


@inner()
def variance_increments(scores: PatientScores, order: Ints, sorted_stratum: Ints) -> Floats:
    """Return the change in the variance as each patient of `order` joins the low group.

    One Fenwick tree for each stratum holds the number and the summed weights of the patients who have joined.
    """
    strata, increments = scores.strata, np.zeros(order.size)
    row_sums = covariance_row_sums(scores, np.zeros(strata.size, np.int32))
    trees, joined = np.zeros((order.size + 1, 2)), np.zeros(strata.size)
    for position in range(order.size):
        patient, stratum = order[position], sorted_stratum[position]
        start = strata[stratum]
        size = strata[stratum + 1] - strata[stratum]
        weight = scores.weight[patient]
        node, n_larger, smaller_weights = patient - start, joined[stratum], 0.0
        while node > 0:
            n_larger -= trees[np.uint64(start + node), 0]
            smaller_weights += trees[np.uint64(start + node), 1]
            node &= node - 1
        node = patient - start + 1
        while node <= size:
            trees[np.uint64(start + node), 0] += 1
            trees[np.uint64(start + node), 1] += weight
            node += node & -node
        joined[stratum] += 1
        increments[position] = row_sums[patient] - weight - 2 * (smaller_weights + n_larger * weight)
    return increments


@inner()
def bound_single_cutpoints(
    singles: SingleCutpointBound, scores: PatientScores, ranks: Ints, layout: CutpointLayout, residual_sums: Floats
) -> None:
    """Fill the tree with each cut-point's statistic, rounded upwards.

    Where a cut-point has no variance its residual sum is 0, and the rounding error in `residual_sums` is cleared.
    Divided by `COVARIANCE_FLOOR`, it would look like a large statistic.
    """
    negated_statistics = singles.negated_statistics
    leaves = singles.negated_statistics.size // 2
    order = np.zeros(ranks.size, np.int32)
    placed = np.zeros(residual_sums.size, np.int32)
    negligible = 0.0
    for patient, rank in enumerate(ranks):
        negligible = max(negligible, 1e-9 * abs(scores.residual[patient]))
        order[layout.patients_below[rank] + placed[rank]] = patient
        placed[rank] += 1
    increments = variance_increments(scores, order, layout.sorted_stratum)
    variance = -variance_rounding_error(scores)
    for cutpoint in range(1, residual_sums.size):
        for position in range(layout.patients_below[cutpoint - 1], layout.patients_below[cutpoint]):
            variance += increments[position]
        if variance < 0 and abs(residual_sums[cutpoint]) < negligible:
            residual_sums[cutpoint] = 0.0
        negated_statistics[leaves + cutpoint] = -(residual_sums[cutpoint] ** 2) / max(variance, COVARIANCE_FLOOR)
    fill_range_trees(negated_statistics, np.zeros(leaves), residual_sums.size)
