"""An expression file and a clinical one, joined on a sample id."""

import threading
from collections.abc import Callable

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.core.suggestions import suggest_id
from xtile_widget.widgets.choices import Choice
from xtile_widget.widgets.file_picker import FilePicker
from xtile_widget.widgets.parts import set_visible


class TwoFiles(ipw.VBox):
    """`on_clinical` hears of each new clinical table, and `on_expression` of each new matrix."""

    def __init__(
        self,
        lock: threading.RLock,
        on_clinical: Callable[[pd.DataFrame], object],
        on_expression: Callable[[], object] = lambda: None,
        *beside: ipw.Widget,
    ) -> None:
        self._on_clinical, self._on_expression = on_clinical, on_expression
        self.id = Choice("Sample id", "row names")
        self.expression = FilePicker(lock, "Expression file", self._take_expression, *beside, matrix=True)
        self.clinical = FilePicker(lock, "Clinical file", self._take_clinical, self.id)
        super().__init__([self.expression, self.clinical])
        set_visible(self.id, False)

    def tables(self) -> tuple[pd.DataFrame | None, pd.DataFrame]:
        """The matrix, if there is one, and the clinical table by sample id. Its id column stays a column too."""
        from xtile_widget.files.tables import index_by

        expression, table = self.expression.table, self.clinical.table
        if table is None:
            raise InputError("Add a clinical file first.")
        if expression is None or self.id.chosen is None:
            return expression, table
        return expression, table.set_axis(index_by(table, self.id.chosen).index)

    def hide_previews(self) -> None:
        self.expression.show_details.value = self.clinical.show_details.value = False

    def _take_expression(self) -> None:
        self._suggest_id()
        self._on_expression()

    def _take_clinical(self) -> None:
        self._suggest_id()
        self._on_clinical(self.clinical.table)

    def _suggest_id(self) -> None:
        expression, table = self.expression.table, self.clinical.table
        if expression is not None and table is not None:
            self.id.offer_columns(table, suggest_id(table, expression))
            set_visible(self.id, True)
