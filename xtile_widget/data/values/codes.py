"""Numbers such as 999 and -1 that may be codes for a missing value. The evidence is how they sit among the rest."""

import numpy as np

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.data.vocabulary.values import HIGH_CODES, LOW_CODES, NINES

_NEIGHBOURS = 10
_FEWEST_OTHERS, _FEWEST_BELOW = 3, 2
_MOST_GRADES = 5
_LEAST_HIGH, _GREATEST_LOW = min(HIGH_CODES), max(LOW_CODES)
_CODES = np.array([*HIGH_CODES, *LOW_CODES])
_CODES_AS_STORED = np.unique([_CODES, _CODES.astype(np.float32)])


def has_code(values: Floats) -> Flags:
    """For each column, whether a cell could be a code, whatever the others are. It is quick, and rules out most."""
    could_be = (values >= _LEAST_HIGH) | (values <= _GREATEST_LOW)
    if could_be.any():
        candidates = values[could_be]
        could_be[could_be] = _CODES_AS_STORED.take(_CODES_AS_STORED.searchsorted(candidates), mode="clip") == candidates
    return np.asarray(could_be.any(axis=0))


def suspected_codes(values: Floats, counts: Ints) -> Floats:
    """Of distinct values in rising order, those that look like codes and do not belong with the others."""
    return values[_high_codes(values, counts) | _low_codes(values)]


def stands_apart(value: float, others: Floats) -> bool:
    """Whether a number that is said to be a code could hardly be one of a column's real values, `others`."""
    if not others.size:
        return False
    low, high = others.min(), others.max()
    if value < 0:
        return bool(low >= 0 or value < 2 * low)
    return bool(value > _MOST_GRADES and value - high > (high - low) / 2)


def _high_codes(values: Floats, counts: Ints) -> Flags:
    is_code = np.isin(values, HIGH_CODES)
    suspected = np.zeros(values.size, bool)
    ordinary = np.flatnonzero(~is_code)
    if ordinary.size < _FEWEST_BELOW:
        return suspected
    # Codes follow a gap at the top. Values below that gap, such as an age of 88, are real.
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
    top = below[-1]
    if code == NINES[0]:
        return bool(cells > 2 and top <= _MOST_GRADES and (below == np.rint(below)).all())
    if cells == 1:
        return bool(code > top * (2 if code in NINES else 4))
    if cells == 2 and code < 1.15 * top:  # Two patients of 88 beside one of 82 are just old.
        return False
    return bool(code > 2 * top or code - top > 3 * np.diff(below[-_NEIGHBOURS:]).max())


def _low_codes(values: Floats) -> Flags:
    is_code = np.isin(values, LOW_CODES)
    others = values[~is_code]
    if others.size < _FEWEST_OTHERS:
        return np.zeros(values.size, bool)
    if others[0] < 0:
        return is_code & (values < -9) & (values < 3 * others[0])
    # On a short scale, such as copy number from -1 to 2, a -1 is a step like any other.
    return is_code & ((values < -1) | (others.size > _MOST_GRADES))
