"""The permutation distributions of the maximally selected statistic and of the cross-validated statistic."""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.execution.kernels import kernel
from xtile_widget.core.execution.stopping import is_stopped
from xtile_widget.cutpoints.engine.criterion import EarlyStop, SearchPrecision
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.engine.random_numbers import permute_within_strata, replicate_state
from xtile_widget.cutpoints.engine.scores import PatientScores
from xtile_widget.cutpoints.engine.search import choose_bins, prepare_search, run_search
from xtile_widget.cutpoints.engine.statistic import group_statistic
from xtile_widget.cutpoints.engine.tiles import TIE_TOLERANCE, label_groups


class PermutationNull(NamedTuple):
    """The permutation distribution of the maximally selected statistic.

    `ranks` are sorted within each stratum, so the replicates depend only on the marker's ties and not on its order.
    """

    scores: PatientScores
    ranks: Ints
    n_values: int
    limits: Limits
    seed: int

    @classmethod
    def of(cls, scores: PatientScores, ranks: Ints, n_values: int, limits: Limits, seed: int) -> "PermutationNull":
        offsets = np.repeat(np.arange(scores.strata.size - 1) * n_values, np.diff(scores.strata))
        return cls(scores, (np.sort(offsets + ranks) - offsets).astype(np.int32), n_values, limits, seed)

    def maxima(self, start: int, stop: int, precision: SearchPrecision, early: EarlyStop) -> Floats:
        return _permutation_maxima(self, start, stop, precision, early)


class CrossValidationNull(NamedTuple):
    """The permutation distribution of the two-fold cross-validated statistic.

    The ranks of both halves refer to the values of the whole cohort. `together` has the patients of the first half and
    then those of the second, and is stratified by half.
    """

    first: PermutationNull
    second: PermutationNull
    together: PatientScores

    def maxima(self, start: int, stop: int, precision: SearchPrecision, early: EarlyStop) -> Floats:
        """Every replicate is computed exactly, because its statistic depends on the cut-points that are found."""
        return _cross_validated_statistics(self, start, stop)


@kernel()
def _permutation_maxima(
    null: PermutationNull, start: int, stop: int, precision: SearchPrecision, early: EarlyStop
) -> Floats:
    """Repeat the whole search, to the given precision, on permutations `start` to `stop` of the marker."""
    scores, is_permuted = null.scores, np.bool_(True)
    search = prepare_search(
        scores, choose_bins(scores, is_permuted), null.ranks, null.n_values, null.limits, is_permuted
    )
    maxima, ranks = np.zeros(stop - start), np.zeros(null.ranks.size, np.int32)
    reached = 0
    for replicate in range(start, stop):
        permute_within_strata(scores.strata, null.ranks, replicate_state(null.seed, replicate), ranks)
        maxima[replicate - start] = run_search(search, ranks, precision).statistic
        reached += maxima[replicate - start] >= early.statistic * (1 - TIE_TOLERANCE)
        if reached == early.times or is_stopped():
            return maxima[: replicate - start + 1]
    return maxima


@kernel()
def _cross_validated_statistics(null: CrossValidationNull, start: int, stop: int) -> Floats:
    """For each permutation, group each half by the other half's optimal cut-points, and test the groups."""
    one, two, is_permuted = null.first, null.second, np.bool_(True)
    search_one = prepare_search(
        one.scores, choose_bins(one.scores, is_permuted), one.ranks, one.n_values, one.limits, is_permuted
    )
    search_two = prepare_search(
        two.scores, choose_bins(two.scores, is_permuted), two.ranks, two.n_values, two.limits, is_permuted
    )
    ranks_one = np.zeros(one.ranks.size, np.int32)
    ranks_two = np.zeros(two.ranks.size, np.int32)
    groups = np.zeros(null.together.event.size, np.int32)
    statistics = np.zeros(stop - start)
    for replicate in range(start, stop):
        state = permute_within_strata(one.scores.strata, one.ranks, replicate_state(one.seed, replicate), ranks_one)
        permute_within_strata(two.scores.strata, two.ranks, state, ranks_two)
        best_one = run_search(search_one, ranks_one, SearchPrecision(0.0, 0.0))
        best_two = run_search(search_two, ranks_two, SearchPrecision(0.0, 0.0))
        if best_one.statistic >= 0 and best_two.statistic >= 0:
            label_groups(ranks_one, best_two, groups[: ranks_one.size])
            label_groups(ranks_two, best_one, groups[ranks_one.size :])
            statistics[replicate - start] = group_statistic(null.together, groups)[0]
    return statistics
