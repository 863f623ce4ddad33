"""Detecting missing-value codes such as 999 and -1 from their position in the distribution of a column."""

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.data.vocabulary.values import HIGH_CODES, LOW_CODES, NINES

_NEIGHBOURS = 10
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
    is_ordinary = ~np.isin(values, _CODES)
    if np.count_nonzero(is_ordinary) < 2:
        return values[:0]
    highest = values[is_ordinary][-1]
    return values[_above_gap(values, counts, highest) | _too_frequent(values, counts, highest) | _far_below(values)]


def is_outlying(value: float, others: Floats) -> bool:
    """Return whether a declared code lies so far from the column's `others` that it cannot be a real value."""
    if not others.size:
        return False
    low, high = others.min(), others.max()
    if value < 0:
        return bool(value < 2 * low)
    return bool(value > _MAX_GRADE and value - high > (high - low) / 2)


def _above_gap(values: Floats, counts: Ints, highest: float) -> Flags:
    """Flag the codes above the `highest` ordinary value, from the first that stands apart from the values below it."""
    for first in np.flatnonzero((values > highest) & (values > 0)):
        code, below = values[first], values[:first][-_NEIGHBOURS:]
        is_doubled = code >= 99 and code > 2 * below[-1]
        rows_needed = 3 if code == 9 or code < 1.15 * below[-1] else 2  # Two patients aged 88 may follow one of 82.
        follows_gap = counts[first:].sum() >= rows_needed and code - below[-1] > 3 * np.diff(below).max()
        if is_doubled or follows_gap:
            return values >= code
    return np.zeros(values.size, bool)


def _too_frequent(values: Floats, counts: Ints, highest: float) -> Flags:
    """Flag the nines that far outnumber each of the nearest values. Below the maximum, 99 may be a percentage."""
    suspected = np.zeros(values.size, bool)
    for place in np.flatnonzero(np.isin(values, NINES[1:]) & (values > min(highest, 100))):
        nearest = np.argsort(np.abs(values - values[place]))[1 : _NEIGHBOURS + 1]
        suspected[place] = counts[place] > 4 * counts[nearest].max()
    return suspected


def _far_below(values: Floats) -> Flags:
    """Flag the negative codes that are the only negative values, or lie far below the others."""
    is_code = np.isin(values, LOW_CODES)
    others = values[~is_code]
    if others[0] < 0:
        return is_code & (values < -9) & (values < 3 * others[0])
    # On a short scale, such as copy number from -1 to 2, -1 is a real value.
    return is_code & ((values < -1) | (others.size > _MAX_GRADE))
