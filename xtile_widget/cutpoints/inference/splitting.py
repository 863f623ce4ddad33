"""Dividing a cohort into training and validation patients."""

from collections.abc import Hashable
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from xtile_widget.core.arguments import listed
from xtile_widget.core.arrays import Flags, Ints
from xtile_widget.core.errors import InputError, check_seed, count_of, list_some, quote
from xtile_widget.core.messages import Option
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.engine.random_numbers import random_permutation
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.data.levels import Levels
from xtile_widget.data.text import fold_value

TRAINING_SET, VALIDATION_SET = "training set", "validation set"

_TRAINING_WORDS = {"train", "training", "discovery", "derivation", "development"}


class Split(NamedTuple):
    training: Cohort
    validation: Cohort
    method: str
    notes: tuple[str, ...]

    @classmethod
    def separate(cls, first: Cohort, second: Cohort, name: str | None) -> "Split":
        first, second = first.named(TRAINING_SET), second.named(VALIDATION_SET)
        return cls(first, second, separate_cohort_text(name), (*first.description, *second.description))

    @classmethod
    def within(cls, cohort: Cohort, is_training: Flags, method: str) -> "Split":
        training, validation = cohort.subset(is_training), cohort.subset(~is_training)
        return cls(training.named(TRAINING_SET), validation.named(VALIDATION_SET), method, cohort.description)


def separate_cohort_text(file_name: str | None) -> str:
    return f"a separate cohort, {file_name}" if file_name else "a separate cohort"


def assign_to_training(patients: Patients, ratio: float = 0.5, seed: int | None = None) -> Flags:
    """Assign patients to the training set by systematic sampling within status and stratum, as in the X-tile paper.

    `ratio` is the proportion that is assigned. Patients are listed by follow-up or, with a `seed`, in random order. A
    fixed permutation orders tied times, so that the marker does not.
    """
    n, ratio = patients.row.size, check_ratio(ratio)
    within = (
        (random_permutation(n, 0), patients.sorted_by) if seed is None else (random_permutation(n, check_seed(seed)),)
    )
    order = np.lexsort((*within, patients.stratum, patients.status))
    training = np.empty(n, bool)
    training[order] = np.diff(np.floor(np.arange(n + 1) * ratio + 0.5)) > 0
    return training


def check_ratio(ratio: object) -> float:
    if not isinstance(ratio, Real) or not 0.1 <= float(ratio) <= 0.9:
        raise InputError(
            Option("ratio"), f" is the proportion of patients used for training, from 0.1 to 0.9, not {quote(ratio)}."
        )
    return float(ratio)


def split_by_ratio(cohort: Cohort, is_training: Flags, ratio: float, seed: int | None) -> Split:
    how = (
        f"by systematic sampling in order of {cohort.outcome.words.response}"
        if seed is None
        else f"at random, with seed {seed}"
    )
    return Split.within(cohort, is_training, f"{ratio:.0%} assigned to the training set {how}")


def split_by_column(cohort: Cohort, name: Hashable, training: object) -> Split:
    levels = Levels.of(cohort.column(name, "split"))
    if training is None:
        training = [cell for cell in levels.cells if fold_value(cell) in _TRAINING_WORDS]
        if not training:
            raise InputError(
                f"Which value of {quote(name)} marks the training patients? It holds {levels.counted()}. Say so with ",
                Option("training"),
                ".",
            )
    chosen, values = levels.members(listed(training))
    if blanks := int((levels.codes < 0).sum()):
        raise InputError(f"{quote(name)} is blank for {count_of(blanks, 'patient')}. Fill it in or drop those rows.")
    if chosen.all():
        raise InputError(f"Every patient has {levels.name} = {values}, which leaves none for validation.")
    others = [levels.names[code] for code in np.unique(levels.codes[~chosen])]
    pooled = f", and validation pools {list_some(others, len(others))}" if others[1:] else ""
    return Split.within(cohort, chosen, f"training where {levels.name} = {values}{pooled}")


def membership(table: pd.DataFrame, sets: list[Ints]) -> pd.Series:
    """Each row's set, from the rows of the training set and perhaps of the validation set."""
    codes = np.full(len(table), -1)
    for code, rows in enumerate(sets):
        codes[rows] = code
    return pd.Series(pd.Categorical.from_codes(codes, ["training", "validation"]), table.index, name="set")
