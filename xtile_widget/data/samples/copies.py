"""Recognising one measurement under another name, unit, coding or rounding, from its values alone."""

import math

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.data.columns import as_floats, is_real_dtype

_LEAST_SAMPLES = 10
_SAMPLES_SCREENED = 16
_MANY_LEVELS = 10
_LEAST_ARRANGEMENTS = 1e9


def as_levels(column: pd.Series) -> Floats:
    """Numbers as they are and any other cells as their ranks, NaN where blank."""
    if is_real_dtype(column.dtype):
        return as_floats(column)
    codes = pd.factorize(column.astype("string"), sort=True)[0]
    return np.where(codes < 0, np.nan, codes)


def find_copies(values: Floats, original: Floats) -> Flags:
    """The rows of `values`, shape (features, samples), that are monotone functions of `original`."""
    copies = np.zeros(len(values), bool)
    order = np.argsort(original)[: np.count_nonzero(~np.isnan(original))]
    if order.size < _LEAST_SAMPLES:
        return copies
    firsts = order[np.unique(original[order], return_index=True)[1]]
    ascending = firsts if firsts.size >= _MANY_LEVELS else order
    # A few samples rule out nearly every feature.
    screened = values[:, ascending[np.linspace(0, ascending.size - 1, _SAMPLES_SCREENED).astype(int)]]
    has_fallen = (screened < np.fmax.accumulate(screened, axis=1)).any(axis=1)
    has_risen = np.asarray((screened > np.fmin.accumulate(screened, axis=1)).any(axis=1))
    for row in np.flatnonzero(has_risen != has_fallen):
        copies[row] = _is_monotone_in(values[row] if has_risen[row] else -values[row], original)
    return copies


def _is_monotone_in(feature: Floats, original: Floats) -> bool:
    known = ~np.isnan(feature) & ~np.isnan(original)
    feature, original = feature[known], original[known]
    ordered = feature[np.lexsort((feature, original))]
    if feature.size < _LEAST_SAMPLES or (ordered[1:] < ordered[:-1]).any():
        return False
    ties = np.unique(feature, return_counts=True)[1]
    levels, pairs = np.unique(original).size, np.unique([feature, original], axis=1).shape[1]
    if levels < _MANY_LEVELS and pairs > levels:
        return False  # A real gene may well separate a few classes perfectly.
    # A gene that is seen in only one or two samples can be monotone by chance.
    arrangements = math.lgamma(feature.size + 1) - sum(math.lgamma(size + 1) for size in ties[ties > 1])
    return (ties.size == levels == pairs and ties.min() >= 3) or arrangements > math.log(_LEAST_ARRANGEMENTS)
