"""From a dropped file to a table, asking whatever the file leaves open."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.errors import InputError, count_of
from xtile_widget.core.messages import joined
from xtile_widget.core.results import html_table
from xtile_widget.data.rows import sheet_rows
from xtile_widget.data.samples.spellings import has_ids
from xtile_widget.files import read_expression, read_table, sheet_names
from xtile_widget.files.origin import mark_unmodified
from xtile_widget.files.text.encodings import ENCODINGS
from xtile_widget.widgets.common.labels import LABELS
from xtile_widget.widgets.common.parts import button, checkbox, note, on_change, paragraph, row, set_visible, styled
from xtile_widget.widgets.common.tasks import Task
from xtile_widget.widgets.common.transfer import Upload
from xtile_widget.widgets.forms.choices import Choice, as_text

_OPTIONS: dict[str, dict[Any, str]] = {
    "encoding": ENCODINGS,
    "separator": {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", " ": "space"},
    "decimal": {".": "point", ",": "comma"},
    "header": {**{number: str(number) for number in range(1, 31)}, 0: "none"},
    "unit_rows": {number: str(number) for number in range(6)},
    "footer": {number: str(number) for number in range(31)},
    "value_labels": {False: "codes"},
    "genes_in": {"rows": "rows", "columns": "columns"},
}
_PREVIEW_ROWS, _PREVIEW_COLUMNS = 5, 40


class _Read(NamedTuple):
    name: str
    source: bytes | Path | None
    table: pd.DataFrame


class FilePicker(ipw.VBox):
    """`table` is that of the file named, and None while it is unread. `on_table` hears each change.

    Until a new file has been read, the user can go back to the last one. Nothing goes to disk.
    """

    children: Sequence[ipw.Widget]

    def __init__(
        self,
        lock: threading.RLock,
        label: str,
        on_table: Callable[[], object],
        *beside: ipw.Widget,
        matrix: bool = False,
        reader: Callable[..., pd.DataFrame] = read_table,
    ) -> None:
        self.table: pd.DataFrame | None = None
        self._on_table, self._is_matrix = on_table, matrix
        self._reader = read_expression if matrix else reader
        self._name = ""
        self._last_good: _Read | None = None
        self._back, self._remove = button("", self._go_back), button("Remove", self.remove)
        self._source: bytes | Path | None = None
        self.upload, self.task = Upload(label, self.read), Task(lock)
        self.task.alert.listeners.append(self._ask)
        self.sheet = Choice(LABELS["sheet"], on_choose=self._read)
        names = [name for name in _OPTIONS if name != ("value_labels" if matrix else "genes_in")]
        self.options = {
            name: Choice(LABELS[name], "UTF-8" if name == "encoding" else "automatic", self._read) for name in names
        }
        self.id = styled(ipw.Text(description=LABELS["id"], continuous_update=False), "xt-wide")
        self.show_details = checkbox("Preview")
        self._summary, self.preview = ipw.HTML(), styled(ipw.HTML(), "xt-scroll")
        self._options_row = row(*self.options.values(), self.id)
        self._details = styled(ipw.VBox([self.preview, self._options_row]), "xt-preview")
        super().__init__(
            [
                row(self.upload, self._summary, self.sheet, *beside, self.show_details, self._remove, self._back),
                self.task,
                self._details,
            ]
        )
        styled(self, "xt-picker")
        set_visible(self.id, matrix)
        on_change(self.id, self._read)
        on_change(self.show_details, lambda: set_visible(self._details, self.show_details.value))
        self.reset()

    @property
    def is_empty(self) -> bool:
        return not self._name

    @property
    def name(self) -> str:
        return self._name

    def checked_table(self, what: str = "a table") -> pd.DataFrame:
        if self.table is None:
            raise InputError(f"Add {what} first, and answer any question about it.")
        return self.table

    def hand_over_preview(self) -> ipw.Widget:
        """The first rows and the options for reading, for a page that has more room for them elsewhere."""
        self.children = [part for part in self.children if part is not self._details]
        return self._details

    def remove(self) -> None:
        self.reset()
        self._on_table()

    def reset(self) -> None:
        self.table = self._last_good = None
        set_visible(self._back, False)
        self._start("", None)
        self._summary.value = self.preview.value = ""
        self.show_details.value = False
        set_visible(self._details, False)
        set_visible(self.show_details, False)

    def read(self, name: str, source: bytes | Path) -> None:
        self._start(name, source)
        self._read()

    def use(self, name: str, table: pd.DataFrame) -> None:
        """Take a table that needs no reading."""
        self._start(name, None)
        self._take(table)

    def _start(self, name: str, source: bytes | Path | None) -> None:
        self.task.cancel()
        self._source, self.id.value = None, ""
        self._name, self._source, self.upload.file_name = name, source, "" if source is None else name
        for option, choice in self.options.items():
            choice.offer(_OPTIONS[option], describe=_OPTIONS[option].__getitem__)
        self.sheet.offer([])
        set_visible(self.sheet, False)
        set_visible(self._options_row, source is not None)
        set_visible(self._remove, bool(name))

    def _go_back(self) -> None:
        if (last := self._last_good) is not None:
            self._start(last.name, last.source)
            self._take(last.table)

    def _read(self) -> None:
        source, read = self._source, self._reader
        if source is not None:
            options: dict[str, Any] = {name: c.chosen for name, c in self.options.items() if c.chosen is not None}
            options |= {"id": self.id.value or None, "sheet": self.sheet.chosen, "name": self._name}
            self.table, self._summary.value, self.preview.value = None, "", ""
            self._on_table()
            self.task.run(f"Reading {self._name}", lambda _: mark_unmodified(read(source, **options)), self._take)

    def _ask(self, error: Exception | None) -> None:
        """Bring up the options for reading that would settle an error."""
        if error is None:
            return
        set_visible(self.show_details, True)
        set_visible(self._back, self._last_good is not None)
        if self._last_good is not None:
            self._back.description = f"Back to {self._last_good.name}"
        asks = getattr(error, "asks", None)
        if asks == "sheet" and self._source is not None:
            self.sheet.offer(sheet_names(self._source))
            set_visible(self.sheet, True)
        elif asks:
            self.show_details.value = True

    def _take(self, table: pd.DataFrame) -> None:
        self.table, self._last_good = table, _Read(self._name, self._source, table)
        set_visible(self._back, False)
        is_oriented = self._is_matrix and table.attrs.get("genes_in", "columns") is not None
        rows, columns = ("sample", "feature") if is_oriented else ("row", "column")
        shape = f"{self._name}: {count_of(len(table), rows)} and {count_of(table.shape[1], columns)}."
        self._summary.value = note(shape)
        about = joined([f"The first rows of {self._name}.", *table.attrs.get("notes", [])])
        self.preview.value = paragraph(about, "xt-about") + _preview(table)
        set_visible(self.show_details, True)
        self.show_details.value = True
        self._on_table()


def _shown(cell: object) -> str:
    if pd.isna(cell) is True:
        return ""
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, pd.Timestamp) else as_text(cell)


def _preview(table: pd.DataFrame) -> str:
    corner = table.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS].astype(object)
    cells = corner.map(_shown)
    if (rows := sheet_rows(table)) is not None:
        if has_ids(cells.index):
            cells = cells.reset_index(allow_duplicates=True)
        cells.index = pd.Index(rows.numbers()[:_PREVIEW_ROWS], name="Row")
    return html_table(cells)
