"""The pages that search many features: of an expression file, or some columns of one table."""

import threading
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.data.columns import as_spelled
from xtile_widget.examples import simulated_example
from xtile_widget.widgets.common.parts import button, note, row, set_visible
from xtile_widget.widgets.common.recipe_page import SIMULATED_GENES, SIMULATED_PATIENTS, RecipePage
from xtile_widget.widgets.common.voice import LABELS
from xtile_widget.widgets.forms.form import Form
from xtile_widget.widgets.forms.outcome import OutcomeForm
from xtile_widget.widgets.forms.two_files import TwoFiles
from xtile_widget.widgets.guidance import terms
from xtile_widget.work.recipes import ScreenRecipe
from xtile_widget.work.screening import Screening
from xtile_widget.work.stamps import Tables


class ExpressionPage(RecipePage):
    """Gene symbols change no number, so they are not part of the request. The result on show always has them."""

    explorer: Any = None

    def set_up(self, form: Form) -> None:
        self._searched: tuple[Any, ...] = ()  # Of an expression file's features, those that saved work names.
        example = button("Simulated example", self.open_example)
        self.files = TwoFiles(self._lock, self.follow_files, self.changes, example)
        self.features = ipw.SelectMultiple(description=LABELS["features"], rows=5)
        hint = note("With no expression file, choose columns of this table. Hold Shift, Ctrl or ⌘ for several.")
        self._features_row = row(self.features, ipw.HTML(hint))
        self.changes.watch(self.features)
        self.lay_out([self.files, self._features_row], form, self.files.pickers)
        self.follow_files()

    def open_example(self) -> None:
        expression, table = simulated_example()
        with self._lock:
            self.files.expression.use(SIMULATED_GENES, expression)
            self.files.clinical.use(SIMULATED_PATIENTS, table)

    @property
    def table(self) -> pd.DataFrame | None:
        return self.files.clinical.table

    def tables(self) -> Tables:
        return self.files.tables()

    def file_options(self) -> dict[str, Any]:
        if self.files.expression.table is not None:
            return self.files.options() | {"features": self._searched}
        if not self.features.value:
            raise InputError(f"Add an expression file, or choose the columns to search under “{LABELS['features']}”.")
        return self.files.options() | {"features": self.features.value}

    def load(self, table: pd.DataFrame, recipe: Any = None) -> None:
        features = recipe.features if recipe else ()
        is_one_table = self.files.expression.table is None
        self.features.options = [(str(name), name) for name in table.columns.unique()]
        self.features.value = [as_spelled(table, name) for name in features] if is_one_table else ()
        self._searched = () if is_one_table else features
        if recipe is not None:
            self.files.fill(recipe)
        super().load(table, recipe)

    def follow_files(self) -> None:
        if self._shown is not None and self._shown.tables["expression"] is not self.files.expression.table:
            self._searched = ()
        set_visible(self._features_row, self.table is not None and self.files.expression.is_empty)
        super().follow_files()

    def refresh(self) -> None:
        super().refresh()
        if self.is_current:
            self.explorer.show_symbols(self.files.symbols.symbols)

    def reveal(self, error: Exception | None) -> None:
        self.files.more.reveal(error)
        super().reveal(error)


class ScreenPage(ExpressionPage):
    action = "Screen"
    purpose = "Find the best cut-points of every gene or marker, and see which are significant after so many tests."
    form_terms = terms.SCREEN_FORM
    work_type = Screening

    def __init__(self, lock: threading.RLock) -> None:
        super().__init__(lock)
        self._settings: dict[str, Any] = {}  # Only saved work has a seed or a number of permutations.
        self.cuts = ipw.Dropdown(options=[("one", 1), ("two", 2)], value=ScreenRecipe.cuts, description=LABELS["cuts"])
        self.form = OutcomeForm(self.changes, self.cuts)
        self.changes.watch(self.cuts, *self.form.limits.controls)
        self.set_up(self.form)

    def load(self, table: pd.DataFrame, recipe: ScreenRecipe | None = None) -> None:
        self._settings = {"seed": recipe.seed, "permutations": recipe.permutations} if recipe else {}
        self.cuts.value = (recipe or ScreenRecipe).cuts
        super().load(table, recipe)

    def recipe(self) -> ScreenRecipe:
        return ScreenRecipe(cuts=self.cuts.value, **self._settings, **self.file_options(), **self.form.options())

    def show(self, result: Screening, is_reopened: bool) -> ipw.Widget:
        from xtile_widget.widgets.screen.explorer import ScreenExplorer

        if self.explorer is None:
            self.explorer = ScreenExplorer(result)
        else:
            self.explorer.load(result)
        return self.explorer
