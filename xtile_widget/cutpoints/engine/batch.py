"""The optimal cut-points of many markers for the log-rank test or ANOVA, by the same search as for one marker."""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Integer, Ints
from xtile_widget.core.decimals import REACH, typed
from xtile_widget.core.execution.kernels import inner, kernel
from xtile_widget.core.statuses import EVENT
from xtile_widget.cutpoints.engine.criterion import (
    NO_ALLOWED_GROUPING,
    OWN_NULL,
    SEARCHED,
    TOO_FEW_VALUES,
    UNINFORMATIVE,
    MarkerOptima,
)
from xtile_widget.cutpoints.engine.follow_up import censoring_depends_on_marker
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.engine.random_numbers import replicate_state
from xtile_widget.cutpoints.engine.scores import Responses, patient_scores, take_patients
from xtile_widget.cutpoints.engine.search import best_cutpoints
from xtile_widget.cutpoints.engine.statistic import group_statistic, smaller_adjacent_statistic
from xtile_widget.cutpoints.engine.tiles import label_groups
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.survival.groups import fit_groups

# With ties of sizes b, the null distribution of an untied marker overstates a P value by a fraction of about
# 6 * n_cutpoints * sum(b^1.5 - b) / n^1.5.
_MOST_COARSENESS = 0.012
# If three groups have a smaller chi-square than this, no two adjacent groups differ significantly.
_LEAST_FOR_ADJACENT_TESTS = 4.0


class SortedOutcomes(NamedTuple):
    """The patients with a known outcome, in the order of `Responses`.

    Attributes
    ----------
    responses : Responses
    stratum : ndarray, shape (n_patients,)
    first_duplicate : ndarray, shape (n_patients,)
        The first patient with the same stratum, response and status.
    """

    responses: Responses
    stratum: Ints
    first_duplicate: Ints

    @classmethod
    def of(cls, patients: Patients, is_survival: bool) -> "SortedOutcomes":
        event, keys = (patients.status == EVENT).astype(np.int32), patients.sort_key()
        responses = Responses(patients.response, event, patients.stratum_starts(), is_survival)
        return cls(responses, patients.stratum, np.searchsorted(keys, keys))


class RankedMarker(NamedTuple):
    """A marker's ranks among the patients who have a value, in the order that a `Cohort` of them has.

    Attributes
    ----------
    responses : Responses
    ranks : ndarray, shape (n_patients,)
    values : ndarray, shape (n_values,)
        The distinct values, in increasing order.
    is_untied : bool
        Whether ties are so few that the null distribution of an untied marker serves. It is slightly conservative.
    pattern : int
        A hash of everything that the null distribution depends on.
    """

    responses: Responses
    ranks: Ints
    values: Floats
    is_untied: bool
    pattern: Integer


@kernel()
def read_marker(outcomes: SortedOutcomes, column: Floats, order: Ints, cuts: int) -> RankedMarker:
    """Rank one marker. `order` sorts `column`, with the missing values last."""
    is_known = np.zeros(column.size, np.bool_)
    next_row = np.zeros(column.size, np.int32)
    earlier = 0
    for patient in range(column.size):
        is_known[patient] = not np.isnan(column[patient])
        next_row[patient] = earlier
        earlier += is_known[patient]
    responses = take_patients(outcomes.responses, is_known)
    n, count, previous = responses.event.size, 0, 0.0
    ranks, values = np.zeros(n, np.int32), np.zeros(n)
    outcome_hash = ties_hash = np.uint64(0)
    tie_sizes = np.zeros(n)
    for position in range(n):
        patient = order[position]
        count += position == 0 or _is_above(column[patient], previous)
        previous = values[count - 1] = column[patient]
        tie_sizes[count - 1] += 1
        duplicate = outcomes.first_duplicate[patient]
        ranks[next_row[duplicate]] = count - 1
        next_row[duplicate] += 1
        outcome_hash += replicate_state(np.int64(-1), duplicate)
        ties_hash += replicate_state(outcomes.stratum[patient], np.int64(count))
    coarseness = 0.0
    for size in tie_sizes[:count]:
        coarseness += size * (np.sqrt(size) - 1)
    is_untied = responses.strata.size == 2 and cuts * coarseness <= _MOST_COARSENESS * n * np.sqrt(n)
    pattern = outcome_hash if is_untied else outcome_hash + ties_hash
    return RankedMarker(responses, ranks, values[:count], is_untied, np.int64(pattern))


