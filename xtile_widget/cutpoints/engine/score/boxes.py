"""The exact branch-and-bound search for the two to four cut-points with the largest score statistic.

A box is one interval for each cut-point. The statistic s' C^-1 s is the maximum over b of 2 b's - b'Cb. For fixed b,
that is convex in each cut-point's score s, weight D and point P, which `paths` defines. Within an interval, (D, P)
stays near a chord and s within a range. So the statistic in a box is at most its largest value at the ends of the
chords and ranges, once C has been reduced to allow for the deviations from the chords and for the remainders.

Only the ranges differ between multiplier replicates, so each box is kept with its inverses of C. See "The search over
boxes" in docs/search.md.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Boolean, Floats, Integer, Ints
from xtile_widget.core.execution.kernels import inner, kernel
from xtile_widget.core.execution.stopping import is_stopped
from xtile_widget.cutpoints.engine.bounds import fill_range_trees
from xtile_widget.cutpoints.engine.criterion import SearchPrecision
from xtile_widget.cutpoints.engine.score.exact import SINGULAR, group_covariance, quadratic_form
from xtile_widget.cutpoints.engine.score.model import InformationMatrix
from xtile_widget.cutpoints.engine.score.paths import DEVIATION, MAX_NORM, MIN_SD, REMAINDER, WIDTH, ScoreProcess
from xtile_widget.cutpoints.engine.tiles import TIE_TOLERANCE

Dimensions = tuple[int, ...]
"""A tuple with a zero for each cut-point. Numba compiles for its length, and can then unroll the loops."""

_MOST_CANDIDATES = 64
_MAX_DEPTH = 128
_MOST_KEPT_NUMBERS = 8_000_000
# Box 0 is working space and box 1 is the root. The next two for each depth are used when no more boxes can be kept.
_SPARE, _ROOT, _FIRST_KEPT = 0, 1, 2 * _MAX_DEPTH
_EMPTY, _UNBOUNDED, _BOUNDED = range(3)
_NOT_KEPT, _SINGLE_GROUPING = 0, -1


class BoxWorkspace(NamedTuple):
    """The working arrays of the search, for one thread and one `ScoreProcess`. K is the number of cut-points.

    Attributes
    ----------
    min_sums, max_sums : ndarray, shapes (2 * n_leaves,) and (n_leaves,)
        Binary trees of the minimum and the maximum of the scores. See `fill_range_trees`.
    nodes : ndarray, shape (n_boxes, K)
        Each box's interval for each cut-point, as a node of the trees.
    kinds : ndarray, shape (n_boxes,)
        _EMPTY, _UNBOUNDED or _BOUNDED.
    children : ndarray, shape (n_boxes,)
        The first of each box's two children, or _NOT_KEPT or _SINGLE_GROUPING.
    inverses : ndarray, shape (n_boxes, K (K + 1) / 2 * 2^K)
        Each entry of the upper triangle of minus the inverse of the reduced C, at each of the box's 2^K vertices.
    used : ndarray, shape (1,)
        The number of boxes in use.
    ends, ranges : ndarray, shape (2, K)
        For the current box: the ends of its intervals, and the centres and half-widths of its ranges of scores.
    cluster_heads, diagonal_reductions, cluster_reductions : ndarray, shape (K,)
        For the current box: the results of `_covariance_reductions`.
    vertex_bounds : ndarray, shape (2^K,)
        For the current box: the bound at each vertex.
    stack, bounds : ndarray, shapes (_MAX_DEPTH, 2) and (_MAX_DEPTH,)
        The boxes that are still to be searched, with their depths and their upper bounds.
    candidates, candidate_bounds : ndarray, shapes (_MOST_CANDIDATES, K) and (_MOST_CANDIDATES,)
        The groupings that await exact evaluation, and their upper bounds.
    best : ndarray, shape (K,)
        The best cut-points so far.
    """

    min_sums: Floats
    max_sums: Floats
    nodes: Ints
    kinds: Ints
    children: Ints
    inverses: Floats
    used: Ints
    ends: Ints
    cluster_heads: Ints
    diagonal_reductions: Floats
    cluster_reductions: Floats
    ranges: Floats
    vertex_bounds: Floats
    stack: Ints
    bounds: Floats
    candidates: Ints
    candidate_bounds: Floats
    best: Ints


@kernel()
def workspace(process: ScoreProcess, n_cutpoints: int, is_reused: Boolean) -> BoxWorkspace:
    """Allocate the working arrays. With `is_reused`, there is room to keep boxes for later replicates."""
    leaves = len(process.intervals) // 2
    size = (n_cutpoints * (n_cutpoints + 1) // 2) << n_cutpoints
    boxes = _FIRST_KEPT + int(is_reused) * min(2 * leaves * 4**n_cutpoints, _MOST_KEPT_NUMBERS // size)
    space = BoxWorkspace(
        min_sums=np.zeros(2 * leaves),
        max_sums=np.zeros(leaves),
        nodes=np.empty((boxes, n_cutpoints), np.int32),
        kinds=np.empty(boxes, np.int32),
        children=np.empty(boxes, np.int64),
        inverses=np.empty((boxes, size)),
        used=np.zeros(1, np.int64),
        ends=np.zeros((2, n_cutpoints), np.int64),
        cluster_heads=np.zeros(n_cutpoints, np.int64),
        diagonal_reductions=np.zeros(n_cutpoints),
        cluster_reductions=np.zeros(n_cutpoints),
        ranges=np.zeros((2, n_cutpoints)),
        vertex_bounds=np.zeros(1 << n_cutpoints),
        stack=np.zeros((_MAX_DEPTH, 2), np.int64),
        bounds=np.zeros(_MAX_DEPTH),
        candidates=np.zeros((_MOST_CANDIDATES, n_cutpoints), np.int64),
        candidate_bounds=np.zeros(_MOST_CANDIDATES),
        best=np.zeros(n_cutpoints, np.int64),
    )
    space.used[0], space.children[_ROOT] = _FIRST_KEPT, _NOT_KEPT
    for j in range(n_cutpoints):
        space.nodes[_ROOT, j] = 1
    return space


@inner(forceinline=True)
def _entry(one: Integer, other: Integer, dimensions: Dimensions) -> int:
    """Return the offset of one entry of a symmetric matrix within a row of `BoxWorkspace.inverses`."""
    row, column = min(int(one), int(other)), max(int(one), int(other))
    return (column * (column + 1) // 2 + row) << len(dimensions)


@inner(count_references=False, forceinline=True, fastmath={"reassoc", "contract"})
def _covariance_reductions(process: ScoreProcess, space: BoxWorkspace, box: Integer, dimensions: Dimensions) -> float:
    """Compute by how much C must be reduced to allow for the deviations from the chords and for the remainders.

    For a point x on the chords and its deviation y, |x + y|^2 <= (1 + theta) |x|^2 + (1 + 1 / theta) |y|^2. This
    function returns theta, and stores the reductions of each diagonal entry and of all entries within each cluster.

    A cluster is a run of cut-points so close that they have nearly the same remainder as the first, its head. That
    remainder then cancels in the small groups between them. See "Reducing the covariance" in docs/search.md.
    """
    intervals = process.intervals
    diagonal_reductions = space.diagonal_reductions
    cluster_reductions = space.cluster_reductions
    head = 0
    deviations = norms = remainders = 0.0
    for j in range(len(dimensions)):
        node = space.nodes[box, j]
        remainder = intervals[node, REMAINDER]
        distance = process.arc_length[space.ends[1, j]] - process.arc_length[space.ends[0, head]]
        is_close = j > 0 and distance < remainder and intervals[space.nodes[box, head], MIN_SD] > 0
        head = space.cluster_heads[j] = head if is_close else j
        diagonal_reductions[j], cluster_reductions[j] = (distance, 0.0) if is_close else (0.0, remainder)
        inverse_sd = 1 / intervals[node, MIN_SD] if intervals[node, MIN_SD] > 0 else 0.0
        deviations += inverse_sd * intervals[node, DEVIATION]
        # Any theta is valid, and the points are seldom parallel at their full norms.
        norms += inverse_sd * intervals[node, MAX_NORM] / 2
        remainders += inverse_sd * (diagonal_reductions[j] + cluster_reductions[j])
    for j in range(len(dimensions)):
        node = space.nodes[box, j]
        off_chord = intervals[node, DEVIATION] * (norms + deviations)
        diagonal_reductions[j] = intervals[node, MIN_SD] * (off_chord + diagonal_reductions[j] * remainders)
        cluster_reductions[j] *= intervals[node, MIN_SD] * remainders
    return deviations / norms if norms > 0 else 0.0


@inner(count_references=False, fastmath={"reassoc", "contract"})
def _invert_at_vertices(
    process: ScoreProcess, space: BoxWorkspace, box: Integer, dimensions: Dimensions, is_upper: Boolean
) -> int:
    """Store the inverses of the reduced C at a box's vertices, and return the kind of the box.

    If `is_upper` is False the box must be a single grouping, and C is not reduced, so the inverses bound the statistic
    from below.
    """
    n_cutpoints, ends, matrices = len(dimensions), space.ends, space.inverses[box]
    leaves = space.max_sums.size
    total_weight = process.weight[process.weight.size - 1]
    cutpoint = 0
    is_bounded = True
    for j in range(n_cutpoints):
        node = space.nodes[box, j]
        width = int(process.intervals[node, WIDTH])
        start = process.first + node * width - leaves
        stop = min(start + width - 1, process.last)
        cutpoint = max(process.following[cutpoint], start) if width else stop + 1
        if cutpoint > stop:
            return _EMPTY
        ends[0, j], ends[1, j] = start, stop
        is_bounded &= j == 0 or start > ends[1, j - 1]
        is_bounded &= process.intervals[node, MIN_SD] > 0 or (width == 1 and bool(is_upper))
    if not is_bounded:
        return _UNBOUNDED

    inflation = 1 + _covariance_reductions(process, space, box, dimensions)
    rounding = SINGULAR / 100 * total_weight
    for j in range(n_cutpoints):
        diagonal = space.diagonal_reductions[j] + rounding if is_upper else -rounding
        for k in range(j, n_cutpoints):
            a0, a1 = np.uint64(ends[0, j]), np.uint64(ends[1, j])
            b0, b1 = np.uint64(ends[0, k]), np.uint64(ends[1, k])
            above0 = 1 - process.weight[b0] / total_weight
            above1 = 1 - process.weight[b1] / total_weight
            is_shared = is_upper and space.cluster_heads[j] == space.cluster_heads[k]
            reduction = diagonal * (k == j) + space.cluster_reductions[space.cluster_heads[j]] * is_shared
            c00 = process.weight[a0] * above0 - reduction
            c01 = process.weight[a0] * above1 - reduction
            c10 = process.weight[a1] * above0 - reduction
            c11 = process.weight[a1] * above1 - reduction
            for axis in range(process.points.shape[1]):
                p0, p1 = inflation * process.points[a0, axis], inflation * process.points[a1, axis]
                q0, q1 = process.points[b0, axis], process.points[b1, axis]
                c00, c01, c10, c11 = c00 - p0 * q0, c01 - p0 * q1, c10 - p1 * q0, c11 - p1 * q1
            # A cut-point without variance has no score, so it is made independent of the others.
            if process.precision[a0] == 0 or process.precision[b0] == 0:
                c00 = c01 = c10 = c11 = rounding * (k == j)
            for vertex in range(1 << n_cutpoints):
                is_right, is_other_right = vertex >> j & 1, vertex >> k & 1
                value = (c11 if is_other_right else c10) if is_right else (c01 if is_other_right else c00)
                matrices[np.uint64(_entry(j, k, dimensions) + vertex)] = value
    # The loop is written out, because the compiler uses vector instructions only with a constant pivot.
    is_definite = (
        _sweep(matrices, np.int64(0), dimensions)
        and _sweep(matrices, np.int64(1), dimensions)
        and (n_cutpoints < 3 or _sweep(matrices, np.int64(2), dimensions))
        and (n_cutpoints < 4 or _sweep(matrices, np.int64(3), dimensions))
    )
    return _BOUNDED if is_definite else _UNBOUNDED


@inner(count_references=False, forceinline=True, fastmath={"reassoc", "contract"})
def _sweep(matrices: Floats, pivot: Integer, dimensions: Dimensions) -> bool:
    """Apply the sweep operator to one pivot of every vertex's matrix. Return False if one is not positive definite."""
    n_cutpoints, is_definite = len(dimensions), True
    for vertex in range(1 << n_cutpoints):
        is_definite &= matrices[_entry(pivot, pivot, dimensions) + vertex] > 0
        inverse = 1 / matrices[_entry(pivot, pivot, dimensions) + vertex]
        for row in range(n_cutpoints):
            factor = matrices[_entry(row, pivot, dimensions) + vertex] * inverse
            for column in range(n_cutpoints):
                if row <= column and row != pivot and column != pivot:
                    across = matrices[_entry(column, pivot, dimensions) + vertex]
                    matrices[_entry(row, column, dimensions) + vertex] -= factor * across
        for row in range(n_cutpoints):
            matrices[_entry(row, pivot, dimensions) + vertex] *= inverse
        matrices[_entry(pivot, pivot, dimensions) + vertex] = -inverse
    return is_definite


