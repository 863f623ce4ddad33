"""From a table to the X-tile explorer."""

import threading
from dataclasses import replace
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.options import Options
from xtile_widget.core.parallel import OnProgress
from xtile_widget.cutpoints.division import Division
from xtile_widget.data.columns import as_spelled
from xtile_widget.examples import example
from xtile_widget.widgets.app.recipe_page import EXAMPLE, RecipePage, Request, Tables
from xtile_widget.widgets.common.parts import button, on_change, row, styled
from xtile_widget.widgets.common.transfer import Upload
from xtile_widget.widgets.common.voice import LABELS
from xtile_widget.widgets.cut.explorer import CutExplorer
from xtile_widget.widgets.cut.slot import searched
from xtile_widget.widgets.forms.choices import Choice, entries_in, required, with_point
from xtile_widget.widgets.forms.file_picker import FilePicker
from xtile_widget.widgets.forms.outcome import OutcomeForm
from xtile_widget.widgets.guidance import terms
from xtile_widget.work.analysis import Analysis
from xtile_widget.work.log import Log
from xtile_widget.work.marker import Cuts
from xtile_widget.work.recipes import CutRecipe
from xtile_widget.work.saving import SavedWork


class CutPage(RecipePage):
    action = "Explore"
    purpose = "Find where to cut one marker, and whether the difference between its groups is real."
    form_terms = terms.CUT_FORM

    def __init__(self, lock: threading.RLock) -> None:
        super().__init__(lock)
        self.explorer: CutExplorer | None = None
        self._table: pd.DataFrame | None = None
        self._saved_cuts: Division | None = None
        self._descriptive: str | None = None  # Only saved work brings one.
        self.picker = FilePicker(lock, "Table", self._take_table, button("Example", self.open_example))
        self.marker = Choice(LABELS["marker"], on_choose=self._follow_marker)
        self.fixed = styled(
            ipw.Text(description="Cuts fixed in advance", placeholder="such as 50, or 10; 100"), "xt-wide"
        )
        self.saved_cuts = Upload("Saved cut-points (prespecified)", self._take_saved_cuts)
        self.form = OutcomeForm(self.changes, self.marker)
        self.form.more.add(row(self.fixed, self.saved_cuts))
        self.lay_out([self.picker], self.form, [self.picker])
        self.form.rows.values.listeners.append(lambda: self._offer_markers(self.marker.chosen))
        self.form.limits.on_choose(self._follow_limits)
        on_change(self.fixed, self._forget_saved_cuts)

    def open_example(self) -> None:
        with self._lock:
            self.picker.use(EXAMPLE, example())
            if not self.task.is_running:
                self.fill(CutRecipe(marker="pgr", time=("rfstime",), event="status", time_unit="days"))
                self.run()

    def tables(self) -> Tables:
        if self.picker.table is None:
            raise InputError("Add a table first, and answer any question about it.")
        return {"table": self.picker.table}

    def recipe(self) -> CutRecipe:
        return CutRecipe(marker=required(self.marker), descriptive=self._descriptive, **self.form.options())

    def shown_recipe(self) -> Options | None:
        return self.explorer and self.explorer.analysis.recipe

    def fill(self, recipe: Options) -> None:
        assert isinstance(recipe, CutRecipe)
        table = self.picker.table
        self._descriptive = recipe.descriptive
        self.form.load(table, recipe)
        self._offer_markers(recipe.marker)

    def compute(self, request: Request, log: Log, report: OnProgress) -> Analysis:
        assert isinstance(request.recipe, CutRecipe)
        return searched(Analysis.of(request.tables["table"], request.recipe, log))

    def recompute(self, saved: SavedWork, tables: Tables, report: OnProgress) -> Analysis:
        return searched(Analysis.reopened(saved, tables["table"]))

    def show(self, result: Analysis, saved: SavedWork | None) -> ipw.Widget:
        cuts = None if saved else self._opening_cuts(result)
        if self.explorer is None:
            self.explorer = CutExplorer(result, cuts, self.form.limits)
        else:
            self.explorer.load(result, cuts)
        self.picker.show_details.value, self.form.follow_up.hint.value = False, ""
        return self.explorer

    def reveal(self, error: Exception) -> None:
        self.form.reveal(error)

    def _opening_cuts(self, analysis: Analysis) -> Cuts:
        """Those fixed in advance or else the best, with as many cuts as the user last had."""
        if self._saved_cuts is not None:
            return analysis.prespecified(self._saved_cuts)
        if typed := [with_point(cut) for cut in entries_in(self.fixed)]:
            return analysis.prespecified(*typed)
        return min(len(self.explorer.cuts) if self.explorer else 2, analysis.most_cuts)

    def _offer_markers(self, chosen: object) -> None:
        """The table's columns and the derived ones."""
        table = self.form.rows.values.table
        self.marker.offer_columns(table, as_spelled(table, chosen), every=True)

    def _take_table(self) -> None:
        table = self.picker.table
        self.steps.show_form(table is not None)
        if table is not None and table is not self._table:
            kept, self._table = self.choices_to_keep(self._table, table), table
            if kept is None:
                self._descriptive, self.fixed.value = None, ""
                self.form.load(table)
                self._offer_markers(self.marker.chosen)
            else:
                self.fill(kept)
        self.follow_files()

    def _take_saved_cuts(self, name: str, content: bytes) -> None:
        with self._lock, self.task.alert.catching():
            division, table = Division.load(content), self.picker.table
            values = self.form.rows.values
            if table is not None and not values.is_used:
                values.load(table, division.scale.steps)
                self.form.more.open_if(values.is_used)
            if table is not None and as_spelled(values.table, division.marker) in values.table.columns:
                self._offer_markers(division.marker)
            self.fixed.value = "; ".join(map(str, division.cuts))
            self._saved_cuts, self.saved_cuts.file_name = division, name
            self.run()

    def _forget_saved_cuts(self) -> None:
        self._saved_cuts, self.saved_cuts.file_name = None, ""

    def _follow_marker(self) -> None:
        with self._lock:
            self.fixed.value, self.form.fitted_on.value = "", ""
            self.follow_form()
            if self._shown is not None and self._shown.tables["table"] is self.picker.table and self.request:
                self.run()

    def _follow_limits(self) -> None:
        """The explorer follows at once if the limits are all that has changed."""
        with self._lock:
            request, shown = self.request, self.shown_recipe()
            if request and shown and self._shown and self.explorer and not self.task.is_running:
                limits: dict[str, Any] = {name: getattr(request.recipe, name) for name in ("min_group", "min_events")}
                if request.is_same(Request(self._shown.tables, replace(shown, **limits))):
                    self.explorer.set_limits(**limits)
            self.follow_form()
