"""The patients of one marker's analysis, in an order that does not depend on the order of the table's rows."""

from collections.abc import Hashable
from copy import copy
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.decimals import round_to_decimals
from xtile_widget.core.errors import InputError
from xtile_widget.core.statuses import COMPETING
from xtile_widget.cutpoints.engine.criterion import Criterion
from xtile_widget.cutpoints.groups import MarkerData
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.reading import PatientTable, read_patient_table, refuse_marker_as_outcome
from xtile_widget.cutpoints.scale import Scale
from xtile_widget.data.columns import get_column, read_ordered
from xtile_widget.data.fingerprints import CohortFingerprint, places_in
from xtile_widget.data.preparing import Prepared
from xtile_widget.data.samples.repeats import refuse_repeated_patients
from xtile_widget.data.values.restating import refuse_unordered

_PATIENTS_IN_A_BIN = 16


@dataclass(frozen=True, eq=False, kw_only=True)
class Cohort(PatientTable, MarkerData):
    """Patients with their outcome and one marker."""

    @classmethod
    def of(cls, table: PatientTable, scale: Scale, marker: Floats) -> "Cohort":
        """Add a marker, which has a value for each of the table's patients, and sort the patients."""
        values, ranks = np.unique(marker, return_inverse=True)
        order = table.order_with(ranks, values.size)
        shared = {field.name: getattr(table, field.name) for field in fields(PatientTable)}
        shared["patients"] = table.patients.take(order)
        return cls(**shared, scale=scale, values=values, ranks=ranks[order].astype(np.int32))

    @cached_property
    def criterion(self) -> Criterion:
        return self.outcome.criterion(self.patients, self.marker)

    def identities(self, patients: int) -> list[tuple[Floats, ...]]:
        """Three keys by which patients can be recognised again, for comparison with a cohort of so many `patients`.

        The first is the marker with the response, and the second is the position in this very table. The third is the
        marker with the status and the percentile of the response, which survives a change of unit and the loss of some
        rows.
        """
        places, response = places_in(self.prepared.whole, self.scale.name), self.patients.response
        rising = response[self.by_response]
        percentiles = np.empty(self.n)
        percentiles[self.by_response] = np.maximum.accumulate(np.arange(self.n) * np.append(0, np.diff(rising) != 0))
        bins = np.floor(percentiles / self.n * (1 + patients // _PATIENTS_IN_A_BIN))
        return [
            (self.marker, response),
            (places[self.rows],),
            (self.marker, bins * (COMPETING + 1) + self.patients.status),
        ]

    @cached_property
    def fingerprints(self) -> tuple[CohortFingerprint, ...]:
        return tuple(CohortFingerprint.of(*columns) for columns in self.identities(self.n))

    def overlaps(self, fingerprints: tuple[CohortFingerprint, ...]) -> bool:
        """Whether many of these patients match the fingerprints of another cohort."""
        pairs = zip(fingerprints, self.identities(fingerprints[0].rows) if fingerprints else (), strict=False)
        return any(fingerprint.overlaps(*columns) for fingerprint, columns in pairs)

    @cached_property
    def events_below(self) -> Ints:
        return self.sum_below(self.criterion.event).astype(np.int64)

    def refuse_uninformative(self) -> None:
        """Refuse patients whose outcomes leave nothing to compare, and say which set they are."""
        try:
            self.outcome.refuse_uninformative(self.criterion)
        except InputError as error:
            raise error.after(f"In the {self.name}: " if self.name else "") from None

    def named(self, name: str) -> "Cohort":
        """The same patients under a name. The null model is shared, and is not fitted again."""
        other = copy(self)
        vars(other).update(name=name)
        vars(other).pop("description", None)
        return other

    def subset(self, chosen: Flags) -> "Cohort":
        used, ranks = np.unique(self.ranks[chosen], return_inverse=True)
        patients = self.patients.take(chosen)
        return replace(self, patients=patients, values=self.values[used], ranks=ranks.astype(np.int32), lacking={})

    def adjusted_for(self, terms: pd.DataFrame) -> "Cohort":
        """The same patients, with some functions of the marker in the null model."""
        added = self.outcome.marker_terms(self.patients, terms).add_prefix("adjustment for ")
        patients = self.patients._replace(terms=np.column_stack([self.patients.terms, added]))
        return replace(
            self, patients=patients, outcome=replace(self.outcome, term_names=(*self.outcome.term_names, *added))
        )

    def with_options(self, options: CutOptions) -> "Cohort":
        """The same patients under other limits on the groups."""
        return replace(self, outcome=replace(self.outcome, options=options))


def read_cohort(prepared: Prepared, marker: Hashable, options: CutOptions) -> Cohort:
    """Read and check the complete cases of a prepared table."""
    column = get_column(prepared.table, marker, "marker")
    refuse_marker_as_outcome(column.name, options)
    scale, values = read_marker(prepared, column.name, options)
    return cohort_from_marker(prepared, options, column.name, scale, values)


def read_marker(prepared: Prepared, name: Hashable, options: CutOptions) -> tuple[Scale, Floats]:
    column = get_column(prepared.table, name, "marker")
    refuse_unordered(column)
    numbers = read_ordered(column, "marker")
    scale = Scale.of(column.name, numbers, prepared.units.get(column.name, ""), options, prepared.label_of(column.name))
    return scale, round_to_decimals(numbers.values)


def cohort_from_marker(prepared: Prepared, options: CutOptions, name: Hashable, scale: Scale, marker: Floats) -> Cohort:
    """The complete cases, given the value of the marker in every row of the prepared table."""
    table, _ = read_patient_table(prepared, options, {"marker": np.isnan(marker)}, marker)
    cohort = Cohort.of(table, scale, marker[table.patients.row])
    refuse_repeated_patients(prepared.table, cohort.patients.row, options.patient, cohort.patients.response, name)
    cohort.refuse_uninformative()
    return cohort