@inner(count_references=False, forceinline=True, fastmath={"reassoc", "contract", "nnan", "nsz"})
def _largest_quadratic_form(space: BoxWorkspace, box: Integer, dimensions: Dimensions) -> float:
    """Bound s' A s over the box's ranges of scores, for the inverse A at each vertex. An empty box gives -1.

    With centres m and half-widths w of the ranges, s' A s <= m' A m + 2 |A m|' w + w' |A| w, where |.| acts on each
    entry.
    """
    if space.kinds[box] != _BOUNDED:
        return -1.0 if space.kinds[box] == _EMPTY else np.inf
    n_cutpoints = len(dimensions)
    ranges = space.ranges
    inverses = space.inverses[box]
    largest = 0.0
    for j in range(n_cutpoints):
        node = np.uint32(space.nodes[box, j])
        low = space.min_sums[node]
        high = space.max_sums[node] if node < space.max_sums.size else low
        ranges[0, j], ranges[1, j] = (high + low) / 2, (high - low) / 2
    for vertex in range(1 << n_cutpoints):
        vertex_bound = 0.0
        for row in range(n_cutpoints):
            coefficient = spread = 0.0
            for column in range(n_cutpoints):
                inverse = inverses[_entry(row, column, dimensions) + vertex]
                coefficient = coefficient - inverse * ranges[0, column]
                spread = spread + abs(inverse) * ranges[1, column]
            vertex_bound += coefficient * ranges[0, row] + (2 * abs(coefficient) + spread) * ranges[1, row]
        space.vertex_bounds[vertex] = vertex_bound
    # This is a separate loop so that the one above uses vector instructions.
    for vertex in range(1 << n_cutpoints):
        largest = max(largest, space.vertex_bounds[vertex])
    return largest


