"""The search, repeated on bootstrap resamples."""

from typing import NamedTuple

import numpy as np

from xtile_widget.core.arrays import Integer, Ints
from xtile_widget.core.kernels import inner, kernel
from xtile_widget.core.stopping import is_stopped
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.engine.random_numbers import random_below, replicate_state
from xtile_widget.cutpoints.engine.scores import Responses, patient_scores
from xtile_widget.cutpoints.engine.search import best_cutpoints


class BootstrapSource(NamedTuple):
    responses: Responses
    ranks: Ints
    n_values: int
    limits: Limits
    seed: int


@kernel()
def resampled_rows(strata: Ints, seed: Integer, replicate: Integer) -> Ints:
    """Sample patients with replacement within each stratum, and return their rows in increasing order."""
    n = strata[strata.size - 1]
    copies = np.zeros(n, np.int32)
    rows = np.zeros(n, np.int32)
    state = replicate_state(seed, replicate)
    for stratum in range(strata.size - 1):
        start, size = strata[stratum], strata[stratum + 1] - strata[stratum]
        for _ in range(size):
            state, offset = random_below(state, size)
            copies[start + np.int64(offset)] += 1
    position = 0
    for patient in range(n):
        for _ in range(copies[patient]):
            rows[position] = patient
            position += 1
    return rows


@inner()
def _resample(source: BootstrapSource, replicate: int) -> tuple[Responses, Ints]:
    original, n = source.responses, source.ranks.size
    response, event, ranks = np.zeros(n), np.zeros(n, np.int32), np.zeros(n, np.int32)
    for position, patient in enumerate(resampled_rows(original.strata, source.seed, replicate)):
        response[position] = original.response[patient]
        event[position] = original.event[patient]
        ranks[position] = source.ranks[patient]
    return Responses(response, event, original.strata, original.is_survival), ranks


@kernel()
def search_resamples(source: BootstrapSource, start: int, stop: int) -> Ints:
    """Return the optimal cut-points of resamples `start` to `stop`, shape (stop - start, 2), or 0 if there are none."""
    rows = np.zeros((stop - start, 2), np.int64)
    for row in range(stop - start):
        if is_stopped():
            break
        responses, ranks = _resample(source, start + row)
        best = best_cutpoints(patient_scores(responses), ranks, source.n_values, source.limits)
        if best.statistic > 0:
            rows[row, 0], rows[row, 1] = best.a, best.b
    return rows
