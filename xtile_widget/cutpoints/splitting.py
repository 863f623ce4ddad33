"""Dividing a cohort into training and validation patients."""

from collections.abc import Hashable
from numbers import Real

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags
from xtile_widget.core.columns import get_column, listed
from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.core.levels import Levels, fold_value
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.shuffling import shuffled_order

_TRAINING_WORDS = {"train", "training", "discovery", "derivation", "development"}


def deal(cohort: Cohort, ratio: float = 0.5) -> Flags:
    """The paper's split: list censored and uncensored patients by follow-up, and deal them out in turn.

    `ratio` is the share that goes to training. A fixed shuffle orders tied times, so the marker does not.
    """
    if not isinstance(ratio, Real) or not 0.1 <= ratio <= 0.9:
        raise InputError(f"ratio is the share of patients used for training, from 0.1 to 0.9, not {quote(ratio)}.")
    patients = cohort.patients
    order = np.lexsort((shuffled_order(cohort.n), patients.response, patients.stratum, patients.status))
    dealt = np.floor(np.arange(cohort.n + 1) * ratio + 0.5)
    training = np.empty(cohort.n, bool)
    training[order] = np.diff(dealt) > 0
    return training


def split_by_column(table: pd.DataFrame, cohort: Cohort, name: Hashable, training: object) -> tuple[Flags, str]:
    """Which patients a column marks for training, and that reading in words."""
    levels = Levels.of(get_column(table, name, "split").iloc[cohort.patients.row])
    if training is None:
        training = [cell for cell in levels.cells if fold_value(cell) in _TRAINING_WORDS]
        if not training:
            raise InputError(
                f"Which value of {quote(name)} marks the training patients? It holds "
                f"{levels.counted()}. Say so with training=.",
                asks="training",
            )
    marks, chosen = levels.members(listed(training))
    reading = f"{levels.name} = {chosen}"
    if blanks := int((levels.codes < 0).sum()):
        raise InputError(f"{quote(name)} is blank for {count_of(blanks, 'patient')}. Fill it in or drop those rows.")
    if marks.all():
        raise InputError(f"Every patient has {reading}, which leaves none for validation.")
    return marks, reading