@inner(count_references=False, forceinline=True)
def _split(process: ScoreProcess, space: BoxWorkspace, box: Integer, depth: int, dimensions: Dimensions) -> int:
    """Halve the interval that is widest relative to its smallest variance, and return the first of the two children."""
    n_cutpoints, first, chosen, coarsest = len(dimensions), 2 * (depth + 1), 0, np.inf
    for j in range(n_cutpoints):
        node = space.nodes[box, j]
        fineness = process.intervals[node, MIN_SD] ** 2 / process.intervals[node, WIDTH]
        if node < space.max_sums.size and fineness < coarsest:
            chosen, coarsest = j, fineness
    if space.used[0] + 2 <= space.kinds.size:
        first = space.children[box] = space.used[0]
        space.used[0] += 2
    for child in range(first, first + 2):
        is_single = True
        for j in range(n_cutpoints):
            node = space.nodes[box, j]
            space.nodes[child, j] = 2 * node + child - first if j == chosen else node
            is_single &= space.nodes[child, j] >= space.max_sums.size
        space.children[child] = _SINGLE_GROUPING if is_single else _NOT_KEPT
        space.kinds[child] = _invert_at_vertices(process, space, child, dimensions, np.bool_(True))
    return first


@inner(count_references=False, forceinline=True)
def _lower_bound(process: ScoreProcess, space: BoxWorkspace, box: Integer, dimensions: Dimensions) -> float:
    """Return a lower bound on the statistic of a box that is a single grouping."""
    for j in range(len(dimensions)):
        space.nodes[_SPARE, j] = space.nodes[box, j]
    space.kinds[_SPARE] = _invert_at_vertices(process, space, np.int64(_SPARE), dimensions, np.bool_(False))
    return _largest_quadratic_form(space, np.int64(_SPARE), dimensions) if space.kinds[_SPARE] == _BOUNDED else 0.0


