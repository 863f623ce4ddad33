"""Matching the sample ids and the patient ids of two cohorts."""

import math
from itertools import product

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Ints
from xtile_widget.data.overlap.records import PatientRecords, positions_in
from xtile_widget.data.overlap.ties import exceeds_chance, shared_codes, tie_probability_within
from xtile_widget.data.samples.spellings import are_running_numbers, as_r_names, has_ids, id_texts, normalise_ids


def match_sample_ids(training: pd.Index, validation: pd.Index) -> Ints:
    """For each validation sample, the training sample with its id in any spelling or of its TCGA patient, or -1."""
    if not has_ids(training) or not has_ids(validation):
        return np.full(len(validation), -1)
    known, wanted = id_texts(training), id_texts(validation)
    exact = positions_in(known, wanted)
    return np.where(exact >= 0, exact, positions_in(normalise_ids(known), normalise_ids(wanted)))


def match_patient_ids(training: PatientRecords, validation: PatientRecords) -> Flags:
    """The validation samples that have the id of a training patient, in any column of ids.

    Two studies may both number their patients from 1, so such ids match only if the patients' data agree too.
    """
    is_shared = np.zeros(len(validation), bool)
    for known, wanted in product(training.patient_ids, validation.patient_ids):
        spelled = as_r_names(known)
        distinct = np.flatnonzero(known.notna() & ~spelled.duplicated())
        partners = spelled[distinct].get_indexer(as_r_names(wanted))
        rows = np.flatnonzero(partners >= 0)
        is_ambiguous = rows.size and are_running_numbers(known) and are_running_numbers(wanted)
        if not is_ambiguous or _data_agree(training, validation, distinct[partners[rows]], rows):
            is_shared[rows] = True
    return is_shared


def _data_agree(training: PatientRecords, validation: PatientRecords, known: Ints, rows: Ints) -> bool:
    """Whether the paired rows have an equal marker, equal follow-up or both more often than by chance."""
    columns = [(training.marker, validation.marker), (training.follow_up, validation.follow_up)]
    codes = [shared_codes(first, second) for first, second in columns if first is not None and second is not None]
    agree = [first[known] == second[rows] for first, second in codes]
    chances = [tie_probability_within(*each) for each in codes]
    tests = zip([*agree, np.all(agree, axis=0)], [*chances, math.prod(chances)], strict=True)
    return any(exceeds_chance(int(is_equal.sum()), rows.size * chance) for is_equal, chance in tests)
