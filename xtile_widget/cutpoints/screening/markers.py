"""The markers of a screen, read a few columns at a time so that a memory-mapped matrix is never copied whole."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Flags, Floats, Ints
from xtile_widget.core.decimals import round_to_decimals
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.messages import Private
from xtile_widget.cutpoints.cohort import Cohort
from xtile_widget.cutpoints.options import CutOptions
from xtile_widget.cutpoints.reading import read_patient_table, refuse_marker_as_outcome
from xtile_widget.cutpoints.scale import Scale
from xtile_widget.data.columns import get_column, is_real_dtype, read_numbers, read_ordered
from xtile_widget.data.preparing import Prepared
from xtile_widget.data.samples.copies import as_levels, find_copies
from xtile_widget.data.samples.counts import find_depths
from xtile_widget.data.samples.expression import align_expression, check_frame, select_features
from xtile_widget.data.samples.repeats import refuse_repeated_patients
from xtile_widget.data.samples.spellings import has_ids
from xtile_widget.data.snapshots import check_unchanged, snapshot
from xtile_widget.data.values.cells import read_cell
from xtile_widget.data.values.measured import FROM_MATRIX
from xtile_widget.data.values.parsing import ParsedColumn

MOST_MARKERS = 2_000_000


class Markers:
    """Markers are numbered by their place in `names`. Reading fills in `unreadable` and the ordinal `scales`."""

    def __init__(
        self,
        expression: pd.DataFrame | None,
        prepared: Prepared,
        features: Iterable[Hashable] | None,
        options: CutOptions,
        counts: str = "auto",
    ) -> None:
        """Without `expression`, the markers are the `features` of `table`."""
        table, outcome_columns = prepared.table, options.model_columns
        if expression is None:
            aligned = select_features(table, features, outcome_columns)
            genes, self._clinical = aligned.columns, table
            self._snapshot = prepared.whole
        else:
            check_frame(table)
            check_frame(expression)
            expression = snapshot(expression, holds_matrix=True)
            aligned = align_expression(expression, table.index, excluded=prepared.excluded_ids)
            if aligned.frame is not expression:  # It was transposed, and each marker needs a checksum of its own.
                aligned = aligned._replace(frame=snapshot(aligned.frame, holds_matrix=True))
            genes, self._snapshot = aligned.columns, aligned.frame
            if features is not None:
                aligned = aligned._replace(columns=select_features(aligned.frame, features).columns)
            self._clinical = table.iloc[aligned.clinical_rows]
        if aligned.columns.size > MOST_MARKERS:
            raise InputError(f"There are {aligned.columns.size:,} markers; the limit is {MOST_MARKERS:,}.")
        self._aligned, self._is_one_table = aligned, expression is None
        self.expression = expression
        self.names = aligned.frame.columns[aligned.columns]

        matched = replace(prepared, table=self._clinical, rows=prepared.rows[aligned.clinical_rows])
        read, self._covariates = read_patient_table(matched, options, {})
        refuse_repeated_patients(self._clinical, read.patients.row, options.patient, read.patients.response)
        patients = read.patients.take(np.argsort(read.patients.sort_key(), kind="stable"))
        self.patient_table = replace(read, patients=patients)
        self.prepared, self.options, self.outcome = prepared, options, read.outcome
        self.criterion = read.outcome.criterion(patients, None)
        if self._covariates.may_be_splines:
            self.criterion.for_incomplete = self._covariates.criterion
        self.outcome.refuse_uninformative(self.criterion)
        self._depths = find_depths(aligned.frame, genes[~aligned.frame.columns[genes].isin(outcome_columns)], counts)
        self.scale_notes = () if self._depths is None else (self._depths.note,)
        self.notes = (*self.patient_table.description, *aligned.notes, *self.scale_notes)

        self._rows = aligned.rows[patients.row]
        kinds, dtypes = pd.factorize(aligned.frame.dtypes.to_numpy()[aligned.columns])
        self._is_numeric = np.array([is_real_dtype(dtype) for dtype in dtypes])[kinds] & ~self.names.isin(
            outcome_columns
        )
        named = [name for name in (*options.time, options.event, options.outcome) if name is not None]
        self._outcomes = [
            (name, as_levels(get_column(self._clinical, name, "outcome"))[patients.row]) for name in named
        ]
        self._outcomes += [(named[0], patients.response), (named[-1], self.criterion.event.astype(float))]
        if expression is None:
            self._is_numeric &= ~self.names.isin(list(prepared.feature_errors))
        listed_cells = [read_cell(entry) for entry in options.missing if expression is not None]
        self._codes = [cell.value for cell in listed_cells if cell.kind == "number"]
        if self._codes:
            self.notes += (f"In the markers, any {' or '.join(map(quote, self._codes))} was treated as missing.",)
        self.unreadable: dict[int, str] = {}
        self.scales: dict[int, Scale] = {}

    def read(self, markers: Ints) -> Floats:
        """Values of shape (n_markers, n_patients). A marker that is unreadable, or is the outcome, is all missing."""
        frame, columns, is_numeric = self._aligned.frame, self._aligned.columns[markers], self._is_numeric[markers]
        check_unchanged(self._snapshot, columns)
        numeric = columns[is_numeric]
        is_run = numeric.size > 0 and bool((np.diff(numeric) == 1).all())
        values = frame.iloc[:, slice(numeric[0], numeric[-1] + 1) if is_run else numeric].to_numpy(
            float, na_value=np.nan
        )
        block = np.full((markers.size, self._rows.size), np.nan)
        block[is_numeric] = values.T.take(self._rows, axis=1)
        if self._codes:
            block[np.isin(block, [*self._codes, *np.array(self._codes, np.float32)])] = np.nan
        for place in np.flatnonzero(~is_numeric | np.isinf(block).any(axis=1)).tolist():
            block[place] = self._read_checked(int(markers[place]))
        for name, outcome in self._outcomes:
            for place in np.flatnonzero(find_copies(block, outcome)).tolist():
                self.unreadable[int(markers[place])] = f"It is the outcome {quote(name)} under another name."
                block[place] = np.nan
        return block if self._depths is None else self._depths.normalise(block, self._rows)

    def scale_of(self, marker: int) -> Scale:
        """The scale of a marker that has been read."""
        return self.scales.get(marker) or Scale(str(self.names[marker]))

    def cohort_of(self, values: Floats, scale: Scale) -> Cohort:
        """The patients who have a value in one row of what `read` gave."""
        has_value = ~np.isnan(values)
        outcome, patients = self.outcome, self.criterion.patients.take(has_value)
        if self._covariates.may_be_splines and has_value.any() and not has_value.all():
            outcome, patients, _ = self._covariates.added_to(patients)
        table = replace(self.patient_table, outcome=outcome, patients=patients, lacking={}, notes=())
        cohort = Cohort.of(table, scale, round_to_decimals(values[has_value]))
        if has_value.all() and not outcome.tests_interaction:  # Only that null model depends on the marker.
            vars(cohort)["criterion"] = self.criterion
        return cohort

    def name_patients(self, chosen: Flags) -> Private:
        """The `chosen` patients, by id or else by their row in the table, counted from 1."""
        rows = np.sort(self.criterion.patients.row[chosen])
        if has_ids(self._clinical.index):
            return Private(", ".join(map(quote, self._clinical.index[rows])))
        return Private(f"the data's rows {', '.join(map(str, self.patient_table.prepared.rows[rows] + 1))}")

    def table_for(self, marker: int) -> pd.DataFrame:
        """The clinical table with this one marker, as `XTile` takes it."""
        aligned, name, whole = self._aligned, self.names[marker], self.prepared.whole
        check_unchanged(self._snapshot, aligned.columns[[marker]])
        column = aligned.frame.iloc[:, aligned.columns[marker]]
        if self._depths is not None:
            counts = read_numbers(column, "marker")
            column = pd.Series(self._depths.normalise(counts, np.arange(counts.size)))
        elif self._is_one_table:
            return whole
        # Patients outside the subgroup stay in the table, so that the recipe is applied to it as to any other.
        sources = np.full(len(whole), -1)
        sources[self.patient_table.prepared.rows] = aligned.rows
        table = whole.loc[:, whole.columns != name].copy()
        table.insert(0, name, column.array.take(sources, allow_fill=True))
        table.attrs[FROM_MATRIX] = name
        return table

    def _read_checked(self, marker: int) -> Floats | float:
        aligned, name = self._aligned, self.names[marker]
        try:
            refuse_marker_as_outcome(name, self.options)
            column = aligned.frame.iloc[:, aligned.columns[marker]].iloc[self._rows]
            if not self._is_one_table:
                measure = ParsedColumn(column, "marker", self.options, may_hold_codes=False)
                measure.check()
                column = measure.column
            elif name in self.prepared.feature_errors:
                raise InputError(self.prepared.feature_errors[name])
            numbers = read_ordered(column, "marker")
        except InputError as error:
            self.unreadable[marker] = error.message
            return np.nan
        if numbers.labels:
            self.scales[marker] = Scale.of(name, numbers)
        return numbers.values
