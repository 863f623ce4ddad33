"""The best division of each marker in a block, by the same search as for one marker."""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, Whole, inner, kernel
from xtile_widget.core.decimals import REACH, typed
from xtile_widget.core.statuses import EVENT
from xtile_widget.cutpoints.engine.criterion import (
    NO_DIVISION,
    OWN_NULL,
    SEARCHED,
    TOO_FEW_VALUES,
    UNINFORMATIVE,
    Found,
)
from xtile_widget.cutpoints.engine.follow_up import follow_up_differs
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.engine.scores import Responses, score, take_patients
from xtile_widget.cutpoints.engine.search import best_division
from xtile_widget.cutpoints.engine.shuffling import stream
from xtile_widget.cutpoints.engine.statistic import group_statistic, weaker_step
from xtile_widget.cutpoints.engine.tiles import label_groups
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.survival.groups import fit_groups

# Ties in blocks of sizes b make the null of an untied marker overstate P, by about 6 * cuts * sum(b^1.5 - b) / n^1.5.
_MOST_COARSENESS = 0.012
_WEAK = 4.0  # Three groups with a chi-square this small hold no significant step.


class Panel(NamedTuple):
    """The patients with a known outcome, in the order of `Responses`."""

    responses: Responses
    stratum: Ints
    first_alike: Ints  # The first patient with the same stratum, response and status.

    @classmethod
    def of(cls, patients: Patients, is_timed: bool) -> "Panel":
        event, keys = (patients.status == EVENT).astype(np.int32), patients.sort_key()
        responses = Responses(patients.response, event, patients.stratum_starts(), is_timed)
        return cls(responses, patients.stratum, np.searchsorted(keys, keys))


class Marker(NamedTuple):
    """The patients who have a value, in the order that a `Cohort` of them has."""

    responses: Responses
    ranks: Ints
    values: Floats
    is_untied: bool  # Nearly: then the null of a marker with no ties serves, and is a little conservative.
    pattern: Whole  # A hash of what the null depends on.


@kernel()
def read_marker(panel: Panel, column: Floats, order: Ints, cuts: int) -> Marker:
    """`order` sorts the column, with missing values last."""
    is_known, slot = np.zeros(column.size, np.bool_), np.zeros(column.size, np.int32)
    earlier = 0
    for patient in range(column.size):
        is_known[patient] = not np.isnan(column[patient])
        slot[patient] = earlier
        earlier += is_known[patient]
    responses = take_patients(panel.responses, is_known)
    n, count, previous = responses.event.size, 0, 0.0
    ranks, values = np.zeros(n, np.int32), np.zeros(n)
    by_outcome = by_ties = np.uint64(0)
    blocks = np.zeros(n)
    for place in range(n):
        patient = order[place]
        count += place == 0 or _is_above(column[patient], previous)
        previous = values[count - 1] = column[patient]
        blocks[count - 1] += 1
        alike = panel.first_alike[patient]
        ranks[slot[alike]] = count - 1
        slot[alike] += 1
        by_outcome += stream(np.int64(-1), alike)
        by_ties += stream(panel.stratum[patient], np.int64(count))
    coarseness = 0.0
    for block in blocks[:count]:
        coarseness += block * (np.sqrt(block) - 1)
    is_untied = responses.strata.size == 2 and cuts * coarseness <= _MOST_COARSENESS * n * np.sqrt(n)
    pattern = by_outcome if is_untied else by_outcome + by_ties
    return Marker(responses, ranks, values[:count], is_untied, np.int64(pattern))


@inner(forceinline=True)
def _is_above(value: float, previous: float) -> bool:
    """As typed. Only close neighbours need the slow look at their digits."""
    return value > previous and (value - previous > 2 * REACH * (abs(value) + 1e-4) or typed(value) > typed(previous))


@inner()
def _search_marker(marker: Marker, limits: Limits, found: Found, row: int) -> int:
    responses, n = marker.responses, marker.ranks.size
    if marker.values.size <= limits.cuts:
        return TOO_FEW_VALUES
    scores, heaviest = score(responses), 0.0
    for patient in range(n):
        found.total_squares[row] += scores.residual[patient] ** 2
        heaviest = max(heaviest, scores.weight[patient])
    if not (heaviest > 0 if responses.is_timed else found.total_squares[row] > 0 and n >= responses.strata.size + 2):
        return UNINFORMATIVE
    best = best_division(scores, marker.ranks, marker.values.size, limits)
    if best.statistic < 0:
        return NO_DIVISION
    groups = np.zeros(n, np.int32)
    label_groups(marker.ranks, best, groups)
    found.statistic[row], found.degrees[row] = group_statistic(scores, groups)
    for side in range(2):
        found.edges[row, 0, side] = typed(marker.values[best.a - 1 + side])
        found.edges[row, 1, side] = typed(marker.values[best.b - 1 + side])
    for patient in range(n):
        found.patients[row, groups[patient]] += 1
        found.weights[row, groups[patient]] += (
            scores.event[patient] - scores.residual[patient] if responses.is_timed else 1
        )
        found.residuals[row, groups[patient]] += scores.residual[patient]
    variance = 1.0 if responses.is_timed else found.total_squares[row] / n
    if limits.cuts == 2 and found.statistic[row] > _WEAK * variance:
        found.weaker_step[row] = weaker_step(responses, groups)
    if responses.is_timed:
        ratios = fit_groups(responses.response, responses.event, responses.strata, groups, limits.cuts + 1)
        found.effect[row] = ratios[limits.cuts, 0]
        if follow_up_differs(responses, marker.ranks, marker.values.size):
            found.pattern[row] = OWN_NULL
    else:
        high = limits.cuts
        found.effect[row] = (
            found.residuals[row, high] / found.weights[row, high] - found.residuals[row, 0] / found.weights[row, 0]
        )
    return SEARCHED


@kernel()
def search_markers(panel: Panel, block: Floats, order: Ints, limits: Limits, least: Ints, found: Found) -> None:
    for row in range(len(block)):
        marker = read_marker(panel, block[row], order[row], limits.cuts)
        found.n[row], found.distinct[row] = marker.ranks.size, marker.values.size
        found.fitted[row], found.pattern[row] = marker.responses.strata.size - 1, marker.pattern
        found.state[row] = _search_marker(marker, Limits(limits.cuts, least[row], limits.events), found, row)
