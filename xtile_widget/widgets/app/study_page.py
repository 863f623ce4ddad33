"""From a table to a validated risk score."""

import threading
from dataclasses import replace

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.execution.parallel import OnProgress
from xtile_widget.examples import example
from xtile_widget.widgets.common.parts import button, on_change, set_visible, styled
from xtile_widget.widgets.common.recipe_page import EXAMPLE, RecipePage
from xtile_widget.widgets.guidance import terms
from xtile_widget.widgets.guidance.fold import fold_switch
from xtile_widget.widgets.pickers.table import FilePicker
from xtile_widget.widgets.study.applying import ApplyPane
from xtile_widget.widgets.study.explorer import StudyExplorer
from xtile_widget.widgets.study.form import StudyForm
from xtile_widget.widgets.variables.sheet import VariableSheet
from xtile_widget.widgets.variables.statements import Statements
from xtile_widget.work.base import Request
from xtile_widget.work.chosen_cuts import refuse_inspected_table
from xtile_widget.work.fingerprints import Tables
from xtile_widget.work.log import Log
from xtile_widget.work.recipes import StudyRecipe
from xtile_widget.work.saving import SavedWork
from xtile_widget.work.study import StudyWork


class StudyPage(RecipePage):
    """`first` is the picker of the first page, whose table can be taken over with what its sheet states."""

    action = "Build the score"
    purpose = "Cut several markers, combine them in a risk score, and test it in other patients."
    form_terms = terms.STUDY_FORM
    work_type, recipe_type = StudyWork, StudyRecipe

    def __init__(self, lock: threading.RLock, first: FilePicker, first_sheet: VariableSheet) -> None:
        super().__init__(lock)
        self.explorer: StudyExplorer | None = None
        self._first, self._first_sheet = first, first_sheet
        self.take_over = button("", self._take_over)
        self.picker = FilePicker(lock, "Table", self.follow_files, button("Example", self.open_example), self.take_over)
        self.form = StudyForm(lock, self.changes, self.follow_files)
        self.show_applying, self.applying = fold_switch("Apply a saved score to new patients"), ApplyPane(lock)
        self.lay_out(
            [self.picker, self.show_applying],
            self.form,
            [self.picker, self.form.split.second],
            self.form.split.matching,
        )
        self.steps.put_first(styled(self.applying, "xt-preview"))
        on_change(self.show_applying, lambda: set_visible(self.applying, self.show_applying.value))
        set_visible(self.applying, False)
        self.changes.listeners.append(self.offer_first_table)
        self.offer_first_table()

    def offer_first_table(self) -> None:
        table = self._first.table
        self.take_over.description = f"Use {self._first.name} from the first page"
        set_visible(self.take_over, table is not None and table is not self.table and self._first.name != EXAMPLE)

    def open_example(self) -> None:
        with self._lock:
            self.picker.use(EXAMPLE, example())
            if not self.task.is_running:
                follow_up = {"time": "rfstime", "event": "status", "time_unit": "days"}
                variables = {"markers": ["nodes", "pgr"], "covariates": ["hormone_therapy"], "compare_with": "grade"}
                self._rerun(StudyRecipe.from_mapping({**follow_up, **variables, "ratio": 0.7}))

    def reopen(self, saved: SavedWork) -> None:
        with self._lock:
            self.form.split.expect_second("validation" in saved.tables)
            super().reopen(saved)

    @property
    def table(self) -> pd.DataFrame | None:
        return self.picker.table

    def tables(self) -> Tables:
        return {"table": self.picker.checked_table(), "validation": self.form.split.second_table()}

    def recipe(self) -> StudyRecipe:
        return StudyRecipe(**self.form.options())

    def compute(self, request: Request, log: Log, report: OnProgress) -> StudyWork:
        study, before = super().compute(request, log, report), self.explorer and self.explorer.study
        # The log starts afresh with each table, but the form may keep cut-points that were selected on the last one.
        if before is not None and before.log is not log:
            refuse_inspected_table(study.sets, before.sets)
        return study

    def show(self, result: StudyWork, is_reopened: bool) -> ipw.Widget:
        if self.explorer is None:
            self.explorer = StudyExplorer(result, self._rerun)
        else:
            self.explorer.load(result)
        self.form.more.switch.value = False
        return self.explorer

    def _rerun(self, recipe: StudyRecipe) -> None:
        with self._lock:
            self.load(self.picker.checked_table(), recipe)
            self.run()

    def _take_over(self) -> None:
        with self._lock:
            if self._first.table is not None:
                self.picker.use(self._first.name, self._first.table)
                if self._first_sheet.stated != Statements():
                    self.form.sheet.state(replace(self._first_sheet.stated, confirm=(), alive_with_death=None))
