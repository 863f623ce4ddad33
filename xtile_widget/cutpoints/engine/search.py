"""The exhaustive search: split the most promising block until its bound rules it out or a tile must be swept.

Counting references to a search's arrays would take longer than a bound, so the inner steps go without (`_nrt`).
"""

import heapq
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Flag, Flags, Floats, Ints, inner, kernel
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
from xtile_widget.cutpoints.engine.shortcuts.narrow import Narrow, largest_middle, prepare_narrow
from xtile_widget.cutpoints.engine.shortcuts.single import Singles, bound_single_cuts, prepare_singles
from xtile_widget.cutpoints.engine.tiles import TIE, Best, sweep_tile

_MOST_FEATURES = 8_000_000
_MOST_NARROW = 64


class Search(NamedTuple):
    """What searches over one outcome and one pattern of ties share. It holds scratch space: one for each thread."""

    scores: Scores
    limits: Limits
    ladder: Ladder
    layout: Layout
    narrow: Narrow
    singles: Singles
    features: Floats
    least: Floats  # Binary trees over the cuts: the extremes of the residual sums,
    most: Floats
    thinnest: Floats  # and the least thickness.
    residuals: Floats  # The leaves of `least`.
    swept: Flags  # By pair of tiles.


class Nodes(NamedTuple):
    """A block as a node of the trees for each cut, with its width in cuts."""

    a: int
    b: int
    a_width: int
    b_width: int


@inner()
def ladder_for(scores: Scores, shuffled: Flag) -> Ladder:
    """Bounds are loose by a share of the statistic, so a shuffled marker, whose statistic is small, needs few steps."""
    n = scores.weight.size
    return build_ladder(scores, int(n**0.25 / 3 + 2 if shuffled else n**0.5 / 5))


