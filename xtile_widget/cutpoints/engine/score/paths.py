"""A marker's side of a score test: which cuts are allowed, and the information along them.

With D the weight below a cut and D* all of it, the covariance of two cuts a <= b is

    D_a - D_a D_b / D* - P_a . P_b

The path P is known in a few coordinates, and the length of its unknown rest is known exactly.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, Whole, inner, kernel
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.engine.score.exact import SINGULAR, cut_variances
from xtile_widget.cutpoints.engine.score.model import Information

# What is kept for a zone of cuts. WEAKEST is the least of their standard deviations, or 0 if a cut has no information.
DISTANCE, REACH, REST, WEAKEST, WIDTH = range(5)


class Path(NamedTuple):
    """Arrays by cut, apart from the first two. `points`, `travel` and `zones` are empty for a single cut."""

    ranks: Ints
    order: Ints
    below: Ints
    following: Ints  # The first cut that leaves a large enough group after this one; past the end if none does.
    weight: Floats
    precision: Floats  # Of a single cut: 1 / its variance, 0 if it has none, and -1 if the limits forbid it.
    points: Floats
    travel: Floats  # Two cuts' difference in this is at least the distance between their points, rest and all.
    zones: Floats  # By node of a binary tree over the cuts.
    first: int  # The first and last cuts that the limits allow.
    last: int


@kernel()
def trace(model: Information, features: Floats, event: Ints, ranks: Ints, values: Whole, limits: Limits) -> Path:
    below, events = np.zeros(values + 1, np.int64), np.zeros(values + 1, np.int64)
    for patient in range(ranks.size):
        below[ranks[patient] + 1] += 1
        events[ranks[patient] + 1] += event[patient]
    for cut in range(values):
        below[cut + 1] += below[cut]
        events[cut + 1] += events[cut]
    order, free = np.zeros(ranks.size, np.int32), below.copy()
    for patient in range(ranks.size):
        order[free[ranks[patient]]] = patient
        free[ranks[patient]] += 1
    following, later, last = np.full(values + 2, values + 1), 0, 0
    for cut in range(values + 1):
        while later <= values and (
            below[later] - below[cut] < limits.patients or events[later] - events[cut] < limits.events
        ):
            later += 1
        following[cut] = later
        last = cut if later <= values else last
    weight, variance = cut_variances(model, order, below)
    first, precision = following[0], np.full(values + 1, -1.0)
    for cut in range(first, last + 1):
        precision[cut] = 1 / variance[cut] if variance[cut] > SINGULAR * weight[values] else 0.0
    points: Floats = np.zeros((0, 0))
    travel: Floats = np.zeros(0)
    zones: Floats = np.zeros((0, 5))
    if limits.cuts > 1 and first < last:
        points, travel = _centred_sums(features, ranks, weight), _travel(model, order, below)
        zones = _measure_zones(points, weight, variance, first, last)
    return Path(ranks, order, below, following, weight, precision, points, travel, zones, first, last)


@inner(fastmath={"reassoc", "contract"})
def _centred_sums(features: Floats, ranks: Ints, weight: Floats) -> Floats:
    size, end = features.shape[1], weight.size - 1
    points = np.zeros((end + 1, size))
    for patient in range(ranks.size):
        point, own = points[ranks[patient] + 1], features[patient]
        for axis in range(size):
            point[axis] += own[axis]
    for cut in range(end):
        for axis in range(size):
            points[cut + 1, axis] += points[cut, axis]
    whole = points[end].copy()
    for cut in range(end + 1):
        share = weight[cut] / weight[end]
        for axis in range(size):
            points[cut, axis] -= share * whole[axis]
    return points


@inner()
def _travel(model: Information, order: Ints, below: Ints) -> Floats:
    travel, total = np.zeros(below.size), 0.0
    for cut in range(1, below.size):
        for place in range(below[cut - 1], below[cut]):
            patient = order[place]
            square = model.early[patient, 0] * model.late[patient, 0] + model.early[patient, 1] * model.late[patient, 1]
            for term in range(model.projection.shape[1]):
                square += model.projection[patient, term] ** 2
            total += max(square, 0.0) ** 0.5
        travel[cut] = total
    return travel


@inner(fastmath={"reassoc", "contract"})
def _measure_zones(points: Floats, weight: Floats, variance: Floats, first: int, last: int) -> Floats:
    leaves = 2
    while leaves <= last - first:
        leaves *= 2
    zones, size, whole = np.zeros((2 * leaves, 5)), points.shape[1], weight[weight.size - 1]
    for cut in range(first, last + 1):
        known = 0.0
        for axis in range(size):
            known += points[cut, axis] ** 2
        rest = weight[cut] - weight[cut] ** 2 / whole - variance[cut] - known
        leaf = leaves + cut - first
        zones[leaf, REACH], zones[leaf, REST], zones[leaf, WIDTH] = known**0.5, max(rest, 0.0) ** 0.5, 1
        zones[leaf, WEAKEST] = variance[cut] ** 0.5 if variance[cut] > SINGULAR * whole else 0.0
    width, level = 2, leaves // 2
    while level:
        for node in range(level, level + (last - first) // width + 1):
            start = first + node * width - leaves
            stop, farthest = min(start + width - 1, last), 0.0
            span = weight[stop] - weight[start]
            for cut in range(start + 1, stop):
                share, distance = (weight[cut] - weight[start]) / span if span > 0 else 0.0, 0.0
                for axis in range(size):
                    chord = points[start, axis] + share * (points[stop, axis] - points[start, axis])
                    distance += (points[cut, axis] - chord) ** 2
                farthest = max(farthest, distance)
            left, right = 2 * node, 2 * node + (start + width // 2 <= last)
            zones[node, DISTANCE], zones[node, WIDTH] = farthest**0.5, width
            zones[node, REACH] = max(zones[left, REACH], zones[right, REACH])
            zones[node, REST] = max(zones[left, REST], zones[right, REST])
            zones[node, WEAKEST] = min(zones[left, WEAKEST], zones[right, WEAKEST])
        width, level = 2 * width, level // 2
    return zones
