"""The exact best division with two to four cuts: split boxes of cuts until their bound rules them out.

The statistic is the most, over step heights b, of 2 b's - b'Cb. For fixed b that is convex in each cut's score s,
weight D and point P. Within a zone of cuts, (D, P) stays near a chord and s within a range. So a box's bound is the
largest statistic at the ends of the chords and ranges, with C made smaller by what the distances could cost.
"""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, inner, kernel
from xtile_widget.core.stopping import is_stopped
from xtile_widget.cutpoints.engine.bounds import find_extremes
from xtile_widget.cutpoints.engine.criterion import Precision
from xtile_widget.cutpoints.engine.score.exact import SINGULAR, group_covariance, quadratic_form
from xtile_widget.cutpoints.engine.score.model import Information
from xtile_widget.cutpoints.engine.score.paths import Path
from xtile_widget.cutpoints.engine.tiles import TIE

Slots = tuple[int, ...]
"""A zero for each cut. Numba compiles for its length, and can then unroll the loops over the cuts."""

_MOST_CUTS, _MOST_ENDS = 4, 16
_MOST_CANDIDATES = 64
_DEEPEST = 128
# Where things lie in the scratch array: the matrix for each choice of ends, then by cut.
_SCORES = _MOST_CUTS * _MOST_CUTS * _MOST_ENDS
_FORMS = _SCORES + _MOST_CUTS * _MOST_ENDS
_PIVOTS = _FORMS + _MOST_ENDS
_SPREADS = _PIVOTS + _MOST_ENDS
_SCRATCH = _SPREADS + _MOST_CUTS


class Workspace(NamedTuple):
    """One for each thread. A box is a node and its width for each cut."""

    least: Floats
    most: Floats
    scratch: Floats
    ends: Ints
    nodes: Ints
    widths: Ints
    bounds: Floats
    candidates: Ints
    ceilings: Floats
    best: Ints


@kernel()
def workspace(path: Path) -> Workspace:
    leaves = len(path.zones) // 2
    boxes = np.zeros((4, _DEEPEST, _MOST_CUTS), np.int64)
    return Workspace(
        np.zeros(2 * leaves),
        np.zeros(leaves),
        np.zeros(_SCRATCH),
        boxes[0],
        boxes[1],
        boxes[2],
        np.zeros(_DEEPEST),
        boxes[3],
        np.zeros(_MOST_CANDIDATES),
        np.zeros(_MOST_CUTS, np.int64),
    )


@inner(forceinline=True)
def _cell(row: int, column: int) -> int:
    return (row * _MOST_CUTS + column) * _MOST_ENDS


@inner(fastmath={"reassoc", "contract"})
def _bound(path: Path, space: Workspace, box: int, slots: Slots, is_ceiling: bool) -> float:
    """At least the statistic of every allowed division in a box; -1 if it has none.

    Without `is_ceiling`, and for a single division, it is at most its statistic.
    """
    cuts, choices, work, ends = len(slots), 1 << len(slots), space.scratch, space.ends
    leaves, whole, cut = space.least.size // 2, path.weight[path.weight.size - 1], 0
    distances = reaches = rests = 0.0
    for slot in range(cuts):
        node, width = space.nodes[box, slot], space.widths[box, slot]
        start = path.first + node * width - leaves
        stop = min(start + width - 1, path.last)
        cut = max(path.following[cut], start)
        if cut > stop:
            return -1.0
        ends[0, slot], ends[1, slot] = start, stop
        distances, reaches, rests = (
            distances + path.zones[node, 0],
            reaches + path.zones[node, 1],
            rests + path.zones[node, 2],
        )
    for slot in range(1, cuts):
        if ends[0, slot] <= ends[1, slot - 1]:
            return np.inf

    for slot in range(cuts):
        node = space.nodes[box, slot]
        distance, reach, rest = path.zones[node, 0], path.zones[node, 1], path.zones[node, 2]
        loss = (distance * (reaches + distances) + reach * distances + rest * rests) * is_ceiling
        loss += SINGULAR / 100 * whole * (2 * is_ceiling - 1)
        low = space.least[node]
        high = space.most[node] if node < leaves else low
        work[_SPREADS + slot] = (high - low) / 2
        for choice in range(choices):
            work[_SCORES + slot * _MOST_ENDS + choice] = (high + low) / 2
        for other in range(slot, cuts):
            a0, a1, b0, b1 = ends[0, slot], ends[1, slot], ends[0, other], ends[1, other]
            above0, above1 = 1 - path.weight[b0] / whole, 1 - path.weight[b1] / whole
            own = loss * (other == slot)
            c00, c01 = path.weight[a0] * above0 - own, path.weight[a0] * above1
            c10, c11 = path.weight[a1] * above0, path.weight[a1] * above1 - own
            for axis in range(path.points.shape[1]):
                p0, p1 = path.points[np.uint64(a0), axis], path.points[np.uint64(a1), axis]
                q0, q1 = path.points[np.uint64(b0), axis], path.points[np.uint64(b1), axis]
                c00, c01, c10, c11 = c00 - p0 * q0, c01 - p0 * q1, c10 - p1 * q0, c11 - p1 * q1
            for choice in range(choices):
                is_right, is_other_right = choice >> slot & 1, choice >> other & 1
                value = (c11 if is_other_right else c10) if is_right else (c01 if is_other_right else c00)
                work[_cell(slot, other) + choice] = value
    form = _largest_form(work, slots)
    return form if form >= 0 else np.inf if is_ceiling else 0.0


