"""Detection of outcome leakage: features that are really the outcome, its source columns or other clinical data."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.data.samples.copies import as_levels, find_copies
from xtile_widget.signatures.targets.base import Target

_MOST_CLINICAL_COLUMNS = 500
_LEAST_GENES = 20
_LARGEST_LOG, _FAR_ABOVE_LOGS = 30, 100
_MOST_LARGE_COLUMNS = 10
_MOST_COARSE = 50  # More would be genes with hardly any reads.
_MOST_TIME_COLUMNS = 3
_SHARED_TIMES, _LEAST_SHARED_TIMES = 0.2, 8
_EVENT_CORRELATION = 0.5


def find_outcomes(values: Floats, target: Target[Any], sources: Iterable[Floats]) -> Flags:
    """The features that are monotone functions of the event or the class, or of one of the outcome's `sources`."""
    return np.any([find_copies(values, column) for column in (target.is_case.astype(float), *sources)], axis=0)


def find_clinical(values: Floats, clinical: pd.DataFrame) -> Flags:
    """The features that are also clinical columns. If most are, one table was given twice, and none is reported."""
    found = np.zeros(len(values), bool)
    if clinical.shape[1] <= _MOST_CLINICAL_COLUMNS:
        for _, column in clinical.items():
            found |= find_copies(values, as_levels(column))
    return found if found.mean() < 0.5 else np.zeros_like(found)


def find_coarse(values: Floats) -> Flags:
    """Among finely measured genes, the few columns with hardly any decimals, such as age, grade or size."""
    if len(values) < _LEAST_GENES:
        return np.zeros(len(values), bool)
    is_coarse = np.count_nonzero(np.abs(values - values.round(1)) > 1e-6, axis=1) == 0
    return is_coarse if is_coarse.sum() <= min(_MOST_COARSE, 0.3 * len(values)) else np.zeros_like(is_coarse)


def find_follow_up(values: Floats, target: Target[Any]) -> Flags:
    """Among log expression values, the features that can only be a time or an event, of any endpoint."""
    is_case = target.is_case
    lowest, highest = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    is_two_valued = ~((values > lowest[:, None]) & (values < highest[:, None])).any(axis=1) & (highest > lowest)
    is_large = highest > _LARGEST_LOG
    if len(values) < _LEAST_GENES or np.mean(is_two_valued | is_large) > 0.2:
        return np.zeros(len(values), bool)
    is_event = is_two_valued & (highest - lowest == 1)
    is_lower = values[is_event] < highest[is_event, None]
    is_event[np.flatnonzero(is_event)] = ~is_lower[:, is_case].any(axis=1) | ~is_lower[:, ~is_case].any(axis=1)
    is_time = np.zeros_like(is_event)
    if is_event.any():
        # Beside an event column, the one feature that separates the classes without error is its time.
        separates = _separates(values[:, is_case], values[:, ~is_case]) & ~is_two_valued
        is_time |= separates & (separates.sum() <= _MOST_TIME_COLUMNS)
    # Unlogged counts have many large genes. Among logs, an isolated large column is a time in days.
    if is_large.sum() <= _MOST_LARGE_COLUMNS:
        is_time[is_large] |= np.nanmedian(values[is_large], axis=1) > _FAR_ABOVE_LOGS
    if target.time is not None:
        is_time |= _shares_times(values, target.time)
        is_event[is_two_valued] |= _correlations(values[is_two_valued], is_case) > _EVENT_CORRELATION
    return is_event | is_time


def _shares_times(values: Floats, time: Floats) -> Flags:
    """Endpoints have the same time for each patient who had no event, so a second endpoint equals many times."""
    shares = np.count_nonzero(values == time, axis=1) > _SHARED_TIMES * time.size
    for gene in np.flatnonzero(shares):
        shares[gene] = np.unique(time[values[gene] == time]).size >= _LEAST_SHARED_TIMES
    return shares


def _correlations(values: Floats, is_case: Flags) -> Floats:
    if is_case.all() or not is_case.any():
        return np.zeros(len(values))
    return pd.DataFrame(values.T).corrwith(pd.Series(is_case, dtype=float)).abs().to_numpy()


def _separates(cases: Floats, controls: Floats) -> Flags:
    is_below = np.fmax.reduce(cases, axis=1) < np.fmin.reduce(controls, axis=1)
    return is_below | (np.fmax.reduce(controls, axis=1) < np.fmin.reduce(cases, axis=1))
