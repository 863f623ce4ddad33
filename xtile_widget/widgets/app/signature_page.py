"""From files to the ADA explorer."""

import threading

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.parallel import OnProgress
from xtile_widget.widgets.app.expression_page import ExpressionPage
from xtile_widget.widgets.common.recipe_page import Request, Tables
from xtile_widget.widgets.guidance import terms
from xtile_widget.widgets.signature.explorer import SignatureExplorer
from xtile_widget.widgets.signature.form import SignatureForm
from xtile_widget.work.discovery import LoggedFindings
from xtile_widget.work.log import Log
from xtile_widget.work.recipes import SignatureRecipe
from xtile_widget.work.saving import SavedWork


class SignaturePage(ExpressionPage):
    action = "Discover"
    purpose = "Find a few genes that together predict survival or a class, and see how well they do."
    form_terms = terms.SIGNATURE_FORM

    def __init__(self, lock: threading.RLock) -> None:
        super().__init__(lock)
        self.explorer: SignatureExplorer | None = None
        self.form = SignatureForm(self.changes)
        self.set_up(self.form)

    def open_example(self) -> None:
        with self._lock:
            super().open_example()
            self.form.source.value, self.form.labels.chosen = "column", "outcome"
            self.form.positive.chosen = "poor"

    def load(self, table: pd.DataFrame, recipe: SignatureRecipe | None = None) -> None:
        self.form.load(table, recipe)

    def recipe(self) -> SignatureRecipe:
        return SignatureRecipe(**self.file_options(), **self.form.options())

    def compute(self, request: Request, log: Log, report: OnProgress) -> LoggedFindings:
        assert isinstance(request.recipe, SignatureRecipe)
        return LoggedFindings.run(request.recipe, request.tables["table"], request.tables["expression"], report, log)

    def recompute(self, saved: SavedWork, tables: Tables, report: OnProgress) -> LoggedFindings:
        return LoggedFindings.reopened(saved, tables["table"], tables["expression"], report)

    def show(self, result: LoggedFindings, saved: SavedWork | None) -> ipw.Widget:
        table, result = self.files.clinical.table, result.with_symbols(self.files.symbols.symbols)
        if self.explorer is None:
            self.explorer = SignatureExplorer(result, table, offers_subgroups=False)
        else:
            self.explorer.load(result, table)
        self.form.follow_up.hint.value = ""
        self.files.hide_previews()
        return self.explorer

    def follow_symbols(self) -> None:
        if self.explorer is not None and self.is_current:
            cell = self.explorer.cell
            self.show(self.explorer.found, None)
            self.explorer.cell = cell

    def reveal(self, error: Exception) -> None:
        self.files.more.reveal(error)
        self.form.reveal(error)
