"""Whether follow-up depends on the marker. If it does, patients are not exchangeable, and shuffling misleads."""

import numpy as np

from xtile_widget.core.arrays import Ints, Whole, kernel
from xtile_widget.cutpoints.engine.scores import Responses, score

# The chi-squares of a trend and of a bend in the hazard of censoring: about P = 0.02 and P = 0.005.
_TREND, _BEND = 5.4, 7.9


@kernel()
def follow_up_differs(responses: Responses, ranks: Ints, values: Whole) -> bool:
    """Score tests of censoring against the marker's midranks, and against their distance from the middle."""
    n, middles = ranks.size, np.zeros(values)
    censored = np.zeros(n, np.int32)
    for patient in range(n):
        middles[ranks[patient]] += 1
        censored[patient] = 1 - responses.event[patient]
    below = 0.0
    for rank in range(values):
        middles[rank], below = (below + middles[rank] / 2) / n - 0.5, below + middles[rank]
    residual = score(Responses(responses.response, censored, responses.strata, responses.is_timed)).residual
    trend = bend = trend_variance = bend_variance = 0.0
    for stratum in range(responses.strata.size - 1):
        start, stop = responses.strata[stratum], responses.strata[stratum + 1]
        places = distances = place_squares = squares = 0.0
        for patient in range(start, stop):
            place = middles[np.uint32(ranks[patient])]
            places, distances, place_squares = places + place, distances + abs(place), place_squares + place * place
            trend, bend = trend + residual[patient] * place, bend + residual[patient] * abs(place)
            squares += residual[patient] ** 2
        size = stop - start
        trend_variance += squares * (place_squares - places**2 / size) / max(size - 1, 1)
        bend_variance += squares * (place_squares - distances**2 / size) / max(size - 1, 1)
    return trend**2 > _TREND * trend_variance + 1e-9 or bend**2 > _BEND * bend_variance + 1e-9
