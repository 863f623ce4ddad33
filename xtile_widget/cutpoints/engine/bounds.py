"""Bounds on the statistic over a block of groupings, at a cost that does not depend on the size of the block.

The statistic T(u, c) is convex in the residual sums u and non-increasing in each covariance term c. Over a block it is
therefore at most the largest T(u, c_lower) at the four corners of the range of u, for any c_lower <= c.

The covariance terms are bounded by binning the variance weights at edges 0 = e_0 < e_1 < ... Let f_l(k) be the fraction
of bin l that lies below k, and F_l(A) the sum of sqrt(e_l - e_{l-1}) f_l(k_i) over group A. Then

    F(A) . F(B) <= c_AB <= F(A) . F(B) + max_error

See "Bounds for a block" and "Bounds on the covariance terms" in docs/search.md.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Integer, Ints
from xtile_widget.core.execution.kernels import inner
from xtile_widget.cutpoints.engine.layout import CutpointLayout
from xtile_widget.cutpoints.engine.scores import PatientScores
from xtile_widget.cutpoints.engine.statistic import denominator, numerator

Covariances = tuple[float, float, float]

# This is far below any real covariance term. It keeps the bound finite for a group with no variance, whose residual sum
# is then 0 as well.
COVARIANCE_FLOOR = 1e-24


class WeightBins(NamedTuple):
    """The bins of the variance weights. Each stratum has its own bins.

    Attributes
    ----------
    bin_index : ndarray, shape (n_patients,)
        The bin that contains each patient's weight.
    fraction : ndarray, shape (n_patients,)
        The fraction of that bin that lies below the weight.
    complement : ndarray, shape (n_patients,)
        1 - fraction, or 0 in the lowest bin of a stratum.
    root_width : ndarray, shape (n_bins,)
        The square root of each bin's width.
    has_next : ndarray, shape (n_bins,)
        0 for the highest bin of a stratum, and otherwise 1.
    max_error : float
        The most by which any covariance term exceeds its inner product.
    """

    bin_index: Ints
    fraction: Floats
    complement: Floats
    root_width: Floats
    has_next: Floats
    max_error: float


class Block(NamedTuple):
    """The groupings with a0 <= a <= a1 and b0 <= b <= b1."""

    a0: int
    a1: int
    b0: int
    b1: int


@inner()
def bin_weights(scores: PatientScores, n_bins: int) -> WeightBins:
    """Divide the weights into about `n_bins` bins in all.

    The bins of a stratum take equal parts of the sum of gap^(1/3) over successive weights. That approximately minimises
    `max_error`, which then falls with the square of the number of bins.
    """
    weight, n = scores.weight, scores.weight.size
    strata = scores.strata.size - 1
    bin_index, fraction, complement = np.zeros(n, np.int32), np.zeros(n), np.zeros(n)
    root_width = np.zeros(2 * n_bins + 6 * strata)
    has_next = np.zeros(2 * n_bins + 6 * strata)
    used, max_error = 0, 0.0
    for stratum in range(strata):
        start, stop = scores.strata[stratum], scores.strata[stratum + 1]
        # Until its bin is known, a patient's `fraction` holds the running sum of gap^(1/3).
        total = below = 0.0
        for patient in range(start, stop):
            if weight[patient] > below:
                total += (weight[patient] - below) ** (1 / 3)
            fraction[patient], below = total, weight[patient]
        spacing = total / (n_bins * (stop - start) // n + (stop - start > 8) * 2 + 1)
        first, lower_edge, total_at_edge = start, 0.0, 0.0
        for patient in range(start, stop):
            width = weight[patient] - lower_edge
            if patient == stop - 1 or (width > 0 and fraction[patient] - total_at_edge >= spacing):
                total_at_edge, fractions, sum_of_minima = fraction[patient], 0.0, 0.0
                for member in range(first, patient + 1):
                    bin_index[member] = used
                    fraction[member] = (weight[member] - lower_edge) / width if width > 0 else 0.0
                    complement[member] = 1.0 - fraction[member] if first > start else 0.0
                    fractions += fraction[member]
                    sum_of_minima += fraction[member] * (2 * (patient - member) + 1)
                max_error += width * (sum_of_minima - fractions * fractions) / 4
                root_width[used], has_next[used] = width**0.5, patient < stop - 1
                first, lower_edge, used = patient + 1, weight[patient], used + 1
    return WeightBins(bin_index, fraction, complement, root_width[:used], has_next[:used], max_error)


@inner(fastmath={"contract"})
def sum_basis(bins: WeightBins, layout: CutpointLayout, ranks: Ints, basis_sums: Floats) -> None:
    """Fill `basis_sums`, shape (n_checkpoints, n_bins), with F of the patients below each checkpoint."""
    n_checkpoints, n_bins = basis_sums.shape
    flat = basis_sums.reshape(basis_sums.size)
    for index in range(flat.size):
        flat[index] = 0.0
    # A patient's basis functions are 1 in every bin below their own. So two entries for each patient, followed by a
    # running sum from the top bin, give all the sums.
    for patient in range(ranks.size):
        cell = np.uint32(layout.checkpoint_after[np.uint32(ranks[patient] + 1)] * n_bins + bins.bin_index[patient])
        flat[cell] += bins.fraction[patient]
        flat[np.uint32(cell - 1)] += bins.complement[patient]
    for checkpoint in range(1, n_checkpoints):
        above = 0.0
        for from_top in range(n_bins):
            bin_index, row = np.uint32(n_bins - 1 - from_top), np.uint32(checkpoint)
            above = above * bins.has_next[bin_index] + basis_sums[row, bin_index]
            previous = basis_sums[np.uint32(checkpoint - 1), bin_index]
            basis_sums[row, bin_index] = previous + above * bins.root_width[bin_index]


@inner(count_references=False)
def fill_range_trees(minima: Floats, maxima: Floats, n_leaves_used: int) -> None:
    """Complete two binary trees that hold the minimum and the maximum of each dyadic range of some values.

    Node i has the children 2i and 2i + 1. The values are the leaves of both trees, and are the first `n_leaves_used`
    entries of the upper half of `minima`.
    """
    level, nodes = minima.size // 2, n_leaves_used
    while level > 1:
        # Slices tell the compiler that the two levels do not overlap, and it then uses vector instructions.
        low, high = minima[level:], (minima if nodes == n_leaves_used else maxima)[level:]
        low[nodes - 1 + nodes % 2], high[nodes - 1 + nodes % 2] = low[nodes - 1], high[nodes - 1]
        level, nodes = level // 2, (nodes + 1) // 2
        lower, higher = minima[level:], maxima[level:]
        for node in range(nodes):
            lower[node] = min(low[2 * node], low[2 * node + 1])
        for node in range(nodes):
            higher[node] = max(high[2 * node], high[2 * node + 1])


@inner(count_references=False, forceinline=True, fastmath={"reassoc", "contract"})
def _inner_products(
    basis_sums: Floats, low_to: Integer, mid_from: Integer, mid_to: Integer, high_from: Integer
) -> Covariances:
    """Return F(L) . F(M), F(L) . F(H) and F(M) . F(H) for three groups that begin and end at checkpoints."""
    low_end = np.uint32(low_to)
    mid_start = np.uint32(mid_from)
    high_start = np.uint32(high_from)
    mid_end, end = max(np.uint32(mid_to), mid_start), np.uint32(basis_sums.shape[0] - 1)
    low_mid = low_high = mid_high = 0.0
    for bin_index in range(basis_sums.shape[1]):
        low = basis_sums[low_end, bin_index]
        mid = basis_sums[mid_end, bin_index] - basis_sums[mid_start, bin_index]
        high = basis_sums[end, bin_index] - basis_sums[high_start, bin_index]
        low_mid += low * mid
        low_high += low * high
        mid_high += mid * high
    return low_mid, low_high, mid_high


@inner(count_references=False, forceinline=True)
def lower_covariances(basis_sums: Floats, layout: CutpointLayout, block: Block) -> Covariances:
    """Return lower bounds on c_LM, c_LH and c_MH, from the patients whose group is the same throughout the block."""
    before, after = layout.checkpoint_before, layout.checkpoint_after
    low_mid, low_high, mid_high = _inner_products(
        basis_sums, before[block.a0], after[block.a1], before[block.b0], after[block.b1]
    )
    return low_mid + COVARIANCE_FLOOR, low_high + COVARIANCE_FLOOR, mid_high + COVARIANCE_FLOOR


@inner(count_references=False, forceinline=True)
def upper_covariances(basis_sums: Floats, layout: CutpointLayout, block: Block, max_error: float) -> Covariances:
    """Return upper bounds on c_LM, c_LH and c_MH, from the patients who are in each group anywhere in the block."""
    before, after = layout.checkpoint_before, layout.checkpoint_after
    low_mid, low_high, mid_high = _inner_products(
        basis_sums, after[block.a1], before[block.a0], after[block.b1], before[block.b0]
    )
    return low_mid + max_error, low_high + max_error, mid_high + max_error


@inner(forceinline=True)
def corner_maximum(n_cutpoints: int, covariances: Covariances, a: tuple[float, float], b: tuple[float, float]) -> float:
    """Return the largest statistic with these covariance terms, over a rectangle of residual sums.

    `a` and `b` are the ranges of the residual sums below the first and the second cut-point.
    """
    low_mid, low_high, mid_high = covariances
    if n_cutpoints == 1:
        return max(a[0] * a[0], a[1] * a[1]) / low_high if low_high > 0 else np.inf
    determinant = denominator(low_mid, low_high, mid_high)
    at_lowest_a = max(numerator(a[0], -b[0], *covariances), numerator(a[0], -b[1], *covariances))
    at_highest_a = max(numerator(a[1], -b[0], *covariances), numerator(a[1], -b[1], *covariances))
    return max(at_lowest_a, at_highest_a) / determinant if determinant > 0 else np.inf
