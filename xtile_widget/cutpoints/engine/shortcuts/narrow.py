"""A bound for blocks with a small middle group, in which no patient need stay in that group throughout.

With V = c_LM + c_MH the variance of u_M, and S_a and S_b the residual sums below the two cut-points,

    T <= u_M^2 / V + max(S_a^2, S_b^2) / c_LH

Each patient of the middle group adds a known minimum to V, whoever else is in the group. See "Small middle groups" in
docs/search.md.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats
from xtile_widget.core.execution.kernels import inner
from xtile_widget.cutpoints.engine.bounds import COVARIANCE_FLOOR, Block
from xtile_widget.cutpoints.engine.layout import CutpointLayout, Limits, meets_limits
from xtile_widget.cutpoints.engine.scores import PatientScores, covariance_row_sums


class SmallMiddleBound(NamedTuple):
    """Lower bounds on the variance of a small middle group.

    Attributes
    ----------
    size : int
        The most patients in such a group. It is 0 if the limits make the bound of little use.
    min_variance : ndarray, shape (n_patients,)
        The least that each patient adds to V.
    variance_below : ndarray, shape (n_values + 1,)
        The sum of `min_variance` below each cut-point, which the search fills in.
    """

    size: int
    min_variance: Floats
    variance_below: Floats


@inner()
def prepare_small_middle(scores: PatientScores, layout: CutpointLayout, limits: Limits, size: int) -> SmallMiddleBound:
    """Bound each patient's part of V, assuming that the middle group holds the largest weights of their stratum."""
    if limits.cuts == 1 or 2 * limits.patients > size:
        return SmallMiddleBound(0, np.zeros(0), np.zeros(0))
    strata, sorted_stratum = scores.strata, layout.sorted_stratum
    inside = np.zeros(strata.size, np.int32)
    most_inside = np.zeros(strata.size, np.int32)
    for position, stratum in enumerate(sorted_stratum):
        if position >= size:
            inside[sorted_stratum[position - size]] -= 1
        inside[stratum] += 1
        most_inside[stratum] = max(most_inside[stratum], inside[stratum])
    return SmallMiddleBound(size, covariance_row_sums(scores, most_inside), np.zeros(layout.patients_below.size))


@inner(count_references=False, fastmath={"reassoc", "contract", "nnan", "nsz"})
def middle_group_bound(
    bound: SmallMiddleBound, layout: CutpointLayout, limits: Limits, residual_sums: Floats, block: Block
) -> float:
    """Return an upper bound on u_M^2 / V over the allowed groupings of the block."""
    variances, largest, b0 = bound.variance_below, 0.0, block.b0
    for a in range(block.a0, block.a1 + 1):
        while b0 <= block.b1 and not meets_limits(layout, limits, a, b0):
            b0 += 1
        residual, variance = residual_sums[a], variances[a]
        for b in range(np.uint64(b0), np.uint64(block.b1 + 1)):
            largest = max(
                largest, (residual_sums[b] - residual) ** 2 / (abs(variances[b] - variance) + COVARIANCE_FLOOR)
            )
    return largest
