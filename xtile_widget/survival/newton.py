"""Newton's method for Cox's log likelihood, which proves its own convergence.

A step's length is its spread: the most by which it changes the log hazard ratio of any two patients. A step of
length L changes the information by at most a factor exp(L). Hence:

- a Newton step no longer than 1, or one cut from L to log(1 + L), raises the likelihood;
- a Newton step shorter than 1 shows that the maximum is finite, and a tiny one lands about L^2 from it.

Where a coefficient runs to infinity the likelihood levels off, but the steps stay at least 1 long.
"""

import math
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from xtile_widget.core.arrays import Floats, Whole, kernel

_CONVERGED_LENGTH = 1e-7
_MOST_STEPS = 200
# With less information than either of these, rounding could pass for a step of zero.
_LEAST_INFORMATION = 1e-9
_LEAST_OWN_SHARE = 1e-13

Data = TypeVar("Data")


def maximiser(
    derivatives: Callable[[Data, Floats, Floats, Floats], object], spread: Callable[[Data, Floats], float]
) -> Callable[[Data, Whole], tuple[bool, Floats, Floats]]:
    """A function from data and the number of terms to (is proven, coefficients, covariance).

    `derivatives(data, coefficients, score, information)` fills its last two arguments, for terms and weights of
    about unit size. `spread(data, step)` is the step's length. The function runs in Python and in Numba.
    """

    def maximise(data: Data, size: Whole) -> tuple[bool, Floats, Floats]:
        best, trial, score, step = np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size)
        information, covariance = np.zeros((size, size)), np.zeros((size, size))
        move = safe_move = 0.0
        length = 1.0
        for _ in range(_MOST_STEPS):
            slope = 0.0
            for term in range(size):
                trial[term] = best[term] + step[term] * move / length
            derivatives(data, trial, score, information)
            for term in range(size):
                slope += score[term] * step[term]
            is_invertible = _invert(information, covariance)
            # An outlier makes safe moves too short, so longer ones are tried, and kept if the slope still rises.
            if move > safe_move and not (is_invertible and slope >= 0):
                move = max(move / 2, safe_move)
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
            safe_move = length if length <= 1 else math.log1p(length)
            move = max(safe_move, length if length < 4 * move else 4 * move)
        return False, best, covariance

    return maximise


@kernel()
def _invert(information: Floats, inverse: Floats) -> bool:
    """Gauss-Jordan elimination. False where some term has next to no information of its own."""
    size = len(information)
    for row in range(size):
        for column in range(size):
            inverse[row, column] = information[row, column]
    for term in range(size):
        pivot = inverse[term, term]
        if not pivot > _LEAST_INFORMATION + _LEAST_OWN_SHARE * information[term, term]:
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
