"""The exact statistic of every division in one tile, in O(n + area)."""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, inner
from xtile_widget.cutpoints.engine.bounds import Block
from xtile_widget.cutpoints.engine.layout import Layout, Limits, is_large_enough
from xtile_widget.cutpoints.engine.scores import Scores
from xtile_widget.cutpoints.engine.statistic import accumulate_links, cell_statistic

TIE = 1e-10
"""Statistics this close, relatively, are equal: sums taken in another order differ by less."""


class Best(NamedTuple):
    """A division and its statistic, which is negative where none is allowed."""

    statistic: float
    a: int
    b: int


@inner(_nrt=True)
def sweep_tile(
    scores: Scores, ranks: Ints, layout: Layout, limits: Limits, residuals: Floats, tile: Block, best: Best
) -> Best:
    """The better of `best` and the tile's allowed divisions. Of tied ones, that with the lowest cuts."""
    on_diagonal = tile.a0 == tile.b0
    ranges = Block(tile.a0, tile.a1, tile.a1, tile.a1) if on_diagonal else tile
    sums = _tile_pair_sums(scores, ranks, ranges)
    end = sums.shape[0]
    links = np.zeros((end + 1, end + 1))
    accumulate_links(sums, end, links)
    a_shift = 1 - tile.a0
    b_shift = a_shift if on_diagonal else end - 1 - tile.b1
    total = residuals[layout.patients.size - 1]
    for b in range(tile.b0, tile.b1 + 1):
        for a in range(b if limits.cuts == 1 else tile.a0, min(tile.a1, b) + 1):
            if limits.cuts == 2 and not is_large_enough(layout, limits, a, b):
                break
            statistic = cell_statistic(links, a + a_shift, b + b_shift, end, residuals[a], total - residuals[b])
            if statistic >= best.statistic * (1 - TIE):
                is_lower = a < best.a or (a == best.a and b < best.b)
                if is_lower or statistic > best.statistic * (1 + TIE):
                    best = Best(statistic, a, b)
    return best


@inner()
def _tile_pair_sums(scores: Scores, ranks: Ints, ranges: Block) -> Floats:
    """`pair_sums` of the groups: all below the a range, each value in it, all between, each in the b range, all above.

    Most patients fall in the three bulk groups and cost O(1). Their links with a patient in the ranges are
    settled when that patient is met (the lighter ones) and at the end of the stratum (the heavier ones).
    """
    a0, a1, b0, b1 = ranges
    mid = a1 - a0 + 1
    high = mid + b1 - b0 + 1
    sums = np.zeros((high + 1, high + 1))
    lighter = np.zeros(high + 1)
    low_mid = low_high = mid_high = 0.0
    for stratum in range(scores.strata.size - 1):
        low_weight = mid_weight = high_weight = lows = mids = highs = 0.0
        for patient in range(np.uint32(scores.strata[stratum]), np.uint32(scores.strata[stratum + 1])):
            rank, weight = ranks[patient], scores.weight[patient]
            past_a0, past_a1, past_b0, past_b1 = int(rank >= a0), int(rank >= a1), int(rank >= b0), int(rank >= b1)
            if (past_a0 + past_a1 + past_b0 + past_b1) & 1:
                group = rank - a0 + 1 if rank < a1 else rank - b0 + mid + 1
                for other in range(high + 1):
                    sums[group, other] += lighter[other]
                sums[group, 0] += low_weight - weight * lows
                sums[group, mid] += mid_weight - weight * mids
                sums[group, high] += high_weight - weight * highs
                lighter[group] += weight
            is_low, is_mid, is_high = float(1 - past_a0), float(past_a1 - past_b0), float(past_b1)
            low_mid += is_low * mid_weight + is_mid * low_weight
            low_high += is_low * high_weight + is_high * low_weight
            mid_high += is_mid * high_weight + is_high * mid_weight
            low_weight, lows = low_weight + is_low * weight, lows + is_low
            mid_weight, mids = mid_weight + is_mid * weight, mids + is_mid
            high_weight, highs = high_weight + is_high * weight, highs + is_high
        for group in range(high + 1):
            sums[group, 0] += lighter[group] * lows
            sums[group, mid] += lighter[group] * mids
            sums[group, high] += lighter[group] * highs
            lighter[group] = 0.0
    sums[mid, 0], sums[high, 0], sums[high, mid] = low_mid, low_high, mid_high
    return sums


@inner()
def label_groups(ranks: Ints, division: Best, groups: Ints) -> None:
    """Fill `groups` with 0, 1 or 2; with a single cut, 0 or 1."""
    for patient in range(ranks.size):
        groups[patient] = int(ranks[patient] >= division.a) + int(ranks[patient] >= division.b > division.a)
