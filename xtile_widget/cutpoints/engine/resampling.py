"""The search, repeated on bootstrap resamples."""

import numpy as np

from xtile_widget.core.arrays import Integer, Ints
from xtile_widget.core.execution.kernels import kernel
from xtile_widget.core.execution.stopping import is_stopped
from xtile_widget.cutpoints.engine.layout import Limits
from xtile_widget.cutpoints.engine.random_numbers import random_below, replicate_state
from xtile_widget.cutpoints.engine.scores import Responses, patient_scores
from xtile_widget.cutpoints.engine.search import best_cutpoints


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


@kernel()
def search_resamples(
    responses: Responses, ranks: Ints, n_values: int, limits: Limits, seed: int, start: int, stop: int
) -> Ints:
    """Return the optimal cut-points of resamples `start` to `stop`, shape (stop - start, 2), or 0 if there are none."""
    optima, n = np.zeros((stop - start, 2), np.int64), ranks.size
    resample = Responses(np.zeros(n), np.zeros(n, np.int32), responses.strata, responses.is_survival)
    resampled_ranks = np.zeros(n, np.int32)
    for row in range(stop - start):
        if is_stopped():
            break
        for position, patient in enumerate(resampled_rows(responses.strata, seed, start + row)):
            resample.response[position] = responses.response[patient]
            resample.event[position] = responses.event[patient]
            resampled_ranks[position] = ranks[patient]
        best = best_cutpoints(patient_scores(resample), resampled_ranks, n_values, limits)
        if best.statistic > 0:
            optima[row, 0], optima[row, 1] = best.a, best.b
    return optima
