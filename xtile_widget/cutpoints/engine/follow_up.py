"""A check that censoring is independent of the marker.

If it is not, patients are not exchangeable under the null hypothesis, and a permutation test is not valid.
"""

import numpy as np

from xtile_widget.core.arrays import Integer, Ints
from xtile_widget.core.execution.kernels import kernel
from xtile_widget.cutpoints.engine.scores import Responses, patient_scores

# These chi-squares on one degree of freedom have P values of about 0.02 and 0.005.
_TREND_CRITICAL_VALUE, _CURVATURE_CRITICAL_VALUE = 5.4, 7.9


@kernel()
def censoring_depends_on_marker(responses: Responses, ranks: Ints, n_values: Integer) -> bool:
    """Return whether the hazard of censoring has a trend in the marker, or a U shape.

    The two score tests use the marker's centred mid-ranks, and their absolute values.
    """
    n, midranks = ranks.size, np.zeros(n_values)
    censored = np.zeros(n, np.int32)
    for patient in range(n):
        midranks[ranks[patient]] += 1
        censored[patient] = 1 - responses.event[patient]
    below = 0.0
    for rank in range(n_values):
        midranks[rank], below = (below + midranks[rank] / 2) / n - 0.5, below + midranks[rank]
    residual = patient_scores(Responses(responses.response, censored, responses.strata, responses.is_survival)).residual
    trend = curvature = trend_variance = curvature_variance = 0.0
    for stratum in range(responses.strata.size - 1):
        start, stop = responses.strata[stratum], responses.strata[stratum + 1]
        midrank_sum = distance_sum = midrank_squares = residual_squares = 0.0
        for patient in range(start, stop):
            midrank = midranks[np.uint32(ranks[patient])]
            midrank_sum = midrank_sum + midrank
            distance_sum = distance_sum + abs(midrank)
            midrank_squares = midrank_squares + midrank * midrank
            trend = trend + residual[patient] * midrank
            curvature = curvature + residual[patient] * abs(midrank)
            residual_squares += residual[patient] ** 2
        size = stop - start
        trend_variance += residual_squares * (midrank_squares - midrank_sum**2 / size) / max(size - 1, 1)
        curvature_variance += residual_squares * (midrank_squares - distance_sum**2 / size) / max(size - 1, 1)
    return (
        trend**2 > _TREND_CRITICAL_VALUE * trend_variance + 1e-9
        or curvature**2 > _CURVATURE_CRITICAL_VALUE * curvature_variance + 1e-9
    )
