"""Permutations that are computed once and shared by the single cut-point tests of many markers.

A permutation orders the patients of each stratum, which fixes what each position adds to the low group's residual sum
and variance. A marker determines only how the strata interleave and where ties forbid a cut-point. Replicates are
summed in batches, one in each lane of a vector instruction.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.execution.kernels import kernel
from xtile_widget.cutpoints.engine.criterion import EarlyStop, SearchPrecision
from xtile_widget.cutpoints.engine.null import PermutationNull
from xtile_widget.cutpoints.engine.random_numbers import permute_within_strata, replicate_state
from xtile_widget.cutpoints.engine.scores import PatientScores
from xtile_widget.cutpoints.engine.shortcuts.single import variance_increments, variance_rounding_error
from xtile_widget.cutpoints.engine.tiles import TIE_TOLERANCE

_LANES = 16
_MOST_BATCHES = 64
_MOST_TABLE_ENTRIES = 4_000_000


class SharedPermutations:
    """The first `n_replicates` permutations of a seed, which are the same as those of `PermutationNull`."""

    def __init__(self, scores: PatientScores, seed: int) -> None:
        self.scores, self.seed = scores, seed
        self.n_replicates = _LANES * min(_MOST_TABLE_ENTRIES // scores.event.size // _LANES, _MOST_BATCHES)

    def __reduce__(self) -> tuple[type, tuple[PatientScores, int]]:
        """Omit the table, which a worker computes faster than it could receive it."""
        return SharedPermutations, (self.scores, self.seed)

    @cached_property
    def table(self) -> tuple[Floats, float]:
        return _tabulate(self.scores, self.seed, self.n_replicates)


class SharedNull(NamedTuple):
    """The permutation distribution for one cut-point, using shared permutations as far as they go.

    The marker must have no missing values, and there must be no limit on events.
    """

    own: PermutationNull
    shared: SharedPermutations

    def maxima(self, start: int, stop: int, precision: SearchPrecision, early: EarlyStop) -> Floats:
        own, shared_stop = self.own, min(stop, self.shared.n_replicates)
        if start >= shared_stop:
            return own.maxima(start, stop, precision, early)
        order = own.ranks.argsort(kind="stable")
        maxima = _shared_maxima(*self.shared.table, own.ranks, order, own.limits.patients, start, shared_stop, *early)
        if start + maxima.size < shared_stop or shared_stop == stop:
            return maxima
        return np.concatenate([maxima, own.maxima(shared_stop, stop, precision, early)])


@kernel()
def _tabulate(scores: PatientScores, seed: int, n_replicates: int) -> tuple[Floats, float]:
    """Return the increments at each position of each permutation, and a bound on the rounding error of their sums.

    The table has shape (n_batches, n_patients, 2, n_lanes). Its third axis holds the residual and the change in the
    variance.
    """
    n, strata = scores.event.size, scores.strata
    table = np.zeros((n_replicates // _LANES, n, 2, _LANES))
    arrays = np.zeros((4, n), np.int32)
    identity = arrays[0]
    positions = arrays[1]
    order = arrays[2]
    sorted_stratum = arrays[3]
    for stratum in range(strata.size - 1):
        for position in range(strata[stratum], strata[stratum + 1]):
            identity[position], sorted_stratum[position] = position, stratum
    for replicate in range(n_replicates):
        permute_within_strata(strata, identity, replicate_state(seed, replicate), positions)
        for patient, position in enumerate(positions):
            order[position] = patient
        for position, increment in enumerate(variance_increments(scores, order, sorted_stratum)):
            table[replicate // _LANES, position, 0, replicate % _LANES] = scores.residual[order[position]]
            table[replicate // _LANES, position, 1, replicate % _LANES] = increment
    return table, variance_rounding_error(scores)


@kernel(fastmath={"contract", "nnan", "nsz"})
def _shared_maxima(
    table: Floats,
    rounding: float,
    ranks: Ints,
    order: Ints,
    min_patients: int,
    start: int,
    stop: int,
    threshold: float,
    times: int,
) -> Floats:
    maxima, reached = np.zeros(stop - start), 0
    for batch in range(start // _LANES, (stop - 1) // _LANES + 1):
        residual, variance, largest = np.zeros(_LANES), np.zeros(_LANES), np.zeros(_LANES)
        for below in range(1, ranks.size - min_patients + 1):
            position = np.uint64(order[below - 1])
            for lane in range(_LANES):
                residual[lane] += table[batch, position, 0, lane]
                variance[lane] += table[batch, position, 1, lane]
            if below >= min_patients and ranks[order[below]] > ranks[position]:
                for lane in range(_LANES):
                    statistic = residual[lane] * residual[lane] / (variance[lane] - rounding)
                    largest[lane] = max(largest[lane], statistic)
        for replicate in range(max(start, batch * _LANES), min(stop, (batch + 1) * _LANES)):
            maxima[replicate - start] = largest[replicate % _LANES]
            reached += maxima[replicate - start] >= threshold * (1 - TIE_TOLERANCE)
            if reached == times:
                return maxima[: replicate - start + 1]
    return maxima
