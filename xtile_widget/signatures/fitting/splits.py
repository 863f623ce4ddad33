"""Stratified folds and label permutations, both of which keep a patient's samples together."""

import numpy as np

from xtile_widget.core.arrays import Flags, Ints


def classes_by_patient(is_case: Flags, patients: Ints) -> tuple[Ints, Flags, Flags]:
    """Each sample's patient, numbered from 0, and whether each patient has a case and has a control."""
    _, codes = np.unique(patients, return_inverse=True)
    return codes, np.bincount(codes, is_case) > 0, np.bincount(codes, ~is_case) > 0


def fewest_patients(folds: int, nested: bool) -> int:
    """The number that each class needs. A nested training set has lost one fold, and must still fill every fold."""
    return folds + 2 if nested else folds


def stratified_folds(is_case: Flags, patients: Ints, folds: int, repeats: int, rng: np.random.Generator) -> Ints:
    """Assign each sample to a fold in each repeat, shape (repeats, samples).

    Patients are put in random order and assigned to the folds in rotation: those with only cases, then those with both
    classes, then those with only controls. Each class therefore reaches every fold if it has as many patients as folds.
    """
    codes, has_case, has_control = classes_by_patient(is_case, patients)
    keys = has_control.astype(float) - has_case + rng.random((repeats, has_case.size))
    return (keys.argsort(axis=1).argsort(axis=1) % folds)[:, codes]


def permute_labels(is_case: Flags, patients: Ints, rng: np.random.Generator) -> Flags:
    """Permute labels between the patients who have one label, and within each patient who has both."""
    codes, has_case, has_control = classes_by_patient(is_case, patients)
    paired = has_case & has_control
    has_case[~paired] = rng.permutation(has_case[~paired])
    within = np.empty_like(is_case)
    within[np.argsort(codes, kind="stable")] = is_case[np.lexsort((rng.random(codes.size), codes))]
    return np.where(paired[codes], within, has_case[codes])
