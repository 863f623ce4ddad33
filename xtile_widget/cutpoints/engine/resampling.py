"""The search, repeated on bootstrap resamples."""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Ints, Whole, inner, kernel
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


@kernel()
def resampled_rows(strata: Ints, seed: Whole, draw: Whole) -> Ints:
    """Draw with replacement within each stratum, keeping the patients' order."""
    n = strata[strata.size - 1]
    copies, rows, state = np.zeros(n, np.int32), np.zeros(n, np.int32), stream(seed, draw)
    for stratum in range(strata.size - 1):
        start, size = strata[stratum], strata[stratum + 1] - strata[stratum]
        for _ in range(size):
            state, offset = draw_below(state, size)
            copies[start + np.int64(offset)] += 1
    place = 0
    for patient in range(n):
        for _ in range(copies[patient]):
            rows[place] = patient
            place += 1
    return rows


@inner()
def _resample(source: Resampling, draw: int) -> tuple[Responses, Ints]:
    original, n = source.responses, source.ranks.size
    response, event, ranks = np.zeros(n), np.zeros(n, np.int32), np.zeros(n, np.int32)
    for place, patient in enumerate(resampled_rows(original.strata, source.seed, draw)):
        response[place] = original.response[patient]
        event[place] = original.event[patient]
        ranks[place] = source.ranks[patient]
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
