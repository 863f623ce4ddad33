"""Recovering the decimals that were typed, from numbers whose last digits storage or arithmetic has changed."""

import math

import numpy as np

from xtile_widget.core.arrays import Floats
from xtile_widget.core.execution.kernels import inner, kernel

_POWERS_OF_TEN = 10.0 ** np.arange(23)  # A float holds these powers exactly.

REACH = 3e-7
"""`typed` changes a value x by at most this fraction of max(|x|, 1e-4)."""


@inner()
def _rounded(value: float, decimals: int) -> float:
    return np.rint(value * _POWERS_OF_TEN[decimals]) / _POWERS_OF_TEN[decimals]


@inner()
def typed(value: float) -> float:
    """Round a float32 to its shortest decimal, and any other value to ten significant digits.

    At least nine decimals are kept, within the precision of a float. So 2.2999999523 becomes 2.3, 100.3 - 100 becomes
    0.3, and 0.1 / 0.3 equals 1 / 3.
    """
    magnitude = abs(value)
    if magnitude < 1e-11 and (math.frexp(magnitude)[0] * 16) % 1 == 0:
        return 0.0  # This is the rounding error of a sum that should be zero.
    if not 1e-13 <= magnitude < 1e9 or value == np.rint(value):
        return value
    first_digit = math.floor(math.log10(magnitude))
    cleaned = _rounded(value, min(9 - min(first_digit, 0), 14 - first_digit))
    if np.float32(value) == value:
        # A short binary fraction, such as 131072.125, is more likely to have been typed than to be a float32.
        for digits in range(6, 8 if cleaned == value else 10):
            shortest = _rounded(value, max(digits - 1 - first_digit, 0))
            if np.float32(shortest) == value:
                return shortest
    return cleaned


@kernel()
def _round_in_place(values: Floats) -> None:
    for index in range(values.size):
        values[index] = typed(values[index])


def round_to_decimals(values: Floats) -> Floats:
    """Return a copy in which equal decimals are equal floats.

    Markers, times and every value that is compared with them are rounded in this way, so that ties are recognised.
    """
    copy = np.array(values, float)
    _round_in_place(copy)
    return copy


def round_to_decimal(value: float) -> float:
    """Round one number as `round_to_decimals` does."""
    return float(round_to_decimals(np.array([value]))[0])
