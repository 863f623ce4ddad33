"""The X-tile tab: the pinned signature's score, cut against an outcome."""

import threading
from dataclasses import replace

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.parallel import OnProgress
from xtile_widget.data.columns import as_spelled
from xtile_widget.widgets.app.recipe_page import RecipePage, Request, Tables
from xtile_widget.widgets.common.parts import note, on_change, row, set_visible
from xtile_widget.widgets.cut.slot import CutSlot, searched
from xtile_widget.widgets.forms.outcome import OutcomeForm
from xtile_widget.widgets.forms.two_files import TwoFiles
from xtile_widget.widgets.signature.tabs import Pinned
from xtile_widget.work.analysis import Analysis
from xtile_widget.work.discovery import LoggedFindings
from xtile_widget.work.log import Log
from xtile_widget.work.recipes import CutRecipe
from xtile_widget.work.saving import SavedWork

_HELP = (
    "Cut the pinned signature's score against survival. Only a separate cohort, on the same platform, can test it; "
    "on the training patients the picture is descriptive."
)


class ScorePage(RecipePage):
    action = "Send to X-tile"
    pinned: Pinned

    def __init__(self, lock: threading.RLock) -> None:
        super().__init__(lock)
        self._training: pd.DataFrame | None = None
        self._found: LoggedFindings | None = None
        self._offered: tuple[pd.DataFrame | None, CutRecipe | None] = None, None
        self.patients = ipw.Dropdown(options=["the training patients", "a separate cohort"], description="Score")
        self.form = OutcomeForm(self.changes, [], [self.run_button])
        self.files, self.slot = TwoFiles(lock, self._follow_patients, self.changes), CutSlot(self.form.limits)
        self.slot.remove_class("xt-slot")  # The page's result is the slot that comes and goes.
        self.result.children = [self.slot]
        self.lay_out(ipw.HTML(note(_HELP)), row(self.patients), self.files, self.form)
        on_change(self.patients, self._follow_patients)
        self.form.limits.on_choose(self._follow_limits)

    def load(self, training: pd.DataFrame | None) -> None:
        """`training` is the clinical table of the discovery, if there is one."""
        self._training = training
        if training is None:
            self.patients.index = 1
        set_visible(self.patients, training is not None)
        self._follow_patients()

    def pin(self, pinned: Pinned) -> None:
        """Another score, so whatever was cut or is being cut goes."""
        self.pinned, self._shown, self._running = pinned, None, None
        self.task.cancel()
        self._found = pinned.found
        self._follow_patients()

    def tables(self) -> Tables:
        if self.patients.index:
            return self.files.tables()
        return {"table": self._training, "expression": None}

    def recipe(self) -> CutRecipe:
        is_joined = self.patients.index and self.files.expression.table is not None
        return CutRecipe(sample_id=self.files.id.chosen if is_joined else None, **self.form.options())

    def compute(self, request: Request, log: Log, report: OnProgress) -> Analysis:
        assert isinstance(request.recipe, CutRecipe)
        (found, cell), tables = self.pinned, request.tables
        return searched(found.analysis(Analysis, request.recipe, tables["table"], tables["expression"], cell))

    def show(self, result: Analysis, saved: SavedWork | None) -> ipw.Widget:
        self.files.hide_previews()
        self.slot.show(result)
        return self.slot

    def reveal(self, error: Exception) -> None:
        self.form.reveal(error)

    def shown_recipe(self) -> CutRecipe | None:
        """The limits are live, so they are the explorer's."""
        if self._shown is None or self.slot.explorer is None:
            return None
        assert isinstance(self._shown.recipe, CutRecipe)
        shown = self.slot.explorer.analysis.recipe
        return replace(self._shown.recipe, min_group=shown.min_group, min_events=shown.min_events)

    def _follow_limits(self) -> None:
        with self._lock:
            request, shown, explorer = self.request, self.shown_recipe(), self.slot.explorer
            if request and shown and explorer and self._shown:
                limits = {name: getattr(request.recipe, name) for name in ("min_group", "min_events")}
                if request.is_same(Request(self._shown.tables, replace(shown, **limits))):
                    explorer.set_limits(**limits)
            self.follow_form()

    def _follow_patients(self) -> None:
        table = self.files.clinical.table if self.patients.index else self._training
        set_visible(self.files, bool(self.patients.index))
        set_visible(self.form, table is not None)
        if table is not None and self._found is not None:
            endpoint = _endpoint(self._found, table)
            if table is not self._offered[0] or endpoint != self._offered[1]:
                self._offered = table, endpoint
                self.form.load(table, endpoint)
        self.follow_form()


def _endpoint(found: LoggedFindings, table: pd.DataFrame) -> CutRecipe | None:
    """The discovery's, if the table has its columns. The form then suggests none of its own."""
    options = found.endpoint(table)
    for attempt in (options, options | {"adjust_for": ()}) if options else ():
        recipe = CutRecipe(**attempt)
        derived = {formula.name for formula in recipe.derive}
        if all(name is None or name in derived or as_spelled(table, name) in table for name in recipe.columns):
            return recipe
    return None
