"""The patients of one analysis, in an order that does not depend on the order of the table's rows."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.decimals import as_typed
from xtile_widget.core.statuses import COMPETING, EVENT
from xtile_widget.cutpoints.engine.criterion import Criterion
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.outcomes.base import Outcome
from xtile_widget.cutpoints.patients import Patients
from xtile_widget.cutpoints.reading import describe_patients, read_roster, refuse_marker_as_outcome
from xtile_widget.cutpoints.scale import Scale, round_cut
from xtile_widget.data.columns import get_column, read_ordered
from xtile_widget.data.preparing import Prepared
from xtile_widget.data.samples.repeats import refuse_repeated_patients
from xtile_widget.data.sketches import Sketch, places_in

_PATIENTS_IN_A_BIN = 16


@dataclass(frozen=True, eq=False)
class Cohort:
    """Patients sorted by stratum, response, status and marker. `values[ranks]` is the marker."""

    prepared: Prepared
    scale: Scale
    outcome: Outcome
    patients: Patients
    values: Floats
    ranks: Ints
    lacking: dict[str, Ints]  # The prepared rows that are left out, by the first part that each lacks.
    notes: tuple[str, ...]

    @property
    def n(self) -> int:
        return self.ranks.size

    @property
    def options(self) -> CutOptions:
        return self.outcome.options

    @property
    def left_out(self) -> dict[str, int]:
        return {part: rows.size for part, rows in self.lacking.items()}

    @cached_property
    def events(self) -> int:
        return int(np.count_nonzero(self.patients.status == EVENT))

    @cached_property
    def marker(self) -> Floats:
        return self.values[self.ranks]

    @cached_property
    def criterion(self) -> Criterion:
        return self.outcome.criterion(self.patients, self.marker)

    def identities(self, patients: int) -> list[tuple[Floats, ...]]:
        """Three ways to know patients again, for comparison with a cohort of so many.

        They are by marker and response; by position in this very table; and by marker, status and percentile of the
        response, which survive a change of its unit together with the loss of some rows.
        """
        places, response = places_in(self.prepared.whole, self.scale.name), self.patients.response
        rising = response[self.by_response]
        percentiles = np.empty(self.n)
        percentiles[self.by_response] = np.maximum.accumulate(np.arange(self.n) * np.append(0, np.diff(rising) != 0))
        bins = np.floor(percentiles / self.n * (1 + patients // _PATIENTS_IN_A_BIN))
        return [
            (self.marker, response),
            (places[self.prepared.rows[self.patients.row]],),
            (self.marker, bins * (COMPETING + 1) + self.patients.status),
        ]

    @cached_property
    def sketches(self) -> tuple[Sketch, ...]:
        return tuple(Sketch.of(*columns) for columns in self.identities(self.n))

    def overlaps(self, sketches: tuple[Sketch, ...]) -> bool:
        """Whether many of these patients are among those of another cohort's `sketches`."""
        pairs = zip(sketches, self.identities(sketches[0].rows) if sketches else (), strict=False)
        return any(sketch.overlaps(*columns) for sketch, columns in pairs)

    @cached_property
    def stratum_starts(self) -> Ints:
        return self.patients.stratum_starts()

    @cached_property
    def by_response(self) -> Ints | slice:
        """The order of time or outcome across all strata."""
        return slice(None) if self.stratum_starts.size == 2 else np.argsort(self.patients.response, kind="stable")

    @cached_property
    def patients_below(self) -> Ints:
        return self.sum_below(None)

    @cached_property
    def events_below(self) -> Ints:
        return self.sum_below(self.criterion.event).astype(np.int64)

    @cached_property
    def description(self) -> tuple[str, ...]:
        """How the table was read. Every result shows this."""
        return (*self.prepared.notes, *describe_patients(self.outcome, self.patients, self.left_out), *self.notes)

    def column(self, name: Hashable, role: str) -> pd.Series:
        """Another column of the table, for these patients in their order."""
        return self.prepared.column(name, role, self.patients.row)

    def sum_below(self, amounts: np.ndarray | None) -> np.ndarray:
        """For each cut, the sum of `amounts` below it."""
        return np.bincount(self.ranks + 1, amounts, self.values.size + 1).cumsum()

    def cut_value(self, cut: int) -> float:
        """The number for the cut that has `cut` distinct values below it."""
        return round_cut(self.values[cut - 1], self.values[cut])

    def cut_index(self, value: float) -> int:
        return int(np.searchsorted(self.values, value, side="right"))

    def subset(self, chosen: Flags) -> "Cohort":
        used, ranks = np.unique(self.ranks[chosen], return_inverse=True)
        patients = self.patients.take(chosen)
        return replace(self, patients=patients, values=self.values[used], ranks=ranks.astype(np.int32), lacking={})

    def adjusted_for(self, terms: pd.DataFrame) -> "Cohort":
        """The same patients, with some functions of the marker in the null model."""
        added = self.outcome.marker_terms(self.patients, terms).add_prefix("allowing for ")
        patients = self.patients._replace(terms=np.column_stack([self.patients.terms, added]))
        return replace(
            self, patients=patients, outcome=replace(self.outcome, term_names=(*self.outcome.term_names, *added))
        )

    def with_options(self, options: CutOptions) -> "Cohort":
        """The same patients under other limits."""
        return replace(self, outcome=replace(self.outcome, options=options))


def read_cohort(prepared: Prepared, marker: Hashable, options: CutOptions, scale: Scale | None = None) -> Cohort:
    """Read and check a cohort. A second cohort is read on the `scale` of the first."""
    column = get_column(prepared.table, marker, "marker")
    refuse_marker_as_outcome(column.name, options)
    unit = prepared.units.get(column.name, "")
    if scale is None:
        numbers = read_ordered(column, "marker")
        scale, typed = Scale.of(column.name, numbers, unit, options), as_typed(numbers.values)
    else:
        typed = scale.read_prepared(column, unit)
    roster = read_roster(prepared.table, options, {"marker": np.isnan(typed)}, typed)
    values, ranks = np.unique(typed[roster.patients.row], return_inverse=True)
    order = roster.patients.order_with(ranks, values.size)
    patients, ranks = roster.patients.take(order), ranks[order].astype(np.int32)
    cohort = Cohort(prepared, scale, roster.outcome, patients, values, ranks, roster.lacking, roster.notes)
    refuse_repeated_patients(prepared.table, patients.row, options.patient, patients.response, column.name)
    cohort.outcome.refuse_uninformative(cohort.criterion)
    return cohort
