"""The files that a result offers. Each is made from the state of the screen at the moment of the click."""

import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import ipywidgets as ipw
import pandas as pd

from xtile_widget.core.execution.parallel import OnProgress, silent
from xtile_widget.files.writing import decimal_of, table_bytes
from xtile_widget.reports.common.document import Code, Document
from xtile_widget.reports.common.style import DEFAULT_STYLE, FigureStyle
from xtile_widget.widgets.common.figure_form import FigureForm
from xtile_widget.widgets.common.pane import Pane
from xtile_widget.widgets.common.parts import button, row
from xtile_widget.widgets.common.transfer import Download
from xtile_widget.work.saving import SavedWork

if TYPE_CHECKING:
    from xtile_widget.reports.common.drawing import JournalFigure

_FIGURE_FORMATS = ("svg", "pdf", "png", "tiff")


class OfferedFile(NamedTuple):
    """`make` runs in the background. A file with no `name` is a script, which is shown and not downloaded."""

    name: str | None
    make: Callable[[FigureStyle, OnProgress], bytes | str]
    has_figures: bool = False


Files = dict[str, OfferedFile]
"""By the label of each file's button."""


def report_files(stem: str, make: Callable[[FigureStyle, OnProgress], Document], label: str = "Report") -> Files:
    def file(format: str) -> OfferedFile:
        return OfferedFile(f"{stem}-report.{format}", lambda style, report: make(style, report).to_bytes(format), True)

    return {label: file("html"), f"{label} (Word)": file("docx")}


def figure_files(stem: str, make: Callable[[FigureStyle, OnProgress], "JournalFigure"]) -> Files:
    def file(format: str) -> OfferedFile:
        return OfferedFile(f"{stem}.{format}", lambda style, report: make(style, report).to_bytes(format), True)

    return {f"Figure ({format.upper()})": file(format) for format in _FIGURE_FORMATS}


def text_file(name: str | None, make: Callable[[], str]) -> OfferedFile:
    return OfferedFile(name, lambda *_: make())


def table_file(name: str, make: Callable[[], pd.DataFrame], source: pd.DataFrame | None = None) -> OfferedFile:
    """The file has the decimal mark that its `source` was read with."""
    return OfferedFile(name, lambda *_: table_bytes(make(), "." if source is None else decimal_of(source)))


def work_files(stem: str, saved_work: Callable[[], SavedWork] | None, code: Callable[[], str]) -> Files:
    saving = {} if saved_work is None else {"Save work": text_file(f"{stem}-work.json", lambda: saved_work().to_json())}
    return saving | {"Show as Python": text_file(None, code)}


class Downloads(Pane):
    """A button for each of the `files`. The `controls` follow the buttons, and may include a `FigureForm`."""

    def __init__(self, lock: threading.RLock, help: str, files: Callable[[], Files], *controls: ipw.Widget) -> None:
        self._lock, self._files = lock, files
        self._figure_form = next((each for each in controls if isinstance(each, FigureForm)), None)
        self.buttons: dict[str, ipw.Button] = {}
        self.download, self._row = Download(), row()
        self.offstage = [self.download]
        super().__init__(lock, help, self._row, *controls)

    def refresh(self) -> None:
        """Follow a change of the result. A download that has been asked for still arrives."""
        labels = list(self._files())
        for label in labels:
            if label not in self.buttons:
                self.buttons[label] = button(label, partial(self.save, label), primary=not self.buttons)
                self.offstage.append(self.buttons[label])
        self._row.children = [*(self.buttons[label] for label in labels), self.download]
        self.result.value = ""
        self.task.alert.clear()

    def save(self, label: str) -> None:
        with self._lock, self.task.alert.catching():
            name, make, has_figures = self._files()[label]
            style = self._figure_form.style if has_figures and self._figure_form else DEFAULT_STYLE
            if name is None:
                self.show_parts([Code(str(make(style, silent)))])
            else:
                self.task.queue("Preparing the file", partial(make, style), partial(self._deliver, name))

    def _deliver(self, name: str, content: bytes | str) -> None:
        self.download.save(name, content.encode() if isinstance(content, str) else content)
