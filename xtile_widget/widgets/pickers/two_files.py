"""An expression file and a clinical one, joined on a sample id."""

import threading
from collections.abc import Callable
from typing import Any

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError
from xtile_widget.data.samples.suggesting import suggest_id
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import row, set_visible
from xtile_widget.widgets.forms.changes import Changes
from xtile_widget.widgets.forms.choices import Choice
from xtile_widget.widgets.forms.declared import DeclaredFields
from xtile_widget.widgets.guidance.fold import Fold
from xtile_widget.widgets.pickers.symbols import SymbolsPicker
from xtile_widget.widgets.pickers.table import FilePicker
from xtile_widget.work.recipes import ScreenRecipe


class TwoFiles(ipw.VBox):
    """`on_files` is called whenever either table comes or goes. Everything else reports to `changes`."""

    def __init__(
        self,
        lock: threading.RLock,
        on_files: Callable[[], object],
        changes: Changes,
        *beside: ipw.Widget,
        is_second: bool = False,
        offers_symbols: bool = True,
    ) -> None:
        self._on_files, self._offers_symbols = on_files, offers_symbols
        self._matched: tuple[pd.DataFrame | None, pd.DataFrame | None] = None, None
        self.id = Choice(LABELS["sample_id"], "row names")
        self.fields = DeclaredFields(ScreenRecipe, changes, "counts")
        labels = [
            f"Second {label.lower()}" if is_second else label
            for label in ("Expression file", "Clinical file", "Gene symbols (optional)")
        ]
        self.expression = FilePicker(lock, labels[0], self._take_file, *beside, matrix=True)
        self.clinical = FilePicker(lock, labels[1], self._take_file, self.id)
        self.symbols = SymbolsPicker(lock, labels[2], changes.announce)
        self.more = Fold("Gene symbols and raw counts", self.symbols, row(*self.fields))
        super().__init__([self.expression, self.clinical, self.more])
        set_visible(self.more, False)
        set_visible(self.id, False)
        changes.watch(self.id)

    def tables(self) -> dict[str, pd.DataFrame | None]:
        table = self.clinical.checked_table("a clinical file")
        if self.expression.table is None and not self.expression.is_empty:
            raise InputError("The expression file has not been read. Answer the question about it, or remove it.")
        return {"expression": self.expression.table, "table": table}

    def options(self) -> dict[str, Any]:
        return self.fields.options() | ({} if self.expression.table is None else {"sample_id": self.id.chosen})

    def fill(self, recipe: Any) -> None:
        self.fields.load(pd.DataFrame(), recipe)
        self.more.open_for(recipe.arguments())
        if self.expression.table is not None and self.clinical.table is not None:
            self.id.offer_columns(self.clinical.table, recipe.sample_id or self.id.chosen)

    @property
    def pickers(self) -> list[FilePicker]:
        return [self.expression, self.clinical, self.symbols.file]

    def _take_file(self) -> None:
        expression, table = self.expression.table, self.clinical.table
        set_visible(self.id, expression is not None and table is not None)
        named = expression if expression is not None else table if self.expression.is_empty else None
        set_visible(self.more, self._offers_symbols and (named is not None or not self.symbols.file.is_empty))
        self.symbols.match(None if named is None else _features(named))
        is_new = expression is not self._matched[0] or table is not self._matched[1]
        if expression is not None and table is not None and is_new:
            is_kept = expression is self._matched[0] and self.id.chosen in table.columns
            self._matched = expression, table
            self.id.offer_columns(table, self.id.chosen if is_kept else suggest_id(table, expression))
        self._on_files()


def _features(table: pd.DataFrame) -> pd.Index | None:
    """None while only the clinical file can tell which way round the table is."""
    return table.columns if table.attrs.get("genes_in", "columns") is not None else None
