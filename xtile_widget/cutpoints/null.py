"""The best statistic of a marker that has nothing to do with the outcome."""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Floats, Ints, kernel
from xtile_widget.core.stopping import is_stopped
from xtile_widget.cutpoints.layout import Limits
from xtile_widget.cutpoints.scores import Scores
from xtile_widget.cutpoints.search import Question, ladder_for, prepare, run_search
from xtile_widget.cutpoints.shuffling import shuffle_within, stream
from xtile_widget.cutpoints.tiles import TIE


class Null(NamedTuple):
    """Everything that the permutations depend on. `ranks` are sorted within each stratum."""

    scores: Scores
    ranks: Ints
    values: int
    limits: Limits
    seed: int


class Enough(NamedTuple):
    """Stop early once permutations have reached `statistic` so many times."""

    statistic: float = np.inf
    times: int = 1


@kernel()
def null_maxima(null: Null, start: int, stop: int, question: Question, enough: Enough) -> Floats:
    """The answer to `question` for permutations `start` to `stop`, each with the whole search repeated."""
    scores, shuffled = null.scores, stop > start
    search = prepare(scores, ladder_for(scores, shuffled), null.ranks, null.values, null.limits, shuffled)
    maxima, ranks = np.zeros(stop - start), np.zeros(null.ranks.size, np.int32)
    reached = 0
    for draw in range(start, stop):
        shuffle_within(scores.strata, null.ranks, stream(null.seed, draw), ranks)
        maxima[draw - start] = run_search(search, ranks, question).statistic
        reached += maxima[draw - start] >= enough.statistic * (1 - TIE)
        if reached == enough.times or is_stopped():
            return maxima[: draw - start + 1]
    return maxima
