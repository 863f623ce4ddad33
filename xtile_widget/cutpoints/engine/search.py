"""The exact branch-and-bound search for the one or two cut-points with the largest log-rank or ANOVA statistic.

Blocks of groupings wait in a priority queue, ordered by an upper bound on their statistic. The first block is split
until its bound excludes it or it is a single grouping, whose whole tile is then evaluated exactly. See "The log-rank
and ANOVA search" in docs/search.md.
"""

import heapq
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Boolean, Flags, Floats, Ints
from xtile_widget.core.execution.kernels import inner, kernel
from xtile_widget.core.execution.stopping import is_stopped
from xtile_widget.cutpoints.engine.bounds import (
    Block,
    WeightBins,
    bin_weights,
    corner_maximum,
    fill_range_trees,
    lower_covariances,
    sum_basis,
    upper_covariances,
)
from xtile_widget.cutpoints.engine.criterion import SearchPrecision
from xtile_widget.cutpoints.engine.layout import (
    CutpointLayout,
    Limits,
    allowed_range,
    build_layout,
    meets_limits,
    sum_below_cutpoints,
)
from xtile_widget.cutpoints.engine.scores import PatientScores
from xtile_widget.cutpoints.engine.shortcuts.narrow import SmallMiddleBound, middle_group_bound, prepare_small_middle
from xtile_widget.cutpoints.engine.shortcuts.single import (
    SingleCutpointBound,
    bound_single_cutpoints,
    prepare_single_cutpoints,
)
from xtile_widget.cutpoints.engine.tiles import TIE_TOLERANCE, Optimum, evaluate_tile

_MOST_BASIS_SUMS = 8_000_000
_LARGEST_SMALL_MIDDLE = 64


class SearchState(NamedTuple):
    """The state that searches share when they have the same outcomes and the same ties in the marker.

    It includes working arrays, so each thread needs its own.

    Attributes
    ----------
    basis_sums : ndarray, shape (n_checkpoints, n_bins)
        See `sum_basis`. It is empty if the single cut-points bound every grouping.
    min_sums, max_sums : ndarray, shapes (2 * n_leaves,) and (n_leaves,)
        Binary trees of the minimum and the maximum of `residual_sums`. See `fill_range_trees`.
    min_effective_size : ndarray, shape (2 * n_leaves,)
        The same tree of minima for `layout.effective_size`.
    residual_sums : ndarray, shape (n_values + 1,)
        The sum of the residuals below each cut-point. It is a view of the leaves of `min_sums`.
    is_evaluated : ndarray, shape (n_tiles, n_tiles)
        The pairs of tiles that have been evaluated exactly.
    """

    scores: PatientScores
    limits: Limits
    bins: WeightBins
    layout: CutpointLayout
    small_middle: SmallMiddleBound
    singles: SingleCutpointBound
    basis_sums: Floats
    min_sums: Floats
    max_sums: Floats
    min_effective_size: Floats
    residual_sums: Floats
    is_evaluated: Flags


class BlockNodes(NamedTuple):
    """A block, as one node of the binary trees for each cut-point, with the number of cut-points under each node."""

    a: int
    b: int
    a_width: int
    b_width: int


@inner()
def choose_bins(scores: PatientScores, is_permuted: Boolean) -> WeightBins:
    """Bin the weights. A permuted marker needs fewer bins, as a bound's error is proportional to the statistic."""
    n = scores.weight.size
    return bin_weights(scores, int(n**0.25 / 3 + 2 if is_permuted else n**0.5 / 5))


