"""Permutations for the single cuts of many markers, made once.

A permutation lines up each stratum's patients, and so fixes what each place in the line adds to the low group's
residual and link. A marker only says how the lines interleave and where they may be cut. Draws are summed side by
side, in lanes.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, kernel
from xtile_widget.cutpoints.engine.criterion import EarlyStop, Precision
from xtile_widget.cutpoints.engine.null import Null
from xtile_widget.cutpoints.engine.scores import Scores
from xtile_widget.cutpoints.engine.shortcuts.single import link_changes, rounding_of_links
from xtile_widget.cutpoints.engine.shuffling import shuffle_within, stream
from xtile_widget.cutpoints.engine.tiles import TIE

_LANES = 16
_MOST_BATCHES = 64
_MOST_PLACES = 4_000_000


class Shuffles:
    """The first `draws` permutations of a seed, as `Null` makes them."""

    def __init__(self, scores: Scores, seed: int) -> None:
        self.scores, self.seed = scores, seed
        self.draws = _LANES * min(_MOST_PLACES // scores.event.size // _LANES, _MOST_BATCHES)

    def __reduce__(self) -> tuple[type, tuple[Scores, int]]:
        """A worker makes the table sooner than it is sent."""
        return Shuffles, (self.scores, self.seed)

    @cached_property
    def table(self) -> tuple[Floats, float]:
        return _tabulate(self.scores, self.seed, self.draws)


class SharedNull(NamedTuple):
    """For one cut, with no limit on events, of a marker that has all the patients of `shuffles`."""

    own: Null
    shuffles: Shuffles

    @property
    def method(self) -> str:
        return self.own.method

    @property
    def cost(self) -> int:
        return self.own.cost

    def maxima(self, start: int, stop: int, precision: Precision, early: EarlyStop) -> Floats:
        own, shared_stop = self.own, min(stop, self.shuffles.draws)
        if start >= shared_stop:
            return own.maxima(start, stop, precision, early)
        order = own.ranks.argsort(kind="stable")
        maxima = _shared_maxima(*self.shuffles.table, own.ranks, order, own.limits.patients, start, shared_stop, *early)
        if start + maxima.size < shared_stop or shared_stop == stop:
            return maxima
        return np.concatenate([maxima, own.maxima(shared_stop, stop, precision, early)])


@kernel()
def _tabulate(scores: Scores, seed: int, draws: int) -> tuple[Floats, float]:
    """Batches x places x (residual, change in the link) x lanes; and the rounding error of their sums."""
    n, strata = scores.event.size, scores.strata
    table, arrays = np.zeros((draws // _LANES, n, 2, _LANES)), np.zeros((4, n), np.int32)
    unshuffled, places, order, strata_in_order = arrays[0], arrays[1], arrays[2], arrays[3]
    for stratum in range(strata.size - 1):
        for place in range(strata[stratum], strata[stratum + 1]):
            unshuffled[place], strata_in_order[place] = place, stratum
    for draw in range(draws):
        shuffle_within(strata, unshuffled, stream(seed, draw), places)
        for patient, place in enumerate(places):
            order[place] = patient
        for place, change in enumerate(link_changes(scores, order, strata_in_order)):
            table[draw // _LANES, place, 0, draw % _LANES] = scores.residual[order[place]]
            table[draw // _LANES, place, 1, draw % _LANES] = change
    return table, rounding_of_links(scores)


@kernel(fastmath={"contract", "nnan", "nsz"})
def _shared_maxima(
    table: Floats, rounding: float, ranks: Ints, order: Ints, least: int, start: int, stop: int, bar: float, times: int
) -> Floats:
    maxima, reached = np.zeros(stop - start), 0
    for batch in range(start // _LANES, (stop - 1) // _LANES + 1):
        residual, link, largest = np.zeros(_LANES), np.zeros(_LANES), np.zeros(_LANES)
        for below in range(1, ranks.size - least + 1):
            place = np.uint64(order[below - 1])
            for lane in range(_LANES):
                residual[lane] += table[batch, place, 0, lane]
                link[lane] += table[batch, place, 1, lane]
            if below >= least and ranks[order[below]] > ranks[place]:
                for lane in range(_LANES):
                    statistic = residual[lane] * residual[lane] / (link[lane] - rounding)
                    largest[lane] = max(largest[lane], statistic)
        for draw in range(max(start, batch * _LANES), min(stop, (batch + 1) * _LANES)):
            maxima[draw - start] = largest[draw % _LANES]
            reached += maxima[draw - start] >= bar * (1 - TIE)
            if reached == times:
                return maxima[: draw - start + 1]
    return maxima