@inner(forceinline=True)
def _is_above(value: float, previous: float) -> bool:
    """Compare two values as typed decimals. Only close values need the slow rounding."""
    return value > previous and (value - previous > 2 * REACH * (abs(value) + 1e-4) or typed(value) > typed(previous))


@inner()
def _search_marker(marker: RankedMarker, limits: Limits, found: MarkerOptima, row: int) -> int:
    """Fill one row of `found`, and return its state."""
    responses, n = marker.responses, marker.ranks.size
    if marker.values.size <= limits.cuts:
        return TOO_FEW_VALUES
    scores, largest_weight = patient_scores(responses), 0.0
    for patient in range(n):
        found.total_squares[row] += scores.residual[patient] ** 2
        largest_weight = max(largest_weight, scores.weight[patient])
    if not (
        largest_weight > 0 if responses.is_survival else found.total_squares[row] > 0 and n >= responses.strata.size + 2
    ):
        return UNINFORMATIVE
    best = best_cutpoints(scores, marker.ranks, marker.values.size, limits)
    if best.statistic < 0:
        return NO_ALLOWED_GROUPING
    groups = np.zeros(n, np.int32)
    label_groups(marker.ranks, best, groups)
    found.statistic[row], found.degrees[row] = group_statistic(scores, groups)
    for side in range(2):
        found.edges[row, 0, side] = typed(marker.values[best.a - 1 + side])
        found.edges[row, 1, side] = typed(marker.values[best.b - 1 + side])
    for patient in range(n):
        found.patients[row, groups[patient]] += 1
        found.weights[row, groups[patient]] += (
            scores.event[patient] - scores.residual[patient] if responses.is_survival else 1
        )
        found.residuals[row, groups[patient]] += scores.residual[patient]
    variance = 1.0 if responses.is_survival else found.total_squares[row] / n
    if limits.cuts == 2 and found.statistic[row] > _LEAST_FOR_ADJACENT_TESTS * variance:
        found.smaller_adjacent_statistic[row] = smaller_adjacent_statistic(responses, groups)
    if responses.is_survival:
        ratios = fit_groups(responses.response, responses.event, responses.strata, groups, limits.cuts + 1)
        found.effect[row] = ratios[limits.cuts, 0]
        if censoring_depends_on_marker(responses, marker.ranks, marker.values.size):
            found.pattern[row] = OWN_NULL
    else:
        high = limits.cuts
        found.effect[row] = (
            found.residuals[row, high] / found.weights[row, high] - found.residuals[row, 0] / found.weights[row, 0]
        )
    return SEARCHED


@kernel()
def search_markers(
    outcomes: SortedOutcomes, block: Floats, order: Ints, limits: Limits, min_patients: Ints, found: MarkerOptima
) -> None:
    """Search each row of `block`, shape (n_markers, n_patients), and write the results to `found`.

    `order` sorts each row, and `min_patients` replaces `limits.patients` for each marker.
    """
    for row in range(len(block)):
        marker = read_marker(outcomes, block[row], order[row], limits.cuts)
        found.n[row], found.distinct[row] = marker.ranks.size, marker.values.size
        found.fitted[row], found.pattern[row] = marker.responses.strata.size - 1, marker.pattern
        found.state[row] = _search_marker(marker, Limits(limits.cuts, min_patients[row], limits.events), found, row)
