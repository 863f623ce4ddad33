"""The check for shared patients, applied to the cohorts of a cut-point analysis."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.division import Division
from xtile_widget.cutpoints.scale import group_of
from xtile_widget.data.overlap.check import find_overlap
from xtile_widget.data.overlap.records import PatientRecords, read_patient_ids
from xtile_widget.data.preparing import COMPARED_ONLY

_MOST_OTHER_COLUMNS = 30


def refuse_shared_patients(first: Cohort, second: Cohort) -> None:
    """Raise an `InputError` if the `second` cohort holds patients of the `first`, in which cut-points were chosen."""
    headings = [cohort.prepared.table.columns for cohort in (first, second)]
    unique = [set(names[~names.duplicated(keep=False)]) for names in headings]
    unused = (unique[0] & unique[1]) - set(first.options.columns)
    other_columns = [name for name in headings[0] if name in unused][:_MOST_OTHER_COLUMNS]
    find_overlap(_records(first, other_columns), _records(second, other_columns)).refuse()


def was_chosen_on(division: Division, cohort: Cohort) -> bool:
    """Whether the fingerprints or group sizes of a `Division` show that its cut-points were chosen in this cohort."""
    if division.origin == "training" and not division.fingerprints:
        return True  # It was saved with no record of its training set.
    groups = group_of(cohort.marker, tuple(map(cohort.scale.to_value, division.cuts)))
    has_same_sizes = division.sizes == tuple(np.bincount(groups, minlength=len(division.sizes)).tolist())
    return (has_same_sizes and not division.is_fixed) or cohort.overlaps(division.fingerprints or ())


def _records(cohort: Cohort, other_columns: list[Hashable]) -> PatientRecords:
    return PatientRecords(
        samples=pd.RangeIndex(cohort.n),
        patient_ids=read_patient_ids(cohort.prepared.table, cohort.options.patient, cohort.patients.row),
        follow_up=cohort.patients.response,
        marker=cohort.marker,
        other_columns=pd.DataFrame(
            {place: cohort.column(name, COMPARED_ONLY).array for place, name in enumerate(other_columns)},
            range(cohort.n),
        ),
    )
