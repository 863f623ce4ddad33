"""Features that are no genes: the labels, what they were made from, and other clinical columns."""

from collections import deque
from collections.abc import Iterator

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats
from xtile_widget.data.samples.copies import as_levels, find_copies
from xtile_widget.data.samples.ids import id_texts

_MOST_CLINICAL_COLUMNS = 500
_LEAST_GENES = 20
_LARGEST_LOG, _FAR_ABOVE_LOGS = 30, 100
_MOST_STRAYS = 10
_MOST_TIME_COLUMNS = 3

# Labels reach `discover` as a bare Series, and pandas drops whatever is attached to one as it joins or assigns.
_made_labels: deque[tuple[pd.Series, pd.DataFrame]] = deque(maxlen=32)


def remember_sources(labels: pd.Series, sources: pd.DataFrame) -> None:
    """Keep, in memory only, the columns that labels were made from."""
    _made_labels.append((labels.copy(), sources))


def find_outcomes(values: Floats, samples: pd.Index, is_case: Flags) -> Flags:
    """The genes that are copies of the labels or of a column that these were made from."""
    found = find_copies(values, is_case.astype(float))
    for source in _sources_of(samples, is_case):
        found |= find_copies(values, source)
    return found


def find_clinical(values: Floats, clinical: pd.DataFrame) -> Flags:
    """The genes that are also clinical columns. If most are, one table is both files, and that tells nothing."""
    found = np.zeros(len(values), bool)
    if clinical.shape[1] <= _MOST_CLINICAL_COLUMNS:
        for _, column in clinical.items():
            found |= find_copies(values, as_levels(column))
    return found if found.mean() < 0.5 else np.zeros_like(found)


def find_follow_up(values: Floats, is_case: Flags) -> Flags:
    """Among log expression values, what can only be a time or an event, however the labels were made."""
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
        # Beside an event column, the one feature that divides the classes without error is its time.
        divides = _divides(values[:, is_case], values[:, ~is_case]) & ~is_two_valued
        is_time |= divides & (divides.sum() <= _MOST_TIME_COLUMNS)
    # Unlogged counts have many large genes. Among logs, a stray large column is a time in days.
    if is_large.sum() <= _MOST_STRAYS:
        is_time[is_large] |= np.nanmedian(values[is_large], axis=1) > _FAR_ABOVE_LOGS
    return is_event | is_time


def _divides(cases: Floats, controls: Floats) -> Flags:
    is_below = np.fmax.reduce(cases, axis=1) < np.fmin.reduce(controls, axis=1)
    return is_below | (np.fmax.reduce(controls, axis=1) < np.fmin.reduce(cases, axis=1))


def _sources_of(samples: pd.Index, is_case: Flags) -> Iterator[Floats]:
    made = list(_made_labels)
    ids = id_texts(samples) if made else samples
    for labels, sources in made:
        theirs = id_texts(labels.index)
        once = np.flatnonzero(~theirs.duplicated(keep=False))
        places = theirs[once].get_indexer(ids)
        if (places < 0).any():
            continue
        is_poor = labels.iloc[once[places]].isin(["poor"]).to_numpy()
        if (is_poor == is_case).all() or (is_poor != is_case).all():
            yield from (as_levels(column)[once[places]] for _, column in sources.items())
