"""From a table to the X-tile explorer."""

import threading
from collections.abc import Hashable
from typing import Any, cast

import pandas as pd

from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.cutpoints.division import Division
from xtile_widget.data.columns import as_spelled
from xtile_widget.examples import example
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import button, on_change
from xtile_widget.widgets.common.recipe_page import EXAMPLE
from xtile_widget.widgets.cut.page import CutPointPage
from xtile_widget.widgets.forms.choices import Choice, entries_in, required
from xtile_widget.widgets.forms.cut_points import PRESPECIFIED
from xtile_widget.widgets.pickers.document import DocumentPicker
from xtile_widget.widgets.pickers.table import FilePicker
from xtile_widget.widgets.variables.statements import Statements
from xtile_widget.work.base import Request
from xtile_widget.work.cut.analysis import Analysis
from xtile_widget.work.fingerprints import Tables
from xtile_widget.work.log import Log
from xtile_widget.work.recipes import CutRecipe
from xtile_widget.work.saving import SavedWork


class CutPage(CutPointPage):
    action = "Explore"
    purpose = "Find where to cut one marker, and whether the difference between its groups is real."
    work_type = Analysis

    def __init__(self, lock: threading.RLock) -> None:
        self.marker = Choice(LABELS["marker"], on_choose=self._follow_marker)
        self._typed: dict[Hashable, tuple[str, tuple[Any, ...]]] = {}  # Each marker's rule and typed cut-points.
        super().__init__(lock, self.marker)
        self._descriptive: str | None = None  # Only saved work has a reason for giving no P value.
        self.picker = FilePicker(lock, "Table", self.follow_files, button("Example", self.open_example))
        self.saved_cuts = DocumentPicker(lock, "Saved cut-points (prespecified)", Division.load, self._take_saved_cuts)
        self.form.more.add(self.saved_cuts)
        self.lay_out([self.picker], self.form, [self.picker])
        self.form.sheet.listeners.append(lambda: self._offer_markers(self.marker.chosen))
        self.changes.listeners.insert(0, self._keep_saved_cuts_true)
        self.changes.listeners.append(self._remember_typed_cuts)
        on_change(self.form.question, self._keep_only_prespecified)

    def open_example(self) -> None:
        with self._lock:
            self.picker.use(EXAMPLE, table := example())
            if not self.task.is_running:
                self.load(table, CutRecipe(marker="pgr", time=("rfstime",), event="status", time_unit="days"))
                self.run()

    @property
    def table(self) -> pd.DataFrame | None:
        return self.picker.table

    def tables(self) -> Tables:
        return {"table": self.picker.checked_table(), "cut-points": self.saved_cuts.checked_value()}

    def recipe(self) -> CutRecipe:
        return CutRecipe(marker=required(self.marker), descriptive=self._descriptive, **self.form.options())

    def load(self, table: pd.DataFrame, recipe: CutRecipe | None = None) -> None:
        with self.changes.together():
            self._descriptive = recipe.descriptive if recipe else None
            if recipe is None:
                self._typed.clear()
            self._keep_only_prespecified()
            super().load(table, recipe)
            self._offer_markers(recipe.marker if recipe else self.marker.chosen)
            if recipe is None:
                self.saved_cuts.reset()

    def keep_for(self, table: pd.DataFrame) -> list[str]:
        self._keep_only_prespecified()
        if self.saved_cuts.value is None:
            self.saved_cuts.reset()
        dropped = super().keep_for(table)
        if self.marker.chosen is None:
            self.form.fields["fitted_on"].chosen, self._descriptive = None, None
            if self.cut_points.is_typed:
                self.cut_points.fill()
        return dropped

    def reopen(self, saved: SavedWork) -> None:
        with self._lock, self.changes.together():
            self._typed.clear()
            self.saved_cuts.reset()
            self.cut_points.fill()
        super().reopen(saved)

    def analyse(self, request: Request, log: Log, report: OnProgress) -> Analysis:
        return Analysis.run(cast(CutRecipe, request.recipe), request.tables, report, log)

    def _offer_markers(self, chosen: object) -> None:
        """The table's columns and the derived ones."""
        self.marker.offer_columns(self.form.table, chosen, every=True)

    def _take_saved_cuts(self) -> None:
        division, table, sheet = self.saved_cuts.value, self.picker.table, self.form.sheet
        with self.changes.together():
            if division is None or table is None:
                return
            if sheet.stated == Statements():
                sheet.state(Statements.of(division.scale.steps))
            if as_spelled(sheet.table, division.marker) in sheet.table.columns:
                self._offer_markers(division.marker)
            self.cut_points.fill(PRESPECIFIED, division.cuts)
        self.run()

    def _keep_saved_cuts_true(self) -> None:
        """The file is named only while the form has its cut-points."""
        if (division := self.saved_cuts.value) is not None and not self.cut_points.shows(PRESPECIFIED, division.cuts):
            self.saved_cuts.reset()

    def _keep_only_prespecified(self) -> None:
        self._typed = {marker: typed for marker, typed in self._typed.items() if typed[0] == PRESPECIFIED}

    def _remember_typed_cuts(self) -> None:
        self._typed.pop(self.marker.chosen, None)
        if self.cut_points.is_typed and entries_in(self.cut_points.cuts):
            self._typed[self.marker.chosen] = self.cut_points.rule.value, self.cut_points.typed_cuts()

    def _follow_marker(self) -> None:
        """A result that is on show follows the marker at once, with any cut-points that were typed for that marker."""
        with self._lock:
            with self.changes.together():
                self.form.fields["fitted_on"].chosen = None
                self.forget_selected_cuts()
                self.cut_points.fill(*self._typed.get(self.marker.chosen, (self.cut_points.rule.value,)))
            if self._shown is not None and self._shown.tables["table"] is self.picker.table and self.request:
                self.run()
