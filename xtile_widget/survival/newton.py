"""Newton-Raphson maximisation of a log likelihood, with a criterion that shows the maximum to be finite.

The length of a step is the most by which it changes the log hazard ratio between any two patients. A step of length L
changes the information by at most a factor exp(L). Hence:

- a Newton step of length at most 1, or one shortened from L to log(1 + L), increases the likelihood;
- a Newton step shorter than 1 shows that the maximum is finite, and a very short one ends about L^2 from it.

Under monotone likelihood a coefficient tends to infinity and the likelihood levels off, but the steps keep a length of
at least 1, so the fit is not mistaken for a converged one.
"""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from xtile_widget.core.arrays import Floats, Integer
from xtile_widget.core.execution.kernels import kernel

_CONVERGED_LENGTH = 1e-7
_MOST_STEPS = 200
# With a smaller pivot than these allow, rounding error could be mistaken for a step of zero.
_LEAST_INFORMATION = 1e-9
_LEAST_RELATIVE_PIVOT = 1e-13

Data = TypeVar("Data")


def maximiser(
    derivatives: Callable[[Data, Floats, Floats, Floats], object], spread: Callable[[Data, Floats], float]
) -> Callable[[Data, Integer], tuple[bool, Floats, Floats]]:
    """Build the Newton-Raphson solver for one model. The solver runs in Python, and can be compiled by Numba.

    Parameters
    ----------
    derivatives : callable
        `derivatives(data, coefficients, score, information)` writes to its last two arguments. The terms must be of
        about unit scale.
    spread : callable
        `spread(data, step)` returns the length of a step.

    Returns
    -------
    callable
        Maps the data and the number of terms to (converged, coefficients, covariance).
    """

    def maximise(data: Data, size: Integer) -> tuple[bool, Floats, Floats]:
        best = np.zeros(size)
        trial = np.zeros(size)
        score = np.zeros(size)
        step = np.zeros(size)
        information, covariance = np.zeros((size, size)), np.zeros((size, size))
        distance = safe_distance = 0.0
        length = 1.0
        for _ in range(_MOST_STEPS):
            slope = 0.0
            for term in range(size):
                trial[term] = best[term] + step[term] * distance / length
            derivatives(data, trial, score, information)
            for term in range(size):
                slope += score[term] * step[term]
            is_invertible = _invert(information, covariance)
            # An outlier makes the safe distance too short. A longer one is tried, and is kept if the likelihood is
            # still increasing there.
            if distance > safe_distance and not (is_invertible and slope >= 0):
                distance = max(distance / 2, safe_distance)
                continue
            if not is_invertible:
                break
            for term in range(size):
                best[term], step[term] = trial[term], 0.0
                for other in range(size):
                    step[term] += covariance[term, other] * score[other]
            length = spread(data, step)
            if length < _CONVERGED_LENGTH:
                for term in range(size):
                    best[term] += step[term]
                return True, best, covariance
            safe_distance = length if length <= 1 else math.log1p(length)
            distance = max(safe_distance, length if length < 4 * distance else 4 * distance)
        return False, best, covariance

    return maximise


@kernel()
def _invert(information: Floats, inverse: Floats) -> bool:
    """Invert by Gauss-Jordan elimination. Return False if the matrix is singular to within rounding error."""
    size = len(information)
    for row in range(size):
        for column in range(size):
            inverse[row, column] = information[row, column]
    for term in range(size):
        pivot = inverse[term, term]
        if not pivot > _LEAST_INFORMATION + _LEAST_RELATIVE_PIVOT * information[term, term]:
            return False
        inverse[term, term] = 1.0
        for column in range(size):
            inverse[term, column] /= pivot
        for row in range(size):
            if row != term:
                factor, inverse[row, term] = inverse[row, term], 0.0
                for column in range(size):
                    inverse[row, column] -= factor * inverse[term, column]
    return True