@inner()
def _exact_statistic(model: InformationMatrix, process: ScoreProcess, sums: Floats, cutpoints: Ints) -> float:
    groups = np.zeros(process.ranks.size, np.int32)
    scores = np.zeros(cutpoints.size + 1)
    for j in range(cutpoints.size):
        scores[j] = sums[cutpoints[j]] - (sums[cutpoints[j - 1]] if j else 0.0)
        for patient in range(groups.size):
            groups[patient] += process.ranks[patient] >= cutpoints[j]
    min_variance = SINGULAR * process.weight[process.weight.size - 1]
    return quadratic_form(scores, group_covariance(model, groups, cutpoints.size + 1), min_variance)[0]


@inner()
def _evaluate_candidates(
    model: InformationMatrix,
    process: ScoreProcess,
    sums: Floats,
    space: BoxWorkspace,
    n_cutpoints: int,
    count: int,
    threshold: float,
    best: float,
) -> float:
    """Evaluate exactly the candidates that may reach `threshold`, and return the best statistic so far.

    Its cut-points are written to `space.best`. Of tied ones, the lowest win.
    """
    for candidate in range(count):
        if space.candidate_bounds[candidate] >= max(threshold, best * (1 - 2 * TIE_TOLERANCE)):
            cutpoints = space.candidates[candidate]
            statistic, j = _exact_statistic(model, process, sums, cutpoints), 0
            while j < n_cutpoints - 1 and cutpoints[j] == space.best[j]:
                j += 1
            if statistic > best * (1 + TIE_TOLERANCE) or (
                statistic >= best * (1 - TIE_TOLERANCE) and cutpoints[j] < space.best[j]
            ):
                best = statistic
                for j in range(n_cutpoints):
                    space.best[j] = cutpoints[j]
    return best


