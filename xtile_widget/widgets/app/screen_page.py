"""From files to the screen of many markers."""

import threading
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.parallel import OnProgress
from xtile_widget.data.samples.symbols import symbols_of
from xtile_widget.widgets.app.expression_page import ExpressionPage
from xtile_widget.widgets.app.recipe_page import Request, Tables
from xtile_widget.widgets.common.voice import LABELS
from xtile_widget.widgets.forms.outcome import OutcomeForm
from xtile_widget.widgets.guidance import terms
from xtile_widget.widgets.screen.explorer import ScreenExplorer
from xtile_widget.work.log import Log
from xtile_widget.work.recipes import ScreenRecipe
from xtile_widget.work.saving import SavedWork
from xtile_widget.work.screening import Screening


class ScreenPage(ExpressionPage):
    action = "Screen"
    purpose = "Find the best cuts of every gene or marker, and see which stand out after so many tries."
    form_terms = terms.SCREEN_FORM

    def __init__(self, lock: threading.RLock) -> None:
        super().__init__(lock)
        self.explorer: ScreenExplorer | None = None
        self._draws: dict[str, Any] = {}  # Only saved work brings a seed or a number of permutations.
        self.cuts = ipw.Dropdown(options=[("one", 1), ("two", 2)], value=ScreenRecipe.cuts, description=LABELS["cuts"])
        self.form = OutcomeForm(self.changes, self.cuts)
        self.changes.watch(self.cuts)
        self.form.limits.on_choose(self.follow_form)
        self.set_up(self.form)

    def load(self, table: pd.DataFrame, recipe: ScreenRecipe | None = None) -> None:
        self._draws = {"seed": recipe.seed, "permutations": recipe.permutations} if recipe else {}
        self.cuts.value = recipe.cuts if recipe else self.cuts.value
        self.form.load(table, recipe)

    def recipe(self) -> ScreenRecipe:
        return ScreenRecipe(cuts=self.cuts.value, **self._draws, **self.file_options(), **self.form.options())

    def compute(self, request: Request, log: Log, report: OnProgress) -> Screening:
        assert isinstance(request.recipe, ScreenRecipe)
        return Screening.run(request.recipe, request.tables["table"], request.tables["expression"], report, log)

    def recompute(self, saved: SavedWork, tables: Tables, report: OnProgress) -> Screening:
        return Screening.reopened(saved, tables["table"], tables["expression"], report)

    def show(self, result: Screening, saved: SavedWork | None) -> ipw.Widget:
        result = result.with_symbols(self._symbols_for(result))
        if self.explorer is None:
            self.explorer = ScreenExplorer(result)
        else:
            self.explorer.load(result)
        if saved and saved.pin and saved.pin.values[0] in result.screen.table.index:
            self.explorer.marker = saved.pin.values[0]
        self.form.follow_up.hint.value = ""
        self.files.hide_previews()
        return self.explorer

    def follow_symbols(self) -> None:
        if self.explorer is not None:
            self.explorer.show_symbols(self._symbols_for(self.explorer.screening))

    def _symbols_for(self, screening: Screening) -> pd.Series | None:
        """The picker may hold symbols for newer files, or for other columns than those screened."""
        symbols = self.files.symbols.symbols
        fits = symbols is not None and symbols_of(screening.screen.table.index, symbols).notna().any()
        return symbols if fits else None

    def reveal(self, error: Exception) -> None:
        self.files.more.reveal(error)
        self.form.reveal(error)
