"""The exact best division with two to four cuts: split boxes of cuts until their bound rules them out.

The statistic is the most, over step heights b, of 2 b's - b'Cb. For fixed b that is convex in each cut's score s,
weight D and point P. Within a zone of cuts, (D, P) stays near a chord and s within a range. So a box's bound is the
largest statistic at the ends of the chords and ranges, with C made smaller by what the distances could cost.

Only the ranges change between draws, so boxes are kept for the next draw, each with its inverses of C. Counting
references to so many arrays would take longer than a bound, so functions that make none go without (`_nrt`).
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, Whole, inner, kernel
from xtile_widget.core.stopping import is_stopped
from xtile_widget.cutpoints.engine.bounds import find_extremes
from xtile_widget.cutpoints.engine.criterion import Precision
from xtile_widget.cutpoints.engine.score.exact import SINGULAR, group_covariance, quadratic_form
from xtile_widget.cutpoints.engine.score.model import Information
from xtile_widget.cutpoints.engine.score.paths import DISTANCE, REACH, REST, WEAKEST, WIDTH, Path
from xtile_widget.cutpoints.engine.tiles import TIE

Slots = tuple[int, ...]
"""A zero for each cut. Numba compiles for its length, and can then unroll the loops over the cuts."""

_MOST_CANDIDATES = 64
_DEEPEST = 128
_MOST_KEPT_NUMBERS = 8_000_000
# Box 0 is a spare and box 1 the whole. Then come two for each depth, which serve when there is no room to keep more.
_SPARE, _WHOLE, _FIRST_KEPT = 0, 1, 2 * _DEEPEST
_EMPTY, _UNBOUNDED, _BOUNDED = range(3)
_NOT_KEPT, _SINGLE_DIVISION = 0, -1


class Workspace(NamedTuple):
    """One for each thread and path."""

    least: Floats
    most: Floats
    nodes: Ints  # By box: its zone for each cut,
    kinds: Ints
    halves: Ints  # the first of its two halves, or else _NOT_KEPT or _SINGLE_DIVISION,
    inverses: Floats  # and for each cell of the upper triangle of -1 / C, a value for each choice of ends.
    used: Ints
    ends: Ints  # By cut, for the box in hand.
    leaders: Ints
    own_losses: Floats
    run_losses: Floats
    ranges: Floats
    forms: Floats
    stack: Ints
    bounds: Floats
    candidates: Ints
    ceilings: Floats
    best: Ints


@kernel()
def workspace(path: Path, cuts: int, is_reused: bool | np.bool_) -> Workspace:
    leaves, size = len(path.zones) // 2, (cuts * (cuts + 1) // 2) << cuts
    boxes = _FIRST_KEPT + int(is_reused) * min(2 * leaves * 4**cuts, _MOST_KEPT_NUMBERS // size)
    space = Workspace(
        np.zeros(2 * leaves),
        np.zeros(leaves),
        np.empty((boxes, cuts), np.int32),
        np.empty(boxes, np.int32),
        np.empty(boxes, np.int64),
        np.empty((boxes, size)),
        np.zeros(1, np.int64),
        np.zeros((2, cuts), np.int64),
        np.zeros(cuts, np.int64),
        np.zeros(cuts),
        np.zeros(cuts),
        np.zeros((2, cuts)),
        np.zeros(1 << cuts),
        np.zeros((_DEEPEST, 2), np.int64),
        np.zeros(_DEEPEST),
        np.zeros((_MOST_CANDIDATES, cuts), np.int64),
        np.zeros(_MOST_CANDIDATES),
        np.zeros(cuts, np.int64),
    )
    space.used[0], space.halves[_WHOLE] = _FIRST_KEPT, _NOT_KEPT
    for slot in range(cuts):
        space.nodes[_WHOLE, slot] = 1
    return space


@inner(forceinline=True)
def _cell(one: Whole, other: Whole, slots: Slots) -> int:
    row, column = min(int(one), int(other)), max(int(one), int(other))
    return (column * (column + 1) // 2 + row) << len(slots)


@inner(_nrt=False, forceinline=True, fastmath={"reassoc", "contract"})
def _find_losses(path: Path, space: Workspace, box: Whole, slots: Slots) -> float:
    """What distances and rests could take from C: from each cut's own variance, and from all cells of its run.

    With x on the chords and y the way from there, |x + y|^2 <= (1 + t) |x|^2 + (1 + 1 / t) |y|^2. It returns this t.

    A run is some cuts so close that they nearly share their first one's rest, which then cancels in the small groups
    between them. Products of two cuts are shared out by their standard deviations, to spare the weaker one.
    """
    zones, own_losses, run_losses, leader = path.zones, space.own_losses, space.run_losses, 0
    distances = reaches = rests = 0.0
    for slot in range(len(slots)):
        node = space.nodes[box, slot]
        rest, apart = zones[node, REST], path.travel[space.ends[1, slot]] - path.travel[space.ends[0, leader]]
        is_close = slot > 0 and apart < rest and zones[space.nodes[box, leader], WEAKEST] > 0
        leader = space.leaders[slot] = leader if is_close else slot
        own_losses[slot], run_losses[slot] = (apart, 0.0) if is_close else (0.0, rest)
        share = 1 / zones[node, WEAKEST] if zones[node, WEAKEST] > 0 else 0.0
        distances += share * zones[node, DISTANCE]
        reaches += share * zones[node, REACH] / 2  # Any t is valid. The points seldom line up at full reach.
        rests += share * (own_losses[slot] + run_losses[slot])
    for slot in range(len(slots)):
        node = space.nodes[box, slot]
        off_chord = zones[node, DISTANCE] * (reaches + distances)
        own_losses[slot] = zones[node, WEAKEST] * (off_chord + own_losses[slot] * rests)
        run_losses[slot] *= zones[node, WEAKEST] * rests
    return distances / reaches if reaches > 0 else 0.0


@inner(_nrt=False, fastmath={"reassoc", "contract"})
def _measure(path: Path, space: Workspace, box: Whole, slots: Slots, is_ceiling: bool | np.bool_) -> int:
    """Fill in a box's inverses, and give its kind.

    Without `is_ceiling`, and for a single division, they bound its statistic from below.
    """
    cuts, ends, matrices = len(slots), space.ends, space.inverses[box]
    leaves, whole, cut, is_bounded = space.most.size, path.weight[path.weight.size - 1], 0, True
    for slot in range(cuts):
        node = space.nodes[box, slot]
        width = int(path.zones[node, WIDTH])
        start = path.first + node * width - leaves
        stop = min(start + width - 1, path.last)
        cut = max(path.following[cut], start) if width else stop + 1
        if cut > stop:
            return _EMPTY
        ends[0, slot], ends[1, slot] = start, stop
        is_bounded &= slot == 0 or start > ends[1, slot - 1]
        is_bounded &= path.zones[node, WEAKEST] > 0 or (width == 1 and bool(is_ceiling))
    if not is_bounded:
        return _UNBOUNDED

    stretch, rounding = 1 + _find_losses(path, space, box, slots), SINGULAR / 100 * whole
    for slot in range(cuts):
        own = space.own_losses[slot] + rounding if is_ceiling else -rounding
        for other in range(slot, cuts):
            a0, a1 = np.uint64(ends[0, slot]), np.uint64(ends[1, slot])
            b0, b1 = np.uint64(ends[0, other]), np.uint64(ends[1, other])
            above0, above1 = 1 - path.weight[b0] / whole, 1 - path.weight[b1] / whole
            is_shared = is_ceiling and space.leaders[slot] == space.leaders[other]
            loss = own * (other == slot) + space.run_losses[space.leaders[slot]] * is_shared
            c00, c01 = path.weight[a0] * above0 - loss, path.weight[a0] * above1 - loss
            c10, c11 = path.weight[a1] * above0 - loss, path.weight[a1] * above1 - loss
            for axis in range(path.points.shape[1]):
                p0, p1 = stretch * path.points[a0, axis], stretch * path.points[a1, axis]
                q0, q1 = path.points[b0, axis], path.points[b1, axis]
                c00, c01, c10, c11 = c00 - p0 * q0, c01 - p0 * q1, c10 - p1 * q0, c11 - p1 * q1
            if path.precision[a0] == 0 or path.precision[b0] == 0:  # Such a cut has no score, and stands aside.
                c00 = c01 = c10 = c11 = rounding * (other == slot)
            for choice in range(1 << cuts):
                is_right, is_other_right = choice >> slot & 1, choice >> other & 1
                value = (c11 if is_other_right else c10) if is_right else (c01 if is_other_right else c00)
                matrices[np.uint64(_cell(slot, other, slots) + choice)] = value
    # Written out, because only with a fixed pivot does the compiler use vector instructions.
    is_definite = (
        _sweep(matrices, np.int64(0), slots)
        and _sweep(matrices, np.int64(1), slots)
        and (cuts < 3 or _sweep(matrices, np.int64(2), slots))
        and (cuts < 4 or _sweep(matrices, np.int64(3), slots))
    )
    return _BOUNDED if is_definite else _UNBOUNDED


@inner(_nrt=False, forceinline=True, fastmath={"reassoc", "contract"})
def _sweep(matrices: Floats, pivot: Whole, slots: Slots) -> bool:
    """One step of inverting all the matrices side by side. False if one is not definite."""
    cuts, is_definite = len(slots), True
    for choice in range(1 << cuts):
        is_definite &= matrices[_cell(pivot, pivot, slots) + choice] > 0
        inverse = 1 / matrices[_cell(pivot, pivot, slots) + choice]
        for row in range(cuts):
            factor = matrices[_cell(row, pivot, slots) + choice] * inverse
            for column in range(cuts):
                if row <= column and row != pivot and column != pivot:
                    across = matrices[_cell(column, pivot, slots) + choice]
                    matrices[_cell(row, column, slots) + choice] -= factor * across
        for row in range(cuts):
            matrices[_cell(row, pivot, slots) + choice] *= inverse
        matrices[_cell(pivot, pivot, slots) + choice] = -inverse
    return is_definite


@inner(_nrt=False, forceinline=True, fastmath={"reassoc", "contract", "nnan", "nsz"})
def _bound(space: Workspace, box: Whole, slots: Slots) -> float:
    """At least the statistic of every allowed division in a box; -1 if it has none.

    It is the statistic at the middle of the ranges, and two simple sums for what moving to a corner can add.
    """
    if space.kinds[box] != _BOUNDED:
        return -1.0 if space.kinds[box] == _EMPTY else np.inf
    cuts, ranges, inverses, largest = len(slots), space.ranges, space.inverses[box], 0.0
    for slot in range(cuts):
        node = np.uint32(space.nodes[box, slot])
        low = space.least[node]
        high = space.most[node] if node < space.most.size else low
        ranges[0, slot], ranges[1, slot] = (high + low) / 2, (high - low) / 2
    for choice in range(1 << cuts):
        form = 0.0
        for row in range(cuts):
            height = sway = 0.0
            for column in range(cuts):
                inverse = inverses[_cell(row, column, slots) + choice]
                height, sway = height - inverse * ranges[0, column], sway + abs(inverse) * ranges[1, column]
            form += height * ranges[0, row] + (2 * abs(height) + sway) * ranges[1, row]
        space.forms[choice] = form
    for choice in range(1 << cuts):  # A loop of its own, so that the one above uses vector instructions.
        largest = max(largest, space.forms[choice])
    return largest


@inner(_nrt=False, forceinline=True)
def _halve(path: Path, space: Workspace, box: Whole, depth: int, slots: Slots) -> int:
    """The first of two new boxes. The zone that is widest for its variance is the one to be halved."""
    cuts, first, chosen, coarsest = len(slots), 2 * (depth + 1), 0, np.inf
    for slot in range(cuts):
        node = space.nodes[box, slot]
        fineness = path.zones[node, WEAKEST] ** 2 / path.zones[node, WIDTH]
        if node < space.most.size and fineness < coarsest:
            chosen, coarsest = slot, fineness
    if space.used[0] + 2 <= space.kinds.size:
        first = space.halves[box] = space.used[0]
        space.used[0] += 2
    for half in range(first, first + 2):
        is_single = True
        for slot in range(cuts):
            node = space.nodes[box, slot]
            space.nodes[half, slot] = 2 * node + half - first if slot == chosen else node
            is_single &= space.nodes[half, slot] >= space.most.size
        space.halves[half] = _SINGLE_DIVISION if is_single else _NOT_KEPT
        space.kinds[half] = _measure(path, space, half, slots, np.bool_(True))
    return first


@inner(_nrt=False, forceinline=True)
def _floor(path: Path, space: Workspace, box: Whole, slots: Slots) -> float:
    """At most the statistic of a box's single division."""
    for slot in range(len(slots)):
        space.nodes[_SPARE, slot] = space.nodes[box, slot]
    space.kinds[_SPARE] = _measure(path, space, np.int64(_SPARE), slots, np.bool_(False))
    return _bound(space, np.int64(_SPARE), slots) if space.kinds[_SPARE] == _BOUNDED else 0.0