@inner(forceinline=True, fastmath={"reassoc", "contract"})
def _largest_form(work: Floats, slots: Slots) -> float:
    """Sweep the upper triangles of all the matrices side by side, which leaves minus their inverses and the best
    step heights. Moving the scores to a corner then adds at most two simple sums. Negative if one is not definite.
    """
    cuts, choices = len(slots), 1 << len(slots)
    for choice in range(choices):
        form, weakest = 0.0, 1.0
        for pivot in range(cuts):
            weakest = min(weakest, work[_cell(pivot, pivot) + choice])
            inverse, score = 1 / work[_cell(pivot, pivot) + choice], work[_SCORES + pivot * _MOST_ENDS + choice]
            form += score * score * inverse
            for row in range(cuts):
                if row != pivot:
                    factor = work[_cell(min(row, pivot), max(row, pivot)) + choice] * inverse
                    work[_SCORES + row * _MOST_ENDS + choice] -= factor * score
                    for column in range(row, cuts):
                        if column != pivot:
                            across = work[_cell(min(column, pivot), max(column, pivot)) + choice]
                            work[_cell(row, column) + choice] -= factor * across
            for row in range(cuts):
                work[_cell(min(row, pivot), max(row, pivot)) + choice] *= inverse
            work[_cell(pivot, pivot) + choice], work[_SCORES + pivot * _MOST_ENDS + choice] = -inverse, score * inverse
        for row in range(cuts):
            spread = work[_SPREADS + row]
            form += 2 * spread * abs(work[_SCORES + row * _MOST_ENDS + choice])
            for column in range(row, cuts):
                form += (1 + (column > row)) * spread * work[_SPREADS + column] * abs(work[_cell(row, column) + choice])
        work[_FORMS + choice], work[_PIVOTS + choice] = form, weakest
    largest = 0.0
    for choice in range(choices):
        if not work[_PIVOTS + choice] > 0:
            return -1.0
        largest = max(largest, work[_FORMS + choice])
    return largest


@inner()
def _exact(model: Information, path: Path, sums: Floats, cuts: Ints) -> float:
    groups, scores = np.zeros(path.ranks.size, np.int32), np.zeros(cuts.size + 1)
    for slot in range(cuts.size):
        scores[slot] = sums[cuts[slot]] - (sums[cuts[slot - 1]] if slot else 0.0)
        for patient in range(groups.size):
            groups[patient] += path.ranks[patient] >= cuts[slot]
    least = SINGULAR * path.weight[path.weight.size - 1]
    return quadratic_form(scores, group_covariance(model, groups, cuts.size + 1), least)[0]


@inner()
def _settle(
    model: Information, path: Path, sums: Floats, space: Workspace, cuts: int, count: int, bar: float, best: float
) -> float:
    """Work out the waiting divisions that may reach `bar`. Of tied ones the lowest goes into `space.best`."""
    for waiting in range(count):
        if space.ceilings[waiting] >= max(bar, best * (1 - 2 * TIE)):
            division = space.candidates[waiting, :cuts]
            statistic, slot = _exact(model, path, sums, division), 0
            while slot < cuts - 1 and division[slot] == space.best[slot]:
                slot += 1
            if statistic > best * (1 + TIE) or (statistic >= best * (1 - TIE) and division[slot] < space.best[slot]):
                best = statistic
                for slot in range(cuts):
                    space.best[slot] = division[slot]
    return best


@kernel()
def search_boxes(
    model: Information, path: Path, sums: Floats, space: Workspace, slots: Slots, precision: Precision
) -> float:
    """The largest statistic, to a precision, for the scores `sums` below each cut; -1 if no division is allowed."""
    cuts, leaves, nodes, widths, bounds = len(slots), space.least.size // 2, space.nodes, space.widths, space.bounds
    if not leaves:
        return -1.0
    for cut in range(path.first, path.last + 1):
        space.least[leaves + cut - path.first] = sums[cut]
    find_extremes(space.least, space.most, path.last - path.first + 1)
    for slot in range(cuts):
        nodes[0, slot], widths[0, slot] = 1, leaves
    best, sure, bar, top, waiting = -1.0, -1.0, precision.target * (1 - 2 * TIE), 0, 0
    bounds[0] = np.inf
    while top >= 0 and bar < np.inf:
        if bounds[top] < bar:
            top -= 1
            continue
        widest = 0
        for slot in range(cuts):
            widest = slot if widths[top, slot] > widths[top, widest] else widest
        if widths[top, widest] == 1:
            for slot in range(cuts):
                space.candidates[waiting, slot] = path.first + nodes[top, slot] - leaves
            space.ceilings[waiting], waiting = bounds[top], waiting + 1
            sure = max(sure, _bound(path, space, top, slots, False))
            if waiting == _MOST_CANDIDATES:
                best, waiting = _settle(model, path, sums, space, cuts, waiting, bar, best), 0
            if max(sure, best) >= precision.target * (1 - TIE):
                bar = max(sure, best, precision.exact_from) * (1 - 2 * TIE)
            top -= 1
            continue
        if widths[top, widest] > 8 and is_stopped():
            break
        widths[top, widest] //= 2
        nodes[top, widest] *= 2
        for slot in range(cuts):
            nodes[top + 1, slot], widths[top + 1, slot] = nodes[top, slot] + (slot == widest), widths[top, slot]
        left, right = _bound(path, space, top, slots, True), _bound(path, space, top + 1, slots, True)
        # The more promising half goes on top, so that a good division is met early.
        if left > right:
            nodes[top, widest], nodes[top + 1, widest] = nodes[top + 1, widest], nodes[top, widest]
        bounds[top], bounds[top + 1], top = min(left, right), max(left, right), top + 1
    return max(sure, _settle(model, path, sums, space, cuts, waiting, bar, best))