@kernel(count_references=False)
def search_boxes(
    model: InformationMatrix,
    process: ScoreProcess,
    sums: Floats,
    space: BoxWorkspace,
    dimensions: Dimensions,
    precision: SearchPrecision,
) -> float:
    """Maximise the statistic to the given precision, or return -1 if the limits allow no grouping.

    `sums`, shape (n_values + 1,), holds the score below each cut-point. If the exact maximum was asked for, its
    cut-points are left in `space.best`.
    """
    n_cutpoints = len(dimensions)
    leaves = space.max_sums.size
    stack = space.stack
    bounds = space.bounds
    if not leaves:
        return -1.0
    leaf_sums, allowed = space.min_sums[leaves:], sums[process.first : process.last + 1]
    for index in range(allowed.size):
        leaf_sums[index] = allowed[index]
    fill_range_trees(space.min_sums, space.max_sums, allowed.size)
    best = -1.0
    lower_bound = -1.0
    threshold = precision.target * (1 - 2 * TIE_TOLERANCE)
    top = 0
    n_candidates = 0
    stack[0, 0], stack[0, 1], bounds[0] = _ROOT, 0, np.inf
    while top >= 0 and threshold < np.inf:
        box, depth = stack[top, 0], stack[top, 1]
        if bounds[top] < threshold:
            top -= 1
            continue
        if space.children[box] == _SINGLE_GROUPING:
            for j in range(n_cutpoints):
                space.candidates[n_candidates, j] = process.first + space.nodes[box, j] - leaves
            space.candidate_bounds[n_candidates], n_candidates = bounds[top], n_candidates + 1
            lower_bound = max(lower_bound, _lower_bound(process, space, box, dimensions))
            if n_candidates == _MOST_CANDIDATES:
                best = _evaluate_candidates(model, process, sums, space, n_cutpoints, n_candidates, threshold, best)
                n_candidates = 0
            if max(lower_bound, best) >= precision.target * (1 - TIE_TOLERANCE):
                threshold = max(lower_bound, best, precision.exact_from) * (1 - 2 * TIE_TOLERANCE)
            top -= 1
            continue
        first = space.children[box]
        if first == _NOT_KEPT:
            if is_stopped():
                break
            first = _split(process, space, box, depth, dimensions)
        left = _largest_quadratic_form(space, first, dimensions)
        right = _largest_quadratic_form(space, first + 1, dimensions)
        # The child with the higher bound goes on top, so that a good grouping is found early.
        stack[top, 0], stack[top, 1], bounds[top] = first + (left > right), depth + 1, min(left, right)
        top += bounds[top] >= threshold
        stack[top, 0], stack[top, 1], bounds[top] = first + (left <= right), depth + 1, max(left, right)
    best = _evaluate_candidates(model, process, sums, space, n_cutpoints, n_candidates, threshold, best)
    return max(lower_bound, best)
