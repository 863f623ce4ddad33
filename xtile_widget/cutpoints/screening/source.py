"""The markers of a screen, read a few columns at a time so that a memory-mapped matrix is never copied whole."""

from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from xtile_widget.core.arrays import Floats, Ints
from xtile_widget.core.columns import get_column, is_real_dtype, listed, read_ordered
from xtile_widget.core.copies import as_levels, find_copies
from xtile_widget.core.errors import InputError, quote
from xtile_widget.core.expression import align_expression, check_frame, select_features
from xtile_widget.core.ids import refuse_repeated_patients
from xtile_widget.cutpoints.cohort import (
    complete_rows,
    describe_patients,
    outcome_order,
    outcomes_of,
    refuse_marker_as_outcome,
    refuse_uninformative,
    scale_of,
)
from xtile_widget.cutpoints.endpoint import Settings, read_endpoint
from xtile_widget.cutpoints.scale import Scale
from xtile_widget.cutpoints.scores import score
from xtile_widget.cutpoints.screening.batch import Panel

MOST_MARKERS = 2_000_000


class Source:
    """Markers are numbered by their place in `names`. Reading fills in `unreadable` and the ordinal `scales`."""

    def __init__(
        self,
        expression: pd.DataFrame | None,
        table: pd.DataFrame,
        features: Iterable[Hashable] | None,
        settings: Settings,
    ) -> None:
        """Without `expression`, the markers are the `features` of `table`."""
        if expression is None:
            aligned = select_features(table, features, settings.columns)
            self._clinical = table.copy(deep=False)
        else:
            check_frame(table)
            aligned = align_expression(expression, table.index)
            if features is not None:
                aligned = aligned._replace(columns=select_features(aligned.frame, features).columns)
            self._clinical = table.iloc[aligned.clinical_rows]
        if aligned.columns.size > MOST_MARKERS:
            raise InputError(f"There are {aligned.columns.size:,} markers; the limit is {MOST_MARKERS:,}.")
        self._aligned, self._is_one_table = aligned._replace(frame=aligned.frame.copy(deep=False)), expression is None
        self.names = aligned.frame.columns[aligned.columns]

        reading = read_endpoint(self._clinical, settings)
        complete, left_out = complete_rows(reading.missing)
        refuse_repeated_patients(self._clinical, complete, settings.patient)
        patients = reading.patients.take(complete)
        keys = outcome_order(patients)
        order = np.argsort(keys, kind="stable")
        patients, self.endpoint = patients.take(order), reading.endpoint
        outcomes = outcomes_of(patients, self.endpoint)
        refuse_uninformative(outcomes, score(outcomes), self.endpoint)
        self.panel = Panel(outcomes, patients.stratum, np.searchsorted(keys[order], keys[order]))
        self.notes = (*describe_patients(patients, self.endpoint, left_out), *aligned.notes)

        self._rows = aligned.rows[patients.row]
        kinds, dtypes = pd.factorize(aligned.frame.dtypes.to_numpy()[aligned.columns])
        self._is_plain = np.array([is_real_dtype(dtype) for dtype in dtypes])[kinds] & ~self.names.isin(
            self.endpoint.settings.columns
        )
        used = self.endpoint.settings
        self._outcomes = [
            (name, as_levels(get_column(self._clinical, name, "outcome"))[patients.row])
            for name in (*listed(used.time), used.event, used.outcome)
            if name is not None
        ]
        if self.endpoint.is_survival:
            self._outcomes += [(listed(used.time)[0], outcomes.response), (used.event, outcomes.event.astype(float))]
        self.unreadable: dict[int, str] = {}
        self.scales: dict[int, Scale] = {}

    def read(self, markers: Ints) -> Floats:
        """Markers x the panel's patients. A marker that cannot be read, or is the outcome, is all missing."""
        frame, columns, is_plain = self._aligned.frame, self._aligned.columns[markers], self._is_plain[markers]
        plain = columns[is_plain]
        is_run = plain.size > 0 and bool((np.diff(plain) == 1).all())
        values = frame.iloc[:, slice(plain[0], plain[-1] + 1) if is_run else plain].to_numpy(float, na_value=np.nan)
        block = np.full((markers.size, self._rows.size), np.nan)
        block[is_plain] = values.T.take(self._rows, axis=1)
        for place in np.flatnonzero(~is_plain | np.isinf(block).any(axis=1)).tolist():
            block[place] = self._read_with_care(int(markers[place]))
        for name, outcome in self._outcomes:
            for place in np.flatnonzero(find_copies(block, outcome)).tolist():
                self.unreadable[int(markers[place])] = f"It is the outcome {quote(name)} under another name."
                block[place] = np.nan
        return block

    def table_for(self, marker: int) -> pd.DataFrame:
        """The clinical table with this one marker, as `XTile` takes it."""
        aligned, name = self._aligned, self.names[marker]
        kept = ~self._clinical.columns.isin(self.names if self._is_one_table else [name])
        table = self._clinical.loc[:, kept].copy()
        table.insert(0, name, aligned.frame.iloc[:, aligned.columns[marker]].array[aligned.rows])
        return table

    def _read_with_care(self, marker: int) -> Floats | float:
        aligned, name = self._aligned, self.names[marker]
        try:
            refuse_marker_as_outcome(name, self.endpoint.settings)
            numbers = read_ordered(aligned.frame.iloc[:, aligned.columns[marker]].iloc[self._rows], "marker")
        except InputError as error:
            self.unreadable[marker] = str(error)
            return np.nan
        if numbers.labels:
            self.scales[marker] = scale_of(name, numbers)
        return numbers.values
