"""What is known of the patients of one cohort, for comparison with another."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.data.columns import is_real_dtype
from xtile_widget.data.samples.repeats import patient_id_columns, patient_ids
from xtile_widget.data.vocabulary.ids import EACH_ROW


@dataclass(frozen=True, eq=False, repr=False)
class PatientRecords:
    """The ids, follow-up and measurements of a cohort. Two cohorts are compared on whatever both of them have.

    Attributes
    ----------
    samples : Index, shape (n_samples,)
        The sample ids. Unnamed integers are row numbers, which identify nobody.
    patient_ids : tuple of Index, each of shape (n_samples,)
        Every column that may hold patient ids, as text.
    follow_up : ndarray, shape (n_samples,), optional
        The follow-up time, or the outcome where there is no time.
    marker : ndarray, shape (n_samples,), optional
        The one measurement that is analysed. It needs `follow_up`, and neither may be missing.
    other_columns : DataFrame, shape (n_samples, n_columns), optional
        Clinical columns of any type, under unique names.
    expression : DataFrame, shape (n_samples, n_features), optional
        Measurements of many features.
    symbols : Index, shape (n_features,), optional
        The gene symbol of each feature.
    """

    samples: pd.Index
    patient_ids: tuple[pd.Index, ...] = ()
    follow_up: Floats | None = None
    marker: Floats | None = None
    other_columns: pd.DataFrame | None = None
    expression: pd.DataFrame | None = None
    symbols: pd.Index | None = None

    def __len__(self) -> int:
        return len(self.samples)

    def take(self, rows: Ints) -> Self:
        """Select samples by position."""
        names = ("samples", "follow_up", "marker", "other_columns", "expression")
        by_sample = {name: part.take(rows) for name in names if (part := getattr(self, name)) is not None}
        return replace(self, patient_ids=tuple(ids[rows] for ids in self.patient_ids), **by_sample)

    def without(self, is_excluded: Flags) -> Self:
        return self.take(np.flatnonzero(~is_excluded)) if is_excluded.any() else self

    def with_clinical(self, table: pd.DataFrame, patient: Hashable | None, follow_up: Floats | None) -> Self:
        """Add the patient ids and the follow-up from a clinical table that has the same samples in the same order."""
        return replace(self, patient_ids=read_patient_ids(table, patient), follow_up=follow_up)


def read_patient_ids(
    table: pd.DataFrame, patient: Hashable | None, rows: Ints | slice = slice(None)
) -> tuple[pd.Index, ...]:
    """The ids in the column `patient` or, by default, in each column that may hold ids. A yes/no column holds none."""
    columns = (column.iloc[rows] for column in patient_id_columns(table, None if patient == EACH_ROW else patient))
    return tuple(patient_ids(column) for column in columns if column.nunique() > 2)


def as_numbers(frame: pd.DataFrame) -> Floats:
    """The cells as floats, with NaN for text."""
    if not all(map(is_real_dtype, frame.dtypes)):
        frame = frame.apply(pd.to_numeric, errors="coerce")
    return frame.to_numpy(dtype=float, na_value=np.nan)


def positions_in(known: pd.Index, wanted: pd.Index) -> Ints:
    """The last position in `known` of each wanted label, or -1."""
    positions = {label: position for position, label in enumerate(known.tolist())}
    return np.array([positions.get(label, -1) for label in wanted.tolist()], dtype=np.int64)
