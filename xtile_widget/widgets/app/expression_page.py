"""What the pages of a screen and of a discovery share: two files, or one table with a choice of columns."""

from collections.abc import Hashable, Iterable
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.data.columns import as_spelled
from xtile_widget.examples import simulated_example
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import button, note, row, set_visible
from xtile_widget.widgets.common.recipe_page import SIMULATED_GENES, SIMULATED_PATIENTS, RecipePage
from xtile_widget.widgets.forms.form import Form
from xtile_widget.widgets.pickers.two_files import TwoFiles
from xtile_widget.work.fingerprints import Tables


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
        form.sheet.listeners.append(lambda: self._offer_features(self.features.value))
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
        self._searched = () if is_one_table else features
        if recipe is not None:
            self.files.fill(recipe)
        with self.changes.together():
            super().load(table, recipe)
            self._offer_features(features if is_one_table else ())

    def keep_for(self, table: pd.DataFrame) -> list[str]:
        chosen, dropped = self.features.value, super().keep_for(table)
        return [*dropped, *(f"{LABELS['features']}: {name}" for name in chosen if name not in self.features.value)]

    def _offer_features(self, chosen: Iterable[Hashable]) -> None:
        table = self._form.table
        self.features.options = [(str(name), name) for name in table.columns.unique()]
        self.features.value = [name for name in (as_spelled(table, name) for name in chosen) if name in table.columns]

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
