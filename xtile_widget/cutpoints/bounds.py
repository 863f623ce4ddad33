"""An upper bound on the statistic over a block of divisions, at a cost that does not depend on its size.

The statistic is convex in the residual sums and falls as any link grows. So it is bounded by the extremes of
the sums over the block, with links that are too small.

Links are bounded through a ladder of levels e_0 < e_1 < ... over the weights. Let f_l(k) be the share of
step l that lies below k. Then the sum over l of (e_{l+1} - e_l) f_l(a) f_l(b) equals min(a, b) when a and b
lie on different steps, and is a little less when they share one. So a link is at least the dot product of
two groups' summed features, and the shortfall shrinks with the square of the number of steps.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, inner
from xtile_widget.cutpoints.layout import Layout
from xtile_widget.cutpoints.scores import Scores
from xtile_widget.cutpoints.statistic import energy


class Ladder(NamedTuple):
    """Each stratum has a ground step of height 0, then its own steps."""

    step: Ints  # Per patient, the step that holds the weight,
    share: Floats  # and how far up that step it lies.
    root_height: Floats  # Per step,
    carry: Floats  # and 0 for a ground step, else 1.


class Block(NamedTuple):
    """The divisions with a0 <= a <= a1 and b0 <= b <= b1."""

    a0: int
    a1: int
    b0: int
    b1: int


@inner()
def build_ladder(scores: Scores, steps: int) -> Ladder:
    """About `steps` steps in all. Equal shares of the sum of gap^(1/3) make the shortfall smallest."""
    weight, n = scores.weight, scores.weight.size
    strata = scores.strata.size - 1
    step, share, root_height = np.zeros(n, np.int32), np.zeros(n), np.zeros(2 * steps + 6 * strata)
    carry = np.zeros(root_height.size)
    used = 0
    for stratum in range(strata):
        start, stop = scores.strata[stratum], scores.strata[stratum + 1]
        total = below = 0.0
        for patient in range(start, stop):
            total += (weight[patient] - below) ** (1 / 3)
            share[patient], below = total, weight[patient]
        spacing = total / (steps * (stop - start) // n + (stop - start > 8) * 2 + 1)
        used += 1
        first, floor, climbed = start, 0.0, 0.0
        for patient in range(start, stop):
            height = weight[patient] - floor
            if patient == stop - 1 or (height > 0 and share[patient] - climbed >= spacing):
                climbed = share[patient]
                for member in range(first, patient + 1):
                    step[member] = used
                    share[member] = (weight[member] - floor) / height if height > 0 else 0.0
                root_height[used], carry[used] = height**0.5, 1.0
                first, floor, used = patient + 1, weight[patient], used + 1
    return Ladder(step, share, root_height[:used], carry[:used])


@inner()
def sum_features(ladder: Ladder, layout: Layout, ranks: Ints, features: Floats) -> None:
    """Fill features[mark] with the summed features of the patients below that mark."""
    marks, steps = features.shape
    flat = features.reshape(features.size)
    for place in range(flat.size):
        flat[place] = 0.0
    # A patient fills every step below their own, so two entries and a running sum from the top say it all.
    for patient in range(ranks.size):
        cell = np.uint32(layout.mark_after[np.uint32(ranks[patient] + 1)] * steps + ladder.step[patient])
        flat[cell] += ladder.share[patient]
        flat[np.uint32(cell - 1)] += 1.0 - ladder.share[patient]
    for mark in range(1, marks):
        above = 0.0
        for step in range(steps - 1, -1, -1):
            above = (above + features[mark, step]) * ladder.carry[step]
            features[mark, step] = features[mark - 1, step] + above * ladder.root_height[step]


@inner()
def find_extremes(least: Floats, most: Floats, cuts: int) -> None:
    """Complete two binary trees whose leaves, in the upper half of `least`, hold the first `cuts` residual sums."""
    leaves = least.size // 2
    for leaf in range(leaves + cuts, 2 * leaves):
        least[leaf] = least[leaves + cuts - 1]
    for node in range(leaves, 2 * leaves):
        most[np.uint32(node)] = least[np.uint32(node)]
    for node in range(leaves - 1, 0, -1):
        left, right = np.uint32(2 * node), np.uint32(2 * node + 1)
        least[np.uint32(node)] = min(least[left], least[right])
        most[np.uint32(node)] = max(most[left], most[right])


@inner(forceinline=True, fastmath={"reassoc", "contract"})
def least_links(features: Floats, layout: Layout, block: Block) -> tuple[float, float, float]:
    """Lower bounds on c_LM, c_LH and c_MH, from the patients who stay in one group throughout the block."""
    low_end, high_start = np.uint32(layout.mark_before[block.a0]), np.uint32(layout.mark_after[block.b1])
    mid_start = np.uint32(layout.mark_after[block.a1])
    mid_end = max(np.uint32(layout.mark_before[block.b0]), mid_start)
    end = np.uint32(features.shape[0] - 1)
    low_mid = low_high = mid_high = 0.0
    for step in range(features.shape[1]):
        low = features[low_end, step]
        mid = features[mid_end, step] - features[mid_start, step]
        high = features[end, step] - features[high_start, step]
        low_mid += low * mid
        low_high += low * high
        mid_high += mid * high
    return low_mid, low_high, mid_high


@inner(forceinline=True)
def upper_bound(cuts: int, links: tuple[float, float, float], a: tuple[float, float], b: tuple[float, float]) -> float:
    """The most that the statistic can be when the residual sums below the cuts lie in the ranges `a` and `b`."""
    low_mid, low_high, mid_high = links
    if cuts == 1:
        return max(a[0] * a[0], a[1] * a[1]) / low_high if low_high > 0 else np.inf
    if low_mid * (low_high + mid_high) + low_high * mid_high <= 0:
        return np.inf
    return max(
        max(energy(a[0], -b[0], low_mid, low_high, mid_high), energy(a[0], -b[1], low_mid, low_high, mid_high)),
        max(energy(a[1], -b[0], low_mid, low_high, mid_high), energy(a[1], -b[1], low_mid, low_high, mid_high)),
    )
