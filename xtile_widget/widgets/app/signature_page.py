"""From files to the ADA explorer."""

import threading

import ipywidgets as ipw

from xtile_widget.widgets.app.expression_page import ExpressionPage
from xtile_widget.widgets.guidance import terms
from xtile_widget.widgets.signature.explorer import SignatureExplorer
from xtile_widget.widgets.signature.form import SignatureForm
from xtile_widget.work.recipes import SignatureRecipe
from xtile_widget.work.signature.discovery import DiscoveryWork


class SignaturePage(ExpressionPage):
    action = "Discover"
    purpose = "Find a few genes that together predict survival or a class, and see how well they do."
    form_terms = terms.SIGNATURE_FORM
    work_type, recipe_type = DiscoveryWork, SignatureRecipe

    def __init__(self, lock: threading.RLock) -> None:
        super().__init__(lock)
        self.form = SignatureForm(self.changes)
        self.set_up(self.form)

    def open_example(self) -> None:
        with self._lock, self.changes.together():
            super().open_example()
            self.form.source.value, self.form.fields["labels"].chosen = "column", "outcome"
            self.form.positive.chosen = "poor"

    def recipe(self) -> SignatureRecipe:
        return SignatureRecipe(**self.file_options(), **self.form.options())

    def show(self, result: DiscoveryWork, is_reopened: bool) -> ipw.Widget:
        if self.explorer is None:
            self.explorer = SignatureExplorer(result, self.table, offers_subgroups=False)
        else:
            self.explorer.load(result, self.table)
        return self.explorer
