"""The marker's part of a score test: the allowed cut-points, and the covariance of their scores.

Let D_a be the sum of the diagonal D below cut-point a, and D* its total. The scores of two cut-points a <= b have
covariance

    C_ab = D_a - D_a D_b / D* - P_a . P_b - R_a . R_b

The vectors P have a few coordinates, which are stored. Of the remainders R only the norms are known. See "The
covariance of the score process" in docs/search.md.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Integer, Ints
from xtile_widget.core.execution.kernels import inner, kernel
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.engine.score.exact import SINGULAR, cutpoint_variances
from xtile_widget.cutpoints.engine.score.model import InformationMatrix

# The columns of `ScoreProcess.intervals`.
DEVIATION, MAX_NORM, REMAINDER, MIN_SD, WIDTH = range(5)


class ScoreProcess(NamedTuple):
    """The covariance structure of the cumulative score along a marker. It is the same in every multiplier replicate.

    `points`, `arc_length` and `intervals` are empty for a single cut-point.

    Attributes
    ----------
    ranks, order : ndarray, shape (n_patients,)
        The marker's dense ranks, and the permutation that sorts them.
    below : ndarray, shape (n_values + 1,)
        The number of patients below each cut-point.
    following : ndarray, shape (n_values + 2,)
        The first cut-point that leaves a large enough group after each one, or `n_values + 1` if none does.
    weight : ndarray, shape (n_values + 1,)
        D_a.
    precision : ndarray, shape (n_values + 1,)
        1 / C_aa. It is 0 if the cut-point has no variance, and -1 if the limits exclude it.
    points : ndarray, shape (n_values + 1, n_coordinates)
        P_a.
    arc_length : ndarray, shape (n_values + 1,)
        A non-decreasing function such that |R_b - R_a| <= arc_length[b] - arc_length[a].
    intervals : ndarray, shape (2 * n_leaves, 5)
        A binary tree of intervals of the allowed cut-points. The columns are the largest distance of P from its chord
        (DEVIATION), the largest |P| (MAX_NORM), the largest |R| (REMAINDER), the smallest standard deviation of a score
        (MIN_SD), and the number of leaves (WIDTH, which is 0 for an unused node).
    first, last : int
        The first and the last cut-point that the limits allow.
    """

    ranks: Ints
    order: Ints
    below: Ints
    following: Ints
    weight: Floats
    precision: Floats
    points: Floats
    arc_length: Floats
    intervals: Floats
    first: int
    last: int


@kernel()
def build_process(
    model: InformationMatrix, factors: Floats, event: Ints, ranks: Ints, n_values: Integer, limits: Limits
) -> ScoreProcess:
    """Compute the `ScoreProcess` of a marker. `factors` is `NullModel.factors`, and is unused for one cut-point."""
    below, events = np.zeros(n_values + 1, np.int64), np.zeros(n_values + 1, np.int64)
    for patient in range(ranks.size):
        below[ranks[patient] + 1] += 1
        events[ranks[patient] + 1] += event[patient]
    for cutpoint in range(n_values):
        below[cutpoint + 1] += below[cutpoint]
        events[cutpoint + 1] += events[cutpoint]
    order, next_position = np.zeros(ranks.size, np.int32), below.copy()
    for patient in range(ranks.size):
        order[next_position[ranks[patient]]] = patient
        next_position[ranks[patient]] += 1
    following, later, last = np.full(n_values + 2, n_values + 1), 0, 0
    for cutpoint in range(n_values + 1):
        while later <= n_values and (
            below[later] - below[cutpoint] < limits.patients or events[later] - events[cutpoint] < limits.events
        ):
            later += 1
        following[cutpoint] = later
        last = cutpoint if later <= n_values else last
    weight, variance = cutpoint_variances(model, order, below)
    first, precision = following[0], np.full(n_values + 1, -1.0)
    for cutpoint in range(first, last + 1):
        precision[cutpoint] = 1 / variance[cutpoint] if variance[cutpoint] > SINGULAR * weight[n_values] else 0.0
    points: Floats = np.zeros((0, 0))
    arc_length: Floats = np.zeros(0)
    intervals: Floats = np.zeros((0, 5))
    if limits.cuts > 1 and first < last:
        points = _centred_sums(factors, ranks, weight)
        arc_length = _arc_lengths(model, order, below)
        intervals = _summarise_intervals(points, weight, variance, first, last)
    return ScoreProcess(ranks, order, below, following, weight, precision, points, arc_length, intervals, first, last)


@inner(fastmath={"reassoc", "contract"})
def _centred_sums(factors: Floats, ranks: Ints, weight: Floats) -> Floats:
    """Return P: the sums of `factors` below each cut-point, minus the fraction D_a / D* of their total."""
    size, end = factors.shape[1], weight.size - 1
    points = np.zeros((end + 1, size))
    for patient in range(ranks.size):
        point, own = points[ranks[patient] + 1], factors[patient]
        for axis in range(size):
            point[axis] += own[axis]
    for cutpoint in range(end):
        for axis in range(size):
            points[cutpoint + 1, axis] += points[cutpoint, axis]
    whole = points[end].copy()
    for cutpoint in range(end + 1):
        fraction = weight[cutpoint] / weight[end]
        for axis in range(size):
            points[cutpoint, axis] -= fraction * whole[axis]
    return points


@inner()
def _arc_lengths(model: InformationMatrix, order: Ints, below: Ints) -> Floats:
    """Sum the square roots of the diagonal of G + v v' below each cut-point."""
    arc_length, total = np.zeros(below.size), 0.0
    for cutpoint in range(1, below.size):
        for position in range(below[cutpoint - 1], below[cutpoint]):
            patient = order[position]
            square = model.early[patient, 0] * model.late[patient, 0] + model.early[patient, 1] * model.late[patient, 1]
            for term in range(model.projection.shape[1]):
                square += model.projection[patient, term] ** 2
            total += max(square, 0.0) ** 0.5
        arc_length[cutpoint] = total
    return arc_length