@inner()
def _exact(model: Information, path: Path, sums: Floats, cuts: Ints) -> float:
    groups, scores = np.zeros(path.ranks.size, np.int32), np.zeros(cuts.size + 1)
    for slot in range(cuts.size):
        scores[slot] = sums[cuts[slot]] - (sums[cuts[slot - 1]] if slot else 0.0)
        for patient in range(groups.size):
            groups[patient] += path.ranks[patient] >= cuts[slot]
    least = SINGULAR * path.weight[path.weight.size - 1]
    return quadratic_form(scores, group_covariance(model, groups, cuts.size + 1), least)[0]


@inner(_nrt=True)
def _settle(
    model: Information, path: Path, sums: Floats, space: Workspace, cuts: int, count: int, bar: float, best: float
) -> float:
    """Work out the waiting divisions that may reach `bar`. Of tied ones the lowest goes into `space.best`."""
    for waiting in range(count):
        if space.ceilings[waiting] >= max(bar, best * (1 - 2 * TIE)):
            division = space.candidates[waiting]
            statistic, slot = _exact(model, path, sums, division), 0
            while slot < cuts - 1 and division[slot] == space.best[slot]:
                slot += 1
            if statistic > best * (1 + TIE) or (statistic >= best * (1 - TIE) and division[slot] < space.best[slot]):
                best = statistic
                for slot in range(cuts):
                    space.best[slot] = division[slot]
    return best


