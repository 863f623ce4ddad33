"""An optional table from probe to gene symbol."""

import threading
from collections.abc import Callable

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError, count_of, quote
from xtile_widget.data.samples.symbols import matched_symbols
from xtile_widget.files.symbols import read_annotation, symbols_in
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import Alert, note, set_visible
from xtile_widget.widgets.forms.choices import Choice, some_columns
from xtile_widget.widgets.pickers.table import FilePicker


class SymbolsPicker(ipw.VBox):
    """`symbols` is None without a file, and while there is a question about it. `on_change` follows each change."""

    option_names = ("symbols", "source_symbols", "target_symbols")

    def __init__(self, lock: threading.RLock, label: str, on_change: Callable[[], object]) -> None:
        self.symbols: pd.Series | None = None
        self._lock, self._on_change = lock, on_change
        self._read: pd.Series | None = None
        self._features: pd.Index | None = None
        self.probe_column = Choice(LABELS["probe_column"], "automatic", self._take_columns)
        self.symbol_column = Choice(LABELS["symbol_column"], "automatic", self._take_columns)
        self.file = FilePicker(
            lock, label, self._take_file, self.probe_column, self.symbol_column, reader=read_annotation
        )
        self.alert, self.coverage = Alert(), ipw.HTML()
        super().__init__([self.file, self.alert, self.coverage])
        for control in (self.probe_column, self.symbol_column, self.coverage):
            set_visible(control, False)

    def checked_symbols(self) -> pd.Series | None:
        """A file that gives no symbols must not pass for no file."""
        if self.symbols is None and not self.file.is_empty:
            raise InputError(
                f"{quote(self.file.name)} gives no gene symbols for these features. Replace it, or remove it."
            )
        return self.symbols

    def match(self, features: pd.Index | None) -> None:
        """Say how many of an expression file's features have a symbol. If none has, `symbols` is None."""
        if features is not self._features:
            self._features = features
            if self._read is not None:
                self._offer()

    def _take_file(self) -> None:
        table = self.file.table
        for choice in (self.probe_column, self.symbol_column):
            choice.offer([] if table is None else some_columns(table))
            set_visible(choice, table is not None)
        self._take_columns()
        if self.symbols is not None:
            self.file.show_details.value = False

    def _take_columns(self) -> None:
        with self._lock:
            self._read = None
            with self.alert.catching():
                if self.file.table is not None:
                    self._read = symbols_in(self.file.table, self.probe_column.chosen, self.symbol_column.chosen)
            self._offer()

    def _offer(self) -> None:
        self.symbols, self.coverage.value = None, ""
        if self._read is not None:
            with self.alert.catching():
                self.coverage.value = note(f"{quote(self._read.name)} gives symbols to {self._covered(self._read)}.")
                self.symbols = self._read
        set_visible(self.coverage, self.symbols is not None)
        self._on_change()

    def _covered(self, symbols: pd.Series) -> str:
        if self._features is None:
            return count_of(len(symbols), "probe")
        found = matched_symbols(self._features, symbols)
        return f"{found.notna().sum():,} of {count_of(len(found), 'feature')}"
