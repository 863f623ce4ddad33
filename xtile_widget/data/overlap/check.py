"""Whether a validation cohort holds patients of the training cohort.

By asking for a validation the user declares that the cohorts are independent. The check can only contradict that.
"""

from dataclasses import dataclass

import pandas as pd

from xtile_widget.core.arrays import Flags, Ints
from xtile_widget.core.errors import InputError, count_of, list_all
from xtile_widget.data.overlap.duplicates import find_duplicates
from xtile_widget.data.overlap.fingerprints import Fingerprints
from xtile_widget.data.overlap.ids import match_patient_ids, match_sample_ids
from xtile_widget.data.overlap.records import PatientRecords
from xtile_widget.data.overlap.ties import share_follow_up, share_rows
from xtile_widget.data.samples.ids import private_ids
from xtile_widget.data.samples.spellings import are_running_numbers, has_ids

INDEPENDENCE_ASSUMED = (
    "Independence was assumed: without the training data, overlap with the training cohort could not be fully "
    "checked. If the cohorts share patients, these results are optimistic and their P values are not valid."
)
_HINT = "Remove the shared patients, or use a separate cohort."
_FEWEST_REMAINING = 20


@dataclass(frozen=True, eq=False, repr=False)
class Overlap:
    """What a validation cohort was found to share with the training cohort.

    Attributes
    ----------
    ids : tuple of Index
        The validation cohort's sample ids and columns of patient ids, as far as it has any.
    by_id, by_expression : ndarray of bool, shape (n_samples,)
        The samples that were recognised by a sample or patient id, and by their expression values or profile.
    by_sample_id : ndarray of bool, shape (n_samples,)
        The samples that have the id of a training sample.
    duplicate_of : ndarray of int, shape (n_samples,)
        The training sample that has the same expression values, or -1.
    cohort_evidence : tuple of str
        What the remaining samples share with the training cohort beyond chance. It identifies no single patient.
    training_size : int or None
        None where the training records were not available, so that independence is assumed.
    """

    ids: tuple[pd.Index, ...]
    by_id: Flags
    by_expression: Flags
    by_sample_id: Flags
    duplicate_of: Ints
    cohort_evidence: tuple[str, ...]
    training_size: int | None

    @property
    def is_shared(self) -> Flags:
        """The samples that were recognised individually."""
        return self.by_id | self.by_expression

    @property
    def is_found(self) -> bool:
        return bool(self.is_shared.any() or self.cohort_evidence)

    def refuse(self, hint: str = _HINT) -> None:
        """Raise an `InputError` if there is any evidence of overlap."""
        if self.is_shared.any():
            found = {"ids": self.by_id, "expression values": self.by_expression}
            evidence = list_all(name for name, rows in found.items() if rows.any())
            raise InputError(
                f"The validation cohort shares {self.is_shared.sum():,} of its "
                f"{count_of(self.is_shared.size, 'sample')} with the training cohort, judging by their {evidence}",
                private_ids(self.ids[0][self.is_shared].sort_values()) if self.ids else "",
                ". ",
                hint,
                " If they are different patients, give them ids of their own." if self._has_id_only_matches else "",
            )
        self._refuse_cohort_evidence(hint)

    def independent_samples(self) -> Flags:
        """The samples that remain once the shared ones are excluded. Raise an `InputError` if that is not enough."""
        shared, remaining = int(self.is_shared.sum()), int((~self.is_shared).sum())
        # Where most were recognised, the rest may be training patients who were missed.
        are_few = remaining < _FEWEST_REMAINING or remaining < shared < (self.training_size or 0)
        # Running numbers may match by coincidence, and then the wrong patients would be excluded.
        if shared and (are_few or (self._has_id_only_matches and any(map(are_running_numbers, self.ids)))):
            self.refuse()
        self._refuse_cohort_evidence(_HINT)
        return ~self.is_shared

    def sentences(self) -> list[str]:
        """What a result says after any shared samples have been excluded."""
        if self.training_size is None:
            return [INDEPENDENCE_ASSUMED]
        if not self.is_shared.any():
            return []
        return [
            f"Excluded {count_of(int(self.is_shared.sum()), 'sample')} of patients in the training cohort, judging by "
            "their ids or expression values. The cohorts overlap, so check in their records that no other shared "
            "patient remains."
        ]

    def methods(self) -> list[str]:
        if self.training_size is None:
            return [INDEPENDENCE_ASSUMED]
        shared = int(self.is_shared.sum())
        found = f"{count_of(shared, 'sample')} matched and excluded" if shared else "no match"
        return [f"Patients of the training cohort were sought by id and by expression values, with {found}."]

    @property
    def _has_id_only_matches(self) -> bool:
        return bool((self.by_id & ~self.by_expression).any())

    def _refuse_cohort_evidence(self, hint: str) -> None:
        if self.cohort_evidence:
            raise InputError(
                "The validation cohort shares patients with the training cohort, judging by their "
                f"{list_all(self.cohort_evidence)}: far more are equal than chance would give. ",
                hint,
            )


def find_overlap(
    training: PatientRecords | None, validation: PatientRecords, fingerprints: Fingerprints | None = None
) -> Overlap:
    """Compare a validation cohort with whatever is known of the training cohort.

    Parameters
    ----------
    training : PatientRecords or None
        The training cohort, if its records are at hand. Only they can identify single patients.
    validation : PatientRecords
        The cohort that the user declares to be independent.
    fingerprints : Fingerprints, optional
        Summaries of the training cohort, as saved with a signature.
    """
    known = PatientRecords(pd.RangeIndex(0)) if training is None else training
    same_id = match_sample_ids(known.samples, validation.samples)
    by_id = (same_id >= 0) | match_patient_ids(known, validation)
    duplicate_of, by_expression = find_duplicates(known, validation, same_id)
    rest = validation.without(by_id | by_expression)
    evidence = _cohort_evidence(known, rest, fingerprints) if len(rest) else []
    ids = (*([validation.samples] if has_ids(validation.samples) else []), *validation.patient_ids)
    size = None if training is None else len(training)
    return Overlap(ids, by_id, by_expression, same_id >= 0, duplicate_of, tuple(dict.fromkeys(evidence)), size)


def _cohort_evidence(training: PatientRecords, rest: PatientRecords, fingerprints: Fingerprints | None) -> list[str]:
    evidence = [] if fingerprints is None else fingerprints.evidence_in(rest)
    if share_rows(training, rest):
        evidence.append("marker values")
    if share_follow_up(training.follow_up, rest.follow_up):
        evidence.append("follow-up times")
    return evidence