@kernel(_nrt=False)
def search_boxes(
    model: Information, path: Path, sums: Floats, space: Workspace, slots: Slots, precision: Precision
) -> float:
    """The largest statistic, to a precision, for the scores `sums` below each cut; -1 if no division is allowed."""
    cuts, leaves, stack, bounds = len(slots), space.most.size, space.stack, space.bounds
    if not leaves:
        return -1.0
    own, allowed = space.least[leaves:], sums[path.first : path.last + 1]
    for place in range(allowed.size):
        own[place] = allowed[place]
    find_extremes(space.least, space.most, allowed.size)
    best, sure, bar, top, waiting = -1.0, -1.0, precision.target * (1 - 2 * TIE), 0, 0
    stack[0, 0], stack[0, 1], bounds[0] = _WHOLE, 0, np.inf
    while top >= 0 and bar < np.inf:
        box, depth = stack[top, 0], stack[top, 1]
        if bounds[top] < bar:
            top -= 1
            continue
        if space.halves[box] == _SINGLE_DIVISION:
            for slot in range(cuts):
                space.candidates[waiting, slot] = path.first + space.nodes[box, slot] - leaves
            space.ceilings[waiting], waiting = bounds[top], waiting + 1
            sure = max(sure, _floor(path, space, box, slots))
            if waiting == _MOST_CANDIDATES:
                best, waiting = _settle(model, path, sums, space, cuts, waiting, bar, best), 0
            if max(sure, best) >= precision.target * (1 - TIE):
                bar = max(sure, best, precision.exact_from) * (1 - 2 * TIE)
            top -= 1
            continue
        first = space.halves[box]
        if first == _NOT_KEPT:
            if is_stopped():
                break
            first = _halve(path, space, box, depth, slots)
        left, right = _bound(space, first, slots), _bound(space, first + 1, slots)
        # The more promising half goes on top, so that a good division is met early.
        stack[top, 0], stack[top, 1], bounds[top] = first + (left > right), depth + 1, min(left, right)
        top += bounds[top] >= bar
        stack[top, 0], stack[top, 1], bounds[top] = first + (left <= right), depth + 1, max(left, right)
    return max(sure, _settle(model, path, sums, space, cuts, waiting, bar, best))