@inner()
def prepare(scores: Scores, ladder: Ladder, ranks: Ints, values: int, limits: Limits, shuffled: Flag) -> Search:
    n, steps = ranks.size, ladder.carry.size
    narrow_size = min(int(2 * n**0.5), _MOST_NARROW)
    spacing = min(int(n**0.5 / 4), max(limits.patients, narrow_size) // 8) if shuffled else 4
    layout = lay_out(ranks, scores.strata, values, limits, n * steps // _MOST_FEATURES, spacing)
    marks, tiles, leaves = layout.mark_after[values] + 1, layout.tile[values] + 1, 2
    while leaves <= values:
        leaves *= 2
    narrow = prepare_narrow(scores, layout, limits, narrow_size)
    singles = prepare_singles(scores, layout, limits, leaves, marks * steps)
    features = np.zeros((0 if singles.are_enough else marks, steps))
    least, most, thinnest = np.zeros(2 * leaves), np.zeros(leaves), np.zeros(2 * leaves)
    for cut in range(values + 1):
        thinnest[leaves + cut] = layout.thickness[cut]
    find_extremes(thinnest, most, values + 1)
    residuals, swept = least[leaves : leaves + values + 1], np.zeros((tiles, tiles), np.bool_)
    return Search(scores, limits, ladder, layout, narrow, singles, features, least, most, thinnest, residuals, swept)


@kernel()
def best_division(scores: Scores, ranks: Ints, values: int, limits: Limits) -> Best:
    """The allowed division with the largest statistic. Ranks run below `values`, and some may be unused."""
    shuffled = np.bool_(False)
    search = prepare(scores, ladder_for(scores, shuffled), ranks, values, limits, shuffled)
    return run_search(search, ranks, Precision(0.0, 0.0))


@inner()
def run_search(search: Search, ranks: Ints, precision: Precision) -> Best:
    """Search `ranks`, which must have the ties that `search` was prepared for."""
    best, bar = Best(-1.0, 0, 0), precision.target * (1 - 2 * TIE)
    if is_stopped():
        return best
    allowed = _summarise(search, ranks)
    leaves = search.most.size
    waiting = [(-np.inf, 1, 1, leaves, leaves)]
    while waiting and not is_stopped():
        entry = heapq.heappop(waiting)
        bound, nodes = -entry[0], Nodes(*entry[1:])
        if bound < bar:
            break
        block = _block_of(nodes, leaves)
        # No block has a higher bound than this one. So if some division in it surely reaches the target, and the
        # exact maximum is not wanted, that settles it.
        may_settle = bound < precision.exact_from * (1 - 2 * TIE) and block == _overlap(block, allowed)
        if may_settle and precision.target * (1 + TIE) <= _surely_reached(search, nodes, block) <= bound * (1 + TIE):
            return Best(precision.target, block.a0, block.b0)
        if _is_swept(search, block):
            continue
        if nodes.a_width == nodes.b_width == 1:
            best = _sweep_around(search, ranks, block, allowed, best)
            if best.statistic >= precision.target * (1 - TIE):
                bar = max(best.statistic, precision.exact_from) * (1 - 2 * TIE)
            continue
        a_parts, b_parts = _parts(search, nodes, _overlap(block, allowed))
        a_width, b_width = nodes.a_width >> (a_parts - 1), nodes.b_width >> (b_parts - 1)
        for a in range(nodes.a * a_parts, (nodes.a + 1) * a_parts):
            for b in range(nodes.b * b_parts, (nodes.b + 1) * b_parts):
                bound = _bound(search, Nodes(a, b, a_width, b_width), allowed, bar)
                if bound >= bar:
                    heapq.heappush(waiting, (-bound, a, b, a_width, b_width))
    return best


@inner(inline="always")
def _summarise(search: Search, ranks: Ints) -> Block:
    """Fill the scratch space for these ranks. Returns the cuts that leave enough below and above them."""
    scores, layout, residuals = search.scores, search.layout, search.residuals
    count_below(ranks, scores.residual, residuals)
    if search.limits.events:
        count_below(ranks, scores.event, layout.events)
    if search.narrow.size:
        count_below(ranks, search.narrow.sure_links, search.narrow.links_below)
    if search.singles.negated.size:
        bound_single_cuts(search.singles, scores, ranks, layout, residuals)
    if not search.singles.are_enough:
        sum_features(search.ladder, layout, ranks, search.features)
    find_extremes(search.least, search.most, residuals.size)
    for a_tile in range(len(search.swept)):
        for b_tile in range(len(search.swept)):
            search.swept[a_tile, b_tile] = False
    first, last = outer_cuts(layout, search.limits)
    return Block(first, last, first, last)


@inner(_nrt=False, forceinline=True)
def _bound(search: Search, nodes: Nodes, allowed: Block, bar: float) -> float:
    """No division in the block has a larger statistic; -inf if none is allowed. Below `bar`, any bound will do."""
    layout, limits, singles = search.layout, search.limits, search.singles
    block = _overlap(_block_of(nodes, search.most.size), allowed)
    if block.a0 > block.a1 or block.b0 > block.b1:
        return -np.inf
    if nodes.a != nodes.b if limits.cuts == 1 else not is_large_enough(layout, limits, block.a0, block.b1):
        return -np.inf
    if limits.cuts == 2:
        a1, b0 = layout.latest_partner[block.b1], layout.earliest_partner[block.a0]
        block = Block(block.a0, min(block.a1, a1), max(block.b0, b0), block.b1)
    if singles.are_enough or (singles.negated.size and singles.reach[block.a1] <= layout.patients[block.b0]):
        second = singles.negated[nodes.b] if limits.cuts == 2 else 0.0
        return -(singles.negated[nodes.a] + second) * (1 + TIE)
    links = least_links(search.features, layout, block)
    a_sums, b_sums = _extremes(search, nodes.a), _extremes(search, nodes.b)
    bound = at_corners(limits.cuts, links, a_sums, b_sums)
    is_narrow = 0 < layout.patients[block.b1] - layout.patients[block.a0] <= search.narrow.size
    if is_narrow and bound >= bar:
        outer = max(-a_sums[0], a_sums[1], -b_sums[0], b_sums[1]) ** 2 / links[1]
        if outer < max(bar, bound / 2):
            return min(bound, outer + largest_middle(search.narrow, layout, limits, search.residuals, block))
    return bound


@inner(_nrt=False, forceinline=True)
def _surely_reached(search: Search, nodes: Nodes, block: Block) -> float:
    """A statistic that some division in the block reaches; -1 if none is known."""
    layout, limits = search.layout, search.limits
    if search.singles.are_enough or (limits.cuts == 2 and not is_large_enough(layout, limits, block.a1, block.b0)):
        return -1.0
    links = most_links(search.features, layout, block, search.ladder.slack)
    return at_corners(limits.cuts, links, _extremes(search, nodes.a), _extremes(search, nodes.b))


@inner(_nrt=False, forceinline=True)
def _parts(search: Search, nodes: Nodes, block: Block) -> tuple[int, int]:
    """Into how many parts to split each side, 1 or 2.

    A side loosens the bound by its patients, as a share of the smallest group nearby. A much tighter one can wait.
    """
    if search.limits.cuts == 1:
        return 2, 2
    patients = search.layout.patients
    middle = max(patients[block.b0] - patients[block.a1], 0)
    a_looseness = (patients[block.a1] - patients[block.a0]) / (min(search.thinnest[nodes.a], middle) + 0.1)
    b_looseness = (patients[block.b1] - patients[block.b0]) / (min(search.thinnest[nodes.b], middle) + 0.1)
    a_parts = 2 if nodes.a_width > 1 and 3 * a_looseness >= b_looseness else 1
    b_parts = 2 if nodes.b_width > 1 and 3 * b_looseness >= a_looseness else 1
    return a_parts, b_parts


@inner(_nrt=False, forceinline=True)
def _is_swept(search: Search, block: Block) -> bool:
    layout = search.layout
    a_tile, b_tile = layout.tile[block.a0], layout.tile[block.b0]
    if not search.swept[a_tile, b_tile]:
        return False
    return block.a1 < layout.tile_start[a_tile + 1] and block.b1 < layout.tile_start[b_tile + 1]


@inner(inline="always")
def _sweep_around(search: Search, ranks: Ints, division: Block, allowed: Block, best: Best) -> Best:
    layout, starts = search.layout, search.layout.tile_start
    a_tile, b_tile = layout.tile[division.a0], layout.tile[division.b0]
    search.swept[a_tile, b_tile] = True
    tile = Block(starts[a_tile], starts[a_tile + 1] - 1, starts[b_tile], starts[b_tile + 1] - 1)
    return sweep_tile(search.scores, ranks, layout, search.limits, search.residuals, _overlap(tile, allowed), best)


@inner(_nrt=False, forceinline=True)
def _extremes(search: Search, node: int) -> tuple[float, float]:
    return search.least[node], search.most[node] if node < search.most.size else search.least[node]


@inner(forceinline=True)
def _block_of(nodes: Nodes, leaves: int) -> Block:
    a, b = nodes.a * nodes.a_width - leaves, nodes.b * nodes.b_width - leaves
    return Block(a, a + nodes.a_width - 1, b, b + nodes.b_width - 1)


@inner(forceinline=True)
def _overlap(one: Block, other: Block) -> Block:
    return Block(max(one.a0, other.a0), min(one.a1, other.a1), max(one.b0, other.b0), min(one.b1, other.b1))
