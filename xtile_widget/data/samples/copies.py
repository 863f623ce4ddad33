"""Recognising one measurement under another name, unit, coding or rounding, from its values alone."""

import math

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.data.columns import as_floats, is_real_dtype

_LEAST_SAMPLES = 10
_SAMPLES_PROBED = 16
_MANY_LEVELS = 10
_LEAST_ARRANGEMENTS = 1e9


def as_levels(column: pd.Series) -> Floats:
    """Numbers as they are and any other cells as their ranks, NaN where blank."""
    if is_real_dtype(column.dtype):
        return as_floats(column)
    codes = pd.factorize(column.astype("string"), sort=True)[0]
    return np.where(codes < 0, np.nan, codes)


def find_copies(values: Floats, original: Floats) -> Flags:
    """The rows of a features x samples matrix that follow `original` without exception, rising or falling."""
    copies = np.zeros(len(values), bool)
    order = np.argsort(original)[: np.count_nonzero(~np.isnan(original))]
    if order.size < _LEAST_SAMPLES:
        return copies
    firsts = order[np.unique(original[order], return_index=True)[1]]
    ladder = firsts if firsts.size >= _MANY_LEVELS else order
    # A few samples rule out nearly every feature.
    probed = values[:, ladder[np.linspace(0, ladder.size - 1, _SAMPLES_PROBED).astype(int)]]
    has_fallen = (probed < np.fmax.accumulate(probed, axis=1)).any(axis=1)
    has_risen = np.asarray((probed > np.fmin.accumulate(probed, axis=1)).any(axis=1))
    for row in np.flatnonzero(has_risen != has_fallen):
        copies[row] = _rises_with(values[row] if has_risen[row] else -values[row], original)
    return copies


def _rises_with(feature: Floats, original: Floats) -> bool:
    known = ~np.isnan(feature) & ~np.isnan(original)
    feature, original = feature[known], original[known]
    ordered = feature[np.lexsort((feature, original))]
    if feature.size < _LEAST_SAMPLES or (ordered[1:] < ordered[:-1]).any():
        return False
    ties = np.unique(feature, return_counts=True)[1]
    levels, pairs = np.unique(original).size, np.unique([feature, original], axis=1).shape[1]
    if levels < _MANY_LEVELS and pairs > levels:
        return False  # A real gene may well separate a few classes perfectly.
    # A gene that is seen in only one or two samples can fall into line by chance.
    arrangements = math.lgamma(feature.size + 1) - sum(math.lgamma(size + 1) for size in ties[ties > 1])
    return (ties.size == levels == pairs and ties.min() >= 3) or arrangements > math.log(_LEAST_ARRANGEMENTS)
