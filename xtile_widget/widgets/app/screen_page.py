"""From files to the screen of many markers."""

import threading
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.widgets.app.expression_page import ExpressionPage
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.forms.outcome import OutcomeForm
from xtile_widget.widgets.guidance import terms
from xtile_widget.widgets.screen.explorer import ScreenExplorer
from xtile_widget.work.recipes import ScreenRecipe
from xtile_widget.work.screening import Screening


class ScreenPage(ExpressionPage):
    action = "Screen"
    purpose = "Find the best cut-points of every gene or marker, and see which are significant after so many tests."
    form_terms = terms.SCREEN_FORM
    work_type, recipe_type = Screening, ScreenRecipe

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
        if self.explorer is None:
            self.explorer = ScreenExplorer(result)
        else:
            self.explorer.load(result)
        return self.explorer
