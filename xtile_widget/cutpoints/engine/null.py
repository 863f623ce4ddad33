"""The best statistic of a marker that has nothing to do with the outcome."""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, kernel
from xtile_widget.core.stopping import is_stopped
from xtile_widget.cutpoints.engine.criterion import EarlyStop, Precision
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.engine.scores import Scores
from xtile_widget.cutpoints.engine.search import ladder_for, prepare, run_search
from xtile_widget.cutpoints.engine.shuffling import shuffle_within, stream
from xtile_widget.cutpoints.engine.statistic import group_statistic
from xtile_widget.cutpoints.engine.tiles import TIE, label_groups


class Null(NamedTuple):
    """Everything that the permutations depend on. `ranks` are sorted within each stratum."""

    scores: Scores
    ranks: Ints
    values: int
    limits: Limits
    seed: int

    @classmethod
    def of(cls, scores: Scores, ranks: Ints, values: int, limits: Limits, seed: int) -> "Null":
        offsets = np.repeat(np.arange(scores.strata.size - 1) * values, np.diff(scores.strata))
        return cls(scores, (np.sort(offsets + ranks) - offsets).astype(np.int32), values, limits, seed)

    @property
    def method(self) -> str:
        return "permutations"

    @property
    def cost(self) -> int:
        return 1

    def maxima(self, start: int, stop: int, precision: Precision, early: EarlyStop) -> Floats:
        return null_maxima(self, start, stop, precision, early)


class Halves(NamedTuple):
    """Both halves' ranks count the whole cohort's values. `together` is the first half, then the second."""

    first: Null
    second: Null
    together: Scores

    def statistics(self, start: int, stop: int) -> Floats:
        return _crossed_statistics(self, start, stop)


@kernel()
def null_maxima(null: Null, start: int, stop: int, precision: Precision, early: EarlyStop) -> Floats:
    """The maxima, to the given precision, of permutations `start` to `stop`, each with the whole search repeated."""
    scores, shuffled = null.scores, np.bool_(True)
    search = prepare(scores, ladder_for(scores, shuffled), null.ranks, null.values, null.limits, shuffled)
    maxima, ranks = np.zeros(stop - start), np.zeros(null.ranks.size, np.int32)
    reached = 0
    for draw in range(start, stop):
        shuffle_within(scores.strata, null.ranks, stream(null.seed, draw), ranks)
        maxima[draw - start] = run_search(search, ranks, precision).statistic
        reached += maxima[draw - start] >= early.statistic * (1 - TIE)
        if reached == early.times or is_stopped():
            return maxima[: draw - start + 1]
    return maxima


@kernel()
def _crossed_statistics(halves: Halves, start: int, stop: int) -> Floats:
    one, two, shuffled = halves.first, halves.second, np.bool_(True)
    search_one = prepare(one.scores, ladder_for(one.scores, shuffled), one.ranks, one.values, one.limits, shuffled)
    search_two = prepare(two.scores, ladder_for(two.scores, shuffled), two.ranks, two.values, two.limits, shuffled)
    ranks_one, ranks_two = np.zeros(one.ranks.size, np.int32), np.zeros(two.ranks.size, np.int32)
    groups, statistics = np.zeros(halves.together.event.size, np.int32), np.zeros(stop - start)
    for draw in range(start, stop):
        state = shuffle_within(one.scores.strata, one.ranks, stream(one.seed, draw), ranks_one)
        shuffle_within(two.scores.strata, two.ranks, state, ranks_two)
        best_one = run_search(search_one, ranks_one, Precision(0.0, 0.0))
        best_two = run_search(search_two, ranks_two, Precision(0.0, 0.0))
        if best_one.statistic >= 0 and best_two.statistic >= 0:
            label_groups(ranks_one, best_two, groups[: ranks_one.size])
            label_groups(ranks_two, best_one, groups[ranks_one.size :])
            statistics[draw - start] = group_statistic(halves.together, groups)[0]
    return statistics
