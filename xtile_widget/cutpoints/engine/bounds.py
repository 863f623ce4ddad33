"""An upper bound on the statistic over a block of divisions, at a cost that does not depend on its size.

The statistic is convex in the residual sums and falls as any link grows. So it is bounded by the extremes of
the sums over the block, with links that are too small.

Links are bounded through a ladder of levels e_0 < e_1 < ... over the weights. Let f_l(k) be the share of
step l that lies below k. Then the sum over l of (e_{l+1} - e_l) f_l(a) f_l(b) equals min(a, b) when a and b
lie on different steps, and is a little less when they share one. So a link is at least the dot product of
two groups' summed features, and the shortfall shrinks with the square of the number of steps. Being a positive
definite form, it is at most a quarter of its sum over all pairs, which bounds a link from above too.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, Whole, inner
from xtile_widget.cutpoints.engine.layout import Layout
from xtile_widget.cutpoints.engine.scores import Scores
from xtile_widget.cutpoints.engine.statistic import denominator, numerator

Links = tuple[float, float, float]

# Far below any real link. It keeps the bound finite where a group has no link, and so no residual either.
FAINT_LINK = 1e-24


class Ladder(NamedTuple):
    """Each stratum has its own steps."""

    step: Ints  # Per patient, the step that holds the weight,
    share: Floats  # how far up that step it lies,
    rest: Floats  # and 1 - share, or 0 on a stratum's lowest step.
    root_height: Floats  # Per step,
    carry: Floats  # and 0 for a stratum's top step, else 1.
    slack: float  # The most by which any link exceeds its dot product.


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
    step, share, rest = np.zeros(n, np.int32), np.zeros(n), np.zeros(n)
    root_height, carry = np.zeros(2 * steps + 6 * strata), np.zeros(2 * steps + 6 * strata)
    used, slack = 0, 0.0
    for stratum in range(strata):
        start, stop = scores.strata[stratum], scores.strata[stratum + 1]
        total = below = 0.0
        for patient in range(start, stop):
            if weight[patient] > below:
                total += (weight[patient] - below) ** (1 / 3)
            share[patient], below = total, weight[patient]
        spacing = total / (steps * (stop - start) // n + (stop - start > 8) * 2 + 1)
        first, floor, climbed = start, 0.0, 0.0
        for patient in range(start, stop):
            height = weight[patient] - floor
            if patient == stop - 1 or (height > 0 and share[patient] - climbed >= spacing):
                climbed, shares, least_of_pairs = share[patient], 0.0, 0.0
                for member in range(first, patient + 1):
                    step[member] = used
                    share[member] = (weight[member] - floor) / height if height > 0 else 0.0
                    rest[member] = 1.0 - share[member] if first > start else 0.0
                    shares += share[member]
                    least_of_pairs += share[member] * (2 * (patient - member) + 1)
                slack += height * (least_of_pairs - shares * shares) / 4
                root_height[used], carry[used] = height**0.5, patient < stop - 1
                first, floor, used = patient + 1, weight[patient], used + 1
    return Ladder(step, share, rest, root_height[:used], carry[:used], slack)


@inner(_nrt=True, fastmath={"contract"})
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
        flat[np.uint32(cell - 1)] += ladder.rest[patient]
    for mark in range(1, marks):
        above = 0.0
        for down in range(steps):
            step, row = np.uint32(steps - 1 - down), np.uint32(mark)
            above = above * ladder.carry[step] + features[row, step]
            features[row, step] = features[np.uint32(mark - 1), step] + above * ladder.root_height[step]


@inner(_nrt=False)
def find_extremes(least: Floats, most: Floats, cuts: int) -> None:
    """Complete two binary trees over the first `cuts` residual sums. Their leaves are the upper half of `least`."""
    level, nodes = least.size // 2, cuts
    while level > 1:
        # Slices tell the compiler that the two levels do not overlap, and it then uses vector instructions.
        low, high = least[level:], (least if nodes == cuts else most)[level:]
        low[nodes - 1 + nodes % 2], high[nodes - 1 + nodes % 2] = low[nodes - 1], high[nodes - 1]
        level, nodes = level // 2, (nodes + 1) // 2
        lower, higher = least[level:], most[level:]
        for node in range(nodes):
            lower[node] = min(low[2 * node], low[2 * node + 1])
        for node in range(nodes):
            higher[node] = max(high[2 * node], high[2 * node + 1])


@inner(forceinline=True, fastmath={"reassoc", "contract"})
def _dot_links(features: Floats, low_to: Whole, mid_from: Whole, mid_to: Whole, high_from: Whole) -> Links:
    """The dot products of three groups that lie between marks."""
    low_end, mid_start, high_start = np.uint32(low_to), np.uint32(mid_from), np.uint32(high_from)
    mid_end, end = max(np.uint32(mid_to), mid_start), np.uint32(features.shape[0] - 1)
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
def least_links(features: Floats, layout: Layout, block: Block) -> Links:
    """Lower bounds on c_LM, c_LH and c_MH, from the patients who stay in one group throughout the block."""
    before, after = layout.mark_before, layout.mark_after
    low_mid, low_high, mid_high = _dot_links(
        features, before[block.a0], after[block.a1], before[block.b0], after[block.b1]
    )
    return low_mid + FAINT_LINK, low_high + FAINT_LINK, mid_high + FAINT_LINK


@inner(forceinline=True)
def most_links(features: Floats, layout: Layout, block: Block, slack: float) -> Links:
    """Upper bounds on the same, from the patients who are in a group anywhere in the block."""
    before, after = layout.mark_before, layout.mark_after
    low_mid, low_high, mid_high = _dot_links(
        features, after[block.a1], before[block.a0], after[block.b1], before[block.b0]
    )
    return low_mid + slack, low_high + slack, mid_high + slack


@inner(forceinline=True)
def at_corners(cuts: int, links: Links, a: tuple[float, float], b: tuple[float, float]) -> float:
    """The largest statistic with these links, when the residual sums below the cuts lie in the ranges `a` and `b`."""
    low_mid, low_high, mid_high = links
    if cuts == 1:
        return max(a[0] * a[0], a[1] * a[1]) / low_high if low_high > 0 else np.inf
    trees = denominator(low_mid, low_high, mid_high)
    at_least_a = max(numerator(a[0], -b[0], *links), numerator(a[0], -b[1], *links))
    at_most_a = max(numerator(a[1], -b[0], *links), numerator(a[1], -b[1], *links))
    return max(at_least_a, at_most_a) / trees if trees > 0 else np.inf
