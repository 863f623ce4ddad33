"""A record, in memory only, of the scores that were handed out, so that training samples never pass as a validation.

Scores come back as a bare Series, and pandas drops whatever is attached to one as it joins or assigns. So they are
recognised by their values.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.errors import InputError, count_of
from xtile_widget.data.columns import is_real_dtype
from xtile_widget.data.samples.copies import as_levels, find_copies
from xtile_widget.data.samples.ids import id_texts
from xtile_widget.signatures.wording import private_ids

_MOST_COLUMNS = 500
_LEAST_SAMPLES = 10


class _Scored(NamedTuple):
    ids: pd.Index
    scores: Floats
    trained: Flags
    class_mean: float | None
    holds_training: Callable[[Ints], bool] | None


_handed_out: deque[_Scored] = deque(maxlen=64)
# Kept apart, so that scoring many new cohorts cannot push a training cohort out of the record.
_of_other_patients: deque[_Scored] = deque(maxlen=64)

INDEPENDENCE_ASSUMED = (
    "Independence was assumed: it could not be checked whether any of these patients trained the score. If some did, "
    "these results are optimistic and their P values are not valid."
)


def remember_scores(
    scores: pd.Series,
    trained: Flags | bool,
    class_mean: float | None = None,
    holds_training: Callable[[Ints], bool] | None = None,
) -> pd.Series:
    """The last two are for training samples that are not known one by one.

    `class_mean` is their cases' mean score, which is minus their controls'. `holds_training` says whether many of
    some rows are among them.
    """
    flags = np.broadcast_to(trained, len(scores))
    scored = _Scored(id_texts(scores.index), scores.to_numpy(copy=True), flags, class_mean, holds_training)
    (_handed_out if flags.any() or class_mean is not None or holds_training is not None else _of_other_patients).append(
        scored
    )
    return scores


def independence_notes(scores: pd.Series) -> list[str]:
    """Nothing if each score is known to be of a patient who was compared with every training sample."""
    ids, given = id_texts(scores.index), as_levels(scores)
    is_checked = np.isnan(given)
    for scored in (*_of_other_patients, *_handed_out):
        if scored.holds_training is None:
            is_checked |= _trace(scored, ids, given) >= 0
    return [] if is_checked.all() else [INDEPENDENCE_ASSUMED]


def refuse_training_samples(scores: pd.DataFrame, cohort: pd.DataFrame) -> None:
    """Both tables have the same samples in the same order."""
    ids = id_texts(scores.index)
    columns = [as_levels(column) for _, column in scores.items() if is_real_dtype(column.dtype)]
    for scored in list(_handed_out):
        for given in columns:
            places = _trace(scored, ids, given)
            if (trained := scores.index[(places >= 0) & scored.trained[places]]).size:
                raise InputError(
                    f"{trained.size:,} of these {count_of(len(ids), 'sample')} trained the signature, going by their "
                    "ids or values",
                    private_ids(trained),
                    ". They cannot validate it. Leave them out or, if they are other people, give them ids of "
                    "their own and score them again.",
                )
            if scored.holds_training and (places >= 0).any() and scored.holds_training(places[places >= 0]):
                raise InputError(
                    "Going by their values, many of these samples trained the signature, so they cannot validate it. "
                    "Leave out the patients of the discovery, or use a separate cohort."
                )
            original = np.where(places >= 0, scored.scores[places], np.nan)
            if scored.class_mean is not None and _holds_a_class(original, cohort, scored.class_mean):
                raise InputError(
                    "A group of these samples has exactly the mean score of a training class, so this cohort "
                    "trained the signature and cannot validate it. Use a separate cohort."
                )


def _trace(scored: _Scored, ids: pd.Index, given: Floats) -> np.ndarray:
    """Where each of the given scores stands among those handed out; else -1."""
    by_id = {name: place for place, name in enumerate(scored.ids)}
    places = np.array([by_id.get(name, -1) for name in ids])
    original = np.where(places >= 0, scored.scores[places], np.nan)
    is_equal = np.isclose(given, original, rtol=1e-9, atol=0)
    if find_copies(given[None], original)[0] or (is_equal.any() and (is_equal | np.isnan(given + original)).all()):
        return places
    # Renamed since, or mixed with other scores. Equal values are evidence only where ties are rare.
    by_value = {value: place for place, value in enumerate(scored.scores.tolist())}
    places = np.array([by_value.get(value, -1) for value in given.tolist()])
    matched = np.count_nonzero(places >= 0)
    is_most = matched >= max(min(given.size, scored.scores.size) / 2, _LEAST_SAMPLES)
    return places if is_most and len(by_value) > 0.9 * scored.scores.size else np.full(given.size, -1)


def _holds_a_class(scores: Floats, cohort: pd.DataFrame, class_mean: float) -> bool:
    """Whether the samples on one side of some value of some column, such as a time or a label, have that mean."""
    if np.isnan(scores).all():
        return False
    for _, column in cohort.iloc[:, :_MOST_COLUMNS].items():
        levels = as_levels(column)
        known = ~np.isnan(levels) & ~np.isnan(scores)
        level = np.unique(levels[known], return_inverse=True)[1]
        sums, counts = np.bincount(level, scores[known]), np.bincount(level)
        for step in (1, -1):
            means = sums[::step].cumsum() / counts[::step].cumsum()
            if np.isclose(np.abs(means), class_mean, rtol=1e-11, atol=0).any():
                return True
    return False
