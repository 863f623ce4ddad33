"""What the screen's page and the signature's page share: two files, or one table with a choice of columns."""

import threading
from collections.abc import Hashable

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.examples import simulated_example
from xtile_widget.widgets.parts import button, note, row, set_visible, styled
from xtile_widget.widgets.tasks import Task
from xtile_widget.widgets.two_files import TwoFiles


class ExpressionPage(ipw.VBox):
    def __init__(self, lock: threading.RLock, help: str, form: ipw.Widget) -> None:
        self._lock, self._form = lock, form
        self.files = TwoFiles(lock, self._take_clinical, self._arrange, button("Simulated example", self.open_example))
        self.features = ipw.SelectMultiple(description="Markers", rows=5)
        hint = ipw.HTML(
            note("With no expression file, choose columns of this table. Hold Shift, Ctrl or ⌘ for several.")
        )
        self._features_row = row(self.features, hint)
        self.task, self.result = Task(lock), ipw.VBox()
        super().__init__([ipw.HTML(note(help)), self.files, self._features_row, form, self.task, self.result])
        self._arrange()

    def open_example(self) -> None:
        expression, table = simulated_example()
        with self._lock:
            self.files.expression.use("Simulated genes", expression)
            self.files.clinical.use("Simulated patients", table)

    def load(self, table: pd.DataFrame) -> None:
        """Fit the form to a new clinical table."""
        raise NotImplementedError

    def chosen_features(self) -> list[Hashable] | None:
        """None where there is an expression file."""
        if self.files.expression.table is not None:
            return None
        if not self.features.value:
            raise InputError("Add an expression file, or choose the columns to search under “Markers”.")
        return list(self.features.value)

    def show(self, explorer: ipw.Widget) -> None:
        self.files.hide_previews()
        self.result.children = [styled(explorer, "xt-slot")]

    def _take_clinical(self, table: pd.DataFrame) -> None:
        self.task.cancel()
        self.features.options = [(str(name), name) for name in table.columns.unique()]
        self.load(table)
        self._arrange()

    def _arrange(self) -> None:
        has_table = self.files.clinical.table is not None
        set_visible(self._form, has_table)
        set_visible(self._features_row, has_table and self.files.expression.table is None)