@inner()
def prepare_search(
    scores: PatientScores, bins: WeightBins, ranks: Ints, n_values: int, limits: Limits, is_permuted: Boolean
) -> SearchState:
    """Allocate the state for searching `ranks`, or any permutation of them within strata."""
    n, n_bins = ranks.size, bins.has_next.size
    small_size = min(int(2 * n**0.5), _LARGEST_SMALL_MIDDLE)
    spacing = min(int(n**0.5 / 4), max(limits.patients, small_size) // 8) if is_permuted else 4
    layout = build_layout(ranks, scores.strata, n_values, limits, n * n_bins // _MOST_BASIS_SUMS, spacing)
    n_checkpoints = layout.checkpoint_after[n_values] + 1
    n_tiles = layout.tile[n_values] + 1
    leaves = 2
    while leaves <= n_values:
        leaves *= 2
    small_middle = prepare_small_middle(scores, layout, limits, small_size)
    singles = prepare_single_cutpoints(scores, layout, limits, leaves, n_checkpoints * n_bins)
    basis_sums = np.zeros((0 if singles.is_sufficient else n_checkpoints, n_bins))
    min_sums = np.zeros(2 * leaves)
    max_sums = np.zeros(leaves)
    min_effective_size = np.zeros(2 * leaves)
    for cutpoint in range(n_values + 1):
        min_effective_size[leaves + cutpoint] = layout.effective_size[cutpoint]
    fill_range_trees(min_effective_size, max_sums, n_values + 1)
    residual_sums = min_sums[leaves : leaves + n_values + 1]
    is_evaluated = np.zeros((n_tiles, n_tiles), np.bool_)
    return SearchState(
        scores,
        limits,
        bins,
        layout,
        small_middle,
        singles,
        basis_sums,
        min_sums,
        max_sums,
        min_effective_size,
        residual_sums,
        is_evaluated,
    )


@kernel()
def best_cutpoints(scores: PatientScores, ranks: Ints, n_values: int, limits: Limits) -> Optimum:
    """Find the allowed cut-points with the largest statistic. Of tied ones, the lowest win.

    Parameters
    ----------
    scores : PatientScores
    ranks : ndarray, shape (n_patients,)
        The marker's dense ranks, in the order of `scores`.
    n_values : int
        All ranks are below this. Some may be unused.
    limits : Limits
        With one or two cut-points.
    """
    is_permuted = np.bool_(False)
    search = prepare_search(scores, choose_bins(scores, is_permuted), ranks, n_values, limits, is_permuted)
    return run_search(search, ranks, SearchPrecision(0.0, 0.0))


@inner()
def run_search(search: SearchState, ranks: Ints, precision: SearchPrecision) -> Optimum:
    """Maximise the statistic to the given precision. `ranks` must have the ties that `search` was prepared for."""
    best, threshold = Optimum(-1.0, 0, 0), precision.target * (1 - 2 * TIE_TOLERANCE)
    if is_stopped():
        return best
    allowed = _load_ranks(search, ranks)
    leaves = search.max_sums.size
    queue = [(-np.inf, 1, 1, leaves, leaves)]
    while queue and not is_stopped():
        entry = heapq.heappop(queue)
        bound, nodes = -entry[0], BlockNodes(*entry[1:])
        if bound < threshold:
            break
        block = _block_of(nodes, leaves)
        # This block has the highest bound. If that is below `exact_from`, the exact maximum is not wanted, and it is
        # enough to show that some grouping in the block reaches the target.
        may_stop = bound < precision.exact_from * (1 - 2 * TIE_TOLERANCE) and block == _intersection(block, allowed)
        if may_stop and precision.target * (1 + TIE_TOLERANCE) <= _lower_bound(search, nodes, block) <= bound * (
            1 + TIE_TOLERANCE
        ):
            return Optimum(precision.target, block.a0, block.b0)
        if _is_evaluated(search, block):
            continue
        if nodes.a_width == nodes.b_width == 1:
            best = _evaluate_tile_of(search, ranks, block, allowed, best)
            if best.statistic >= precision.target * (1 - TIE_TOLERANCE):
                threshold = max(best.statistic, precision.exact_from) * (1 - 2 * TIE_TOLERANCE)
            continue
        a_parts, b_parts = _choose_split(search, nodes, _intersection(block, allowed))
        a_width, b_width = nodes.a_width >> (a_parts - 1), nodes.b_width >> (b_parts - 1)
        for a in range(nodes.a * a_parts, (nodes.a + 1) * a_parts):
            for b in range(nodes.b * b_parts, (nodes.b + 1) * b_parts):
                bound = _upper_bound(search, BlockNodes(a, b, a_width, b_width), allowed, threshold)
                if bound >= threshold:
                    heapq.heappush(queue, (-bound, a, b, a_width, b_width))
    return best


@inner(inline="always")
def _load_ranks(search: SearchState, ranks: Ints) -> Block:
    """Fill the working arrays for these ranks, and return the block that allows the low and the high group."""
    scores, layout, residual_sums = search.scores, search.layout, search.residual_sums
    sum_below_cutpoints(ranks, scores.residual, residual_sums)
    if search.limits.events:
        sum_below_cutpoints(ranks, scores.event, layout.events_below)
    if search.small_middle.size:
        sum_below_cutpoints(ranks, search.small_middle.min_variance, search.small_middle.variance_below)
    if search.singles.negated_statistics.size:
        bound_single_cutpoints(search.singles, scores, ranks, layout, residual_sums)
    if not search.singles.is_sufficient:
        sum_basis(search.bins, layout, ranks, search.basis_sums)
    fill_range_trees(search.min_sums, search.max_sums, residual_sums.size)
    for a_tile in range(len(search.is_evaluated)):
        for b_tile in range(len(search.is_evaluated)):
            search.is_evaluated[a_tile, b_tile] = False
    first, last = allowed_range(layout, search.limits)
    return Block(first, last, first, last)


@inner(count_references=False, forceinline=True)
def _upper_bound(search: SearchState, nodes: BlockNodes, allowed: Block, threshold: float) -> float:
    """Return an upper bound on the statistic of the block's allowed groupings, or -inf if there are none.

    A bound that is already below `threshold` is not tightened further.
    """
    layout, limits, singles = search.layout, search.limits, search.singles
    block = _intersection(_block_of(nodes, search.max_sums.size), allowed)
    if block.a0 > block.a1 or block.b0 > block.b1:
        return -np.inf
    if nodes.a != nodes.b if limits.cuts == 1 else not meets_limits(layout, limits, block.a0, block.b1):
        return -np.inf
    if limits.cuts == 2:
        a1, b0 = layout.previous_allowed[block.b1], layout.next_allowed[block.a0]
        block = Block(block.a0, min(block.a1, a1), max(block.b0, b0), block.b1)
    if singles.is_sufficient or (
        singles.negated_statistics.size and singles.last_shared[block.a1] <= layout.patients_below[block.b0]
    ):
        second = singles.negated_statistics[nodes.b] if limits.cuts == 2 else 0.0
        return -(singles.negated_statistics[nodes.a] + second) * (1 + TIE_TOLERANCE)
    covariances = lower_covariances(search.basis_sums, layout, block)
    a_sums, b_sums = _range_of_sums(search, nodes.a), _range_of_sums(search, nodes.b)
    bound = corner_maximum(limits.cuts, covariances, a_sums, b_sums)
    has_small_middle = 0 < layout.patients_below[block.b1] - layout.patients_below[block.a0] <= search.small_middle.size
    if has_small_middle and bound >= threshold:
        outer = max(-a_sums[0], a_sums[1], -b_sums[0], b_sums[1]) ** 2 / covariances[1]
        if outer < max(threshold, bound / 2):
            middle = middle_group_bound(search.small_middle, layout, limits, search.residual_sums, block)
            return min(bound, outer + middle)
    return bound


@inner(count_references=False, forceinline=True)
def _lower_bound(search: SearchState, nodes: BlockNodes, block: Block) -> float:
    """Return a lower bound on the block's largest statistic, or -1 if none is known."""
    layout, limits = search.layout, search.limits
    if search.singles.is_sufficient or (limits.cuts == 2 and not meets_limits(layout, limits, block.a1, block.b0)):
        return -1.0
    covariances = upper_covariances(search.basis_sums, layout, block, search.bins.max_error)
    return corner_maximum(limits.cuts, covariances, _range_of_sums(search, nodes.a), _range_of_sums(search, nodes.b))


@inner(count_references=False, forceinline=True)
def _choose_split(search: SearchState, nodes: BlockNodes, block: Block) -> tuple[int, int]:
    """Return the number of parts, 1 or 2, into which to split each side of the block.

    A side loosens the bound in proportion to its number of patients, relative to the smallest adjacent group. A side is
    not split while it is three times tighter than the other.
    """
    if search.limits.cuts == 1:
        return 2, 2
    patients = search.layout.patients_below
    middle = max(patients[block.b0] - patients[block.a1], 0)
    a_looseness = (patients[block.a1] - patients[block.a0]) / (min(search.min_effective_size[nodes.a], middle) + 0.1)
    b_looseness = (patients[block.b1] - patients[block.b0]) / (min(search.min_effective_size[nodes.b], middle) + 0.1)
    a_parts = 2 if nodes.a_width > 1 and 3 * a_looseness >= b_looseness else 1
    b_parts = 2 if nodes.b_width > 1 and 3 * b_looseness >= a_looseness else 1
    return a_parts, b_parts


@inner(count_references=False, forceinline=True)
def _is_evaluated(search: SearchState, block: Block) -> bool:
    layout = search.layout
    a_tile, b_tile = layout.tile[block.a0], layout.tile[block.b0]
    if not search.is_evaluated[a_tile, b_tile]:
        return False
    return block.a1 < layout.tile_start[a_tile + 1] and block.b1 < layout.tile_start[b_tile + 1]


@inner(inline="always")
def _evaluate_tile_of(search: SearchState, ranks: Ints, cell: Block, allowed: Block, best: Optimum) -> Optimum:
    layout, starts = search.layout, search.layout.tile_start
    a_tile, b_tile = layout.tile[cell.a0], layout.tile[cell.b0]
    search.is_evaluated[a_tile, b_tile] = True
    tile = Block(starts[a_tile], starts[a_tile + 1] - 1, starts[b_tile], starts[b_tile + 1] - 1)
    block = _intersection(tile, allowed)
    return evaluate_tile(search.scores, ranks, layout, search.limits, search.residual_sums, block, best)


@inner(count_references=False, forceinline=True)
def _range_of_sums(search: SearchState, node: int) -> tuple[float, float]:
    return search.min_sums[node], search.max_sums[node] if node < search.max_sums.size else search.min_sums[node]


@inner(forceinline=True)
def _block_of(nodes: BlockNodes, leaves: int) -> Block:
    a, b = nodes.a * nodes.a_width - leaves, nodes.b * nodes.b_width - leaves
    return Block(a, a + nodes.a_width - 1, b, b + nodes.b_width - 1)


@inner(forceinline=True)
def _intersection(one: Block, other: Block) -> Block:
    return Block(max(one.a0, other.a0), min(one.a1, other.a1), max(one.b0, other.b0), min(one.b1, other.b1))