@inner(fastmath={"reassoc", "contract"})
def _summarise_intervals(points: Floats, weight: Floats, variance: Floats, first: int, last: int) -> Floats:
    leaves = 2
    while leaves <= last - first:
        leaves *= 2
    intervals = np.zeros((2 * leaves, 5))
    size = points.shape[1]
    whole = weight[weight.size - 1]
    for cutpoint in range(first, last + 1):
        known = 0.0
        for axis in range(size):
            known += points[cutpoint, axis] ** 2
        remainder = weight[cutpoint] - weight[cutpoint] ** 2 / whole - variance[cutpoint] - known
        leaf = leaves + cutpoint - first
        intervals[leaf, MAX_NORM] = known**0.5
        intervals[leaf, REMAINDER] = max(remainder, 0.0) ** 0.5
        intervals[leaf, WIDTH] = 1
        intervals[leaf, MIN_SD] = variance[cutpoint] ** 0.5 if variance[cutpoint] > SINGULAR * whole else 0.0
    width, level = 2, leaves // 2
    while level:
        for node in range(level, level + (last - first) // width + 1):
            start = first + node * width - leaves
            stop, farthest = min(start + width - 1, last), 0.0
            span = weight[stop] - weight[start]
            for cutpoint in range(start + 1, stop):
                fraction = (weight[cutpoint] - weight[start]) / span if span > 0 else 0.0
                distance = 0.0
                for axis in range(size):
                    chord = points[start, axis] + fraction * (points[stop, axis] - points[start, axis])
                    distance += (points[cutpoint, axis] - chord) ** 2
                farthest = max(farthest, distance)
            left, right = 2 * node, 2 * node + (start + width // 2 <= last)
            intervals[node, DEVIATION], intervals[node, WIDTH] = farthest**0.5, width
            intervals[node, MAX_NORM] = max(intervals[left, MAX_NORM], intervals[right, MAX_NORM])
            intervals[node, REMAINDER] = max(intervals[left, REMAINDER], intervals[right, REMAINDER])
            intervals[node, MIN_SD] = min(intervals[left, MIN_SD], intervals[right, MIN_SD])
        width, level = 2 * width, level // 2
    return intervals
