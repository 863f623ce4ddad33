"""The search, repeated on bootstrap resamples."""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Ints, inner, kernel
from xtile_widget.core.stopping import is_stopped
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.engine.scores import Responses, score
from xtile_widget.cutpoints.engine.search import best_division
from xtile_widget.cutpoints.engine.shuffling import draw_below, stream


class Resampling(NamedTuple):
    responses: Responses
    ranks: Ints
    values: int
    limits: Limits
    seed: int


@inner()
def _resample(source: Resampling, draw: int) -> tuple[Responses, Ints]:
    """Draw with replacement within each stratum, keeping the patients' order."""
    original, n = source.responses, source.ranks.size
    copies, state = np.zeros(n, np.int32), stream(source.seed, draw)
    for stratum in range(original.strata.size - 1):
        start, size = original.strata[stratum], original.strata[stratum + 1] - original.strata[stratum]
        for _ in range(size):
            state, offset = draw_below(state, size)
            copies[start + np.int64(offset)] += 1
    response, event, ranks = np.zeros(n), np.zeros(n, np.int32), np.zeros(n, np.int32)
    place = 0
    for patient in range(n):
        for _ in range(copies[patient]):
            response[place], event[place] = original.response[patient], original.event[patient]
            ranks[place] = source.ranks[patient]
            place += 1
    return Responses(response, event, original.strata, original.is_timed), ranks


@kernel()
def search_resamples(source: Resampling, start: int, stop: int) -> Ints:
    """A row for each resample: its two cuts, or 0 if it has none."""
    rows = np.zeros((stop - start, 2), np.int64)
    for row in range(stop - start):
        if is_stopped():
            break
        responses, ranks = _resample(source, start + row)
        best = best_division(score(responses), ranks, source.values, source.limits)
        if best.statistic > 0:
            rows[row, 0], rows[row, 1] = best.a, best.b
    return rows
