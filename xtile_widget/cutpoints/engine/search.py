"""The exhaustive search: split the most promising block until its bound rules it out or a tile must be swept."""

import heapq
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, inner, kernel
from xtile_widget.core.stopping import is_stopped
from xtile_widget.cutpoints.engine.bounds import (
    Block,
    Ladder,
    at_corners,
    build_ladder,
    find_extremes,
    least_links,
    most_links,
    sum_features,
)
from xtile_widget.cutpoints.engine.criterion import Precision
from xtile_widget.cutpoints.engine.layout import Layout, Limits, count_below, is_large_enough, lay_out, outer_cuts
from xtile_widget.cutpoints.engine.scores import Scores
from xtile_widget.cutpoints.engine.tiles import TIE, Best, sweep_tile

_MOST_FEATURES = 8_000_000


class Search(NamedTuple):
    """What searches over one outcome and one pattern of ties share. It holds scratch space: one for each thread."""

    scores: Scores
    limits: Limits
    ladder: Ladder
    layout: Layout
    features: Floats
    least: Floats
    most: Floats


@inner()
def ladder_for(scores: Scores, shuffled: bool) -> Ladder:
    """Bounds are loose by a share of the statistic, so a shuffled marker, whose statistic is small, needs few steps."""
    n = scores.weight.size
    return build_ladder(scores, int(n**0.25 / 3 if shuffled else n**0.5 / 5))


@inner()
def prepare(scores: Scores, ladder: Ladder, ranks: Ints, values: int, limits: Limits, shuffled: bool) -> Search:
    n, steps = ranks.size, ladder.carry.size
    spacing = max(int(n**0.5 / 4) if shuffled else 4, n * steps // _MOST_FEATURES)
    layout = lay_out(ranks, values, spacing)
    leaves = 2
    while leaves <= values:
        leaves *= 2
    features = np.zeros((layout.mark_after[values] + 1, steps))
    return Search(scores, limits, ladder, layout, features, np.zeros(2 * leaves), np.zeros(leaves))


@kernel()
def best_division(scores: Scores, ranks: Ints, values: int, limits: Limits) -> Best:
    """The allowed division with the largest statistic. Ranks run below `values`, and some may be unused."""
    shuffled = values < 0
    search = prepare(scores, ladder_for(scores, shuffled), ranks, values, limits, shuffled)
    return run_search(search, ranks, Precision(0.0, 0.0))


@inner()
def run_search(search: Search, ranks: Ints, precision: Precision) -> Best:
    """Search `ranks`, which must have the ties that `search` was prepared for."""
    if is_stopped():
        return Best(-1.0, 0, 0)
    scores, limits, layout, least, most = search.scores, search.limits, search.layout, search.least, search.most
    features = search.features
    leaves, end = least.size // 2, layout.patients.size - 1
    residuals = least[leaves : leaves + end + 1]
    count_below(ranks, scores.residual, residuals)
    if limits.events:
        count_below(ranks, scores.event, layout.events)
    find_extremes(least, most, end + 1)
    sum_features(search.ladder, layout, ranks, features)
    first, last = outer_cuts(layout, limits)

    best, bar = Best(-1.0, 0, 0), precision.target * (1 - 2 * TIE)
    tiles = layout.tile[end] + 1
    swept = np.zeros((tiles, tiles), np.bool_)
    # A block is a pair of nodes of the trees of extremes, at one depth.
    waiting = [(-np.inf, 1, 1, leaves)]
    while waiting and not is_stopped():
        negated_bound, a_node, b_node, width = heapq.heappop(waiting)
        if -negated_bound < bar:
            break
        a, b = a_node * width - leaves, b_node * width - leaves
        # No block has a higher bound than this one. So if some division in it surely reaches the target, and the
        # exact maximum is not wanted, that settles it.
        whole = Block(a, a + width - 1, b, b + width - 1)
        is_allowed = (
            a >= first and whole.b1 <= last and (limits.cuts == 1 or is_large_enough(layout, limits, whole.a1, b))
        )
        if is_allowed and -negated_bound < precision.exact_from * (1 - 2 * TIE):
            highest, links = most if width > 1 else least, most_links(features, layout, whole, search.ladder.slack)
            surely = at_corners(limits.cuts, links, (least[a_node], highest[a_node]), (least[b_node], highest[b_node]))
            if precision.target * (1 + TIE) <= surely <= -negated_bound * (1 + TIE):
                return Best(precision.target, a, b)
        a_tile, b_tile = layout.tile[a], layout.tile[b]
        a_stop, b_stop = layout.tile_start[a_tile + 1], layout.tile_start[b_tile + 1]
        if swept[a_tile, b_tile] and a + width <= a_stop and b + width <= b_stop:
            continue
        if width == 1:
            swept[a_tile, b_tile] = True
            a_start, b_start = layout.tile_start[a_tile], layout.tile_start[b_tile]
            cuts = Block(max(a_start, first), min(a_stop - 1, last), max(b_start, first), min(b_stop - 1, last))
            best = sweep_tile(scores, ranks, layout, limits, residuals, cuts, best)
            if best.statistic >= precision.target * (1 - TIE):
                bar = max(best.statistic, precision.exact_from) * (1 - 2 * TIE)
            continue
        half, highest = width // 2, most if width > 2 else least
        for child in range(4):
            a_half, b_half = child >> 1, child & 1
            a0, b0 = a + a_half * half, b + b_half * half
            block = Block(max(a0, first), min(a0 + half - 1, last), max(b0, first), min(b0 + half - 1, last))
            if block.a0 > block.a1 or block.b0 > block.b1:
                continue
            if a0 != b0 if limits.cuts == 1 else not is_large_enough(layout, limits, block.a0, block.b1):
                continue
            a_child, b_child = 2 * a_node + a_half, 2 * b_node + b_half
            links = least_links(features, layout, block)
            bound = at_corners(
                limits.cuts, links, (least[a_child], highest[a_child]), (least[b_child], highest[b_child])
            )
            if bound >= bar:
                heapq.heappush(waiting, (-bound, a_child, b_child, half))
    return best
