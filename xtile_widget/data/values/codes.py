"""Detecting missing-value codes such as 999 and -1 from their position in the distribution of a column."""

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.data.vocabulary.values import HIGH_CODES, LOW_CODES, NINES

_NEIGHBOURS = 10
_MIN_OTHERS_FOR_LOW_CODE, _MIN_OTHERS_FOR_HIGH_CODE = 3, 2
_MAX_GRADE = 5
_LOWEST_HIGH_CODE, _HIGHEST_LOW_CODE = min(HIGH_CODES), max(LOW_CODES)
_CODES = np.array([*HIGH_CODES, *LOW_CODES])
_CODES_AS_STORED = np.unique([_CODES, _CODES.astype(np.float32)])


def has_code(values: Floats) -> Flags:
    """Flag the columns that contain any number that is used as a code. This fast check rules out most columns."""
    could_be = (values >= _LOWEST_HIGH_CODE) | (values <= _HIGHEST_LOW_CODE)
    if could_be.any():
        candidates = values[could_be]
        could_be[could_be] = _CODES_AS_STORED.take(_CODES_AS_STORED.searchsorted(candidates), mode="clip") == candidates
    return np.asarray(could_be.any(axis=0))


def suspected_codes(values: Floats, counts: Ints) -> Floats:
    """Return the probable missing-value codes among a column's sorted distinct `values`, given their `counts`."""
    return values[_high_codes(values, counts) | _low_codes(values)]


def is_outlying(value: float, others: Floats) -> bool:
    """Return whether a declared code lies so far from the column's `others` that it cannot be a real value."""
    if not others.size:
        return False
    low, high = others.min(), others.max()
    if value < 0:
        return bool(value < 2 * low)
    return bool(value > _MAX_GRADE and value - high > (high - low) / 2)


def _high_codes(values: Floats, counts: Ints) -> Flags:
    """Flag the codes that lie above a gap at the top of the distribution, or far outnumber nearby values."""
    is_code = np.isin(values, HIGH_CODES)
    suspected = np.zeros(values.size, bool)
    ordinary = np.flatnonzero(~is_code)
    if ordinary.size < _MIN_OTHERS_FOR_HIGH_CODE:
        return suspected
    # Values below the gap, such as an age of 88, are real.
    for first in range(ordinary[-1] + 1, values.size):
        if _follows_gap(values[:first], values[first], counts[first:].sum()):
            suspected[first:] = True
            break
    for place in np.flatnonzero(is_code & (values > 90)):
        if place > ordinary[-1] or (values[place] in NINES and values[place] > 100):
            nearest = ordinary[np.argsort(np.abs(values[ordinary] - values[place]))[:_NEIGHBOURS]]
            suspected[place] |= counts[place] > 4 * counts[nearest].max()
    return suspected


def _follows_gap(below: Floats, code: float, cells: int) -> bool:
    """Return whether `code` is separated from the values `below` it. `cells` counts the rows at or above `code`."""
    top = below[-1]
    if code == NINES[0]:
        return bool(cells > 2 and top <= _MAX_GRADE and (below == np.rint(below)).all())
    if cells == 1:
        return bool(code > top * (2 if code in NINES else 4))
    if cells == 2 and code < 1.15 * top:  # Two patients aged 88 are plausible if the next oldest is 82.
        return False
    return bool(code > 2 * top or code - top > 3 * np.diff(below[-_NEIGHBOURS:]).max())


def _low_codes(values: Floats) -> Flags:
    """Flag the negative codes that lie well below the other values."""
    is_code = np.isin(values, LOW_CODES)
    others = values[~is_code]
    if others.size < _MIN_OTHERS_FOR_LOW_CODE:
        return np.zeros(values.size, bool)
    if others[0] < 0:
        return is_code & (values < -9) & (values < 3 * others[0])
    # On a short scale, such as copy number from -1 to 2, -1 is a real value.
    return is_code & ((values < -1) | (others.size > _MAX_GRADE))
