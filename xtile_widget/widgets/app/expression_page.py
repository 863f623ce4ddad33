"""What the screen's page and the signature's page share: two files, or one table with a choice of columns."""

from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.options import Options
from xtile_widget.examples import simulated_example
from xtile_widget.widgets.app.recipe_page import SIMULATED_GENES, SIMULATED_PATIENTS, Form, RecipePage, Tables
from xtile_widget.widgets.common.parts import button, note, row, set_visible
from xtile_widget.widgets.common.voice import LABELS
from xtile_widget.widgets.forms.two_files import TwoFiles


class ExpressionPage(RecipePage):
    def set_up(self, form: Form) -> None:
        self._searched: tuple[Any, ...] = ()  # Of an expression file's features, those that saved work names.
        self._table: pd.DataFrame | None = None
        example = button("Simulated example", self.open_example)
        self.files = TwoFiles(self._lock, self._take_files, self.changes, example, on_symbols=self.follow_symbols)
        self.features = ipw.SelectMultiple(description=LABELS["features"], rows=5)
        hint = note("With no expression file, choose columns of this table. Hold Shift, Ctrl or ⌘ for several.")
        self._features_row = row(self.features, ipw.HTML(hint))
        self.changes.watch(self.features)
        self.lay_out([self.files, self._features_row], form, self.files.pickers)
        self._take_files()

    def open_example(self) -> None:
        expression, table = simulated_example()
        with self._lock:
            self.files.expression.use(SIMULATED_GENES, expression)
            self.files.clinical.use(SIMULATED_PATIENTS, table)

    def load(self, table: pd.DataFrame, recipe: Any = None) -> None:
        """Fit the form to a clinical table, and perhaps fill it in."""
        raise NotImplementedError

    def follow_symbols(self) -> None:
        """Show `files.symbols.symbols` in the result, which needs no new run."""

    def tables(self) -> Tables:
        return self.files.tables()

    def file_options(self) -> dict[str, Any]:
        """`sample_id` with two files, and `features` with one."""
        counts = {"counts": self.files.counts.value}
        if self.files.expression.table is not None:
            return {"sample_id": self.files.id.chosen, "features": self._searched, **counts}
        if not self.features.value:
            raise InputError(f"Add an expression file, or choose the columns to search under “{LABELS['features']}”.")
        return {"features": self.features.value, **counts}

    def fill(self, recipe: Options) -> None:
        table, options = self.files.clinical.table, vars(recipe)
        self.files.counts.value = options["counts"]
        if self.files.expression.table is None:
            self.features.value = options["features"]
        else:
            self._searched = options["features"]
            self.files.id.chosen = options["sample_id"] or self.files.id.chosen
        self.load(table, recipe)

    def _take_files(self) -> None:
        table = self.files.clinical.table
        self._searched = ()
        if table is not None and table is not self._table:
            kept, self._table = self.choices_to_keep(self._table, table), table
            with self.changes.together():
                if kept is None:
                    self.features.options = [(str(name), name) for name in table.columns.unique()]
                self.load(table, kept)
        self.steps.show_form(table is not None)
        set_visible(self._features_row, table is not None and self.files.expression.is_empty)
        self.follow_files()
