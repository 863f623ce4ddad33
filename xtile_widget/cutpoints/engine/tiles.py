"""The exact statistic of every grouping in a tile, in O(n + number of groupings) time.

See "Exact evaluation of a tile" in docs/search.md.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.execution.kernels import inner
from xtile_widget.cutpoints.engine.bounds import Block
from xtile_widget.cutpoints.engine.layout import CutpointLayout, Limits, meets_limits
from xtile_widget.cutpoints.engine.scores import PatientScores
from xtile_widget.cutpoints.engine.statistic import accumulate_covariances, cell_statistic

TIE_TOLERANCE = 1e-10
"""The relative tolerance within which two statistics are tied. Summing in another order changes them by less."""


class Optimum(NamedTuple):
    """A pair of cut-points and its statistic, which is negative if the limits allow no grouping."""

    statistic: float
    a: int
    b: int


@inner()
def evaluate_tile(
    scores: PatientScores,
    ranks: Ints,
    layout: CutpointLayout,
    limits: Limits,
    residual_sums: Floats,
    tile: Block,
    best: Optimum,
) -> Optimum:
    """Return the best of `best` and the allowed groupings of the tile. Of tied ones, the lowest cut-points win."""
    on_diagonal = tile.a0 == tile.b0
    ranges = Block(tile.a0, tile.a1, tile.a1, tile.a1) if on_diagonal else tile
    sums = _tile_pair_sums(scores, ranks, ranges)
    end = sums.shape[0]
    cumulative = np.zeros((end + 1, end + 1))
    accumulate_covariances(sums, end, cumulative)
    a_shift = 1 - tile.a0
    b_shift = a_shift if on_diagonal else end - 1 - tile.b1
    total = residual_sums[layout.patients_below.size - 1]
    for b in range(tile.b0, tile.b1 + 1):
        for a in range(b if limits.cuts == 1 else tile.a0, min(tile.a1, b) + 1):
            if limits.cuts == 2 and not meets_limits(layout, limits, a, b):
                break
            statistic = cell_statistic(
                cumulative, a + a_shift, b + b_shift, end, residual_sums[a], total - residual_sums[b]
            )
            if statistic >= best.statistic * (1 - TIE_TOLERANCE):
                is_lower = a < best.a or (a == best.a and b < best.b)
                if is_lower or statistic > best.statistic * (1 + TIE_TOLERANCE):
                    best = Optimum(statistic, a, b)
    return best


@inner()
def _tile_pair_sums(scores: PatientScores, ranks: Ints, ranges: Block) -> Floats:
    """Compute `ordered_pair_sums` for the finest groups that the tile's cut-points distinguish.

    The groups are: all values below the range of a, each value in that range, all values between the two ranges, each
    value in the range of b, and all values above it.

    Most patients are in the three pooled groups, and cost O(1) each. A patient within the ranges is paired with the
    pooled patients of smaller weight when they are reached, and with the others at the end of the stratum.
    """
    a0, a1, b0, b1 = ranges
    mid = a1 - a0 + 1
    high = mid + b1 - b0 + 1
    sums = np.zeros((high + 1, high + 1))
    smaller_weights = np.zeros(high + 1)
    low_mid = low_high = mid_high = 0.0
    for stratum in range(scores.strata.size - 1):
        low_weight = mid_weight = high_weight = n_low = n_mid = n_high = 0.0
        for patient in range(np.uint32(scores.strata[stratum]), np.uint32(scores.strata[stratum + 1])):
            rank, weight = ranks[patient], scores.weight[patient]
            past_a0 = int(rank >= a0)
            past_a1 = int(rank >= a1)
            past_b0 = int(rank >= b0)
            past_b1 = int(rank >= b1)
            if (past_a0 + past_a1 + past_b0 + past_b1) & 1:
                group = rank - a0 + 1 if rank < a1 else rank - b0 + mid + 1
                for other in range(high + 1):
                    sums[group, other] += smaller_weights[other]
                sums[group, 0] += low_weight - weight * n_low
                sums[group, mid] += mid_weight - weight * n_mid
                sums[group, high] += high_weight - weight * n_high
                smaller_weights[group] += weight
            is_low = float(1 - past_a0)
            is_mid = float(past_a1 - past_b0)
            is_high = float(past_b1)
            low_mid += is_low * mid_weight + is_mid * low_weight
            low_high += is_low * high_weight + is_high * low_weight
            mid_high += is_mid * high_weight + is_high * mid_weight
            low_weight, n_low = low_weight + is_low * weight, n_low + is_low
            mid_weight, n_mid = mid_weight + is_mid * weight, n_mid + is_mid
            high_weight, n_high = high_weight + is_high * weight, n_high + is_high
        for group in range(high + 1):
            sums[group, 0] += smaller_weights[group] * n_low
            sums[group, mid] += smaller_weights[group] * n_mid
            sums[group, high] += smaller_weights[group] * n_high
            smaller_weights[group] = 0.0
    sums[mid, 0], sums[high, 0], sums[high, mid] = low_mid, low_high, mid_high
    return sums


@inner()
def label_groups(ranks: Ints, optimum: Optimum, groups: Ints) -> None:
    """Fill `groups` with 0, 1 or 2 for low, middle and high, or with 0 or 1 for a single cut-point."""
    for patient in range(ranks.size):
        groups[patient] = int(ranks[patient] >= optimum.a) + int(ranks[patient] >= optimum.b > optimum.a)
