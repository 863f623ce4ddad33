"""Numbers as the decimals that were typed, whatever storage or arithmetic has done to their last digits."""

import math

import numpy as np

from xtile_widget.core.arrays import Floats, inner, kernel

_POWERS_OF_TEN = 10.0 ** np.arange(23)  # Those that a float holds exactly.

REACH = 3e-7
"""`typed` moves no value by more than this share of it, or of 1e-4."""


@inner()
def _rounded(value: float, decimals: int) -> float:
    return np.rint(value * _POWERS_OF_TEN[decimals]) / _POWERS_OF_TEN[decimals]


@inner()
def typed(value: float) -> float:
    """A float32's shortest decimal. Any other value to ten significant digits, or nine decimals if that is more.

    So 2.2999999523 is 2.3, 100.3 - 100 is 0.3, and 0.1 / 0.3 equals 1 / 3.
    """
    size = abs(value)
    if size < 1e-11 and (math.frexp(size)[0] * 16) % 1 == 0:
        return 0.0  # The few bits that are left when a sum should have come to nothing.
    if not 1e-13 <= size < 1e9 or value == np.rint(value):
        return value
    first_digit = math.floor(math.log10(size))
    cleaned = _rounded(value, min(9 - min(first_digit, 0), 14 - first_digit))
    if np.float32(value) == value:
        # A short binary fraction, such as 131072.125, is more likely to have been typed than to be a float32.
        for digits in range(6, 8 if cleaned == value else 10):
            shortest = _rounded(value, max(digits - 1 - first_digit, 0))
            if np.float32(shortest) == value:
                return shortest
    return cleaned


@kernel()
def _type_each(values: Floats) -> None:
    for place in range(values.size):
        values[place] = typed(values[place])


def as_typed(values: Floats) -> Floats:
    """A copy in which equal decimals are equal floats. Markers, times and whatever is compared with them go by it."""
    copy = np.array(values, float)
    _type_each(copy)
    return copy


def typed_number(value: float) -> float:
    return float(as_typed(np.array([value]))[0])
